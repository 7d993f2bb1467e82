//! GCM's 32-bit counter. Nothing branches on its value, which is secret when the nonce is not 12
//! bytes long.

use super::aesni::Xmm;
use super::lanes::Lanes;
use super::modes::{apply_keystream, count_from, whiten};
use super::parallel::{DEPTH, Mode, nth, write_all};
use super::rounds::RoundKeys;
use crate::barrier::{flush, pin_word};
use crate::cpu::Aesni;
use crate::wipe::wipe;

pub(super) struct Counter<'a> {
    pub(super) keys: &'a RoundKeys,
    /// The next counter block, with its bytes reversed.
    pub(super) number: Xmm,
}

impl Mode for Counter<'_> {
    #[inline(always)]
    fn step<V: Lanes, const N: usize>(&mut self, cpu: V::Cpu, input: &[u8]) -> [V; N] {
        let counters = count_from(cpu, &mut self.number);
        apply_keystream(cpu, self.keys.reloaded(), counters, input)
    }
}

/// The next batch's counter blocks, with the first round key already added. GCM is bound by the
/// vector units, so the idle integer units rewrite each block's last word. They work a batch ahead,
/// because a vector load must wait for narrower stores to land. That pays only at two blocks a
/// vector: at one it measured slower, and at four they can't keep up, so there the vector units count.
#[repr(C, align(32))]
pub(super) struct CountersAhead<V: Lanes> {
    blocks: V::Batch,
    numbers: V,
    first: u32,
    next: u32,
    key_word: u32,
}

impl<V: Lanes> CountersAhead<V> {
    const BY_INTEGER_UNITS: bool = V::BLOCKS == 2;

    #[inline(always)]
    pub(super) fn new(cpu: V::Cpu, counter: &Counter<'_>) -> Self {
        let first = u128::from_le_bytes(counter.number.to_bytes()) as u32;
        let key = counter.keys.first_key::<Xmm>(V::narrow(cpu)).to_bytes();
        let mut ahead = Self {
            blocks: V::EMPTY_BATCH,
            numbers: V::splat(cpu, counter.number).add_32(V::series(cpu, 0, 1)),
            first,
            next: first,
            key_word: (u128::from_le_bytes(key) >> 96) as u32,
        };
        if Self::BY_INTEGER_UNITS {
            let mut blocks = count_from::<V, DEPTH>(cpu, &mut { counter.number });
            whiten(cpu, counter.keys, &mut blocks);
            write_all(blocks, ahead.blocks.as_mut().as_flattened_mut());
        }
        ahead
    }

    #[inline(always)]
    pub(super) fn take(&mut self, cpu: V::Cpu, keys: &RoundKeys) -> [V; DEPTH] {
        let mut vectors = [self.numbers; DEPTH];
        self.next = self.next.wrapping_add((DEPTH * V::BLOCKS) as u32);
        if !Self::BY_INTEGER_UNITS {
            for vector in &mut vectors {
                *vector = self.numbers.reverse_bytes();
                self.numbers = (self.numbers.add_32(V::series(cpu, V::BLOCKS as u128, 0))).pin();
            }
            whiten(cpu, keys, &mut vectors);
            return vectors;
        }
        for (index, vector) in vectors.iter_mut().enumerate() {
            *vector = nth(cpu, self.blocks.as_ref().as_flattened(), index);
        }
        for (index, block) in self.blocks.as_mut().iter_mut().enumerate() {
            let word = pin_word(self.next.wrapping_add(index as u32)).swap_bytes() ^ self.key_word;
            block[12..].copy_from_slice(&word.to_le_bytes());
        }
        flush(&mut self.blocks);
        vectors
    }

    /// Moves `counter` past the batches taken.
    #[inline(always)]
    pub(super) fn finish(&mut self, cpu: Aesni, counter: &mut Counter<'_>) {
        counter.number = counter
            .number
            .add_32(Xmm::new(cpu, self.next.wrapping_sub(self.first).into()));
        if Self::BY_INTEGER_UNITS {
            wipe(self.blocks.as_mut());
        }
    }
}
