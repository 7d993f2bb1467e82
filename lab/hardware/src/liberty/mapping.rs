//! Cells as Yosys and ABC are given them. They take one file, and each version chokes on something
//! that kits write, so this has only what mapping needs, in one form and in nanoseconds and picofarads.

use std::collections::{BTreeSet, HashMap};
use std::fmt::Write;

use super::syntax::{Mistake, Statement};

/// The rows and columns of each size of table that has been written.
pub(super) type Shapes = BTreeSet<[usize; 2]>;

const DELAY_TABLES: [&str; 4] = [
    "cell_rise",
    "cell_fall",
    "rise_transition",
    "fall_transition",
];

/// Rewrites the cells of one library, whose units and templates it holds.
pub(super) struct Converter<'a> {
    nanoseconds: f64,
    pub picofarads: f64,
    templates: HashMap<&'a str, &'a Statement>,
    shapes: &'a mut Shapes,
}

/// The size of a unit such as `10ps`, given the size of each name.
fn unit(statement: &Statement, names: &[(&str, f64)]) -> Result<f64, Mistake> {
    let text = statement.values.concat().to_lowercase();
    let size = names
        .iter()
        .find_map(|(name, size)| Some(text.strip_suffix(name)?.trim().parse::<f64>().ok()? * size));
    size.filter(|size| size.is_normal() && *size > 0.0)
        .ok_or_else(|| {
            let names: Vec<&str> = names.iter().map(|(name, _)| *name).collect();
            statement.mistake(format!(
                "`{}` takes a number of {}",
                statement.name,
                names.join(" or ")
            ))
        })
}

fn list(numbers: impl IntoIterator<Item = f64>) -> String {
    let numbers: Vec<String> = numbers
        .into_iter()
        .map(|number| (number as f32).to_string())
        .collect();
    format!("\"{}\"", numbers.join(", "))
}

/// What comes before the cells. Each table has its own points, but ABC wants a template of its size.
pub(super) fn header(shapes: &Shapes) -> String {
    let mut out = String::from(
        "library (cells) {\ndelay_model : table_lookup;\ntime_unit : \"1ns\";\ncapacitive_load_unit (1, pf);\n",
    );
    for shape @ [height, width] in shapes {
        let [slews, loads] = shape.map(|count| list((0..count).map(|point| point as f64)));
        let _ = writeln!(
            out,
            "lu_table_template (delay_{height}x{width}) {{
variable_1 : input_net_transition;
variable_2 : total_output_net_capacitance;
index_1 ({slews});
index_2 ({loads});
}}"
        );
    }
    out
}

/// Copies those of `names` that `group` has.
fn copy(group: &Statement, names: &[&str], out: &mut String) {
    for name in names {
        if let Some(value) = group.text(name) {
            let _ = writeln!(out, "{name} : \"{value}\";");
        }
    }
}

/// Whether a pin has an arc with a table of delays.
pub(super) fn is_timed(pin: &Statement) -> bool {
    (pin.all("timing")).any(|arc| DELAY_TABLES.iter().any(|name| arc.get(name).is_some()))
}

impl<'a> Converter<'a> {
    pub(super) fn of(library: &'a Statement, shapes: &'a mut Shapes) -> Result<Self, Mistake> {
        let capacitance = (library.get("capacitive_load_unit"))
            .ok_or_else(|| library.mistake("this library has no `capacitive_load_unit`"))?;
        let time = library.get("time_unit");
        let templates = library.all("lu_table_template");
        Ok(Converter {
            nanoseconds: time.map_or(Ok(1.0), |time| unit(time, &[("ns", 1.0), ("ps", 1e-3)]))?,
            picofarads: unit(capacitance, &[("pf", 1.0), ("ff", 1e-3)])?,
            templates: templates.map(|each| (each.value(), each)).collect(),
            shapes,
        })
    }

    /// The statements of a cell, other than its area.
    pub(super) fn cell(&mut self, cell: &Statement) -> Result<String, Mistake> {
        let mut out = String::new();
        for flip_flop in cell.all("ff") {
            let _ = writeln!(out, "ff ({}) {{", flip_flop.values.join(", "));
            copy(
                flip_flop,
                &["next_state", "clocked_on", "clear", "preset"],
                &mut out,
            );
            out += "}\n";
        }
        for pin in cell.all("pin") {
            if let Some(direction @ ("input" | "output")) = pin.text("direction") {
                for name in &pin.values {
                    let _ = writeln!(out, "pin ({name}) {{\ndirection : {direction};");
                    self.pin(pin, &mut out)?;
                    out += "}\n";
                }
            }
        }
        Ok(out)
    }

    fn pin(&mut self, pin: &Statement, out: &mut String) -> Result<(), Mistake> {
        copy(pin, &["function"], out);
        for (name, scale) in [
            ("capacitance", self.picofarads),
            ("rise_capacitance", self.picofarads),
            ("fall_capacitance", self.picofarads),
            ("max_capacitance", self.picofarads),
            ("max_transition", self.nanoseconds),
        ] {
            if let Some(value) = pin.number(name)? {
                let _ = writeln!(out, "{name} : {};", (value * scale) as f32);
            }
        }
        for arc in pin.all("timing") {
            let mut tables = String::new();
            for table in DELAY_TABLES.iter().filter_map(|name| arc.get(name)) {
                self.table(table, &mut tables)?;
            }
            let from = arc.text("related_pin").filter(|_| !tables.is_empty());
            for from in from.unwrap_or_default().split_whitespace() {
                let _ = writeln!(out, "timing () {{\nrelated_pin : \"{from}\";");
                if let Some(sense) = arc.text("timing_sense") {
                    let _ = writeln!(out, "timing_sense : {sense};");
                }
                let _ = writeln!(out, "{tables}}}");
            }
        }
        Ok(())
    }

    /// Writes it with a row for each slew and a column for each load, whichever of them it has.
    fn table(&mut self, table: &Statement, out: &mut String) -> Result<(), Mistake> {
        let template = match (table.value(), self.templates.get(table.value())) {
            (_, Some(&template)) => template,
            ("scalar", None) => table,
            (name, None) => return Err(table.mistake(format!("there is no template `{name}`"))),
        };
        // The points on each axis, and how far apart their values lie.
        let mut axes = [(vec![0.0, 1.0], 0), (vec![0.0, 1.0], 0)];
        let mut count = 1;
        for number in (1..=3).rev() {
            let (axis, scale) = match template.text(&format!("variable_{number}")) {
                None => continue,
                Some("input_net_transition") => (0, self.nanoseconds),
                Some("total_output_net_capacitance") => (1, self.picofarads),
                // Such as another output's load: its first point stands for all.
                Some(_) => (axes.len(), 0.0),
            };
            let index = format!("index_{number}");
            let points = (table.get(&index).or_else(|| template.get(&index)))
                .ok_or_else(|| table.mistake(format!("this table has no `{index}`")))?
                .numbers()?;
            if let Some(axis) = axes.get_mut(axis).filter(|_| points.len() > 1) {
                *axis = (points.iter().map(|point| point * scale).collect(), count);
            }
            count *= points.len();
        }
        let values = table
            .get("values")
            .map_or(Ok(Vec::new()), Statement::numbers)?;
        if values.len() != count || count == 0 {
            let found = values.len();
            return Err(table.mistake(format!("this table has {found} values for {count} points")));
        }
        let [(slews, row_step), (loads, column_step)] = axes;
        let row = |row| {
            let value = |column| values[row * row_step + column * column_step] * self.nanoseconds;
            list((0..loads.len()).map(value))
        };
        let rows: Vec<String> = (0..slews.len()).map(row).collect();
        let shape @ [height, width] = [slews.len(), loads.len()];
        self.shapes.insert(shape);
        let _ = writeln!(
            out,
            "{} (delay_{height}x{width}) {{\nindex_1 ({});\nindex_2 ({});\nvalues ({});\n}}",
            table.name,
            list(slews),
            list(loads),
            rows.join(", ")
        );
        Ok(())
    }
}
