//! The pipeline's state in a form that is the same whenever its future is.
//!
//! Cycles count from an origin, so early that nothing before it can hold anything up. Earlier ones
//! are all kept as the origin itself.

use cyclesmith_target::machine::Overwrite;

use super::super::{Event, Pipeline};
use crate::timing::keeper::{Keeper, Loader, Saver};

impl Pipeline {
    /// Fills `words` and gives their origin, unless the state is too large.
    pub(super) fn save_state(&mut self, words: &mut Vec<u16>) -> Option<u64> {
        let margin = u64::from(self.rules.target_delay) + 1;
        let fetched = self.fetch_queue.as_ref().map(|queue| queue.fetched);
        let origin = (self.cursor.fetch.saturating_sub(margin))
            .min(self.cursor.commit)
            .min(fetched.unwrap_or(u64::MAX));
        let mut saver = Saver::new(words, origin);
        self.keep(&mut saver);
        saver.has_all().then_some(origin)
    }

    pub(super) fn load_state(&mut self, words: &[u16], origin: u64) {
        self.keep(&mut Loader::new(words, origin));
    }

    /// Every field that timing an instruction changes is here or in the surroundings, unless only
    /// an observer or the vector unit reads it.
    fn keep(&mut self, keeper: &mut impl Keeper) {
        let (sequence, cursor) = (self.cursor.sequence, &mut self.cursor);
        keeper.cycles([&mut cursor.fetch, &mut cursor.issue, &mut cursor.commit]);
        keeper.address(&mut cursor.line);
        keeper.cycles(&mut self.ready[..self.registers]);
        if self.in_order && self.rules.overwrite == Overwrite::Commit {
            keeper.cycles(&mut self.committed[..self.registers]);
        }

        let (older, newer) =
            self.past[..=self.past_mask].split_at_mut(sequence as usize & self.past_mask);
        let (fetches, commits) = (
            self.fetch_width.distance as usize,
            self.window.distance.max(self.commit_width.distance) as usize,
        );
        let latest = older.iter_mut().rev().chain(newer.iter_mut().rev());
        keeper.cycles(latest.take(fetches).map(|past| &mut past.after_fetch));
        let latest = older.iter_mut().rev().chain(newer.iter_mut().rev());
        keeper.cycles(latest.take(commits).map(|past| &mut past.after_commit));

        self.queue
            .rotate_left(std::mem::take(&mut self.queue_oldest));
        let events = [&mut self.store_addresses_known, &mut self.stores_done];
        let events = self.queue.iter_mut().chain(events);
        keeper.cycles(events.map(|Event { cycle, .. }| cycle));
        keeper.cycles([&mut self.loads_go_on, &mut self.taken_in_cycle.0]);
        self.taken_in_cycle.1 = keeper.number(self.taken_in_cycle.1.into()) as u32;
        self.jumped = keeper.number(self.jumped.into()) != 0;
        self.product.keep(keeper, sequence);
        self.holds.keep(keeper, sequence);
        if let Some(queue) = &mut self.fetch_queue {
            queue.keep(keeper);
        }
        (self.reservations).keep(keeper, self.cursor.fetch..self.cursor.commit + 1);
    }
}
