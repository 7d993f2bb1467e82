//! A hart whose timing model waits while the start of a program is skipped.

use super::Hart;

impl Hart<'_> {
    /// Its turn ends when it comes to one of `until`. Gives the entries that it was to measure.
    pub(crate) fn stop_timing(&mut self, until: Vec<u64>) -> Vec<u64> {
        self.waiting_model = self.timing.take();
        self.meter.start_again(until)
    }

    #[inline(always)]
    pub(crate) fn has_arrived(&self) -> bool {
        self.waiting_model.is_some() && self.meter.frame.is_some()
    }

    /// Its clock goes on from where it is, or from `cycle` if that is later.
    pub(crate) fn start_timing(&mut self, entries: Vec<u64>, cycle: u64) {
        let now = self.clock().cycles.max(cycle);
        self.timing = self.waiting_model.take();
        self.takes_small_steps = false;
        self.blocks.translator.forget();
        self.meter.start_again(entries);
        self.state.clock.cycles_idle = 0;
        self.idle_until(now);
        let pc = self.pc;
        if let Some(timing) = &mut self.timing {
            timing.restart(pc);
        }
    }
}
