//! The graphs that an instruction set's instructions compute, indexed for matching.

use cyclesmith_lang::isa::{Access, Effect, Instruction, OperandKind};
use cyclesmith_target::Target;
use rustc_hash::{FxHashMap, FxHashSet};

use super::bitwise::Bitwise;
use super::compounds::Compounds;
use super::expand::ModularProducts;
use super::inputs::{immediate_width, reads_registers};
use super::jumps::displacement;
use super::meanings::{Variant, variants};
use crate::ir::graph::{Graph, Id, Narrow, Op, Upper};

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
    pub compounds: Compounds,
    /// As in `Restraint`.
    pub is_cautious: bool,
    pub bitwise: Vec<Bitwise>,
    by_core: FxHashMap<Core, Vec<u32>>,
    /// For each node, whether a register feeds it.
    pub(super) reads_registers: Vec<bool>,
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
            upper: Upper::Any,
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
    /// It leaves out the instructions `unused`.
    pub(crate) fn new(target: &Target, unused: &[usize], products: &mut ModularProducts) -> Self {
        let isa = target.isa();
        let mut patterns = Self::empty(isa.word_bits);
        let mut cheapest = FxHashMap::default();
        for (index, instruction) in isa
            .instructions
            .iter()
            .enumerate()
            .filter(|(index, _)| is_selectable(target, *index) && !unused.contains(index))
        {
            let latency = target.latency(index);
            let (open, variants) = variants(&mut patterns.graph, instruction, products);
            (patterns.compounds).add(&patterns.graph, target, index, open, &variants);
            for Variant {
                roots,
                table,
                fixed,
            } in variants
            {
                let &[root] = &roots[..] else { break };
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
                // A variant that ignores its registers would be confusing in a listing.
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
                    patterns.list.push(Pattern {
                        instruction: index,
                        root,
                        fixed,
                        table,
                        latency,
                        restricted,
                    });
                }
            }
        }
        patterns.index();
        patterns
    }

    /// Of instructions with one result each, on registers of `width` bits. None is dropped for being like
    /// another, since their operands may be in other files.
    pub(crate) fn of_each(
        target: &Target,
        width: u32,
        instructions: impl Iterator<Item = (usize, Instruction)>,
        products: &mut ModularProducts,
    ) -> Self {
        let mut patterns = Self::empty(width);
        for (index, instruction) in instructions {
            let (_, variants) = variants(&mut patterns.graph, &instruction, products);
            let useful = variants
                .into_iter()
                .filter(|variant| patterns.graph.value(variant.roots[0]).is_none());
            patterns.list.extend(useful.map(
                |Variant {
                     roots,
                     table,
                     fixed,
                 }| Pattern {
                    instruction: index,
                    root: roots[0],
                    fixed,
                    table,
                    latency: target.latency(index),
                    restricted: false,
                },
            ));
        }
        patterns.index();
        patterns
    }

    fn empty(width: u32) -> Self {
        Self {
            graph: Graph::new(width),
            list: Vec::new(),
            gathers: Vec::new(),
            compounds: Compounds::default(),
            is_cautious: false,
            bitwise: Vec::new(),
            by_core: FxHashMap::default(),
            reads_registers: Vec::new(),
        }
    }

    fn index(&mut self) {
        let graph = &self.graph;
        self.reads_registers = reads_registers(graph, graph.ids());
        // Trying thousands of long patterns at every node would take seconds.
        let long = self
            .compounds
            .list
            .iter()
            .filter(|each| each.is_one_of_many && each.size > 2);
        let left_to_fuse = FxHashSet::from_iter(long.map(|each| each.results[0]));
        for (number, pattern) in (0..).zip(&self.list) {
            let inner = std::iter::successors(Some(pattern.root), |&id| graph.unwrapped(id))
                .last()
                .unwrap_or(pattern.root);
            let core = match graph[inner].op {
                _ if !self.reads_registers[inner.index()] => Core::Immediate,
                Op::Input(_) => Core::Register,
                _ => op_core(graph, inner),
            };
            if !left_to_fuse.contains(&pattern.root) {
                self.by_core.entry(core).or_default().push(number);
            }
            self.bitwise
                .extend(Bitwise::of(graph, number, pattern.root));
            self.gathers.extend(as_gather(graph, number, pattern.root));
        }
    }

    pub(super) fn with_core(&self, core: Core) -> &[u32] {
        self.by_core.get(&core).map_or(&[], Vec::as_slice)
    }
}

/// Whether it has one effect or only results, and takes any of the general registers.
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
            Effect::Store {
                condition: None, ..
            },
        ] => true,
        [
            Effect::Jump {
                condition: Some(_), ..
            },
        ] => displacement(target, index).is_some(),
        [] => false,
        ref effects => (effects.iter()).all(|effect| matches!(effect, Effect::Write { .. })),
    };
    general && single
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
