//! Loads and stores on an in-order core, whose cache may make them wait or start again.

use cyclesmith_target::machine::{AfterStore, MissBlocks};

use super::memory::{Progress, wait};
use super::surroundings::Ask;
use super::{Cursor, Pipeline, Stage};
use crate::record::{Access, Cause, Timing, Wait};

impl Pipeline {
    /// A load on an in-order core whose cache can turn it away.
    pub(super) fn blocking_load<const TRACE: bool>(
        &mut self,
        access: &Access,
        port: Stage,
        progress: &mut Progress,
        timing: &mut Timing,
    ) -> u64 {
        let issue = self.issue_access::<TRACE>(access, port, progress, timing);
        let mut start = issue.max(self.loads_go_on);
        let after_store = self.rules.after_store;
        if after_store == AfterStore::Wait {
            let leaves = self.ask(Ask::Conflict, access, issue, timing).after(issue);
            start = wait::<TRACE>(start, leaves, Cause::StoreData, timing);
        }
        if after_store == AfterStore::Replay
            && self.ask(Ask::IsRefused, access, issue, timing).is_yes()
        {
            start = start.max(issue + u64::from(self.rules.replay_penalty));
            progress.replayed = Some(start);
            timing.unit_delay += start - issue;
        } else {
            start = self.enqueue(access, issue, start);
        }
        let done = self.read_cache::<TRACE>(access, port, start, timing);
        let hit = done - u64::from(port.latency);
        match self.rules.miss_blocks {
            // The next load can ask as the data of this one passes its last stage.
            MissBlocks::Loads if hit > start => self.loads_go_on = done - 1,
            MissBlocks::Everything if hit > start => progress.replayed = Some(hit),
            _ => {}
        }
        done
    }

    /// Only a core whose loads can wait has a queue.
    #[inline(always)]
    fn has_access_queue(&self) -> bool {
        self.rules.after_store == AfterStore::Wait || self.rules.miss_blocks == MissBlocks::Loads
    }

    #[inline(always)]
    fn enqueue(&mut self, access: &Access, issue: u64, earliest: u64) -> u64 {
        match self.has_access_queue() {
            true => {
                issue
                    + self
                        .ask_with(Ask::Enqueue, access, [issue, earliest], 0)
                        .values[0]
            }
            false => earliest,
        }
    }

    #[inline(always)]
    fn issue_access<const TRACE: bool>(
        &mut self,
        access: &Access,
        port: Stage,
        progress: &mut Progress,
        timing: &mut Timing,
    ) -> u64 {
        let delay = match self.has_access_queue() {
            true => {
                self.ask(Ask::Admission, access, progress.now, timing)
                    .values[0]
            }
            false => 0,
        };
        timing.unit_delay += delay;
        self.pass::<TRACE>(port, progress.now + delay, progress, timing)
    }

    /// Issues a store on an in-order core, and returns the cycle after it has started.
    #[inline(always)]
    pub(super) fn store_in_order<const TRACE: bool>(
        &mut self,
        access: &Access,
        port: Stage,
        progress: &mut Progress,
        timing: &mut Timing,
    ) -> u64 {
        let issue = self.issue_access::<TRACE>(access, port, progress, timing);
        let mut start = self.enqueue(access, issue, issue);
        if self.rules.miss_blocks == MissBlocks::Everything {
            let hit = self.data_cache(access, start, timing);
            timing.miss_delay = hit - start;
            progress.replayed = Some(hit).filter(|&hit| hit > start);
            start = hit;
        }
        match self.rules.after_store {
            AfterStore::Forward => {}
            AfterStore::Replay => {
                self.ask(Ask::PendingStore, access, start, timing);
            }
            // It takes a cycle to enter the queue of stores.
            AfterStore::Wait => start += 1,
        }
        start + 1
    }

    pub(super) fn replay(&mut self, cursor: &mut Cursor, again: u64, timing: &Timing) {
        let fetch = again - Timing::FRONT_END;
        cursor.fetch = fetch + 1;
        if let Some(queue) = &mut self.fetch_queue {
            queue.replay(fetch);
        }
        self.redirect = Some(Wait {
            cause: Cause::Replay,
            on: timing.sequence,
        });
    }
}
