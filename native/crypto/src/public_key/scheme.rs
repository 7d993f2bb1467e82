//! The ways to sign.

use core::ops::Deref;

use super::error::require;
use super::{Error, KeyKind};
use crate::{Hash, HashOutput};

/// How a message is signed: whether and how it is hashed, and how the signature is encoded.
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
    /// The hash whose digest [`PrivateKey::sign_digest`](super::PrivateKey::sign_digest) takes.
    pub const fn hash(self) -> Hash {
        match self {
            Self::Pkcs1v15(hash) | Self::Pss(hash) | Self::PssWithSaltLen(hash, _) => hash,
            #[cfg(feature = "legacy")]
            Self::Dsa(hash) | Self::DsaFixed(hash) => hash,
        }
    }

    /// The error for a key that can't use this scheme.
    pub(super) fn refusal(self, kind: KeyKind) -> Error {
        kind.refuses(self.keys_and_name().1)
    }

    /// For a key of `kind` that signs digests: the digest, if the scheme is one of that key's.
    pub(super) fn digest(self, kind: KeyKind, signed: Signed<'_>) -> Result<Digest<'_>, Error> {
        require(self.keys_and_name().0.contains(&kind), self.refusal(kind))?;
        match signed {
            Signed::Message(message) => Ok(Digest::Made(self.hash().digest(message))),
            Signed::Digest(digest) => {
                let (actual, expected) = (digest.len(), self.hash().output_len());
                require(actual == expected, Error::DigestLength { actual, expected })?;
                Ok(Digest::Given(digest))
            }
        }
    }

    fn keys_and_name(self) -> (&'static [KeyKind], &'static str) {
        match self {
            Self::Pkcs1v15(_) => (&[KeyKind::Rsa], "PKCS#1 v1.5 signatures"),
            Self::Pss(_) | Self::PssWithSaltLen(..) => (&[KeyKind::Rsa], "PSS signatures"),
            #[cfg(feature = "legacy")]
            Self::Dsa(_) | Self::DsaFixed(_) => {
                (&[KeyKind::Dsa, KeyKind::Ec], "DSA or ECDSA signatures")
            }
        }
    }
}

/// What the caller gave to be signed or verified. A message reaches the key's algorithm whole, and
/// only a scheme that signs digests hashes it.
#[derive(Clone, Copy, Debug)]
pub(super) enum Signed<'a> {
    Message(&'a [u8]),
    Digest(&'a [u8]),
}

pub(super) enum Digest<'a> {
    Made(HashOutput),
    Given(&'a [u8]),
}

impl Deref for Digest<'_> {
    type Target = [u8];

    fn deref(&self) -> &[u8] {
        match self {
            Self::Made(digest) => digest,
            Self::Given(digest) => digest,
        }
    }
}
