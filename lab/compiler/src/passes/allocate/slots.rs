//! Gives spilled values their slots, and turns the allocator's steps into instructions.

use cyclesmith_lang::Diagnostic;
use rustc_hash::{FxHashMap, FxHashSet};

use super::{Draft, Step};
use crate::capabilities::toolkit::Toolkit;
use crate::ir::class::Class;
use crate::ir::code::{Chunk, Instruction, Operand, Ordering, Routine};
use crate::ir::function::Access;
use crate::ir::graph::{Id, Mark};
use crate::ir::layout::Layout;

/// The region that orders accesses to slots.
const SLOTS: usize = usize::MAX;

fn slot_of(step: &Step, reloaded: &FxHashSet<Id>) -> Option<Id> {
    match *step {
        Step::Store { slot, .. } | Step::Reload { slot, .. } => Some(slot),
        Step::Made { value, .. } if reloaded.contains(&value) => Some(value),
        _ => None,
    }
}

/// A slot that is filled and read within one draft is used again after its last read.
pub(super) fn assign(
    drafts: Vec<Draft>,
    reloaded: &FxHashSet<Id>,
    routine: &Routine,
    toolkit: &mut Toolkit<'_>,
    layout: &mut Layout<'_>,
) -> Result<Vec<Chunk>, Diagnostic> {
    // For each slot, the draft and step of its last use, if it is local.
    let mut last_uses = FxHashMap::<Id, Option<(usize, usize)>>::default();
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
    let (mut numbers, mut count, mut free) = (FxHashMap::<Id, usize>::default(), 0, Vec::new());
    let mut chunks = Vec::new();
    for (index, draft) in drafts.into_iter().enumerate() {
        let mut code = Vec::new();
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
            let number = *numbers.entry(slot).or_insert_with(|| {
                last_uses[&slot]
                    .and_then(|_| free.pop())
                    .unwrap_or_else(|| {
                        count += 1;
                        count - 1
                    })
            });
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
        });
    }
    Ok(chunks)
}
