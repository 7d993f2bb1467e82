//! Which bits of a node are known, and which bits of its operands it needs.

use cyclesmith_lang::ops::{BinaryOp, UnaryOp, mask};

use super::{Graph, Id, Narrow, Op};
use crate::ir::layout::TABLE_BYTES;

/// Ones from bit 0 to the highest one of `bits`.
pub(crate) fn up_to_highest(bits: u128) -> u128 {
    mask(128 - bits.leading_zeros())
}

impl Graph {
    pub(super) fn known_zeros(&self, op: Op, operands: &[Id]) -> u128 {
        let possible = |place: usize| self.possible(operands[place]);
        !match op {
            Op::Constant(value) => value,
            Op::Base => !(TABLE_BYTES as u128 - 1),
            Op::Table(_) => self.possible(Self::BASE),
            Op::Binary(op) => {
                self.possible_result(op, possible(0), possible(1), self.value(operands[1]))
            }
            Op::Count(_) => up_to_highest(self.width.into()),
            Op::SignExtend(from) if possible(0) >> (from - 1) & 1 == 0 => possible(0) & mask(from),
            Op::SignExtend(from) => possible(0) | !mask(from),
            Op::Select => possible(1) | possible(2),
            Op::Narrow {
                width, clean: true, ..
            }
            | Op::Load {
                width, clean: true, ..
            }
            | Op::TableLoad { width, clean: true } => mask(width),
            Op::Lookup { width, .. } => mask(width),
            Op::Gather { produces, .. } => produces,
            _ => u128::MAX,
        }
    }

    fn possible_result(&self, op: BinaryOp, a: u128, b: u128, constant: Option<u128>) -> u128 {
        let at_most = |most: Option<u128>| most.map_or(u128::MAX, up_to_highest);
        let from_lowest = |bits: u128| !mask(bits.trailing_zeros());
        let amount = (b & u128::from(self.width - 1)) as u32;
        match op {
            _ if op.is_comparison() => 1,
            BinaryOp::And => a & b,
            BinaryOp::Or | BinaryOp::Xor => a | b,
            BinaryOp::Add if a & b == 0 => a | b,
            BinaryOp::Add => at_most(a.checked_add(b)) & from_lowest(a | b),
            BinaryOp::Sub => from_lowest(a | b),
            BinaryOp::Mul => {
                at_most(a.checked_mul(b)) & !mask(a.trailing_zeros() + b.trailing_zeros())
            }
            BinaryOp::CarrylessMul => {
                mask((256 - a.leading_zeros() - b.leading_zeros()).saturating_sub(1))
            }
            BinaryOp::MulHigh | BinaryOp::CarrylessMulHigh => up_to_highest(
                BinaryOp::MulHigh.apply(up_to_highest(a), up_to_highest(b), self.width),
            ),
            BinaryOp::Rem => up_to_highest(a),
            BinaryOp::Shl if constant.is_some() => a << amount,
            BinaryOp::Shl => mask(128 - a.leading_zeros() + amount) & from_lowest(a),
            BinaryOp::Shr if constant.is_some() => a >> amount,
            BinaryOp::Shr => up_to_highest(a),
            _ => u128::MAX,
        }
    }

    /// The bits of each operand that the bits `demand` of `id` depend on.
    pub(crate) fn operand_demands(&self, id: Id, demand: u128) -> [u128; 3] {
        let node = &self[id];
        let all = self.ones();
        let constant = node
            .operands()
            .get(1)
            .and_then(|&operand| self.value(operand));
        let amounts = u128::from(self.width - 1);
        let (first, second) = match (node.op, constant) {
            (Op::Binary(BinaryOp::And), Some(constant)) => (demand & constant, demand),
            (Op::Binary(BinaryOp::And | BinaryOp::Or | BinaryOp::Xor), _) => (demand, demand),
            (
                Op::Binary(BinaryOp::Add | BinaryOp::Sub | BinaryOp::Mul | BinaryOp::CarrylessMul),
                _,
            ) => (up_to_highest(demand), up_to_highest(demand)),
            (Op::Binary(BinaryOp::Shl), Some(amount)) => (demand >> (amount & amounts), amounts),
            (Op::Binary(BinaryOp::Shl), None) => (up_to_highest(demand), amounts),
            (Op::Binary(BinaryOp::Shr), Some(amount)) => (demand << (amount & amounts), amounts),
            (Op::Binary(BinaryOp::Shr), None) => {
                let most = (self.possible(node.operands()[1]) & amounts) as u32;
                (mask(128 - demand.leading_zeros() + most), amounts)
            }
            (Op::Binary(BinaryOp::ShrSigned), _) => (all, amounts),
            (Op::SignExtend(from), _) => (
                demand & mask(from) | u128::from(demand > mask(from)) << (from - 1),
                0,
            ),
            (Op::Select, _) => return [all, demand, demand],
            (
                Op::Narrow {
                    kind: Narrow::Rotl | Narrow::Rotr,
                    width,
                    ..
                },
                _,
            ) => (mask(width), u128::from(width - 1)),
            (
                Op::Narrow {
                    kind: Narrow::SwapBytes,
                    width,
                    ..
                },
                _,
            ) => (
                UnaryOp::SwapBytes.apply(demand & mask(width), width, width),
                0,
            ),
            (Op::Narrow { width, .. }, _) => (mask(width), mask(width)),
            (Op::Lookup { .. }, _) => (all, 0xff),
            (Op::Store { width, .. }, _) => (all, mask(width)),
            _ => (all, all),
        };
        [first & all, second & all, 0]
    }

    /// The simplest node that agrees with `id` on the bits `demand`.
    pub(crate) fn strip(&self, mut id: Id, demand: u128) -> Id {
        loop {
            let node = &self[id];
            let vanishes = |operand: Id, bits: u128| self.possible(operand) & bits == 0;
            id = match (node.op, node.operands()) {
                (Op::Store { .. } | Op::Branch(_) | Op::Call(_), _) => return id,
                _ if vanishes(id, demand) => return Self::ZERO,
                (Op::Binary(BinaryOp::And), &[a, b])
                    if self
                        .value(b)
                        .is_some_and(|kept| vanishes(a, demand & !kept)) =>
                {
                    a
                }
                (Op::Binary(BinaryOp::Or | BinaryOp::Xor), &[a, b] | &[b, a])
                    if vanishes(b, demand) =>
                {
                    a
                }
                (Op::Binary(BinaryOp::Add), &[a, b] | &[b, a])
                    if vanishes(b, up_to_highest(demand)) =>
                {
                    a
                }
                (Op::SignExtend(from), &[a]) if demand <= mask(from) => a,
                _ => return id,
            };
        }
    }
}
