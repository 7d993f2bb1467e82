//! Operations on one register, built from simpler ones where the target has no instruction.

use cyclesmith_lang::ops::BinaryOp::{self, *};
use cyclesmith_lang::ops::{UnaryOp, mask};

use crate::capabilities::abilities::Abilities;
use crate::ir::graph::{Graph, Id, Narrow, Op};

pub(crate) struct Builder<'a> {
    pub graph: &'a mut Graph,
    /// `None` keeps every operation whole, as an instruction's meaning wants.
    pub abilities: Option<&'a Abilities>,
}

impl Builder<'_> {
    pub(super) fn can(&self, op: Op) -> bool {
        self.abilities.is_none_or(|abilities| abilities.has(op))
    }

    /// A narrow operation, in its clean form if the target has that.
    pub(super) fn narrow(&mut self, kind: Narrow, width: u32, operands: &[Id]) -> Option<Id> {
        let forms = [true, false].map(|clean| Op::Narrow { kind, width, clean });
        let op = match self.abilities {
            Some(abilities) => forms.into_iter().find(|&op| abilities.has(op))?,
            None => forms[1],
        };
        Some(self.graph.build(op, operands))
    }

    /// Swaps the low `width` bits' bytes by an instruction, which may be for a wider word.
    pub(super) fn swap_in_register(&mut self, a: Id, width: u32) -> Option<Id> {
        let wider = self
            .abilities
            .map_or(Some(width), |abilities| abilities.byte_swap(width))?;
        let swapped = self.narrow(Narrow::SwapBytes, wider, &[a])?;
        Some(self.graph.with(Shr, swapped, wider - width))
    }

    /// `condition` is 0 or 1.
    pub(crate) fn select(&mut self, condition: Id, a: Id, b: Id) -> Id {
        let graph = &mut *self.graph;
        match (graph.value(a), graph.value(b)) {
            (Some(1), Some(0)) => condition,
            _ if self.can(Op::Select) || self.graph.value(condition).is_some() => {
                self.graph.build(Op::Select, &[condition, a, b])
            }
            _ => {
                let graph = &mut *self.graph;
                let (all, difference) = (graph.negate(condition), graph.binary(Xor, a, b));
                let change = graph.binary(And, difference, all);
                let chosen = graph.binary(Xor, b, change);
                let operands = graph.select_operands(condition, a, b);
                graph.also(chosen, Op::Select, &operands)
            }
        }
    }

    pub(super) fn sign_extend(&mut self, a: Id, from: u32) -> Id {
        let spare = self.graph.width - from;
        if self.graph.is_extended(a, from) || self.can(Op::SignExtend(from)) {
            return self.graph.build(Op::SignExtend(from), &[a]);
        }
        let raised = self.graph.with(Shl, a, spare);
        let extended = self.graph.with(ShrSigned, raised, spare);
        self.graph.also(extended, Op::SignExtend(from), &[a])
    }

    /// Rotates the low `width` bits of `a`, where `width` is a power of two.
    pub(super) fn rotate(&mut self, left: bool, a: Id, amount: Id, width: u32) -> Id {
        let (kind, other) = if left {
            (Narrow::Rotl, Narrow::Rotr)
        } else {
            (Narrow::Rotr, Narrow::Rotl)
        };
        let rotated = self.rotate_somehow(kind, other, a, amount, width);
        self.graph.also_narrow(rotated, kind, width, &[a, amount])
    }

    fn rotate_somehow(&mut self, kind: Narrow, other: Narrow, a: Id, amount: Id, width: u32) -> Id {
        let opposite = self.graph.negate(amount);
        if let Some(rotated) = self
            .narrow(kind, width, &[a, amount])
            .or_else(|| self.narrow(other, width, &[a, opposite]))
        {
            return rotated;
        }
        // Selection may yet fold a rotate by a constant into an instruction that does more.
        let folds = self
            .abilities
            .is_some_and(|abilities| abilities.rotates_somewhere(width));
        let shifts = self
            .abilities
            .is_some_and(|abilities| abilities.shifts_narrow(width));
        let graph = &mut *self.graph;
        if folds && graph.value(amount).is_some() {
            return graph.build(
                Op::Narrow {
                    kind,
                    width,
                    clean: false,
                },
                &[a, amount],
            );
        }
        let (up, down) = if kind == Narrow::Rotl {
            (amount, opposite)
        } else {
            (opposite, amount)
        };
        let clean = graph.low_bits(a, width);
        if width == graph.width || shifts || graph.value(amount).is_some() {
            let (up, down) = (
                graph.with(And, up, width - 1),
                graph.with(And, down, width - 1),
            );
            let (high, low) = (graph.binary(Shl, a, up), graph.binary(Shr, clean, down));
            return graph.binary(Or, high, low);
        }
        // Two copies side by side make a rotate one shift.
        let copy = graph.with(Shl, a, width);
        let (doubled, down) = (
            graph.binary(Or, copy, clean),
            graph.with(And, down, width - 1),
        );
        graph.binary(Shr, doubled, down)
    }

    pub(super) fn multiply_modulo(&mut self, a: Id, b: Id, width: u32) -> Id {
        if let Some(product) = self.narrow(Narrow::MulMod, width, &[a, b]) {
            return product;
        }
        let product = self.low_high(a, b, width);
        self.graph
            .also_narrow(product, Narrow::MulMod, width, &[a, b])
    }

    /// Lai's method: `2^width` is -1 modulo `2^width + 1`.
    fn low_high(&mut self, a: Id, b: Id, width: u32) -> Id {
        let selects = self.can(Op::Select);
        let graph = &mut *self.graph;
        let reduce = |graph: &mut Graph, low, high| {
            let (difference, borrow) = (graph.binary(Sub, low, high), graph.binary(Lt, low, high));
            (difference, graph.binary(Add, difference, borrow))
        };
        // Raising each 0 first is shorter than choosing afterwards with masks.
        if !selects && 2 * width < graph.width {
            let [x, y] = [a, b].map(|operand| {
                let less = graph.with(Sub, operand, 1_u32);
                let less = graph.low_bits(less, width);
                graph.with(Add, less, 1_u32)
            });
            let product = graph.binary(Mul, x, y);
            let (low, high) = (
                graph.low_bits(product, width),
                graph.with(Shr, product, width),
            );
            return reduce(graph, low, high).1;
        }
        let (x, y) = (graph.low_bits(a, width), graph.low_bits(b, width));
        let product = graph.build(
            Op::Narrow {
                kind: Narrow::Mul,
                width: 2 * width,
                clean: false,
            },
            &[x, y],
        );
        // Nothing reads the bits that it leaves open.
        graph.also(product, Op::Binary(Mul), &[x, y]);
        let (low, shifted) = (
            graph.low_bits(product, width),
            graph.with(Shr, product, width),
        );
        let high = graph.low_bits(shifted, width);
        let (difference, reduced) = reduce(graph, low, high);
        let one = graph.constant(1);
        let negated = graph.binary(Sub, one, b);
        let if_zero = graph.binary(Sub, negated, a);
        // The modulus is prime, so the halves are equal only if an operand is 0.
        let zero = graph.binary(Eq, difference, Graph::ZERO);
        self.select(zero, if_zero, reduced)
    }

    pub(super) fn multiply_high(&mut self, a: Id, b: Id) -> Id {
        let graph = &mut *self.graph;
        if graph
            .possible(a)
            .checked_mul(graph.possible(b))
            .is_some_and(|most| most <= graph.ones())
        {
            return Graph::ZERO;
        }
        if self.can(Op::Binary(MulHigh)) {
            return self.graph.binary(MulHigh, a, b);
        }
        let graph = &mut *self.graph;
        let half = graph.width / 2;
        let split = |graph: &mut Graph, x| (graph.low_bits(x, half), graph.with(Shr, x, half));
        let multiply_add = |graph: &mut Graph, x, y, z| {
            let product = graph.binary(Mul, x, y);
            graph.binary(Add, product, z)
        };
        let ((a0, a1), (b0, b1)) = (split(graph, a), split(graph, b));
        let lowest = graph.binary(Mul, a0, b0);
        let (_, carry) = split(graph, lowest);
        let first = multiply_add(graph, a1, b0, carry);
        let (first_low, first_high) = split(graph, first);
        let second = multiply_add(graph, a0, b1, first_low);
        let (_, second_high) = split(graph, second);
        let top = multiply_add(graph, a1, b1, first_high);
        let high = graph.binary(Add, top, second_high);
        graph.also(high, Op::Binary(MulHigh), &[a, b])
    }

    /// One half of a carry-less product: a masked copy of `a` for each bit of `b`.
    pub(super) fn carryless(&mut self, op: BinaryOp, a: Id, b: Id) -> Id {
        if self.can(Op::Binary(op)) {
            return self.graph.binary(op, a, b);
        }
        let graph = &mut *self.graph;
        let (a, b) = if graph.possible(a).count_ones() < graph.possible(b).count_ones() {
            (b, a)
        } else {
            (a, b)
        };
        let mut sum = Graph::ZERO;
        for bit in u32::from(op == CarrylessMulHigh)..graph.width {
            let shifted = graph.with(Shr, b, bit);
            let set = graph.low_bits(shifted, 1);
            let all = graph.negate(set);
            let copy = if op == CarrylessMul {
                graph.with(Shl, a, bit)
            } else {
                graph.with(Shr, a, graph.width - bit)
            };
            let term = graph.binary(And, copy, all);
            sum = graph.binary(Xor, sum, term);
        }
        graph.also(sum, Op::Binary(op), &[a, b])
    }

    /// Division by multiplication (Granlund and Montgomery, 1994). `divisor` is no power of two.
    pub(super) fn divide_by(&mut self, a: Id, divisor: u128) -> Id {
        let width = self.graph.width;
        let bits = 128 - self.graph.possible(a).leading_zeros();
        let log = divisor.ilog2() + 1;
        if divisor > self.graph.possible(a) {
            return Graph::ZERO;
        }
        if 2 * bits < width {
            let product = self.graph.with(Mul, a, (1 << (bits + log)) / divisor + 1);
            return self.graph.with(Shr, product, bits + log);
        }
        // 2^width * (2^log - divisor) / divisor, a bit at a time.
        let (mut quotient, mut rest) = (0_u128, mask(log) - divisor + 1);
        for _ in 0..width {
            let fits = rest >= divisor - rest;
            rest = if fits {
                rest - (divisor - rest)
            } else {
                rest * 2
            };
            quotient = quotient << 1 | u128::from(fits);
        }
        let factor = self.graph.constant(quotient + 1);
        let estimate = self.multiply_high(a, factor);
        let graph = &mut *self.graph;
        let shortfall = graph.binary(Sub, a, estimate);
        let half = graph.with(Shr, shortfall, 1_u32);
        let sum = graph.binary(Add, half, estimate);
        graph.with(Shr, sum, log - 1)
    }

    pub(super) fn count(&mut self, op: UnaryOp, a: Id) -> Id {
        if self.can(Op::Count(op)) {
            return self.graph.build(Op::Count(op), &[a]);
        }
        let count = self.count_by_fields(op, a);
        self.graph.also(count, Op::Count(op), &[a])
    }

    fn count_by_fields(&mut self, op: UnaryOp, mut a: Id) -> Id {
        let graph = &mut *self.graph;
        let distances = (0..graph.width.ilog2()).map(|step| 1_u32 << step);
        let zeros = match op {
            UnaryOp::LeadingZeros => {
                for distance in distances {
                    let shifted = graph.with(Shr, a, distance);
                    a = graph.binary(Or, a, shifted);
                }
                graph.not(a)
            }
            UnaryOp::TrailingZeros => {
                let (below, inverse) = (graph.with(Sub, a, 1_u32), graph.not(a));
                graph.binary(And, below, inverse)
            }
            _ => {
                // Sums of ever wider neighbouring fields.
                for distance in distances {
                    let fields = u128::MAX / ((1 << distance) + 1);
                    let shifted = graph.with(Shr, a, distance);
                    let (even, odd) =
                        (graph.with(And, a, fields), graph.with(And, shifted, fields));
                    a = graph.binary(Add, even, odd);
                }
                return a;
            }
        };
        self.count(UnaryOp::CountOnes, zeros)
    }
}
