//! Adds a function's steps to a dataflow, each with the cycles of the instructions that make it.

use cyclesmith_lang::ops::UnaryOp;
use cyclesmith_target::Target;

use super::views::{View, bit_length, uncut, unsigned};
use super::{Dataflow, Operand, Operation, Step, usual_cycles};
use crate::ir::function::Function;
use crate::ir::graph::{Graph, Id, Op};
use crate::ir::selection::{Binding, Choice, Selection};

/// `selection` is of a function that nothing was fused in, and `runs` says how often each block ran.
pub(crate) fn export(selection: &Selection, target: &Target, runs: &[u64], flow: &mut Dataflow) {
    let function = &selection.function;
    let graph = &function.graph;
    let first_block = flow.blocks.len();
    flow.blocks.extend(runs);
    let (views, is_kept) = views(function, runs);
    let mut cycles = cycles(selection, target, &views);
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
        step.cycles = std::mem::take(&mut cycles[id.index()]);
        step.is_kept = is_kept[id.index()];
        places[id.index()] = push(step).step;
    }
}

/// Each node that becomes a step, and whether it is kept.
fn views(function: &Function, runs: &[u64]) -> (Vec<Option<View>>, Vec<bool>) {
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
    let depths = Vec::from_iter((0..function.blocks.len()).map(|block| {
        let loops = function.loops.iter();
        loops.filter(|each| each.blocks.contains(&block)).count()
    }));
    let mut views = Vec::from_iter(graph.ids().map(|_| None));
    for id in graph.ids().rev() {
        let Some(demand) = demands[id.index()] else {
            continue;
        };
        let block = graph[id].block.unwrap_or(0) as usize;
        let is_hoisted = usize::from(graph[id].depth) < depths[block];
        let mut view = View::of(graph, id, demand);
        if graph.value(id).is_none() && (is_hoisted || is_address_of_data(graph, id)) {
            view = View::leaf(graph, Operation::Invariant);
        } else if runs[block] == 0 && graph.value(id).is_none() {
            view.operation = Operation::Given;
        }
        for &(operand, bits) in &view.operands {
            need(&mut demands, operand, bits);
        }
        views[id.index()] = Some(view);
    }
    (views, is_kept)
}

fn is_address_of_data(graph: &Graph, id: Id) -> bool {
    matches!(graph[id].op, Op::Base | Op::Table(_))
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
