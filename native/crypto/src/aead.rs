//! The shape that every authenticated cipher has.

use alloc::vec::Vec;

use crate::wipe::wipe_spare_capacity;
use crate::{Backend, Buffer, Error};

/// Keeps [`Aead`] to this crate's ciphers, so that it can gain methods.
pub(crate) mod sealed {
    #[allow(unreachable_pub, reason = "it bounds a public trait")]
    pub trait Sealed {}
}

/// A key for authenticated encryption with associated data, for code that works with any such
/// cipher. It can be used as `dyn Aead`.
///
/// **Never use a nonce twice with one key.**
///
/// ```
/// use cyclesmith_crypto::{Aead, AesGcm};
///
/// let key: Box<dyn Aead> = Box::new(AesGcm::new(&[0x42; 32])?);
/// let mut record = b"attack at dawn".to_vec();
/// key.seal_vec(b"unique nonce", b"header", &mut record)?;
/// assert_eq!(record.len(), 14 + key.tag_len());
/// key.open_vec(b"unique nonce", b"header", &mut record)?;
/// assert_eq!(record, b"attack at dawn");
/// # Ok::<(), cyclesmith_crypto::Error>(())
/// ```
pub trait Aead: sealed::Sealed + core::fmt::Debug + Send + Sync {
    /// The backends that can run the cipher on this CPU, fastest first.
    fn backends() -> Vec<Backend>
    where
        Self: Sized;

    /// Prepares `key` for one of [`Aead::backends`].
    fn with_backend(backend: Backend, key: &[u8]) -> Result<Self, Error>
    where
        Self: Sized;

    /// The backend that does the work.
    fn backend(&self) -> Backend;

    /// The length in bytes of the cipher's standard nonce. Some ciphers also take other lengths.
    fn nonce_len(&self) -> usize;

    /// The length in bytes of this key's tags, which is at most 16.
    fn tag_len(&self) -> usize;

    /// Encrypts `data`. The first [`Aead::tag_len`] bytes of the result are the tag over it and
    /// `associated_data`.
    fn seal(
        &self,
        nonce: &[u8],
        associated_data: &[u8],
        data: Buffer<'_>,
    ) -> Result<[u8; 16], Error>;

    /// Decrypts `data` if `tag` matches. If it doesn't, the output is zeroed.
    fn open(
        &self,
        nonce: &[u8],
        associated_data: &[u8],
        data: Buffer<'_>,
        tag: &[u8],
    ) -> Result<(), Error>;

    /// Encrypts `data` in place and appends the tag. Spare capacity for the tag saves a copy.
    #[inline]
    fn seal_vec(
        &self,
        nonce: &[u8],
        associated_data: &[u8],
        data: &mut Vec<u8>,
    ) -> Result<(), Error> {
        let tag = self.seal(nonce, associated_data, data.into())?;
        if data.capacity() - data.len() < self.tag_len() {
            // The vector may move, and all of it is ciphertext except what lies past its end.
            wipe_spare_capacity(data);
        }
        data.extend_from_slice(&tag[..self.tag_len()]);
        Ok(())
    }

    /// Undoes [`Aead::seal_vec`]. If the tag doesn't match, the data and the tag are zeroed.
    #[inline]
    fn open_vec(
        &self,
        nonce: &[u8],
        associated_data: &[u8],
        data: &mut Vec<u8>,
    ) -> Result<(), Error> {
        let len = data.len().checked_sub(self.tag_len());
        let (ciphertext, tag) = data.split_at_mut(len.ok_or(Error::Authentication)?);
        let (len, opened) = (
            ciphertext.len(),
            self.open(nonce, associated_data, ciphertext.into(), tag),
        );
        match opened {
            Ok(()) => data.truncate(len),
            Err(Error::Authentication) => tag.fill(0),
            Err(_) => {}
        }
        opened
    }
}
