//! Where a nest's loads and stores go, and which of them are neighbours that one instruction can serve.

use std::collections::BTreeMap;

use cyclesmith_lang::kernel::{Access, Op, OriginId, Statement};
use cyclesmith_lang::ops::{BinaryOp, Compute, NodeId, mask, signed};
use rustc_hash::FxHashMap;

use super::code::Reach;
use super::nest::{Kind, Nest};

/// How far below an index its sums and products are taken apart.
const DEPTH: u32 = 8;

/// A load or a store.
#[derive(Clone, Copy)]
pub(super) struct Visit {
    pub access: Access,
    pub value: NodeId,
    pub bits: u32,
    pub span: usize,
    pub reach: Reach,
    pub origin: OriginId,
    /// Visits of one family can happen at once, and lie a known distance apart in every lane.
    pub family: usize,
    /// In bytes, from the others of its family.
    pub offset: i64,
    /// The bytes from one lane's place to the next, unless its index is a vector.
    pub stride: Option<i64>,
}

/// A sum of multiples of values, and a constant.
type Sum = (BTreeMap<NodeId, u128>, u128);

pub(super) struct Places {
    /// In the order of the code.
    pub visits: Vec<Visit>,
    loads: FxHashMap<NodeId, usize>,
}

impl Places {
    /// `group` is the number of elements that each lane has.
    pub(super) fn new(nest: &Nest<'_>, group: usize) -> Self {
        let (mut visits, mut families) = (Vec::<Visit>::new(), FxHashMap::default());
        // For each alias: the stores so far, and the run of stores that nothing has come between.
        let (mut versions, mut runs) = (
            FxHashMap::<usize, usize>::default(),
            FxHashMap::<usize, Vec<usize>>::default(),
        );
        for (sequence, (span, statement)) in nest.statements().enumerate() {
            let Some((access, value, writes)) = nest.access(statement) else {
                continue;
            };
            let (alias, bits) = (nest.around.aliases[access.region], nest.node(value).width);
            let bytes = i64::from(nest.around.regions[access.region].width / 8);
            let in_bytes = |count: u128| {
                let width = access.index.map_or(64, |index| nest.node(index).width);
                (signed(count, width) as i64).wrapping_mul(bytes)
            };
            let (stride, (terms, constant)) =
                match access.index.map(|index| (index, nest.kind(index))) {
                    None => (Some(0), Sum::default()),
                    Some((index, Kind::Scalar)) => (Some(0), sum(nest, index, DEPTH)),
                    Some((index, Kind::Stepping(stride))) => {
                        (Some(in_bytes(stride)), sum(nest, index, DEPTH))
                    }
                    Some((_, Kind::Vector)) => (None, Sum::default()),
                };
            let offset = in_bytes(constant).wrapping_add(access.offset as i64 * bytes);
            let (version, run) = (
                versions.entry(alias).or_default(),
                runs.entry(alias).or_default(),
            );
            let mut family = |epoch: usize| {
                let key = (
                    access.region,
                    terms.clone(),
                    stride,
                    bits,
                    access.big_endian,
                    span,
                    writes,
                    epoch,
                );
                let next = families.len();
                *families.entry(key).or_insert(next)
            };
            let family = match run.first().map(|&first| family(first)) {
                _ if !writes => {
                    run.clear();
                    family(*version)
                }
                Some(same)
                    if stride.is_some()
                        && run.iter().all(|&each| {
                            let earlier = &visits[each];
                            earlier.family == same
                                && earlier.offset.abs_diff(offset) >= u64::from(bits / 8)
                        }) =>
                {
                    same
                }
                _ => {
                    run.clear();
                    family(visits.len())
                }
            };
            let origin = match *statement {
                Statement::Store { origin, .. } => origin,
                _ => nest.node(value).origin,
            };
            let reach = Reach {
                alias,
                writes,
                sequence,
            };
            visits.push(Visit {
                access,
                value,
                bits,
                span,
                reach,
                origin,
                family,
                offset,
                stride,
            });
            if writes {
                *version += 1;
                run.push(visits.len() - 1);
                // The stores of a whole group are done, and must not be split to join the next.
                let is_whole = |run: &[usize]| {
                    run.windows(2)
                        .all(|pair| visits[pair[1]].follows(&visits[pair[0]]))
                };
                if group > 1 && run.len() >= group && is_whole(&run[run.len() - group..]) {
                    run.clear();
                }
            }
        }
        let loads = visits
            .iter()
            .enumerate()
            .filter(|(_, visit)| !visit.reach.writes);
        let loads = loads.map(|(place, visit)| (visit.value, place)).collect();
        Places { visits, loads }
    }

    pub(super) fn load(&self, value: NodeId) -> Option<Visit> {
        Some(self.visits[*self.loads.get(&value)?])
    }

    /// The loads or the stores, as runs of neighbours in one family, each no longer than `most` allows.
    pub(super) fn runs(&self, writes: bool, most: impl Fn(&Visit) -> usize) -> Vec<Vec<Visit>> {
        let mut visits = Vec::from_iter(
            self.visits
                .iter()
                .filter(|visit| visit.reach.writes == writes),
        );
        visits.sort_by_key(|visit| (visit.family, visit.offset));
        let mut runs: Vec<Vec<Visit>> = Vec::new();
        for &visit in visits {
            match runs.last_mut() {
                Some(run) if run.len() < most(&visit) && visit.follows(&run[run.len() - 1]) => {
                    run.push(visit)
                }
                _ => runs.push(vec![visit]),
            }
        }
        runs
    }
}

impl Visit {
    pub(super) fn bytes(&self) -> i64 {
        (self.bits / 8).into()
    }

    pub(super) fn follows(&self, other: &Visit) -> bool {
        self.stride.is_some()
            && self.family == other.family
            && self.offset == other.offset.wrapping_add(self.bytes())
    }
}

fn sum(nest: &Nest<'_>, id: NodeId, depth: u32) -> Sum {
    let all = mask(nest.node(id).width);
    let combined = |parts: &[(NodeId, u128)]| {
        let (mut terms, mut constant) = Sum::default();
        for &(part, factor) in parts {
            let (more, added) = sum(nest, part, depth - 1);
            for (term, times) in more {
                let total = terms.entry(term).or_default();
                *total = total.wrapping_add(times.wrapping_mul(factor)) & all;
            }
            constant = constant.wrapping_add(added.wrapping_mul(factor)) & all;
        }
        (terms, constant)
    };
    match nest.node(id).op {
        Op::Compute(Compute::Constant(value)) => (BTreeMap::new(), value),
        Op::Compute(Compute::Binary(op, a, b)) if depth > 0 => {
            match (op, nest.constant(a), nest.constant(b)) {
                (BinaryOp::Add, ..) => combined(&[(a, 1), (b, 1)]),
                (BinaryOp::Sub, ..) => combined(&[(a, 1), (b, all)]),
                (BinaryOp::Mul, Some(factor), _) => combined(&[(b, factor)]),
                (BinaryOp::Mul, _, Some(factor)) => combined(&[(a, factor)]),
                (BinaryOp::Shl, _, Some(amount @ ..64)) => combined(&[(a, 1 << amount)]),
                _ => ([(id, 1)].into(), 0),
            }
        }
        _ => ([(id, 1)].into(), 0),
    }
}
