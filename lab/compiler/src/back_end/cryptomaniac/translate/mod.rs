//! From the compiler's graph to the machine's operations.

mod addresses;
mod arithmetic;
mod motion;

use cyclesmith_lang::kernel::{Entry, Length, Program};
use cyclesmith_lang::ops::BinaryOp::*;
use rustc_hash::FxHashMap;

use super::routine::{Block, Condition, Kind, LENGTH, Routine, Value, ZERO};
use crate::capabilities::abilities::Abilities;
use crate::ir::class::Class;
use crate::ir::function::{Exit, Function, Usage};
use crate::ir::graph::{Id, Mark, Narrow, Node, Op, Upper};
use crate::ir::layout::Layout;
use crate::ir::survey::{Survey, Unit};
use crate::output::memory_map::Table;
use addresses::Counter;
use arithmetic::Builder;

struct Translator<'a, 'p> {
    pub program: &'p Program,
    pub function: &'a Function,
    pub survey: &'a Survey,
    /// For each region, whether any entry point on the element writes it.
    pub written: &'a [bool],
    pub layout: &'a mut Layout<'p>,
    pub builder: Builder,
    pub blocks: Vec<Block>,
    pub tables: Vec<Table>,
    pub counters: FxHashMap<Id, Counter>,
    /// The inputs that stand for the addresses of the request and the result.
    pub buffers: Vec<Id>,
    usage: Usage,
    values: Vec<Value>,
}

/// What lowering may leave whole. Byte swaps are among them because the queues do them.
pub(super) fn abilities() -> Abilities {
    let mut ops = vec![Op::SignExtend(8)];
    for clean in [false, true] {
        let narrow = [(Narrow::Rotl, 32), (Narrow::Rotr, 32), (Narrow::MulMod, 16)];
        ops.extend(narrow.map(|(kind, width)| Op::Narrow { kind, width, clean }));
        for width in [8, 16, 32] {
            ops.extend([
                Op::load(width, if clean { Upper::Zeros } else { Upper::Any }),
                Op::Store { width, access: 0 },
            ]);
        }
    }
    ops.extend([16, 32].map(|width| Op::Narrow {
        kind: Narrow::SwapBytes,
        width,
        clean: false,
    }));
    Abilities::of(ops)
}

/// The routine, or a node that the machine can't compute.
pub(super) fn translate<'p>(
    program: &'p Program,
    Unit { entry, survey, .. }: &Unit<'_>,
    mut function: Function,
    written: &[bool],
    layout: &mut Layout<'p>,
) -> Result<Routine, Node> {
    let usage = function.usage();
    function.retain_parameters(|id| usage.uses[id.index()] > 0);
    let function = &function;
    let mark = Mark {
        origin: entry.origin,
        class: Class::Move,
        secret: false,
    };
    let blocks = function.blocks.iter().map(|block| Block {
        to: block.exit.edge().map(|edge| edge.to),
        falls_through: matches!(block.exit, Exit::Branch(..)),
        ..Block::default()
    });
    let mut translator = Translator {
        program,
        function,
        survey,
        written,
        layout,
        builder: Builder::new(mark),
        blocks: blocks.collect(),
        tables: Vec::new(),
        counters: Counter::all(function),
        buffers: Vec::new(),
        usage: function.usage(),
        values: vec![ZERO; function.graph.len()],
    };
    translator.parameters(entry);
    for id in function.graph.ids() {
        if translator.usage.uses[id.index()] > 0 {
            translator.builder.mark = function.graph[id].mark;
            translator.values[id.index()] = translator
                .node(id)
                .ok_or_else(|| function.graph[id].clone())?;
        }
    }
    translator.exits(mark);
    let Translator {
        builder,
        blocks,
        tables,
        ..
    } = translator;
    let loops = function
        .loops
        .iter()
        .map(|each| each.blocks.clone())
        .collect();
    let mut routine = Routine {
        blocks,
        loops,
        tables,
        values: builder.values(),
        mark,
    };
    motion::place(&mut routine, builder.operations, function);
    Ok(routine)
}

impl Translator<'_, '_> {
    fn parameters(&mut self, entry: &Entry) {
        let mut inputs = self.function.blocks[0].parameters.iter().copied();
        for parameter in &entry.parameters {
            self.buffers.extend(inputs.next());
            if let Length::Range { .. } = parameter.length
                && let Some(length) = inputs.next()
            {
                self.values[length.index()] = LENGTH;
            }
        }
        for (block, source) in self.blocks.iter_mut().zip(&self.function.blocks).skip(1) {
            for &id in &source.parameters {
                self.values[id.index()] = self.builder.fresh(self.function.graph[id].mark.secret);
                block.parameters.push(self.values[id.index()]);
            }
        }
    }

    /// A value that agrees with a node on the bits `demand`.
    fn value(&self, mut id: Id, demand: u32) -> Value {
        let graph = &self.function.graph;
        let vanishes = |id| graph.possible(id) as u32 & demand == 0;
        loop {
            id = match graph.as_binary(id) {
                Some((And, a, b))
                    if graph
                        .value(b)
                        .is_some_and(|kept| demand & !(kept as u32) == 0) =>
                {
                    a
                }
                Some((Or | Xor, a, b) | (Or | Xor, b, a)) if vanishes(b) => a,
                _ => return self.values[id.index()],
            };
        }
    }

    fn node(&mut self, id: Id) -> Option<Value> {
        let graph = &self.function.graph;
        let (node, demand) = (&graph[id], self.usage.demand[id.index()]);
        let demands = graph.operand_demands(id, demand);
        let operand = |place: usize| {
            node.operands()
                .get(place)
                .map_or(ZERO, |&id| self.value(id, demands[place] as u32))
        };
        let (a, b, demand) = (operand(0), operand(1), demand as u32);
        let constant = node
            .operands()
            .get(1)
            .and_then(|&id| graph.value(id))
            .map(|value| value as u32);
        let builder = &mut self.builder;
        Some(match (node.op, constant) {
            (Op::Constant(value), _) => builder.constant(value as u32),
            (Op::Input(_) | Op::Base | Op::Branch(_), _) => self.values[id.index()],
            (Op::Load { .. }, _) => self.load(id, false)?,
            (Op::Store { .. }, _) => self.store(id)?,
            (Op::Binary(Add), Some(constant)) => builder.add(a, constant),
            (Op::Binary(And), Some(kept)) => builder.mask(a, kept, demand),
            (Op::Binary(Shl), Some(amount)) => builder.shift_left(a, amount % 32, demand),
            (Op::Binary(Shr), Some(amount)) => builder.shift_right(a, amount % 32, demand),
            (Op::Binary(op @ (Shl | Shr)), None) => builder.shift(op == Shl, a, b),
            (Op::Binary(ShrSigned), _) => builder.shift_signed(a, b),
            (Op::Binary(Add), _) => builder.build(Kind::Add, &[a, b]),
            (Op::Binary(Sub), _) => builder.build(Kind::Sub, &[a, b]),
            (Op::Binary(And), _) => builder.build(Kind::And, &[a, b]),
            (Op::Binary(Xor), _) => builder.build(Kind::Xor, &[a, b]),
            (Op::Binary(Mul), _) => builder.build(Kind::Mul, &[a, b]),
            (Op::Binary(Or), _) => builder.or(a, b, demand),
            (Op::Binary(op), _) if op.is_comparison() => {
                let (condition, [a, b]) = self.comparison(id)?;
                let holds = match condition {
                    Condition::Equal | Condition::Unequal => self.builder.unequal(a, b),
                    Condition::Below | Condition::NotBelow => self.builder.below(a, b),
                };
                let inverted = matches!(condition, Condition::Equal | Condition::NotBelow);
                if inverted {
                    self.builder.not(holds)
                } else {
                    holds
                }
            }
            (Op::SignExtend(8), _) => builder.build(Kind::SignExtend, &[a]),
            (
                Op::Narrow {
                    kind: Narrow::Rotl, ..
                },
                Some(amount),
            ) => builder.rotate(a, amount),
            (
                Op::Narrow {
                    kind: Narrow::Rotl, ..
                },
                None,
            ) => builder.build(Kind::Rol, &[a, b]),
            (
                Op::Narrow {
                    kind: Narrow::Rotr, ..
                },
                _,
            ) => builder.build(Kind::Ror, &[a, b]),
            (
                Op::Narrow {
                    kind: Narrow::MulMod,
                    ..
                },
                _,
            ) => builder.build(Kind::MulMod, &[a, b]),
            (
                Op::Narrow {
                    kind: Narrow::SwapBytes,
                    width,
                    ..
                },
                _,
            ) => {
                let swapped = self.swapped_load(node.operands()[0], width);
                swapped.unwrap_or_else(|| self.builder.swap_bytes(a, width))
            }
            _ => return None,
        })
    }

    fn comparison(&mut self, id: Id) -> Option<(Condition, [Value; 2])> {
        let (op, a, b) = self.function.graph.as_binary(id)?;
        let mut values = [a, b].map(|id| self.value(id, u32::MAX));
        if matches!(op, LtSigned | LeSigned) {
            values = values.map(|value| self.builder.bias(value));
        }
        match op {
            Eq => Some((Condition::Equal, values)),
            Ne => Some((Condition::Unequal, values)),
            Lt | LtSigned => Some((Condition::Below, values)),
            Le | LeSigned => Some((Condition::NotBelow, [values[1], values[0]])),
            _ => None,
        }
    }

    fn exits(&mut self, mark: Mark) {
        let function = self.function;
        for (index, block) in function.blocks.iter().enumerate() {
            if let Some(edge) = block.exit.edge() {
                let passed = edge
                    .arguments
                    .iter()
                    .zip(&function.blocks[edge.to].parameters);
                let passed =
                    passed.map(|(&id, to)| self.value(id, self.usage.demand[to.index()] as u32));
                // Loops' own pointers come after the source's parameters.
                let passed: Vec<Value> = passed.collect();
                self.blocks[index].arguments.splice(0..0, passed);
            }
            let (kind, operands) = match block.exit {
                Exit::Goto(_) => continue,
                Exit::Return => {
                    self.builder.mark = Mark {
                        class: Class::Branch,
                        ..mark
                    };
                    (Kind::Done, Vec::new())
                }
                Exit::Branch(node, _) => {
                    self.builder.mark = function.graph[node].mark;
                    let test = function.graph[node].operands()[0];
                    let (condition, operands) = (self.counted_test(index))
                        .or_else(|| self.comparison(test))
                        .unwrap_or((Condition::Unequal, [self.value(test, u32::MAX), ZERO]));
                    (Kind::Branch(condition), operands.to_vec())
                }
            };
            self.builder.push(kind, &operands, Some(index));
        }
    }
}
