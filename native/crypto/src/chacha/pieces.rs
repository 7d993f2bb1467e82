//! ChaCha20-Poly1305 for a message that comes in pieces. Most come in one, so the first piece takes the
//! interleaved kernel.

use core::fmt;

use super::aead::{MAX_LEN, first_piece};
use super::rounds::{BLOCK, COUNTER, State, initial};
use super::{apply, checked_key};
use crate::aead::{Direction, checked_nonce};
use crate::block::kernel::xor_into;
use crate::buffer::Io;
use crate::poly1305::{self, Poly1305, RANKING};
use crate::wipe::wipe;
use crate::{Backend, Buffer, Error};

/// Associated data up to this long waits for the first piece.
const HELD: usize = 48;
/// Vectors make this much keystream in the time of one block.
const LEAST_AHEAD: usize = 4 * BLOCK;
/// This much takes little longer, and is made once a message has proved long.
const AHEAD: usize = 16 * BLOCK;

/// ChaCha20-Poly1305 in pieces, with no allocation. **Decryption gives plaintext before its tag is checked**,
/// and nothing may be done with it until [`ChaChaStream::verify`] has passed. Wiped on drop.
///
/// ```
/// use cyclesmith_crypto::ChaCha20Poly1305;
/// use cyclesmith_crypto::hazmat::ChaChaStream;
///
/// let mut message = *b"attack at dawn";
/// let tag = ChaCha20Poly1305::new(&[7; 32])?.seal(b"unique nonce", b"", &mut message)?;
/// let mut stream = ChaChaStream::new(&[7; 32], b"unique nonce")?;
/// stream.decrypt(&mut message[..6])?;
/// stream.decrypt(&mut message[6..])?;
/// stream.verify(&tag)?;
/// # Ok::<(), cyclesmith_crypto::Error>(())
/// ```
#[derive(Clone)]
pub struct ChaChaStream {
    state: State,
    backend: Backend,
    /// It is made with the first keystream.
    mac: Option<Poly1305>,
    held: [u8; HELD],
    associated_len: u64,
    len: u64,
    keystream: [u8; AHEAD],
    /// The bytes at the end of `keystream` that come next.
    unused: usize,
    /// Whether `keystream` has ever been made.
    needs_wiping: bool,
}

impl ChaChaStream {
    /// Takes a key of 32 bytes and a nonce of 12.
    #[inline]
    pub fn new(key: &[u8], nonce: &[u8]) -> Result<Self, Error> {
        Self::with_backend(RANKING.best(), key, nonce)
    }

    /// As [`ChaChaStream::new`], on one of [`ChaCha20Poly1305`](crate::ChaCha20Poly1305)'s backends.
    #[inline]
    pub fn with_backend(backend: Backend, key: &[u8], nonce: &[u8]) -> Result<Self, Error> {
        RANKING.check(backend)?;
        let mut stream = Self {
            state: initial(checked_key(key)?, &[0; 16]),
            backend,
            mac: None,
            held: [0; _],
            associated_len: 0,
            len: 0,
            keystream: [0; _],
            unused: 0,
            needs_wiping: false,
        };
        stream.restart(nonce).map(|()| stream)
    }

    /// Begins another message. **Never use a nonce twice with one key.**
    #[inline]
    pub fn restart(&mut self, nonce: &[u8]) -> Result<(), Error> {
        let words = checked_nonce::<12>(nonce)?.as_chunks().0;
        for (word, bytes) in self.state[COUNTER + 1..].iter_mut().zip(words) {
            *word = u32::from_le_bytes(*bytes);
        }
        (self.state[COUNTER], self.mac) = (0, None);
        (self.associated_len, self.len, self.unused) = (0, 0, 0);
        Ok(())
    }

    /// As [`ChaChaStream::restart`], under another key.
    #[inline]
    pub fn restart_with_key(&mut self, key: &[u8], nonce: &[u8]) -> Result<(), Error> {
        self.state = initial(checked_key(key)?, &[0; 16]);
        self.restart(nonce)
    }

    /// All of it must come before the message.
    #[inline]
    pub fn add_associated_data(&mut self, piece: &[u8]) -> Result<(), Error> {
        if self.len > 0 {
            return Err(Error::LateAssociatedData);
        }
        let room = self.held.get_mut(self.associated_len as usize..);
        match room.and_then(|room| room.get_mut(..piece.len())) {
            Some(room) if self.mac.is_none() => room.copy_from_slice(piece),
            _ => self.begun().update(piece),
        }
        self.associated_len += piece.len() as u64;
        Ok(())
    }

    /// Encrypts the next piece.
    #[inline]
    pub fn encrypt<'a>(&mut self, piece: impl Into<Buffer<'a>>) -> Result<(), Error> {
        self.run(Direction::Encrypt, piece.into().into_io())
    }

    /// Decrypts the next piece.
    #[inline]
    pub fn decrypt<'a>(&mut self, piece: impl Into<Buffer<'a>>) -> Result<(), Error> {
        self.run(Direction::Decrypt, piece.into().into_io())
    }

    /// The tag of the message so far.
    pub fn tag(&mut self) -> [u8; 16] {
        let (associated_len, len) = (self.associated_len, self.len);
        super::aead::tag(self.begun().padded(), associated_len, len)
    }

    /// Checks the whole tag in constant time.
    pub fn verify(&mut self, tag: &[u8]) -> Result<(), Error> {
        crate::aead::check_tag_len(tag)?;
        crate::aead::check_tag(self.tag(), tag)
    }

    /// The authenticator, which has taken in what was held.
    #[inline]
    fn begun(&mut self) -> &mut Poly1305 {
        self.mac.get_or_insert_with(|| {
            let mut mac = Poly1305::keyed(self.backend, &super::keystream_block(&self.state));
            mac.update(&self.held[..self.associated_len as usize]);
            mac
        })
    }

    fn run(&mut self, direction: Direction, mut piece: Io<'_>) -> Result<(), Error> {
        let len = piece.len();
        if len as u64 > MAX_LEN - self.len {
            return Err(Error::TooLong { maximum: MAX_LEN });
        }
        if len == 0 {
            return Ok(());
        }
        let Some(mac) = &mut self.mac else {
            let held = &self.held[..self.associated_len as usize];
            let (polynomial, rest) = first_piece(self.backend, &self.state, direction, held, piece);
            let mac = Poly1305::resumed(self.backend, polynomial, rest, len % poly1305::BLOCK);
            (self.mac, self.len) = (Some(mac), len as u64);
            return Ok(());
        };
        if self.len == 0 {
            mac.pad();
        }
        if direction == Direction::Decrypt {
            mac.update(piece.get_in());
        }
        self.add_keystream(piece.reborrow());
        if direction == Direction::Encrypt {
            self.begun().update(piece.get_out());
        }
        Ok(())
    }

    fn add_keystream(&mut self, mut data: Io<'_>) {
        let backend = match self.backend {
            Backend::Ifma => Backend::Avx512,
            other => other,
        };
        while !data.is_empty() {
            let (piece, into_block) = (data.len(), (self.len % BLOCK as u64) as usize);
            self.state[COUNTER] = (1 + self.len / BLOCK as u64) as u32;
            let head;
            if self.unused == 0 && into_block == 0 && piece >= AHEAD {
                (head, data) = data.split_at(piece / BLOCK * BLOCK);
                self.len += head.len() as u64;
                apply(backend, &self.state, head);
                continue;
            }
            if self.unused == 0 {
                let is_long = self.len + piece as u64 > 2 * LEAST_AHEAD as u64;
                let ahead = &mut self.keystream[if is_long { 0 } else { AHEAD - LEAST_AHEAD }..];
                ahead.fill(0);
                (self.unused, self.needs_wiping) = (ahead.len() - into_block, true);
                apply(backend, &self.state, ahead.into());
            }
            let len = piece.min(self.unused);
            (head, data) = data.split_at(len);
            xor_into(head, &self.keystream[AHEAD - self.unused..][..len]);
            (self.unused, self.len) = (self.unused - len, self.len + len as u64);
        }
    }
}

impl Drop for ChaChaStream {
    #[inline]
    fn drop(&mut self) {
        wipe(&mut self.state);
        if self.needs_wiping {
            wipe(&mut self.keystream);
        }
    }
}

impl fmt::Debug for ChaChaStream {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "ChaChaStream(on {})", self.backend)
    }
}
