//! Trace files of every format, read as a stream of requests in order of time.

mod access_log;
mod blkparse;
mod bytes;
mod cells;
mod client;
mod disk;
mod fields;
mod file;
mod json;
mod lines;
mod log_format;
mod merge;
mod number;
mod options;
mod order;
mod pattern;
mod prefix;
mod recognise;
mod server_log;
mod spread;
mod stamp;
mod table;
mod units;
mod world_cup;

use std::hash::{BuildHasher, Hash};
use std::io;

pub use self::fields::Field;
pub use self::log_format::LogFormat;
pub use self::merge::{Input, Summary, Trace};
use self::options::Flag;
pub use self::options::Options;
pub use self::spread::Spread;
use self::stamp::Stamp;
pub use self::stamp::zone;
use crate::Traffic;

/// Why a file can't be used.
#[derive(Debug)]
pub enum Error {
    /// The input's own error.
    Read(io::Error),
    /// What is wrong with its content.
    Content(String),
}

impl std::fmt::Display for Error {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        match self {
            Self::Read(error) => error.fmt(f),
            Self::Content(cause) => f.write_str(cause),
        }
    }
}

impl std::error::Error for Error {}

impl From<io::Error> for Error {
    /// A reader that unpacks the input reports damage inside an `io::Error`.
    fn from(error: io::Error) -> Self {
        error.downcast().unwrap_or_else(Self::Read)
    }
}

/// A request as its file has it.
#[derive(Clone, Copy)]
struct Record {
    stamp: Stamp,
    session: u64,
    /// None is written as `-` or left empty, and counts as 0.
    bytes: Option<u64>,
}

/// What is wrong with a line.
enum Flaw {
    /// It is counted and left out.
    Unreadable(String),
    /// It could be read in two ways, so nothing is guessed.
    Ambiguous(String),
}

impl From<&str> for Flaw {
    fn from(cause: &str) -> Self {
        Self::Unreadable(cause.into())
    }
}

/// A format with a request on each line.
trait LineFormat {
    fn name(&self) -> &'static str;

    fn traffic(&self) -> Traffic;

    /// A heading is no request, and no flaw either.
    fn parse(&mut self, line: &str, number: u64) -> Result<Option<Record>, Flaw>;

    /// Whether `line` goes on in the next.
    fn continues(&mut self, _line: &str) -> bool {
        false
    }

    /// Whether `flag` has anything to settle in this file.
    fn takes(&self, flag: Flag) -> bool;

    /// Whether a line that can't be read was a request, so that the load is less without it.
    fn is_request(&mut self, line: &str) -> bool {
        line.contains(|c: char| c.is_ascii_digit())
    }

    /// Which fields were taken, where that was a choice.
    fn chosen_fields(&self) -> Option<String> {
        None
    }

    /// Whether its sessions are connections, and not clients.
    fn has_connections(&self) -> bool {
        false
    }

    /// Stops at a doubt that no one line shows.
    fn check(&self) -> Result<(), Error> {
        Ok(())
    }
}

/// A heading or a field's name, in lower case and with no punctuation.
fn bare(name: &str) -> String {
    name.to_lowercase()
        .replace(|c: char| !c.is_alphanumeric(), "")
}

/// A name's number. Among a million live sessions, two share one with odds of 1 in 30 million.
fn session_named(name: impl Hash) -> u64 {
    foldhash::quality::FixedState::default().hash_one(name)
}

/// Text from a file, made short and safe for a terminal.
fn shown(text: &str) -> String {
    let mut characters = text.chars().map(|c| if c.is_control() { ' ' } else { c });
    let start: String = characters.by_ref().take(120).collect();
    start + characters.next().map_or("", |_| "...")
}
