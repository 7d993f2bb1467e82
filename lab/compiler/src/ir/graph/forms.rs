//! What a node was before it was simplified or expanded.
//!
//! Simplifying reaches across the edges of an expression that an instruction could compute, and
//! expanding replaces its operations. With these forms the graph still holds it as it was written.

use super::{Graph, Id, Narrow, Op};
use cyclesmith_lang::ops::mask;

/// More forms than this belong to a value that is written in ever new ways.
const MOST_FORMS: usize = 6;

/// An operation on nodes, which need not be a node itself.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Form {
    pub op: Op,
    operands: [Id; 3],
    arity: u8,
}

impl Form {
    pub(crate) fn new(op: Op, given: &[Id]) -> Self {
        let mut operands = [Graph::ZERO; 3];
        operands[..given.len()].copy_from_slice(given);
        Self {
            op,
            operands,
            arity: given.len() as u8,
        }
    }

    pub(crate) fn operands(&self) -> &[Id] {
        &self.operands[..self.arity.into()]
    }
}

impl Graph {
    /// Notes that `id` is `op` on `operands`, in the bits that `op` defines.
    pub(crate) fn also(&mut self, id: Id, op: Op, operands: &[Id]) -> Id {
        let node = &self[id];
        let is_same = node.op == op
            && (node.operands() == operands
                || matches!(op, Op::Binary(_)) && node.operands().iter().rev().eq(operands));
        if !is_same && !operands.contains(&id) && self.value(id).is_none() {
            let (form, forms) = (Form::new(op, operands), self.forms.entry(id).or_default());
            if forms.len() < MOST_FORMS && !forms.contains(&form) {
                forms.push(form);
            }
        }
        id
    }

    /// As [`Self::also`], for an operation on the low `width` bits.
    pub(crate) fn also_narrow(&mut self, id: Id, kind: Narrow, width: u32, operands: &[Id]) -> Id {
        let clean = false;
        self.also(id, Op::Narrow { kind, width, clean }, operands)
    }

    /// Each way to write the bits `demand` of `id` as one operation, its own first.
    pub(crate) fn forms(&self, id: Id, demand: u128) -> impl Iterator<Item = Form> {
        let node = &self[id];
        let own = (node.operands().len() <= 3).then(|| Form::new(node.op, node.operands()));
        let others = self.forms.get(&id).into_iter().flatten().copied();
        own.into_iter()
            .chain(others.filter(move |form| match form.op {
                Op::Narrow { width, .. } => demand <= mask(width),
                _ => true,
            }))
    }
}
