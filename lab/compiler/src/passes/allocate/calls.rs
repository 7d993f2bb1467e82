//! Calls and returns. No routine is recursive, so each has slots of its own beyond those of the
//! routines that it calls. Those are allocated first, and a caller saves only what they change.

use std::ops::Range;

use cyclesmith_lang::isa::{Access, OperandKind};
use cyclesmith_target::{Convention, Target};
use rustc_hash::FxHashMap;

use super::edges::{Move, Place};
use super::liveness::Liveness;
use super::{Allocator, Registers, Slot, Step};
use crate::ir::code::{Chunk, Instruction, Operand, Routine};
use crate::ir::function::Transfer;
use crate::ir::graph::{Graph, Id};

/// A value that outlives more calls than this is placed with regard to the first ones only.
const CALLS_CONSIDERED: usize = 16;

/// By the number of the routine.
pub(crate) type Frames = FxHashMap<usize, Frame>;

/// The registers and slots that a routine uses, with all that it calls.
pub(crate) struct Frame {
    /// For each register, whether a call may change it.
    changes: Vec<bool>,
    /// The first slot for the arguments that have no register.
    pub(super) argument_slots: usize,
    pub(super) result_slots: usize,
    /// The first slot that it leaves alone.
    pub(super) end: usize,
}

impl Frame {
    pub(super) fn before_allocation(
        routine: &Routine,
        frames: &Frames,
        convention: &Convention,
        registers: usize,
    ) -> Self {
        let (mut changes, mut first, mut results) = (vec![false; registers], 0, 0);
        for last in routine
            .blocks
            .iter()
            .filter_map(|block| block.last.as_ref())
        {
            match last.transfer {
                Some(Transfer::Call(callee)) => {
                    let callee = &frames[&callee];
                    first = callee.end.max(first);
                    (changes.iter_mut().zip(&callee.changes))
                        .for_each(|(own, callee)| *own |= callee);
                }
                Some(Transfer::Return) => results = last.operands.len() - 1,
                None => {}
            }
        }
        let arguments = routine.blocks[0].parameters.len() - 1;
        let passing = convention.arguments.iter().take(arguments.max(results));
        for &register in passing.chain([&convention.link]) {
            changes[register as usize] = true;
        }
        let in_slots = |count: usize| count.saturating_sub(convention.arguments.len());
        Self {
            changes,
            argument_slots: first,
            result_slots: first + in_slots(arguments),
            end: first + in_slots(arguments) + in_slots(results),
        }
    }

    pub(super) fn add_changes(&mut self, chunks: &[Chunk], target: &Target) {
        for instruction in chunks.iter().flat_map(Chunk::instructions) {
            let described = &target.isa().instructions[instruction.index].operands;
            for (operand, described) in instruction.operands.iter().zip(described) {
                if let (
                    &Operand::Register(register),
                    OperandKind::Register {
                        file: 0,
                        access: Access::Out | Access::InOut,
                        ..
                    },
                ) = (operand, described.kind)
                {
                    self.changes[register as usize] = true;
                }
            }
        }
    }
}

/// Each call or return, and its position.
fn transfers<'a>(
    routine: &'a Routine,
    liveness: &Liveness,
) -> impl Iterator<Item = (usize, Transfer, &'a Instruction)> {
    (routine.blocks.iter().zip(&liveness.starts)).filter_map(|(block, start)| {
        let last = block.last.as_ref()?;
        Some((start + block.code.len() + 1, last.transfer?, last))
    })
}

pub(super) fn positions<'a>(
    routine: &Routine,
    liveness: &Liveness,
    frames: &'a Frames,
) -> Vec<(usize, &'a Frame)> {
    let calls = transfers(routine, liveness).filter_map(|(position, transfer, _)| match transfer {
        Transfer::Call(callee) => Some((position, &frames[&callee])),
        Transfer::Return => None,
    });
    calls.collect()
}

/// For each value whose last use is to be passed, the register that it is passed in.
pub(super) fn homes(
    routine: &Routine,
    liveness: &Liveness,
    convention: &Convention,
) -> FxHashMap<Id, u32> {
    let mut homes = FxHashMap::default();
    for (position, _, instruction) in transfers(routine, liveness) {
        for (operand, &register) in instruction.operands.iter().zip(&convention.arguments) {
            if let Operand::Read(id) = *operand
                && liveness.ends[id.index()] == position
            {
                homes.insert(id, register);
            }
        }
    }
    homes
}

impl Allocator<'_> {
    /// Tells whether a register is changed by any of the calls at these positions.
    pub(super) fn changed_within(&self, positions: Range<usize>) -> impl Fn(u32) -> bool {
        let before = |position| self.calls.partition_point(|&(call, _)| call < position);
        let calls =
            &self.calls[before(positions.start)..before(positions.end.max(positions.start))];
        move |register| {
            (calls.iter().take(CALLS_CONSIDERED)).any(|(_, frame)| frame.changes[register as usize])
        }
    }

    /// Returns through the link register, which is the one that a core's predictor expects.
    pub(super) fn give_back(&mut self, instruction: &Instruction) {
        let link = self.toolkit.convention.link;
        let results = match instruction.transfer {
            Some(_) => &instruction.operands[..instruction.operands.len() - 1],
            None => &[],
        };
        let mut moves = self.pass(results, self.result_slots);
        let address = instruction.reads().last().expect("a return has an address");
        moves.extend(self.bring(address, Place::Register(link)));
        self.perform(moves);
        let leave = self
            .toolkit
            .leave(Operand::Register(link), instruction.mark);
        self.close(Some((leave, None)));
    }

    pub(super) fn call(&mut self, callee: &Frame, instruction: &Instruction) {
        let mut moves = self.pass(&instruction.operands, callee.argument_slots);
        let mut after = self.survivors(callee, &mut moves);
        self.perform(moves);
        let jump = self.toolkit.call(instruction.mark).unwrap_or_else(|| {
            self.draft.steps.push(Step::Link(instruction.mark));
            self.toolkit.jump(instruction.mark)
        });
        let transfer = instruction.transfer;
        self.close(Some((Instruction { transfer, ..jump }, None)));

        let mut copies = Vec::new();
        for (place, value) in instruction.writes().enumerate() {
            match self.passed_in(place, callee.result_slots) {
                _ if !self.is_live(value) => {}
                Place::Register(register) => {
                    after[register as usize] = Some(value);
                    self.draft.steps.push(Step::Made { value, register });
                }
                slot @ Place::Slot(_) => copies.push(Move {
                    value,
                    from: Some(slot),
                    to: Place::Slot(Slot::Of(value)),
                }),
            }
        }
        self.perform(copies);
        self.entries.insert(self.block + 1, after);
    }

    /// What the registers hold after a call. Adds the moves that take values out of its way.
    fn survivors(&self, callee: &Frame, moves: &mut Vec<Move>) -> Registers {
        let mut after: Registers = vec![None; self.registers.len()];
        let mut displaced = Vec::new();
        for (register, held) in self.registers.iter().enumerate() {
            match held.filter(|&id| self.is_live(id)) {
                held if !callee.changes[register] => after[register] = held,
                Some(id)
                    if !self.routine.recipes.contains_key(&id) && !self.reloaded.contains(&id) =>
                {
                    displaced.push((id, register as u32));
                }
                _ => {}
            }
        }
        displaced
            .sort_by_cached_key(|&(id, _)| self.liveness.distance(id, self.block, self.position));
        for (value, from) in displaced {
            let is_changed = self.changed_within(self.position..self.liveness.ends[value.index()]);
            let mut registers = self.bank(value).allocatable.iter();
            if let Some(&to) =
                registers.find(|&&to| after[to as usize].is_none() && !is_changed(to))
            {
                after[to as usize] = Some(value);
                moves.push(Move {
                    value,
                    from: Some(Place::Register(from)),
                    to: Place::Register(to),
                });
            }
        }
        after
    }

    /// Where the argument or result of this number goes, if slots are used from `first_slot` on.
    fn passed_in(&self, place: usize, first_slot: usize) -> Place {
        let registers = &self.toolkit.convention.arguments;
        match registers.get(place) {
            Some(&register) => Place::Register(register),
            None => Place::Slot(Slot::Passing(first_slot + place - registers.len())),
        }
    }

    fn pass(&mut self, operands: &[Operand], first_slot: usize) -> Vec<Move> {
        let moves = (operands.iter().enumerate())
            .filter_map(|(place, &operand)| self.carry(operand, self.passed_in(place, first_slot)));
        moves.collect()
    }

    fn carry(&mut self, operand: Operand, to: Place) -> Option<Move> {
        match operand {
            Operand::Read(value) => self.bring(value, to),
            // The zero or the data register.
            Operand::Register(fixed) => Some(Move {
                value: Graph::BASE,
                from: Some(Place::Register(fixed)),
                to,
            }),
            _ => None,
        }
    }
}
