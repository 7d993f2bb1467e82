//! The handle that users hold.

use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::task::Poll;
use std::thread::JoinHandle;
use std::time::{Duration, Instant};
use std::{fmt, io};

use event_listener::{Event, Listener};

use crate::completions::Completions;
use crate::inbox::Inbox;
use crate::keystore::MAX_WORKERS;
use crate::{Completion, Config, Key, Refused, Request, SessionId, worker};

/// Worker threads, with bounded queues in front of them and behind. Share it between threads by
/// reference or in an `Arc`. Dropping it shuts it down, and drops the completions not yet received.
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
    shared: Arc<Shared>,
    sessions_created: AtomicUsize,
    threads: Vec<JoinHandle<()>>,
}

struct Shared {
    inboxes: Vec<Inbox>,
    completions: Completions,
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

    /// Gives `key` to a worker, which serves the session for as long as it lives. Workers take
    /// turns.
    pub fn create_session(&self, key: Key) -> SessionId {
        let turn = self.sessions_created.fetch_add(1, Ordering::Relaxed);
        let (id, key) = (
            SessionId::new(turn % self.shared.inboxes.len()),
            Box::new(key),
        );
        self.inbox(id).change(|pile| pile.created.push((id, key)));
        id
    }

    /// Ends a session. Requests already accepted still run, and then its key is dropped; later ones
    /// fail with [`Error::UnknownSession`](crate::Error::UnknownSession).
    pub fn delete_session(&self, session: SessionId) {
        self.inbox(session)
            .change(|pile| pile.deleted.push((session, pile.requests.len())));
    }

    /// Submits a request if there is room now.
    pub fn try_submit(&self, request: Request) -> Result<(), Refused> {
        let Some(mut slot) = self.inbox(request.session).open() else {
            return Err(Refused::ShutDown(request));
        };
        if self.shared.completions.reserve(1) == 0 {
            return Err(Refused::Full(request));
        }
        slot.push(request);
        Ok(())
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
        let room = self.shared.completions.reserve(requests.len());
        let mut refused = Vec::new();
        let mut accepted = requests.drain(..room).peekable();
        while let Some(request) = accepted.next() {
            let worker = request.session.worker();
            let Some(mut slot) = self.inbox(request.session).open() else {
                refused.push(request);
                continue;
            };
            slot.push(request);
            while let Some(request) = accepted.next_if(|next| next.session.worker() == worker) {
                slot.push(request);
            }
        }
        drop(accepted);
        let count = room - refused.len();
        if !refused.is_empty() {
            self.shared.completions.release(refused.len());
            requests.splice(..0, refused);
        }
        count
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

    /// Refuses new requests, without waiting. The workers finish those that were accepted, drop
    /// their keys and stop; the completions can still be received.
    pub fn shutdown(&self) {
        self.shared.inboxes.iter().for_each(Inbox::close);
        self.shared.completions.room_made.notify(usize::MAX);
    }

    /// Another engine's session may name a worker that this one lacks; any can refuse it.
    #[inline]
    fn inbox(&self, session: SessionId) -> &Inbox {
        self.shared
            .inboxes
            .get(session.worker())
            .unwrap_or(&self.shared.inboxes[0])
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

/// Polls until ready, sleeping on `event` between. It polls once more after each start of listening,
/// so that no notice is missed. `None` means that `timeout` passed.
fn block<T>(
    event: &Event,
    timeout: Option<Duration>,
    mut poll: impl FnMut() -> Poll<T>,
) -> Option<T> {
    let (mut listener, mut deadline) = (None, None);
    loop {
        if let Poll::Ready(value) = poll() {
            return Some(value);
        }
        let deadline = *deadline
            .get_or_insert_with(|| timeout.and_then(|timeout| Instant::now().checked_add(timeout)));
        match (listener.take(), deadline) {
            (None, _) => listener = Some(event.listen()),
            (Some(listener), None) => listener.wait(),
            (Some(listener), Some(deadline)) => listener.wait_deadline(deadline)?,
        }
    }
}

/// As [`block`], for a task.
async fn suspend<T>(event: &Event, mut poll: impl FnMut() -> Poll<T>) -> T {
    let mut listener = None;
    loop {
        if let Poll::Ready(value) = poll() {
            return value;
        }
        match listener.take() {
            None => listener = Some(event.listen()),
            Some(listener) => listener.await,
        }
    }
}
