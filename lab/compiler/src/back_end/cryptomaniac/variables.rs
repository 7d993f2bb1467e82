//! Joins the values that can share a register, so that passing one to a block needs no move.

use std::collections::{BTreeMap, BTreeSet};

use super::routine::{Kind, Operation, Routine, Value, ZERO};

/// A variable is named by one of its values, and holds at most one at each end of each block.
pub(super) struct Variables {
    owners: Vec<Value>,
    /// For each block, what each variable holds after it.
    pub at_exit: Vec<BTreeMap<Value, Value>>,
    /// For each block, how many values are alive before it.
    pub alive: Vec<usize>,
}

/// A block, and whether this is its end.
type Point = (usize, bool);

fn parameters_of(routine: &Routine, block: usize) -> &[Value] {
    routine.blocks[block]
        .to
        .map_or(&[], |to| &routine.blocks[to].parameters)
}

/// A loop's last block sets its parameters for a pass that may not come, so whatever needs one
/// after that, the branch included, gets a copy.
fn protect_parameters(routine: &mut Routine) {
    let live_in = routine.live_in();
    for blocks in routine.loops.clone() {
        let latch = blocks.end - 1;
        let mut late: BTreeSet<Value> = live_in[blocks.end].clone();
        late.extend(
            routine.blocks[latch]
                .operations
                .last()
                .iter()
                .flat_map(|branch| &branch.operands),
        );
        for parameter in routine.blocks[blocks.start].parameters.clone() {
            if !late.contains(&parameter) {
                continue;
            }
            let copy = routine.fresh();
            let rename =
                |value: &mut Value| *value = if *value == parameter { copy } else { *value };
            for (index, block) in routine.blocks.iter_mut().enumerate().skip(latch) {
                let after = block
                    .operations
                    .iter_mut()
                    .filter(|operation| index > latch || operation.kind.ends_block());
                after
                    .flat_map(|operation| &mut operation.operands)
                    .for_each(rename);
                block.arguments.iter_mut().for_each(rename);
            }
            let operands = vec![parameter];
            let operation = Operation {
                kind: Kind::MOVE,
                operands,
                result: copy,
                mark: routine.mark,
                secret_operand: false,
            };
            routine.blocks[latch].operations.insert(0, operation);
        }
    }
}

impl Variables {
    pub(super) fn new(routine: &mut Routine) -> Self {
        protect_parameters(routine);
        let live_in = routine.live_in();
        let mut holds: Vec<BTreeMap<Point, Value>> = vec![BTreeMap::new(); routine.values as usize];
        let mut copies = Vec::new();
        for (index, block) in routine.blocks.iter().enumerate() {
            for &value in live_in[index].iter().chain(&block.parameters) {
                holds[value as usize].insert((index, false), value);
            }
            for value in routine.live_out(index, &live_in) {
                holds[value as usize].insert((index, true), value);
            }
            for (&parameter, &argument) in
                parameters_of(routine, index).iter().zip(&block.arguments)
            {
                holds[parameter as usize].insert((index, true), argument);
                copies.push((
                    routine.depth(index),
                    routine.repeats(index),
                    parameter,
                    argument,
                ));
            }
        }
        copies.sort_by_key(|&(depth, repeats, ..)| std::cmp::Reverse((repeats, depth)));

        let mut owners: Vec<Value> = (0..routine.values).collect();
        for (.., parameter, argument) in copies {
            let (a, b) = (owners[parameter as usize], owners[argument as usize]);
            let (kept, joined) = (a.min(b), a.max(b));
            let clash = |(point, value)| {
                holds[kept as usize]
                    .get(point)
                    .is_some_and(|other| other != value)
            };
            if kept == ZERO || kept == joined || holds[joined as usize].iter().any(clash) {
                continue;
            }
            let moved = std::mem::take(&mut holds[joined as usize]);
            holds[kept as usize].extend(moved);
            owners
                .iter_mut()
                .filter(|owner| **owner == joined)
                .for_each(|owner| *owner = kept);
        }

        let mut at_exit = vec![BTreeMap::new(); routine.blocks.len()];
        for (variable, points) in (0..).zip(&holds) {
            for (&(block, _), &value) in points.iter().filter(|((_, is_end), _)| *is_end) {
                at_exit[block].insert(variable, value);
            }
        }
        let alive = live_in
            .iter()
            .zip(&routine.blocks)
            .map(|(live, block)| live.len() + block.parameters.len());
        Variables {
            owners,
            at_exit,
            alive: alive.collect(),
        }
    }

    pub(super) fn of(&self, value: Value) -> Value {
        self.owners[value as usize]
    }
}
