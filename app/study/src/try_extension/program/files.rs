//! The files that a program may write. Each run gets its own copies, and the user's stay as they are.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::{fs, io};

use cyclesmith_sim::Sandbox;
use tempfile::TempDir;
use walkdir::WalkDir;

use crate::Error;

const MOST_BYTES: u64 = 256 << 20;

/// Each file's bytes, and nothing for a folder, by its path under the number of its place.
pub(super) type Contents = BTreeMap<PathBuf, Option<Vec<u8>>>;

pub(super) struct Writable {
    places: Vec<PathBuf>,
    contents: Contents,
}

/// Adds what is at `root`, under `name`. A link is left out: the sandbox goes where it leads.
fn read(root: &Path, name: &Path, contents: &mut Contents, most: u64) -> io::Result<()> {
    let mut bytes = 0;
    for entry in WalkDir::new(root).into_iter().filter(|_| root.exists()) {
        let entry = entry?;
        let inner = entry.path().strip_prefix(root).unwrap_or(root);
        let path = name.iter().chain(inner).collect();
        if entry.path().is_dir() && (entry.depth() == 0 || !entry.path_is_symlink()) {
            contents.insert(path, None);
        } else if entry.file_type().is_file() {
            bytes += entry.metadata()?.len();
            if bytes > most {
                return Err(io::Error::other(format!(
                    "each run gets a copy of it, and it holds over {} MiB; name just what the program writes",
                    most >> 20
                )));
            }
            contents.insert(path, Some(fs::read(entry.path())?));
        }
    }
    Ok(())
}

impl Writable {
    pub(super) fn read(sandbox: &Sandbox) -> Result<Self, Error> {
        let (places, mut contents) = (sandbox.writable(), Contents::new());
        for (number, place) in places.iter().enumerate() {
            read(
                place,
                number.to_string().as_ref(),
                &mut contents,
                MOST_BYTES,
            )
            .map_err(|error| {
                Error::Usage(format!("`--allow-write {}`: {error}", place.display()))
            })?;
        }
        Ok(Self { places, contents })
    }

    /// Gives `work` a sandbox whose writable places are copies, and says what they hold afterwards.
    pub(super) fn lend<T>(
        &self,
        sandbox: &Sandbox,
        work: impl FnOnce(Sandbox) -> Result<T, Error>,
    ) -> Result<(T, Contents), Error> {
        if self.places.is_empty() {
            return Ok((work(sandbox.clone())?, Contents::new()));
        }
        let folder = TempDir::new()?;
        for (path, bytes) in &self.contents {
            let path = folder.path().join(path);
            bytes
                .as_ref()
                .map_or_else(|| fs::create_dir(&path), |bytes| fs::write(&path, bytes))?;
        }
        let result = work(sandbox.writing_to_copies(folder.path())?)?;
        let mut contents = Contents::new();
        read(folder.path(), "".as_ref(), &mut contents, u64::MAX)?;
        Ok((result, contents))
    }

    /// The user's name for a file in which two runs differ.
    pub(super) fn difference(&self, a: &Contents, b: &Contents) -> Option<PathBuf> {
        let path = (a.keys().chain(b.keys())).find(|&path| a.get(path) != b.get(path))?;
        let mut parts = path.iter();
        let number = parts
            .next()
            .and_then(|number| number.to_str()?.parse().ok());
        let place = number.and_then(|number: usize| self.places.get(number));
        Some(
            place
                .into_iter()
                .flat_map(|place| place.iter())
                .chain(parts)
                .collect(),
        )
    }
}
