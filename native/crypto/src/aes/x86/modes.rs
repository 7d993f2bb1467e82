//! ECB, CBC and CTR.

use super::aesni::Xmm;
use super::lanes::{Lanes, Tier};
use super::parallel::{Mode, nth, step, walk, walk_deep};
use super::rounds::{RoundKeys, last_round};
use crate::aes::BLOCK;
use crate::buffer::Io;
use crate::cpu::Aesni;

/// This and the other entries take whole blocks, and the keys of their direction.
#[inline(always)]
pub(super) fn ecb<T: Tier, const ENCRYPT: bool>(tier: T, keys: &RoundKeys, data: Io<'_>) {
    tier.enable_on(
        data,
        #[inline(always)]
        move |data| {
            let mode = &mut Ecb::<ENCRYPT>(keys);
            // As two steps, three blocks are two chains in a row, which the CPU overlaps poorly.
            if data.len() == 3 * BLOCK {
                step::<Xmm, 3>(tier.aesni(), mode, data);
            } else {
                walk_deep::<T::Vector>(tier.cpu(), mode, data);
            }
        },
    );
}

#[inline(always)]
pub(super) fn encrypt_cbc<T: Tier>(tier: T, keys: &RoundKeys, iv: &mut [u8; BLOCK], data: Io<'_>) {
    let aesni = tier.aesni();
    tier.enable_on(
        data,
        #[inline(always)]
        move |data| chain(aesni, keys, Xmm::read(aesni, iv), data).write(iv),
    );
}

#[inline(always)]
pub(super) fn decrypt_cbc<T: Tier>(tier: T, keys: &RoundKeys, iv: &mut [u8; BLOCK], data: Io<'_>) {
    tier.enable_on(
        data,
        #[inline(always)]
        move |data| {
            let previous = Xmm::read(tier.aesni(), iv);
            let mut mode = CbcDecrypt { keys, previous };
            walk_deep::<T::Vector>(tier.cpu(), &mut mode, data);
            mode.previous.write(iv);
        },
    );
}

/// All 128 bits count. The counter is public.
#[inline(always)]
pub(super) fn ctr<T: Tier>(tier: T, keys: &RoundKeys, counter: &mut [u8; BLOCK], mut data: Io<'_>) {
    match data.len() / BLOCK < blocks_to_carry(counter) {
        true => ctr_in_32_bits(tier, keys, counter, &mut data),
        false => ctr_with_carries(tier, keys, counter, data.reborrow()),
    }
}

#[inline(always)]
fn blocks_to_carry(&[.., a, b, c, d]: &[u8; BLOCK]) -> usize {
    (1 << 32) - u32::from_be_bytes([a, b, c, d]) as usize
}

#[cold]
#[inline(never)]
fn ctr_with_carries<T: Tier>(
    tier: T,
    keys: &RoundKeys,
    counter: &mut [u8; BLOCK],
    mut data: Io<'_>,
) {
    while !data.is_empty() {
        let blocks = (data.len() / BLOCK).min(blocks_to_carry(counter));
        let next = u128::from_be_bytes(*counter).wrapping_add(blocks as u128);
        let (mut run, rest) = data.split_at(blocks * BLOCK);
        ctr_in_32_bits(tier, keys, counter, &mut run);
        (*counter, data) = (next.to_be_bytes(), rest);
    }
}

#[inline(always)]
fn ctr_in_32_bits<T: Tier>(
    tier: T,
    keys: &RoundKeys,
    counter: &mut [u8; BLOCK],
    data: &mut Io<'_>,
) {
    tier.enable_on(
        data,
        #[inline(always)]
        move |data| {
            let mut mode = Ctr {
                keys,
                counter: Xmm::read(tier.aesni(), counter),
                last_byte: counter[BLOCK - 1],
            };
            walk::<T::Vector>(tier.cpu(), &mut mode, data.reborrow());
            mode.counter.write(counter);
        },
    );
}

struct Ecb<'a, const ENCRYPT: bool>(&'a RoundKeys);

impl<const ENCRYPT: bool> Mode for Ecb<'_, ENCRYPT> {
    #[inline(always)]
    fn step<V: Lanes, const N: usize>(&mut self, cpu: V::Cpu, input: &[u8]) -> [V; N] {
        let keys = self.0.reloaded();
        let mut blocks = start::<V, ENCRYPT, N>(cpu, keys, input);
        let last = keys.last_key(cpu);
        for block in &mut blocks {
            *block = last_round::<V, ENCRYPT>(*block, last);
        }
        blocks
    }
}

/// `input` through all but the last round.
#[inline(always)]
fn start<V: Lanes, const ENCRYPT: bool, const N: usize>(
    cpu: V::Cpu,
    keys: &RoundKeys,
    input: &[u8],
) -> [V; N] {
    let mut blocks = [keys.first_key::<V>(cpu); N];
    for (index, block) in blocks.iter_mut().enumerate() {
        *block = *block ^ nth(cpu, input, index);
    }
    keys.middle_rounds::<V, ENCRYPT>(cpu, &mut blocks);
    blocks
}

struct CbcDecrypt<'a> {
    keys: &'a RoundKeys,
    previous: Xmm,
}

impl Mode for CbcDecrypt<'_> {
    #[inline(always)]
    fn step<V: Lanes, const N: usize>(&mut self, cpu: V::Cpu, input: &[u8]) -> [V; N] {
        let keys = self.keys.reloaded();
        let mut blocks = start::<V, false, N>(cpu, keys, input);
        let last: V = keys.last_key(cpu);
        for (index, block) in blocks.iter_mut().enumerate() {
            let previous = match index {
                0 => V::after(self.previous, V::read(cpu, input)),
                _ => V::read_preceding(cpu, input, index),
            };
            *block = block.decrypt_last_round(last ^ previous);
        }
        self.previous = Xmm::read(V::narrow(cpu), &input[N * V::BYTES - BLOCK..]);
        blocks
    }
}

/// Returns the last ciphertext block. The chain is only round instructions: the last round's key
/// carries the next block's plaintext and first key, which are taken out again off the chain.
#[inline(always)]
pub(super) fn chain(cpu: Aesni, keys: &RoundKeys, iv: Xmm, mut data: Io<'_>) -> Xmm {
    if data.is_empty() {
        return iv;
    }
    let (first, last): (Xmm, Xmm) = (keys.first_key(cpu), keys.last_key(cpu));
    let mut state = [iv ^ (first ^ Xmm::read(cpu, data.get_in())).pin()];
    while data.len() >= 2 * BLOCK {
        let (mut block, rest) = data.split_at(BLOCK);
        let next = (first ^ Xmm::read(cpu, rest.get_in())).pin();
        keys.reloaded().middle_rounds::<Xmm, true>(cpu, &mut state);
        state[0] = state[0].encrypt_last_round(last ^ next);
        (state[0] ^ next).write(block.get_out());
        data = rest;
    }
    keys.middle_rounds::<Xmm, true>(cpu, &mut state);
    let ciphertext = state[0].encrypt_last_round(last);
    ciphertext.write(data.get_out());
    ciphertext
}

/// Counter mode between two carries out of the counter's last 32 bits.
struct Ctr<'a> {
    keys: &'a RoundKeys,
    counter: Xmm,
    last_byte: u8,
}

impl Mode for Ctr<'_> {
    #[inline(always)]
    fn step<V: Lanes, const N: usize>(&mut self, cpu: V::Cpu, input: &[u8]) -> [V; N] {
        let count = (N * V::BLOCKS) as u8;
        let carries;
        (self.last_byte, carries) = self.last_byte.overflowing_add(count);
        let blocks = if carries {
            let mut number = self.counter.reverse_bytes();
            let blocks = count_from(cpu, &mut number);
            self.counter = number.reverse_bytes();
            blocks
        } else {
            // Only the last byte changes, so it can be added to where it stands.
            const ONE: u128 = 1 << 120;
            let mut blocks = [V::splat(cpu, self.counter); N];
            for (index, block) in blocks.iter_mut().enumerate() {
                *block = block.add_32(V::series(cpu, (index * V::BLOCKS) as u128 * ONE, ONE));
            }
            let stride = Xmm::new(V::narrow(cpu), u128::from(count) * ONE);
            self.counter = self.counter.add_32(stride);
            blocks
        };
        apply_keystream(cpu, self.keys.reloaded(), blocks, input)
    }
}

/// The counter blocks from `number`, which is a counter block with its bytes reversed. Steps it,
/// wrapping in 32 bits, with no branch on its value.
#[inline(always)]
pub(super) fn count_from<V: Lanes, const N: usize>(cpu: V::Cpu, number: &mut Xmm) -> [V; N] {
    let mut blocks = [V::splat(cpu, *number); N];
    for (index, block) in blocks.iter_mut().enumerate() {
        let offsets = V::series(cpu, (index * V::BLOCKS) as u128, 1);
        *block = block.add_32(offsets).reverse_bytes();
    }
    *number = number.add_32(Xmm::new(V::narrow(cpu), (N * V::BLOCKS) as u128));
    blocks
}

/// `input` XOR the encryption of `counters`.
#[inline(always)]
pub(super) fn apply_keystream<V: Lanes, const N: usize>(
    cpu: V::Cpu,
    keys: &RoundKeys,
    mut counters: [V; N],
    input: &[u8],
) -> [V; N] {
    whiten(cpu, keys, &mut counters);
    keys.middle_rounds::<V, true>(cpu, &mut counters);
    finish_keystream(cpu, keys, counters, input)
}

#[inline(always)]
pub(super) fn whiten<V: Lanes>(cpu: V::Cpu, keys: &RoundKeys, blocks: &mut [V]) {
    let first = keys.first_key(cpu);
    for block in blocks {
        *block = *block ^ first;
    }
}

/// The last round, with `input` folded into its key.
#[inline(always)]
pub(super) fn finish_keystream<V: Lanes, const N: usize>(
    cpu: V::Cpu,
    keys: &RoundKeys,
    mut blocks: [V; N],
    input: &[u8],
) -> [V; N] {
    let last: V = keys.last_key(cpu);
    for (index, block) in blocks.iter_mut().enumerate() {
        *block = block.encrypt_last_round(last ^ nth(cpu, input, index));
    }
    blocks
}
