//! The vector instructions that a kernel can use: those that work in each lane as a function does.

use super::vector::{INDEX_PORT, Lane, PORTS, Placement, port};
use super::{Access, Effect, Instruction, Op, Operand, OperandKind};

impl Instruction {
    /// Its lane at this width, if that has one result, which comes from the lane's own operands alone.
    pub fn elementwise(&self, element_bits: u32) -> Option<&Lane> {
        let lane = self.pure_lane(element_bits)?;
        (lane.vectors().all(|(_, shape)| shape.bits == element_bits)).then_some(lane)
    }

    /// The same, but its result is a bit of a mask.
    pub fn comparison(&self, element_bits: u32) -> Option<&Lane> {
        let lane = self.pure_lane(element_bits)?;
        let bits = |operand: usize| match self.operands[operand].kind.access() {
            Access::In => Some(element_bits),
            Access::Out => Some(1),
            Access::InOut => None,
        };
        (lane
            .vectors()
            .all(|(operand, shape)| Some(shape.bits) == bits(operand)))
        .then_some(lane)
    }

    fn pure_lane(&self, element_bits: u32) -> Option<&Lane> {
        let lane = self.vector.as_ref()?.lane(element_bits)?;
        let operands = || self.operands.iter().zip(&lane.shapes);
        let is_plain = operands().all(|(operand, shape)| match (shape, operand.kind) {
            (_, OperandKind::Immediate { .. }) => true,
            (None, OperandKind::Register { file, access, .. }) => file == 0 && access == Access::In,
            (Some(shape), OperandKind::Register { access, count, .. }) => {
                let is_shared = shape.placement == Placement::First && access == Access::In;
                (shape.placement == Placement::Each || is_shared)
                    && shape.parts == lane.group()
                    && count == super::vector::REGISTERS
            }
        });
        let results = operands().filter(|(operand, _)| operand.kind.access() != Access::In);
        let computes = lane.meaning.nodes.iter().all(|node| match node.op {
            Op::Operand(port) => port < INDEX_PORT,
            Op::Compute(_) | Op::Lookup { .. } => true,
            _ => false,
        });
        let only_writes =
            (lane.meaning.effects.iter()).all(|effect| matches!(effect, Effect::Write { .. }));
        let is_free = lane.carry.is_none() && self.excluded.is_empty();
        (is_plain && is_free && computes && only_writes && results.count() == 1).then_some(lane)
    }

    /// The operand that says whether a vector instruction is masked.
    pub fn mask_operand(&self) -> Option<usize> {
        self.vector.as_ref()?.mask
    }

    /// Every other operand, with its place.
    pub fn operands_but_mask(&self) -> impl Iterator<Item = (usize, &Operand)> {
        let mask = self.mask_operand();
        (self.operands.iter().enumerate()).filter(move |&(place, _)| Some(place) != mask)
    }

    /// The operands that a kernel gives an instruction: all but the `out` ones and the mask.
    pub fn given_operands(&self) -> impl Iterator<Item = usize> {
        self.operands_but_mask()
            .filter(|(_, operand)| operand.kind.access() != Access::Out)
            .map(|(place, _)| place)
    }

    /// The elements of the result, given those of each of [`Self::given_operands`] in turn.
    pub(crate) fn apply_to_elements(
        &self,
        lane: &Lane,
        arguments: impl Iterator<Item = u128>,
    ) -> Vec<u128> {
        let parts = |operand: usize| lane.shapes[operand].map_or(1, |shape| shape.parts);
        let given = self
            .given_operands()
            .flat_map(|operand| (0..parts(operand)).map(move |part| port(operand, part)));
        let mut ports = [0; PORTS];
        given
            .zip(arguments)
            .for_each(|(port, value)| ports[port] = value);
        let Ok(values) = lane.meaning.evaluate(|node, _| match node.op {
            Op::Operand(port) => Ok::<_, std::convert::Infallible>(ports[port]),
            _ => unreachable!("an elementwise instruction reads only its operands"),
        });
        Vec::from_iter(
            lane.meaning
                .effects
                .iter()
                .filter_map(|effect| match effect {
                    Effect::Write { value, .. } => Some(values[value.index()]),
                    _ => None,
                }),
        )
    }
}
