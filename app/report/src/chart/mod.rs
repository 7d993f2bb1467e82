//! Charts, drawn as SVG that needs no script, font or network.

mod canvas;
mod draw;
mod flow;
mod frame;
mod scale;
mod scatter;

pub use self::flow::Flow;
pub use self::scatter::{Scatter, Spot};

/// How a chart draws its series.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Style {
    /// Side by side, from zero.
    Bars,
    /// On top of one another.
    Stacked,
    /// Through evenly spaced categories.
    Lines,
    /// As `Lines`, on a logarithmic vertical axis.
    LogLines,
    /// Side by side, on a logarithmic vertical axis, where a bar's length would mean nothing.
    LogPoints,
}

/// Series of figures over one list of categories.
#[derive(Clone, Debug)]
pub struct Chart {
    pub(crate) title: String,
    style: Style,
    pub(crate) x_label: String,
    pub(crate) categories: Vec<String>,
    pub(crate) y_label: String,
    pub(crate) series: Vec<Series>,
    pub(crate) published: Vec<Published>,
    levels: Vec<f64>,
    span: Option<[f64; 2]>,
    ceiling: f64,
}

#[derive(Clone, Debug)]
pub(crate) struct Series {
    pub(crate) name: String,
    /// One for each category.
    pub(crate) values: Vec<Option<f64>>,
}

/// Somebody else's figure, marked at one of ours.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Published {
    pub(crate) series: usize,
    pub(crate) category: usize,
    pub(crate) value: f64,
}

impl Chart {
    /// Beyond this many series, colours repeat.
    pub const MOST_SERIES: usize = canvas::COLOURS.len();

    /// Each label names its unit.
    pub fn new(
        style: Style,
        title: impl Into<String>,
        (x_label, categories): (&str, impl IntoIterator<Item = impl ToString>),
        y_label: &str,
    ) -> Self {
        let mut categories = categories.into_iter().map(|name| name.to_string());
        Self::with_categories(style, title.into(), (x_label, &mut categories), y_label)
    }

    fn with_categories(
        style: Style,
        title: String,
        (x_label, categories): (&str, &mut dyn Iterator<Item = String>),
        y_label: &str,
    ) -> Self {
        Self {
            title,
            style,
            x_label: x_label.into(),
            categories: categories.collect(),
            y_label: y_label.into(),
            series: Vec::new(),
            published: Vec::new(),
            levels: Vec::new(),
            span: None,
            ceiling: f64::INFINITY,
        }
    }

    /// Adds a value, or a gap, for each category in order.
    pub fn series(
        self,
        name: impl AsRef<str>,
        values: impl IntoIterator<Item = impl Into<Option<f64>>>,
    ) -> Self {
        let mut values = values.into_iter();
        self.with_series(name.as_ref(), &mut || values.next()?.into())
    }

    fn with_series(mut self, name: &str, next: &mut dyn FnMut() -> Option<f64>) -> Self {
        let values = (self.categories.iter()).map(|_| next().filter(|value| value.is_finite()));
        self.series.push(Series {
            name: name.into(),
            values: values.collect(),
        });
        self
    }

    /// Marks a paper's figure on the series added last, if there is such a category.
    pub fn published(mut self, category: &str, value: f64) -> Self {
        let category = self.categories.iter().position(|name| name == category);
        if let (Some(category), Some(series)) = (category, self.series.len().checked_sub(1)) {
            self.published.push(Published {
                series,
                category,
                value,
            });
        }
        self
    }

    /// Draws a dashed line across at `value`, such as a speedup of 1.
    pub fn level(mut self, value: f64) -> Self {
        self.levels.push(value);
        self
    }

    /// Makes the vertical axis reach both values, so that several charts can have one scale.
    pub fn spanning(mut self, values: [f64; 2]) -> Self {
        self.span = Some(values);
        self
    }

    /// Keeps an outlier from flattening the other bars: one above `value` is drawn broken off, with
    /// its figure beside it.
    pub fn ceiling(mut self, value: f64) -> Self {
        self.ceiling = value;
        self
    }

    /// A whole SVG document, which also stands inside HTML.
    pub fn svg(&self) -> String {
        draw::draw(self)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn heights(svg: &str) -> Vec<f64> {
        let bars = svg.split("<rect class=\"datum\"").skip(1);
        bars.map(|bar| bar.split("height=\"").nth(1).unwrap())
            .map(|rest| rest.split('"').next().unwrap().parse().unwrap())
            .collect()
    }

    #[test]
    fn bars_are_in_proportion_and_gaps_stay_empty() {
        let chart = Chart::new(Style::Bars, "t", ("x", ["a", "b", "c", "d"]), "y")
            .series("s", [Some(10.0), None, Some(f64::NAN), Some(40.0)]);
        let heights = heights(&chart.svg());
        assert_eq!(heights.len(), 2);
        assert!((heights[1] / heights[0] - 4.0).abs() < 0.01, "{heights:?}");
    }

    #[test]
    fn a_bar_through_the_ceiling_is_cut_and_labelled() {
        let chart = Chart::new(Style::Bars, "t", ("x", ["a", "b"]), "y").series("s", [2.0, 987.0]);
        let svg = chart.ceiling(4.0).svg();
        assert_eq!(heights(&svg), [150.0, 300.0]);
        assert!(svg.contains(">987</text>"));
    }

    #[test]
    fn awkward_data_gives_finite_coordinates() {
        for style in [
            Style::Bars,
            Style::Stacked,
            Style::Lines,
            Style::LogLines,
            Style::LogPoints,
        ] {
            for values in [&[][..], &[0.0], &[5.0, 5.0], &[-3.0, 1e-9, 1e15]] {
                let chart = Chart::new(style, "t", ("x", 0..values.len()), "y");
                let svg = chart.series("s", values.iter().copied()).svg();
                assert!(!svg.contains("NaN") && !svg.contains("inf"), "{svg}");
            }
        }
    }
}
