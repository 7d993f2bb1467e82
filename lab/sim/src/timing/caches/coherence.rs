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
    /// By core. The running core's place is empty.
    first_levels: Vec<Resting>,
}

/// The first level of a core between its turns.
struct Resting {
    cache: Array,
    lag: u64,
    /// Whether another core has taken a line or cleaned one.
    is_altered: bool,
}

impl Resting {
    fn new(cache: Array) -> Self {
        Resting {
            cache,
            lag: 0,
            is_altered: false,
        }
    }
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
            let first_levels = vec![Resting::new(no_cache())];
            Neighbours { first_levels }.into()
        });
        (new.core, new.l2) = (neighbours.first_levels.len(), no_cache());
        (neighbours.first_levels).push(Resting::new(std::mem::replace(
            &mut new.l1d.cache,
            no_cache(),
        )));
    }

    /// This core's turn is over, and `next` is to run.
    pub(crate) fn hand_over(&mut self, next: &mut Hierarchy) {
        if let Some(mut neighbours) = self.neighbours.take() {
            self.l1d.settle();
            let own = &mut neighbours.first_levels[self.core];
            swap(&mut self.l1d.cache, &mut own.cache);
            own.lag = self.lag;
            let theirs = &mut neighbours.first_levels[next.core];
            swap(&mut next.l1d.cache, &mut theirs.cache);
            if std::mem::take(&mut theirs.is_altered) {
                next.l1d.unlearn();
            }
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
        for Resting {
            cache,
            lag,
            is_altered,
        } in &mut *first_levels
        {
            let Some(place) = cache.find(address) else {
                continue;
            };
            let line = &mut cache.lines[place];
            let is_changed = std::mem::take(&mut line.dirty);
            if is_changed || write {
                *is_altered = true;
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
        if let Some(line) = self.l1d.alter(address).filter(|_| owned > arrives) {
            line.arrives = owned;
        }
        owned
    }
}

#[cfg(test)]
mod tests {
    use cyclesmith_target::Target;

    use super::*;
    use crate::counters::Counters;
    use crate::record::{Access, AccessKind};

    #[test]
    fn a_line_costs_its_penalty_each_time_that_it_changes_hands() {
        let keys = ["l1d.transfer_penalty=30", "l2.latency=10"];
        let target = Target::load("u74", None, &keys.map(String::from)).unwrap();
        let mut cores = [(); 2].map(|()| Hierarchy::new(&target.machine().memory));
        for core in &mut cores {
            core.l1d.pages.never_misses = true;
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
            let kind = if write {
                AccessKind::Store
            } else {
                AccessKind::Load
            };
            let access = Access {
                kind,
                address: 0,
                length: 8,
            };
            let arrives = cores[core].data(&access, own_now, shared);
            assert_eq!(arrives - own_now, wait, "at {now}");
        }
        assert_eq!(counters.line_transfers, 4);
    }
}
