//! Finds instructions in what programs compute, and proposes sets of them to be measured.
//! `docs/processors/discover.md` describes the method.
//!
//! It runs nothing: its caller compiles, simulates and synthesises each proposal, and reports back.
//!
//! This crate is internal to Cyclesmith: its interface may change in any release.

#![forbid(unsafe_code)]

mod area;
mod builder;
mod candidate;
mod cover;
mod cuts;
mod explore;
mod families;
mod generalise;
mod guess;
mod lookup;
mod model;
mod names;
mod partners;
mod regroup;
mod shortlist;
mod term;
mod text;

use cyclesmith_compiler::Dataflow;

pub use explore::{Measured, Point, Search};
pub use text::{Instruction, Vertex};

/// An instruction must add this much to the logarithm of the speedup to be worth having.
pub const PER_INSTRUCTION: f64 = 0.004;

/// Candidates by their numbers, in order.
pub type Design = Vec<usize>;

/// One program of the workload.
pub struct Profile {
    pub flow: Dataflow,
    /// What it takes with no new instruction.
    pub cycles: u64,
}

/// What a set of instructions must keep within.
#[derive(Clone, Debug)]
pub struct Limits {
    pub word_bits: u32,
    pub reads: usize,
    pub writes: usize,
    pub may_load: bool,
    /// The machine's unit for a load that adds nothing to its address, if it has one.
    pub lookup_unit: Option<&'static str>,
    pub instructions: usize,
    /// In two-input NAND gates.
    pub gates: f64,
    pub is_coprocessor: bool,
    /// How many opcodes are free, and the bits for operands beside one.
    pub opcodes: usize,
    pub operand_bits: u32,
    /// The mnemonics that are in use.
    pub taken_names: Vec<String>,
}
