//! A Merkle-Damgård hash between whole blocks, for callers that keep the rest of the message themselves.

use super::chain::{Chain, Words};
use super::chain_hasher::ChainHasher;
use super::{Hash, HashOutput};

#[derive(Clone)]
pub(crate) struct Midstate {
    pub(super) chain: Chain,
    /// The bytes so far, which are whole blocks.
    pub(super) total: u64,
}

impl Midstate {
    #[inline]
    pub(crate) fn new(hash: Hash) -> Self {
        let chain = Chain::new(hash, hash.ranking().best());
        Self { chain, total: 0 }
    }

    /// The state after a hasher's last whole block. [`ChainHasher::pending`] has the rest.
    pub(crate) fn of(hasher: &ChainHasher) -> Self {
        Self {
            chain: hasher.chain.clone(),
            total: hasher.total - hasher.pending().len() as u64,
        }
    }

    #[inline]
    pub(crate) fn into_hasher(self) -> ChainHasher {
        ChainHasher::resume(self.chain, self.total)
    }

    /// Undoes [`Midstate::of`].
    pub(crate) fn joined(self, pending: &[u8]) -> ChainHasher {
        let mut hasher = self.into_hasher();
        hasher.update(pending);
        hasher
    }

    #[inline]
    pub(crate) fn compress(&mut self, blocks: &[u8]) {
        self.total = self.total.wrapping_add(blocks.len() as u64);
        self.chain.compress(blocks);
    }

    /// The digest of the message that ends with `rest`.
    #[inline]
    pub(crate) fn finish(&self, rest: &[u8]) -> HashOutput {
        self.chain.clone().finish(self.total, rest)
    }

    /// Fills `saved` with the chaining words and then the count of blocks, which is as long as two
    /// words. All are little-endian.
    pub(crate) fn save(&self, saved: &mut [u8]) {
        let block = self.chain.hash.chain_block_len();
        let (slots, count) = saved.split_at_mut(saved.len() - block / 8);
        match &self.chain.words {
            Words::Narrow(words) => (slots.as_chunks_mut().0.iter_mut().zip(words))
                .for_each(|(slot, word)| *slot = word.to_le_bytes()),
            Words::Wide(words) => (slots.as_chunks_mut().0.iter_mut().zip(words))
                .for_each(|(slot, word)| *slot = word.to_le_bytes()),
        }
        let blocks = u128::from(self.total / block as u64);
        count.copy_from_slice(&blocks.to_le_bytes()[..block / 8]);
    }

    /// Undoes [`Midstate::save`], unless the count is of 2^64 bytes or more.
    pub(crate) fn restore(hash: Hash, saved: &[u8]) -> Option<Self> {
        let (mut state, block) = (Self::new(hash), hash.chain_block_len());
        let (slots, count) = saved.split_at(saved.len() - block / 8);
        match &mut state.chain.words {
            Words::Narrow(words) => (words.iter_mut().zip(slots.as_chunks().0))
                .for_each(|(word, slot)| *word = u32::from_le_bytes(*slot)),
            Words::Wide(words) => (words.iter_mut().zip(slots.as_chunks().0))
                .for_each(|(word, slot)| *word = u64::from_le_bytes(*slot)),
        }
        let mut blocks = [0; 16];
        blocks[..count.len()].copy_from_slice(count);
        let blocks = u64::try_from(u128::from_le_bytes(blocks)).ok()?;
        state.total = blocks.checked_mul(block as u64)?;
        Some(state)
    }
}
