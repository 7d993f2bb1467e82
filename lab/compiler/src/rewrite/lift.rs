//! Turns a block of a program into a function of one block.
//!
//! Its parameters are the registers that it reads. Its first call is a return that takes the
//! registers which matter afterwards, and its second keeps the values that are known constants.
//! Each further call is an instruction that stays as it is. A node's origin is the place of its
//! instruction in the block.

use std::ops::Range;

use cyclesmith_lang::kernel::OriginId;
use cyclesmith_lang::ops::{BinaryOp, signed};

use super::analysis::Analysis;
use super::meaning;
use super::step::{Kind, RESERVED, Registers, members};
use crate::ir::class::Class;
use crate::ir::code::{Instruction, Ordering};
use crate::ir::function::{Access, Block, Call, Callee, Exit, Function, Transfer};
use crate::ir::graph::{Graph, Id, Mark, Op};

/// Where a lifted block meets the code around it.
pub(super) struct Border {
    /// The register of each parameter.
    pub inputs: Vec<u32>,
    /// The register of each argument of the first call.
    pub outputs: Vec<u32>,
    /// The value of each argument of the second.
    pub constants: Vec<u128>,
    /// The registers that it may change.
    pub usable: Registers,
    /// The block as the program has it.
    pub original: Vec<Instruction>,
}

pub(super) fn lift(
    program: &Analysis,
    block: &Range<usize>,
    knows_constants: bool,
) -> (Function, Border) {
    let (target, last) = (&program.base, block.end - 1);
    let mut graph = Graph::new(target.isa().word_bits);
    graph.context.block = Some(0);
    let (mut values, mut parameters) = ([None; 32], Vec::new());
    values[0] = Some(Graph::ZERO);
    let mut border = Border {
        inputs: Vec::new(),
        outputs: Vec::new(),
        constants: Vec::new(),
        usable: program.liveness.spare(last),
        original: Vec::new(),
    };
    let (mut effects, mut accesses) = (Vec::new(), Vec::new());
    let mut calls = Vec::from([(); 2].map(|()| call(Callee::Transfer(Transfer::Return))));
    for (place, origin) in block.clone().zip((0..).map(OriginId)) {
        let step = &program.code.steps[place];
        let mark = Mark {
            origin,
            class: Class::of_meaning(&target.isa().instructions[step.index].meaning),
            secret: false,
        };
        graph.context.mark = mark;
        let mut operands = [Graph::ZERO; 32];
        for register in members(step.reads) {
            let value = *values[register as usize].get_or_insert_with(|| {
                border.inputs.push(register);
                parameters.push(graph.fresh_input(0));
                parameters[parameters.len() - 1]
            });
            operands[register as usize] = value;
            let constant = program.constants.get(&(place, register));
            if let Some(&constant) =
                constant.filter(|_| knows_constants && graph.value(value).is_none())
            {
                operands[register as usize] = graph.constant(constant);
                border.constants.push(constant);
                pass(&mut calls[1], value, graph.ones());
            }
        }
        let mut instruction = Instruction::new(step.index, step.operands(target), mark);
        let results = if step.kind == Kind::Opaque {
            let mut kept = call(Callee::Instruction(step.index));
            members(step.reads)
                .for_each(|register| pass(&mut kept, operands[register as usize], graph.ones()));
            kept.results = members(step.writes).map(|_| graph.fresh_input(0)).collect();
            let results = members(step.writes).zip(kept.results.clone()).collect();
            calls.push(kept);
            results
        } else {
            let read = |register: u32| operands[register as usize];
            let built = meaning::build((target, step), &mut graph, accesses.len() as u32, &read);
            if let Some(mut id) = built.access {
                let access = access(&graph, id);
                // Its access still has 8 bytes, and its instruction is put back after selection.
                if program.liveness.spills_low_half(place) {
                    let (access, operands) = (accesses.len() as u32, graph[id].operands().to_vec());
                    id = graph.raw(Op::Store { width: 32, access }, &operands);
                }
                effects.extend(access.writes.then_some(id));
                instruction.ordering = Ordering::Memory(access);
                accesses.push(access);
            }
            built.results
        };
        (results.into_iter()).for_each(|(register, value)| values[register as usize] = Some(value));
        border.usable |= step.writes;
        border.original.push(instruction);
    }
    for (register, value) in (0..).zip(values).skip(1) {
        let needed = match RESERVED >> register & 1 {
            1 => graph.ones(),
            _ => program.liveness.bits(last, register, graph.width),
        };
        if let Some(value) = value.filter(|_| needed != 0) {
            border.outputs.push(register);
            pass(&mut calls[0], value, needed);
        }
    }
    let only = Block {
        parameters,
        exit: Exit::Return,
        dominator: 0,
        within: None,
    };
    let function = Function {
        graph,
        blocks: vec![only],
        loops: Vec::new(),
        effects,
        accesses,
        calls,
    };
    (function, border)
}

fn call(callee: Callee) -> Call {
    Call {
        callee,
        arguments: Vec::new(),
        needs: Vec::new(),
        results: Vec::new(),
        secret_address: false,
    }
}

fn pass(call: &mut Call, value: Id, bits: u128) {
    call.arguments.push(value);
    call.needs.push(bits);
}

/// All memory is one region, so only offsets from one address are known to be apart.
fn access(graph: &Graph, id: Id) -> Access {
    let (node, address) = (&graph[id], graph[id].operands()[0]);
    let (anchor, offset) = (graph.with_constant(address, BinaryOp::Add)).unwrap_or((address, 0));
    let (Op::Load { width, .. } | Op::Store { width, .. }) = node.op else {
        unreachable!("an access is a load or a store")
    };
    // Offsets are compared without wrapping round, so a far one counts as another address.
    let near = i32::try_from(signed(offset, graph.width))
        .ok()
        .filter(|near| near.unsigned_abs() < 1 << 30);
    Access {
        region: 0,
        anchor: near.map_or(address, |_| anchor).0,
        offset: near.unwrap_or(0).into(),
        bytes: width / 8,
        writes: matches!(node.op, Op::Store { .. }),
    }
}
