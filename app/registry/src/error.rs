//! Why the registry rejected a request.

use std::fmt;

use cyclesmith_crypto::{self as crypto, public_key};

use crate::Operation;

#[derive(Clone, Debug, PartialEq, thiserror::Error)]
pub enum Error {
    #[error("unknown algorithm `{name}`; {advice}")]
    UnknownAlgorithm { name: String, advice: String },
    #[error("unknown backend `{name}`; {advice}")]
    UnknownBackend { name: String, advice: String },
    #[error("{algorithm} has no operation `{name}`; it has {}", listed(known))]
    UnknownOperation {
        algorithm: String,
        name: String,
        known: Vec<Operation>,
    },
    #[error("{algorithm} is not a hash; choose from {}", listed(hashes))]
    NotAHash {
        algorithm: String,
        hashes: Vec<&'static str>,
    },
    #[error(
        "{algorithm} has no fixed output length, so it can't make checksums or signatures; \
         choose from {}",
        listed(hashes)
    )]
    NoFixedLength {
        algorithm: String,
        hashes: Vec<&'static str>,
    },
    #[error("{algorithm} is not a symmetric cipher")]
    NotACipher { algorithm: String },
    #[error(
        "{algorithm} makes a tag, which raw cipher output has no place for; use `encrypt` and `decrypt`"
    )]
    MakesTag { algorithm: String },
    #[error("packets take a cipher or an HMAC, and {algorithm} is neither")]
    NotForPackets { algorithm: String },
    #[error("{algorithm} takes no {part}")]
    Unwanted { algorithm: String, part: Part },
    #[error("{algorithm} needs a {expected}-byte {part} ({} hex digits)", 2 * expected)]
    Missing {
        algorithm: String,
        part: Part,
        expected: usize,
    },
    #[error(
        "the {part} is {actual} bytes long, but {algorithm} needs {expected} ({} hex digits)",
        2 * expected
    )]
    Length {
        algorithm: String,
        part: Part,
        actual: usize,
        expected: usize,
    },
    #[error(transparent)]
    Symmetric(#[from] crypto::Error),
    #[error(transparent)]
    PublicKey(#[from] public_key::Error),
}

/// What a cipher is set up with.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Part {
    Key,
    Iv,
}

impl Error {
    /// Whether the request itself is wrong, and not the data.
    pub fn is_usage(&self) -> bool {
        match self {
            Self::Symmetric(error) => matches!(
                error,
                crypto::Error::KeyLength { .. }
                    | crypto::Error::IvLength { .. }
                    | crypto::Error::EqualKeyHalves
                    | crypto::Error::Parameter(_)
                    | crypto::Error::BackendUnavailable(_)
            ),
            Self::PublicKey(error) => matches!(
                error,
                public_key::Error::KeySize { .. } | public_key::Error::BackendUnavailable(_)
            ),
            _ => true,
        }
    }
}

impl fmt::Display for Part {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(match self {
            Self::Key => "key",
            Self::Iv => "IV",
        })
    }
}

fn listed(items: &[impl ToString]) -> String {
    Vec::from_iter(items.iter().map(ToString::to_string)).join(", ")
}
