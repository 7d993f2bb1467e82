//! Flattens a machine, the machines that it extends and `--set` into one list of dotted keys.

use std::collections::BTreeMap;
use std::sync::Arc;

use cyclesmith_catalog::{self as catalog, Kind};
use cyclesmith_lang::{Diagnostic, Location, Source};
use toml::de::{DeTable, DeValue};

use crate::files;

const MAX_DEPTH: usize = 32;
/// Keys and tables together.
const MAX_KEYS: usize = 4096;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Layer {
    BuiltIn,
    File,
    CommandLine,
}

/// Where a key was written.
#[derive(Clone, Debug)]
pub(crate) struct Origin {
    pub(crate) key: Location,
    pub(crate) value: Location,
    pub(crate) kind: Layer,
    /// Later layers override earlier ones.
    pub(crate) layer: usize,
}

#[derive(Clone, Default)]
pub(super) struct Settings {
    /// Numbers, strings and truth values alike are held as text, which is all that `--set` has.
    pub(super) values: BTreeMap<String, (String, Origin)>,
    /// The first mention of each table.
    pub(super) tables: BTreeMap<String, Origin>,
    /// The `isa` of each file.
    pub(super) isas: Vec<(String, Location)>,
    /// Each file and override, in the order applied.
    pub(super) sources: Vec<Arc<Source>>,
}

pub(super) fn read(source: &Arc<Source>) -> Result<Settings, Diagnostic> {
    let mut settings = Settings::default();
    settings.add_file(source, 0)?;
    Ok(settings)
}

impl Settings {
    pub(super) fn with(mut self, overrides: &[String]) -> Result<Self, Diagnostic> {
        for assignment in overrides {
            self.add_override(assignment)?;
        }
        Ok(self)
    }

    fn add_file(&mut self, source: &Arc<Source>, depth: usize) -> Result<(), Diagnostic> {
        let mut table = DeTable::parse(source.text())
            .map_err(|error| {
                Diagnostic::new(format!("this is not valid TOML: {}", error.message()))
                    .at(source.at(error.span().unwrap_or(0..0)))
                    .help("write `key = value`, with quotes around anything but a plain number")
            })?
            .into_inner();
        if let Some(parent) = table.remove("extends") {
            let error = |message: String| Diagnostic::new(message).at(source.at(parent.span()));
            let name = parent.get_ref().as_str().ok_or_else(|| {
                error("`extends` takes the name or the path of one machine".into())
                    .help("write `extends = \"4w\"`")
            })?;
            if depth == MAX_DEPTH {
                return Err(error("this machine extends itself".into())
                    .help("end the chain at a machine with no `extends`"));
            }
            self.add_file(
                &files::open(Kind::Machine, name, Some(source))
                    .map_err(|error| error.at(source.at(parent.span())))?,
                depth + 1,
            )?;
            self.values.remove("description");
        }
        self.sources.push(source.clone());
        let is_built_in = catalog::files(Kind::Machine)
            .any(|file| file.path == source.name() && file.text == source.text());
        let kind = if is_built_in {
            Layer::BuiltIn
        } else {
            Layer::File
        };
        self.add_table(source, kind, "", &table)?;
        let isa = self.values.get("isa").filter(|_| table.contains_key("isa"));
        (self.isas).extend(isa.map(|(name, origin)| (name.clone(), origin.value.clone())));
        Ok(())
    }

    fn add_table(
        &mut self,
        source: &Arc<Source>,
        kind: Layer,
        prefix: &str,
        table: &DeTable,
    ) -> Result<(), Diagnostic> {
        for (name, value) in table {
            if self.values.len() + self.tables.len() >= MAX_KEYS {
                let message = format!("a machine has at most {MAX_KEYS} keys and tables");
                return Err(Diagnostic::new(message).at(source.at(name.span())));
            }
            let key = format!("{prefix}{}", name.get_ref());
            let origin = Origin {
                key: source.at(name.span()),
                value: source.at(value.span()),
                kind,
                layer: self.sources.len(),
            };
            let text = match value.get_ref() {
                DeValue::Table(inner) => {
                    self.tables.entry(key.clone()).or_insert(origin);
                    self.add_table(source, kind, &format!("{key}."), inner)?;
                    continue;
                }
                DeValue::String(text) => text.to_string(),
                DeValue::Integer(number) => i128::from_str_radix(number.as_str(), number.radix())
                    .map_or_else(|_| number.to_string(), |number| number.to_string()),
                DeValue::Float(number) => number.as_str().to_owned(),
                DeValue::Boolean(truth) => truth.to_string(),
                DeValue::Array(_) | DeValue::Datetime(_) => {
                    return Err(Diagnostic::new(format!("`{key}` takes one number or string"))
                        .at(origin.value)
                        .help("to try several values, list them in a study for `cyclesmith sweep`"));
                }
            };
            self.insert(key, text, origin);
        }
        Ok(())
    }

    fn add_override(&mut self, assignment: &str) -> Result<(), Diagnostic> {
        let source = Source::new("--set", assignment);
        let Some((key, value)) = assignment
            .split_once('=')
            .filter(|(key, _)| !key.trim().is_empty())
        else {
            return Err(Diagnostic::new("`--set` takes KEY=VALUE")
                .at(source.at(0..assignment.len()))
                .help("write, for instance, `--set window=64` or `--set units.alu.count=2`"));
        };
        self.sources.push(source.clone());
        let origin = Origin {
            key: source.at(0..key.len()),
            value: source.at(key.len() + 1..assignment.len()),
            kind: Layer::CommandLine,
            layer: self.sources.len(),
        };
        let key = key.trim();
        if key == "extends" {
            return Err(Diagnostic::new("`extends` can't be overridden")
                .at(origin.key)
                .help("name the other machine with `--machine`"));
        }
        self.insert(
            key.to_owned(),
            value.trim().trim_matches(['"', '\'']).to_owned(),
            origin,
        );
        Ok(())
    }

    fn insert(&mut self, key: String, text: String, origin: Origin) {
        if let Some((table, field)) = key.rsplit_once('.') {
            self.tables
                .entry(table.to_owned())
                .or_insert_with(|| origin.clone());
            // Giving a unit its own hardware ends the sharing that it inherits, and the reverse.
            let replaced: &[&str] = match field {
                "count" if table.starts_with("units.") => &["shares", "split"],
                "shares" => &["count"],
                _ => &[],
            };
            for other in replaced.iter().map(|field| format!("{table}.{field}")) {
                if self
                    .values
                    .get(&other)
                    .is_some_and(|(_, old)| old.layer < origin.layer)
                {
                    self.values.remove(&other);
                }
            }
        }
        self.values.insert(key, (text, origin));
    }
}
