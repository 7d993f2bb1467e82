//! The ways to sign.

use core::ops::Deref;

use super::error::require;
use super::{Error, KeyKind};
use crate::{Hash, HashOutput};

const WITH_CONTEXT: &str = "signatures with a context string";
const CURVES: &[KeyKind] = &[
    KeyKind::P256,
    KeyKind::P384,
    #[cfg(feature = "legacy")]
    KeyKind::Ec,
];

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
    /// ECDSA, with `r` and `s` in DER as OpenSSL and TLS write them.
    Ecdsa(Hash),
    /// ECDSA, with `r` and then `s`, each as long as the curve's order (IEEE P1363).
    EcdsaFixed(Hash),
    /// Ed25519, which signs a whole message.
    Ed25519,
    /// ML-DSA at the key's size, which signs a whole message and a context string.
    MlDsa,
}

impl Scheme {
    /// The hash whose digest [`PrivateKey::sign_digest`](super::PrivateKey::sign_digest) takes. For a scheme that
    /// [signs no digest](Scheme::signs_digests) it is SHA-512, and means nothing.
    pub const fn hash(self) -> Hash {
        match self {
            Self::Pkcs1v15(hash) | Self::Pss(hash) | Self::PssWithSaltLen(hash, _) => hash,
            #[cfg(feature = "legacy")]
            Self::Dsa(hash) | Self::DsaFixed(hash) => hash,
            Self::Ecdsa(hash) | Self::EcdsaFixed(hash) => hash,
            Self::Ed25519 | Self::MlDsa => Hash::Sha512,
        }
    }

    /// Whether it signs a message's digest, and not the whole message.
    pub const fn signs_digests(self) -> bool {
        !matches!(self, Self::Ed25519 | Self::MlDsa)
    }

    pub(super) const fn has_fixed_pair(self) -> bool {
        match self {
            #[cfg(feature = "legacy")]
            Self::DsaFixed(_) => true,
            _ => matches!(self, Self::EcdsaFixed(_)),
        }
    }

    /// For a key of `kind` that signs whole messages: the message and its context, if the scheme is that key's.
    pub(super) fn message(
        self,
        kind: KeyKind,
        signed: Signed<'_>,
    ) -> Result<(&[u8], &[u8]), Error> {
        require(self.keys_and_name().0.contains(&kind), self.refusal(kind))?;
        match signed {
            Signed::Message(message, []) => Ok((message, &[])),
            Signed::Message(..) if self != Self::MlDsa => Err(kind.refuses(WITH_CONTEXT)),
            Signed::Message(_, context) if context.len() > 255 => Err(Error::OutOfRange(
                "the context's length, which is at most 255,",
            )),
            Signed::Message(message, context) => Ok((message, context)),
            _ => Err(kind.refuses("signatures of a digest")),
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
            Signed::Message(message, []) => Ok(Digest::Made(self.hash().digest(message))),
            Signed::Message(..) | Signed::Representative(_) => Err(kind.refuses(WITH_CONTEXT)),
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
            Self::Dsa(_) | Self::DsaFixed(_) => (
                &[KeyKind::Dsa, KeyKind::Ec, KeyKind::P256, KeyKind::P384],
                "DSA or ECDSA signatures",
            ),
            Self::Ecdsa(_) | Self::EcdsaFixed(_) => (CURVES, "ECDSA signatures"),
            Self::Ed25519 => (&[KeyKind::Ed25519], "Ed25519 signatures"),
            Self::MlDsa => (
                &[KeyKind::MlDsa44, KeyKind::MlDsa65, KeyKind::MlDsa87],
                "ML-DSA signatures",
            ),
        }
    }
}

/// What the caller gave to be signed or verified. A message reaches the key's algorithm whole, and
/// only a scheme that signs digests hashes it.
#[derive(Clone, Copy, Debug)]
pub(crate) enum Signed<'a> {
    /// With its context string.
    Message(&'a [u8], &'a [u8]),
    Digest(&'a [u8]),
    /// ML-DSA's `mu`.
    Representative(&'a [u8; 64]),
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
