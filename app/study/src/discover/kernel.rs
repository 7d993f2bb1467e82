//! One kernel of the workload: its profile, and its cycles with new instructions.

use std::sync::Arc;

use cyclesmith_compiler::{Placed, Restraint, compile_with, dataflow};
use cyclesmith_search::Profile;

use super::work::{Run, Work};
use crate::Error;
use crate::sim::{self, Build, Job, Kernel, Target};
use crate::sort::distinct;
use crate::try_extension::uses::Counts;

pub(super) struct KernelWork {
    /// As it is with no new instruction, and what the compiler held back from there.
    kernel: Arc<Kernel>,
    restraint: Restraint,
    job: Job,
    name: String,
    base: Run,
}

fn run(build: &Build, job: &Job, first: usize) -> Result<(Run, Counts), Error> {
    let mut counts = Counts::default();
    let counters = build.watch(&build.target, job, &mut counts)?.message;
    let (code, runs) = (&build.compiled.instructions, |placed: &Placed| {
        counts.at(placed.address)
    });
    let exposed = |is: fn(&&Placed) -> bool| code.iter().filter(is).map(runs).sum();
    let straight = code.chunk_by(|a, b| runs(a) == runs(b));
    let hot = straight.max_by_key(|part| part.len() as u64 * runs(&part[0]));
    let text = |placed: &Placed| {
        build
            .target
            .format(placed.instruction, &placed.fields, placed.address)
    };
    let run = Run {
        cycles: counters.cycles,
        instructions: counters.instructions,
        uses: counts.uses(build, first),
        exposure: [
            exposed(|each| each.secret_address),
            exposed(|each| each.secret_branch),
        ],
        hot_code: hot.into_iter().flatten().map(text).collect(),
    };
    Ok((run, counts))
}

pub(super) fn profile(
    kernel: &Arc<Kernel>,
    target: &Target,
    request: &sim::Request,
) -> Result<(Box<dyn Work>, Profile), Error> {
    let build = Build::compile(kernel.clone(), target)?;
    let job = Job::new(&build.kernel, request.clone())?;
    let (base, counts) = run(&build, &job, usize::MAX)?;
    let profile = Profile {
        flow: dataflow(&build.kernel.program, target, &build.compiled, &|address| {
            counts.at(address)
        })?,
        cycles: base.cycles,
    };
    let work = KernelWork {
        name: kernel.subject.label(),
        kernel: build.kernel.for_job(&job),
        restraint: build.compiled.restraint,
        job,
        base,
    };
    Ok((Box::new(work), profile))
}

impl Work for KernelWork {
    fn name(&self) -> &str {
        &self.name
    }

    fn base(&self) -> &Run {
        &self.base
    }

    /// It compiles once, where a run also tries other variants and less use of each instruction.
    fn sample(&self, target: &Target, _: usize) -> Result<(u64, Vec<usize>), Error> {
        let compiled = compile_with(&self.kernel.program, target, self.restraint.clone());
        let build = Build {
            compiled: compiled.map_err(Error::DoesNotFit)?,
            target: target.clone(),
            kernel: self.kernel.clone(),
        };
        let entry = build.compiled.entry(&self.job.operation);
        let code = Vec::from_iter(entry.into_iter().flat_map(|entry| entry.code()));
        let own = (build.compiled.instructions.iter())
            .filter(|placed| code.iter().any(|part| part.contains(&placed.address)));
        let used = distinct(own.map(|placed| placed.instruction).collect());
        Ok((build.run(&self.job)?.message.cycles, used))
    }

    fn run(&self, target: &Target, first: usize) -> Result<Run, Error> {
        Ok(run(&Build::new(&self.kernel.subject, target)?, &self.job, first)?.0)
    }
}
