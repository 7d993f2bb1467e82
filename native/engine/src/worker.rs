//! A worker thread: it gathers requests until its lanes are full or time is up, and runs them.

use std::collections::VecDeque;
use std::time::{Duration, Instant};

use crate::Completion;
use crate::completions::Completions;
use crate::execute::{FULL_LANES, MAX_BATCH, execute, runs_in_lanes};
use crate::inbox::{Inbox, Pile};
use crate::keystore::Keystore;

struct Worker<'a> {
    inbox: &'a Inbox,
    completions: &'a Completions,
    keystore: Keystore,
    pile: Pile,
    /// Empty buffers to trade for full ones, so that a lock is held only for a swap.
    spare_pile: Pile,
    outgoing: VecDeque<Completion>,
    /// This stays in this core's cache.
    done: VecDeque<Completion>,
    /// Whether tasks awaited the last requests. Their threads have other work for a core, so it doesn't spin.
    serves_tasks: bool,
}

/// Runs until the inbox is closed and empty.
pub(crate) fn run(inbox: &Inbox, completions: &Completions, max_wait: Duration) {
    let mut worker = Worker {
        inbox,
        completions,
        keystore: Keystore::default(),
        pile: Pile::default(),
        spare_pile: Pile::default(),
        outgoing: VecDeque::new(),
        done: VecDeque::new(),
        serves_tasks: false,
    };
    let mut open = true;
    while open {
        open = worker.gather(max_wait);
        worker.work();
    }
    drop(worker);
    completions.worker_stopped();
}

impl Worker<'_> {
    /// Waits for work, and then for more while that is worth it. Returns false once no more can come.
    fn gather(&mut self, max_wait: Duration) -> bool {
        let (mut wanted, mut deadline) = (1, None);
        loop {
            if !self.serves_tasks {
                self.inbox.spin(wanted, deadline);
            }
            let open = self
                .inbox
                .take(&mut self.pile, &mut self.spare_pile, wanted, deadline);
            for (id, key) in self.pile.created.drain(..) {
                self.keystore.insert(id, key);
            }
            let requests = &self.pile.requests;
            wanted = FULL_LANES.saturating_sub(requests.len());
            deadline = self
                .pile
                .since
                .and_then(|since| since.checked_add(max_wait));
            let worth_waiting = wanted > 0
                && requests
                    .iter()
                    .any(|request| runs_in_lanes(&self.keystore, request));
            if !open
                || !worth_waiting
                || deadline.is_some_and(|deadline| deadline <= Instant::now())
            {
                return open;
            }
        }
    }

    fn work(&mut self) {
        let Self { keystore, pile, .. } = self;
        for (id, position) in pile.deleted.drain(..) {
            keystore.retire(id, position);
        }
        self.serves_tasks = !pile.awaited.is_empty();
        let (mut awaited, mut requests) = (
            pile.awaited.drain(..).peekable(),
            VecDeque::from(std::mem::take(&mut pile.requests)),
        );
        for first in (0..requests.len()).step_by(MAX_BATCH) {
            let count = requests.len().min(MAX_BATCH);
            let batch = &mut requests.make_contiguous()[..count];
            execute(keystore, first, batch);
            keystore.apply_keystreams(batch);
            for (position, request) in (first..).zip(requests.drain(..count)) {
                match awaited.next_if(|(place, _)| *place == position) {
                    // It fails only if the future was dropped.
                    Some((_, task)) => drop(task.send(request.into_completion())),
                    None => self.done.push_back(request.into_completion()),
                }
            }
            if self.done.len() < count {
                self.completions.release(count - self.done.len());
            }
            if !self.done.is_empty() {
                // As in the inbox, one straight copy is the fastest way to lines that another core had.
                self.outgoing.append(&mut self.done);
                self.completions.publish(&mut self.outgoing);
            }
        }
        (pile.requests, pile.since) = (requests.into(), None);
        keystore.drop_retired();
    }
}
