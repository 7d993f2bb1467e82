//! Adds a function's steps to a dataflow, each with the cycles of the instructions that make it.

use cyclesmith_lang::ops::{UnaryOp, bit_length};
use cyclesmith_target::Target;

use super::views::{View, uncut, unsigned};
use super::{Dataflow, Operand, Operation, Step, usual_cycles};
use crate::ir::function::Function;
use crate::ir::graph::{Id, Node, Op};
use crate::ir::selection::{Binding, Choice, Selection};

/// `selection` is of a function that nothing was fused in, and `runs` says how often each block ran.
pub(crate) fn export(selection: &Selection, target: &Target, runs: &[u64], flow: &mut Dataflow) {
    let function = &selection.function;
    let graph = &function.graph;
    let first_block = flow.blocks.len();
    flow.blocks.extend(runs);
    let is_invariant = invariants(function);
    let (views, is_kept) = views(function, runs, &is_invariant);
    let cycles = cycles(selection, target, &views);
    let mut places = vec![usize::MAX; graph.len()];
    for (id, view) in graph.ids().zip(views) {
        let Some(view) = view else { continue };
        let operand = |&(id, demand): &(Id, u128)| {
            let (id, cut, _) = uncut(graph, id, demand);
            let step = places[id.index()];
            Operand { step, cut }
        };
        let mut step = Step {
            operation: view.operation,
            operands: view.operands.iter().map(operand).collect(),
            result: view.result,
            known_bits: [
                bit_length(graph.possible(id)),
                graph.width - u32::from(graph[id].signs),
            ],
            block: first_block + graph[id].block.unwrap_or(0) as usize,
            cycles: 0.0,
            is_invariant: is_invariant[id.index()],
            is_kept: false,
        };
        let mut push = |step| {
            flow.steps.push(step);
            let (step, cut) = (flow.steps.len() - 1, None);
            Operand { step, cut }
        };
        if let Some(amount) = view.amount {
            step.operands.push(push(Step {
                operation: Operation::Constant(amount),
                operands: Vec::new(),
                is_invariant: true,
                ..step
            }));
        }
        if let Some(bits) = view.field {
            let shifted = Step {
                known_bits: [graph.width; 2],
                ..step.clone()
            };
            step.operands = vec![push(shifted)];
            (step.operation, step.result) = (Operation::Unary(UnaryOp::Resize), unsigned(bits));
        }
        step.cycles = if step.is_invariant {
            0.0
        } else {
            cycles[id.index()]
        };
        step.is_kept = is_kept[id.index()];
        places[id.index()] = push(step).step;
    }
}

/// Each node that becomes a step, and whether it is kept.
fn views(
    function: &Function,
    runs: &[u64],
    is_invariant: &[bool],
) -> (Vec<Option<View>>, Vec<bool>) {
    let (graph, usage) = (&function.graph, function.usage());
    let (mut demands, mut is_kept) = (vec![None; graph.len()], vec![false; graph.len()]);
    let need = |demands: &mut [Option<u128>], id: Id, bits: u128| {
        let (id, _, bits) = uncut(graph, id, bits);
        *demands[id.index()].get_or_insert(0) |= bits;
        id
    };
    for id in function.kept(&usage) {
        is_kept[need(&mut demands, id, usage.demand[id.index()]).index()] = true;
    }
    let mut views = Vec::from_iter(graph.ids().map(|_| None));
    for id in graph.ids().rev() {
        let Some(demand) = demands[id.index()] else {
            continue;
        };
        let mut view = View::of(graph, id, demand);
        let is_elsewhere = match is_invariant[id.index()] {
            true => view.operation == Operation::Load,
            false => runs[graph[id].block.unwrap_or(0) as usize] == 0,
        };
        if is_elsewhere {
            view.operation = Operation::Given;
        }
        for &(operand, bits) in &view.operands {
            need(&mut demands, operand, bits);
        }
        views[id.index()] = Some(view);
    }
    (views, is_kept)
}

fn invariants(function: &Function) -> Vec<bool> {
    let depths = Vec::from_iter((0..function.blocks.len()).map(|block| {
        let loops = function.loops.iter();
        loops.filter(|each| each.blocks.contains(&block)).count()
    }));
    let is_invariant = |node: &Node| {
        matches!(node.op, Op::Constant(_) | Op::Base | Op::Table(_))
            || usize::from(node.depth) < depths[node.block.unwrap_or(0) as usize]
    };
    let graph = &function.graph;
    graph.ids().map(|id| is_invariant(&graph[id])).collect()
}

/// Each step's own cycles, with those of the nodes beneath it that are no steps.
fn cycles(selection: &Selection, target: &Target, views: &[Option<View>]) -> Vec<f64> {
    let graph = &selection.function.graph;
    let mut is_paid = Vec::from_iter(views.iter().map(Option::is_some));
    let mut cycles = vec![0.0; graph.len()];
    for (id, view) in graph.ids().zip(views) {
        if view.as_ref().is_none_or(|view| view.operands.is_empty()) {
            continue;
        }
        let mut pending = vec![id];
        while let Some(part) = pending.pop() {
            let mut beneath = graph[part].operands().to_vec();
            match selection.choices.get(&part) {
                Some(Choice::Instruction {
                    index, bindings, ..
                }) => {
                    cycles[id.index()] += usual_cycles(&target.costs()[*index]);
                    beneath.extend(bindings.iter().filter_map(|binding| match *binding {
                        Binding::Value { id, .. } => Some(id),
                        _ => None,
                    }));
                }
                Some(&Choice::Alias(other)) => beneath.push(other),
                _ => {}
            }
            beneath.retain(|&each| {
                let changes = graph.value(each).is_none() && graph[each].depth == graph[id].depth;
                changes && !std::mem::replace(&mut is_paid[each.index()], true)
            });
            pending.extend(beneath);
        }
    }
    cycles
}
