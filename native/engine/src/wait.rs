//! Waiting for an event, on a thread or in a task.

use std::task::Poll;
use std::time::{Duration, Instant};

use event_listener::{Event, Listener};

/// Polls until ready, sleeping on `event` between. It polls once more after each start of listening,
/// so that no notice is missed. `None` means that `timeout` passed.
pub(crate) fn block<T>(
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
pub(crate) async fn suspend<T>(event: &Event, mut poll: impl FnMut() -> Poll<T>) -> T {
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
