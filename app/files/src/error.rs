//! Errors that name their file.

use std::fmt::Display;
use std::io;

/// `error`, of the same kind, with a message that says what was being done to which file.
pub(crate) fn during(action: &str, name: impl Display, error: &io::Error) -> io::Error {
    let cause = error.to_string();
    let cause = cause.split(" (os error").next().unwrap_or_default();
    io::Error::new(error.kind(), format!("can't {action} {name}: {cause}"))
}

/// The content of the file called `name` is wrong.
pub(crate) fn invalid(name: impl Display, cause: impl Display) -> io::Error {
    io::Error::new(io::ErrorKind::InvalidData, format!("{name}: {cause}"))
}
