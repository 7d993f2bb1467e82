//! Where each value is made and used, as positions along the code.

use std::ops::Range;

use rustc_hash::FxHashMap;

use crate::ir::code::Routine;
use crate::ir::graph::Id;
use crate::ir::registers::RegisterClass;

/// Added to the distance of a use that lies beyond the end of a loop.
const LEAVING_A_LOOP: usize = 1 << 22;

/// A block's parameters are at its start, its instructions follow, and then its last instruction
/// and its edge share a position. One more is left for what a loop keeps to its very end.
pub(super) struct Liveness {
    pub starts: Vec<usize>,
    made: Vec<usize>,
    uses: Vec<Vec<usize>>,
    /// The last position at which each value may be needed.
    pub ends: Vec<usize>,
    /// For each block, the positions of the loops around it, the innermost first.
    loops: Vec<Vec<Range<usize>>>,
}

impl Liveness {
    pub(super) fn new(routine: &Routine) -> Self {
        let mut starts = vec![1];
        for block in &routine.blocks {
            starts.push(starts[starts.len() - 1] + block.code.len() + 3);
        }
        let mut loops = vec![Vec::new(); routine.blocks.len()];
        for blocks in routine.loops.iter().rev() {
            loops[blocks.clone()]
                .iter_mut()
                .for_each(|around| around.push(starts[blocks.start]..starts[blocks.end]));
        }
        let values = routine.marks.len();
        let (mut made, mut uses, mut ends) =
            (vec![0; values], vec![Vec::new(); values], vec![0; values]);
        for ((block, &start), around) in routine.blocks.iter().zip(&starts).zip(&loops) {
            block
                .parameters
                .iter()
                .for_each(|id| made[id.index()] = start);
            let mut reads = Vec::new();
            for (position, instruction) in (start + 1..).zip(block.code.iter().chain(&block.last)) {
                instruction
                    .writes()
                    .for_each(|id| made[id.index()] = position);
                reads.extend(instruction.reads().map(|id| (id, position)));
            }
            reads.extend(
                block
                    .edge
                    .iter()
                    .flat_map(|edge| &edge.arguments)
                    .map(|&id| (id, start + block.code.len() + 1)),
            );
            for (id, position) in reads {
                uses[id.index()].push(position);
                let outermost = around
                    .iter()
                    .rfind(|positions| made[id.index()] < positions.start);
                ends[id.index()] =
                    ends[id.index()].max(outermost.map_or(position, |positions| positions.end - 1));
            }
        }
        Self {
            starts,
            made,
            uses,
            ends,
            loops,
        }
    }

    /// How far it is from `position`, in `block`, to the next use of `id`.
    pub(super) fn distance(&self, id: Id, block: usize, position: usize) -> usize {
        let uses = &self.uses[id.index()];
        let from = |position: usize| {
            uses.get(uses.partition_point(|&used| used < position))
                .copied()
        };
        let next = from(position);
        let mut penalty = 0;
        for positions in &self.loops[block] {
            let again = from(positions.start)
                .filter(|&used| used < positions.end && self.made[id.index()] < positions.start);
            match (next.filter(|&used| used < positions.end), again) {
                (Some(next), _) => return penalty + next - position,
                (None, Some(again)) => {
                    return penalty + positions.end - position + again - positions.start;
                }
                (None, None) => penalty += LEAVING_A_LOOP,
            }
        }
        next.map_or(usize::MAX / 4, |next| penalty + next - position)
    }

    /// The values of a class that a loop uses from outside, the most used first, and the most of
    /// its own that are live at once.
    pub(super) fn survey(
        &self,
        routine: &Routine,
        blocks: &Range<usize>,
        class: RegisterClass,
    ) -> (Vec<Id>, usize) {
        let positions = self.starts[blocks.start]..self.starts[blocks.end];
        let mut weights = FxHashMap::<Id, u64>::default();
        let mut changes = vec![0_isize; positions.len() + 1];
        for (block, around) in routine.blocks[blocks.clone()]
            .iter()
            .zip(&self.loops[blocks.clone()])
        {
            let instructions = || block.code.iter().chain(&block.last);
            for id in instructions()
                .flat_map(|instruction| instruction.reads())
                .filter(|&id| routine.class(id) == class && self.made[id.index()] < positions.start)
            {
                *weights.entry(id).or_default() += 1 << (3 * around.len().min(12));
            }
            for id in instructions()
                .flat_map(|instruction| instruction.writes())
                .chain(block.parameters.iter().copied())
                .filter(|&id| routine.class(id) == class)
            {
                let made = self.made[id.index()];
                changes[made - positions.start] += 1;
                changes[self.ends[id.index()].clamp(made + 1, positions.end) - positions.start] -=
                    1;
            }
        }
        let mut outer: Vec<Id> = weights.keys().copied().collect();
        outer.sort_by_key(|id| {
            (
                std::cmp::Reverse(weights[id]),
                routine.recipes.contains_key(id),
                *id,
            )
        });
        let live = changes.iter().scan(0, |live, change| {
            *live += change;
            Some(*live)
        });
        (outer, live.max().unwrap_or(0) as usize)
    }
}
