//! What a core that issues in program order adds to the pipeline's rules.
//!
//! Its front end is rigid: a stalled instruction holds up the fetch of those behind it. That alone
//! keeps issue in order, and charges each stall to the one instruction that caused it.

use super::{Cursor, Pipeline};
use crate::record::Timing;
use crate::timing::{NO_RESULT, Shape};

impl Pipeline {
    /// The fetch that would reach the next free issue slot.
    #[inline(always)]
    pub(super) fn fetch_in_turn(&mut self, cursor: &Cursor, shape: &Shape) -> u64 {
        let joins = self
            .reservations
            .ring()
            .has_room(self.issue_slot, cursor.issue)
            || self.completes_product(cursor, shape);
        (cursor.issue + u64::from(!joins)).saturating_sub(Timing::FRONT_END)
    }

    /// With no renaming and no queue, a store needs its data to issue, and a register's earlier
    /// result must have arrived before another is started.
    #[inline(always)]
    pub(super) fn await_interlocks<const TRACE: bool>(&self, shape: &Shape, timing: &mut Timing) {
        self.await_register::<TRACE>(shape.store_data, timing);
        if shape.result != NO_RESULT {
            self.await_register::<TRACE>(shape.result, timing);
        }
        for &result in shape.more.iter().flat_map(|more| &more.results) {
            self.await_register::<TRACE>(result, timing);
        }
    }
}
