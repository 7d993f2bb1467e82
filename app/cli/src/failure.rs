//! How a command fails, and the exit status of each way.

use std::fmt::Display;
use std::io::{self, Write};
use std::process::ExitCode;

pub(crate) enum Failure {
    /// A wrong call.
    Usage(String),
    /// A failed check or bad data.
    Failed(String),
    /// All that there is to say has been said.
    Status(u8),
    /// Whatever was reading the output has stopped.
    ClosedPipe,
}

/// What a shell shows for a program that a closed pipe has killed.
const CUT_SHORT: u8 = 141;

impl Failure {
    /// The reader of a report has all that it wants, but data that is cut short is no success.
    pub(crate) fn of_data(self) -> Self {
        match self {
            Self::ClosedPipe => Self::Status(CUT_SHORT),
            other => other,
        }
    }

    pub(crate) fn report(self) -> ExitCode {
        let (message, status) = match self {
            Self::Usage(message) => (message, 2),
            Self::Failed(message) => (message, 1),
            Self::Status(status) => return status.into(),
            Self::ClosedPipe => return ExitCode::SUCCESS,
        };
        complain(message);
        status.into()
    }
}

/// Writes an error that may not end the command.
pub(crate) fn complain(message: impl Display) {
    // There is nowhere to report that standard error is closed.
    let _ = writeln!(io::stderr(), "error: {message}");
}

impl From<io::Error> for Failure {
    fn from(error: io::Error) -> Self {
        match error.kind() {
            io::ErrorKind::BrokenPipe => Self::ClosedPipe,
            _ => Self::Failed(error.to_string()),
        }
    }
}

impl From<cyclesmith_study::Error> for Failure {
    fn from(error: cyclesmith_study::Error) -> Self {
        match error {
            cyclesmith_study::Error::Io(cause) if cause.kind() == io::ErrorKind::BrokenPipe => {
                Self::ClosedPipe
            }
            _ if error.is_usage() => Self::Usage(error.to_string()),
            _ => Self::Failed(error.to_string()),
        }
    }
}

impl From<cyclesmith_registry::Error> for Failure {
    fn from(error: cyclesmith_registry::Error) -> Self {
        cyclesmith_study::Error::from(error).into()
    }
}
