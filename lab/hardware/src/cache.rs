//! Keeps what the outside programs make.

use std::env;
use std::fs::{self, File};
use std::hash::{DefaultHasher, Hash, Hasher};
use std::io::{self, Read, Write};
use std::path::{Path, PathBuf};

use crate::Error;
use crate::workshop::Workshop;

/// No entry comes near this, so more of a file is not read.
const MOST_BYTES: u64 = 256 << 20;

/// A file in the cache. It ends with a seal, which a program's loader ignores.
pub(crate) struct Entry {
    pub path: PathBuf,
    /// Without the seal.
    pub content: Vec<u8>,
}

fn root() -> Result<PathBuf, Error> {
    let variable = |name| {
        env::var_os(name)
            .filter(|value| !value.is_empty())
            .map(PathBuf::from)
    };
    let root = variable("CYCLESMITH_CACHE")
        .or_else(|| Some(variable("XDG_CACHE_HOME")?.join("cyclesmith")))
        .or_else(|| Some(variable("HOME")?.join(".cache/cyclesmith")));
    let help = "there is no home folder to keep results in; set CYCLESMITH_CACHE to a folder";
    Ok(std::path::absolute(
        root.ok_or_else(|| Error::Failed(help.into()))?,
    )?)
}

fn digest(value: impl Hash) -> String {
    let mut hasher = DefaultHasher::new();
    value.hash(&mut hasher);
    format!("{:016x}", hasher.finish())
}

/// Covers the entry's name, so that another's content is damage too, and whether it can be run.
fn seal(path: &Path, content: &[u8], metadata: &fs::Metadata) -> String {
    #[cfg(unix)]
    let is_program = std::os::unix::fs::MetadataExt::mode(metadata) & 0o100 != 0;
    #[cfg(not(unix))]
    let is_program = metadata.is_file();
    digest((path.file_name(), content, is_program))
}

/// `None` if it is absent or damaged.
fn recall(path: &Path) -> Option<Entry> {
    let metadata = path.metadata().ok().filter(fs::Metadata::is_file)?;
    let mut content = Vec::new();
    (File::open(path)
        .ok()?
        .take(MOST_BYTES)
        .read_to_end(&mut content))
    .ok()?;
    let found = content.split_off(content.len().checked_sub(digest(()).len())?);
    (found == seal(path, &content, &metadata).as_bytes()).then(|| Entry {
        path: path.into(),
        content,
    })
}

/// The file appears whole, so several processes can share the cache.
fn store(made: &Path, root: &Path, path: &Path) -> io::Result<Entry> {
    let (content, metadata) = (fs::read(made)?, made.metadata()?);
    let mut staged = tempfile::NamedTempFile::new_in(root)?;
    staged.write_all(&content)?;
    staged.as_file().set_permissions(metadata.permissions())?;
    let seal = seal(path, &content, &staged.as_file().metadata()?);
    staged.write_all(seal.as_bytes())?;
    if path.is_dir() {
        fs::remove_dir(path)?;
    }
    staged.into_temp_path().persist(path)?;
    Ok(Entry {
        path: path.into(),
        content,
    })
}

fn place(root: &Path, name: &str, key: impl Hash) -> PathBuf {
    root.join(format!("{name}-{}", digest(key)))
}

/// The entry for `key`, if there is a sound one.
pub(crate) fn find(name: &str, key: impl Hash) -> Result<Option<Entry>, Error> {
    Ok(recall(&place(&root()?, name, key)))
}

/// The entry for `key`. If there is no sound one, `make` returns the path of a file to keep.
pub(crate) fn entry(
    name: &str,
    key: impl Hash,
    make: impl FnOnce(&Workshop) -> Result<PathBuf, Error>,
) -> Result<Entry, Error> {
    let root = root()?;
    let path = place(&root, name, key);
    if let Some(entry) = recall(&path) {
        return Ok(entry);
    }
    let unusable = |error| {
        let root = root.display();
        Error::Failed(format!(
            "can't write to {root}: {error}; set CYCLESMITH_CACHE to another folder"
        ))
    };
    // Found out before the work, which may take minutes.
    fs::create_dir_all(&root).map_err(unusable)?;
    tempfile::tempfile_in(&root).map_err(unusable)?;
    let workshop = Workshop::new()?;
    store(&make(&workshop)?, &root, &path).map_err(unusable)
}
