//! GCM (NIST SP 800-38D) on whole messages.

mod kernel;
mod stream;

use alloc::sync::Arc;
use alloc::vec::Vec;
use core::fmt;

pub(crate) use self::kernel::{GcmKernel, Position, first_counter, lengths_block};
pub use self::stream::{GcmSealer, GcmStream};
use super::{BLOCK, Direction, RANKING, gcm_kernel};
use crate::aead::check_tag;
use crate::batch::aead::{AeadJob, OpenJob, Packets, SealJob};
#[cfg(feature = "rustcrypto-traits")]
use crate::buffer::Io;
use crate::wipe::wipe;
use crate::{Aead, Backend, Buffer, Error};

/// The most bytes of associated data or of nonce: their length in bits must fit in 64.
const MAX_HASHED_LEN: u64 = u64::MAX / 8;

/// AES-GCM: authenticated encryption. Constant time; its backends are those of
/// [`Cipher::Aes`](crate::Cipher::Aes). Clones share the key, which is wiped with the last.
///
/// **Never use a nonce twice with one key.** Nonces of 12 bytes are the fastest and the safest.
///
/// ```
/// use cyclesmith_crypto::AesGcm;
///
/// let gcm = AesGcm::new(&[0x42; 32])?;
/// let mut message = *b"attack at dawn";
/// let tag = gcm.seal(b"unique nonce", b"header", &mut message)?;
/// gcm.open(b"unique nonce", b"header", &mut message, &tag)?;
/// assert_eq!(&message, b"attack at dawn");
/// # Ok::<(), cyclesmith_crypto::Error>(())
/// ```
#[derive(Clone)]
pub struct AesGcm {
    kernel: Arc<dyn GcmKernel>,
    backend: Backend,
    tag_len: u8,
}

impl AesGcm {
    /// The most bytes in one message, after which the counter would repeat.
    pub const MAX_LEN: u64 = (1 << 36) - 32;

    /// Takes a key of 16, 24 or 32 bytes.
    pub fn new(key: &[u8]) -> Result<Self, Error> {
        Self::with_backend(RANKING.best(), key)
    }

    /// As [`AesGcm::new`], on the given backend.
    pub fn with_backend(backend: Backend, key: &[u8]) -> Result<Self, Error> {
        let kernel = gcm_kernel(backend, key)?;
        Ok(Self {
            kernel,
            backend,
            tag_len: BLOCK as u8,
        })
    }

    /// Makes the key one for tags of `len` bytes, from 12 to 16. Such a tag is the start of the one
    /// that [`AesGcm::seal`] returns. A key has one length, so that no forger can choose a shorter.
    ///
    /// ```
    /// use cyclesmith_crypto::AesGcm;
    ///
    /// let gcm = AesGcm::new(&[0x42; 16])?.with_tag_len(12)?;
    /// let mut message = *b"attack at dawn";
    /// let tag = gcm.seal(b"unique nonce", b"", &mut message)?;
    /// gcm.open(b"unique nonce", b"", &mut message, &tag[..gcm.tag_len()])?;
    /// # Ok::<(), cyclesmith_crypto::Error>(())
    /// ```
    pub fn with_tag_len(self, len: usize) -> Result<Self, Error> {
        self.with_tags(len, matches!(len, 12..=BLOCK), "12 to 16")
    }

    fn with_tags(
        mut self,
        actual: usize,
        fits: bool,
        expected: &'static str,
    ) -> Result<Self, Error> {
        if !fits {
            return Err(Error::TagLength { actual, expected });
        }
        self.tag_len = actual as u8;
        Ok(self)
    }

    /// The bytes in the tags that it accepts: 16, unless it was made for fewer.
    #[inline]
    pub fn tag_len(&self) -> usize {
        self.tag_len.into()
    }

    /// The backend that does the work.
    pub fn backend(&self) -> Backend {
        self.backend
    }

    /// Encrypts `data`, and returns the tag over it and `associated_data`.
    #[inline]
    pub fn seal<'a>(
        &self,
        nonce: &[u8],
        associated_data: &[u8],
        data: impl Into<Buffer<'a>>,
    ) -> Result<[u8; 16], Error> {
        let data = data.into().into_io();
        check_lengths(nonce, associated_data.len() as u64, data.len() as u64)?;
        Ok((self.kernel).message(Direction::Encrypt, nonce, associated_data, data))
    }

    /// Decrypts `data` if `tag`, of [`AesGcm::tag_len`] bytes, matches. If it doesn't, the output is
    /// zeroed.
    #[inline]
    pub fn open<'a>(
        &self,
        nonce: &[u8],
        associated_data: &[u8],
        data: impl Into<Buffer<'a>>,
        tag: &[u8],
    ) -> Result<(), Error> {
        let mut data = data.into().into_io();
        check_lengths(nonce, associated_data.len() as u64, data.len() as u64)?;
        self.check_tag_len(tag)?;
        let expected =
            (self.kernel).message(Direction::Decrypt, nonce, associated_data, data.reborrow());
        check_tag(expected, tag).inspect_err(|_| wipe(data.get_out()))
    }

    /// As [`AesGcm::open`], but a failure leaves the output as it was.
    #[cfg(feature = "rustcrypto-traits")]
    #[inline]
    pub(crate) fn open_or_keep(
        &self,
        nonce: &[u8],
        associated_data: &[u8],
        mut data: Io<'_>,
        tag: &[u8],
    ) -> Result<(), Error> {
        check_lengths(nonce, associated_data.len() as u64, data.len() as u64)?;
        self.check_tag_len(tag)?;
        let run =
            |direction, data: Io<'_>| self.kernel.message(direction, nonce, associated_data, data);
        if core::ptr::eq(data.get_in().as_ptr(), data.get_out().as_ptr()) {
            // One pass is the fastest, and in place it can be undone.
            return check_tag(run(Direction::Decrypt, data.reborrow()), tag).inspect_err(|_| {
                run(Direction::Encrypt, data);
            });
        }
        let mut hash = [0; BLOCK];
        self.kernel.absorb(&mut hash, associated_data);
        self.kernel.absorb(&mut hash, data.get_in());
        let lengths = lengths_block(associated_data.len() as u64, data.len() as u64);
        let first = first_counter(&*self.kernel, nonce);
        check_tag(self.kernel.tag(first, hash, lengths), tag)?;
        run(Direction::Decrypt, data);
        Ok(())
    }

    #[cfg(target_arch = "x86_64")]
    #[inline(always)]
    pub(crate) fn kernel(&self) -> &dyn GcmKernel {
        &*self.kernel
    }

    #[inline]
    fn check_tag_len(&self, tag: &[u8]) -> Result<(), Error> {
        if tag.len() == self.tag_len() {
            return Ok(());
        }
        Err(Error::TagLength {
            actual: tag.len(),
            expected: match self.tag_len() {
                BLOCK => "16, unless the key is made for shorter tags by `with_tag_len`",
                _ => "the length that the key was made for",
            },
        })
    }
}

impl Packets for AesGcm {
    const LONGEST: u64 = Self::MAX_LEN;

    fn seal_all(jobs: &mut [SealJob<'_, Self>]) {
        jobs[0].key.kernel.seal_batch(jobs);
    }

    fn open_all(jobs: &mut [OpenJob<'_, Self>]) {
        jobs[0].key.kernel.open_batch(jobs);
    }
}

impl<const SEAL: bool> AeadJob<'_, AesGcm, SEAL> {
    #[inline]
    pub(crate) fn run_alone(&mut self) {
        let (nonce, data) = (&self.nonce.to_le_bytes()[..12], self.data.reborrow());
        let tag = (self.key.kernel).message(Self::DIRECTION, nonce, self.associated_data, data);
        self.add_tag(tag);
    }
}

impl crate::aead::sealed::Sealed for AesGcm {}

impl Aead for AesGcm {
    fn backends() -> Vec<Backend> {
        RANKING.available()
    }

    fn with_backend(backend: Backend, key: &[u8]) -> Result<Self, Error> {
        Self::with_backend(backend, key)
    }

    fn backend(&self) -> Backend {
        self.backend
    }

    fn nonce_len(&self) -> usize {
        12
    }

    #[inline]
    fn tag_len(&self) -> usize {
        Self::tag_len(self)
    }

    #[inline]
    fn seal(
        &self,
        nonce: &[u8],
        associated_data: &[u8],
        data: Buffer<'_>,
    ) -> Result<[u8; 16], Error> {
        Self::seal(self, nonce, associated_data, data)
    }

    #[inline]
    fn open(
        &self,
        nonce: &[u8],
        associated_data: &[u8],
        data: Buffer<'_>,
        tag: &[u8],
    ) -> Result<(), Error> {
        Self::open(self, nonce, associated_data, data, tag)
    }
}

/// As [`AesGcm::with_tag_len`], and for tags of 4 and 8 bytes too. Those can be forged unless the
/// key's use is tightly limited (SP 800-38D, appendix C).
///
/// [`GcmStream`] has an example.
pub fn with_short_tags(key: AesGcm, len: usize) -> Result<AesGcm, Error> {
    key.with_tags(len, matches!(len, 4 | 8 | 12..=BLOCK), "4, 8 or 12 to 16")
}

impl fmt::Debug for AesGcm {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "AesGcm(on {})", self.backend)
    }
}

#[inline]
fn check_lengths(nonce: &[u8], associated: u64, message: u64) -> Result<(), Error> {
    if nonce.is_empty() {
        return Err(Error::EmptyNonce);
    }
    within(nonce.len() as u64, MAX_HASHED_LEN)?;
    within(associated, MAX_HASHED_LEN)?;
    within(message, AesGcm::MAX_LEN)
}

#[inline]
fn within(len: u64, maximum: u64) -> Result<(), Error> {
    if len <= maximum {
        Ok(())
    } else {
        Err(Error::TooLong { maximum })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_message_may_reach_the_limit_but_not_pass_it() {
        let maximum = 68_719_476_704;
        assert_eq!(check_lengths(&[0], 0, maximum), Ok(()));
        assert_eq!(
            check_lengths(&[0], 0, maximum + 1),
            Err(Error::TooLong { maximum })
        );
    }
}
