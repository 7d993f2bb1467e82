//! `for` and `while`: run now, or compiled as loops.

use std::collections::BTreeSet;

use super::places::{Place, root_name};
use super::sink::Sink;
use super::value::{Range, Scalar, Storage, Value, Width};
use super::{Checked, Elaborator};
use crate::kernel::{self, LoopVariable, Statement};
use crate::ops::{BinaryOp, mask};
use crate::syntax::Span;
use crate::syntax::ast::{Expr, ExprKind, For, Name, Pattern, Unroll};

const MOST_COPIES: usize = 1024;

/// What a `for` goes over.
pub(crate) enum Sequence {
    Range(Range, Scalar),
    Values(Vec<Value>),
}

/// A run-time loop's counter.
struct Counter {
    first: Scalar,
    /// Added after each pass, wrapping.
    stride: Scalar,
    /// The loop goes on while `test(counter, limit)`.
    test: BinaryOp,
    limit: Scalar,
    bound: u128,
}

/// Whether a loop goes round again, and its counter if it has one.
type PassEnd = (Scalar, Option<LoopVariable>);

impl Elaborator<'_> {
    pub(crate) fn sequence(&mut self, over: &Expr) -> Checked<Sequence> {
        match self.place(over, None)? {
            Place::Value(Value::Range(range)) => match range.end {
                Some(end) => Ok(Sequence::Range(*range, end)),
                None => Err(self.error(over.span, "this range has no end")),
            },
            Place::Value(Value::List(values) | Value::Tuple(values)) => {
                Ok(Sequence::Values(values.to_vec()))
            }
            Place::View(view) if view.length.is_some() => {
                Ok(Sequence::Values(self.rows(&view, over.span)?))
            }
            place => {
                let value = self.fetch(place, over.span)?;
                Err(self
                    .mismatch(over.span, "a range or an array", &value)
                    .help("count with `0..n`"))
            }
        }
    }

    /// Runs `body` now, once for each value of `sequence`.
    pub(crate) fn unrolled(
        &mut self,
        pattern: &Pattern,
        sequence: Sequence,
        span: Span,
        body: &mut dyn FnMut(&mut Self) -> Checked<()>,
    ) -> Checked<()> {
        let mut pass = |this: &mut Self, value| {
            this.charge(1, span)?;
            this.scoped(|this| this.bind(pattern, value).and_then(|()| body(this)))
        };
        let (range, end) = match sequence {
            Sequence::Values(values) => {
                return values.into_iter().try_for_each(|value| pass(self, value));
            }
            Sequence::Range(range, end) => (range, end),
        };
        let (Some(start), Some(end)) = (range.start.known(), end.known()) else {
            return Err(self
                .error(
                    span,
                    "this range is not known at compile time, so it cannot be unrolled",
                )
                .help("in a kernel, use a plain `for`, or `unroll(4) for` to unroll in part"));
        };
        let passes = passes(start, end, range.step);
        for place in 0..passes {
            let place = if range.reversed {
                passes - 1 - place
            } else {
                place
            };
            pass(self, Scalar::Int(start + place * range.step).into())?;
        }
        Ok(())
    }

    pub(super) fn for_loop(&mut self, each: &For) -> Checked<()> {
        let sequence = self.sequence(&each.over)?;
        let is_upward = matches!(sequence, Sequence::Range(range, _) if !range.reversed);
        let copies = match &each.unroll {
            Unroll::Lanes if !is_upward => {
                return Err(self
                    .error(each.over.span, "lanes count upwards through a range")
                    .help("write `0..n`"));
            }
            Unroll::Lanes if self.lanes_depth().is_some() => {
                return Err(self
                    .error(each.over.span, "this is within another `lanes for`")
                    .help("make one of the two a plain `for`"));
            }
            Unroll::No | Unroll::Lanes => Some(1),
            Unroll::By(copies) => Some(self.integer_in(copies, 1..=MOST_COPIES)? as i128),
            Unroll::Fully => None,
        };
        match (sequence, copies, &self.sink) {
            (Sequence::Range(range, end), Some(copies), Sink::Entry(_)) => {
                self.rolled(each, range, end, copies)
            }
            (sequence, ..) => self.unrolled(&each.pattern, sequence, each.over.span, &mut |this| {
                this.perform(&each.body)
            }),
        }
    }

    /// A run-time loop with `copies` of the body in each pass, then whatever is left over.
    fn rolled(&mut self, each: &For, range: Range, end: Scalar, copies: i128) -> Checked<()> {
        let span = each.over.span;
        let bound = match end.known() {
            Some(end) => end.max(1) as u128 - 1,
            None => mask(end.bits()),
        };
        let (start, end) = self.widen_pair(range.start, end, span)?;
        let step = Scalar::Int(range.step);
        let any = self.binary(BinaryOp::Lt, start, end, span)?;
        let mut run = |this: &mut Self| {
            if copies == 1 && !range.reversed {
                let stride = this.fit(step, start.bits(), span)?;
                return this.counted(
                    each,
                    Counter {
                        first: start,
                        stride,
                        test: BinaryOp::Lt,
                        limit: end,
                        bound,
                    },
                    1,
                    0,
                );
            }
            let distance = this.binary(BinaryOp::Sub, end, start, span)?;
            let distance = this.binary(BinaryOp::Sub, distance, Scalar::Int(1), span)?;
            let steps = this.binary(BinaryOp::Div, distance, step, span)?;
            let passes = this.binary(BinaryOp::Add, steps, Scalar::Int(1), span)?;
            let (first, direction) = if range.reversed {
                let reach = this.binary(BinaryOp::Mul, steps, step, span)?;
                (this.binary(BinaryOp::Add, start, reach, span)?, -range.step)
            } else {
                (start, range.step)
            };
            let whole = this.binary(BinaryOp::Div, passes, Scalar::Int(copies), span)?;
            let rest = this.stretch(each, first, whole, (copies, direction), bound)?;
            let left_over = this.binary(BinaryOp::Rem, passes, Scalar::Int(copies), span)?;
            match left_over.known() {
                _ if copies == 1 => Ok(()),
                Some(left_over) => this.copies(each, rest, left_over, direction),
                None => this
                    .stretch(each, rest, left_over, (1, direction), bound)
                    .map(drop),
            }
        };
        self.when(any, span, &mut run)
    }

    fn when(
        &mut self,
        condition: Scalar,
        span: Span,
        work: &mut dyn FnMut(&mut Self) -> Checked<()>,
    ) -> Checked<()> {
        self.choose(condition, None, span, &mut |this, taken| {
            if taken { work(this) } else { Ok(()) }.map(|()| Value::Nothing)
        })
        .map(drop)
    }

    /// A loop of `passes` passes from `first`. Returns the position after the last.
    fn stretch(
        &mut self,
        each: &For,
        first: Scalar,
        passes: Scalar,
        (copies, step): (i128, i128),
        bound: u128,
    ) -> Checked<Scalar> {
        let span = each.over.span;
        let stride = self.resize(Scalar::Int(copies * step), first.bits(), span)?;
        let reach = self.binary(BinaryOp::Mul, passes, stride, span)?;
        let limit = self.binary(BinaryOp::Add, first, reach, span)?;
        let any = self.binary(BinaryOp::Ne, passes, Scalar::Int(0), span)?;
        self.when(any, span, &mut |this| {
            this.counted(
                each,
                Counter {
                    first,
                    stride,
                    test: BinaryOp::Ne,
                    limit,
                    bound,
                },
                copies,
                step,
            )
        })?;
        Ok(limit)
    }

    fn counted(&mut self, each: &For, counter: Counter, copies: i128, step: i128) -> Checked<()> {
        let span = each.over.span;
        let width = counter.first.bits();
        let initial = self.node(counter.first, span)?;
        let node = self.entry_node(kernel::Op::Variable, width, span)?;
        let in_lanes = matches!(each.unroll, Unroll::Lanes);
        self.repeat_body(&each.body, in_lanes, span, &mut |this| {
            let position = Scalar::Dynamic(node, width.into());
            this.copies(each, position, copies, step)?;
            let next = this.binary(BinaryOp::Add, position, counter.stride, span)?;
            let again = this.binary(counter.test, next, counter.limit, span)?;
            let bound = counter.bound.min(mask(width));
            Ok((
                again,
                Some(LoopVariable {
                    node,
                    initial,
                    next: this.node(next, span)?,
                    bound,
                }),
            ))
        })
    }

    /// The body, at `count` positions from `first`.
    fn copies(&mut self, each: &For, first: Scalar, count: i128, step: i128) -> Checked<()> {
        let span = each.over.span;
        (0..count).try_for_each(|copy| {
            let position = self.binary(BinaryOp::Add, first, Scalar::Int(copy * step), span)?;
            self.scoped(|this| {
                this.bind(&each.pattern, position.into())
                    .and_then(|()| this.perform(&each.body))
            })
        })
    }

    pub(super) fn while_loop(
        &mut self,
        condition: &Expr,
        body: &Expr,
        whole: &Expr,
    ) -> Checked<()> {
        let span = condition.span;
        if matches!(self.sink, Sink::Entry(_)) {
            let starts = self.word(condition, 1)?;
            return self.when(starts, span, &mut |this| {
                this.repeat_body(whole, false, span, &mut |this| {
                    this.perform(body)?;
                    Ok((this.word(condition, 1)?, None))
                })
            });
        }
        while self
            .word(condition, 1)?
            .known()
            .ok_or_else(|| self.not_constant(span))?
            == 1
        {
            self.perform(body)?;
        }
        Ok(())
    }

    /// Compiles `pass` as a loop that runs at least once. `syntax` is all the text that it evaluates.
    fn repeat_body(
        &mut self,
        syntax: &Expr,
        in_lanes: bool,
        span: Span,
        pass: &mut dyn FnMut(&mut Self) -> Checked<PassEnd>,
    ) -> Checked<()> {
        let carried = if in_lanes {
            BTreeSet::new()
        } else {
            self.changed_by(syntax)?
        };
        let mut variables = Vec::new();
        for &slot in &carried {
            let value = self.slots[slot].value.clone();
            self.slots[slot].value =
                self.each_carried(value, slot, span, &mut |this, number, width| {
                    let initial = this.node(number, span)?;
                    let node = this.entry_node(kernel::Op::Variable, width.bits, span)?;
                    variables.push(LoopVariable {
                        node,
                        initial,
                        next: node,
                        bound: mask(width.bits),
                    });
                    Ok(Scalar::Dynamic(node, width))
                })?;
            self.slots[slot].loop_depth += 1;
        }
        self.loop_depth += 1;
        let outer = self.lanes_depth();
        self.entry_sink(span)?.lanes_depth = in_lanes.then_some(self.loop_depth).or(outer);
        let passed = self.in_block(span, pass);
        self.loop_depth -= 1;
        let ((again, counter), body) = passed?;
        self.entry_sink(span)?.lanes_depth = outer;
        let mut pending = variables.iter_mut();
        for &slot in &carried {
            self.slots[slot].loop_depth -= 1;
            self.each_carried(
                self.slots[slot].value.clone(),
                slot,
                span,
                &mut |this, number, _| {
                    if let Some(variable) = pending.next() {
                        variable.next = this.node(number, span)?;
                    }
                    Ok(number)
                },
            )?;
        }
        variables.extend(counter);
        let repeat = self.node(again, span)?;
        self.emit(span, |origin| Statement::Loop {
            variables,
            body,
            repeat,
            in_lanes,
            origin,
        })
    }

    /// How many run-time loops enclose the body of the `lanes for` that is being checked.
    pub(super) fn lanes_depth(&self) -> Option<usize> {
        match &self.sink {
            Sink::Entry(sink) => sink.lanes_depth,
            _ => None,
        }
    }

    /// Replaces each number in the value of a variable that a loop carries.
    fn each_carried(
        &mut self,
        value: Value,
        slot: usize,
        span: Span,
        f: &mut dyn FnMut(&mut Self, Scalar, Width) -> Checked<Scalar>,
    ) -> Checked<Value> {
        match (&value, value.width()) {
            (Value::Tuple(parts), _) => {
                let parts = parts
                    .iter()
                    .map(|part| self.each_carried(part.clone(), slot, span, f));
                Ok(Value::Tuple(parts.collect::<Checked<_>>()?))
            }
            (Value::Scalar(_) | Value::Array(_), None) => Err(self
                .untyped_variable(slot, span)
                .label("this run-time loop changes it")
                .help("or use `unroll for`")),
            (_, Some(width)) => {
                self.each_number(value, span, |this, number| f(this, number, width))
            }
            _ => Err(self.error(
                span,
                format!("a run-time loop cannot change {}", value.describe()),
            )),
        }
    }

    /// The variables that evaluating `syntax` may change.
    fn changed_by(&mut self, syntax: &Expr) -> Checked<BTreeSet<usize>> {
        /// How a name is used.
        #[derive(Clone, Copy, PartialEq)]
        enum Use {
            Assigned,
            Passed,
            Mentioned,
        }
        fn assigned<'a>(place: &'a Expr, uses: &mut Vec<(&'a Name, Use)>) {
            match &place.kind {
                ExprKind::Tuple(places) | ExprKind::Array(places) => {
                    places.iter().for_each(|place| assigned(place, uses))
                }
                _ => uses.extend(root_name(place).map(|name| (name, Use::Assigned))),
            }
        }
        let mut uses = Vec::new();
        syntax.walk(&mut |expr| match &expr.kind {
            ExprKind::Assign { place, .. }
            | ExprKind::Borrow {
                mutable: true,
                place,
            } => assigned(place, &mut uses),
            ExprKind::Call(_, arguments) => uses.extend(
                arguments
                    .iter()
                    .filter_map(root_name)
                    .map(|name| (name, Use::Passed)),
            ),
            ExprKind::Name(name) => uses.push((name, Use::Mentioned)),
            _ => {}
        });
        self.charge(uses.len(), syntax.span)?;
        let mut changed = BTreeSet::new();
        for (name, how) in uses {
            let Some(slot) = self.find_slot(name) else {
                continue;
            };
            match (&self.slots[slot].value, how) {
                (Value::Reference(view), _) => {
                    if let (true, Storage::Variable { slot, serial }) =
                        (view.writable, &view.storage)
                    {
                        changed.extend(
                            self.slots
                                .get(*slot)
                                .filter(|found| found.serial == *serial)
                                .map(|_| *slot),
                        );
                    }
                }
                (_, Use::Assigned) => changed.extend([slot]),
                (Value::Array(array), Use::Passed) if array.width.is_some() => {
                    changed.extend([slot])
                }
                _ => {}
            }
        }
        changed.retain(|&slot| {
            self.slots[slot].mutable && self.slots[slot].loop_depth == self.loop_depth
        });
        Ok(changed)
    }
}

fn passes(start: i128, end: i128, step: i128) -> i128 {
    if start < end {
        (end.saturating_sub(start) - 1) / step + 1
    } else {
        0
    }
}
