//! Finds where a kernel would have a site but for one difference.

use cyclesmith_lang::kernel::OriginId;
use cyclesmith_lang::ops::BinaryOp::*;
use rustc_hash::FxHashMap;

use super::find::{Finder, candidates};
use crate::capabilities::compounds::Compound;
use crate::capabilities::search::{Difference, Search, Value};
use crate::ir::graph::{Narrow, Op};

/// Searches that may find nothing in one function.
const EFFORT: usize = 200_000;

pub(crate) struct Miss {
    pub instruction: usize,
    pub origin: OriginId,
    pub difference: Difference,
    /// Whether much code is this near, so that it matters only if the instruction has no site.
    pub is_common: bool,
}

impl Finder<'_> {
    /// Those among the operations that the cover has left as they are.
    pub(super) fn misses(&self, wanted: &dyn Fn(&Compound) -> bool) -> Vec<Miss> {
        let outlines = self.patterns.compounds.outlines.iter().enumerate();
        let candidates = candidates(
            self.patterns,
            outlines.filter(|(_, each)| wanted(each)),
            None,
        );
        let (graph, mut misses, mut reported) = (self.graph, Vec::new(), FxHashMap::default());
        let roots = graph.ids().rev().filter(|&id| {
            self.cover.is_plain(id)
                && !graph[id].operands().is_empty()
                && !self.shape.is_address[id.index()]
        });
        let trials =
            roots.flat_map(|root| candidates.iter().map(move |candidate| (root, candidate)));
        for (root, candidate) in trials.take(EFFORT) {
            let compound = candidate.sought.compound;
            if reported.get(&compound.instruction) == Some(&root) {
                continue;
            }
            let search = Search::new(
                (self.target, self.patterns),
                &candidate.sought,
                self.subject,
                root,
            );
            let found =
                search
                    .tolerant()
                    .whole(candidate.result, self.demand[root.index()].max(1), 4);
            let telling = found.iter().filter_map(|found| {
                let is_whole = !found.values.contains(&Some(Value::Constant(0)));
                let (at, difference) = found.difference.filter(|_| is_whole)?;
                Some((rank(difference, compound)?, at, difference))
            });
            if let Some((_, at, difference)) = telling.min_by_key(|each| each.0)
                && found.iter().all(|found| found.difference.is_some())
            {
                reported.insert(compound.instruction, root);
                misses.push(Miss {
                    instruction: compound.instruction,
                    origin: graph[at].mark.origin,
                    difference,
                    is_common: compound.size < 4
                        && matches!(
                            difference,
                            Difference::Operation { .. }
                                | Difference::Operand(_)
                                | Difference::Extra(..)
                        ),
                });
            }
        }
        misses
    }
}

/// How far off a difference is. A small meaning is one operation away from almost anything, so that is no near miss.
fn rank(difference: Difference, compound: &Compound) -> Option<u32> {
    let joins = |op| matches!(op, Op::Binary(Add | Sub | And | Or | Xor));
    let moves = |op| {
        matches!(
            op,
            Op::Binary(Shl | Shr | ShrSigned)
                | Op::Narrow {
                    kind: Narrow::Rotl | Narrow::Rotr,
                    ..
                }
        )
    };
    let (rank, least_size) = match difference {
        Difference::Immediate(_, Some(_)) => (0, 1),
        Difference::Operation {
            kernel: Op::Narrow { kind, .. },
            meaning: Op::Narrow { kind: other, .. },
        } if kind == other => (1, 1),
        // The constant may be one value of an immediate, which the user didn't write.
        Difference::Constant { .. } if compound.fixed.iter().any(Option::is_some) => return None,
        Difference::Constant { .. } | Difference::Bits(_) => (2, 2),
        Difference::Extra(..) | Difference::Immediate(_, None) => (3, 3),
        Difference::Operation { kernel, meaning }
            if joins(kernel) && joins(meaning) || moves(kernel) && moves(meaning) =>
        {
            (4, 2)
        }
        Difference::Operation { .. } => return None,
        Difference::Operand(_) => (4, 3),
    };
    (compound.size >= least_size).then_some(rank)
}
