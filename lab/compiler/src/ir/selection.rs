//! A function with an instruction chosen for each node that is needed.

use rustc_hash::FxHashMap;

use super::function::Function;
use super::graph::Id;

pub(crate) struct Selection {
    pub function: Function,
    pub choices: FxHashMap<Id, Choice>,
}

#[derive(Clone, Debug)]
pub(crate) enum Choice {
    /// It is in a register already, or is a call.
    Given,
    /// Another node has the bits needed.
    Alias(Id),
    /// A constant, loaded from the data.
    Pooled(u128),
    /// It is an instruction already, or one of its results.
    Fused,
    Instruction {
        /// Its place in the instruction set.
        index: usize,
        pattern: u32,
        bindings: Vec<Binding>,
    },
}

/// What a match gives one operand of an instruction.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) enum Binding {
    #[default]
    Unbound,
    /// `shared` says that something on the way to it has other uses, which pay for it.
    Value {
        id: Id,
        need: u128,
        shared: bool,
    },
    Immediate(u64),
}
