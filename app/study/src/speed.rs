//! Times one operation on this CPU.

use std::sync::{OnceLock, mpsc};
use std::time::{Duration, Instant};

use cyclesmith_crypto::Backend;
use cyclesmith_registry::{self as registry, Algorithm, Operation};
use serde::Serialize;

use crate::trial::{Trial, seeded};
use crate::{Error, threads};

/// The time spent on each figure.
pub(crate) const BUDGET: Duration = Duration::from_millis(60);

/// The most bytes in the messages of one timing.
const MAX_BYTES: u64 = 1 << 30;

/// The most sessions of all threads together.
const MAX_SESSIONS: u64 = 1 << 16;

/// How long several threads are timed together.
const THREADED_BUDGET: Duration = Duration::from_millis(300);

/// What to time. Each empty list means the usual choice.
pub struct Request<'a> {
    pub algorithms: &'a [String],
    pub sizes: &'a [u64],
    pub operation: Option<&'a str>,
    /// A backend's name, or `all`.
    pub backend: Option<&'a str>,
    /// Messages that each thread runs at once, each under its own key.
    pub sessions: usize,
    pub threads: usize,
}

/// One figure to take.
pub struct Point {
    algorithm: &'static Algorithm,
    operation: Operation,
    backend: Backend,
    bytes: usize,
    sessions: usize,
    threads: usize,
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
    /// How much slower the median sample was than the best, as a fraction. One thread only.
    pub spread: Option<f64>,
    pub threads: u64,
}

/// Checks the whole request before anything is timed.
pub fn plan(request: &Request<'_>) -> Result<Vec<Point>, Error> {
    let named = !request.algorithms.is_empty();
    let algorithms = match named {
        true => (request.algorithms.iter())
            .map(|name| registry::find(name))
            .collect::<Result<_, _>>()?,
        false => registry::common(),
    };
    let sizes = if request.sizes.is_empty() {
        &[64, 1 << 10, 16 << 10]
    } else {
        request.sizes
    };
    let Request {
        sessions, threads, ..
    } = *request;
    let messages = (sessions as u64).saturating_mul(threads as u64);
    if !(1..=MAX_SESSIONS).contains(&messages) || threads > 1024 {
        return Err(Error::Usage(format!(
            "`--sessions` times `--threads` must be from 1 to {MAX_SESSIONS}, with at most 1024 threads"
        )));
    }
    if sizes
        .iter()
        .any(|&size| size.saturating_mul(messages) > MAX_BYTES)
    {
        return Err(Error::Usage(
            "the messages of all sessions and threads can add up to at most 1 GiB; \
             lower `--bytes`, `--sessions` or `--threads`"
                .into(),
        ));
    }
    threads::native_stack_bytes(threads)?;
    let (mut points, mut refusal) = (Vec::new(), None);
    for algorithm in algorithms {
        let choice = algorithm.operation(request.operation).map_err(Error::from);
        match choice.and_then(|operation| Ok((operation, backends(algorithm, operation, request)?)))
        {
            Ok((operation, backends)) => {
                // A public-key operation takes a digest, whatever the message's size.
                let sizes = match algorithm.is_symmetric() {
                    true => sizes,
                    false => &[0],
                };
                for backend in backends {
                    points.extend(sizes.iter().map(|&size| Point {
                        algorithm,
                        operation,
                        backend,
                        bytes: size as usize,
                        sessions,
                        threads,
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

fn backends(
    algorithm: &Algorithm,
    operation: Operation,
    request: &Request<'_>,
) -> Result<Vec<Backend>, Error> {
    let available = algorithm.backends_for(operation, request.sessions);
    let wanted = match request.backend {
        None => available[0],
        Some("all") => return Ok(available),
        Some(name) => registry::find_backend(name)?,
    };
    if available.contains(&wanted) {
        return Ok(vec![wanted]);
    }
    let names: Vec<_> = available.iter().map(|backend| backend.name()).collect();
    Err(Error::Usage(format!(
        "{} can't run on the {wanted} backend on this CPU; choose from {}",
        algorithm.name,
        names.join(", ")
    )))
}

impl Point {
    pub fn measure(&self) -> Result<Row, Error> {
        let mut trial = self.prepare()?;
        let (bytes, timing) = (trial.message_len() as u64, trial.time(BUDGET)?);
        drop(trial);
        let batches_per_second = match self.threads {
            1 => timing.seconds.recip(),
            _ => self.rate_together()?,
        };
        let ops_per_second = batches_per_second * self.sessions as f64;
        let cores = self
            .threads
            .min(std::thread::available_parallelism().map_or(1, usize::from));
        let cycles_per_op = cores as f64 * timing.clock_hz() / ops_per_second;
        let message = (bytes > 0).then_some(bytes as f64);
        Ok(Row {
            algorithm: &self.algorithm.name,
            operation: self.operation.name(),
            backend: self.backend.name(),
            bytes,
            sessions: self.sessions as u64,
            bytes_per_second: message.map(|bytes| bytes * ops_per_second),
            ops_per_second,
            cycles_per_byte: message.map(|bytes| cycles_per_op / bytes),
            cycles_per_op,
            spread: (self.threads == 1).then_some(timing.spread),
            threads: self.threads as u64,
        })
    }

    /// A trial that has run once without an error.
    fn prepare(&self) -> Result<Trial, Error> {
        let message = seeded(3, self.bytes);
        let mut trial = Trial::new(
            self.algorithm,
            self.operation,
            self.backend,
            &message,
            self.sessions,
        )?;
        trial.runner()()?;
        Ok(trial)
    }

    /// The batches a second of all threads, over one span of the wall clock. A sum of each thread's
    /// best sample would count a shared core twice.
    fn rate_together(&self) -> Result<f64, Error> {
        let start = OnceLock::<Instant>::new();
        let stack_bytes = threads::native_stack_bytes(self.threads)?;
        let (alive, all_alive) = mpsc::channel::<()>();
        let (ready, readied) = mpsc::channel::<()>();
        let may_prepare = OnceLock::<()>::new();
        let work = |(alive, ready)| {
            // A thread that found memory gone while it was starting would abort.
            drop(alive);
            may_prepare.wait();
            let trial = self.prepare();
            drop(ready);
            let mut trial = trial?;
            // Reading the clock after each short batch would show in the result.
            let repeats = match self.algorithm.is_symmetric() {
                true => ((64 << 10) / ((trial.message_len() + 1024) * self.sessions)).max(1),
                false => 1,
            };
            let (mut run, start, mut count) = (trial.runner(), *start.wait(), 0u64);
            while start.elapsed() < THREADED_BUDGET {
                (0..repeats).try_for_each(|_| run())?;
                count += repeats as u64;
            }
            Ok((count, start.elapsed()))
        };
        std::thread::scope(|scope| {
            let spawn = |senders| {
                let thread = std::thread::Builder::new().stack_size(stack_bytes);
                thread.spawn_scoped(scope, || work(senders))
            };
            let threads: Vec<_> = std::iter::repeat_n((alive, ready), self.threads)
                .map(spawn)
                .collect();
            // Each of these waits ends when every thread has dropped its sender.
            let _ = all_alive.recv();
            may_prepare.get_or_init(|| ());
            let _ = readied.recv();
            start.get_or_init(Instant::now);
            let (mut total, mut span) = (0, THREADED_BUDGET);
            for thread in threads {
                let thread = thread.map_err(threads::cannot_start)?;
                let joined: Result<_, Error> = thread
                    .join()
                    .unwrap_or_else(|panic| std::panic::resume_unwind(panic));
                let (count, elapsed) = joined?;
                (total, span) = (total + count, span.max(elapsed));
            }
            Ok(total as f64 / span.as_secs_f64())
        })
    }
}
