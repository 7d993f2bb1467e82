//! The PAX cores that the public-key studies compare, and checked runs on them.

use std::sync::Arc;

use cyclesmith_study::Error;
use cyclesmith_study::memo::Memo;
use cyclesmith_study::sim::{self, Build, Job, Kernel, Request, Subject};

pub(super) const RSA: &str = "rsa1024";
pub(super) const ECDH: &str = "ecdh-b163";

/// The machine `pax`, with some of its keys set.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(super) struct Core {
    word_bits: u32,
    /// Its issue width, memory pipes and multipliers.
    shape: [u32; 3],
    two_results: bool,
    other: Option<&'static str>,
}

impl Core {
    pub(super) fn single_issue(word_bits: u32) -> Self {
        Self {
            word_bits,
            ..Self::wide([1, 1, 1], false)
        }
    }

    pub(super) fn wide(shape: [u32; 3], two_results: bool) -> Self {
        Self {
            word_bits: 32,
            shape,
            two_results,
            other: None,
        }
    }

    pub(super) fn with(self, setting: &'static str) -> Self {
        let other = Some(setting);
        Self { other, ..self }
    }

    fn settings(&self) -> Vec<String> {
        let [width, pipes, multipliers] = self.shape;
        let mut settings = vec![
            format!("issue_width={width}"),
            format!("units.memory.count={pipes}"),
            format!("units.multiplier.count={multipliers}"),
            format!("fuse_multiplies={}", self.two_results),
        ];
        settings.extend(self.other.map(String::from));
        settings
    }
}

type Shared<T> = Result<Arc<T>, Error>;

/// Loads, compiles and interprets nothing twice.
#[derive(Default)]
pub(super) struct Runs {
    kernels: Memo<(String, u32), Shared<Kernel>>,
    builds: Memo<(String, Core), Shared<Build>>,
    jobs: Memo<(String, String), Shared<Job>>,
}

impl Runs {
    pub(super) fn prepare(
        &self,
        algorithm: &str,
        operation: &str,
        core: &Core,
    ) -> Result<(Arc<Build>, Arc<Job>), Error> {
        let build = self.builds.get((algorithm.into(), core.clone()), || {
            let isa = format!("pax{}", core.word_bits);
            let target = sim::target("pax", Some(&isa), &core.settings())?;
            let load = || Kernel::load(&Subject::find(algorithm)?, &target);
            let kernel = self.kernels.get((algorithm.into(), core.word_bits), load)?;
            Build::compile(kernel, &target).map(Arc::new)
        })?;
        let job = self.jobs.get((algorithm.into(), operation.into()), || {
            let request = Request {
                operation: Some(operation.into()),
                ..Request::default()
            };
            Job::new(&build.kernel, request).map(Arc::new)
        })?;
        Ok((build, job))
    }

    pub(super) fn cycles(
        &self,
        algorithm: &str,
        operation: &str,
        core: &Core,
    ) -> Result<f64, Error> {
        let (build, job) = self.prepare(algorithm, operation, core)?;
        Ok(build.run(&job)?.message.cycles as f64)
    }
}
