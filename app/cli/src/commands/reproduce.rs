//! `reproduce`.

use std::path::PathBuf;

use cyclesmith_reproduce::{self as reproduce, PAPERS, Row};

use crate::failure::Failure;
use crate::progress;
use crate::rows::{Format, FormatOption};

#[derive(clap::Args)]
pub(crate) struct Arguments {
    /// A paper, such as burke [default: all]
    paper: Option<String>,
    /// A folder for each paper's page, rows and charts, and with no paper named, one page for all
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
        if let Some(folder) = &self.output {
            reproduce::check_folder(papers, folder)?;
        }
        let bar = progress::steps(papers.iter().map(|paper| paper.steps).sum());
        let (mut reports, mut written) = (Vec::new(), Vec::new());
        for paper in papers {
            let report = paper.run(&|| bar.inc(1))?;
            if let Some(folder) = &self.output {
                written.push(report.write(folder)?);
            }
            reports.push(report);
        }
        drop(bar);
        if let (None, Some(folder)) = (&self.paper, &self.output) {
            written.push(reproduce::write_together(&reports, folder)?);
        }
        let written = (written.iter()).map(|page| format!("Wrote {}.", page.display()));
        let mut rules = Vec::from_iter(reports.iter().map(|report| report.rule));
        rules.dedup();
        let mut rows: Vec<Row> = (reports.into_iter().flat_map(|report| report.rows)).collect();

        // A person came to compare. The figures that only we have stay in the data.
        if self.format.format == Format::Table {
            rows.retain(|row| row.verdict != "unpublished");
        }
        let causes = reproduce::causes(&rows);
        self.format.print(&rows, |table| {
            let table = reproduce::columns(table.text("paper", |row| row.paper));
            table.notes(rules).notes(causes).notes(written)
        })
    }
}
