//! Follows each bit through shifts, masks and exclusive ors, as a sum of its sources' bits.

use cyclesmith_lang::ops::{BinaryOp, mask};
use rustc_hash::FxHashMap;

use crate::ir::graph::{Graph, Id, Narrow, Op};

/// For each bit, the set of source bits whose exclusive or it is. `None` is arbitrary.
pub(super) type Bits = Vec<Option<u128>>;

/// The operands that a node is a linear function of, if it is one.
pub(super) fn inputs(graph: &Graph, id: Id) -> Option<&[Id]> {
    let operands = graph[id].operands();
    let by_constant = operands
        .get(1)
        .is_some_and(|&operand| graph.value(operand).is_some());
    match graph[id].op {
        Op::Binary(BinaryOp::And | BinaryOp::Shl | BinaryOp::Shr)
        | Op::Narrow {
            kind: Narrow::Rotl, ..
        } if by_constant => Some(&operands[..1]),
        Op::Narrow {
            kind: Narrow::SwapBytes,
            ..
        } => Some(operands),
        Op::Binary(op) if !by_constant && (op == BinaryOp::Xor || graph.is_disjoint(id)) => {
            Some(operands)
        }
        _ => None,
    }
}

/// The bits of the last node of `cone`, which is in order. Bit `b` of source `s` is numbered
/// `s * width + b`.
pub(super) fn trace(graph: &Graph, sources: &[Id], cone: &[Id]) -> Option<Bits> {
    let width = graph.width;
    let mut traced = FxHashMap::<Id, Bits>::default();
    for (first, &source) in (0..).step_by(width as usize).zip(sources) {
        traced.insert(
            source,
            (0..width)
                .map(|bit| Some((graph.possible(source) >> bit & 1) << (first + bit)))
                .collect(),
        );
    }
    for &id in cone {
        let operands = inputs(graph, id)?;
        let a = traced.get(&operands[0])?;
        let b = traced.get(&operands[operands.len() - 1])?;
        let constant = graph[id]
            .operands()
            .get(1)
            .and_then(|&operand| graph.value(operand))
            .unwrap_or(0);
        let (amount, at) = (constant as u32, |bit: u32| {
            a.get(bit as usize).copied().unwrap_or(Some(0))
        });
        let bit = |bit: u32| match graph[id].op {
            _ if graph[id].zeros >> bit & 1 == 1 => Some(0),
            Op::Narrow { width, .. } if bit >= width => None,
            Op::Narrow {
                kind: Narrow::Rotl,
                width,
                ..
            } => at((bit + width - amount) % width),
            Op::Narrow { width, .. } => at(width - 8 - (bit & !7) + bit % 8),
            Op::Binary(BinaryOp::And) => at(bit),
            Op::Binary(BinaryOp::Shl) => at(bit.wrapping_sub(amount)),
            Op::Binary(BinaryOp::Shr) => at(bit + amount),
            _ => Some(at(bit)? ^ b[bit as usize]?),
        };
        let bits = (0..width).map(bit).collect();
        traced.insert(id, bits);
    }
    traced.remove(cone.last()?)
}

/// For each of the bits `demand`, its place and the one source bit that it copies. Bits that are
/// zero are left out.
pub(super) fn as_permutation(bits: &Bits, demand: u128) -> Option<Vec<(u32, u32)>> {
    let mut moves = Vec::new();
    for (place, &sum) in (0..)
        .zip(bits)
        .filter(|&(place, _)| demand & !mask(place) & mask(place + 1) != 0)
    {
        match sum? {
            0 => {}
            sum if sum.is_power_of_two() => moves.push((place, sum.ilog2())),
            _ => return None,
        }
    }
    Some(moves)
}
