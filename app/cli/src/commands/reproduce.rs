//! `reproduce`.

use std::path::PathBuf;

use cyclesmith_study::reproduce::{self, PAPERS, RULE, Row};

use crate::failure::Failure;
use crate::progress;
use crate::rows::{Format, FormatOption};

#[derive(clap::Args)]
pub(crate) struct Arguments {
    /// A paper, such as burke [default: all]
    paper: Option<String>,
    /// A folder for each paper's page, rows and charts
    #[arg(short, long, value_name = "DIR")]
    output: Option<PathBuf>,
    #[command(flatten)]
    format: FormatOption,
}

impl Arguments {
    pub(super) fn run(self) -> Result<(), Failure> {
        let papers = match &self.paper {
            Some(name) => std::slice::from_ref(reproduce::find(name)?),
            None => PAPERS,
        };
        let bar = progress::steps(papers.iter().map(|paper| paper.steps).sum());
        let (mut rows, mut written) = (Vec::<Row>::new(), Vec::new());
        for paper in papers {
            let report = paper.run(&|| bar.inc(1))?;
            if let Some(folder) = &self.output {
                written.push(format!("Wrote {}.", report.write(folder)?.display()));
            }
            rows.extend(report.rows);
        }
        drop(bar);

        // A person came to compare. The figures that only we have stay in the data.
        if self.format.format == Format::Table {
            rows.retain(|row| row.published.is_some());
        }
        let causes =
            (rows.iter()).filter_map(|row| Some(format!("{}: {}", row.item, row.note.as_ref()?)));
        self.format.print(&rows, |table| {
            let table = reproduce::columns(table.text("paper", |row| row.paper));
            table.notes([RULE]).notes(causes).notes(written)
        })
    }
}
