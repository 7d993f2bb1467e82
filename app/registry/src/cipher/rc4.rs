//! RC4.

use cyclesmith_crypto::{self as crypto, Backend, Buffer, Error};
use cyclesmith_engine::Key;

use super::{Cipher, CipherKey, CipherStream, Direction, KeyLen};

pub(crate) struct Rc4;

impl Cipher for Rc4 {
    fn key_len(&self) -> KeyLen {
        KeyLen::Usually(16)
    }

    fn iv_len(&self) -> usize {
        0
    }

    fn backends(&self) -> Vec<Backend> {
        crypto::Rc4::backends()
    }

    fn is_constant_time(&self) -> bool {
        false
    }

    fn is_its_own_inverse(&self) -> bool {
        true
    }

    fn key(&self, backend: Option<Backend>, key: &[u8]) -> Result<Box<dyn CipherKey>, Error> {
        match backend {
            None | Some(Backend::Scalar) => Ok(Box::new(crypto::Rc4::new(key)?)),
            Some(other) => Err(Error::BackendUnavailable(other)),
        }
    }

    fn engine_key(&self, key: &[u8]) -> Result<Option<Key>, Error> {
        Ok(Some(Key::Rc4(Box::new(crypto::Rc4::new(key)?))))
    }
}

impl CipherKey for crypto::Rc4 {
    fn backend(&self) -> Backend {
        Backend::Scalar
    }

    fn encrypt(&mut self, _: &[u8], data: Buffer<'_>) -> Result<(), Error> {
        CipherStream::apply(self, data)
    }

    fn decrypt(&mut self, _: &[u8], data: Buffer<'_>) -> Result<(), Error> {
        CipherStream::apply(self, data)
    }

    fn stream(&self, _: Direction, _: &[u8]) -> Result<Box<dyn CipherStream>, Error> {
        Ok(Box::new(self.clone()))
    }
}

impl CipherStream for crypto::Rc4 {
    fn apply(&mut self, data: Buffer<'_>) -> Result<(), Error> {
        crypto::Rc4::apply(self, data);
        Ok(())
    }
}
