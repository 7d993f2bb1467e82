//! A private key of any kind.

use alloc::vec::Vec;

use zeroize::Zeroizing;

use super::algorithm::AnyPrivate;
use super::scheme::Signed;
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

    /// The same key on one of [`KeyKind::backends`](super::KeyKind::backends), in batches too.
    pub fn with_backend(mut self, backend: Backend) -> Result<Self, Error> {
        with_secrets(|| {
            self.public.kind().check_backend(backend)?;
            self.inner.get_mut().set_backend(backend);
            let inner = self.inner.get().public();
            self.public = PublicKey { inner, backend };
            Ok(self)
        })
    }

    /// The public half, which also tells the key's kind, size and backend.
    pub fn public_key(&self) -> &PublicKey {
        &self.public
    }

    /// Signs `message`. The scheme decides whether it is hashed first.
    pub fn sign(&self, scheme: Scheme, message: &[u8]) -> Result<Vec<u8>, Error> {
        with_secrets(|| self.inner.get().sign(scheme, Signed::Message(message)))
    }

    /// Signs a message that the caller has hashed with [`Scheme::hash`].
    pub fn sign_digest(&self, scheme: Scheme, digest: &[u8]) -> Result<Vec<u8>, Error> {
        with_secrets(|| self.inner.get().sign(scheme, Signed::Digest(digest)))
    }

    /// The secret shared with `peer`, as long as the modulus or the field, leading zeros kept. It is
    /// not a key yet: pass it through [`Hkdf`](crate::Hkdf).
    pub fn agree(&self, peer: &PublicKey) -> Result<Zeroizing<Vec<u8>>, Error> {
        with_secrets(|| self.inner.get().agree(&peer.inner).map(Zeroizing::new))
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
