//! The queue of completions, and the count of requests in flight that bounds every queue.

use std::collections::VecDeque;
use std::sync::Mutex;
use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering};
use std::task::Poll;
use std::time::Duration;

use event_listener::Event;

use crate::spin::spin_until;
use crate::{Completion, lock};

pub(crate) struct Completions {
    state: Mutex<State>,
    /// Whether the queue seems to hold anything: a hint to spin on, without the lock.
    stocked: AtomicBool,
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
            stocked: AtomicBool::new(false),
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

    /// Empties `completions` into the queue.
    pub(crate) fn publish(&self, completions: &mut VecDeque<Completion>) {
        let mut state = lock(&self.state);
        if state.queue.is_empty() {
            std::mem::swap(&mut state.queue, completions);
        } else {
            state.queue.append(completions);
        }
        drop(state);
        self.announce();
    }

    /// As [`Completions::publish`], for those that a caller ran itself.
    pub(crate) fn extend(&self, completions: impl Iterator<Item = Completion>) {
        lock(&self.state).queue.extend(completions);
        self.announce();
    }

    fn announce(&self) {
        self.stocked.store(true, Ordering::Relaxed);
        self.arrived.notify(usize::MAX);
    }

    /// Waits a little for a completion, without sleeping.
    pub(crate) fn spin(&self, timeout: Option<Duration>) {
        spin_until(timeout, || self.stocked.load(Ordering::Relaxed));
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
            if into.is_empty() {
                // Trading buffers holds the lock for no time at all.
                *into = std::mem::replace(queue, std::mem::take(into).into()).into();
            } else {
                into.extend(queue.drain(..));
            }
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
        self.stocked
            .store(!state.queue.is_empty(), Ordering::Relaxed);
        drop(state);
        self.release(count);
        Poll::Ready(taken)
    }
}
