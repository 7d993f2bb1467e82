//! Runs a user's ELF program on a modelled machine.

pub use cyclesmith_sim::Streams;
use cyclesmith_sim::{Process, Reason, Simulator};
use cyclesmith_target::Target;

use super::Row;
use crate::Error;

/// A program, and how to run it.
pub struct Invocation<'a> {
    pub name: &'a str,
    pub file: &'a [u8],
    /// Those after the program's name.
    pub arguments: Vec<Vec<u8>>,
    /// Count only instructions.
    pub functional: bool,
    pub max_instructions: u64,
}

pub struct Finished {
    pub status: u8,
    pub row: Row,
    pub warnings: Vec<String>,
}

pub fn run(target: &Target, invocation: Invocation, streams: Streams) -> Result<Finished, Error> {
    let Invocation {
        name,
        file,
        mut arguments,
        functional,
        max_instructions,
    } = invocation;
    let simulator = if functional {
        Simulator::functional(target)
    } else {
        Simulator::timed(target)
    }?;
    arguments.insert(0, name.into());
    let mut process = Process::load(simulator, file, &arguments)
        .map_err(|error| Error::Failed(format!("{name} {error}")))?;
    let status = process
        .run(streams, max_instructions, &mut ())
        .map_err(|fault| match fault.reason {
            Reason::InstructionLimit(_) => {
                Error::Failed(format!("{fault}; `--max-instructions` raises it"))
            }
            _ => fault.into(),
        })?;
    let unknown = |number| format!("system call {number} is not simulated, and returned ENOSYS");
    Ok(Finished {
        status,
        row: Row::new(
            name,
            target,
            process.bytes_read(),
            &process.simulator().counters(),
            !functional,
        ),
        warnings: process.unknown_calls().map(unknown).collect(),
    })
}
