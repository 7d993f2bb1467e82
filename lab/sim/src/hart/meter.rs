//! Shares a run's counters out among the stretches of its code, and can keep to one function's calls.

use std::ops::Range;

use crate::counters::Counters;

/// What execution looks like to the meter.
pub(super) struct Moment {
    pub(super) pc: u64,
    pub(super) stack_pointer: u64,
    pub(super) return_address: u64,
    pub(super) counters: Counters,
}

/// The outermost running call of the function.
#[derive(Clone, Copy)]
pub(crate) struct Call {
    stack_pointer: u64,
    return_address: u64,
}

#[derive(Default)]
pub(super) struct Meter {
    /// In order. Stretch `n` lies before `starts[n]`.
    starts: Vec<u64>,
    totals: Vec<Counters>,
    stretch: usize,
    /// The stretch before that one, which a return leads back to.
    previous: usize,
    /// While execution stays here, nothing needs a look.
    pub(super) calm: Range<u64>,
    /// The counters when `totals` were last brought up to date.
    settled: Counters,
    /// The function's entry points. With none, everything is measured.
    entries: Vec<u64>,
    pub(super) frame: Option<Call>,
    pub(super) calls: u64,
}

impl Meter {
    pub(super) fn new(starts: Vec<u64>, entries: Vec<u64>) -> Self {
        Meter {
            totals: vec![Counters::default(); starts.len() + 1],
            starts,
            entries,
            ..Meter::default()
        }
    }

    /// Forgets what it has measured, and takes other entry points. Gives those that it had.
    pub(super) fn start_again(&mut self, entries: Vec<u64>) -> Vec<u64> {
        let new = Meter::new(std::mem::take(&mut self.starts), entries);
        std::mem::replace(self, new).entries
    }

    #[inline(always)]
    pub(super) fn is_calm(&self, pc: u64) -> bool {
        self.calm.contains(&pc)
    }

    pub(super) fn is_measuring(&self) -> bool {
        self.entries.is_empty() || self.frame.is_some()
    }

    /// Takes note of execution that is about to go on outside the calm stretch.
    pub(super) fn look(&mut self, now: &Moment) {
        self.settle(now.counters);
        // A stack that has unwound past the call means `longjmp` or an exception.
        self.frame.take_if(|frame| {
            now.stack_pointer > frame.stack_pointer
                || (now.stack_pointer, now.pc) == (frame.stack_pointer, frame.return_address)
        });
        if self.frame.is_none() && self.entries.contains(&now.pc) {
            self.calls += 1;
            self.frame = Some(Call {
                stack_pointer: now.stack_pointer,
                return_address: now.return_address,
            });
        }
        std::mem::swap(&mut self.stretch, &mut self.previous);
        self.calm = self.addresses();
        if !self.calm.contains(&now.pc) {
            self.stretch = self.starts.partition_point(|&start| start <= now.pc);
            self.calm = self.addresses();
        }
        let may_cross_unseen = match &self.frame {
            Some(frame) => self.calm.contains(&frame.return_address),
            None => self.entries.contains(&self.calm.start),
        };
        if may_cross_unseen {
            self.calm = 0..0;
        }
    }

    /// Execution goes on within this call of the function, or none. Returns the one that it was in.
    pub(super) fn switch(&mut self, counters: Counters, frame: Option<Call>) -> Option<Call> {
        self.settle(counters);
        self.calm = 0..0;
        std::mem::replace(&mut self.frame, frame)
    }

    fn addresses(&self) -> Range<u64> {
        let start = self.starts[..self.stretch].last().map_or(0, |&start| start);
        start..self.starts.get(self.stretch).map_or(u64::MAX, |&end| end)
    }

    fn settle(&mut self, counters: Counters) {
        let passed = counters - std::mem::replace(&mut self.settled, counters);
        if self.is_measuring() {
            self.totals[self.stretch] = self.totals[self.stretch] + passed;
        }
    }

    /// What was measured in each stretch, given the run's counters.
    pub(super) fn totals(&mut self, counters: Counters) -> &[Counters] {
        self.settle(counters);
        &self.totals
    }
}
