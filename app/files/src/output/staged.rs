//! A file that is written beside its destination, and takes that name once it is on disk.

use std::fs::{File, OpenOptions};
use std::io::{self, ErrorKind, Write};
use std::path::{Path, PathBuf};

use tempfile::{PathPersistError, TempPath};

use super::access;
use super::disk::{self, folder_of};

/// The disk is set to work after each this many bytes, so that little is left to wait for at the end.
const WRITE_BACK: u64 = 8 << 20;

pub(super) struct Staged {
    file: File,
    destination: PathBuf,
    /// Absent while the file has no name at all.
    temporary: Option<TempPath>,
    written: u64,
    sent_to_disk: u64,
}

impl Staged {
    pub(super) fn new(destination: PathBuf, mode: u32) -> io::Result<Self> {
        let (file, temporary) = create_in(folder_of(&destination), mode)?;
        Ok(Self {
            file,
            destination,
            temporary,
            written: 0,
            sent_to_disk: 0,
        })
    }

    pub(super) fn destination(&self) -> &Path {
        &self.destination
    }

    /// Takes the name, and the access rights of any file that has it.
    pub(super) fn replace(self) -> io::Result<()> {
        match self.destination.metadata() {
            Err(error) if error.kind() == ErrorKind::NotFound => {}
            old => access::copy(&self.destination, &old?, &self.file)?,
        }
        self.place(|temporary, destination| temporary.persist(destination))
    }

    /// Takes the name only if nothing has it.
    pub(super) fn place_new(self) -> io::Result<()> {
        self.place(|temporary, destination| temporary.persist_noclobber(destination))
    }

    fn place(self, rename: fn(TempPath, &Path) -> Result<(), PathPersistError>) -> io::Result<()> {
        let folder = folder_of(&self.destination);
        self.file.sync_all()?;
        let temporary = (self.temporary).map_or_else(|| link_in(folder, &self.file), Ok)?;
        disk::close(self.file)?;
        rename(temporary, &self.destination)?;
        disk::sync_folder(folder)
    }
}

impl Write for Staged {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        let count = self.file.write(bytes)?;
        self.written += count as u64;
        let waiting = self.written - self.sent_to_disk;
        if waiting >= WRITE_BACK {
            // On pages that are not yet written, this advice starts the writing and doesn't wait.
            #[cfg(target_os = "linux")]
            let _ = rustix::fs::fadvise(
                &self.file,
                self.sent_to_disk,
                std::num::NonZero::new(waiting),
                rustix::fs::Advice::DontNeed,
            );
            self.sent_to_disk = self.written;
        }
        Ok(count)
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}

fn temporary_names() -> tempfile::Builder<'static, 'static> {
    let mut builder = tempfile::Builder::new();
    builder.prefix(".cyclesmith-").suffix(".partial");
    builder
}

/// Where the system allows, the file has no name, so that even a kill leaves nothing behind.
fn create_in(folder: &Path, mode: u32) -> io::Result<(File, Option<TempPath>)> {
    #[cfg(target_os = "linux")]
    if Path::new("/proc/self/fd").exists() {
        use rustix::fs::OFlags;
        let flags = OFlags::TMPFILE | OFlags::RDWR | OFlags::CLOEXEC;
        if let Ok(file) = rustix::fs::open(folder, flags, mode.into()) {
            return Ok((file.into(), None));
        }
    }
    let mut options = OpenOptions::new();
    options.read(true).write(true).create_new(true);
    #[cfg(unix)]
    std::os::unix::fs::OpenOptionsExt::mode(&mut options, mode);
    let (file, path) = temporary_names()
        .make_in(folder, |path| options.open(path))?
        .into_parts();
    Ok((file, Some(path)))
}

/// Gives a temporary name to a file that has none.
#[cfg(target_os = "linux")]
fn link_in(folder: &Path, file: &File) -> io::Result<TempPath> {
    use rustix::fs::{AtFlags, CWD, linkat};
    let source = format!("/proc/self/fd/{}", std::os::fd::AsRawFd::as_raw_fd(file));
    let link = |path: &Path| Ok(linkat(CWD, &source, CWD, path, AtFlags::SYMLINK_FOLLOW)?);
    Ok(temporary_names().make_in(folder, link)?.into_temp_path())
}

#[cfg(not(target_os = "linux"))]
fn link_in(_: &Path, _: &File) -> io::Result<TempPath> {
    Err(ErrorKind::Unsupported.into())
}
