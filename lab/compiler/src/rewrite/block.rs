//! Compiles one block of a program again, in several ways, and keeps the best.

use std::ops::Range;

use cyclesmith_lang::Diagnostic;
use cyclesmith_lang::isa::OperandKind;
use cyclesmith_lang::ops::signed;
use cyclesmith_target::Target;
use cyclesmith_target::machine::Model;

use super::alignment::{Forms, WORD_BYTES, lengthen, start_with};
use super::analysis::Analysis;
use super::idioms::{Whole, recover};
use super::lift::{Border, lift};
use super::registers::allocate;
use super::sequence::{Sequence, sequence};
use crate::capabilities::abilities::Abilities;
use crate::capabilities::compress::Compressor;
use crate::capabilities::expand::ModularProducts;
use crate::capabilities::patterns::Patterns;
use crate::capabilities::probe;
use crate::capabilities::timing::schedule_registers;
use crate::capabilities::toolkit::Toolkit;
use crate::ir::code::{Instruction, Operand};
use crate::ir::function::Function;
use crate::ir::registers::convention;
use crate::passes::fuse::{Means, fuse};
use crate::passes::select::select_for_program;

/// An instruction with its fields, and the address of the one that it stands for.
#[derive(Clone)]
pub(super) struct Encoded {
    pub index: usize,
    pub fields: Vec<u64>,
    pub origin: u64,
}

/// Code that can take a block's place, and is no longer than it.
#[derive(Clone)]
pub(super) struct Version {
    pub code: Vec<Encoded>,
    /// Estimated cycles, instructions and bytes.
    pub cost: (u32, usize, u64),
}

impl Version {
    pub(super) fn bytes(&self, target: &Target) -> u64 {
        (self
            .code
            .iter()
            .map(|each| target.length(each.index) as u64))
        .sum()
    }

    pub(super) fn uses(&self, first: usize) -> bool {
        self.code.iter().any(|each| each.index >= first)
    }
}

/// What an instruction set can do.
pub(super) struct Repertoire {
    pub patterns: Patterns,
    pub abilities: Abilities,
}

impl Repertoire {
    /// The short instructions of the base are left to compression.
    pub(super) fn new(target: &Target, first: usize) -> Self {
        let longest = (0..first).map(|index| target.length(index)).max();
        let short =
            Vec::from_iter((0..first).filter(|&index| Some(target.length(index)) < longest));
        let patterns = Patterns::new(target, &short, &mut ModularProducts::default());
        Self {
            abilities: probe::abilities(&patterns, target),
            patterns,
        }
    }
}

pub(super) struct Recompiler<'a> {
    program: &'a Analysis,
    means: Means<'a>,
    pub toolkit: Toolkit<'a>,
    pub compressor: Compressor<'a>,
}

/// The versions of a block that were found.
#[derive(Default)]
pub(super) struct Attempt {
    pub versions: Vec<Version>,
    /// The last instruction of the set that was selected, whether or not the code then fitted.
    pub latest: usize,
    /// Whether some way of compiling it failed at selection.
    pub has_failed: bool,
}

impl<'a> Recompiler<'a> {
    pub(super) fn new(
        program: &'a Analysis,
        target: &'a Target,
        repertoire: &'a Repertoire,
    ) -> Result<Self, Diagnostic> {
        let Repertoire {
            patterns,
            abilities,
        } = repertoire;
        Ok(Self {
            program,
            means: Means {
                target,
                patterns,
                abilities,
            },
            toolkit: Toolkit::new(target, patterns, convention(target)?)?,
            compressor: Compressor::new(target),
        })
    }

    /// It drops a selection that has no instruction from number `least`.
    pub(super) fn attempt(&mut self, block: &Range<usize>, least: usize) -> Attempt {
        let mut attempt = Attempt::default();
        // What is recovered and then not used by an instruction may cost more than it did.
        for whole in [Whole::Useful(self.means.abilities), Whole::None] {
            let (mut function, border) = lift(self.program, block, !matches!(whole, Whole::None));
            let has_changed = recover(&mut function, whole) || !border.constants.is_empty();
            match self.select(function, &border) {
                Some(selected)
                    if least > 0 && selected.code.iter().all(|each| each.index < least) => {}
                Some(selected) => {
                    attempt.latest = (selected.code.iter())
                        .fold(attempt.latest, |latest, each| latest.max(each.index));
                    let mut versions = self.fit(block, &selected, &border);
                    if versions.is_empty() {
                        versions = self.fit(block, &selected.frugal(), &border);
                    }
                    attempt.versions.extend(versions);
                }
                None => attempt.has_failed = true,
            }
            if !has_changed {
                break;
            }
        }
        attempt
    }

    /// The block's own instructions, in their order and in the machine's, compressed as any others would be.
    pub(super) fn unselected(&mut self, block: &Range<usize>) -> Vec<Version> {
        let code = lift(self.program, block, false).1.original;
        let versions = [true, false].map(|reorders| self.finish(block, &code, reorders));
        versions.into_iter().flatten().collect()
    }

    fn select(&mut self, function: Function, border: &Border) -> Option<Sequence> {
        let width = function.graph.width;
        let price = |value: u128| match signed(value, width) {
            _ if border.constants.contains(&value) => 0.0,
            -2048..2048 => 1.0,
            number if i32::try_from(number).is_ok() => 2.0 - f64::from(number % 4096 == 0),
            _ => 100.0,
        };
        let selection = select_for_program(
            fuse(function, self.means),
            (self.means.target, self.means.patterns, self.means.abilities),
            &price,
        );
        sequence(selection.ok()?, border, &mut self.toolkit)
    }

    /// Its versions in the program's order and in the machine's.
    fn fit(&mut self, block: &Range<usize>, sequence: &Sequence, border: &Border) -> Vec<Version> {
        let scheduled = sequence.scheduled(border, self.means.target);
        let ways = [(sequence, true), (sequence, false), (&scheduled, false)];
        Vec::from_iter(ways.into_iter().filter_map(|(sequence, keeps_registers)| {
            self.finish(
                block,
                &allocate(sequence, border, &self.toolkit, keeps_registers)?,
                true,
            )
        }))
    }

    fn finish(
        &mut self,
        block: &Range<usize>,
        code: &[Instruction],
        reorders: bool,
    ) -> Option<Version> {
        let target = self.means.target;
        let mut order = schedule_registers(target, &Vec::from_iter(code), false);
        let ends = order
            .iter()
            .map(|&(cycle, place)| cycle + target.latency(code[place].index));
        let cycles = ends.max().unwrap_or(0);
        if !reorders || target.machine().model == Model::OutOfOrder {
            order.sort_by_cached_key(|&(_, place)| place);
        }
        let mut forms = Vec::from_iter(
            (order.iter()).map(|&(_, place)| (&code[place], self.compressor.shorter(&code[place]))),
        );
        let length =
            |(long, short): &Forms| target.length(short.as_ref().unwrap_or(long).index) as u64;
        let (first, addresses) = (
            &self.program.code.steps[block.start],
            self.program.addresses(block),
        );
        if first.address % WORD_BYTES != 0 && self.program.code.leaders.contains(&block.start) {
            start_with(&mut forms, first.end - first.address < WORD_BYTES);
        }
        let bytes = forms.iter().map(length).sum();
        // What follows keeps its alignment too.
        if (addresses.end - addresses.start).checked_sub(bytes)? % WORD_BYTES != 0 {
            lengthen(&mut forms);
        }
        let encoded = forms.iter().map(|(long, short)| {
            let origin = self.program.code.steps[block.start + long.mark.origin.0 as usize].address;
            encode(target, short.as_ref().unwrap_or(long), origin)
        });
        Some(Version {
            code: encoded.collect::<Option<_>>()?,
            cost: (cycles, code.len(), bytes),
        })
    }
}

/// A label's field is left at zero.
pub(super) fn encode(target: &Target, instruction: &Instruction, origin: u64) -> Option<Encoded> {
    let (index, operands) = (instruction.index, instruction.operands.iter());
    let fields = (operands.zip(&target.isa().instructions[index].operands)).map(
        |(operand, described)| match (*operand, described.kind) {
            (Operand::Register(number), OperandKind::Register { first, .. }) => {
                number.checked_sub(first).map(u64::from)
            }
            (Operand::Immediate(field), _) => Some(field),
            (Operand::Label, _) => Some(0),
            _ => None,
        },
    );
    let fields: Vec<u64> = fields.collect::<Option<_>>()?;
    target.bits(index, &fields)?;
    Some(Encoded {
        index,
        fields,
        origin,
    })
}
