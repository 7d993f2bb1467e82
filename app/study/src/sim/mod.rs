//! `sim` and `compile`: a kernel compiled for a target, and checked runs of it. The other studies of
//! modelled machines are made of these.

pub(crate) mod arguments;
mod build;
mod builder;
mod core;
pub(crate) mod job;
mod kernel;
mod library;
mod native;
mod race;
mod rerun;
mod rounds;
mod row;
mod rtl;
mod sample;

use std::ffi::OsStr;

pub use cyclesmith_compiler::Pass;
pub use cyclesmith_lang::kernel::COMPACT;
pub use cyclesmith_sim::Counters;
pub use cyclesmith_target::{Machine, Target};

pub(crate) use self::build::Watcher;
pub use self::build::{Build, Run};
pub(crate) use self::builder::{Builder, Built};
pub use self::core::RealCore;
pub use self::job::{Job, MAX_BYTES, Message, Request};
pub use self::kernel::{Kernel, Subject};
pub use self::library::library;
pub use self::row::Row;
use crate::Error;

/// The target that a built-in machine, an instruction set and overrides name.
pub fn target(machine: &str, isa: Option<&str>, overrides: &[String]) -> Result<Target, Error> {
    Ok(Target::load(machine, isa, overrides)?)
}

/// A kernel's code as text, as it stands after one of the compiler's passes.
pub fn print_after(subject: &Subject, target: &Target, pass: Pass) -> Result<String, Error> {
    let kernel = Kernel::load(subject, target)?;
    cyclesmith_compiler::print_after(&kernel.program, target, pass).map_err(Error::DoesNotFit)
}

/// What `--machine`, `--isa` and each `--set` say.
#[derive(Clone, Copy)]
pub struct TargetNames<'a> {
    pub machine: &'a OsStr,
    pub isa: Option<&'a OsStr>,
    pub overrides: &'a [String],
}

impl TargetNames<'_> {
    pub fn target(&self) -> Result<Target, Error> {
        Ok(Target::open(self.machine, self.isa, self.overrides)?)
    }

    pub(crate) fn machine(&self) -> Result<Machine, Error> {
        Ok(Machine::load(self.machine, self.overrides)?)
    }
}
