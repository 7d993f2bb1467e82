//! Executes machine code for a [`Target`](cyclesmith_target::Target), and counts its cycles.
//!
//! A [`Hart`] runs code on a [`Memory`], which other harts may share. A [`Simulator`] is one hart with
//! a memory of its own, and a [`Process`] puts Linux, or a bare board, around that.
//!
//! This crate is internal to Cyclesmith: its interface may change in any release.

mod counters;
mod critical_path;
mod execute;
mod fast_paths;
mod fault;
mod float;
mod hart;
mod memory;
mod observer;
mod process;
mod record;
mod shadow;
mod simulator;
mod skipping;
mod tally;
mod timing;

pub use counters::Counters;
pub use critical_path::{Link, critical_path};
pub use fast_paths::{FastPaths, Policy, Savings};
pub use fault::{Fault, Reason};
pub use hart::{Hart, Pause};
pub use memory::{Change, Memory, Permissions};
pub use observer::Observer;
pub use process::{
    Board, ElfError, Linux, Notice, Process, Program, SEMIHOSTING_CALL, Sandbox, Streams, Symbol,
};
pub use record::{Access, AccessKind, Cause, RegisterValue, Retired, Timing, Wait};
pub use shadow::{Executed, Shadow};
pub use simulator::Simulator;
pub use skipping::{Skip, Skipped};
pub use tally::Tally;
pub use timing::Recording;
