//! The results that one instruction could give together.

use cyclesmith_compiler::Dataflow;
use rustc_hash::FxHashMap;

use crate::cuts::{Cut, cone};

/// Other results that are tried beside one.
const MOST_PARTNERS: usize = 6;

/// For each set of leaves, the steps that have it as a cut and that something outside could want.
pub(crate) struct Partners<'a> {
    flow: &'a Dataflow,
    by_leaves: FxHashMap<&'a [usize], Vec<(usize, &'a Cut)>>,
    readers: Vec<Vec<usize>>,
}

impl<'a> Partners<'a> {
    pub(crate) fn new(flow: &'a Dataflow, cuts: &'a [Vec<Cut>]) -> Self {
        let mut by_leaves = FxHashMap::<_, Vec<_>>::default();
        let mut readers = vec![Vec::new(); flow.steps.len()];
        for (root, own) in cuts.iter().enumerate() {
            for cut in own {
                by_leaves
                    .entry(&cut.leaves[..])
                    .or_default()
                    .push((root, cut));
            }
            for operand in &flow.steps[root].operands {
                readers[operand.step].push(root);
            }
        }
        Partners {
            flow,
            by_leaves,
            readers,
        }
    }

    /// Each set of up to `writes` results that `root` is in, and that need no more leaves than it does.
    pub(crate) fn sets(&self, root: usize, cut: &Cut, writes: usize) -> Vec<Vec<usize>> {
        let (flow, leaves) = (self.flow, &cut.leaves);
        let subsets = (1..1_usize << leaves.len()).rev().map(|chosen| {
            let own = leaves
                .iter()
                .enumerate()
                .filter(|(place, _)| chosen >> place & 1 == 1);
            Vec::from_iter(own.map(|(_, &leaf)| leaf))
        });
        let is_partner = |&&(other, own): &&(usize, &Cut)| {
            // Of two with the same leaves, the later finds the earlier.
            (other < root || own.leaves.len() < leaves.len())
                && !flow.steps[other].is_invariant
                && leaves.iter().all(|&leaf| leaf < other)
                && flow.steps[other].block == flow.steps[root].block
                && own.load.is_none_or(|load| Some(load) == cut.load)
        };
        let all = subsets.flat_map(|subset| self.by_leaves.get(&subset[..]).into_iter().flatten());
        let mut sets = vec![vec![root]];
        for &(other, _) in all.filter(is_partner) {
            let larger = sets
                .iter()
                .filter(|set| set.len() < writes && !set.contains(&other));
            let larger = larger.map(|set| [&set[..], &[other]].concat());
            sets.extend(Vec::from_iter(
                larger.filter(|set| self.are_wanted(set, leaves)),
            ));
            if sets.len() > MOST_PARTNERS * (writes - 1) {
                break;
            }
        }
        sets
    }

    fn are_wanted(&self, roots: &[usize], leaves: &[usize]) -> bool {
        let inside = cone(self.flow, roots, leaves);
        roots.iter().all(|&root| {
            self.flow.steps[root].is_kept
                || self.readers[root].iter().any(|each| !inside.contains(each))
        })
    }
}
