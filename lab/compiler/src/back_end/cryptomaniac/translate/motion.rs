//! Gives each operation a block: the last that comes before all its uses, unless it can leave a loop.

use crate::back_end::cryptomaniac::routine::{Kind, Operation, Routine, Value, ZERO};
use crate::ir::function::Function;

pub(super) fn place(
    routine: &mut Routine,
    operations: Vec<(Operation, Option<usize>)>,
    function: &Function,
) {
    // All of a value's operands dominate it, so the last of their blocks is the earliest for it.
    let mut earliest = vec![0; routine.values as usize];
    for (index, block) in routine.blocks.iter().enumerate() {
        block
            .parameters
            .iter()
            .for_each(|&value| earliest[value as usize] = index);
    }
    for (operation, pinned) in &operations {
        let operands = operation
            .operands
            .iter()
            .map(|&value| earliest[value as usize]);
        earliest[operation.result as usize] = pinned.or(operands.max()).unwrap_or(0);
    }

    let mut latest: Vec<Option<usize>> = vec![None; earliest.len()];
    let used_in = |latest: &mut [Option<usize>], value: Value, mut block: usize| {
        let mut other = latest[value as usize].unwrap_or(block);
        while block != other {
            (block, other) = (
                block.min(other),
                function.blocks[block.max(other)].dominator,
            );
        }
        latest[value as usize] = Some(block);
    };
    for (index, block) in routine.blocks.iter().enumerate() {
        block
            .arguments
            .iter()
            .for_each(|&value| used_in(&mut latest, value, index));
    }
    for (operation, pinned) in operations.into_iter().rev() {
        let result = operation.result as usize;
        if latest[result].is_none() && operation.kind.has_result() {
            continue;
        }
        let mut home = pinned.or(latest[result]).unwrap_or(0).max(earliest[result]);
        while let Some(around) = function.blocks[home].within.map(|around| &function.loops[around])
            && earliest[result] < around.blocks.start
            // There is one memory port, so outside the message's loop a key would cost a whole
            // bundle of code as well as a register.
            && (function.blocks[around.blocks.start - 1].within.is_some() || !matches!(operation.kind, Kind::Load(_)))
        {
            home = around.blocks.start - 1;
        }
        operation
            .operands
            .iter()
            .for_each(|&value| used_in(&mut latest, value, home));
        routine.blocks[home].operations.push(operation);
    }
    for block in &mut routine.blocks {
        block.operations.reverse();
        block
            .operations
            .sort_by_cached_key(|operation| usize::from(operation.kind.ends_block()));
    }
    routine.prune();
    start_loops_early(routine);
}

/// Between two loops, setting the second's pointers would take a bundle to itself. Before the
/// first there are usually free slots.
fn start_loops_early(routine: &mut Routine) {
    for index in (2..routine.blocks.len() - 1).rev() {
        if routine.repeats(index - 1) && routine.repeats(index + 1) {
            let is_constant = |operation: &mut Operation| {
                matches!(operation.kind, Kind::AddConstant(_)) && operation.operands == [ZERO]
            };
            let constants: Vec<Operation> = routine.blocks[index]
                .operations
                .extract_if(.., is_constant)
                .collect();
            routine.blocks[index - 2].operations.extend(constants);
        }
    }
}
