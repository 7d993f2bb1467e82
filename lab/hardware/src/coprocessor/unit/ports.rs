//! A load as two more ports of a unit in the ALU: the address leaves as a result does, and the word
//! comes back as an operand does.

use cyclesmith_lang::isa::{Access, Effect, Instruction, Node, Op, Operand, OperandKind};
use cyclesmith_lang::ops::{Compute, NodeId, UnaryOp};

/// `None` if it does not load.
pub(super) fn with_memory_ports(instruction: &Instruction, word: u32) -> Option<Instruction> {
    let (mut operands, mut loaded) = (instruction.operands.clone(), Vec::new());
    let mut port = |access| {
        let kind = OperandKind::Register {
            file: 0,
            access,
            first: 0,
            count: 1,
        };
        let name = format!("port{}", operands.len());
        operands.push(Operand { name, kind });
        operands.len() - 1
    };
    let mut ported = instruction.clone();
    for node in &instruction.meaning.nodes {
        if let Op::Load { address } | Op::TableLoad { address, .. } = node.op {
            let operand = port(Access::Out);
            ported.meaning.effects.push(Effect::Write {
                operand,
                value: address,
            });
            loaded.push(port(Access::In));
        }
    }
    let mut sources = loaded.iter().copied();
    ported.meaning = ported.meaning.rebuilt(|node, _, nodes| {
        let (Op::Load { .. } | Op::TableLoad { .. }) = node.op else {
            return None;
        };
        let whole = NodeId(nodes.len() as u32);
        let low = Op::Compute(Compute::Unary(UnaryOp::Resize, whole));
        let parts = [(Op::Operand(sources.next()?), word), (low, node.width)];
        nodes.extend(parts.map(|(op, width)| Node { op, width }));
        Some(NodeId(whole.0 + 1))
    });
    ported.operands = operands;
    (!loaded.is_empty()).then_some(ported)
}
