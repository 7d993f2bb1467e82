//! What the user says about a trace that the file itself may not.

use std::fmt;

use super::Spread;
use crate::Traffic;

#[derive(Clone, Copy, Debug, Default)]
pub struct Options {
    pub spread: Spread,
    /// In place of what the format suggests.
    pub traffic: Option<Traffic>,
    /// Of an access log, from 1.
    pub client_column: Option<usize>,
    /// In nanoseconds.
    pub time_unit: Option<i64>,
    /// In bytes.
    pub size_unit: Option<u64>,
}

/// The options that only some formats take.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Flag {
    ClientColumn,
    TimeUnit,
    SizeUnit,
}

impl Options {
    /// Those that were given.
    pub(super) fn flags(&self) -> impl Iterator<Item = Flag> {
        let flags = [
            self.client_column.map(|_| Flag::ClientColumn),
            self.time_unit.map(|_| Flag::TimeUnit),
            self.size_unit.map(|_| Flag::SizeUnit),
        ];
        flags.into_iter().flatten()
    }
}

impl fmt::Display for Flag {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::ClientColumn => "--client-column",
            Self::TimeUnit => "--time-unit",
            Self::SizeUnit => "--size-unit",
        })
    }
}
