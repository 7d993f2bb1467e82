//! Each algorithm's cycles on one machine, without an extension and with it.

use std::sync::Arc;

use serde::Serialize;

use super::Request;
use super::uses::{Counts, near_misses};
use crate::sim::{Build, Job, Kernel, RealCore, Subject, Target};
use crate::{Error, parallel};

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
    /// Why there are no figures, or what to know about them.
    pub note: Option<String>,
    #[serde(skip)]
    pub details: Details,
}

/// The columns that follow the price, which keeps its place for the sake of scripts.
#[derive(Clone, Debug, Default, Serialize)]
pub struct Details {
    /// The kernel that ran without the extension, if it was another.
    pub baseline: Option<String>,
    pub operation: Option<String>,
    pub ad_bytes: Option<u64>,
    pub warm: bool,
    pub base_code_bytes: Option<u64>,
    pub code_bytes: Option<u64>,
    /// The places in the operation's code that compute what one of the instructions does.
    pub sites: Option<u64>,
    /// Those where it is used. At the others it would not pay.
    pub sites_matched: Option<u64>,
    /// The commonest expressions that would be sites but for one difference, each on a line.
    pub near_misses: Option<String>,
    /// What the machine's timing rests on.
    pub evidence: &'static str,
    /// The same code on the core's own RTL, if that was asked for.
    pub rtl_speedup: Option<f64>,
    pub rtl_base_cycles: Option<u64>,
    pub rtl_cycles: Option<u64>,
    /// For a program, the functions whose cycles the first columns give, and the cycles of all of it.
    pub function: Option<String>,
    pub program_speedup: Option<f64>,
    pub program_base_cycles: Option<u64>,
    pub program_cycles: Option<u64>,
    /// Those of a program's run.
    #[serde(skip)]
    pub warnings: Vec<String>,
    /// Those that `used_at` names.
    #[serde(skip)]
    pub mnemonics: Vec<String>,
}

pub(super) struct Contest<'a> {
    pub(super) request: &'a Request<'a>,
    /// The machine without the extension, and with it.
    pub(super) targets: &'a [Target; 2],
    /// The number of the extension's first instruction.
    pub(super) first: usize,
    /// The machine's RTL, with the extension in it.
    pub(super) core: Option<&'a RealCore>,
}

/// Of the figures that there are.
pub(crate) fn geometric_mean(figures: impl Iterator<Item = Option<f64>>) -> Option<f64> {
    let logarithms = Vec::from_iter(figures.flatten().map(f64::ln));
    let mean = logarithms.iter().sum::<f64>() / logarithms.len() as f64;
    (!logarithms.is_empty()).then(|| mean.exp())
}

/// The row that follows one machine's.
pub(super) fn mean(rows: &[Speedup]) -> Speedup {
    let of = |figure: fn(&Speedup) -> Option<f64>| geometric_mean(rows.iter().map(figure));
    let first = &rows[0];
    Speedup {
        algorithm: "geometric mean".into(),
        machine: first.machine.clone(),
        base_isa: first.base_isa.clone(),
        isa: first.isa.clone(),
        speedup: of(|row| row.speedup),
        details: Details {
            warm: first.details.warm,
            evidence: first.details.evidence,
            rtl_speedup: of(|row| row.details.rtl_speedup),
            program_speedup: of(|row| row.details.program_speedup),
            ..Details::default()
        },
        ..Speedup::default()
    }
}

/// The RTL's cycles for each build. Every instruction and the output are checked on the way.
fn on_core(core: &RealCore, [before, after]: [&Build; 2], job: &Job) -> Result<(u64, u64), Error> {
    let cycles = |build: &Build| Ok(build.run_on_core(core, job)?.message.rtl_cycles);
    let (old, new) = (&before.compiled, &after.compiled);
    if old.code == new.code && old.data == new.data {
        return cycles(after).map(|both| (both, both));
    }
    parallel::both(|| cycles(before), || cycles(after))
}

impl Contest<'_> {
    /// A row for each subject.
    pub(super) fn speedups(&self, subjects: &[Subject]) -> Result<Vec<Speedup>, Error> {
        let parameters = self.request.parameters;
        let baseline = (self.request.baseline.as_ref())
            .map(|baseline| Kernel::load_with_any(baseline, parameters, &self.targets[0]))
            .transpose()?;
        let is_taken = |name: &str| baseline.iter().any(|kernel| kernel.subject.sets(name));
        let kernels = Kernel::load_each(subjects, parameters, &is_taken, &self.targets[1])?;

        parallel::map(&kernels, |kernel| {
            let row = self.row(kernel.subject.label());
            match self.measure(kernel, baseline.as_ref(), row.clone()) {
                Err(Error::DoesNotFit(cause)) => Ok(Speedup {
                    note: Some(cause.message().to_owned()),
                    ..row
                }),
                measured => measured,
            }
        })
    }

    fn row(&self, algorithm: String) -> Speedup {
        let [beneath, whole] = self.targets;
        Speedup {
            algorithm,
            machine: beneath.machine().name.clone(),
            base_isa: beneath.isa_name().into(),
            isa: whole.isa_name().into(),
            details: Details {
                warm: self.request.job.warm,
                evidence: whole.machine().evidence.name(),
                ..Details::default()
            },
            ..Speedup::default()
        }
    }

    /// Its cycles with no extension and no parameter set, if it then does the same work.
    fn usual_cycles(&self, kernel: &Kernel, job: &Job) -> Option<u64> {
        let usual = kernel.subject.without_parameters()?;
        let build = Build::new(&usual, &self.targets[0]).ok()?;
        job.suits(&build.kernel).ok()?.then_some(())?;
        Some(build.run(job).ok()?.message.cycles)
    }

    fn measure(
        &self,
        kernel: &Arc<Kernel>,
        baseline: Option<&Arc<Kernel>>,
        row: Speedup,
    ) -> Result<Speedup, Error> {
        let [beneath, whole] = self.targets;
        let itself = || Build::new(&kernel.subject, beneath);
        let before =
            baseline.map_or_else(itself, |plain| Build::compile(plain.clone(), beneath))?;
        let after = Build::compile(kernel.clone(), whole)?;
        // One job serves both, so that they do the same work.
        let job = Job::new(&before.kernel, self.request.job.clone())?;
        let unlike = |cause: &str| {
            Error::Failed(format!(
                "{} with the extension can't be compared with {} without it: {cause}",
                kernel.subject.label(),
                before.kernel.subject.label()
            ))
        };
        if !job
            .suits(kernel)
            .map_err(|error| unlike(&error.to_string()))?
        {
            return Err(unlike(
                "they must have the same key setup, and give the same bytes",
            ));
        }
        let mut counts = Counts::default();
        let base = before.run(&job)?.message;
        let run = after.watch(whole, &job, &mut counts)?.message;
        let rtl = self.core.map(|core| on_core(core, [&before, &after], &job));
        let rtl = rtl.transpose()?;
        let each = counts.uses(&after, self.first);
        let uses: u64 = each.iter().map(|each| each.count).sum();
        let places = each
            .iter()
            .map(|each| format!("{} at {}", each.mnemonic, each.places));
        let used_at = Vec::from_iter(places).join("; ");
        let mnemonics = each.into_iter().map(|each| each.mnemonic).collect();
        // Where none is used, the sites are those of the variant that was meant for them.
        let searched = if uses > 0 { &after.kernel } else { kernel };
        let sites = cyclesmith_compiler::sites(
            &searched.program,
            whole,
            &after.compiled,
            &job.operation,
            self.first,
        )?;
        // A kernel that needs the extension has no figure of its own without it.
        let own = baseline.and_then(|_| itself().and_then(|own| own.run(&job)).ok());
        let own = own.map(|own| own.message.cycles);
        let mut notes = Vec::new();
        if let Some(own) = own.filter(|&own| own < base.cycles) {
            notes.push(format!(
                "it beats the baseline even without the extension, in {own} cycles"
            ));
        }
        if let Some(usual) = self
            .usual_cycles(&before.kernel, &job)
            .filter(|&usual| usual < base.cycles)
        {
            let gain = usual as f64 / run.cycles as f64;
            notes.push(format!("without `--param` it gives the same bytes in {usual} cycles, and the speedup over that is {gain:.2}x"));
        }
        Ok(Speedup {
            speedup: Some(base.cycles as f64 / run.cycles as f64),
            bytes: Some(job.bytes()),
            base_cycles: Some(base.cycles),
            cycles: Some(run.cycles),
            base_instructions: Some(base.instructions),
            instructions: Some(run.instructions),
            uses: Some(uses),
            used_at: (uses > 0).then_some(used_at),
            note: (!notes.is_empty()).then(|| notes.join("; ")),
            details: Details {
                baseline: baseline.map(|plain| plain.subject.label()),
                operation: Some(job.operation.clone()),
                ad_bytes: job.ad_bytes(),
                base_code_bytes: Some(before.code_bytes()),
                code_bytes: Some(after.code_bytes()),
                sites: sites.as_ref().map(|sites| sites.found as u64),
                sites_matched: sites.as_ref().map(|sites| sites.matched as u64),
                near_misses: sites.and_then(|sites| near_misses(&sites, whole)),
                rtl_speedup: rtl.map(|(before, after)| before as f64 / after as f64),
                rtl_base_cycles: rtl.map(|(before, _)| before),
                rtl_cycles: rtl.map(|(_, after)| after),
                mnemonics,
                ..row.details
            },
            ..row
        })
    }
}
