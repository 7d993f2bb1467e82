//! Why a study stopped.

use cyclesmith_lang::Diagnostic;
use cyclesmith_sim::Fault;

#[derive(Clone, Debug, thiserror::Error)]
pub enum Error {
    /// The request itself is wrong.
    #[error("{0}")]
    Usage(String),
    /// The data is bad, or a check failed.
    #[error("{0}")]
    Failed(String),
}

impl From<cyclesmith_crypto::Error> for Error {
    fn from(error: cyclesmith_crypto::Error) -> Self {
        use cyclesmith_crypto::Error::*;
        match error {
            KeyLength { .. }
            | IvLength { .. }
            | EqualKeyHalves
            | Parameter(_)
            | BackendUnavailable(_) => Self::Usage(error.to_string()),
            _ => Self::Failed(error.to_string()),
        }
    }
}

impl From<cyclesmith_crypto::public_key::Error> for Error {
    fn from(error: cyclesmith_crypto::public_key::Error) -> Self {
        use cyclesmith_crypto::public_key::Error::*;
        match error {
            KeySize { .. } | BackendUnavailable(_) => Self::Usage(error.to_string()),
            _ => Self::Failed(error.to_string()),
        }
    }
}

impl From<cyclesmith_text::units::Error> for Error {
    fn from(error: cyclesmith_text::units::Error) -> Self {
        Self::Usage(error.to_string())
    }
}

impl From<Diagnostic> for Error {
    /// A mistake in a file is bad data; one in a name or an override is a wrong call.
    fn from(diagnostic: Diagnostic) -> Self {
        let report = diagnostic.to_string();
        let text = report.strip_prefix("error: ").unwrap_or(&report).to_owned();
        match diagnostic.location() {
            Some(location) if location.source().name() != "--set" => Self::Failed(text),
            None if text.starts_with("can't read") => Self::Failed(text),
            _ => Self::Usage(text),
        }
    }
}

impl From<Fault> for Error {
    fn from(fault: Fault) -> Self {
        Self::Failed(fault.to_string())
    }
}

impl From<cyclesmith_hardware::Error> for Error {
    fn from(error: cyclesmith_hardware::Error) -> Self {
        match error {
            cyclesmith_hardware::Error::Unsupported(message) => Self::Usage(message),
            error => Self::Failed(error.to_string()),
        }
    }
}

/// The error for a name that isn't among `known`: it offers the nearest, or else `advice`.
pub fn unknown<'a>(
    what: &str,
    name: &str,
    known: impl IntoIterator<Item = &'a str>,
    advice: &str,
) -> Error {
    let advice = cyclesmith_text::did_you_mean(name, known).unwrap_or_else(|| advice.to_owned());
    Error::Usage(format!("unknown {what} `{name}`; {advice}"))
}
