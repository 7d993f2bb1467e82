//! The list of block ciphers, and the way from each to its backends.

use alloc::sync::Arc;
use alloc::vec::Vec;

use super::kernel::BlockKernel;
use crate::backend::Ranking;
use crate::{Backend, Error, aes};

/// A block cipher. Where it has several key sizes, the key's length chooses.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Cipher {
    /// AES, with a key of 16, 24 or 32 bytes. Constant time.
    Aes,
}

impl Cipher {
    /// The bytes in a block.
    pub const fn block_len(self) -> usize {
        match self {
            Self::Aes => 16,
        }
    }

    /// The backends that can run it on this CPU, fastest first.
    pub fn backends(self) -> Vec<Backend> {
        self.ranking().available()
    }

    pub(super) fn ranking(self) -> Ranking {
        match self {
            Self::Aes => aes::RANKING,
        }
    }

    /// `backend` is one of [`Cipher::backends`].
    pub(super) fn expand(
        self,
        backend: Backend,
        key: &[u8],
    ) -> Result<Arc<dyn BlockKernel>, Error> {
        match self {
            Self::Aes => aes::block_kernel(backend, key),
        }
    }
}
