//! The simulated rows of `compare`.

use rayon::prelude::*;

use cyclesmith_catalog::{self as catalog, Kind};
use cyclesmith_target::{Machine, Target};

use super::job::fitted;
use super::{Build, Job, Kernel, Message, Request, Subject};
use crate::Error;
use crate::compare::{Comparison, Row};
use crate::registry::Algorithm;

/// Adds a row for every built-in machine, run on the first `most_bytes` of the message.
pub fn add_simulated_rows(
    comparison: &mut Comparison,
    algorithm: &'static Algorithm,
    operation: &'static str,
    most_bytes: u64,
) -> Result<(), Error> {
    let message = &comparison.message[..comparison.message.len().min(most_bytes as usize)];
    let subject = Subject::built_in(algorithm).ok();
    let names: Vec<&str> = catalog::files(Kind::Machine)
        .map(|file| file.name)
        .collect();
    let row = |name: &&str| {
        let machine = Machine::load(name, &[])?;
        let row = Row {
            isa: Some(machine.isa),
            ..Row::new(algorithm, operation, name, "simulated")
        };
        let Some(subject) = &subject else {
            return Ok(Row {
                note: Some("no kernel".into()),
                ..row
            });
        };
        let target = Target::load(name, None, &[])?;
        let kernel = Kernel::load(subject, &target)?;
        // A kernel that doesn't fit the machine is a note, but a wrong result is always an error.
        let compiled = match cyclesmith_compiler::compile(&kernel.program, &target) {
            Ok(compiled) => compiled,
            Err(error) => {
                return Ok(Row {
                    note: Some(format!("no kernel: {}", error.message())),
                    ..row
                });
            }
        };
        let input = Message::Given(fitted(&kernel, operation, message)?);
        let job = Job::new(
            &kernel,
            Request {
                input,
                operation: Some(operation.into()),
                ..Request::default()
            },
        )?;
        let run = Build::check(kernel, &target, compiled)?.run(&job)?;
        Ok(row.taking(
            job.input.len() as u64,
            run.message.cycles as f64,
            machine.clock_hz,
        ))
    };
    let rows: Vec<Row> = names.par_iter().map(row).collect::<Result<_, Error>>()?;
    comparison
        .notes
        .push(match rows.iter().find(|row| row.note.is_none()) {
            Some(row) => format!(
                "Simulated rows take the first {} bytes, and agree with the native library.",
                row.bytes
            ),
            None => format!(
                "The modelled machines have no kernel for {}.",
                algorithm.name
            ),
        });
    comparison.rows.extend(rows);
    Ok(())
}
