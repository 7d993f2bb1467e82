//! GCM over a message that arrives in pieces.

use core::fmt;

use super::kernel::{Position, first_counter, lengths_block};
use super::{AesGcm, MAX_HASHED_LEN, check_lengths, check_tag, within};
use crate::aes::{BLOCK, Direction};
use crate::buffer::Io;
use crate::wipe::wipe;
use crate::{Buffer, Error};

/// Encrypts one GCM message in pieces of any lengths. To decrypt in pieces means to handle
/// plaintext before its tag is checked, so that is [`hazmat::GcmStream`](crate::hazmat::GcmStream).
///
/// ```
/// use cyclesmith_crypto::{AesGcm, GcmSealer};
///
/// let gcm = AesGcm::new(&[0x42; 16])?;
/// let mut message = *b"first, second";
/// let mut sealer = GcmSealer::new(gcm.clone(), b"unique nonce")?;
/// sealer.add_associated_data(b"header")?;
/// sealer.encrypt(&mut message[..7])?;
/// sealer.encrypt(&mut message[7..])?;
/// gcm.open(b"unique nonce", b"header", &mut message, &sealer.finish())?;
/// # Ok::<(), cyclesmith_crypto::Error>(())
/// ```
#[derive(Debug)]
pub struct GcmSealer(GcmStream);

impl GcmSealer {
    /// Begins a message.
    pub fn new(key: AesGcm, nonce: &[u8]) -> Result<Self, Error> {
        GcmStream::new(key, nonce).map(Self)
    }

    /// Adds to the data that is authenticated but not encrypted. It all comes before the message.
    pub fn add_associated_data(&mut self, data: &[u8]) -> Result<(), Error> {
        self.0.add_associated_data(data)
    }

    /// Encrypts the next piece.
    pub fn encrypt<'a>(&mut self, data: impl Into<Buffer<'a>>) -> Result<(), Error> {
        self.0.encrypt(data)
    }

    /// Ends the message, and returns its tag.
    pub fn finish(self) -> [u8; 16] {
        self.0.finish()
    }
}

/// One GCM message in pieces, in either direction.
///
/// What [`GcmStream::decrypt`] gives is **unauthenticated** until [`GcmStream::verify`] succeeds.
/// To encrypt different data with a stream and its clone reuses the nonce.
///
/// ```
/// use cyclesmith_crypto::AesGcm;
/// use cyclesmith_crypto::hazmat::{GcmStream, with_short_tags};
///
/// let gcm = with_short_tags(AesGcm::new(&[0x42; 16])?, 8)?;
/// let mut message = *b"not to be trusted yet";
/// let tag = gcm.seal(b"unique nonce", b"", &mut message)?;
/// let mut stream = GcmStream::new(gcm, b"unique nonce")?;
/// stream.decrypt(&mut message)?;
/// stream.verify(&tag[..8])?;
/// # Ok::<(), cyclesmith_crypto::Error>(())
/// ```
#[derive(Clone)]
pub struct GcmStream {
    key: AesGcm,
    first_counter: [u8; BLOCK],
    position: Position,
    associated_len: u64,
    message_len: u64,
    /// The start of a block that isn't hashed yet: associated data, or ciphertext.
    pending: [u8; BLOCK],
    /// The keystream of the pending block.
    keystream: [u8; BLOCK],
}

impl GcmStream {
    /// Begins a message.
    pub fn new(key: AesGcm, nonce: &[u8]) -> Result<Self, Error> {
        check_lengths(nonce, 0, 0)?;
        let mut position = Position {
            counter: first_counter(&*key.kernel, nonce),
            hash: [0; BLOCK],
        };
        Ok(Self {
            key,
            first_counter: position.take_counter(),
            position,
            associated_len: 0,
            message_len: 0,
            pending: [0; BLOCK],
            keystream: [0; BLOCK],
        })
    }

    /// Adds to the data that is authenticated but not encrypted. It all comes before the message.
    pub fn add_associated_data(&mut self, data: &[u8]) -> Result<(), Error> {
        if self.message_len > 0 {
            return Err(Error::LateAssociatedData);
        }
        let total = self.associated_len.saturating_add(data.len() as u64);
        within(total, MAX_HASHED_LEN)?;
        let held = self.pending_len();
        self.associated_len = total;

        let (head, data) = data.split_at(data.len().min((BLOCK - held) % BLOCK));
        self.pending[held..][..head.len()].copy_from_slice(head);
        if held + head.len() == BLOCK {
            self.absorb_pending(BLOCK);
        }
        let (blocks, tail) = data.as_chunks::<BLOCK>();
        if !blocks.is_empty() {
            (self.key.kernel).absorb(&mut self.position.hash, blocks.as_flattened());
        }
        self.pending[..tail.len()].copy_from_slice(tail);
        Ok(())
    }

    /// Encrypts the next piece.
    pub fn encrypt<'a>(&mut self, data: impl Into<Buffer<'a>>) -> Result<(), Error> {
        self.crypt(Direction::Encrypt, data.into().0)
    }

    /// Decrypts the next piece, **without** authenticating it.
    pub fn decrypt<'a>(&mut self, data: impl Into<Buffer<'a>>) -> Result<(), Error> {
        self.crypt(Direction::Decrypt, data.into().0)
    }

    /// Ends the message, and returns its tag.
    pub fn finish(mut self) -> [u8; 16] {
        self.absorb_pending(self.pending_len());
        let lengths = lengths_block(self.associated_len, self.message_len);
        (self.key.kernel).tag(self.first_counter, self.position.hash, lengths)
    }

    /// Ends the message, and checks a tag of the key's [`AesGcm::tag_len`].
    pub fn verify(self, tag: &[u8]) -> Result<(), Error> {
        self.key.check_tag_len(tag)?;
        check_tag(self.finish(), tag)
    }

    fn crypt(&mut self, direction: Direction, data: Io<'_>) -> Result<(), Error> {
        let total = self.message_len.saturating_add(data.len() as u64);
        within(total, AesGcm::MAX_LEN)?;
        if self.message_len == 0 && total > 0 {
            self.absorb_pending(self.pending_len());
        }
        let held = (self.message_len % BLOCK as u64) as usize;
        self.message_len = total;

        let head_len = data.len().min((BLOCK - held) % BLOCK);
        let (head, data) = data.split_at(head_len);
        self.crypt_pending(direction, held, head);
        let whole = data.len() / BLOCK * BLOCK;
        let (blocks, tail) = data.split_at(whole);
        if whole > 0 {
            self.key.kernel.crypt(direction, &mut self.position, blocks);
        }
        if !tail.is_empty() {
            self.keystream = self.key.kernel.encrypt_block(self.position.take_counter());
            self.crypt_pending(direction, 0, tail);
        }
        Ok(())
    }

    /// Runs `data` as the bytes of the pending block from `start` on.
    fn crypt_pending(&mut self, direction: Direction, start: usize, mut data: Io<'_>) {
        if data.is_empty() {
            return;
        }
        let range = start..start + data.len();
        let pending = &mut self.pending[range.clone()];
        pending.copy_from_slice(data.get_in());
        data.xor_in2out(&self.keystream[range.clone()]);
        if direction == Direction::Encrypt {
            pending.copy_from_slice(data.get_out());
        }
        if range.end == BLOCK {
            self.absorb_pending(BLOCK);
        }
    }

    fn pending_len(&self) -> usize {
        let len = match self.message_len {
            0 => self.associated_len,
            len => len,
        };
        (len % BLOCK as u64) as usize
    }

    fn absorb_pending(&mut self, len: usize) {
        if len > 0 {
            (self.key.kernel).absorb(&mut self.position.hash, &self.pending[..len]);
        }
    }
}

impl Drop for GcmStream {
    fn drop(&mut self) {
        wipe(core::slice::from_mut(&mut self.position));
        wipe(&mut self.first_counter);
        wipe(&mut self.keystream);
        wipe(&mut self.pending);
    }
}

impl fmt::Debug for GcmStream {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "GcmStream({:?})", self.key)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_piece_that_would_pass_the_limit_is_refused_untouched() {
        let mut stream = GcmStream::new(AesGcm::new(&[0; 16]).unwrap(), &[0; 12]).unwrap();
        stream.message_len = AesGcm::MAX_LEN - 16;
        let mut data = [0; 17];
        let maximum = AesGcm::MAX_LEN;
        assert_eq!(stream.encrypt(&mut data), Err(Error::TooLong { maximum }));
        assert_eq!(data, [0; 17]);
        assert_eq!(stream.encrypt(&mut data[..16]), Ok(()));
    }
}
