//! The interface through which a study watches a run.

use crate::record::{Retired, Timing};

/// Sees every instruction as it retires. `()` is the observer that costs nothing.
pub trait Observer {
    /// When false, nothing is recorded and [`retire`](Self::retire) is never called.
    fn is_watching(&self) -> bool {
        true
    }

    /// `timing` is absent in a functional run.
    fn retire(&mut self, record: &Retired, timing: Option<&Timing>);

    /// Comes in place of `retire` for an instruction outside the function that is measured.
    fn pass_over(&mut self, _record: &Retired, _timing: Option<&Timing>) {}

    /// The instructions from here on are those of thread `to`, where they were those of `from`.
    fn switch(&mut self, _from: u64, _to: u64) {}
}

impl Observer for () {
    fn is_watching(&self) -> bool {
        false
    }

    fn retire(&mut self, _: &Retired, _: Option<&Timing>) {}
}

impl<A: Observer, B: Observer> Observer for (A, B) {
    fn is_watching(&self) -> bool {
        self.0.is_watching() || self.1.is_watching()
    }

    fn retire(&mut self, record: &Retired, timing: Option<&Timing>) {
        self.0.retire(record, timing);
        self.1.retire(record, timing);
    }

    fn pass_over(&mut self, record: &Retired, timing: Option<&Timing>) {
        self.0.pass_over(record, timing);
        self.1.pass_over(record, timing);
    }

    fn switch(&mut self, from: u64, to: u64) {
        self.0.switch(from, to);
        self.1.switch(from, to);
    }
}
