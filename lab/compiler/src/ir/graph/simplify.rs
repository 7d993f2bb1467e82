//! Building nodes in one canonical form, with constants folded and identities applied.

use cyclesmith_lang::ops::BinaryOp::{self, *};
use cyclesmith_lang::ops::mask;

use super::{Graph, Id, Narrow, Op};

impl Graph {
    /// A node with exactly the value of `op` on `operands`.
    pub(crate) fn build(&mut self, op: Op, operands: &[Id]) -> Id {
        if operands.iter().all(|&id| self.value(id).is_some()) {
            let values: Vec<u128> = operands.iter().filter_map(|&id| self.value(id)).collect();
            if let Some(value) = self.fold(op, &values) {
                return self.constant(value);
            }
        }
        let id = match (op, operands) {
            (Op::Binary(binary), &[a, b]) => {
                let swaps = binary.commutes() && self.value(a).is_some();
                let id = self.simplify_binary(binary, a, b);
                self.also(id, op, &if swaps { [b, a] } else { [a, b] })
            }
            (Op::Select, &[condition, a, b]) => self.simplify_select(condition, a, b),
            (Op::Branch(_), &[condition]) => {
                let condition = self.comparison(condition);
                self.raw(op, &[condition])
            }
            (Op::SignExtend(from), &[a]) if self.is_extended(a, from) => a,
            (Op::SignExtend(from), &[a]) if self.possible(a) >> (from - 1) & 1 == 0 => {
                let id = self.low_bits(a, from);
                self.also(id, op, operands)
            }
            (
                Op::Narrow {
                    kind: kind @ (Narrow::Rotl | Narrow::Rotr),
                    width,
                    clean,
                },
                &[a, amount],
            ) => match self.value(amount) {
                Some(amount) => {
                    let left = if kind == Narrow::Rotl {
                        amount
                    } else {
                        amount.wrapping_neg()
                    } & u128::from(width - 1);
                    let amount = self.constant(left);
                    if left == 0 {
                        self.low_bits(a, width)
                    } else {
                        self.raw(
                            Op::Narrow {
                                kind: Narrow::Rotl,
                                width,
                                clean,
                            },
                            &[a, amount],
                        )
                    }
                }
                None => self.raw(op, operands),
            },
            _ => self.raw(op, operands),
        };
        if self.possible(id) == 0 {
            Self::ZERO
        } else {
            id
        }
    }

    pub(crate) fn binary(&mut self, op: BinaryOp, a: Id, b: Id) -> Id {
        self.build(Op::Binary(op), &[a, b])
    }

    /// `a op constant`.
    pub(crate) fn with(&mut self, op: BinaryOp, a: Id, constant: impl Into<u128>) -> Id {
        let constant = self.constant(constant.into());
        self.binary(op, a, constant)
    }

    pub(crate) fn raw_with(&mut self, op: BinaryOp, a: Id, constant: u128) -> Id {
        let constant = self.constant(constant);
        self.raw(Op::Binary(op), &[a, constant])
    }

    pub(crate) fn low_bits(&mut self, a: Id, width: u32) -> Id {
        self.with(And, a, mask(width))
    }

    pub(crate) fn not(&mut self, a: Id) -> Id {
        self.with(Xor, a, u128::MAX)
    }

    pub(crate) fn negate(&mut self, a: Id) -> Id {
        self.binary(Sub, Self::ZERO, a)
    }

    /// The opposite of a comparison.
    pub(crate) fn inverse(&mut self, comparison: Id) -> Option<Id> {
        let (op, a, b) = self.as_binary(comparison)?;
        let (op, operands) = match op {
            Eq => (Ne, [a, b]),
            Ne => (Eq, [a, b]),
            Lt => (Le, [b, a]),
            Le => (Lt, [b, a]),
            LtSigned => (LeSigned, [b, a]),
            LeSigned => (LtSigned, [b, a]),
            _ => return None,
        };
        Some(self.raw(Op::Binary(op), &operands))
    }

    /// A comparison that holds when `id` is not zero.
    fn comparison(&mut self, id: Id) -> Id {
        match self.as_binary(id) {
            Some((op, ..)) if op.is_comparison() => id,
            _ => self.raw(Op::Binary(Ne), &[id, Self::ZERO]),
        }
    }

    fn simplify_select(&mut self, condition: Id, a: Id, b: Id) -> Id {
        match self.value(condition) {
            Some(0) => return b,
            Some(_) => return a,
            None if a == b => return a,
            None => {}
        }
        let operands = self.select_operands(condition, a, b);
        self.raw(Op::Select, &operands)
    }

    /// A selection's operands, with its condition in the canonical form.
    pub(crate) fn select_operands(&mut self, condition: Id, a: Id, b: Id) -> [Id; 3] {
        let condition = self.comparison(condition);
        if let Op::Binary(Ne | Le | LeSigned) = self[condition].op
            && let Some(inverse) = self.inverse(condition)
        {
            return [inverse, b, a];
        }
        [condition, a, b]
    }

    fn simplify_binary(&mut self, op: BinaryOp, mut a: Id, mut b: Id) -> Id {
        if op.commutes() && (self.value(a).is_some(), a) > (self.value(b).is_some(), b) {
            (a, b) = (b, a);
        }
        if let Some(simpler) = self
            .value(b)
            .and_then(|constant| self.simplify_with_constant(op, a, constant))
        {
            return simpler;
        }
        match op {
            And | Or if a == b => return a,
            Xor | Sub | Ne | Lt | LtSigned if a == b => return Self::ZERO,
            Eq | Le | LeSigned if a == b => return self.constant(1),
            Lt if a == Self::ZERO => return self.binary(Ne, b, a),
            Le if a == Self::ZERO => return self.constant(1),
            ShrSigned if self.possible(a) >> (self.width - 1) == 0 => {
                return self.binary(Shr, a, b);
            }
            Or => {
                if let (Some((x, first)), Some((y, second))) =
                    (self.with_constant(a, And), self.with_constant(b, And))
                    && x == y
                {
                    return self.with(And, x, first | second);
                }
            }
            _ => {}
        }
        self.raw(Op::Binary(op), &[a, b])
    }

    fn simplify_with_constant(&mut self, op: BinaryOp, a: Id, constant: u128) -> Option<Id> {
        let width = u128::from(self.width);
        let possible = self.possible(a);
        Some(match (op, constant) {
            (Shl | Shr | ShrSigned, _) if constant >= width => self.with(op, a, constant % width),
            (Add | Or | Xor | Shl | Shr | ShrSigned, 0) | (CarrylessMul, 1) => a,
            (Sub, _) => self.with(Add, a, constant.wrapping_neg()),
            (And, _) if possible & !constant == 0 => a,
            (And, _) if self.strip(a, constant) != a => {
                self.with(And, self.strip(a, constant), constant)
            }
            (Mul | CarrylessMul, _) if constant.is_power_of_two() => {
                self.with(Shl, a, constant.ilog2())
            }
            (Eq | Ne, _) if constant & !possible != 0 => self.constant((op == Ne).into()),
            (Ne, 0) | (Eq, 1) if possible == 1 => a,
            (Eq, 0) if possible == 1 => return self.inverse(a),
            (Lt, 0) => Self::ZERO,
            (Lt, _) if possible < constant => self.constant(1),
            (Le, _) if possible <= constant => self.constant(1),
            (Add | And | Or | Xor, _) => {
                let (x, inner) = self.with_constant(a, op)?;
                self.with(op, x, op.apply(inner, constant, self.width))
            }
            (Shl | Shr, _) => return self.simplify_shift(op, a, constant),
            _ => return None,
        })
    }

    /// A field of a word becomes a shift right and then a mask.
    fn simplify_shift(&mut self, op: BinaryOp, a: Id, amount: u128) -> Option<Id> {
        if let Some((x, inner)) = self.with_constant(a, op) {
            return Some(if inner + amount < self.width.into() {
                self.with(op, x, inner + amount)
            } else {
                Self::ZERO
            });
        }
        let (shifted, kept) = match (op, self.with_constant(a, And), self.with_constant(a, Shl)) {
            (Shr, Some((x, kept)), _) => (self.with(Shr, x, amount), kept),
            (Shr, _, Some((x, left))) if left >= amount => {
                (self.with(Shl, x, left - amount), self.ones())
            }
            (Shr, _, Some((x, left))) => (self.with(Shr, x, amount - left), self.ones()),
            _ => return None,
        };
        Some(self.with(And, shifted, kept >> amount))
    }
}
