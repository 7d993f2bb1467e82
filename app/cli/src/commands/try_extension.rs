//! `try`.

use std::ffi::OsString;

use cyclesmith_report::Table;
use cyclesmith_report::figures::{or_dash, percent, rounded};
use cyclesmith_study::try_extension::{Basis, Charge, Request, Speedup};
use cyclesmith_text::units::parse_bytes;

use super::synth::cost_columns;
use crate::failure::Failure;
use crate::lab_arguments::TargetOptions;
use crate::program_arguments::warn;
use crate::progress;
use crate::rows::{Format, FormatOption, print};

#[derive(clap::Args)]
#[command(mut_arg("isa", |isa| isa.help("The instruction set to add the extension to; extensions without a base are added to the machine's set [default: the machine's instruction set]")))]
pub(crate) struct Arguments {
    /// An .isa file, or an extension from `list isas`
    #[arg(value_name = "FILE")]
    extension: OsString,
    /// Algorithms or .kernel files [default: one of each family of ciphers and hashes]
    #[arg(value_name = "ALG|FILE")]
    algorithms: Vec<OsString>,
    #[command(flatten)]
    target: TargetOptions,
    /// The length of each message
    #[arg(long, value_name = "N", value_parser = parse_bytes, default_value = "4KiB")]
    bytes: u64,
    /// Skip synthesis, which is slow for a multiplier or a table
    #[arg(long)]
    no_gates: bool,
    #[command(flatten)]
    format: FormatOption,
}

/// Cut at a space to fit a terminal. JSON and CSV have it whole.
fn shortened(text: &str) -> String {
    const WIDEST: usize = 64;
    let cut = text
        .match_indices(' ')
        .take_while(|&(at, _)| at < WIDEST)
        .last();
    match cut {
        Some((at, _)) if text.len() > WIDEST => format!("{} ...", &text[..at]),
        _ => text.into(),
    }
}

fn speedup_table(rows: &[Speedup]) -> Table<'_, Speedup> {
    let count = |count: Option<u64>| count.map(|count| count.to_string()).unwrap_or_default();
    (Table::new(rows).text("algorithm", |row| &row.algorithm))
        .figure("cycles before", |row| count(row.base_cycles))
        .figure("after", |row| count(row.cycles))
        .figure("cycles/byte", |row| {
            let counts = row.cycles.zip(row.bytes).filter(|&(_, bytes)| bytes > 0);
            counts
                .map(|(cycles, bytes)| rounded(cycles as f64 / bytes as f64))
                .unwrap_or_default()
        })
        .figure("speedup", |row| {
            or_dash(row.speedup, |ratio| format!("{ratio:.2}x"))
        })
        .figure("share", |row| {
            let counts = row.uses.zip(row.instructions).filter(|&(uses, _)| uses > 0);
            counts
                .map(|(uses, all)| percent(uses as f64 / all as f64))
                .unwrap_or_default()
        })
        .text("used", |row| {
            shortened(
                row.used_at
                    .as_deref()
                    .or(row.note.as_deref())
                    .unwrap_or_default(),
            )
        })
}

fn charge_table(charges: &[Charge]) -> Table<'_, Charge> {
    (Table::new(charges).text("instruction", |row| &row.instruction))
        .text("unit", |row| &row.unit)
        .figure("latency", |row| row.latency)
        .text("from", |row| match row.basis {
            Basis::Mnemonic => "the machine's [latencies]",
            Basis::Clause => "its clause",
            Basis::Unit => "its unit",
            Basis::Meaning => "its meaning",
        })
        .figure("estimated delay in adders", |row| {
            format!("{:.2}", row.estimated_delay_in_adders)
        })
}

impl Arguments {
    pub(super) fn run(self) -> Result<(), Failure> {
        let request = Request {
            extension: &self.extension,
            target: self.target.names(),
            algorithms: &self.algorithms,
            bytes: self.bytes,
            synthesise: !self.no_gates,
        };
        let spinner = progress::spinner("simulating");
        let outcome = request.run(&|| spinner.set_message("synthesising"))?;
        drop(spinner);

        if self.format.format != Format::Table {
            if let Some(Err(error)) = &outcome.gates {
                warn(&[format!("no gates: {error}")])?;
            }
            return self.format.print(&outcome.rows(), |table| table);
        }
        let rows = &outcome.speedups;
        let Speedup {
            machine,
            base_isa,
            isa,
            ..
        } = &rows[0];
        let mut notes = vec![format!(
            "This compares {base_isa} with {isa} on {machine}, at the same clock rate and without key setup. \
             `share` is the extension's part of the instructions executed."
        )];
        if rows.iter().all(|row| row.used_at.is_none()) {
            notes.push(
                "No kernel used it: docs/processors/start.md says what the compiler can match."
                    .into(),
            );
        }
        let gates = match &outcome.gates {
            Some(Ok(costs)) => format!("\n{}", cost_columns(Table::new(costs))),
            Some(Err(error)) => format!("No gates: {error}.\n"),
            None => String::new(),
        };
        let (speedups, charges) = (
            speedup_table(rows).notes(notes),
            charge_table(&outcome.charges),
        );
        print(format!("{speedups}\n{charges}{gates}"))
    }
}
