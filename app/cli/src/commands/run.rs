//! `run`.

use std::ffi::OsString;
use std::io::{self, Write};
use std::path::{Path, PathBuf};

use cyclesmith_files::{Input, Output};
use cyclesmith_report::Table;
use cyclesmith_report::figures::{self, or_dash};
use cyclesmith_study::lab::Row;
use cyclesmith_study::lab::program::{self, Invocation, Streams};

use crate::failure::Failure;
use crate::lab_arguments::TargetOptions;
use crate::rows::{Format, FormatOption};

#[derive(clap::Args)]
pub(crate) struct Arguments {
    #[command(flatten)]
    target: TargetOptions,
    /// Count instructions but not cycles, which is several times faster
    #[arg(long)]
    functional: bool,
    /// Write the statistics here [default: standard error]
    #[arg(long, value_name = "FILE")]
    stats: Option<PathBuf>,
    /// The form of the statistics [default: a table; with --stats, JSON, or CSV for a .csv file]
    #[arg(long, value_enum)]
    format: Option<Format>,
    /// Stop a program that is still running after this many instructions
    #[arg(long, value_name = "N", default_value_t = 10_000_000_000)]
    max_instructions: u64,
    /// A static Linux program that needs no C library, and its arguments
    #[arg(value_name = "ELF", required = true, trailing_var_arg = true)]
    command: Vec<OsString>,
}

/// The columns of a simulation, for people.
pub(super) fn columns<'a>(table: Table<'a, Row>, subject: &str) -> Table<'a, Row> {
    (table.text(subject, |row| &row.algorithm))
        .text("machine", |row| &row.machine)
        .text("isa", |row| &row.isa)
        .figure("bytes", |row| row.bytes)
        .figure("instructions", |row| row.instructions)
        .figure("cycles", |row| {
            or_dash(row.cycles, |cycles| cycles.to_string())
        })
        .figure("IPC", |row| {
            or_dash(row.instructions_per_cycle, figures::rounded)
        })
        .figure("cycles/byte", |row| {
            or_dash(row.cycles_per_byte, figures::rounded)
        })
}

impl Arguments {
    pub(super) fn run(self) -> Result<(), Failure> {
        let target = self.target.load()?;
        let mut command = self.command.into_iter();
        let mut input = Input::open(Some(Path::new(&command.next().unwrap_or_default())))?;
        let file = input.read_whole("a program", 1 << 30)?;
        // Opened first, so that a bad path doesn't cost a long run.
        let stats = self
            .stats
            .as_deref()
            .map(|path| Output::create(Some(path)))
            .transpose()?;
        let invocation = Invocation {
            name: input.name(),
            file: &file,
            arguments: command.map(OsString::into_encoded_bytes).collect(),
            functional: self.functional,
            max_instructions: self.max_instructions,
        };
        let streams = Streams {
            input: &mut io::stdin().lock(),
            output: &mut io::stdout().lock(),
            errors: &mut io::stderr(),
        };
        let finished = program::run(&target, invocation, streams)?;
        for warning in &finished.warnings {
            writeln!(io::stderr(), "warning: {warning}")?;
        }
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
        let text =
            FormatOption { format }.render(&[finished.row], |table| columns(table, "program"))?;
        match stats {
            Some(mut stats) => stats
                .write_all(text.as_bytes())
                .and_then(|()| stats.commit())?,
            None => io::stderr().write_all(text.as_bytes())?,
        }
        match finished.status {
            0 => Ok(()),
            status => Err(Failure::Status(status)),
        }
    }
}
