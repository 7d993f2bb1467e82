//! Standard input for a simulated program, whose writer may be waiting for an answer.

use std::fs::File;
use std::io::{self, BufReader, Read};

/// In milliseconds. It is long, so that a writer that is only slow is seldom taken to be waiting.
const PAUSE: u16 = 200;
/// After each line, once the writer has been seen to wait.
const SHORT_PAUSE: u16 = 5;

struct Dialogue {
    file: File,
    is_between_lines: bool,
    patience: u16,
    has_waited: bool,
    has_begun: bool,
    /// A terminal says so only once.
    has_ended: bool,
}

/// Standard input, whose reads fail with `WouldBlock` where its writer pauses between lines.
pub fn dialogue() -> io::Result<impl Read> {
    Ok(BufReader::new(Dialogue {
        file: crate::input::standard_input()?,
        is_between_lines: true,
        patience: PAUSE,
        has_waited: false,
        has_begun: false,
        has_ended: false,
    }))
}

impl Read for Dialogue {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        if self.has_ended {
            return Ok(0);
        }
        while !arrives_within(&self.file, self.patience)? {
            self.patience = PAUSE;
            if self.is_between_lines {
                self.has_waited = self.has_begun;
                return Err(io::ErrorKind::WouldBlock.into());
            }
        }
        let count = self.file.read(buffer)?;
        (self.has_begun, self.has_ended) = (true, count == 0);
        self.is_between_lines = buffer[..count].ends_with(b"\n");
        self.patience = if self.has_waited { SHORT_PAUSE } else { PAUSE };
        Ok(count)
    }
}

#[cfg(unix)]
fn arrives_within(file: &File, milliseconds: u16) -> io::Result<bool> {
    use nix::poll::{PollFd, PollFlags, poll};
    let mut watched = [PollFd::new(
        std::os::fd::AsFd::as_fd(file),
        PollFlags::POLLIN,
    )];
    Ok(poll(&mut watched, milliseconds)? > 0)
}

#[cfg(not(unix))]
fn arrives_within(_: &File, _: u16) -> io::Result<bool> {
    Ok(true)
}
