//! The charts along one list of a study: cycles, and speedups over the list's baseline.

use cyclesmith_report::{Chart, Page, Style};

use super::Row;
use super::chart_files::ChartFiles;
use super::panels::Choice;
use super::quantity::{Quantity, Scales};
use super::study::Study;

/// Past this many charts of one quantity, other lists are held at one value.
const MOST_CHARTS: usize = 6;
const MOST_SERIES: usize = MOST_CHARTS * Chart::MOST_SERIES;

pub(super) struct Along<'a> {
    study: &'a Study,
    axis: usize,
    panels: Vec<Panel>,
    series: usize,
}

/// One chart's figures.
struct Panel {
    quantity: Quantity,
    held: Choice,
    /// Counted from 0, where the series are too many for one chart.
    part: usize,
    series: Vec<(String, Vec<Option<f64>>)>,
}

impl Panel {
    fn values(&self) -> impl Iterator<Item = Option<f64>> {
        self.series.iter().flat_map(|(_, values)| values).copied()
    }
}

impl<'a> Along<'a> {
    /// One for each list that has several values: first the lists of names, then those of numbers.
    pub(super) fn each_list(study: &'a Study, rows: &[Row]) -> Vec<Self> {
        let varying = (0..study.axes.len()).filter(|&axis| study.axes[axis].values.len() > 1);
        let (ordered, named): (Vec<usize>, Vec<usize>) =
            varying.partition(|&axis| study.axes[axis].is_ordered());
        let varying = [named, ordered].concat();
        let along = |&axis: &usize| {
            let by = varying.iter().copied().find(|&other| other != axis);
            Self::new(study, rows, axis, by.unwrap_or(usize::from(axis == 0)))
        };
        let alone = varying.is_empty().then_some(&0);
        varying.iter().chain(alone).map(along).collect()
    }

    /// The list `by` gives the series.
    fn new(study: &'a Study, rows: &[Row], axis: usize, by: usize) -> Self {
        let list = &study.axes[axis];
        let others = (0..study.axes.len()).filter(|other| ![axis, by].contains(other));
        let choices = Choice::each(study, others, MOST_CHARTS);
        let series = study.axes[by].values.len();
        let shown = Vec::from_iter(0..series.min(MOST_SERIES));
        let mut panels = Vec::new();
        for quantity in Quantity::ALL {
            if quantity == Quantity::Speedup && !list.has_baseline() {
                continue;
            }
            for held in &choices {
                let one_series = |&series: &usize| {
                    let first = held.offset(study) + study.offset(by, series);
                    let row = |value| &rows[first + study.offset(axis, value)];
                    let figure = |value| quantity.of(row(value), row(list.baseline));
                    let values = (0..list.values.len()).map(figure);
                    (study.axes[by].setting(series), values.collect())
                };
                let parts = shown.chunks(Chart::MOST_SERIES).enumerate();
                panels.extend(parts.map(|(part, some)| Panel {
                    quantity,
                    held: held.clone(),
                    part,
                    series: some.iter().map(one_series).collect(),
                }));
            }
        }
        panels.retain(|panel| panel.values().any(|value| value.is_some()));
        Self {
            study,
            axis,
            panels,
            series,
        }
    }

    pub(super) fn values(&self) -> impl Iterator<Item = (Quantity, f64)> {
        (self.panels.iter()).flat_map(|panel| {
            panel
                .values()
                .flatten()
                .map(|value| (panel.quantity, value))
        })
    }

    pub(super) fn draw(&self, scales: &Scales, page: &mut Page, files: &mut ChartFiles) {
        let (study, list) = (self.study, &self.study.axes[self.axis]);
        page.heading(&format!("By {}", list.title()));
        if self.series > MOST_SERIES {
            page.paragraph(&format!(
                "These charts show the first {MOST_SERIES} of {} series.",
                self.series
            ));
        }
        for panel in &self.panels {
            let chart = self.chart(panel, scales);
            let caption = match (panel.values().any(|value| value.is_none()), panel.quantity) {
                (false, _) => "",
                (true, Quantity::Speedup) => {
                    "A gap is a failed point, or one whose baseline failed."
                }
                (true, _) => "A gap is a failed point, or one whose cost is in another unit.",
            };
            page.chart(&chart, caption);
            let quantity = panel.quantity.name().replace(' ', "-");
            let kind = format!("{quantity}-by-{}", list.column());
            page.saved_as(&files.add(&kind, panel.held.words(study), panel.part, chart.svg()));
        }
        let is_speedup = |panel: &Panel| panel.quantity == Quantity::Speedup;
        if self.panels.is_empty() {
            page.paragraph("Every point that these charts would show failed.");
        } else if list.has_baseline() && !self.panels.iter().any(is_speedup) {
            page.paragraph(&format!(
                "There are no speedups, since the baseline, {}, failed. The study's [baseline] chooses another.",
                list.setting(list.baseline)
            ));
        }
    }

    fn chart(&self, panel: &Panel, scales: &Scales) -> Chart {
        let list = &self.study.axes[self.axis];
        let style = match (list.is_ordered(), scales.is_logarithmic(panel.quantity)) {
            (true, true) => Style::LogLines,
            (true, false) => Style::Lines,
            (false, true) => Style::LogPoints,
            (false, false) => Style::Bars,
        };
        let labels = (0..list.values.len()).map(|value| list.label(value));
        let (title, categories) = (panel.held.describe(self.study), (list.title(), labels));
        let mut chart = match panel.quantity {
            Quantity::Speedup => {
                let y_label = format!("speedup over {}", list.setting(list.baseline));
                Chart::new(style, title, categories, &y_label).level(1.0)
            }
            cost => Chart::new(style, title, categories, cost.name()),
        };
        for (name, values) in &panel.series {
            chart = chart.series(name, values.iter().copied());
        }
        chart.spanning(scales.span(panel.quantity))
    }
}
