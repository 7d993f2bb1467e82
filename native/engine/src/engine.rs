//! The handle that users hold.

use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::{Arc, PoisonError};
use std::task::Poll;
use std::thread::JoinHandle;
use std::time::Duration;
use std::{fmt, io};

use crossbeam_utils::sync::{ShardedLock, ShardedLockReadGuard, ShardedLockWriteGuard};

use crate::completions::Completions;
use crate::execute::{MAX_BATCH, execute};
use crate::inbox::Inbox;
use crate::keystore::{Keystore, MAX_WORKERS};
use crate::wait::{block, suspend};
use crate::{Completion, Config, Key, Refused, Request, SessionId, worker};

/// Worker threads, with bounded queues in front of them and behind. Share it between threads by
/// reference or in an `Arc`. Dropping it shuts it down, and drops the completions not yet received.
///
/// Only work that gains from lanes goes to a worker. GCM, ChaCha20, Ascon, XTS, CTR and ECB run in the call
/// that submits them, unless you [offload all](Config::offload_all).
///
/// A request counts against the [capacity](Config::capacity) until its completion is received. So a
/// thread that both submits and receives should use [`Engine::try_submit`], and receive when it is
/// refused.
///
/// ```
/// use cyclesmith_engine::crypto::{Hash, Hmac};
/// use cyclesmith_engine::{Config, Engine, Key, Request};
///
/// let engine = Engine::new(Config::default())?;
/// let session = engine.create_session(Key::Hmac(Hmac::new(Hash::Sha256, b"key")));
/// for tag in 0..10 {
///     engine.submit(Request::mac(tag, session, b"message".to_vec()))?;
/// }
/// engine.shutdown();
/// let tags: Vec<u64> = std::iter::from_fn(|| engine.receive()).map(|done| done.tag).collect();
/// assert_eq!(tags, Vec::from_iter(0..10));
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
pub struct Engine {
    pub(crate) shared: Arc<Shared>,
    /// The sessions that need no worker, until a shutdown. A caller holds it until its completions are queued.
    at_caller: ShardedLock<Option<Keystore>>,
    offloads_all: bool,
    sessions_created: AtomicUsize,
    threads: Vec<JoinHandle<()>>,
}

pub(crate) struct Shared {
    inboxes: Vec<Inbox>,
    pub(crate) completions: Completions,
}

impl Engine {
    /// Starts the workers. It fails if `config` is out of range or the system refuses a thread.
    pub fn new(config: Config) -> io::Result<Self> {
        if !(1..=MAX_WORKERS).contains(&config.workers) || config.capacity == 0 {
            let message = "an engine needs 1 to 4096 workers and a capacity of at least 1";
            return Err(io::Error::new(io::ErrorKind::InvalidInput, message));
        }
        let mut engine = Self {
            shared: Arc::new(Shared {
                inboxes: (0..config.workers).map(|_| Inbox::default()).collect(),
                completions: Completions::new(config.capacity, config.workers),
            }),
            at_caller: ShardedLock::new(Some(Keystore::default())),
            offloads_all: config.offloads_all,
            sessions_created: AtomicUsize::new(0),
            threads: Vec::new(),
        };
        for index in 0..config.workers {
            let shared = Arc::clone(&engine.shared);
            let work =
                move || worker::run(&shared.inboxes[index], &shared.completions, config.max_wait);
            let thread = std::thread::Builder::new()
                .name(format!("cyclesmith-{index}"))
                .spawn(work)?;
            engine.threads.push(thread);
        }
        Ok(engine)
    }

    /// Keeps `key` until its session is deleted. If it needs a worker, that one serves it for life, and workers
    /// take turns.
    pub fn create_session(&self, key: Key) -> SessionId {
        let (for_worker, for_caller) = match key {
            key if self.offloads_all => (Some(key), None),
            key if key.needs_no_worker() => (None, Some(key)),
            Key::Cbc(cipher) => (Some(Key::Cbc(cipher.clone())), Some(Key::Cbc(cipher))),
            key => (Some(key), None),
        };
        let turn =
            || self.sessions_created.fetch_add(1, Ordering::Relaxed) % self.shared.inboxes.len();
        let id = SessionId::new(for_worker.is_some().then(turn), for_caller.is_some());
        if let Some(key) = for_worker.map(Box::new) {
            self.inbox(id).change(|pile| pile.created.push((id, key)));
        }
        if let Some(key) = for_caller.map(Box::new)
            && let Some(keystore) = &mut *self.change_keys_at_caller()
        {
            keystore.insert(id, key);
        }
        id
    }

    /// Ends a session. Requests already accepted still run, and then its key is dropped; later ones
    /// fail with [`Error::UnknownSession`](crate::Error::UnknownSession).
    pub fn delete_session(&self, session: SessionId) {
        if session.worker().is_some() {
            (self.inbox(session)).change(|pile| pile.deleted.push((session, pile.requests.len())));
        }
        if session.is_at_caller()
            && let Some(keystore) = &mut *self.change_keys_at_caller()
        {
            keystore.retire(session, 0);
            keystore.drop_retired();
        }
    }

    /// Submits a request if there is room now.
    pub fn try_submit(&self, mut request: Request) -> Result<(), Refused> {
        let completions = &self.shared.completions;
        if request.session.worker().is_some() {
            match self.inbox(request.session).open() {
                None => return Err(Refused::ShutDown(request)),
                Some(_) if completions.reserve(1) == 0 => return Err(Refused::Full(request)),
                Some(mut slot) => slot.push(request),
            }
            return Ok(());
        }
        match &*self.keys_at_caller() {
            None => Err(Refused::ShutDown(request)),
            Some(_) if completions.reserve(1) == 0 => Err(Refused::Full(request)),
            Some(keystore) => {
                execute(keystore, 0, std::slice::from_mut(&mut request));
                completions.extend([request.into_completion()].into_iter());
                Ok(())
            }
        }
    }

    /// Submits a request, waiting for room. It is refused only after a shutdown.
    pub fn submit(&self, request: Request) -> Result<(), Refused> {
        let mut request = Some(request);
        block(&self.shared.completions.room_made, None, || {
            self.poll_submit(&mut request)
        })
        .unwrap_or(Ok(()))
    }

    /// As [`Engine::submit`]. If the future is dropped first, the request wasn't accepted.
    pub async fn submit_async(&self, request: Request) -> Result<(), Refused> {
        let mut request = Some(request);
        suspend(&self.shared.completions.room_made, || {
            self.poll_submit(&mut request)
        })
        .await
    }

    /// Submits as many from the front of `requests` as there is room for now, and returns how many.
    /// The others stay, as all do after a shutdown. This costs far less than a call for each.
    pub fn try_submit_many(&self, requests: &mut Vec<Request>) -> usize {
        // While this is held, no inbox closes.
        let Some(keystore) = &*self.keys_at_caller() else {
            return 0;
        };
        let completions = &self.shared.completions;
        let room = completions.reserve(requests.len());
        let is_ours = |request: &Request| request.session.worker().is_none();
        let mut theirs = requests
            .extract_if(..room, |request| !is_ours(request))
            .peekable();
        let mut ours = room;
        while let Some(session) = theirs.peek().map(|request| request.session) {
            let mut slot = self.inbox(session).open().expect("there was no shutdown");
            while let Some(request) =
                theirs.next_if(|next| next.session.worker() == session.worker())
            {
                slot.push(request);
                ours -= 1;
            }
        }
        drop(theirs);
        if ours > 0 {
            requests[..ours]
                .chunks_mut(MAX_BATCH)
                .for_each(|batch| execute(keystore, 0, batch));
            completions.extend(requests.drain(..ours).map(Request::into_completion));
        }
        room
    }

    /// The next completion, if there is one now.
    pub fn try_receive(&self) -> Option<Completion> {
        match self.shared.completions.poll_one() {
            Poll::Ready(completion) => completion,
            Poll::Pending => None,
        }
    }

    /// Waits for the next completion. `None` means that the engine is shut down and all have been
    /// received.
    pub fn receive(&self) -> Option<Completion> {
        self.receive_timeout(Duration::MAX)
    }

    /// As [`Engine::receive`], but `None` too after `timeout`.
    pub fn receive_timeout(&self, timeout: Duration) -> Option<Completion> {
        let completions = &self.shared.completions;
        completions.spin(Some(timeout));
        block(&completions.arrived, Some(timeout), || {
            completions.poll_one()
        })
        .flatten()
    }

    /// As [`Engine::receive`]. Dropping the future loses nothing.
    pub async fn receive_async(&self) -> Option<Completion> {
        suspend(&self.shared.completions.arrived, || {
            self.shared.completions.poll_one()
        })
        .await
    }

    /// Waits for a completion, appends all that there are to `completions`, and returns how many. 0
    /// means what `None` does for [`Engine::receive`].
    pub fn receive_many(&self, completions: &mut Vec<Completion>) -> usize {
        let queue = &self.shared.completions;
        queue.spin(None);
        block(&queue.arrived, None, || queue.poll_all(completions)).unwrap_or(0)
    }

    /// Refuses new requests, without waiting for the workers. They finish those that were accepted, drop
    /// their keys and stop; the completions can still be received.
    pub fn shutdown(&self) {
        *self.change_keys_at_caller() = None;
        self.shared.inboxes.iter().for_each(Inbox::close);
        self.shared.completions.room_made.notify(usize::MAX);
    }

    /// Another engine's session may name a worker that this one lacks; any can refuse it.
    #[inline]
    pub(crate) fn inbox(&self, session: SessionId) -> &Inbox {
        let inboxes = &self.shared.inboxes;
        inboxes
            .get(session.worker().unwrap_or(0))
            .unwrap_or(&inboxes[0])
    }

    pub(crate) fn keys_at_caller(&self) -> ShardedLockReadGuard<'_, Option<Keystore>> {
        self.at_caller
            .read()
            .unwrap_or_else(PoisonError::into_inner)
    }

    fn change_keys_at_caller(&self) -> ShardedLockWriteGuard<'_, Option<Keystore>> {
        self.at_caller
            .write()
            .unwrap_or_else(PoisonError::into_inner)
    }

    fn poll_submit(&self, request: &mut Option<Request>) -> Poll<Result<(), Refused>> {
        match request
            .take()
            .map_or(Ok(()), |request| self.try_submit(request))
        {
            Err(Refused::Full(returned)) => {
                *request = Some(returned);
                Poll::Pending
            }
            ended => Poll::Ready(ended),
        }
    }
}

impl Drop for Engine {
    fn drop(&mut self) {
        self.shutdown();
        for thread in self.threads.drain(..) {
            // A worker's panic has been printed already.
            let _ = thread.join();
        }
    }
}

impl fmt::Debug for Engine {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Engine({} workers)", self.shared.inboxes.len())
    }
}
