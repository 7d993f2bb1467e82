//! The algorithms that a key can be for.

use alloc::vec::Vec;
use core::fmt;

use super::Error;
use crate::Backend;
use crate::backend::Ranking;

/// The algorithm that a key is for.
///
/// ```
/// use cyclesmith_crypto::Backend;
/// use cyclesmith_crypto::public_key::KeyKind;
///
/// assert!(KeyKind::Rsa.backends().contains(&Backend::Scalar));
/// ```
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum KeyKind {
    /// RSA: signs and encrypts.
    Rsa,
    /// Finite-field Diffie-Hellman: agrees on secrets.
    Dh,
    /// DSA: signs.
    #[cfg(feature = "legacy")]
    Dsa,
    /// A point on a binary curve: signs and agrees on secrets.
    #[cfg(feature = "legacy")]
    Ec,
}

impl KeyKind {
    /// The backends that can run it on this CPU, fastest first.
    pub fn backends(self) -> Vec<Backend> {
        self.ranking().available()
    }

    pub(super) fn ranking(self) -> Ranking {
        Ranking(match self {
            Self::Rsa => &[Backend::Ifma, Backend::Adx, Backend::Avx2, Backend::Scalar],
            #[cfg(feature = "legacy")]
            Self::Ec => &[Backend::Pclmul, Backend::Scalar],
            _ => &[Backend::Ifma, Backend::Adx, Backend::Scalar],
        })
    }

    pub(super) fn check_backend(self, backend: Backend) -> Result<(), Error> {
        let known = self.ranking().check(backend);
        known.map_err(|_| Error::BackendUnavailable(backend))
    }

    pub(super) fn refuses(self, operation: &'static str) -> Error {
        Error::WrongKeyKind {
            kind: self,
            operation,
        }
    }
}

impl fmt::Display for KeyKind {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(match self {
            Self::Rsa => "RSA",
            Self::Dh => "DH",
            #[cfg(feature = "legacy")]
            Self::Dsa => "DSA",
            #[cfg(feature = "legacy")]
            Self::Ec => "EC",
        })
    }
}
