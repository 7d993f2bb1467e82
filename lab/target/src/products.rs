//! Recognises, by meaning, the two instructions that a two-result multiplier runs as one.

use cyclesmith_lang::isa::{Effect, Instruction, Op, OperandKind};
use cyclesmith_lang::ops::{BinaryOp, Compute, NodeId};

/// What an instruction gives of the double-width product of two registers.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct ProductHalf {
    carryless: bool,
    high: bool,
}

impl ProductHalf {
    pub(crate) fn of(instruction: &Instruction) -> Option<Self> {
        let meaning = &instruction.meaning;
        let [Effect::Write { value, .. }] = meaning.effects[..] else {
            return None;
        };
        let Op::Compute(Compute::Binary(op, a, b)) = meaning.node(value).op else {
            return None;
        };
        let is_register = |id: NodeId| {
            matches!(meaning.node(id).op, Op::Operand(operand)
                if matches!(instruction.operands[operand].kind, OperandKind::Register { .. }))
        };
        let (carryless, high) = match op {
            BinaryOp::Mul => (false, false),
            BinaryOp::MulHigh => (false, true),
            BinaryOp::CarrylessMul => (true, false),
            BinaryOp::CarrylessMulHigh => (true, true),
            _ => return None,
        };
        (is_register(a) && is_register(b)).then_some(Self { carryless, high })
    }

    /// The other half of the same product.
    #[must_use]
    pub fn other(self) -> Self {
        Self {
            high: !self.high,
            ..self
        }
    }
}
