//! Hashing a message that arrives in pieces.

use core::fmt;

use super::chain::{Chain, Words, pad};
use super::midstate::Midstate;
use super::{Hash, HashOutput, MAX_BLOCK};
use crate::wipe::wipe;
use crate::{Backend, Error};

/// Hashes a message in pieces. With `std` it is also an [`std::io::Write`].
///
/// ```
/// use cyclesmith_crypto::{Hash, Hasher};
///
/// let mut hasher = Hasher::new(Hash::Sha512);
/// hasher.update(b"a");
/// hasher.update(b"bc");
/// assert_eq!(hasher.finish(), Hash::Sha512.digest(b"abc"));
/// ```
#[derive(Clone)]
pub struct Hasher {
    chain: Chain,
    /// The bytes after the last whole block, then zeros: room for the padding.
    buffer: [u8; 2 * MAX_BLOCK],
    total: u64,
}

impl Hasher {
    /// Begins a message on the fastest backend of this CPU.
    #[inline]
    pub fn new(hash: Hash) -> Self {
        Self::resume(Chain::new(hash, hash.ranking().best()), 0)
    }

    /// Begins a message on one of [`Hash::backends`].
    pub fn with_backend(hash: Hash, backend: Backend) -> Result<Self, Error> {
        hash.ranking().check(backend)?;
        Ok(Self::resume(Chain::new(hash, backend), 0))
    }

    /// Goes on from `chain`, which has taken `total` bytes.
    #[inline]
    pub(super) fn resume(chain: Chain, total: u64) -> Self {
        let buffer = [0; 2 * MAX_BLOCK];
        Self {
            chain,
            buffer,
            total,
        }
    }

    /// Undoes [`Hasher::split`].
    pub(crate) fn joined(state: Midstate, rest: &[u8]) -> Self {
        let mut hasher = Self::resume(state.chain, state.total);
        hasher.update(rest);
        hasher
    }

    /// The state after the last whole block, and the bytes that follow it.
    pub(crate) fn split(&self) -> (Midstate, &[u8]) {
        let (chain, held) = (self.chain.clone(), self.held());
        let total = self.total - held as u64;
        (Midstate { chain, total }, &self.buffer[..held])
    }

    /// The algorithm.
    pub fn hash(&self) -> Hash {
        self.chain.hash
    }

    /// The backend that does the work.
    pub fn backend(&self) -> Backend {
        self.chain.backend
    }

    /// Adds the next piece.
    pub fn update(&mut self, mut data: &[u8]) {
        let (block, held) = (self.hash().block_len(), self.held());
        self.total = self.total.wrapping_add(data.len() as u64);
        if held > 0 {
            let head;
            (head, data) = data.split_at(data.len().min(block - held));
            self.buffer[held..][..head.len()].copy_from_slice(head);
            if held + head.len() < block {
                return;
            }
            self.chain.compress(&self.buffer[..block]);
            self.buffer[..MAX_BLOCK].fill(0);
        }
        let (blocks, tail) = data.split_at(data.len() & !(block - 1));
        self.buffer[..tail.len()].copy_from_slice(tail);
        if !blocks.is_empty() {
            self.chain.compress(blocks);
        }
    }

    /// Ends the message, and returns its digest.
    #[inline]
    pub fn finish(mut self) -> HashOutput {
        self.end()
    }

    fn end(&mut self) -> HashOutput {
        let held = self.held();
        (self.chain).compress(pad(self.chain.hash, &mut self.buffer, held, self.total));
        self.chain.output()
    }

    #[inline]
    fn held(&self) -> usize {
        self.total as usize & (self.hash().block_len() - 1)
    }
}

/// The middle of a message: the chaining words, the count of bytes so far, and those of them that
/// follow the last whole block. Whoever has these can extend the message, and forge a MAC made of it.
///
/// ```
/// use cyclesmith_crypto::{Hash, Hasher, hazmat};
///
/// let mut hasher = Hasher::new(Hash::Sha256);
/// hasher.update(&[7; 100]);
/// let (words, total, pending) = hazmat::save_hasher(&hasher);
/// let restored = hazmat::restore_hasher(Hash::Sha256, words, total, pending)?;
/// assert_eq!(restored.finish(), Hash::Sha256.digest(&[7; 100]));
/// # Ok::<(), cyclesmith_crypto::Error>(())
/// ```
pub fn save_hasher(hasher: &Hasher) -> ([u64; 8], u64, &[u8]) {
    let words = match hasher.chain.words {
        Words::Narrow(words) => words.map(u64::from),
        Words::Wide(words) => words,
    };
    (words, hasher.total, &hasher.buffer[..hasher.held()])
}

/// Goes on from what [`save_hasher`] returned for the same hash.
///
/// [`save_hasher`] has an example.
pub fn restore_hasher(
    hash: Hash,
    words: [u64; 8],
    total: u64,
    pending: &[u8],
) -> Result<Hasher, Error> {
    let mut hasher = Hasher::new(hash);
    hasher.total = total;
    if pending.len() != hasher.held() {
        return Err(Error::Parameter("the pending bytes don't fit the count"));
    }
    hasher.buffer[..pending.len()].copy_from_slice(pending);
    match &mut hasher.chain.words {
        Words::Narrow(narrow) => *narrow = words.map(|word| word as u32),
        Words::Wide(wide) => *wide = words,
    }
    Ok(hasher)
}

impl Drop for Hasher {
    #[inline]
    fn drop(&mut self) {
        wipe(&mut self.buffer[..MAX_BLOCK]);
    }
}

impl fmt::Debug for Hasher {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Hasher({:?} on {})", self.hash(), self.backend())
    }
}

#[cfg(feature = "std")]
impl std::io::Write for Hasher {
    fn write(&mut self, data: &[u8]) -> std::io::Result<usize> {
        self.update(data);
        Ok(data.len())
    }

    fn flush(&mut self) -> std::io::Result<()> {
        Ok(())
    }
}
