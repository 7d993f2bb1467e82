//! Acts on a signal: runs its handler, or ends the program.

use super::{Action, DEFAULT, IGNORE, Sent, bit};
use crate::fault::{Fault, Reason};
use crate::process::errno::{Answer, GONE};
use crate::process::{Notice, Process};

const SIGILL: u64 = 4;
const SIGTRAP: u64 = 5;
const SIGBUS: u64 = 7;
const SIGSEGV: u64 = 11;

const USES_SIGNAL_STACK: u64 = 0x0800_0000;
const RESTARTS_CALLS: u64 = 0x1000_0000;
const NESTS: u64 = 0x4000_0000;
const RUNS_ONCE: u64 = 0x8000_0000;

/// `li a7, 139; ecall`, by which an unwinder knows a handler's frame.
const RETURN_CODE: [u32; 2] = [0x08b0_0893, 0x0000_0073];

impl Process<'_> {
    fn next_signal(&self) -> Option<u64> {
        let mask = self.thread().signals.mask;
        let signals = self.pending().map(|sent| sent.signal);
        (signals.filter(|&signal| mask & bit(signal) == 0 && !self.signals.ignores(signal))).min()
    }

    /// Whether the running thread has one to act on.
    pub(in crate::process) fn has_signal(&self) -> bool {
        self.next_signal().is_some()
    }

    pub(in crate::process) fn next_handler_restarts_calls(&self) -> bool {
        let action = self.next_signal().map(|signal| self.signals.action(signal));
        action.is_some_and(|action| action.flags & RESTARTS_CALLS != 0)
    }

    /// The signal that interrupted a call is taken under that call's mask.
    pub(in crate::process) fn end_call_with_signals(&mut self, was_interrupted: bool) {
        if was_interrupted {
            self.take_signals();
        }
        if let Some(mask) = self.thread_mut().signals.mask_after_call.take() {
            self.block_signals(mask);
        }
        self.take_signals();
    }

    /// Each handler's frame goes on top of the last, so the last to be taken runs first.
    pub(in crate::process) fn take_signals(&mut self) {
        while self.status.is_none()
            && let Some(sent) = self.take_pending(!self.thread().signals.mask)
        {
            let action = self.signals.action(sent.signal);
            if self.signals.ignores(sent.signal) {
                continue;
            }
            if action.handler == DEFAULT {
                self.die_of(sent.signal);
            } else if self.enter_handler(&sent, action).is_err() {
                self.die_of(SIGSEGV);
            }
        }
    }

    /// With the status that a shell would report.
    fn die_of(&mut self, signal: u64) {
        self.notice(Notice::Signalled(signal));
        self.status = Some(128 | signal as u8);
    }

    /// Gives the fault back unless a handler takes it.
    pub(in crate::process) fn signal_fault(&mut self, fault: Fault) -> Result<(), Fault> {
        let Some(sent) = self.signal_of(&fault) else {
            return Err(fault);
        };
        let action = self.signals.action(sent.signal);
        let is_blocked = self.thread().signals.mask & bit(sent.signal) != 0;
        if is_blocked || [DEFAULT, IGNORE].contains(&action.handler) || self.simulator.has_shadow()
        {
            return Err(fault);
        }
        self.simulator.hart_mut().jump(fault.address);
        if self.enter_handler(&sent, action).is_err() {
            return Err(fault);
        }
        if sent.signal == SIGILL {
            self.signals.illegal = Some(fault);
        }
        Ok(())
    }

    /// `None` if it is no fault of the program's but the simulator giving up.
    fn signal_of(&self, fault: &Fault) -> Option<Sent> {
        let refused = |address: u64| {
            let is_mapped = self.space.is_mapped(&(address..address.saturating_add(1)));
            (SIGSEGV, 1 + i32::from(is_mapped), address)
        };
        let memory = self.simulator.memory();
        let (signal, code, origin) = match &fault.reason {
            &Reason::BadLoad { address, length } => {
                refused(memory.first_refused(address, length, false))
            }
            &Reason::BadStore { address, length } => {
                refused(memory.first_refused(address, length, true))
            }
            Reason::NoCode { .. } => refused(fault.address),
            reason if reason.is_illegal_instruction() => (SIGILL, 1, fault.address),
            Reason::Trap(name) if name == "breakpoint" => (SIGTRAP, 1, fault.address),
            Reason::Trap(name) if name == "misaligned atomic access" => (SIGBUS, 1, fault.address),
            _ => return None,
        };
        Some(Sent {
            signal,
            code,
            origin,
            value: 0,
        })
    }

    fn enter_handler(&mut self, sent: &Sent, action: Action) -> Answer<()> {
        if self.simulator.has_shadow() {
            self.stopped_by = Some(Reason::BeyondShadow("handles a signal"));
        }
        let return_code = match self.signals.return_code {
            Some(address) => address,
            None => self.map_code(RETURN_CODE.map(u32::to_le_bytes).as_flattened())?,
        };
        self.signals.return_code = Some(return_code);
        let (pointer, signals) = (self.stack_pointer(), &mut self.thread_mut().signals);
        let (start, size) = signals.stack;
        let moves =
            action.flags & USES_SIGNAL_STACK != 0 && size > 0 && !signals.stack_holds(pointer);
        let (mask, outer_mask) = (signals.mask, signals.mask_after_call.take());
        let top = if moves {
            start.wrapping_add(size)
        } else {
            pointer
        };
        let frame = self.push_frame(top, sent, outer_mask.unwrap_or(mask))?;
        if moves {
            // The meter tells calls by the stack pointer, so it can't follow to another stack.
            self.thread_mut().signals.outer_call = self.simulator.hart_mut().swap_call(None);
        }
        let [first, second, third, ..] = self.abi.arguments;
        for (register, value) in [
            (self.abi.stack_pointer, frame.details),
            (self.abi.link_registers[0].into(), return_code),
            (first, sent.signal),
            (second, frame.details),
            (third, frame.context),
        ] {
            self.simulator.set_register(register, value.into());
        }
        self.simulator.hart_mut().jump(action.handler);
        let own = if action.flags & NESTS == 0 {
            bit(sent.signal)
        } else {
            0
        };
        self.block_signals(mask | action.mask | own);
        if action.flags & RUNS_ONCE != 0 {
            self.signals.actions.remove(&sent.signal);
        }
        Ok(())
    }

    /// `sigreturn`, whose result is whatever its register held before the signal.
    pub(in crate::process) fn return_from_handler(&mut self) -> Answer {
        let Ok(mask) = self.pop_frame(self.stack_pointer()) else {
            self.die_of(SIGSEGV);
            return Err(GONE);
        };
        self.block_signals(mask);
        let (pointer, signals) = (self.stack_pointer(), &mut self.thread_mut().signals);
        if !signals.stack_holds(pointer)
            && let Some(call) = signals.outer_call.take()
        {
            self.simulator.hart_mut().swap_call(Some(call));
        }
        Ok(self.simulator.register(self.abi.result) as u64)
    }
}
