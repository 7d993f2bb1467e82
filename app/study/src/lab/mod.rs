//! Studies on modelled machines.

mod build;
pub mod catalog;
pub mod extension;
pub mod hardware;
mod job;
mod kernel;
mod machines;
mod native;
pub mod program;
mod rounds;
mod row;
mod sample;
pub mod speedup;

use cyclesmith_lang::Diagnostic;
pub use cyclesmith_sim::Counters;
use cyclesmith_sim::Fault;
pub use cyclesmith_target::{Machine, Target};

pub(crate) use self::build::Watcher;
pub use self::build::{Build, Run};
pub use self::job::{Job, MAX_BYTES, Message, Request};
pub use self::kernel::{Kernel, Subject};
pub use self::machines::add_simulated_rows;
pub use self::row::Row;
use crate::Error;

impl From<Diagnostic> for Error {
    /// A mistake in a file is bad data; one in a name or an override is a wrong call.
    fn from(diagnostic: Diagnostic) -> Self {
        let report = diagnostic.to_string();
        let text = report.strip_prefix("error: ").unwrap_or(&report).to_owned();
        match diagnostic.location() {
            Some(location) if location.source().name() != "--set" => Self::Failed(text),
            None if text.starts_with("can't read") => Self::Failed(text),
            _ => Self::Usage(text),
        }
    }
}

impl From<Fault> for Error {
    fn from(fault: Fault) -> Self {
        Self::Failed(fault.to_string())
    }
}

/// The target that `--machine`, `--isa` and each `--set` name.
pub fn target(machine: &str, isa: Option<&str>, overrides: &[String]) -> Result<Target, Error> {
    Ok(Target::load(machine, isa, overrides)?)
}
