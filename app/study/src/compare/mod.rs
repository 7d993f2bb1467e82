//! Runs one input through every backend of this CPU, checks that they agree, and times them.

mod machines;
mod row;

use std::ffi::OsStr;
use std::io::Read;

use cyclesmith_crypto::{AesXts, Backend};
use cyclesmith_measure::Work;
use cyclesmith_registry::{self as registry, Algorithm, Operation};

pub use self::machines::Simulation;
pub use self::row::{Absence, Group, Kind, Row};
use crate::Error;
use crate::sim::Subject;
use crate::speed::BUDGET;
use crate::trial::{Trial, seeded};

/// A longer input is run as messages of this size, which bounds memory and fits an XTS data unit.
const MAX_MESSAGE: usize = AesXts::MAX_LEN;

/// The input when none is given.
pub fn default_input() -> Vec<u8> {
    seeded(3, 16 << 10)
}

pub struct Comparison {
    pub name: String,
    /// `None` leaves the choice to the kernel.
    operation: Option<String>,
    /// The kernel, if there is one.
    subject: Option<Subject>,
    pub rows: Vec<Row>,
    /// Sentences on what was run.
    pub notes: Vec<String>,
    /// The start of the input, which is what was timed.
    pub message: Vec<u8>,
}

impl Comparison {
    /// Sets parameters of the kernel that the modelled machines run.
    pub fn set(&mut self, parameters: &[(String, i128)]) {
        self.subject = self
            .subject
            .take()
            .map(|subject| subject.with_parameters(parameters));
    }
}

/// Times `name` on this CPU. A kernel with no native code gets no rows here.
pub fn measure(
    given: &OsStr,
    operation: Option<&str>,
    input: &mut dyn Read,
) -> Result<Comparison, Error> {
    let name = &*given.to_string_lossy();
    if let Ok(algorithm) = registry::find(name) {
        return measure_native(algorithm, algorithm.operation(operation)?, input);
    }
    Ok(Comparison {
        subject: Some(Subject::find(given)?),
        name: name.into(),
        operation: operation.map(Into::into),
        rows: Vec::new(),
        notes: Vec::new(),
        message: next_message(input)?,
    })
}

fn next_message(input: &mut dyn Read) -> Result<Vec<u8>, Error> {
    let mut message = Vec::new();
    input.take(MAX_MESSAGE as u64).read_to_end(&mut message)?;
    Ok(message)
}

fn measure_native(
    algorithm: &'static Algorithm,
    operation: Operation,
    input: &mut dyn Read,
) -> Result<Comparison, Error> {
    let backends = algorithm.backends_for(operation, 1);
    let message = next_message(input)?;
    let mut trials = run_and_check(algorithm, operation, &backends, &message)?;
    let mut total = message.len() as u64;
    while total > 0 && total.is_multiple_of(MAX_MESSAGE as u64) {
        let mut later = next_message(input)?;
        if later.is_empty() {
            break;
        }
        total += later.len() as u64;
        // The end of a long input may be shorter than XTS allows.
        later.resize(later.len().max(16), 0);
        run_and_check(algorithm, operation, &backends, &later)?;
    }

    let bytes = trials[0].message_len() as u64;
    let mut work: Vec<_> = trials
        .iter_mut()
        .map(Trial::runner)
        .map(|mut run| Work::new(move || run().is_ok()))
        .collect();
    let timings = cyclesmith_measure::race(&mut work, BUDGET);
    let rows = backends.iter().zip(timings).map(|(backend, timing)| Row {
        spread: Some(timing.spread),
        ..Row::new(
            &algorithm.name,
            operation.name(),
            backend.name(),
            Group::Host,
        )
        .taking(bytes, timing.cycles, timing.clock_hz())
    });

    let mut notes = vec![match backends.len() {
        1 => format!(
            "Only one backend runs {} on this CPU, and it processed all {total} bytes.",
            algorithm.name
        ),
        count => format!("All {count} backends agree on all {total} bytes."),
    }];
    if !algorithm.is_symmetric() {
        notes.push("The operation takes the input's SHA-256 digest; hashing is not timed.".into());
    } else if total > bytes {
        notes.push("The input ran as messages of 16 MiB, and the first was timed.".into());
    } else if total < bytes {
        notes.push(format!("The input was padded to {bytes} bytes."));
    }
    Ok(Comparison {
        name: algorithm.name.clone(),
        operation: Some(operation.name().into()),
        subject: Subject::built_in(algorithm).ok(),
        rows: rows.collect(),
        notes,
        message,
    })
}

fn run_and_check(
    algorithm: &Algorithm,
    operation: Operation,
    backends: &[Backend],
    message: &[u8],
) -> Result<Vec<Trial>, Error> {
    let mut trials: Vec<Trial> = Vec::new();
    for &backend in backends {
        let mut trial = Trial::new(algorithm, operation, backend, message, 1)?;
        trial.runner()()?;
        if trials
            .first_mut()
            .is_some_and(|first| first.output() != trial.output())
        {
            return Err(Error::Mismatch(format!(
                "the {} and {backend} backends disagree on {}; this is a fault in Cyclesmith or in the CPU",
                backends[0], algorithm.name
            )));
        }
        trials.push(trial);
    }
    Ok(trials)
}
