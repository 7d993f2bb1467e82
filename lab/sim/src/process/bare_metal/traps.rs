//! Turns a fault into a trap, through the state that `machine_mode.isa` declares.

use crate::fault::{Fault, Reason};
use crate::process::{Notice, Process};

const FETCH_FAULT: u64 = 1;
const ILLEGAL_INSTRUCTION: u64 = 2;
const BREAKPOINT: u64 = 3;
const MISALIGNED_LOAD: u64 = 4;
const LOAD_FAULT: u64 = 5;
const MISALIGNED_STORE: u64 = 6;
const STORE_FAULT: u64 = 7;
const MACHINE_CALL: u64 = 11;

const STATUS_MIE: u64 = 0x8;
const STATUS_MPIE: u64 = 0x80;

/// A handler that leaves `mepc` at the same fault this often in a row is going nowhere.
const MOST_REPEATS: u32 = 10_000;

#[derive(Default)]
pub(super) struct Traps {
    /// The latest fault outside the handler.
    open: Option<Fault>,
    repeats: u32,
}

/// `mcause` and `mtval`, unless it is no trap but the simulator giving up.
fn cause(process: &Process, fault: &Fault) -> Option<(u64, u64)> {
    let bits = process.instruction_bits(fault.address).unwrap_or(0);
    // Every atomic instruction but `lr` faults as a store.
    let updates = bits & 0x7f == 0x2f && bits >> 27 != 2;
    Some(match &fault.reason {
        Reason::NoCode { .. } => (FETCH_FAULT, fault.address),
        reason if reason.is_illegal_instruction() => (ILLEGAL_INSTRUCTION, bits.into()),
        Reason::BadLoad { address, .. } if !updates => (LOAD_FAULT, *address),
        Reason::BadLoad { address, .. } | Reason::BadStore { address, .. } => {
            (STORE_FAULT, *address)
        }
        Reason::EnvironmentCall => (MACHINE_CALL, 0),
        Reason::Trap(name) if name == "breakpoint" => (BREAKPOINT, fault.address),
        Reason::Trap(name) if name == "misaligned atomic access" => (
            if updates {
                MISALIGNED_STORE
            } else {
                MISALIGNED_LOAD
            },
            process.simulator.register(bits >> 15 & 31) as u64,
        ),
        _ => return None,
    })
}

impl Traps {
    /// Enters the program's handler, or gives the fault back if it has none.
    pub(super) fn take(&mut self, process: &mut Process, fault: Fault) -> Result<(), Fault> {
        let vector = process.read_state("mtvec");
        let Some((cause, value)) = cause(process, &fault).filter(|_| vector != 0) else {
            return Err(fault);
        };
        let address = fault.address;
        self.repeats = match process.read_state("mepc") == address {
            true => self.repeats + 1,
            false => 0,
        };
        if self.repeats == MOST_REPEATS {
            self.check_none_is_open(process)?;
            process.notice(Notice::HandlerStuck);
            return Err(fault);
        }
        if process.read_state("in_trap_handler") == 0 {
            self.open = Some(fault);
        }
        let status = process.read_state("mstatus");
        let status = status & !(STATUS_MPIE | STATUS_MIE) | (status & STATUS_MIE) << 4;
        for (name, value) in [
            ("mstatus", status),
            ("mepc", address),
            ("mcause", cause),
            ("mtval", value),
            ("in_trap_handler", 1),
        ] {
            if let Some(word) = process.simulator.hart_mut().state(name) {
                *word = value.into();
            }
        }
        process.simulator.hart_mut().jump(vector & !3);
        Ok(())
    }

    /// For a program that will get no further: gives the fault that its handler has not come back from.
    pub(super) fn check_none_is_open(&mut self, process: &mut Process) -> Result<(), Fault> {
        match self.open.take() {
            Some(fault) if process.read_state("in_trap_handler") != 0 => {
                process.notice(Notice::HandlerStuck);
                Err(fault)
            }
            _ => Ok(()),
        }
    }
}
