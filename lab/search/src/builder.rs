//! What a cut computes, as a term over its leaves.

use cyclesmith_compiler::{Dataflow, Extent, Operand, Operation};
use cyclesmith_lang::ops::BinaryOp::{Mul, Rotl, Rotr};
use cyclesmith_lang::ops::{UnaryOp, mask};

use crate::term::{Kind, Term};

/// The width given to a constant amount of a shift.
const AMOUNT_BITS: u32 = 8;

/// How a factor that is known to be short is given to its multiplier.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Factors {
    Whole,
    Unsigned,
    Signed,
}

pub(crate) struct Builder<'a> {
    pub flow: &'a Dataflow,
    pub word: u32,
    pub leaves: &'a [usize],
    pub factors: Factors,
}

impl Builder<'_> {
    fn operand(&self, operand: Operand, width: u32) -> Term {
        let step = &self.flow.steps[operand.step];
        let (term, is_signed) = match (
            self.leaves.iter().position(|&leaf| leaf == operand.step),
            step.operation,
        ) {
            (Some(number), _) => (Term::leaf(Kind::Register(number), self.word), false),
            (None, Operation::Constant(value)) => {
                return Term::leaf(Kind::Constant(value & mask(width)), width);
            }
            (None, _) => (self.value(operand.step), step.result.is_signed),
        };
        match operand.cut {
            Some(cut) => (term.converted(cut.bits, is_signed)).converted(width, cut.is_signed),
            None => term.converted(width, is_signed),
        }
    }

    fn factor(&self, mut operand: Operand, width: u32) -> Term {
        let is_signed = self.factors == Factors::Signed;
        let known = self.flow.steps[operand.step].known_bits[usize::from(is_signed)];
        let bits = known.next_power_of_two().max(16);
        let is_shorter = bits < operand.cut.map_or(width, |cut| cut.bits);
        if self.factors != Factors::Whole && is_shorter {
            operand.cut = Some(Extent { bits, is_signed });
        }
        self.operand(operand, width)
    }

    /// A constant, or the low `bits` of a value.
    fn amount(&self, operand: Operand, bits: u32) -> Term {
        match self.flow.steps[operand.step].operation {
            Operation::Constant(_) => self.operand(operand, AMOUNT_BITS),
            _ => self.operand(operand, bits),
        }
    }

    fn value(&self, place: usize) -> Term {
        let step = &self.flow.steps[place];
        let (width, all) = (step.result.bits, step.operands.iter().copied());
        let at = |width| all.clone().map(|each| self.operand(each, width)).collect();
        let (kind, operands) = match (step.operation, &step.operands[..]) {
            (Operation::Unary(UnaryOp::Resize), &[value]) => return self.operand(value, width),
            (Operation::Unary(op), _) => (Kind::Unary(op), at(width)),
            (Operation::Binary(op), &[value, amount]) if op.is_shift() => {
                let modulus = if matches!(op, Rotl | Rotr) {
                    width
                } else {
                    self.word
                };
                let amount = self.amount(amount, modulus.ilog2());
                (Kind::Binary(op), vec![self.operand(value, width), amount])
            }
            (Operation::Binary(op @ Mul), _) => (
                Kind::Binary(op),
                all.map(|each| self.factor(each, width)).collect(),
            ),
            (Operation::Binary(op), _) if op.is_comparison() => (Kind::Binary(op), at(self.word)),
            (Operation::Binary(op), _) => (Kind::Binary(op), at(width)),
            (Operation::RotatePair, &[low, high, amount]) => {
                let parts = [(low, width), (high, width), (amount, AMOUNT_BITS)];
                (
                    Kind::RotatePair,
                    parts.map(|(each, width)| self.operand(each, width)).into(),
                )
            }
            (Operation::Select, &[condition, a, b]) => {
                let parts = [(condition, 1), (a, width), (b, width)];
                (
                    Kind::Select,
                    parts.map(|(each, width)| self.operand(each, width)).into(),
                )
            }
            (Operation::Load, _) => (Kind::Load, at(self.word)),
            _ => unreachable!("a cut ends at each step that is not computed"),
        };
        Term::new(kind, width, operands)
    }

    pub(crate) fn results(&self, roots: &[usize]) -> Term {
        let result = |&root: &usize| {
            let is_signed = self.flow.steps[root].result.is_signed;
            self.value(root).converted(self.word, is_signed)
        };
        Term::new(Kind::Results, self.word, roots.iter().map(result).collect())
    }
}
