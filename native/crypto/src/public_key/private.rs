//! A private key of any kind.

use alloc::vec::Vec;

use zeroize::Zeroizing;

use super::algorithm::AnyPrivate;
use super::batch::{SignRequest, agree_batch, decapsulate_batch, only, sign_batch};
use super::generator::RAW_BYTES;
use super::{Error, PublicKey, Scheme, with_secrets};
use crate::Backend;

/// A private key that has passed its checks, and its public half. Wiped on drop. Integers come and
/// go as big-endian bytes.
///
/// ```
/// use cyclesmith_crypto::public_key::{Group, NamedGroup, PrivateKey, PublicKey};
///
/// let group = Group::named(NamedGroup::Ffdhe2048);
/// let (ours, theirs) = (PrivateKey::generate_dh(&group)?, PrivateKey::generate_dh(&group)?);
/// let received = PublicKey::dh(&group, &theirs.public_key().value())?;
/// assert_eq!(ours.agree(&received)?, theirs.agree(ours.public_key())?);
/// # Ok::<(), cyclesmith_crypto::public_key::Error>(())
/// ```
pub struct PrivateKey {
    pub(super) public: PublicKey,
    pub(super) inner: AnyPrivate,
}

impl PrivateKey {
    pub(super) fn new(key: impl Into<AnyPrivate>) -> Self {
        let inner = key.into();
        let public = PublicKey::new(inner.get().public());
        Self { public, inner }
    }

    /// For a key that was made for `backend`.
    pub(super) fn on(backend: Backend, key: impl Into<AnyPrivate>) -> Self {
        let inner = key.into();
        let public = PublicKey::on(backend, inner.get().public());
        Self { public, inner }
    }

    /// The bytes that [`PrivateKey::from_bytes`] takes: the seed if the key has one, or else its expanded form.
    pub fn to_bytes(&self) -> Result<Zeroizing<Vec<u8>>, Error> {
        let key = self.inner.get();
        with_secrets(|| {
            key.secret()
                .or_else(|| key.expanded())
                .ok_or(key.kind().refuses(RAW_BYTES))
        })
    }

    /// The private key as FIPS 203 or 204 encodes it. X25519MLKEM768's has X25519's after it.
    pub fn to_expanded_bytes(&self) -> Result<Zeroizing<Vec<u8>>, Error> {
        let key = self.inner.get();
        with_secrets(|| key.expanded().ok_or(key.kind().refuses("an expanded form")))
    }

    /// The same key on one of [`KeyKind::backends`](super::KeyKind::backends), in batches too.
    pub fn with_backend(mut self, backend: Backend) -> Result<Self, Error> {
        with_secrets(|| {
            self.public.kind().check_backend(backend)?;
            self.inner.get_mut().set_backend(backend);
            self.public = PublicKey::on(backend, self.inner.get().public());
            Ok(self)
        })
    }

    /// The public half, which also tells the key's kind, size and backend.
    pub fn public_key(&self) -> &PublicKey {
        &self.public
    }

    /// Signs `message`. The scheme decides whether it is hashed first.
    pub fn sign(&self, scheme: Scheme, message: &[u8]) -> Result<Vec<u8>, Error> {
        self.sign_with_context(scheme, &[], message)
    }

    /// Signs `message` under a context string of up to 255 bytes, which the verifier must also give. Only
    /// ML-DSA takes one that isn't empty.
    pub fn sign_with_context(
        &self,
        scheme: Scheme,
        context: &[u8],
        message: &[u8],
    ) -> Result<Vec<u8>, Error> {
        only(sign_batch(&[SignRequest::with_context(
            self, scheme, context, message,
        )]))
    }

    /// Signs a message that the caller has hashed with [`Scheme::hash`].
    pub fn sign_digest(&self, scheme: Scheme, digest: &[u8]) -> Result<Vec<u8>, Error> {
        only(sign_batch(&[SignRequest::new(self, scheme, digest)]))
    }

    /// The secret shared with `peer`, as long as the modulus or the field, leading zeros kept. It is
    /// not a key yet: pass it through [`Hkdf`](crate::Hkdf).
    pub fn agree(&self, peer: &PublicKey) -> Result<Zeroizing<Vec<u8>>, Error> {
        only(agree_batch(&[(self, peer)]))
    }

    /// The secret in a ciphertext from [`PublicKey::encapsulate`]. A ciphertext of the right length that was
    /// changed gives another secret and no error, in the same time.
    pub fn decapsulate(&self, ciphertext: &[u8]) -> Result<Zeroizing<Vec<u8>>, Error> {
        only(decapsulate_batch(&[(self, ciphertext)]))
    }
}

impl Clone for PrivateKey {
    fn clone(&self) -> Self {
        with_secrets(|| Self {
            public: self.public.clone(),
            inner: self.inner.clone(),
        })
    }
}

impl core::fmt::Debug for PrivateKey {
    fn fmt(&self, f: &mut core::fmt::Formatter<'_>) -> core::fmt::Result {
        write!(f, "PrivateKey({:?})", self.public)
    }
}
