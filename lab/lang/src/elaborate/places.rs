//! Naming parts of arrays, and assigning to variables.

use std::rc::Rc;

use super::operators::Spans;
use super::sink::Sink;
use super::value::{Range, Scalar, Storage, Type, Value, View, Width};
use super::{Checked, Elaborator};
use crate::Diagnostic;
use crate::kernel::{Failure, Statement};
use crate::ops::{BinaryOp, Compute, NodeId, mask};
use crate::syntax::Span;
use crate::syntax::ast::{Expr, ExprKind, Name, Operator};

/// What an expression stands for before it is read.
#[derive(Clone)]
pub(crate) enum Place {
    Value(Value),
    View(View),
}

impl From<Value> for Place {
    fn from(value: Value) -> Self {
        match value {
            Value::Array(array) => Self::View(View::of(array)),
            Value::Reference(view) => Self::View((*view).clone()),
            value => Self::Value(value),
        }
    }
}

/// Something that can be assigned.
enum Target {
    Variable(usize),
    View(View),
}

impl Elaborator<'_> {
    pub(super) fn place(&mut self, expr: &Expr, hint: Option<Width>) -> Checked<Place> {
        match &expr.kind {
            ExprKind::Name(name) => match self.find_slot(name) {
                Some(slot) => match &self.slots[slot] {
                    &super::Slot {
                        value: Value::Array(ref array),
                        mutable: true,
                        serial,
                        ..
                    } => Ok(Place::View(View::whole(
                        Storage::Variable { slot, serial },
                        array.width,
                        &array.dimensions,
                        true,
                    ))),
                    _ => self.evaluate(expr, hint).map(Place::from),
                },
                None => self.global(name).map(Place::opened),
            },
            ExprKind::Member(object, name) => {
                self.descend(expr.span, |this| this.member(object, name, expr.span))
            }
            ExprKind::Index(array, index) => {
                self.descend(expr.span, |this| this.index(array, index))
            }
            _ => self.evaluate(expr, hint).map(Place::from),
        }
    }

    pub(super) fn fetch(&mut self, place: Place, span: Span) -> Checked<Value> {
        match place {
            Place::Value(value) => Ok(value),
            Place::View(view) => self.read(&view, span),
        }
    }

    /// An expression that must be an array.
    pub(super) fn view(&mut self, expr: &Expr) -> Checked<(View, Scalar)> {
        match self.place(expr, None)? {
            Place::Value(Value::Text(text)) => {
                self.view_of(Value::bytes(text.as_bytes()).into(), expr.span)
            }
            place => self.view_of(place, expr.span),
        }
    }

    fn view_of(&mut self, place: Place, span: Span) -> Checked<(View, Scalar)> {
        match place {
            Place::View(
                view @ View {
                    length: Some(length),
                    ..
                },
            ) => Ok((view, length)),
            place => {
                let value = self.fetch(place, span)?;
                let error = self.mismatch(span, "an array", &value);
                Err(if value.width().is_some() {
                    error.help("take part of a word with `.byte(i)` or `.bit(i)`")
                } else {
                    error
                })
            }
        }
    }

    fn index(&mut self, array: &Expr, index: &Expr) -> Checked<Place> {
        let place = self.place(array, None)?;
        if let Place::Value(Value::Tuple(parts) | Value::List(parts)) = &place {
            let part = self.integer(index)?;
            let found = usize::try_from(part).ok().and_then(|part| parts.get(part));
            return found
                .map(|part| Place::from(part.clone()))
                .ok_or_else(|| self.out_of_range(part, parts.len() as i128, index.span));
        }
        let (view, length) = self.view_of(place, array.span)?;
        Ok(Place::View(match self.evaluate(index, None)? {
            Value::Scalar(position) => {
                self.check_index(position, length, index.span)?;
                self.element(view, position, index.span)?
            }
            Value::Range(range) => self.slice(view, length, &range, index.span)?,
            other => return Err(self.mismatch(index.span, "an index or a range", &other)),
        }))
    }

    #[cold]
    fn out_of_range(&self, index: i128, length: i128, span: Span) -> Diagnostic {
        self.error(
            span,
            format!("index {index} is out of range for {length} elements"),
        )
        .help("indices start at 0")
    }

    fn check_index(&mut self, index: Scalar, length: Scalar, span: Span) -> Checked<()> {
        match (index.known(), length.known()) {
            (Some(index), Some(length)) if !(0..length).contains(&index) => {
                Err(self.out_of_range(index, length, span))
            }
            (Some(_), Some(_)) => Ok(()),
            (None, Some(length))
                if index
                    .width()
                    .is_some_and(|width| !width.signed && mask(width.bits) < length as u128) =>
            {
                Ok(())
            }
            _ if matches!(self.sink, Sink::Meaning(_)) => Ok(()),
            _ => {
                let (index, length) = self.widen_pair(index, length, span)?;
                let holds = self.binary(BinaryOp::Lt, index, length, span)?;
                let (holds, index, length) = (
                    self.node(holds, span)?,
                    self.node(index, span)?,
                    self.node(length, span)?,
                );
                self.emit(span, |origin| Statement::Check {
                    holds,
                    failure: Failure::Index { index, length },
                    origin,
                })
            }
        }
    }

    /// Two positions at one width, which is at least that of `word`.
    pub(super) fn widen_pair(
        &mut self,
        a: Scalar,
        b: Scalar,
        span: Span,
    ) -> Checked<(Scalar, Scalar)> {
        let width = a.bits().max(b.bits()).max(self.word_bits(span)?);
        let mut widen = |position: Scalar| match position {
            _ if position.known().is_some_and(|known| known < 0) => {
                Err(self.error(span, "a position cannot be negative"))
            }
            Scalar::Dynamic(_, signed @ Width { signed: true, .. }) => Err(self
                .error(
                    span,
                    format!("a position is unsigned, and this is `{signed}`"),
                )
                .help("convert it with `.word`")),
            Scalar::Int(_) => self.fit(position, width, span),
            _ => self.resize(position, width, span),
        };
        Ok((widen(a)?, widen(b)?))
    }

    /// Checks that `a <= b`, where both are positions or lengths.
    pub(super) fn require_order(
        &mut self,
        a: Scalar,
        b: Scalar,
        span: Span,
        message: &str,
    ) -> Checked<()> {
        let holds = match (a.known(), b.known()) {
            (Some(a), Some(b)) => Scalar::truth(0 <= a && a <= b),
            (Some(0), _) => return Ok(()),
            _ => {
                let (a, b) = self.widen_pair(a, b, span)?;
                self.binary(BinaryOp::Le, a, b, span)?
            }
        };
        self.require(holds, span, message)
    }

    /// Moves a view's start by `steps` of its first dimension.
    fn advance(&mut self, view: &mut View, steps: Scalar, span: Span) -> Checked<()> {
        if let Some(steps @ 0..=0xffff_ffff) = steps.known() {
            view.offset += steps as usize * view.stride();
            return Ok(());
        }
        let word_bits = self.word_bits(span)?;
        let steps = self.resize(steps, word_bits, span)?;
        let mut index = self.binary(BinaryOp::Mul, steps, Scalar::count(view.stride()), span)?;
        if let Some(earlier) = view.index {
            index = self.binary(
                BinaryOp::Add,
                Scalar::Dynamic(earlier, word_bits.into()),
                index,
                span,
            )?;
        }
        view.index = Some(self.node(index, span)?);
        Ok(())
    }

    /// One element or row, at a position already checked.
    pub(super) fn element(
        &mut self,
        mut view: View,
        position: Scalar,
        span: Span,
    ) -> Checked<View> {
        self.advance(&mut view, position, span)?;
        view.length = (!view.inner.is_empty()).then(|| Scalar::count(view.inner.remove(0)));
        Ok(view)
    }

    fn slice(
        &mut self,
        mut view: View,
        length: Scalar,
        range: &Range,
        span: Span,
    ) -> Checked<View> {
        if range.step != 1 || range.reversed {
            return Err(self
                .error(span, "a slice has no step or direction")
                .help("write `[a[i] for i in ...]`"));
        }
        let end = range.end.unwrap_or(length);
        let beyond = "this slice reaches past the end of the array";
        if range.end.is_some() {
            self.require_order(range.start, end, span, "this slice ends before it starts")?;
            self.require_order(end, length, span, beyond)?;
        } else {
            self.require_order(range.start, length, span, beyond)?;
        }
        view.length = Some(match self.distance(range.start, end) {
            Some(distance) => Scalar::Int(distance),
            None => {
                let word_bits = self.word_bits(span)?;
                let (start, end) = (
                    self.resize(range.start, word_bits, span)?,
                    self.resize(end, word_bits, span)?,
                );
                self.binary(BinaryOp::Sub, end, start, span)?
            }
        });
        self.advance(&mut view, range.start, span)?;
        Ok(view)
    }

    /// `end - start`, if it is known even though they may not be, as in `i..i + 16`.
    fn distance(&self, start: Scalar, end: Scalar) -> Option<i128> {
        let (Scalar::Dynamic(start, _), Scalar::Dynamic(end, _)) = (start, end) else {
            return Some(end.known()? - start.known()?);
        };
        let ((start, from), (end, to)) = (self.without_addend(start), self.without_addend(end));
        (from <= to && self.same_computation(start, end, 6)).then_some(to - from)
    }

    fn without_addend(&self, mut id: NodeId) -> (NodeId, i128) {
        let mut addend = 0;
        while let Some(Compute::Binary(BinaryOp::Add, a, b)) = self.computation(id)
            && let Some(Compute::Constant(constant @ ..=0xffff_ffff)) = self.computation(b)
        {
            (id, addend) = (a, addend + constant as i128);
        }
        (id, addend)
    }

    fn same_computation(&self, a: NodeId, b: NodeId, depth: u32) -> bool {
        a == b
            || depth > 0
                && matches!((self.computation(a), self.computation(b)),
                    (Some(Compute::Binary(op, a1, a2)), Some(Compute::Binary(other, b1, b2)))
                    if op == other && self.same_computation(a1, b1, depth - 1) && self.same_computation(a2, b2, depth - 1))
    }

    pub(super) fn borrow(&mut self, expr: &Expr, mutable: bool) -> Checked<Value> {
        let (view, _) = self.view(expr)?;
        if mutable && !view.writable {
            return Err(self.read_only(expr));
        }
        Ok(Value::Reference(Rc::new(View {
            writable: mutable,
            ..view
        })))
    }

    /// `view` as a reference to `to`, if it can be one. A length not yet known is checked at run time.
    pub(super) fn reborrow(
        &mut self,
        view: &View,
        mutable: bool,
        to: &Type,
        span: Span,
    ) -> Checked<Option<Value>> {
        let mut narrowed = View {
            writable: mutable,
            ..view.clone()
        };
        if let (Type::Array(_, Some(wanted)), Some(length @ Scalar::Dynamic(..))) =
            (to, view.length)
        {
            let holds = self.binary(BinaryOp::Eq, length, Scalar::count(*wanted), span)?;
            self.require(
                holds,
                span,
                &format!("this should have exactly {wanted} elements"),
            )?;
            narrowed.length = Some(Scalar::count(*wanted));
        }
        let fits = (view.writable || !mutable) && to.admits(&narrowed.ty());
        Ok(fits.then(|| Value::Reference(Rc::new(narrowed))))
    }

    #[cold]
    pub(super) fn read_only(&mut self, expr: &Expr) -> Diagnostic {
        let Some(name) = root_name(expr) else {
            return self.error(expr.span, "this cannot be assigned");
        };
        let error = self.error(expr.span, format!("`{}` cannot be changed", name.text));
        match self.find_slot(name).map(|slot| &self.slots[slot]) {
            Some(slot) => error
                .related(self.files.locate(slot.name.span), "declared here")
                .help(match slot.value {
                    Value::Reference(_) => "take it as `&mut`".into(),
                    _ if matches!(self.sink, Sink::Meaning(_)) => {
                        "declare a variable `mut`, and an operand `out` or `inout`".into()
                    }
                    _ => format!("declare it `mut {}`", name.text),
                }),
            None => error.help("outside a function, only `state` can change"),
        }
    }

    fn target(&mut self, expr: &Expr) -> Checked<Target> {
        if let ExprKind::Name(name) = &expr.kind
            && let Some(slot) = self.find_slot(name)
            && !matches!(self.slots[slot].value, Value::Reference(_))
        {
            return if self.slots[slot].mutable {
                Ok(Target::Variable(slot))
            } else {
                Err(self.read_only(expr))
            };
        }
        match self.place(expr, None)? {
            Place::View(view) if view.writable => Ok(Target::View(view)),
            _ => Err(self.read_only(expr)),
        }
    }

    pub(super) fn assign(
        &mut self,
        operator: Option<Operator>,
        place: &Expr,
        value: &Expr,
        span: Span,
    ) -> Checked<()> {
        if operator.is_none() && matches!(place.kind, ExprKind::Tuple(_) | ExprKind::Array(_)) {
            let whole = self.operand(value, None)?;
            return self.scatter(place, whole, value.span);
        }
        let target = self.target(place)?;
        let width = match &target {
            Target::Variable(slot) => self.slots[*slot].value.width(),
            Target::View(view) => view.width,
        };
        let mut result = self.operand(value, width)?;
        if let Some(operator) = operator {
            let old = match &target {
                // `rd ^= x` adds to the result so far.
                &Target::Variable(slot) if self.updated_register(slot).is_some() => {
                    self.slots[slot].value.clone()
                }
                Target::Variable(_) => self.evaluate(place, None)?,
                Target::View(view) => self.read(view, place.span)?,
            };
            result = self.operator(
                operator,
                old,
                result,
                Spans {
                    whole: span,
                    left: place.span,
                    right: value.span,
                },
                width,
            )?;
        }
        self.put(target, result, place.span, value.span)
    }

    fn scatter(&mut self, place: &Expr, value: Value, span: Span) -> Checked<()> {
        match &place.kind {
            ExprKind::Tuple(places) | ExprKind::Array(places) => {
                let parts = self.parts(value, places.len(), place.span)?;
                places
                    .iter()
                    .zip(parts)
                    .try_for_each(|(place, part)| self.scatter(place, part, span))
            }
            ExprKind::Name(name) if &*name.text == "_" => Ok(()),
            _ => self
                .target(place)
                .and_then(|target| self.put(target, value, place.span, span)),
        }
    }

    fn put(&mut self, target: Target, value: Value, place: Span, span: Span) -> Checked<()> {
        let slot = match target {
            Target::View(view) => return self.write(&view, value, place, span),
            Target::Variable(slot) => slot,
        };
        self.check_assignable(slot, place)?;
        self.check_no_step_is_lost(slot, place)?;
        let old = &self.slots[slot].value;
        let Some(ty) = old.ty() else {
            return Err(self.error(
                place,
                format!("a variable that holds {} cannot be changed", old.describe()),
            ));
        };
        if old.width().is_none() && value.width().is_some() && !matches!(old, Value::Tuple(_)) {
            return Err(self.untyped_variable(slot, span));
        }
        self.slots[slot].value = self.coerce(value, &ty, span)?;
        Ok(())
    }

    #[cold]
    pub(super) fn untyped_variable(&self, slot: usize, span: Span) -> Diagnostic {
        let name = &self.slots[slot].name;
        self.error(span, format!("`{}` needs a type", name.text))
            .label("this needs its width")
            .related(
                self.files.locate(name.span),
                "it starts as a compile-time `int`",
            )
            .help(format!(
                "declare it with one, as in `let mut {}: u32 = ...`",
                name.text
            ))
    }

    pub(super) fn check_assignable(&self, slot: usize, span: Span) -> Checked<()> {
        let slot = &self.slots[slot];
        if self
            .lanes_depth()
            .is_some_and(|depth| slot.loop_depth < depth)
        {
            return Err(self
                .error(
                    span,
                    format!("every lane would change `{}`", slot.name.text),
                )
                .help(
                    "declare it inside the `lanes for`, or give each lane an element of a `buffer`",
                ));
        }
        if slot.loop_depth != self.loop_depth {
            return Err(self
                .error(
                    span,
                    format!(
                        "a run-time loop changes `{}` without naming it",
                        slot.name.text
                    ),
                )
                .help("pass it as an argument, and not inside a closure or a tuple"));
        }
        Ok(())
    }
}

impl Place {
    /// An array's value as a view, so that it can be indexed.
    pub(super) fn opened(self) -> Self {
        match self {
            Self::Value(value) => value.into(),
            view => view,
        }
    }
}

/// The variable that `expr` is part of.
pub(super) fn root_name(expr: &Expr) -> Option<&Name> {
    match &expr.kind {
        ExprKind::Name(name) => Some(name),
        ExprKind::Index(array, _) => root_name(array),
        _ => None,
    }
}
