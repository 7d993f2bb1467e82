//! Authenticated encryption.

use cyclesmith_crypto::hazmat::GcmStream;
use cyclesmith_crypto::{self as crypto, AesGcm, Backend, Buffer, Error};
use cyclesmith_engine::Key;

use crate::KeyFile;

/// A key, which seals and opens whole messages.
pub type AeadKey = Box<dyn crypto::Aead>;

/// Each takes constant time.
pub trait Aead: Send + Sync {
    fn key_len(&self) -> usize;

    /// The usual length of a nonce, and then one for each other way that it has of taking a nonce.
    fn nonce_lens(&self) -> &'static [usize];

    /// The backends that can run it on this CPU, fastest first.
    fn backends(&self) -> Vec<Backend>;

    fn key_file(&self) -> KeyFile;

    fn key(&self, backend: Option<Backend>, key: &[u8]) -> Result<AeadKey, Error>;

    /// Starts to seal a message that comes in pieces, if the library can.
    fn stream(
        &self,
        _backend: Backend,
        _key: &[u8],
        _nonce: &[u8],
        _associated: &[u8],
    ) -> Result<Option<Box<dyn AeadStream>>, Error> {
        Ok(None)
    }

    fn engine_key(&self, key: &[u8]) -> Result<Key, Error>;
}

pub trait AeadStream {
    fn encrypt(&mut self, piece: Buffer<'_>) -> Result<(), Error>;

    /// The tag of the pieces so far.
    fn tag(&self) -> [u8; 16];
}

pub(crate) struct Gcm {
    pub(crate) key_len: usize,
}

impl Aead for Gcm {
    fn key_len(&self) -> usize {
        self.key_len
    }

    /// Any length but 12 is hashed: part of a block, a whole one, or more.
    fn nonce_lens(&self) -> &'static [usize] {
        &[12, 1, 16, 20]
    }

    fn backends(&self) -> Vec<Backend> {
        crypto::Cipher::Aes.backends()
    }

    fn key_file(&self) -> KeyFile {
        KeyFile::Keyset
    }

    fn key(&self, backend: Option<Backend>, key: &[u8]) -> Result<AeadKey, Error> {
        Ok(Box::new(match backend {
            Some(backend) => AesGcm::with_backend(backend, key)?,
            None => AesGcm::new(key)?,
        }))
    }

    fn stream(
        &self,
        backend: Backend,
        key: &[u8],
        nonce: &[u8],
        associated: &[u8],
    ) -> Result<Option<Box<dyn AeadStream>>, Error> {
        let mut stream = Box::new(GcmStream::new(AesGcm::with_backend(backend, key)?, nonce)?);
        stream.add_associated_data(associated)?;
        Ok(Some(stream))
    }

    fn engine_key(&self, key: &[u8]) -> Result<Key, Error> {
        AesGcm::new(key).map(Key::Gcm)
    }
}

impl AeadStream for GcmStream {
    fn encrypt(&mut self, piece: Buffer<'_>) -> Result<(), Error> {
        GcmStream::encrypt(self, piece)
    }

    fn tag(&self) -> [u8; 16] {
        GcmStream::tag(self)
    }
}

/// A cipher with one length of key and of nonce, which takes only whole messages.
pub(crate) struct Whole<A> {
    pub(crate) key_len: usize,
    pub(crate) nonce_len: &'static [usize; 1],
    pub(crate) new: fn(&[u8]) -> Result<A, Error>,
    pub(crate) session: fn(A) -> Key,
}

impl<A: crypto::Aead + 'static> Aead for Whole<A> {
    fn key_len(&self) -> usize {
        self.key_len
    }

    fn nonce_lens(&self) -> &'static [usize] {
        self.nonce_len
    }

    fn backends(&self) -> Vec<Backend> {
        A::backends()
    }

    fn key_file(&self) -> KeyFile {
        KeyFile::Raw
    }

    fn key(&self, backend: Option<Backend>, key: &[u8]) -> Result<AeadKey, Error> {
        Ok(Box::new(backend.map_or_else(
            || (self.new)(key),
            |backend| A::with_backend(backend, key),
        )?))
    }

    fn engine_key(&self, key: &[u8]) -> Result<Key, Error> {
        (self.new)(key).map(self.session)
    }
}
