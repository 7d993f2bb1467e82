//! Turns each instruction's meaning into patterns: graphs over its operands.
//!
//! A small immediate that steers an instruction, such as a shift's amount or a byte's number, is
//! tried at each of its values, so that the pattern takes the form that a kernel's code would.

use cyclesmith_lang::isa::{self, Access, Effect, Instruction, OperandKind};
use cyclesmith_lang::ops::{BinaryOp, NodeId, mask};
use cyclesmith_target::Target;
use rustc_hash::FxHashMap;

use super::bitwise::Bitwise;
use super::regroup::groupings;
use crate::graph::{Graph, Id, Narrow, Op};
use crate::lower::{Builder, ModularProducts, Word};

/// The most bits of steering immediates whose values are all tried.
const STEERING_BITS: u32 = 12;
/// The most operations lowered for one instruction, over all those values.
const EFFORT: usize = 200_000;
const MOST_NODES: usize = 1_000_000;

pub(crate) struct Pattern {
    pub instruction: usize,
    pub root: Id,
    /// The value of each immediate that this pattern has settled.
    pub fixed: Vec<Option<u64>>,
    /// The operand that numbers its table cache.
    pub table: Option<usize>,
    pub latency: u32,
    /// Whether a `where` clause bars some operands.
    pub restricted: bool,
}

/// An instruction that fills the bits `produces` with bits of `data` that `control` names.
#[derive(Clone, Copy)]
pub(crate) struct Gather {
    pub pattern: u32,
    pub data: Id,
    pub control: Id,
    pub produces: u128,
}

/// What a pattern computes beneath its masks, by which it is looked up.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(super) enum Core {
    Register,
    Immediate,
    /// With its amount, if it shifts or rotates by a constant.
    Op(Op, Option<u128>),
}

pub(crate) struct Patterns {
    pub graph: Graph,
    pub list: Vec<Pattern>,
    pub gathers: Vec<Gather>,
    pub(super) bitwise: Vec<Bitwise>,
    by_core: FxHashMap<Core, Vec<u32>>,
    /// For each node, whether a register feeds it.
    pub(super) reads_registers: Vec<bool>,
}

/// An input's number holds its operand's place, and an immediate's width or 0.
fn input_number(operand: usize, immediate_width: u32) -> u32 {
    immediate_width << 8 | operand as u32
}

pub(super) fn operand_of(number: u32) -> usize {
    number as usize & 0xff
}

pub(super) fn immediate_width(number: u32) -> u32 {
    number >> 8
}

/// `op` without what tells one use of it from another.
pub(super) fn shape(op: Op) -> Op {
    match op {
        Op::Narrow { kind, width, .. } => Op::Narrow {
            kind,
            width,
            clean: false,
        },
        Op::Load { width, .. } => Op::Load {
            width,
            clean: false,
            access: None,
        },
        Op::Store { width, .. } => Op::Store { width, access: 0 },
        Op::TableLoad { width, .. } => Op::TableLoad {
            width,
            clean: false,
        },
        Op::Branch(_) => Op::Branch(0),
        op => op,
    }
}

/// The operand of a mask or a sign extension.
pub(super) fn unwrap(graph: &Graph, id: Id) -> Option<Id> {
    match graph[id].op {
        Op::SignExtend(_) => Some(graph[id].operands()[0]),
        _ => graph
            .with_constant(id, BinaryOp::And)
            .map(|(masked, _)| masked),
    }
}

pub(super) fn op_core(graph: &Graph, id: Id) -> Core {
    let op = shape(graph[id].op);
    let shifts = matches!(op, Op::Binary(op) if op.is_shift())
        || matches!(
            op,
            Op::Narrow {
                kind: Narrow::Rotl,
                ..
            }
        );
    Core::Op(
        op,
        shifts
            .then(|| graph.value(graph[id].operands()[1]))
            .flatten(),
    )
}

impl Patterns {
    pub(crate) fn new(target: &Target, products: &mut ModularProducts) -> Self {
        let isa = target.isa();
        let mut patterns = Self {
            graph: Graph::new(isa.word_bits),
            list: Vec::new(),
            gathers: Vec::new(),
            bitwise: Vec::new(),
            by_core: FxHashMap::default(),
            reads_registers: Vec::new(),
        };
        let mut cheapest = FxHashMap::default();
        for (index, instruction) in isa
            .instructions
            .iter()
            .enumerate()
            .filter(|&(index, _)| is_selectable(target, index))
        {
            let latency = target.latency(index);
            for (root, table, fixed) in variants(&mut patterns.graph, instruction, products) {
                let updates = instruction.operands.iter().position(|operand| {
                    matches!(
                        operand.kind,
                        OperandKind::Register {
                            access: Access::InOut,
                            ..
                        }
                    )
                });
                let symbolic = instruction
                    .operands
                    .iter()
                    .zip(&fixed)
                    .any(|(operand, fixed)| {
                        fixed.is_none() && matches!(operand.kind, OperandKind::Immediate { .. })
                    });
                // A variant that ignores its registers would be a riddle in a listing.
                if patterns.graph.value(root).is_some() && fixed.iter().any(Option::is_some) {
                    continue;
                }
                let price = (latency, target.length(index));
                let restricted = !instruction.excluded.is_empty();
                let key = (root, updates, symbolic.then_some(index), restricted);
                let fields: Vec<u64> = fixed.iter().map(|field| field.unwrap_or(0)).collect();
                if cheapest.get(&key).is_none_or(|&best| price < best)
                    && (symbolic || target.holds_immediates(index, &fields))
                {
                    cheapest.insert(key, price);
                    let roots = groupings(&mut patterns.graph, root).into_iter();
                    patterns.list.extend(roots.map(|root| Pattern {
                        instruction: index,
                        root,
                        fixed: fixed.clone(),
                        table,
                        latency,
                        restricted,
                    }));
                }
            }
        }
        patterns.index();
        patterns
    }

    fn index(&mut self) {
        let graph = &self.graph;
        self.reads_registers = reads_registers(graph, graph.ids());
        for (number, pattern) in (0..).zip(&self.list) {
            let inner = std::iter::successors(Some(pattern.root), |&id| unwrap(graph, id))
                .last()
                .unwrap_or(pattern.root);
            let core = match graph[inner].op {
                _ if !self.reads_registers[inner.index()] => Core::Immediate,
                Op::Input(_) => Core::Register,
                _ => op_core(graph, inner),
            };
            self.by_core.entry(core).or_default().push(number);
            self.bitwise
                .extend(Bitwise::of(graph, number, pattern.root));
            self.gathers.extend(as_gather(graph, number, pattern.root));
        }
    }

    pub(super) fn with_core(&self, core: Core) -> &[u32] {
        self.by_core.get(&core).map_or(&[], Vec::as_slice)
    }
}

fn reads_registers(graph: &Graph, ids: impl Iterator<Item = Id>) -> Vec<bool> {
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

/// Whether it has one effect, and takes any of the general registers.
fn is_selectable(target: &Target, index: usize) -> bool {
    let instruction = &target.isa().instructions[index];
    let registers = target.isa().register_files[0].names.len() as u32;
    let general = instruction
        .operands
        .iter()
        .all(|operand| match operand.kind {
            OperandKind::Register { file, count, .. } => file == 0 && count == registers,
            OperandKind::Immediate { width, .. } => width <= target.isa().word_bits,
        });
    let single = match instruction.meaning.effects[..] {
        [
            Effect::Write { .. }
            | Effect::Store {
                condition: None, ..
            },
        ] => true,
        [
            Effect::Jump {
                condition: Some(_), ..
            },
        ] => crate::toolkit::displacement(target, index).is_some(),
        _ => false,
    };
    general && single
}

/// A root, the operand that numbers its table, and the immediates settled for it.
type Variant = (Id, Option<usize>, Vec<Option<u64>>);

fn variants(
    graph: &mut Graph,
    instruction: &Instruction,
    products: &mut ModularProducts,
) -> Vec<Variant> {
    let mut fixed = vec![None; instruction.operands.len()];
    let Some((root, table)) = lower(graph, instruction, &fixed, products) else {
        return Vec::new();
    };
    let steering = steering_bits(graph, root);
    let bits = steering.len() as u32;
    if bits > STEERING_BITS || instruction.meaning.nodes.len() << bits > EFFORT {
        return vec![(root, table, fixed)];
    }
    let variants = (0..1_u64 << bits).filter_map(|choice| {
        steering
            .iter()
            .for_each(|&(operand, _)| fixed[operand] = Some(0));
        for (place, &(operand, bit)) in steering.iter().enumerate() {
            fixed[operand] = fixed[operand].map(|field| field | (choice >> place & 1) << bit);
        }
        lower(graph, instruction, &fixed, products)
            .map(|(root, table)| (root, table, fixed.clone()))
    });
    variants.collect()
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

/// The meaning as a graph, and the operand that numbers its table.
fn lower(
    graph: &mut Graph,
    instruction: &Instruction,
    fixed: &[Option<u64>],
    products: &mut ModularProducts,
) -> Option<(Id, Option<usize>)> {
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
                let operand = |id: NodeId| &words[id.index()];
                let describe = |id| match *meaning.node(id) {
                    isa::Node {
                        op: isa::Op::Compute(compute),
                        width,
                    } => (Some(compute), width),
                    ref other => (None, other.width),
                };
                let word = builder.operation(products, (compute, width), describe, operand);
                words.push(word);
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
                    clean: false,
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
    let root = match meaning.effects[0] {
        Effect::Write { value, .. } => first(value),
        Effect::Store { address, value, .. } => builder.graph.raw(
            Op::Store {
                width: meaning.node(value).width,
                access: 0,
            },
            &[first(address), first(value)],
        ),
        Effect::Jump { condition, .. } => {
            let holds = builder.clean(&words[condition?.index()])[0];
            builder.graph.build(Op::Branch(0), &[holds])
        }
        _ => return None,
    };
    Some((root, table_operand))
}

/// Guesses from two trials whether a pattern gathers bits. Each use of it is proved.
fn as_gather(graph: &Graph, pattern: u32, root: Id) -> Option<Gather> {
    let cone = graph.cone(root);
    let inputs: Vec<Id> = cone
        .iter()
        .copied()
        .filter(|&id| matches!(graph[id].op, Op::Input(_)))
        .collect();
    let is_register =
        |id: Id| matches!(graph[id].op, Op::Input(number) if immediate_width(number) == 0);
    let &[a, b] = &inputs[..] else { return None };
    [(a, b), (b, a)]
        .into_iter()
        .filter(|_| is_register(a) && is_register(b))
        .find_map(|(data, control)| {
            let trial = |value: u128| {
                let mut values = FxHashMap::from_iter([(data, value), (control, 0)]);
                for &id in cone.iter().filter(|id| !inputs.contains(id)) {
                    let operands: Vec<u128> = graph[id]
                        .operands()
                        .iter()
                        .map(|operand| values[operand])
                        .collect();
                    values.insert(id, graph.fold(graph[id].op, &operands)?);
                }
                Some(values[&root])
            };
            let produces = trial(1)?;
            (produces.count_ones() > 1 && trial(graph.ones() - 1)? == 0).then_some(Gather {
                pattern,
                data,
                control,
                produces,
            })
        })
}
