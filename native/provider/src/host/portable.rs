//! The program that loaded us, on systems other than Linux.

use std::io::{self, IsTerminal, Write};

pub(crate) fn unnoticed<T>(work: impl FnOnce() -> T) -> T {
    work()
}

pub(crate) fn random(bytes: &mut [u8]) -> io::Result<()> {
    getrandom::fill(bytes).map_err(io::Error::other)
}

/// Says what is wrong with the configuration, if there is a terminal to say it to.
pub(crate) fn complain(message: &str) {
    if io::stderr().is_terminal() {
        let _ = writeln!(io::stderr(), "cyclesmith: {message}");
    }
}
