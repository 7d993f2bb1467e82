//! Rows for people: aligned columns, with bars.

use std::fmt;

use unicode_width::UnicodeWidthStr;

use crate::markup::escape;

const BAR_WIDTH: f64 = 30.0;

/// A table of `rows`, built a column at a time and shown with `Display`.
pub struct Table<'a, R> {
    rows: &'a [R],
    grid: Grid,
}

/// A table's text. It is apart from the rows' type so that its code is compiled only once.
struct Grid {
    height: usize,
    columns: Vec<Column>,
    /// Each row's group, if they have any.
    groups: Vec<&'static str>,
    notes: Vec<String>,
}

struct Column {
    heading: String,
    alignment: Alignment,
    cells: Vec<String>,
}

#[derive(Clone, Copy)]
enum Alignment {
    Left,
    Right,
}

impl<'a, R> Table<'a, R> {
    pub fn new(rows: &'a [R]) -> Self {
        let grid = Grid {
            height: rows.len(),
            columns: Vec::new(),
            groups: Vec::new(),
            notes: Vec::new(),
        };
        Self { rows, grid }
    }

    pub fn rows(&self) -> &'a [R] {
        self.rows
    }

    /// A column aligned to the left.
    pub fn text<T: fmt::Display>(mut self, heading: &str, cell: impl Fn(&'a R) -> T) -> Self {
        let cell = |row: usize| show(&cell(&self.rows[row]));
        self.grid.add(heading, Alignment::Left, &cell);
        self
    }

    /// A column aligned to the right.
    pub fn figure<T: fmt::Display>(mut self, heading: &str, cell: impl Fn(&'a R) -> T) -> Self {
        let cell = |row: usize| show(&cell(&self.rows[row]));
        self.grid.add(heading, Alignment::Right, &cell);
        self
    }

    /// A bar for each row, from zero on a linear scale.
    pub fn bars(mut self, length: impl Fn(&'a R) -> Option<f64>) -> Self {
        self.grid.add_bars(&|row| length(&self.rows[row]));
        self
    }

    /// In text, a title above each run of rows that have the same one, unless all have.
    pub fn groups(mut self, title: impl Fn(&'a R) -> &'static str) -> Self {
        let titles = Vec::from_iter(self.rows.iter().map(title));
        if titles.iter().any(|&title| title != titles[0]) {
            self.grid.groups = titles;
        }
        self
    }

    /// Lines to follow the table.
    pub fn notes(mut self, notes: impl IntoIterator<Item = impl fmt::Display>) -> Self {
        for note in notes {
            self.grid.notes.push(show(&note));
        }
        self
    }

    pub(crate) fn html(&self) -> String {
        self.grid.html()
    }
}

impl<R> fmt::Display for Table<'_, R> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.grid.write(f)
    }
}

#[inline(never)]
fn show(value: &dyn fmt::Display) -> String {
    value.to_string()
}

impl Grid {
    fn add(&mut self, heading: &str, alignment: Alignment, cell: &dyn Fn(usize) -> String) {
        // Names come from users' files, and must not drive the terminal.
        let shown = |text: &str| text.replace(char::is_control, " ");
        self.columns.push(Column {
            heading: shown(heading),
            alignment,
            cells: (0..self.height).map(|row| shown(&cell(row))).collect(),
        });
    }

    fn add_bars(&mut self, length: &dyn Fn(usize) -> Option<f64>) {
        let longest = (0..self.height).filter_map(length).fold(0.0, f64::max);
        self.add("", Alignment::Left, &|row| match length(row) {
            Some(length) if length > 0.0 => bar(length / longest),
            _ => String::new(),
        });
    }

    fn html(&self) -> String {
        let line = |tag: &str, text: &dyn Fn(&Column) -> &str| {
            let cells = self.columns.iter().map(|column| {
                let class = match column.alignment {
                    Alignment::Right => " class=\"figure\"",
                    Alignment::Left => "",
                };
                format!("<{tag}{class}>{}</{tag}>", escape(text(column)))
            });
            format!("<tr>{}</tr>\n", cells.collect::<String>())
        };
        let rows = (0..self.height).map(|row| line("td", &|column| &column.cells[row]));
        let notes = (self.notes.iter()).map(|note| format!("<p>{}</p>\n", escape(note)));
        format!(
            "<div class=\"rows\"><table>\n{}{}</table></div>\n{}",
            line("th", &|column| &column.heading),
            rows.collect::<String>(),
            notes.collect::<String>()
        )
    }

    fn write(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let mut lines = vec![String::new(); 1 + self.height];
        for column in &self.columns {
            let texts = || std::iter::once(&column.heading).chain(&column.cells);
            let width = texts().map(|text| text.width()).fold(1, usize::max);
            for (line, text) in lines.iter_mut().zip(texts()) {
                let padding = " ".repeat(width - text.width());
                line.extend(match column.alignment {
                    Alignment::Left => [text, &padding, "  "],
                    Alignment::Right => [&padding, text, "  "],
                });
            }
        }
        for (row, line) in lines.iter().enumerate() {
            writeln!(f, "{}", line.trim_end())?;
            // The headings come first, so the next line is this row's.
            let previous = row.checked_sub(1).and_then(|row| self.groups.get(row));
            if let Some(title) = self
                .groups
                .get(row)
                .filter(|&title| Some(title) != previous)
            {
                writeln!(f, "\n{title}")?;
            }
        }
        if !self.notes.is_empty() {
            writeln!(f, "\n{}", self.notes.join("\n"))?;
        }
        Ok(())
    }
}

fn bar(fraction: f64) -> String {
    let eighths = ((fraction * BAR_WIDTH * 8.0).round() as usize).max(1);
    "█".repeat(eighths / 8) + ["", "▏", "▎", "▍", "▌", "▋", "▊", "▉"][eighths % 8]
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn columns_align_and_bars_are_in_proportion() {
        let rows = [("long\x1bname", 100.0), ("b", 5.0)];
        let table = Table::new(&rows)
            .text("name", |r| r.0)
            .figure("speed", |r| r.1)
            .bars(|r| Some(r.1));
        let expected = format!(
            "name       speed\nlong name    100  {}\nb              5  █▌\n\nNote.\n",
            "█".repeat(30)
        );
        assert_eq!(table.notes(["Note."]).to_string(), expected);
    }
}
