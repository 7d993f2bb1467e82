//! Builds one of a program's instructions in a graph.

use cyclesmith_lang::isa::{self, Effect};
use cyclesmith_lang::ops::{Compute, NodeId, UnaryOp};
use cyclesmith_target::Target;

use super::step::Step;
use crate::capabilities::expand::{Builder, ModularProducts, Word};
use crate::ir::graph::{AccessId, Graph, Id, Op, Upper};

pub(super) struct Built {
    /// Each register that it writes, with its value.
    pub results: Vec<(u32, Id)>,
    /// Its load or its store.
    pub access: Option<Id>,
}

/// `step` is of the kind that is lifted, and `read` gives the value of a register.
pub(super) fn build(
    (target, step): (&Target, &Step),
    graph: &mut Graph,
    access: AccessId,
    read: &dyn Fn(u32) -> Id,
) -> Built {
    let meaning = &target.isa().instructions[step.index].meaning;
    let mut builder = Builder {
        graph,
        abilities: None,
    };
    let (mut words, mut products) = (Vec::<Word>::new(), ModularProducts::default());
    let mut built = Built {
        results: Vec::new(),
        access: None,
    };
    for (node, id) in meaning.nodes.iter().zip((0..).map(NodeId)) {
        let width = node.width;
        let value = match node.op {
            isa::Op::Compute(compute) => {
                let word = builder.of_meaning(&mut products, meaning, (compute, width), &words);
                words.push(word);
                continue;
            }
            isa::Op::Operand(place) => match step.register(target, place) {
                Some(register) => read(register),
                None => builder.graph.constant(step.fields[place].into()),
            },
            isa::Op::Load { address } => {
                let extends = isa::Op::Compute(Compute::Unary(UnaryOp::SignExtend, id));
                let upper = match meaning.nodes.iter().any(|node| node.op == extends) {
                    _ if width == builder.graph.width => Upper::Any,
                    true => Upper::Signs,
                    false => Upper::Zeros,
                };
                let load = Op::Load {
                    width,
                    upper,
                    access: Some(access),
                };
                let address = words[address.index()].limbs[0];
                *built.access.insert(builder.graph.raw(load, &[address]))
            }
            _ => unreachable!("no other operation is lifted"),
        };
        let limbs = vec![value];
        words.push(Word { limbs, width });
    }
    let first = |id: NodeId| words[id.index()].limbs[0];
    for effect in &meaning.effects {
        match *effect {
            Effect::Write { operand, value } => {
                let register = step.register(target, operand);
                built.results.extend(register.zip(Some(first(value))));
            }
            Effect::Store { address, value, .. } => {
                let width = meaning.node(value).width;
                let operands = [first(address), first(value)];
                built.access = Some(builder.graph.raw(Op::Store { width, access }, &operands));
            }
            _ => unreachable!("no other effect is lifted"),
        }
    }
    built
}
