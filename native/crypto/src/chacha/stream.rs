//! ChaCha20 as a stream cipher.

use alloc::vec::Vec;
use core::fmt;

use super::rounds::{BLOCK, COUNTER, State, initial};
use super::{apply, checked_key, keystream_block};
use crate::backend::Ranking;
use crate::scrub::{Depth, scrubbed};
use crate::wipe::WipedBox;
use crate::{Backend, Buffer, Error};

const RANKING: Ranking = Ranking(&[Backend::Avx512, Backend::Avx2, Backend::Scalar]);

/// The bytes in the keystream of one nonce.
const STREAM_LEN: u64 = (BLOCK as u64) << 32;

/// The ChaCha20 stream cipher, which encrypts and decrypts alike. It doesn't authenticate: prefer
/// [`ChaCha20Poly1305`](crate::ChaCha20Poly1305). Wiped on drop.
///
/// **Never use a nonce twice with one key.**
///
/// ```
/// use cyclesmith_crypto::ChaCha20;
///
/// let mut message = *b"attack at dawn";
/// let mut stream = ChaCha20::new(&[0x42; 32], b"unique nonce")?;
/// stream.apply(&mut message)?;
/// stream.seek(0)?;
/// stream.apply(&mut message)?;
/// assert_eq!(&message, b"attack at dawn");
/// # Ok::<(), cyclesmith_crypto::Error>(())
/// ```
pub struct ChaCha20 {
    secrets: WipedBox<Secrets>,
    position: u64,
    backend: Backend,
}

#[derive(Clone)]
struct Secrets {
    state: State,
    /// The keystream of the block that the position is in, if `is_kept`.
    block: [u8; BLOCK],
    is_kept: bool,
}

impl ChaCha20 {
    /// The backends that can run it on this CPU, fastest first.
    pub fn backends() -> Vec<Backend> {
        RANKING.available()
    }

    /// Takes a key of 32 bytes and a nonce of 12, and starts at block 0.
    pub fn new(key: &[u8], nonce: &[u8]) -> Result<Self, Error> {
        Self::with_backend(RANKING.best(), key, nonce)
    }

    /// As [`ChaCha20::new`], on the given backend.
    pub fn with_backend(backend: Backend, key: &[u8], nonce: &[u8]) -> Result<Self, Error> {
        RANKING.check(backend)?;
        let key = checked_key(key)?;
        let secrets = scrubbed(Depth::SHORT_KEY, || {
            let state = initial(key, &[0; 16]);
            WipedBox::new(Secrets {
                state,
                block: [0; BLOCK],
                is_kept: false,
            })
        });
        let mut stream = Self {
            secrets,
            position: 0,
            backend,
        };
        stream.restart(nonce).map(|()| stream)
    }

    /// Starts again at block 0, with the same key and a new nonce.
    #[inline]
    pub fn restart(&mut self, nonce: &[u8]) -> Result<(), Error> {
        let nonce = crate::aead::checked_nonce::<12>(nonce)?;
        for (word, bytes) in self.secrets.state[COUNTER + 1..]
            .iter_mut()
            .zip(nonce.as_chunks().0)
        {
            *word = u32::from_le_bytes(*bytes);
        }
        self.seek(0)
    }

    /// The backend that does the work.
    pub fn backend(&self) -> Backend {
        self.backend
    }

    /// The bytes of keystream before the next one.
    pub fn position(&self) -> u64 {
        self.position
    }

    /// Moves to a byte of the keystream. Block `n` starts at `64 n`.
    #[inline]
    pub fn seek(&mut self, position: u64) -> Result<(), Error> {
        if position > STREAM_LEN {
            return Err(Error::TooLong {
                maximum: STREAM_LEN,
            });
        }
        (self.position, self.secrets.is_kept) = (position, false);
        Ok(())
    }

    /// Encrypts or decrypts the next piece. It refuses to go past the last of the `2^32` blocks.
    pub fn apply<'a>(&mut self, data: impl Into<Buffer<'a>>) -> Result<(), Error> {
        let data = data.into().0;
        if data.len() as u64 > STREAM_LEN - self.position {
            return Err(Error::TooLong {
                maximum: STREAM_LEN,
            });
        }
        let head_len = data
            .len()
            .min((self.position.wrapping_neg() % BLOCK as u64) as usize);
        let (mut head, rest) = data.split_at(head_len);
        let secrets = &mut *self.secrets;
        if head_len > 0 {
            if !core::mem::replace(&mut secrets.is_kept, true) {
                secrets.state[COUNTER] = (self.position / BLOCK as u64) as u32;
                secrets.block = keystream_block(&secrets.state);
            }
            head.xor_in2out(&secrets.block[(self.position % BLOCK as u64) as usize..][..head_len]);
            self.position += head_len as u64;
        }
        secrets.is_kept &= !self.position.is_multiple_of(BLOCK as u64);
        secrets.state[COUNTER] = (self.position / BLOCK as u64) as u32;
        self.position += rest.len() as u64;
        apply(self.backend, &secrets.state, rest);
        Ok(())
    }
}

impl Clone for ChaCha20 {
    fn clone(&self) -> Self {
        let secrets = scrubbed(Depth::SHORT_KEY, || self.secrets.clone());
        Self { secrets, ..*self }
    }
}

impl fmt::Debug for ChaCha20 {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "ChaCha20(on {})", self.backend)
    }
}
