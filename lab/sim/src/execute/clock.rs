//! Simulated time.

use crate::timing::TimingModel;

/// What the counter built-ins read.
#[derive(Clone, Copy, Default)]
pub(crate) struct Clock {
    pub(crate) instructions: u64,
    pub(crate) cycles: u64,
    pub(crate) hertz: f64,
    pub(crate) nanoseconds_asleep: u64,
}

impl Clock {
    /// The same clock after this many instructions. Without a timing model, each counts as a cycle.
    pub(crate) fn at(self, instructions: u64, timing: Option<&dyn TimingModel>) -> Self {
        Clock {
            instructions,
            cycles: timing.map_or(instructions, |timing| timing.counters().cycles),
            ..self
        }
    }

    pub(crate) fn busy_nanoseconds(&self) -> u64 {
        (self.cycles as f64 * 1e9 / self.hertz) as u64
    }

    pub(crate) fn nanoseconds(&self) -> u64 {
        self.busy_nanoseconds()
            .saturating_add(self.nanoseconds_asleep)
    }
}
