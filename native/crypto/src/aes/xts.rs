//! XTS (IEEE 1619), with ciphertext stealing.

use alloc::sync::Arc;
use core::fmt;
use core::panic::RefUnwindSafe;

use super::{BLOCK, Direction, RANKING, xts_kernel};
use crate::buffer::Io;
use crate::scrub::{Depth, scrubbed};
use crate::verdict::are_equal;
use crate::wipe::wipe;
use crate::{Backend, Buffer, Error};

/// A data key and a tweak key on one backend. Implementations wipe them on drop.
pub(crate) trait XtsKernel: Send + Sync + RefUnwindSafe {
    /// Runs whole blocks, and leaves the next block's tweak in `tweak`. That starts as a data unit's
    /// plain tweak if `fresh`, and otherwise as an earlier call left it.
    fn run(&self, direction: Direction, fresh: bool, tweak: &mut [u8; BLOCK], data: Io<'_>);
}

/// Multiplies a tweak by x.
pub(super) fn double(tweak: [u8; BLOCK]) -> [u8; BLOCK] {
    let tweak = u128::from_le_bytes(tweak);
    let overflow = (tweak as i128 >> 127) as u128;
    (tweak << 1 ^ overflow & 0x87).to_le_bytes()
}

/// AES-XTS, for disk sectors. It does not authenticate. Constant time; its backends are those of
/// [`Cipher::Aes`](crate::Cipher::Aes).
///
/// ```
/// use cyclesmith_crypto::AesXts;
///
/// let xts = AesXts::new(&[[1; 16], [2; 16]].concat())?;
/// let (mut sector, number) = ([0; 512], 77u128);
/// xts.encrypt(&number.to_le_bytes(), &mut sector)?;
/// xts.decrypt(&number.to_le_bytes(), &mut sector)?;
/// assert_eq!(sector, [0; 512]);
/// # Ok::<(), cyclesmith_crypto::Error>(())
/// ```
#[derive(Clone)]
pub struct AesXts {
    kernel: Arc<dyn XtsKernel>,
    equal_halves: bool,
    backend: Backend,
}

impl AesXts {
    /// The most bytes in one data unit: the standard's 2^20 blocks.
    pub const MAX_LEN: usize = BLOCK << 20;

    /// Takes the data key followed by the tweak key: 32, 48 or 64 bytes in all. Equal halves can
    /// decrypt old data but not encrypt.
    pub fn new(key: &[u8]) -> Result<Self, Error> {
        Self::with_backend(RANKING.best(), key)
    }

    /// As [`AesXts::new`], on the given backend.
    pub fn with_backend(backend: Backend, key: &[u8]) -> Result<Self, Error> {
        if !matches!(key.len(), 32 | 48 | 64) {
            return Err(Error::KeyLength {
                actual: key.len(),
                expected: "32, 48 or 64",
            });
        }
        let (data_key, tweak_key) = key.split_at(key.len() / 2);
        Ok(Self {
            kernel: xts_kernel(backend, data_key, tweak_key)?,
            equal_halves: scrubbed(Depth::AES_KEY, || are_equal(data_key, tweak_key)),
            backend,
        })
    }

    /// The backend that does the work.
    pub fn backend(&self) -> Backend {
        self.backend
    }

    /// Encrypts one data unit of 16 to [`AesXts::MAX_LEN`] bytes.
    #[inline]
    pub fn encrypt<'a>(&self, tweak: &[u8; 16], data: impl Into<Buffer<'a>>) -> Result<(), Error> {
        if self.equal_halves {
            return Err(Error::EqualKeyHalves);
        }
        self.run(Direction::Encrypt, tweak, data.into().into_io())
    }

    /// Decrypts one data unit of 16 to [`AesXts::MAX_LEN`] bytes.
    #[inline]
    pub fn decrypt<'a>(&self, tweak: &[u8; 16], data: impl Into<Buffer<'a>>) -> Result<(), Error> {
        self.run(Direction::Decrypt, tweak, data.into().into_io())
    }

    #[inline(always)]
    fn run(&self, direction: Direction, tweak: &[u8; BLOCK], data: Io<'_>) -> Result<(), Error> {
        let len = data.len();
        check_unit_len(len)?;
        let mut tweak = *tweak;

        if len.is_multiple_of(BLOCK) {
            self.kernel.run(direction, true, &mut tweak, data);
        } else {
            let (body, end) = data.split_at(len - len % BLOCK - BLOCK);
            self.kernel.run(direction, true, &mut tweak, body);
            self.steal(direction, tweak, end.into_out_with_copied_in());
        }
        wipe(&mut tweak);
        Ok(())
    }

    /// Runs the last whole block and the part of a block after it.
    fn steal(&self, direction: Direction, tweak: [u8; BLOCK], end: &mut [u8]) {
        let mut tweaks = match direction {
            Direction::Encrypt => [tweak, double(tweak)],
            Direction::Decrypt => [double(tweak), tweak],
        };
        let (block, part) = end.split_at_mut(BLOCK);
        self.kernel
            .run(direction, false, &mut tweaks[0], block.into());
        block[..part.len()].swap_with_slice(part);
        self.kernel
            .run(direction, false, &mut tweaks[1], block.into());
        wipe(&mut tweaks);
    }
}

#[inline(always)]
pub(super) fn check_unit_len(len: usize) -> Result<(), Error> {
    match len {
        ..BLOCK => Err(Error::TooShort {
            actual: len,
            minimum: BLOCK,
        }),
        BLOCK..=AesXts::MAX_LEN => Ok(()),
        _ => Err(Error::TooLong {
            maximum: AesXts::MAX_LEN as u64,
        }),
    }
}

impl fmt::Debug for AesXts {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "AesXts(on {})", self.backend)
    }
}
