//! Decodes straight runs of code when they are first reached, and keeps them.

use std::cell::Cell;
use std::collections::HashMap;
use std::rc::Rc;

use cyclesmith_lang::isa::{Latency, OperandKind};
use cyclesmith_target::{Architecture, Decoded, Target};

use super::emit::{Code, Emitter};
use super::lower::{Lowering, Role};
use super::micro::Action;
use super::slots::Constants;
use super::state::State;
use super::translate::{Heat, Translator};
use super::vector::VectorCalls;
use crate::fault::Reason;
use crate::memory::Memory;
use crate::timing::Outline;

const MAX_BUNDLES: usize = 256;
/// In instructions, whose places in a block are of this type.
pub(crate) const LONGEST_BLOCK: u16 = u16::MAX;
const RECENT: usize = 1024;

/// Bundles of which only the last can jump. A barrier has a block to itself.
#[derive(Default)]
pub(crate) struct Block {
    pub(super) code: Code,
    pub(crate) outline: Outline,
    /// Whether the state's clock has to be up to date before it runs.
    pub(crate) reads_clock: bool,
    pub(super) heat: Cell<Heat>,
}

/// What decides where blocks end, besides the code.
#[derive(Clone, Copy, Default, PartialEq, Eq)]
struct Boundaries {
    stop: Option<u64>,
    every_bundle: bool,
}

pub(crate) struct BlockCache {
    blocks: HashMap<u64, Rc<Block>>,
    /// Spares most look-ups the hashing.
    recent: Box<[Option<Rc<Block>>; RECENT]>,
    constants: Constants,
    vector_calls: VectorCalls,
    boundaries: Boundaries,
    /// Addresses, in order, that can only begin a block.
    pub(crate) cuts: Vec<u64>,
    pub(crate) translator: Translator,
}

impl BlockCache {
    pub(crate) fn new() -> Self {
        BlockCache {
            blocks: HashMap::new(),
            recent: Box::new([const { None }; RECENT]),
            constants: Constants::default(),
            vector_calls: VectorCalls::default(),
            boundaries: Boundaries::default(),
            cuts: Vec::new(),
            translator: Translator::new(),
        }
    }

    pub(crate) fn flush(&mut self) {
        self.translator.forget();
        self.blocks.clear();
        self.recent.fill(None);
        (self.constants, self.vector_calls) = Default::default();
    }

    /// Makes blocks end at `stop`, and after every bundle if an observer wants to look in between.
    pub(crate) fn end_blocks(&mut self, stop: Option<u64>, every_bundle: bool) {
        let boundaries = Boundaries { stop, every_bundle };
        if std::mem::replace(&mut self.boundaries, boundaries) != boundaries {
            self.flush();
        }
    }

    #[inline(always)]
    pub(crate) fn at(
        &mut self,
        pc: u64,
        target: &Target,
        state: &mut State,
        memory: &Memory,
    ) -> Result<(&Rc<Block>, &mut Translator), Reason> {
        let index = (pc / 2) as usize % RECENT;
        if self.recent[index]
            .as_ref()
            .is_none_or(|block| block.outline.start != pc)
        {
            self.recent[index] = Some(self.find_or_decode(pc, target, state, memory)?);
        }
        let block = self.recent[index].as_ref();
        Ok((
            block.ok_or(Reason::NoCode { from: None })?,
            &mut self.translator,
        ))
    }

    #[cold]
    fn find_or_decode(
        &mut self,
        pc: u64,
        target: &Target,
        state: &mut State,
        memory: &Memory,
    ) -> Result<Rc<Block>, Reason> {
        if let Some(block) = self.blocks.get(&pc) {
            return Ok(block.clone());
        }
        if self.constants.nearly_full() {
            self.flush();
        }
        let mut block = Block {
            outline: Outline::at(pc),
            ..Block::default()
        };
        let mut open = self.add_bundle(&mut block, target, state, memory)?;
        let most = if self.boundaries.every_bundle {
            1
        } else {
            MAX_BUNDLES.min(usize::from(LONGEST_BLOCK) / target.bundle_width())
        };
        for _ in 1..most {
            let cut = Some(block.outline.end) == self.boundaries.stop
                || self.cuts.binary_search(&block.outline.end).is_ok();
            if !open || cut || self.constants.nearly_full() {
                break;
            }
            // Bad code is a fault only if execution gets there.
            open = self
                .add_bundle(&mut block, target, state, memory)
                .unwrap_or(false);
        }
        let mut generals = block.code.generals.iter();
        block.reads_clock = generals.any(|general| matches!(general.action, Action::Builtin(_)));
        let mut generals = block.code.generals.iter();
        block.outline.has_varying_accesses = generals.any(|each| each.action.accesses_memory());
        let block = Rc::new(block);
        self.blocks.insert(pc, block.clone());
        Ok(block)
    }

    /// Adds the bundle at the block's end, and says whether the block can go on after it.
    fn add_bundle(
        &mut self,
        block: &mut Block,
        target: &Target,
        state: &mut State,
        memory: &Memory,
    ) -> Result<bool, Reason> {
        let bundle = decode_bundle(block.outline.end, target, memory)?;
        let isa = target.isa();
        let first_place = block.outline.shapes.len() as u16;
        // Its operands are read from the state, so it has to come first.
        if let Some(varying) = target.costs()[bundle[0].instruction].varying {
            if first_place > 0 {
                return Ok(false);
            }
            block.outline.varies_with = Some(
                varying
                    .operands
                    .map(|operand| register(target, &bundle[0], operand)),
            );
        }
        let mut emitter = Emitter::default();
        let mut lowerings = Vec::new();
        for (place, decoded) in (first_place..).zip(&bundle) {
            emitter.place = place;
            let instruction = &isa.instructions[decoded.instruction];
            let role = match instruction.vector {
                Some(_) => Role::Vector(self.vector_calls.find(
                    isa,
                    decoded,
                    &state.numbering,
                    (&mut self.constants, &mut state.slots),
                )?),
                None => Role::Scalar,
            };
            lowerings.push(Lowering::read(
                isa,
                &state.numbering,
                (instruction, &decoded.fields),
                (&instruction.meaning, role),
                block.outline.end,
                &mut emitter,
            ));
        }
        let mut footprints = Vec::new();
        for (place, lowering) in (first_place..).zip(lowerings) {
            emitter.place = place;
            footprints.push(lowering.write(target.descriptor().link_registers(), &mut emitter));
        }
        if first_place > 0 && footprints.iter().any(|footprint| footprint.barrier) {
            return Ok(false);
        }
        let micros_before = block.code.micros.len();
        let Some(accesses) = emitter.finish(&mut block.code, &mut self.constants, &mut state.slots)
        else {
            block.code.micros.truncate(micros_before);
            return Err(Reason::TooComplex);
        };
        let does_nothing = block.code.micros.len() == micros_before;
        let open = footprints
            .iter()
            .all(|footprint| footprint.control.is_none() && !footprint.barrier);
        for ((place, decoded), mut footprint) in (first_place..).zip(bundle).zip(footprints) {
            let count = accesses.iter().filter(|&&owner| owner == place).count();
            footprint.accesses = u8::try_from(count).map_err(|_| Reason::TooComplex)?;
            let latency = isa.instructions[decoded.instruction].latency;
            footprint.does_nothing = does_nothing && !matches!(latency, Some(Latency::Stated(_)));
            if let Some(control) = &mut footprint.control {
                control.target =
                    target.jump_target(decoded.instruction, &decoded.fields, block.outline.end);
            }
            if target.costs()[decoded.instruction].offloaded {
                footprint.first_state = Some(state.numbering.registers);
                footprint.awaited = source_fields(target, &decoded);
                footprint
                    .awaited
                    .retain(|field| !footprint.sources.contains(field));
            }
            block.outline.push(decoded, footprint);
        }
        block.outline.access_places.extend(accesses);
        Ok(open)
    }
}

/// The general register that an operand names.
fn register(target: &Target, decoded: &Decoded, operand: usize) -> u16 {
    match target.isa().instructions[decoded.instruction].operands[operand].kind {
        OperandKind::Register { first, .. } => (u64::from(first) + decoded.fields[operand]) as u16,
        OperandKind::Immediate { .. } => 0,
    }
}

/// A core that hands an instruction over doesn't know its format, and so waits for the registers
/// that RISC-V's two source fields would name.
fn source_fields(target: &Target, decoded: &Decoded) -> Vec<u16> {
    let bits = target.bits(decoded.instruction, &decoded.fields);
    bits.map_or(Vec::new(), |bits| {
        [15, 20].map(|at| (bits >> at & 31) as u16).into()
    })
}

fn decode_bundle(
    mut address: u64,
    target: &Target,
    memory: &Memory,
) -> Result<Vec<Decoded>, Reason> {
    let is_riscv = target.descriptor().architecture() == Some(Architecture::RiscV);
    let decode = |_| {
        let bytes = memory.code(address, 16);
        if bytes.is_empty() || !address.is_multiple_of(target.alignment().into()) {
            return Err(Reason::NoCode { from: None });
        }
        let decoded = target
            .decode(&bytes)
            .ok_or_else(|| Reason::IllegalInstruction {
                bits: bytes
                    .iter()
                    // RISC-V's low two bits tell a compressed instruction.
                    .take(if is_riscv && bytes[0] & 3 != 3 { 2 } else { 4 })
                    .rev()
                    .fold(0, |bits, &byte| bits << 8 | u32::from(byte)),
                isa: target.isa_name().to_owned(),
            })?;
        address += decoded.length as u64;
        Ok(decoded)
    };
    (0..target.bundle_width()).map(decode).collect()
}
