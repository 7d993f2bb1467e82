//! What keeps a trace from harming its program is written for Linux, so other systems have none.

use std::{fmt, io};

pub(super) enum TraceFile {}

impl TraceFile {
    pub(super) fn open(_: &str) -> io::Result<Self> {
        Err(io::Error::other("a trace needs Linux"))
    }

    pub(super) fn append(&self, _: fmt::Arguments) {
        match *self {}
    }
}
