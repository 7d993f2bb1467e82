//! Why a kernel takes the cycles that it does. `docs/explain.md` defines each figure.

mod bottlenecks;
mod functions;
mod profile;
mod program;
mod rows;
mod setup;
mod sites;
mod summary;
mod values;

pub use cyclesmith_compiler::Class;
pub use cyclesmith_sim::Timing;

pub use self::bottlenecks::{Bottleneck, Bottlenecks, Effect, bottlenecks};
pub use self::functions::FunctionProfile;
pub use self::profile::{LineProfile, MAX_TRACE, Profile, Spent, Traced, profile};
pub use self::program::explain_program;
pub use self::rows::Row;
pub use self::setup::{SetupShare, setup_shares};
pub use self::sites::{Leak, Line, Site, Sites};
pub use self::values::ValuePrediction;
use crate::Error;
use crate::lab::{self, Build, Job};

pub struct Explanation {
    /// What `sim` would report.
    pub run: lab::Row,
    /// Two or three sentences: what limits the kernel, and what lifting that would gain.
    pub summary: String,
    /// The name of a [`Bottleneck`], or `dependences`.
    pub limit: &'static str,
    pub bottlenecks: Bottlenecks,
    pub profile: Profile,
    pub setup_shares: Vec<SetupShare>,
    /// An ELF program has no source, key setup or secrets, and its functions have only their own cycles.
    pub is_program: bool,
    /// Whether the kernel marks anything `secret`, without which no leak can be found.
    pub has_secrets: bool,
    pub leaks: Vec<Leak>,
}

pub fn explain(build: &Build, job: &Job) -> Result<Explanation, Error> {
    if job.input.is_empty() {
        return Err(Error::Usage(
            "an empty message leaves nothing to explain".into(),
        ));
    }
    let run = build.row(job, &build.run(job)?);
    let bottlenecks = bottlenecks(build, job)?;
    let profile = profile(build, job)?;
    Ok(Explanation {
        summary: summary::summary(&(build, job), &job.operation, &run, &bottlenecks, &profile)?,
        limit: bottlenecks.limit(),
        is_program: false,
        setup_shares: setup_shares(build, job)?,
        has_secrets: build
            .kernel
            .program
            .regions
            .iter()
            .any(|region| region.secret),
        leaks: profile.sites.leaks(),
        run,
        bottlenecks,
        profile,
    })
}
