//! One kernel of the workload: its profile, and its cycles with new instructions.

use std::ffi::OsStr;
use std::sync::Arc;

use cyclesmith_compiler::{Placed, Restraint, compile_with, dataflow};
use cyclesmith_search::Profile;

use super::Request;
use super::work::{Run, Work};
use crate::Error;
use crate::sim::{Build, Counters, Job, Kernel, Target};
use crate::sort::distinct;
use crate::try_extension::uses::Counts;

struct KernelWork<'a> {
    /// As it is with no new instruction, and what the compiler held back from there.
    kernel: Arc<Kernel>,
    restraint: Restraint,
    base: Target,
    isa: Option<&'a OsStr>,
    job: Job,
    name: String,
    before: Watched,
}

/// A checked run, with how often each instruction ran.
struct Watched {
    counters: Counters,
    counts: Counts,
    /// How many addresses a secret decided, and how many branches.
    exposure: [u64; 2],
    hot_code: Vec<String>,
}

fn watch(build: &Build, job: &Job) -> Result<Watched, Error> {
    let mut counts = Counts::default();
    let counters = build.watch(&build.target, job, &mut counts)?.message;
    let (code, runs) = (&build.compiled.instructions, |placed: &Placed| {
        counts.at(placed.address)
    });
    let exposed = |is: fn(&&Placed) -> bool| code.iter().filter(is).map(runs).sum();
    let straight = code.chunk_by(|a, b| runs(a) == runs(b));
    let hot = straight.max_by_key(|part| part.len() as u64 * runs(&part[0]));
    let text =
        |placed: &Placed| (build.target).format(placed.instruction, &placed.fields, placed.address);
    Ok(Watched {
        counters,
        exposure: [
            exposed(|each| each.secret_address),
            exposed(|each| each.secret_branch),
        ],
        hot_code: hot.into_iter().flatten().map(text).collect(),
        counts,
    })
}

pub(super) fn profile<'a>(
    kernel: &Arc<Kernel>,
    base: &Target,
    request: &Request<'a>,
) -> Result<(Box<dyn Work + 'a>, Profile), Error> {
    let build = Build::compile(kernel.clone(), base)?;
    let job = Job::new(&build.kernel, request.job.clone())?;
    let before = watch(&build, &job)?;
    let runs = |address| before.counts.at(address);
    let profile = Profile {
        flow: dataflow(&build.kernel.program, base, &build.compiled, &runs)?,
        cycles: before.counters.cycles,
    };
    let work = KernelWork {
        name: kernel.subject.label(),
        kernel: build.kernel.for_job(&job),
        restraint: build.compiled.restraint.clone(),
        base: build.target,
        isa: request.target.isa,
        job,
        before,
    };
    Ok((Box::new(work), profile))
}

impl Work for KernelWork<'_> {
    fn name(&self) -> &str {
        &self.name
    }

    fn conditions(&self) -> String {
        let job = &self.job;
        let sizes = [
            (Some(job.bytes()), "bytes"),
            (job.ad_bytes(), "bytes of associated data"),
        ];
        let sizes = (sizes.into_iter()).filter_map(|(count, unit)| {
            Some(format!(", {} {unit}", count.filter(|&count| count > 0)?))
        });
        let warm = job.warm.then(|| ", warm".to_owned());
        job.operation.clone() + &String::from_iter(sizes.chain(warm))
    }

    fn base(&self) -> &Target {
        &self.base
    }

    fn isa(&self) -> Option<&OsStr> {
        self.isa
    }

    fn cycles(&self) -> u64 {
        self.before.counters.cycles
    }

    /// It compiles once, where a run also tries other variants and less use of each instruction.
    fn sample(&self, target: &Target, _: usize) -> Result<(u64, Vec<usize>), Error> {
        let compiled = compile_with(&self.kernel.program, target, self.restraint.clone());
        let build = Build {
            compiled: compiled.map_err(Error::DoesNotFit)?.into(),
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
        let build = Build::new(&self.kernel.subject, target)?;
        let (before, after) = (&self.before, watch(&build, &self.job)?);
        Ok(Run {
            speedup: self.cycles() as f64 / after.counters.cycles as f64,
            program_speedup: None,
            instructions: after.counters.instructions,
            uses: after.counts.uses(&build, first),
            exposes_more: (after.exposure.iter().zip(before.exposure))
                .any(|(&after, before)| after > before),
            hot_code: [before.hot_code.clone(), after.hot_code],
        })
    }
}
