//! Finds multiplication modulo a Fermat prime, in which 0 stands for the prime less one.

use std::collections::BTreeSet;

use cyclesmith_lang::ops::{BinaryOp, Compute, NodeId, mask};
use rustc_hash::FxHashMap;

use super::limbs::Word;
use super::words::Builder;

/// The most operations that may turn 0 into the prime less one.
const LONGEST_LIFT: usize = 12;

/// Operations on node 0, which is an operand, each with its width. The last gives the result.
type Lift = Vec<(Compute, u32)>;

/// Remembers which lifts have been proved.
#[derive(Default)]
pub(crate) struct ModularProducts(FxHashMap<Lift, bool>);

impl ModularProducts {
    /// The value of `compute`, if it is such a product. `node` gives a node's computation and width.
    pub(crate) fn lower<'w>(
        &mut self,
        builder: &mut Builder<'_>,
        compute: Compute,
        node: &dyn Fn(NodeId) -> (Option<Compute>, u32),
        operand: &dyn Fn(NodeId) -> &'w Word,
    ) -> Option<Word> {
        let Compute::Binary(BinaryOp::Rem, product, modulus) = compute else {
            return None;
        };
        let width = match node(modulus).0? {
            Compute::Constant(0x1_0001) => 16,
            Compute::Constant(0x101) => 8,
            _ => return None,
        };
        let (Some(Compute::Binary(BinaryOp::Mul, x, y)), wide) = node(product) else {
            return None;
        };
        if wide <= 2 * width || builder.graph.width < 2 * width {
            return None;
        }
        let (a, b) = (self.lifted(x, width, node)?, self.lifted(y, width, node)?);
        let low = builder.multiply_modulo(operand(a).limbs[0], operand(b).limbs[0], width);
        // The product is never 0, so low bits of 0 mean the prime less one. Nearly always only the
        // low bits are used, and this part falls away.
        let graph = &mut *builder.graph;
        let low = graph.low_bits(low, width);
        let zero = graph.with(BinaryOp::Eq, low, 0_u32);
        let top = graph.with(BinaryOp::Shl, zero, width);
        let whole = graph.binary(BinaryOp::Or, low, top);
        let mut word = builder.constant(0, wide);
        word.limbs[0] = whole;
        Some(word)
    }

    /// The word of `width` bits of which `id` is the value with 0 raised to `2^width`.
    fn lifted(
        &mut self,
        id: NodeId,
        width: u32,
        node: &dyn Fn(NodeId) -> (Option<Compute>, u32),
    ) -> Option<NodeId> {
        let mut pending = BTreeSet::from([id]);
        let mut cone = Vec::new();
        let is_constant = |id: NodeId| matches!(node(id).0, Some(Compute::Constant(_)));
        while cone.len() < LONGEST_LIFT {
            let latest = pending.iter().rfind(|&&id| !is_constant(id)).copied()?;
            pending.remove(&latest);
            if node(latest).1 == width && pending.iter().all(|&id| is_constant(id)) {
                let order: Vec<NodeId> = [latest]
                    .into_iter()
                    .chain(pending.iter().copied())
                    .chain(cone.iter().rev().copied())
                    .collect();
                let renumber =
                    |id| NodeId(order.iter().position(|&other| other == id).unwrap_or(0) as u32);
                let steps = order[1..]
                    .iter()
                    .filter_map(|&id| Some((node(id).0?.map(renumber), node(id).1)));
                let lift: Lift = [(Compute::Constant(0), width)]
                    .into_iter()
                    .chain(steps)
                    .collect();
                if *self
                    .0
                    .entry(lift)
                    .or_insert_with_key(|lift| is_lift(lift, width))
                {
                    return Some(latest);
                }
            }
            pending.extend(node(latest).0?.operands());
            cone.push(latest);
        }
        None
    }
}

/// Tries every operand.
fn is_lift(lift: &Lift, width: u32) -> bool {
    let mut values = vec![0; lift.len()];
    (0..=mask(width)).all(|operand| {
        values[0] = operand;
        for (place, (compute, width)) in lift.iter().enumerate().skip(1) {
            values[place] = compute.evaluate(*width, |id| (values[id.index()], lift[id.index()].1));
        }
        values[lift.len() - 1] == if operand == 0 { 1 << width } else { operand }
    })
}
