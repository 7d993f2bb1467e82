//! The operations on signed words that the checked graph has no single node for.

use super::operators::Spans;
use super::value::{Scalar, Width};
use super::{Checked, Elaborator};
use crate::ops::BinaryOp;

impl Elaborator<'_> {
    /// All ones if `a` is negative, else zero.
    fn sign_mask(&mut self, a: Scalar, spans: Spans) -> Checked<Scalar> {
        self.binary(
            BinaryOp::Shr,
            a,
            Scalar::Int(i128::from(a.bits()) - 1),
            spans,
        )
    }

    fn negate_if(&mut self, a: Scalar, sign_mask: Scalar, spans: Spans) -> Checked<Scalar> {
        let flipped = self.binary(BinaryOp::Xor, a, sign_mask, spans)?;
        self.binary(BinaryOp::Sub, flipped, sign_mask, spans)
    }

    pub(super) fn signed_upper_half(
        &mut self,
        a: Scalar,
        b: Scalar,
        spans: Spans,
    ) -> Checked<Scalar> {
        let (bits, span) = (a.bits(), spans.whole);
        if 2 * bits <= self.isa.word_bits {
            let wide = Width::signed(2 * bits);
            let (a, b) = (self.resize(a, wide, span)?, self.resize(b, wide, span)?);
            let product = self.binary(BinaryOp::Mul, a, b, spans)?;
            let upper = self.binary(BinaryOp::Shr, product, Scalar::Int(bits.into()), spans)?;
            return self.resize(upper, Width::signed(bits), span);
        }
        // Read without its sign, a negative factor adds the other to the upper half.
        let mut upper = self.operate(BinaryOp::MulHigh, a, b, spans)?;
        for (factor, other) in [(a, b), (b, a)] {
            let negative = self.sign_mask(factor, spans)?;
            let excess = match negative.known() {
                Some(0) => continue,
                Some(_) => other,
                None => self.binary(BinaryOp::And, negative, other, spans)?,
            };
            upper = self.binary(BinaryOp::Sub, upper, excess, spans)?;
        }
        Ok(upper)
    }

    /// The quotient rounds towards zero, and the remainder has the dividend's sign.
    pub(super) fn signed_division(
        &mut self,
        op: BinaryOp,
        a: Scalar,
        b: Scalar,
        spans: Spans,
    ) -> Checked<Scalar> {
        let (a_sign, b_sign) = (self.sign_mask(a, spans)?, self.sign_mask(b, spans)?);
        let (a, b) = (
            self.negate_if(a, a_sign, spans)?,
            self.negate_if(b, b_sign, spans)?,
        );
        let magnitude = self.operate(op, a, b, spans)?;
        let sign = match op {
            BinaryOp::Div => self.binary(BinaryOp::Xor, a_sign, b_sign, spans)?,
            _ => a_sign,
        };
        self.negate_if(magnitude, sign, spans)
    }
}
