//! The list of block ciphers, and the way from each to its backends.

use alloc::sync::Arc;
use alloc::vec::Vec;

use super::kernel::BlockKernel;
use crate::backend::Ranking;
use crate::{Backend, Error, aes};

/// A block cipher. Where it has several key sizes, the key's length chooses.
///
/// ```
/// use cyclesmith_crypto::{BlockCipher, Cipher};
///
/// let mut block = vec![0; Cipher::Aes.block_len()];
/// BlockCipher::new(Cipher::Aes, &[0; 16])?.encrypt_ecb(&mut block)?;
/// assert_eq!(block[..4], [0x66, 0xe9, 0x4b, 0xd4]);
/// # Ok::<(), cyclesmith_crypto::Error>(())
/// ```
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Cipher {
    /// AES, with a key of 16, 24 or 32 bytes. Constant time.
    Aes,
    /// DES, with a key of 8 bytes, whose parity bits are ignored. Not constant time.
    #[cfg(feature = "legacy")]
    Des,
    /// Triple DES (EDE), with two keys (16 bytes) or three (24). Not constant time.
    #[cfg(feature = "legacy")]
    TripleDes,
    /// Blowfish, with a key of 1 to 72 bytes. Not constant time.
    #[cfg(feature = "legacy")]
    Blowfish,
    /// IDEA, with a key of 16 bytes.
    #[cfg(feature = "legacy")]
    Idea,
    /// MARS, with a key of 16 to 56 bytes in steps of 4. Not constant time.
    #[cfg(feature = "legacy")]
    Mars,
    /// RC5 on 32-bit words, with a key of 1 to 255 bytes.
    #[cfg(feature = "legacy")]
    Rc5 {
        /// From 1 to 255; [`Cipher::RC5`] has the usual 12.
        rounds: u8,
    },
    /// RC6, with a key of 1 to 255 bytes.
    #[cfg(feature = "legacy")]
    Rc6 {
        /// From 1 to 255; [`Cipher::RC6`] has the standard 20.
        rounds: u8,
    },
    /// Twofish, with a key of 16, 24 or 32 bytes. Not constant time.
    #[cfg(feature = "legacy")]
    Twofish,
    /// Serpent, with a key of 16 to 32 bytes, in NESSIE's byte order.
    #[cfg(feature = "legacy")]
    Serpent,
}

impl Cipher {
    /// RC5 with 12 rounds, as in OpenSSL.
    #[cfg(feature = "legacy")]
    pub const RC5: Self = Self::Rc5 { rounds: 12 };

    /// RC6 with 20 rounds.
    #[cfg(feature = "legacy")]
    pub const RC6: Self = Self::Rc6 { rounds: 20 };

    /// The bytes in a block.
    #[inline]
    pub const fn block_len(self) -> usize {
        #[cfg(feature = "legacy")]
        if let Some(legacy) = crate::legacy::described(self) {
            return legacy.block_len;
        }
        16
    }

    /// The backends that can run it on this CPU, fastest first.
    pub fn backends(self) -> Vec<Backend> {
        self.ranking().available()
    }

    pub(super) fn ranking(self) -> Ranking {
        #[cfg(feature = "legacy")]
        if let Some(legacy) = crate::legacy::described(self) {
            return legacy.ranking;
        }
        aes::RANKING
    }

    /// `backend` is one of [`Cipher::backends`].
    pub(super) fn expand(
        self,
        backend: Backend,
        key: &[u8],
    ) -> Result<Arc<dyn BlockKernel>, Error> {
        #[cfg(feature = "legacy")]
        if let Some(legacy) = crate::legacy::described(self) {
            return (legacy.kernel)(self, backend, key);
        }
        aes::block_kernel(backend, key)
    }
}
