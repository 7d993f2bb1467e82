//! Runs on a real core's RTL, in step with the simulator.

use std::path::Path;

use cyclesmith_hardware::Coprocessor;
use cyclesmith_hardware::cores::{Bench, Core, Lockstep, StandIn};
use cyclesmith_sim::Simulator;
use cyclesmith_target::Target;

use super::{Build, Job, Run};
use crate::Error;

/// A built core.
pub struct RealCore(Bench);

impl RealCore {
    /// The core that the target's machine names, from `checkout` or else from its package. One
    /// that has CV-X-IF gets a coprocessor for any custom instructions, and runs code without them too.
    pub fn build(target: &Target, checkout: Option<&Path>) -> Result<Self, Error> {
        let core = Core::of(target, checkout)?;
        if core.kind.host().is_none() || !target.has_custom() {
            return Ok(RealCore(Bench::build(&core)?));
        }
        let coprocessor = Coprocessor::of(target)?;
        let (ports, sources) = (coprocessor.read_ports(), coprocessor.sources());
        Ok(RealCore(Bench::with_coprocessor(&core, ports, &sources)?))
    }

    /// Gives `work` a simulator whose counters have the RTL's cycles too.
    pub(crate) fn beside<T>(
        &self,
        target: &Target,
        work: impl FnOnce(Simulator) -> Result<T, Error>,
    ) -> Result<(T, Option<StandIn>), Error> {
        let mut lockstep = Lockstep::new(&self.0)?;
        let outcome = work(Simulator::timed(target)?.shadowed_by(&mut lockstep));
        match lockstep.failure {
            Some(failure) => Err(failure.into()),
            None => Ok((outcome?, lockstep.stand_in)),
        }
    }
}

impl Build {
    /// Like [`run`](Self::run). The core must have every instruction that the code runs.
    pub fn run_on_core(&self, core: &RealCore, job: &Job) -> Result<Run, Error> {
        match core.beside(&self.target, |mut simulator| {
            self.run_in(&mut simulator, job, &mut ())
        })? {
            (run, None) => Ok(run),
            (_, Some(StandIn { first, .. })) => Err(Error::Usage(format!(
                "the RTL of `{}` traps on {first}, so it can't run this code",
                self.target.machine().name
            ))),
        }
    }
}
