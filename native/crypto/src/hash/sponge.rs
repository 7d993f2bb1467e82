//! The sponge construction (FIPS 202, section 4). A message is added straight to the state, so there is
//! no buffer.

use super::keccak::{self, STATE_LEN};
use super::{Hash, HashOutput};
use crate::Backend;
use crate::block::kernel::xor;
use crate::wipe::wipe;

/// The bytes of each block, when the capacity is twice `strength` bytes.
pub(super) const fn rate(strength: usize) -> usize {
    STATE_LEN - 2 * strength
}

/// The bits that end a message and tell SHA-3 from SHAKE, with the first bit of the padding.
#[derive(Clone, Copy)]
pub(super) enum Suffix {
    Sha3 = 0x06,
    Shake = 0x1f,
}

/// It absorbs, is padded once, and is then squeezed. Wiped on drop.
#[derive(Clone)]
pub(super) struct Sponge {
    state: [u8; STATE_LEN],
    rate: usize,
    /// The bytes of the current block that have been absorbed or squeezed.
    used: usize,
    /// One of [`keccak::RANKING`](super::keccak::RANKING).
    pub(super) backend: Backend,
}

impl Sponge {
    pub(super) fn new(rate: usize, backend: Backend) -> Self {
        Self {
            state: [0; STATE_LEN],
            rate,
            used: 0,
            backend,
        }
    }

    pub(super) fn absorb(&mut self, mut data: &[u8]) {
        while !data.is_empty() {
            let head;
            if self.used == 0 && data.len() >= self.rate {
                (head, data) = data.split_at(data.len() / self.rate * self.rate);
                keccak::absorb(self.backend, &mut self.state, self.rate, head);
                continue;
            }
            (head, data) = data.split_at(data.len().min(self.rate - self.used));
            xor(&mut self.state[self.used..], head);
            self.used += head.len();
            if self.used == self.rate {
                self.next_block();
            }
        }
    }

    pub(super) fn pad(&mut self, suffix: Suffix) {
        self.state[self.used] ^= suffix as u8;
        self.state[self.rate - 1] ^= 0x80;
        self.next_block();
    }

    pub(super) fn squeeze(&mut self, mut output: &mut [u8]) {
        while !output.is_empty() {
            if self.used == self.rate {
                self.next_block();
            }
            let head;
            (head, output) = output.split_at_mut(output.len().min(self.rate - self.used));
            head.copy_from_slice(&self.state[self.used..][..head.len()]);
            self.used += head.len();
        }
    }

    fn next_block(&mut self) {
        keccak::permute(self.backend, &mut self.state);
        self.used = 0;
    }
}

impl Drop for Sponge {
    fn drop(&mut self) {
        wipe(&mut self.state);
    }
}

/// A SHA-3 hash in mid-message.
#[derive(Clone)]
pub(super) struct Sha3 {
    pub(super) hash: Hash,
    pub(super) sponge: Sponge,
}

// What is kept out of line here would otherwise enlarge the frames of the Merkle-Damgård hashes.
impl Sha3 {
    pub(super) fn new(hash: Hash, backend: Backend) -> Self {
        let sponge = Sponge::new(hash.block_len(), backend);
        Self { hash, sponge }
    }

    #[inline(never)]
    pub(super) fn digest(hash: Hash, backend: Backend, data: &[u8]) -> HashOutput {
        Self::new(hash, backend).end(data)
    }

    /// The digest of the message that goes on with `rest`.
    #[inline(never)]
    pub(super) fn digest_with(&self, rest: &[u8]) -> HashOutput {
        self.clone().end(rest)
    }

    /// As [`Sha3::digest_with`], for a hash that is dropped next.
    pub(super) fn end(&mut self, rest: &[u8]) -> HashOutput {
        let (mut output, len) = (HashOutput::EMPTY, self.hash.output_len());
        self.sponge.absorb(rest);
        self.sponge.pad(Suffix::Sha3);
        self.sponge.squeeze(&mut output.bytes[..len]);
        output.len = len as u8;
        output
    }

    /// The bytes absorbed since the last whole block, and the state.
    pub(super) fn save(&self) -> (u64, &[u8]) {
        (self.sponge.used as u64, &self.sponge.state)
    }

    pub(super) fn restore(&mut self, used: u64, state: &[u8]) -> Option<()> {
        self.sponge.used = usize::try_from(used)
            .ok()
            .filter(|&used| used < self.sponge.rate)?;
        self.sponge.state = state.try_into().ok()?;
        Some(())
    }
}
