//! Gives spilled values their slots, and turns the allocator's steps into instructions.

use cyclesmith_lang::Diagnostic;
use rustc_hash::{FxHashMap, FxHashSet};

use super::calls::Frame;
use super::{Draft, Slot, Step};
use crate::capabilities::toolkit::Toolkit;
use crate::ir::class::Class;
use crate::ir::code::{Chunk, Instruction, Operand, Ordering, Routine};
use crate::ir::function::Access;
use crate::ir::graph::{Id, Mark};
use crate::ir::layout::Layout;

/// The region that orders accesses to slots.
const SLOTS: usize = usize::MAX;

fn slot_of(step: &Step, reloaded: &FxHashSet<Id>) -> Option<Slot> {
    match *step {
        Step::Store { slot, .. } | Step::Reload { slot, .. } => Some(slot),
        Step::Made { value, .. } if reloaded.contains(&value) => Some(Slot::Of(value)),
        _ => None,
    }
}

/// A slot that is filled and read within one draft is used again after its last read.
pub(super) fn assign(
    drafts: Vec<Draft>,
    reloaded: &FxHashSet<Id>,
    routine: &Routine,
    frame: &mut Frame,
    toolkit: &mut Toolkit<'_>,
    layout: &mut Layout<'_>,
) -> Result<Vec<Chunk>, Diagnostic> {
    // For each slot, the draft and step of its last use, if it is local.
    let mut last_uses = FxHashMap::<Slot, Option<(usize, usize)>>::default();
    for (index, draft) in drafts.iter().enumerate() {
        for (place, step) in draft.steps.iter().enumerate() {
            let Some(slot) = slot_of(step, reloaded) else {
                continue;
            };
            let local = last_uses
                .get(&slot)
                .map_or(matches!(step, Step::Made { .. }), |last| {
                    last.is_some_and(|(other, _)| other == index)
                });
            last_uses.insert(slot, local.then_some((index, place)));
        }
    }
    // An argument that arrives in a slot stays there.
    let in_slots = (routine.blocks[0].parameters.iter()).skip(toolkit.convention.arguments.len());
    let mut numbers: FxHashMap<Slot, usize> = (in_slots.map(|&id| Slot::Of(id)))
        .zip(frame.argument_slots..frame.result_slots)
        .collect();
    let mut free = Vec::new();
    let mut chunks = Vec::new();
    for (index, draft) in drafts.into_iter().enumerate() {
        let (mut code, mut return_word) = (Vec::new(), None);
        for (place, step) in draft.steps.into_iter().enumerate() {
            let slot = slot_of(&step, reloaded);
            let marked = |value: Id, class| Mark {
                class,
                ..routine.marks[value.index()]
            };
            let (value, register, writes) = match step {
                Step::Instruction(instruction) => {
                    toolkit.reaching(instruction, &mut code)?;
                    continue;
                }
                Step::Link(mark) => {
                    let word = *return_word.insert(layout.reserve());
                    let link = Operand::Register(toolkit.convention.link);
                    let load = toolkit.data_word(false, word, link, mark)?;
                    toolkit.reaching(load, &mut code)?;
                    continue;
                }
                Step::Copy { value, from, to } => {
                    code.push(toolkit.copy(from, to, marked(value, Class::Move)));
                    continue;
                }
                Step::Store {
                    value,
                    from: register,
                    ..
                }
                | Step::Made { value, register } => (value, register, true),
                Step::Reload { value, to, .. } => (value, to, false),
            };
            let Some(slot) = slot else { continue };
            let number = match slot {
                Slot::Passing(number) => number,
                Slot::Of(_) => *numbers.entry(slot).or_insert_with(|| {
                    last_uses[&slot]
                        .and_then(|_| free.pop())
                        .unwrap_or_else(|| {
                            frame.end += 1;
                            frame.end - 1
                        })
                }),
            };
            if last_uses[&slot] == Some((index, place)) {
                free.push(number);
            }
            let offset = layout.slot(number);
            let ordering = Ordering::Memory(Access {
                region: SLOTS,
                anchor: 0,
                offset,
                bytes: 1,
                writes,
            });
            let instruction = toolkit.data_word(
                writes,
                offset,
                Operand::Register(register),
                marked(value, Class::LoadStore),
            )?;
            toolkit.reaching(
                Instruction {
                    ordering,
                    ..instruction
                },
                &mut code,
            )?;
        }
        chunks.push(Chunk {
            label: draft.label,
            code,
            last: draft.last,
            return_word,
        });
    }
    Ok(chunks)
}
