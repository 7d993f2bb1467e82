//! Ciphers without authentication.

mod block;
mod chacha;
mod rc4;
mod transform;
mod xts;

use cyclesmith_crypto::{self as crypto, Backend, Buffer, Error};
use cyclesmith_engine::Key;

pub(crate) use self::block::{BlockMode, Mode};
pub(crate) use self::chacha::ChaCha20;
pub(crate) use self::rc4::Rc4;
pub use self::transform::Transform;
pub(crate) use self::xts::Xts;
use crate::{Message, Operation};

/// A cipher in one mode.
pub trait Cipher: Send + Sync {
    fn key_len(&self) -> KeyLen;

    /// The bytes in its IV, first counter or tweak, or 0 if it has none.
    fn iv_len(&self) -> usize;

    /// The backends that can run it on this CPU, fastest first.
    fn backends(&self) -> Vec<Backend>;

    /// Whether no branch or address depends on a secret, on every backend.
    fn is_constant_time(&self) -> bool;

    /// Whether encrypting a ciphertext gives its plaintext.
    fn is_its_own_inverse(&self) -> bool {
        false
    }

    /// The block cipher whose whole blocks it needs, if it does.
    fn padding(&self) -> Option<crypto::Cipher> {
        None
    }

    fn shortest_message(&self) -> usize {
        0
    }

    /// The longest message, if a message can't be run in pieces.
    fn longest_unbroken_message(&self) -> Option<usize> {
        None
    }

    fn key(&self, backend: Option<Backend>, key: &[u8]) -> Result<Box<dyn CipherKey>, Error>;

    /// A session for each of `keys`, if encrypting their messages together is faster than in turn.
    fn batch(
        &self,
        _backend: Option<Backend>,
        _keys: &[&[u8]],
    ) -> Result<Option<Box<dyn CipherBatch>>, Error> {
        Ok(None)
    }

    /// `None` if the engine doesn't serve it.
    fn engine_key(&self, key: &[u8]) -> Result<Option<Key>, Error>;
}

/// An expanded key. Nothing is padded. Under a stream cipher with no IV, one keystream runs through
/// all the messages.
pub trait CipherKey {
    fn backend(&self) -> Backend;

    fn encrypt(&mut self, iv: &[u8], data: Buffer<'_>) -> Result<(), Error>;

    fn decrypt(&mut self, iv: &[u8], data: Buffer<'_>) -> Result<(), Error>;

    /// Starts a message that comes in pieces.
    fn stream(&self, direction: Direction, iv: &[u8]) -> Result<Box<dyn CipherStream>, Error>;
}

pub trait CipherStream {
    /// Runs the next piece, which is whole blocks if the cipher has [`Cipher::padding`].
    fn apply(&mut self, data: Buffer<'_>) -> Result<(), Error>;
}

pub trait CipherBatch {
    /// Encrypts one message for each of the first sessions. The IV that would continue each
    /// message is moved to `chained`, if that is given, and then no copy stays in freed memory.
    fn encrypt(
        &self,
        messages: &mut [Message<'_>],
        chained: Option<&mut Vec<u8>>,
    ) -> Result<(), Error>;
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Direction {
    Encrypt,
    Decrypt,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum KeyLen {
    /// The algorithm's name fixes the length.
    Exactly(usize),
    /// Any length that the cipher takes; this one when we choose.
    Usually(usize),
}

impl Direction {
    pub fn of(operation: Operation) -> Self {
        match operation {
            Operation::Decrypt => Self::Decrypt,
            _ => Self::Encrypt,
        }
    }
}

impl KeyLen {
    pub fn usual(self) -> usize {
        let (Self::Exactly(len) | Self::Usually(len)) = self;
        len
    }
}

/// An IV that must have `N` bytes. A copy inside a `Result` would be made in odd pieces, which the
/// kernel's load would wait for.
#[inline]
fn iv_of<const N: usize>(iv: &[u8]) -> Result<&[u8; N], Error> {
    iv.try_into().map_err(|_| Error::IvLength {
        actual: iv.len(),
        expected: N,
    })
}
