//! An instruction's meaning as a graph of hardware.

use std::collections::{BTreeSet, HashMap};

use cyclesmith_lang::isa::{Effect, Encoding, Op};
use cyclesmith_lang::ops::{BinaryOp, Compute, NodeId, UnaryOp, bit_length};
use cyclesmith_target::delay::wired;

use super::arithmetic::{Arithmetic, Shape};
use super::graph::{Graph, Kind};
use crate::coprocessor::member::{Member, positions};

/// With it come the shapes of multiplier that it needs.
pub(super) fn lower(
    member: &Member,
    in_steps: bool,
    preferred: &BTreeSet<Shape>,
) -> (Graph, Vec<Shape>) {
    let meaning = wired(&member.instruction.meaning);
    let mut arithmetic = Arithmetic {
        graph: Graph::default(),
        in_steps,
        preferred,
        needed: Vec::new(),
    };
    let mut ids: Vec<usize> = Vec::new();
    for node in &meaning.nodes {
        let (graph, width, id) = (&mut arithmetic.graph, node.width, |id: NodeId| {
            ids[id.index()]
        });
        let lowered = match node.op {
            Op::Compute(Compute::Constant(value)) => graph.constant(value, width),
            Op::Compute(Compute::Unary(UnaryOp::Resize, a)) => graph.resize(id(a), width),
            Op::Compute(Compute::Unary(op, a)) => graph.add(Kind::Unary(op), &[id(a)], width),
            Op::Compute(Compute::Binary(op, a, amount)) if op.is_shift() => {
                let amount = shift_amount(graph, op, id(amount), width);
                graph.binary(op, id(a), amount)
            }
            Op::Compute(Compute::Binary(op, a, b)) => arithmetic.binary(op, id(a), id(b)),
            Op::Compute(Compute::Select(condition, a, b)) => {
                graph.select(id(condition), id(a), id(b))
            }
            Op::Lookup { ref table, index } => {
                let index = graph.narrowed(id(index));
                graph.add(Kind::Lookup(table.clone()), &[index], width)
            }
            Op::State { state, index } => {
                let index = graph.narrowed(id(index));
                graph.add(Kind::State(state), &[index], width)
            }
            Op::Operand(operand) => match member.sources[operand] {
                Some(port) => graph.add(Kind::Source(port), &[], width),
                None => immediate(graph, &member.encoding, operand, width),
            },
            _ => unreachable!("a member computes on registers and state alone"),
        };
        ids.push(lowered);
    }
    let Arithmetic {
        mut graph, needed, ..
    } = arithmetic;
    let (mut results, mut turns) = (0.., HashMap::new());
    for effect in &meaning.effects {
        match *effect {
            Effect::Write { value, .. } => {
                let (port, value) = (results.next().unwrap_or_default(), ids[value.index()]);
                graph.add(Kind::Result(port), &[value], graph.width(value));
            }
            Effect::WriteState {
                condition,
                state,
                index,
                value,
            } => {
                let turn = *turns
                    .entry(state)
                    .and_modify(|turn| *turn += 1)
                    .or_insert(0);
                let condition = match condition {
                    Some(condition) => ids[condition.index()],
                    None => graph.constant(1, 1),
                };
                let (index, value) = (graph.narrowed(ids[index.index()]), ids[value.index()]);
                let (kind, width) = (Kind::WriteState { state, turn }, graph.width(value));
                graph.add(kind, &[condition, index, value], width);
            }
            _ => unreachable!("a member writes registers and state alone"),
        }
    }
    (graph.pruned(), needed)
}

/// The fewest bits that have the same effect, so that like shifters are alike.
fn shift_amount(graph: &mut Graph, op: BinaryOp, amount: usize, width: u32) -> usize {
    let rotates = matches!(op, BinaryOp::Rotl | BinaryOp::Rotr);
    let useful = bit_length((width - 1).into()).max(1);
    match graph.value(amount) {
        Some(value) if rotates => graph.constant(value % u128::from(width), 8),
        Some(value) => graph.constant(value.min(width.into()), 8),
        None if rotates && width.is_power_of_two() => graph.resize(amount, useful),
        None => graph.resize(amount, graph.significant(amount).max(useful)),
    }
}

/// An operand's field, gathered from the runs of bits that hold it.
fn immediate(graph: &mut Graph, encoding: &Encoding, operand: usize, width: u32) -> usize {
    let places = Vec::from_iter((0..width).map(|bit| positions(encoding, operand, bit).next()));
    let word = graph.add(Kind::Word, &[], 32);
    let runs = places.chunk_by(|low, high| low.map(|low| low + 1) == *high);
    let parts = Vec::from_iter(runs.rev().map(|run| match run[0] {
        Some(low) => graph.slice(word, low, run.len() as u32),
        None => graph.constant(0, run.len() as u32),
    }));
    graph.concat(&parts)
}
