//! What the targets share: the project's own texts, and files for inputs.

use std::fmt::Display;
use std::fs;
use std::io::Write;
use std::path::Path;

use cyclesmith_catalog::{self as catalog, Kind};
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

/// For the readers that take only a path.
pub(crate) fn file_of(input: &[u8]) -> NamedTempFile {
    let mut file = NamedTempFile::new().expect("a temporary file");
    file.write_all(input).expect("room for a temporary file");
    file
}

/// The value, or nothing once the refusal has been worded as it would be for a user.
pub(crate) fn accepted<T>(result: Result<T, impl Display>) -> Option<T> {
    let worded = result.inspect_err(|error| assert!(!error.to_string().is_empty()));
    worded.ok()
}
