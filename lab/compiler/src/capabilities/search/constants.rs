//! Finds the operands for which parts of a meaning are the constants that a kernel has there.
//!
//! It works back through each operation that can be undone. That is only a guess, so the answer is
//! then evaluated.

use cyclesmith_lang::ops::BinaryOp::*;
use cyclesmith_lang::ops::mask;
use rustc_hash::FxHashMap;

use crate::capabilities::inputs::{MOST_OPERANDS, immediate_width, operand_of};
use crate::ir::graph::{Graph, Id, Narrow, Op, up_to_highest};

/// A node of a meaning must have `value` in the bits `demand`.
#[derive(Clone, Copy)]
pub(super) struct Equation {
    pub pattern: Id,
    pub value: u128,
    pub demand: u128,
}

/// Each operand's value, and the bits of it that an equation has decided.
#[derive(Clone, Copy, Default)]
pub(super) struct Solution {
    pub values: [u128; MOST_OPERANDS],
    decided: [u128; MOST_OPERANDS],
    /// Whether the equations hold each operand.
    pub holds: [bool; MOST_OPERANDS],
}

/// The best guess, and an equation that it fails.
pub(super) fn solve(meaning: &Graph, equations: &[Equation]) -> (Solution, Option<Equation>) {
    let mut solution = Solution::default();
    let mut equations = equations.to_vec();
    equations.sort_by_cached_key(|equation| meaning.cone(equation.pattern).len());
    for &equation in &equations {
        for operand in operands(meaning, equation.pattern) {
            solution.holds[operand] = true;
        }
        solution.undo(meaning, equation.pattern, equation.value, equation.demand);
    }
    let failed = equations.into_iter().find(|equation| {
        (solution.evaluate(meaning, equation.pattern))
            .is_none_or(|value| (value ^ equation.value) & equation.demand != 0)
    });
    (solution, failed)
}

pub(super) fn operands(meaning: &Graph, pattern: Id) -> impl Iterator<Item = usize> {
    meaning
        .cone(pattern)
        .into_iter()
        .filter_map(|id| match meaning[id].op {
            Op::Input(number) => Some(operand_of(number)),
            _ => None,
        })
}

impl Solution {
    fn evaluate(&self, meaning: &Graph, pattern: Id) -> Option<u128> {
        let mut values = FxHashMap::default();
        for id in meaning.cone(pattern) {
            let value = match meaning[id].op {
                Op::Input(number) => self.values[operand_of(number)],
                op => {
                    let operands = meaning[id].operands().iter().map(|operand| values[operand]);
                    meaning.fold(op, &Vec::from_iter(operands))?
                }
            };
            values.insert(id, value);
        }
        Some(values[&pattern])
    }

    /// 2 if it holds an operand that is still free, 1 if it holds any, and else 0.
    fn freedom(&self, meaning: &Graph, pattern: Id) -> u8 {
        let each =
            operands(meaning, pattern).map(|operand| 1 + u8::from(self.decided[operand] == 0));
        each.max().unwrap_or(0)
    }

    fn undo(&mut self, meaning: &Graph, pattern: Id, value: u128, demand: u128) -> Option<()> {
        let (node, width) = (&meaning[pattern], meaning.width);
        let demands = meaning.operand_demands(pattern, demand);
        let (pattern, value, demand) = match (node.op, node.operands()) {
            (Op::Input(number), _) => {
                let operand = operand_of(number);
                let field = match immediate_width(number) {
                    0 => meaning.ones(),
                    width => mask(width),
                };
                self.values[operand] |= value & demand & field & !self.decided[operand];
                self.decided[operand] |= demand;
                return Some(());
            }
            (Op::SignExtend(from), &[a]) => {
                let sign = u128::from(value & demand > mask(from)) << (from - 1);
                (a, value & demand | sign, demands[0])
            }
            (
                Op::Narrow {
                    kind: Narrow::SwapBytes,
                    ..
                },
                &[a],
            ) => (a, meaning.fold(node.op, &[value])?, demands[0]),
            (_, &[a, b]) if meaning.is_disjoint(pattern) => {
                for pattern in [a, b] {
                    let demand = demand & meaning.possible(pattern);
                    self.undo(meaning, pattern, value, demand);
                }
                return Some(());
            }
            (op, &[a, b]) => {
                let is_left = self.freedom(meaning, a) >= self.freedom(meaning, b);
                let (open, other) = if is_left { (a, b) } else { (b, a) };
                let other = self.evaluate(meaning, other)?;
                let by = (other % u128::from(width)) as u32;
                let (value, demand) = match (op, is_left) {
                    (Op::Binary(Xor), _) => (value ^ other, demand),
                    (Op::Binary(And), _) => (value, demand & other),
                    (Op::Binary(Or), _) => (value, demand & !other),
                    (Op::Binary(Add), _) => (value.wrapping_sub(other), up_to_highest(demand)),
                    (Op::Binary(Sub), true) => (value.wrapping_add(other), up_to_highest(demand)),
                    (Op::Binary(Sub), false) => (other.wrapping_sub(value), up_to_highest(demand)),
                    (Op::Binary(Mul), _) if other % 2 == 1 => {
                        (value.wrapping_mul(inverse(other)), up_to_highest(demand))
                    }
                    (Op::Binary(Shl), true) => (value >> by, demand >> by),
                    (Op::Binary(Shl), false) => {
                        let moved = value.trailing_zeros().checked_sub(other.trailing_zeros())?;
                        (moved.into(), u128::from(width - 1))
                    }
                    (Op::Binary(Shr | ShrSigned), true) => (value << by, demand << by),
                    (
                        Op::Narrow {
                            kind: Narrow::Rotl | Narrow::Rotr,
                            ..
                        },
                        true,
                    ) => {
                        let back = |bits| meaning.fold(op, &[bits, other.wrapping_neg()]);
                        (back(value)?, back(demand)?)
                    }
                    _ => return None,
                };
                (open, value, demand)
            }
            _ => return None,
        };
        self.undo(meaning, pattern, value, demand)
    }
}

/// The inverse of an odd number modulo 2^128, by Newton's method.
fn inverse(odd: u128) -> u128 {
    (0..6).fold(odd, |guess, _| {
        guess.wrapping_mul(2_u128.wrapping_sub(odd.wrapping_mul(guess)))
    })
}
