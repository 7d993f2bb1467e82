//! Builds what the machine lacks (shifts, OR, comparisons) from its rotates, ANDs and XORs.

use rustc_hash::FxHashMap;

use crate::back_end::cryptomaniac::routine::{Kind, LENGTH, Operation, Value, ZERO};
use crate::ir::graph::Mark;

/// Operations that have no block yet, each built only once.
pub(super) struct Builder {
    /// In order, each with the block that it must stay in, if any.
    pub operations: Vec<(Operation, Option<usize>)>,
    pub mark: Mark,
    /// For each value, the bits that may be one, and whether it may depend on a secret.
    facts: Vec<(u32, bool)>,
    built: FxHashMap<(Kind, Vec<Value>), Value>,
}

impl Builder {
    pub(super) fn new(mark: Mark) -> Self {
        let mut facts = vec![(u32::MAX, false); LENGTH as usize + 1];
        facts[ZERO as usize].0 = 0;
        Self {
            operations: Vec::new(),
            mark,
            facts,
            built: FxHashMap::default(),
        }
    }

    pub(super) fn values(&self) -> Value {
        self.facts.len() as Value
    }

    pub(super) fn fresh(&mut self, secret: bool) -> Value {
        self.facts.push((u32::MAX, secret));
        self.values() - 1
    }

    pub(super) fn possible(&self, value: Value) -> u32 {
        self.facts[value as usize].0
    }

    pub(super) fn narrow(&mut self, value: Value, possible: u32) -> Value {
        self.facts[value as usize].0 &= possible;
        value
    }

    /// Adds an operation, even if there is one like it.
    pub(super) fn push(&mut self, kind: Kind, operands: &[Value], block: Option<usize>) -> Value {
        let secret = |value: &Value| self.facts[*value as usize].1;
        let mark = Mark {
            secret: self.mark.secret || operands.iter().any(secret),
            ..self.mark
        };
        let secret_operand = operands.first().is_some_and(secret);
        let result = self.fresh(mark.secret);
        let operation = Operation {
            kind,
            operands: operands.to_vec(),
            result,
            mark,
            secret_operand,
        };
        self.operations.push((operation, block));
        result
    }

    pub(super) fn build(&mut self, kind: Kind, operands: &[Value]) -> Value {
        let possible = match (kind, operands) {
            (Kind::Xor | Kind::Add | Kind::Sub, &[a, ZERO])
            | (Kind::Xor | Kind::Add, &[ZERO, a])
            | (Kind::RolBy(0), &[a]) => return a,
            (Kind::Xor, &[a, b]) => self.possible(a) | self.possible(b),
            (Kind::And, &[a, b]) => self.possible(a) & self.possible(b),
            (Kind::RolBy(amount), &[a]) => self.possible(a).rotate_left(amount.into()),
            (Kind::MulMod, _) => 0xffff,
            _ => u32::MAX,
        };
        if let (Kind::RolBy(second), &[inner]) = (kind, operands)
            && let Some((Kind::RolBy(first), source)) = self.definition(inner)
        {
            return self.rotate(source, u32::from(first + second));
        }
        let key = (kind, operands.to_vec());
        if let Some(&value) = self.built.get(&key) {
            return value;
        }
        let value = self.push(kind, operands, None);
        self.built.insert(key, value);
        self.narrow(value, possible)
    }

    /// The operation that gives a value, and its first operand.
    fn definition(&self, value: Value) -> Option<(Kind, Value)> {
        let place = self
            .operations
            .binary_search_by_key(&value, |(operation, _)| operation.result);
        let operation = &self.operations[place.ok()?].0;
        Some((operation.kind, *operation.operands.first()?))
    }

    pub(super) fn constant(&mut self, constant: u32) -> Value {
        if constant == 0 {
            return ZERO;
        }
        let kind = i16::try_from(constant as i32).map_or(Kind::Pooled(constant), Kind::AddConstant);
        let secret = std::mem::take(&mut self.mark.secret);
        let value = self.build(kind, &[ZERO]);
        self.mark.secret = secret;
        self.narrow(value, constant)
    }

    fn with(&mut self, kind: Kind, a: Value, constant: u32) -> Value {
        let constant = self.constant(constant);
        self.build(kind, &[a, constant])
    }

    pub(super) fn add(&mut self, a: Value, constant: u32) -> Value {
        match i16::try_from(constant as i32) {
            Ok(0) => a,
            Ok(1) => self.build(Kind::Inc, &[a]),
            Ok(small) => self.build(Kind::AddConstant(small), &[a]),
            Err(_) => self.with(Kind::Add, a, constant),
        }
    }

    pub(super) fn rotate(&mut self, a: Value, left: u32) -> Value {
        self.build(Kind::RolBy((left % 32) as u8), &[a])
    }

    /// `a & kept`, of which only the bits `demand` matter.
    pub(super) fn mask(&mut self, a: Value, kept: u32, demand: u32) -> Value {
        if self.possible(a) & demand & !kept == 0 {
            a
        } else {
            self.with(Kind::And, a, kept)
        }
    }

    pub(super) fn shift_left(&mut self, a: Value, amount: u32, demand: u32) -> Value {
        if amount == 1 && self.possible(a) >> 31 & demand != 0 {
            return self.build(Kind::Add, &[a, a]);
        }
        let rotated = self.rotate(a, amount);
        self.mask(rotated, u32::MAX << amount, demand)
    }

    pub(super) fn shift_right(&mut self, a: Value, amount: u32, demand: u32) -> Value {
        let rotated = self.rotate(a, 32 - amount);
        self.mask(rotated, u32::MAX >> amount, demand)
    }

    /// Shifts by the low five bits of `amount`.
    pub(super) fn shift(&mut self, left: bool, a: Value, amount: Value) -> Value {
        let one = self.constant(1);
        let lowest = self.build(Kind::Rol, &[one, amount]);
        let upper = self.build(Kind::Sub, &[ZERO, lowest]);
        if left {
            let rotated = self.build(Kind::Rol, &[a, amount]);
            return self.build(Kind::And, &[rotated, upper]);
        }
        let kept = self.build(Kind::And, &[a, upper]);
        self.build(Kind::Ror, &[kept, amount])
    }

    pub(super) fn shift_signed(&mut self, a: Value, amount: Value) -> Value {
        let (biased, sign) = (self.bias(a), self.constant(1 << 31));
        let (shifted, bias) = (
            self.shift(false, biased, amount),
            self.build(Kind::Ror, &[sign, amount]),
        );
        self.build(Kind::Sub, &[shifted, bias])
    }

    /// Puts signed numbers in the order of unsigned ones.
    pub(super) fn bias(&mut self, a: Value) -> Value {
        self.with(Kind::Xor, a, 1 << 31)
    }

    pub(super) fn multiply(&mut self, a: Value, factor: u32) -> Value {
        match factor.is_power_of_two() {
            true => self.shift_left(a, factor.ilog2(), u32::MAX),
            false => self.with(Kind::Mul, a, factor),
        }
    }

    pub(super) fn or(&mut self, a: Value, b: Value, demand: u32) -> Value {
        let either = self.build(Kind::Xor, &[a, b]);
        if self.possible(a) & self.possible(b) & demand == 0 {
            return either;
        }
        let both = self.build(Kind::And, &[a, b]);
        self.build(Kind::Xor, &[both, either])
    }

    /// 1 if `a < b`: the top bit of `b` where the top bits differ, and else that of `a - b`.
    pub(super) fn below(&mut self, a: Value, b: Value) -> Value {
        let (difference, differ) = (
            self.build(Kind::Sub, &[a, b]),
            self.build(Kind::Xor, &[a, b]),
        );
        let wrong = self.build(Kind::Xor, &[b, difference]);
        let change = self.build(Kind::And, &[wrong, differ]);
        let borrow = self.build(Kind::Xor, &[change, difference]);
        self.shift_right(borrow, 31, u32::MAX)
    }

    pub(super) fn unequal(&mut self, a: Value, b: Value) -> Value {
        let differ = self.build(Kind::Xor, &[a, b]);
        self.below(ZERO, differ)
    }

    pub(super) fn not(&mut self, truth: Value) -> Value {
        self.with(Kind::Xor, truth, 1)
    }

    /// Reverses the low `width` bits' bytes, and leaves rubbish above them.
    pub(super) fn swap_bytes(&mut self, a: Value, width: u32) -> Value {
        let (up, down) = (self.rotate(a, 8), self.rotate(a, 24));
        let (even, odd) = if width == 32 { (up, down) } else { (down, up) };
        let differ = self.build(Kind::Xor, &[even, odd]);
        let change = self.with(Kind::And, differ, 0x00ff_00ff);
        self.build(Kind::Xor, &[change, odd])
    }
}
