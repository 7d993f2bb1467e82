//! What a GCM backend provides.

use core::panic::RefUnwindSafe;

use crate::AesGcm;
use crate::aes::{BLOCK, Direction, Key};
use crate::batch::{OpenJob, SealJob};
use crate::buffer::Io;

/// How far a message has got. Both blocks are in the standard's byte order.
#[derive(Clone, Copy, Default)]
pub(crate) struct Position {
    /// The next counter block.
    pub(crate) counter: [u8; BLOCK],
    pub(crate) hash: [u8; BLOCK],
}

impl Position {
    /// Returns the counter block and steps it. Only its last 32 bits count.
    pub(crate) fn take_counter(&mut self) -> [u8; BLOCK] {
        let value = u128::from_be_bytes(self.counter);
        let next = value >> 32 << 32 | u128::from((value as u32).wrapping_add(1));
        core::mem::replace(&mut self.counter, next.to_be_bytes())
    }
}

/// An expanded key on one backend. Implementations wipe it on drop.
pub(crate) trait GcmKernel: Send + Sync + RefUnwindSafe {
    /// Adds `data`, padded with zeros to whole blocks, to `hash`.
    fn absorb(&self, hash: &mut [u8; BLOCK], data: &[u8]);

    /// Adds one little-endian block to `hash`.
    fn absorb_block(&self, hash: &mut [u8; BLOCK], block: u128) {
        self.absorb(hash, &block.to_le_bytes());
    }

    fn encrypt_block(&self, block: [u8; BLOCK]) -> [u8; BLOCK];

    /// Takes another key where it lies, if it can.
    fn set_key(&mut self, _: Key<'_>) -> bool {
        false
    }

    /// Sets `position` to the start of a message, and `mask` to what its tag will be masked with.
    fn begin(&self, nonce: &[u8], position: &mut Position, mask: &mut [u8; BLOCK]) {
        (position.counter, position.hash) = (first_counter(self, nonce), [0; BLOCK]);
        self.next_keystream(position, mask);
    }

    /// Makes the keystream of the next counter block, and steps the counter.
    fn next_keystream(&self, position: &mut Position, keystream: &mut [u8; BLOCK]) {
        *keystream = self.encrypt_block(position.take_counter());
    }

    /// Adds the little-endian block `last`, if any, and the lengths to `hash`.
    fn close(&self, hash: &mut [u8; BLOCK], last: Option<u128>, lengths: u128) {
        for block in last.into_iter().chain([lengths.swap_bytes()]) {
            self.absorb_block(hash, block);
        }
    }

    /// Applies the keystream, and absorbs the ciphertext padded to whole blocks.
    fn crypt(&self, direction: Direction, position: &mut Position, data: Io<'_>);

    /// Runs a whole message, and returns its tag.
    fn message(&self, direction: Direction, nonce: &[u8], aad: &[u8], data: Io<'_>) -> [u8; BLOCK] {
        let lengths = lengths_block(aad.len() as u64, data.len() as u64);
        let mut position = Position {
            counter: first_counter(self, nonce),
            hash: [0; BLOCK],
        };
        let first = position.take_counter();
        self.absorb(&mut position.hash, aad);
        self.crypt(direction, &mut position, data);
        self.tag(first, position.hash, lengths)
    }

    /// Every job's kernel is of this one's type.
    fn seal_batch(&self, jobs: &mut [SealJob<'_, AesGcm>]) {
        jobs.iter_mut().for_each(SealJob::<AesGcm>::run_alone);
    }

    fn open_batch(&self, jobs: &mut [OpenJob<'_, AesGcm>]) {
        jobs.iter_mut().for_each(OpenJob::<AesGcm>::run_alone);
    }

    fn tag(&self, first_counter: [u8; BLOCK], mut hash: [u8; BLOCK], lengths: u128) -> [u8; BLOCK] {
        self.absorb(&mut hash, &lengths.to_be_bytes());
        crate::block::kernel::xor(&mut hash, &self.encrypt_block(first_counter));
        hash
    }
}

/// The standard's J0, which masks the tag.
pub(crate) fn first_counter(kernel: &(impl GcmKernel + ?Sized), nonce: &[u8]) -> [u8; BLOCK] {
    let mut counter = [0; BLOCK];
    if nonce.len() == 12 {
        counter[..12].copy_from_slice(nonce);
        counter[15] = 1;
    } else {
        let lengths = lengths_block(0, nonce.len() as u64);
        kernel.absorb(&mut counter, nonce);
        kernel.absorb(&mut counter, &lengths.to_be_bytes());
    }
    counter
}

/// The block that closes the hash, as a big-endian number.
#[inline(always)]
pub(crate) fn lengths_block(associated: u64, message: u64) -> u128 {
    u128::from(associated * 8) << 64 | u128::from(message * 8)
}
