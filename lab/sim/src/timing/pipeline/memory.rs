//! The back end for everything but plain register operations: loads, stores, tables and barriers.

use cyclesmith_target::machine::{AfterStore, MissBlocks};

use super::surroundings::Ask;
use super::{Cursor, Event, NO_UNIT, Pipeline, Plan, Stage};
use crate::record::{Access, AccessKind, Cause, Timing, Wait};
use crate::timing::reservations::Need;
use crate::timing::{REGISTER_NUMBERS, Shape};

/// An instruction on its way through its accesses.
pub(super) struct Progress {
    /// The issue slot, until some stage has taken it.
    slot: Need,
    issued: bool,
    /// When the addresses are known.
    pub(super) now: u64,
    /// The cycle in which it issues again, with everything behind it, if it has to.
    pub(super) replayed: Option<u64>,
}

/// Holds `now` back for an earlier instruction, which then is the critical predecessor.
#[inline(always)]
pub(super) fn wait<const TRACE: bool>(
    now: u64,
    event: Event,
    cause: Cause,
    timing: &mut Timing,
) -> u64 {
    if TRACE && event.cycle > now {
        timing.input_wait = Some(Wait {
            cause,
            on: event.sequence,
        });
        timing.ready = event.cycle;
        (timing.issue_delay, timing.unit_delay) = (0, 0);
    }
    now.max(event.cycle)
}

impl Pipeline {
    #[inline(always)]
    pub(super) fn execute_general<const TRACE: bool>(
        &mut self,
        cursor: &mut Cursor,
        shape: &Shape,
        plan: &Plan,
        accesses: &[Access],
        timing: &mut Timing,
    ) {
        for &source in shape.more.iter().flat_map(|more| &more.sources) {
            self.await_register::<TRACE>(source, timing);
        }
        let mut progress = Progress {
            slot: self.issue_slot,
            issued: false,
            now: timing.ready,
            replayed: None,
        };
        if shape.barrier {
            let all_done = Event {
                cycle: cursor.commit,
                sequence: cursor.sequence.wrapping_sub(1),
            };
            progress.now = wait::<TRACE>(progress.now, all_done, Cause::Barrier, timing);
        }
        if let Some(address) = plan.address {
            progress.now = self.pass::<TRACE>(address, progress.now, &mut progress, timing)
                + u64::from(address.latency);
        }
        let (mut queued, mut stores) = (false, false);
        let penalty = self.rules.misaligned_penalty;
        let is_split = |access| {
            self.ask(Ask::IsSplit, access, timing.fetch, timing)
                .is_yes()
        };
        let mut slower;
        let plan = if penalty > 0 && accesses.iter().any(is_split) {
            slower = *plan;
            slower.execute.latency += penalty;
            slower.execute.interval += penalty;
            &slower
        } else {
            plan
        };
        for access in accesses {
            let done = match access.kind {
                AccessKind::Load => {
                    queued = true;
                    self.load::<TRACE>(access, plan.execute, &mut progress, timing)
                }
                AccessKind::Store => {
                    (queued, stores) = (true, true);
                    self.store::<TRACE>(access, shape, plan, &mut progress, timing)
                }
                AccessKind::TableLoad(table) => {
                    self.table_load::<TRACE>(access, table, plan, &mut progress, timing)
                }
                AccessKind::TableSync(_) => {
                    self.table_sync::<TRACE>(access, plan.execute, &mut progress, timing)
                }
                AccessKind::Skipped => 0,
            };
            timing.complete = timing.complete.max(done);
        }
        if timing.complete == 0 {
            let start = self.pass::<TRACE>(plan.execute, progress.now, &mut progress, timing);
            timing.complete = start + u64::from(plan.execute.latency);
            if let Some(more) = &shape.more {
                self.use_state::<TRACE>(cursor, more, plan, timing);
            }
        }
        let first = plan.commits_first || (stores && self.rules.effects_commit_first);
        timing.commit = self.commit_slot(cursor, timing.complete, first);
        if stores {
            self.write_cache(accesses, plan.execute, timing);
        }
        if let Some(again) = progress.replayed {
            self.replay(cursor, again, timing);
        }
        if queued && let Some(entry) = self.queue.get_mut(self.queue_oldest) {
            *entry = Event {
                cycle: timing.commit,
                sequence: timing.sequence,
            };
            self.queue_oldest += 1;
            if self.queue_oldest == self.queue.len() {
                self.queue_oldest = 0;
            }
        }
        for &result in shape.more.iter().flat_map(|more| &more.results) {
            self.write_register::<TRACE>(result, timing);
        }
    }

    /// Starts one of an instruction's stages. The first of them is its issue.
    #[inline(always)]
    pub(super) fn pass<const TRACE: bool>(
        &mut self,
        stage: Stage,
        earliest: u64,
        progress: &mut Progress,
        timing: &mut Timing,
    ) -> u64 {
        let start = self.start::<TRACE>(progress.slot, stage, earliest, timing);
        if !progress.issued {
            (progress.issued, progress.slot, timing.issue) = (true, 0, start);
        }
        start
    }

    /// The cycle from which an access's line is in the cache.
    #[inline(always)]
    pub(super) fn data_cache(&mut self, access: &Access, now: u64, timing: &Timing) -> u64 {
        self.ask(Ask::Cache, access, now, timing).after(now).cycle
    }

    #[inline(always)]
    pub(super) fn read_cache<const TRACE: bool>(
        &mut self,
        access: &Access,
        port: Stage,
        start: u64,
        timing: &mut Timing,
    ) -> u64 {
        let arrives = self.data_cache(access, start, timing);
        if TRACE {
            timing.miss_delay = timing.miss_delay.max(arrives - start);
        }
        arrives + u64::from(port.latency)
    }

    #[inline(always)]
    fn load<const TRACE: bool>(
        &mut self,
        access: &Access,
        port: Stage,
        progress: &mut Progress,
        timing: &mut Timing,
    ) -> u64 {
        if self.may_block_loads() {
            return self.blocking_load::<TRACE>(access, port, progress, timing);
        }
        let supply = self.ask(Ask::Supply, access, progress.now, timing);
        let (data, queued_until) = (supply.after(progress.now), progress.now + supply.values[1]);
        let mut now = wait::<TRACE>(progress.now, data, Cause::StoreData, timing);
        now = wait::<TRACE>(now, self.store_addresses_known, Cause::Alias, timing);
        let start = self.pass::<TRACE>(port, now, progress, timing);
        if start < queued_until {
            return start + u64::from(port.latency);
        }
        self.read_cache::<TRACE>(access, port, start, timing)
    }

    #[inline(always)]
    fn store<const TRACE: bool>(
        &mut self,
        access: &Access,
        shape: &Shape,
        plan: &Plan,
        progress: &mut Progress,
        timing: &mut Timing,
    ) -> u64 {
        let mut address_known = progress.now;
        if self.in_order {
            address_known = self.store_in_order::<TRACE>(access, plan.execute, progress, timing);
        } else if !progress.issued {
            address_known = self.pass::<TRACE>(NO_UNIT, progress.now, progress, timing) + 1;
        }
        let sequence = timing.sequence;
        if self.loads_wait_for_addresses && address_known > self.store_addresses_known.cycle {
            self.store_addresses_known = Event {
                cycle: address_known,
                sequence,
            };
        }
        let data = usize::from(shape.store_data) % REGISTER_NUMBERS;
        // `complete` is not zero here if the same instruction loaded what it stores.
        let done =
            address_known.max(self.ready[data]).max(timing.complete) + u64::from(plan.store_delay);
        if TRACE && self.ready[data] > address_known {
            timing.late_data = Some(self.producers[data]);
        }
        self.note_store(
            access,
            Event {
                cycle: done,
                sequence,
            },
        );
        done
    }

    /// From `done`, later loads and table syncs can have its data.
    #[inline(always)]
    pub(super) fn note_store(&mut self, access: &Access, done: Event) {
        self.ask_with(Ask::Stored, access, [done.cycle; 2], done.sequence);
        if done.cycle > self.stores_done.cycle {
            self.stores_done = done;
        }
    }

    /// Whether the cache can make a load wait for an earlier store or miss.
    #[inline(always)]
    pub(super) fn may_block_loads(&self) -> bool {
        self.rules.after_store != AfterStore::Forward
            || self.rules.miss_blocks != MissBlocks::Nothing
    }

    /// Out of order, a store takes its port only as it commits. A miss holds up nothing but loads
    /// of that line.
    #[inline(always)]
    fn write_cache(&mut self, accesses: &[Access], port: Stage, timing: &mut Timing) {
        let mut stores = (accesses.iter()).filter(|access| access.kind == AccessKind::Store);
        for access in stores.clone() {
            if !self.in_order {
                timing.commit = self.start::<false>(0, port, timing.commit, timing);
            }
            if self.rules.after_store == AfterStore::Wait {
                self.ask(Ask::QueuedStore, access, timing.commit, timing);
            }
            self.data_cache(access, timing.commit, timing);
        }
        if let Some(any) = stores.next() {
            self.ask(Ask::Committed, any, timing.commit, timing);
        }
    }
}
