//! One kernel of the workload: its profile, and its cycles with new instructions.

use std::sync::Arc;

use cyclesmith_compiler::{Compiled, Restraint, compile_with, dataflow};
use cyclesmith_search::Profile;

use crate::Error;
use crate::sim::{self, Build, Job, Kernel, Target};
use crate::try_extension::uses::{Counts, Use};

pub(super) struct KernelWork {
    /// As it is with no new instruction, and what the compiler held back from there.
    kernel: Arc<Kernel>,
    restraint: Restraint,
    job: Job,
    pub name: String,
    pub base_cycles: u64,
    base_exposure: [u64; 2],
}

/// A checked run, as `try` makes it.
pub(super) struct Run {
    pub cycles: u64,
    pub instructions: u64,
    pub uses: Vec<Use>,
    /// Whether it has more branches or addresses that a secret decides than it had.
    pub exposes_more: bool,
}

/// How many addresses a secret decided in a run, and how many branches.
fn exposure(compiled: &Compiled, counts: &Counts) -> [u64; 2] {
    let each = compiled.instructions.iter().map(|placed| {
        [placed.secret_address, placed.secret_branch]
            .map(|is| u64::from(is) * counts.at(placed.address))
    });
    each.fold([0; 2], |sum, each| [sum[0] + each[0], sum[1] + each[1]])
}

impl KernelWork {
    pub(super) fn new(
        kernel: &Arc<Kernel>,
        target: &Target,
        request: &sim::Request,
    ) -> Result<(Self, Profile), Error> {
        let base = Build::compile(kernel.clone(), target)?;
        let (job, mut counts) = (Job::new(&base.kernel, request.clone())?, Counts::default());
        let cycles = base.watch(target, &job, &mut counts)?.message.cycles;
        let flow = dataflow(&base.kernel.program, target, &base.compiled, &|address| {
            counts.at(address)
        })?;
        let work = KernelWork {
            name: kernel.subject.label(),
            base_cycles: cycles,
            base_exposure: exposure(&base.compiled, &counts),
            kernel: base.kernel.for_job(&job),
            restraint: base.compiled.restraint,
            job,
        };
        Ok((work, Profile { flow, cycles }))
    }

    /// Its cycles from one compilation, and the instructions that its operation then has. That is
    /// no faster than [`Self::run`], which also tries other variants and less use of each instruction.
    pub(super) fn sample(&self, target: &Target) -> Result<(u64, Vec<usize>), Error> {
        let (kernel, restraint) = (self.kernel.clone(), self.restraint.clone());
        let build = Build {
            compiled: compile_with(&kernel.program, target, restraint)
                .map_err(Error::DoesNotFit)?,
            target: target.clone(),
            kernel,
        };
        let code = Vec::from_iter(
            build
                .compiled
                .entry(&self.job.operation)
                .into_iter()
                .flat_map(|entry| entry.code()),
        );
        let own = (build.compiled.instructions.iter())
            .filter(|placed| code.iter().any(|part| part.contains(&placed.address)));
        let used = crate::sort::distinct(own.map(|placed| placed.instruction).collect());
        Ok((build.run(&self.job)?.message.cycles, used))
    }

    /// The new instructions are those from number `first`.
    pub(super) fn run(&self, target: &Target, first: usize) -> Result<Run, Error> {
        let (build, mut counts) = (Build::new(&self.kernel.subject, target)?, Counts::default());
        let run = build.watch(target, &self.job, &mut counts)?.message;
        let mut exposures = exposure(&build.compiled, &counts)
            .into_iter()
            .zip(self.base_exposure);
        Ok(Run {
            cycles: run.cycles,
            instructions: run.instructions,
            uses: counts.uses(&build, first),
            exposes_more: exposures.any(|(after, before)| after > before),
        })
    }
}
