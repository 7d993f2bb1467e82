//! Puts a thread to sleep in a system call, and wakes it. Each waking makes the call again, which
//! then ends or goes back to sleep.

use std::fmt;

use super::{Thread, ThreadId};
use crate::fault::{Fault, Reason};
use crate::process::Process;
use crate::process::calls::CALL_BYTES;
use crate::process::errno::{Answer, BLOCKED, EINTR, ETIMEDOUT, RESTART};

/// How often a thread looks for input that the host has yet to give, in nanoseconds.
const INPUT_NAP: u64 = 200_000_000;
const MOST_THREADS_NAMED: usize = 8;

#[derive(Clone, Copy, PartialEq, Eq)]
pub(in crate::process) enum Awaited {
    Futex {
        address: u64,
        bits: u32,
    },
    /// Another thread has woken it from a futex.
    Nothing,
    Time,
    /// A read or a write on a pipe or a counter.
    Transfer,
    Input,
    /// Any of several descriptors.
    Readiness {
        of_input: bool,
    },
    /// One of these signals, or any that has a handler.
    Signal(u64),
}

impl fmt::Display for Awaited {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Awaited::Futex { address, .. } => write!(f, "the futex at {address:#x}"),
            Awaited::Nothing | Awaited::Time => f.write_str("a time"),
            Awaited::Transfer => f.write_str("a pipe or an eventfd"),
            Awaited::Input | Awaited::Readiness { .. } => f.write_str("a descriptor"),
            Awaited::Signal(_) => f.write_str("a signal"),
        }
    }
}

#[derive(Clone, Copy)]
pub(in crate::process) struct Wait {
    pub(in crate::process) on: Awaited,
    /// In nanoseconds, as is `alarm`.
    until: Option<u64>,
    alarm: Option<u64>,
    /// Its place among all waits, by when they began.
    pub(super) order: u64,
}

impl Process<'_> {
    /// When a call's wait ends, if it may last this long from when the call was first made.
    pub(in crate::process) fn deadline(&self, length: Option<u64>) -> Option<u64> {
        match self.thread().wait {
            Some(wait) => wait.until,
            None => Some(self.now().saturating_add(length?)),
        }
    }

    /// What a call that can't go on is to answer. That is never a success.
    pub(in crate::process) fn wait(&mut self, on: Awaited, until: Option<u64>) -> Answer {
        let now = self.now();
        if until.is_some_and(|until| until <= now) {
            return Err(ETIMEDOUT);
        }
        if self.has_signal() {
            let is_read = matches!(on, Awaited::Transfer | Awaited::Input);
            let is_lock = matches!(on, Awaited::Futex { .. }) && until.is_none();
            return Err(if is_read || is_lock { RESTART } else { EINTR });
        }
        let needs_host = matches!(on, Awaited::Input | Awaited::Readiness { of_input: true });
        let nap = needs_host.then(|| now.saturating_add(INPUT_NAP));
        self.threads.waits_begun += 1;
        let order = (self.thread().wait).map_or(self.threads.waits_begun, |wait| wait.order);
        self.thread_mut().wait = Some(Wait {
            on,
            until,
            alarm: until.into_iter().chain(nap).min(),
            order,
        });
        Err(BLOCKED)
    }

    pub(in crate::process) fn fall_asleep(&mut self) {
        self.leave_core();
        let thread = self.thread_mut();
        thread.is_asleep = true;
        if let Some(alarm) = thread.wait.and_then(|wait| wait.alarm) {
            self.threads.alarms.insert((alarm, self.threads.current));
        }
    }

    /// Does nothing to a thread that is awake.
    pub(in crate::process) fn wake(&mut self, id: ThreadId) {
        let (now, thread) = (self.simulator.hart().clock().cycles, self.threads.get(id));
        if std::mem::take(&mut thread.is_asleep) {
            thread.ready_at = thread.ready_at.max(now);
            if let Some(alarm) = thread.wait.and_then(|wait| wait.alarm) {
                self.threads.alarms.remove(&(alarm, id));
            }
            self.threads.ready.push_back(id);
        }
    }

    /// The threads whose wait is of some kind, the longest first.
    pub(in crate::process) fn waiters(&self, wanted: impl Fn(Awaited) -> bool) -> Vec<ThreadId> {
        let waits = (self.threads.all.iter()).filter_map(|(&id, thread)| Some((id, thread.wait?)));
        let mut waits = Vec::from_iter(waits.filter(|(_, wait)| wanted(wait.on)));
        waits.sort_unstable_by_key(|(_, wait)| wait.order);
        waits.into_iter().map(|(id, _)| id).collect()
    }

    pub(super) fn wake_those_due(&mut self) {
        while let Some(&(due, id)) = self.threads.alarms.first()
            && due <= self.now()
        {
            self.wake(id);
        }
        self.fire_timers();
    }

    /// With every core idle, time passes and takes no cycles.
    pub(super) fn sleep_until_something_is_due(&mut self) -> Result<(), Fault> {
        let cores = &self.threads.cores;
        let latest = (0..cores.len()).max_by_key(|&core| cores[core].cycles);
        self.simulator.select(latest.unwrap_or(0));
        self.wake_those_due();
        if !self.threads.ready.is_empty() {
            return Ok(());
        }
        let alarm = self.threads.alarms.first().map(|(due, _)| due - self.now());
        let wait = alarm.into_iter().chain(self.time_to_next_waking_timer());
        let wait = wait.min().ok_or_else(|| self.deadlock())?;
        (self.simulator.harts_mut().iter_mut()).for_each(|hart| hart.sleep(wait));
        Ok(())
    }

    fn deadlock(&self) -> Fault {
        let all = &self.threads.all;
        let describe =
            |(id, thread): (_, &Thread)| Some(format!("thread {id} waits for {}", thread.wait?.on));
        let mut waits = Vec::from_iter(all.iter().filter_map(describe).take(MOST_THREADS_NAMED));
        if all.len() > waits.len() {
            waits.push(format!("and {} more wait", all.len() - waits.len()));
        }
        let first = all.values().find_map(|thread| thread.saved.as_ref());
        let address = first.map_or(0, |saved| saved.pc - CALL_BYTES);
        (self.simulator).fault(address, Reason::Deadlock(waits.join(", ")))
    }
}
