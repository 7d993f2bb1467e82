//! Authenticated encryption.

use cyclesmith_crypto::{self as crypto, AesGcm, Backend, Buffer, Error, GcmSealer};
use cyclesmith_engine::Key;

use crate::{KeyFile, Tag};

/// Each takes constant time.
pub trait Aead: Send + Sync {
    fn key_len(&self) -> usize;

    /// The usual length of a nonce, and then one for each other way that it has of taking a nonce.
    fn nonce_lens(&self) -> &'static [usize];

    fn tag_len(&self) -> usize;

    /// The backends that can run it on this CPU, fastest first.
    fn backends(&self) -> Vec<Backend>;

    fn key_file(&self) -> KeyFile;

    fn key(&self, backend: Option<Backend>, key: &[u8]) -> Result<Box<dyn AeadKey>, Error>;

    fn engine_key(&self, key: &[u8]) -> Result<Key, Error>;
}

pub trait AeadKey {
    fn backend(&self) -> Backend;

    fn seal(
        &self,
        nonce: &[u8],
        associated: &[u8],
        data: Buffer<'_>,
        tag: &mut Tag,
    ) -> Result<(), Error>;

    fn open(
        &self,
        nonce: &[u8],
        associated: &[u8],
        data: Buffer<'_>,
        tag: &[u8],
    ) -> Result<(), Error>;

    /// As [`AeadKey::seal`], through the calls for a message that comes in pieces.
    fn seal_pieces(
        &self,
        nonce: &[u8],
        associated: &[u8],
        pieces: Vec<Buffer<'_>>,
        tag: &mut Tag,
    ) -> Result<(), Error>;
}

const GCM_TAG_LEN: usize = 16;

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

    fn tag_len(&self) -> usize {
        GCM_TAG_LEN
    }

    fn backends(&self) -> Vec<Backend> {
        crypto::Cipher::Aes.backends()
    }

    fn key_file(&self) -> KeyFile {
        KeyFile::Keyset
    }

    fn key(&self, backend: Option<Backend>, key: &[u8]) -> Result<Box<dyn AeadKey>, Error> {
        Ok(Box::new(match backend {
            Some(backend) => AesGcm::with_backend(backend, key)?,
            None => AesGcm::new(key)?,
        }))
    }

    fn engine_key(&self, key: &[u8]) -> Result<Key, Error> {
        AesGcm::new(key).map(Key::Gcm)
    }
}

impl AeadKey for AesGcm {
    fn backend(&self) -> Backend {
        AesGcm::backend(self)
    }

    fn seal(
        &self,
        nonce: &[u8],
        associated: &[u8],
        data: Buffer<'_>,
        tag: &mut Tag,
    ) -> Result<(), Error> {
        tag[..GCM_TAG_LEN].copy_from_slice(&AesGcm::seal(self, nonce, associated, data)?);
        Ok(())
    }

    fn open(
        &self,
        nonce: &[u8],
        associated: &[u8],
        data: Buffer<'_>,
        tag: &[u8],
    ) -> Result<(), Error> {
        AesGcm::open(self, nonce, associated, data, tag)
    }

    fn seal_pieces(
        &self,
        nonce: &[u8],
        associated: &[u8],
        pieces: Vec<Buffer<'_>>,
        tag: &mut Tag,
    ) -> Result<(), Error> {
        let mut sealer = GcmSealer::new(self.clone(), nonce)?;
        sealer.add_associated_data(associated)?;
        for piece in pieces {
            sealer.encrypt(piece)?;
        }
        tag[..GCM_TAG_LEN].copy_from_slice(&sealer.finish());
        Ok(())
    }
}
