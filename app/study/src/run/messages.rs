//! What the user is told when a program meets a limit or goes wrong.

use cyclesmith_lang::isa::vector::NO_SUCH_WIDTH;
use cyclesmith_sim::{Fault, Notice, Reason};

use super::{NO_SYMBOL, Program, System, illegal};
use crate::Error;

/// From 1 on.
const SIGNALS: &str =
    "HUP INT QUIT ILL TRAP ABRT BUS FPE KILL USR1 SEGV USR2 PIPE ALRM TERM STKFLT CHLD
    CONT STOP TSTP TTIN TTOU URG XCPU XFSZ VTALRM PROF WINCH IO PWR SYS";

pub(super) fn warning(program: &Program, notice: &Notice) -> String {
    match notice {
        Notice::Unsupported(what) => format!("{what} is not simulated, and failed"),
        Notice::Refused { path, writing } => {
            let verb = if *writing { "write" } else { "read" };
            format!("the program may not {verb} {path:?}; `--allow-{verb} PATH` lets it")
        }
        Notice::OutOfMemory => format!("the program was refused memory; {}", more_memory(program)),
        Notice::OutOfAddresses => {
            "the program was refused a mapping, which its address space has no room for".into()
        }
        Notice::Signalled(6) => "the program aborted".into(),
        Notice::Signalled(signal) => {
            let name = SIGNALS.split_whitespace().nth(*signal as usize - 1);
            let name = name.map_or(format!("signal {signal}"), |name| format!("SIG{name}"));
            format!("the program was ended by {name}")
        }
        Notice::Handled(fault) => {
            format!("the program's handler of SIGILL ran, since {}", failure(program, fault))
        }
        Notice::TooManyThreads(most) => {
            format!("the program was refused a thread: it can have {most} at once")
        }
        Notice::UnknownOperation(number) => {
            format!("semihosting operation {number:#x} is not simulated, and failed")
        }
        Notice::UnknownCommand(command) => {
            format!("{command:#x} was written to `tohost`, and is no command that is simulated")
        }
        Notice::Parked(address) => format!(
            "{}the program waits for ever at {address:#x}, so the run ends there; it gave no exit status",
            place(program, *address)
        ),
        Notice::InputEnded => {
            "the program was stopped, since it kept reading after its input ended: semihosting's `getchar` may never give `EOF`, so use `read(0, ...)` or a file".into()
        }
        Notice::HandlerStuck => "the program's trap handler never got past this fault".into(),
    }
}

fn more_memory(program: &Program) -> String {
    let size = match program.invocation.linux.memory {
        bytes if bytes.is_multiple_of(1 << 30) => format!("{} GiB", bytes >> 30),
        bytes => format!("{} MiB", bytes >> 20),
    };
    format!("it has {size} in all, and `--memory` gives it more")
}

/// A message's opening words, if a symbol covers the address.
fn place(program: &Program, address: u64) -> String {
    match program.locate(address) {
        (NO_SYMBOL, _) => String::new(),
        (name, offset) => format!("in {name}+{offset:#x}: "),
    }
}

pub(super) fn failure(program: &Program, fault: &Fault) -> Error {
    let is_bare = program.system == System::BareMetal;
    let advice = match fault.reason {
        Reason::InstructionLimit(_) => Some("`--max-instructions` raises it".into()),
        Reason::IllegalInstruction { bits, .. } => {
            illegal::identify(&program.target, bits, fault.address)
        }
        Reason::IllegalVectorUse(NO_SUCH_WIDTH) => fault
            .instruction
            .as_deref()
            .and_then(illegal::other_widths)
            .map(String::from),
        Reason::BadLoad { .. } | Reason::BadStore { .. } if is_bare => Some(
            "if the board has something there, name it with `--ram ADDRESS` or `--console ADDRESS`"
                .into(),
        ),
        Reason::OutOfMemory => Some(more_memory(program)),
        Reason::EnvironmentCall => Some("for a Linux program, pass `--system linux`".into()),
        _ => None,
    };
    let address = match fault.reason {
        Reason::NoCode { from } => from,
        _ => Some(fault.address),
    };
    let place = address.map_or(String::new(), |address| place(program, address));
    let advice = advice.map_or(String::new(), |advice| format!("; {advice}"));
    Error::Failed(format!("{place}{fault}{advice}"))
}
