//! The simulated rows of `compare`.

use std::sync::Arc;

use cyclesmith_catalog as catalog;
use cyclesmith_target::Target;

use super::{Absence, Comparison, Kind, Row};
use crate::sim::job::{fitted, operations};
use crate::sim::{Build, Job, Kernel, Message, Request, Subject};
use crate::{Error, parallel};

/// What serves every machine of one instruction set.
enum Prepared {
    Ready(Arc<Kernel>, Job),
    NoKernel,
    NoEntryPoint,
}

fn prepare(
    subject: Option<&Subject>,
    target: &Target,
    operation: Option<&str>,
    message: &[u8],
) -> Result<Prepared, Error> {
    let Some(subject) = subject else {
        return Ok(Prepared::NoKernel);
    };
    let kernel = Kernel::load(subject, target)?;
    if let (Some(_), Some(operation)) = (subject.algorithm, operation)
        && operations(&kernel.program).all(|entry| entry.name != operation)
    {
        return Ok(Prepared::NoEntryPoint);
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
    Ok(Prepared::Ready(kernel, job))
}

fn simulate(row: Row, target: &Target, prepared: &Prepared) -> Result<Row, Error> {
    let noted = |note, row| {
        Ok(Row {
            note: Some(note),
            ..row
        })
    };
    let (kernel, job) = match prepared {
        Prepared::Ready(kernel, job) => (kernel, job),
        Prepared::NoKernel => return noted(Absence::NoKernel, row),
        Prepared::NoEntryPoint => return noted(Absence::NoEntryPoint(row.operation.clone()), row),
    };
    // A kernel that doesn't fit the machine is a note, but a wrong result is always an error.
    let run = match Build::compile(Arc::clone(kernel), target) {
        Err(Error::DoesNotFit(cause)) => {
            return noted(Absence::DoesNotFit(cause.message().into()), row);
        }
        build => build?.run(job)?,
    };
    let operation = job.operation.clone();
    let cycles = run.message.cycles as f64;
    Ok(Row { operation, ..row }.taking(job.bytes(), cycles, target.machine().clock_hz))
}

/// Adds a row for every built-in machine, run on the first `most_bytes` of the message.
pub fn add_simulated_rows(comparison: &mut Comparison, most_bytes: u64) -> Result<(), Error> {
    let message = &comparison.message[..comparison.message.len().min(most_bytes as usize)];
    let (subject, operation) = (comparison.subject.as_ref(), comparison.operation.as_deref());
    let targets =
        catalog::files(catalog::Kind::Machine).map(|file| Target::load(file.name, None, &[]));
    let targets: Vec<Target> = targets.collect::<Result<_, _>>()?;
    let first_with_isa = |target: &Target| {
        (targets
            .iter()
            .position(|other| other.isa_name() == target.isa_name()))
        .unwrap_or_default()
    };
    let isas = crate::sort::distinct(targets.iter().map(first_with_isa).collect());
    let prepared = parallel::map(&isas, |&first| {
        prepare(subject, &targets[first], operation, message)
    })?;
    let row = |target: &Target| {
        let (machine, operation) = (target.machine(), operation.unwrap_or_default());
        let row = Row {
            isa: Some(machine.isa.clone()),
            ..Row::new(&comparison.name, operation, &machine.name, Kind::Simulated)
        };
        let isa = isas.partition_point(|&first| first < first_with_isa(target));
        simulate(row, target, &prepared[isa])
    };
    let rows = parallel::map(&targets, row)?;

    let judge = match subject.and_then(Subject::reference) {
        Some(_) => "agree with the native library",
        None => "agree with the interpreter and the kernel's own tests; there is no native code",
    };
    let is_sampled =
        (prepared.iter()).any(|each| matches!(each, Prepared::Ready(_, job) if job.is_sampled));
    let note = match rows.iter().find(|row| row.note.is_none()) {
        Some(_) if is_sampled => format!(
            "Simulated rows take the kernel's sample key and input, and {judge}. They leave out \
             blinding, OAEP, making nonces and checking a peer's value."
        ),
        Some(row) => format!(
            "Simulated rows take the first {} bytes, and {judge}.",
            row.bytes
        ),
        None if subject.is_none() => format!(
            "No modelled machine runs {}, because it has no kernel.",
            comparison.name
        ),
        None => format!(
            "No modelled machine runs this operation of {}.",
            comparison.name
        ),
    };
    comparison.notes.push(note);
    comparison.rows.extend(rows);
    Ok(())
}
