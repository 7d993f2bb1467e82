//! Reorders each chain of sums, exclusive ors, ors or ands so that its latest term joins last.

use std::cmp::Reverse;
use std::collections::BinaryHeap;

use cyclesmith_lang::ops::BinaryOp::{self, Add, And, Mul, MulHigh, Or, Sub, Xor};
use rustc_hash::{FxHashMap, FxHashSet};

use crate::capabilities::abilities::Abilities;
use crate::ir::function::{Exit, Function};
use crate::ir::graph::{Graph, Id, Narrow, Op};

/// What a loop carries comes from the end of the pass before, later than what a pass can load.
const CARRIED_DELAY: u32 = 24;
/// A link this many nodes before the next stays where it is, or its terms would wait in registers.
const FARTHEST_LINK: usize = 64;
const LONGEST_QUEUE: u32 = 16;

/// The operation of the chain that `id` could be a link of.
fn chain(graph: &Graph, id: Id) -> Option<BinaryOp> {
    match graph[id].op {
        Op::Binary(Add | Sub) => Some(Add),
        // A mask stays where it is, since selection reads it as a field.
        Op::Binary(And) if graph.with_constant(id, And).is_some() => None,
        Op::Binary(op @ (And | Or | Xor)) => Some(op),
        _ => None,
    }
}

/// Estimates when each node of a growing graph is ready.
struct Clock<'a> {
    times: Vec<u32>,
    /// How many loads have asked for a port in each cycle of each block.
    loads: FxHashMap<(Option<u32>, u32), u32>,
    carried: FxHashSet<Op>,
    abilities: &'a Abilities,
}

impl Clock<'_> {
    /// When `id` is ready for a use at loop depth `depth`.
    fn ready(&mut self, graph: &Graph, id: Id, depth: u8) -> u32 {
        for next in (self.times.len()..graph.len()).map(|index| Id(index as u32)) {
            let node = &graph[next];
            let inputs = node
                .operands()
                .iter()
                .filter(|&&operand| graph[operand].depth >= node.depth);
            let delay = match node.op {
                Op::Input(_) if self.carried.contains(&node.op) => CARRIED_DELAY,
                Op::Input(_) | Op::Constant(_) | Op::Base | Op::Table(_) => 0,
                Op::Load { .. } => self.abilities.load_latency,
                Op::Lookup { .. } => self.abilities.lookup_latency,
                Op::Binary(Mul | MulHigh)
                | Op::Narrow {
                    kind: Narrow::Mul | Narrow::MulMod,
                    ..
                } => self.abilities.multiply_latency,
                Op::Fused { fusion, .. } => graph.fusions[fusion as usize].latency,
                Op::Result(_) => 0,
                // A field is usually one instruction, shift and mask together.
                Op::Binary(And)
                    if graph
                        .with_constant(node.operands()[0], BinaryOp::Shr)
                        .is_some() =>
                {
                    0
                }
                _ => 1,
            };
            let mut start = inputs
                .map(|operand| self.times[operand.index()])
                .max()
                .unwrap_or(0);
            // Lookups that are ready together queue for the memory ports.
            let ports = match node.op {
                Op::Load {
                    access: Some(_), ..
                } => self.abilities.load_ports,
                Op::Lookup { .. } => self.abilities.lookup_ports,
                _ => u32::MAX,
            };
            if let Some(first_free) = (start..start + LONGEST_QUEUE)
                .filter(|_| ports != u32::MAX)
                .find(|&cycle| {
                    let started = self.loads.entry((node.block, cycle)).or_default();
                    *started += 1;
                    *started <= ports
                })
            {
                start = first_free;
            }
            self.times.push(start + delay);
        }
        if graph[id].depth < depth {
            0
        } else {
            self.times[id.index()] + 1
        }
    }
}

pub(crate) fn reassociate(mut function: Function, abilities: &Abilities) -> Function {
    let usage = function.usage();
    let graph = &function.graph;
    let mut carried = FxHashSet::default();
    for block in &function.blocks {
        if let Exit::Branch(_, edge) = &block.exit {
            let passed = function.blocks[edge.to]
                .parameters
                .iter()
                .zip(&edge.arguments);
            let data = passed.filter(|&(&parameter, &next)| {
                graph
                    .with_constant(next, Add)
                    .is_none_or(|(from, _)| from != parameter)
            });
            carried.extend(data.map(|(&parameter, _)| graph[parameter].op));
        }
    }

    // An address keeps the shape that lowering gave it, with its displacement outermost.
    let (mut fixed, mut absorbed) = (vec![false; graph.len()], vec![false; graph.len()]);
    for id in graph.ids().rev().filter(|id| usage.uses[id.index()] > 0) {
        if let (Op::Load { .. } | Op::Store { .. }, &[address, ..]) =
            (graph[id].op, graph[id].operands())
        {
            fixed[address.index()] = true;
            fixed[graph
                .with_constant(address, Add)
                .map_or(address, |(anchor, _)| anchor)
                .index()] = true;
        }
        if let Some(op) = chain(graph, id).filter(|_| !fixed[id.index()]) {
            for &operand in graph[id].operands() {
                absorbed[operand.index()] = usage.uses[operand.index()] == 1
                    && chain(graph, operand) == Some(op)
                    && graph[operand].block == graph[id].block
                    && id.index() - operand.index() < FARTHEST_LINK;
            }
        }
    }

    let mut clock = Clock {
        times: Vec::new(),
        loads: FxHashMap::default(),
        carried,
        abilities,
    };
    function.rebuild(&usage, &mut |old, id, graph, became| {
        if absorbed[id.index()] {
            return Some(Graph::ZERO);
        }
        let op = chain(old, id).filter(|_| !fixed[id.index()])?;
        let (mut pending, mut terms) = (vec![(id, false)], Vec::new());
        while let Some((link, negative)) = pending.pop() {
            match old
                .as_binary(link)
                .filter(|_| link == id || absorbed[link.index()])
            {
                Some((op, a, b)) => pending.extend([(a, negative), (b, negative != (op == Sub))]),
                None => terms.push((became[link.index()], negative)),
            }
        }
        Some(combine(graph, op, terms, &mut clock))
    });
    function
}

/// Joins the two earliest terms until one is left. Each is marked if it is subtracted.
fn combine(
    graph: &mut Graph,
    op: BinaryOp,
    mut terms: Vec<(Id, bool)>,
    clock: &mut Clock<'_>,
) -> Id {
    let depth = terms
        .iter()
        .map(|&(id, _)| graph[id].depth)
        .max()
        .unwrap_or(0);
    if op == Xor {
        terms.sort_unstable();
        terms = terms
            .chunk_by(|a, b| a == b)
            .filter(|copies| copies.len() % 2 == 1)
            .map(|copies| copies[0])
            .collect();
    }
    let mut rank = |graph: &Graph, id: Id, negative: bool| {
        let varies = graph.value(id).is_none();
        Reverse((
            graph[id].depth,
            varies,
            clock.ready(graph, id, depth),
            id,
            negative,
        ))
    };
    let mut queue: BinaryHeap<_> = terms
        .into_iter()
        .map(|(id, negative)| rank(graph, id, negative))
        .collect();
    while let Some(Reverse((.., a, a_negative))) = queue.pop() {
        let Some(Reverse((.., b, b_negative))) = queue.pop() else {
            return if a_negative { graph.negate(a) } else { a };
        };
        let joined = match (a_negative, b_negative) {
            (false, true) => graph.binary(Sub, a, b),
            (true, false) => graph.binary(Sub, b, a),
            _ => graph.binary(op, a, b),
        };
        queue.push(rank(graph, joined, a_negative && b_negative));
    }
    Graph::ZERO
}
