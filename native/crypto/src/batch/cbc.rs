//! CBC encryption of many messages.

use core::cmp::Reverse;
use core::fmt;

use super::for_each_group;
use crate::block::kernel::MAX_BLOCK;
use crate::buffer::Io;
use crate::{BlockCipher, Buffer, Error};

/// One message for [`encrypt_cbc`].
///
/// [`encrypt_cbc`] has an example.
pub struct CbcJob<'a> {
    pub(crate) key: &'a BlockCipher,
    /// The IV is at the start.
    pub(crate) iv: [u8; MAX_BLOCK],
    pub(crate) data: Io<'a>,
}

impl<'a> CbcJob<'a> {
    /// Checks the lengths, so that a bad job fails here and alone: `iv` is one block, and `data` is
    /// whole blocks.
    #[inline]
    pub fn new(
        key: &'a BlockCipher,
        iv: &[u8],
        data: impl Into<Buffer<'a>>,
    ) -> Result<Self, Error> {
        key.check_iv(iv)?;
        let data = key.whole_blocks(data.into())?;
        // As two words, which makes neither a call nor a stall. A short block is there twice.
        let word = |bytes: Option<&[u8; 8]>| {
            u128::from(bytes.map_or(0, |bytes| u64::from_le_bytes(*bytes)))
        };
        let iv = (word(iv.first_chunk()) | word(iv.last_chunk()) << 64).to_le_bytes();
        Ok(Self { key, iv, data })
    }

    /// The IV; once the job has run, the value that continues its chain.
    #[inline]
    pub fn iv(&self) -> &[u8] {
        &self.iv[..self.key.cipher().block_len()]
    }

    /// Runs it on the one-message kernel.
    pub(crate) fn run_alone(&mut self) {
        let iv = &mut self.iv[..self.key.cipher().block_len()];
        self.key.kernel.encrypt_cbc(iv, self.data.reborrow());
    }
}

impl fmt::Debug for CbcJob<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "CbcJob({} bytes under {:?})", self.data.len(), self.key)
    }
}

/// Does what [`BlockCipher::encrypt_cbc`] does, for every job. The jobs may mix ciphers and key
/// sizes. Decryption has no batch call, since one message already fills the core.
///
/// ```
/// use cyclesmith_crypto::batch::{self, CbcJob};
/// use cyclesmith_crypto::{BlockCipher, Cipher};
///
/// let alice = BlockCipher::new(Cipher::Aes, &[1; 16])?;
/// let bob = BlockCipher::new(Cipher::Aes, &[2; 16])?;
/// let (mut short, mut long) = ([0; 64], [0; 1504]);
/// batch::encrypt_cbc(&mut [
///     CbcJob::new(&alice, &[3; 16], &mut short)?,
///     CbcJob::new(&bob, &[4; 16], &mut long)?,
/// ]);
/// bob.decrypt_cbc(&mut [4; 16], &mut long)?;
/// assert_eq!(long, [0; 1504]);
/// # Ok::<(), cyclesmith_crypto::Error>(())
/// ```
pub fn encrypt_cbc(jobs: &mut [CbcJob<'_>]) {
    if let [job] = jobs {
        return job.run_alone();
    }
    let mut pending = alloc::vec::Vec::with_capacity(jobs.len());
    pending.extend(jobs.iter_mut().filter(|job| !job.data.is_empty()));
    for_each_group(
        pending,
        |a, b| a.key.is_like(b.key),
        |group| {
            // The longest go first, so that the lanes end together.
            group.sort_unstable_by_key(|job| Reverse(job.data.len()));
            let kernel = &*group[0].key.kernel;
            kernel.encrypt_cbc_batch(group);
        },
    );
}
