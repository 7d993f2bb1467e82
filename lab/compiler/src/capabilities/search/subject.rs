//! The function that is searched, in every form that its nodes have had.

use cyclesmith_lang::ops::BinaryOp;

use super::Value;
use crate::capabilities::compounds::Features;
use crate::ir::graph::{Form, Graph, Id, Op};

const MOST_ALIASES: usize = 12;

pub(crate) struct Subject<'a> {
    pub graph: &'a Graph,
    pub uses: &'a [u32],
    /// Whether the first node can be an operand of an instruction that takes the second's place.
    pub reaches: &'a dyn Fn(Id, Id) -> bool,
}

impl Subject<'_> {
    /// Whether all of `value` is there for an instruction that takes `root`'s place.
    pub(crate) fn is_within_reach(&self, value: &Value, root: Id) -> bool {
        match value {
            Value::Node(id) => (self.reaches)(*id, root),
            Value::Chain(_, terms) => terms
                .iter()
                .all(|(term, _)| self.is_within_reach(term, root)),
            Value::Constant(_) | Value::Result(..) => true,
        }
    }

    /// Nodes that agree with `id` on the bits `demand`, itself first.
    pub(crate) fn aliases(&self, id: Id, demand: u128) -> Vec<Id> {
        let (mut aliases, mut next) = (vec![id], 0);
        while let Some(&alias) = aliases.get(next).filter(|_| aliases.len() < MOST_ALIASES) {
            for form in self.graph.forms(alias, demand) {
                let same = self.graph.unchanged(form.op, form.operands(), demand);
                aliases.extend(same.filter(|same| !aliases.contains(same)));
            }
            next += 1;
        }
        aliases
    }

    /// Each operation that gives the bits `demand` of `id`, with the node that it is a form of.
    pub(crate) fn views(&self, id: Id, demand: u128) -> Vec<(Id, Form)> {
        let aliases = self.aliases(id, demand).into_iter();
        let forms = |alias| {
            self.graph
                .forms(alias, demand)
                .map(move |form| (alias, form))
        };
        aliases.flat_map(forms).collect()
    }

    /// The operations that are on top of `id`, beneath any masks.
    pub(crate) fn heads(&self, id: Id, depth: u32) -> Features {
        let mut heads = Features::default();
        for form in self.graph.forms(id, 1) {
            heads.add(Features::of(self.graph, form.op, form.operands()));
            let is_wrapper = match (form.op, form.operands()) {
                (Op::SignExtend(_), _) => true,
                (Op::Binary(BinaryOp::And), &[_, b]) => self.graph.value(b).is_some(),
                (Op::Binary(BinaryOp::Or | BinaryOp::Xor | BinaryOp::Add), &[a, b]) => {
                    self.graph.possible(a) != self.graph.possible(b)
                }
                _ => false,
            };
            for &operand in form.operands().iter().filter(|_| is_wrapper && depth > 0) {
                heads.add(self.heads(operand, depth - 1));
            }
        }
        heads
    }
}
