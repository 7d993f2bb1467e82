//! What a program computes and how often, for a search for instructions.
//!
//! It is the graph that `fuse` searches, so what is found in it can be selected. Each word has its
//! width back, and what the target spells out in several instructions is one operation again.

mod export;
mod views;

use cyclesmith_lang::ops::{BinaryOp, UnaryOp};
use cyclesmith_target::Cost;

pub(crate) use export::export;

/// The part of a result's wait that other work is taken not to fill.
const EXPOSED_LATENCY: f64 = 0.3;

/// Steps come after their operands.
#[derive(Clone, Debug, Default)]
pub struct Dataflow {
    pub steps: Vec<Step>,
    /// How often each block of straight code ran.
    pub blocks: Vec<u64>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub enum Operation {
    /// It can't be a part of an instruction, as a store or what a call gives.
    Given,
    Constant(u128),
    Unary(UnaryOp),
    Binary(BinaryOp),
    /// The low word of a pair, low and then high, after a rotate to the right.
    RotatePair,
    Select,
    Load,
}

/// The low bits of a word, and what fills the bits above them.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Extent {
    pub bits: u32,
    pub is_signed: bool,
}

#[derive(Clone, Copy, Debug)]
pub struct Operand {
    pub step: usize,
    /// Present if a mask or a sign extension lies between.
    pub cut: Option<Extent>,
}

#[derive(Clone, Debug)]
pub struct Step {
    pub operation: Operation,
    pub operands: Vec<Operand>,
    pub result: Extent,
    /// The fewest bits that are known to hold it, without a sign and with one.
    pub known_bits: [u32; 2],
    pub block: usize,
    /// By [`usual_cycles`]. It is zero if another step's instruction does its work.
    pub cycles: f64,
    /// Whether it is the same in each pass of its loop, and so made before it.
    pub is_invariant: bool,
    /// Whether something needs it that is not a step.
    pub is_kept: bool,
}

/// About what an instruction adds to straight code, if the machine starts one in each cycle.
pub fn usual_cycles(cost: &Cost) -> f64 {
    let held = cost.execute.interval.max(1);
    f64::from(held) + EXPOSED_LATENCY * f64::from(cost.latency().saturating_sub(held))
}
