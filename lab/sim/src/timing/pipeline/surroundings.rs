//! All of a core whose state depends on addresses or on the way that branches went.
//!
//! The pipeline proper learns of it only by asking, and every answer is relative to the cycle in the
//! question. So the same answers from the same state give the same times, which [`memo`](super::memo)
//! rests on. The short loop and the vector unit, which are never recorded, reach in directly.

use super::store_hazards::{AccessQueue, PendingStores};
use super::{Event, Pipeline};
use crate::counters::Counters;
use crate::record::{Access, AccessKind, Timing};
use crate::timing::Shape;
use crate::timing::caches::{Hierarchy, Shared};
use crate::timing::predictor::{BranchPredictor, Outcome, Prediction};
use crate::timing::sbox::SectorCache;
use crate::timing::stores::RecentStores;

pub(super) struct Surroundings {
    pub(super) hierarchy: Hierarchy,
    pub(super) predictor: BranchPredictor,
    pub(super) stores: RecentStores,
    pub(super) access_queue: AccessQueue,
    pub(super) pending_stores: PendingStores,
    /// The SBox caches by table number.
    pub(super) tables: Vec<SectorCache>,
    pub(super) table_synced: Box<[Event; 256]>,
    pub(super) word_bytes: u64,
    /// All but the instructions and the cycles.
    pub(super) counters: Counters,
}

/// A question about an access, or a piece of news, as of a cycle `now`. A delay is from `now`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Ask {
    /// A number for its kind and table.
    Kind,
    /// Whether it takes two transfers of a word.
    IsSplit,
    /// The delay until earlier stores have its data, and until their queue no longer holds it all.
    Supply,
    /// The delay until its line is in the cache. The `other` cycle is that of its fetch.
    Cache,
    /// It has its data.
    Stored,
    /// Its instruction's stores commit.
    Committed,
    /// The delay until the queue of accesses takes it.
    Admission,
    /// The delay until the last store in that queue to the same word has left.
    Conflict,
    /// The delay until it starts from that queue, which is not before the `other` cycle.
    Enqueue,
    /// It commits, and stays in that queue until then.
    QueuedStore,
    /// It has started, and waits for the cache's port.
    PendingStore,
    /// Whether such a store makes it start again.
    IsRefused,
    /// The delay until its table's last sync is over.
    Synced,
    /// The delay until its sector is in the SBox cache, and whether that has yet to be asked for.
    Sector,
    /// That sector arrives.
    SectorFilled,
    /// Its sync is over.
    Sync,
}

#[derive(Clone, Copy, Default)]
pub(super) struct Answer {
    pub(super) values: [u64; 2],
    /// The instruction behind a delay, which matters only to an observer.
    pub(super) on: u64,
}

impl Answer {
    #[inline(always)]
    pub(super) fn of(first: u64, second: u64) -> Self {
        Answer {
            values: [first, second],
            on: 0,
        }
    }

    #[inline(always)]
    fn until(event: Event, now: u64) -> Self {
        Answer {
            values: [event.cycle.saturating_sub(now), 0],
            on: event.sequence,
        }
    }

    /// The end of its delay.
    #[inline(always)]
    pub(super) fn after(self, now: u64) -> Event {
        Event {
            cycle: now + self.values[0],
            sequence: self.on,
        }
    }

    #[inline(always)]
    pub(super) fn is_yes(self) -> bool {
        self.values[0] != 0
    }
}

/// Each is its own place in this list.
pub(super) const PREDICTIONS: [Prediction; 3] =
    [Prediction::InTime, Prediction::OnDecode, Prediction::Wrong];

pub(super) fn table(access: &Access) -> usize {
    match access.kind {
        AccessKind::TableLoad(table) | AccessKind::TableSync(table) => table.into(),
        _ => 0,
    }
}

impl Surroundings {
    /// `at` has the cycle `now`, and the instruction that asks.
    #[inline(always)]
    pub(super) fn answer(&mut self, ask: Ask, access: &Access, at: Event, other: u64) -> Answer {
        let (
            Access {
                address, length, ..
            },
            now,
        ) = (*access, at.cycle);
        let number = |number| Answer::of(number, 0);
        match ask {
            Ask::Kind => {
                let kind = match access.kind {
                    AccessKind::Load => 0,
                    AccessKind::Store => 1,
                    AccessKind::TableLoad(_) => 2,
                    AccessKind::TableSync(_) => 3,
                    AccessKind::Skipped => 4,
                };
                return Answer::of(kind, table(access) as u64);
            }
            Ask::IsSplit => {
                let end = address % self.word_bytes + u64::from(length);
                return number((end > self.word_bytes).into());
            }
            Ask::Supply if self.stores.may_supply(access, now) => {
                let supply = self.stores.supply(address, length, now);
                return Answer {
                    values: [supply.ready, supply.queued_until].map(|at| at.saturating_sub(now)),
                    on: supply.sequence,
                };
            }
            Ask::Supply => {}
            Ask::Cache => return number(self.data(access, now, other) - now),
            Ask::Stored => self.stores.add(address, length, now, at.sequence),
            Ask::Committed => self.stores.commit(now),
            Ask::Admission => return number(self.access_queue.admits(now) - now),
            Ask::Conflict => {
                let leaves = self.access_queue.conflict(access, now);
                return Answer::until(leaves.unwrap_or_default(), now);
            }
            Ask::Enqueue => return number(self.access_queue.start(now, other) - now),
            Ask::QueuedStore => self.access_queue.add_store(access, now, at.sequence),
            Ask::PendingStore => self.pending_stores.add(access, now),
            Ask::IsRefused => return number(self.pending_stores.refuses(access, now).into()),
            Ask::Synced => return Answer::until(self.table_synced[table(access)], now),
            Ask::Sector => match self.tables[table(access)].look_up(address) {
                Some(arrives) => return number(arrives.saturating_sub(now)),
                None => {
                    self.counters.sbox_misses += 1;
                    return Answer::of(0, 1);
                }
            },
            Ask::SectorFilled => self.tables[table(access)].fill(address, now),
            Ask::Sync => {
                self.table_synced[table(access)] = at;
                if let Some(cache) = self.tables.get_mut(table(access)) {
                    cache.flush();
                }
            }
        }
        Answer::default()
    }

    /// The cycle from which an access's line is in the cache.
    #[inline(always)]
    pub(super) fn data(&mut self, access: &Access, now: u64, floor: u64) -> u64 {
        let counters = &mut self.counters;
        (self.hierarchy).data(access, now, Shared { floor, counters })
    }

    /// The delay until the code at `address` is in the cache.
    #[inline(always)]
    pub(super) fn fetch(&mut self, address: u64, now: u64) -> Answer {
        let (floor, counters) = (now, &mut self.counters);
        let arrives = (self.hierarchy).instruction(address, now, Shared { floor, counters });
        Answer::of(arrives - now, 0)
    }

    /// The prediction's place in [`PREDICTIONS`], and whether the branch was taken.
    #[inline(never)]
    pub(super) fn predict(&mut self, shape: &Shape, next: u64, fetched: u64, issue: u64) -> Answer {
        let control = shape.control.unwrap_or_default();
        let fall_through = shape.address + u64::from(shape.length);
        let prediction = self.predictor.predict(&Outcome {
            control,
            address: shape.address,
            fall_through,
            next,
            has_slack: issue > fetched + Timing::FRONT_END + 1,
            fetched,
        });
        self.counters.branches += 1;
        self.counters.mispredictions += u64::from(prediction == Prediction::Wrong);
        let taken = !control.conditional || next != fall_through;
        Answer::of(prediction as u64, taken.into())
    }
}

impl Pipeline {
    /// `timing` is that of the instruction so far.
    #[inline(always)]
    pub(super) fn ask(&mut self, ask: Ask, access: &Access, now: u64, timing: &Timing) -> Answer {
        self.ask_with(ask, access, [now, timing.fetch], timing.sequence)
    }
}
