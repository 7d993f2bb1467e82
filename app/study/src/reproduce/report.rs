//! A paper's rows, page and charts, gathered a section at a time.

use std::fs;
use std::path::{Path, PathBuf};

use cyclesmith_files::Output;
use cyclesmith_report::figures::{or_dash, rounded};
use cyclesmith_report::{Chart, Page, Table};

use super::finding::{Finding, RULE, Row};
use crate::Error;

pub struct Report {
    paper: &'static str,
    pub rows: Vec<Row>,
    pub(super) page: Page,
    /// Each chart's name in a file, and its SVG.
    charts: Vec<(String, String)>,
}

/// The rows that the paper has a figure for, for a person.
pub fn columns(table: Table<'_, Row>) -> Table<'_, Row> {
    // Counts are whole, and published figures keep their own digits.
    let ours = |row: &Row| match row.ours.fract() {
        0.0 => row.ours.to_string(),
        _ => rounded(row.ours),
    };
    (table.text("item", |row| &row.item))
        .text("unit", |row| row.unit)
        .figure("published", |row| {
            let bound = row.bound.map_or(String::new(), |bound| format!("{bound} "));
            or_dash(row.published, |value| format!("{bound}{value}"))
        })
        .figure("ours", ours)
        .text("verdict", |row| row.verdict)
}

impl Report {
    pub(super) fn new(paper: &'static str, title: &str) -> Self {
        let mut page = Page::new(title);
        let version = env!("CARGO_PKG_VERSION");
        page.paragraph(&format!("Reproduced by Cyclesmith {version}. {RULE}"));
        Self {
            paper,
            rows: Vec::new(),
            page,
            charts: Vec::new(),
        }
    }

    /// Puts a chart on the page, and in a file of its own that is named for `name`.
    pub(super) fn chart(&mut self, name: &str, chart: &Chart, caption: &str) {
        self.page.chart(chart, caption);
        self.charts.push((name.into(), chart.svg()));
    }

    /// Adds a row for each, and puts on the page those that the paper has a figure for.
    pub(super) fn findings(&mut self, findings: impl IntoIterator<Item = Finding>) {
        let rows = findings
            .into_iter()
            .map(|finding| finding.judged(self.paper));
        let rows: Vec<Row> = rows.collect();
        let published = rows.iter().filter(|row| row.published.is_some());
        let published: Vec<Row> = published.cloned().collect();
        if !published.is_empty() {
            let notes = (published.iter())
                .filter_map(|row| Some(format!("{}: {}", row.item, row.note.as_ref()?)));
            self.page
                .table(&columns(Table::new(&published)).notes(notes));
        }
        self.rows.extend(rows);
    }

    /// Writes the page, the rows and each chart, and returns the page's path.
    pub fn write(&self, folder: &Path) -> Result<PathBuf, Error> {
        let path = |end: &str| folder.join(format!("{}{end}", self.paper));
        let write = |end: &str, text: &str| Output::write_whole(Some(&path(end)), text.as_bytes());
        fs::create_dir_all(folder)
            .map_err(|error| Error::Failed(format!("can't make {}: {error}", folder.display())))?;
        let mut charts = self.charts.iter();
        cyclesmith_report::csv(&self.rows)
            .and_then(|csv| write(".csv", &csv))
            .and_then(|()| charts.try_for_each(|(name, svg)| write(&format!("-{name}.svg"), svg)))
            .and_then(|()| write(".html", &self.page.html()))
            .map_err(|error| Error::Failed(error.to_string()))?;
        Ok(path(".html"))
    }
}
