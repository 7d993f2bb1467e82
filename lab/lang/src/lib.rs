//! The kernel and instruction languages. Internal to Cyclesmith: no stable interface.
//!
//! [`kernel::load`] and [`isa::load`] turn text into checked descriptions, and
//! [`kernel::Interpreter`] runs a kernel. Nothing here reads a file: a [`Resolver`] does.

#![forbid(unsafe_code)]

mod diagnostic;
mod elaborate;
pub mod isa;
pub mod kernel;
mod limits;
pub mod ops;
mod syntax;

use std::sync::Arc;

pub use diagnostic::{Diagnostic, Location, Source};

/// Finds the files that `import` and `include` name.
pub trait Resolver: Sync {
    /// The file that `from` calls `name`: a built-in file's bare name, or a path as written.
    ///
    /// # Errors
    /// A sentence that says why there is none, to be shown at the name.
    fn resolve(&self, name: &str, from: &Source) -> Result<Arc<Source>, String>;
}

impl<F: Fn(&str, &Source) -> Result<Arc<Source>, String> + Sync> Resolver for F {
    fn resolve(&self, name: &str, from: &Source) -> Result<Arc<Source>, String> {
        self(name, from)
    }
}
