//! `run`.

use std::ffi::OsString;
use std::io::{self, IsTerminal, Write};
use std::path::{Path, PathBuf};

use clap::builder::RangedU64ValueParser;
use cyclesmith_files::Output;
use cyclesmith_report::Table;
use cyclesmith_report::figures::{self, or_dash};
use cyclesmith_study::run::{FastPaths, Linux, Policy, Program, ProgramRow, Streams, Timed};
use cyclesmith_study::sim::Row;

use crate::failure::Failure;
use crate::lab_arguments::TargetOptions;
use crate::program_arguments::{ProgramFile, ProgramOptions, warn};
use crate::progress;
use crate::rows::{Format, FormatOption};
use crate::rtl_arguments::{RtlOptions, rtl_columns};

const SYMBOLS_IN_A_TABLE: usize = 8;

#[derive(clap::Args)]
pub(crate) struct Arguments {
    #[command(flatten)]
    target: TargetOptions,
    /// Count instructions but not cycles, which is several times faster
    #[arg(long, conflicts_with = "rtl")]
    functional: bool,
    /// Run this many instructions without timing, and measure only the rest
    #[arg(long, value_name = "N", conflicts_with_all = ["functional", "rtl"])]
    skip: Option<u64>,
    /// Run without timing until this function is first called, and measure from there to the end
    #[arg(long, value_name = "FUNCTION", conflicts_with_all = ["functional", "rtl", "skip"])]
    skip_to: Option<String>,
    /// Do without these ways of saving time, to see that the results are the same
    #[arg(
        long,
        value_name = "WAY",
        value_enum,
        value_delimiter = ',',
        conflicts_with = "rtl"
    )]
    disable: Vec<FastPath>,
    /// Run the program's threads on this many cores, which share the second-level cache
    #[arg(long, value_name = "N", default_value_t = 1, conflicts_with = "rtl")]
    #[arg(value_parser = RangedU64ValueParser::<usize>::new().range(1..=Linux::MOST_CORES as u64))]
    cores: usize,
    #[command(flatten)]
    rtl: RtlOptions,
    /// Write the statistics here [default: standard error]
    #[arg(long, value_name = "FILE")]
    stats: Option<PathBuf>,
    /// The format of the statistics [default: a table; with --stats, JSON, or CSV for a .csv file]
    #[arg(long, value_enum)]
    format: Option<Format>,
    /// Add a row for every symbol after the total [default: a table shows the eight that take longest]
    #[arg(long)]
    by_symbol: bool,
    #[command(flatten)]
    program: ProgramOptions,
    /// Let the program create, change and remove this file, or anything in this folder
    #[arg(long, value_name = "PATH")]
    allow_write: Vec<PathBuf>,
    /// A static program for Linux on RISC-V or Alpha, or for bare-metal RISC-V, and its arguments
    #[arg(value_name = "ELF", required = true, trailing_var_arg = true)]
    command: Vec<OsString>,
}

#[derive(Clone, Copy, PartialEq, Eq, clap::ValueEnum)]
enum FastPath {
    /// Running hot code as the host's own
    Translation,
    /// Replaying the timing of code that comes again in the same state
    Memoisation,
}

/// The columns of a simulation, for people.
pub(super) fn columns<'a>(table: Table<'a, Row>, subject: &str, with_rtl: bool) -> Table<'a, Row> {
    let table = (table.text(subject, |row| &row.algorithm))
        .text("machine", |row| &row.machine)
        .text("isa", |row| &row.isa)
        .figure("bytes", |row| row.bytes)
        .figure("instructions", |row| row.instructions)
        .figure("cycles", |row| {
            or_dash(row.cycles, |cycles| cycles.to_string())
        });
    (if with_rtl { rtl_columns(table) } else { table })
        .figure("IPC", |row| {
            or_dash(row.instructions_per_cycle, figures::rounded)
        })
        .figure("cycles/byte", |row| {
            or_dash(row.cycles_per_byte, figures::rounded)
        })
}

fn count(count: Option<u64>) -> String {
    or_dash(count, |count| count.to_string())
}

fn core_table(cores: &[ProgramRow]) -> Table<'_, ProgramRow> {
    Table::new(cores)
        .figure("core", |row| row.core.unwrap_or_default())
        .figure("instructions", |row| row.run.instructions)
        .figure("busy cycles", |row| count(row.run.cycles))
        .figure("mispredictions", |row| count(row.run.mispredictions))
        .figure("L1D misses", |row| count(row.run.l1d_misses))
        .figure("L2 misses", |row| count(row.run.l2_misses))
        .figure("line transfers", |row| count(row.line_transfers))
}

/// The total, and under it the cores and the symbols.
fn tables(total: &ProgramRow, cores: &[ProgramRow], symbols: &[ProgramRow]) -> String {
    let with_rtl = total.run.rtl_cycles.is_some();
    let table = Table::new(std::slice::from_ref(&total.run));
    let mut text = columns(table, "program", with_rtl)
        .text("evidence", |row| row.evidence)
        .to_string();
    if let Some(skipped) = total.skipped_instructions {
        text += &format!("The first {skipped} instructions were skipped, and are not counted.\n");
    }
    if let (Some(function), Some(calls @ 1..)) = (&total.function, total.calls) {
        let each = |count: u64| figures::rounded(count as f64 / calls as f64);
        text += &format!(
            "Only `{function}` and its callees are counted. Calls: {calls}; instructions per call: {}; cycles per call: {}\n",
            each(total.run.instructions),
            or_dash(total.run.cycles, each),
        );
    }
    let cost = |row: &ProgramRow| row.run.cycles.unwrap_or(row.run.instructions) as f64;
    let mut whole = cost(total);
    if !cores.is_empty() {
        text += &format!("\n{}", core_table(cores));
        whole = cores.iter().map(cost).sum();
    }
    let table = Table::new(symbols)
        .text("symbol", |row| row.symbol.as_deref().unwrap_or_default())
        .figure("instructions", |row| row.run.instructions)
        .figure("cycles", |row| count(row.run.cycles));
    let table = match with_rtl {
        true => table.figure("RTL cycles", |row| count(row.run.rtl_cycles)),
        false => table,
    };
    let table = table
        .figure("share", |row| figures::percent(cost(row) / whole))
        .figure("code bytes", |row| count(row.run.code_bytes))
        .figure("mispredictions", |row| count(row.run.mispredictions))
        .figure("L1D misses", |row| count(row.run.l1d_misses));
    match symbols.len() {
        0 | 1 => text,
        _ => format!("{text}\n{table}"),
    }
}

impl Arguments {
    fn timed(&self) -> Timed<'_> {
        match (self.skip, &self.skip_to) {
            _ if self.functional => Timed::Nothing,
            (Some(count), _) => Timed::AfterInstructions(count),
            (_, Some(function)) => Timed::FromFunction(function.trim()),
            _ => Timed::All,
        }
    }

    fn fast_paths(&self) -> FastPaths {
        let policy = |path| match self.disable.contains(&path) {
            true => Policy::Never,
            false => Policy::default(),
        };
        FastPaths {
            translation: policy(FastPath::Translation),
            memoisation: policy(FastPath::Memoisation),
        }
    }

    pub(super) fn run(self) -> Result<(), Failure> {
        let file = ProgramFile::read(Path::new(&self.command[0]))?;
        let mut invocation =
            (self.program).invocation(&file, &self.command[1..], self.target.names());
        (invocation.writable, invocation.linux.cores) = (&self.allow_write, self.cores);
        let mut program = Program::new(invocation)?;
        program.is_at_terminal = io::stdin().is_terminal() && io::stdout().is_terminal();
        // Opened first, so that a bad path doesn't cost a long run.
        let stats = self
            .stats
            .as_deref()
            .map(|path| Output::create(Some(path)))
            .transpose()?;
        let streams = Streams {
            input: &mut cyclesmith_files::dialogue()?,
            output: &mut io::stdout().lock(),
            errors: &mut io::stderr(),
        };
        let finished = if self.rtl.rtl {
            let spinner = progress::spinner("building the core");
            let core = program.core(self.rtl.rtl_dir.as_deref())?;
            drop(spinner);
            program.run_on_core(&core, streams)?
        } else {
            program.run(self.timed(), self.fast_paths(), streams)?
        };
        io::stdout().flush()?;
        warn(&finished.warnings)?;
        let status = finished.status?;
        let format = self.format.unwrap_or(match &self.stats {
            Some(path)
                if path
                    .extension()
                    .is_some_and(|end| end.eq_ignore_ascii_case("csv")) =>
            {
                Format::Csv
            }
            Some(_) => Format::Json,
            None => Format::Table,
        });
        let shown = match format {
            _ if self.by_symbol => usize::MAX,
            Format::Table => SYMBOLS_IN_A_TABLE,
            _ => 0,
        };
        let symbols = finished.symbols.into_iter().take(shown);
        let first_symbol = 1 + finished.cores.len();
        let rows = Vec::from_iter(
            [finished.total]
                .into_iter()
                .chain(finished.cores)
                .chain(symbols),
        );
        let text = match format {
            Format::Table => tables(&rows[0], &rows[1..first_symbol], &rows[first_symbol..]),
            _ => FormatOption { format }.render(&rows, |table| table)?,
        };
        match stats {
            Some(mut stats) => stats
                .write_all(text.as_bytes())
                .and_then(|()| stats.commit())?,
            None => io::stderr().write_all(text.as_bytes())?,
        }
        match status {
            0 => Ok(()),
            status => Err(Failure::Status(status)),
        }
    }
}
