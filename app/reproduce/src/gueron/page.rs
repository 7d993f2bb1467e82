//! A part of the tutorial as rows, and as its section of the page.

use cyclesmith_report::figures::{or_dash, percent, rounded};
use cyclesmith_report::{Chart, Style, Table};

use super::claim::{against_the_library, compared, derived, measured, published};
use super::measure::{Measured, find};
use super::tutorial::{Part, Plot};
use crate::{Report, Row, causes, columns};
use cyclesmith_study::Error;

pub(super) fn part(
    report: &mut Report,
    part: &Part,
    experiments: &[Measured],
) -> Result<(), Error> {
    let mut rows = Vec::new();
    for claim in part.claims {
        let row = claim.judged(part.figures, experiments)?;
        let gain = compared(format!("{}, by how much", row.item), &row);
        rows.extend([row].into_iter().chain(gain));
    }
    for figure in part.derived {
        let [a, b] = figure.from.map(|path| find(experiments, path));
        let ours = derived(a?, b?, |_, a, b| (figure.value)(a, b));
        let row = measured(
            figure.item.into(),
            figure.unit,
            Some(figure.published),
            ours,
        );
        rows.push(compared(row.item.clone(), &row).unwrap_or(row));
    }
    rows.extend(
        experiments
            .iter()
            .filter_map(|one| against_the_library(one, part.backend)),
    );

    report.page.heading(part.title);
    report.page.paragraph(part.method);
    report
        .page
        .table(&columns(Table::new(&rows)).notes(causes(&rows)));
    report.rows.extend(rows);
    for plot in part.plots {
        chart(report, plot, part, experiments);
    }
    for experiment in experiments {
        forms(report, part, experiment);
    }
    Ok(())
}

fn forms(report: &mut Report, part: &Part, experiment: &Measured) {
    let unit = experiment.unit.name();
    let rows = Vec::from_iter(experiment.forms.iter().map(|form| {
        let path = format!("{}: {}", experiment.name, form.name);
        let published = published(part.figures, &path);
        (&form.name, measured(path, unit, published, form.figure))
    }));
    let ours = |row: &Row| {
        row.note
            .clone()
            .unwrap_or_else(|| or_dash(row.ours, rounded))
    };
    let table = Table::new(&rows)
        .text("form", |(name, _)| name)
        .figure("published", |(_, row)| {
            or_dash(row.published, |value| value.to_string())
        })
        .figure("ours", |(_, row)| ours(row))
        .figure("spread", |(_, row)| or_dash(row.spread, percent))
        .bars(|(_, row)| row.ours);
    report
        .page
        .folded_table(&format!("{}, in {unit}", experiment.name), &table);
    report.rows.extend(rows.into_iter().map(|(_, row)| row));
}

/// Draws nothing where nothing ran.
fn chart(report: &mut Report, plot: &Plot, part: &Part, experiments: &[Measured]) {
    let mut chart = Chart::new(
        Style::Bars,
        plot.title,
        (plot.across, plot.categories),
        plot.unit,
    );
    let mut drawn = false;
    for series in plot.series {
        let path = |category| (plot.path)(category, series);
        let value =
            |category: &&'static str| Some(find(experiments, &path(category)).ok()?.ok()?.1.value);
        let values = Vec::from_iter(plot.categories.iter().map(value));
        if values.iter().any(Option::is_some) {
            (chart, drawn) = (chart.series(*series, values), true);
            for category in plot.categories {
                if let Some(figure) = published(part.figures, &path(category)) {
                    chart = chart.published(category, figure);
                }
            }
        }
    }
    if drawn {
        report.chart(plot.name, &chart, plot.caption);
    }
}
