//! Authenticated encryption of many packets.

use alloc::vec::Vec;
use core::fmt;

use crate::aead::{Direction, check_tag, checked_nonce};
use crate::buffer::Io;
use crate::wipe::wipe;
use crate::{Aead, Buffer, Error, partial};

/// A cipher that has batch calls: [`AesGcm`](crate::AesGcm) or [`ChaCha20Poly1305`](crate::ChaCha20Poly1305).
pub trait BatchAead: Aead + Packets {}

impl<K: Aead + Packets> BatchAead for K {}

#[allow(unreachable_pub, reason = "it bounds a public trait")]
pub trait Packets: Sized {
    const LONGEST: u64;

    /// Encrypts each job, and gives it its tag. There is at least one, and all have one backend.
    fn seal_all(jobs: &mut [SealJob<'_, Self>]);

    /// Decrypts each job, and adds the right tag to the one that it has.
    fn open_all(jobs: &mut [OpenJob<'_, Self>]);
}

/// One packet of a batch: a [`SealJob`] or an [`OpenJob`].
pub struct AeadJob<'a, K, const SEAL: bool> {
    pub(crate) key: &'a K,
    /// Little-endian.
    pub(crate) nonce: u128,
    pub(crate) associated_data: &'a [u8],
    pub(crate) data: Io<'a>,
    /// Zeros to seal, or the tag that came with the packet.
    pub(crate) tag: [u8; 16],
}

/// One packet for [`seal`], which has an example.
pub type SealJob<'a, K> = AeadJob<'a, K, true>;

/// One packet for [`open`]. [`seal`] has an example.
pub type OpenJob<'a, K> = AeadJob<'a, K, false>;

impl<'a, K: BatchAead, const SEAL: bool> AeadJob<'a, K, SEAL> {
    pub(crate) const DIRECTION: Direction = if SEAL {
        Direction::Encrypt
    } else {
        Direction::Decrypt
    };

    #[inline]
    fn checked(
        key: &'a K,
        nonce: &[u8],
        associated_data: &'a [u8],
        data: Buffer<'a>,
        tag: [u8; 16],
    ) -> Result<Self, Error> {
        let (nonce, data) = (partial::read(checked_nonce::<12>(nonce)?), data.into_io());
        if data.len() as u64 > K::LONGEST {
            let maximum = K::LONGEST;
            return Err(Error::TooLong { maximum });
        }
        Ok(Self {
            key,
            nonce,
            associated_data,
            data,
            tag,
        })
    }

    #[inline]
    fn is_like(&self, other: &Self) -> bool {
        self.key.backend() == other.key.backend()
    }

    #[inline(always)]
    pub(crate) fn add_tag(&mut self, tag: [u8; 16]) {
        let sum = u128::from_le_bytes(tag)
            ^ if SEAL {
                0
            } else {
                u128::from_le_bytes(self.tag)
            };
        self.tag = sum.to_le_bytes();
    }
}

impl<'a, K: BatchAead> SealJob<'a, K> {
    /// Checks the lengths, so that a bad job fails here and alone. The nonce has 12 bytes.
    ///
    /// **Never use a nonce twice with one key.**
    #[inline]
    pub fn new(
        key: &'a K,
        nonce: &[u8],
        associated_data: &'a [u8],
        data: impl Into<Buffer<'a>>,
    ) -> Result<Self, Error> {
        Self::checked(key, nonce, associated_data, data.into(), [0; 16])
    }

    /// The packet's tag, once the job has run.
    #[inline]
    pub fn tag(&self) -> &[u8] {
        &self.tag[..self.key.tag_len()]
    }
}

impl<'a, K: BatchAead> OpenJob<'a, K> {
    /// Checks the lengths, so that a bad job fails here and alone. The nonce has 12 bytes, and the tag as
    /// many as the key's.
    #[inline]
    pub fn new(
        key: &'a K,
        nonce: &[u8],
        associated_data: &'a [u8],
        data: impl Into<Buffer<'a>>,
        tag: &[u8],
    ) -> Result<Self, Error> {
        if tag.len() != key.tag_len() {
            let (actual, expected) = (tag.len(), "the length that the key was made for");
            return Err(Error::TagLength { actual, expected });
        }
        let tag = (tag.try_into()).unwrap_or_else(|_| partial::read(tag).to_le_bytes());
        Self::checked(key, nonce, associated_data, data.into(), tag)
    }

    #[inline]
    fn verdict(&mut self) -> Result<(), Error> {
        // The difference would give away the right tag.
        let difference = core::mem::replace(&mut self.tag, [0xff; 16]);
        check_tag([0; 16], &difference[..self.key.tag_len()])
            .inspect_err(|_| wipe(self.data.get_out()))
    }
}

impl<K: BatchAead, const SEAL: bool> fmt::Debug for AeadJob<'_, K, SEAL> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "AeadJob({} bytes under {:?})", self.data.len(), self.key)
    }
}

/// Does what [`Aead::seal`] does, for every job. The gain is greatest on short packets.
///
/// ```
/// use cyclesmith_crypto::AesGcm;
/// use cyclesmith_crypto::batch::{self, OpenJob, SealJob};
///
/// let (alice, bob) = (AesGcm::new(&[1; 16])?, AesGcm::new(&[2; 32])?);
/// let (mut short, mut long) = ([0; 64], [0; 1500]);
/// let mut jobs = [
///     SealJob::new(&alice, b"unique nonce", b"header", &mut short)?,
///     SealJob::new(&bob, b"unique nonce", b"header", &mut long)?,
/// ];
/// batch::seal(&mut jobs);
/// let tag = jobs[1].tag().to_vec();
///
/// let verdicts = batch::open(&mut [OpenJob::new(&bob, b"unique nonce", b"header", &mut long, &tag)?]);
/// assert_eq!((verdicts, long), (vec![Ok(())], [0; 1500]));
/// # Ok::<(), cyclesmith_crypto::Error>(())
/// ```
pub fn seal<K: BatchAead>(jobs: &mut [SealJob<'_, K>]) {
    jobs.chunk_by_mut(AeadJob::is_like).for_each(K::seal_all);
}

/// Does what [`Aead::open`] does, for every job, and returns their verdicts. A job whose tag is wrong fails
/// alone, and its output is zeroed.
///
/// [`seal`] has an example.
#[must_use = "a job that failed holds no plaintext"]
pub fn open<K: BatchAead>(jobs: &mut [OpenJob<'_, K>]) -> Vec<Result<(), Error>> {
    jobs.chunk_by_mut(AeadJob::is_like).for_each(K::open_all);
    jobs.iter_mut().map(OpenJob::verdict).collect()
}
