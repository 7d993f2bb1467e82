//! A file or standard input.

use std::fs::File;
use std::io::{self, Read};
use std::path::Path;

use same_file::Handle;

use crate::error::{during, invalid};

/// A source of bytes whose errors name it.
pub struct Input {
    name: String,
    /// Absent for standard input.
    file: Option<File>,
}

impl Input {
    /// No path, or `-`, is standard input.
    pub fn open(path: Option<&Path>) -> io::Result<Self> {
        let Some(path) = path.filter(|path| path.as_os_str() != "-") else {
            return Ok(Self {
                name: "standard input".into(),
                file: None,
            });
        };
        let name = path.display().to_string();
        let file = File::open(path).map_err(|error| during("read", &name, &error))?;
        Ok(Self {
            name,
            file: Some(file),
        })
    }

    pub fn name(&self) -> &str {
        &self.name
    }

    /// The length, if this is a regular file.
    pub fn size(&self) -> Option<u64> {
        let metadata = self.file.as_ref()?.metadata().ok()?;
        metadata.is_file().then_some(metadata.len())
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

    pub(crate) fn identity(&self) -> Option<Handle> {
        match &self.file {
            Some(file) => file.try_clone().and_then(Handle::from_file).ok(),
            None => Handle::stdin().ok(),
        }
    }
}

impl Read for Input {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        match &mut self.file {
            Some(file) => file.read(buffer),
            None => io::stdin().read(buffer),
        }
        .map_err(|error| during("read", &self.name, &error))
    }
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
