//! Counts the instructions and the jumps of a run, by address.

use std::collections::BTreeMap;

use cyclesmith_target::Target;
use rustc_hash::FxHashMap;

use crate::observer::Observer;
use crate::record::{Retired, Timing};

/// An instruction's address, and the one that must follow it unless it can jump.
type Step = (u64, Option<u64>);

pub struct Tally<'a> {
    target: &'a Target,
    counts: FxHashMap<u64, u64>,
    jumps: FxHashMap<(u64, u64), u64>,
    last: Option<Step>,
    /// The same for each thread that is not running.
    others: FxHashMap<u64, Option<Step>>,
}

impl<'a> Tally<'a> {
    pub fn new(target: &'a Target) -> Self {
        Self {
            target,
            counts: FxHashMap::default(),
            jumps: FxHashMap::default(),
            last: None,
            others: FxHashMap::default(),
        }
    }

    /// For each instruction that ran, how often that was in the part that is measured.
    pub fn counts(&self) -> BTreeMap<u64, u64> {
        self.counts.clone().into_iter().collect()
    }

    /// How often one address led to another, from a jump or a branch or by a trap, in the whole run.
    pub fn jumps(&self) -> BTreeMap<(u64, u64), u64> {
        self.jumps.clone().into_iter().collect()
    }

    fn note(&mut self, record: &Retired, is_measured: bool) {
        let address = record.address;
        *self.counts.entry(address).or_default() += u64::from(is_measured);
        let next = address.wrapping_add(self.target.length(record.instruction) as u64);
        let own = (address, record.taken.is_none().then_some(next));
        if let Some((from, expected)) = self.last.replace(own)
            && expected != Some(address)
        {
            *self.jumps.entry((from, address)).or_default() += 1;
        }
    }
}

impl Observer for Tally<'_> {
    fn retire(&mut self, record: &Retired, _: Option<&Timing>) {
        self.note(record, true);
    }

    fn pass_over(&mut self, record: &Retired, _: Option<&Timing>) {
        self.note(record, false);
    }

    fn switch(&mut self, from: u64, to: u64) {
        self.others.insert(from, self.last);
        self.last = self.others.remove(&to).flatten();
    }
}
