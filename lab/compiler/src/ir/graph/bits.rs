//! Which bits of a node are known, and which bits of its operands it needs.

use cyclesmith_lang::ops::{BinaryOp, UnaryOp, mask};

use super::{Graph, Id, MOST_INPUTS, Narrow, Op, Upper};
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
                width,
                upper: Upper::Zeros,
                ..
            }
            | Op::TableLoad { width, clean: true } => mask(width),
            Op::Lookup { width, .. } => mask(width),
            Op::Gather { produces, .. } => produces,
            _ => !self
                .fused_result(op, operands)
                .map_or(0, |(zeros, _)| zeros),
        }
    }

    pub(super) fn known_signs(&self, op: Op, operands: &[Id], zeros: u128) -> u8 {
        let leading = |bits: u128| {
            (bits << (128 - self.width))
                .leading_ones()
                .saturating_sub(1)
        };
        let of = |place: usize| u32::from(self[operands[place]].signs);
        let amount = || Some(self.value(operands[1])? as u32 % self.width);
        let signs = match op {
            Op::Constant(value) => leading(value),
            Op::SignExtend(from)
            | Op::Load {
                width: from,
                upper: Upper::Signs,
                ..
            } => self.width - from,
            Op::Binary(BinaryOp::ShrSigned) => of(0) + amount().unwrap_or(0),
            Op::Binary(BinaryOp::Shl) => amount().map_or(0, |by| of(0).saturating_sub(by)),
            Op::Binary(BinaryOp::And | BinaryOp::Or | BinaryOp::Xor) => of(0).min(of(1)),
            Op::Binary(BinaryOp::Add | BinaryOp::Sub) => of(0).min(of(1)).saturating_sub(1),
            Op::Binary(BinaryOp::Mul) => (of(0) + of(1)).saturating_sub(self.width),
            Op::Select => of(1).min(of(2)),
            _ => (self.fused_result(op, operands)).map_or(0, |(_, signs)| signs.into()),
        };
        signs.max(leading(zeros)).min(self.width - 1) as u8
    }

    /// Whether extending the sign of its low `from` bits would change nothing.
    pub(crate) fn is_extended(&self, id: Id, from: u32) -> bool {
        u32::from(self[id].signs) + from >= self.width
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
    pub(crate) fn operand_demands(&self, id: Id, demand: u128) -> [u128; MOST_INPUTS] {
        self.demands_of(self[id].op, self[id].operands(), demand)
    }

    pub(crate) fn demands_of(&self, op: Op, operands: &[Id], demand: u128) -> [u128; MOST_INPUTS] {
        let all = self.ones();
        let constant = operands.get(1).and_then(|&operand| self.value(operand));
        let amounts = u128::from(self.width - 1);
        let (first, second) = match (op, constant) {
            (Op::Binary(BinaryOp::And), Some(constant)) => (demand & constant, demand),
            // The narrower operand is needed whole, so that its zeros can hide the other's bits.
            (Op::Binary(BinaryOp::And), None) => {
                match [0, 1].map(|each| self.possible(operands[each])) {
                    [a, b] if a < b => (demand, demand & a),
                    [a, b] if b < a => (demand & b, demand),
                    _ => (demand, demand),
                }
            }
            (Op::Binary(BinaryOp::Or | BinaryOp::Xor), _) => (demand, demand),
            (
                Op::Binary(BinaryOp::Add | BinaryOp::Sub | BinaryOp::Mul | BinaryOp::CarrylessMul),
                _,
            ) => (up_to_highest(demand), up_to_highest(demand)),
            (Op::Binary(BinaryOp::Shl), Some(amount)) => (demand >> (amount & amounts), amounts),
            (Op::Binary(BinaryOp::Shl), None) => (up_to_highest(demand), amounts),
            (Op::Binary(BinaryOp::Shr), Some(amount)) => (demand << (amount & amounts), amounts),
            (Op::Binary(BinaryOp::Shr), None) => {
                let most = (self.possible(operands[1]) & amounts) as u32;
                (mask(128 - demand.leading_zeros() + most), amounts)
            }
            (Op::Binary(BinaryOp::ShrSigned), Some(amount)) => {
                let amount = amount & amounts;
                let sign = u128::from(demand > all >> amount) << amounts;
                (demand << amount | sign, amounts)
            }
            (Op::Binary(BinaryOp::ShrSigned), _) => (all, amounts),
            (Op::SignExtend(from), _) => (
                demand & mask(from) | u128::from(demand > mask(from)) << (from - 1),
                0,
            ),
            (Op::Select, _) => return [all, demand, demand, 0],
            (Op::Fused { fusion, .. }, _) => return self.fusions[fusion as usize].needs,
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
        [first & all, second & all, 0, 0]
    }

    /// The operand of a mask or a sign extension.
    pub(crate) fn unwrapped(&self, id: Id) -> Option<Id> {
        match self[id].op {
            Op::SignExtend(_) => Some(self[id].operands()[0]),
            _ => Some(self.with_constant(id, BinaryOp::And)?.0),
        }
    }

    /// The simplest node that agrees with `id` on the bits `demand`.
    pub(crate) fn strip(&self, mut id: Id, demand: u128) -> Id {
        loop {
            let node = &self[id];
            if matches!(node.op, Op::Store { .. } | Op::Branch(_) | Op::Call(_)) {
                return id;
            }
            if self.possible(id) & demand == 0 {
                return Self::ZERO;
            }
            match self.unchanged(node.op, node.operands(), demand) {
                Some(operand) => id = operand,
                None => return id,
            }
        }
    }

    /// The operand whose bits `demand` the operation leaves as they are.
    pub(crate) fn unchanged(&self, op: Op, operands: &[Id], demand: u128) -> Option<Id> {
        let vanishes = |operand: Id, bits: u128| self.possible(operand) & bits == 0;
        match (op, operands) {
            (Op::Binary(BinaryOp::And), &[a, b]) => {
                vanishes(a, demand & !self.value(b)?).then_some(a)
            }
            (Op::Binary(BinaryOp::Or | BinaryOp::Xor), &[a, b] | &[b, a])
                if vanishes(b, demand) =>
            {
                Some(a)
            }
            (Op::Binary(BinaryOp::Add), &[a, b] | &[b, a])
                if vanishes(b, up_to_highest(demand)) =>
            {
                Some(a)
            }
            (Op::SignExtend(from), &[a]) if demand <= mask(from) => Some(a),
            _ => None,
        }
    }
}
