//! A folder of results, whose files' names are Cyclesmith's choice and so may be taken by the user's
//! own. A hidden list holds the digest of all that was written, and nothing else is replaced.

use std::fs::{self, OpenOptions};
use std::io::{self, ErrorKind, Write};
use std::path::Path;

use cyclesmith_crypto::Hash;

use crate::error::{during, invalid};
use crate::{Output, disk};

/// Only ever appended to, so that commands can share a folder without a lock.
const LIST: &str = ".cyclesmith-written";

pub struct Folder<'a> {
    path: &'a Path,
    is_ours: fn(&str) -> bool,
}

impl<'a> Folder<'a> {
    /// `is_ours` knows the command's work by its text. It judges files that the list doesn't name:
    /// those of a folder that was copied without it, or is older than such lists.
    pub fn new(path: &'a Path, is_ours: fn(&str) -> bool) -> Self {
        Self { path, is_ours }
    }

    /// Fails if writing any of these would lose something of the user's.
    pub fn check(&self, names: impl IntoIterator<Item = impl AsRef<str>>) -> io::Result<()> {
        let list = self.list()?;
        (names.into_iter()).try_for_each(|name| self.check_one(&list, name.as_ref()))
    }

    /// Writes each name's text, after checking them all. A name may have folders in it.
    pub fn write(&self, files: &[(String, String)]) -> io::Result<()> {
        self.check(files.iter().map(|(name, _)| name))?;
        for (name, _) in files {
            disk::make_folder(disk::folder_of(&self.path.join(name)))?;
        }
        // Listed first and beside the old ones, so that either is known after a kill.
        let mut lines = Vec::new();
        for (name, text) in files {
            lines.extend(fs::read(self.path.join(name)).map(|old| line(name, &old)));
            lines.push(line(name, text.as_bytes()));
        }
        self.add_to_list(lines)?;
        let write = |(name, text): &(String, String)| {
            Output::write_whole(Some(&self.path.join(name)), text.as_bytes())
        };
        files.iter().try_for_each(write)
    }

    fn check_one(&self, list: &str, name: &str) -> io::Result<()> {
        let path = self.path.join(name);
        let unreadable = |error| during("read", path.display(), &error);
        let bytes = match path.metadata() {
            Err(error) if is_absent(&error) => return Ok(()),
            Ok(found) if !found.is_file() => return Err(foreign(&path)),
            Ok(found) if found.len() == 0 => return Ok(()),
            _ => fs::read(&path).map_err(unreadable)?,
        };
        let is_listed = list.contains(&format!("  {name}\n"));
        match is_listed {
            true if list.contains(&line(name, &bytes)) => Ok(()),
            false if str::from_utf8(&bytes).is_ok_and(self.is_ours) => Ok(()),
            _ => Err(foreign(&path)),
        }
    }

    fn list(&self) -> io::Result<String> {
        let path = self.path.join(LIST);
        match fs::read(&path) {
            Ok(bytes) => Ok(String::from_utf8_lossy(&bytes).into_owned()),
            Err(error) if is_absent(&error) => Ok(String::new()),
            Err(error) => Err(during("read", path.display(), &error)),
        }
    }

    fn add_to_list(&self, mut lines: Vec<String>) -> io::Result<()> {
        let (path, list) = (self.path.join(LIST), self.list()?);
        lines.dedup();
        lines.retain(|line| !list.contains(line));
        let append = || {
            let mut file = OpenOptions::new().append(true).create(true).open(&path)?;
            file.write_all(lines.concat().as_bytes())?;
            disk::finish(file)
        };
        append().map_err(|error| during("write", path.display(), &error))
    }
}

/// Writes a file whose name says what it holds, unless it is there already. One that was cut short
/// is made again.
pub fn keep_copy(path: &Path, content: &[u8]) -> io::Result<()> {
    match fs::read(path) {
        Ok(found) if found == content => Ok(()),
        Ok(found) if !content.starts_with(&found) => Err(foreign(path)),
        Err(error) if !is_absent(&error) => Err(during("read", path.display(), &error)),
        _ => {
            disk::make_folder(disk::folder_of(path))?;
            Output::write_whole(Some(path), content)
        }
    }
}

fn line(name: &str, content: &[u8]) -> String {
    format!("{}  {name}\n", Hash::Sha256.digest(content))
}

fn is_absent(error: &io::Error) -> bool {
    matches!(error.kind(), ErrorKind::NotFound | ErrorKind::NotADirectory)
}

fn foreign(path: &Path) -> io::Error {
    let cause = "Cyclesmith did not write this file, or it has been changed since; \
                 move it away, or name another folder";
    invalid(path.display(), cause)
}
