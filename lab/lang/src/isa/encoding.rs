//! Turns an `encoding` expression into fixed bits and fields, by following each bit through it.

use super::{Encoding, Field, IGNORED, Meaning, Op, Operand};
use crate::elaborate::value::Scalar;
use crate::elaborate::{Checked, Elaborator};
use crate::ops::{BinaryOp, Compute, UnaryOp};
use crate::syntax::ast;

#[derive(Clone, Copy, PartialEq, Eq)]
enum Bit {
    Fixed(bool),
    Field {
        operand: usize,
        bit: u32,
    },
    Ignored,
    /// Computed from more than one bit, or inverted.
    Mixed,
}

const ZERO: Bit = Bit::Fixed(false);
const ONE: Bit = Bit::Fixed(true);

impl Elaborator<'_> {
    pub(super) fn encoding(
        &mut self,
        written: &ast::Instruction,
        operands: &[Operand],
        excluded: &[(usize, u64)],
    ) -> Checked<Option<Encoding>> {
        let Some(expr) = &written.encoding else {
            return Ok(None);
        };
        let (root, graph) = self.in_graph(|this| {
            for (index, (operand, ast::Operand { name, .. })) in
                operands.iter().zip(&written.operands).enumerate()
            {
                let field = match operand.kind.field_bits() {
                    0 => Scalar::Int(0),
                    width => Scalar::Dynamic(
                        this.meaning_node(Op::Operand(index), width, name.span)?,
                        width.into(),
                    ),
                };
                this.declare(name, field.into(), false);
            }
            let value = this.scalar(expr, None)?;
            this.node(value, expr.span)
        })?;
        let bits = &trace(&graph)[root.index()];
        if !bits.len().is_multiple_of(8) {
            return Err(self
                .error(expr.span, format!("this encoding has {} bits", bits.len()))
                .label("not whole bytes"));
        }
        let mut encoding = Encoding {
            width: bits.len() as u32,
            mask: 0,
            bits: 0,
            fields: Vec::new(),
            excluded: excluded.to_vec(),
        };
        for (position, &bit) in (0..).zip(bits) {
            match bit {
                Bit::Fixed(value) => {
                    encoding.mask |= 1 << position;
                    encoding.bits |= u128::from(value) << position;
                }
                Bit::Field { operand, bit } => match encoding.fields.last_mut() {
                    Some(last)
                        if (
                            last.operand,
                            last.operand_bit + last.width,
                            last.position + last.width,
                        ) == (operand, bit, position) =>
                    {
                        last.width += 1;
                    }
                    _ => encoding.fields.push(Field {
                        operand,
                        operand_bit: bit,
                        position,
                        width: 1,
                    }),
                },
                Bit::Ignored => {}
                Bit::Mixed => {
                    return Err(self
                        .error(expr.span, format!("bit {position} of this encoding is neither fixed nor a copy of an operand's bit"))
                        .help("join fields with `concat`, and do arithmetic in the meaning"));
                }
            }
        }
        for (index, (operand, ast::Operand { name, .. })) in
            operands.iter().zip(&written.operands).enumerate()
        {
            if operand.kind.field_bits() > 0
                && !encoding.fields.iter().any(|field| field.operand == index)
            {
                return Err(self
                    .error(
                        expr.span,
                        format!("this encoding leaves out `{}`", name.text),
                    )
                    .related(self.files.locate(name.span), "declared here"));
            }
        }
        Ok(Some(encoding))
    }
}

/// Where each bit of each node comes from.
fn trace(graph: &Meaning) -> Vec<Vec<Bit>> {
    let mut traced: Vec<Vec<Bit>> = Vec::new();
    for node in &graph.nodes {
        let at = |id: crate::ops::NodeId, bit: u128| {
            usize::try_from(bit)
                .ok()
                .and_then(|bit| traced[id.index()].get(bit))
                .map_or(ZERO, |&found| found)
        };
        let constant = |id| {
            if let Op::Compute(Compute::Constant(value)) = graph.node(id).op {
                Some(value)
            } else {
                None
            }
        };
        let bit = |bit: u32| {
            let place = u128::from(bit);
            match node.op {
                Op::Operand(operand) => Bit::Field { operand, bit },
                Op::Builtin { ref name, .. } if name == IGNORED => Bit::Ignored,
                Op::Compute(Compute::Constant(value)) => Bit::Fixed(value >> bit & 1 == 1),
                Op::Compute(Compute::Unary(UnaryOp::Resize, a)) => at(a, place),
                Op::Compute(Compute::Binary(op, a, b)) => {
                    match (op, constant(b), at(a, place), at(b, place)) {
                        (BinaryOp::Shl, Some(amount), ..) => {
                            place.checked_sub(amount).map_or(ZERO, |from| at(a, from))
                        }
                        (BinaryOp::Shr, Some(amount), ..) => at(a, place.saturating_add(amount)),
                        (BinaryOp::Or | BinaryOp::Xor, _, ZERO, other)
                        | (BinaryOp::Or | BinaryOp::Xor, _, other, ZERO) => other,
                        (BinaryOp::And, _, ONE, other) | (BinaryOp::And, _, other, ONE) => other,
                        (BinaryOp::And, _, ZERO, _) | (BinaryOp::And, _, _, ZERO) => ZERO,
                        _ => Bit::Mixed,
                    }
                }
                _ => Bit::Mixed,
            }
        };
        traced.push((0..node.width).map(bit).collect());
    }
    traced
}
