//! Fuzz targets for every parser, and for fast code against plain. Internal to Cyclesmith: no
//! stable interface. `run.sh` drives them with libFuzzer, and the tests with seeded mutations.

#![forbid(unsafe_code)]

mod support;
mod targets;

pub use targets::fast_paths::{Choices, WAYS, on_random_machine};

/// Code that must survive any input.
pub struct Fuzzer {
    pub name: &'static str,
    /// Says whether the input was accepted, and panics at a fault.
    pub check: fn(&[u8]) -> bool,
    /// Inputs to start from, all of them the project's own.
    pub seeds: fn() -> Vec<Vec<u8>>,
}

pub fn find(name: &str) -> Option<&'static Fuzzer> {
    targets::ALL.iter().find(|fuzzer| fuzzer.name == name)
}
