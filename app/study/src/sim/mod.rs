//! `sim` and `compile`: a kernel compiled for a target, and checked runs of it. The other studies of
//! modelled machines are made of these.

mod build;
pub(crate) mod job;
mod kernel;
mod native;
mod rounds;
mod row;
mod rtl;
mod sample;

pub use cyclesmith_sim::Counters;
pub use cyclesmith_target::{Extension, Machine, Target};

pub(crate) use self::build::Watcher;
pub use self::build::{Build, Run};
pub use self::job::{Job, MAX_BYTES, Message, Request};
pub use self::kernel::{Kernel, Subject};
pub use self::row::Row;
use crate::Error;

/// The target that `--machine`, `--isa` and each `--set` name.
pub fn target(machine: &str, isa: Option<&str>, overrides: &[String]) -> Result<Target, Error> {
    Ok(Target::load(machine, isa, overrides)?)
}

/// The machine that `--machine` and each `--set` name.
pub fn machine(name: &str, overrides: &[String]) -> Result<Machine, Error> {
    Ok(Machine::load(name, overrides)?)
}

/// `[BASE+]EXTENSION+...`, over `over` or the machine's instruction set if it names no base.
pub fn extension(
    parts: &str,
    over: Option<&str>,
    machine: Option<&Machine>,
) -> Result<Extension, Error> {
    Ok(Extension::load(parts, over, machine)?)
}

/// C wrappers on `.insn`.
pub fn header(extension: &Extension) -> Result<String, Error> {
    Ok(cyclesmith_compiler::c_header(extension)?)
}
