//! Puts a signal in the queue of a thread or of the process, and takes it out again.

use super::{SIGNALS, Sent, bit};
use crate::process::Process;
use crate::process::errno::{Answer, EAGAIN, EINVAL, ESRCH};
use crate::process::threads::{Awaited, PROCESS, Thread, ThreadId};

const FIRST_REAL_TIME: u64 = 32;
const MOST_QUEUED: usize = 4096;

const SENT_BY_PROCESS: i32 = 0;
const SENT_BY_THREAD: i32 = -6;

impl Process<'_> {
    /// The thread that would take a signal now, if it is sent to this one or to any.
    pub(super) fn taker(&self, signal: u64, to: Option<ThreadId>) -> Option<ThreadId> {
        let takes = |thread: &Thread| {
            let asks = |on| matches!(on, Awaited::Signal(set) if set & bit(signal) != 0);
            thread.wait.is_some_and(|wait| asks(wait.on))
                || thread.signals.mask & bit(signal) == 0 && !self.signals.ignores(signal)
        };
        let mut all = self.threads.all.iter();
        let found = all.find(|&(&id, thread)| to.is_none_or(|to| to == id) && takes(thread));
        found.map(|(&id, _)| id)
    }

    pub(super) fn send(&mut self, sent: Sent, to: Option<ThreadId>) -> Answer {
        let taker = self.taker(sent.signal, to);
        let is_blocked = |id| {
            let thread = self.threads.all.get(&id);
            thread.is_some_and(|thread| thread.signals.mask & bit(sent.signal) != 0)
        };
        if taker.is_none()
            && self.signals.ignores(sent.signal)
            && !is_blocked(to.unwrap_or(PROCESS))
        {
            return Ok(0);
        }
        let queue = match taker.or(to) {
            Some(id) => &mut self.threads.all.get_mut(&id).ok_or(ESRCH)?.signals.pending,
            None => &mut self.signals.pending,
        };
        if sent.signal >= FIRST_REAL_TIME && queue.len() >= MOST_QUEUED {
            return Err(EAGAIN);
        }
        if sent.signal >= FIRST_REAL_TIME || queue.iter().all(|each| each.signal != sent.signal) {
            queue.push(sent);
        }
        taker.into_iter().for_each(|id| self.wake(id));
        Ok(0)
    }

    /// Sends the running thread a signal on the kernel's behalf.
    pub(in crate::process) fn raise(&mut self, signal: u64) {
        let sent = Sent::by_program(signal, SENT_BY_PROCESS);
        let _ = self.send(sent, Some(self.threads.current));
    }

    /// `kill` and its kin. `details` is the address of a `siginfo_t`.
    pub(in crate::process) fn kill(
        &mut self,
        process: u64,
        thread: Option<u64>,
        signal: u64,
        details: Option<u64>,
    ) -> Answer {
        if ![0, PROCESS].contains(&(process as i32).unsigned_abs().into()) {
            return Err(ESRCH);
        }
        let to = thread.map(|id| self.threads.named(id)).transpose()?;
        let sent = match (signal, details) {
            (0, _) => return Ok(0),
            _ if signal > SIGNALS => return Err(EINVAL),
            (_, Some(address)) => self.read_details(signal, address)?,
            _ if to.is_some() => Sent::by_program(signal, SENT_BY_THREAD),
            _ => Sent::by_program(signal, SENT_BY_PROCESS),
        };
        self.send(sent, to)
    }

    /// Those that the running thread could take.
    pub(super) fn pending(&self) -> impl Iterator<Item = &Sent> {
        (self.thread().signals.pending.iter()).chain(&self.signals.pending)
    }

    /// Removes the lowest of a set of signals, if one is pending.
    pub(super) fn take_pending(&mut self, set: u64) -> Option<Sent> {
        let signals = self.pending().map(|sent| sent.signal);
        let signal = signals.filter(|&signal| set & bit(signal) != 0).min()?;
        let own = &mut self.threads.get(self.threads.current).signals.pending;
        [own, &mut self.signals.pending]
            .into_iter()
            .find_map(|queue| {
                let place = queue.iter().position(|sent| sent.signal == signal)?;
                Some(queue.remove(place))
            })
    }
}
