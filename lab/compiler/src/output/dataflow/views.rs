//! A node as the one operation that a person would write, on words of the width that matters.

use cyclesmith_lang::ops::BinaryOp::*;
use cyclesmith_lang::ops::{UnaryOp, bit_length, mask};

use super::{Extent, Operation};
use crate::ir::class::Class;
use crate::ir::graph::{Form, Graph, Id, Narrow, Op, Upper};

/// Narrower words are computed in this many bits, so that like operations look alike.
const HALF_WORD: u32 = 32;
const BYTE: u32 = 8;

/// What a step is made from.
pub(super) struct View {
    pub operation: Operation,
    pub result: Extent,
    /// Each with the bits that are needed of it.
    pub operands: Vec<(Id, u128)>,
    /// A last operand that has no node.
    pub amount: Option<u128>,
    /// How many low bits of the result are kept, by a second step.
    pub field: Option<u32>,
}

/// Whether a shift leaves a byte or a short index, which its neighbours take with a mask.
fn is_top_field(graph: &Graph, id: Id) -> bool {
    let bits = bit_length(graph.possible(id));
    bits == BYTE || bits < BYTE && graph[id].mark.class == Class::Substitution
}

/// The form that expanding replaced, or else the node's own.
fn whole_form(graph: &Graph, id: Id, demand: u128) -> Option<Form> {
    let is_whole = |form: &Form| {
        let is_worth_it = match form.op {
            // Its remainder would be built as a divider.
            Op::Narrow { kind, .. } => kind != Narrow::MulMod,
            Op::Binary(op) => matches!(op, MulHigh | CarrylessMul | CarrylessMulHigh),
            op => matches!(op, Op::Select | Op::Count(_) | Op::SignExtend(_)),
        };
        is_worth_it && form.operands().iter().all(|&operand| operand < id)
    };
    (graph.forms(id, demand).find(is_whole)).or_else(|| graph.forms(id, demand).next())
}

/// The node beneath any masks and sign extensions of whole words, and what they keep of it.
pub(super) fn uncut(graph: &Graph, id: Id, demand: u128) -> (Id, Option<Extent>, u128) {
    let id = graph.strip(id, demand);
    let extent = |bits, is_signed| Extent { bits, is_signed };
    let cut = whole_form(graph, id, demand).and_then(|form| match (form.op, form.operands()) {
        (Op::SignExtend(from), &[inner]) => Some((inner, extent(from, true))),
        (Op::Binary(And), &[inner, kept]) => {
            let kept = graph.value(kept)?;
            // A shift of a half word has left zeros where this mask has them.
            let shift = graph.with_constant(inner, Shr).map_or(0, |(_, by)| by);
            let bits = bit_length(kept);
            let ends_half = bits > BYTE && u128::from(bits) + shift == HALF_WORD.into();
            let whole = if ends_half { HALF_WORD } else { bits };
            (kept == mask(bits) && [16, HALF_WORD].contains(&whole))
                .then_some((inner, extent(whole, false)))
        }
        _ => None,
    });
    let Some((inner, cut)) = cut else {
        return (id, None, demand);
    };
    let needed = match cut.is_signed {
        true => mask(cut.bits),
        false => demand & graph.possible(id),
    };
    let (beneath, inner_cut, needed) = uncut(graph, inner, needed);
    let narrowest = inner_cut.filter(|inner| inner.bits < cut.bits);
    (beneath, narrowest.or(Some(cut)), needed)
}

/// `low`, `high` and the amount, if the form joins the halves of a shift of two words.
fn pair(graph: &Graph, id: Id, demand: u128) -> Option<(Id, Id, u128)> {
    let (_, a, b) = graph.as_binary(id).filter(|_| graph.is_disjoint(id))?;
    [[a, b], [b, a]].into_iter().find_map(|[down, up]| {
        let (low, by) = graph.with_constant(graph.strip(down, demand), Shr)?;
        let (high, rest) = graph.with_constant(graph.strip(up, demand), Shl)?;
        (by + rest == graph.width.into() && low != high).then_some((low, high, by))
    })
}

impl View {
    fn new(operation: Operation, result: Extent, operands: Vec<(Id, u128)>) -> Self {
        View {
            operation,
            result,
            operands,
            amount: None,
            field: None,
        }
    }

    /// It has no operands.
    pub(super) fn leaf(graph: &Graph, operation: Operation) -> Self {
        Self::new(operation, unsigned(graph.width), Vec::new())
    }

    pub(super) fn of(graph: &Graph, id: Id, demand: u128) -> Self {
        if let Some(value) = graph.value(id) {
            return Self::leaf(graph, Operation::Constant(value));
        }
        let own = graph[id].operands().iter().copied();
        let given = Self {
            operands: own.zip(graph.operand_demands(id, demand)).collect(),
            ..Self::leaf(graph, Operation::Given)
        };
        let form = whole_form(graph, id, demand);
        (form.and_then(|form| Self::computed(graph, id, &form, demand))).unwrap_or(given)
    }

    fn computed(graph: &Graph, id: Id, form: &Form, demand: u128) -> Option<Self> {
        let (word, half) = (graph.width, HALF_WORD.min(graph.width));
        let demands = graph.demands_of(form.op, form.operands(), demand);
        let operands = Vec::from_iter(form.operands().iter().copied().zip(demands));
        let holding = |bits: u128| unsigned(if bits <= mask(half) { half } else { word });
        let signed_half = |id| (graph.is_extended(id, half) && half < word).then_some(signed(half));
        // For an operation whose low bits depend on nothing above them.
        let low = Some(holding(demand & graph.possible(id)))
            .filter(|extent| extent.bits < word)
            .or(signed_half(id))
            .unwrap_or(unsigned(word));
        let (first, needed) = *operands.first()?;
        let constant = operands.get(1).and_then(|&(id, _)| graph.value(id));
        let plain = |operation, result| Some(Self::new(operation, result, operands.clone()));
        let field = |(source, needed): (Id, u128), low: u128, bits: u32| {
            let operands = vec![(source, needed)];
            Some(Self {
                amount: Some(low),
                field: Some(bits),
                ..Self::new(Operation::Binary(Shr), holding(needed), operands)
            })
        };
        match (form.op, constant) {
            (Op::Binary(And), Some(kept)) if kept == mask(bit_length(kept)) => {
                let shifted = graph.with_constant(graph.strip(first, kept), Shr);
                let (source, low) = shifted.unwrap_or((first, 0));
                field((source, kept << low & graph.ones()), low, bit_length(kept))
            }
            (Op::Binary(Shr), Some(low)) if is_top_field(graph, id) => {
                let needed = needed & graph.possible(first);
                field((first, needed), low, bit_length(graph.possible(id)))
            }
            (Op::Binary(Xor), Some(flipped)) if !flipped & demand == 0 && flipped > 0xff => {
                let operation = Operation::Unary(UnaryOp::Not);
                Some(Self::new(operation, low, vec![(first, needed)]))
            }
            (Op::Binary(op @ (Add | Sub | Mul | CarrylessMul | And | Or | Xor | Shl)), _) => {
                let Some((low, high, by)) = pair(graph, id, demand) else {
                    return plain(Operation::Binary(op), low);
                };
                let operands = vec![(low, graph.ones()), (high, graph.ones())];
                Some(Self {
                    amount: Some(by),
                    ..Self::new(Operation::RotatePair, unsigned(word), operands)
                })
            }
            (Op::Binary(Shr), _) => plain(
                Operation::Binary(Shr),
                holding(needed & graph.possible(first)),
            ),
            (Op::Binary(ShrSigned), _) => plain(
                Operation::Binary(ShrSigned),
                signed_half(first).unwrap_or(unsigned(word)),
            ),
            // A divider's time depends on its operands.
            (Op::Binary(Div | Rem), _) => None,
            (Op::Binary(op), _) if op.is_comparison() => plain(Operation::Binary(op), unsigned(1)),
            (Op::Binary(op), _) => plain(Operation::Binary(op), unsigned(word)),
            (Op::Count(op), _) => plain(Operation::Unary(op), unsigned(word)),
            (Op::Select, _) => plain(Operation::Select, low),
            (Op::Narrow { kind, width, .. }, _) => {
                let operation = match kind {
                    Narrow::Rotl => Operation::Binary(Rotl),
                    Narrow::Rotr => Operation::Binary(Rotr),
                    Narrow::SwapBytes => Operation::Unary(UnaryOp::SwapBytes),
                    Narrow::Mul => Operation::Binary(Mul),
                    Narrow::MulMod => return None,
                };
                plain(operation, unsigned(width))
            }
            (Op::Load { width, upper, .. }, _) => plain(
                Operation::Load,
                Extent {
                    bits: width,
                    is_signed: upper == Upper::Signs && demand > mask(width),
                },
            ),
            _ => None,
        }
    }
}

pub(super) fn unsigned(bits: u32) -> Extent {
    let is_signed = false;
    Extent { bits, is_signed }
}

fn signed(bits: u32) -> Extent {
    let is_signed = true;
    Extent { bits, is_signed }
}
