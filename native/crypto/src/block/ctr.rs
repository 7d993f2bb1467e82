//! Counter mode over a message that arrives in pieces.

use core::fmt;

use super::BlockCipher;
use super::kernel::MAX_BLOCK;
use crate::wipe::wipe;
use crate::{Buffer, Error};

/// Counter mode for a message in pieces of any lengths. Never use a key with the same counter
/// values twice.
///
/// ```
/// use cyclesmith_crypto::{BlockCipher, Cipher, Ctr};
///
/// let aes = BlockCipher::new(Cipher::Aes, &[1; 32])?;
/// let mut data = *b"a message in two pieces";
/// let mut stream = Ctr::new(aes.clone(), &[0; 16])?;
/// stream.apply(&mut data[..5]);
/// stream.apply(&mut data[5..]);
/// aes.apply_ctr(&mut [0; 16], &mut data)?;
/// assert_eq!(&data, b"a message in two pieces");
/// # Ok::<(), cyclesmith_crypto::Error>(())
/// ```
#[derive(Clone)]
pub struct Ctr {
    cipher: BlockCipher,
    counter: [u8; MAX_BLOCK],
    keystream: [u8; MAX_BLOCK],
    /// Bytes at the end of the keystream block that no data has used yet.
    unused: usize,
}

impl Ctr {
    /// Starts at the counter block `iv`.
    pub fn new(cipher: BlockCipher, iv: &[u8]) -> Result<Self, Error> {
        cipher.check_iv(iv)?;
        let mut counter = [0; MAX_BLOCK];
        counter[..iv.len()].copy_from_slice(iv);
        Ok(Self {
            cipher,
            counter,
            keystream: [0; MAX_BLOCK],
            unused: 0,
        })
    }

    /// Encrypts or decrypts the next piece.
    pub fn apply<'a>(&mut self, data: impl Into<Buffer<'a>>) {
        let data = data.into().into_io();
        let block = self.cipher.cipher().block_len();
        let counter = &mut self.counter[..block];

        let head_len = self.unused.min(data.len());
        let (mut head, data) = data.split_at(head_len);
        head.xor_in2out(&self.keystream[block - self.unused..][..head_len]);
        self.unused -= head_len;

        let whole = data.len() - self.cipher.past_last_block(data.len());
        let (blocks, mut tail) = data.split_at(whole);
        self.cipher.kernel.apply_ctr(counter, blocks);
        if !tail.is_empty() {
            self.keystream = self.cipher.keystream_block(counter);
            tail.xor_in2out(&self.keystream[..tail.len()]);
            self.unused = block - tail.len();
        }
    }

    /// For a 16-byte block: the next counter, and the unused bytes of the block before it.
    #[cfg(feature = "rustcrypto-traits")]
    pub(crate) fn place(&self) -> (u128, u8) {
        (u128::from_be_bytes(self.counter), self.unused as u8)
    }

    /// For a 16-byte block: goes on from `skipped` bytes into the block of `counter`.
    #[cfg(feature = "rustcrypto-traits")]
    pub(crate) fn move_to(&mut self, counter: u128, skipped: u8) {
        (self.counter, self.unused) = (counter.to_be_bytes(), 0);
        if skipped > 0 {
            self.keystream = self.cipher.keystream_block(&mut self.counter);
            self.unused = MAX_BLOCK - usize::from(skipped);
        }
    }
}

impl Drop for Ctr {
    fn drop(&mut self) {
        wipe(&mut self.keystream);
    }
}

impl fmt::Debug for Ctr {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Ctr({:?})", self.cipher)
    }
}
