//! Runs one input through every backend of this CPU, checks that they agree, and times them.

use std::ffi::OsStr;
use std::io::Read;

use cyclesmith_crypto::{AesXts, Backend};
use cyclesmith_measure::Work;
use serde::Serialize;

use crate::Error;
use crate::registry::{self, Algorithm, Kind};
use crate::sim::Subject;
use crate::speed::BUDGET;
use crate::trial::{Trial, seeded};

/// A longer input is run as messages of this size, which bounds memory and fits an XTS data unit.
const MAX_MESSAGE: usize = AesXts::MAX_LEN;

/// The input when none is given.
pub fn default_input() -> Vec<u8> {
    seeded(3, 16 << 10)
}

#[derive(Debug, Serialize)]
pub struct Row {
    pub algorithm: String,
    /// A backend, or a modelled machine.
    pub target: String,
    /// `measured` or `simulated`.
    pub kind: &'static str,
    pub cycles_per_byte: Option<f64>,
    pub bytes_per_second: Option<f64>,
    pub operation: String,
    /// The length of the message that the figures are for.
    pub bytes: u64,
    pub cycles_per_op: Option<f64>,
    pub ops_per_second: Option<f64>,
    pub clock_hz: Option<f64>,
    /// A modelled machine's instruction set.
    pub isa: Option<String>,
    /// How much slower the median sample was than the best, as a fraction.
    pub spread: Option<f64>,
    /// Why a row has no figures.
    pub note: Option<String>,
}

impl Row {
    /// A row with no figures yet.
    pub(crate) fn new(algorithm: &str, operation: &str, target: &str, kind: &'static str) -> Self {
        Self {
            algorithm: algorithm.into(),
            target: target.into(),
            kind,
            cycles_per_byte: None,
            bytes_per_second: None,
            operation: operation.into(),
            bytes: 0,
            cycles_per_op: None,
            ops_per_second: None,
            clock_hz: None,
            isa: None,
            spread: None,
            note: None,
        }
    }

    /// Fills in the figures for a message of `bytes` that takes `cycles` at `clock_hz`.
    pub(crate) fn taking(mut self, bytes: u64, cycles: f64, clock_hz: f64) -> Self {
        self.bytes = bytes;
        self.cycles_per_op = Some(cycles);
        self.ops_per_second = Some(clock_hz / cycles);
        self.clock_hz = Some(clock_hz);
        self.cycles_per_byte = (bytes > 0).then(|| cycles / bytes as f64);
        self.bytes_per_second = self.cycles_per_byte.map(|cost| clock_hz / cost);
        self
    }
}

pub struct Comparison {
    pub name: String,
    /// `None` leaves the choice to the kernel.
    pub(crate) operation: Option<String>,
    /// The kernel, if there is one.
    pub(crate) subject: Option<Subject>,
    pub rows: Vec<Row>,
    /// Sentences on what was run.
    pub notes: Vec<String>,
    /// The start of the input, which is what was timed.
    pub message: Vec<u8>,
}

/// Times `name` on this CPU. A kernel that the native library has no twin of gets no rows here.
pub fn measure(
    given: &OsStr,
    operation: Option<&str>,
    mut input: impl Read,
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
        message: next_message(&mut input)?,
    })
}

fn next_message(input: &mut impl Read) -> Result<Vec<u8>, Error> {
    let mut message = Vec::new();
    let read = input.take(MAX_MESSAGE as u64).read_to_end(&mut message);
    read.map(|_| message)
        .map_err(|error| Error::Failed(error.to_string()))
}

fn measure_native(
    algorithm: &'static Algorithm,
    operation: &str,
    mut input: impl Read,
) -> Result<Comparison, Error> {
    let backends = algorithm.backends_for(operation);
    let message = next_message(&mut input)?;
    let mut trials = run_and_check(algorithm, operation, &backends, &message)?;
    let mut total = message.len() as u64;
    while total > 0 && total.is_multiple_of(MAX_MESSAGE as u64) {
        let mut later = next_message(&mut input)?;
        if later.is_empty() {
            break;
        }
        total += later.len() as u64;
        // The end of a long input may be shorter than XTS allows.
        later.resize(later.len().max(16), 0);
        run_and_check(algorithm, operation, &backends, &later)?;
    }

    let bytes = trials[0].len() as u64;
    let mut work: Vec<_> = trials
        .iter_mut()
        .map(|trial| Work::new(|| trial.run().is_ok()))
        .collect();
    let timings = cyclesmith_measure::race(&mut work, BUDGET);
    let rows = backends.iter().zip(timings).map(|(backend, timing)| Row {
        spread: Some(timing.spread),
        ..Row::new(&algorithm.name, operation, backend.name(), "measured").taking(
            bytes,
            timing.cycles,
            timing.clock_hz(),
        )
    });

    let mut notes = vec![match backends.len() {
        1 => format!(
            "One backend runs {} on this CPU; it took all {total} bytes.",
            algorithm.name
        ),
        count => format!("All {count} backends agree on all {total} bytes."),
    }];
    if let Kind::PublicKey(_) = algorithm.kind {
        notes.push("The operation takes the input's SHA-256 digest; hashing is not timed.".into());
    } else if total > bytes {
        notes.push("The input ran as messages of 16 MiB, and the first was timed.".into());
    } else if total < bytes {
        notes.push(format!("The input was padded to {bytes} bytes."));
    }
    Ok(Comparison {
        name: algorithm.name.clone(),
        operation: Some(operation.into()),
        subject: Subject::built_in(algorithm).ok(),
        rows: rows.collect(),
        notes,
        message,
    })
}

fn run_and_check(
    algorithm: &Algorithm,
    operation: &str,
    backends: &[Backend],
    message: &[u8],
) -> Result<Vec<Trial>, Error> {
    let mut trials: Vec<Trial> = Vec::new();
    for &backend in backends {
        let mut trial = Trial::new(algorithm, operation, backend, message)?;
        trial.run()?;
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
