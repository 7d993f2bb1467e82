//! Output that appears whole or not at all.

use std::fs::{self, File, OpenOptions};
use std::io::{self, ErrorKind, Write};
use std::path::{Path, PathBuf};

use same_file::Handle;
use tempfile::TempPath;

use crate::Input;
use crate::error::{during, invalid};

/// Up to this size an output is forced to disk before it takes its name. A larger one is forced only
/// when it replaces its own input, since the wait would dwarf the work.
const SYNCED_SIZE: u64 = 16 << 20;

/// A destination whose errors name it. A regular file is written aside and takes its name at
/// [`Output::commit`]; dropped before that, it leaves nothing. Anything else is written in place.
pub struct Output {
    name: String,
    file: File,
    staged: Option<Staged>,
}

struct Staged {
    destination: PathBuf,
    /// Absent while the file has no name at all.
    temporary: Option<TempPath>,
    replaces_input: bool,
}

impl Output {
    /// No path, or `-`, is standard output.
    pub fn create(path: Option<&Path>) -> io::Result<Self> {
        let path = path.filter(|path| path.as_os_str() != "-");
        let name = path.map_or("standard output".into(), |path| path.display().to_string());
        let opened = match path {
            None => standard_output().map(|file| (file, None)),
            Some(path) => open(path),
        };
        let (file, staged) = opened.map_err(|error| during("write", &name, &error))?;
        Ok(Self { name, file, staged })
    }

    /// As [`Output::create`], for the result of working on `input` with the key in the file `key`.
    /// The input may be replaced; the key may not.
    pub fn create_for(path: Option<&Path>, input: &Input, key: Option<&Path>) -> io::Result<Self> {
        let mut output = Self::create(path)?;
        let identity = match &output.staged {
            Some(staged) => Handle::from_path(&staged.destination).ok(),
            None if output.file.metadata()?.is_file() => {
                Handle::from_file(output.file.try_clone()?).ok()
            }
            None => None,
        };
        let Some(identity) = identity else {
            return Ok(output);
        };
        if key.is_some_and(|key| {
            key.is_file() && Handle::from_path(key).is_ok_and(|key| key == identity)
        }) {
            return Err(invalid(
                &output.name,
                "is the key file; name another output",
            ));
        }
        if input.identity().is_some_and(|input| input == identity) {
            match &mut output.staged {
                Some(staged) => staged.replaces_input = true,
                None => {
                    return Err(invalid(
                        &output.name,
                        "is also the input; use -o to replace a file",
                    ));
                }
            }
        }
        Ok(output)
    }

    /// Writes a whole output at once.
    pub fn write_whole(path: Option<&Path>, bytes: &[u8]) -> io::Result<()> {
        let mut output = Self::create(path)?;
        output.write_all(bytes)?;
        output.commit()
    }

    pub fn commit(self) -> io::Result<()> {
        let Some(staged) = self.staged else {
            return Ok(());
        };
        let place = || {
            if staged.replaces_input || self.file.metadata()?.len() <= SYNCED_SIZE {
                self.file.sync_all()?;
            }
            let temporary = named(&self.file, staged.temporary, &staged.destination)?;
            Ok(temporary.persist(&staged.destination)?)
        };
        place().map_err(|error| during("write", &self.name, &error))
    }
}

impl Write for Output {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.file
            .write(bytes)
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
        let (mut file, temporary) = stage(path, 0o600)?;
        file.write_all(bytes)?;
        file.sync_all()?;
        Ok(named(&file, temporary, path)?.persist_noclobber(path)?)
    };
    write().map_err(|error: io::Error| match error.kind() {
        ErrorKind::AlreadyExists => invalid(
            path.display(),
            "already exists, and a key file never replaces anything",
        ),
        _ => during("write", path.display(), &error),
    })
}

fn open(path: &Path) -> io::Result<(File, Option<Staged>)> {
    let existing = match fs::metadata(path) {
        Err(error) if error.kind() == ErrorKind::NotFound => None,
        found => Some(found?),
    };
    let destination = follow_links(path);
    if existing
        .as_ref()
        .is_some_and(|metadata| !metadata.is_file())
    {
        return Ok((OpenOptions::new().write(true).open(path)?, None));
    }
    // `/dev/stdout` and its kin name a file that the caller has open, and must keep.
    if destination.starts_with("/proc") || destination.starts_with("/dev/fd") {
        return Ok((OpenOptions::new().append(true).open(path)?, None));
    }
    let (file, temporary) = stage(&destination, if existing.is_some() { 0o600 } else { 0o666 })?;
    if let Some(metadata) = existing {
        // A rename would pass over the old file's protection.
        OpenOptions::new().write(true).open(path)?;
        #[cfg(unix)]
        {
            use std::os::unix::fs::{MetadataExt, fchown};
            // Only root may give a file away; anyone else can at most keep its group.
            let _ = fchown(&file, Some(metadata.uid()), Some(metadata.gid()))
                .or_else(|_| fchown(&file, None, Some(metadata.gid())));
        }
        file.set_permissions(metadata.permissions())?;
    }
    Ok((
        file,
        Some(Staged {
            destination,
            temporary,
            replaces_input: false,
        }),
    ))
}

/// Where a chain of symbolic links leads, even if nothing is there yet. `metadata` has already
/// refused a loop.
fn follow_links(path: &Path) -> PathBuf {
    let mut path = path.to_owned();
    while let Ok(target) = fs::read_link(&path)
        && !path.starts_with("/proc")
        && !path.starts_with("/dev/fd")
    {
        path = folder(&path).join(target);
    }
    path
}

fn folder(path: &Path) -> &Path {
    path.parent()
        .filter(|parent| !parent.as_os_str().is_empty())
        .unwrap_or(Path::new("."))
}

fn temporary_names() -> tempfile::Builder<'static, 'static> {
    let mut builder = tempfile::Builder::new();
    builder.prefix(".cyclesmith-").suffix(".partial");
    builder
}

/// A new file in the destination's folder. Where the system allows, it has no name, so that even a
/// kill leaves nothing behind.
fn stage(destination: &Path, mode: u32) -> io::Result<(File, Option<TempPath>)> {
    #[cfg(target_os = "linux")]
    if Path::new("/proc/self/fd").exists() {
        use rustix::fs::OFlags;
        let flags = OFlags::TMPFILE | OFlags::RDWR | OFlags::CLOEXEC;
        if let Ok(file) = rustix::fs::open(folder(destination), flags, mode.into()) {
            return Ok((file.into(), None));
        }
    }
    let mut options = OpenOptions::new();
    options.read(true).write(true).create_new(true);
    #[cfg(unix)]
    std::os::unix::fs::OpenOptionsExt::mode(&mut options, mode);
    let (file, path) = temporary_names()
        .make_in(folder(destination), |path| options.open(path))?
        .into_parts();
    Ok((file, Some(path)))
}

/// The staged file's temporary name, which is made now if it has none.
fn named(file: &File, temporary: Option<TempPath>, destination: &Path) -> io::Result<TempPath> {
    #[cfg(target_os = "linux")]
    if temporary.is_none() {
        use rustix::fs::{AtFlags, CWD, linkat};
        let source = format!("/proc/self/fd/{}", std::os::fd::AsRawFd::as_raw_fd(file));
        let link = |path: &Path| Ok(linkat(CWD, &source, CWD, path, AtFlags::SYMLINK_FOLLOW)?);
        return Ok(temporary_names()
            .make_in(folder(destination), link)?
            .into_temp_path());
    }
    temporary.ok_or_else(|| ErrorKind::NotFound.into())
}

/// Standard output without the line buffering, which would scan every byte of a ciphertext.
fn standard_output() -> io::Result<File> {
    #[cfg(unix)]
    let handle = std::os::fd::AsFd::as_fd(&io::stdout()).try_clone_to_owned();
    #[cfg(windows)]
    let handle = std::os::windows::io::AsHandle::as_handle(&io::stdout()).try_clone_to_owned();
    handle.map(File::from)
}
