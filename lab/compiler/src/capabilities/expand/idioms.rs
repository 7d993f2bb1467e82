//! Operations that a source spells out in several steps. They are found in the same way in kernels
//! and in instructions' meanings, before widths are lost.

use cyclesmith_lang::isa::{self, Meaning};
use cyclesmith_lang::ops::{BinaryOp, Compute, NodeId};

use super::limbs::Word;
use super::modular::ModularProducts;
use super::words::Builder;
use crate::ir::class::Class;

impl Builder<'_> {
    /// Lowers one operation. `node` gives a node's computation and width, and `operand` its value.
    pub(crate) fn operation<'w>(
        &mut self,
        products: &mut ModularProducts,
        (compute, width): (Compute, u32),
        node: &dyn Fn(NodeId) -> (Option<Compute>, u32),
        operand: &dyn Fn(NodeId) -> &'w Word,
    ) -> Word {
        let idiom = products
            .lower(self, compute, node, operand)
            .or_else(|| self.shifts_as_rotate(compute, node, operand));
        idiom.unwrap_or_else(|| self.compute(compute, width, operand))
    }

    /// Lowers one operation of a meaning, given the values of the nodes before it.
    pub(crate) fn of_meaning(
        &mut self,
        products: &mut ModularProducts,
        meaning: &Meaning,
        operation: (Compute, u32),
        words: &[Word],
    ) -> Word {
        let describe = |id| match *meaning.node(id) {
            isa::Node {
                op: isa::Op::Compute(compute),
                width,
            } => (Some(compute), width),
            ref other => (None, other.width),
        };
        self.operation(products, operation, &describe, &|id| &words[id.index()])
    }

    /// `x << n | x >> (width - n)`, either way round.
    fn shifts_as_rotate<'w>(
        &mut self,
        compute: Compute,
        node: &dyn Fn(NodeId) -> (Option<Compute>, u32),
        operand: &dyn Fn(NodeId) -> &'w Word,
    ) -> Option<Word> {
        use BinaryOp::{Add, Or, Rotl, Rotr, Shl, Shr, Sub, Xor};
        let Compute::Binary(Or | Xor | Add, a, b) = compute else {
            return None;
        };
        let (x, up, y, down) = match (node(a).0?, node(b).0?) {
            (Compute::Binary(Shl, x, up), Compute::Binary(Shr, y, down))
            | (Compute::Binary(Shr, y, down), Compute::Binary(Shl, x, up)) => (x, up, y, down),
            _ => return None,
        };
        let width = u128::from(operand(x).width);
        if self.clean(operand(x)) != self.clean(operand(y)) {
            return None;
        }
        let mut makes_up = |amount: NodeId, rest: NodeId| {
            let (amount, remaining) = (self.clean(operand(amount)), self.clean(operand(rest)));
            let is_rest = match (self.value(&amount), self.value(&remaining), node(rest).0) {
                (Some(amount), Some(remaining), _) => amount.checked_add(remaining) == Some(width),
                (.., Some(Compute::Binary(Sub, whole, part))) => {
                    node(whole).0 == Some(Compute::Constant(width))
                        && self.clean(operand(part)) == amount
                }
                _ => false,
            };
            is_rest && self.most(&amount) <= width
        };
        let (op, amount) = [(Rotl, up, down), (Rotr, down, up)]
            .into_iter()
            .find(|&(_, amount, rest)| makes_up(amount, rest))
            .map(|(op, amount, _)| (op, amount))?;
        self.graph.context.mark.class = Class::Rotate;
        Some(self.compute(Compute::Binary(op, x, amount), width as u32, operand))
    }
}
