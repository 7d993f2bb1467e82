//! GCM over a message that arrives in pieces.

use alloc::sync::Arc;
use core::fmt;

use super::kernel::{Position, lengths_block};
use super::{AesGcm, MAX_HASHED_LEN, check_lengths, check_tag, within};
use crate::aes::{BLOCK, Direction, Key, gcm_kernel};
use crate::block::kernel::xor;
use crate::buffer::Io;
use crate::partial;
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
    /// What the tag is masked with.
    mask: [u8; BLOCK],
    position: Position,
    associated_len: u64,
    message_len: u64,
    /// The start of a block that isn't hashed yet: associated data, or ciphertext. It is
    /// little-endian, and the rest of it is zero.
    pending: u128,
    /// The keystream of the pending block.
    keystream: [u8; BLOCK],
}

impl GcmStream {
    /// Begins a message.
    #[inline]
    pub fn new(key: AesGcm, nonce: &[u8]) -> Result<Self, Error> {
        let mut stream = Self {
            key,
            mask: [0; BLOCK],
            position: Position::default(),
            associated_len: 0,
            message_len: 0,
            pending: 0,
            keystream: [0; BLOCK],
        };
        stream.restart(nonce)?;
        Ok(stream)
    }

    /// Drops the message, and begins another under the same key.
    #[inline]
    pub fn restart(&mut self, nonce: &[u8]) -> Result<(), Error> {
        check_lengths(nonce, 0, 0)?;
        (self.associated_len, self.message_len, self.pending) = (0, 0, 0);
        self.key
            .kernel
            .begin(nonce, &mut self.position, &mut self.mask);
        Ok(())
    }

    /// As [`GcmStream::restart`], under another key. That takes the old key's memory, unless a
    /// clone shares it.
    #[inline]
    pub fn restart_with_key(&mut self, key: &[u8], nonce: &[u8]) -> Result<(), Error> {
        check_lengths(nonce, 0, 0)?;
        let (
            AesGcm {
                kernel, backend, ..
            },
            checked,
        ) = (&mut self.key, Key::new(key)?);
        if !Arc::get_mut(kernel).is_some_and(|kernel| kernel.set_key(checked)) {
            *kernel = gcm_kernel(*backend, key)?;
        }
        self.restart(nonce)
    }

    /// The key, for whole messages.
    #[inline]
    pub fn key(&self) -> &AesGcm {
        &self.key
    }

    /// Adds to the data that is authenticated but not encrypted. It all comes before the message.
    #[inline]
    pub fn add_associated_data(&mut self, mut data: &[u8]) -> Result<(), Error> {
        if self.message_len > 0 {
            return Err(Error::LateAssociatedData);
        }
        let total = self.associated_len.saturating_add(data.len() as u64);
        within(total, MAX_HASHED_LEN)?;
        let held = self.pending_len();
        self.associated_len = total;

        if held > 0 {
            let head;
            (head, data) = data.split_at(data.len().min(BLOCK - held));
            self.pending |= partial::read(head) << (8 * held);
            if held + head.len() < BLOCK {
                return Ok(());
            }
            self.absorb_pending();
        }
        let (blocks, tail) = data.as_chunks::<BLOCK>();
        match blocks {
            [] => {}
            [block] => {
                (self.key.kernel).absorb_block(&mut self.position.hash, u128::from_le_bytes(*block))
            }
            _ => (self.key.kernel).absorb(&mut self.position.hash, blocks.as_flattened()),
        }
        self.pending = partial::read(tail);
        Ok(())
    }

    /// Encrypts the next piece.
    #[inline(always)]
    pub fn encrypt<'a>(&mut self, data: impl Into<Buffer<'a>>) -> Result<(), Error> {
        self.crypt(Direction::Encrypt, data.into().into_io())
    }

    /// Decrypts the next piece, **without** authenticating it.
    #[inline(always)]
    pub fn decrypt<'a>(&mut self, data: impl Into<Buffer<'a>>) -> Result<(), Error> {
        self.crypt(Direction::Decrypt, data.into().into_io())
    }

    /// Ends the message, and returns its tag.
    pub fn finish(self) -> [u8; 16] {
        self.tag()
    }

    /// The tag of the message so far. To show two tags of one message reuses its nonce.
    #[inline]
    pub fn tag(&self) -> [u8; 16] {
        let (mut hash, last) = (
            self.position.hash,
            (self.pending_len() > 0).then_some(self.pending),
        );
        let lengths = lengths_block(self.associated_len, self.message_len);
        self.key.kernel.close(&mut hash, last, lengths);
        xor(&mut hash, &self.mask);
        hash
    }

    /// Ends the message, and checks a tag of the key's [`AesGcm::tag_len`].
    pub fn verify(self, tag: &[u8]) -> Result<(), Error> {
        self.key.check_tag_len(tag)?;
        check_tag(self.finish(), tag)
    }

    #[inline(always)]
    fn crypt(&mut self, direction: Direction, mut data: Io<'_>) -> Result<(), Error> {
        let total = self.message_len.saturating_add(data.len() as u64);
        within(total, AesGcm::MAX_LEN)?;
        if self.message_len == 0 && total > 0 && self.pending_len() > 0 {
            self.absorb_pending();
        }
        let held = (self.message_len % BLOCK as u64) as usize;
        self.message_len = total;

        if held > 0 {
            let head_len = data.len().min(BLOCK - held);
            let head;
            (head, data) = data.split_at(head_len);
            self.crypt_pending(direction, held, head);
            if held + head_len == BLOCK {
                self.absorb_pending();
            }
        }
        let whole = data.len() / BLOCK * BLOCK;
        let (blocks, tail) = data.split_at(whole);
        if whole > 0 {
            self.key.kernel.crypt(direction, &mut self.position, blocks);
        }
        if !tail.is_empty() {
            (self.key.kernel).next_keystream(&mut self.position, &mut self.keystream);
            self.crypt_pending(direction, 0, tail);
        }
        Ok(())
    }

    /// Runs `data`, which is under a block, as the bytes of the pending block from `start` on.
    #[inline(always)]
    fn crypt_pending(&mut self, direction: Direction, start: usize, mut data: Io<'_>) {
        let input = partial::read(data.get_in());
        let output = input ^ partial::read(&self.keystream[start..][..data.len()]);
        partial::write(output, data.get_out());
        let ciphertext = match direction {
            Direction::Encrypt => output,
            Direction::Decrypt => input,
        };
        self.pending |= ciphertext << (8 * start);
    }

    #[inline(always)]
    fn pending_len(&self) -> usize {
        let len = match self.message_len {
            0 => self.associated_len,
            len => len,
        };
        (len % BLOCK as u64) as usize
    }

    #[inline(always)]
    fn absorb_pending(&mut self) {
        let block = core::mem::take(&mut self.pending);
        self.key.kernel.absorb_block(&mut self.position.hash, block);
    }
}

impl Drop for GcmStream {
    #[inline]
    fn drop(&mut self) {
        wipe(core::slice::from_mut(&mut self.position));
        wipe(&mut self.mask);
        wipe(&mut self.keystream);
        wipe(core::slice::from_mut(&mut self.pending));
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
