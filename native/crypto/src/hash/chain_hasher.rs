//! Cuts a message that arrives in pieces into the blocks of a Merkle-Damgård hash.

use super::chain::{Chain, Words, pad};
use super::{HashOutput, MAX_BLOCK};
use crate::wipe::wipe;

#[derive(Clone)]
pub(crate) struct ChainHasher {
    pub(super) chain: Chain,
    /// The bytes after the last whole block, then zeros: room for the padding.
    buffer: [u8; 2 * MAX_BLOCK],
    pub(super) total: u64,
}

impl ChainHasher {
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

    pub(crate) fn update(&mut self, mut data: &[u8]) {
        let (block, held) = (self.chain.hash.chain_block_len(), self.held());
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

    /// The digest, for a hasher that is dropped next.
    pub(crate) fn end(&mut self) -> HashOutput {
        let held = self.held();
        (self.chain).compress(pad(self.chain.hash, &mut self.buffer, held, self.total));
        self.chain.output()
    }

    /// The bytes after the last whole block.
    pub(crate) fn pending(&self) -> &[u8] {
        &self.buffer[..self.held()]
    }

    pub(super) fn words(&self) -> [u64; 8] {
        match self.chain.words {
            Words::Narrow(words) => words.map(u64::from),
            Words::Wide(words) => words,
        }
    }

    /// Sets a new hasher to a saved state, unless `pending` doesn't fit `total`.
    pub(super) fn restore(&mut self, words: [u64; 8], total: u64, pending: &[u8]) -> Option<()> {
        self.total = total;
        (pending.len() == self.held()).then_some(())?;
        self.buffer[..pending.len()].copy_from_slice(pending);
        match &mut self.chain.words {
            Words::Narrow(narrow) => *narrow = words.map(|word| word as u32),
            Words::Wide(wide) => *wide = words,
        }
        Some(())
    }

    #[inline]
    fn held(&self) -> usize {
        self.total as usize & (self.chain.hash.chain_block_len() - 1)
    }
}

impl Drop for ChainHasher {
    #[inline]
    fn drop(&mut self) {
        wipe(&mut self.buffer[..MAX_BLOCK]);
    }
}
