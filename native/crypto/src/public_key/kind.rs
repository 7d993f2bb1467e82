//! The algorithms that a key can be for.

use alloc::vec::Vec;
use core::fmt;

use super::Error;
use crate::Backend;
use crate::backend::Ranking;
use crate::scrub::Depth;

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
    /// X25519: agrees on secrets.
    X25519,
    /// Ed25519: signs.
    Ed25519,
    /// P-256, or `prime256v1`: signs and agrees on secrets.
    P256,
    /// P-384, or `secp384r1`: signs and agrees on secrets.
    P384,
    /// ML-KEM-512: encapsulates secrets.
    MlKem512,
    /// ML-KEM-768: encapsulates secrets.
    MlKem768,
    /// ML-KEM-1024: encapsulates secrets.
    MlKem1024,
    /// ML-KEM-768 and X25519 together, as TLS has them: encapsulates secrets.
    X25519MlKem768,
    /// ML-DSA-44: signs.
    MlDsa44,
    /// ML-DSA-65: signs.
    MlDsa65,
    /// ML-DSA-87: signs.
    MlDsa87,
}

impl KeyKind {
    /// The backends that can run it on this CPU, fastest first.
    pub fn backends(self) -> Vec<Backend> {
        self.ranking().available()
    }

    /// The bytes that [`PrivateKey::from_bytes`](super::PrivateKey::from_bytes) makes a key from, or `None`
    /// if a key needs a size or a group too.
    pub const fn secret_len(self) -> Option<usize> {
        match self {
            Self::X25519 | Self::Ed25519 | Self::P256 => Some(32),
            Self::P384 => Some(48),
            Self::X25519MlKem768 => Some(96),
            _ if self.is_ml_kem() => Some(64),
            _ if self.is_ml_dsa() => Some(32),
            _ => None,
        }
    }

    pub(super) const fn is_ml_kem(self) -> bool {
        matches!(self, Self::MlKem512 | Self::MlKem768 | Self::MlKem1024)
    }

    pub(super) const fn is_ml_dsa(self) -> bool {
        matches!(self, Self::MlDsa44 | Self::MlDsa65 | Self::MlDsa87)
    }

    pub(super) const fn agrees(self) -> bool {
        match self {
            #[cfg(feature = "legacy")]
            Self::Ec => true,
            _ => matches!(self, Self::Dh | Self::X25519 | Self::P256 | Self::P384),
        }
    }

    /// The random bytes of one encapsulation.
    pub(super) const fn encapsulation_seed_len(self) -> usize {
        if matches!(self, Self::X25519MlKem768) {
            64
        } else {
            32
        }
    }

    /// The stack that its private-key operations use.
    pub(super) const fn depth(self, backend: Backend) -> Depth {
        match (self, backend) {
            (Self::P256, Backend::Ifma) => Depth::P256_IN_LANES,
            (Self::P384, Backend::Ifma) => Depth::P384_IN_LANES,
            _ => Depth::PRIVATE_KEY,
        }
    }

    pub(super) fn ranking(self) -> Ranking {
        Ranking(match self {
            Self::Rsa => &[Backend::Ifma, Backend::Adx, Backend::Avx2, Backend::Scalar],
            #[cfg(feature = "legacy")]
            Self::Ec => &[Backend::Pclmul, Backend::Scalar],
            Self::X25519 | Self::Ed25519 | Self::X25519MlKem768 => {
                &[Backend::Ifma, Backend::Avx2, Backend::Scalar]
            }
            _ if self.is_ml_kem() || self.is_ml_dsa() => {
                &[Backend::Avx512, Backend::Avx2, Backend::Scalar]
            }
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
            Self::X25519 => "X25519",
            Self::Ed25519 => "Ed25519",
            Self::P256 => "P-256",
            Self::P384 => "P-384",
            Self::MlKem512 => "ML-KEM-512",
            Self::MlKem768 => "ML-KEM-768",
            Self::MlKem1024 => "ML-KEM-1024",
            Self::X25519MlKem768 => "X25519MLKEM768",
            Self::MlDsa44 => "ML-DSA-44",
            Self::MlDsa65 => "ML-DSA-65",
            Self::MlDsa87 => "ML-DSA-87",
        })
    }
}
