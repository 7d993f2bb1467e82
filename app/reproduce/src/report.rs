//! A paper's rows, page and charts, gathered a section at a time.

use std::path::{Path, PathBuf};

use cyclesmith_files::results;
use cyclesmith_report::figures::{or_dash, percent, rounded};
use cyclesmith_report::{Chart, Page, Table};

use super::finding::{Finding, RULE, Row};
use super::{Paper, Verdict};
use cyclesmith_study::Error;

pub(crate) struct Report {
    paper: &'static str,
    title: &'static str,
    /// How the verdicts were reached.
    pub(crate) rule: &'static str,
    pub(crate) rows: Vec<Row>,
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

const PAGE_FOR_ALL: &str = "reproduce.html";

/// Whether a text is a report's rows, page or chart.
fn is_a_result(text: &str) -> bool {
    let first = text.lines().next().unwrap_or_default();
    first.starts_with("paper,item,unit,published,ours,verdict")
        || (first == "<!doctype html>" && text.contains("<p>Reproduced by Cyclesmith "))
        || (first.starts_with("<svg ")
            && first.contains(r#"Arial, sans-serif" font-size="13" fill="#))
}

fn write_files(folder: &Path, files: &[(String, String)]) -> Result<(), Error> {
    Ok(results::Folder::new(folder, is_a_result).write(files)?)
}

/// Finds a file of the user's that is in the way of a page or of rows, before the long work.
pub(crate) fn check_folder(papers: &[Paper], folder: &Path) -> Result<(), Error> {
    let names = |paper: &Paper| ["csv", "html"].map(|end| format!("{}.{end}", paper.name));
    let for_all = (papers.len() > 1).then(|| PAGE_FOR_ALL.to_owned());
    let names = papers.iter().flat_map(names).chain(for_all);
    Ok(results::Folder::new(folder, is_a_result).check(names)?)
}

/// Writes one page that holds all of `reports`, and returns its path.
pub(crate) fn write_together(reports: &[Report], folder: &Path) -> Result<PathBuf, Error> {
    write_files(folder, &[(PAGE_FOR_ALL.into(), together(reports).html())])?;
    Ok(folder.join(PAGE_FOR_ALL))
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
        let counts = Verdict::ALL.into_iter().filter_map(|verdict| {
            let count = self
                .rows
                .iter()
                .filter(|row| row.verdict == verdict)
                .count();
            (count > 0).then(|| format!("{verdict}: {count}"))
        });
        Vec::from_iter(counts).join(", ")
    }

    /// Puts a chart on the page, and in a file of its own that is named for `name`.
    pub(super) fn chart(&mut self, name: &str, chart: &Chart, caption: &str) {
        self.page.chart(chart, caption);
        self.charts.push((name.into(), chart.svg()));
    }

    /// Adds a row for each, and puts on the page those that the paper has a figure for.
    pub(super) fn findings(&mut self, findings: impl IntoIterator<Item = Finding>) {
        self.add_findings(&mut findings.into_iter());
    }

    fn add_findings(&mut self, findings: &mut dyn Iterator<Item = Finding>) {
        let rows = findings.map(|finding| finding.judged(self.paper));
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
    pub(crate) fn write(&self, folder: &Path) -> Result<PathBuf, Error> {
        let name = |end: &str| format!("{}{end}", self.paper);
        let csv = cyclesmith_report::csv(&self.rows)?;
        let mut files = vec![(name(".csv"), csv)];
        let charts = self.charts.iter();
        files.extend(charts.map(|(chart, svg)| (name(&format!("-{chart}.svg")), svg.clone())));
        files.push((name(".html"), self.whole_page().html()));
        write_files(folder, &files)?;
        Ok(folder.join(name(".html")))
    }
}

#[cfg(test)]
mod tests {
    use super::super::finding::Published::About;
    use super::*;

    #[test]
    fn a_report_replaces_its_own_files_and_none_if_one_is_not() {
        let folder = tempfile::tempdir().unwrap();
        let path = |name| folder.path().join(name);
        let report = |ours| {
            let mut report = Report::new("paper", "Title");
            report.findings([Finding::new("An item", "", ours, About(1.0))]);
            let chart = Chart::new(cyclesmith_report::Style::Bars, "", ("", ["x"]), "");
            report.chart("chart", &chart.series("ours", [ours]), "");
            report
        };
        report(1.0).write(folder.path()).unwrap();
        report(2.0).write(folder.path()).unwrap();
        std::fs::remove_file(path(".cyclesmith-written")).unwrap();
        report(3.0).write(folder.path()).unwrap();
        let rows = std::fs::read(path("paper.csv")).unwrap();
        std::fs::write(path("paper-chart.svg"), "<svg>mine</svg>").unwrap();
        assert!(report(4.0).write(folder.path()).is_err());
        assert_eq!(std::fs::read(path("paper.csv")).unwrap(), rows);
        assert_eq!(
            std::fs::read(path("paper-chart.svg")).unwrap(),
            b"<svg>mine</svg>"
        );
    }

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
