//! Which of a nest's values are data, and how wide an element they need.

use cyclesmith_lang::isa::vector::ELEMENT_BITS;
use cyclesmith_lang::kernel::{Op, Statement};
use cyclesmith_lang::ops::{Compute, NodeId, UnaryOp};
use rustc_hash::FxHashSet;

use super::nest::{Kind, Nest};
use super::places::Places;

impl Nest<'_> {
    /// The nodes that stored values and instructions' arguments come from, other than through an address.
    pub(super) fn data(&self) -> FxHashSet<NodeId> {
        let roots = self
            .statements()
            .flat_map(|(_, statement)| match statement {
                Statement::Store { value, .. } => std::slice::from_ref(value),
                Statement::Elementwise { arguments, .. } => arguments,
                _ => &[],
            });
        let (mut pending, mut data) = (Vec::from_iter(roots.copied()), FxHashSet::default());
        while let Some(id) = pending.pop() {
            match (self.node(id).op, self.joins.get(&id)) {
                _ if self.kind(id) == Kind::Scalar || !data.insert(id) => {}
                (_, Some(join)) => pending.extend(join.inputs.map(|(input, _)| input)),
                (Op::Compute(compute), _) => pending.extend(compute.operands()),
                // A table's index is data too, unless it only counts.
                (Op::Load(access), _) => pending.extend(
                    access
                        .index
                        .filter(|&index| self.kind(index) == Kind::Vector),
                ),
                _ => {}
            }
        }
        data
    }

    /// The widths of element that are worth a try, from that of the widest value down to the narrowest
    /// that holds what the lanes load and store, and reaches what they index.
    pub(super) fn element_widths(&self, places: &Places, word_bits: u32) -> Vec<u32> {
        let fitted =
            |bits: Option<u32>| (bits.unwrap_or(8).next_power_of_two()).clamp(8, word_bits.min(64));
        let moved = places.visits.iter().map(|visit| {
            match (visit.stride, self.region_bytes(visit.access.region)) {
                (Some(0), _) => 8,
                (Some(_), _) | (None, Some(..=0x100)) => visit.bits,
                (None, Some(..=0x1_0000)) => visit.bits.max(16),
                (None, _) => visit.bits.max(32),
            }
        });
        let computed = (self.data().into_iter().map(|id| self.node(id)))
            .filter(|node| !matches!(node.op, Op::Compute(Compute::Unary(UnaryOp::Resize, _))))
            .map(|node| node.width);
        let narrowest = fitted(moved.max());
        let widths = narrowest..=fitted(computed.max()).max(narrowest);
        Vec::from_iter(
            ELEMENT_BITS
                .into_iter()
                .rev()
                .filter(|bits| widths.contains(bits)),
        )
    }
}
