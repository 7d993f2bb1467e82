//! A meaning's `inout` operands, which read as they were before the instruction.

use super::sink::Sink;
use super::value::{Scalar, Value};
use super::{Checked, Elaborator};
use crate::syntax::Span;

/// An `inout` operand. Its slot holds the result so far.
pub(crate) struct UpdatedRegister {
    pub slot: usize,
    pub old: Scalar,
    /// Where it was read after an assignment.
    pub late_read: Option<Span>,
}

impl Elaborator<'_> {
    pub(super) fn updated_register(&mut self, slot: usize) -> Option<&mut UpdatedRegister> {
        let Sink::Meaning(sink) = &mut self.sink else {
            return None;
        };
        sink.updated.iter_mut().find(|each| each.slot == slot)
    }

    /// What a variable's name stands for at `span`.
    pub(super) fn read_variable(&mut self, slot: usize, span: Span) -> Value {
        let value = self.slots[slot].value.clone();
        let Some(register) = self.updated_register(slot) else {
            return value;
        };
        if !matches!(value, Value::Scalar(now) if now == register.old) {
            register.late_read = Some(span);
        }
        register.old.into()
    }

    /// In `rd = rd ^ a; rd = rd <<< 7`, the first step would be lost without a word.
    pub(super) fn check_no_step_is_lost(&mut self, slot: usize, place: Span) -> Checked<()> {
        let Some(read) = self.updated_register(slot).and_then(|each| each.late_read) else {
            return Ok(());
        };
        let name = &self.slots[slot].name.text;
        Err(self
            .error(
                read,
                format!("this reads the old value of `{name}`, not the one assigned before it"),
            )
            .related(self.files.locate(place), "and it is assigned again here")
            .help(format!(
                "work in a variable, as in `let mut x = {name};`, and assign `{name}` once"
            )))
    }
}
