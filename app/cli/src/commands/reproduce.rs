//! `reproduce`.

use std::path::PathBuf;

use cyclesmith_reproduce::{self as reproduce, Outcome, Verdict};

use crate::failure::Failure;
use crate::progress;
use crate::rows::{Format, FormatOption};

#[derive(clap::Args)]
pub(crate) struct Arguments {
    /// A paper, such as burke [default: all]
    paper: Option<String>,
    /// Write each paper's page, rows and charts to this folder, and a combined page if no paper is named
    #[arg(short, long, value_name = "DIR")]
    output: Option<PathBuf>,
    #[command(flatten)]
    format: FormatOption,
}

impl Arguments {
    pub(super) fn run(self) -> Result<(), Failure> {
        let papers = reproduce::papers(self.paper.as_deref())?;
        let bar = progress::steps(papers.iter().map(|paper| paper.steps).sum());
        let Outcome {
            mut rows,
            rules,
            pages,
        } = reproduce::run(papers, self.output.as_deref(), &|| bar.inc(1))?;
        drop(bar);

        let written = (pages.iter()).map(|page| format!("Wrote {}.", page.display()));
        // A person came to compare. The figures that only we have stay in the data.
        if self.format.format == Format::Table {
            rows.retain(|row| row.verdict != Verdict::Unpublished);
        }
        let causes = reproduce::causes(&rows);
        self.format.print(&rows, |table| {
            let table = reproduce::columns(table.text("paper", |row| row.paper));
            table.notes(rules).notes(causes).notes(written)
        })
    }
}
