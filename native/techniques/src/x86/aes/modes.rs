//! The modes with `N` blocks in flight. Lengths are whole batches.

use std::arch::x86_64::*;
use std::array::from_fn;

use super::rounds::{Block, RoundKeys, counters, pin, reverse_bytes, to_bytes, vector, xor};
use crate::experiment::Lack;
use crate::x86::unroll;

pub(super) struct Keys {
    forward: RoundKeys<true>,
    inverse: RoundKeys<false>,
    tweak: RoundKeys<true>,
    iv: Block,
}

impl Keys {
    pub(super) fn new(key: Block, tweak_key: Block, iv: Block) -> Result<Self, Lack> {
        let forward = RoundKeys::new(key)?;
        Ok(Self {
            forward,
            inverse: forward.inverse(),
            tweak: RoundKeys::new(tweak_key)?,
            iv,
        })
    }
}

#[inline(always)]
pub(crate) fn batches<const N: usize>(data: &mut [u8]) -> &mut [[Block; N]] {
    data.as_chunks_mut().0.as_chunks_mut().0
}

#[inline(always)]
fn load<const N: usize>(batch: &[Block; N]) -> [__m128i; N] {
    from_fn(|index| vector(batch[index]))
}

#[inline(always)]
fn store<const N: usize>(batch: &mut [Block; N], block: impl Fn(usize) -> __m128i) {
    for (index, bytes) in batch.iter_mut().enumerate() {
        *bytes = to_bytes(block(index));
    }
}

#[inline(always)]
pub(crate) fn apply_keystream<const N: usize>(batch: &mut [Block; N], keystream: [__m128i; N]) {
    for (bytes, keystream) in batch.iter_mut().zip(keystream) {
        *bytes = to_bytes(xor(vector(*bytes), keystream));
    }
}

#[target_feature(enable = "sse4.1,aes")]
pub(super) fn ecb<const N: usize>(keys: &Keys, data: &mut [u8]) {
    for batch in batches::<N>(data) {
        let blocks = keys.forward.apply(load(batch));
        store(batch, |index| blocks[index]);
    }
}

#[inline]
#[target_feature(enable = "sse4.1,aes")]
pub(crate) fn count<const N: usize>(keys: &RoundKeys<true>, counter: Block, data: &mut [u8]) {
    let mut number = reverse_bytes(vector(counter));
    for batch in batches::<N>(data) {
        apply_keystream(batch, keys.apply(counters(&mut number)));
    }
}

#[target_feature(enable = "sse4.1,aes")]
pub(super) fn ctr<const N: usize>(keys: &Keys, data: &mut [u8]) {
    count::<N>(&keys.forward, keys.iv, data);
}

/// The integer units double the tweak, which leaves the vector units to the rounds.
#[target_feature(enable = "sse4.1,aes")]
pub(super) fn xts<const N: usize>(keys: &Keys, data: &mut [u8]) {
    let [first] = keys.tweak.apply([vector(keys.iv)]);
    let mut next = u128::from_le_bytes(to_bytes(first));
    for batch in batches::<N>(data) {
        let (mut blocks, mut tweaks) = (load(batch), [first; N]);
        for (block, tweak) in blocks.iter_mut().zip(&mut tweaks) {
            *tweak = pin(vector(next.to_le_bytes()));
            *block = xor(*block, *tweak);
            next = (next << 1) ^ ((next as i128 >> 127) as u128 & 0x87);
        }
        let blocks = keys.forward.apply(blocks);
        store(batch, |index| xor(blocks[index], tweaks[index]));
    }
}

#[target_feature(enable = "sse4.1,aes")]
pub(super) fn decrypt_cbc<const N: usize>(keys: &Keys, data: &mut [u8]) {
    let mut previous = vector(keys.iv);
    for batch in batches::<N>(data) {
        let blocks = keys.inverse.apply(load(batch));
        for (bytes, block) in batch.iter_mut().zip(blocks) {
            let ciphertext = vector(std::mem::replace(bytes, to_bytes(xor(block, previous))));
            previous = ciphertext;
        }
    }
}

/// Encrypts a buffer of `LEN` blocks under each key, `N` buffers at a time.
#[target_feature(enable = "sse4.1,aes")]
pub(super) fn encrypt_cbc<const N: usize, const LEN: usize>(
    keys: &[RoundKeys<true>],
    iv: Block,
    data: &mut [u8],
) {
    let groups = batches::<LEN>(data).as_chunks_mut::<N>().0;
    for (buffers, keys) in groups.iter_mut().zip(keys.as_chunks::<N>().0) {
        let mut chains = [vector(iv); N];
        for index in 0..LEN {
            for (chain, buffer) in chains.iter_mut().zip(&*buffers) {
                *chain = xor(*chain, vector(buffer[index]));
            }
            // Hoisted out of the loop, so many keys would only be copied to the stack.
            let keys = std::hint::black_box(keys);
            unroll!(round in [0 1 2 3 4 5 6 7 8 9 10] {
                for (chain, keys) in chains.iter_mut().zip(keys) {
                    keys.round(round, std::slice::from_mut(chain));
                }
            });
            for (&chain, buffer) in chains.iter().zip(&mut *buffers) {
                buffer[index] = to_bytes(chain);
            }
        }
    }
}
