//! A worker thread: it gathers requests until its lanes are full or time is up, and runs them.

use std::collections::VecDeque;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::time::{Duration, Instant};

use crate::completions::Completions;
use crate::execute::{execute, runs_in_lanes};
use crate::inbox::{Inbox, Pile};
use crate::keystore::Keystore;
use crate::{Completion, Error};

/// Requests that are worth waiting for: the lanes of the widest kernels for AES and the hashes.
const FULL_LANES: usize = 32;

/// The most requests in a batch. More would fill lanes little better, and delay the first.
const MAX_BATCH: usize = 128;

struct Worker<'a> {
    inbox: &'a Inbox,
    completions: &'a Completions,
    keystore: Keystore,
    pile: Pile,
    /// Empty buffers to trade for full ones, so that a lock is held only for a swap.
    spare_pile: Pile,
    outgoing: VecDeque<Completion>,
    /// These stay in this core's cache.
    results: Vec<Result<(), Error>>,
    done: VecDeque<Completion>,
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
        results: Vec::new(),
        done: VecDeque::new(),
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
        let Self {
            keystore,
            pile,
            results,
            ..
        } = self;
        for &(id, position) in &pile.deleted {
            keystore.retire(id, position);
        }
        for (index, batch) in pile.requests.chunks_mut(MAX_BATCH).enumerate() {
            results.resize(batch.len(), Ok(()));
            if catch_unwind(AssertUnwindSafe(|| {
                execute(keystore, index * MAX_BATCH, batch, results)
            }))
            .is_err()
            {
                results.fill(Err(Error::Internal));
                batch.iter_mut().for_each(|request| request.data.fill(0));
            }
            self.done.extend(
                batch
                    .iter_mut()
                    .zip(results.drain(..))
                    .map(|(request, result)| Completion {
                        tag: request.tag,
                        session: request.session,
                        result,
                        data: std::mem::take(&mut request.data),
                        key: request.made.take(),
                    }),
            );
            // As in the inbox, one straight copy is the fastest way to lines that another core had.
            self.outgoing.append(&mut self.done);
            self.completions.publish(&mut self.outgoing);
        }
        pile.requests.clear();
        pile.since = None;
        pile.deleted
            .drain(..)
            .for_each(|(id, _)| keystore.remove(id));
    }
}
