//! A public key of any kind.

use alloc::string::String;
use alloc::vec::Vec;
use core::fmt;

use super::error::require;
use super::integer::Limbs;
use super::{Error, Group, Oaep, Scheme, format, group, rsa, with_secrets};
#[cfg(feature = "legacy")]
use super::{curve, dss};
use crate::Backend;
use crate::backend::Ranking;

/// The mathematics of a key.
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

/// A public key that has passed its checks. Integers come and go as big-endian bytes.
///
/// ```
/// use cyclesmith_crypto::public_key::{Group, KeyKind, NamedGroup, PrivateKey, PublicKey};
///
/// let key = PrivateKey::generate_dh(&Group::named(NamedGroup::Ffdhe2048))?;
/// let public = PublicKey::parse(key.public_key().to_pem().as_bytes())?;
/// assert_eq!((public.kind(), public.bits()), (KeyKind::Dh, 2048));
/// # Ok::<(), cyclesmith_crypto::public_key::Error>(())
/// ```
#[derive(Clone)]
pub struct PublicKey {
    pub(super) inner: Public,
    pub(super) backend: Backend,
}

#[derive(Clone)]
#[allow(clippy::large_enum_variant, reason = "a key is seldom moved")]
pub(super) enum Public {
    Rsa(rsa::Public),
    Dh(group::Element),
    #[cfg(feature = "legacy")]
    Dsa(group::Element),
    #[cfg(feature = "legacy")]
    Ec(curve::Element),
}

impl Public {
    fn kind(&self) -> KeyKind {
        match self {
            Self::Rsa(_) => KeyKind::Rsa,
            Self::Dh(_) => KeyKind::Dh,
            #[cfg(feature = "legacy")]
            Self::Dsa(_) => KeyKind::Dsa,
            #[cfg(feature = "legacy")]
            Self::Ec(_) => KeyKind::Ec,
        }
    }
}

impl PublicKey {
    pub(super) fn new(inner: Public) -> Self {
        let backend = inner.kind().ranking().best();
        Self { inner, backend }
    }

    /// Reads SPKI or PKCS#1, in PEM or DER. It also takes the public half of a private key, and the
    /// key in a certificate, without checking anything else about the certificate.
    pub fn parse(file: &[u8]) -> Result<Self, Error> {
        format::read_public(file)
    }

    /// An RSA key from its modulus and its public exponent.
    pub fn rsa(n: &[u8], e: &[u8]) -> Result<Self, Error> {
        rsa::Public::from_bytes(n, e).map(|key| Self::new(Public::Rsa(key)))
    }

    /// A Diffie-Hellman key from the value that a peer sent.
    pub fn dh(group: &Group, y: &[u8]) -> Result<Self, Error> {
        let element = group::Element::checked(group, &Limbs::trimmed(y))?;
        Ok(Self::new(Public::Dh(element)))
    }

    /// The same key on one of [`KeyKind::backends`].
    pub fn with_backend(mut self, backend: Backend) -> Result<Self, Error> {
        let known = self.kind().ranking().check(backend);
        require(known.is_ok(), Error::BackendUnavailable(backend))?;
        match &mut self.inner {
            Public::Rsa(key) => key.set_backend(backend),
            Public::Dh(key) => key.group.set_backend(backend),
            #[cfg(feature = "legacy")]
            Public::Dsa(key) => key.group.set_backend(backend),
            #[cfg(feature = "legacy")]
            Public::Ec(key) => key.domain.set_backend(backend),
        }
        self.backend = backend;
        Ok(self)
    }

    /// The backend that does the work.
    pub fn backend(&self) -> Backend {
        self.backend
    }

    /// What kind of key it is.
    pub fn kind(&self) -> KeyKind {
        self.inner.kind()
    }

    /// The size of its modulus or its field.
    pub fn bits(&self) -> usize {
        match &self.inner {
            Public::Rsa(key) => key.n.bits(),
            Public::Dh(key) => key.group.bits(),
            #[cfg(feature = "legacy")]
            Public::Dsa(key) => key.group.bits(),
            #[cfg(feature = "legacy")]
            Public::Ec(key) => key.domain.curve.bits(),
        }
    }

    /// RSA's modulus, the `y` of DH or DSA at the length of `p`, or a curve's uncompressed point.
    pub fn value(&self) -> Vec<u8> {
        match &self.inner {
            Public::Rsa(key) => key.n.encode(key.n.value()),
            Public::Dh(key) => key.encode(),
            #[cfg(feature = "legacy")]
            Public::Dsa(key) => key.encode(),
            #[cfg(feature = "legacy")]
            Public::Ec(key) => key.domain.encode(&key.point),
        }
    }

    /// The group of a DH or DSA key.
    pub fn group(&self) -> Option<&Group> {
        match &self.inner {
            Public::Dh(key) => Some(&key.group),
            #[cfg(feature = "legacy")]
            Public::Dsa(key) => Some(&key.group),
            _ => None,
        }
    }

    /// The key as SPKI in DER.
    pub fn to_der(&self) -> Vec<u8> {
        format::write_public(self)
    }

    /// The key as SPKI in PEM.
    pub fn to_pem(&self) -> String {
        format::pem::encode("PUBLIC KEY", &self.to_der())
    }

    /// Checks a signature of `message`.
    pub fn verify(&self, scheme: Scheme, message: &[u8], signature: &[u8]) -> Result<(), Error> {
        self.verify_digest(scheme, &scheme.hash().digest(message), signature)
    }

    /// Checks a signature of a message that the caller has hashed with [`Scheme::hash`].
    pub fn verify_digest(
        &self,
        scheme: Scheme,
        digest: &[u8],
        signature: &[u8],
    ) -> Result<(), Error> {
        scheme.check(self.kind(), digest)?;
        match &self.inner {
            Public::Rsa(key) => rsa::signature::verify(key, scheme, digest, signature),
            Public::Dh(_) => Err(KeyKind::Dh.refuses("signatures")),
            #[cfg(feature = "legacy")]
            Public::Dsa(key) => dss::verify(key, scheme, digest, signature),
            #[cfg(feature = "legacy")]
            Public::Ec(key) => dss::verify(key, scheme, digest, signature),
        }
    }

    /// Encrypts a short message to an RSA key.
    pub fn encrypt(&self, oaep: Oaep<'_>, message: &[u8]) -> Result<Vec<u8>, Error> {
        with_secrets(|| oaep.encrypt(self.as_rsa("OAEP")?, message, super::random::fill))
    }

    pub(super) fn as_rsa(&self, operation: &'static str) -> Result<&rsa::Public, Error> {
        match &self.inner {
            Public::Rsa(key) => Ok(key),
            _ => Err(self.kind().refuses(operation)),
        }
    }
}

impl PartialEq for PublicKey {
    fn eq(&self, other: &Self) -> bool {
        self.to_der() == other.to_der()
    }
}

impl Eq for PublicKey {}

impl fmt::Debug for PublicKey {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let (kind, bits, backend) = (self.kind(), self.bits(), self.backend);
        write!(f, "PublicKey({kind}-{bits} on {backend})")
    }
}
