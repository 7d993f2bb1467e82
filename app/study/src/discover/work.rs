//! What the search needs of a kernel or a program.

use crate::Error;
use crate::sim::Target;
use crate::try_extension::uses::Use;

/// A checked run, as `try` makes it.
pub(super) struct Run {
    pub cycles: u64,
    pub instructions: u64,
    /// Of the new instructions.
    pub uses: Vec<Use>,
    /// How many addresses a secret decided, and how many branches.
    pub exposure: [u64; 2],
    /// The assembly of the straight code in which most instructions ran.
    pub hot_code: Vec<String>,
}

/// The new instructions of a target are those from number `first`.
pub(super) trait Work: Send + Sync {
    fn name(&self) -> &str;

    /// With no new instruction.
    fn base(&self) -> &Run;

    /// Its cycles, and the instructions that it used. It may be quicker to make than a run, and is then no faster.
    fn sample(&self, target: &Target, first: usize) -> Result<(u64, Vec<usize>), Error>;

    fn run(&self, target: &Target, first: usize) -> Result<Run, Error>;
}
