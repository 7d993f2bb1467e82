//! What produced a row: this build of the program, the user's files, and the point's own values.

use std::path::Path;
use std::sync::{Arc, LazyLock, Mutex, PoisonError};
use std::{env, fs};

use cyclesmith_crypto::Hash;
use cyclesmith_files::results;
use cyclesmith_lang::Source;

use super::study::{Point, text};
use crate::Error;
use crate::sort::sorted_by;

/// The version and a digest of the executable, which holds the compiler, the models and the catalog.
pub(super) static PROGRAM: LazyLock<String> = LazyLock::new(|| {
    let version = env!("CARGO_PKG_VERSION");
    match env::current_exe().and_then(fs::read) {
        Ok(executable) => format!("{version}+{}", &digest(&executable)[..12]),
        Err(_) => version.into(),
    }
});

pub(super) fn digest(bytes: &[u8]) -> String {
    Hash::Sha256.digest(bytes).to_string()
}

/// The name of a file's copy, which tells one text of it from another.
fn copy_name(file: &Source) -> String {
    let name = Path::new(file.name()).file_name().unwrap_or_default();
    let digest = digest(file.text().as_bytes());
    format!("{}-{}", &digest[..12], name.display())
}

/// The `sources` column.
pub(super) fn sources(files: &[Arc<Source>]) -> String {
    let mut names: Vec<String> = Vec::new();
    for name in files.iter().map(|file| copy_name(file)) {
        if !names.contains(&name) {
            names.push(name);
        }
    }
    names.join(";")
}

/// The same for the same work, wherever the point stands in its study.
pub(super) fn fingerprint(point: &Point<'_>, sources: &str) -> String {
    let values: Vec<_> = (point.0.iter())
        .map(|(axis, value)| format!("{}={}", axis.column(), text(value)))
        .collect();
    let values = sorted_by(values, String::cmp);
    let all = serde_json::json!([*PROGRAM, sources, values]);
    digest(all.to_string().as_bytes())[..32].into()
}

pub(super) fn keep_copies(files: &[Arc<Source>], folder: &Path) -> Result<(), Error> {
    // Points that share a file would otherwise write its copy at the same time.
    static ONE_AT_A_TIME: Mutex<()> = Mutex::new(());
    let _turn = ONE_AT_A_TIME.lock().unwrap_or_else(PoisonError::into_inner);
    let keep = |file: &Arc<Source>| {
        results::keep_copy(&folder.join(copy_name(file)), file.text().as_bytes())
    };
    Ok(files.iter().try_for_each(keep)?)
}
