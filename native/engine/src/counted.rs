//! Keys that count their own nonces.

use std::sync::atomic::{AtomicU64, Ordering};

use cyclesmith_crypto::Error as CryptoError;
use smallvec::SmallVec;

use crate::request::Operation;
use crate::{Error, Key, Request};

/// An authenticated cipher that numbers the messages that it seals, from 0, and so never repeats a nonce. As
/// in TLS 1.3 and QUIC, a nonce is the IV with the big-endian number added to its end by XOR.
///
/// It serves [`Request::seal`](crate::Request::seal) and [`Request::open`](crate::Request::open), and refuses
/// a nonce of yours. **Seal with a key in one session only**: each direction of a connection needs its own.
///
/// [`Engine::seal`](crate::Engine::seal) has an example.
pub struct Counted {
    pub(crate) key: Box<Key>,
    iv: SmallVec<[u8; 16]>,
    next: AtomicU64,
}

impl Counted {
    /// Takes a GCM, ChaCha20 or Ascon key, and an IV as long as its nonce.
    pub fn new(key: Key, iv: &[u8]) -> Result<Self, Error> {
        let aead = key
            .aead()
            .ok_or(Error::Unsuitable("has no nonces to count"))?;
        let (actual, expected) = (iv.len(), aead.nonce_len());
        if actual != expected {
            return Err(CryptoError::IvLength { actual, expected }.into());
        }
        Ok(Self {
            key: Box::new(key),
            iv: SmallVec::from_slice(iv),
            next: AtomicU64::new(0),
        })
    }

    /// Makes a request to seal or open into one to encrypt or decrypt under its nonce.
    pub(crate) fn number(&self, request: &mut Request) {
        request.operation = match request.operation {
            Operation::Seal => {
                // At one a nanosecond, the numbers last for 584 years.
                request.number = self.next.fetch_add(1, Ordering::Relaxed);
                Operation::Encrypt
            }
            _ => Operation::Decrypt,
        };
        request.iv.clone_from(&self.iv);
        let end = request
            .iv
            .last_chunk_mut()
            .expect("every nonce has 12 bytes or more");
        *end = (u64::from_be_bytes(*end) ^ request.number).to_be_bytes();
    }
}

impl std::fmt::Debug for Counted {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(f, "Counted({:?}, {:?} sealed)", self.key, self.next)
    }
}
