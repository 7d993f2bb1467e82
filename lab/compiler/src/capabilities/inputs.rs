//! How a pattern's inputs stand for its instruction's operands.

use crate::ir::graph::{Graph, Id, Op};
use crate::ir::selection::Binding;

pub(crate) const MOST_OPERANDS: usize = 8;

/// What a match gives each operand.
pub(crate) type Bindings = [Binding; MOST_OPERANDS];

/// An input's number holds its operand's place, and an immediate's width or 0.
pub(super) fn input_number(operand: usize, immediate_width: u32) -> u32 {
    immediate_width << 8 | operand as u32
}

pub(crate) fn operand_of(number: u32) -> usize {
    number as usize & 0xff
}

pub(super) fn immediate_width(number: u32) -> u32 {
    number >> 8
}

/// For each of `ids`, whether a register feeds it.
pub(super) fn reads_registers(graph: &Graph, ids: impl Iterator<Item = Id>) -> Vec<bool> {
    let mut reads = vec![false; graph.len()];
    for id in ids {
        reads[id.index()] = match graph[id].op {
            Op::Input(number) => immediate_width(number) == 0,
            Op::Load { .. } | Op::TableLoad { .. } => true,
            _ => graph[id]
                .operands()
                .iter()
                .any(|operand| reads[operand.index()]),
        };
    }
    reads
}
