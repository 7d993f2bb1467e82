//! What the vector instructions compute in one lane, as patterns over a register as wide as an element.

use cyclesmith_lang::isa::vector::{Lane, MOST_PARTS, Placement};
use cyclesmith_lang::isa::{self, Instruction, Meaning, Node};
use cyclesmith_lang::ops::{BinaryOp, Compute, NodeId, UnaryOp, mask};
use cyclesmith_target::Target;

use super::abilities::Abilities;
use super::expand::ModularProducts;
use super::patterns::Patterns;
use super::probe;
use crate::ir::graph::Op;

pub(crate) struct LanePatterns {
    pub values: Patterns,
    /// Those whose result is a bit of a mask.
    pub comparisons: Patterns,
    pub abilities: Abilities,
}

impl LanePatterns {
    pub(crate) fn new(target: &Target, bits: u32, unused: &[usize]) -> Self {
        let patterns = |lane_of: fn(&Instruction, u32) -> Option<&Lane>| {
            let instructions = target.isa().instructions.iter().enumerate();
            let usable = instructions.filter_map(|(index, instruction)| {
                let lane = lane_of(instruction, bits).filter(|_| !unused.contains(&index))?;
                let is_single = |(_, shape): (usize, isa::vector::Shape)| {
                    (shape.placement, shape.parts) == (Placement::Each, 1)
                };
                lane.vectors()
                    .all(is_single)
                    .then(|| (index, as_scalar(instruction, lane, bits)))
            });
            Patterns::of_each(target, bits, usable, &mut ModularProducts::default())
        };
        let values = patterns(Instruction::elementwise);
        let mut abilities = probe::abilities(&values, target);
        // A comparison and a merge always do that.
        abilities.ops.insert(Op::Select);
        Self {
            values,
            comparisons: patterns(Instruction::comparison),
            abilities,
        }
    }
}

/// An instruction on registers of `bits` bits. A general register is taken to have zeros above those.
fn as_scalar(instruction: &Instruction, lane: &Lane, bits: u32) -> Instruction {
    let meaning = lane.meaning.rebuilt(|node, _, nodes| {
        let isa::Op::Operand(port) = node.op else {
            return None;
        };
        let mut add = |op, width| {
            nodes.push(Node { op, width });
            NodeId(nodes.len() as u32 - 1)
        };
        let operand = add(isa::Op::Operand(port / MOST_PARTS), node.width.min(bits));
        Some(match node.width > bits {
            true => add(
                isa::Op::Compute(Compute::Unary(UnaryOp::Resize, operand)),
                node.width,
            ),
            false => operand,
        })
    });
    Instruction {
        meaning,
        ..instruction.clone()
    }
}

/// Whether a lane's meaning plainly reads no more than the low `bits` bits of a general register.
pub(crate) fn reads_low_bits(meaning: &Meaning, operand: usize, bits: u32) -> bool {
    let is_it = |id: &NodeId| meaning.node(*id).op == isa::Op::Operand(operand * MOST_PARTS);
    let mut readers = meaning
        .nodes
        .iter()
        .filter(|node| node.op.operands().iter().any(is_it));
    readers.all(|node| match node.op {
        isa::Op::Compute(Compute::Unary(UnaryOp::Resize, _)) => node.width <= bits,
        isa::Op::Compute(Compute::Binary(BinaryOp::And, _, kept)) => meaning
            .constant(kept)
            .is_some_and(|kept| kept <= mask(bits)),
        _ => false,
    })
}
