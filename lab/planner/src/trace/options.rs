//! What the user says about a trace that the file itself may not.

use std::fmt;

use super::{Field, LogFormat, Spread};
use crate::Traffic;

#[derive(Clone, Debug, Default)]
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
    /// Of the times that have none, in nanoseconds ahead of UTC.
    pub time_zone: Option<i64>,
    pub log_format: Option<LogFormat>,
    /// In place of those that their names suggest.
    pub fields: Vec<Field>,
    /// A session is a connection, where the log tells a client's connections apart.
    pub connections: bool,
}

/// The options that only some formats take.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Flag {
    ClientColumn,
    TimeUnit,
    SizeUnit,
    TimeZone,
    Field,
}

impl Options {
    /// Those that were given.
    pub(super) fn flags(&self) -> impl Iterator<Item = Flag> {
        let flags = [
            self.client_column.map(|_| Flag::ClientColumn),
            self.time_unit.map(|_| Flag::TimeUnit),
            self.size_unit.map(|_| Flag::SizeUnit),
            self.time_zone.map(|_| Flag::TimeZone),
            self.fields.first().map(|_| Flag::Field),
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
            Self::TimeZone => "--time-zone",
            Self::Field => "--field",
        })
    }
}
