//! An engine's settings.

use std::time::Duration;

pub(crate) const MAX_WAIT: Duration = Duration::from_micros(50);

/// How an [`Engine`](crate::Engine) is sized.
///
/// ```
/// use std::time::Duration;
///
/// let config = cyclesmith_engine::Config::default().workers(2).max_wait(Duration::ZERO);
/// ```
#[derive(Clone, Debug)]
pub struct Config {
    pub(crate) workers: usize,
    pub(crate) capacity: usize,
    pub(crate) max_wait: Duration,
    pub(crate) offloads_all: bool,
}

impl Default for Config {
    fn default() -> Self {
        Self {
            workers: std::thread::available_parallelism().map_or(1, usize::from),
            capacity: 4096,
            max_wait: MAX_WAIT,
            offloads_all: false,
        }
    }
}

impl Config {
    /// The worker threads, from 1 to 4096. The default is one for each core.
    #[must_use]
    pub fn workers(mut self, count: usize) -> Self {
        self.workers = count;
        self
    }

    /// The most requests that may be accepted and not yet received, at least 1. The default is 4096.
    #[must_use]
    pub fn capacity(mut self, requests: usize) -> Self {
        self.capacity = requests;
        self
    }

    /// How long after a request's arrival a worker may still wait for others to fill its lanes,
    /// give or take the system's timer. The default is 50 µs. A worker that has only work that
    /// gains nothing from lanes never waits.
    #[must_use]
    pub fn max_wait(mut self, wait: Duration) -> Self {
        self.max_wait = wait;
        self
    }

    /// Gives the workers GCM, ChaCha20, Ascon, XTS, CTR and ECB too. By default those run on the thread that
    /// submits them, which costs less. Choose this to spread one thread's long messages over several cores.
    #[must_use]
    pub fn offload_all(mut self) -> Self {
        self.offloads_all = true;
        self
    }
}
