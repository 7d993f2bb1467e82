//! Checks and prints a routine of the CryptoManiac's own operations.

use std::fmt::Write;

use cyclesmith_target::Target;

use super::routine::{LENGTH, Routine, Value, ZERO};
use crate::inspect::stage::{Checked, Printer, Stage, ensure, joined};

fn names(values: &[Value]) -> String {
    joined(values.iter().map(|value| format!("v{value}")))
}

impl Stage for Routine {
    fn check(&self, _: &Target) -> Checked {
        let mut is_set = vec![false; self.values as usize];
        (is_set[ZERO as usize], is_set[LENGTH as usize]) = (true, true);
        for (index, block) in self.blocks.iter().enumerate() {
            for &parameter in &block.parameters {
                is_set[parameter as usize] = true;
            }
            for operation in &block.operations {
                let (operands, result) = (&operation.operands, operation.result);
                ensure!(
                    operands.iter().all(|&value| is_set[value as usize]),
                    "v{result} comes before an operand"
                );
                ensure!(
                    !std::mem::replace(&mut is_set[result as usize], true),
                    "v{result} is set twice"
                );
            }
            let expected = block.to.map_or(0, |to| self.blocks[to].parameters.len());
            let are_set = block.arguments.iter().all(|&value| is_set[value as usize]);
            ensure!(
                block.arguments.len() == expected && are_set,
                "block {index} passes the wrong values"
            );
        }
        Ok(())
    }

    fn print(&self, printer: &mut Printer<'_>) {
        for (index, block) in self.blocks.iter().enumerate() {
            let _ = writeln!(printer.text, "block{index}({}):", names(&block.parameters));
            for operation in &block.operations {
                let mut line = format!("{:?} {}", operation.kind, names(&operation.operands));
                if operation.kind.has_result() {
                    line = format!("v{} = {line}", operation.result);
                }
                printer.line(&line, operation.mark);
            }
            if let Some(to) = block.to {
                let _ = writeln!(
                    printer.text,
                    "    to block{to}({})",
                    names(&block.arguments)
                );
            }
        }
    }
}
