//! Instructions as assembly text.

use std::fmt::Write;

use cyclesmith_lang::isa::{Effect, Instruction, Op, OperandKind, SyntaxPiece};
use cyclesmith_lang::ops::{NodeId, signed};

use crate::Target;

/// Where an instruction jumps, and the immediate that says so, if nothing else has a say.
fn direct_jump(instruction: &Instruction) -> Option<(NodeId, usize)> {
    let meaning = &instruction.meaning;
    let target = meaning.effects.iter().find_map(|effect| match effect {
        Effect::Jump { target, .. } => Some(*target),
        _ => None,
    })?;
    let mut needed = vec![false; meaning.nodes.len()];
    needed[target.index()] = true;
    let mut immediate = None;
    for (index, node) in meaning.nodes.iter().enumerate().rev() {
        match &node.op {
            _ if !needed[index] => {}
            Op::Compute(compute) => compute.operands().for_each(|id| needed[id.index()] = true),
            Op::Operand(operand)
                if matches!(
                    instruction.operands[*operand].kind,
                    OperandKind::Immediate { .. }
                ) =>
            {
                immediate = Some(*operand);
            }
            Op::Pc => {}
            _ => return None,
        }
    }
    Some((target, immediate?))
}

impl Target {
    /// The address that a direct jump or branch goes to, from the bundle at `address`.
    pub fn jump_target(&self, instruction: usize, fields: &[u64], address: u64) -> Option<u64> {
        let instruction = &self.isa.instructions[instruction];
        let (target, _) = direct_jump(instruction)?;
        let values = instruction.meaning.evaluate(|node, _| match node.op {
            Op::Operand(operand) => fields.get(operand).map(|&field| field.into()).ok_or(()),
            Op::Pc => Ok(address.into()),
            _ => Ok(0),
        });
        Some(values.ok()?[target.index()] as u64)
    }

    /// An instruction's text, with the address that a direct jump goes to.
    pub fn format(&self, instruction: usize, fields: &[u64], address: u64) -> String {
        let destination = self
            .jump_target(instruction, fields, address)
            .map(|to| format!("{to:#x}"));
        self.format_with_label(instruction, fields, destination.as_deref())
    }

    /// An instruction's text, with `label` in place of a direct jump's displacement.
    pub fn format_with_label(
        &self,
        instruction: usize,
        fields: &[u64],
        label: Option<&str>,
    ) -> String {
        let instruction = &self.isa.instructions[instruction];
        let labelled = label.zip(direct_jump(instruction));
        let mut text = String::new();
        for piece in &instruction.syntax {
            let operand = match piece {
                SyntaxPiece::Text(words) => {
                    text.push_str(words);
                    continue;
                }
                SyntaxPiece::Named(operand, names) => {
                    text.push_str(&names[fields[*operand] as usize]);
                    continue;
                }
                SyntaxPiece::Operand(operand) => *operand,
            };
            let field = fields[operand];
            let _ = match (labelled, instruction.operands[operand].kind) {
                (Some((label, (_, displacement))), _) if displacement == operand => {
                    write!(text, "{label}")
                }
                (_, OperandKind::Register { file, first, .. }) => {
                    write!(
                        text,
                        "{}",
                        self.isa.register_files[file].names[first as usize + field as usize]
                    )
                }
                (
                    _,
                    OperandKind::Immediate {
                        width,
                        signed: true,
                    },
                ) => write!(text, "{}", signed(field.into(), width)),
                (_, OperandKind::Immediate { .. }) => write!(text, "{field}"),
            };
        }
        text
    }

    /// The text of the instruction that `bytes` begin with, which lies at `address`.
    pub fn disassemble(&self, bytes: &[u8], address: u64) -> Option<String> {
        self.decode(bytes)
            .map(|decoded| self.format(decoded.instruction, &decoded.fields, address))
    }
}
