//! Gives the scheduled variables registers, by colouring those that are alive together apart.

use cyclesmith_target::cryptomaniac::LENGTH_REGISTER;
use rustc_hash::{FxHashMap, FxHashSet};

use super::problem::{REGISTERS, Schedule};
use super::routine::{LENGTH, Routine, Value, ZERO};

/// A variable, with its block if it is a temporary.
type Name = (Value, usize);
type Neighbours = FxHashMap<Name, FxHashSet<Name>>;

fn name(routine: &Routine, variable: Value, block: usize) -> Name {
    (variable, if variable < routine.values { 0 } else { block })
}

/// `None` as soon as more are alive together than there are registers.
fn interference(routine: &Routine, schedules: &[Schedule]) -> Option<Neighbours> {
    let mut neighbours = Neighbours::default();
    let mut live_in = vec![FxHashSet::<Name>::default(); schedules.len()];
    let mut changed = true;
    while std::mem::take(&mut changed) {
        for (block, schedule) in schedules.iter().enumerate().rev() {
            let mut live: FxHashSet<Name> = routine
                .successors(block)
                .flat_map(|next| &live_in[next])
                .copied()
                .collect();
            let named = |variable| (variable != ZERO).then(|| name(routine, variable, block));
            for bundle in schedule.bundles.iter().rev() {
                let written: Vec<Name> = bundle
                    .iter()
                    .filter_map(|instruction| named(instruction.result))
                    .collect();
                live.extend(&written);
                if live.len() > REGISTERS {
                    return None;
                }
                for (&a, &b) in written
                    .iter()
                    .flat_map(|a| live.iter().map(move |b| (a, b)))
                {
                    neighbours.entry(a).or_default().insert(b);
                    neighbours.entry(b).or_default().insert(a);
                }
                live.retain(|name| !written.contains(name));
                live.extend(
                    bundle
                        .iter()
                        .flat_map(|instruction| instruction.operands)
                        .filter_map(named),
                );
            }
            changed |= live != live_in[block];
            live_in[block] = live;
        }
    }
    Some(neighbours)
}

/// Replaces every variable by a register's number, unless there are too few.
pub(super) fn allocate(routine: &Routine, schedules: &mut [Schedule]) -> Option<()> {
    let neighbours = interference(routine, schedules)?;
    let mut registers = FxHashMap::from_iter([((ZERO, 0), 0), ((LENGTH, 0), LENGTH_REGISTER)]);
    // The variables that span blocks come first, then each block's temporaries as they are written.
    let written = schedules.iter().enumerate().flat_map(|(block, schedule)| {
        schedule
            .instructions()
            .map(move |instruction| name(routine, instruction.result, block))
    });
    let mut order: Vec<Name> = written.collect();
    order.sort_by_cached_key(|&(variable, _)| usize::from(variable >= routine.values));
    for name in order {
        if !registers.contains_key(&name) {
            let taken: FxHashSet<u32> = neighbours[&name]
                .iter()
                .filter_map(|other| registers.get(other))
                .copied()
                .collect();
            registers.insert(
                name,
                (1..=REGISTERS as u32).find(|register| !taken.contains(register))?,
            );
        }
    }
    for (block, schedule) in schedules.iter_mut().enumerate() {
        for instruction in schedule.bundles.iter_mut().flatten() {
            for variable in instruction
                .operands
                .iter_mut()
                .chain([&mut instruction.result])
            {
                *variable = *registers.get(&name(routine, *variable, block))?;
            }
        }
    }
    Some(())
}
