//! A public key of any kind.

use alloc::vec::Vec;
use core::fmt;

use super::algorithm::AnyPublic;
use super::scheme::Signed;
use super::{Error, KeyKind, Scheme};
use crate::Backend;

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
    pub(super) inner: AnyPublic,
    pub(super) backend: Backend,
}

impl PublicKey {
    pub(super) fn new(key: impl Into<AnyPublic>) -> Self {
        let inner = key.into();
        let backend = inner.get().kind().ranking().best();
        Self { inner, backend }
    }

    /// The same key on one of [`KeyKind::backends`].
    pub fn with_backend(mut self, backend: Backend) -> Result<Self, Error> {
        self.kind().check_backend(backend)?;
        self.inner.get_mut().set_backend(backend);
        self.backend = backend;
        Ok(self)
    }

    /// The backend that does the work.
    pub fn backend(&self) -> Backend {
        self.backend
    }

    /// What kind of key it is.
    pub fn kind(&self) -> KeyKind {
        self.inner.get().kind()
    }

    /// The size of its modulus or its field.
    pub fn bits(&self) -> usize {
        self.inner.get().bits()
    }

    /// RSA's modulus, the `y` of DH or DSA at the length of `p`, or a curve's uncompressed point.
    pub fn value(&self) -> Vec<u8> {
        self.inner.get().value()
    }

    /// Checks a signature of `message`.
    pub fn verify(&self, scheme: Scheme, message: &[u8], signature: &[u8]) -> Result<(), Error> {
        (self.inner.get()).verify(scheme, Signed::Message(message), signature)
    }

    /// Checks a signature of a message that the caller has hashed with [`Scheme::hash`].
    pub fn verify_digest(
        &self,
        scheme: Scheme,
        digest: &[u8],
        signature: &[u8],
    ) -> Result<(), Error> {
        (self.inner.get()).verify(scheme, Signed::Digest(digest), signature)
    }
}

impl PartialEq for PublicKey {
    fn eq(&self, other: &Self) -> bool {
        self.inner == other.inner
    }
}

impl Eq for PublicKey {}

impl fmt::Debug for PublicKey {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let (kind, bits, backend) = (self.kind(), self.bits(), self.backend);
        write!(f, "PublicKey({kind}-{bits} on {backend})")
    }
}
