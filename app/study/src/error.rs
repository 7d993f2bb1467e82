//! Why a study stopped.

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
