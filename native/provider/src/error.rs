//! Failures, under the reason codes of OpenSSL's own providers, which programs test for.

use std::borrow::Cow;
use std::panic::Location;

use cyclesmith_crypto::Error as CryptoError;

pub(crate) type Result<T = ()> = std::result::Result<T, Error>;

/// The `PROV_R_` codes of `proverr.h`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Reason {
    BadDecrypt = 100,
    OperationFailed = 102,
    FailedToGetParameter = 103,
    FailedToSetParameter = 104,
    InvalidKeyLength = 105,
    OutputTooSmall = 106,
    WrongFinalBlockLength = 107,
    InvalidAad = 108,
    InvalidIvLength = 109,
    InvalidTag = 110,
    NoKeySet = 114,
    InvalidData = 115,
    TagNotSet = 119,
    TagNotNeeded = 120,
    XtsUnitTooLarge = 148,
    XtsDuplicatedKeys = 149,
    InvalidConfig = 211,
    /// `ERR_R_MALLOC_FAILURE`
    OutOfMemory = 3 << 18 | 256,
    /// `ERR_R_INTERNAL_ERROR`
    Internal = 3 << 18 | 259,
}

impl Reason {
    #[cold]
    #[track_caller]
    pub(crate) fn because(self, detail: impl Into<Cow<'static, str>>) -> Error {
        Error(Box::new(Failure {
            reason: self,
            detail: detail.into(),
            location: Location::caller(),
        }))
    }

    /// Fails for this reason unless `condition` holds.
    #[inline]
    #[track_caller]
    pub(crate) fn unless(self, condition: bool, detail: &'static str) -> Result {
        match condition {
            true => Ok(()),
            false => Err(self.because(detail)),
        }
    }
}

/// Boxed, so that success fits in registers.
#[derive(Debug)]
pub(crate) struct Error(pub(crate) Box<Failure>);

#[derive(Debug)]
pub(crate) struct Failure {
    pub(crate) reason: Reason,
    pub(crate) detail: Cow<'static, str>,
    pub(crate) location: &'static Location<'static>,
}

impl From<CryptoError> for Error {
    #[cold]
    #[track_caller]
    fn from(error: CryptoError) -> Self {
        let reason = match error {
            CryptoError::KeyLength { .. } => Reason::InvalidKeyLength,
            CryptoError::IvLength { .. } | CryptoError::EmptyNonce => Reason::InvalidIvLength,
            CryptoError::EqualKeyHalves => Reason::XtsDuplicatedKeys,
            CryptoError::Authentication | CryptoError::Padding => Reason::BadDecrypt,
            _ => Reason::OperationFailed,
        };
        reason.because(error.to_string())
    }
}

impl From<cyclesmith_crypto::public_key::Error> for Error {
    #[cold]
    #[track_caller]
    fn from(error: cyclesmith_crypto::public_key::Error) -> Self {
        Reason::OperationFailed.because(error.to_string())
    }
}

impl From<std::io::Error> for Error {
    #[cold]
    #[track_caller]
    fn from(error: std::io::Error) -> Self {
        Reason::OperationFailed.because(format!("the system gave no random bytes: {error}"))
    }
}
