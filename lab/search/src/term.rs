//! An instruction's meaning as a tree, in one form however its source was ordered.

use std::cmp::Ordering;
use std::hash::{DefaultHasher, Hash, Hasher};

use cyclesmith_lang::ops::BinaryOp::{self, *};
use cyclesmith_lang::ops::UnaryOp;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub(crate) enum Kind {
    Register(usize),
    Unary(UnaryOp),
    /// A sum or a bitwise operation has any number of operands.
    Binary(BinaryOp),
    /// The low word of a pair, low and then high, after a rotate to the right.
    RotatePair,
    Select,
    Load,
    Constant(u128),
    /// The immediate, or the entry that it picks from the table of this number.
    Varying(usize),
    /// Each operand is a register to write.
    Results,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub(crate) struct Term {
    pub kind: Kind,
    pub width: u32,
    pub operands: Vec<Term>,
}

pub(crate) fn is_chain(op: BinaryOp) -> bool {
    matches!(op, Add | And | Or | Xor)
}

fn commutes(kind: Kind) -> bool {
    match kind {
        Kind::Binary(op) => op.commutes(),
        kind => kind == Kind::Results,
    }
}

/// Every order of `0..count`.
fn orders(count: usize) -> Vec<Vec<usize>> {
    (0..count).fold(vec![Vec::new()], |orders, next| {
        let with = |order: &Vec<usize>, at| [&order[..at], &[next], &order[at..]].concat();
        let each = orders.iter();
        each.flat_map(|order| (0..=next).rev().map(move |at| with(order, at)))
            .collect()
    })
}

impl Term {
    pub(crate) fn leaf(kind: Kind, width: u32) -> Self {
        Self::new(kind, width, Vec::new())
    }

    /// A chain takes in the operands of a like one.
    pub(crate) fn new(kind: Kind, width: u32, mut operands: Vec<Term>) -> Self {
        let is_link =
            |term: &Term| term.kind == kind && matches!(kind, Kind::Binary(op) if is_chain(op));
        if operands.iter().any(is_link) {
            let terms = |term: Term| {
                if is_link(&term) {
                    term.operands
                } else {
                    vec![term]
                }
            };
            operands = operands.into_iter().flat_map(terms).collect();
        }
        Term {
            kind,
            width,
            operands,
        }
    }

    /// Truncated or extended.
    pub(crate) fn converted(mut self, width: u32, is_signed: bool) -> Self {
        let op = match width.cmp(&self.width) {
            Ordering::Equal => return self,
            Ordering::Greater if is_signed => UnaryOp::SignExtend,
            _ => UnaryOp::Resize,
        };
        if let Kind::Unary(own @ (UnaryOp::Resize | UnaryOp::SignExtend)) = self.kind {
            let is_extension = self.operands[0].width < self.width;
            if width < self.width || is_extension && (own == op || own == UnaryOp::Resize) {
                let inner = self.operands.remove(0);
                return inner.converted(width, own == UnaryOp::SignExtend);
            }
        }
        Self::new(Kind::Unary(op), width, vec![self])
    }

    /// Two terms that shared one would spoil an estimate, and nothing else.
    pub(crate) fn digest(&self) -> u64 {
        let mut hasher = DefaultHasher::new();
        self.hash(&mut hasher);
        hasher.finish()
    }

    pub(crate) fn is_conversion(&self) -> bool {
        matches!(
            self.kind,
            Kind::Unary(UnaryOp::Resize | UnaryOp::SignExtend)
        )
    }

    /// Whether its last operand says how far to move bits.
    pub(crate) fn has_amount(&self) -> bool {
        matches!(self.kind, Kind::Binary(op) if op.is_shift()) || self.kind == Kind::RotatePair
    }

    /// Each part, after its operands.
    pub(crate) fn parts(&self) -> Vec<&Term> {
        let (mut parts, mut pending) = (Vec::new(), vec![self]);
        while let Some(term) = pending.pop() {
            pending.extend(&term.operands);
            parts.push(term);
        }
        parts.reverse();
        parts
    }

    /// From the leaves up, with what `change` makes of each part.
    pub(crate) fn mapped(&self, change: &mut dyn FnMut(Term) -> Term) -> Term {
        let operands = self.operands.iter().map(|each| each.mapped(change));
        let operands = operands.collect();
        change(Term { operands, ..*self })
    }

    /// Compares all but the values of constants.
    fn compare_shapes(&self, other: &Self) -> Ordering {
        let head = |term: &Term| match term.kind {
            Kind::Constant(_) => (Kind::Constant(0), term.width, 0),
            kind => (kind, term.width, term.operands.len()),
        };
        head(self).cmp(&head(other)).then_with(|| {
            let mut each =
                (self.operands.iter().zip(&other.operands)).map(|(a, b)| a.compare_shapes(b));
            each.find(|order| order.is_ne()).unwrap_or(Ordering::Equal)
        })
    }

    fn compare(&self, other: &Self) -> Ordering {
        self.compare_shapes(other).then_with(|| self.cmp(other))
    }

    /// The least of its forms, over all orders of its registers and of operands that commute.
    pub(crate) fn canonical(&self, registers: usize) -> Term {
        let forms = orders(registers).into_iter().map(|order| {
            self.mapped(&mut |mut term| {
                match (term.kind, &mut term.operands[..]) {
                    (Kind::Register(number), _) => term.kind = Kind::Register(order[number]),
                    (Kind::RotatePair, [low, high, amount]) if high.compare(low).is_lt() => {
                        std::mem::swap(low, high);
                        if let Kind::Constant(by) = &mut amount.kind {
                            *by ^= u128::from(term.width);
                        }
                    }
                    (kind, operands) if commutes(kind) => operands.sort_by(Term::compare),
                    _ => {}
                }
                term
            })
        });
        forms.min_by(Term::compare).unwrap_or_else(|| self.clone())
    }

    /// It with every constant zero, and their values.
    pub(crate) fn shape(&self) -> (Term, Vec<u128>) {
        let mut constants = Vec::new();
        let shape = self.mapped(&mut |mut term| {
            if let Kind::Constant(value) = &mut term.kind {
                constants.push(std::mem::take(value));
            }
            term
        });
        (shape, constants)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn register(number: usize) -> Term {
        Term::leaf(Kind::Register(number), 32)
    }

    fn pair(low: usize, high: usize, by: u128) -> Term {
        let amount = Term::leaf(Kind::Constant(by), 8);
        Term::new(
            Kind::RotatePair,
            32,
            vec![register(low), register(high), amount],
        )
    }

    fn xor(a: Term, b: Term) -> Term {
        Term::new(Kind::Binary(Xor), 32, vec![a, b])
    }

    #[test]
    fn both_halves_of_a_wide_expression_have_one_form() {
        let low = xor(xor(register(0), pair(0, 1, 7)), pair(1, 0, 9));
        let high = xor(pair(0, 1, 9), xor(pair(1, 0, 7), register(1)));
        assert_eq!(low.canonical(2), high.canonical(2));
        assert_eq!(low.canonical(2).shape().1, [7, 41]);
    }

    #[test]
    fn a_conversion_keeps_what_an_earlier_one_dropped() {
        let byte = register(0).converted(8, false);
        assert_eq!(byte.clone().converted(32, true).converted(8, false), byte);
        assert_ne!(byte.clone().converted(32, false), register(0));
        let signed = byte.converted(16, true);
        assert_eq!(signed.clone().converted(32, false).operands, [signed]);
    }
}
