//! The same code on the same job, on machine after machine: it is run and checked once, and then only timed.

use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, OnceLock};

use cyclesmith_sim::{Recording, Simulator};

use super::{Build, Job, Run};
use crate::Error;
use crate::memo::Memo;

/// A checked run's output, and what a machine needs to time it.
struct Recorded {
    output: Vec<u8>,
    recording: Recording,
}

#[derive(Default)]
struct History {
    has_run: AtomicBool,
    recorded: OnceLock<Option<Recorded>>,
}

/// The runs of one piece of code, by the names of their jobs.
#[derive(Default)]
pub(super) struct Reruns(Memo<String, Arc<History>>);

impl Reruns {
    /// As [`Build::run`]. Most runs never come again, so only a second one is recorded.
    pub(super) fn run(&self, build: &Build, name: &str, job: &Job) -> Result<Run, Error> {
        let history = self.0.get(name.to_owned(), Arc::default);
        if !history.has_run.swap(true, Ordering::Relaxed) {
            return build.run(job);
        }
        // The run that records has its own result, even if it proves too long to keep.
        let mut own = None;
        let recorded = history.recorded.get_or_init(|| {
            let mut simulator = Simulator::recording(&build.target).ok()?;
            let run = own.insert(build.run_in(&mut simulator, job, &mut ()));
            Some(Recorded {
                output: run.as_ref().ok()?.output.clone(),
                recording: simulator.take_recording()?,
            })
        });
        let (None, Some(recorded)) = (&own, recorded) else {
            return own.unwrap_or_else(|| build.run(job));
        };
        let mut calls = recorded.recording.time(&build.target)?;
        Ok(Run {
            output: recorded.output.clone(),
            message: calls.pop().unwrap_or_default(),
            setup: calls.pop().unwrap_or_default(),
        })
    }
}
