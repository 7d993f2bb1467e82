//! Rows for programs: JSON and CSV with the same columns.

use std::fmt::Display;
use std::io;

use serde::{Serialize, Serializer};
use serde_json::{Map, Value};

/// Rows of any type. Going through this keeps what is compiled for each type small.
struct Data(Vec<Map<String, Value>>);

/// A row's values, each under its column's name.
pub fn columns(row: &impl Serialize) -> io::Result<Map<String, Value>> {
    match serde_json::to_value(row)? {
        Value::Object(columns) => Ok(columns),
        _ => Err(io::Error::other("a row must have named columns")),
    }
}

/// For `#[serde(serialize_with)]`: a column that holds a value as it is displayed.
pub fn as_text<S: Serializer>(value: &dyn Display, serializer: S) -> Result<S::Ok, S::Error> {
    serializer.collect_str(value)
}

/// One array of flat objects. A figure that doesn't apply is `null`.
pub fn json<R: Serialize>(rows: &[R]) -> io::Result<String> {
    Data::new(rows)?.json()
}

/// A header and a line for each row. A figure that doesn't apply is empty.
pub fn csv<R: Serialize>(rows: &[R]) -> io::Result<String> {
    Data::new(rows)?.csv()
}

impl Data {
    fn new<R: Serialize>(rows: &[R]) -> io::Result<Self> {
        Self::from_values(rows.len(), &|row| columns(&rows[row]))
    }

    fn from_values(
        count: usize,
        row: &dyn Fn(usize) -> io::Result<Map<String, Value>>,
    ) -> io::Result<Self> {
        (0..count).map(row).collect::<Result<_, _>>().map(Self)
    }

    fn json(self) -> io::Result<String> {
        Ok(serde_json::to_string_pretty(&self.0)? + "\n")
    }

    fn csv(self) -> io::Result<String> {
        let rows = self.0;
        let mut columns: Vec<&String> = Vec::new();
        for name in rows.iter().flat_map(Map::keys) {
            if !columns.contains(&name) {
                columns.push(name);
            }
        }
        let mut writer = csv::Writer::from_writer(Vec::new());
        if !columns.is_empty() {
            writer.write_record(columns.iter().map(|name| inert(name)))?;
        }
        for row in &rows {
            writer.write_record(columns.iter().map(|&name| match row.get(name) {
                None | Some(Value::Null) => String::new(),
                Some(Value::String(text)) => inert(text),
                Some(other) => other.to_string(),
            }))?;
        }
        let bytes = writer.into_inner().map_err(|error| error.into_error())?;
        String::from_utf8(bytes).map_err(io::Error::other)
    }
}

/// A column of labels, then columns of figures, each under its name.
pub(crate) fn labelled_csv(
    (heading, labels): (&str, &[String]),
    columns: &[(String, Vec<Option<f64>>)],
) -> String {
    // Writing records of one length to memory can't fail.
    let mut writer = csv::Writer::from_writer(Vec::new());
    let names = columns.iter().map(|(name, _)| name.as_str());
    let _ = writer.write_record([heading].into_iter().chain(names).map(inert));
    for (row, label) in labels.iter().enumerate() {
        let figures = columns.iter().map(|(_, values)| values[row]);
        let figures =
            figures.map(|value| value.map_or_else(String::new, |value| value.to_string()));
        let _ = writer.write_record([inert(label)].into_iter().chain(figures));
    }
    String::from_utf8_lossy(&writer.into_inner().unwrap_or_default()).into_owned()
}

/// Text that a spreadsheet would run as a formula gets the apostrophe that keeps it text.
fn inert(text: &str) -> String {
    if text.starts_with(['=', '+', '-', '@', '\t', '\r']) {
        format!("'{text}")
    } else {
        text.to_owned()
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    #[test]
    fn csv_keeps_column_order_quotes_commas_and_disarms_formulas() {
        let rows = [
            json!({"z": "=1+1", "a": -2.5}),
            json!({"z": "x,y", "a": null}),
        ];
        assert_eq!(super::csv(&rows).unwrap(), "z,a\n'=1+1,-2.5\n\"x,y\",\n");
    }
}
