//! `try`: what an extension gains. It runs each algorithm on one machine, without it and with it.

use std::collections::BTreeMap;
use std::ffi::{OsStr, OsString};

use cyclesmith_catalog::{self as catalog, Kind};
use cyclesmith_registry::{self as registry, Algorithm, Family};
use cyclesmith_sim::{Observer, Retired, Timing};
pub use cyclesmith_target::Basis;
use cyclesmith_target::{Extension, delay};
use serde::Serialize;

use crate::sim::{self, Build, Job, Message, Subject, Target, TargetNames, Watcher};
use crate::sort::{distinct, sorted_by};
use crate::synth::{self, Cost};
use crate::{Error, parallel};

/// One mode and size of each cipher, and then one of each kind of hash, where it has a kernel.
fn usual() -> Vec<&'static OsStr> {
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
    /// Its instruction set is what the extension lies over.
    pub target: TargetNames<'a>,
    /// Algorithms or kernel files. With none, the usual ones are tried.
    pub algorithms: &'a [OsString],
    /// About the length of each message.
    pub bytes: u64,
    pub synthesise: bool,
}

pub struct Outcome {
    pub speedups: Vec<Speedup>,
    pub charges: Vec<Charge>,
    /// If they were asked for. The speedups are worth having even if there can be no gates.
    pub gates: Option<Result<Vec<Cost>, Error>>,
}

/// A speedup beside its price: the slowest instruction's latency and delay, and the area of them all.
#[derive(Serialize)]
pub struct Row<'a> {
    #[serde(flatten)]
    speedup: &'a Speedup,
    delay_ns: Option<f64>,
    area_mm2: Option<f64>,
    area_kge: Option<f64>,
    latency: Option<u32>,
}

impl Outcome {
    pub fn rows(&self) -> Vec<Row<'_>> {
        let costs = self.gates.as_ref().and_then(|gates| gates.as_ref().ok());
        let own = (costs.and_then(|costs| costs.split_last())).map_or(&[][..], |(_adder, own)| own);
        let row = |speedup| Row {
            speedup,
            latency: self.charges.iter().map(|charge| charge.latency).max(),
            delay_ns: own.iter().map(|cost| cost.delay_ns).reduce(f64::max),
            area_mm2: own.iter().map(|cost| cost.area_mm2).reduce(|a, b| a + b),
            area_kge: (own.iter().flat_map(|cost| cost.area_kge)).reduce(|a, b| a + b),
        };
        self.speedups.iter().map(row).collect()
    }
}

impl Request<'_> {
    /// Calls `before_synthesis` when the simulations are done.
    pub fn run(&self, before_synthesis: &dyn Fn()) -> Result<Outcome, Error> {
        let machine = self.target.machine()?;
        let extension = Extension::load(self.extension, self.target.isa, Some(&machine))?;
        let targets = extension.targets(&machine)?;
        let names: Vec<&OsStr> = match self.algorithms {
            [] => usual(),
            names => names.iter().map(OsString::as_os_str).collect(),
        };
        let subjects: Vec<Subject> = names.iter().map(Subject::find).collect::<Result<_, _>>()?;
        let speedups = speedups(&subjects, &targets, extension.first(), self.bytes)?;
        let gates = self.synthesise.then(|| {
            before_synthesis();
            synth::costs(&extension, &[])
        });
        Ok(Outcome {
            speedups,
            charges: charges(&extension, &targets[1]),
            gates,
        })
    }
}

/// An algorithm's cycles, without key setup. The last row is the geometric mean of the speedups.
#[derive(Clone, Debug, Default, Serialize)]
pub struct Speedup {
    pub algorithm: String,
    pub machine: String,
    pub base_isa: String,
    pub isa: String,
    pub speedup: Option<f64>,
    pub bytes: Option<u64>,
    pub base_cycles: Option<u64>,
    pub cycles: Option<u64>,
    pub base_instructions: Option<u64>,
    pub instructions: Option<u64>,
    /// How many of those instructions were the extension's.
    pub uses: Option<u64>,
    /// Each of the extension's mnemonics that ran, with its source lines, the busiest first.
    pub used_at: Option<String>,
    /// Why there are no figures.
    pub note: Option<String>,
}

/// What the simulator charges for one of the extension's instructions.
pub struct Charge {
    pub instruction: String,
    pub unit: String,
    pub latency: u32,
    /// What decided the latency.
    pub basis: Basis,
    pub estimated_delay_in_adders: f64,
}

fn charges(extension: &Extension, target: &Target) -> Vec<Charge> {
    let charge = |(index, instruction)| Charge {
        instruction: extension.label(instruction),
        unit: target.unit(index).into(),
        latency: target.charged_latency(index),
        basis: target.costs()[index].basis,
        estimated_delay_in_adders: delay::in_adders(target.isa(), &instruction.meaning),
    };
    (extension.first()..)
        .zip(extension.instructions())
        .map(charge)
        .collect()
}

/// How often each address ran.
#[derive(Default)]
struct Counts(BTreeMap<u64, u64>);

impl Observer for Counts {
    fn retire(&mut self, record: &Retired, _: Option<&Timing>) {
        *self.0.entry(record.address).or_default() += 1;
    }
}

impl Watcher for Counts {}

impl Counts {
    /// How often the instructions from number `first` ran, and where.
    fn uses(&self, build: &Build, first: usize) -> (u64, String) {
        let mut uses = Vec::new();
        for (&address, &count) in &self.0 {
            let placed = build.compiled.instruction_at(address);
            if let Some(placed) = placed.filter(|placed| placed.instruction >= first) {
                let location = &build.compiled.origin(placed.origin).location;
                let file = location.source().name();
                let line = (
                    file.strip_prefix("kernels/").unwrap_or(file),
                    location.line(),
                );
                let mnemonic = &build.target.isa().instructions[placed.instruction].mnemonic;
                uses.push((mnemonic.as_str(), line, count));
            }
        }
        let uses = sorted_by(uses, |a, b| a.0.cmp(b.0));
        let total = |uses: &[(_, _, u64)]| uses.iter().map(|each| each.2).sum::<u64>();
        let by_mnemonic = Vec::from_iter(uses.chunk_by(|a, b| a.0 == b.0));
        let by_mnemonic = sorted_by(by_mnemonic, |a, b| total(b).cmp(&total(a)));
        let described = by_mnemonic.into_iter().map(|uses| {
            let lines = distinct(uses.iter().map(|each| each.1).collect());
            let files = lines.chunk_by(|a, b| a.0 == b.0).map(|lines| {
                let numbers = Vec::from_iter(lines.iter().map(|(_, line)| line.to_string()));
                format!("{}:{}", lines[0].0, numbers.join(","))
            });
            format!("{} at {}", uses[0].0, Vec::from_iter(files).join(" "))
        });
        (total(&uses), Vec::from_iter(described).join("; "))
    }
}

fn measure(
    subject: &Subject,
    [beneath, whole]: &[Target; 2],
    first: usize,
    bytes: u64,
    row: Speedup,
) -> Result<Speedup, Error> {
    let fitting = |target| match Build::new(subject, target) {
        Err(Error::DoesNotFit(cause)) => Ok(Err(cause)),
        build => build.map(Ok),
    };
    let (before, after) = match (fitting(beneath)?, fitting(whole)?) {
        (Ok(before), Ok(after)) => (before, after),
        (Err(cause), _) | (_, Err(cause)) => {
            let note = Some(cause.message().to_owned());
            return Ok(Speedup { note, ..row });
        }
    };
    // One job serves both, so a variant that gives other bytes is an error.
    let job = Job::new(
        &before.kernel,
        sim::Request {
            input: Message::About(bytes),
            ..sim::Request::default()
        },
    )?;
    let mut counts = Counts::default();
    let (base, run) = (
        before.run(&job)?.message,
        after.watch(whole, &job, &mut counts)?.message,
    );
    let (uses, used_at) = counts.uses(&after, first);
    Ok(Speedup {
        speedup: Some(base.cycles as f64 / run.cycles as f64),
        bytes: Some(job.bytes()),
        base_cycles: Some(base.cycles),
        cycles: Some(run.cycles),
        base_instructions: Some(base.instructions),
        instructions: Some(run.instructions),
        uses: Some(uses),
        used_at: (uses > 0).then_some(used_at),
        ..row
    })
}

/// A row for each subject, and then their mean. The extension's instructions start at number `first`.
fn speedups(
    subjects: &[Subject],
    targets: &[Target; 2],
    first: usize,
    bytes: u64,
) -> Result<Vec<Speedup>, Error> {
    let row = |algorithm: String| Speedup {
        algorithm,
        machine: targets[0].machine().name.clone(),
        base_isa: targets[0].isa_name().into(),
        isa: targets[1].isa_name().into(),
        ..Speedup::default()
    };
    let mut rows = parallel::map(subjects, |subject| {
        measure(subject, targets, first, bytes, row(subject.label()))
    })?;
    let logarithms: Vec<f64> = rows
        .iter()
        .filter_map(|row| Some(row.speedup?.ln()))
        .collect();
    let mean = logarithms.iter().sum::<f64>() / logarithms.len() as f64;
    rows.push(Speedup {
        speedup: (!logarithms.is_empty()).then(|| mean.exp()),
        ..row("geometric mean".into())
    });
    Ok(rows)
}
