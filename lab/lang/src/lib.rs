//! The kernel and instruction languages. Internal to Cyclesmith: no stable interface.

#![forbid(unsafe_code)]

mod diagnostic;
pub mod isa;
pub mod ops;

pub use diagnostic::{Diagnostic, Location, Source, closest};
