//! Gives registers to straight-line code whose inputs and outputs have theirs already. It never spills.

use std::ops::Range;

use cyclesmith_lang::isa::OperandKind;
use rustc_hash::FxHashMap;

use super::lift::Border;
use super::sequence::Sequence;
use super::step::{Registers, members};
use crate::capabilities::compress::favoured_registers;
use crate::capabilities::toolkit::Toolkit;
use crate::ir::code::{Instruction, Operand};
use crate::ir::graph::{Graph, Id, Mark};

struct Allocator<'a> {
    toolkit: &'a Toolkit<'a>,
    border: &'a Border,
    keeps_registers: bool,
    favoured: Range<u32>,
    /// What each register holds now, and what it must hold at the end.
    holds: [Option<Id>; 32],
    wants: [Option<Id>; 32],
    /// When each register was last read or written.
    touched: [usize; 32],
    /// For each value, the instruction that makes it and the last that reads it.
    made: FxHashMap<Id, usize>,
    last_use: FxHashMap<Id, usize>,
    code: Vec<Instruction>,
    mark: Mark,
}

/// With `keeps_registers`, a result goes where the program had it if it can. `None` if there are too few.
pub(super) fn allocate(
    sequence: &Sequence,
    border: &Border,
    toolkit: &Toolkit<'_>,
    keeps_registers: bool,
) -> Option<Vec<Instruction>> {
    let mut allocator = Allocator {
        toolkit,
        border,
        keeps_registers,
        favoured: favoured_registers(toolkit.target),
        holds: [None; 32],
        wants: [None; 32],
        touched: [0; 32],
        made: FxHashMap::default(),
        last_use: FxHashMap::default(),
        code: Vec::new(),
        mark: border.original[0].mark,
    };
    for (place, instruction) in sequence.code.iter().enumerate() {
        allocator
            .made
            .extend(instruction.writes().map(|id| (id, place)));
        allocator
            .last_use
            .extend(instruction.reads().map(|id| (id, place)));
    }
    for &(register, id) in &sequence.outputs {
        allocator.wants[register as usize] = Some(id);
        allocator.last_use.insert(id, usize::MAX);
    }
    allocator.last_use.insert(Graph::ZERO, usize::MAX);
    for &(register, id) in sequence.inputs.iter().chain(&[(0, Graph::ZERO)]) {
        allocator.holds[register as usize] = allocator.last_use.contains_key(&id).then_some(id);
    }
    for (place, instruction) in sequence.code.iter().enumerate() {
        allocator.instruction(place, instruction)?;
    }
    allocator.finish()
}

impl Allocator<'_> {
    fn holders(&self, id: Id) -> impl Iterator<Item = u32> {
        (0..32).filter(move |&register| self.holds[register as usize] == Some(id))
    }

    /// The registers that must end with a value, and don't have it yet.
    fn awaiting(&self, id: Id) -> impl Iterator<Item = u32> {
        (0..32).filter(move |&each| {
            self.wants[each as usize] == Some(id) && self.holds[each as usize] != Some(id)
        })
    }

    fn free(&self) -> Registers {
        members(self.border.usable)
            .filter(|&each| self.holds[each as usize].is_none())
            .fold(0, |all, each| all | 1 << each)
    }

    fn copy(&mut self, from: u32, to: u32) {
        self.code.push(self.toolkit.copy(from, to, self.mark));
        self.holds[to as usize] = self.holds[from as usize];
    }

    /// Empties a register, if its value has another or can go now to where it must end.
    fn vacate(&mut self, register: u32, visited: Registers) -> bool {
        let Some(id) = self.holds[register as usize] else {
            return true;
        };
        if visited >> register & 1 == 1 || self.wants[register as usize] == Some(id) {
            return false;
        }
        if self.holders(id).count() == 1 {
            let homes = Vec::from_iter(self.awaiting(id));
            let Some(home) = homes
                .into_iter()
                .find(|&home| self.vacate(home, visited | 1 << register))
            else {
                return false;
            };
            self.copy(register, home);
        }
        self.holds[register as usize] = None;
        true
    }

    /// The best of `allowed` for a result. The instruction's operands that end here were in `dying`.
    fn choose(&self, id: Id, allowed: Registers, dying: Registers) -> Option<u32> {
        let last_use = self.last_use.get(&id).copied().unwrap_or(0);
        let original = &self.border.original[self.mark.origin.0 as usize];
        let rank = |&register: &u32| {
            let wanted = self.wants[register as usize];
            let due = wanted.and_then(|wanted| self.made.get(&wanted).copied());
            let is_in_the_way =
                wanted.is_some() && due.map_or(last_use == usize::MAX, |due| due < last_use);
            let was_there = original.operands.first() == Some(&Operand::Register(register));
            (
                wanted != Some(id),
                is_in_the_way,
                !(self.keeps_registers && was_there),
                dying >> register & 1 == 0,
                !self.favoured.contains(&register),
                self.touched[register as usize],
            )
        };
        members(allowed & self.free()).min_by_key(rank)
    }

    fn instruction(&mut self, place: usize, instruction: &Instruction) -> Option<()> {
        self.mark = instruction.mark;
        let described = &self.toolkit.target.isa().instructions[instruction.index];
        let allowed = |operand: usize| match described.operands[operand].kind {
            OperandKind::Register { first, count, .. } => {
                let all = (first..first + count).fold(0, |all: Registers, each| all | 1 << each);
                described
                    .barred_registers(operand)
                    .fold(all, |all, each| all & !(1 << each))
            }
            OperandKind::Immediate { .. } => 0,
        };
        for id in instruction.writes() {
            let home = self.awaiting(id).next();
            home.map(|home| self.vacate(home, 0));
        }
        // The registers that the instruction reads, and those that it updates.
        let (mut operands, mut updated) = (instruction.operands.clone(), Vec::new());
        for (number, operand) in operands.iter_mut().enumerate() {
            let (from, to) = match *operand {
                Operand::Read(from) => (from, None),
                Operand::Update { from, to } => (from, Some(to)),
                _ => continue,
            };
            let mut register = self.holders(from).next()?;
            let is_taken = updated.iter().any(|&(other, _)| other == register);
            let is_spent = self.last_use[&from] == place
                && self.border.usable >> register & 1 == 1
                && !is_taken;
            if allowed(number) >> register & 1 == 0 || to.is_some() && !is_spent {
                let copy = self.choose(to.unwrap_or(from), allowed(number), 0)?;
                self.copy(register, copy);
                register = copy;
            }
            updated.extend(to.map(|to| (register, to)));
            self.touched[register as usize] = place;
            *operand = Operand::Register(register);
        }
        let before = self.free();
        self.release(place);
        let dying = self.free() & !before;
        (updated.into_iter()).for_each(|(register, id)| self.holds[register as usize] = Some(id));
        for (number, operand) in operands.iter_mut().enumerate() {
            if let Operand::Write(id) = *operand {
                let register = self.choose(id, allowed(number), dying)?;
                (
                    self.holds[register as usize],
                    self.touched[register as usize],
                ) = (Some(id), place);
                *operand = Operand::Register(register);
            }
        }
        self.release(place);
        self.code.push(Instruction {
            operands,
            ..instruction.clone()
        });
        Some(())
    }

    /// Frees the registers of the values that nothing reads after an instruction.
    fn release(&mut self, place: usize) {
        for held in &mut self.holds {
            held.take_if(|id| self.last_use.get(id).is_none_or(|&last| last <= place));
        }
    }

    /// Moves each output to its register.
    fn finish(mut self) -> Option<Vec<Instruction>> {
        for register in 0..32 {
            while let Some(id) = self.wants[register as usize]
                .filter(|&id| self.holds[register as usize] != Some(id))
            {
                if self.vacate(register, 0) {
                    let from = self.holders(id).next()?;
                    self.copy(from, register);
                } else {
                    // The moves form a circle, which a spare register breaks.
                    let spare =
                        members(self.free()).find(|&each| self.wants[each as usize].is_none())?;
                    self.copy(register, spare);
                }
            }
        }
        Some(self.code)
    }
}
