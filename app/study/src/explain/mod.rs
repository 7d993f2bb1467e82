//! Why a kernel takes the cycles that it does. `docs/processors/explain.md` defines each figure.

mod bottlenecks;
mod functions;
mod leaks;
mod loops;
mod pipeline;
mod profile;
mod program;
mod rows;
mod setup;
mod sites;
mod summary;
mod trace;
mod values;

pub use cyclesmith_compiler::Class;
use cyclesmith_report::pipeline::Pipeline;
use cyclesmith_target::machine::Model;

pub use self::bottlenecks::{Bottleneck, Bottlenecks, Effect, LimitedBy, bottlenecks};
pub use self::functions::FunctionProfile;
pub use self::leaks::{Channel, Leak};
pub use self::loops::HotLoop;
pub use self::pipeline::Window;
pub use self::profile::{LineProfile, Profile, Spent, profile};
pub use self::program::explain_program;
pub use self::rows::Row;
pub use self::setup::{SetupShare, setup_shares};
pub use self::sites::{Line, Site, Sites};
pub use self::trace::{MAX_TRACE, Position, Traced};
pub use self::values::ValuePrediction;
use crate::Error;
use crate::sim::{self, Build, Job};

pub struct Explanation {
    /// What `sim` would report.
    pub run: sim::Row,
    /// Two or three sentences: what limits the kernel, and what lifting that would gain.
    pub summary: String,
    pub limit: LimitedBy,
    pub bottlenecks: Bottlenecks,
    pub profile: Profile,
    pub setup_shares: Vec<SetupShare>,
    /// An ELF program has no source, key setup or secrets, and its functions have only their own cycles.
    pub is_program: bool,
    /// Whether the kernel marks anything `secret`, without which no leak can be found.
    pub has_secrets: bool,
    pub leaks: Vec<Leak>,
    /// If a window was asked for.
    pub pipeline: Option<Pipeline>,
}

pub fn explain(build: &Build, job: &Job, window: Option<Window>) -> Result<Explanation, Error> {
    if job.input.is_empty() {
        return Err(Error::Usage(
            "an empty message leaves nothing to explain".into(),
        ));
    }
    if build.target.machine().model == Model::Vliw {
        return Err(Error::Usage(format!(
            "`{}` is a VLIW, whose code can't run with its limits lifted: `compile` shows each loop's cycles, and `sweep` compares designs",
            build.target.machine().name
        )));
    }
    let run = build.row(job, &build.run(job)?);
    let bottlenecks = bottlenecks(build, job)?;
    let profile = profile(build, job)?;
    let (limit, summary) =
        summary::opening(&(build, job), &job.operation, &run, &bottlenecks, &profile)?;
    let rerun = |watcher: &mut dyn sim::Watcher| build.watch(&build.target, job, watcher).map(drop);
    Ok(Explanation {
        pipeline: (window.map(|window| profile.pipeline(window, &rerun))).transpose()?,
        summary,
        limit,
        is_program: false,
        setup_shares: setup_shares(build, job)?,
        has_secrets: build
            .kernel
            .program
            .regions
            .iter()
            .any(|region| region.secret),
        leaks: leaks::leaks(build, &profile.sites),
        run,
        bottlenecks,
        profile,
    })
}
