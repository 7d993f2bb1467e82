//! Block ciphers in ECB, CBC and CTR.

mod cipher;
mod ctr;
pub(crate) mod kernel;
pub(crate) mod padding;

use alloc::sync::Arc;
use core::any::Any;
use core::fmt;

pub use self::cipher::Cipher;
pub use self::ctr::Ctr;
use self::kernel::{BlockKernel, MAX_BLOCK};
use crate::buffer::Io;
use crate::wipe::wipe;
use crate::{Backend, Buffer, Error};

/// A block cipher with its key expanded. None of its modes authenticates: for new work use
/// [`AesGcm`](crate::AesGcm). Clones share the key, which is wiped when the last is dropped.
///
/// ```
/// use cyclesmith_crypto::{BlockCipher, Cipher};
///
/// let aes = BlockCipher::new(Cipher::Aes, &[0x2b; 16])?;
/// let mut data = *b"two blocks of sixteen bytes each";
/// aes.encrypt_cbc(&mut [9; 16], &mut data)?;
/// aes.decrypt_cbc(&mut [9; 16], &mut data)?;
/// assert_eq!(&data, b"two blocks of sixteen bytes each");
/// # Ok::<(), cyclesmith_crypto::Error>(())
/// ```
#[derive(Clone)]
pub struct BlockCipher {
    pub(crate) kernel: Arc<dyn BlockKernel>,
    cipher: Cipher,
    backend: Backend,
    key_len: usize,
}

impl BlockCipher {
    /// Expands `key` for the fastest backend of this CPU.
    pub fn new(cipher: Cipher, key: &[u8]) -> Result<Self, Error> {
        Self::with_backend(cipher, cipher.ranking().best(), key)
    }

    /// Expands `key` for one of [`Cipher::backends`].
    pub fn with_backend(cipher: Cipher, backend: Backend, key: &[u8]) -> Result<Self, Error> {
        cipher.ranking().check(backend)?;
        Ok(Self {
            kernel: cipher.expand(backend, key)?,
            cipher,
            backend,
            key_len: key.len(),
        })
    }

    /// The algorithm.
    pub fn cipher(&self) -> Cipher {
        self.cipher
    }

    /// The backend that does the work.
    pub fn backend(&self) -> Backend {
        self.backend
    }

    /// Encrypts whole blocks, each on its own.
    #[inline]
    pub fn encrypt_ecb<'a>(&self, data: impl Into<Buffer<'a>>) -> Result<(), Error> {
        self.kernel.encrypt_ecb(self.whole_blocks(data.into())?);
        Ok(())
    }

    /// Decrypts whole blocks, each on its own.
    #[inline]
    pub fn decrypt_ecb<'a>(&self, data: impl Into<Buffer<'a>>) -> Result<(), Error> {
        self.kernel.decrypt_ecb(self.whole_blocks(data.into())?);
        Ok(())
    }

    /// Encrypts whole blocks in a chain, and leaves in `iv` the value that continues it.
    #[inline]
    pub fn encrypt_cbc<'a>(&self, iv: &mut [u8], data: impl Into<Buffer<'a>>) -> Result<(), Error> {
        self.check_iv(iv)?;
        self.kernel.encrypt_cbc(iv, self.whole_blocks(data.into())?);
        Ok(())
    }

    /// Decrypts whole blocks in a chain, and leaves in `iv` the value that continues it.
    #[inline]
    pub fn decrypt_cbc<'a>(&self, iv: &mut [u8], data: impl Into<Buffer<'a>>) -> Result<(), Error> {
        self.check_iv(iv)?;
        self.kernel.decrypt_cbc(iv, self.whole_blocks(data.into())?);
        Ok(())
    }

    /// Encrypts or decrypts a message of any length in counter mode. The whole of `counter` counts,
    /// big-endian, as in OpenSSL; it is left at the first value not used. For a message that comes
    /// in pieces, use [`Ctr`].
    #[inline]
    pub fn apply_ctr<'a>(
        &self,
        counter: &mut [u8],
        data: impl Into<Buffer<'a>>,
    ) -> Result<(), Error> {
        self.check_iv(counter)?;
        let data = data.into().into_io();
        let whole = data.len() - self.past_last_block(data.len());
        let (blocks, mut tail) = data.split_at(whole);
        self.kernel.apply_ctr(counter, blocks);
        if !tail.is_empty() {
            let mut keystream = self.keystream_block(counter);
            tail.xor_in2out(&keystream[..tail.len()]);
            wipe(&mut keystream);
        }
        Ok(())
    }

    /// Whether both can share the lanes of one kernel.
    #[inline]
    pub(crate) fn is_like(&self, other: &Self) -> bool {
        (self.cipher, self.backend, self.key_len) == (other.cipher, other.backend, other.key_len)
    }

    /// The kernel, as the type that a batch's jobs are known to share.
    #[inline]
    pub(crate) fn kernel_as<K: BlockKernel>(&self) -> &K {
        let kernel: &dyn Any = &*self.kernel;
        kernel
            .downcast_ref()
            .expect("like keys have kernels of one type")
    }

    fn keystream_block(&self, counter: &mut [u8]) -> [u8; MAX_BLOCK] {
        let mut keystream = [0; MAX_BLOCK];
        let block = &mut keystream[..counter.len()];
        self.kernel.apply_ctr(counter, block.into());
        keystream
    }

    /// `len` modulo the block, which is a power of two.
    #[inline]
    fn past_last_block(&self, len: usize) -> usize {
        len & (self.cipher.block_len() - 1)
    }

    #[inline]
    pub(crate) fn check_iv(&self, iv: &[u8]) -> Result<(), Error> {
        let (actual, expected) = (iv.len(), self.cipher.block_len());
        if actual == expected {
            Ok(())
        } else {
            Err(Error::IvLength { actual, expected })
        }
    }

    #[inline]
    pub(crate) fn whole_blocks<'a>(&self, data: Buffer<'a>) -> Result<Io<'a>, Error> {
        let data = data.into_io();
        let (actual, block) = (data.len(), self.cipher.block_len());
        match self.past_last_block(actual) {
            0 => Ok(data),
            _ => Err(Error::PartialBlock { actual, block }),
        }
    }
}

impl fmt::Debug for BlockCipher {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "BlockCipher({:?} on {})", self.cipher, self.backend)
    }
}
