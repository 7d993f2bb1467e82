//! A short wait without sleeping.

use std::time::{Duration, Instant};

/// About what it costs to put a thread to sleep and wake it. Under load the next batch comes
/// sooner than that, so neither side pays for the system calls.
const LIMIT: Duration = Duration::from_micros(40);

/// Yields the core until `ready`, or for at most [`LIMIT`] and `timeout`.
pub(crate) fn spin_until(timeout: Option<Duration>, ready: impl Fn() -> bool) {
    if ready() {
        return;
    }
    let (start, limit) = (
        Instant::now(),
        timeout.map_or(LIMIT, |timeout| timeout.min(LIMIT)),
    );
    while !ready() && start.elapsed() < limit {
        std::thread::yield_now();
    }
}
