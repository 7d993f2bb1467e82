//! The charts of speed against area: one for each workload, with a point for each design.

use cyclesmith_report::figures::{or_dash, rounded};
use cyclesmith_report::{Chart, Page, Scatter, Spot, Table};

use super::Row;
use super::area::{Area, Areas};
use super::chart_files::ChartFiles;
use super::panels::Choice;
use super::quantity::{Quantity, Scales};
use super::study::{Role, Study};

/// Past this, other lists are held at one value. Every algorithm has a chart.
const MOST_WORKLOADS: usize = 12;
const SOURCE: &str =
    "Area from cyclesmith synth, on the OSU 0.18 µm cells. Speedup in simulated cycles, not time.";

/// A kind of area, which has charts of its own.
struct Measure {
    file: &'static str,
    label: &'static str,
    of: fn(&Area) -> Option<f64>,
    /// Whether designs can be compared only on one core.
    is_by_core: bool,
}

static MEASURES: [Measure; 2] = [
    Measure {
        file: "speedup-against-area",
        label: "area, mm²",
        of: Area::whole,
        is_by_core: false,
    },
    Measure {
        file: "speedup-against-added-area",
        label: "area that the instructions add, without the core, mm²",
        of: Area::added,
        is_by_core: true,
    },
];

pub(super) struct AgainstArea<'a> {
    study: &'a Study,
    areas: &'a Areas,
    baseline: Choice,
    panels: Vec<Panel>,
}

struct Panel {
    measure: &'static Measure,
    workload: Choice,
    part: usize,
    series: Vec<(String, Vec<Spot>)>,
}

impl<'a> AgainstArea<'a> {
    pub(super) fn new(study: &'a Study, rows: &[Row], areas: &'a Areas) -> Self {
        let (hardware, others): (Vec<usize>, Vec<usize>) =
            (0..study.axes.len()).partition(|&axis| study.axes[axis].role.is_hardware());
        let at_baseline = |axis: usize| (axis, study.axes[axis].baseline);
        let baseline = Choice(hardware.into_iter().map(at_baseline).collect());
        let most = MOST_WORKLOADS.max(study.axes[0].values.len());
        let workloads = Choice::each(study, others.into_iter(), most);
        let mut panels = Vec::new();
        for measure in &MEASURES {
            let names_series =
                |axis: usize| measure.is_by_core && study.axes[axis].role != Role::Isa;
            for workload in &workloads {
                let row = |design: &Choice| &rows[workload.offset(study) + design.offset(study)];
                let mut series: Vec<(String, Vec<Spot>)> = Vec::new();
                for (design, area) in areas {
                    let speedup = Quantity::Speedup.of(row(design), row(&baseline));
                    let (Some(x), Some(y)) = ((measure.of)(area), speedup) else {
                        continue;
                    };
                    let name = design.only(names_series).describe(study);
                    let label = short_name(study, &design.only(|axis| !names_series(axis)));
                    let spot = Spot { label, x, y };
                    match series.iter_mut().find(|(other, _)| *other == name) {
                        Some((_, spots)) => spots.push(spot),
                        None => series.push((name, vec![spot])),
                    }
                }
                let parts = series.chunks(Chart::MOST_SERIES).enumerate();
                panels.extend(parts.map(|(part, some)| Panel {
                    measure,
                    workload: workload.clone(),
                    part,
                    series: some.to_vec(),
                }));
            }
        }
        Self {
            study,
            areas,
            baseline,
            panels,
        }
    }

    pub(super) fn values(&self) -> impl Iterator<Item = (Quantity, f64)> {
        let series = self.panels.iter().flat_map(|panel| &panel.series);
        (series.flat_map(|(_, spots)| spots)).map(|spot| (Quantity::Speedup, spot.y))
    }

    pub(super) fn draw(&self, scales: &Scales, page: &mut Page, files: &mut ChartFiles) {
        let study = self.study;
        page.heading("Speed against area");
        if !study.wants_area {
            return page.paragraph(
                "There are no areas, since simulation gives none and the study does not ask for synthesis. \
                 Add `area = true` to it, above any [table], and run it again. That needs Yosys and OpenSTA.",
            );
        }
        let baseline = short_name(study, &self.baseline);
        let is_unknown = |(_, area): &(Choice, Area)| matches!(area, Area::Unknown(_));
        page.paragraph(&match self.panels.is_empty() {
            true if self.areas.iter().all(is_unknown) => "No design has an area.".into(),
            true => format!("There are no speedups to draw, since the baseline, {baseline}, failed."),
            false => format!(
                "{SOURCE} It counts cells and an estimate of a CryptoManiac's RAM, and no wires or caches. \
                 A line joins the designs of one colour that none of the others beats in both area and speed."
            ),
        });
        let y_label = format!("speedup over {baseline}");
        for panel in &self.panels {
            let areas = self
                .areas
                .iter()
                .filter_map(|(_, area)| (panel.measure.of)(area));
            let mut chart = Scatter::new(
                panel.workload.describe(study),
                panel.measure.label,
                &y_label,
            )
            .reaching([
                areas.clone().fold(f64::INFINITY, f64::min),
                areas.fold(0.0, f64::max),
            ])
            .spanning(scales.span(Quantity::Speedup))
            .logarithmic(scales.is_logarithmic(Quantity::Speedup))
            .level(1.0)
            .front()
            .note(SOURCE);
            for (name, spots) in &panel.series {
                chart = chart.series(name, spots.clone());
            }
            page.scatter(&chart, "");
            let words = panel.workload.words(study);
            page.saved_as(&files.add(panel.measure.file, words, panel.part, chart.svg()));
        }
        let table = Table::new(self.areas)
            .text("design", |(design, _)| design.describe(study))
            .figure("area, mm²", |(_, area)| or_dash(area.whole(), rounded))
            .figure("added, mm²", |(_, area)| or_dash(area.added(), rounded))
            .text("why a figure is absent", |(_, area)| {
                area.why_not_whole().unwrap_or_default()
            });
        page.table(&table);
    }
}

/// By the lists that vary, if any does.
fn short_name(study: &Study, design: &Choice) -> String {
    match design.varying(study) {
        varying if varying.0.is_empty() => design.describe(study),
        varying => varying.describe(study),
    }
}
