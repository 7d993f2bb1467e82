//! An engine on the caller's thread.

use std::collections::VecDeque;
use std::time::{Duration, Instant};
use std::{fmt, iter};

use crate::config::MAX_WAIT;
use crate::execute::{FULL_LANES, MAX_BATCH, execute, runs_in_lanes};
use crate::keystore::Keystore;
use crate::{Completion, Key, Request, SessionId};

/// An engine with no worker, for an event loop: submit what each turn brings, and then flush or poll.
/// Completions come in the order of their requests. Dropping it drops the requests that it holds.
///
/// ```
/// use cyclesmith_engine::crypto::{Hash, Hmac};
/// use cyclesmith_engine::{Key, LocalEngine, Request};
///
/// let mut engine = LocalEngine::new();
/// let session = engine.create_session(Key::Hmac(Hmac::new(Hash::Sha256, b"key")));
/// for tag in 0..10 {
///     engine.submit(Request::mac(tag, session, b"message".to_vec()));
/// }
/// let tags: Vec<u64> = engine.flush().map(|done| done.tag).collect();
/// assert_eq!(tags, Vec::from_iter(0..10));
/// ```
pub struct LocalEngine {
    keystore: Keystore,
    waiting: Vec<Request>,
    /// Those that have run, and not been received.
    done: VecDeque<Request>,
    max_wait: Duration,
    /// When the waiting requests were first polled.
    since: Option<Instant>,
}

impl LocalEngine {
    /// An engine whose [`LocalEngine::poll`] waits up to 50 µs for lanes to fill.
    pub fn new() -> Self {
        Self::with_max_wait(MAX_WAIT)
    }

    /// An engine whose [`LocalEngine::poll`] waits up to `max_wait` for lanes to fill.
    pub fn with_max_wait(max_wait: Duration) -> Self {
        Self {
            keystore: Keystore::default(),
            waiting: Vec::new(),
            done: VecDeque::new(),
            max_wait,
            since: None,
        }
    }

    /// Keeps `key` until its session is deleted.
    pub fn create_session(&mut self, key: Key) -> SessionId {
        let id = SessionId::new(None, true);
        self.keystore.insert(id, Box::new(key));
        id
    }

    /// Ends a session. Requests already submitted still run, and then its key is dropped.
    pub fn delete_session(&mut self, session: SessionId) {
        self.keystore.retire(session, self.waiting.len());
        if self.waiting.is_empty() {
            self.keystore.drop_retired();
        }
    }

    /// Keeps a request for the next flush or poll.
    #[inline(always)]
    pub fn submit(&mut self, request: Request) {
        match self.waiting.len() < self.waiting.capacity() {
            true => self.waiting.push(request),
            false => push_and_grow(&mut self.waiting, request.rebuilt()),
        }
    }

    /// Runs every request, and gives their completions. Any that you don't take come first the next time.
    #[inline]
    pub fn flush(&mut self) -> impl Iterator<Item = Completion> {
        self.run();
        self.completions()
    }

    /// As [`LocalEngine::flush`], but leaves the requests to wait while there are too few to fill the lanes,
    /// until the [deadline](LocalEngine::deadline). Work that gains nothing from lanes causes no waiting.
    pub fn poll(&mut self) -> impl Iterator<Item = Completion> {
        let could_gain = self.waiting.len() < FULL_LANES
            && (self.waiting.iter()).any(|request| runs_in_lanes(&self.keystore, request));
        if !could_gain || self.since.get_or_insert_with(Instant::now).elapsed() >= self.max_wait {
            self.run();
        }
        self.completions()
    }

    /// When to poll again, if the last poll left requests waiting.
    pub fn deadline(&self) -> Option<Instant> {
        self.since?.checked_add(self.max_wait)
    }

    fn run(&mut self) {
        for (index, batch) in self.waiting.chunks_mut(MAX_BATCH).enumerate() {
            execute(&self.keystore, index * MAX_BATCH, batch);
            self.keystore.apply_keystreams(batch);
        }
        if self.done.is_empty() {
            let spare = Vec::from(std::mem::take(&mut self.done));
            self.done = std::mem::replace(&mut self.waiting, spare).into();
        } else {
            self.done.extend(self.waiting.drain(..));
        }
        self.keystore.drop_retired();
        self.since = None;
    }

    #[inline]
    fn completions(&mut self) -> impl Iterator<Item = Completion> {
        iter::from_fn(|| self.done.pop_front().map(Request::into_completion))
    }
}

#[cold]
#[inline(never)]
fn push_and_grow(requests: &mut Vec<Request>, request: Request) {
    requests.push(request);
}

impl Default for LocalEngine {
    fn default() -> Self {
        Self::new()
    }
}

impl fmt::Debug for LocalEngine {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "LocalEngine({} requests wait)", self.waiting.len())
    }
}
