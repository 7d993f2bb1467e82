//! The stack that predicts returns, and what a wrong path does to it.

use std::collections::{BTreeMap, VecDeque};

use cyclesmith_target::machine::Branches;

use super::predictor::Outcome;
use crate::record::Control;

pub(super) struct ReturnStack {
    addresses: VecDeque<u64>,
    capacity: usize,
    wrong_path_bytes: u64,
    buffer_has_returns: bool,
    /// The jumps that have run, by their addresses, each with the address after it.
    jumps: BTreeMap<u64, (Control, u64)>,
}

impl ReturnStack {
    pub(super) fn new(config: &Branches) -> Self {
        ReturnStack {
            addresses: VecDeque::new(),
            capacity: config.return_stack as usize,
            wrong_path_bytes: config.wrong_path_bytes.into(),
            buffer_has_returns: config.buffers_all_targets,
            jumps: BTreeMap::new(),
        }
    }

    /// For a return, whether it was foreseen. `None` leaves the prediction to the target buffer.
    #[inline(always)]
    pub(super) fn follow(&mut self, outcome: &Outcome) -> Option<bool> {
        let Outcome {
            control,
            address,
            fall_through,
            next,
            ..
        } = *outcome;
        if self.wrong_path_bytes > 0 && !control.conditional {
            self.jumps.insert(address, (control, fall_through));
        }
        let popped = (control.returns && self.capacity > 0).then(|| self.addresses.pop_back());
        // A call of the next address only asks where it is.
        if control.calls && next != fall_through {
            self.push(fall_through);
        }
        let popped = popped.filter(|popped| popped.is_some() || !self.buffer_has_returns);
        popped.map(|popped| popped == Some(next))
    }

    fn push(&mut self, address: u64) {
        self.addresses.push_back(address);
        if self.addresses.len() > self.capacity {
            self.addresses.pop_front();
        }
    }

    /// Fetch has gone from `start` by mistake. Nothing undoes the first call or return that it met.
    pub(super) fn stray(&mut self, start: u64) {
        let mut met = self
            .jumps
            .range(start..start.saturating_add(self.wrong_path_bytes));
        match met.next() {
            Some((_, &(control, after))) if control.calls => self.push(after),
            Some((_, (control, _))) if control.returns => drop(self.addresses.pop_back()),
            _ => {}
        }
    }
}
