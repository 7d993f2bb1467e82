//! Decides when remembering is worth its cost. It counts in the time of plainly timed instructions.

use crate::fast_paths::Policy;

/// Plain timing earns one part in this many, which bounds what memoisation can lose.
const PARTS: i64 = 48;
/// What it waits for before it tries again, and begins with.
const ALLOWANCE: i64 = 12_000 * PARTS;
/// So that it soon gives up on a program that changes its ways.
const MOST: i64 = 200_000 * PARTS;
/// What a block that was not remembered costs besides its instructions, and the words of state that
/// are saved, looked up and loaded in the time of one instruction.
const MISS: i64 = 20;
const WORDS_PER_INSTRUCTION: i64 = 4;

pub(super) struct Credit {
    policy: Policy,
    parts: i64,
}

impl Credit {
    pub(super) fn new(policy: Policy) -> Self {
        Credit {
            policy,
            parts: ALLOWANCE,
        }
    }

    pub(super) fn renew(&mut self) {
        self.parts = ALLOWANCE;
    }

    /// Comes before a block that would otherwise be timed plainly.
    #[inline(always)]
    pub(super) fn allows_start(&mut self, instructions: usize) -> bool {
        self.parts = (self.parts + instructions as i64).min(MOST);
        match self.policy {
            Policy::WhereItPays => self.parts >= ALLOWANCE,
            policy => policy == Policy::Always,
        }
    }

    /// Replaying saves at least half the time.
    #[inline(always)]
    pub(super) fn hit(&mut self, instructions: usize) {
        self.parts = (self.parts + instructions as i64 * PARTS / 2).min(MOST);
    }

    pub(super) fn miss(&mut self, instructions: usize, words: usize) {
        let cost = MISS + instructions as i64 + words as i64 / WORDS_PER_INSTRUCTION;
        self.parts = self.parts.saturating_sub(cost * PARTS);
    }

    /// The pipeline is in a state that can't be kept, and is likely to stay so.
    pub(super) fn give_up(&mut self) {
        self.parts = self.parts.min(0);
    }

    pub(super) fn is_spent(&self) -> bool {
        self.parts <= 0 && self.policy != Policy::Always
    }
}
