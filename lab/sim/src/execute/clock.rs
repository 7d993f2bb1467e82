//! Simulated time.

use crate::timing::TimingModel;

/// What the counter built-ins read.
#[derive(Clone, Copy, Default)]
pub(crate) struct Clock {
    pub(crate) instructions: u64,
    pub(crate) cycles: u64,
    pub(crate) hertz: f64,
    /// The part of `cycles` in which this core had nothing to run, and another had.
    pub(crate) cycles_idle: u64,
    /// The time in which no core had anything to run.
    pub(crate) nanoseconds_asleep: u64,
}

impl Clock {
    /// The same clock after this many instructions. Without a timing model, each counts as a cycle.
    pub(crate) fn at(self, instructions: u64, timing: Option<&dyn TimingModel>) -> Self {
        Clock {
            instructions,
            cycles: timing.map_or(instructions, |timing| timing.counters().cycles)
                + self.cycles_idle,
            ..self
        }
    }

    pub(crate) fn nanoseconds_in(&self, cycles: u64) -> u64 {
        (cycles as f64 * 1e9 / self.hertz) as u64
    }

    pub(crate) fn cycles_in(&self, nanoseconds: u64) -> u64 {
        (nanoseconds as f64 * self.hertz / 1e9) as u64
    }

    pub(crate) fn nanoseconds(&self) -> u64 {
        self.nanoseconds_in(self.cycles)
            .saturating_add(self.nanoseconds_asleep)
    }
}
