//! `plan`.

mod sizing;
mod tls;
mod traffic;

use std::ffi::OsString;
use std::io::{self, Write};
use std::path::PathBuf;

use clap::builder::RangedU64ValueParser;
use cyclesmith_files::Output;
use cyclesmith_plan::{self as plan, Counts, Goal, Processor, Study, Tls};
use cyclesmith_text::units;

use crate::failure::Failure;
use crate::rows::{Format, FormatOption};

#[derive(clap::Args)]
#[command(group = clap::ArgGroup::new("question").required(true).args(["trace", "synthetic", "sizing"]))]
pub(crate) struct Arguments {
    /// The processors to compare: a machine from `list machines`, a .toml file, `host`, or a rate such as 10.375MB/s
    #[arg(
        long,
        value_name = "M|host|RATE,...",
        value_delimiter = ',',
        default_value = "host"
    )]
    processor: Vec<OsString>,
    /// An algorithm from `list algorithms`, or for a machine a .kernel file
    #[arg(long, value_name = "ALG")]
    algorithm: Option<OsString>,
    /// The machines' instruction set [default: each one's own]
    #[arg(long, value_name = "BASE+EXT...")]
    isa: Option<OsString>,
    /// Override a key of the machines, as in clock=1GHz
    #[arg(long, value_name = "KEY=VALUE")]
    set: Vec<String>,
    #[command(flatten)]
    format: FormatOption,
    #[command(flatten, next_help_heading = "TLS 1.3")]
    tls: tls::Options,
    #[command(flatten, next_help_heading = "Traffic")]
    traffic: traffic::Options,
    #[command(flatten, next_help_heading = "The system")]
    system: SystemOptions,
    #[command(flatten, next_help_heading = "Sizing without a trace")]
    sizing: sizing::Options,
}

#[derive(clap::Args)]
#[group(id = "system", multiple = true, conflicts_with = "sizing")]
struct SystemOptions {
    /// The counts of processors to try [default: 1..8, or 1 for a replay]
    #[arg(long, value_name = "N|A..B")]
    count: Option<Counts>,
    /// Find the smallest count that meets this response time, as in p99=1ms or mean=200us
    #[arg(long, value_name = "STAT=T")]
    target: Option<Goal>,
    /// The time for the handshake that begins a session, as in 3.2ms [default: 0, or as timed for `--tls`]
    #[arg(long, value_name = "T", value_parser = units::parse_seconds)]
    handshake: Option<f64>,
    /// The number of public-key units that share the handshakes; `host` has none, and uses its cores [default: 2, or none where `--tls` times them]
    #[arg(long, value_name = "N", value_parser = at_least_one::<usize>())]
    handshake_units: Option<usize>,
    /// The time to load a session's context from the keystore, as in 720ns
    #[arg(long, value_name = "T", default_value = "0", value_parser = units::parse_seconds)]
    context_load: f64,
    /// A session expires this long after its last request, in the trace's own time
    #[arg(long, value_name = "T", default_value = "5min", value_parser = units::parse_seconds)]
    idle: f64,
    /// Divide every gap between arrivals by this
    #[arg(long, value_name = "X", default_value = "1", value_parser = factor)]
    speed_up: f64,
    /// Stop a simulation when more than this many requests are unfinished
    #[arg(long, value_name = "N", default_value = "100000", value_parser = at_least_one::<usize>())]
    max_queue: usize,
    /// Also run the traffic through the real engine on this CPU, and show the measured times beside the predicted ones
    #[arg(long)]
    replay: bool,
    /// Write a page of charts
    #[arg(long, value_name = "FILE")]
    html: Option<PathBuf>,
}

fn at_least_one<T: TryFrom<u64>>() -> RangedU64ValueParser<T> {
    RangedU64ValueParser::new().range(1..)
}

fn factor(text: &str) -> Result<f64, String> {
    let number = text.trim_end_matches('x').parse().ok();
    number
        .filter(|number| (1e-6..=1e12).contains(number))
        .ok_or_else(|| "give a number from 0.000001 to 1e12".into())
}

impl Arguments {
    pub(super) fn run(self) -> Result<(), Failure> {
        let processors = Processor::find_all(&self.processor, self.isa.as_deref(), &self.set)?;
        let tls = self.tls.find()?;
        match self.sizing.sizing {
            Some(sizing::Question::Link) if self.tls.describe_handshakes() => Err(Failure::Usage(
                "a link makes no handshakes; leave out `--group`, `--certificate` and `--resumed`"
                    .into(),
            )),
            Some(question) => self.sizing.run(
                question,
                &processors,
                self.algorithm.as_deref(),
                tls.as_ref(),
                &self.format,
            ),
            None => self.queue(&processors, tls.as_ref()),
        }
    }

    fn queue(&self, processors: &[Processor], tls: Option<&Tls>) -> Result<(), Failure> {
        let system = &self.system;
        let study = Study {
            processors,
            algorithm: self.algorithm.as_deref(),
            tls,
            counts: system
                .count
                .unwrap_or(Counts(1, if system.replay { 1 } else { 8 })),
            handshake: system.handshake,
            handshake_units: system.handshake_units,
            context_load: system.context_load,
            idle: system.idle,
            speed_up: system.speed_up,
            max_queue: system.max_queue,
            goal: system.target.clone(),
            replay: system.replay,
        };
        study.check()?;
        let inputs = self.traffic.inputs()?;
        let page = system
            .html
            .as_deref()
            .map(|path| self.traffic.page(path))
            .transpose()?;
        let plan = study.run(
            self.traffic
                .workload(inputs, system.replay, tls.is_some())?,
        )?;
        if let Some(mut page) = page {
            page.write_all(plan.page().as_bytes())?;
            Output::commit(page)?;
        }
        if self.format.format != Format::Table {
            // There is nowhere to report that standard error is closed.
            let _ = writeln!(io::stderr(), "{}", plan.notes.join("\n"));
        }
        self.format.print(&plan.rows, |table| {
            plan::columns(table, &plan.rows).notes(&plan.notes)
        })
    }
}
