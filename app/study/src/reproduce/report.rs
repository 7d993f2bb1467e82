//! A paper's rows, page and charts, gathered a section at a time.

use std::collections::BTreeMap;
use std::fs;
use std::path::{Path, PathBuf};

use cyclesmith_files::Output;
use cyclesmith_report::figures::{or_dash, percent, rounded};
use cyclesmith_report::{Chart, Page, Table};

use super::finding::{Finding, RULE, Row};
use crate::Error;

pub struct Report {
    paper: &'static str,
    title: &'static str,
    /// How the verdicts were reached.
    pub rule: &'static str,
    pub rows: Vec<Row>,
    pub(super) page: Page,
    /// Each chart's name in a file, and its SVG.
    charts: Vec<(String, String)>,
}

/// Rows for a person.
pub fn columns(table: Table<'_, Row>) -> Table<'_, Row> {
    // Counts are whole, and published figures keep their own digits.
    let ours = |ours: f64| match ours.fract() {
        0.0 => ours.to_string(),
        _ => rounded(ours),
    };
    let timed = table.rows().iter().any(|row| row.spread.is_some());
    let mut table = (table.text("item", |row| &row.item))
        .text("unit", |row| row.unit)
        .figure("published", |row| {
            let bound = row.bound.map_or(String::new(), |bound| format!("{bound} "));
            or_dash(row.published, |value| format!("{bound}{value}"))
        })
        .figure("ours", |row| or_dash(row.ours, ours));
    if timed {
        table = table.figure("spread", |row| or_dash(row.spread, percent));
    }
    table.text("verdict", |row| row.verdict)
}

/// Why rows differ. Neighbours with one cause share a line.
pub fn causes(rows: &[Row]) -> Vec<String> {
    let noted = Vec::from_iter(
        rows.iter()
            .filter_map(|row| Some((row.item.as_str(), row.note.as_ref()?))),
    );
    let line = |alike: &[(&str, &String)]| {
        let items = Vec::from_iter(alike.iter().map(|&(item, _)| item));
        format!("{}: {}", items.join("; "), alike[0].1)
    };
    noted.chunk_by(|a, b| a.1 == b.1).map(line).collect()
}

fn together(reports: &[Report]) -> Page {
    let mut page = Page::new("The publications behind Cyclesmith, reproduced");
    let summary = Table::new(reports).text("publication", |report| report.title);
    page.table(&summary.text("verdicts", Report::tally));
    page.parts(&Vec::from_iter(reports.iter().map(Report::whole_page)));
    page
}

/// Writes one page that holds all of `reports`, and returns its path.
pub fn write_together(reports: &[Report], folder: &Path) -> Result<PathBuf, Error> {
    let path = folder.join("reproduce.html");
    Output::write_whole(Some(&path), together(reports).html().as_bytes())
        .map_err(|error| Error::Failed(error.to_string()))?;
    Ok(path)
}

impl Report {
    pub(super) fn new(paper: &'static str, title: &'static str) -> Self {
        Self {
            paper,
            title,
            rule: RULE,
            rows: Vec::new(),
            page: Page::new(title),
            charts: Vec::new(),
        }
    }

    fn whole_page(&self) -> Page {
        let (mut page, version) = (Page::new(self.title), env!("CARGO_PKG_VERSION"));
        page.paragraph(&format!(
            "Reproduced by Cyclesmith {version}. {}",
            self.rule
        ));
        page.append(&self.page);
        page
    }

    /// How many rows got each verdict.
    fn tally(&self) -> String {
        let mut counts = BTreeMap::<_, usize>::new();
        for row in &self.rows {
            *counts.entry(row.verdict).or_default() += 1;
        }
        let counts = counts
            .iter()
            .map(|(name, count)| format!("{name}: {count}"));
        Vec::from_iter(counts).join(", ")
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
            self.page
                .table(&columns(Table::new(&published)).notes(causes(&published)));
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
            .and_then(|()| write(".html", &self.whole_page().html()))
            .map_err(|error| Error::Failed(error.to_string()))?;
        Ok(path(".html"))
    }
}

#[cfg(test)]
mod tests {
    use super::super::finding::Published::About;
    use super::*;

    #[test]
    fn the_page_for_all_has_each_papers_tally_rule_and_rows() {
        let [mut first, mut second] = ["First", "Second"].map(|title| Report::new("", title));
        first.findings([1.0, 1.1, 9.0].map(|ours| Finding::new("An item", "", ours, About(1.0))));
        second.rule = "Another rule.";
        let html = together(&[first, second]).html();
        let parts = [
            "agrees: 2, higher: 1",
            "First</h2>",
            RULE,
            "An item",
            "Second</h2>",
            "Another rule.",
        ];
        let places = parts.map(|part| html.find(part).expect(part));
        assert!(places.is_sorted(), "{html}");
    }
}
