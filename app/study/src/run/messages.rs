//! What the user is told when a program meets a limit or goes wrong.

use cyclesmith_sim::{Fault, Notice, Reason};

use super::{NO_SYMBOL, Program, isa};
use crate::Error;

pub(super) fn warning(notice: &Notice) -> String {
    match notice {
        Notice::UnknownCall(number) => {
            format!("system call {number} is not simulated, and returned ENOSYS")
        }
        Notice::Refused { path, writing } => {
            let verb = if *writing { "write" } else { "read" };
            format!("the program may not {verb} {path:?}; `--allow-{verb} PATH` lets it")
        }
        Notice::OutOfMemory => {
            "the program was refused memory: it has 1 GiB in all, code and stack included".into()
        }
        Notice::Signalled(6) => "the program aborted".into(),
        Notice::Signalled(signal) => {
            format!("the program sent itself signal {signal}, which ended it: handlers are not run")
        }
    }
}

pub(super) fn failure(program: &Program, fault: &Fault) -> Error {
    let advice = match fault.reason {
        Reason::InstructionLimit(_) => Some("`--max-instructions` raises it".into()),
        Reason::IllegalInstruction { bits, .. } => {
            isa::identify(&program.target, bits, fault.address)
        }
        _ => None,
    };
    let address = match fault.reason {
        Reason::NoCode { from } => from,
        _ => Some(fault.address),
    };
    let place = address
        .map(|address| program.locate(address))
        .filter(|(name, _)| *name != NO_SYMBOL);
    let place = place.map_or(String::new(), |(name, offset)| {
        format!("in {name}+{offset:#x}: ")
    });
    let advice = advice.map_or(String::new(), |advice| format!("; {advice}"));
    Error::Failed(format!("{place}{fault}{advice}"))
}
