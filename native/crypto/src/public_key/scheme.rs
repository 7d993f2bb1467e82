//! The ways to sign.

use super::error::require;
use super::{Error, KeyKind};
use crate::Hash;

/// How a message is hashed and its signature encoded.
///
/// ```
/// use cyclesmith_crypto::Hash;
/// use cyclesmith_crypto::public_key::{PrivateKey, Scheme};
///
/// let (key, scheme) = (PrivateKey::generate_rsa(2048)?, Scheme::Pss(Hash::Sha384));
/// let signature = key.sign_digest(scheme, &scheme.hash().digest(b"message"))?;
/// key.public_key().verify(scheme, b"message", &signature)?;
/// # Ok::<(), cyclesmith_crypto::public_key::Error>(())
/// ```
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Scheme {
    /// RSA with PKCS#1 v1.5 padding.
    Pkcs1v15(Hash),
    /// RSA with PSS padding and MGF1 over the same hash. Signing takes a salt as long as the digest,
    /// or as long as fits; verifying accepts a salt of any length.
    Pss(Hash),
    /// PSS with a salt of exactly this many bytes, in signing and in verifying.
    PssWithSaltLen(Hash, usize),
    /// DSA or ECDSA, as the key has it, with `r` and `s` in DER as OpenSSL writes them.
    #[cfg(feature = "legacy")]
    Dsa(Hash),
    /// DSA or ECDSA, with `r` and then `s`, each as long as the group's order (IEEE P1363).
    #[cfg(feature = "legacy")]
    DsaFixed(Hash),
}

impl Scheme {
    /// The hash that makes the digest.
    pub const fn hash(self) -> Hash {
        match self {
            Self::Pkcs1v15(hash) | Self::Pss(hash) | Self::PssWithSaltLen(hash, _) => hash,
            #[cfg(feature = "legacy")]
            Self::Dsa(hash) | Self::DsaFixed(hash) => hash,
        }
    }

    /// Refuses a key or a digest that isn't this scheme's.
    pub(super) fn check(self, kind: KeyKind, digest: &[u8]) -> Result<(), Error> {
        let (fits, operation) = match self {
            Self::Pkcs1v15(_) => (kind == KeyKind::Rsa, "PKCS#1 v1.5 signatures"),
            Self::Pss(_) | Self::PssWithSaltLen(..) => (kind == KeyKind::Rsa, "PSS signatures"),
            #[cfg(feature = "legacy")]
            Self::Dsa(_) | Self::DsaFixed(_) => (
                matches!(kind, KeyKind::Dsa | KeyKind::Ec),
                "DSA or ECDSA signatures",
            ),
        };
        require(fits, kind.refuses(operation))?;
        let (actual, expected) = (digest.len(), self.hash().output_len());
        require(actual == expected, Error::DigestLength { actual, expected })
    }
}
