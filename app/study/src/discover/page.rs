//! The front, each instruction's dataflow, and each inner loop before and after, as a page.

use cyclesmith_report::figures::rounded;
use cyclesmith_report::{Flow, Page, Scatter, Spot, Table};

use super::bench::Bench;
use super::file::about;
use super::front::{Confirmed, Row};

/// An unrolled loop repeats itself long before this.
const LONGEST_LISTING: usize = 64;

fn front(bench: &Bench<'_>, rows: &[Row]) -> Scatter {
    let base = bench.base();
    let title = format!(
        "New instructions on {}, over {}",
        base.machine().name,
        bench.base_names()
    );
    let area = if bench.library.is_ok() {
        "area, kGE"
    } else {
        "estimated area, kGE"
    };
    // Where labels are crowded the first keep theirs, and the last row is the one chosen.
    let spots = |speedup: &dyn Fn(&Row) -> f64, is_labelled: bool| {
        let spot = |row: &Row| Spot {
            label: match (is_labelled, row.instructions) {
                (false, _) => String::new(),
                (true, 1) => "1 instruction".into(),
                (true, count) => format!("{count} instructions"),
            },
            x: row.area_kge,
            y: speedup(row),
        };
        rows.iter().rev().map(spot).collect()
    };
    let chart = Scatter::new(title, area, "speedup")
        .front()
        .level(1.0)
        .reaching([0.0; 2]);
    if let [only] = &bench.works[..] {
        return chart.series(only.name(), spots(&|row| row.speedup, true));
    }
    let mean = chart.series("geometric mean", spots(&|row| row.speedup, true));
    (bench.works.iter().enumerate()).fold(mean, |chart, (place, work)| {
        chart.series(work.name(), spots(&|row| row.speedups[place].1, false))
    })
}

pub(super) fn page(
    bench: &Bench<'_>,
    rows: &[Row],
    chosen: &Confirmed,
    without: &[f64],
    notes: &[String],
) -> String {
    let mut page = Page::new("Discovered instructions");
    page.scatter(
        &front(bench, rows),
        "Each point is a set of instructions. The fastest is the one chosen.",
    );
    notes.iter().for_each(|note| page.paragraph(note));
    for ((_, instruction), &without) in chosen.instructions.iter().zip(without) {
        page.heading(&instruction.name);
        page.paragraph(&about(bench, chosen, &instruction.name, without).join(" "));
        page.listing(&instruction.text);
        let boxes = instruction
            .graph
            .iter()
            .map(|each| (each.label.clone(), each.operands.clone()));
        page.flow(&Flow {
            title: format!("The dataflow of {}", instruction.name),
            boxes: boxes.collect(),
        });
    }
    for (work, run) in bench.works.iter().zip(&chosen.runs) {
        let [before, after] = &run.hot_code;
        page.heading(&format!("The inner loop of {}", work.name()));
        let longest = before.len().max(after.len());
        page.paragraph(&format!(
            "Its busiest straight code has {} instructions before, and {} after.{}",
            before.len(),
            after.len(),
            if longest > LONGEST_LISTING {
                " This is how each starts."
            } else {
                ""
            }
        ));
        let lines = Vec::from_iter(0..longest.min(LONGEST_LISTING));
        let line = |code: &[String], line: usize| code.get(line).cloned().unwrap_or_default();
        let table = Table::new(&lines).text("before", |&each| line(before, each));
        page.folded_table(
            "Before and after",
            &table.text("after", |&each| line(after, each)),
        );
    }
    if let [cheaper @ .., _] = rows
        && !cheaper.is_empty()
    {
        page.heading("The cheaper sets");
        for row in cheaper {
            page.paragraph(&format!(
                "{:.2}x in {} kGE:",
                row.speedup,
                rounded(row.area_kge)
            ));
            page.listing(&row.meanings);
        }
    }
    page.html()
}
