//! What the catalog holds, for `list` and `show`.

use cyclesmith_catalog::{self as catalog, File, Kind};
use cyclesmith_target::Machine;
use serde::Serialize;

use crate::{Error, unknown};

#[derive(Serialize)]
pub struct MachineRow {
    pub machine: &'static str,
    pub model: &'static str,
    /// Its default instruction set.
    pub isa: String,
    pub clock_hz: f64,
    pub description: String,
}

#[derive(Serialize)]
pub struct IsaRow {
    pub isa: &'static str,
    /// `base` or `extension`.
    pub kind: &'static str,
    pub description: String,
}

pub fn machines() -> Result<Vec<MachineRow>, Error> {
    let row = |file: &File| {
        let machine = Machine::load(file.name, &[])?;
        Ok(MachineRow {
            machine: file.name,
            model: machine.model.name(),
            isa: machine.isa,
            clock_hz: machine.clock_hz,
            description: machine.description,
        })
    };
    catalog::files(Kind::Machine).map(row).collect()
}

pub fn isas() -> Vec<IsaRow> {
    let row = |file: &File| {
        let declares = |kind: &&str| {
            file.text
                .lines()
                .any(|line| line.split(' ').next() == Some(kind))
        };
        let kind = ["base", "extension"].into_iter().find(declares)?;
        Some(IsaRow {
            isa: file.name,
            kind,
            description: first_sentence(file.text),
        })
    };
    catalog::files(Kind::Isa).filter_map(row).collect()
}

/// The first sentence of the comment that a file opens with.
fn first_sentence(text: &str) -> String {
    let comment: Vec<&str> = text
        .lines()
        .map_while(|line| line.strip_prefix("//"))
        .map(str::trim)
        .collect();
    let comment = comment.join(" ");
    comment
        .split(". ")
        .next()
        .unwrap_or_default()
        .trim_end_matches('.')
        .to_owned()
}

/// The text of the built-in file with this name, which may have its extension.
pub fn show(name: &str) -> Result<String, Error> {
    let is_named = |file: &&File| {
        let file_name = file
            .path
            .split_once('/')
            .map_or(file.path, |(_, rest)| rest);
        [file.name, file_name, file.path]
            .iter()
            .any(|known| known.eq_ignore_ascii_case(name))
    };
    let found: Vec<&File> = catalog::all().iter().filter(is_named).collect();
    match found[..] {
        [file] => Ok(file.text.to_owned()),
        [] => {
            let by_alias = cyclesmith_registry::find(name)
                .ok()
                .and_then(|algorithm| catalog::find(Kind::Kernel, &algorithm.name));
            if let Some(file) = by_alias {
                return Ok(file.text.to_owned());
            }
            let known = catalog::all().iter().map(|file| file.name);
            Err(unknown(
                "built-in file",
                name,
                known,
                "see `cyclesmith list algorithms`, `cyclesmith list machines` and `cyclesmith list isas`",
            ))
        }
        _ => {
            let paths: Vec<&str> = found.iter().map(|file| file.path).collect();
            Err(Error::Usage(format!(
                "`{name}` names several files; ask for one of {}",
                paths.join(", ")
            )))
        }
    }
}
