//! Other ways to write a node, for instructions that its canonical form does not match.
//!
//! A form's top must match an instruction directly. Its parts are selected as any node is, and
//! are simpler than the node, so the search ends.

use cyclesmith_lang::ops::BinaryOp::{self, *};
use cyclesmith_lang::ops::mask;

use crate::ir::graph::{Graph, Id, Narrow, Op, Upper};

fn raw(graph: &mut Graph, op: BinaryOp, a: Id, b: Id) -> Id {
    graph.raw(Op::Binary(op), &[a, b])
}

/// Nodes that agree with `id` wherever it is defined.
pub(crate) fn other_forms(graph: &mut Graph, id: Id) -> Vec<Id> {
    let (op, operands) = (graph[id].op, graph[id].operands().to_vec());
    match (op, &operands[..]) {
        (Op::Table(offset), _) => vec![graph.raw_with(Add, Graph::BASE, offset.into())],
        (
            Op::Narrow {
                kind: Narrow::Mul, ..
            },
            &[a, b],
        ) => vec![raw(graph, Mul, a, b)],
        (
            Op::Narrow {
                kind: Narrow::Rotl,
                width,
                clean,
            },
            &[a, amount],
        ) => graph
            .value(amount)
            .map_or(Vec::new(), |amount| rotates(graph, a, amount, width, clean)),
        (Op::Lookup { cached, .. }, &[table, index]) => lookups(graph, table, index, cached),
        (Op::Branch(_), &[condition]) => tests(graph, condition)
            .into_iter()
            .map(|test| graph.raw(op, &[test]))
            .collect(),
        (Op::Select, &[condition, a, b]) => {
            let tests = tests(graph, condition).into_iter();
            tests.map(|test| selection(graph, test, a, b)).collect()
        }
        (Op::Binary(op), &[a, b]) if op.is_comparison() => comparisons(graph, op, a, b),
        (Op::Binary(op), &[a, b]) => graph
            .value(b)
            .map_or(Vec::new(), |constant| with_constant(graph, op, a, constant)),
        _ => Vec::new(),
    }
}

fn with_constant(graph: &mut Graph, op: BinaryOp, a: Id, constant: u128) -> Vec<Id> {
    let mut forms = Vec::new();
    match (
        op,
        graph
            .as_binary(a)
            .and_then(|(inner, x, by)| Some((inner, x, graph.value(by)?))),
    ) {
        (Add, _) => forms.push(graph.raw_with(Sub, a, constant.wrapping_neg())),
        // The mask may go before the shift, where the bits that are shifted out need none.
        (And, Some((Shr, x, by))) => {
            let masked = graph.with(And, x, constant << by | mask(by as u32));
            forms.push(graph.raw_with(Shr, masked, by));
        }
        (And, Some((Shl, x, by))) => {
            let masked = graph.with(And, x, constant >> by);
            forms.push(graph.raw_with(Shl, masked, by));
        }
        // A field scaled for an address is one shift and one mask.
        (Shl, Some((And, field, kept))) => {
            if let Some((x, down)) = graph
                .with_constant(field, Shr)
                .filter(|&(_, down)| down >= constant)
            {
                let shifted = graph.with(Shr, x, down - constant);
                forms.push(graph.raw_with(And, shifted, kept << constant));
            }
        }
        _ => {}
    }
    // A mask of low bits that fits no immediate is two shifts.
    if op == And && constant.wrapping_add(1).is_power_of_two() {
        let spare = u128::from(graph.width - constant.count_ones());
        let raised = graph.with(Shl, a, spare);
        forms.push(graph.raw_with(Shr, raised, spare));
    }
    forms
}

/// A field of a word, moved to another place, as a shift left and then a shift right.
pub(crate) fn as_two_shifts(graph: &mut Graph, id: Id) -> Option<Id> {
    let (masked, up) = graph.with_constant(id, Shl).unwrap_or((id, 0));
    let (shifted, kept) = graph.with_constant(masked, And)?;
    let (word, down, inner_up) = match graph.with_constant(shifted, Shl) {
        Some((word, by)) => (word, 0, by),
        None => {
            (graph.with_constant(shifted, Shr)).map_or((shifted, 0, 0), |(word, by)| (word, by, 0))
        }
    };
    let (field, up) = (kept >> inner_up, up + inner_up);
    let spare = u128::from(graph.width - field.count_ones());
    // The bits below the field are shifted out only if it ends at the bottom.
    if !field.wrapping_add(1).is_power_of_two()
        || down + up == 0
        || down.min(up) > 0
        || down + up >= spare
    {
        return None;
    }
    let raised = graph.with(Shl, word, spare - down);
    Some(graph.raw_with(Shr, raised, spare - up))
}

/// A rotate left by a constant as one to the right, or as two shifts.
fn rotates(graph: &mut Graph, a: Id, amount: u128, width: u32, clean: bool) -> Vec<Id> {
    let back = graph.constant(u128::from(width) - amount);
    let mut forms = vec![graph.raw(
        Op::Narrow {
            kind: Narrow::Rotr,
            width,
            clean,
        },
        &[a, back],
    )];
    if !clean {
        let (high, word) = (graph.with(Shl, a, amount), graph.low_bits(a, width));
        let low = graph.binary(Shr, word, back);
        forms.push(raw(graph, Or, high, low));
    }
    forms
}

fn comparisons(graph: &mut Graph, op: BinaryOp, a: Id, b: Id) -> Vec<Id> {
    let sign = 1_u128 << (graph.width - 1);
    match op {
        Eq | Ne => {
            let difference = graph.binary(Xor, a, b);
            vec![if op == Eq {
                graph.raw_with(Lt, difference, 1)
            } else {
                raw(graph, Lt, Graph::ZERO, difference)
            }]
        }
        Le | LeSigned => {
            let opposite = raw(graph, if op == Le { Lt } else { LtSigned }, b, a);
            vec![graph.raw_with(Xor, opposite, 1)]
        }
        LtSigned => {
            let (a, b) = (graph.with(Xor, a, sign), graph.with(Xor, b, sign));
            vec![raw(graph, Lt, a, b)]
        }
        _ => Vec::new(),
    }
}

/// Comparisons with zero that hold when `condition` does.
fn tests(graph: &mut Graph, condition: Id) -> Vec<Id> {
    let mut tests = vec![raw(graph, Ne, condition, Graph::ZERO)];
    tests.extend(
        graph
            .inverse(condition)
            .map(|inverse| raw(graph, Eq, inverse, Graph::ZERO)),
    );
    if let Some((op @ (Eq | Ne), a, b)) = graph
        .as_binary(condition)
        .filter(|&(.., b)| b != Graph::ZERO)
    {
        // Not simplified, lest a loop's test reach back to the counter's old value.
        let difference = match graph.value(b) {
            Some(constant) => graph.raw_with(Add, a, constant.wrapping_neg()),
            None => raw(graph, Sub, a, b),
        };
        tests.push(raw(graph, op, difference, Graph::ZERO));
    }
    tests
}

fn selection(graph: &mut Graph, test: Id, a: Id, b: Id) -> Id {
    match graph.as_binary(test) {
        Some((Ne, x, y)) => {
            let equal = raw(graph, Eq, x, y);
            graph.raw(Op::Select, &[equal, b, a])
        }
        _ => graph.raw(Op::Select, &[test, a, b]),
    }
}

/// A lookup as the load that it is.
fn lookups(graph: &mut Graph, table: Id, index: Id, cached: bool) -> Vec<Id> {
    let mut indices = vec![graph.strip(index, 0xff)];
    // The bytes of a word's upper half can share one shift.
    if let Some((word, by @ 40..)) = graph.with_constant(indices[0], Shr) {
        let half = graph.with(Shr, word, by & !31);
        indices.push(if by % 32 == 0 {
            half
        } else {
            graph.raw_with(Shr, half, by % 32)
        });
    }
    let loads = indices.into_iter().map(|index| {
        let byte = graph.raw_with(And, index, 0xff);
        let scaled = graph.raw_with(Shl, byte, 2);
        let address = raw(graph, Add, scaled, table);
        let load = if cached {
            Op::TableLoad {
                width: 32,
                clean: true,
            }
        } else {
            Op::Load {
                width: 32,
                upper: Upper::Zeros,
                access: None,
            }
        };
        graph.raw(load, &[address])
    });
    loads.rev().collect()
}
