//! A sweep's page: the charts, then the failures, the rows and the study.

use cyclesmith_report::figures::{self, or_dash};
use cyclesmith_report::{Page, Table};

use super::against_area::AgainstArea;
use super::along::Along;
use super::area::Areas;
use super::chart_files::ChartFiles;
use super::quantity::Scales;
use super::study::{Axis, Study, text};
use super::{Outcome, Row};

const MOST_ROWS: usize = 5000;

pub(super) fn page(study: &Study, outcome: &Outcome, areas: &Areas) -> (Page, ChartFiles) {
    let rows = &outcome.rows;
    let mut page = Page::new(&study.title);
    page.paragraph(&format!(
        "{} simulated points, {} of which failed. Cycle counts exclude key setup. A speedup is the baseline's \
         cycles over a point's, whatever their clocks. Charts of one quantity have one scale. \
         results.csv, beside this page, has every column.",
        rows.len(),
        outcome.failed,
    ));
    let (lists, by_area) = (
        Along::each_list(study, rows),
        AgainstArea::new(study, rows, areas),
    );
    let scales = Scales::covering(lists.iter().flat_map(Along::values).chain(by_area.values()));
    let mut files = ChartFiles::default();
    for list in &lists {
        list.draw(&scales, &mut page, &mut files);
    }
    by_area.draw(&scales, &mut page, &mut files);

    if !outcome.failures.is_empty() {
        page.heading("Failed points");
        for failure in &outcome.failures {
            page.listing(failure);
        }
    }
    page.heading("What was run");
    page.listing(study.source.text());
    let shown = &rows[..rows.len().min(MOST_ROWS)];
    let summary = format!("{} of {} rows", shown.len(), rows.len());
    page.folded_table(&summary, &columns(study, Table::new(shown)));
    (page, files)
}

/// The rows for a person.
pub fn columns<'a>(study: &Study, mut table: Table<'a, Row>) -> Table<'a, Row> {
    let mut names = ["algorithm", "machine", "isa"].map(String::from).to_vec();
    let more = study.axes.iter().map(Axis::column);
    names.extend(Vec::from_iter(more.filter(|name| !names.contains(name))));
    let cell = |row: &Row, name: &str| or_dash(row.get(name).filter(|v| !v.is_null()), text);
    for name in &names {
        table = table.text(name, |row| cell(row, name));
    }
    (table.text("evidence", |row| cell(row, "evidence")))
        .figure("cycles", |row| cell(row, "cycles"))
        .figure("setup cycles", |row| cell(row, "setup_cycles"))
        .figure("code bytes", |row| cell(row, "code_bytes"))
        .figure("cycles/byte", |row| match row["error"].is_null() {
            true => or_dash(row["cycles_per_byte"].as_f64(), figures::rounded),
            false => "failed".into(),
        })
}
