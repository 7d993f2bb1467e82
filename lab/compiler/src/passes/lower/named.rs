//! What the meaning of an instruction called by name says about bits, once its immediates are known.

use cyclesmith_lang::isa::{self, Access, Effect, Instruction, OperandKind};
use cyclesmith_lang::ops::{NodeId, mask};

use crate::capabilities::expand::{Builder, Word};
use crate::ir::graph::{Graph, Id};

/// A longer meaning is not worth lowering at every call.
const MOST_NODES: usize = 1000;

pub(super) struct CallBits {
    /// For each operand that is not `out`, the bits that are read.
    pub needs: Vec<u128>,
    /// For each result, the bits that are always zero.
    pub zeros: Vec<u128>,
}

impl CallBits {
    /// `constants` has the value, if it is known, of each operand that is not `out`.
    pub(super) fn of(instruction: &Instruction, constants: &[Option<u128>], width: u32) -> Self {
        analyse(instruction, constants, width).unwrap_or_else(|| Self {
            needs: vec![mask(width); constants.len()],
            zeros: vec![0; instruction.operands.len()],
        })
    }
}

fn analyse(instruction: &Instruction, constants: &[Option<u128>], width: u32) -> Option<CallBits> {
    let meaning = &instruction.meaning;
    if meaning.nodes.len() > MOST_NODES {
        return None;
    }
    let mut graph = Graph::new(width);
    let mut constants = constants.iter();
    let operands = instruction
        .operands
        .iter()
        .map(|operand| match operand.kind {
            OperandKind::Register {
                access: Access::Out,
                ..
            } => Some(None),
            OperandKind::Register { .. } => constants.next().map(|_| Some(graph.fresh_input(0))),
            OperandKind::Immediate { width, .. } => {
                Some(Some(graph.constant((*constants.next()?)? & mask(width))))
            }
        });
    let operands: Vec<Option<Id>> = operands.collect::<Option<_>>()?;

    let mut builder = Builder {
        graph: &mut graph,
        abilities: None,
    };
    let mut words: Vec<Word> = Vec::with_capacity(meaning.nodes.len());
    // The nodes of which every bit matters.
    let mut sinks: Vec<NodeId> = Vec::new();
    for node in &meaning.nodes {
        let limb = match node.op {
            isa::Op::Compute(compute) => {
                let word = builder.compute(compute, node.width, &|id| &words[id.index()]);
                words.push(word);
                continue;
            }
            _ if node.width > width => return None,
            isa::Op::Operand(operand) => operands[operand]?,
            isa::Op::State { index, .. } | isa::Op::Lookup { index, .. } => {
                sinks.push(index);
                builder.graph.fresh_input(!mask(node.width))
            }
            _ => return None,
        };
        words.push(Word {
            limbs: vec![limb],
            width: node.width,
        });
    }
    let mut results = Vec::new();
    for effect in &meaning.effects {
        match *effect {
            Effect::Write { operand, value } => {
                sinks.push(value);
                results.push((operand, words[value.index()].limbs[0]));
            }
            Effect::WriteState {
                condition,
                index,
                value,
                ..
            } => sinks.extend(condition.into_iter().chain([index, value])),
            _ => return None,
        }
    }
    results.sort_unstable();
    let sinks: Vec<Id> = (sinks.iter())
        .flat_map(|sink| builder.clean(&words[sink.index()]))
        .collect();

    let mut demands = vec![0; graph.len()];
    sinks
        .iter()
        .for_each(|sink| demands[sink.index()] = graph.ones());
    for id in graph.ids().rev() {
        if demands[id.index()] != 0 {
            let wanted = graph.operand_demands(id, demands[id.index()]);
            for (operand, bits) in graph[id].operands().iter().zip(wanted) {
                demands[operand.index()] |= bits;
            }
        }
    }
    let need = |id: Id| match graph.value(id) {
        Some(_) => graph.ones(),
        None => demands[id.index()],
    };
    Some(CallBits {
        needs: operands.into_iter().flatten().map(need).collect(),
        zeros: results
            .iter()
            .map(|&(_, value)| !graph.possible(value))
            .collect(),
    })
}
