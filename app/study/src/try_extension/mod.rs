//! `try`: what an extension gains. It runs each algorithm or program on each machine, without it and with it.

mod charges;
mod program;
pub(crate) mod program_row;
mod speedup;
pub(crate) mod uses;

use std::ffi::{OsStr, OsString};
use std::path::Path;

use cyclesmith_catalog::{self as catalog, Kind};
use cyclesmith_hardware::coprocessor::Host;
use cyclesmith_registry::{self as registry, Algorithm, Family};
pub use cyclesmith_target::Basis;
use cyclesmith_target::{Extension, Target};
use serde::Serialize;

pub use self::charges::Charge;
pub use self::program::{Cost, Gain, Line, Listing, ProgramTrial, Uses};
use self::speedup::Contest;
pub(crate) use self::speedup::geometric_mean;
pub use self::speedup::{Details, Speedup};
use crate::run::{Invocation, Program};
use crate::sim::{self, RealCore, Subject, TargetNames};
use crate::synth::Estimate;
use crate::{Error, parallel};

/// One mode and size of each cipher, and then one of each kind of hash, where it has a kernel.
pub(crate) fn usual() -> Vec<&'static OsStr> {
    let chosen = registry::all().iter().filter(|algorithm| {
        let has_kernel = catalog::find(Kind::Kernel, &algorithm.name).is_some();
        algorithm.representative && algorithm.is_symmetric() && has_kernel
    });
    let place = |algorithm: &'static Algorithm| {
        let is_hash = matches!(algorithm.family, Family::Digest(_));
        (is_hash, OsStr::new(&algorithm.name))
    };
    let ordered = std::collections::BTreeSet::from_iter(chosen.map(place));
    ordered.into_iter().map(|(_, name)| name).collect()
}

pub struct Request<'a> {
    /// `[BASE+]EXTENSION+...`.
    pub extension: &'a OsStr,
    /// Each one's instruction set is what the extension lies over.
    pub targets: &'a [TargetNames<'a>],
    /// Algorithms or kernel files. With none and no program, the usual ones are tried.
    pub algorithms: &'a [OsString],
    /// For each target, the programs.
    pub programs: &'a [Vec<Invocation<'a>>],
    /// Each program's standard input.
    pub input: &'a [u8],
    /// Each is set in every kernel that has it, the baseline too.
    pub parameters: &'a [(String, i128)],
    /// What runs without the extension, in place of each algorithm itself.
    pub baseline: Option<Subject>,
    pub job: sim::Request,
    /// Whether to run each kernel on the core's RTL too, and a checkout of that.
    pub rtl: bool,
    pub rtl_dir: Option<&'a Path>,
    pub synthesise: bool,
}

/// What one machine makes of the extension.
pub struct Outcome {
    /// One for each algorithm and each program, and then their mean.
    pub speedups: Vec<Speedup>,
    pub charges: Vec<Charge>,
    /// If they were asked for. The speedups are worth having even if there can be no gates.
    pub gates: Option<Result<Estimate, Error>>,
}

/// A speedup beside its price: the slowest instruction's latency and delay, and the area of them all as one unit.
#[derive(Serialize)]
pub struct Row<'a> {
    #[serde(flatten)]
    speedup: &'a Speedup,
    delay_ns: Option<f64>,
    area_mm2: Option<f64>,
    area_kge: Option<f64>,
    latency: Option<u32>,
    #[serde(flatten)]
    details: &'a Details,
}

impl Outcome {
    pub fn rows<'a>(&'a self) -> Vec<Row<'a>> {
        let gates = self.gates.as_ref().and_then(|gates| gates.as_ref().ok());
        let area = gates.and_then(Estimate::area);
        let row = |speedup: &'a Speedup| Row {
            speedup,
            details: &speedup.details,
            latency: self.charges.iter().map(|charge| charge.latency).max(),
            delay_ns: gates.and_then(Estimate::slowest_ns),
            area_mm2: area.map(|area| area.mm2),
            area_kge: area.and_then(|area| area.kge),
        };
        self.speedups.iter().map(row).collect()
    }
}

/// A machine without an extension and with it, and the extension.
type Laid = ([Target; 2], Extension);

impl Request<'_> {
    /// With the extension in it, if the RTL was asked for.
    fn core(
        &self,
        whole: &Target,
        begin: &dyn Fn(&'static str),
    ) -> Result<Option<RealCore>, Error> {
        if !self.rtl {
            return Ok(None);
        }
        if whole.has_custom() {
            Host::of(whole)?;
        }
        begin("building the core");
        RealCore::build(whole, self.rtl_dir).map(Some)
    }

    /// An outcome for each target. `begin` is told of each stage of the work.
    pub fn run(&self, begin: &dyn Fn(&'static str)) -> Result<Vec<Outcome>, Error> {
        let names: Vec<&OsStr> = match self.algorithms {
            [] if self.programs.iter().all(Vec::is_empty) => usual(),
            names => names.iter().map(OsString::as_os_str).collect(),
        };
        let mut laid = Vec::new();
        let mut speedups = vec![Vec::new(); self.targets.len()];
        if !names.is_empty() {
            (laid, speedups) = self.kernels(&names, begin)?;
        }
        for (number, (programs, rows)) in self.programs.iter().zip(&mut speedups).enumerate() {
            for invocation in programs {
                begin("simulating");
                let trial =
                    ProgramTrial::new(Program::for_rewriting(invocation.clone())?, self.input)?;
                let extension = trial.extension(self.extension)?;
                let targets = extension.targets(trial.base().machine())?;
                let core = self.core(&targets[1], begin)?;
                begin("simulating");
                rows.push(program_row::row(
                    &trial,
                    (&targets[1], extension.first()),
                    core.as_ref(),
                )?);
                // With no kernel, the price is that over the first program's instruction set.
                if laid.len() == number {
                    laid.push((targets, extension));
                }
            }
        }
        for rows in &mut speedups {
            rows.push(speedup::mean(rows));
        }
        let outcome = |(speedups, (targets, extension)): (_, &([_; 2], Extension))| Outcome {
            speedups,
            charges: charges::charges(extension, &targets[1]),
            gates: self.synthesise.then(|| {
                begin("synthesising");
                Estimate::of(extension, targets)
            }),
        };
        Ok(speedups.into_iter().zip(&laid).map(outcome).collect())
    }

    /// For each target, the extension over its instruction set, and a row for each kernel.
    fn kernels(
        &self,
        names: &[&OsStr],
        begin: &dyn Fn(&'static str),
    ) -> Result<(Vec<Laid>, Vec<Vec<Speedup>>), Error> {
        let laid = parallel::map(self.targets, |target| {
            let machine = target.machine()?;
            let extension = Extension::load(self.extension, target.isa, Some(&machine))?;
            Ok((extension.targets(&machine)?, extension))
        })?;
        let subjects: Vec<Subject> = names.iter().map(Subject::find).collect::<Result<_, _>>()?;
        // One at a time, since each build takes every processor.
        let cores = laid.iter().map(|([_, whole], _)| self.core(whole, begin));
        let cores: Vec<_> = cores.collect::<Result<_, _>>()?;
        begin("simulating");
        let contests = Vec::from_iter(laid.iter().zip(&cores));
        let speedups = parallel::map(&contests, |((targets, extension), core)| {
            let contest = Contest {
                core: core.as_ref(),
                request: self,
                targets,
                first: extension.first(),
            };
            contest.speedups(&subjects)
        })?;
        Ok((laid, speedups))
    }
}
