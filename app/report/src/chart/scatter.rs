//! Labelled points on two numeric axes, such as designs by their area and their speed.

use super::canvas::{self, CHARACTER, Canvas, Point};
use super::frame::{Frame, RIGHT, WIDTH, shortened};
use super::scale::{self, Scale};
use crate::figures::rounded;

/// The vertical axis starts at zero unless it is logarithmic, and the horizontal one fits the points.
#[derive(Clone, Debug, Default)]
pub struct Scatter {
    title: String,
    pub(crate) x_label: String,
    pub(crate) y_label: String,
    pub(crate) series: Vec<(String, Vec<Spot>)>,
    levels: Vec<f64>,
    span: Option<[f64; 2]>,
    reach: Option<[f64; 2]>,
    logarithmic: bool,
    front: bool,
    note: Option<String>,
}

/// A point, with the text beside it. The label may be empty.
#[derive(Clone, Debug)]
pub struct Spot {
    pub label: String,
    pub x: f64,
    pub y: f64,
}

impl Spot {
    /// Its series' name and its own.
    pub(crate) fn name(&self, series: &str) -> String {
        let names = [series, &self.label].into_iter();
        Vec::from_iter(names.filter(|name| !name.is_empty())).join(", ")
    }
}

/// Two opposite corners: the top left, and the bottom right.
type Rectangle = [Point; 2];

impl Scatter {
    /// Each label names its unit.
    pub fn new(title: impl Into<String>, x_label: &str, y_label: &str) -> Self {
        Self {
            title: title.into(),
            x_label: x_label.into(),
            y_label: y_label.into(),
            ..Self::default()
        }
    }

    /// Adds points of one colour and shape. A series with no name stays out of the key. Where labels
    /// are crowded, the earlier points keep theirs, and the others show theirs on hover.
    pub fn series(mut self, name: &str, mut spots: Vec<Spot>) -> Self {
        spots.retain(|spot| spot.x.is_finite() && spot.y.is_finite());
        self.series.push((name.into(), spots));
        self
    }

    /// Joins the points of each series that no other beats by being both further left and higher.
    pub fn front(mut self) -> Self {
        self.front = true;
        self
    }

    /// Draws a dashed line across at `value`.
    pub fn level(mut self, value: f64) -> Self {
        self.levels.push(value);
        self
    }

    /// Makes the vertical axis reach both values, so that several charts can have one scale.
    pub fn spanning(mut self, values: [f64; 2]) -> Self {
        self.span = Some(values);
        self
    }

    /// Does the same for the horizontal axis.
    pub fn reaching(mut self, values: [f64; 2]) -> Self {
        self.reach = Some(values);
        self
    }

    /// Chooses the kind of vertical axis.
    pub fn logarithmic(mut self, logarithmic: bool) -> Self {
        self.logarithmic = logarithmic;
        self
    }

    /// A line under the chart, such as where its figures come from.
    pub fn note(mut self, text: &str) -> Self {
        self.note = Some(text.into());
        self
    }

    /// A whole SVG document, which also stands inside HTML.
    pub fn svg(&self) -> String {
        let spots = || self.series.iter().flat_map(|(_, spots)| spots);
        let mut heights = Vec::from_iter(spots().map(|spot| spot.y));
        heights.extend(self.levels.iter().chain(self.span.iter().flatten()));
        let mut canvas = Canvas::default();
        let scale = Scale::new(self.logarithmic, &heights);
        let mut frame = Frame::new(&mut canvas, &self.title, scale);
        for (index, (name, _)) in self.series.iter().enumerate() {
            if !name.is_empty() {
                let place = frame.key(&mut canvas, name);
                canvas.marker(place, index, None);
            }
        }
        let across = Scale::around(&Vec::from_iter(
            spots()
                .map(|spot| spot.x)
                .chain(self.reach.into_iter().flatten()),
        ));
        // The margins keep a point at either end clear of the ticks, and the last tick in the picture.
        let x = |value| frame.left + 12.0 + (RIGHT - frame.left - 24.0) * across.fraction(value);
        for &tick in &across.ticks {
            let ends = [(x(tick), frame.top), (x(tick), frame.bottom())];
            canvas.line(&ends, "#dddddd", "");
            let place = (x(tick), frame.bottom() + 20.0);
            canvas.text(place, "middle", "", &scale::label(tick));
        }
        frame.vertical_axis(&mut canvas, &self.y_label, &self.levels);
        let mut bottom = frame.bottom() + 42.0;
        frame.legend(&mut canvas, bottom, "", &self.x_label);
        if let Some(note) = &self.note {
            bottom += 22.0;
            frame.legend(
                &mut canvas,
                bottom,
                r##"font-size="12" fill="#555555""##,
                note,
            );
        }
        self.points(&mut canvas, &frame, &|spot| (x(spot.x), frame.y(spot.y)));
        let description = format!("{}: {} by {}", self.title, self.y_label, self.x_label);
        canvas.finish((WIDTH, bottom + 14.0), &description)
    }

    fn points(&self, canvas: &mut Canvas, frame: &Frame, place: &dyn Fn(&Spot) -> Point) {
        let spots = || self.series.iter().flat_map(|(_, spots)| spots);
        let around = |(x, y): Point| [(x - 5.0, y - 5.0), (x + 5.0, y + 5.0)];
        let mut taken = Vec::from_iter(spots().map(place).map(around));
        for (index, (_, spots)) in self.series.iter().enumerate().filter(|_| self.front) {
            let line = Vec::from_iter(unbeaten(spots).into_iter().map(place));
            if line.len() > 1 {
                let style = r#"class="front" stroke-width="1.5""#;
                canvas.line(&line, canvas::colour(index), style);
            }
        }
        let room = [
            (frame.left, frame.top - 16.0),
            (WIDTH - 2.0, frame.bottom()),
        ];
        for spot in spots().filter(|spot| !spot.label.is_empty()) {
            label(canvas, &spot.label, place(spot), room, &mut taken);
        }
        for (index, (name, spots)) in self.series.iter().enumerate() {
            for spot in spots {
                let (x, y) = (rounded(spot.x), rounded(spot.y));
                let tip = format!("{}: {y} at {x}", spot.name(name));
                canvas.marker(place(spot), index, Some(&tip));
            }
        }
    }
}

/// From left to right.
fn unbeaten(spots: &[Spot]) -> Vec<&Spot> {
    let mut front = Vec::from_iter(spots);
    front.sort_by(|a, b| a.x.total_cmp(&b.x).then(b.y.total_cmp(&a.y)));
    front.dedup_by(|next, best| next.y <= best.y);
    front
}

/// Writes `text` as near to a point as it can without covering anything, or nowhere. A front rises
/// to the right, so the lower right and the upper left come first.
fn label(
    canvas: &mut Canvas,
    text: &str,
    (x, y): Point,
    room: Rectangle,
    taken: &mut Vec<Rectangle>,
) {
    let text = shortened(text, 44);
    let width = CHARACTER * text.chars().count() as f64;
    let sides = [12.0, 29.0, 46.0, 63.0].map(|far| [(1, far), (-1, -far), (1, -far), (-1, far)]);
    for (side, down) in sides.into_iter().flatten() {
        let edge = x + 12.0 * f64::from(side);
        let (left, anchor) = match side {
            1 => (edge, "start"),
            _ => (edge - width, "end"),
        };
        let (from, to) = ((left, y + down - 8.0), (left + width, y + down + 8.0));
        let fits =
            from.0 >= room[0].0 && from.1 >= room[0].1 && to.0 <= room[1].0 && to.1 <= room[1].1;
        let meets = |[a, b]: &Rectangle| from.0 < b.0 && a.0 < to.0 && from.1 < b.1 && a.1 < to.1;
        if fits && !taken.iter().any(meets) {
            taken.push([from, to]);
            let lead = [(x, y), (x + 10.0 * f64::from(side), y + down)];
            canvas.line(&lead, "#777777", r#"stroke-width="0.7""#);
            // The white edge keeps a line from striking the text through.
            let style = r##"stroke="#ffffff" stroke-width="3" paint-order="stroke""##;
            return canvas.text((edge, y + down + 4.5), anchor, style, &text);
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn spots(points: &[Point]) -> Vec<Spot> {
        let spot = |&(x, y): &Point| Spot {
            label: "<b>".into(),
            x,
            y,
        };
        points.iter().map(spot).collect()
    }

    #[test]
    fn the_front_has_only_points_that_nothing_beats() {
        let spots = spots(&[(3., 2.), (1., 1.), (1., 2.), (4., 5.), (2., 1.5), (5., 4.)]);
        let front = Vec::from_iter(unbeaten(&spots).iter().map(|spot| (spot.x, spot.y)));
        assert_eq!(front, [(1., 2.), (4., 5.)]);
    }

    #[test]
    fn crowded_points_keep_their_marks_and_lose_only_labels() {
        let chart = Scatter::new("t", "x", "y").series("", spots(&[(1.1, 1.1); 30]));
        let svg = chart
            .series("", spots(&[(2.0, 2.0), (f64::NAN, 1.0)]))
            .svg();
        assert_eq!(svg.matches("class=\"datum\"").count(), 31);
        assert!((6..31).contains(&svg.matches("&lt;b&gt;</text>").count()));
        assert!(!svg.contains("<b>") && !svg.contains("NaN"));
    }
}
