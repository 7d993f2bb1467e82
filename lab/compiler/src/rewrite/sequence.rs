//! Turns the selected nodes of a lifted block into instructions on values, much in the program's order.

use cyclesmith_lang::isa::{Access, OperandKind};
use cyclesmith_lang::ops::BinaryOp;
use rustc_hash::{FxHashMap, FxHashSet};

use super::lift::Border;
use super::step::{Registers, STACK_POINTER, members};
use crate::capabilities::toolkit::{self, Toolkit};
use crate::ir::code::{Instruction, Operand, Ordering};
use crate::ir::function::{Call, Function};
use crate::ir::graph::{Graph, Id, Op};
use crate::ir::selection::{Choice, Selection};

pub(super) struct Sequence {
    pub code: Vec<Instruction>,
    /// Registers, each with the value that it has before the code, or must have after it.
    pub inputs: Vec<(u32, Id)>,
    pub outputs: Vec<(u32, Id)>,
}

struct Sequencer<'a, 't> {
    function: &'a Function,
    choices: &'a FxHashMap<Id, Choice>,
    border: &'a Border,
    toolkit: &'a mut Toolkit<'t>,
    /// The value that the program has for each constant.
    held: FxHashMap<u128, Id>,
    /// The instruction that stays as it is, for each of its results.
    kept: FxHashMap<Id, &'a Call>,
    /// The first number that no value has.
    unused: u32,
}

/// `None` if it needs a constant that two instructions can't make.
pub(super) fn sequence(
    Selection {
        mut function,
        choices,
    }: Selection,
    border: &Border,
    toolkit: &mut Toolkit<'_>,
) -> Option<Sequence> {
    function
        .graph
        .complete_fusions(|id| choices.contains_key(&id));
    let (function, graph) = (&function, &function.graph);
    let results = |call| {
        <&Call>::clone(&call)
            .results
            .iter()
            .map(move |&id| (id, call))
    };
    let mut sequencer = Sequencer {
        function,
        choices: &choices,
        border,
        toolkit,
        held: FxHashMap::default(),
        kept: function.calls.iter().flat_map(results).collect(),
        unused: graph.len() as u32,
    };
    let held = border
        .constants
        .iter()
        .zip(&function.calls[1].arguments)
        .rev();
    let held = held.map(|(&constant, &id)| (constant, sequencer.resolve(id)));
    sequencer.held = held.filter(|&(_, id)| graph.value(id).is_none()).collect();
    let inputs = Vec::from_iter(
        border
            .inputs
            .iter()
            .copied()
            .zip(function.blocks[0].parameters.clone()),
    );
    let results = function.calls[0]
        .arguments
        .iter()
        .map(|&id| sequencer.resolve(id));
    let outputs = Vec::from_iter(border.outputs.iter().copied().zip(results));

    let mut pending = Vec::from_iter(
        outputs
            .iter()
            .map(|&(_, id)| id)
            .chain(function.effects.clone()),
    );
    let mut makers = FxHashMap::default();
    while let Some(id) = pending.pop() {
        let id = sequencer.maker(id);
        if id.index() < graph.len() && !makers.contains_key(&id) {
            let code = sequencer.instructions(id)?;
            pending.extend(code.iter().flat_map(Instruction::reads));
            makers.insert(id, code);
        }
    }
    // A constant waits until it is needed.
    let (constants, others): (Vec<Id>, Vec<Id>) =
        graph.ids().partition(|&id| graph.value(id).is_some());
    let (mut code, mut started) = (Vec::new(), FxHashSet::default());
    for first in others.into_iter().chain(constants) {
        let mut pending = vec![(first, false)];
        while let Some((id, is_ready)) = pending.pop() {
            if is_ready {
                code.extend(makers.remove(&id).into_iter().flatten());
            } else if let Some(own) = makers.get(&id).filter(|_| started.insert(id)) {
                pending.push((id, true));
                let reads = own.iter().flat_map(Instruction::reads);
                pending.extend(reads.map(|input| (sequencer.maker(input), false)));
            }
        }
    }
    let mut sequence = Sequence {
        code,
        inputs,
        outputs,
    };
    sequence.merge_repeats();
    sequence.delay_outputs();
    Some(sequence)
}

impl Sequence {
    /// A value and its sign extension are two nodes, for which one instruction is often selected twice.
    fn merge_repeats(&mut self) {
        let (mut made, mut same) = (FxHashMap::default(), FxHashMap::<Id, Id>::default());
        self.code.retain_mut(|instruction| {
            for operand in &mut instruction.operands {
                if let Operand::Read(id) | Operand::Update { from: id, .. } = operand {
                    *id = *same.get(id).unwrap_or(id);
                }
            }
            let (Ordering::Free, [Operand::Write(id), rest @ ..], 1) = (
                instruction.ordering,
                &instruction.operands[..],
                instruction.writes().count(),
            ) else {
                return true;
            };
            let first = *made
                .entry((instruction.index, rest.to_vec()))
                .or_insert(*id);
            same.insert(*id, first);
            first == *id
        });
        for (_, id) in &mut self.outputs {
            *id = *same.get(id).unwrap_or(id);
        }
    }

    /// Makes a register's new value after the last use of its old one, where nothing needs it sooner.
    /// A step of a pointer is folded into the addresses after it, which then read the old value.
    pub(super) fn delay_outputs(&mut self) {
        for &(register, new) in &self.outputs {
            let code = &mut self.code;
            let old = self.inputs.iter().find(|input| input.0 == register);
            let last_use = old.and_then(|&(_, old)| {
                code.iter()
                    .rposition(|each| each.reads().any(|id| id == old))
            });
            let made = code.iter().position(|each| each.writes().eq([new]));
            if let Some((made, last_use)) = made.zip(last_use)
                && made < last_use
                && matches!(code[made].ordering, Ordering::Free)
                && (code[made..=last_use].iter()).all(|each| each.reads().all(|id| id != new))
            {
                code[made..=last_use].rotate_left(1);
            }
        }
    }
}

impl Sequencer<'_, '_> {
    fn resolve(&self, mut id: Id) -> Id {
        loop {
            let constant = self.function.graph.value(id).filter(|&value| value != 0);
            match (
                constant.and_then(|value| self.held.get(&value)),
                self.choices.get(&id),
            ) {
                (Some(&held), _) => return held,
                (None, Some(&Choice::Alias(other))) => id = other,
                _ => return id,
            }
        }
    }

    /// The first result of the instruction that makes `id`.
    fn maker(&self, id: Id) -> Id {
        let graph = &self.function.graph;
        match self.kept.get(&id) {
            Some(call) => call.results[0],
            None if id.index() < graph.len() && matches!(graph[id].op, Op::Result(_)) => {
                graph[id].operands()[0]
            }
            None => id,
        }
    }

    fn instructions(&mut self, id: Id) -> Option<Vec<Instruction>> {
        let (graph, toolkit) = (&self.function.graph, &*self.toolkit);
        let mut instruction = match &self.choices.get(&id) {
            _ if id == Graph::ZERO => return Some(Vec::new()),
            Some(Choice::Instruction {
                pattern, bindings, ..
            }) => {
                let context = (toolkit.target, toolkit.patterns, toolkit.convention);
                let (index, operands) =
                    toolkit::operands(context, *pattern, bindings, id, |id| self.resolve(id));
                Instruction::new(index, operands, graph[id].mark)
            }
            Some(Choice::Fused) => toolkit.fused(graph, id, &|id| self.resolve(id))?,
            Some(Choice::Pooled(value)) => return self.constant(id, *value),
            _ => {
                return Some(Vec::from_iter(
                    self.kept.get(&id).map(|call| self.kept(call)),
                ));
            }
        };
        if let Op::Store { access, .. }
        | Op::Load {
            access: Some(access),
            ..
        }
        | Op::Fused {
            access: Some(access),
            ..
        } = graph[id].op
        {
            let access = self.function.accesses[access as usize];
            if matches!(graph[id].op, Op::Store { width, .. } if width < 8 * access.bytes) {
                instruction = self.spill(&instruction)?;
            }
            instruction.ordering = Ordering::Memory(access);
        }
        Some(vec![instruction])
    }

    /// The program's own store of a whole register, for the value whose low half `narrow` stores.
    fn spill(&self, narrow: &Instruction) -> Option<Instruction> {
        let place = self
            .border
            .inputs
            .iter()
            .position(|&each| each == STACK_POINTER)?;
        let pointer = self.function.blocks[0].parameters[place];
        let value = narrow
            .reads()
            .find(|&id| id != pointer)
            .unwrap_or(Graph::ZERO);
        let mut whole = self.border.original[narrow.mark.origin.0 as usize].clone();
        for operand in &mut whole.operands {
            if matches!(*operand, Operand::Register(register) if register != STACK_POINTER) {
                *operand = Operand::reading(value, self.toolkit.convention);
            }
        }
        Some(whole)
    }

    /// Its upper bits, and then the rest added to them.
    fn constant(&mut self, id: Id, value: u128) -> Option<Vec<Instruction>> {
        let (mark, upper) = (self.function.graph[id].mark, Id(self.unused));
        self.unused += 1;
        let high = value.wrapping_add(0x800) & !0xfff;
        let first = self.toolkit.single(
            |graph, _| graph.constant(high),
            Operand::Label,
            Operand::Write(upper),
            mark,
        )?;
        let add = |graph: &mut Graph, to| graph.with(BinaryOp::Add, to, value.wrapping_sub(high));
        let second = self
            .toolkit
            .single(add, Operand::Read(upper), Operand::Write(id), mark)?;
        Some(vec![first, second])
    }

    fn kept(&self, call: &Call) -> Instruction {
        let origin = self.function.graph[call.results[0]].mark.origin;
        let mut instruction = self.border.original[origin.0 as usize].clone();
        let described = &self.toolkit.target.isa().instructions[instruction.index].operands;
        let registers = Vec::from_iter((instruction.operands.iter().zip(described)).map(|each| {
            match (*each.0, each.1.kind) {
                (Operand::Register(register), OperandKind::Register { access, .. }) => {
                    Some((register, access))
                }
                _ => None,
            }
        }));
        // A call has its values in the order of their registers.
        let value = |values: &[Id], register: u32, without: Access| {
            let set = (registers.iter().flatten()).fold(0, |all: Registers, each| {
                all | Registers::from(each.1 != without) << each.0
            });
            values[members(set).take_while(|&other| other < register).count()]
        };
        for (operand, named) in instruction.operands.iter_mut().zip(&registers) {
            let Some((register, access)) = *named else {
                continue;
            };
            let from = || self.resolve(value(&call.arguments, register, Access::Out));
            let to = || value(&call.results, register, Access::In);
            *operand = match access {
                Access::In => Operand::reading(from(), self.toolkit.convention),
                Access::Out => Operand::Write(to()),
                Access::InOut => Operand::Update {
                    from: from(),
                    to: to(),
                },
            };
        }
        instruction
    }
}
