//! Makes the keys whose kind says all there is to say of their size: from random bytes, or from given ones.

use alloc::vec::Vec;

use super::algorithm::{AnyPrivate, AnyPublic, Results};
use super::batch::{MOST_TOGETHER, only};
use super::curve25519::{ed25519, x25519};
use super::error::check_len;
use super::lattice::ml_dsa::{self, Dsa};
use super::lattice::ml_kem::{self, Kem};
use super::nist::{self, P256, P384};
use super::{Error, KeyKind, PrivateKey, PublicKey, hybrid, random};
use crate::Backend;
use crate::scrub::scrubbed;
use crate::wipe::{CollectWiped, WipedVec};

pub(super) const RAW_BYTES: &str = "a call that gives only their kind";

impl PrivateKey {
    /// A new key. RSA, DH, DSA and the binary curves have calls of their own, which take a size or a group.
    pub fn generate(kind: KeyKind) -> Result<Self, Error> {
        generate_batch(kind, 1).map(only)
    }

    /// A key from its bare secret, which has [`KeyKind::secret_len`] bytes. For the NIST curves that is a
    /// big-endian number, and for the others the seed of their standard. ML-KEM and ML-DSA also take their
    /// standards' expanded keys.
    ///
    /// ```
    /// use cyclesmith_crypto::public_key::{KeyKind, PrivateKey};
    ///
    /// let key = PrivateKey::from_bytes(KeyKind::Ed25519, &[7; 32])?;
    /// assert_eq!(*key.to_bytes()?, [7; 32]);
    /// # Ok::<(), cyclesmith_crypto::public_key::Error>(())
    /// ```
    pub fn from_bytes(kind: KeyKind, secret: &[u8]) -> Result<Self, Error> {
        KeyGenerator::new(kind)?.private_key(secret)
    }
}

impl PublicKey {
    /// A key from what [`PublicKey::value`] gives and TLS sends. A NIST curve's point may be compressed.
    pub fn from_bytes(kind: KeyKind, value: &[u8]) -> Result<Self, Error> {
        KeyGenerator::new(kind)?.public_key(value)
    }
}

/// `count` new keys, sooner than [`PrivateKey::generate`] would make them in turn.
///
/// [`agree_batch`](super::agree_batch) has an example.
pub fn generate_batch(kind: KeyKind, count: usize) -> Result<Vec<PrivateKey>, Error> {
    KeyGenerator::new(kind)?.generate(count)
}

/// Makes keys on a chosen backend, to test or to time it.
///
/// ```
/// use cyclesmith_crypto::public_key::{KeyGenerator, KeyKind};
///
/// for backend in KeyKind::X25519.backends() {
///     let keys = KeyGenerator::with_backend(KeyKind::X25519, backend)?.generate(2)?;
///     assert_eq!(keys[1].public_key().backend(), backend);
/// }
/// # Ok::<(), cyclesmith_crypto::public_key::Error>(())
/// ```
#[derive(Clone, Copy, Debug)]
pub struct KeyGenerator {
    kind: KeyKind,
    backend: Backend,
    secret_len: usize,
}

fn arrays<'a, const N: usize>(secrets: &[&'a [u8]]) -> Vec<&'a [u8; N]> {
    secrets
        .iter()
        .filter_map(|secret| secret.first_chunk())
        .collect()
}

impl KeyGenerator {
    fn new(kind: KeyKind) -> Result<Self, Error> {
        Self::with_backend(kind, kind.ranking().best())
    }

    /// Takes one of [`KeyKind::backends`].
    pub fn with_backend(kind: KeyKind, backend: Backend) -> Result<Self, Error> {
        let secret_len = kind.secret_len().ok_or(kind.refuses(RAW_BYTES))?;
        kind.check_backend(backend).map(|()| Self {
            kind,
            backend,
            secret_len,
        })
    }

    /// As [`generate_batch`].
    pub fn generate(&self, count: usize) -> Result<Vec<PrivateKey>, Error> {
        self.with_secrets(|| {
            let mut keys = Vec::new();
            while keys.len() < count {
                let len = MOST_TOGETHER.min(count - keys.len()) * self.secret_len;
                let mut secrets = WipedVec::filled(0, len);
                random::fill(&mut secrets)?;
                let mut made = self.derive(&Vec::from_iter(secrets.chunks(self.secret_len)));
                // A number that is too large for a curve is left out.
                keys.extend(made.drain().flatten());
            }
            Ok(keys)
        })
    }

    /// As [`PrivateKey::from_bytes`].
    pub fn private_key(&self, secret: &[u8]) -> Result<PrivateKey, Error> {
        let Self {
            kind,
            backend,
            secret_len,
        } = *self;
        self.with_secrets(|| match secret.len() {
            len if len > 2 * secret_len && kind.is_ml_kem() => {
                ml_kem::Private::from_expanded(ml_kem::Parameters::of(kind), backend, secret)
                    .map(|key| PrivateKey::on(backend, key))
            }
            len if len > 2 * secret_len && kind.is_ml_dsa() => self
                .dsa()
                .read_expanded(secret)
                .map(|key| PrivateKey::on(backend, key)),
            _ => check_len("private key", secret, secret_len)
                .and_then(|()| only(self.derive(&[secret]).drain())),
        })
    }

    /// As [`PublicKey::from_bytes`].
    pub fn public_key(&self, value: &[u8]) -> Result<PublicKey, Error> {
        let Self { kind, backend, .. } = *self;
        let point = || check_len("public key", value, 32).map(|()| &value.as_chunks().0[0]);
        let inner: AnyPublic = match kind {
            KeyKind::X25519 => x25519::Public(*point()?).into(),
            KeyKind::Ed25519 => ed25519::Public::new(backend, point()?)?.into(),
            KeyKind::P256 => nist::Public::<P256>::new(backend, value)?.into(),
            KeyKind::P384 => nist::Public::<P384>::new(backend, value)?.into(),
            KeyKind::X25519MlKem768 => hybrid::Public::new(backend, value)?.into(),
            _ if kind.is_ml_kem() => {
                ml_kem::Public::new(ml_kem::Parameters::of(kind), backend, value)?.into()
            }
            _ => self.dsa().read_public(value)?.into(),
        };
        Ok(PublicKey::on(backend, inner))
    }

    fn with_secrets<R>(&self, work: impl FnOnce() -> R) -> R {
        scrubbed(self.kind.depth(self.backend), work)
    }

    fn dsa(&self) -> Dsa {
        Dsa::new(ml_dsa::Parameters::of(self.kind), self.backend)
    }

    /// Each secret has the right length.
    fn derive(&self, secrets: &[&[u8]]) -> Results<PrivateKey> {
        let Self { kind, backend, .. } = *self;
        match kind {
            KeyKind::X25519 => self.wrap(x25519::derive(backend, &arrays(secrets)).drain().map(Ok)),
            KeyKind::Ed25519 => {
                self.wrap(ed25519::derive(backend, &arrays(secrets)).drain().map(Ok))
            }
            KeyKind::P256 => self.wrap(nist::derive::<P256>(backend, secrets).drain()),
            KeyKind::P384 => self.wrap(nist::derive::<P384>(backend, secrets).drain()),
            KeyKind::X25519MlKem768 => {
                self.wrap(hybrid::derive(backend, &arrays(secrets)).drain().map(Ok))
            }
            _ if kind.is_ml_kem() => self.wrap(
                Kem::new(ml_kem::Parameters::of(kind), backend)
                    .derive(&arrays(secrets))
                    .drain()
                    .map(Ok),
            ),
            _ => self.wrap(
                arrays(secrets)
                    .into_iter()
                    .map(|seed| Ok(self.dsa().derive(seed))),
            ),
        }
    }

    #[inline(never)]
    fn wrap<K: Into<AnyPrivate>>(
        &self,
        keys: impl ExactSizeIterator<Item = Result<K, Error>>,
    ) -> Results<PrivateKey> {
        keys.map(|key| key.map(|key| PrivateKey::on(self.backend, key)))
            .wiped()
    }
}
