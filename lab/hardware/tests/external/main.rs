//! Tests that need Verilator.

mod random_programs;
mod scheduler;
