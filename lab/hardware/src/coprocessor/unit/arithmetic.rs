//! Multipliers and dividers, whole or in steps that a pipeline register can come between.

use std::collections::BTreeSet;

use cyclesmith_lang::ops::{BinaryOp, bit_length, mask};

use super::graph::{Graph, Kind};

/// No register comes before this many levels of a multiplier's tree, where it would be very wide.
pub(super) const FIRST_LEVELS: u32 = 3;

/// The widths of a multiplier's wider factor, its narrower one and its product.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct Shape([u32; 3]);

impl Shape {
    /// The largest of `others` that could do this one's work without being far too large.
    fn within(self, others: &BTreeSet<Shape>) -> Shape {
        let suits = |other: &Shape| {
            (self.0.iter().zip(other.0)).all(|(&own, other)| (own..=2 * own).contains(&other))
        };
        others.iter().copied().filter(suits).max().unwrap_or(self)
    }
}

pub(super) struct Arithmetic<'a> {
    pub(super) graph: Graph,
    pub(super) in_steps: bool,
    /// Multipliers take these shapes where they can, since only equal ones are shared.
    pub(super) preferred: &'a BTreeSet<Shape>,
    /// The shapes that were asked for.
    pub(super) needed: Vec<Shape>,
}

impl Arithmetic<'_> {
    pub(super) fn binary(&mut self, op: BinaryOp, a: usize, b: usize) -> usize {
        use BinaryOp::{CarrylessMul, CarrylessMulHigh, Div, Mul, MulHigh, Rem};
        let width = self.graph.width(a);
        match op {
            Mul | CarrylessMul => self.product(op == Mul, [a, b], 0, width),
            MulHigh | CarrylessMulHigh => self.product(op == MulHigh, [a, b], width, width),
            Div | Rem => {
                let divided = self.divide(op, a, b);
                self.graph.resize(divided, width)
            }
            _ => self.graph.binary(op, a, b),
        }
    }

    /// `width` bits of a product, from bit `low`.
    fn product(&mut self, carries: bool, mut factors: [usize; 2], low: u32, width: u32) -> usize {
        let graph = &mut self.graph;
        // The second gives the rows, so it is the constant or the narrower.
        factors.sort_by_key(|&id| (graph.value(id).is_some(), !graph.significant(id), id));
        let [wide, narrow] = factors.map(|id| graph.significant(id).min(low + width));
        let kept = (wide + narrow).min(low + width);
        let mut shape = Shape([wide, narrow, kept]);
        if graph.value(factors[1]).is_none() {
            self.needed.push(shape);
            shape = shape.within(self.preferred);
        }
        let Shape([wide, narrow, row]) = shape;
        let count = match carries {
            true => narrow,
            false => narrow.next_power_of_two(),
        };
        let inputs = [(factors[0], wide), (factors[1], count)];
        let inputs = inputs.map(|(id, width)| graph.resize(id, width));
        let whole = if carries && !(self.in_steps && count > 2) {
            graph.add(Kind::Multiply, &inputs, row)
        } else {
            let rows = graph.add(Kind::Rows { row, carries }, &inputs, count * row);
            match carries {
                true => sum(graph, rows, row),
                false => (1..=count.ilog2()).fold(rows, |rows, level| {
                    graph.add(Kind::Fold, &[rows], (count >> level) * row)
                }),
            }
        };
        let whole = graph.resize(whole, kept);
        graph.slice(whole, low, width)
    }

    /// The result may be narrower than the operands.
    fn divide(&mut self, op: BinaryOp, a: usize, b: usize) -> usize {
        let bits = self.graph.significant(a);
        match self.graph.value(b) {
            Some(divisor) if divisor.is_power_of_two() => match (op, divisor.ilog2()) {
                (BinaryOp::Div, low) => self.graph.slice(a, low, bits),
                (_, 0) => self.graph.constant(0, 1),
                (_, kept) => self.graph.resize(a, kept),
            },
            Some(divisor) if divisor > 0 && bits + bit_length(divisor) <= 128 && bits < 127 => {
                self.divide_by_reciprocal(op, a, divisor)
            }
            _ if self.in_steps => self.divide_in_steps(op, a, b),
            _ => self.graph.binary(op, a, b),
        }
    }

    /// Granlund and Montgomery: for an n-bit dividend and an l-bit divisor, multiplying by
    /// ceil(2^(n+l) / divisor) and dropping n+l bits is exact.
    fn divide_by_reciprocal(&mut self, op: BinaryOp, a: usize, divisor: u128) -> usize {
        let (bits, length) = (self.graph.significant(a), bit_length(divisor));
        let reciprocal = mask(bits + length) / divisor + 1;
        let reciprocal = self.graph.constant(reciprocal, bits + 1);
        let quotient = self.product(true, [a, reciprocal], bits + length, bits);
        if op == BinaryOp::Div {
            return quotient;
        }
        let divisor = self.graph.constant(divisor, length);
        let multiple = self.product(true, [quotient, divisor], 0, length);
        let low = self.graph.resize(a, length);
        self.graph.binary(BinaryOp::Sub, low, multiple)
    }

    /// Restoring division, with a subtraction for each bit of the dividend.
    fn divide_in_steps(&mut self, op: BinaryOp, a: usize, b: usize) -> usize {
        let graph = &mut self.graph;
        let (width, bits, length) = (graph.width(a), graph.significant(a), graph.significant(b));
        let divisor = graph.resize(b, length + 2);
        let (zero, mut remainder) = (graph.constant(0, 1), graph.constant(0, length));
        // The dividend moves out at the top as the quotient moves in at the bottom.
        let mut word = graph.resize(a, bits);
        for _ in 0..bits {
            let next = graph.slice(word, bits - 1, 1);
            let trial = graph.concat(&[zero, remainder, next]);
            let difference = graph.binary(BinaryOp::Sub, trial, divisor);
            let borrow = graph.slice(difference, length + 1, 1);
            let [kept, reduced] = [trial, difference].map(|id| graph.resize(id, length));
            remainder = graph.select(borrow, kept, reduced);
            let fits = graph.binary(BinaryOp::Eq, borrow, zero);
            let shifted = graph.concat(&[word, fits]);
            word = graph.resize(shifted, bits);
        }
        let (usual, by_zero) = match op {
            BinaryOp::Div => (word, graph.constant(u128::MAX, width)),
            _ if length >= bits => return remainder,
            _ => (remainder, a),
        };
        let nothing = graph.constant(0, length + 2);
        let is_zero = graph.binary(BinaryOp::Eq, divisor, nothing);
        let usual = graph.resize(usual, width);
        graph.select(is_zero, by_zero, usual)
    }
}

/// A tree of carry-save adders, and one that carries.
fn sum(graph: &mut Graph, mut rows: usize, row: u32) -> usize {
    let (mut count, mut level) = (graph.width(rows) / row, 0);
    while count > 2 {
        let first = level < FIRST_LEVELS;
        (count, level) = (count - count / 3, level + 1);
        rows = graph.add(Kind::Compress { row, first }, &[rows], count * row);
    }
    let [low, high] = [0, row].map(|low| graph.slice(rows, low, row));
    graph.binary(BinaryOp::Add, low, high)
}
