//! Matches functions of three registers, bit by bit, by their truth tables: there are many ways to
//! write a majority or a choice.

use cyclesmith_lang::ops::{BinaryOp, mask};

use super::inputs::{Bindings, immediate_width, operand_of};
use crate::ir::graph::{Graph, Id, Op};
use crate::ir::selection::Binding;

/// The truth table of each input.
const INPUTS: [u8; 3] = [0xf0, 0xcc, 0xaa];
const ORDERS: [[usize; 3]; 6] = [
    [0, 1, 2],
    [0, 2, 1],
    [1, 0, 2],
    [1, 2, 0],
    [2, 0, 1],
    [2, 1, 0],
];
const MOST_OPERATIONS: usize = 7;

pub(crate) struct Bitwise {
    pattern: u32,
    operands: [usize; 3],
    table: u8,
    /// The bits of the result for which the table holds.
    bits: u128,
}

/// The operands of a node that acts on each of the bits `demand` alike, constants left out.
fn inputs(graph: &Graph, id: Id, demand: u128) -> Option<Vec<Id>> {
    let (BinaryOp::And | BinaryOp::Or | BinaryOp::Xor, a, b) = graph.as_binary(id)? else {
        return None;
    };
    let a = graph.strip(a, demand);
    match graph.value(b) {
        Some(constant) => (constant & demand == demand).then(|| vec![a]),
        None => Some(vec![a, graph.strip(b, demand)]),
    }
}

fn truth_table(graph: &Graph, id: Id, demand: u128, leaves: &[Id], depth: usize) -> Option<u8> {
    if let Some(place) = leaves.iter().position(|&leaf| leaf == id) {
        return Some(INPUTS[place]);
    }
    let depth = depth.checked_sub(1)?;
    let tables: Vec<u8> = inputs(graph, id, demand)?
        .into_iter()
        .map(|input| truth_table(graph, input, demand, leaves, depth))
        .collect::<Option<_>>()?;
    let (op, ..) = graph.as_binary(id)?;
    Some(op.apply(
        tables[0].into(),
        tables.get(1).copied().unwrap_or(u8::MAX).into(),
        8,
    ) as u8)
}

impl Bitwise {
    pub(super) fn of(graph: &Graph, pattern: u32, root: Id) -> Option<Self> {
        let bits = match (graph[root].op, graph.with_constant(root, BinaryOp::And)) {
            (Op::SignExtend(from), _) => mask(from),
            (_, Some((_, kept))) => kept,
            _ => graph.ones(),
        };
        let leaves = graph.cone(root).into_iter().filter_map(|id| {
            if let Op::Input(number) = graph[id].op {
                Some((id, number))
            } else {
                None
            }
        });
        let leaves: [(Id, u32); 3] = leaves.collect::<Vec<_>>().try_into().ok()?;
        let table = truth_table(
            graph,
            graph.strip(root, bits),
            bits,
            &leaves.map(|(id, _)| id),
            MOST_OPERATIONS,
        )?;
        let operands = leaves.map(|(_, number)| operand_of(number));
        leaves
            .iter()
            .all(|&(_, number)| immediate_width(number) == 0)
            .then_some(Self {
                pattern,
                operands,
                table,
                bits,
            })
    }
}

/// Each set of three nodes from which `pending` can be computed in `budget` more operations.
fn cuts(
    graph: &Graph,
    demand: u128,
    mut pending: Vec<Id>,
    leaves: &[Id],
    budget: usize,
    found: &mut Vec<[Id; 3]>,
) {
    pending.sort_unstable();
    pending.dedup();
    let Some(latest) = pending.pop() else {
        return found.extend(<[Id; 3]>::try_from(leaves));
    };
    if leaves.len() < 3 {
        cuts(
            graph,
            demand,
            pending.clone(),
            &[leaves, &[latest]].concat(),
            budget,
            found,
        );
    }
    if let (1.., Some(inputs)) = (budget, inputs(graph, latest, demand)) {
        cuts(
            graph,
            demand,
            [pending, inputs].concat(),
            leaves,
            budget - 1,
            found,
        );
    }
}

pub(crate) fn matches(
    functions: &[Bitwise],
    graph: &Graph,
    root: Id,
    demand: u128,
) -> Vec<(u32, Bindings)> {
    let (mut found, mut all) = (Vec::new(), Vec::new());
    if !functions.is_empty() {
        cuts(graph, demand, vec![root], &[], MOST_OPERATIONS, &mut found);
    }
    for leaves in found
        .iter()
        .flat_map(|cut| ORDERS.map(|order| order.map(|place| cut[place])))
    {
        let table = truth_table(graph, root, demand, &leaves, MOST_OPERATIONS);
        for function in functions
            .iter()
            .filter(|function| Some(function.table) == table && demand & !function.bits == 0)
        {
            let mut bindings = Bindings::default();
            for (operand, id) in function.operands.into_iter().zip(leaves) {
                bindings[operand] = Binding::Value {
                    id,
                    need: demand,
                    shared: false,
                };
            }
            all.push((function.pattern, bindings));
        }
    }
    all
}
