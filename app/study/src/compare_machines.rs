//! The simulated rows of `compare`.

use std::collections::HashMap;
use std::sync::Arc;

use rayon::prelude::*;

use cyclesmith_catalog::{self as catalog, Kind};
use cyclesmith_target::Target;

use crate::Error;
use crate::compare::{Comparison, Row};
use crate::sim::job::{fitted, operations};
use crate::sim::{Build, Job, Kernel, Message, Request, Subject};

/// A kernel and its job, which serve every machine of one instruction set; or why there are none.
type Prepared = Result<(Arc<Kernel>, Job), String>;

fn prepare(
    subject: Option<&Subject>,
    target: &Target,
    operation: Option<&str>,
    message: &[u8],
) -> Result<Prepared, Error> {
    let Some(subject) = subject else {
        return Ok(Err("no kernel".into()));
    };
    let kernel = Kernel::load(subject, target)?;
    if let (Some(_), Some(operation)) = (subject.algorithm, operation)
        && operations(&kernel.program).all(|entry| entry.name != operation)
    {
        return Ok(Err(format!("no kernel for {operation}")));
    }
    let request = Request {
        input: match kernel.sample() {
            Some(_) => Message::default(),
            None => Message::Given(fitted(&kernel, operation, message)?),
        },
        operation: operation.map(Into::into),
        ..Request::default()
    };
    let job = Job::new(&kernel, request)?;
    Ok(Ok((kernel, job)))
}

fn simulate(row: Row, target: &Target, prepared: &Prepared) -> Result<Row, Error> {
    // A kernel that doesn't fit the machine is a note, but a wrong result is always an error.
    let compiled = prepared
        .as_ref()
        .map_err(Clone::clone)
        .and_then(|(kernel, job)| {
            cyclesmith_compiler::compile(&kernel.program, target)
                .map(|compiled| (kernel, job, compiled))
                .map_err(|error| format!("no kernel: {}", error.message()))
        });
    let (kernel, job, compiled) = match compiled {
        Ok(found) => found,
        Err(note) => {
            let note = Some(note);
            return Ok(Row { note, ..row });
        }
    };
    let run = Build::check(Arc::clone(kernel), target, compiled)?.run(job)?;
    let operation = job.operation.clone();
    let cycles = run.message.cycles as f64;
    Ok(Row { operation, ..row }.taking(job.bytes(), cycles, target.machine().clock_hz))
}

/// Adds a row for every built-in machine, run on the first `most_bytes` of the message.
pub fn add_simulated_rows(comparison: &mut Comparison, most_bytes: u64) -> Result<(), Error> {
    let message = &comparison.message[..comparison.message.len().min(most_bytes as usize)];
    let (subject, operation) = (comparison.subject.as_ref(), comparison.operation.as_deref());
    let targets = catalog::files(Kind::Machine).map(|file| Target::load(file.name, None, &[]));
    let targets: Vec<Target> = targets.collect::<Result<_, _>>()?;
    let isas: HashMap<&str, &Target> = (targets.iter())
        .map(|target| (target.isa_name(), target))
        .collect();
    let prepared = (isas.into_par_iter())
        .map(|(isa, target)| Ok((isa, prepare(subject, target, operation, message)?)))
        .collect::<Result<HashMap<&str, Prepared>, Error>>()?;
    let row = |target: &Target| {
        let (machine, operation) = (target.machine(), operation.unwrap_or_default());
        let row = Row {
            isa: Some(machine.isa.clone()),
            ..Row::new(&comparison.name, operation, &machine.name, "simulated")
        };
        simulate(row, target, &prepared[target.isa_name()])
    };
    let rows: Vec<Row> = targets.par_iter().map(row).collect::<Result<_, Error>>()?;

    let judge = match subject.and_then(Subject::reference) {
        Some(_) => "agree with the native library",
        None => "agree with the interpreter and the kernel's own tests; there is no native code",
    };
    let is_sampled = (prepared.values().flatten()).any(|(_, job)| job.is_sampled);
    let note = match rows.iter().find(|row| row.note.is_none()) {
        Some(_) if is_sampled => format!(
            "Simulated rows take the kernel's sample key and input, and {judge}. They leave out \
             blinding, OAEP, making nonces and checking a peer's value."
        ),
        Some(row) => format!(
            "Simulated rows take the first {} bytes, and {judge}.",
            row.bytes
        ),
        None => format!("No modelled machine runs this for {}.", comparison.name),
    };
    comparison.notes.push(note);
    comparison.rows.extend(rows);
    Ok(())
}
