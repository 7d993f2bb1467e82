//! What the registers hold where paths meet, and the moves that bring each path into line.

use std::ops::Range;

use rustc_hash::FxHashSet;

use super::{Allocator, Registers, Slot, Step, holder};
use crate::ir::class::Class;
use crate::ir::code::{Instruction, Operand};
use crate::ir::function::{Edge, Transfer};
use crate::ir::graph::{Graph, Id, Mark};
use crate::ir::registers::Bank;

/// Registers that a loop's header leaves for reloading, when not everything fits.
const WORKING_REGISTERS: usize = 2;
/// The slot that breaks a cycle of moves. The value that it is named for is never spilled.
const SPARE_SLOT: Slot = Slot::Of(Graph::BASE);

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(super) enum Place {
    Register(u32),
    Slot(Slot),
}

/// One of a set of moves that happen at once. With no `from`, the value has a recipe.
pub(super) struct Move {
    pub value: Id,
    pub from: Option<Place>,
    pub to: Place,
}

impl Allocator<'_> {
    pub(super) fn leave_block(&mut self) {
        let (block, next) = (&self.routine.blocks[self.block], self.block + 1);
        if let Some(last) = &block.last {
            match (last.transfer, &block.edge) {
                (Some(Transfer::Call(callee)), _) => return self.call(&self.frames[&callee], last),
                (_, None) => return self.give_back(last),
                _ => {}
            }
        }
        let last = block.last.as_ref().map(|last| self.with_inputs(last).0);
        match (last, &block.edge) {
            (_, None) => self.close(None),
            (None, Some(edge)) => {
                if !self.entries.contains_key(&edge.to) {
                    let entry = self.choose_entry(edge);
                    self.entries.insert(edge.to, entry);
                }
                let moves = self.moves(edge);
                self.perform(moves);
                self.jump(edge.to);
            }
            (Some(branch), Some(edge)) if edge.to > self.block => {
                for successor in [edge.to, next] {
                    self.entries.insert(successor, self.registers.clone());
                }
                self.forks.insert(self.block, self.registers.clone());
                self.close(Some((branch, Some(edge.to))));
            }
            (Some(branch), Some(edge)) => self.close_loop(branch, edge),
        }
    }

    pub(super) fn close(&mut self, last: Option<(Instruction, Option<usize>)>) {
        self.draft.last = last;
        self.drafts.push(std::mem::take(&mut self.draft));
    }

    fn jump(&mut self, label: usize) {
        let branch = self.routine.blocks[self.routine.blocks[label].dominator]
            .last
            .as_ref();
        let first = self.routine.blocks[0].parameters[0];
        let mark = branch.map_or(self.routine.marks[first.index()], |branch| branch.mark);
        self.close(Some((
            self.toolkit.jump(Mark {
                class: Class::Branch,
                secret: false,
                ..mark
            }),
            Some(label),
        )));
    }

    /// Moves go before the branch if the way out of the loop loses nothing by them.
    fn close_loop(&mut self, mut branch: Instruction, edge: &Edge) {
        let (moves, exit) = (self.moves(edge), self.block + 1);
        let beyond = self.liveness.starts[exit];
        let overwritten = |place: Place| moves.iter().any(|each| each.to == place);
        let moved = |register: u32| match overwritten(Place::Register(register)) {
            false => Some(register),
            true => moves.iter().find_map(|each| match each.to {
                Place::Register(to) if each.from == Some(Place::Register(register)) => Some(to),
                _ => None,
            }),
        };
        let mut after: Registers = vec![None; self.registers.len()];
        let mut safe = !moves.iter().any(|each| matches!(each.to, Place::Slot(Slot::Of(owner)) if self.liveness.ends[owner.index()] >= beyond));
        for (register, held) in (0..).zip(&self.registers) {
            if let Some(id) = held.filter(|id| self.liveness.ends[id.index()] >= beyond) {
                match moved(register) {
                    Some(to) => after[to as usize] = Some(id),
                    None => safe &= self.routine.recipes.contains_key(&id),
                }
            }
        }
        let operands = branch.operands.iter().map(|&operand| match operand {
            Operand::Register(register) => moved(register).map(Operand::Register),
            other => Some(other),
        });
        if let Some(operands) = operands.collect::<Option<_>>().filter(|_| safe) {
            branch.operands = operands;
            self.entries.insert(exit, after);
            self.perform(moves);
            return self.close(Some((branch, Some(edge.to))));
        }
        let detour = self.routine.blocks.len() + self.block;
        self.entries.insert(exit, self.registers.clone());
        self.close(Some((branch, Some(detour))));
        self.jump(exit);
        self.draft.label = Some(detour);
        self.perform(moves);
        self.jump(edge.to);
    }

    /// What the registers will hold at the far end of `edge`, which is the first to get there.
    fn choose_entry(&mut self, edge: &Edge) -> Registers {
        let mut entry: Registers = vec![None; self.registers.len()];
        for bank in self.banks {
            self.fill_entry(edge, bank, &mut entry);
        }
        self.homes.extend(
            (0..)
                .zip(&entry)
                .filter_map(|(register, held)| Some(((*held)?, register))),
        );
        entry
    }

    /// The part of that which lies in one bank.
    fn fill_entry(&self, edge: &Edge, bank: &Bank<'_>, entry: &mut Registers) {
        let block = &self.routine.blocks[edge.to];
        let allocatable = bank.allocatable;
        let in_bank = |id: &Id| self.routine.class(*id) == bank.class;
        let start = self.liveness.starts[edge.to];
        let parameters: Vec<(Id, Id)> = (block.parameters.iter().copied())
            .zip(edge.arguments.iter().copied())
            .filter(|(parameter, _)| in_bank(parameter))
            .take(allocatable.len() - WORKING_REGISTERS)
            .collect();
        let mut held: Vec<Id> = self
            .registers
            .iter()
            .flatten()
            .copied()
            .filter(|id| in_bank(id) && self.liveness.ends[id.index()] > start)
            .collect();
        held.sort_by_cached_key(|&id| self.liveness.distance(id, edge.to, start));
        let mut kept = match self.loop_at(edge.to) {
            Some(blocks) => self.residents(&blocks, bank, held),
            None => {
                // What only this side has made from a recipe, the other need not.
                let fork = &self.forks[&block.dominator];
                held.retain(|&id| {
                    !self.routine.recipes.contains_key(&id) || holder(fork, id).is_some()
                });
                held
            }
        };
        kept.truncate(allocatable.len() - parameters.len());
        // In a loop that calls, a value is worth a register only if the calls leave that alone.
        let positions = self
            .loop_at(edge.to)
            .map_or(0..0, |blocks| start..self.liveness.starts[blocks.end]);
        let is_changed = self.changed_within(positions);
        let (safe, changed): (Vec<u32>, Vec<u32>) =
            (allocatable.iter()).partition(|&&register| !is_changed(register));
        kept.truncate(safe.len().saturating_sub(parameters.len()));
        let all_fit = parameters.len() <= safe.len();

        let arriving = kept.iter().map(|&id| (id, id)).chain(parameters);
        let mut homeless = Vec::new();
        for (id, source) in arriving {
            let home = self
                .destinations
                .get(&id)
                .and_then(|destination| self.homes.get(destination))
                .copied();
            match holder(&self.registers, source)
                .into_iter()
                .chain(home)
                .find(|register| {
                    entry[*register as usize].is_none() && (!all_fit || safe.contains(register))
                }) {
                Some(register) => entry[register as usize] = Some(id),
                None => homeless.push(id),
            }
        }
        let free: Vec<u32> = safe
            .into_iter()
            .chain(changed)
            .filter(|&register| entry[register as usize].is_none())
            .collect();
        for (id, register) in homeless.into_iter().zip(free) {
            entry[register as usize] = Some(id);
        }
    }

    /// The values from outside a loop that stay in registers through it.
    fn residents(&self, blocks: &Range<usize>, bank: &Bank<'_>, held: Vec<Id>) -> Vec<Id> {
        let (mut used, own) = self.liveness.survey(self.routine, blocks, bank.class);
        let passing: Vec<Id> = held
            .into_iter()
            .filter(|id| !used.contains(id) && !self.routine.recipes.contains_key(id))
            .collect();
        let room = bank.allocatable.len().saturating_sub(own + 1);
        if used.len() > room {
            used.truncate(room.saturating_sub(WORKING_REGISTERS));
            return used;
        }
        used.extend(passing);
        used.truncate(room);
        used
    }

    fn moves(&mut self, edge: &Edge) -> Vec<Move> {
        let (entry, parameters) = (
            &self.entries[&edge.to],
            &self.routine.blocks[edge.to].parameters,
        );
        let passed = parameters
            .iter()
            .zip(&edge.arguments)
            .map(|(&parameter, &argument)| {
                (
                    argument,
                    holder(entry, parameter)
                        .map_or(Place::Slot(Slot::Of(parameter)), Place::Register),
                )
            });
        let kept = (0..).zip(entry).filter_map(|(register, held)| {
            Some((
                held.filter(|id| !parameters.contains(id))?,
                Place::Register(register),
            ))
        });
        let wanted: Vec<(Id, Place)> = passed.chain(kept).collect();
        (wanted
            .into_iter()
            .filter_map(|(value, to)| self.bring(value, to)))
        .collect()
    }

    /// The move that puts a value in `to`, unless it is there.
    pub(super) fn bring(&mut self, value: Id, to: Place) -> Option<Move> {
        let from = match holder(&self.registers, value) {
            Some(register) => Some(Place::Register(register)),
            None if self.routine.recipes.contains_key(&value) => None,
            None => {
                self.reloaded.insert(value);
                Some(Place::Slot(Slot::Of(value)))
            }
        };
        (from != Some(to)).then_some(Move { value, from, to })
    }

    /// Makes the moves one at a time, each before its source is overwritten.
    pub(super) fn perform(&mut self, mut moves: Vec<Move>) {
        let through_memory = moves.iter().any(|each| {
            matches!(
                (each.from, each.to),
                (None | Some(Place::Slot(_)), Place::Slot(_))
            )
        });
        while !moves.is_empty() {
            let pending = moves.len();
            let sources: FxHashSet<Place> = moves.iter().filter_map(|each| each.from).collect();
            for each in moves
                .extract_if(.., |each| !sources.contains(&each.to))
                .collect::<Vec<_>>()
            {
                self.transfer(each);
            }
            if moves.len() == pending {
                // Only cycles are left.
                let Move { value, from, .. } = moves[0];
                let spare = if through_memory {
                    Place::Slot(SPARE_SLOT)
                } else {
                    Place::Register(self.bank(value).scratch)
                };
                self.transfer(Move {
                    value,
                    from,
                    to: spare,
                });
                moves[0].from = Some(spare);
            }
        }
    }

    fn transfer(&mut self, Move { value, from, to }: Move) {
        let register = match (from, to) {
            (_, Place::Register(register)) | (Some(Place::Register(register)), _) => register,
            _ => self.bank(value).scratch,
        };
        match from {
            Some(Place::Register(from)) if from == register => {}
            Some(Place::Register(from)) => self.draft.steps.push(Step::Copy {
                value,
                from,
                to: register,
            }),
            Some(Place::Slot(slot)) => self.draft.steps.push(Step::Reload {
                value,
                slot,
                to: register,
            }),
            None => self.restore(value, register),
        }
        if let Place::Slot(slot) = to {
            self.draft.steps.push(Step::Store {
                value,
                from: register,
                slot,
            });
        }
    }
}
