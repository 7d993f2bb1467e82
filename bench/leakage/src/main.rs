//! Five searches for secrets where they should not be. `docs/systems/security.md` describes them.
//! Internal to Cyclesmith.

mod heap;
mod leftovers;
mod operations;
mod residue;
mod secrets;
#[cfg(all(target_arch = "x86_64", target_os = "linux"))]
mod steps;
mod timing;

use std::process::ExitCode;

use crate::operations::{Compared, Operation};
use crate::secrets::Secrets;

const USAGE: &str = "usage: cyclesmith-leakage timing|steps|divisions|leftovers|run [WORD...]

  timing     compares the times on a fixed secret and on random ones
  steps      compares each instruction and address on several secrets (x86-64 Linux)
  divisions  compares the operands of each division on two secrets (x86-64 Linux)
  leftovers  looks for anything that depends on a secret in freed memory and,
             after key setup or a private-key call, in the stack and the registers
  run        runs each once, for Valgrind to watch

It takes the operations whose names hold every WORD. Those named `leaky` are
wrong on purpose, and run only when asked for by that word.";

fn run(operation: &Operation) -> Result<String, String> {
    (operation.prepare)(&mut Secrets::Fixed)();
    Ok("ran".into())
}

fn main() -> ExitCode {
    let arguments: Vec<String> = std::env::args().skip(1).collect();
    let (check, words): (fn(&Operation) -> _, _) = match arguments.split_first() {
        Some((name, words)) if name == "timing" => (timing::check, words),
        #[cfg(all(target_arch = "x86_64", target_os = "linux"))]
        Some((name, words)) if name == "steps" => (steps::check, words),
        #[cfg(all(target_arch = "x86_64", target_os = "linux"))]
        Some((name, words)) if name == "divisions" => (steps::check_divisions, words),
        Some((name, words)) if name == "leftovers" => (leftovers::check, words),
        Some((name, words)) if name == "run" => (run, words),
        _ => {
            eprintln!("{USAGE}");
            return ExitCode::from(2);
        }
    };
    let mut operations = match words.iter().any(|word| word == "leaky") {
        true => operations::leaky(),
        false => operations::all(),
    };
    operations.retain(|operation| {
        let applies = match arguments[0].as_str() {
            "leftovers" => true,
            "steps" => operation.constant_time && operation.compared == Compared::StepsAndTime,
            "divisions" => operation.constant_time && operation.compared != Compared::Time,
            "timing" => operation.constant_time && operation.compared != Compared::Neither,
            _ => operation.constant_time,
        };
        applies && words.iter().all(|word| operation.name.contains(word))
    });
    if operations.is_empty() {
        eprintln!("error: this check takes no operation with such a name on this CPU");
        return ExitCode::from(2);
    }
    let mut status = ExitCode::SUCCESS;
    for operation in &operations {
        let verdict = check(operation).unwrap_or_else(|evidence| {
            status = ExitCode::FAILURE;
            format!("LEAKS: {evidence}")
        });
        println!("{}: {verdict}", operation.name);
    }
    status
}
