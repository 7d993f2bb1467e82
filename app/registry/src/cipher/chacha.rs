//! ChaCha20 as OpenSSL has it. The IV is a little-endian counter of 4 bytes and then the nonce, and the
//! counter carries into the nonce's first word.

use cyclesmith_crypto::{self as crypto, Backend, Buffer, Error};
use cyclesmith_engine::Key;

use super::{Cipher, CipherKey, CipherStream, Direction, KeyLen, iv_of};

const BLOCK: u64 = 64;

pub(crate) struct ChaCha20;

impl Cipher for ChaCha20 {
    fn key_len(&self) -> KeyLen {
        KeyLen::Exactly(32)
    }

    fn iv_len(&self) -> usize {
        16
    }

    fn backends(&self) -> Vec<Backend> {
        crypto::ChaCha20::backends()
    }

    fn is_constant_time(&self) -> bool {
        true
    }

    fn is_its_own_inverse(&self) -> bool {
        true
    }

    fn key(&self, backend: Option<Backend>, key: &[u8]) -> Result<Box<dyn CipherKey>, Error> {
        let nonce = [0; 12];
        let stream = match backend {
            Some(backend) => crypto::ChaCha20::with_backend(backend, key, &nonce)?,
            None => crypto::ChaCha20::new(key, &nonce)?,
        };
        Ok(Box::new(Stream { stream, nonce }))
    }

    fn engine_key(&self, _: &[u8]) -> Result<Option<Key>, Error> {
        Ok(None)
    }
}

#[derive(Clone)]
struct Stream {
    stream: crypto::ChaCha20,
    nonce: [u8; 12],
}

impl Stream {
    fn start(&mut self, iv: &[u8]) -> Result<(), Error> {
        let (counter, nonce) = iv_of::<16>(iv)?
            .split_first_chunk()
            .expect("it has 16 bytes");
        self.nonce.copy_from_slice(nonce);
        self.stream.restart(nonce)?;
        self.stream
            .seek(BLOCK * u64::from(u32::from_le_bytes(*counter)))
    }
}

impl CipherKey for Stream {
    fn backend(&self) -> Backend {
        self.stream.backend()
    }

    fn encrypt(&mut self, iv: &[u8], data: Buffer<'_>) -> Result<(), Error> {
        self.start(iv)?;
        self.apply(data)
    }

    fn decrypt(&mut self, iv: &[u8], data: Buffer<'_>) -> Result<(), Error> {
        self.encrypt(iv, data)
    }

    fn stream(&self, _: Direction, iv: &[u8]) -> Result<Box<dyn CipherStream>, Error> {
        let mut stream = Box::new(self.clone());
        stream.start(iv)?;
        Ok(stream)
    }
}

impl CipherStream for Stream {
    fn apply(&mut self, data: Buffer<'_>) -> Result<(), Error> {
        let left = (BLOCK << 32) - self.stream.position();
        let (head, rest) = data.split_at(usize::try_from(left).unwrap_or(usize::MAX));
        self.stream.apply(head)?;
        if rest.is_empty() {
            return Ok(());
        }
        let word = &mut self.nonce.as_chunks_mut().0[0];
        *word = u32::from_le_bytes(*word).wrapping_add(1).to_le_bytes();
        self.stream.restart(&self.nonce)?;
        self.apply(rest)
    }
}
