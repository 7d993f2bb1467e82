//! What every chart has: a title, a key, and a vertical axis beside the data.

use super::canvas::{CHARACTER, Canvas, INK, Point};
use super::scale::{self, Scale};

pub(super) const WIDTH: f64 = 880.0;
pub(super) const RIGHT: f64 = WIDTH - 20.0;
const HEIGHT: f64 = 300.0;

/// The rectangle that holds the data. Each line of the key moves it down.
pub(super) struct Frame {
    pub(super) scale: Scale,
    pub(super) left: f64,
    pub(super) top: f64,
    /// Where the key's next entry goes.
    next: Point,
}

impl Frame {
    pub(super) fn new(canvas: &mut Canvas, title: &str, scale: Scale) -> Self {
        let widest = scale.ticks.iter().map(|&tick| scale::label(tick).len());
        let left = (44.0 + CHARACTER * widest.max().unwrap_or(0) as f64).max(70.0);
        let style = r#"font-size="15" font-weight="bold""#;
        canvas.text((left, 24.0), "start", style, &shortened(title, 92));
        Self {
            scale,
            left,
            top: 48.0,
            next: (left, 48.0),
        }
    }

    /// Adds a name to the key, and returns the place for its symbol.
    pub(super) fn key(&mut self, canvas: &mut Canvas, name: &str) -> Point {
        let name = shortened(name, 48);
        let width = 34.0 + CHARACTER * name.chars().count() as f64;
        let (x, y) = match self.next {
            (x, y) if x + width > WIDTH => (self.left, y + 20.0),
            place => place,
        };
        canvas.text((x + 20.0, y), "start", "", &name);
        (self.next, self.top) = ((x + width, y), y + 20.0);
        (x + 7.0, y - 4.5)
    }

    pub(super) fn bottom(&self) -> f64 {
        self.top + HEIGHT
    }

    pub(super) fn y(&self, value: f64) -> f64 {
        self.top + HEIGHT * (1.0 - self.scale.fraction(value).min(1.0))
    }

    /// With a dashed line at each of `levels`.
    pub(super) fn vertical_axis(&self, canvas: &mut Canvas, label: &str, levels: &[f64]) {
        let across = |value| [(self.left, self.y(value)), (RIGHT, self.y(value))];
        for (index, &tick) in self.scale.ticks.iter().enumerate() {
            canvas.line(&across(tick), if index == 0 { INK } else { "#dddddd" }, "");
            let place = (self.left - 8.0, self.y(tick) + 4.5);
            canvas.text(place, "end", "", &scale::label(tick));
        }
        for &level in levels {
            canvas.line(&across(level), INK, r#"stroke-dasharray="5 4""#);
        }
        let label = match self.scale.logarithmic {
            true => format!("{} (logarithmic)", shortened(label, 46)),
            false => shortened(label, 60),
        };
        canvas.turned_text((22.0, self.top + HEIGHT / 2.0), "middle", 90, &label);
    }

    /// Text under the middle of the data.
    pub(super) fn legend(&self, canvas: &mut Canvas, y: f64, style: &str, text: &str) {
        let middle = (self.left + RIGHT) / 2.0;
        canvas.text((middle, y), "middle", style, &shortened(text, 120));
    }
}

/// Cuts the middle out of a long name, since paths differ at their ends.
pub(super) fn shortened(text: &str, most: usize) -> String {
    let characters: Vec<char> = text.chars().collect();
    if characters.len() <= most {
        return text.to_owned();
    }
    let (head, tail) = (&characters[..most / 3], most - most / 3 - 1);
    let tail = &characters[characters.len() - tail..];
    head.iter().chain(&['…']).chain(tail).collect()
}
