//! Public-key algorithms: a kind of key, and the schemes that use it.

pub(crate) mod keys;
pub(crate) mod schemes;

use cyclesmith_crypto::public_key::{
    Error, KeyKind, PrivateKey, PublicKey, Scheme, SignRequest, VerifyRequest, Zeroizing,
};
use cyclesmith_crypto::{Backend, Hash};

use crate::Operation;

pub struct Suite {
    pub keys: Box<dyn KeyPairs>,
    /// The first is the default.
    pub tasks: &'static [(Operation, Task)],
}

/// What an operation does, and with which scheme.
#[derive(Clone, Copy)]
pub enum Task {
    Sign(&'static dyn Signature),
    Verify(&'static dyn Signature),
    Encrypt(&'static dyn Encryption),
    Decrypt(&'static dyn Encryption),
    Agree(&'static dyn Agreement),
    /// These three are for keys that [`KeyKind::secret_len`] knows.
    Generate,
    Encapsulate,
    Decapsulate,
}

/// The keys of one kind and size. Those that it generates or makes from secrets are in one group.
pub trait KeyPairs: Send + Sync {
    fn kind(&self) -> KeyKind;

    /// Whether its modulus has under 2048 bits.
    fn is_weak(&self) -> bool;

    fn generate(&self) -> Result<PrivateKey, Error>;

    /// The bytes in a full-length secret for [`KeyPairs::with_secret`], or `None` if a key is not
    /// made from one secret.
    fn secret_len(&self) -> Option<usize>;

    /// The key with this secret, which is a big-endian number or a seed.
    fn with_secret(&self, secret: &[u8]) -> Result<PrivateKey, Error>;

    /// The key whose parts are these big-endian numbers, in the order of its kernel's key setup.
    fn with_numbers(&self, numbers: &[&[u8]]) -> Result<PrivateKey, Error>;

    /// Whether `backend` has code of its own for the operations that need only the public key.
    fn serves_public_key(&self, _backend: Backend) -> bool {
        true
    }

    /// Whether `backend` runs a batch of signatures in vector lanes.
    fn signs_in_lanes(&self, _backend: Backend) -> bool {
        false
    }
}

pub trait Signature: Send + Sync {
    /// What the library signs and verifies with, in the form that OpenSSL writes.
    fn scheme(&self, hash: Hash) -> Scheme;

    /// As [`Signature::scheme`] with SHA-256, in a form of fixed length.
    fn raw_scheme(&self) -> Scheme {
        self.scheme(Hash::Sha256)
    }

    /// Whether a key signs a message in the same way every time.
    fn is_deterministic(&self) -> bool;

    /// Whether it derives a nonce, which [`hazmat::sign_with_nonce`] can be given instead.
    ///
    /// [`hazmat::sign_with_nonce`]: cyclesmith_crypto::hazmat::sign_with_nonce
    fn has_nonce(&self) -> bool;
}

/// Its `raw` calls are what a kernel computes, and draw no random bytes.
pub trait Encryption: Send + Sync {
    /// Whether decryption takes constant time and rejects a changed ciphertext.
    fn is_hardened(&self) -> bool;

    fn encrypt(&self, key: &PublicKey, message: &[u8]) -> Result<Vec<u8>, Error>;

    fn decrypt(&self, key: &PrivateKey, sealed: &[u8]) -> Result<Zeroizing<Vec<u8>>, Error>;

    /// Without padding. A scheme that has no nonce ignores `nonce`.
    fn encrypt_raw(&self, key: &PublicKey, input: &[u8], nonce: &[u8]) -> Result<Vec<u8>, Error>;

    fn decrypt_raw(&self, key: &PrivateKey, input: &[u8]) -> Result<Zeroizing<Vec<u8>>, Error>;
}

pub trait Agreement: Send + Sync {
    fn agree(&self, key: &PrivateKey, peer: &PublicKey) -> Result<Zeroizing<Vec<u8>>, Error>;

    fn agree_together(
        &self,
        pairs: &[(&PrivateKey, &PublicKey)],
    ) -> Vec<Result<Zeroizing<Vec<u8>>, Error>> {
        pairs
            .iter()
            .map(|(key, peer)| self.agree(key, peer))
            .collect()
    }

    /// The public key with this value, in the same group as `ours`.
    fn peer(&self, ours: &PublicKey, value: &[u8]) -> Result<PublicKey, Error>;
}

impl Suite {
    pub fn task(&self, operation: Operation) -> Option<Task> {
        let found = self.tasks.iter().find(|(name, _)| *name == operation);
        found.map(|&(_, task)| task)
    }

    pub(crate) fn backends_for(&self, operation: Operation, sessions: usize) -> Vec<Backend> {
        let mut backends = self.keys.kind().backends();
        match self.task(operation) {
            Some(Task::Sign(_)) if sessions > 1 => {
                backends.sort_by_key(|&backend| !self.keys.signs_in_lanes(backend));
            }
            Some(Task::Verify(_) | Task::Encrypt(_)) => {
                backends.retain(|&backend| self.keys.serves_public_key(backend));
            }
            _ => {}
        }
        backends
    }
}

/// Signs 32 bytes: as a digest if the scheme signs digests, or else as a message.
pub fn sign_request<'a>(key: &'a PrivateKey, scheme: Scheme, bytes: &'a [u8]) -> SignRequest<'a> {
    match scheme.signs_digests() {
        true => SignRequest::new(key, scheme, bytes),
        false => SignRequest::for_message(key, scheme, bytes),
    }
}

/// Checks a signature from [`sign_request`].
pub fn verify_request<'a>(
    key: &'a PublicKey,
    scheme: Scheme,
    bytes: &'a [u8],
    signature: &'a [u8],
) -> VerifyRequest<'a> {
    match scheme.signs_digests() {
        true => VerifyRequest::new(key, scheme, bytes, signature),
        false => VerifyRequest::for_message(key, scheme, bytes, signature),
    }
}
