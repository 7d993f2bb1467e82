//! Arithmetic on numbers, known or not, and on arrays element by element.

use super::value::{Scalar, Type, Value, Width};
use super::{Checked, Elaborator};
use crate::ops::{BinaryOp, Compute, UnaryOp, mask};
use crate::syntax::Span;
use crate::syntax::ast::Operator;

/// The places of an operation and of its two operands.
#[derive(Clone, Copy)]
pub(super) struct Spans {
    pub whole: Span,
    pub left: Span,
    pub right: Span,
}

impl From<Span> for Spans {
    fn from(span: Span) -> Self {
        Self {
            whole: span,
            left: span,
            right: span,
        }
    }
}

impl Operator {
    /// The operation, and whether it takes the operands in the other order.
    pub(super) fn operation(self) -> (BinaryOp, bool) {
        let op = match self {
            Self::Mul => BinaryOp::Mul,
            Self::Div => BinaryOp::Div,
            Self::Rem => BinaryOp::Rem,
            Self::Add => BinaryOp::Add,
            Self::Sub => BinaryOp::Sub,
            Self::Shl => BinaryOp::Shl,
            Self::Shr => BinaryOp::Shr,
            Self::Rotl => BinaryOp::Rotl,
            Self::Rotr => BinaryOp::Rotr,
            Self::And => BinaryOp::And,
            Self::Xor => BinaryOp::Xor,
            Self::Or => BinaryOp::Or,
            Self::Eq => BinaryOp::Eq,
            Self::Ne => BinaryOp::Ne,
            Self::Lt | Self::Gt => BinaryOp::Lt,
            Self::Le | Self::Ge => BinaryOp::Le,
        };
        (op, matches!(self, Self::Gt | Self::Ge))
    }
}

impl Elaborator<'_> {
    /// An operator as written. `hint` is the width that an untyped number takes if it needs one.
    pub(super) fn operator(
        &mut self,
        operator: Operator,
        a: Value,
        b: Value,
        spans: Spans,
        hint: Option<Width>,
    ) -> Checked<Value> {
        let (op, swapped) = operator.operation();
        match (&a, &b) {
            (&Value::Scalar(a), &Value::Scalar(b)) if swapped => Ok(self
                .binary(
                    op,
                    b,
                    a,
                    Spans {
                        left: spans.right,
                        right: spans.left,
                        ..spans
                    },
                )?
                .into()),
            (&Value::Scalar(mut a), &Value::Scalar(b)) => {
                let needs_width = matches!(op, BinaryOp::Rotl | BinaryOp::Rotr)
                    || op.is_shift() && b.known().is_none();
                if let (true, Scalar::Int(_), Some(width)) = (needs_width, a, hint) {
                    a = self.fit(a, width, spans.left)?;
                }
                Ok(self.binary(op, a, b, spans)?.into())
            }
            (Value::Text(a), Value::Text(b)) if matches!(op, BinaryOp::Eq | BinaryOp::Ne) => {
                Ok(Scalar::truth((a == b) == (op == BinaryOp::Eq)).into())
            }
            (Value::Array(left), Value::Array(right))
                if left.dimensions == right.dimensions
                    && (!op.is_comparison() || matches!(op, BinaryOp::Eq | BinaryOp::Ne)) =>
            {
                self.charge(left.items.len() * 2, spans.whole)?;
                let pairs = left.items.iter().zip(&right.items);
                let items: Vec<Scalar> = pairs
                    .map(|(&a, &b)| self.binary(op, a, b, spans))
                    .collect::<Checked<_>>()?;
                let (start, join) = match op {
                    BinaryOp::Eq => (true, BinaryOp::And),
                    BinaryOp::Ne => (false, BinaryOp::Or),
                    _ => {
                        let width = items.first().map_or(left.width, |item| item.width());
                        return Ok(Value::array(width, left.dimensions.clone(), items));
                    }
                };
                let all = items
                    .into_iter()
                    .try_fold(Scalar::truth(start), |all, item| {
                        self.binary(join, all, item, spans)
                    });
                Ok(all?.into())
            }
            _ => Err(self
                .error(
                    spans.whole,
                    format!(
                        "this operator does not take {} and {}",
                        a.describe(),
                        b.describe()
                    ),
                )
                .help("it takes two numbers, or two arrays of one shape")),
        }
    }

    pub(super) fn binary(
        &mut self,
        op: BinaryOp,
        a: Scalar,
        b: Scalar,
        spans: impl Into<Spans>,
    ) -> Checked<Scalar> {
        let spans = spans.into();
        if matches!(op, BinaryOp::Div | BinaryOp::Rem) {
            let divisible = self.binary(BinaryOp::Ne, b, Scalar::Int(0), spans)?;
            self.require(divisible, spans.right, "division by zero")?;
        }
        let (a, b, width) = match (a.width(), b.width()) {
            (None, _) if op.is_shift() || b.width().is_none() => {
                let (Some(a), Some(b)) = (a.known(), b.known()) else {
                    return Err(self.untyped(spans.left));
                };
                return self.integer_operation(op, a, b, spans);
            }
            (Some(width), None) if op.is_shift() => {
                (a, self.amount(op, b, width.bits, spans.right)?, width)
            }
            (Some(width), Some(other)) if width == other || op.is_shift() => (a, b, width),
            (Some(width), None) => (a, self.fit(b, width, spans.right)?, width),
            (None, Some(width)) => (self.fit(a, width, spans.left)?, b, width),
            (left, right) => {
                let differing = if a.bits() == b.bits() {
                    "signs"
                } else {
                    "widths"
                };
                let width = left.unwrap_or(Width::BOOL);
                let [left, right] = [left, right].map(|width| width.map_or(Type::Int, Type::Word));
                return Err(self
                    .error(
                        spans.right,
                        format!("mismatched {differing}: `{left}` and `{right}`"),
                    )
                    .label(format!("this is `{right}`"))
                    .related(self.files.locate(spans.left), format!("this is `{left}`"))
                    .help(format!("convert one of them, as with `.{width}`")));
            }
        };
        let op = match op {
            _ if !width.signed => op,
            BinaryOp::Shr => BinaryOp::ShrSigned,
            BinaryOp::Lt => BinaryOp::LtSigned,
            BinaryOp::Le => BinaryOp::LeSigned,
            BinaryOp::MulHigh => return self.signed_upper_half(a, b, spans),
            BinaryOp::Div | BinaryOp::Rem => return self.signed_division(op, a, b, spans),
            _ => op,
        };
        self.operate(op, a, b, spans)
    }

    /// The operation itself, on words that are known to suit it.
    pub(super) fn operate(
        &mut self,
        op: BinaryOp,
        a: Scalar,
        b: Scalar,
        spans: Spans,
    ) -> Checked<Scalar> {
        let width = a.width().ok_or_else(|| self.untyped(spans.left))?;
        let result_width = if op.is_comparison() {
            Width::BOOL
        } else {
            width
        };
        match (op, a, b) {
            (_, Scalar::Known(a, _), Scalar::Known(b, _)) => {
                Ok(Scalar::Known(op.apply(a, b, width.bits), result_width))
            }
            (
                BinaryOp::Add | BinaryOp::Sub | BinaryOp::Shl | BinaryOp::Shr | BinaryOp::ShrSigned,
                _,
                Scalar::Known(0, _),
            )
            | (BinaryOp::Mul, _, Scalar::Known(1, _)) => Ok(a),
            _ => {
                let compute =
                    Compute::Binary(op, self.node(a, spans.whole)?, self.node(b, spans.whole)?);
                Ok(Scalar::Dynamic(
                    self.compute(compute, result_width.bits, spans.whole)?,
                    result_width,
                ))
            }
        }
    }

    /// An `int` as the amount by which to shift or rotate a word of `width` bits.
    fn amount(&self, op: BinaryOp, amount: Scalar, width: u32, span: Span) -> Checked<Scalar> {
        let amount = amount
            .known()
            .and_then(|amount| u128::try_from(amount).ok());
        let amount = amount.ok_or_else(|| {
            self.error(span, "this amount is negative")
                .help("go the other way")
        })?;
        let rotates = matches!(op, BinaryOp::Rotl | BinaryOp::Rotr);
        Ok(Scalar::Known(
            if rotates {
                amount % u128::from(width)
            } else {
                amount.min(width.into())
            },
            Width::BYTE,
        ))
    }

    fn integer_operation(&self, op: BinaryOp, a: i128, b: i128, spans: Spans) -> Checked<Scalar> {
        if op.is_shift() && b < 0 {
            return Err(self
                .error(spans.right, "this amount is negative")
                .help("go the other way"));
        }
        let result = match op {
            BinaryOp::Add => a.checked_add(b),
            BinaryOp::Sub => a.checked_sub(b),
            BinaryOp::Mul => a.checked_mul(b),
            BinaryOp::Div => a.checked_div_euclid(b),
            BinaryOp::Rem => a.checked_rem_euclid(b),
            BinaryOp::And => Some(a & b),
            BinaryOp::Or => Some(a | b),
            BinaryOp::Xor => Some(a ^ b),
            BinaryOp::Shl => Some(a << b.min(127))
                .filter(|shifted| shifted >> b.min(127) == a && (b < 128 || a == 0)),
            BinaryOp::Shr | BinaryOp::ShrSigned => Some(a >> b.min(127)),
            BinaryOp::Eq => return Ok(Scalar::truth(a == b)),
            BinaryOp::Ne => return Ok(Scalar::truth(a != b)),
            BinaryOp::Lt | BinaryOp::LtSigned => return Ok(Scalar::truth(a < b)),
            BinaryOp::Le | BinaryOp::LeSigned => return Ok(Scalar::truth(a <= b)),
            _ => return Err(self.untyped(spans.left)),
        };
        result.map(Scalar::Int).ok_or_else(|| {
            self.error(
                spans.whole,
                "this overflows `int`, which has 128 bits and a sign",
            )
            .help("use a word, such as `1u128`, whose arithmetic wraps")
        })
    }

    pub(super) fn unary(
        &mut self,
        op: UnaryOp,
        a: Scalar,
        to: Width,
        span: Span,
    ) -> Checked<Scalar> {
        let resizes = matches!(op, UnaryOp::Resize | UnaryOp::SignExtend);
        match a {
            Scalar::Int(value) if resizes => Ok(Scalar::Known(value as u128 & mask(to.bits), to)),
            Scalar::Int(_) => Err(self.untyped(span)),
            Scalar::Known(value, from) => {
                Ok(Scalar::Known(op.apply(value, from.bits, to.bits), to))
            }
            Scalar::Dynamic(id, from) if resizes && from.bits == to.bits => {
                Ok(Scalar::Dynamic(id, to))
            }
            Scalar::Dynamic(id, from) => {
                let op = if resizes && to.bits < from.bits {
                    UnaryOp::Resize
                } else {
                    op
                };
                Ok(Scalar::Dynamic(
                    self.compute(Compute::Unary(op, id), to.bits, span)?,
                    to,
                ))
            }
        }
    }

    /// Truncates `a`, or extends it as its own sign says.
    pub(crate) fn resize(
        &mut self,
        a: Scalar,
        to: impl Into<Width>,
        span: Span,
    ) -> Checked<Scalar> {
        let op = if a.is_signed() {
            UnaryOp::SignExtend
        } else {
            UnaryOp::Resize
        };
        self.unary(op, a, to.into(), span)
    }

    pub(crate) fn sign_extend(&mut self, a: Scalar, bits: u32, span: Span) -> Checked<Scalar> {
        let signed = a.is_signed();
        self.unary(UnaryOp::SignExtend, a, Width { bits, signed }, span)
    }

    pub(super) fn complement(&mut self, a: Scalar, span: Span) -> Checked<Scalar> {
        match a {
            Scalar::Int(value) => Ok(Scalar::Int(!value)),
            Scalar::Known(_, width) | Scalar::Dynamic(_, width) => {
                self.unary(UnaryOp::Not, a, width, span)
            }
        }
    }

    /// Applies `f` to a number, or to each number of an array.
    pub(super) fn each_number(
        &mut self,
        value: Value,
        span: Span,
        mut f: impl FnMut(&mut Self, Scalar) -> Checked<Scalar>,
    ) -> Checked<Value> {
        match value {
            Value::Scalar(scalar) => Ok(f(self, scalar)?.into()),
            Value::Array(array) => {
                self.charge(array.items.len() * 2, span)?;
                let items: Vec<Scalar> = array
                    .items
                    .iter()
                    .map(|&item| f(self, item))
                    .collect::<Checked<_>>()?;
                Ok(Value::array(
                    items.first().map_or(array.width, |item| item.width()),
                    array.dimensions.clone(),
                    items,
                ))
            }
            other => Err(self.mismatch(span, "a number", &other)),
        }
    }

    /// Joins words, the first most significant.
    pub(super) fn concatenate(&mut self, parts: &[Scalar], span: Span) -> Checked<Scalar> {
        let widths = parts.iter().map(|part| {
            part.width()
                .map(|width| width.bits)
                .ok_or_else(|| self.untyped(span))
        });
        let total: u32 = widths.sum::<Checked<_>>()?;
        if !(1..=128).contains(&total) {
            return Err(self
                .error(span, format!("these come to {total} bits"))
                .label("a word has 1 to 128"));
        }
        let (mut joined, mut position) = (None, total);
        for &part in parts {
            position -= part.bits();
            let wide = self.resize(part.with_sign(false), total, span)?;
            let placed = self.binary(BinaryOp::Shl, wide, Scalar::Int(position.into()), span)?;
            joined = Some(match joined {
                Some(joined) => self.binary(BinaryOp::Or, joined, placed, span)?,
                None => placed,
            });
        }
        Ok(joined.unwrap_or(Scalar::Known(0, total.into())))
    }
}
