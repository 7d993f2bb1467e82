//! Turns an instruction's meaning into graphs over its operands.
//!
//! A small immediate that steers an instruction, such as a shift's amount or a byte's number, is
//! tried at each of its values, so that the graph takes the form that a kernel's code would.

use cyclesmith_lang::isa::{self, Effect, Instruction, OperandKind};
use cyclesmith_lang::ops::{BinaryOp, NodeId, mask};
use rustc_hash::FxHashMap;

use super::expand::{Builder, ModularProducts, Word};
use super::inputs::{immediate_width, input_number, operand_of, reads_registers};
use crate::ir::graph::{Graph, Id, Op, Upper};

/// The most bits of steering immediates whose values are all tried.
const STEERING_BITS: u32 = 12;
/// The most operations lowered for one instruction, over all those values.
const EFFORT: usize = 200_000;
const MOST_NODES: usize = 1_000_000;

/// A meaning with some of its immediates settled.
pub(super) struct Variant {
    /// Its one effect, or each result in the order of the operands.
    pub roots: Vec<Id>,
    /// The operand that numbers its table.
    pub table: Option<usize>,
    pub fixed: Vec<Option<u64>>,
}

/// The meaning with its immediates left open, and at each value of those that steer it.
pub(super) fn variants(
    graph: &mut Graph,
    instruction: &Instruction,
    products: &mut ModularProducts,
) -> (Option<Variant>, Vec<Variant>) {
    let mut fixed = vec![None; instruction.operands.len()];
    let mut steering = indexing_bits(instruction);
    let is_open = steering.is_empty();
    (steering.iter()).for_each(|&(operand, _)| fixed[operand] = Some(0));
    let Some(first) = lower(graph, instruction, &fixed, products) else {
        return (None, Vec::new());
    };
    for bit in first
        .roots
        .iter()
        .flat_map(|&root| steering_bits(graph, root))
    {
        if !steering.contains(&bit) {
            steering.push(bit);
        }
    }
    let bits = steering.len() as u32;
    if bits > STEERING_BITS || instruction.meaning.nodes.len() << bits > EFFORT {
        return (None, vec![first]);
    }
    let variants = (0..1_u64 << bits).filter_map(|choice| {
        steering
            .iter()
            .for_each(|&(operand, _)| fixed[operand] = Some(0));
        for (place, &(operand, bit)) in steering.iter().enumerate() {
            fixed[operand] = fixed[operand].map(|field| field | (choice >> place & 1) << bit);
        }
        lower(graph, instruction, &fixed, products)
    });
    let variants = variants.collect();
    ((is_open && bits > 0).then_some(first), variants)
}

/// The bits of the immediates that pick entries of constant tables.
fn indexing_bits(instruction: &Instruction) -> Vec<(usize, u32)> {
    let nodes = &instruction.meaning.nodes;
    let (mut indexes, mut bits) = (vec![false; nodes.len()], Vec::new());
    for (place, node) in nodes.iter().enumerate().rev() {
        if indexes[place] || matches!(node.op, isa::Op::Lookup { .. }) {
            (node.op.operands().iter()).for_each(|operand| indexes[operand.index()] = true);
        }
        if let (isa::Op::Operand(operand), true) = (&node.op, indexes[place])
            && let OperandKind::Immediate { width, .. } = instruction.operands[*operand].kind
        {
            bits.extend((0..width).map(|bit| (*operand, bit)));
        }
    }
    bits
}

/// The bits that matter of each immediate that is more than a plain operand of the operation.
fn steering_bits(graph: &Graph, root: Id) -> Vec<(usize, u32)> {
    let cone = graph.cone(root);
    let reads = reads_registers(graph, cone.iter().copied());
    let mut found = FxHashMap::from_iter([(root, (graph.ones(), false))]);
    let mut bits = Vec::new();
    for &id in cone.iter().rev() {
        let (demand, steers) = found[&id];
        let node = &graph[id];
        for (place, (&operand, wanted)) in node
            .operands()
            .iter()
            .zip(graph.operand_demands(id, demand))
            .enumerate()
        {
            let plain = match (node.op, reads[id.index()]) {
                (Op::Binary(op), true) => !(op.is_shift() && place == 1),
                (Op::Select, true) => place > 0,
                (Op::Narrow { .. }, _) => false,
                (_, true) | (Op::SignExtend(_), _) => true,
                (Op::Binary(BinaryOp::Xor | BinaryOp::Shl | BinaryOp::And), _) => {
                    graph.value(node.operands()[1]).is_some()
                }
                _ => false,
            };
            let entry = found.entry(operand).or_insert((0, false));
            *entry = (
                entry.0 | wanted,
                entry.1 || !reads[operand.index()] && (steers || !plain),
            );
        }
        if let (Op::Input(number), true) = (node.op, steers) {
            bits.extend(
                (0..immediate_width(number))
                    .filter(|bit| demand >> bit & 1 == 1)
                    .map(|bit| (operand_of(number), bit)),
            );
        }
    }
    bits
}

fn lower(
    graph: &mut Graph,
    instruction: &Instruction,
    fixed: &[Option<u64>],
    products: &mut ModularProducts,
) -> Option<Variant> {
    let meaning = &instruction.meaning;
    let register = graph.width;
    let mut builder = Builder {
        graph,
        abilities: None,
    };
    let mut words: Vec<Word> = Vec::with_capacity(meaning.nodes.len());
    let mut table_operand = None;
    let jumps = matches!(meaning.effects[0], Effect::Jump { .. });
    for node in &meaning.nodes {
        let width = node.width;
        let first = |id: NodeId| words[id.index()].limbs[0];
        let id = match node.op {
            _ if builder.graph.len() > MOST_NODES => return None,
            isa::Op::Compute(compute) => {
                let word = builder.of_meaning(products, meaning, (compute, width), &words);
                words.push(word);
                continue;
            }
            isa::Op::Lookup { ref table, index } => {
                let index = builder.clean(&words[index.index()])[0];
                let index = usize::try_from(builder.graph.value(index)?).ok()?;
                words.push(builder.constant(table.get(index).copied().unwrap_or(0), width));
                continue;
            }
            _ if width > register => return None,
            isa::Op::Operand(operand) => match (fixed[operand], instruction.operands[operand].kind)
            {
                (Some(field), _) => builder.graph.constant(field.into()),
                (None, OperandKind::Immediate { width, .. }) => builder
                    .graph
                    .input(input_number(operand, width), !mask(width)),
                (None, OperandKind::Register { .. }) => {
                    builder.graph.input(input_number(operand, 0), 0)
                }
            },
            // Only its target uses it, and that is worked out when the code is laid out.
            isa::Op::Pc if jumps => Graph::BASE,
            isa::Op::Load { address } => builder.graph.raw(
                Op::Load {
                    width,
                    upper: Upper::Any,
                    access: None,
                },
                &[first(address)],
            ),
            isa::Op::TableLoad { address, table } => {
                table_operand = match meaning.node(table).op {
                    isa::Op::Operand(operand)
                        if matches!(
                            instruction.operands[operand].kind,
                            OperandKind::Immediate { .. }
                        ) =>
                    {
                        Some(operand)
                    }
                    isa::Op::Compute(cyclesmith_lang::ops::Compute::Constant(0)) => None,
                    _ => return None,
                };
                builder.graph.raw(
                    Op::TableLoad {
                        width,
                        clean: false,
                    },
                    &[first(address)],
                )
            }
            _ => return None,
        };
        words.push(Word {
            limbs: vec![id],
            width,
        });
    }
    let first = |id: NodeId| words[id.index()].limbs[0];
    let mut results = Vec::new();
    for effect in &meaning.effects {
        results.push(match *effect {
            Effect::Write { operand, value } => (operand, first(value)),
            Effect::Store { address, value, .. } => {
                let width = meaning.node(value).width;
                let store = Op::Store { width, access: 0 };
                (0, builder.graph.raw(store, &[first(address), first(value)]))
            }
            Effect::Jump { condition, .. } => {
                let holds = builder.clean(&words[condition?.index()])[0];
                (0, builder.graph.build(Op::Branch(0), &[holds]))
            }
            _ => return None,
        });
    }
    results.sort_unstable();
    Some(Variant {
        roots: results.into_iter().map(|(_, root)| root).collect(),
        table: table_operand,
        fixed: fixed.to_vec(),
    })
}
