//! Reads files of `Name = value` records, and counts what was checked.

use std::collections::HashMap;
use std::io::Write;
use std::path::{Path, PathBuf};

/// A path under the vectors folder, which lies beside the project.
pub(crate) fn vectors(path: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR"))
        .join("../../../shared/data/vectors")
        .join(path)
}

/// The files in a folder of vectors whose names begin with `prefix`. There must be some.
pub(crate) fn files(folder: &str, prefix: &str) -> Vec<PathBuf> {
    let folder = vectors(folder);
    let entries =
        std::fs::read_dir(&folder).unwrap_or_else(|e| panic!("{}: {e}", folder.display()));
    let mut files: Vec<_> = entries.map(|entry| entry.unwrap().path()).collect();
    files.retain(|file| {
        file.file_name()
            .unwrap()
            .to_string_lossy()
            .starts_with(prefix)
    });
    files.sort();
    assert!(!files.is_empty(), "no {prefix}* in {}", folder.display());
    files
}

pub(crate) fn text(file: &Path) -> String {
    let bytes = std::fs::read(file).unwrap_or_else(|e| panic!("{}: {e}", file.display()));
    String::from_utf8_lossy(&bytes).into_owned()
}

/// Lines up to a blank one. A line with no `=`, such as `FAIL`, is a field with an empty value.
#[derive(Clone, Debug, Default)]
pub(crate) struct Record {
    /// The last `[...]` line before it, without the brackets.
    pub(crate) section: String,
    pub(crate) fields: HashMap<String, String>,
}

impl Record {
    pub(crate) fn has(&self, name: &str) -> bool {
        self.fields.contains_key(name)
    }

    pub(crate) fn text(&self, name: &str) -> &str {
        self.fields
            .get(name)
            .unwrap_or_else(|| panic!("no {name} in {self:?}"))
    }

    pub(crate) fn number(&self, name: &str) -> usize {
        self.text(name).parse().unwrap()
    }

    /// An odd count of digits gets a leading zero.
    pub(crate) fn bytes(&self, name: &str) -> Vec<u8> {
        let digits = self.text(name);
        hex::decode("0".repeat(digits.len() % 2) + digits).unwrap()
    }
}

pub(crate) fn read(file: &Path) -> Vec<Record> {
    let (mut records, mut record) = (Vec::new(), Record::default());
    for line in text(file).lines().map(str::trim).chain([""]) {
        if line.is_empty() && !record.fields.is_empty() {
            records.push(record.clone());
            record.fields.clear();
        } else if let Some(section) = line.strip_prefix('[') {
            record.section = section.trim_end_matches(']').into();
        } else if !line.is_empty() && !line.starts_with('#') {
            let (name, value) = line.split_once('=').unwrap_or((line, ""));
            record
                .fields
                .insert(name.trim().into(), value.trim().into());
        }
    }
    assert!(!records.is_empty(), "{} has no records", file.display());
    records
}

pub(crate) fn read_all(folder: &str, prefix: &str) -> Vec<Record> {
    files(folder, prefix)
        .iter()
        .flat_map(|file| read(file))
        .collect()
}

/// Prints a count past the test runner's capture, so that every run shows it.
pub(crate) fn report(what: &str, backend: impl std::fmt::Display, count: usize) {
    assert!(count > 0, "{what} had no vectors");
    let mut output = std::io::stdout();
    writeln!(output, "{what} on {backend}: {count} vectors").unwrap();
}
