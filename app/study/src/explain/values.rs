//! An unbounded last-value predictor: each instruction is expected to give what it gave last time.

use std::collections::HashSet;
use std::ops::Range;

use cyclesmith_sim::{AccessKind, Retired};

/// An instruction that ran less often than this has no rate worth the name.
const FEWEST_PREDICTIONS: u64 = 100;

#[derive(Clone, Copy, Debug)]
pub struct ValuePrediction {
    /// Over every result, the loads of round keys and the loop counters among them.
    pub all: Option<f64>,
    /// Over the results that depend on the message, which alone could shorten a chain of rounds.
    pub message_dependent: Option<f64>,
    /// The best rate of any one instruction on such results, and its address.
    pub best: Option<(f64, u64)>,
}

#[derive(Clone, Copy, Default)]
struct Score {
    hits: u64,
    predictions: u64,
}

impl Score {
    fn add(&mut self, hit: bool) {
        self.hits += u64::from(hit);
        self.predictions += 1;
    }

    fn rate(self) -> Option<f64> {
        (self.predictions > 0).then(|| self.hits as f64 / self.predictions as f64)
    }
}

#[derive(Clone, Default)]
struct Entry {
    address: u64,
    last: Vec<u128>,
    message_dependent: Score,
}

pub(super) struct Predictor {
    entries: Vec<Entry>,
    all: Score,
    message_dependent: Score,
    /// What depends on the message, followed through registers and memory as the code runs.
    message: Option<Range<u64>>,
    dependent_registers: Vec<bool>,
    dependent_bytes: HashSet<u64>,
}

impl Predictor {
    pub(super) fn new(instructions: usize) -> Self {
        Predictor {
            entries: vec![Entry::default(); instructions],
            all: Score::default(),
            message_dependent: Score::default(),
            message: None,
            dependent_registers: vec![false; 1 << 16],
            dependent_bytes: HashSet::new(),
        }
    }

    pub(super) fn message_at(&mut self, range: Range<u64>) {
        self.message.get_or_insert(range);
    }

    /// `site` numbers the instruction within the code.
    pub(super) fn retire(&mut self, site: usize, record: &Retired) {
        let dependent = self.follow_dependence(record);
        let entry = &mut self.entries[site];
        entry.address = record.address;
        for (last, result) in entry.last.iter().zip(record.results) {
            self.all.add(*last == result.value);
            if dependent {
                self.message_dependent.add(*last == result.value);
                entry.message_dependent.add(*last == result.value);
            }
        }
        entry.last.clear();
        entry
            .last
            .extend(record.results.iter().map(|result| result.value));
    }

    fn follow_dependence(&mut self, record: &Retired) -> bool {
        let mut dependent = record
            .operands
            .iter()
            .any(|operand| self.dependent_registers[usize::from(operand.register)]);
        for access in record.accesses {
            for byte in access.address..access.address + u64::from(access.length) {
                match access.kind {
                    AccessKind::Store if dependent => _ = self.dependent_bytes.insert(byte),
                    AccessKind::Store => _ = self.dependent_bytes.remove(&byte),
                    _ if dependent => break,
                    _ => {
                        dependent = self
                            .message
                            .as_ref()
                            .is_some_and(|message| message.contains(&byte))
                            || self.dependent_bytes.contains(&byte)
                    }
                }
            }
        }
        for result in record.results {
            self.dependent_registers[usize::from(result.register)] = dependent;
        }
        dependent
    }

    pub(super) fn finish(self) -> ValuePrediction {
        let frequent = self
            .entries
            .iter()
            .filter(|entry| entry.message_dependent.predictions >= FEWEST_PREDICTIONS);
        let rates =
            frequent.filter_map(|entry| Some((entry.message_dependent.rate()?, entry.address)));
        ValuePrediction {
            all: self.all.rate(),
            message_dependent: self.message_dependent.rate(),
            best: rates.max_by(|a, b| a.0.total_cmp(&b.0)),
        }
    }
}
