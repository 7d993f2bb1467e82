//! Times one operation on this CPU.

use std::time::Duration;

use cyclesmith_crypto::Backend;
use cyclesmith_measure::Work;
use serde::Serialize;

use crate::Error;
use crate::registry::{self, Algorithm};
use crate::trial::{Trial, seeded};

/// The time spent on each figure.
pub(crate) const BUDGET: Duration = Duration::from_millis(60);

/// The most bytes in the messages of one timing.
const MAX_BYTES: u64 = 1 << 30;

const DEFAULT_ALGORITHMS: &[&str] = &[
    "aes-128-gcm",
    "aes-256-gcm",
    "aes-128-ctr",
    "aes-128-cbc",
    "aes-128-xts",
    "sha1",
    "sha256",
    "sha512",
    "md5",
];

/// What to time. Each empty list means the usual choice.
pub struct Request<'a> {
    pub algorithms: &'a [String],
    pub sizes: &'a [u64],
    pub operation: Option<&'a str>,
    /// A backend's name, or `all`.
    pub backend: Option<&'a str>,
}

/// One figure to take.
pub struct Point {
    algorithm: &'static Algorithm,
    operation: &'static str,
    backend: Backend,
    bytes: usize,
}

#[derive(Debug, Serialize)]
pub struct Row {
    pub algorithm: &'static str,
    pub operation: &'static str,
    pub backend: &'static str,
    pub bytes: u64,
    pub sessions: u64,
    pub bytes_per_second: Option<f64>,
    pub ops_per_second: f64,
    pub cycles_per_byte: Option<f64>,
    pub cycles_per_op: f64,
    /// How much slower the median sample was than the best, as a fraction.
    pub spread: f64,
}

/// Checks the whole request before anything is timed.
pub fn plan(request: &Request<'_>) -> Result<Vec<Point>, Error> {
    let named = !request.algorithms.is_empty();
    let algorithms: Result<Vec<_>, _> = match named {
        true => request
            .algorithms
            .iter()
            .map(|name| registry::find(name))
            .collect(),
        false => DEFAULT_ALGORITHMS
            .iter()
            .map(|name| registry::find(name))
            .collect(),
    };
    let sizes = if request.sizes.is_empty() {
        &[64, 1 << 10, 16 << 10]
    } else {
        request.sizes
    };
    if sizes.iter().any(|&size| size > MAX_BYTES) {
        return Err(Error::Usage(
            "a timed message can have at most 1 GiB".into(),
        ));
    }
    let (mut points, mut refusal) = (Vec::new(), None);
    for algorithm in algorithms? {
        let choice = algorithm.operation(request.operation);
        match choice.and_then(|operation| Ok((operation, backends(algorithm, request.backend)?))) {
            Ok((operation, backends)) => {
                for backend in backends {
                    points.extend(sizes.iter().map(|&size| Point {
                        algorithm,
                        operation,
                        backend,
                        bytes: size as usize,
                    }));
                }
            }
            Err(error) if named => return Err(error),
            // The usual list is narrowed to what the other choices fit.
            Err(error) => refusal = refusal.or(Some(error)),
        }
    }
    match refusal {
        Some(error) if points.is_empty() => Err(error),
        _ => Ok(points),
    }
}

fn backends(algorithm: &Algorithm, name: Option<&str>) -> Result<Vec<Backend>, Error> {
    let available = algorithm.backends();
    let wanted = match name {
        None => available[0],
        Some("all") => return Ok(available),
        Some(name) => registry::find_backend(name)?,
    };
    if available.contains(&wanted) {
        return Ok(vec![wanted]);
    }
    let names: Vec<_> = available.iter().map(|backend| backend.name()).collect();
    Err(Error::Usage(format!(
        "{} can't run on the {wanted} backend here; choose from {}",
        algorithm.name,
        names.join(", ")
    )))
}

impl Point {
    pub fn measure(&self) -> Result<Row, Error> {
        let mut trial = Trial::new(
            self.algorithm,
            self.operation,
            self.backend,
            &seeded(3, self.bytes),
        )?;
        trial.run()?;
        let bytes = trial.len() as u64;
        let timing = cyclesmith_measure::time(Work::new(|| trial.run().is_ok()), BUDGET);
        let message = (bytes > 0).then_some(bytes as f64);
        Ok(Row {
            algorithm: &self.algorithm.name,
            operation: self.operation,
            backend: self.backend.name(),
            bytes,
            sessions: 1,
            bytes_per_second: message.map(|bytes| bytes / timing.seconds),
            ops_per_second: timing.seconds.recip(),
            cycles_per_byte: message.map(|bytes| timing.cycles / bytes),
            cycles_per_op: timing.cycles,
            spread: timing.spread,
        })
    }
}
