//! `compare`.

use std::path::PathBuf;

use cyclesmith_files::Input;
use cyclesmith_report::figures::{self, or_dash};
use cyclesmith_study::{compare, registry};

use crate::failure::Failure;
use crate::progress;
use crate::rows::FormatOption;

#[derive(clap::Args)]
pub(crate) struct Arguments {
    /// An algorithm from `list algorithms`, such as aes-128-gcm
    #[arg(value_name = "ALG")]
    algorithm: String,
    /// The data to run [default: 16 KiB of random bytes]
    #[arg(long, value_name = "FILE")]
    input: Option<PathBuf>,
    /// The operation, such as decrypt [default: the algorithm's first]
    #[arg(long, value_name = "OP")]
    operation: Option<String>,
    #[command(flatten)]
    format: FormatOption,
}

impl Arguments {
    pub(super) fn run(self) -> Result<(), Failure> {
        let algorithm = registry::find(&self.algorithm)?;
        let operation = algorithm.operation(self.operation.as_deref())?;
        let comparison = match &self.input {
            Some(path) => compare::measure(
                algorithm,
                operation,
                progress::reading(Input::open(Some(path))?),
            ),
            None => compare::measure(algorithm, operation, compare::default_input().as_slice()),
        }?;
        self.format.print(&comparison.rows, |table| {
            let table = (table.text(&format!("{} {operation}", algorithm.name), |row| {
                &row.target
            }))
            .text("kind", |row| row.kind)
            .figure("clock", |row| {
                or_dash(row.clock_hz, |hz| figures::scaled(hz, "Hz"))
            });
            let table = match comparison.rows[0].bytes {
                0 => (table.figure("cycles/op", |row| {
                    or_dash(row.cycles_per_op, figures::rounded)
                }))
                .figure("ops/s", |row| or_dash(row.ops_per_second, figures::rounded)),
                _ => (table.figure("cycles/byte", |row| {
                    or_dash(row.cycles_per_byte, figures::rounded)
                }))
                .figure("throughput", |row| {
                    or_dash(row.bytes_per_second, |rate| figures::scaled(rate, "B/s"))
                }),
            };
            (table.figure("spread", |row| or_dash(row.spread, figures::percent)))
                .bars(|row| row.bytes_per_second.or(row.ops_per_second))
                .notes(&comparison.notes)
        })
    }
}
