//! The vector unit as one nest uses it: the sizes of its variables, and what its instructions cost.

use cyclesmith_lang::Diagnostic;
use cyclesmith_lang::isa::vector::{Addressing, Lane, Placement};
use cyclesmith_lang::kernel::{Origin, OriginId};
use cyclesmith_target::Target;
use cyclesmith_target::machine::VectorUnit;

use super::code::{Argument, Format, Holder, Source, Step, Variable};
use super::nest::Nest;
use crate::capabilities::abilities::Abilities;
use crate::capabilities::lanes::LanePatterns;

/// A lone group gets as many registers as it needs at this length, so that the code runs at any.
const SHORTEST_REGISTER: u32 = 128;

#[derive(Clone, Copy)]
pub(super) struct Unit<'a> {
    pub target: &'a Target,
    pub machine: &'a VectorUnit,
    pub scalar: &'a Abilities,
    pub patterns: &'a LanePatterns,
    pub origins: &'a [Origin],
    /// The width of an element.
    pub bits: u32,
    /// The elements that each lane has.
    pub group: usize,
    /// LMUL
    pub registers: u32,
    /// The lanes that run at once.
    pub lanes: u32,
}

impl Unit<'_> {
    pub(super) fn error(&self, origin: OriginId, message: impl Into<String>) -> Diagnostic {
        super::error_at(self.origins, origin, message)
    }

    pub(super) fn format(&self, single: bool) -> Format {
        Format {
            bits: self.bits,
            single,
        }
    }

    /// LMUL, times 8.
    pub(super) fn eighths(&self, format: Format) -> u32 {
        let registers = match format.single {
            true => (self.group as u32 * self.bits).div_ceil(SHORTEST_REGISTER),
            false => self.registers,
        };
        8 * registers * format.bits / self.bits
    }

    pub(super) fn size(&self, holder: Holder) -> u32 {
        if holder.is_mask {
            1
        } else {
            self.eighths(holder.format).div_ceil(8)
        }
    }

    pub(super) fn elements(&self, format: Format) -> u32 {
        self.group as u32 * if format.single { 1 } else { self.lanes }
    }

    /// One of RVV's own instructions, which move elements and compute nothing.
    pub(super) fn find(&self, mnemonic: &str, origin: OriginId) -> Result<usize, Diagnostic> {
        let instructions = &self.target.isa().instructions;
        let found = instructions
            .iter()
            .position(|each| each.mnemonic == mnemonic);
        found.ok_or_else(|| {
            let message = format!(
                "this needs `{mnemonic}`, which `{}` lacks",
                self.target.isa_name()
            );
            self.error(origin, message).help("add the extension `v`")
        })
    }

    pub(super) fn step(
        &self,
        mnemonic: &str,
        arguments: Vec<Argument>,
        format: Format,
        source: Source,
    ) -> Result<Step, Diagnostic> {
        Ok(Step::new(
            self.find(mnemonic, source.origin)?,
            arguments,
            format,
            source,
        ))
    }

    pub(super) fn copy(
        &self,
        to: Variable,
        from: Variable,
        format: Format,
        source: Source,
    ) -> Result<Step, Diagnostic> {
        let step = self.step(
            "vmv.v.v",
            vec![Argument::write(to), Argument::read(from)],
            format,
            source,
        )?;
        Ok(Step {
            is_copy: true,
            ..step
        })
    }

    pub(super) fn lane(&self, instruction: usize, format: Format) -> &Lane {
        let vector = self.target.isa().instructions[instruction].vector.as_ref();
        vector
            .and_then(|vector| vector.lane(format.bits))
            .expect("it was chosen for this width")
    }

    /// Whether its results may share no register with its sources.
    pub(super) fn is_apart(&self, step: &Step) -> bool {
        let vector = self.target.isa().instructions[step.instruction]
            .vector
            .as_ref();
        let mut shapes = self.lane(step.instruction, step.format).vectors();
        vector.is_some_and(|vector| vector.apart)
            || shapes.any(|(operand, shape)| {
                let is_mask = matches!(step.arguments[operand], Argument::Mask(_));
                !is_mask && (shape.placement != Placement::Each || shape.bits != step.format.bits)
            })
    }

    /// Whether it can be done again wherever its result is read, and costs no more than loading that.
    pub(super) fn is_recipe(&self, step: &Step, nest: &Nest<'_>) -> bool {
        let is_staged = |argument: &Argument| matches!(argument, Argument::Staged(..));
        step.reach
            .is_none_or(|reach| !nest.stored.contains(&reach.alias))
            && step.reads().next().is_none()
            && step.writes().count() == 1
            && !step.arguments.iter().any(is_staged)
            && self.occupancy(step)
                <= self.registers
                    * self
                        .machine
                        .length
                        .div_ceil(self.machine.memory_width.min(self.machine.datapath))
    }

    /// About how many cycles it holds its unit for.
    pub(super) fn occupancy(&self, step: &Step) -> u32 {
        let (machine, lane) = (self.machine, self.lane(step.instruction, step.format));
        let elements = match machine.follows_length {
            true => self.elements(step.format),
            false => machine.length * self.eighths(step.format) / 8 / step.format.bits,
        };
        let widest = lane.vectors().map(|(_, shape)| shape.bits).max();
        let beats = (elements * widest.unwrap_or(1)).div_ceil(machine.datapath);
        let (fields, moved) = (lane.accesses().len() as u32, 8 * lane.bytes_moved());
        let cycles = match lane.addressing() {
            None if lane.gathers() => elements,
            None => beats,
            Some(Addressing::Contiguous) if fields <= machine.segment_fields => {
                (elements * moved).div_ceil(machine.memory_width)
            }
            Some(_) => {
                (elements * moved.div_ceil(machine.memory_width)).div_ceil(machine.scattered)
            }
        };
        cycles.max(beats) * self.target.costs()[step.instruction].execute.interval
    }
}

impl Step {
    pub(super) fn new(
        instruction: usize,
        arguments: Vec<Argument>,
        format: Format,
        source: Source,
    ) -> Self {
        Step {
            instruction,
            arguments,
            format,
            source,
            reach: None,
            span: None,
            is_copy: false,
        }
    }
}
