//! The queue of completions, and the count of requests in flight that bounds every queue.

use std::collections::VecDeque;
use std::sync::Mutex;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::task::Poll;

use event_listener::Event;

use crate::{Completion, lock};

pub(crate) struct Completions {
    state: Mutex<State>,
    /// Requests that may still be accepted. One is taken at submission and given back on receipt,
    /// so a worker never has to wait for room.
    room: AtomicUsize,
    pub(crate) room_made: Event,
    pub(crate) arrived: Event,
}

struct State {
    queue: VecDeque<Completion>,
    workers: usize,
}

impl Completions {
    pub(crate) fn new(capacity: usize, workers: usize) -> Self {
        Self {
            state: Mutex::new(State {
                queue: VecDeque::new(),
                workers,
            }),
            room: AtomicUsize::new(capacity),
            room_made: Event::new(),
            arrived: Event::new(),
        }
    }

    /// Takes room for up to `wanted` requests, and returns for how many.
    #[inline]
    pub(crate) fn reserve(&self, wanted: usize) -> usize {
        let taken = self
            .room
            .fetch_update(Ordering::SeqCst, Ordering::SeqCst, |room| {
                (room > 0).then(|| room.saturating_sub(wanted))
            });
        taken.map_or(0, |room| room.min(wanted))
    }

    pub(crate) fn release(&self, count: usize) {
        self.room.fetch_add(count, Ordering::SeqCst);
        self.room_made.notify(usize::MAX);
    }

    pub(crate) fn publish(&self, completions: impl Iterator<Item = Completion>) {
        lock(&self.state).queue.extend(completions);
        self.arrived.notify(usize::MAX);
    }

    pub(crate) fn worker_stopped(&self) {
        lock(&self.state).workers -= 1;
        self.arrived.notify(usize::MAX);
    }

    /// The next completion, or `None` once no more can come.
    pub(crate) fn poll_one(&self) -> Poll<Option<Completion>> {
        self.poll(|queue| (queue.pop_front(), 1))
    }

    /// Moves all completions to `into`, and returns how many: 0 once no more can come.
    pub(crate) fn poll_all(&self, into: &mut Vec<Completion>) -> Poll<usize> {
        self.poll(|queue| {
            let count = queue.len();
            into.extend(queue.drain(..));
            (count, count)
        })
    }

    /// `take` gets a queue that isn't empty, and also returns how many it took.
    fn poll<T: Default>(
        &self,
        take: impl FnOnce(&mut VecDeque<Completion>) -> (T, usize),
    ) -> Poll<T> {
        let mut state = lock(&self.state);
        if state.queue.is_empty() {
            return if state.workers == 0 {
                Poll::Ready(T::default())
            } else {
                Poll::Pending
            };
        }
        let (taken, count) = take(&mut state.queue);
        drop(state);
        self.release(count);
        Poll::Ready(taken)
    }
}
