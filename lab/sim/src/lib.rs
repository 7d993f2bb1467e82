//! Executes machine code for a [`Target`](cyclesmith_target::Target), and counts its cycles.
//!
//! This crate is internal to Cyclesmith: its interface may change in any release.

#![forbid(unsafe_code)]

mod critical_path;
mod execute;
mod fault;
mod float;
mod memory;
mod meter;
mod process;
mod record;
mod simulator;
mod timing;

pub use critical_path::{Link, critical_path};
pub use fault::{Fault, Reason};
pub use memory::{Memory, Permissions};
pub use process::{ElfError, Notice, Process, Program, Sandbox, Streams, Symbol};
pub use record::{
    Access, AccessKind, Cause, Counters, Observer, RegisterValue, Retired, Timing, Wait,
};
pub use simulator::Simulator;
