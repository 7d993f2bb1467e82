//! Keeps an instruction only if the kernel is no slower for it.
//!
//! Whether it pays depends on what waits for it and on the registers left, which only a run can tell.

use std::sync::Arc;

use cyclesmith_compiler::{Restraint, compile_with};

use super::job::operations;
use super::{Build, Job, Kernel, Message, Request};

/// Long enough that the loop outweighs what comes before and after it.
const MESSAGE_BYTES: u64 = 2048;
/// With more doubtful instructions than this, the others stay or go together.
const MOST_TRIED_ALONE: usize = 6;

enum Change {
    /// The kernel as it is without the instructions, which may still have sites.
    Variant(Arc<Kernel>),
    Caution,
    Drop(usize),
}

impl Build {
    /// The fastest of this build and those that make less use of its doubtful instructions, among
    /// those in which no operation is slower than without them all.
    pub(super) fn fastest(self) -> Self {
        let (kernel, doubtful) = (self.kernel.clone(), self.compiled.doubtful.clone());
        if doubtful.is_empty() {
            return self;
        }
        let jobs = self.trials();
        let all = Restraint {
            unused: doubtful.clone(),
            is_cautious: false,
        };
        let Some((plain, limits)) = self.restrained(&kernel, all, &jobs) else {
            return self;
        };
        let score = |cycles: &[u64]| {
            let loses = cycles.iter().zip(&limits).any(|(own, limit)| own > limit);
            (
                loses,
                cycles.iter().map(|&each| each as f64).product::<f64>(),
            )
        };
        let Some(cycles) = self.cycles(&jobs) else {
            return self;
        };
        let mut best = (self, cycles);
        let causes = &kernel.program.variant_causes;
        let usual = kernel
            .without(causes, &plain.target)
            .ok()
            .filter(|_| !causes.is_empty());
        let mut changes = Vec::from_iter(usual.map(Change::Variant));
        changes.push(Change::Caution);
        if doubtful.len() > 1 {
            changes.extend(
                doubtful
                    .iter()
                    .take(MOST_TRIED_ALONE)
                    .copied()
                    .map(Change::Drop),
            );
        }
        for change in changes {
            let (mut kernel, mut restraint) =
                (best.0.kernel.clone(), best.0.compiled.restraint.clone());
            match change {
                Change::Variant(other) => kernel = other,
                Change::Caution => restraint.is_cautious = true,
                Change::Drop(instruction) => restraint.unused.push(instruction),
            }
            let other = plain.restrained(&kernel, restraint, &jobs);
            best = other
                .filter(|other| score(&other.1) < score(&best.1))
                .unwrap_or(best);
        }
        if score(&limits) < score(&best.1) {
            plain
        } else {
            best.0
        }
    }

    /// Whether its code was chosen by timing it, and so depends on every key of the machine.
    pub(crate) fn was_raced(&self) -> bool {
        !self.compiled.doubtful.is_empty()
    }

    fn restrained(
        &self,
        kernel: &Arc<Kernel>,
        restraint: Restraint,
        jobs: &[Job],
    ) -> Option<(Self, Vec<u64>)> {
        let kernel = kernel.without(&restraint.unused, &self.target).ok()?;
        let mut compiled = compile_with(&kernel.program, &self.target, restraint).ok()?;
        compiled.doubtful.clone_from(&self.compiled.doubtful);
        let build = Self {
            compiled,
            kernel,
            target: self.target.clone(),
        };
        build.cycles(jobs).map(|cycles| (build, cycles))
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

    /// Each job's cycles. A job that fails here is reported when a user runs it.
    fn cycles(&self, jobs: &[Job]) -> Option<Vec<u64>> {
        jobs.iter()
            .map(|job| Some(self.run(job).ok()?.message.cycles))
            .collect()
    }
}
