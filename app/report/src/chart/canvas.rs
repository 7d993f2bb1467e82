//! The few SVG shapes that charts are made of.

use std::fmt::Write;

use crate::markup::escape;

/// Okabe and Ito's colours, which stay apart in every common colour blindness, and a grey.
pub(super) const COLOURS: [&str; 9] = [
    "#0072b2", "#e69f00", "#009e73", "#cc79a7", "#56b4e9", "#d55e00", "#f0e442", "#333333",
    "#aaaaaa",
];

/// A shape for each colour, so that lines can be told apart with no colour at all.
const MARKERS: [&str; 9] = [
    "m-4 0a4 4 0 1 0 8 0a4 4 0 1 0-8 0z",
    "m-3.5-3.5h7v7h-7z",
    "m0-5 5 9h-10z",
    "m0 5 5-9h-10z",
    "m-5 0 9 5v-10z",
    "m5 0-9 5v-10z",
    "m-1.5-5h3v3.5h3.5v3h-3.5v3.5h-3v-3.5h-3.5v-3h3.5z",
    "m-4-4h8l-8 8h8z",
    "m-5-2h10v4h-10z",
];
const DIAMOND: &str = "m0-5.5 5.5 5.5-5.5 5.5-5.5-5.5z";
pub(super) const INK: &str = "#222222";

/// A generous width for a character of the 13-pixel text, since the reader's font is unknown.
pub(super) const CHARACTER: f64 = 7.4;

pub(super) type Point = (f64, f64);

pub(super) fn colour(series: usize) -> &'static str {
    COLOURS[series % COLOURS.len()]
}

#[derive(Default)]
pub(super) struct Canvas(String);

impl Canvas {
    /// `anchor` is `start`, `middle` or `end`, and `style` holds more attributes.
    pub(super) fn text(&mut self, (x, y): Point, anchor: &str, style: &str, text: &str) {
        let _ = writeln!(
            self.0,
            r#"<text x="{x:.1}" y="{y:.1}" text-anchor="{anchor}" {style}>{}</text>"#,
            escape(text)
        );
    }

    /// Text turned anticlockwise about its anchor.
    pub(super) fn turned_text(&mut self, (x, y): Point, anchor: &str, degrees: u32, text: &str) {
        let style = format!(r#"transform="rotate(-{degrees} {x:.1} {y:.1})""#);
        self.text((x, y), anchor, &style, text);
    }

    pub(super) fn line(&mut self, points: &[Point], colour: &str, style: &str) {
        let points: Vec<_> = points
            .iter()
            .map(|(x, y)| format!("{x:.1},{y:.1}"))
            .collect();
        let _ = writeln!(
            self.0,
            r#"<polyline points="{}" fill="none" stroke="{colour}" {style}/>"#,
            points.join(" ")
        );
    }

    /// With a `tip`, which shows on hover, a shape is a datum and not a key.
    pub(super) fn bar(&mut self, a: Point, b: Point, series: usize, tip: Option<&str>) {
        let (x, y) = (a.0.min(b.0), a.1.min(b.1));
        let (width, height) = ((a.0 - b.0).abs(), (a.1 - b.1).abs());
        let place = format!(r#"x="{x:.1}" y="{y:.1}" width="{width:.1}" height="{height:.1}""#);
        self.shape("rect", &place, colour(series), 0.5, tip);
    }

    pub(super) fn marker(&mut self, (x, y): Point, series: usize, tip: Option<&str>) {
        let path = format!(r#"d="M{x:.1} {y:.1}{}""#, MARKERS[series % MARKERS.len()]);
        self.shape("path", &path, colour(series), 0.5, tip);
    }

    pub(super) fn diamond(&mut self, (x, y): Point, tip: Option<&str>) {
        let path = format!(r#"d="M{x:.1} {y:.1}{DIAMOND}""#);
        self.shape("path", &path, "#ffffff", 1.5, tip);
    }

    fn shape(&mut self, tag: &str, place: &str, fill: &str, edge: f64, tip: Option<&str>) {
        let paint = format!(r#"fill="{fill}" stroke="{INK}" stroke-width="{edge}""#);
        let _ = match tip.map(escape) {
            Some(tip) => writeln!(
                self.0,
                r#"<{tag} class="datum" {place} {paint}><title>{tip}</title></{tag}>"#
            ),
            None => writeln!(self.0, "<{tag} {place} {paint}/>"),
        };
    }

    /// The white ground keeps it legible on a dark page.
    pub(super) fn finish(self, (width, height): Point, description: &str) -> String {
        format!(
            "<svg xmlns=\"http://www.w3.org/2000/svg\" viewBox=\"0 0 {width:.0} {height:.0}\" \
             width=\"{width:.0}\" height=\"{height:.0}\" role=\"img\" aria-label=\"{}\" \
             font-family=\"Helvetica, Arial, sans-serif\" font-size=\"13\" fill=\"{INK}\">\n\
             <rect width=\"100%\" height=\"100%\" fill=\"#ffffff\"/>\n{}</svg>\n",
            escape(description),
            self.0
        )
    }
}
