//! The rows that a folder holds. Each run appends to a file of its own, a line for each point, so
//! shards need no lock and a kill can tear only the last line. A line carries a digest of its
//! own content, and one that doesn't match it is a point still to do.

use std::collections::HashMap;
use std::fs::{self, File};
use std::io::{self, ErrorKind, Write};
use std::path::{Path, PathBuf};
use std::sync::{Mutex, PoisonError};

use cyclesmith_files::disk;
use serde::{Deserialize, Serialize};

use super::Row;
use super::provenance::digest;
use crate::Error;

const FORMAT: u64 = 1;

#[derive(Serialize, Deserialize)]
struct Line {
    format: u64,
    /// The digest of everything that decides the row.
    #[serde(default)]
    point: String,
    #[serde(default)]
    row: Row,
    #[serde(default)]
    check: String,
}

/// The digest that a whole line of this format carries.
fn check(point: &str, row: &Row) -> String {
    let content = serde_json::json!([FORMAT, point, row]);
    digest(content.to_string().as_bytes())[..32].into()
}

pub(super) struct Journal {
    folder: PathBuf,
    stem: String,
    /// Made with the first row, so that a run with nothing to do leaves nothing.
    file: Mutex<Option<File>>,
}

fn failed(verb: &str, path: &Path, error: &io::Error) -> Error {
    Error::Failed(format!("can't {verb} {}: {error}", path.display()))
}

impl Journal {
    pub(super) fn open(folder: PathBuf, stem: String) -> Result<Self, Error> {
        disk::make_folder(&folder)?;
        let file = Mutex::new(None);
        Ok(Self { folder, stem, file })
    }

    /// Every whole row, by its point. A line with no check is from another build, whose points
    /// are never this one's.
    pub(super) fn read(&self) -> Result<HashMap<String, Row>, Error> {
        let unreadable = |error| failed("read", &self.folder, &error);
        let mut rows = HashMap::new();
        for entry in fs::read_dir(&self.folder).map_err(unreadable)? {
            let path = entry.map_err(unreadable)?.path();
            if path.extension().is_none_or(|end| end != "jsonl") || !path.is_file() {
                continue;
            }
            let bytes = fs::read(&path).map_err(|error| failed("read", &path, &error))?;
            let lines = bytes.split(|&byte| byte == b'\n');
            for line in lines.filter_map(|line| serde_json::from_slice::<Line>(line).ok()) {
                if line.check == check(&line.point, &line.row) {
                    rows.insert(line.point, line.row);
                } else if line.format > FORMAT {
                    return Err(Error::Failed(format!(
                        "{} is from a later release of Cyclesmith; use that, or another folder",
                        path.display()
                    )));
                }
            }
        }
        Ok(rows)
    }

    pub(super) fn append(&self, point: &str, row: &Row) -> Result<(), Error> {
        let write = || {
            let mut line = serde_json::to_vec(&Line {
                format: FORMAT,
                point: point.into(),
                row: row.clone(),
                check: check(point, row),
            })?;
            line.push(b'\n');
            let mut file = self.file.lock().unwrap_or_else(PoisonError::into_inner);
            match &mut *file {
                Some(file) => file,
                None => file.insert(self.create()?),
            }
            .write_all(&line)
        };
        write().map_err(|error| failed("write in", &self.folder, &error))
    }

    /// Forces this run's rows to disk.
    pub(super) fn finish(&self) -> Result<(), Error> {
        let file = (self.file.lock().unwrap_or_else(PoisonError::into_inner)).take();
        let finish = |file| disk::finish(file).and_then(|()| disk::sync_folder(&self.folder));
        (file.map_or(Ok(()), finish)).map_err(|error| failed("write in", &self.folder, &error))
    }

    fn create(&self) -> io::Result<File> {
        let mut run = 1;
        loop {
            match File::create_new(self.folder.join(format!("{}-{run}.jsonl", self.stem))) {
                Err(error) if error.kind() == ErrorKind::AlreadyExists => run += 1,
                result => return result,
            }
        }
    }
}
