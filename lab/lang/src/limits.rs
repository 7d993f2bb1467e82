//! Bounds on what a file may ask for, so that no input exhausts time, memory or the stack.
//! `docs/ciphers/kernel-language.md` lists them.

pub(crate) const FILE_BYTES: usize = 4 << 20;
/// Depth of one expression or block, where each operator in a chain counts as a level.
pub(crate) const NESTING: usize = 256;
/// Depth of evaluation, through calls and constants.
pub(crate) const EVALUATION_DEPTH: usize = 1024;
pub(crate) const EVALUATION_STEPS: u64 = 30_000_000;
/// Run-time operations in one entry point, after inlining and unrolling.
pub(crate) const ENTRY_OPERATIONS: usize = 200_000;
/// Run-time loops and branches inside one another.
pub(crate) const CONTROL_DEPTH: usize = 32;
pub(crate) const MEANING_OPERATIONS: usize = 10_000;
pub(crate) const ARRAY_ELEMENTS: usize = 1 << 20;
pub(crate) const ARRAY_DIMENSIONS: usize = 8;
/// Values in a tuple or list, nested ones included.
pub(crate) const GROUP_VALUES: usize = 4096;
pub(crate) const MEMORY_BYTES: usize = 16 << 20;
pub(crate) const MODULES: usize = 256;
pub(crate) const ENTRIES: usize = 32;
pub(crate) const INSTRUCTIONS: usize = 8192;
pub(crate) const REGISTERS: usize = 256;
/// Room for `EVALUATION_DEPTH` levels in an unoptimised build. It counts against a cap on address space.
pub(crate) const STACK_BYTES: usize = 32 << 20;
