//! `sweep`.

use std::path::PathBuf;

use cyclesmith_study::sweep::{self, Shard, Study, Sweep};

use crate::failure::{Failure, complain};
use crate::progress;
use crate::rows::FormatOption;

/// Beyond this many different errors, the rest are left to the rows.
const MOST_ERRORS: usize = 10;

#[derive(clap::Args)]
pub(crate) struct Arguments {
    /// A study file, which lists algorithms, machines, isas, bytes, operations, and machine keys under [set]
    #[arg(value_name = "STUDY.toml")]
    study: PathBuf,
    /// The folder for results.csv, index.html and charts/; points that are already there are not run again
    #[arg(short, long, value_name = "DIR")]
    output: PathBuf,
    /// Run only part I of N, counted from 1; a run without this merges the parts
    #[arg(long, value_name = "I/N")]
    shard: Option<Shard>,
    #[command(flatten)]
    format: FormatOption,
}

impl Arguments {
    pub(super) fn run(self) -> Result<(), Failure> {
        let study = Study::load(&self.study)?;
        let sweep = Sweep::open(&study, &self.output, self.shard)?;
        let bar = progress::steps(sweep.steps());
        let outcome = sweep.run(&|| bar.inc(1))?;
        drop(bar);

        let (points, reused, failed) = (outcome.rows.len(), outcome.reused, outcome.failed);
        let counts = format!(
            "{} simulated, {reused} from earlier runs, {failed} failed.",
            points - reused - failed
        );
        let next = match &outcome.written {
            Some([rows, page, charts]) => format!(
                "Wrote {}, {} and the charts in {}.",
                rows.display(),
                page.display(),
                charts.display()
            ),
            None => "When every shard is done, run again without --shard to merge them.".into(),
        };
        let printed = self.format.print(&outcome.rows, |table| {
            sweep::columns(&study, table).notes([counts, next])
        });
        if failed == 0 {
            return printed.and(
                outcome
                    .no_area
                    .map_or(Ok(()), |why| Err(Failure::Failed(why))),
            );
        }
        outcome.failures.iter().take(MOST_ERRORS).for_each(complain);
        Err(Failure::Failed(format!(
            "{failed} of {points} points failed; the column `error` gives each one's reason"
        )))
    }
}
