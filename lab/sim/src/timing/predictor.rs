//! Branch prediction: directions by counters, returns by a stack, other computed jumps by their last
//! target. A target that the instruction spells out is known at the latest once it is decoded.

use std::collections::VecDeque;

use cyclesmith_target::machine::{Branches, Predictor, Untrained};

use super::return_stack::ReturnStack;
use crate::record::Control;

/// A counter that has seen no branch.
const UNTRAINED: u8 = u8::MAX;
/// A hashed history has this many outcomes, and the hash is the top three bits of their product
/// with √3 / 2.
const HASHED_OUTCOMES: u32 = 8;
const HASH_FACTOR: u8 = 0xdd;

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Prediction {
    /// Fetch went the right way without a pause.
    InTime,
    /// It did once the instruction was decoded.
    OnDecode,
    Wrong,
}

/// A branch or a jump that has run.
pub(super) struct Outcome {
    pub(super) control: Control,
    pub(super) address: u64,
    pub(super) fall_through: u64,
    pub(super) next: u64,
    /// Whether fetch was so far ahead that a pause cost nothing.
    pub(super) has_slack: bool,
    /// The cycle in which it was fetched.
    pub(super) fetched: u64,
}

/// The branches that end in one 32-bit word share an entry.
#[derive(Clone, Copy)]
struct Entry {
    word: u64,
    address: u64,
    target: u64,
}

enum Targets {
    /// By a jump's address.
    Computed(Vec<u64>),
    /// The least recently used comes first.
    All {
        entries: VecDeque<Entry>,
        capacity: usize,
    },
}

pub(super) struct BranchPredictor {
    kind: Predictor,
    /// The upper half of their range predicts taken.
    counters: Vec<u8>,
    counter_top: u8,
    untrained: Untrained,
    history: u64,
    history_mask: u64,
    /// The history before its latest outcome, and the last fetch that comes too soon to see that one.
    earlier_history: u64,
    lags_until: u64,
    targets: Targets,
    returns: ReturnStack,
    /// Address bits below this are the same in every instruction.
    alignment_bits: u32,
}

impl BranchPredictor {
    pub(super) fn new(config: &Branches, alignment_bits: u32) -> Self {
        let history_bits = match config.predictor {
            Predictor::Gshare => config.counters.ilog2(),
            Predictor::Hashed => HASHED_OUTCOMES,
            _ => 0,
        };
        let capacity = config.target_buffer as usize;
        BranchPredictor {
            kind: config.predictor,
            counters: vec![UNTRAINED; config.counters as usize],
            counter_top: (1 << config.counter_bits) - 1,
            untrained: config.untrained,
            history: 0,
            earlier_history: 0,
            lags_until: 0,
            history_mask: (1 << history_bits) - 1,
            targets: match config.buffers_all_targets {
                true => Targets::All {
                    entries: VecDeque::new(),
                    capacity,
                },
                false => Targets::Computed(vec![u64::MAX; capacity]),
            },
            returns: ReturnStack::new(config),
            alignment_bits,
        }
    }

    /// Predicts a branch, and learns from how it went.
    #[inline(always)]
    pub(super) fn predict(&mut self, outcome: &Outcome) -> Prediction {
        let Outcome {
            control,
            fall_through,
            next,
            ..
        } = *outcome;
        let taken = !control.conditional || next != fall_through;
        match self.kind {
            Predictor::Perfect => return Prediction::InTime,
            Predictor::None if control.conditional && !taken => return Prediction::InTime,
            Predictor::None => return Prediction::Wrong,
            Predictor::Bimodal | Predictor::Gshare | Predictor::Hashed => {}
        }
        let mut right = !control.conditional || self.direction(outcome, taken);
        if !right
            && let Some(wrong) = if taken {
                Some(fall_through)
            } else {
                control.target
            }
        {
            self.returns.stray(wrong);
        }
        let returned = self.returns.follow(outcome);
        right &= returned != Some(false);
        let needs_buffer = control.computed && returned.is_none();
        let buffered = match &mut self.targets {
            _ if !taken => {
                return if right {
                    Prediction::InTime
                } else {
                    Prediction::Wrong
                };
            }
            Targets::Computed(targets) => {
                let slot =
                    ((outcome.address >> self.alignment_bits) % targets.len() as u64) as usize;
                right &= !needs_buffer || std::mem::replace(&mut targets[slot], next) == next;
                false
            }
            Targets::All { entries, capacity } => {
                let word = (fall_through - 1) / 4;
                let place = entries.iter().rposition(|entry| entry.word == word);
                let old = place.and_then(|place| entries.remove(place));
                let own = old.filter(|entry| entry.address == outcome.address);
                right &= !needs_buffer || own.is_some_and(|entry| entry.target == next);
                let new = Entry {
                    word,
                    address: outcome.address,
                    target: next,
                };
                // An entry is spent only on a branch that has cost time.
                entries.extend(match right {
                    true => old.or((!outcome.has_slack).then_some(new)),
                    false => Some(new),
                });
                entries.drain(..entries.len().saturating_sub(*capacity));
                own.is_some()
            }
        };
        match (right, buffered) {
            (false, _) => Prediction::Wrong,
            (true, true) => Prediction::InTime,
            (true, false) => Prediction::OnDecode,
        }
    }

    #[inline(always)]
    fn direction(&mut self, outcome: &Outcome, taken: bool) -> bool {
        let length = self.counters.len() as u32;
        let lags = self.kind == Predictor::Hashed && outcome.fetched <= self.lags_until;
        let seen = if lags {
            self.earlier_history
        } else {
            self.history
        };
        let index = if self.kind == Predictor::Hashed {
            // By the 32-bit word that the branch ends in.
            let (word, bits) = (((outcome.fall_through - 1) / 4) as u32, length.ilog2());
            let hash = (seen as u8).reverse_bits().wrapping_mul(HASH_FACTOR) >> 5;
            word ^ (word >> bits & 3) ^ u32::from(hash) << bits >> 3
        } else {
            (outcome.address >> self.alignment_bits ^ seen) as u32
        };
        let (counter, top) = (
            &mut self.counters[(index % length) as usize],
            self.counter_top,
        );
        let (count, predicted) = match (*counter, self.untrained) {
            (UNTRAINED, Untrained::Taken) => (top / 2 + 1, true),
            (UNTRAINED, Untrained::NotTaken) => (top / 2, false),
            (UNTRAINED, Untrained::Backward) => (
                0,
                outcome
                    .control
                    .target
                    .is_some_and(|target| target < outcome.address),
            ),
            (count, _) => (count, count > top / 2),
        };
        *counter = if taken {
            (count + 1).min(top)
        } else {
            count.saturating_sub(1)
        };
        // A misprediction goes back to the history that the branch saw.
        self.earlier_history = if predicted == taken {
            self.history
        } else {
            seen
        };
        self.history = (self.earlier_history << 1 | u64::from(taken)) & self.history_mask;
        self.lags_until = outcome.fetched + 1;
        predicted == taken
    }
}
