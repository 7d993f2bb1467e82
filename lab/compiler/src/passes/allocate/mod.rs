//! Register allocation, in one walk along the code.
//!
//! When registers run out, the value whose next use is farthest gives way (Belady's rule). If it
//! is wanted again it is made afresh from its recipe, or else stored once, where it was made, and
//! reloaded. A value competes only with those of its own class of register.

pub(crate) mod calls;
mod edges;
mod liveness;
mod slots;

use std::collections::BTreeMap;

use cyclesmith_lang::Diagnostic;
use rustc_hash::{FxHashMap, FxHashSet};

use crate::capabilities::compress::favoured_registers;
use crate::capabilities::toolkit::Toolkit;
use crate::ir::code::{Chunk, Instruction, Operand, Routine};
use crate::ir::graph::{Graph, Id, Mark};
use crate::ir::layout::Layout;
use crate::ir::registers::{Bank, RegisterClass, banks};
use calls::{Frame, Frames};
use liveness::Liveness;

/// What each register holds.
type Registers = Vec<Option<Id>>;

/// A word in memory for a value that has no register.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Slot {
    /// Named for the value that owns it.
    Of(Id),
    /// The slot of this number, through which a call passes an argument or a result.
    Passing(usize),
}

enum Step {
    Instruction(Instruction),
    Copy {
        value: Id,
        from: u32,
        to: u32,
    },
    Store {
        value: Id,
        from: u32,
        slot: Slot,
    },
    Reload {
        value: Id,
        slot: Slot,
        to: u32,
    },
    /// The place for a store, should the value turn out to need one.
    Made {
        value: Id,
        register: u32,
    },
    /// Loads the link register with the address after this draft.
    Link(Mark),
}

/// A chunk whose spills have no slots yet.
#[derive(Default)]
struct Draft {
    label: Option<usize>,
    steps: Vec<Step>,
    last: Option<(Instruction, Option<usize>)>,
}

struct Allocator<'a> {
    routine: &'a Routine,
    toolkit: &'a Toolkit<'a>,
    banks: &'a [Bank<'a>],
    frames: &'a Frames,
    /// The position of each call, and its routine's frame.
    calls: Vec<(usize, &'a Frame)>,
    /// The first of the slots through which it gives its results.
    result_slots: usize,
    /// The registers that short instructions can name.
    favoured: std::ops::Range<u32>,
    liveness: Liveness,
    registers: Registers,
    /// When each register was last used. The longest idle is reused first, so that a later
    /// schedule is not tied by needless reuse.
    touched: Vec<usize>,
    /// What the registers hold on entering each block that an edge has reached.
    entries: BTreeMap<usize, Registers>,
    /// The registers at each branch.
    forks: FxHashMap<usize, Registers>,
    /// The block parameter that a value is headed for.
    destinations: FxHashMap<Id, Id>,
    /// The register that a value has at the head of a loop or after an `if`.
    homes: FxHashMap<Id, u32>,
    /// The header of each loop around the current block, and the block after it.
    headers: Vec<(usize, usize)>,
    reloaded: FxHashSet<Id>,
    drafts: Vec<Draft>,
    draft: Draft,
    block: usize,
    position: usize,
}

/// `frames` has those of the routines that this one calls. Gives its code and its own frame.
pub(crate) fn allocate(
    routine: &Routine,
    frames: &Frames,
    toolkit: &mut Toolkit<'_>,
    layout: &mut Layout<'_>,
) -> Result<(Vec<Chunk>, Frame), Diagnostic> {
    let banks = &banks(toolkit.convention);
    let ends = banks
        .iter()
        .map(|bank| bank.class.numbers(toolkit.target.isa()).end);
    let count = ends.max().unwrap_or(0) as usize;
    let liveness = Liveness::new(routine);
    let mut frame = Frame::before_allocation(routine, frames, toolkit.convention, count);
    let mut allocator = Allocator {
        routine,
        toolkit,
        banks,
        frames,
        calls: calls::positions(routine, &liveness, frames),
        result_slots: frame.result_slots,
        homes: calls::homes(routine, &liveness, toolkit.convention),
        liveness,
        favoured: favoured_registers(toolkit.target),
        registers: vec![None; count],
        touched: vec![0; count],
        entries: BTreeMap::new(),
        forks: FxHashMap::default(),
        destinations: destinations(routine),
        headers: Vec::new(),
        reloaded: FxHashSet::default(),
        drafts: Vec::new(),
        draft: Draft::default(),
        block: 0,
        position: 0,
    };
    let mut arrival: Registers = vec![None; count];
    if let Some((&address, arguments)) = routine.blocks[0].parameters.split_last() {
        let convention = toolkit.convention;
        for (&id, &register) in arguments
            .iter()
            .zip(&convention.arguments)
            .chain([(&address, &convention.link)])
        {
            arrival[register as usize] = Some(id);
        }
    }
    allocator.entries.insert(0, arrival);
    for block in 0..routine.blocks.len() {
        allocator.block(block);
    }
    let Allocator {
        drafts, reloaded, ..
    } = allocator;
    let chunks = slots::assign(drafts, &reloaded, routine, &mut frame, toolkit, layout)?;
    frame.add_changes(&chunks, toolkit.target);
    Ok((chunks, frame))
}

fn destinations(routine: &Routine) -> FxHashMap<Id, Id> {
    let mut destinations = FxHashMap::default();
    for block in routine.blocks.iter().rev() {
        if let Some(edge) = &block.edge {
            destinations.extend(
                edge.arguments
                    .iter()
                    .copied()
                    .zip(routine.blocks[edge.to].parameters.iter().copied()),
            );
        }
        for operand in block
            .code
            .iter()
            .rev()
            .flat_map(|instruction| &instruction.operands)
        {
            if let Operand::Update { from, to } = operand
                && let Some(&destination) = destinations.get(to)
            {
                destinations.entry(*from).or_insert(destination);
            }
        }
    }
    destinations
}

fn holder(registers: &Registers, id: Id) -> Option<u32> {
    registers
        .iter()
        .position(|&held| held == Some(id))
        .map(|register| register as u32)
}

impl<'a> Allocator<'a> {
    /// The registers that can hold `value`.
    fn bank(&self, value: Id) -> &'a Bank<'a> {
        let class = self.routine.class(value);
        let bank = self.banks.iter().find(|bank| bank.class == class);
        bank.expect("only instructions on allocatable registers are selected or called")
    }

    fn block(&mut self, index: usize) {
        let (routine, start) = (self.routine, self.liveness.starts[index]);
        let block = &routine.blocks[index];
        (self.block, self.position) = (index, start);
        self.draft.label = Some(index);
        self.registers.clone_from(&self.entries[&index]);
        self.headers.retain(|&(_, after)| index < after);
        self.headers
            .extend(self.loop_at(index).map(|blocks| (blocks.start, blocks.end)));
        for &value in &block.parameters {
            self.draft.steps.extend(
                holder(&self.registers, value).map(|register| Step::Made { value, register }),
            );
        }
        self.release();
        for instruction in &block.code {
            self.position += 1;
            self.instruction(instruction);
        }
        self.position += 1;
        self.leave_block();
    }

    fn loop_at(&self, header: usize) -> Option<std::ops::Range<usize>> {
        let loops = &self.routine.loops;
        loops
            .binary_search_by_key(&header, |blocks| blocks.start)
            .ok()
            .map(|found| loops[found].clone())
    }

    fn is_live(&self, id: Id) -> bool {
        self.liveness.ends[id.index()] > self.position
    }

    /// Frees the registers of values that have had their last use.
    fn release(&mut self) {
        for held in &mut self.registers {
            held.take_if(|id| self.liveness.ends[id.index()] <= self.position);
        }
    }

    /// Gives `id` a register other than `locked`, taking one from another value if it must.
    fn claim(&mut self, id: Id, locked: &[u32]) -> u32 {
        self.claim_favouring(id, locked, None)
    }

    /// Given the `inputs` of the instruction that makes it, prefers one of those and then a favoured
    /// register, so that instructions can be short. A reload has none, and stays free to move up.
    fn claim_favouring(&mut self, id: Id, locked: &[u32], inputs: Option<&[u32]>) -> u32 {
        let inputs = inputs.filter(|_| !self.favoured.is_empty());
        let bank = self.bank(id);
        let usable = bank
            .allocatable
            .iter()
            .copied()
            .filter(|register| !locked.contains(register));
        let wanted = self
            .homes
            .get(&id)
            .or_else(|| self.homes.get(self.destinations.get(&id)?))
            .copied();
        let header = self.headers.last().map(|(header, _)| &self.entries[header]);
        let is_changed = self.changed_within(self.position..self.liveness.ends[id.index()]);
        let free = usable
            .clone()
            .filter(|&register| self.registers[register as usize].is_none())
            .min_by_key(|&register| {
                let spoken_for = header.is_some_and(|header| header[register as usize].is_some());
                (
                    is_changed(register),
                    Some(register) != wanted,
                    spoken_for,
                    inputs.map(|inputs| {
                        (
                            !inputs.contains(&register),
                            !self.favoured.contains(&register),
                        )
                    }),
                    self.touched[register as usize],
                )
            });
        let register = free.or_else(|| {
            usable.max_by_key(|&register| {
                self.registers[register as usize].map(|held| {
                    let needs_no_store =
                        self.routine.recipes.contains_key(&held) || self.reloaded.contains(&held);
                    self.liveness.distance(held, self.block, self.position)
                        * if needs_no_store { 2 } else { 1 }
                })
            })
        });
        drop(is_changed);
        // The convention leaves more registers than an instruction has operands.
        let register = register.unwrap_or(bank.scratch);
        self.registers[register as usize] = Some(id);
        register
    }

    /// Makes a value that is in no register again, in `to`.
    fn restore(&mut self, value: Id, to: u32) {
        let step = match self.routine.recipes.get(&value) {
            Some(recipe) => {
                let mut instruction = recipe.clone();
                for operand in instruction
                    .operands
                    .iter_mut()
                    .filter(|operand| matches!(operand, Operand::Write(_)))
                {
                    *operand = Operand::Register(to);
                }
                Step::Instruction(instruction)
            }
            None => {
                self.reloaded.insert(value);
                Step::Reload {
                    value,
                    slot: Slot::Of(value),
                    to,
                }
            }
        };
        self.draft.steps.push(step);
    }

    /// `taken`, and the registers that an instruction's `where` clauses bar an operand from.
    fn barred(&self, instruction: usize, operand: usize, taken: &[u32]) -> Vec<u32> {
        let described = &self.toolkit.target.isa().instructions[instruction];
        let class = RegisterClass::of(described.operands[operand].kind);
        let barred = (described.barred_registers(operand))
            .filter_map(|number| Some(class?.numbers(self.toolkit.target.isa()).start + number));
        taken.iter().copied().chain(barred).collect()
    }

    /// The instruction with registers for its inputs, and those registers.
    fn with_inputs(&mut self, instruction: &Instruction) -> (Instruction, Vec<u32>) {
        let mut instruction = instruction.clone();
        let mut locked: Vec<u32> = instruction
            .reads()
            .filter_map(|id| holder(&self.registers, id))
            .collect();
        for (place, operand) in instruction.operands.iter_mut().enumerate() {
            let barred = self.barred(instruction.index, place, &[]);
            let (id, current) = match *operand {
                Operand::Read(id) => (id, holder(&self.registers, id)),
                // The zero or the data register, whose copy lasts for this instruction.
                Operand::Register(fixed) if barred.contains(&fixed) => (Graph::BASE, Some(fixed)),
                _ => continue,
            };
            let register = match current {
                Some(register) if !barred.contains(&register) => register,
                _ => self.claim(id, &[&locked[..], &barred].concat()),
            };
            match current {
                Some(from) if from == register => {}
                Some(from) => {
                    self.registers[from as usize] = None;
                    self.draft.steps.push(Step::Copy {
                        value: id,
                        from,
                        to: register,
                    });
                }
                None => self.restore(id, register),
            }
            locked.push(register);
            *operand = Operand::Register(register);
        }
        (instruction, locked)
    }

    fn instruction(&mut self, instruction: &Instruction) {
        let (mut instruction, mut locked) = self.with_inputs(instruction);
        let mut results = Vec::new();
        for (place, operand) in instruction.operands.iter_mut().enumerate() {
            let Operand::Update { from, to } = *operand else {
                continue;
            };
            let current = holder(&self.registers, from);
            let register = match current {
                Some(register)
                    if !self.is_live(from)
                        && !self
                            .barred(instruction.index, place, &[])
                            .contains(&register) =>
                {
                    register
                }
                _ => self.claim(to, &self.barred(instruction.index, place, &locked)),
            };
            // An earlier operand of this instruction may have taken the register that `from` is in.
            match current.or_else(|| {
                results
                    .iter()
                    .find(|&&(_, _, held)| held == Some(from))
                    .map(|&(_, register, _)| register)
            }) {
                Some(current) if current == register => {}
                Some(current) => self.draft.steps.push(Step::Copy {
                    value: from,
                    from: current,
                    to: register,
                }),
                None => self.restore(from, register),
            }
            self.registers[register as usize] = Some(to);
            locked.push(register);
            results.push((to, register, Some(from)));
            *operand = Operand::Register(register);
        }
        // Inputs are read before results are written, so a result may take an input's register.
        self.release();
        locked
            .iter()
            .for_each(|&register| self.touched[register as usize] = self.position);
        for (place, operand) in instruction.operands.iter_mut().enumerate() {
            if let Operand::Write(id) = *operand {
                let taken: Vec<u32> = results.iter().map(|&(_, register, _)| register).collect();
                let barred = self.barred(instruction.index, place, &taken);
                let register = self.claim_favouring(id, &barred, Some(&locked));
                self.touched[register as usize] = self.position;
                results.push((id, register, None));
                *operand = Operand::Register(register);
            }
        }
        self.draft.steps.push(Step::Instruction(instruction));
        self.draft.steps.extend(
            results
                .into_iter()
                .map(|(value, register, _)| Step::Made { value, register }),
        );
        self.release();
    }
}
