//! `try`: what an extension gains. It runs each algorithm on one machine, without it and with it.

use std::cmp::Reverse;
use std::collections::BTreeMap;

use cyclesmith_catalog::{self as catalog, Kind};
use cyclesmith_sim::{Observer, Retired, Timing};
use cyclesmith_target::{Basis, Extension, delay};
use rayon::prelude::*;
use serde::Serialize;

use crate::Error;
use crate::sim::{Build, Job, Kernel, Machine, Message, Request, Subject, Target, Watcher};

/// One of each family of ciphers and hashes.
const USUAL: [&str; 16] = [
    "aes-128-cbc",
    "aes-128-gcm",
    "bf-cbc",
    "chacha20",
    "des-ede3-cbc",
    "idea-cbc",
    "mars-cbc",
    "rc4",
    "rc5-cbc",
    "rc6-cbc",
    "serpent-cbc",
    "twofish-cbc",
    "md5",
    "sha1",
    "sha256",
    "sha512",
];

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
    /// What decided the latency, in words.
    pub basis: &'static str,
    pub estimated_delay_in_adders: f64,
}

fn charges(extension: &Extension, target: &Target) -> Vec<Charge> {
    let charge = |(index, instruction)| Charge {
        instruction: extension.label(instruction),
        unit: target.unit(index).into(),
        latency: target.charged_latency(index),
        basis: match target.costs()[index].basis {
            Basis::Mnemonic => "the machine's [latencies]",
            Basis::Clause => "its clause",
            Basis::Unit => "its unit",
            Basis::Meaning => "its meaning",
        },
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
        let mut sites = BTreeMap::<&str, BTreeMap<(&str, usize), u64>>::new();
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
                *sites.entry(mnemonic).or_default().entry(line).or_default() += count;
            }
        }
        let total = sites.values().flat_map(BTreeMap::values).sum();
        let mut sites = Vec::from_iter(sites);
        sites.sort_by_key(|(_, lines)| Reverse(lines.values().sum::<u64>()));
        let described = sites.into_iter().map(|(mnemonic, lines)| {
            let files = Vec::from_iter(lines.into_keys());
            let files = files.chunk_by(|a, b| a.0 == b.0).map(|lines| {
                let numbers = Vec::from_iter(lines.iter().map(|(_, line)| line.to_string()));
                format!("{}:{}", lines[0].0, numbers.join(","))
            });
            format!("{mnemonic} at {}", Vec::from_iter(files).join(" "))
        });
        (total, Vec::from_iter(described).join("; "))
    }
}

/// The algorithms that are tried when none is named.
pub fn usual_algorithms() -> Vec<String> {
    let built_in = |name: &&str| catalog::find(Kind::Kernel, name).is_some();
    USUAL
        .into_iter()
        .filter(built_in)
        .map(String::from)
        .collect()
}

/// The code for `target`, or why the kernel doesn't fit it.
fn build(subject: &Subject, target: &Target) -> Result<Result<Build, String>, Error> {
    let kernel = Kernel::load(subject, target)?;
    match cyclesmith_compiler::compile(&kernel.program, target) {
        Ok(compiled) => Build::check(kernel, target, compiled).map(Ok),
        Err(error) => Ok(Err(error.message().to_owned())),
    }
}

fn measure(
    subject: &Subject,
    [beneath, whole]: &[Target; 2],
    first: usize,
    bytes: u64,
    row: Speedup,
) -> Result<Speedup, Error> {
    let (before, after) = match (build(subject, beneath)?, build(subject, whole)?) {
        (Ok(before), Ok(after)) => (before, after),
        (Err(note), _) | (_, Err(note)) => {
            return Ok(Speedup {
                note: Some(note),
                ..row
            });
        }
    };
    // One job serves both, so a variant that gives other bytes is an error.
    let job = Job::new(
        &before.kernel,
        Request {
            input: Message::About(bytes),
            ..Request::default()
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

/// A row for each algorithm or kernel file, on a message of about `bytes`, and then their mean;
/// and what each instruction was charged.
pub fn speedups(
    extension: &Extension,
    machine: &Machine,
    algorithms: &[String],
    bytes: u64,
) -> Result<(Vec<Speedup>, Vec<Charge>), Error> {
    let targets = extension.targets(machine)?;
    let subjects = algorithms.iter().map(|name| Subject::find(name));
    let subjects: Vec<Subject> = subjects.collect::<Result<_, _>>()?;
    let row = |algorithm: String| Speedup {
        algorithm,
        machine: machine.name.clone(),
        base_isa: targets[0].isa_name().into(),
        isa: targets[1].isa_name().into(),
        ..Speedup::default()
    };
    let mut rows = (subjects.par_iter())
        .map(|subject| {
            measure(
                subject,
                &targets,
                extension.first(),
                bytes,
                row(subject.label()),
            )
        })
        .collect::<Result<Vec<Speedup>, Error>>()?;
    let logarithms: Vec<f64> = rows
        .iter()
        .filter_map(|row| Some(row.speedup?.ln()))
        .collect();
    let mean = logarithms.iter().sum::<f64>() / logarithms.len() as f64;
    rows.push(Speedup {
        speedup: (!logarithms.is_empty()).then(|| mean.exp()),
        ..row("geometric mean".into())
    });
    Ok((rows, charges(extension, &targets[1])))
}
