//! Keeps an instruction only if the kernel is no slower for it.
//!
//! Whether a slow instruction pays depends on what waits for it, which only the machine's model knows.

use cyclesmith_compiler::compile_without;

use super::job::operations;
use super::{Build, Job, Message, Request};

/// Long enough that the loop outweighs what comes before and after it.
const MESSAGE_BYTES: u64 = 2048;
/// With more doubtful instructions than this, the others stay or go together.
const MOST_TRIED_ALONE: usize = 6;

impl Build {
    /// This build, or one without some of its doubtful instructions if that is faster.
    pub(super) fn fastest(mut self) -> Self {
        let doubtful = self.compiled.doubtful.clone();
        let jobs = if doubtful.is_empty() {
            Vec::new()
        } else {
            self.trials()
        };
        let Some(mut best) = self.score(&jobs).filter(|_| !jobs.is_empty()) else {
            return self;
        };
        let alone = doubtful
            .iter()
            .take(MOST_TRIED_ALONE)
            .map(std::slice::from_ref);
        let mut unused = Vec::new();
        for more in alone.chain((doubtful.len() > 1).then_some(&doubtful[..])) {
            let without = [&unused[..], more].concat();
            let Ok(compiled) = compile_without(&self.kernel.program, &self.target, &without) else {
                continue;
            };
            let before = std::mem::replace(&mut self.compiled, compiled);
            match self.score(&jobs) {
                Some(score) if score < best => (best, unused) = (score, without),
                _ => self.compiled = before,
            }
        }
        self
    }

    /// A job for each operation on messages, or for the first on numbers, which take longer.
    fn trials(&self) -> Vec<Job> {
        let job = |operation| {
            let input = Message::About(MESSAGE_BYTES);
            Job::new(
                &self.kernel,
                Request {
                    input,
                    operation,
                    ..Request::default()
                },
            )
            .ok()
        };
        match self.kernel.sample() {
            Some(_) => Vec::from_iter(job(None)),
            None => operations(&self.kernel.program)
                .filter_map(|entry| job(Some(entry.name.clone())))
                .collect(),
        }
    }

    /// The logarithm of the product of the jobs' cycles.
    fn score(&self, jobs: &[Job]) -> Option<f64> {
        jobs.iter()
            .map(|job| Some((self.run(job).ok()?.message.cycles as f64).ln()))
            .sum()
    }
}
