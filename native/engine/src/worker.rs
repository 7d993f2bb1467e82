//! A worker thread: it gathers requests until its lanes are full or time is up, and runs them.

use std::panic::{AssertUnwindSafe, catch_unwind};
use std::time::{Duration, Instant};

use crate::completions::Completions;
use crate::execute::{execute, runs_in_lanes};
use crate::inbox::{Inbox, Pile};
use crate::keystore::Keystore;
use crate::{Completion, Error};

/// Requests that are worth waiting for: the lanes of the widest kernels for AES and the hashes.
const FULL_LANES: usize = 16;

/// The most requests in a batch. More would fill lanes little better, and delay the first.
const MAX_BATCH: usize = 256;

/// Runs until the inbox is closed and empty.
pub(crate) fn run(inbox: &Inbox, completions: &Completions, max_wait: Duration) {
    let (mut keystore, mut pile) = (Keystore::default(), Pile::default());
    let mut open = true;
    while open {
        open = inbox.take(&mut pile, 1, None);
        loop {
            pile.created
                .drain(..)
                .for_each(|(id, key)| keystore.insert(id, key));
            let deadline = pile.since.and_then(|since| since.checked_add(max_wait));
            let missing = FULL_LANES.saturating_sub(pile.requests.len());
            let worth_waiting = missing > 0
                && pile
                    .requests
                    .iter()
                    .any(|request| runs_in_lanes(&keystore, request));
            if !open
                || !worth_waiting
                || deadline.is_some_and(|deadline| deadline <= Instant::now())
            {
                break;
            }
            open = inbox.take(&mut pile, missing, deadline);
        }
        work_through(&mut pile, &mut keystore, completions);
    }
    drop(keystore);
    completions.worker_stopped();
}

fn work_through(pile: &mut Pile, keystore: &mut Keystore, completions: &Completions) {
    pile.deleted
        .iter()
        .for_each(|&(id, position)| keystore.retire(id, position));
    let mut results = Vec::new();
    for (index, batch) in pile.requests.chunks_mut(MAX_BATCH).enumerate() {
        results.resize(batch.len(), Ok(()));
        if catch_unwind(AssertUnwindSafe(|| {
            execute(keystore, index * MAX_BATCH, batch, &mut results)
        }))
        .is_err()
        {
            results.fill(Err(Error::Internal));
            batch.iter_mut().for_each(|request| request.data.fill(0));
        }
        completions.publish(
            batch
                .iter_mut()
                .zip(results.drain(..))
                .map(|(request, result)| Completion {
                    tag: request.tag,
                    session: request.session,
                    result,
                    data: std::mem::take(&mut request.data),
                }),
        );
    }
    pile.requests.clear();
    pile.since = None;
    pile.deleted
        .drain(..)
        .for_each(|(id, _)| keystore.remove(id));
}
