//! The nine classes of operation in Figure 7 of Burke, McDonald and Austin (ASPLOS 2000).

use cyclesmith_lang::isa::{Effect, Instruction, Meaning, Op, State, vector};
use cyclesmith_lang::ops::{BinaryOp, Compute};

/// What an instruction is for, judged by the source that it comes from: the shifts that make up a
/// rotate are `Rotate`, and the address arithmetic of a table lookup is `Substitution`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub enum Class {
    Arithmetic,
    Logic,
    Rotate,
    Multiply,
    Substitution,
    Permutation,
    LoadStore,
    Move,
    Branch,
}

impl Class {
    pub const ALL: [Self; 9] = [
        Self::Arithmetic,
        Self::Logic,
        Self::Rotate,
        Self::Multiply,
        Self::Substitution,
        Self::Permutation,
        Self::LoadStore,
        Self::Move,
        Self::Branch,
    ];

    pub fn name(self) -> &'static str {
        match self {
            Self::Arithmetic => "arithmetic",
            Self::Logic => "logic",
            Self::Rotate => "rotate",
            Self::Multiply => "multiply",
            Self::Substitution => "substitution",
            Self::Permutation => "permutation",
            Self::LoadStore => "load/store",
            Self::Move => "move",
            Self::Branch => "branch",
        }
    }

    pub(crate) fn of_operation(op: BinaryOp) -> Self {
        use BinaryOp::*;
        match op {
            And | Or | Xor | Shl | Shr | ShrSigned => Self::Logic,
            Rotl | Rotr => Self::Rotate,
            Mul | MulHigh | CarrylessMul | CarrylessMulHigh | Div | Rem => Self::Multiply,
            Add | Sub | Eq | Ne | Lt | Le | LtSigned | LeSigned => Self::Arithmetic,
        }
    }

    /// That of its meaning, or for a vector instruction, of what it does in a lane.
    pub(crate) fn of_instruction(instruction: &Instruction, states: &[State]) -> Self {
        let configures = |effect: &Effect| matches!(*effect, Effect::WriteState { state, .. } if vector::STATES.contains(&&*states[state].name));
        match instruction.vector.as_ref().map(|vector| vector.widest()) {
            None if instruction.meaning.effects.iter().any(configures) => Self::Move,
            Some(lane) if lane.meaning.reaches_memory() => Self::LoadStore,
            Some(lane) if lane.gathers() => Self::Permutation,
            Some(lane) => Self::of_meaning(&lane.meaning),
            None => Self::of_meaning(&instruction.meaning),
        }
    }

    /// The class of an instruction called by name: the most particular in its meaning.
    pub fn of_meaning(meaning: &Meaning) -> Self {
        let fills_table = |effect: &Effect| matches!(effect, Effect::WriteState { index, .. } if !matches!(meaning.node(*index).op, Op::Compute(Compute::Constant(_))));
        if meaning.effects.iter().any(fills_table) {
            return Self::Substitution;
        }
        let classes: Vec<Self> = (meaning.nodes.iter())
            .filter_map(|node| match node.op {
                Op::State { .. } | Op::Lookup { .. } => Some(Self::Substitution),
                Op::Compute(Compute::Binary(op, ..)) => Some(Self::of_operation(op)),
                _ => None,
            })
            .collect();
        let order = [
            Self::Substitution,
            Self::Multiply,
            Self::Rotate,
            Self::Arithmetic,
            Self::Logic,
        ];
        order
            .into_iter()
            .find(|class| classes.contains(class))
            .unwrap_or(Self::Move)
    }
}
