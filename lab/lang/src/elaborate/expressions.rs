//! Evaluating expressions and blocks.

use std::rc::Rc;

use super::operators::Spans;
use super::places::Place;
use super::sink::{Sink, stored_width};
use super::value::{Closure, Range, Scalar, Storage, Type, Value, View, Width};
use super::{Checked, Elaborator};
use crate::kernel::{self, Region, RegionKind};
use crate::limits;
use crate::ops::BinaryOp;
use crate::syntax::Span;
use crate::syntax::ast::{self, Expr, ExprKind, Name, Operator, Statement};

impl Elaborator<'_> {
    /// `hint` is the width that an untyped number takes where it cannot do without one.
    pub(crate) fn evaluate(&mut self, expr: &Expr, hint: Option<Width>) -> Checked<Value> {
        self.descend(expr.span, |this| this.evaluate_kind(expr, hint))
    }

    fn evaluate_kind(&mut self, expr: &Expr, hint: Option<Width>) -> Checked<Value> {
        let span = expr.span;
        match &expr.kind {
            ExprKind::Number {
                value,
                width,
                signed,
            } => self.literal(*value, *width, *signed, span),
            ExprKind::Text(text) => Ok(Value::Text(Rc::clone(text))),
            ExprKind::Bytes(bytes) => self.charge(bytes.len(), span).map(|()| Value::bytes(bytes)),
            ExprKind::SelfModule => Ok(Value::Module(self.scope.module)),
            ExprKind::Name(name) => {
                match self
                    .find_slot(name)
                    .map(|slot| self.read_variable(slot, span))
                {
                    Some(Value::Unset(_)) => Err(self
                        .error(
                            span,
                            format!("`{}` is read before it is assigned", name.text),
                        )
                        .help("declare it `inout` to read the register's old value")),
                    Some(value) => Ok(value),
                    None => self.global(name).and_then(|place| self.fetch(place, span)),
                }
            }
            ExprKind::Member(..) | ExprKind::Index(..) => self
                .place(expr, None)
                .and_then(|place| self.fetch(place, span)),
            ExprKind::Tuple(parts) if parts.is_empty() => Ok(Value::Nothing),
            ExprKind::Tuple(parts) => {
                let parts = parts
                    .iter()
                    .map(|part| self.evaluate(part, None))
                    .collect::<Checked<_>>()?;
                self.group(Value::Tuple(parts), span)
            }
            ExprKind::Array(elements) => {
                let values = elements
                    .iter()
                    .map(|element| self.evaluate(element, hint))
                    .collect::<Checked<_>>()?;
                self.gather(values, span, |place| elements[place].span)
            }
            ExprKind::Repeat(element, length) => self.repeat(element, length, hint, span),
            ExprKind::Comprehension {
                element,
                pattern,
                over,
            } => {
                let mut values = Vec::new();
                let sequence = self.sequence(over)?;
                self.unrolled(pattern, sequence, over.span, &mut |this| {
                    values.push(this.evaluate(element, hint)?);
                    this.check_dimensions(&[values.len()], span).map(drop)
                })?;
                self.gather(values, span, |_| element.span)
            }
            ExprKind::Closure(function) => self.closure(function, span),
            ExprKind::Negate(operand) => {
                // The most negative word has no positive twin to negate.
                if let ExprKind::Number {
                    value,
                    width: Some(bits),
                    signed: true,
                } = operand.kind
                    && value == 1 << (bits - 1)
                {
                    return Ok(Scalar::Known(value, Width::signed(bits)).into());
                }
                let value = self.evaluate(operand, hint)?;
                self.each_number(value, span, |this, number| {
                    this.binary(BinaryOp::Sub, Scalar::Int(0), number, span)
                })
            }
            ExprKind::Not(operand) => {
                let value = self.evaluate(operand, hint)?;
                self.each_number(value, span, |this, number| this.complement(number, span))
            }
            ExprKind::Borrow { mutable, place } => self.borrow(place, *mutable),
            ExprKind::Binary(operator, left, right) => {
                self.operation(*operator, left, right, hint, span)
            }
            ExprKind::Lazy { all, left, right } => {
                let condition = self.word(left, 1)?;
                self.choose(condition, Some(Width::BOOL), span, &mut |this, side| {
                    Ok(if side == *all {
                        this.word(right, 1)?
                    } else {
                        Scalar::truth(side)
                    }
                    .into())
                })
            }
            ExprKind::Cast(operand, ty) => self.cast(operand, ty, span),
            ExprKind::Range(range) => Ok(Value::Range(Rc::new(self.range(range, span)?))),
            ExprKind::Call(callee, arguments) => self.call(callee, arguments, hint, span),
            ExprKind::Assign {
                operator,
                place,
                value,
            } => self
                .assign(*operator, place, value, span)
                .map(|()| Value::Nothing),
            ExprKind::Block(statements, tail) => self.scoped(|this| {
                statements
                    .iter()
                    .try_for_each(|statement| this.statement(statement))?;
                tail.as_ref()
                    .map_or(Ok(Value::Nothing), |tail| this.evaluate(tail, hint))
            }),
            ExprKind::If(condition, then, otherwise) => {
                let chosen = self.word(condition, 1)?;
                self.choose(
                    chosen,
                    hint,
                    condition.span,
                    &mut |this, side| match (side, otherwise) {
                        (true, Some(_)) => this.evaluate(then, hint),
                        (true, None) => this.perform(then).map(|()| Value::Nothing),
                        (false, Some(otherwise)) => this.evaluate(otherwise, hint),
                        (false, None) => Ok(Value::Nothing),
                    },
                )
            }
            ExprKind::For(each) => self.for_loop(each).map(|()| Value::Nothing),
            ExprKind::While(condition, body) => self
                .while_loop(condition, body, expr)
                .map(|()| Value::Nothing),
        }
    }

    fn literal(&self, value: u128, bits: Option<u32>, signed: bool, span: Span) -> Checked<Value> {
        let width = Width {
            bits: bits.unwrap_or(128),
            signed,
        };
        if signed && value >> (width.bits - 1) != 0 {
            return Err(self
                .error(span, format!("{value} does not fit in `{width}`"))
                .help(format!("keep its low bits with `{value}.{width}`")));
        }
        Ok(Value::Scalar(match (bits, i128::try_from(value)) {
            (None, Ok(value)) => Scalar::Int(value),
            _ => Scalar::Known(value, width),
        }))
    }

    /// Evaluates something whose value would be thrown away, which is a mistake if it has one.
    pub(crate) fn perform(&mut self, expr: &Expr) -> Checked<()> {
        match self.evaluate(expr, None)? {
            Value::Nothing => Ok(()),
            value => Err(self
                .error(
                    result_span(expr),
                    format!("this gives {}, which is never used", value.describe()),
                )
                .help("assign it to something, or drop it with `let _ = ...`")),
        }
    }

    /// Evaluates `expr` as a value of type `ty`.
    pub(crate) fn typed(&mut self, expr: &Expr, ty: &Type) -> Checked<Value> {
        let value = match ty {
            Type::Reference { .. } => match self.place(expr, ty.width())? {
                Place::View(view) if view.length.is_some() && view.width.is_some() => {
                    Value::Reference(Rc::new(view))
                }
                place => self.fetch(place, expr.span)?,
            },
            _ => self.evaluate(expr, ty.width())?,
        };
        self.coerce(value, ty, result_span(expr))
    }

    /// Evaluates `expr` at compile time, with every loop run and none compiled.
    pub(crate) fn constant(&mut self, expr: &Expr, ty: Option<&ast::Type>) -> Checked<Value> {
        let (value, _) = self.with_sink(Sink::Constant, |this| this.annotated(expr, ty))?;
        if value.is_known() {
            Ok(value)
        } else {
            Err(self.not_constant(expr.span))
        }
    }

    fn annotated(&mut self, expr: &Expr, ty: Option<&ast::Type>) -> Checked<Value> {
        let ty = ty.map_or(Ok(Type::Any), |ty| self.ty(ty))?;
        self.typed(expr, &ty)
    }

    fn statement(&mut self, statement: &Statement) -> Checked<()> {
        match statement {
            Statement::Let {
                constant,
                pattern,
                ty,
                value,
            } => {
                let value = if *constant {
                    self.constant(value, ty.as_ref())
                } else {
                    self.annotated(value, ty.as_ref())
                }?;
                self.bind(pattern, value)
            }
            Statement::Buffer(name, ty) => self.buffer(name, ty),
            Statement::Expr(expr) => self.perform(expr),
        }
    }

    fn buffer(&mut self, name: &Name, ty: &ast::Type) -> Checked<()> {
        let (width, dimensions) = self.layout(ty)?;
        if dimensions.is_empty() {
            return Err(self
                .error(ty.span, "a buffer is an array")
                .help("declare one number with `let mut`"));
        }
        let length = dimensions.iter().product();
        if !matches!(self.sink, Sink::Entry(_)) {
            // Without a run time, every index is known and a variable serves.
            self.charge(length, ty.span)?;
            self.declare(
                name,
                Value::array(
                    Some(width),
                    dimensions,
                    vec![Scalar::Known(0, width); length],
                ),
                true,
            );
            return Ok(());
        }
        let view = self.new_buffer(&name.text, width, &dimensions, ty.span)?;
        self.declare(name, Value::Reference(Rc::new(view)), false);
        Ok(())
    }

    /// An array in memory, which is unset from here on.
    pub(super) fn new_buffer(
        &mut self,
        name: &str,
        width: Width,
        dimensions: &[usize],
        span: Span,
    ) -> Checked<View> {
        let region = Region {
            name: name.into(),
            width: stored_width(width.bits),
            kind: RegionKind::Buffer(dimensions.iter().product()),
            secret: false,
        };
        let region = self.add_region(region, span)?;
        self.emit(span, |_| kernel::Statement::Unset(region))?;
        Ok(View::whole(
            Storage::Region(region),
            Some(width),
            dimensions,
            true,
        ))
    }

    fn operation(
        &mut self,
        operator: Operator,
        left: &Expr,
        right: &Expr,
        hint: Option<Width>,
        span: Span,
    ) -> Checked<Value> {
        let (op, _) = operator.operation();
        let hint = hint.filter(|_| !op.is_comparison());
        let a = self.operand(left, hint)?;
        let b = self.operand(right, a.width().or(hint).filter(|_| !op.is_shift()))?;
        self.operator(
            operator,
            a,
            b,
            Spans {
                whole: span,
                left: left.span,
                right: right.span,
            },
            hint,
        )
    }

    /// Evaluates `expr`, reading through a reference.
    pub(super) fn operand(&mut self, expr: &Expr, hint: Option<Width>) -> Checked<Value> {
        match self.evaluate(expr, hint)? {
            Value::Reference(view) => self.read(&view, expr.span),
            value => Ok(value),
        }
    }

    fn cast(&mut self, operand: &Expr, ty: &ast::Type, span: Span) -> Checked<Value> {
        let value = self.operand(operand, None)?;
        let target = self.ty(ty)?;
        let resized = match target.width() {
            Some(width) => {
                self.each_number(value, span, |this, number| this.resize(number, width, span))?
            }
            None => value,
        };
        self.coerce(resized, &target, span)
    }

    fn closure(&mut self, function: &Rc<ast::Function>, span: Span) -> Checked<Value> {
        let captured: Vec<_> = (self.scope.floor..self.slots.len())
            .map(|slot| {
                let old = self.updated_register(slot).map(|each| each.old.into());
                let slot = &self.slots[slot];
                (slot.name.clone(), old.unwrap_or_else(|| slot.value.clone()))
            })
            .collect();
        self.charge(captured.len() * 4, span)?;
        Ok(Value::Function(Rc::new(Closure {
            function: Rc::clone(function),
            module: self.scope.module,
            captured,
        })))
    }

    pub(crate) fn range(&mut self, range: &ast::Range, span: Span) -> Checked<Range> {
        let start = range
            .start
            .as_ref()
            .map_or(Ok(Scalar::Int(0)), |start| self.scalar(start, None))?;
        let mut end = range
            .end
            .as_ref()
            .map(|end| self.scalar(end, None))
            .transpose()?;
        if let (true, Some(last)) = (range.inclusive, end) {
            // One past the last of a narrow type, as in `0..=255u8`, needs a wider one.
            let wide = match last {
                Scalar::Dynamic(_, width) => {
                    let bits = width.bits.max(self.word_bits(span)?);
                    self.resize(last, Width { bits, ..width }, span)?
                }
                _ => Scalar::Int(last.known().unwrap_or(0)),
            };
            end = Some(self.binary(BinaryOp::Add, wide, Scalar::Int(1), span)?);
        }
        let step = range.step.as_ref().map_or(Ok(1), |step| {
            self.integer_in(step, 1..=limits::ARRAY_ELEMENTS)
        })?;
        Ok(Range {
            start,
            end,
            step: step as i128,
            reversed: false,
        })
    }

    pub(super) fn group(&mut self, value: Value, span: Span) -> Checked<Value> {
        let parts = value.parts();
        self.charge(parts, span)?;
        self.check_group_size(parts, span)?;
        Ok(value)
    }

    fn repeat(
        &mut self,
        element: &Expr,
        length: &Expr,
        hint: Option<Width>,
        span: Span,
    ) -> Checked<Value> {
        let value = self.evaluate(element, hint)?;
        let length = self.count(length, limits::ARRAY_ELEMENTS)?;
        let (inner, items) = match &value {
            Value::Type(ty) => {
                return Ok(Value::Type(Rc::new(self.array_type(
                    (**ty).clone(),
                    Some(length),
                    span,
                )?)));
            }
            Value::Scalar(scalar) => (&[][..], std::slice::from_ref(scalar)),
            Value::Array(array) => (&array.dimensions[..], &array.items[..]),
            other => return Err(self.mismatch(element.span, "a number or an array", other)),
        };
        let dimensions = [&[length], inner].concat();
        let total = self.check_dimensions(&dimensions, span)?;
        self.charge(total * 2, span)?;
        Ok(Value::array(
            value.width(),
            dimensions,
            items.repeat(length),
        ))
    }

    /// Makes an array of numbers or arrays, or else a list.
    fn gather(
        &mut self,
        values: Vec<Value>,
        span: Span,
        span_of: impl Fn(usize) -> Span,
    ) -> Checked<Value> {
        let inner = match values.first() {
            Some(Value::Array(first)) => first.dimensions.clone(),
            Some(Value::Scalar(_)) | None => Vec::new(),
            Some(_) => return self.group(Value::List(values.into()), span),
        };
        let width = values.iter().find_map(Value::width);
        let dimensions = [&[values.len()], &inner[..]].concat();
        let total = self.check_dimensions(&dimensions, span)?;
        self.charge(total * 2, span)?;
        let row = Type::of_array(width, &inner);
        let mut items = Vec::with_capacity(total);
        for (place, value) in values.into_iter().enumerate() {
            match self.coerce(value, &row, span_of(place))? {
                Value::Scalar(scalar) => items.push(scalar),
                Value::Array(array) => items.extend(&array.items),
                other => return Err(self.mismatch(span_of(place), "a number", &other)),
            }
        }
        Ok(Value::array(width, dimensions, items))
    }

    /// The `count` parts of a tuple, a list or an array.
    pub(super) fn parts(&mut self, value: Value, count: usize, span: Span) -> Checked<Vec<Value>> {
        let parts = match value {
            Value::Tuple(parts) | Value::List(parts) => parts.to_vec(),
            Value::Array(array) => self.rows(&View::of(array), span)?,
            Value::Reference(view) => self.rows(&view, span)?,
            other => return Err(self.mismatch(span, "a tuple or an array", &other)),
        };
        if parts.len() != count {
            return Err(self.error(
                span,
                format!(
                    "this names {count} parts, but the value has {}",
                    parts.len()
                ),
            ));
        }
        Ok(parts)
    }
}

/// Where the value of `expr` comes from: for a block, its last expression.
fn result_span(expr: &Expr) -> Span {
    match &expr.kind {
        ExprKind::Block(_, Some(tail)) => result_span(tail),
        _ => expr.span,
    }
}
