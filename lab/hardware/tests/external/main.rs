//! Tests that need Verilator, Yosys and OpenSTA.

mod random_programs;
mod scheduler;
mod synthesis;
