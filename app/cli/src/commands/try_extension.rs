//! `try`.

use std::ffi::OsString;

use cyclesmith_report::Table;
use cyclesmith_report::figures::{or_dash, percent, rounded};
use cyclesmith_study::sim::Subject;
use cyclesmith_study::try_extension::{Basis, Charge, Outcome, Request, Speedup};

use super::synth::{cost_columns, unit_note};
use crate::failure::Failure;
use crate::lab_arguments::{TargetsOptions, parse_parameter};
use crate::program_arguments::warn;
use crate::progress;
use crate::rows::{Format, FormatOption, print};
use crate::rtl_arguments::RtlOptions;
use crate::trial_arguments::{JobOptions, TrialOptions};

#[derive(clap::Args)]
#[command(mut_arg("machine", |machine| machine.required(true)))]
#[command(mut_arg("isa", |isa| isa.help("The instruction set to add the extension to; extensions without a base are added to the machine's set [default: the machine's instruction set]")))]
#[command(mut_arg("bytes", |bytes| bytes.help("The length of each message [default: 4KiB; with --rtl, which is slow, 256]")))]
#[command(mut_arg("rtl", |rtl| rtl.help("Also run each kernel or program on the core's own RTL, without the extension and with it in a coprocessor")))]
pub(crate) struct Arguments {
    /// An .isa file, or an extension from `list isas`
    #[arg(value_name = "FILE")]
    extension: OsString,
    /// Algorithms, .kernel files or RISC-V programs [default: one of each family of ciphers and hashes]
    #[arg(value_name = "ALG|FILE|ELF")]
    algorithms: Vec<OsString>,
    #[command(flatten)]
    targets: TargetsOptions,
    #[command(flatten)]
    kernel: JobOptions,
    /// Run this kernel without the extension, to measure a rewritten kernel against the best plain one [default: each kernel itself]
    #[arg(long, value_name = "ALG|FILE", requires = "algorithms")]
    baseline: Option<OsString>,
    /// Set a parameter in the baseline alone
    #[arg(long, value_name = "NAME=N", value_parser = parse_parameter, requires = "baseline")]
    baseline_param: Vec<(String, i128)>,
    #[command(flatten)]
    rtl: RtlOptions,
    /// Skip synthesis, which is slow for a multiplier or a table
    #[arg(long)]
    no_gates: bool,
    #[command(flatten)]
    format: FormatOption,
    #[command(flatten, next_help_heading = "For an ELF file in place of a kernel")]
    program: TrialOptions,
}

fn is_program(row: &Speedup) -> bool {
    row.details.program_cycles.is_some()
}

/// Cut at a space, or in a long list at a comma, to fit a terminal. JSON and CSV have it whole.
fn shortened(text: &str) -> String {
    const WIDEST: usize = 64;
    let last = |separator| {
        text.match_indices(separator)
            .take_while(|&(at, _)| at < WIDEST)
            .last()
    };
    let cut = last(' ')
        .filter(|&(at, _)| !text[..at].ends_with(" at"))
        .or(last(','));
    match cut {
        Some((at, _)) if text.len() > WIDEST => format!("{} ...", &text[..at]),
        _ => text.into(),
    }
}

/// A table whose first column is the machine, if there are `several`.
fn by_machine<R>(rows: &[R], several: bool, machine: fn(&R) -> &str) -> Table<'_, R> {
    match several {
        true => Table::new(rows).text("machine", machine),
        false => Table::new(rows),
    }
}

fn speedup_columns<'a>(
    table: Table<'a, Speedup>,
    rows: &[Speedup],
    with_rtl: bool,
) -> Table<'a, Speedup> {
    let count = |count: Option<u64>| count.map(|count| count.to_string()).unwrap_or_default();
    let times = |ratio: Option<f64>| or_dash(ratio, |ratio| format!("{ratio:.2}x"));
    let mut table = (table.text("algorithm", |row| &row.algorithm))
        .figure("cycles before", |row| count(row.base_cycles))
        .figure("after", |row| count(row.cycles))
        .figure("cycles/byte", |row| {
            let counts = row.cycles.zip(row.bytes).filter(|&(_, bytes)| bytes > 0);
            counts
                .map(|(cycles, bytes)| rounded(cycles as f64 / bytes as f64))
                .unwrap_or_default()
        })
        .figure("speedup", |row| times(row.speedup));
    if rows.iter().any(|row| row.details.function.is_some()) {
        table = table.figure("whole program", |row| times(row.details.program_speedup));
    }
    if with_rtl {
        table = table
            .figure("RTL before", |row| count(row.details.rtl_base_cycles))
            .figure("after", |row| count(row.details.rtl_cycles))
            .figure("RTL speedup", |row| times(row.details.rtl_speedup));
    }
    table
        .figure("share", |row| {
            let counts = row.uses.zip(row.instructions).filter(|&(uses, _)| uses > 0);
            counts
                .map(|(uses, all)| percent(uses as f64 / all as f64))
                .unwrap_or_default()
        })
        .figure("sites", |row| {
            let counts = row
                .details
                .sites_matched
                .zip(row.details.sites)
                .filter(|&(_, all)| all > 0);
            counts
                .map(|(matched, all)| format!("{matched} of {all}"))
                .or(row
                    .details
                    .sites_matched
                    .filter(|&used| used > 0)
                    .map(|used| used.to_string()))
                .unwrap_or_default()
        })
        .figure("code bytes", |row| {
            let sizes = row.details.base_code_bytes.zip(row.details.code_bytes);
            sizes
                .map(|(before, after)| format!("{before} to {after}"))
                .unwrap_or_default()
        })
        .text("evidence", |row| row.details.evidence)
        .text("used", |row| {
            shortened(
                row.used_at
                    .as_deref()
                    .or(row.note.as_deref())
                    .unwrap_or_default(),
            )
        })
}

fn charge_columns(table: Table<'_, Charge>) -> Table<'_, Charge> {
    (table.text("instruction", |row| &row.instruction))
        .text("unit", |row| &row.unit)
        .figure("latency", |row| row.latency)
        .text("from", |row| match row.basis {
            Basis::Mnemonic => "the machine's [latencies]",
            Basis::Clause => "its clause",
            Basis::Unit => "its unit",
            Basis::Meaning => "its meaning",
            Basis::Attachment => "the machine's [custom]",
        })
        .figure("estimated delay in adders", |row| {
            format!("{:.2}", row.estimated_delay_in_adders)
        })
}

fn notes(outcomes: &[Outcome], rows: &[Speedup], asked: u64) -> Vec<String> {
    let mut compared = Vec::from_iter(
        rows.iter()
            .map(|row| format!("{} with {} on {}", row.base_isa, row.isa, row.machine)),
    );
    let mut seen = std::collections::HashSet::new();
    compared.retain(|each| seen.insert(each.clone()));
    let has_kernels = (rows.iter()).any(|row| row.details.operation.is_some());
    let program = rows.iter().find(|row| is_program(row));
    let (setup, places) = match has_kernels || program.is_none() {
        true => (
            " and without key setup",
            ", of the places that compute its meaning",
        ),
        false => ("", ""),
    };
    let mut notes = vec![format!(
        "This compares {}, at the same clock rate{setup}. \
         `share` is the extension's part of the instructions executed. \
         `sites` counts where the code uses it{places}.",
        compared.join(", and ")
    )];
    if let Some(program) = program {
        notes.extend((program.details.function.iter()).map(|function| {
            format!("A program's cycles are those in `{function}`, with all that it calls.")
        }));
        notes.push("A program's hot blocks are rewritten where they lie, and its output is checked against the original's. Recompiled with the instructions, it may gain more.".into());
    }
    if rows.iter().any(|row| row.details.rtl_cycles.is_some()) {
        let messages = has_kernels.then(|| format!(", on messages of {asked} bytes"));
        notes.push(format!(
            "The RTL ran the same code{}. Each instruction's result and the output were checked.",
            messages.unwrap_or_default()
        ));
    }
    if let Some(baseline) = rows.iter().find_map(|row| row.details.baseline.as_ref()) {
        notes.push(format!("The cycles before are those of {baseline}."));
    }
    for row in rows.iter().filter(|row| row.speedup.is_some()) {
        let (algorithm, machine) = (&row.algorithm, &row.machine);
        notes.extend(
            row.note
                .iter()
                .map(|note| format!("{algorithm} on {machine}: {note}.")),
        );
    }
    for row in rows.iter().filter(|row| !is_program(row)) {
        let algorithm = &row.algorithm;
        let length = row.bytes.filter(|&bytes| bytes != 0 && bytes != asked);
        let length = length.map(|bytes| {
            format!("{algorithm} takes {bytes} bytes, the nearest length that it allows.")
        });
        let misses = row
            .details
            .near_misses
            .iter()
            .flat_map(|misses| misses.lines());
        let misses = misses.map(|miss| format!("A near miss in {algorithm}, for {miss}."));
        for note in length.into_iter().chain(misses) {
            if !notes.contains(&note) {
                notes.push(note);
            }
        }
    }
    let used = Vec::from_iter(rows.iter().flat_map(|row| &row.details.mnemonics));
    let mut idle = Vec::from_iter(
        outcomes[0]
            .charges
            .iter()
            .map(|charge| &*charge.instruction),
    );
    idle.retain(|name| used.iter().all(|other| other != name));
    idle.dedup();
    let nothing = if program.is_some() {
        "Nothing"
    } else {
        "No kernel"
    };
    if !used.is_empty() && !idle.is_empty() {
        notes.push(format!("{nothing} used {}.", idle.join(", ")));
    }
    if rows
        .iter()
        .any(|row| row.details.sites_matched < row.details.sites)
    {
        notes.push(
            "At a site that is not used, the instruction would have saved nothing or been slower."
                .into(),
        );
    } else if rows.iter().all(|row| row.used_at.is_none()) {
        notes.push(format!(
            "{nothing} used it: docs/processors/instructions.md says what the compiler can match."
        ));
    }
    notes
}

fn tables(outcomes: &[Outcome], bytes: u64, with_rtl: bool) -> String {
    let several = outcomes.len() > 1;
    let speedups = Vec::from_iter(outcomes.iter().flat_map(|each| each.speedups.clone()));
    let charges = Vec::from_iter(outcomes.iter().flat_map(|each| each.charges.clone()));
    // Machines with one word size have the same gates.
    let (mut gates, mut units) = (Vec::<String>::new(), Vec::new());
    for outcome in outcomes {
        let text = match &outcome.gates {
            Some(Ok(each)) => {
                units.push(unit_note(each, &outcome.speedups[0].machine));
                format!("\n{}", cost_columns(Table::new(&each.costs)))
            }
            Some(Err(error)) => format!("No gates: {error}.\n"),
            None => continue,
        };
        if !gates.contains(&text) {
            gates.push(text);
        }
    }
    gates.extend(units);
    format!(
        "{}\n{}{}",
        speedup_columns(
            by_machine(&speedups, several, |row| &row.machine),
            &speedups,
            with_rtl
        )
        .notes(notes(outcomes, &speedups, bytes)),
        charge_columns(by_machine(&charges, several, |row| &row.machine)),
        gates.concat()
    )
}

impl Arguments {
    pub(super) fn run(self) -> Result<(), Failure> {
        let workloads = self.program.workloads(&self.algorithms)?;
        let parameters = self.kernel.parameters()?;
        let bytes = (self.kernel.bytes).unwrap_or(if self.rtl.rtl { 256 } else { 4096 });
        let job = (self.kernel).job(&workloads, bytes, self.baseline.is_some())?;
        let targets = self.targets.names();
        let programs = targets.iter().map(|&target| {
            Vec::from_iter(
                (workloads.programs.iter()).map(|file| self.program.invocation(file, target)),
            )
        });
        let baseline = self.baseline.map(Subject::find).transpose()?;
        let request = Request {
            extension: &self.extension,
            targets: &targets,
            algorithms: &workloads.kernels,
            programs: &Vec::from_iter(programs),
            input: &workloads.input,
            parameters: &parameters,
            baseline: baseline.map(|subject| subject.with_parameters(&self.baseline_param)),
            job,
            rtl: self.rtl.rtl,
            rtl_dir: self.rtl.rtl_dir.as_deref(),
            synthesise: !self.no_gates,
        };
        let spinner = progress::spinner("simulating");
        let outcomes = request.run(&|stage| spinner.set_message(stage))?;
        drop(spinner);
        let mut warnings = Vec::new();
        for row in outcomes.iter().flat_map(|outcome| &outcome.speedups) {
            let own = row
                .details
                .warnings
                .iter()
                .map(|warning| format!("{}: {warning}", row.algorithm));
            warnings.extend(Vec::from_iter(
                own.filter(|warning| !warnings.contains(warning)),
            ));
        }
        warn(&warnings)?;

        if self.format.format == Format::Table {
            return print(tables(&outcomes, bytes, self.rtl.rtl));
        }
        if let Some(error) = outcomes
            .iter()
            .find_map(|each| each.gates.as_ref()?.as_ref().err())
        {
            warn(&[format!("no gates: {error}")])?;
        }
        let rows = Vec::from_iter(outcomes.iter().flat_map(Outcome::rows));
        self.format.print(&rows, |table| table)
    }
}
