//! AES-XTS, where a message is one data unit and the IV is its tweak.

use cyclesmith_crypto::{self as crypto, AesXts, Backend, Buffer, Error};
use cyclesmith_engine::Key;

use super::{Cipher, CipherKey, CipherStream, Direction, KeyLen, iv_of};

const BLOCK: usize = 16;

pub(crate) struct Xts {
    /// Of both keys together.
    pub(crate) key_len: usize,
}

impl Cipher for Xts {
    fn key_len(&self) -> KeyLen {
        KeyLen::Exactly(self.key_len)
    }

    fn iv_len(&self) -> usize {
        BLOCK
    }

    fn backends(&self) -> Vec<Backend> {
        crypto::Cipher::Aes.backends()
    }

    fn is_constant_time(&self) -> bool {
        true
    }

    fn shortest_message(&self) -> usize {
        BLOCK
    }

    fn longest_unbroken_message(&self) -> Option<usize> {
        Some(AesXts::MAX_LEN)
    }

    fn key(&self, backend: Option<Backend>, key: &[u8]) -> Result<Box<dyn CipherKey>, Error> {
        Ok(Box::new(match backend {
            Some(backend) => AesXts::with_backend(backend, key)?,
            None => AesXts::new(key)?,
        }))
    }

    fn engine_key(&self, key: &[u8]) -> Result<Option<Key>, Error> {
        Ok(Some(Key::Xts(AesXts::new(key)?)))
    }
}

impl CipherKey for AesXts {
    fn backend(&self) -> Backend {
        AesXts::backend(self)
    }

    fn encrypt(&mut self, iv: &[u8], data: Buffer<'_>) -> Result<(), Error> {
        AesXts::encrypt(self, iv_of(iv)?, data)
    }

    fn decrypt(&mut self, iv: &[u8], data: Buffer<'_>) -> Result<(), Error> {
        AesXts::decrypt(self, iv_of(iv)?, data)
    }

    fn stream(&self, direction: Direction, iv: &[u8]) -> Result<Box<dyn CipherStream>, Error> {
        Ok(Box::new(DataUnit {
            key: self.clone(),
            direction,
            tweak: *iv_of(iv)?,
        }))
    }
}

struct DataUnit {
    key: AesXts,
    direction: Direction,
    tweak: [u8; BLOCK],
}

impl CipherStream for DataUnit {
    fn apply(&mut self, data: Buffer<'_>) -> Result<(), Error> {
        match self.direction {
            Direction::Encrypt => AesXts::encrypt(&self.key, &self.tweak, data),
            Direction::Decrypt => AesXts::decrypt(&self.key, &self.tweak, data),
        }
    }
}
