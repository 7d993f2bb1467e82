//! A kernel's words, of any width, as one or more registers.

use cyclesmith_lang::ops::BinaryOp::{self, *};
use cyclesmith_lang::ops::{Compute, NodeId, UnaryOp, mask};

use super::words::Builder;
use crate::ir::graph::{Graph, Id, Narrow, Op};

/// The least significant limb comes first. Bits above `width` in the last are arbitrary.
#[derive(Clone, Debug, Default)]
pub(crate) struct Word {
    pub limbs: Vec<Id>,
    pub width: u32,
}

fn limb(limbs: &[Id], place: usize) -> Id {
    limbs.get(place).copied().unwrap_or(Graph::ZERO)
}

impl Builder<'_> {
    pub(super) fn limb_count(&self, width: u32) -> usize {
        width.div_ceil(self.graph.width) as usize
    }

    /// The bits of a word that lie in its last limb.
    fn top_width(&self, width: u32) -> u32 {
        (width - 1) % self.graph.width + 1
    }

    pub(crate) fn constant(&mut self, value: u128, width: u32) -> Word {
        let places = (0..width).step_by(self.graph.width as usize);
        Word {
            limbs: places
                .map(|place| self.graph.constant(value >> place))
                .collect(),
            width,
        }
    }

    /// Its limbs, with zeros above its width.
    pub(crate) fn clean(&mut self, word: &Word) -> Vec<Id> {
        let mut limbs = word.limbs.clone();
        if let Some(top) = limbs.last_mut() {
            *top = self.graph.low_bits(*top, self.top_width(word.width));
        }
        limbs
    }

    /// Its limbs, with copies of its top bit above its width.
    fn signed(&mut self, word: &Word) -> Vec<Id> {
        let mut limbs = word.limbs.clone();
        if let Some(top) = limbs.last_mut() {
            *top = self.sign_extend(*top, self.top_width(word.width));
        }
        limbs
    }

    /// All ones if the signed limbs are negative, and else zero.
    fn sign(&mut self, limbs: &[Id]) -> Id {
        self.graph
            .with(ShrSigned, limbs[limbs.len() - 1], self.graph.width - 1)
    }

    /// What `limbs` make if each is replaced by `part` of it, when all have one.
    fn join(&self, limbs: &[Id], part: impl Fn(Id) -> Option<u128>) -> Option<u128> {
        limbs.iter().rev().try_fold(0_u128, |high, &id| {
            Some(high.unbounded_shl(self.graph.width) | part(id)?)
        })
    }

    pub(super) fn value(&self, limbs: &[Id]) -> Option<u128> {
        self.join(limbs, |id| self.graph.value(id))
    }

    pub(super) fn most(&self, limbs: &[Id]) -> u128 {
        self.join(limbs, |id| Some(self.graph.possible(id)))
            .unwrap_or(u128::MAX)
    }

    pub(crate) fn compute<'w>(
        &mut self,
        compute: Compute,
        width: u32,
        operand: &dyn Fn(NodeId) -> &'w Word,
    ) -> Word {
        let mut limbs = match compute {
            Compute::Constant(value) => self.constant(value, width).limbs,
            Compute::Unary(op, a) => self.unary(op, operand(a), width),
            Compute::Binary(op, a, b) => self.binary(op, operand(a), operand(b)),
            Compute::Select(condition, a, b) => {
                let condition = self.clean(operand(condition))[0];
                self.choose(condition, &operand(a).limbs, &operand(b).limbs)
            }
        };
        limbs.resize(self.limb_count(width), Graph::ZERO);
        Word { limbs, width }
    }

    fn choose(&mut self, condition: Id, a: &[Id], b: &[Id]) -> Vec<Id> {
        (0..a.len())
            .map(|place| self.select(condition, a[place], limb(b, place)))
            .collect()
    }

    fn bitwise(&mut self, op: BinaryOp, a: &[Id], b: &[Id]) -> Vec<Id> {
        (0..a.len())
            .map(|place| self.graph.binary(op, a[place], limb(b, place)))
            .collect()
    }

    fn unary(&mut self, op: UnaryOp, a: &Word, to: u32) -> Vec<Id> {
        match op {
            UnaryOp::Resize if to <= a.width => a.limbs.clone(),
            UnaryOp::Resize => self.clean(a),
            UnaryOp::SignExtend => {
                let mut limbs = self.signed(a);
                let sign = self.sign(&limbs);
                limbs.resize(self.limb_count(to), sign);
                limbs
            }
            UnaryOp::Not if a.width == 1 => {
                let truth = self.clean(a)[0];
                vec![self.graph.binary(Eq, truth, Graph::ZERO)]
            }
            UnaryOp::Not => a.limbs.iter().map(|&id| self.graph.not(id)).collect(),
            UnaryOp::SwapBytes => self.swap_bytes(a),
            UnaryOp::CountOnes | UnaryOp::LeadingZeros | UnaryOp::TrailingZeros => {
                vec![self.count_in(op, a)]
            }
        }
    }

    pub(crate) fn swap_bytes(&mut self, a: &Word) -> Vec<Id> {
        let register = self.graph.width;
        if a.width == 8 {
            return a.limbs.clone();
        }
        if a.width.is_power_of_two() {
            let swapped = a
                .limbs
                .iter()
                .rev()
                .map(|&id| self.swap_in_register(id, a.width.min(register)));
            if let Some(limbs) = swapped.collect() {
                return limbs;
            }
        }
        let mut limbs = vec![Graph::ZERO; a.limbs.len()];
        for from in (0..a.width).step_by(8) {
            let to = a.width - 8 - from;
            let shifted =
                self.graph
                    .with(Shr, a.limbs[(from / register) as usize], from % register);
            let byte = self.graph.low_bits(shifted, 8);
            let placed = self.graph.with(Shl, byte, to % register);
            let target = &mut limbs[(to / register) as usize];
            *target = self.graph.binary(Or, *target, placed);
        }
        if a.width.is_power_of_two() {
            for (&swapped, &limb) in limbs.iter().zip(a.limbs.iter().rev()) {
                (self.graph).also_narrow(
                    swapped,
                    Narrow::SwapBytes,
                    a.width.min(register),
                    &[limb],
                );
            }
        }
        limbs
    }

    fn count_in(&mut self, op: UnaryOp, a: &Word) -> Id {
        let mut limbs = self.clean(a);
        let (last, top) = (limbs.len() - 1, self.top_width(a.width));
        if op == UnaryOp::TrailingZeros {
            limbs[last] = self.graph.with(Or, limbs[last], !mask(top));
            limbs.reverse();
        }
        let mut total = self.count(op, limbs[0]);
        for &id in &limbs[1..] {
            let here = self.count(op, id);
            total = self.graph.binary(Add, total, here);
            if op != UnaryOp::CountOnes {
                let empty = self.graph.binary(Eq, id, Graph::ZERO);
                total = self.select(empty, total, here);
            }
        }
        self.graph.with(
            Sub,
            total,
            if op == UnaryOp::LeadingZeros {
                self.graph.width - top
            } else {
                0
            },
        )
    }

    fn binary(&mut self, op: BinaryOp, a: &Word, b: &Word) -> Vec<Id> {
        match op {
            And | Or | Xor => self.bitwise(op, &a.limbs, &b.limbs),
            Add | Sub => self.add(op, &a.limbs, &b.limbs),
            Mul | CarrylessMul => self.product(op == Mul, &a.limbs, &b.limbs, a.limbs.len()),
            MulHigh | CarrylessMulHigh => {
                let (x, y) = (self.clean(a), self.clean(b));
                let product = self.product(op == MulHigh, &x, &y, 2 * x.len());
                self.shift_by(false, &product, a.width)
            }
            Div | Rem => {
                let (x, y) = (self.clean(a), self.clean(b));
                self.divide(op, &x, &y)
            }
            Shl | Shr => {
                let (x, amount) = (
                    if op == Shl {
                        a.limbs.clone()
                    } else {
                        self.clean(a)
                    },
                    self.clean(b),
                );
                self.shift(op == Shl, &x, &amount)
            }
            ShrSigned => {
                let (x, amount) = (self.signed(a), self.clean(b));
                if x.len() == 1 && self.most(&amount) < self.graph.width.into() {
                    return vec![self.graph.binary(ShrSigned, x[0], amount[0])];
                }
                let signs = vec![self.sign(&x); x.len()];
                let positive = self.bitwise(Xor, &x, &signs);
                let shifted = self.shift(false, &positive, &amount);
                self.bitwise(Xor, &shifted, &signs)
            }
            Rotl | Rotr => self.rotate_word(op == Rotl, a, b),
            LtSigned | LeSigned => {
                let (x, y) = (self.signed(a), self.signed(b));
                vec![self.compare(op, &x, &y)]
            }
            Eq | Ne | Lt | Le => {
                let (x, y) = (self.clean(a), self.clean(b));
                vec![self.compare(op, &x, &y)]
            }
        }
    }

    fn add(&mut self, op: BinaryOp, a: &[Id], b: &[Id]) -> Vec<Id> {
        let graph = &mut *self.graph;
        let mut carry = Graph::ZERO;
        let mut limbs = Vec::new();
        for (place, &x) in a.iter().enumerate() {
            let y = limb(b, place);
            let partial = graph.binary(op, x, y);
            let whole = graph.binary(op, partial, carry);
            limbs.push(whole);
            if place + 1 < a.len() {
                let wrapped = if op == Add {
                    [(partial, y), (whole, carry)]
                } else {
                    [(x, y), (partial, carry)]
                };
                let [first, second] = wrapped.map(|(x, y)| graph.binary(Lt, x, y));
                carry = graph.binary(Or, first, second);
            }
        }
        limbs
    }

    /// The low `length` limbs of a product.
    fn product(&mut self, carries: bool, a: &[Id], b: &[Id], length: usize) -> Vec<Id> {
        let mut sum = vec![Graph::ZERO; length];
        for (i, &x) in a.iter().enumerate() {
            for (j, &y) in b.iter().enumerate().take(length - i) {
                let mut term = vec![if carries {
                    self.graph.binary(Mul, x, y)
                } else {
                    self.carryless(CarrylessMul, x, y)
                }];
                if i + j + 1 < length {
                    term.push(if carries {
                        self.multiply_high(x, y)
                    } else {
                        self.carryless(CarrylessMulHigh, x, y)
                    });
                }
                let upper = sum.split_off(i + j);
                sum.extend(if carries {
                    self.add(Add, &upper, &term)
                } else {
                    self.bitwise(Xor, &upper, &term)
                });
            }
        }
        sum
    }

    fn divide(&mut self, op: BinaryOp, a: &[Id], b: &[Id]) -> Vec<Id> {
        let register = self.graph.width;
        let single = self.most(a) | self.most(b) <= mask(register);
        match self.value(b) {
            Some(divisor) if divisor.is_power_of_two() && op == Div => {
                return self.shift_by(false, a, divisor.ilog2());
            }
            Some(divisor) if divisor.is_power_of_two() => {
                let low = self.constant(divisor - 1, 128).limbs;
                return self.bitwise(And, a, &low);
            }
            Some(divisor @ 1..) if single => {
                let quotient = self.divide_by(a[0], divisor);
                let multiple = self.graph.binary(Mul, quotient, b[0]);
                let rest = self.graph.binary(Sub, a[0], multiple);
                return vec![if op == Div {
                    quotient
                } else {
                    self.graph.low_bits(rest, divisor.ilog2() + 1)
                }];
            }
            _ if single && self.can(Op::Binary(op)) => {
                return vec![self.graph.binary(op, a[0], b[0])];
            }
            _ => {}
        }
        // Long division. The remainder never exceeds the bits of `a` brought down, so it fits.
        let (mut quotient, mut rest) = (vec![Graph::ZERO; a.len()], vec![Graph::ZERO; a.len()]);
        for bit in (0..128 - self.most(a).leading_zeros()).rev() {
            let place = (bit / register) as usize;
            let shifted = self.graph.with(Shr, a[place], bit % register);
            let brought = self.graph.low_bits(shifted, 1);
            rest = self.shift_by(true, &rest, 1);
            rest[0] = self.graph.binary(Or, rest[0], brought);
            let (fits, less) = (self.compare(Le, b, &rest), self.add(Sub, &rest, b));
            rest = self.choose(fits, &less, &rest);
            let digit = self.graph.with(Shl, fits, bit % register);
            quotient[place] = self.graph.binary(Or, quotient[place], digit);
        }
        if op == Div { quotient } else { rest }
    }

    fn compare(&mut self, op: BinaryOp, a: &[Id], b: &[Id]) -> Id {
        let graph = &mut *self.graph;
        let (lowest, strict, top) = match op {
            Lt | Le => (op, Lt, Lt),
            LtSigned => (Lt, Lt, LtSigned),
            LeSigned => (Le, Lt, LtSigned),
            _ => (op, op, op),
        };
        let mut holds = graph.binary(if a.len() == 1 { op } else { lowest }, a[0], b[0]);
        for place in 1..a.len() {
            let here = graph.binary(
                if place + 1 == a.len() { top } else { strict },
                a[place],
                limb(b, place),
            );
            let equal = graph.binary(Eq, a[place], limb(b, place));
            let lower = graph.binary(And, equal, holds);
            holds = if op == Eq {
                lower
            } else {
                graph.binary(Or, here, lower)
            };
        }
        holds
    }

    fn shift_by(&mut self, left: bool, a: &[Id], amount: u32) -> Vec<Id> {
        let register = self.graph.width;
        let (whole, bits) = ((amount / register) as usize, amount % register);
        let (toward, back) = if left { (Shl, Shr) } else { (Shr, Shl) };
        let from = |place: usize, distance: usize| {
            limb(
                a,
                if left {
                    place.wrapping_sub(distance)
                } else {
                    place + distance
                },
            )
        };
        let shifted = (0..a.len()).map(|place| {
            let near = self.graph.with(toward, from(place, whole), bits);
            let far = if bits == 0 {
                Graph::ZERO
            } else {
                self.graph
                    .with(back, from(place, whole + 1), register - bits)
            };
            self.graph.binary(Or, near, far)
        });
        shifted.collect()
    }

    fn shift(&mut self, left: bool, a: &[Id], amount: &[Id]) -> Vec<Id> {
        let register = self.graph.width;
        let total = register * a.len() as u32;
        if let Some(amount) = self.value(amount) {
            return self.shift_by(left, a, amount.min(total.into()) as u32);
        }
        let (toward, back) = if left { (Shl, Shr) } else { (Shr, Shl) };
        let mut limbs = Vec::new();
        for place in 0..a.len() {
            // In two steps, since one shift cannot go by the whole width.
            let neighbour = self.graph.with(
                back,
                limb(
                    a,
                    if left {
                        place.wrapping_sub(1)
                    } else {
                        place + 1
                    },
                ),
                1_u32,
            );
            let rest = self.graph.not(amount[0]);
            let (near, far) = (
                self.graph.binary(toward, a[place], amount[0]),
                self.graph.binary(back, neighbour, rest),
            );
            limbs.push(self.graph.binary(Or, near, far));
        }
        for distance in (0..)
            .map(|doublings| register << doublings)
            .take_while(|&distance| distance < total)
        {
            let bit = self.graph.with(And, amount[0], distance);
            let (set, moved) = (
                self.graph.binary(Ne, bit, Graph::ZERO),
                self.shift_by(left, &limbs, distance),
            );
            limbs = self.choose(set, &moved, &limbs);
        }
        if self.most(amount) < total.into() {
            return limbs;
        }
        let limit = self.graph.constant(total.into());
        let within = self.compare(Lt, amount, &[limit]);
        self.choose(within, &limbs, &[])
    }

    fn rotate_word(&mut self, left: bool, a: &Word, by: &Word) -> Vec<Id> {
        let (width, amount) = (a.width, self.clean(by));
        if a.limbs.len() == 1 && width.is_power_of_two() {
            return vec![self.rotate(left, a.limbs[0], amount[0], width)];
        }
        let modulus = self.graph.constant(width.into());
        let amount = match self.value(&amount) {
            Some(amount) => self.graph.constant(amount % u128::from(width)),
            None => self.divide(Rem, &amount, &[modulus])[0],
        };
        let (clean, rest) = (self.clean(a), self.graph.binary(Sub, modulus, amount));
        let (first, second) = (
            self.shift(left, &clean, &[amount]),
            self.shift(!left, &clean, &[rest]),
        );
        self.bitwise(Or, &first, &second)
    }
}
