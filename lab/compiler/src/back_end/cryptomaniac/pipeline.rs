//! Software pipelining in two stages: the start of each pass of a loop runs during the pass before.
//!
//! Only what is harmless to compute once too often runs ahead, so a loop needs no epilogue.

use std::collections::BTreeSet;

use rustc_hash::FxHashMap;

use super::routine::{Kind, Operation, Routine, Value};

const DEEPEST_STAGE: u32 = 3;

/// The first stages worth trying, as the results of their operations: those up to some depth, with
/// none, half or all of the loads.
pub(super) fn stages(routine: &Routine, index: usize) -> Vec<BTreeSet<Value>> {
    let block = &routine.blocks[index];
    let tested = block
        .operations
        .last()
        .map_or(&[][..], |branch| &branch.operands);
    let is_early_load = |operation: &&Operation| matches!(operation.kind, Kind::Load(access) if access.can_run_ahead);
    let loads: Vec<Value> = block
        .operations
        .iter()
        .filter(is_early_load)
        .map(|load| load.result)
        .collect();
    let choices = [0, loads.len() / 2, loads.len()].map(|count| &loads[..count]);
    let mut stages = Vec::new();
    for (loads, deepest) in choices
        .into_iter()
        .flat_map(|loads| (0..=DEEPEST_STAGE).map(move |depth| (loads, depth)))
    {
        let (mut depths, mut stage) = (FxHashMap::default(), BTreeSet::new());
        for Operation {
            kind,
            operands,
            result,
            ..
        } in &block.operations
        {
            let depth = operands
                .iter()
                .filter_map(|operand| depths.get(operand))
                .max()
                .map_or(1, |depth: &u32| depth.saturating_add(1));
            let early = match kind {
                Kind::Load(_) => loads.contains(result) && depth == 1,
                _ => kind.has_result() && depth <= deepest,
            };
            let early = early && !tested.contains(result);
            depths.insert(*result, if early { depth } else { u32::MAX });
            stage.extend(early.then_some(result));
        }
        if !stage.is_empty() && !stages.contains(&stage) {
            stages.push(stage);
        }
    }
    stages
}

/// Moves a stage of the loop at `index` to the block before it, and to its own end.
pub(super) fn run_ahead(routine: &mut Routine, index: usize, stage: &BTreeSet<Value>) {
    let operations = std::mem::take(&mut routine.blocks[index].operations);
    let (early, late): (Vec<_>, Vec<_>) = operations
        .into_iter()
        .partition(|operation| stage.contains(&operation.result));
    routine.blocks[index].operations = late;
    for from in [index - 1, index] {
        let passed = routine.blocks[index]
            .parameters
            .iter()
            .zip(&routine.blocks[from].arguments);
        let mut renamed: FxHashMap<Value, Value> = passed
            .map(|(&parameter, &argument)| (parameter, argument))
            .collect();
        for operation in &early {
            let operands = operation
                .operands
                .iter()
                .map(|operand| *renamed.get(operand).unwrap_or(operand));
            let copy = Operation {
                operands: operands.collect(),
                result: routine.fresh(),
                ..operation.clone()
            };
            renamed.insert(operation.result, copy.result);
            routine.blocks[from].arguments.push(copy.result);
            routine.blocks[from].operations.push(copy);
        }
        routine.blocks[from]
            .operations
            .sort_by_cached_key(|operation| usize::from(operation.kind.ends_block()));
    }
    routine.blocks[index]
        .parameters
        .extend(early.iter().map(|operation| operation.result));
    routine.prune();
}
