//! Checks and prints a function's graph, before selection and after.

use std::fmt::Write;

use cyclesmith_lang::isa::{Access, OperandKind};
use cyclesmith_lang::ops::BinaryOp;
use cyclesmith_target::Target;

use super::stage::{Checked, Printer, Stage, destination, dominates, ensure, joined, values};
use crate::ir::function::{Exit, Function};
use crate::ir::graph::{Graph, Id, MOST_INPUTS, Narrow, Op};
use crate::ir::selection::{Binding, Choice, Selection};

fn arity(op: Op) -> std::ops::RangeInclusive<usize> {
    let count = match op {
        Op::Fused { .. } => return 1..=MOST_INPUTS,
        Op::Constant(_) | Op::Input(_) | Op::Base | Op::Table(_) | Op::Call(_) => 0,
        Op::Narrow {
            kind: Narrow::SwapBytes,
            ..
        } => 1,
        Op::Count(_)
        | Op::Result(_)
        | Op::SignExtend(_)
        | Op::Load { .. }
        | Op::TableLoad { .. }
        | Op::Branch(_) => 1,
        Op::Binary(_)
        | Op::Narrow { .. }
        | Op::Lookup { .. }
        | Op::Gather { .. }
        | Op::Store { .. } => 2,
        Op::Select => 3,
    };
    count..=count
}

fn check_node(function: &Function, id: Id) -> Checked {
    let node = &function.graph[id];
    let operands = node.operands();
    ensure!(
        arity(node.op).contains(&operands.len()),
        "{id} has {} operands",
        operands.len()
    );
    ensure!(
        operands.iter().all(|&operand| operand < id),
        "{id} comes before an operand"
    );
    let is_sound = match node.op {
        Op::Binary(BinaryOp::Rotl | BinaryOp::Rotr) | Op::TableLoad { .. } => false,
        Op::Constant(value) => value & node.zeros == 0 && value <= function.graph.ones(),
        Op::Load {
            access: Some(access),
            ..
        }
        | Op::Fused {
            access: Some(access),
            ..
        }
        | Op::Lookup { access, .. } => {
            (function.accesses.get(access as usize)).is_some_and(|access| !access.writes)
        }
        Op::Store { access, .. } => {
            (function.accesses.get(access as usize)).is_some_and(|access| access.writes)
        }
        Op::Call(call) => (call as usize) < function.calls.len(),
        _ => true,
    };
    ensure!(is_sound, "{id} can't be {:?}", node.op);
    Ok(())
}

impl Stage for Function {
    fn check(&self, _: &Target) -> Checked {
        let graph = &self.graph;
        let dominators = Vec::from_iter(self.blocks.iter().map(|block| block.dominator));
        let mut is_given = vec![false; graph.len()];
        let parameters = self.blocks.iter().flat_map(|block| &block.parameters);
        for &id in parameters.chain(self.calls.iter().flat_map(|call| &call.results)) {
            let is_new = !std::mem::replace(&mut is_given[id.index()], true);
            ensure!(
                is_new && matches!(graph[id].op, Op::Input(_)),
                "{id} is not an input of its own"
            );
        }
        // The first block that has all of a node's operands, unless one is never given a value.
        let mut earliest: Vec<Option<usize>> = Vec::with_capacity(graph.len());
        let reaches = |from: Option<usize>, block| {
            from.is_some_and(|from| dominates(from, block, &dominators))
        };
        for id in graph.ids() {
            check_node(self, id)?;
            let node = &graph[id];
            let mut operands = node.operands().iter().map(|each| earliest[each.index()]);
            let own = node.block.map(|block| block as usize);
            earliest.push(match node.op {
                Op::Input(_) => own.filter(|_| is_given[id.index()]),
                op if op.is_pinned() => own.filter(|&own| operands.all(|from| reaches(from, own))),
                _ => operands.try_fold(0, |last, from| Some(from?.max(last))),
            });
        }
        for id in self.roots() {
            ensure!(
                earliest[id.index()].is_some(),
                "{id} needs a value that is not yet made"
            );
        }
        for (index, block) in self.blocks.iter().enumerate() {
            if let Exit::Branch(id, _) = block.exit {
                ensure!(
                    graph[id].op == Op::Branch(index as u32),
                    "{id} does not end block {index}"
                );
            }
            if let Some(edge) = block.exit.edge() {
                let expected = self.blocks.get(edge.to).map(|to| to.parameters.len());
                let are_made = edge
                    .arguments
                    .iter()
                    .all(|id| reaches(earliest[id.index()], index));
                ensure!(
                    expected == Some(edge.arguments.len()) && are_made,
                    "block {index} passes the wrong values"
                );
            }
        }
        Ok(())
    }

    fn print(&self, printer: &mut Printer<'_>) {
        let (usage, target) = (self.usage(), printer.target);
        print_graph(self, printer, &|id| {
            (usage.uses[id.index()] > 0).then(|| operation(self, target, id))
        });
    }
}

impl Stage for Selection {
    fn check(&self, target: &Target) -> Checked {
        let has_choice = |id: &Id| self.choices.contains_key(id);
        for id in self.function.roots() {
            ensure!(has_choice(&id), "{id} has no instruction");
        }
        for (&id, choice) in &self.choices {
            let is_sound = match choice {
                Choice::Given => matches!(
                    self.function.graph[id].op,
                    Op::Input(_) | Op::Base | Op::Call(_)
                ),
                Choice::Alias(other) => *other != id && has_choice(other),
                Choice::Fused => self.function.graph[id].operands().iter().all(has_choice),
                Choice::Pooled(value) => self.function.graph.value(id) == Some(*value),
                Choice::Instruction {
                    index, bindings, ..
                } => {
                    let is_made = |binding: &Binding| match binding {
                        Binding::Value { id, .. } => has_choice(id),
                        Binding::Immediate(_) | Binding::Unbound => true,
                    };
                    bindings.len() == target.isa().instructions[*index].operands.len()
                        && bindings.iter().all(is_made)
                }
            };
            ensure!(is_sound, "{id} can't be {choice:?}");
        }
        Ok(())
    }

    fn print(&self, printer: &mut Printer<'_>) {
        let target = printer.target;
        let instructions = &target.isa().instructions;
        print_graph(&self.function, printer, &|id| {
            Some(match self.choices.get(&id)? {
                Choice::Given | Choice::Fused => operation(&self.function, target, id),
                Choice::Alias(other) => other.to_string(),
                Choice::Pooled(value) => format!("load of {value:#x}"),
                Choice::Instruction {
                    index, bindings, ..
                } => {
                    let operands = bindings.iter().filter_map(|binding| match binding {
                        Binding::Value { id, .. } => Some(id.to_string()),
                        Binding::Immediate(field) => Some(format!("{field:#x}")),
                        Binding::Unbound => None,
                    });
                    format!("{} {}", instructions[*index].mnemonic, joined(operands))
                }
            })
        });
    }
}

fn operation(function: &Function, target: &Target, id: Id) -> String {
    let node = &function.graph[id];
    let name = match node.op {
        Op::Constant(value) => return format!("{value:#x}"),
        Op::Call(call) => {
            let call = &function.calls[call as usize];
            return format!(
                "call ({}) -> ({})",
                values(&call.arguments),
                values(&call.results)
            );
        }
        Op::Fused { fusion, .. } => {
            let fusion = &function.graph.fusions[fusion as usize];
            let described = &target.isa().instructions[fusion.instruction];
            let mut registers = node.operands().iter();
            let operands =
                described
                    .operands
                    .iter()
                    .zip(&fusion.fields)
                    .filter_map(|(operand, field)| match operand.kind {
                        OperandKind::Immediate { .. } => Some(format!("{field:#x}")),
                        OperandKind::Register {
                            access: Access::Out,
                            ..
                        } => None,
                        OperandKind::Register { .. } => registers.next().map(Id::to_string),
                    });
            return format!("{} {}", described.mnemonic, joined(operands));
        }
        Op::Result(result) => format!("result.{result}"),
        Op::Input(_) => "input".into(),
        Op::Base => "data".into(),
        Op::Table(offset) => format!("table at {offset:#x}"),
        Op::Binary(op) => format!("{op:?}"),
        Op::Count(op) => format!("{op:?}"),
        Op::SignExtend(from) => format!("sext.{from}"),
        Op::Select => "select".into(),
        Op::Narrow { kind, width, .. } => format!("{kind:?}.{width}"),
        Op::Load { width, .. } | Op::TableLoad { width, .. } => format!("load.{width}"),
        Op::Lookup { width, .. } => format!("lookup.{width}"),
        Op::Gather { .. } => "gather".into(),
        Op::Store { width, .. } => format!("store.{width}"),
        Op::Branch(_) => "branch".into(),
    };
    format!("{} {}", name.to_lowercase(), values(node.operands()))
}

/// Prints the nodes that `describe` has text for, each under the block that first built it.
fn print_graph(
    function: &Function,
    printer: &mut Printer<'_>,
    describe: &dyn Fn(Id) -> Option<String>,
) {
    let graph: &Graph = &function.graph;
    let mut homes: Vec<usize> = Vec::with_capacity(graph.len());
    let mut members = vec![Vec::new(); function.blocks.len()];
    for id in graph.ids() {
        let operands = graph[id].operands().iter().map(|each| homes[each.index()]);
        let home = graph[id]
            .block
            .map_or_else(|| operands.max().unwrap_or(0), |block| block as usize);
        homes.push(home);
        members[home].push(id);
    }
    for (index, (block, members)) in function.blocks.iter().zip(members).enumerate() {
        let _ = writeln!(printer.text, "block{index}({}):", values(&block.parameters));
        for id in members
            .into_iter()
            .filter(|id| !block.parameters.contains(id))
        {
            if let Some(text) = describe(id) {
                printer.line(&format!("{id} = {text}"), graph[id].mark);
            }
        }
        let _ = match &block.exit {
            Exit::Return => writeln!(printer.text, "    return"),
            Exit::Goto(edge) => writeln!(printer.text, "    to {}", destination(edge)),
            Exit::Branch(id, edge) => {
                writeln!(printer.text, "    if {id} to {}", destination(edge))
            }
        };
    }
}
