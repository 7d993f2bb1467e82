//! Rows for people: aligned columns, with bars.

use std::fmt;

use comfy_table::{CellAlignment, presets};

use crate::markup::escape;

const BAR_WIDTH: f64 = 30.0;

/// A table of `rows`, built a column at a time and shown with `Display`.
pub struct Table<'a, R> {
    rows: &'a [R],
    columns: Vec<Column>,
    notes: Vec<String>,
}

struct Column {
    heading: String,
    alignment: CellAlignment,
    cells: Vec<String>,
}

impl<'a, R> Table<'a, R> {
    pub fn new(rows: &'a [R]) -> Self {
        Self {
            rows,
            columns: Vec::new(),
            notes: Vec::new(),
        }
    }

    pub fn rows(&self) -> &'a [R] {
        self.rows
    }

    /// A column aligned to the left.
    pub fn text<T: ToString>(self, heading: &str, cell: impl Fn(&'a R) -> T) -> Self {
        self.column(heading, CellAlignment::Left, cell)
    }

    /// A column aligned to the right.
    pub fn figure<T: ToString>(self, heading: &str, cell: impl Fn(&'a R) -> T) -> Self {
        self.column(heading, CellAlignment::Right, cell)
    }

    /// A bar for each row, from zero on a linear scale.
    pub fn bars(self, length: impl Fn(&'a R) -> Option<f64>) -> Self {
        let longest = self.rows.iter().filter_map(&length).fold(0.0, f64::max);
        self.text("", |row| match length(row) {
            Some(length) if length > 0.0 => bar(length / longest),
            _ => String::new(),
        })
    }

    /// Lines to follow the table.
    pub fn notes(mut self, notes: impl IntoIterator<Item = impl ToString>) -> Self {
        self.notes
            .extend(notes.into_iter().map(|note| note.to_string()));
        self
    }

    pub(crate) fn html(&self) -> String {
        let line = |tag: &str, text: &dyn Fn(&Column) -> &str| {
            let cells = self.columns.iter().map(|column| {
                let class = match column.alignment {
                    CellAlignment::Right => " class=\"figure\"",
                    _ => "",
                };
                format!("<{tag}{class}>{}</{tag}>", escape(text(column)))
            });
            format!("<tr>{}</tr>\n", cells.collect::<String>())
        };
        let rows = (0..self.rows.len()).map(|row| line("td", &|column| &column.cells[row]));
        let notes = self
            .notes
            .iter()
            .map(|note| format!("<p>{}</p>\n", escape(note)));
        format!(
            "<div class=\"rows\"><table>\n{}{}</table></div>\n{}",
            line("th", &|column| &column.heading),
            rows.collect::<String>(),
            notes.collect::<String>()
        )
    }

    fn column<T: ToString>(
        mut self,
        heading: &str,
        alignment: CellAlignment,
        cell: impl Fn(&'a R) -> T,
    ) -> Self {
        // Names come from users' files, and must not drive the terminal.
        let shown = |row| cell(row).to_string().replace(char::is_control, " ");
        let cells = self.rows.iter().map(shown).collect();
        self.columns.push(Column {
            heading: heading.into(),
            alignment,
            cells,
        });
        self
    }
}

impl<R> fmt::Display for Table<'_, R> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let mut table = comfy_table::Table::new();
        table.load_preset(presets::NOTHING);
        table.set_header(self.columns.iter().map(|column| &column.heading));
        for row in 0..self.rows.len() {
            table.add_row(self.columns.iter().map(|column| &column.cells[row]));
        }
        for (shown, column) in table.column_iter_mut().zip(&self.columns) {
            shown
                .set_padding((0, 2))
                .set_cell_alignment(column.alignment);
        }
        writeln!(f, "{}", table.trim_fmt())?;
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
