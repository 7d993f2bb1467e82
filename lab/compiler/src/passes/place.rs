//! Turns the selected nodes into instructions, and gives each a block: the one that the source has
//! it in, unless it can leave a loop.

use std::collections::BTreeMap;

use cyclesmith_lang::Diagnostic;
use cyclesmith_lang::isa::{self, Access, Effect, OperandKind};
use cyclesmith_lang::ops::mask;
use rustc_hash::{FxHashMap, FxHashSet};

use crate::capabilities::toolkit::{self, Toolkit};
use crate::ir::class::Class;
use crate::ir::code::{Block, CachedRegions, Instruction, Operand, Ordering, Routine};
use crate::ir::function::{Call, Callee, Edge, Exit, Function, Transfer};
use crate::ir::graph::{Id, Mark, Op};
use crate::ir::layout::Layout;
use crate::ir::registers::RegisterClass;
use crate::ir::selection::{Binding, Choice, Selection};

struct Placer<'a> {
    function: &'a Function,
    choices: &'a FxHashMap<Id, Choice>,
}

pub(crate) fn place(
    Selection {
        mut function,
        choices,
    }: Selection,
    toolkit: &mut Toolkit<'_>,
    layout: &mut Layout<'_>,
    cached: &mut CachedRegions,
) -> Result<Routine, Diagnostic> {
    function.retain_parameters(|id| choices.contains_key(&id));
    (function.graph).complete_fusions(|id| choices.contains_key(&id));
    let function = &function;
    let graph = &function.graph;
    let placer = Placer {
        function,
        choices: &choices,
    };

    let order = placer.order();
    let mut classes = vec![RegisterClass::GENERAL; graph.len()];
    let tables = placer.rank_tables(&order);
    let mut recipes = FxHashMap::default();
    let mut instructions = Vec::new();
    for &id in &order {
        let Some(instruction) = placer.instruction(id, toolkit, layout, &tables, cached)? else {
            continue;
        };
        let described = &toolkit.target.isa().instructions[instruction.index];
        for (operand, described) in instruction.operands.iter().zip(&described.operands) {
            if let (Operand::Write(to) | Operand::Update { to, .. }, Some(class)) =
                (operand, RegisterClass::of(described.kind))
            {
                classes[to.index()] = class;
            }
        }
        // A recipe is made again in whichever register is free.
        let is_free = described.excluded.is_empty();
        let is_whole = instruction.reads().next().is_none() && instruction.writes().count() <= 1;
        if is_whole && !graph[id].op.is_pinned() && is_free {
            recipes.insert(id, instruction);
        } else {
            instructions.push((id, instruction));
        }
    }

    let blocks = function.blocks.iter().map(|block| {
        let edge = block.exit.edge().map(|edge| Edge {
            to: edge.to,
            arguments: edge
                .arguments
                .iter()
                .map(|&id| placer.resolve(id))
                .collect(),
        });
        let address = function.blocks[0]
            .parameters
            .last()
            .filter(|_| matches!(block.exit, Exit::Return));
        let last = address.map(|&address| {
            toolkit.leave(
                Operand::Read(address),
                Mark {
                    class: Class::Branch,
                    ..graph[address].mark
                },
            )
        });
        Block {
            parameters: block.parameters.clone(),
            code: Vec::new(),
            last,
            edge,
            dominator: block.dominator,
        }
    });
    let mut blocks: Vec<Block> = blocks.collect();
    let homes = placer.homes(&instructions, &blocks);
    for ((id, instruction), home) in instructions.into_iter().zip(homes) {
        match graph[id].op {
            Op::Branch(_) => blocks[home].last = Some(instruction),
            _ if instruction.transfer.is_some() => blocks[home].last = Some(instruction),
            _ => blocks[home].code.push(instruction),
        }
    }
    let loops = function
        .loops
        .iter()
        .map(|each| each.blocks.clone())
        .collect();
    Ok(Routine {
        blocks,
        loops,
        recipes,
        marks: graph.ids().map(|id| graph[id].mark).collect(),
        classes,
    })
}

impl Placer<'_> {
    fn resolve(&self, mut id: Id) -> Id {
        while let Choice::Alias(other) = self.choices[&id] {
            id = other;
        }
        id
    }

    fn call(&self, id: Id) -> Option<&Call> {
        if let Op::Call(call) = self.function.graph[id].op {
            Some(&self.function.calls[call as usize])
        } else {
            None
        }
    }

    fn inputs(&self, id: Id) -> Vec<Id> {
        let inputs = match (&self.choices[&id], self.call(id)) {
            (_, Some(call)) => call.arguments.clone(),
            (Choice::Fused, _) => self.function.graph[id].operands().to_vec(),
            (Choice::Instruction { bindings, .. }, _) => bindings
                .iter()
                .filter_map(|binding| {
                    if let Binding::Value { id, .. } = *binding {
                        Some(id)
                    } else {
                        None
                    }
                })
                .collect(),
            _ => Vec::new(),
        };
        inputs
            .into_iter()
            .map(|input| self.resolve(input))
            .filter(|&input| input != id)
            .collect()
    }

    /// The nodes that the final choices use, each after its inputs and else as the source has them.
    fn order(&self) -> Vec<Id> {
        let passed = self
            .function
            .blocks
            .iter()
            .filter_map(|block| block.exit.edge())
            .flat_map(|edge| edge.arguments.iter().copied());
        let mut pending: Vec<Id> = self
            .function
            .roots()
            .chain(passed)
            .map(|id| self.resolve(id))
            .collect();
        let mut used = vec![false; self.function.graph.len()];
        while let Some(id) = pending.pop() {
            if !std::mem::replace(&mut used[id.index()], true) {
                pending.extend(self.inputs(id));
            }
        }
        let mut order = Vec::new();
        for first in self.function.graph.ids() {
            let mut pending = vec![(first, false)];
            while let Some((id, expanded)) = pending.pop() {
                if expanded {
                    order.push(id);
                } else if std::mem::replace(&mut used[id.index()], false) {
                    pending.push((id, true));
                    pending.extend(self.inputs(id).into_iter().map(|input| (input, false)));
                }
            }
        }
        order
    }

    /// A number for each table that is read through a cache, the busiest first.
    fn rank_tables(&self, order: &[Id]) -> FxHashMap<Id, u64> {
        let graph = &self.function.graph;
        let mut weights = BTreeMap::<Id, u64>::new();
        for node in order
            .iter()
            .map(|&id| &graph[id])
            .filter(|node| matches!(node.op, Op::Lookup { cached: true, .. }))
        {
            *weights.entry(node.operands()[0]).or_default() += 1 << (4 * node.depth.min(8));
        }
        let mut tables: Vec<(Id, u64)> = weights.into_iter().collect();
        tables.sort_by_cached_key(|&(_, weight)| std::cmp::Reverse(weight));
        tables
            .into_iter()
            .map(|(table, _)| table)
            .zip(0..)
            .collect()
    }

    fn instruction(
        &self,
        id: Id,
        toolkit: &mut Toolkit<'_>,
        layout: &mut Layout<'_>,
        tables: &FxHashMap<Id, u64>,
        cached: &mut CachedRegions,
    ) -> Result<Option<Instruction>, Diagnostic> {
        let graph = &self.function.graph;
        let node = &graph[id];
        let (pattern, bindings) = match &self.choices[&id] {
            Choice::Instruction {
                pattern, bindings, ..
            } => (*pattern, bindings),
            Choice::Pooled(value) => {
                return toolkit
                    .data_word(
                        false,
                        layout.constant(*value),
                        Operand::Write(id),
                        node.mark,
                    )
                    .map(Some);
            }
            Choice::Fused => return Ok(self.fused(id, toolkit)),
            Choice::Given | Choice::Alias(_) => {
                return Ok(self.call(id).map(|call| match call.callee {
                    Callee::Instruction(index) => self.named(index, call, node.mark, toolkit),
                    Callee::Transfer(transfer) => self.transfer(transfer, call, node.mark, toolkit),
                }));
            }
        };
        let context = (toolkit.target, toolkit.patterns, toolkit.convention);
        let (index, operands) =
            toolkit::operands(context, pattern, bindings, id, |id| self.resolve(id));
        let mut instruction = Instruction::new(index, operands, node.mark);
        match node.op {
            Op::Lookup {
                access,
                cached: true,
                ..
            } => {
                let mut number = 0;
                if let Some(operand) = toolkit.patterns.list[pattern as usize].table {
                    let width = toolkit.target.isa().instructions[index].operands[operand]
                        .kind
                        .field_bits();
                    number = tables[&node.operands()[0]].min(mask(width) as u64);
                    instruction.operands[operand] = Operand::Immediate(number);
                }
                let numbers = cached
                    .entry(self.function.accesses[access as usize].region)
                    .or_default();
                if !numbers.contains(&number) {
                    numbers.push(number);
                }
            }
            Op::Lookup { access, .. }
            | Op::Load {
                access: Some(access),
                ..
            }
            | Op::Store { access, .. } => {
                instruction.ordering = Ordering::Memory(self.function.accesses[access as usize]);
            }
            _ => {}
        }
        instruction.secret_address = match node.op {
            Op::Lookup { .. } => graph[node.operands()[1]].mark.secret,
            Op::Load { .. } | Op::Store { .. } => graph[node.operands()[0]].mark.secret,
            _ => false,
        };
        Ok(Some(instruction))
    }

    /// The instruction that makes `id`, unless it is a further result of one.
    fn fused(&self, id: Id, toolkit: &Toolkit<'_>) -> Option<Instruction> {
        let graph = &self.function.graph;
        let node = &graph[id];
        let mut instruction = toolkit.fused(graph, id, &|id| self.resolve(id))?;
        if let Op::Fused {
            access: Some(access),
            ..
        } = node.op
        {
            instruction.ordering = Ordering::Memory(self.function.accesses[access as usize]);
        }
        Some(instruction)
    }

    fn transfer(
        &self,
        transfer: Transfer,
        call: &Call,
        mark: Mark,
        toolkit: &Toolkit<'_>,
    ) -> Instruction {
        let arguments = (call.arguments.iter())
            .map(|&id| Operand::reading(self.resolve(id), toolkit.convention));
        let results = call.results.iter().map(|&id| Operand::Write(id));
        Instruction {
            operands: arguments.chain(results).collect(),
            transfer: Some(transfer),
            ..toolkit.jump(mark)
        }
    }

    fn named(&self, index: usize, call: &Call, mark: Mark, toolkit: &Toolkit<'_>) -> Instruction {
        let isa = toolkit.target.isa();
        let described = &isa.instructions[index];
        let (mut arguments, mut results) =
            (call.arguments.iter().copied(), call.results.iter().copied());
        let operands = described.operands.iter().filter_map(|operand| {
            Some(match operand.kind {
                OperandKind::Immediate { .. } => {
                    Operand::Immediate(self.function.graph.value(arguments.next()?)? as u64)
                }
                OperandKind::Register { file, .. } if isa.register_files[file].holds_vectors() => {
                    let first = RegisterClass::of(operand.kind)?.numbers(isa).start;
                    Operand::Register(first + self.function.graph.value(arguments.next()?)? as u32)
                }
                OperandKind::Register {
                    access: Access::In, ..
                } => Operand::reading(self.resolve(arguments.next()?), toolkit.convention),
                OperandKind::Register {
                    access: Access::Out,
                    ..
                } => Operand::Write(results.next()?),
                OperandKind::Register { .. } => Operand::Update {
                    from: self.resolve(arguments.next()?),
                    to: results.next()?,
                },
            })
        });
        let meaning = &described.meaning;
        let writes = meaning
            .effects
            .iter()
            .any(|effect| matches!(effect, Effect::WriteState { .. }));
        let reads = meaning
            .nodes
            .iter()
            .any(|node| matches!(node.op, isa::Op::State { .. }));
        // Vector instructions have their registers already, and so their order.
        let ordering = match &described.vector {
            Some(vector) if vector.widest().meaning.reaches_memory() => Ordering::Barrier,
            Some(_) => Ordering::State { writes: true },
            None if reads || writes => Ordering::State { writes },
            None => Ordering::Free,
        };
        Instruction {
            ordering,
            secret_address: call.secret_address,
            ..Instruction::new(index, operands.collect(), mark)
        }
    }

    /// The block of each instruction.
    fn homes(&self, instructions: &[(Id, Instruction)], blocks: &[Block]) -> Vec<usize> {
        let graph = &self.function.graph;
        let written = |id: Id| graph[id].block.map(|block| block as usize);
        let pinned = |id: Id| written(id).filter(|_| graph[id].op.is_pinned());
        // All of a value's inputs dominate it, so the last of their blocks is the earliest for it.
        let mut earliest: Vec<usize> = graph.ids().map(|id| pinned(id).unwrap_or(0)).collect();
        for (id, instruction) in instructions {
            let inputs = instruction.reads().chain([*id]);
            let block = inputs.map(|input| earliest[input.index()]).max();
            for made in instruction
                .writes()
                .filter(|&made| pinned(made).is_none())
                .chain([*id])
            {
                earliest[made.index()] = block.unwrap_or(0);
            }
        }

        let placed: FxHashSet<Id> = instructions.iter().map(|&(id, _)| id).collect();
        let mut latest: Vec<Option<usize>> = graph.ids().map(written).collect();
        let used_in = |latest: &mut [Option<usize>], id: Id, block: usize| {
            let id = if let Op::Result(_) = graph[id].op {
                graph[id].operands()[0]
            } else {
                id
            };
            if placed.contains(&id) && pinned(id).is_none() {
                latest[id.index()] = Some(
                    latest[id.index()]
                        .map_or(block, |other| common_dominator(blocks, block, other)),
                );
            }
        };
        for (index, block) in blocks.iter().enumerate() {
            block
                .edge
                .iter()
                .flat_map(|edge| &edge.arguments)
                .for_each(|&id| used_in(&mut latest, id, index));
        }
        let mut homes = vec![0; instructions.len()];
        for ((id, instruction), home) in instructions.iter().zip(&mut homes).rev() {
            *home = latest[id.index()].unwrap_or(0).max(earliest[id.index()]);
            while let Some(around) = self.function.blocks[*home]
                .within
                .map(|around| &self.function.loops[around])
                && earliest[id.index()] < around.blocks.start
            {
                *home = around.blocks.start - 1;
            }
            instruction
                .reads()
                .for_each(|input| used_in(&mut latest, input, *home));
        }
        homes
    }
}

fn common_dominator(blocks: &[Block], mut a: usize, mut b: usize) -> usize {
    while a != b {
        (a, b) = (a.min(b), blocks[a.max(b)].dominator);
    }
    a
}
