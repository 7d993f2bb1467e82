//! What a real architecture needs beyond its descriptor: start-up code, and C wrappers.

pub(crate) mod alpha;
mod assembler;
pub(crate) mod header;
pub(crate) mod rv64;

use cyclesmith_lang::Diagnostic;
use cyclesmith_target::{Convention, Target};

pub(crate) fn convention(target: &Target) -> Result<&Convention, Diagnostic> {
    let isa = target.isa();
    target.descriptor().convention.as_ref().ok_or_else(|| {
        Diagnostic::new(format!(
            "`{}` has {} registers, and the compiler needs {}",
            isa.base,
            isa.register_files[0].names.len(),
            Convention::FEWEST_REGISTERS
        ))
    })
}
