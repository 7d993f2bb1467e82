//! The instructions that do the work of several operations, and a summary of the operations that
//! each needs, by which most are ruled out without a search.

use cyclesmith_lang::isa::{Access, OperandKind};
use cyclesmith_lang::ops::BinaryOp::{self, *};
use cyclesmith_target::Target;
use rustc_hash::FxHashMap;

use super::meanings::Variant;
use crate::ir::graph::{Graph, Id, MOST_INPUTS, Narrow, Op};

/// A longer meaning is a cipher's whole round or more, which a kernel calls by name.
const LARGEST: usize = 400;
/// With more variants than this, near misses are sought only with the immediates open.
const FEW_VARIANTS: usize = 64;

/// A set of operations, in which a shift or rotate by each constant is one of its own.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) struct Features([u128; 4]);

impl Features {
    /// Those that a match of this operation can't do without. Sums, masks and the like have none,
    /// since they take one another's place.
    pub(crate) fn of(graph: &Graph, op: Op, operands: &[Id]) -> Self {
        let amount = operands.get(1).and_then(|&id| graph.value(id));
        let mut features = [0; 4];
        match (op, amount) {
            (Op::Binary(Shl), Some(by)) => features[1] = 1 << (by % 128),
            (Op::Binary(Shr), Some(by)) => features[2] = 1 << (by % 128),
            (
                Op::Narrow {
                    kind: kind @ (Narrow::Rotl | Narrow::Rotr),
                    width,
                    ..
                },
                Some(by),
            ) => {
                let left = if kind == Narrow::Rotl {
                    by
                } else {
                    by.wrapping_neg()
                };
                features[3] = 1 << (left % u128::from(width));
                features[0] = 1 << (80 + width % 47);
            }
            _ => {}
        }
        features[0] |= match op {
            Op::Binary(Add | Sub | And | Or | Xor) => 0,
            Op::Binary(op) => 1 << op as u32,
            Op::Narrow {
                kind: Narrow::Rotr, ..
            } => 1 << (32 + Narrow::Rotl as u32),
            Op::Narrow { kind, .. } => 1 << (32 + kind as u32),
            Op::Count(op) => 1 << (48 + op as u32),
            Op::Select => 1 << 64,
            Op::Load { .. } => 1 << 65,
            _ => 0,
        };
        Self(features)
    }

    pub(crate) fn add(&mut self, other: Self) {
        (self.0.iter_mut().zip(other.0)).for_each(|(own, more)| *own |= more);
    }

    pub(crate) fn covers(&self, other: &Self) -> bool {
        self.0
            .iter()
            .zip(other.0)
            .all(|(own, wanted)| wanted & !own == 0)
    }
}

pub(crate) struct Compound {
    /// Its place in the instruction set.
    pub instruction: usize,
    /// The value of each immediate that it has settled.
    pub fixed: Vec<Option<u64>>,
    /// In the order of the operands.
    pub results: Vec<Id>,
    /// How many operations it does, masks aside.
    pub size: usize,
    /// For each result, whether it is a single operation.
    pub is_plain: Vec<bool>,
    /// Those of each result.
    pub features: Vec<Features>,
    /// Whether it is so small that selection finds it wherever it is.
    pub is_simple: bool,
    /// Whether its instruction has so many variants that each is sought only where all its parts show.
    pub is_one_of_many: bool,
}

#[derive(Default)]
pub(crate) struct Compounds {
    pub list: Vec<Compound>,
    /// For each instruction, the few forms that a near miss is compared with.
    pub outlines: Vec<Compound>,
}

impl Compounds {
    pub(super) fn add(
        &mut self,
        graph: &Graph,
        target: &Target,
        instruction: usize,
        open: Option<Variant>,
        variants: &[Variant],
    ) {
        let described = &target.isa().instructions[instruction];
        let reads = described.operands.iter().filter(|operand| {
            matches!(operand.kind, OperandKind::Register { access, .. } if access != Access::Out)
        });
        if !(1..=MOST_INPUTS).contains(&reads.count()) {
            return;
        }
        let allowed = |variant: &&Variant| {
            let mut fields = variant.fixed.iter().enumerate();
            fields
                .all(|(operand, field)| field.is_none_or(|field| described.allows(operand, field)))
        };
        let is_one_of_many = variants.len() > 4 * FEW_VARIANTS;
        let compound = |variant| {
            Some(Compound {
                is_one_of_many,
                ..Compound::new(graph, instruction, variant)?
            })
        };
        let own = Vec::from_iter(variants.iter().filter(allowed).filter_map(compound));
        // An immediate of 0 may leave a plain operation of what is otherwise more.
        let largest = own.iter().map(|compound| compound.size).max().unwrap_or(0);
        (self.list).extend(
            own.into_iter()
                .filter(|compound| compound.size >= largest.clamp(1, 2)),
        );
        self.outlines.extend(open.iter().filter_map(compound));
        if open.is_none() || variants.len() <= FEW_VARIANTS {
            let first = variants.iter().filter(allowed).take(FEW_VARIANTS);
            self.outlines.extend(first.filter_map(compound));
        }
    }
}

impl Compound {
    fn new(graph: &Graph, instruction: usize, variant: &Variant) -> Option<Self> {
        let cones = Vec::from_iter(variant.roots.iter().map(|&root| graph.cone(root)));
        let mut nodes = cones.concat();
        nodes.sort_unstable();
        nodes.dedup();
        let count = |is: &dyn Fn(Id) -> bool| nodes.iter().filter(|&&id| is(id)).count();
        let loads = count(&|id| matches!(graph[id].op, Op::Load { .. }));
        let is_other = |id: Id| {
            matches!(
                graph[id].op,
                Op::TableLoad { .. } | Op::Store { .. } | Op::Branch(_)
            )
        };
        if nodes.len() > LARGEST || loads > 1 || count(&is_other) > 0 {
            return None;
        }
        let is_plain = |cone: &Vec<Id>| size(graph, cone) <= 1;
        let size = size(graph, &nodes);
        let features = cones.iter().map(|cone| {
            let mut features = Features::default();
            for &id in cone {
                features.add(Features::of(graph, graph[id].op, graph[id].operands()));
            }
            features
        });
        Some(Self {
            instruction,
            fixed: variant.fixed.clone(),
            results: variant.roots.clone(),
            size,
            is_plain: cones.iter().map(is_plain).collect(),
            features: features.collect(),
            is_one_of_many: false,
            // Adding its displacement is no work for a load.
            is_simple: size <= 1 + loads && variant.roots.len() == 1,
        })
    }

    /// Whether a site could repay computing again a part of a chain that something else uses.
    pub(crate) fn opens_shared(&self) -> bool {
        let is_bare = self
            .features
            .iter()
            .all(|each| *each == Features::default());
        !self.is_one_of_many && (self.size > 2 || is_bare)
    }

    /// How often its meaning uses each of its nodes.
    pub(crate) fn uses(&self, graph: &Graph) -> FxHashMap<Id, u32> {
        let (mut uses, mut pending) = (FxHashMap::default(), self.results.clone());
        while let Some(id) = pending.pop() {
            let count = uses.entry(id).or_insert(0);
            *count += 1;
            if *count == 1 {
                pending.extend(graph[id].operands());
            }
        }
        uses
    }
}

/// The operation of the chain that an operation belongs to, if its terms can take any order.
pub(crate) fn chain_of(op: Op) -> Option<BinaryOp> {
    match op {
        Op::Binary(Add | Sub) => Some(Add),
        Op::Binary(op @ (And | Or | Xor | Mul)) => Some(op),
        _ => None,
    }
}

/// How many of the nodes are operations, masks aside.
pub(super) fn size(graph: &Graph, nodes: &[Id]) -> usize {
    let is_work = |&&id: &&Id| !graph[id].operands().is_empty() && graph.unwrapped(id).is_none();
    nodes.iter().filter(is_work).count()
}
