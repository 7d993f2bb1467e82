//! Output that appears whole or not at all.

mod access;
pub mod disk;
mod staged;

use std::fs::{self, File, OpenOptions};
use std::io::{self, ErrorKind, IsTerminal, Write};
use std::path::{Path, PathBuf};

use self::disk::folder_of;
use self::staged::Staged;
use crate::error::{during, invalid};
use crate::ledger::Claim;

/// The modes of a new file, before the umask.
const ANYONE: u32 = 0o666;
const OWNER_ALONE: u32 = 0o600;

/// A destination whose errors name it. A regular file is written aside and takes its name at
/// [`Output::commit`]; dropped before that, it leaves nothing. Anything else is written in place.
/// A file that this process reads is refused: see [`crate::ledger`].
pub struct Output {
    name: String,
    sink: Sink,
    /// Absent for standard output, which the ledger always holds.
    claim: Option<Claim>,
}

enum Sink {
    InPlace(File),
    Staged(Staged),
}

impl Output {
    /// No path, or `-`, is standard output.
    pub fn create(path: Option<&Path>) -> io::Result<Self> {
        Self::new(path, ANYONE)
    }

    /// As [`Output::create`], but a new file can be read only by its owner.
    pub fn create_private(path: Option<&Path>) -> io::Result<Self> {
        Self::new(path, OWNER_ALONE)
    }

    fn new(path: Option<&Path>, mode: u32) -> io::Result<Self> {
        let path = path.filter(|path| path.as_os_str() != "-");
        let name = path.map_or("standard output".into(), |path| path.display().to_string());
        let sink = match path {
            None => standard_output().map(Sink::InPlace),
            Some(path) => open(path, mode),
        };
        let sink = sink.map_err(|error| during("write", &name, &error))?;
        let claim = path.map(|path| match &sink {
            Sink::InPlace(_) => Claim::new(&name, path, true),
            Sink::Staged(staged) => Claim::new(&name, staged.destination(), false),
        });
        let claim = claim.transpose()?;
        Ok(Self { name, sink, claim })
    }

    /// Writes a whole output at once.
    pub fn write_whole(path: Option<&Path>, bytes: &[u8]) -> io::Result<()> {
        let mut output = Self::create(path)?;
        output.write_all(bytes)?;
        output.commit()
    }

    pub fn is_terminal(&self) -> bool {
        matches!(&self.sink, Sink::InPlace(file) if file.is_terminal())
    }

    /// After this, an output that was given a path survives a loss of power.
    pub fn commit(self) -> io::Result<()> {
        self.claim.as_ref().map_or(Ok(()), Claim::check)?;
        let is_named = self.claim.is_some();
        match self.sink {
            Sink::Staged(staged) => staged.replace(),
            Sink::InPlace(file)
                if is_named && file.metadata().is_ok_and(|it| disk::stores(&it)) =>
            {
                disk::finish(file)
            }
            Sink::InPlace(file) => disk::close(file),
        }
        .map_err(|error| during("write", &self.name, &error))
    }
}

impl Write for Output {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        match &mut self.sink {
            Sink::InPlace(file) => file.write(bytes),
            Sink::Staged(staged) => staged.write(bytes),
        }
        .map_err(|error| during("write", &self.name, &error))
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}

/// Writes a new file that only its owner can read. It never replaces anything.
pub fn write_secret(path: &Path, bytes: &[u8]) -> io::Result<()> {
    if path.as_os_str() == "-" {
        return Output::write_whole(None, bytes);
    }
    let write = || {
        if path.symlink_metadata().is_ok() {
            return Err(ErrorKind::AlreadyExists.into());
        }
        let mut staged = Staged::new(path.into(), OWNER_ALONE)?;
        staged.write_all(bytes)?;
        staged.place_new()
    };
    write().map_err(|error: io::Error| match error.kind() {
        ErrorKind::AlreadyExists => invalid(
            path.display(),
            "already exists, and a key file never replaces anything",
        ),
        _ => during("write", path.display(), &error),
    })
}

fn open(path: &Path, mode: u32) -> io::Result<Sink> {
    let existing = match fs::metadata(path) {
        Err(error) if error.kind() == ErrorKind::NotFound => None,
        found => Some(found?),
    };
    let destination = follow_links(path);
    if (existing.as_ref()).is_some_and(|metadata| !metadata.is_file()) {
        return OpenOptions::new().write(true).open(path).map(Sink::InPlace);
    }
    if is_descriptor(&destination) {
        return OpenOptions::new()
            .append(true)
            .open(path)
            .map(Sink::InPlace);
    }
    if existing.is_none() {
        return Staged::new(destination, mode).map(Sink::Staged);
    }
    // A rename would pass over the old file's protection.
    OpenOptions::new().write(true).open(path)?;
    Staged::new(destination, OWNER_ALONE).map(Sink::Staged)
}

/// `/dev/stdout` and its kin name a file that the caller has open, and must keep.
fn is_descriptor(path: &Path) -> bool {
    (path.starts_with("/proc") || path.starts_with("/dev")) && folder_of(path).ends_with("fd")
}

/// Where a chain of symbolic links leads, even if nothing is there yet. `metadata` has already
/// refused a loop.
fn follow_links(path: &Path) -> PathBuf {
    let mut path = path.to_owned();
    while let Ok(target) = fs::read_link(&path)
        && !is_descriptor(&path)
    {
        path = folder_of(&path).join(target);
    }
    path
}

/// Standard output without the line buffering, which would scan every byte of a ciphertext.
pub(crate) fn standard_output() -> io::Result<File> {
    #[cfg(unix)]
    let handle = std::os::fd::AsFd::as_fd(&io::stdout()).try_clone_to_owned();
    #[cfg(windows)]
    let handle = std::os::windows::io::AsHandle::as_handle(&io::stdout()).try_clone_to_owned();
    handle.map(File::from)
}
