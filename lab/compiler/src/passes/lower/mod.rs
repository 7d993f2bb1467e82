//! From a checked entry point or routine to a function over whole registers, with only operations
//! that the target has.

mod memory;
mod named;
pub(crate) mod routines;

use cyclesmith_lang::Diagnostic;
use cyclesmith_lang::kernel::{
    self, Entry, Length, LoopVariable, Merge, OriginId, Program, Statement,
};
use cyclesmith_lang::ops::{BinaryOp, Compute, NodeId, mask};
use rustc_hash::FxHashMap;

use crate::capabilities::abilities::Abilities;
use crate::capabilities::expand::{Builder, ModularProducts, Word};
use crate::ir::class::Class;
use crate::ir::function::{Block, Call, Callee, Edge, Exit, Function, Loop};
use crate::ir::graph::{Graph, Id, Mark, Op, up_to_highest};
use crate::ir::layout::Layout;
use crate::ir::survey::{self, Survey, Unit};
use routines::Callers;

/// Wide division on a narrow machine turns one operation into thousands.
const MOST_NODES: usize = 600_000;
/// No access gains by more alignment than this many bytes.
pub(crate) const BUFFER_ALIGNMENT: u32 = 16;

struct Lowering<'a, 'p> {
    program: &'p Program,
    entry: &'p Entry,
    survey: &'a Survey,
    abilities: &'a Abilities,
    layout: &'a mut Layout<'p>,
    products: &'a mut ModularProducts,
    callers: &'a mut Callers,
    function: Function,
    words: Vec<Word>,
    /// The address of each parameter's region.
    addresses: FxHashMap<usize, Id>,
    remembered: memory::Remembered,
    within: Option<usize>,
}

pub(crate) fn lower<'p>(
    program: &'p Program,
    Unit {
        entry,
        routine,
        survey,
    }: &Unit<'p>,
    abilities: &Abilities,
    layout: &mut Layout<'p>,
    products: &mut ModularProducts,
    callers: &mut Callers,
) -> Result<Function, Diagnostic> {
    let mut graph = Graph::within(program.word_bits, entry.origin);
    graph.align_data(layout.alignment as u128 - 1);
    let function = Function {
        graph,
        blocks: Vec::new(),
        loops: Vec::new(),
        effects: Vec::new(),
        accesses: Vec::new(),
        calls: Vec::new(),
    };
    let mut lowering = Lowering {
        program,
        entry,
        survey,
        abilities,
        layout,
        products,
        callers,
        function,
        words: vec![Word::default(); entry.nodes.len()],
        addresses: FxHashMap::default(),
        remembered: memory::Remembered::default(),
        within: None,
    };
    lowering.start(*routine);
    lowering.statements(&entry.body)?;
    if let Some(routine) = *routine {
        lowering.give_results(routine);
    }
    Ok(lowering.function)
}

impl Lowering<'_, '_> {
    fn builder(&mut self) -> Builder<'_> {
        Builder {
            graph: &mut self.function.graph,
            abilities: Some(self.abilities),
        }
    }

    fn mark(&mut self, origin: OriginId, class: Class, secret: bool) {
        self.function.graph.context.mark = Mark {
            origin,
            class,
            secret,
        };
    }

    fn mark_node(&mut self, id: NodeId) {
        let node = self.entry.node(id);
        self.mark(node.origin, self.survey.classes[id.index()], node.secret);
    }

    fn current(&self) -> usize {
        self.function.blocks.len() - 1
    }

    fn open_block(&mut self, dominator: usize) -> usize {
        self.function.blocks.push(Block {
            parameters: Vec::new(),
            exit: Exit::Return,
            dominator,
            within: self.within,
        });
        self.function.graph.context.block = Some(self.current() as u32);
        self.remembered.clear();
        self.current()
    }

    fn parameter(&mut self, zeros: u128) -> Id {
        let (id, block) = (self.function.graph.fresh_input(zeros), self.current());
        self.function.blocks[block].parameters.push(id);
        id
    }

    fn start(&mut self, routine: Option<usize>) {
        self.open_block(0);
        if let Some(routine) = routine {
            self.take_arguments(routine);
        }
        self.mark(self.entry.origin, Class::Move, false);
        let mut lengths = Vec::new();
        for parameter in &self.entry.parameters {
            let address = self.parameter(u128::from(self.callers.buffer_alignment - 1));
            self.addresses.insert(parameter.region, address);
            lengths.push(match parameter.length {
                Length::Range { min, max, step } => self.parameter(
                    !up_to_highest(max.unwrap_or(usize::MAX) as u128)
                        | mask((min | step).trailing_zeros()),
                ),
                _ => Graph::ZERO,
            });
        }
        // The return address.
        self.parameter(0);
        for (index, node) in self.entry.nodes.iter().enumerate() {
            self.mark(node.origin, Class::Move, false);
            match node.op {
                kernel::Op::Compute(Compute::Constant(value)) => {
                    self.words[index] = self.builder().constant(value, node.width)
                }
                kernel::Op::Length(parameter) => {
                    self.words[index] = Word {
                        limbs: vec![lengths[parameter]],
                        width: node.width,
                    }
                }
                _ => {}
            }
        }
    }

    fn statements(&mut self, statements: &[Statement]) -> Result<(), Diagnostic> {
        for statement in statements {
            match statement {
                Statement::Define(id) => self.define(*id),
                Statement::Store {
                    access,
                    value,
                    origin,
                } => {
                    self.mark(*origin, Class::LoadStore, false);
                    self.store(*access, &self.words[value.index()].clone());
                }
                Statement::If {
                    condition,
                    then,
                    otherwise,
                    merges,
                    origin,
                } => self.branch(*condition, [then, otherwise], merges, *origin)?,
                Statement::Loop {
                    variables,
                    body,
                    repeat,
                    origin,
                    ..
                } => self.repeat(variables, body, *repeat, *origin)?,
                Statement::Instruction {
                    instruction,
                    arguments,
                    results,
                    origin,
                } => self.call(*instruction, arguments, results, *origin),
                Statement::Call(call) => self.call_routine(call),
                Statement::Elementwise { .. } => {
                    unreachable!("its vector registers have been chosen")
                }
                Statement::Check { .. } | Statement::Unset(_) => {}
            }
            if self.function.graph.len() > MOST_NODES {
                let place = self.program.origin(self.function.graph.context.mark.origin);
                return Err(Diagnostic::new(format!(
                    "`{}` grows past {MOST_NODES} operations on this target",
                    self.entry.name
                ))
                .at(place.location.clone())
                .help(
                    "unroll less: each operation that the target lacks is expanded at every use",
                ));
            }
        }
        Ok(())
    }

    fn define(&mut self, id: NodeId) {
        self.mark_node(id);
        let (entry, node) = (self.entry, self.entry.node(id));
        self.words[id.index()] = match node.op {
            kernel::Op::Compute(compute) => {
                let mut builder = Builder {
                    graph: &mut self.function.graph,
                    abilities: Some(self.abilities),
                };
                let operand = |id: NodeId| &self.words[id.index()];
                let describe = |id| match entry.node(id) {
                    &kernel::Node {
                        op: kernel::Op::Compute(compute),
                        width,
                        ..
                    } => (Some(compute), width),
                    other => (None, other.width),
                };
                builder.operation(self.products, (compute, node.width), &describe, &operand)
            }
            kernel::Op::Load(access) => {
                self.load(access, node.width, self.survey.is_signed[id.index()])
            }
            kernel::Op::Address { access, writes } => {
                if writes {
                    self.remembered.remove(&self.survey.aliases[access.region]);
                }
                Word {
                    limbs: vec![self.lend(access).0],
                    width: node.width,
                }
            }
            kernel::Op::Length(_) | kernel::Op::Variable => return,
        };
    }

    fn truth(&mut self, id: NodeId) -> Id {
        self.function
            .graph
            .low_bits(self.words[id.index()].limbs[0], 1)
    }

    fn limbs_of(&self, ids: impl Iterator<Item = NodeId>) -> Vec<Id> {
        ids.flat_map(|id| self.words[id.index()].limbs.iter().copied())
            .collect()
    }

    fn branch(
        &mut self,
        condition: NodeId,
        sides: [&[Statement]; 2],
        merges: &[Merge],
        origin: OriginId,
    ) -> Result<(), Diagnostic> {
        self.mark(origin, Class::Branch, false);
        let holds = self.truth(condition);
        let known = self.function.graph.value(holds);
        let is_empty = |side: &[Statement]| {
            side.iter()
                .all(|statement| matches!(statement, Statement::Check { .. }))
        };
        if known.is_some() || merges.is_empty() && sides.into_iter().all(is_empty) {
            let taken = known != Some(0);
            self.statements(sides[usize::from(!taken)])?;
            for merge in merges {
                self.words[merge.node.index()] =
                    self.words[if taken { merge.then } else { merge.otherwise }.index()].clone();
            }
            return Ok(());
        }
        let start = self.current();
        let skips = self.function.graph.binary(BinaryOp::Eq, holds, Graph::ZERO);
        let node = self
            .function
            .graph
            .build(Op::Branch(start as u32), &[skips]);

        self.open_block(start);
        self.statements(sides[0])?;
        let (then_end, then) = (
            self.current(),
            self.limbs_of(merges.iter().map(|merge| merge.then)),
        );
        let to = self.open_block(start);
        self.function.blocks[start].exit = Exit::Branch(
            node,
            Edge {
                to,
                arguments: Vec::new(),
            },
        );
        self.statements(sides[1])?;
        let (otherwise_end, otherwise) = (
            self.current(),
            self.limbs_of(merges.iter().map(|merge| merge.otherwise)),
        );

        let to = self.open_block(start);
        for merge in merges {
            self.mark_node(merge.node);
            let [a, b] = [merge.then, merge.otherwise].map(|id| self.words[id.index()].clone());
            let limbs = a.limbs.iter().zip(&b.limbs).map(|(&a, &b)| {
                self.parameter(self.function.graph[a].zeros & self.function.graph[b].zeros)
            });
            self.words[merge.node.index()] = Word {
                limbs: limbs.collect(),
                width: a.width,
            };
        }
        self.function.blocks[then_end].exit = Exit::Goto(Edge {
            to,
            arguments: then,
        });
        self.function.blocks[otherwise_end].exit = Exit::Goto(Edge {
            to,
            arguments: otherwise,
        });
        Ok(())
    }

    fn repeat(
        &mut self,
        variables: &[LoopVariable],
        body: &[Statement],
        repeat: NodeId,
        origin: OriginId,
    ) -> Result<(), Diagnostic> {
        let (changing, fixed): (Vec<&LoopVariable>, Vec<_>) = variables
            .iter()
            .partition(|variable| variable.next != variable.node);
        for variable in fixed {
            self.words[variable.node.index()] = self.words[variable.initial.index()].clone();
        }
        let (preheader, outer, index) = (self.current(), self.within, self.function.loops.len());
        let arguments = self.limbs_of(changing.iter().map(|variable| variable.initial));
        self.function.loops.push(Loop { blocks: 0..0 });
        self.within = Some(index);
        self.function.graph.context.depth += 1;
        let header = self.open_block(preheader);
        self.function.blocks[preheader].exit = Exit::Goto(Edge {
            to: header,
            arguments,
        });
        for variable in &changing {
            self.mark_node(variable.node);
            let initial = self.words[variable.initial.index()].clone();
            let zeros = self.counter_zeros(variable, &initial);
            self.words[variable.node.index()] = Word {
                limbs: initial
                    .limbs
                    .iter()
                    .map(|_| self.parameter(zeros))
                    .collect(),
                ..initial
            };
        }

        self.statements(body)?;
        self.mark(origin, Class::Branch, false);
        let (latch, again) = (self.current(), self.truth(repeat));
        let node = self
            .function
            .graph
            .build(Op::Branch(latch as u32), &[again]);
        let arguments = self.limbs_of(changing.iter().map(|variable| variable.next));
        self.function.blocks[latch].exit = Exit::Branch(
            node,
            Edge {
                to: header,
                arguments,
            },
        );
        self.function.loops[index].blocks = header..latch + 1;
        self.within = outer;
        self.function.graph.context.depth -= 1;
        self.open_block(latch);
        Ok(())
    }

    /// The bits of a loop's variable that stay zero: above its bound, and below its stride.
    fn counter_zeros(&self, variable: &LoopVariable, initial: &Word) -> u128 {
        let graph = &self.function.graph;
        match survey::stride(self.entry, variable.node, variable.next) {
            Some(stride) if initial.width == graph.width => {
                !up_to_highest(variable.bound)
                    | mask((stride | graph.possible(initial.limbs[0])).trailing_zeros())
            }
            _ => 0,
        }
    }

    fn call(
        &mut self,
        instruction: usize,
        arguments: &[NodeId],
        results: &[NodeId],
        origin: OriginId,
    ) {
        let (instruction, described) = &self.program.instructions[instruction];
        let secret = arguments
            .iter()
            .chain(results)
            .any(|&id| self.entry.node(id).secret);
        self.mark(
            origin,
            Class::of_instruction(described, &self.program.states),
            secret,
        );
        let width = self.program.word_bits;
        let given = Vec::from_iter(arguments.iter().map(|&id| self.entry.node(id)));
        let arguments: Vec<Id> = arguments
            .iter()
            .map(|id| self.words[id.index()].limbs[0])
            .collect();
        let Function {
            graph,
            effects,
            calls,
            ..
        } = &mut self.function;
        effects.push(graph.raw(Op::Call(calls.len() as u32), &[]));
        let constants: Vec<_> = arguments.iter().map(|&id| graph.value(id)).collect();
        let named::CallBits { needs, zeros } = match described.vector {
            Some(_) => named::CallBits {
                needs: given.iter().map(|node| mask(node.width)).collect(),
                zeros: Vec::new(),
            },
            None => named::CallBits::of(described, &constants, width),
        };
        let inputs: Vec<Id> = (results.iter().zip(zeros))
            .map(|(_, zeros)| graph.fresh_input(zeros))
            .collect();
        for (result, &input) in results.iter().zip(&inputs) {
            self.words[result.index()] = Word {
                limbs: vec![input],
                width,
            };
        }
        calls.push(Call {
            callee: Callee::Instruction(*instruction),
            arguments,
            needs,
            results: inputs,
            secret_address: (given.iter())
                .any(|node| node.secret && matches!(node.op, kernel::Op::Address { .. })),
        });
    }
}
