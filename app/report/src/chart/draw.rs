//! Lays out a chart over categories.

use super::canvas::{self, CHARACTER, Canvas, Point};
use super::frame::{Frame, RIGHT, WIDTH, shortened};
use super::scale::Scale;
use super::{Chart, Style};
use crate::figures;

/// The share of a category's width that its bars fill.
const FILL: f64 = 0.8;

struct Plot<'a> {
    chart: &'a Chart,
    frame: Frame,
}

pub(super) fn draw(chart: &Chart) -> String {
    let mut canvas = Canvas::default();
    let mut frame = Frame::new(&mut canvas, &chart.title, scale_for(chart));
    key(&mut canvas, chart, &mut frame);
    frame.vertical_axis(&mut canvas, &chart.y_label, &chart.levels);
    let plot = Plot { chart, frame };
    let bottom = plot.horizontal_axis(&mut canvas);
    match chart.style {
        Style::Bars | Style::Stacked => plot.bars(&mut canvas),
        Style::Lines | Style::LogLines => plot.lines(&mut canvas),
        Style::LogPoints => plot.points(&mut canvas),
    }
    plot.published(&mut canvas);
    let description = format!("{}: {} by {}", chart.title, chart.y_label, chart.x_label);
    canvas.finish((WIDTH, bottom + 14.0), &description)
}

fn scale_for(chart: &Chart) -> Scale {
    let column = |category: usize| (chart.series.iter()).filter_map(move |s| s.values[category]);
    let categories = 0..chart.categories.len();
    let mut values: Vec<f64> = match chart.style {
        Style::Stacked => categories.map(|category| column(category).sum()).collect(),
        _ => categories.flat_map(column).collect(),
    };
    for value in &mut values {
        *value = value.min(chart.ceiling);
    }
    values.extend(chart.published.iter().map(|mark| mark.value));
    values.extend(&chart.levels);
    values.extend(chart.span.iter().flatten());
    let logarithmic = matches!(chart.style, Style::LogLines | Style::LogPoints);
    Scale::new(logarithmic, &values)
}

fn key(canvas: &mut Canvas, chart: &Chart, frame: &mut Frame) {
    for (index, series) in chart.series.iter().enumerate() {
        let (x, y) = frame.key(canvas, &series.name);
        match chart.style {
            Style::Bars | Style::Stacked => {
                canvas.bar((x - 6.0, y - 6.0), (x + 6.0, y + 6.0), index, None);
            }
            Style::Lines | Style::LogLines => {
                let ends = [(x - 9.0, y), (x + 9.0, y)];
                canvas.line(&ends, canvas::colour(index), r#"stroke-width="2""#);
                canvas.marker((x, y), index, None);
            }
            Style::LogPoints => canvas.marker((x, y), index, None),
        }
    }
    if !chart.published.is_empty() {
        let place = frame.key(canvas, "published");
        canvas.diamond(place, None);
    }
}

impl Plot<'_> {
    fn slot(&self) -> f64 {
        (RIGHT - self.frame.left) / self.chart.categories.len().max(1) as f64
    }

    fn middle(&self, category: usize) -> f64 {
        self.frame.left + self.slot() * (category as f64 + 0.5)
    }

    /// The middle of a series' bar or point, and a bar's width.
    fn place(&self, series: usize, category: usize) -> (f64, f64) {
        let count = self.chart.series.len() as f64;
        let from_middle = series as f64 - (count - 1.0) / 2.0;
        let (width, offset) = match self.chart.style {
            Style::Bars => (self.slot() / count, from_middle),
            Style::LogPoints => ((self.slot() / count).min(24.0), from_middle),
            _ => (self.slot(), 0.0),
        };
        let width = (FILL * width).min(64.0);
        (self.middle(category) + offset * width, width)
    }

    fn tip(&self, series: usize, category: usize, value: f64) -> String {
        let (series, category) = (&self.chart.series[series], &self.chart.categories[category]);
        format!("{category}, {}: {}", series.name, figures::rounded(value))
    }

    /// Slants the labels if they would touch, and then thins them. Returns the lowest text's height.
    fn horizontal_axis(&self, canvas: &mut Canvas) -> f64 {
        let names = self.chart.categories.iter().map(|name| shortened(name, 22));
        let names: Vec<String> = names.collect();
        let longest = names.iter().map(|name| name.chars().count()).max();
        let longest = CHARACTER * longest.unwrap_or(0) as f64;
        let slanted = longest + 4.0 > self.slot();
        let every = (20.0 / self.slot()).ceil() as usize;
        let y = self.frame.bottom() + 18.0;
        for (category, name) in names.iter().enumerate().step_by(every) {
            let x = self.middle(category);
            if slanted {
                canvas.turned_text((x + 4.0, y - 4.0), "end", 60, name);
            } else {
                canvas.text((x, y), "middle", "", name);
            }
        }
        let y = y + 24.0 + if slanted { 0.87 * longest - 8.0 } else { 0.0 };
        self.frame.legend(canvas, y, "", &self.chart.x_label);
        y
    }

    fn bars(&self, canvas: &mut Canvas) {
        for category in 0..self.chart.categories.len() {
            let mut base = 0.0;
            for (index, series) in self.chart.series.iter().enumerate() {
                let Some(value) = series.values[category] else {
                    continue;
                };
                let (x, width) = self.place(index, category);
                canvas.bar(
                    (x - width / 2.0, self.frame.y(base)),
                    (x + width / 2.0, self.frame.y(base + value)),
                    index,
                    Some(&self.tip(index, category, value)),
                );
                if self.frame.scale.fraction(value) > 1.001 {
                    let (left, right) = (x - width / 2.0 - 1.0, x + width / 2.0 + 1.0);
                    let gap = [
                        (left, self.frame.top + 18.0),
                        (right, self.frame.top + 12.0),
                    ];
                    canvas.line(&gap, "#ffffff", r#"stroke-width="4""#);
                    canvas.text(
                        (right + 3.0, self.frame.top + 14.0),
                        "start",
                        "",
                        &figures::rounded(value),
                    );
                }
                if self.chart.style == Style::Stacked {
                    base += value;
                }
            }
        }
    }

    fn lines(&self, canvas: &mut Canvas) {
        for (index, series) in self.chart.series.iter().enumerate() {
            let points: Vec<Option<Point>> = (series.values.iter().enumerate())
                .map(|(category, value)| {
                    value.map(|value| (self.middle(category), self.frame.y(value)))
                })
                .collect();
            for unbroken in points.split(Option::is_none).filter(|run| run.len() > 1) {
                let unbroken: Vec<Point> = unbroken.iter().flatten().copied().collect();
                canvas.line(&unbroken, canvas::colour(index), r#"stroke-width="2""#);
            }
            for (category, (point, value)) in points.iter().zip(&series.values).enumerate() {
                if let (Some(point), Some(value)) = (point, value) {
                    canvas.marker(*point, index, Some(&self.tip(index, category, *value)));
                }
            }
        }
    }

    /// A stem ties each point to its category, from the first level or else from the axis.
    fn points(&self, canvas: &mut Canvas) {
        let level = self.chart.levels.first();
        let foot = level.map_or(self.frame.bottom(), |&level| self.frame.y(level));
        for (index, series) in self.chart.series.iter().enumerate() {
            for (category, value) in series.values.iter().enumerate() {
                let Some(value) = *value else {
                    continue;
                };
                let (x, y) = (self.place(index, category).0, self.frame.y(value));
                canvas.line(
                    &[(x, foot), (x, y)],
                    canvas::colour(index),
                    r#"stroke-width="1.5""#,
                );
                canvas.marker((x, y), index, Some(&self.tip(index, category, value)));
            }
        }
    }

    fn published(&self, canvas: &mut Canvas) {
        for mark in &self.chart.published {
            let (x, _) = self.place(mark.series, mark.category);
            let tip = self.tip(mark.series, mark.category, mark.value) + " as published";
            canvas.diamond((x, self.frame.y(mark.value)), Some(&tip));
        }
    }
}
