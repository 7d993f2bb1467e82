//! A shift by an entry of a short table needs no shifter: it picks among a few sets of wires.

use std::borrow::Cow;
use std::collections::BTreeSet;

use cyclesmith_lang::isa::{Meaning, Node, Op};
use cyclesmith_lang::ops::{BinaryOp, Compute, NodeId, UnaryOp};

/// With more amounts than this, a barrel shifter is the smaller.
pub const MOST_WIRINGS: usize = 8;
const WIDEST_INDEX: u32 = 8;

/// The index of a table that gives `amount`, and the amount at each value of that.
fn amounts(meaning: &Meaning, amount: NodeId) -> Option<(NodeId, Vec<u128>)> {
    let Op::Lookup { table, index } = &meaning.node(amount).op else {
        return None;
    };
    let mut narrowest = *index;
    while let Op::Compute(Compute::Unary(UnaryOp::Resize, inner)) = meaning.node(narrowest).op
        && meaning.node(inner).width < meaning.node(narrowest).width
    {
        narrowest = inner;
    }
    let width = Some(meaning.node(narrowest).width).filter(|&width| width <= WIDEST_INDEX)?;
    let entries = (0..1 << width).map(|place| table.get(place).copied().unwrap_or(0));
    let entries = Vec::from_iter(entries);
    (BTreeSet::from_iter(&entries).len() <= MOST_WIRINGS).then_some((narrowest, entries))
}

/// The same meaning, as its logic is built.
pub fn wired(meaning: &Meaning) -> Cow<'_, Meaning> {
    let choice = |node: &Node| match node.op {
        Op::Compute(Compute::Binary(op, value, amount)) if op.is_shift() => {
            Some((op, value, amounts(meaning, amount)?))
        }
        _ => None,
    };
    if meaning.nodes.iter().all(|node| choice(node).is_none()) {
        return Cow::Borrowed(meaning);
    }
    Cow::Owned(meaning.rebuilt(|node, became, nodes| {
        let (op, value, (index, entries)) = choice(node)?;
        let (value, index) = (became[value.index()], became[index.index()]);
        let mut push = |op, width| {
            nodes.push(Node { op, width });
            NodeId(nodes.len() as u32 - 1)
        };
        let zero = push(Op::Compute(Compute::Constant(0)), node.width);
        let mut arms = Vec::from_iter(BTreeSet::from_iter(&entries).into_iter().map(|&amount| {
            let table = entries.iter().map(|&each| u128::from(each == amount));
            let table = table.collect();
            let is_chosen = push(Op::Lookup { table, index }, 1);
            let amount = push(Op::Compute(Compute::Constant(amount)), 128);
            let moved = push(Op::Compute(Compute::Binary(op, value, amount)), node.width);
            push(
                Op::Compute(Compute::Select(is_chosen, moved, zero)),
                node.width,
            )
        }));
        while let [a, b, ..] = arms[..] {
            arms.drain(..2);
            let either = Compute::Binary(BinaryOp::Or, a, b);
            arms.push(push(Op::Compute(either), node.width));
        }
        arms.pop()
    }))
}

#[cfg(test)]
mod tests {
    use std::convert::Infallible;

    use cyclesmith_lang::Source;
    use cyclesmith_lang::isa::Effect;

    use super::*;
    use crate::{Extension, Machine};

    fn result(meaning: &Meaning, operands: [u128; 4]) -> u128 {
        let values = meaning.evaluate(|node, _| match node.op {
            Op::Operand(place) => Ok::<_, Infallible>(operands[place]),
            _ => unreachable!("it reads only operands"),
        });
        let Effect::Write { value, .. } = meaning.effects[0] else {
            unreachable!("it writes a register")
        };
        values.unwrap()[value.index()]
    }

    #[test]
    fn wires_give_what_the_shifters_would_and_a_product_after_them_finds_its_unit() {
        let text = "const K: [u8; 8] = [1, 7, 7, 31, 32, 40, 0, 1];
            insn x(rd: out, a, b, #n: u3) { rd = ((a >>> K[n]) ^ (a << K[n]) ^ b.shr_signed(K[n])) * b }";
        let machine = Machine::load("ibex", &[]).unwrap();
        let extension = Extension::of_source(Source::new("x.isa", text), None, &machine).unwrap();
        let meaning = &extension.instructions()[0].meaning;
        let built = wired(meaning);
        assert!(built.nodes.len() > meaning.nodes.len());
        for n in 0..8 {
            let operands = [0, 0x1234_5679, 0x9abc_def1, n];
            assert_eq!(result(&built, operands), result(meaning, operands));
        }
        let [_, with] = extension.targets(&machine).unwrap();
        assert_eq!(with.unit(extension.first()), "multiplier32");
    }
}
