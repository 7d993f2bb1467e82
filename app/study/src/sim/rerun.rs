//! The same code on the same job, on machine after machine: it is run and checked once, and then only timed.

use std::sync::Arc;

use cyclesmith_sim::{Recording, Simulator};

use super::{Build, Job, Run};
use crate::Error;
use crate::memo::Memo;

/// A checked run's output, and what a machine needs to time it.
struct Recorded {
    output: Vec<u8>,
    recording: Recording,
}

/// The runs of one piece of code, by the names of their jobs.
#[derive(Default)]
pub(super) struct Reruns {
    first: Memo<String, ()>,
    recorded: Memo<String, Option<Arc<Recorded>>>,
}

impl Reruns {
    /// As [`Build::run`]. Most runs never come again, so only a second one is recorded.
    pub(super) fn run(&self, build: &Build, name: &str, job: &Job) -> Result<Run, Error> {
        let mut is_first = false;
        self.first.get(name.to_owned(), || is_first = true);
        if is_first {
            return build.run(job);
        }
        let mut own = None;
        let recorded = self.recorded.get(name.to_owned(), || {
            let mut simulator = Simulator::recording(&build.target).ok()?;
            let run = own.insert(build.run_in(&mut simulator, job, &mut ()));
            Some(Arc::new(Recorded {
                output: run.as_ref().ok()?.output.clone(),
                recording: simulator.take_recording()?,
            }))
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
