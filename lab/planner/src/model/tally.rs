//! What a run adds up, and the verdict on its load.

use super::demand::{BURST, Demand, Lag};
use super::{Limit, Responses, SessionTime, System};

#[derive(Default)]
pub(super) struct Tally {
    pub(super) responses: Responses,
    pub(super) requests: u64,
    pub(super) packets: u64,
    pub(super) handshakes: u64,
    pub(super) context_loads: u64,
    pub(super) busy: f64,
    /// What `busy` would be if every batch were full.
    pub(super) least_work: f64,
    pub(super) session_time: SessionTime,
    pub(super) on_elements: Demand,
    pub(super) on_units: Demand,
    /// The longest of any session, and of any element with sessions of its own.
    pub(super) lag: Lag,
}

impl Tally {
    /// What can't keep up, given the elements' peak load and the most requests that were unfinished.
    pub(super) fn limit(&self, system: &System, peak_load: f64, queue: usize) -> Option<Limit> {
        // Rounding must not pass a load that leaves nothing to spare.
        let is_full = |load: f64| load >= 1.0 - 1e-9;
        let units_load = (system.handshake_units)
            .map_or(0.0, |units| self.on_units.peak_load(units.max(1), 0.0));
        [
            (is_full(peak_load), Limit::Elements),
            (is_full(units_load), Limit::Units),
            (self.lag.counts(self.requests), Limit::Sessions),
            (queue as u64 > BURST.max(self.requests / 10), Limit::Queue),
        ]
        .into_iter()
        .find_map(|(is_reached, limit)| is_reached.then_some(limit))
    }
}
