//! What the search needs of a kernel or a program.

use std::ffi::OsStr;

use crate::Error;
use crate::sim::Target;
use crate::try_extension::uses::Use;

/// A checked run, as `try` makes it.
pub(super) struct Run {
    pub speedup: f64,
    /// Of the whole run, if only some functions are measured.
    pub program_speedup: Option<f64>,
    pub instructions: u64,
    /// Of the new instructions.
    pub uses: Vec<Use>,
    /// Whether secrets decide more addresses or branches than they did.
    pub exposes_more: bool,
    /// The assembly of its busiest straight code, without the new instructions and with them.
    pub hot_code: [Vec<String>; 2],
}

/// The new instructions of a target are those from number `first`.
pub(super) trait Work: Send + Sync {
    fn name(&self) -> &str;

    /// What is measured of it, as in `encrypt, 4096 bytes`.
    fn conditions(&self) -> String;

    /// What it runs on with no new instruction.
    fn base(&self) -> &Target;

    /// What `--isa` would say for that.
    fn isa(&self) -> Option<&OsStr>;

    /// With no new instruction.
    fn cycles(&self) -> u64;

    /// Its cycles, and the instructions that it used. It may be quicker to make than a run, and is then no faster.
    fn sample(&self, target: &Target, first: usize) -> Result<(u64, Vec<usize>), Error>;

    fn run(&self, target: &Target, first: usize) -> Result<Run, Error>;

    /// What a user should know of its figures.
    fn notes(&self) -> Vec<String> {
        Vec::new()
    }
}
