//! A public key of any kind.

use alloc::vec::Vec;
use core::fmt;

use zeroize::Zeroizing;

use super::algorithm::AnyPublic;
use super::batch::{VerifyRequest, encapsulate_batch, only, verify_batch};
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
    backend: Backend,
    /// In place of padding, which a move fills from the stack.
    _filler: [u8; size_of::<usize>() - 1],
}

impl PublicKey {
    pub(super) fn new(key: impl Into<AnyPublic>) -> Self {
        let inner = key.into();
        Self::on(inner.get().kind().ranking().best(), inner)
    }

    /// For a key that was made for `backend`.
    pub(super) fn on(backend: Backend, inner: AnyPublic) -> Self {
        Self {
            inner,
            backend,
            _filler: [0; _],
        }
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

    /// The size of its modulus or its field, or for ML-KEM and ML-DSA of the whole public key.
    pub fn bits(&self) -> usize {
        self.inner.get().bits()
    }

    /// RSA's modulus, the `y` of DH or DSA at the length of `p`, or a NIST curve's uncompressed point. For
    /// the other kinds, the public key's bytes as their standards give them.
    pub fn value(&self) -> Vec<u8> {
        self.inner.get().value()
    }

    /// Checks a signature of `message`.
    pub fn verify(&self, scheme: Scheme, message: &[u8], signature: &[u8]) -> Result<(), Error> {
        self.verify_with_context(scheme, &[], message, signature)
    }

    /// Checks a signature from [`PrivateKey::sign_with_context`](super::PrivateKey::sign_with_context).
    pub fn verify_with_context(
        &self,
        scheme: Scheme,
        context: &[u8],
        message: &[u8],
        signature: &[u8],
    ) -> Result<(), Error> {
        only(verify_batch(&[VerifyRequest::with_context(
            self, scheme, context, message, signature,
        )]))
    }

    /// Checks a signature of a message that the caller has hashed with [`Scheme::hash`].
    pub fn verify_digest(
        &self,
        scheme: Scheme,
        digest: &[u8],
        signature: &[u8],
    ) -> Result<(), Error> {
        only(verify_batch(&[VerifyRequest::new(
            self, scheme, digest, signature,
        )]))
    }

    /// A ciphertext for this key's owner, and the new secret that it carries.
    ///
    /// ```
    /// use cyclesmith_crypto::public_key::{KeyKind, PrivateKey, PublicKey};
    ///
    /// let key = PrivateKey::generate(KeyKind::X25519MlKem768)?;
    /// let received = PublicKey::from_bytes(KeyKind::X25519MlKem768, &key.public_key().value())?;
    /// let (ciphertext, secret) = received.encapsulate()?;
    /// assert_eq!(key.decapsulate(&ciphertext)?, secret);
    /// # Ok::<(), cyclesmith_crypto::public_key::Error>(())
    /// ```
    pub fn encapsulate(&self) -> Result<(Vec<u8>, Zeroizing<Vec<u8>>), Error> {
        only(encapsulate_batch(&[self]))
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
        match kind.secret_len() {
            Some(_) => write!(f, "PublicKey({kind} on {backend})"),
            None => write!(f, "PublicKey({kind}-{bits} on {backend})"),
        }
    }
}
