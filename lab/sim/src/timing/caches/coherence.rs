//! Several cores' first-level data caches, kept coherent over one second level and one bus.
//!
//! Only one core runs at a time, so it holds everything that is shared, and hands that to the next.
//! A line is either changed in one first level, or clean in any number of them.

use std::mem::swap;

use cyclesmith_target::machine::{Geometry, Limit, Replacement};

use super::{Array, EMPTY, Hierarchy, Shared};
use crate::timing::reservations::{Lanes, Need, Reservations};

/// How far the bus remembers back, in cycles, for a core that is behind the one that runs.
const GREATEST_SKEW: u64 = 1 << 14;

pub(super) struct Neighbours {
    /// By core. The running core's place is empty.
    first_levels: Vec<Array>,
    bus: Reservations,
    bus_slot: Need,
}

fn no_cache() -> Array {
    Array::new(&Geometry {
        lines: Limit::Finite(0),
        ways: 1,
        line_bytes: 1,
        replacement: Replacement::LeastRecent,
    })
}

impl Neighbours {
    fn new(has_bus: bool) -> Self {
        let mut lanes = Lanes::default();
        Neighbours {
            first_levels: vec![no_cache()],
            bus_slot: lanes.add(has_bus.then_some(1)).unwrap_or(0),
            bus: Reservations::new(&lanes),
        }
    }

    pub(super) fn use_bus(&mut self, cycles: u32, now: u64, floor: u64) -> u64 {
        let floor = floor.saturating_sub(GREATEST_SKEW);
        self.bus.hold(0, self.bus_slot, cycles, now, floor)
    }
}

impl Hierarchy {
    /// Joins a new core to this one, which is running.
    pub(crate) fn adopt(&mut self, new: &mut Hierarchy) {
        let has_bus = self.bus_cycles > 0;
        let neighbours = (self.neighbours).get_or_insert_with(|| Neighbours::new(has_bus).into());
        (new.core, new.l2) = (neighbours.first_levels.len(), no_cache());
        (neighbours.first_levels).push(std::mem::replace(&mut new.l1d, no_cache()));
    }

    /// This core's turn is over, and `next` is to run.
    pub(crate) fn hand_over(&mut self, next: &mut Hierarchy) {
        if let Some(mut neighbours) = self.neighbours.take() {
            swap(&mut self.l1d, &mut neighbours.first_levels[self.core]);
            swap(&mut next.l1d, &mut neighbours.first_levels[next.core]);
            swap(&mut self.l2, &mut next.l2);
            next.neighbours = Some(neighbours);
        }
    }

    /// The core has stood still for this many cycles in all, while others ran.
    pub(crate) fn set_lag(&mut self, cycles: u64) {
        self.lag = cycles;
    }

    /// Gets a line from the other cores, and returns the cycles that this adds. To read it, a changed
    /// copy must be written back. To write it, every copy must go.
    #[cold]
    pub(super) fn snoop(&mut self, address: u64, write: bool, now: u64, core: &mut Shared) -> u64 {
        let (mut was_changed, mut was_taken) = (false, false);
        for cache in (self.neighbours.iter_mut()).flat_map(|all| &mut all.first_levels) {
            if let Some(place) = cache.find(address) {
                was_changed |= std::mem::take(&mut cache.lines[place].dirty);
                if write {
                    (cache.lines[place], was_taken) = (EMPTY, true);
                }
            }
        }
        if was_changed && !write {
            self.write_back(address, now, core);
        }
        let moves = u64::from(was_changed || was_taken);
        core.counters.line_transfers += moves;
        moves * self.transfer_penalty
    }

    /// The first store to a clean line, which is there from `arrives`. Returns when it may be changed.
    #[cold]
    pub(super) fn claim(&mut self, address: u64, arrives: u64, core: &mut Shared) -> u64 {
        let owned = arrives + self.snoop(address, true, arrives, core);
        if let Some(place) = self.l1d.find(address).filter(|_| owned > arrives) {
            self.l1d.lines[place].arrives = owned;
        }
        owned
    }
}
