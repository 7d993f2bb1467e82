//! Reading types, and making values fit them.

use std::rc::Rc;

use super::value::{Scalar, Type, Value, Width};
use super::{Checked, Elaborator};
use crate::ops::mask;
use crate::syntax::Span;
use crate::syntax::ast::{self, Expr, TypeKind};
use crate::{Diagnostic, limits};

impl Elaborator<'_> {
    pub(crate) fn ty(&mut self, ty: &ast::Type) -> Checked<Type> {
        let resolved = match &ty.kind {
            TypeKind::Any => return Ok(Type::Any),
            TypeKind::Named(name) => return self.type_argument(name),
            TypeKind::Array(element, length) => {
                let element = self.ty(element)?;
                let length = length
                    .as_ref()
                    .map(|length| self.count(length, limits::ARRAY_ELEMENTS))
                    .transpose()?;
                return self.array_type(element, length, ty.span);
            }
            TypeKind::Reference { mutable, to } => match self.ty(to)? {
                to @ (Type::Array(..) | Type::Any) => Type::Reference {
                    mutable: *mutable,
                    to: Rc::new(to),
                },
                _ => {
                    return Err(self
                        .error(ty.span, "only an array can be borrowed")
                        .help("pass a number by value, and return the new one"));
                }
            },
            TypeKind::Tuple(parts) => Type::Tuple(
                parts
                    .iter()
                    .map(|part| self.ty(part))
                    .collect::<Checked<_>>()?,
            ),
        };
        self.check_group_size(resolved.parts(), ty.span)?;
        Ok(resolved)
    }

    pub(super) fn array_type(
        &self,
        element: Type,
        length: Option<usize>,
        span: Span,
    ) -> Checked<Type> {
        let mut dimensions = Vec::from_iter(length);
        let mut inner = &element;
        while let Type::Array(next, Some(length)) = inner {
            dimensions.push(*length);
            inner = next;
        }
        if !matches!(inner, Type::Any | Type::Int | Type::Word(_)) {
            return Err(self
                .error(span, format!("an array cannot hold `{element}`"))
                .help("arrays hold numbers, or arrays of one length"));
        }
        self.check_dimensions(&dimensions, span)?;
        Ok(Type::array(element, length))
    }

    /// The number of elements in an array, if that is within the limits.
    pub(super) fn check_dimensions(&self, dimensions: &[usize], span: Span) -> Checked<usize> {
        let room = dimensions.iter().fold(1, |product: usize, &length| {
            product.saturating_mul(length.max(1))
        });
        if room > limits::ARRAY_ELEMENTS || dimensions.len() > limits::ARRAY_DIMENSIONS {
            let (elements, dimensions) = (limits::ARRAY_ELEMENTS, limits::ARRAY_DIMENSIONS);
            return Err(self.error(
                span,
                format!("an array has at most {elements} elements and {dimensions} dimensions"),
            ));
        }
        Ok(dimensions.iter().product())
    }

    pub(super) fn check_group_size(&self, parts: usize, span: Span) -> Checked<()> {
        if parts > limits::GROUP_VALUES {
            return Err(self.error(
                span,
                format!(
                    "a tuple or list holds at most {} values",
                    limits::GROUP_VALUES
                ),
            ));
        }
        Ok(())
    }

    pub(super) fn type_argument(&mut self, expr: &Expr) -> Checked<Type> {
        match self.evaluate(expr, None)? {
            Value::Type(ty) => Ok((*ty).clone()),
            other => Err(self.mismatch(expr.span, "a type", &other)),
        }
    }

    /// The width and dimensions of something kept in memory.
    pub(crate) fn layout(&mut self, ty: &ast::Type) -> Checked<(Width, Vec<usize>)> {
        let resolved = self.ty(ty)?;
        resolved.layout().ok_or_else(|| {
            self.error(ty.span, format!("`{resolved}` has no fixed size"))
                .help("use a word such as `u32`, or an array such as `[u32; 16]`")
        })
    }

    #[cold]
    pub(crate) fn untyped(&self, span: Span) -> Diagnostic {
        self.error(span, "the width of this number is not known")
            .help("give it a type, as in `1u32`, `n.word` or `let x: u32 = ...`")
    }

    /// Gives an `int` a width. A negative one wraps in an unsigned word, so that `x & ~0xff` works.
    pub(crate) fn fit(
        &self,
        scalar: Scalar,
        width: impl Into<Width>,
        span: Span,
    ) -> Checked<Scalar> {
        let width = width.into();
        match scalar {
            Scalar::Int(value) => {
                let magnitude = if value < 0 { !value } else { value } as u128;
                if magnitude > mask(width.bits - u32::from(width.signed)) {
                    return Err(self
                        .error(
                            span,
                            format!("{value} does not fit in `{}`", Type::Word(width)),
                        )
                        .help(format!(
                            "use a wider type, or keep the low bits with `.{width}`"
                        )));
                }
                Ok(Scalar::Known(value as u128 & mask(width.bits), width))
            }
            _ if scalar.width() == Some(width) => Ok(scalar),
            _ => {
                let error =
                    self.mismatch(span, &format!("`{}`", Type::Word(width)), &scalar.into());
                Err(match width {
                    Width::BOOL => error.help("compare it, as in `x != 0`"),
                    _ if width == self.isa.word_bits.into() => {
                        error.help(format!("convert it with `.{width}` or `.word`"))
                    }
                    _ => error.help(format!("convert it with `.{width}`")),
                })
            }
        }
    }

    pub(crate) fn coerce(&mut self, value: Value, ty: &Type, span: Span) -> Checked<Value> {
        let coerced = match (&value, ty) {
            (_, Type::Any) => return Ok(value),
            (Value::Scalar(scalar), Type::Word(width)) => {
                Some(self.fit(*scalar, *width, span)?.into())
            }
            (Value::Scalar(Scalar::Int(_)), Type::Int) => return Ok(value),
            (Value::Scalar(word @ Scalar::Known(..)), Type::Int) if word.is_signed() => {
                word.known().map(|int| Scalar::Int(int).into())
            }
            (Value::Scalar(Scalar::Known(word, _)), Type::Int) => i128::try_from(*word)
                .ok()
                .map(|int| Scalar::Int(int).into()),
            (Value::Scalar(Scalar::Dynamic(..)), Type::Int) => {
                return Err(self.not_constant(span).help(
                    "an `int` is a compile-time number: use `unroll for`, or a type such as `word`",
                ));
            }
            (Value::Text(text), Type::Array(..) | Type::Reference { .. }) => {
                return self.coerce(Value::bytes(text.as_bytes()), ty, span);
            }
            (Value::Reference(view), Type::Array(..)) => {
                let copy = self.read(view, span)?;
                return self.coerce(copy, ty, span);
            }
            (Value::Array(array), Type::Array(..)) => {
                let typed = match (array.width, ty.width()) {
                    (None, Some(width)) => {
                        self.charge(array.items.len(), span)?;
                        let items = array.items.iter().map(|&item| self.fit(item, width, span));
                        Value::array(
                            Some(width),
                            array.dimensions.clone(),
                            items.collect::<Checked<_>>()?,
                        )
                    }
                    _ => value.clone(),
                };
                typed
                    .ty()
                    .is_some_and(|found| ty.admits(&found))
                    .then_some(typed)
            }
            (Value::Array(_), Type::Reference { mutable: false, to }) => {
                match self.coerce(value.clone(), to, span)? {
                    Value::Array(array) => {
                        Some(Value::Reference(Rc::new(super::value::View::of(array))))
                    }
                    _ => None,
                }
            }
            (Value::Reference(view), Type::Reference { mutable, to }) => {
                self.reborrow(view, *mutable, to, span)?
            }
            (Value::Tuple(parts), Type::Tuple(types)) if parts.len() == types.len() => {
                self.charge(parts.len(), span)?;
                let parts = parts
                    .iter()
                    .zip(types.iter())
                    .map(|(part, ty)| self.coerce(part.clone(), ty, span));
                Some(Value::Tuple(parts.collect::<Checked<_>>()?))
            }
            (Value::Nothing, Type::Tuple(types)) if types.is_empty() => return Ok(value),
            _ => None,
        };
        coerced.ok_or_else(|| {
            let error = self.mismatch(span, &format!("`{ty}`"), &value);
            match (&value, ty) {
                (Value::Nothing, _) => {
                    error.help("a block's value is its last expression, with no `;` after it")
                }
                (Value::Reference(view), Type::Reference { mutable: true, .. })
                    if !view.writable =>
                {
                    error.help(
                        "it is read-only here: declare it with `let mut`, or take it as `&mut`",
                    )
                }
                _ => error,
            }
        })
    }

    /// An expression that must be a compile-time integer.
    pub(crate) fn integer(&mut self, expr: &Expr) -> Checked<i128> {
        self.scalar(expr, None)?
            .known()
            .ok_or_else(|| self.not_constant(expr.span))
    }

    /// A compile-time integer from 0 to `most`.
    pub(crate) fn count(&mut self, expr: &Expr, most: usize) -> Checked<usize> {
        self.integer_in(expr, 0..=most)
    }

    pub(crate) fn integer_in(
        &mut self,
        expr: &Expr,
        range: std::ops::RangeInclusive<usize>,
    ) -> Checked<usize> {
        let value = self.integer(expr)?;
        usize::try_from(value)
            .ok()
            .filter(|value| range.contains(value))
            .ok_or_else(|| {
                self.error(expr.span, format!("{value} is out of range"))
                    .label(format!("expected {} to {}", range.start(), range.end()))
            })
    }

    pub(crate) fn scalar(&mut self, expr: &Expr, hint: Option<Width>) -> Checked<Scalar> {
        match self.evaluate(expr, hint)? {
            Value::Scalar(scalar) => Ok(scalar),
            other => Err(self.mismatch(expr.span, "a number", &other)),
        }
    }

    pub(crate) fn word(&mut self, expr: &Expr, width: u32) -> Checked<Scalar> {
        let scalar = self.scalar(expr, Some(width.into()))?;
        self.fit(scalar, width, expr.span)
    }

    pub(crate) fn text(&mut self, expr: &Expr) -> Checked<Rc<str>> {
        match self.evaluate(expr, None)? {
            Value::Text(text) => Ok(text),
            other => Err(self.mismatch(expr.span, "quoted text", &other)),
        }
    }
}
