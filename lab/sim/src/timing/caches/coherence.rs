//! Several cores' first-level data caches, kept coherent over one second level and one bus.
//!
//! Only one core runs at a time, so it holds everything that is shared, and hands that to the next.
//! A line is either changed in one first level, or clean in any number of them.

use std::mem::swap;

use cyclesmith_target::machine::{Geometry, Limit, Replacement};

use super::{Array, EMPTY, Hierarchy, Shared};

/// How far the bus remembers back, in cycles, for a core that is behind the one that runs.
pub(super) const GREATEST_SKEW: u64 = 1 << 14;

pub(super) struct Neighbours {
    /// By core, each with that core's lag. The running core's place is empty.
    first_levels: Vec<(Array, u64)>,
}

fn no_cache() -> Array {
    Array::new(&Geometry {
        lines: Limit::Finite(0),
        ways: 1,
        line_bytes: 1,
        replacement: Replacement::LeastRecent,
    })
}

impl Hierarchy {
    /// Joins a new core to this one, which is running.
    pub(crate) fn adopt(&mut self, new: &mut Hierarchy) {
        let neighbours = self.neighbours.get_or_insert_with(|| {
            let first_levels = vec![(no_cache(), 0)];
            Neighbours { first_levels }.into()
        });
        (new.core, new.l2) = (neighbours.first_levels.len(), no_cache());
        (neighbours.first_levels).push((std::mem::replace(&mut new.l1d, no_cache()), 0));
    }

    /// This core's turn is over, and `next` is to run.
    pub(crate) fn hand_over(&mut self, next: &mut Hierarchy) {
        if let Some(mut neighbours) = self.neighbours.take() {
            swap(&mut self.l1d, &mut neighbours.first_levels[self.core].0);
            neighbours.first_levels[self.core].1 = self.lag;
            swap(&mut next.l1d, &mut neighbours.first_levels[next.core].0);
            swap(&mut self.l2, &mut next.l2);
            swap(&mut self.bus, &mut next.bus);
            next.neighbours = Some(neighbours);
        }
    }

    /// The core has stood still for this many cycles in all, while others ran.
    pub(crate) fn set_lag(&mut self, cycles: u64) {
        self.lag = cycles;
    }

    /// Gets a line from the other cores, and returns the cycles that this adds to `now`. To read it, a
    /// changed copy must be written back. To write it, every copy must go.
    #[cold]
    pub(super) fn snoop(&mut self, address: u64, write: bool, now: u64, core: &mut Shared) -> u64 {
        let Some(Neighbours { first_levels }) = self.neighbours.as_deref_mut() else {
            return 0;
        };
        let (mut was_changed, mut is_there) = (false, None);
        for (cache, lag) in &mut *first_levels {
            let Some(place) = cache.find(address) else {
                continue;
            };
            let line = &mut cache.lines[place];
            let is_changed = std::mem::take(&mut line.dirty);
            if is_changed || write {
                is_there = is_there.max(Some(line.arrives + *lag));
            }
            was_changed |= is_changed;
            if write {
                *line = EMPTY;
            }
        }
        let Some(is_there) = is_there else {
            return 0;
        };
        // A store doesn't hold up its core, so without a bound the queue for a line could grow for ever.
        let longest_queue = first_levels.len() as u64 * (self.transfer_penalty + self.l2_latency);
        if was_changed && !write {
            self.write_back(address, now, core);
        }
        core.counters.line_transfers += 1;
        is_there.saturating_sub(now + self.lag).min(longest_queue) + self.transfer_penalty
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

#[cfg(test)]
mod tests {
    use cyclesmith_target::Target;

    use super::*;
    use crate::counters::Counters;

    #[test]
    fn a_line_costs_its_penalty_each_time_that_it_changes_hands() {
        let keys = ["l1d.transfer_penalty=30", "l2.latency=10"];
        let target = Target::load("u74", None, &keys.map(String::from)).unwrap();
        let mut cores = [(); 2].map(|()| Hierarchy::new(&target.machine().memory));
        for core in &mut cores {
            core.dtlb.pages.never_misses = true;
        }
        let [first, second] = &mut cores;
        first.preload(0..64, false);
        first.adopt(second);
        second.set_lag(1000);
        let (mut running, mut counters) = (0, Counters::default());
        for (core, write, now, wait) in [
            // A clean line comes from the second level, and then both have it.
            (1, false, 1000, 10),
            (0, false, 1100, 0),
            // A store takes the other copy away, once.
            (0, true, 1200, 30),
            (0, true, 1300, 0),
            (1, false, 1400, 40),
            (0, false, 1500, 0),
            (1, true, 1600, 30),
            // The line can't leave before it has come.
            (0, true, 1605, 55),
        ] {
            if let Ok([last, next]) = cores.get_disjoint_mut([running, core]) {
                last.hand_over(next);
            }
            running = core;
            let (counters, own_now) = (&mut counters, now - cores[core].lag);
            let shared = Shared { floor: 0, counters };
            let arrives = cores[core].data(0, 8, write, own_now, shared);
            assert_eq!(arrives - own_now, wait, "at {now}");
        }
        assert_eq!(counters.line_transfers, 4);
    }
}
