//! Checks and prints instructions, before they have registers and after.

use std::fmt::Write;

use cyclesmith_lang::isa::{Access, OperandKind};
use cyclesmith_target::Target;
use rustc_hash::FxHashSet;

use super::stage::{Checked, Printer, Stage, destination, dominates, ensure, joined, values};
use crate::ir::code::{Chunk, Instruction, Operand, Routine};
use crate::ir::function::Transfer;
use crate::ir::graph::Id;
use crate::ir::registers::RegisterClass;

/// Checks that each operand is of the kind and class that the instruction set asks for.
fn check_operands(
    instruction: &Instruction,
    target: &Target,
    class_of: &dyn Fn(Id) -> Option<RegisterClass>,
) -> Checked {
    let described = &target.isa().instructions[instruction.index];
    let suits = |(operand, kind): (&Operand, OperandKind)| {
        let (OperandKind::Register { access, .. }, Some(class)) = (kind, RegisterClass::of(kind))
        else {
            return matches!(operand, Operand::Immediate(_) | Operand::Label);
        };
        let holds = |id| class_of(id) == Some(class);
        match *operand {
            Operand::Read(id) => access == Access::In && holds(id),
            Operand::Write(id) => access == Access::Out && holds(id),
            Operand::Update { from, to } => access == Access::InOut && holds(from) && holds(to),
            Operand::Register(number) => class.numbers(target.isa()).contains(&number),
            Operand::Immediate(_) | Operand::Label => false,
        }
    };
    let kinds = described.operands.iter().map(|operand| operand.kind);
    ensure!(
        instruction.operands.len() == kinds.len()
            && instruction.operands.iter().zip(kinds).all(suits),
        "`{}` has the wrong operands",
        text(instruction, target)
    );
    Ok(())
}

impl Stage for Routine {
    fn check(&self, target: &Target) -> Checked {
        let dominators = Vec::from_iter(self.blocks.iter().map(|block| block.dominator));
        let class_of = |id| Some(self.class(id));
        // The block that makes each value so far.
        let mut made: Vec<Option<usize>> = vec![None; self.marks.len()];
        for (id, recipe) in &self.recipes {
            check_operands(recipe, target, &class_of)?;
            made[id.index()] = Some(0);
        }
        for (index, block) in self.blocks.iter().enumerate() {
            let read = |made: &[Option<usize>], id: Id| {
                let reaches =
                    made[id.index()].is_some_and(|from| dominates(from, index, &dominators));
                ensure!(reaches, "block {index} reads {id} before it is made");
                Ok(())
            };
            let write = |made: &mut [Option<usize>], id: Id| {
                ensure!(
                    made[id.index()].replace(index).is_none(),
                    "{id} is made twice"
                );
                Ok(())
            };
            block
                .parameters
                .iter()
                .try_for_each(|&id| write(&mut made, id))?;
            for instruction in block.code.iter().chain(&block.last) {
                if instruction.transfer.is_none() {
                    check_operands(instruction, target, &class_of)?;
                }
                instruction.reads().try_for_each(|id| read(&made, id))?;
                instruction
                    .writes()
                    .try_for_each(|id| write(&mut made, id))?;
            }
            if let Some(edge) = &block.edge {
                edge.arguments.iter().try_for_each(|&id| read(&made, id))?;
                let classes = |ids: &[Id]| Vec::from_iter(ids.iter().map(|&id| self.class(id)));
                let expected = classes(&self.blocks[edge.to].parameters);
                ensure!(
                    classes(&edge.arguments) == expected,
                    "block {index} passes the wrong values"
                );
            }
        }
        Ok(())
    }

    fn print(&self, printer: &mut Printer<'_>) {
        let mut recipes = Vec::from_iter(&self.recipes);
        recipes.sort_by_cached_key(|(id, _)| id.index());
        printer.text.push_str("anywhere:\n");
        for (_, recipe) in recipes {
            print(recipe, printer);
        }
        for (index, block) in self.blocks.iter().enumerate() {
            let _ = writeln!(printer.text, "block{index}({}):", values(&block.parameters));
            for instruction in block.code.iter().chain(&block.last) {
                print(instruction, printer);
            }
            if let Some(edge) = &block.edge {
                let _ = writeln!(printer.text, "    to {}", destination(edge));
            }
        }
    }
}

impl Stage for Vec<Chunk> {
    fn check(&self, target: &Target) -> Checked {
        let labels = FxHashSet::from_iter(self.iter().filter_map(|chunk| chunk.label));
        for chunk in self {
            for instruction in chunk.instructions() {
                check_operands(instruction, target, &|_| None)?;
            }
            if let Some((_, Some(goal))) = &chunk.last {
                ensure!(labels.contains(goal), "there is no block {goal} to go to");
            }
        }
        Ok(())
    }

    fn print(&self, printer: &mut Printer<'_>) {
        for chunk in self {
            if let Some(label) = chunk.label {
                let _ = writeln!(printer.text, "block{label}:");
            }
            for instruction in chunk.instructions() {
                print(instruction, printer);
            }
            if let Some((_, Some(goal))) = &chunk.last {
                let _ = writeln!(printer.text, "    to block{goal}");
            }
        }
    }
}

fn print(instruction: &Instruction, printer: &mut Printer<'_>) {
    printer.line(&text(instruction, printer.target), instruction.mark);
}

/// The results, the mnemonic, and then the other operands in the order declared.
fn text(instruction: &Instruction, target: &Target) -> String {
    let isa = target.isa();
    let register = |number: u32| {
        let mut names = isa.register_files.iter().flat_map(|file| &file.names);
        names.nth(number as usize).cloned()
    };
    let operands = instruction
        .operands
        .iter()
        .filter_map(|operand| match *operand {
            Operand::Read(id) | Operand::Update { from: id, .. } => Some(id.to_string()),
            Operand::Register(number) => register(number),
            Operand::Immediate(field) => Some(format!("{field:#x}")),
            Operand::Write(_) | Operand::Label => None,
        });
    let results = values(&Vec::from_iter(instruction.writes()));
    let equals = if results.is_empty() { "" } else { " = " };
    let name = match instruction.transfer {
        Some(Transfer::Call(routine)) => &format!("call routine{routine}"),
        Some(Transfer::Return) => "return",
        None => &isa.instructions[instruction.index].mnemonic,
    };
    format!("{results}{equals}{name} {}", joined(operands))
}
