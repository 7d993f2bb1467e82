//! `speed`.

use cyclesmith_report::figures::{self, or_dash};
use cyclesmith_study::speed;
use cyclesmith_text::units;
use indicatif::ProgressIterator;

use crate::failure::Failure;
use crate::progress;
use crate::rows::FormatOption;

#[derive(clap::Args)]
pub(crate) struct Arguments {
    /// Algorithms from `list algorithms` [default: the common ones]
    #[arg(value_name = "ALG")]
    algorithms: Vec<String>,
    /// Message sizes [default: 64,1KiB,16KiB]
    #[arg(long, value_name = "N,...", value_delimiter = ',', value_parser = units::parse_bytes)]
    bytes: Vec<u64>,
    /// The operation, such as decrypt [default: each algorithm's first]
    #[arg(long, value_name = "OP")]
    operation: Option<String>,
    /// A backend from `list backends`, or `all` [default: the fastest]
    #[arg(long, value_name = "NAME")]
    backend: Option<String>,
    /// Run this many messages at once, each under its own key, through the batch calls
    #[arg(long, value_name = "N", default_value_t = 1)]
    sessions: usize,
    /// Run on this many threads, each with its own sessions, and show their total
    #[arg(long, value_name = "N", default_value_t = 1)]
    threads: usize,
    #[command(flatten)]
    format: FormatOption,
}

impl Arguments {
    pub(super) fn run(self) -> Result<(), Failure> {
        let points = speed::plan(&speed::Request {
            algorithms: &self.algorithms,
            sizes: &self.bytes,
            operation: self.operation.as_deref(),
            backend: self.backend.as_deref(),
            sessions: self.sessions,
            threads: self.threads,
        })?;
        let rows = points
            .iter()
            .progress_with(progress::steps(points.len()))
            .map(speed::Point::measure);
        self.format
            .print(&rows.collect::<Result<Vec<_>, _>>()?, |table| {
                (table.text("algorithm", |row| row.algorithm))
                    .text("operation", |row| row.operation)
                    .text("backend", |row| row.backend)
                    .figure("message", |row| figures::bytes(row.bytes))
                    .figure("sessions", |row| row.sessions)
                    .figure("threads", |row| row.threads)
                    .figure("cycles/byte", |row| {
                        or_dash(row.cycles_per_byte, figures::rounded)
                    })
                    .figure("throughput", |row| {
                        or_dash(row.bytes_per_second, |rate| figures::scaled(rate, "B/s"))
                    })
                    .figure("ops/s", |row| figures::rounded(row.ops_per_second))
                    .figure("spread", |row| or_dash(row.spread, figures::percent))
            })
    }
}
