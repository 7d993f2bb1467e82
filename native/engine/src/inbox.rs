//! The queue in front of one worker.

use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::{Condvar, Mutex, MutexGuard, PoisonError};
use std::time::Instant;

use futures_channel::oneshot::Sender;

use crate::spin::spin_until;
use crate::{Completion, Key, Request, SessionId, lock};

/// Sessions that may wait to be created or deleted before the caller is held up.
const MAX_CHANGES: usize = 4096;

/// Work that a worker takes all at once.
#[derive(Default)]
pub(crate) struct Pile {
    pub(crate) created: Vec<(SessionId, Box<Key>)>,
    /// Each with the number of requests that came before it.
    pub(crate) deleted: Vec<(SessionId, usize)>,
    pub(crate) requests: Vec<Request>,
    /// For each request that is awaited, its position and the way to its task.
    pub(crate) awaited: Vec<(usize, Sender<Completion>)>,
    /// When the first request came.
    pub(crate) since: Option<Instant>,
}

impl Pile {
    fn changes(&self) -> usize {
        self.created.len() + self.deleted.len()
    }

    fn absorb(&mut self, later: &mut Self) {
        let earlier = self.requests.len();
        self.created.append(&mut later.created);
        self.deleted.extend(
            later
                .deleted
                .drain(..)
                .map(|(id, position)| (id, earlier + position)),
        );
        self.awaited
            .extend((later.awaited.drain(..)).map(|(position, task)| (earlier + position, task)));
        self.since = self.since.or(later.since.take());
        self.requests.append(&mut later.requests);
    }
}

#[derive(Default)]
pub(crate) struct Inbox {
    state: Mutex<State>,
    /// How many requests seem to wait: a hint to spin on, without the lock.
    waiting: AtomicUsize,
    work_came: Condvar,
    pile_taken: Condvar,
}

#[derive(Default)]
struct State {
    pile: Pile,
    closed: bool,
    /// The requests that a sleeping worker waits for. Waking costs a system call, so it is done once.
    awaited: Option<usize>,
}

/// An inbox that is open, locked for adding requests.
pub(crate) struct Slot<'a> {
    inbox: &'a Inbox,
    state: MutexGuard<'a, State>,
}

impl Slot<'_> {
    #[inline]
    pub(crate) fn push(&mut self, request: Request) {
        self.state.pile.since.get_or_insert_with(Instant::now);
        self.state.pile.requests.push(request);
    }

    pub(crate) fn push_awaited(&mut self, request: Request, task: Sender<Completion>) {
        let pile = &mut self.state.pile;
        pile.awaited.push((pile.requests.len(), task));
        self.push(request);
    }
}

impl Drop for Slot<'_> {
    fn drop(&mut self) {
        let count = self.state.pile.requests.len();
        self.inbox.waiting.store(count, Ordering::Relaxed);
        if self
            .state
            .awaited
            .take_if(|awaited| count >= *awaited)
            .is_some()
        {
            self.inbox.work_came.notify_one();
        }
    }
}

impl Inbox {
    #[inline]
    pub(crate) fn open(&self) -> Option<Slot<'_>> {
        let state = lock(&self.state);
        (!state.closed).then(|| Slot { inbox: self, state })
    }

    /// Queues a change of sessions. The worker never blocks on its output, so any wait is short.
    pub(crate) fn change(&self, change: impl FnOnce(&mut Pile)) {
        let crowded = |state: &mut State| state.pile.changes() >= MAX_CHANGES && !state.closed;
        let mut state = self
            .pile_taken
            .wait_while(lock(&self.state), crowded)
            .unwrap_or_else(PoisonError::into_inner);
        if !state.closed {
            change(&mut state.pile);
            if state.awaited.take().is_some() {
                self.work_came.notify_one();
            }
        }
    }

    pub(crate) fn close(&self) {
        lock(&self.state).closed = true;
        self.work_came.notify_one();
        self.pile_taken.notify_all();
    }

    /// Waits a little for what [`Inbox::take`] does, without sleeping.
    pub(crate) fn spin(&self, wanted: usize, deadline: Option<Instant>) {
        spin_until(
            deadline.map(|deadline| deadline.saturating_duration_since(Instant::now())),
            || self.waiting.load(Ordering::Relaxed) >= wanted,
        );
    }

    /// Moves what has come to `pile`, first waiting for `wanted` requests, a change of sessions or
    /// `deadline`. Returns false once the inbox is closed, after which nothing more can come.
    /// `spare` is empty, before and after.
    pub(crate) fn take(
        &self,
        pile: &mut Pile,
        spare: &mut Pile,
        wanted: usize,
        deadline: Option<Instant>,
    ) -> bool {
        let left = |deadline: Instant| deadline.checked_duration_since(Instant::now());
        let mut state = lock(&self.state);
        while state.pile.requests.len() < wanted && state.pile.changes() == 0 && !state.closed {
            state.awaited = Some(wanted);
            state = match deadline.map(left) {
                None => self
                    .work_came
                    .wait(state)
                    .unwrap_or_else(PoisonError::into_inner),
                Some(Some(left)) => {
                    self.work_came
                        .wait_timeout(state, left)
                        .unwrap_or_else(PoisonError::into_inner)
                        .0
                }
                Some(None) => break,
            };
        }
        state.awaited = None;
        self.waiting.store(0, Ordering::Relaxed);
        if state.pile.changes() >= MAX_CHANGES {
            self.pile_taken.notify_all();
        }
        std::mem::swap(spare, &mut state.pile);
        let open = !state.closed;
        drop(state);
        // One straight copy fetches another core's lines many at a time; reading them in use doesn't.
        pile.absorb(spare);
        open
    }
}
