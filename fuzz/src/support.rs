//! What the targets share: the project's own texts, and inputs that reach no file but theirs.

use std::fmt::Display;
use std::fs;
use std::io::Write;
use std::path::Path;
use std::sync::Arc;

use cyclesmith_catalog::{self as catalog, Kind};
use cyclesmith_lang::{Resolver, Source};
use tempfile::NamedTempFile;

/// A file of the repository.
pub(crate) fn own_file(path: &str) -> String {
    let path = Path::new(env!("CARGO_MANIFEST_DIR")).join("..").join(path);
    fs::read_to_string(path).expect("a file of the repository")
}

/// The blocks in `language` on these pages of the manual.
pub(crate) fn examples(pages: &[&str], language: &str) -> Vec<Vec<u8>> {
    let mut found = Vec::new();
    for page in pages {
        let text = own_file(&format!("docs/{page}.md"));
        let blocks = text.split("```").skip(1).step_by(2);
        let bodies = blocks.filter_map(|block| block.strip_prefix(language)?.strip_prefix('\n'));
        found.extend(bodies.map(Vec::from));
    }
    found
}

pub(crate) fn built_in(kind: Kind) -> impl Iterator<Item = Vec<u8>> {
    catalog::files(kind).map(|file| file.text.into())
}

/// Imports come from the catalog alone, so that no input names a file on this machine.
pub(crate) fn catalog_only(kind: Kind) -> impl Resolver {
    move |name: &str, _: &Source| {
        let file = catalog::find(kind, name).ok_or("not built in")?;
        Ok(Source::new(file.path, file.text))
    }
}

pub(crate) fn source(name: &str, input: &[u8]) -> Arc<Source> {
    Source::new(name, String::from_utf8_lossy(input))
}

/// For the readers that take only a path.
pub(crate) fn file_of(input: &[u8]) -> NamedTempFile {
    let mut file = NamedTempFile::new().expect("a temporary file");
    file.write_all(input).expect("room for a temporary file");
    file
}

/// The value, or nothing once the refusal has been worded as it would be for a user.
pub(crate) fn accepted<T>(result: Result<T, impl Display>) -> Option<T> {
    let worded = result.inspect_err(|error| {
        let message = error.to_string();
        let ours = ["a fault in Cyclesmith", "though not in the interpreter"];
        assert!(!message.is_empty(), "a refusal with no reason");
        assert!(!ours.iter().any(|sign| message.contains(sign)), "{message}");
    });
    worded.ok()
}
