//! All that is known of a program, whatever it is rewritten for.

use std::ops::Range;

use cyclesmith_lang::isa;
use cyclesmith_lang::ops::{BinaryOp, Compute};
use cyclesmith_target::{Abi, Target};
use rustc_hash::FxHashMap;

use super::code::{Code, Image, Profile};
use super::constants::Constants;
use super::liveness::Liveness;
use super::step::{Kind, Step, members};

/// A block is hot if it has one in this many of the instructions that were measured.
const RAREST: u64 = 5000;

pub(super) struct Analysis {
    /// What the program was built for.
    pub base: Target,
    pub code: Code,
    pub liveness: Liveness,
    /// The hot blocks, the hottest first.
    pub hot: Vec<Range<usize>>,
    /// The masks and amounts that their instructions read from registers.
    pub constants: FxHashMap<(usize, u32), u128>,
}

impl Analysis {
    pub(super) fn new(base: &Target, abi: &Abi, image: &Image, profile: &Profile) -> Self {
        let code = Code::find(base, abi, image, profile);
        let weight =
            |block: &Range<usize>| code.counts[block.start].unwrap_or(0) * block.len() as u64;
        let least = profile.counts.values().sum::<u64>() / RAREST;
        let mut hot = code.blocks();
        hot.retain(|block| weight(block) > least);
        hot.sort_by_cached_key(|block| std::cmp::Reverse(weight(block)));
        let search = Constants::new(base, &code);
        let mut constants = FxHashMap::default();
        for place in hot.iter().flat_map(Range::clone) {
            let step = &code.steps[place];
            for register in members(step.reads & !1).filter(|_| folds_constants(base, step)) {
                constants.extend(
                    (search.before(place, register)).map(|value| ((place, register), value)),
                );
            }
        }
        Self {
            base: base.clone(),
            liveness: Liveness::new(base, &code),
            code,
            hot,
            constants,
        }
    }

    /// How often a block ran in the part that is measured.
    pub(super) fn count(&self, block: &Range<usize>) -> u64 {
        self.code.counts[block.start].unwrap_or(0)
    }

    pub(super) fn addresses(&self, block: &Range<usize>) -> Range<u64> {
        self.code.steps[block.start].address..self.code.steps[block.end - 1].end
    }
}

/// A constant in a sum is mostly an address, which would only be folded into others that no register holds.
fn folds_constants(base: &Target, step: &Step) -> bool {
    let meaning = &base.isa().instructions[step.index].meaning;
    let is_bitwise = |node: &isa::Node| matches!(node.op, isa::Op::Compute(Compute::Binary(op, ..)) if !matches!(op, BinaryOp::Add | BinaryOp::Sub));
    let reads_two = step.reads.count_ones() > 1;
    step.kind == Kind::Lifted
        && reads_two
        && !meaning.reaches_memory()
        && meaning.nodes.iter().any(is_bitwise)
}
