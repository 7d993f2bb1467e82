//! Lays a chart out: title, key, axes, then data.

use super::canvas::{self, CHARACTER, Canvas, INK, Point};
use super::scale::{self, Scale};
use super::{Chart, Style};
use crate::figures;

const WIDTH: f64 = 880.0;
const PLOT_HEIGHT: f64 = 300.0;
const RIGHT: f64 = WIDTH - 20.0;
/// The share of a category's width that its bars fill.
const FILL: f64 = 0.8;

/// The rectangle that holds the data.
struct Plot<'a> {
    chart: &'a Chart,
    scale: Scale,
    left: f64,
    top: f64,
}

pub(super) fn draw(chart: &Chart) -> String {
    let scale = scale_for(chart);
    let widest = scale.ticks.iter().map(|&tick| scale::label(tick).len());
    let left = (44.0 + CHARACTER * widest.max().unwrap_or(0) as f64).max(70.0);
    let mut canvas = Canvas::default();
    let title = shortened(&chart.title, 92);
    let style = r#"font-size="15" font-weight="bold""#;
    canvas.text((left, 24.0), "start", style, &title);
    let plot = Plot {
        chart,
        scale,
        left,
        top: key(&mut canvas, chart, left) + 20.0,
    };
    plot.vertical_axis(&mut canvas);
    let bottom = plot.horizontal_axis(&mut canvas);
    match chart.style {
        Style::Bars | Style::Stacked => plot.bars(&mut canvas),
        Style::Lines | Style::LogLines => plot.lines(&mut canvas),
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
    match chart.style {
        Style::LogLines => Scale::logarithmic(&values),
        _ => Scale::linear(&values),
    }
}

/// Draws the key in as many lines as it needs, and returns the last one's height on the page.
fn key(canvas: &mut Canvas, chart: &Chart, left: f64) -> f64 {
    let (mut x, mut y) = (left, 48.0);
    let mut entry = |canvas: &mut Canvas, name: &str| -> Point {
        let name = shortened(name, 48);
        let width = 34.0 + CHARACTER * name.chars().count() as f64;
        if x + width > WIDTH {
            (x, y) = (left, y + 20.0);
        }
        canvas.text((x + 20.0, y), "start", "", &name);
        x += width;
        (x - width + 7.0, y - 4.5)
    };
    for (index, series) in chart.series.iter().enumerate() {
        let (x, y) = entry(canvas, &series.name);
        if matches!(chart.style, Style::Bars | Style::Stacked) {
            canvas.bar((x - 6.0, y - 6.0), (x + 6.0, y + 6.0), index, None);
        } else {
            let ends = [(x - 9.0, y), (x + 9.0, y)];
            canvas.line(&ends, canvas::colour(index), r#"stroke-width="2""#);
            canvas.marker((x, y), index, None);
        }
    }
    if !chart.published.is_empty() {
        let place = entry(canvas, "published");
        canvas.diamond(place, None);
    }
    y
}

impl Plot<'_> {
    fn y(&self, value: f64) -> f64 {
        self.top + PLOT_HEIGHT * (1.0 - self.scale.fraction(value).min(1.0))
    }

    fn slot(&self) -> f64 {
        (RIGHT - self.left) / self.chart.categories.len().max(1) as f64
    }

    fn middle(&self, category: usize) -> f64 {
        self.left + self.slot() * (category as f64 + 0.5)
    }

    /// The middle of a series' bar or point, and a bar's width.
    fn place(&self, series: usize, category: usize) -> (f64, f64) {
        let count = self.chart.series.len() as f64;
        let (width, offset) = match self.chart.style {
            Style::Bars => (self.slot() / count, series as f64 - (count - 1.0) / 2.0),
            _ => (self.slot(), 0.0),
        };
        let width = (FILL * width).min(64.0);
        (self.middle(category) + offset * width, width)
    }

    fn tip(&self, series: usize, category: usize, value: f64) -> String {
        let (series, category) = (&self.chart.series[series], &self.chart.categories[category]);
        format!("{category}, {}: {}", series.name, figures::rounded(value))
    }

    fn vertical_axis(&self, canvas: &mut Canvas) {
        let across = |value| [(self.left, self.y(value)), (RIGHT, self.y(value))];
        for (index, &tick) in self.scale.ticks.iter().enumerate() {
            canvas.line(&across(tick), if index == 0 { INK } else { "#dddddd" }, "");
            let place = (self.left - 8.0, self.y(tick) + 4.5);
            canvas.text(place, "end", "", &scale::label(tick));
        }
        for &level in &self.chart.levels {
            canvas.line(&across(level), INK, r#"stroke-dasharray="5 4""#);
        }
        let label = match self.chart.style {
            Style::LogLines => format!("{} (logarithmic)", self.chart.y_label),
            _ => self.chart.y_label.clone(),
        };
        canvas.turned_text((22.0, self.top + PLOT_HEIGHT / 2.0), "middle", 90, &label);
    }

    /// Slants the labels if they would touch, and then thins them. Returns the lowest text's height.
    fn horizontal_axis(&self, canvas: &mut Canvas) -> f64 {
        let names = self.chart.categories.iter().map(|name| shortened(name, 22));
        let names: Vec<String> = names.collect();
        let longest = names.iter().map(|name| name.chars().count()).max();
        let longest = CHARACTER * longest.unwrap_or(0) as f64;
        let slanted = longest + 4.0 > self.slot();
        let every = (20.0 / self.slot()).ceil() as usize;
        let y = self.top + PLOT_HEIGHT + 18.0;
        for (category, name) in names.iter().enumerate().step_by(every) {
            let x = self.middle(category);
            if slanted {
                canvas.turned_text((x + 4.0, y - 4.0), "end", 60, name);
            } else {
                canvas.text((x, y), "middle", "", name);
            }
        }
        let y = y + 24.0 + if slanted { 0.87 * longest - 8.0 } else { 0.0 };
        let label = shortened(&self.chart.x_label, 90);
        canvas.text(((self.left + RIGHT) / 2.0, y), "middle", "", &label);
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
                    (x - width / 2.0, self.y(base)),
                    (x + width / 2.0, self.y(base + value)),
                    index,
                    Some(&self.tip(index, category, value)),
                );
                if self.scale.fraction(value) > 1.001 {
                    let (left, right) = (x - width / 2.0 - 1.0, x + width / 2.0 + 1.0);
                    let gap = [(left, self.top + 18.0), (right, self.top + 12.0)];
                    canvas.line(&gap, "#ffffff", r#"stroke-width="4""#);
                    canvas.text(
                        (right + 3.0, self.top + 14.0),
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
                .map(|(category, value)| value.map(|value| (self.middle(category), self.y(value))))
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

    fn published(&self, canvas: &mut Canvas) {
        for mark in &self.chart.published {
            let (x, _) = self.place(mark.series, mark.category);
            let tip = self.tip(mark.series, mark.category, mark.value) + " as published";
            canvas.diamond((x, self.y(mark.value)), Some(&tip));
        }
    }
}

/// Cuts the middle out of a long name, since paths differ at their ends.
fn shortened(text: &str, most: usize) -> String {
    let characters: Vec<char> = text.chars().collect();
    if characters.len() <= most {
        return text.to_owned();
    }
    let (head, tail) = (&characters[..most / 3], most - most / 3 - 1);
    let tail = &characters[characters.len() - tail..];
    head.iter().chain(&['…']).chain(tail).collect()
}
