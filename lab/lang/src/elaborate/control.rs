//! `if`: decided now, turned into a selection, or compiled as a branch.

use std::rc::Rc;

use super::sink::Sink;
use super::value::{Scalar, Value, Width};
use super::{Checked, Elaborator};
use crate::kernel::{self, Merge, Statement};
use crate::limits;
use crate::ops::{BinaryOp, Compute, NodeId};
use crate::syntax::Span;

/// What one side of an `if` did.
struct Side {
    value: Value,
    variables: Vec<Value>,
    block: Vec<Statement>,
}

/// How the values of two sides come together.
struct Join {
    condition: NodeId,
    /// `None` when both sides run and a selection picks between them.
    merges: Option<Vec<Merge>>,
    span: Span,
}

impl Elaborator<'_> {
    /// The value of `side(true)` if `condition` holds, and of `side(false)` if not.
    pub(super) fn choose(
        &mut self,
        condition: Scalar,
        hint: Option<Width>,
        span: Span,
        side: &mut dyn FnMut(&mut Self, bool) -> Checked<Value>,
    ) -> Checked<Value> {
        let Scalar::Dynamic(node, _) = condition else {
            return side(self, condition.known() == Some(1));
        };
        let then = self.run_side(condition, true, span, side)?;
        let otherwise = self.run_side(condition, false, span, side)?;

        let branches = !(self.only_computes(&then.block) && self.only_computes(&otherwise.block));
        let (mut then_block, mut otherwise_block) = (then.block, otherwise.block);
        if let (false, Sink::Entry(sink)) = (branches, &mut self.sink) {
            sink.block.append(&mut then_block);
            sink.block.append(&mut otherwise_block);
        }
        let mut join = Join {
            condition: node,
            merges: branches.then(Vec::new),
            span,
        };
        for (slot, (a, b)) in then
            .variables
            .into_iter()
            .zip(otherwise.variables)
            .enumerate()
        {
            if self.slots[slot].mutable && !identical(&a, &b) {
                let joined = self.join(a, b, None, &mut join)?;
                self.slots[slot].value = joined.ok_or_else(|| self.untyped_variable(slot, span))?;
            }
        }
        let value = self
            .join(then.value, otherwise.value, hint, &mut join)?
            .ok_or_else(|| {
                self.error(span, "the value of this `if` needs a type")
                    .help("give one side a width, as in `1u32`")
            })?;
        if let Some(merges) = join.merges {
            self.emit(span, |origin| Statement::If {
                condition: node,
                then: then_block,
                otherwise: otherwise_block,
                merges,
                origin,
            })?;
        }
        Ok(value)
    }

    /// Runs one side, then puts the variables back as they were.
    fn run_side(
        &mut self,
        condition: Scalar,
        taken: bool,
        span: Span,
        side: &mut dyn FnMut(&mut Self, bool) -> Checked<Value>,
    ) -> Checked<Side> {
        self.charge(self.slots.len() / 2, span)?;
        let mut variables: Vec<Value> = self.slots.iter().map(|slot| slot.value.clone()).collect();
        let (value, block) = if let Sink::Meaning(sink) = &self.sink {
            let outer = sink.guard;
            let mut guard = if taken {
                condition
            } else {
                self.complement(condition, span)?
            };
            if let Some(outer) = outer {
                guard = self.binary(
                    BinaryOp::And,
                    Scalar::Dynamic(outer, Width::BOOL),
                    guard,
                    span,
                )?;
            }
            self.meaning_sink(span)?.guard = Some(self.node(guard, span)?);
            let value = side(self, taken)?;
            self.meaning_sink(span)?.guard = outer;
            (value, Vec::new())
        } else {
            self.in_block(span, |this| side(this, taken))?
        };
        for (slot, value) in self.slots.iter_mut().zip(&mut variables) {
            std::mem::swap(&mut slot.value, value);
        }
        Ok(Side {
            value,
            variables,
            block,
        })
    }

    /// Runs `work`, and returns the statements that it made.
    pub(super) fn in_block<T>(
        &mut self,
        span: Span,
        work: impl FnOnce(&mut Self) -> Checked<T>,
    ) -> Checked<(T, Vec<Statement>)> {
        let sink = self.entry_sink(span)?;
        let outer = std::mem::take(&mut sink.block);
        sink.depth += 1;
        if sink.depth > limits::CONTROL_DEPTH {
            return Err(self.error(
                span,
                format!(
                    "run-time loops and branches nest over {} deep",
                    limits::CONTROL_DEPTH
                ),
            ));
        }
        let result = work(self)?;
        let sink = self.entry_sink(span)?;
        sink.depth -= 1;
        Ok((result, std::mem::replace(&mut sink.block, outer)))
    }

    fn only_computes(&self, block: &[Statement]) -> bool {
        block.iter().all(|statement| matches!(statement, Statement::Define(id) if self.computation(*id).is_some()))
    }

    /// The value that is `a` on one side and `b` on the other, or `None` for want of a width.
    fn join(
        &mut self,
        a: Value,
        b: Value,
        hint: Option<Width>,
        join: &mut Join,
    ) -> Checked<Option<Value>> {
        let width = a.width().or(b.width()).or(hint);
        Ok(Some(match (&a, &b) {
            _ if identical(&a, &b) => a,
            (Value::Unset(_), _) => a,
            (_, Value::Unset(_)) => b,
            (&Value::Scalar(a), &Value::Scalar(b)) => {
                let Some(width) = width else { return Ok(None) };
                self.join_numbers(a, b, width, join)?.into()
            }
            (Value::Array(left), Value::Array(right)) if left.dimensions == right.dimensions => {
                let Some(width) = width else { return Ok(None) };
                self.charge(left.items.len() * 2, join.span)?;
                let items = left
                    .items
                    .iter()
                    .zip(&right.items)
                    .map(|(&a, &b)| self.join_numbers(a, b, width, join));
                Value::array(
                    Some(width),
                    left.dimensions.clone(),
                    items.collect::<Checked<_>>()?,
                )
            }
            (Value::Tuple(left), Value::Tuple(right)) if left.len() == right.len() => {
                let parts = left
                    .iter()
                    .zip(right.iter())
                    .map(|(a, b)| self.join(a.clone(), b.clone(), None, join));
                return Ok(parts.collect::<Checked<Option<_>>>()?.map(Value::Tuple));
            }
            _ => return Err(self.sides_differ(&a, &b, join.span)),
        }))
    }

    #[cold]
    fn sides_differ(&self, a: &Value, b: &Value, span: Span) -> crate::Diagnostic {
        self.error(
            span,
            format!(
                "the sides of this `if` give {} and {}",
                a.describe(),
                b.describe()
            ),
        )
        .label("decided at run time")
        .help("both sides must give numbers, arrays or tuples of one type")
    }

    fn join_numbers(
        &mut self,
        a: Scalar,
        b: Scalar,
        width: Width,
        join: &mut Join,
    ) -> Checked<Scalar> {
        let span = join.span;
        if a.width().zip(b.width()).is_some_and(|(a, b)| a != b) {
            return Err(self.sides_differ(&a.into(), &b.into(), span));
        }
        let (a, b) = (self.fit(a, width, span)?, self.fit(b, width, span)?);
        if a == b {
            return Ok(a);
        }
        let (then, otherwise) = (self.node(a, span)?, self.node(b, span)?);
        let node = match &mut join.merges {
            Some(merges) => {
                let node = self.entry_node(kernel::Op::Variable, width.bits, span)?;
                merges.push(Merge {
                    node,
                    then,
                    otherwise,
                });
                node
            }
            None => self.compute(
                Compute::Select(join.condition, then, otherwise),
                width.bits,
                span,
            )?,
        };
        Ok(Scalar::Dynamic(node, width))
    }
}

/// Whether two values are plainly the same, without looking inside them.
fn identical(a: &Value, b: &Value) -> bool {
    match (a, b) {
        (Value::Scalar(a), Value::Scalar(b)) => a == b,
        (Value::Array(a), Value::Array(b)) => Rc::ptr_eq(a, b),
        (Value::Reference(a), Value::Reference(b)) => Rc::ptr_eq(a, b),
        (Value::Tuple(a), Value::Tuple(b)) | (Value::List(a), Value::List(b)) => Rc::ptr_eq(a, b),
        (Value::Range(a), Value::Range(b)) => Rc::ptr_eq(a, b),
        (Value::Function(a), Value::Function(b)) => Rc::ptr_eq(a, b),
        (Value::Text(a), Value::Text(b)) => a == b,
        (Value::Module(a), Value::Module(b)) => a == b,
        (Value::Type(a), Value::Type(b)) => a == b,
        (Value::Nothing, Value::Nothing) => true,
        _ => false,
    }
}
