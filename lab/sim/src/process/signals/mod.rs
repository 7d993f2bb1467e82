//! Signals: what is to be done with each, and which are blocked.

mod delivery;
mod frame;
mod sending;
mod timers;

use std::collections::BTreeMap;

use self::timers::Timer;
use super::errno::{Answer, EAGAIN, EINVAL, ENOMEM, EPERM, ETIMEDOUT};
use super::system::USER;
use super::threads::{Awaited, PROCESS};
use super::{Notice, Process};
use crate::fault::Fault;
use crate::hart::Call;

pub(super) const SIGPIPE: u64 = 13;
const SIGNALS: u64 = 64;

/// SIGKILL and SIGSTOP.
const UNSTOPPABLE: u64 = bit(9) | bit(19);
/// SIGCHLD to SIGURG, and SIGWINCH. Nothing could continue a program, so those that would stop it are here.
const HARMLESS: u64 = (bit(24) - bit(17)) | bit(28);

const DEFAULT: u64 = 0;
const IGNORE: u64 = 1;

const ON_SIGNAL_STACK: u64 = 1;
const NO_SIGNAL_STACK: u64 = 2;
const LEAST_SIGNAL_STACK: u64 = 2048;

const fn bit(signal: u64) -> u64 {
    1 << (signal - 1)
}

#[derive(Clone, Copy, Default)]
struct Action {
    handler: u64,
    flags: u64,
    mask: u64,
}

/// A signal on its way, as `siginfo_t` describes it.
#[derive(Clone, Copy)]
struct Sent {
    signal: u64,
    code: i32,
    /// The sender and its user, a fault's address, or a timer and its overrun.
    origin: u64,
    value: u64,
}

impl Sent {
    fn by_program(signal: u64, code: i32) -> Self {
        Sent {
            signal,
            code,
            origin: USER << 32 | PROCESS,
            value: 0,
        }
    }
}

#[derive(Default)]
pub(super) struct Signals {
    actions: BTreeMap<u64, Action>,
    /// Those for the whole process, which every thread blocked when they came.
    pending: Vec<Sent>,
    timers: BTreeMap<u64, Timer>,
    /// The address of the code that handlers return to, once one has run.
    return_code: Option<u64>,
    /// The last illegal instruction that went to a handler.
    illegal: Option<Fault>,
}

#[derive(Default)]
pub(super) struct ThreadSignals {
    mask: u64,
    /// The thread's own mask, while a call waits under another.
    mask_after_call: Option<u64>,
    pending: Vec<Sent>,
    /// The start and the size of its stack for handlers.
    stack: (u64, u64),
    /// The call of the measured function that it left for that stack.
    outer_call: Option<Call>,
}

impl ThreadSignals {
    pub(super) fn inherited(&self) -> Self {
        ThreadSignals {
            mask: self.mask,
            ..ThreadSignals::default()
        }
    }

    fn stack_holds(&self, pointer: u64) -> bool {
        (1..=self.stack.1).contains(&pointer.wrapping_sub(self.stack.0))
    }

    /// As `stack_t`.
    fn describe_stack(&self, pointer: u64) -> [u64; 3] {
        let state = match self.stack {
            (_, 0) => NO_SIGNAL_STACK,
            _ if self.stack_holds(pointer) => ON_SIGNAL_STACK,
            _ => 0,
        };
        [self.stack.0, state, self.stack.1]
    }
}

impl Signals {
    fn action(&self, signal: u64) -> Action {
        self.actions.get(&signal).copied().unwrap_or_default()
    }

    fn ignores(&self, signal: u64) -> bool {
        match self.action(signal).handler {
            DEFAULT => HARMLESS & bit(signal) != 0,
            handler => handler == IGNORE,
        }
    }
}

impl Process<'_> {
    fn stack_pointer(&self) -> u64 {
        self.simulator.register(self.abi.stack_pointer) as u64
    }

    pub(super) fn set_action(&mut self, signal: u64, new: u64, old: u64) -> Answer {
        if !(1..=SIGNALS).contains(&signal) || new != 0 && UNSTOPPABLE & bit(signal) != 0 {
            return Err(EINVAL);
        }
        let (before, to_mask) = (self.signals.action(signal), 2 * self.long_bytes());
        if new != 0 {
            let ([handler, flags], [mask]) = (self.longs(new)?, self.words(new + to_mask)?);
            let action = Action {
                handler,
                flags,
                mask,
            };
            self.signals.actions.insert(signal, action);
        }
        if new != 0 && self.signals.ignores(signal) {
            let threads = self.threads.all.values_mut();
            let queues = threads.map(|thread| &mut thread.signals.pending);
            for queue in queues.chain([&mut self.signals.pending]) {
                queue.retain(|sent| sent.signal != signal);
            }
        }
        if old != 0 {
            self.put_longs(old, &[before.handler, before.flags])?;
            self.put_words(old + to_mask, &[before.mask])?;
        }
        Ok(0)
    }

    fn block_signals(&mut self, mask: u64) {
        self.thread_mut().signals.mask = mask & !UNSTOPPABLE;
    }

    pub(super) fn set_mask(&mut self, how: u64, new: u64, old: u64) -> Answer {
        let before = self.thread().signals.mask;
        if new != 0 {
            let [set] = self.words(new)?;
            let masks = [before | set, before & !set, set];
            self.block_signals(*masks.get(how as usize).ok_or(EINVAL)?);
        }
        self.offer_words(old, &[before])
    }

    /// Blocks the set at `address`, if there is one, until the running call ends.
    pub(super) fn mask_during_call(&mut self, address: u64) -> Answer<()> {
        if address != 0 {
            let ([mask], signals) = (self.words(address)?, &mut self.thread_mut().signals);
            signals.mask_after_call.get_or_insert(signals.mask);
            self.block_signals(mask);
        }
        Ok(())
    }

    pub(super) fn list_pending(&mut self, address: u64) -> Answer {
        let set = self.pending().fold(0, |set, sent| set | bit(sent.signal));
        self.put_words(address, &[set & self.thread().signals.mask])
    }

    /// `sigsuspend`.
    pub(super) fn await_handler(&mut self, mask: u64) -> Answer {
        self.mask_during_call(mask)?;
        self.wait(Awaited::Signal(0), None)
    }

    /// `sigtimedwait`.
    pub(super) fn await_signal(&mut self, set: u64, details: u64, timeout: u64) -> Answer {
        let set = self.words::<1>(set)?[0] & !UNSTOPPABLE;
        let until = self.deadline(self.optional_time(timeout)?);
        let Some(sent) = self.take_pending(set) else {
            let answer = self.wait(Awaited::Signal(set), until);
            return answer.map_err(|error| if error == ETIMEDOUT { EAGAIN } else { error });
        };
        if details != 0 {
            self.put_details(details, &sent)?;
        }
        Ok(sent.signal)
    }

    pub(super) fn set_signal_stack(&mut self, new: u64, old: u64) -> Answer {
        let before = self.thread().signals.describe_stack(self.stack_pointer());
        if new != 0 {
            let [start, flags, size] = self.longs(new)?;
            self.thread_mut().signals.stack = match flags & NO_SIGNAL_STACK {
                _ if before[1] == ON_SIGNAL_STACK => return Err(EPERM),
                0 if size < LEAST_SIGNAL_STACK => return Err(ENOMEM),
                0 => (start, size),
                _ => (0, 0),
            };
        }
        self.offer_longs(old, &before)
    }

    /// A handler may have hidden the cause of a failure.
    pub(super) fn note_handled_fault(&mut self) {
        if let Some(fault) = self.signals.illegal.take() {
            self.notice(Notice::Handled(fault));
        }
    }
}
