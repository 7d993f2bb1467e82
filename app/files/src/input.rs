//! A file or standard input.

use std::fs::File;
use std::io::{self, Read};
use std::path::Path;

use zeroize::Zeroizing;

use crate::error::{during, invalid};
use crate::ledger::{self, Fate};

pub(crate) const STANDARD_INPUT: &str = "standard input";
const MAX_KEY_FILE: u64 = 1 << 20;

/// A source of bytes whose errors name it.
pub struct Input {
    name: String,
    file: File,
    size: Option<u64>,
}

impl Input {
    /// No path, or `-`, is standard input. No output of this process can then land on the file.
    pub fn open(path: Option<&Path>) -> io::Result<Self> {
        Self::new(path, Some(Fate::Kept))
    }

    /// As [`Input::open`], for data that its own encryption or decryption may replace.
    pub fn open_replaceable(path: Option<&Path>) -> io::Result<Self> {
        Self::new(path, Some(Fate::Replaceable))
    }

    /// With no `fate`, the file stays out of the ledger.
    pub(crate) fn new(path: Option<&Path>, fate: Option<Fate>) -> io::Result<Self> {
        let path = path.filter(|path| path.as_os_str() != "-");
        let shown = path.unwrap_or(Path::new(STANDARD_INPUT));
        let name = shown.display().to_string();
        let open = || {
            let file = path.map_or_else(standard_input, File::open)?;
            match file.metadata()? {
                found if found.is_dir() => Err(io::Error::new(
                    io::ErrorKind::IsADirectory,
                    "Is a directory",
                )),
                found => Ok((file, found)),
            }
        };
        let (file, metadata) = open().map_err(|error| during("read", &name, &error))?;
        if let Some(fate) = fate {
            ledger::note_input(shown, &metadata, fate)?;
        }
        let size = metadata.is_file().then_some(metadata.len());
        Ok(Self { name, file, size })
    }

    /// Keeps outputs off the file behind standard input, for a reader that is not an `Input`.
    pub fn protect_standard_input() -> io::Result<()> {
        let metadata = standard_input()?.metadata()?;
        ledger::note_input(Path::new(STANDARD_INPUT), &metadata, Fate::Kept)
    }

    /// All of a key's file. No output can then replace it, even if it came through a pipe.
    pub fn read_key(path: &Path) -> io::Result<Zeroizing<Vec<u8>>> {
        let mut input = Self::open(Some(path))?;
        let key = Zeroizing::new(input.read_whole("a key file", MAX_KEY_FILE)?);
        if input.size.is_none() {
            ledger::note_piped_key(&key);
        }
        Ok(key)
    }

    pub fn name(&self) -> &str {
        &self.name
    }

    /// The length, if this is a regular file.
    pub fn size(&self) -> Option<u64> {
        self.size
    }

    /// Reads it all. `what` names the kind of file in the refusal of one past `limit` bytes.
    pub fn read_whole(&mut self, what: &str, limit: u64) -> io::Result<Vec<u8>> {
        // Room for all of a key at once, so that growing leaves no copy behind.
        let mut bytes = Vec::with_capacity(self.size().unwrap_or(1 << 16).min(limit) as usize + 1);
        self.take(limit + 1).read_to_end(&mut bytes)?;
        if bytes.len() as u64 > limit {
            return Err(invalid(
                &self.name,
                format!("too large for {what}; the limit is {limit} bytes"),
            ));
        }
        Ok(bytes)
    }
}

impl Read for Input {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        (self.file.read(buffer)).map_err(|error| during("read", &self.name, &error))
    }
}

/// `io::stdin` would keep a copy of a key in its buffer, and take a descriptor that can't be read
/// for an empty one.
pub(crate) fn standard_input() -> io::Result<File> {
    #[cfg(unix)]
    let handle = std::os::fd::AsFd::as_fd(&io::stdin()).try_clone_to_owned();
    #[cfg(windows)]
    let handle = std::os::windows::io::AsHandle::as_handle(&io::stdin()).try_clone_to_owned();
    handle.map(File::from)
}

/// Reads until `buffer` is full or the input ends, and returns the count.
pub(crate) fn fill(input: &mut impl Read, buffer: &mut [u8]) -> io::Result<usize> {
    let mut filled = 0;
    while filled < buffer.len() {
        match input.read(&mut buffer[filled..]) {
            Ok(0) => break,
            Ok(count) => filled += count,
            Err(error) if error.kind() == io::ErrorKind::Interrupted => {}
            Err(error) => return Err(error),
        }
    }
    Ok(filled)
}
