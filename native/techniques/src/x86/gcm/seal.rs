//! Whole messages, of whole batches. Each kernel returns the GHASH, which the caller masks.

use std::arch::x86_64::*;

use super::clmul::{Powers, Sum};
use super::tables::Tables;
use crate::x86::aes::modes::{apply_keystream, batches, count};
use crate::x86::aes::rounds::{Block, RoundKeys, counters, pin, reverse_bytes, vector};
use crate::x86::aes::tables::{self, Schedule};
use crate::x86::unroll;

/// What [`needs`](crate::experiment::needs) must find before a carry-less kernel is called.
pub(super) const CLMUL: &str = "sse4.1,avx,pclmulqdq";

pub(super) fn lengths(associated: usize, ciphertext: usize) -> Block {
    (((associated as u128) << 64 | ciphertext as u128) * 8).to_be_bytes()
}

pub(super) fn hash_by_tables<const BITS: usize>(
    tables: &Tables<BITS>,
    data: &[u8],
    lengths: Block,
) -> Block {
    let mut hash = [0; 16];
    for &block in data.as_chunks().0 {
        hash = tables.absorb(hash, block);
    }
    tables.absorb(hash, lengths)
}

#[target_feature(enable = "avx,pclmulqdq")]
pub(super) fn hash<const MULTIPLY: bool, const REDUCTION: u8, const N: usize>(
    powers: &Powers,
    data: &[u8],
    lengths: Block,
) -> Block {
    let zero = _mm_setzero_si128();
    let hash = Sum::<MULTIPLY, REDUCTION>::absorb::<N>(powers, zero, data.as_chunks().0);
    Sum::<MULTIPLY, REDUCTION>::finish(powers, hash, lengths)
}

/// Counter mode with no AES instruction.
pub(super) fn count_by_tables(schedule: &Schedule, counter: Block, data: &mut [u8]) {
    let first = u128::from_be_bytes(counter);
    for (number, block) in (first..).zip(data.as_chunks_mut().0) {
        let keystream = u128::from_le_bytes(tables::encrypt(schedule, number.to_be_bytes()));
        *block = (u128::from_le_bytes(*block) ^ keystream).to_le_bytes();
    }
}

/// Encrypts all of `data`, and then hashes it.
#[target_feature(enable = "avx,aes,pclmulqdq")]
pub(super) fn two_passes<const MULTIPLY: bool, const REDUCTION: u8, const N: usize>(
    keys: &RoundKeys<true>,
    powers: &Powers,
    counter: Block,
    data: &mut [u8],
) -> Block {
    count::<N>(keys, counter, data);
    hash::<MULTIPLY, REDUCTION, N>(powers, data, lengths(0, data.len()))
}

/// Hashes each batch between the rounds of the next: a block a round, and then the reduction.
#[target_feature(enable = "avx,aes,pclmulqdq")]
pub(super) fn interleaved<const MULTIPLY: bool, const REDUCTION: u8, const N: usize>(
    keys: &RoundKeys<true>,
    powers: &Powers,
    counter: Block,
    data: &mut [u8],
) -> Block {
    let lengths = lengths(0, data.len());
    let (mut number, mut hash) = (reverse_bytes(vector(counter)), _mm_setzero_si128());
    let (mut previous, rest) = batches::<N>(data).split_first_mut().expect("a batch");
    apply_keystream(previous, keys.apply(counters(&mut number)));
    for batch in rest {
        // Hoisted out of the loop, so many keys and powers would only be copied to the stack.
        let (keys, powers) = std::hint::black_box((keys, powers));
        let mut blocks = counters::<N>(&mut number);
        let mut sum = Sum::<MULTIPLY, REDUCTION>::term(powers, hash, previous, 0);
        unroll!(round in [0 1 2 3 4 5 6 7 8 9 10] {
            keys.round(round, &mut blocks);
            if (1..N).contains(&round) {
                sum.add(Sum::term(powers, hash, previous, round));
            } else if round == N {
                hash = pin(sum.reduce());
            }
        });
        apply_keystream(batch, blocks);
        previous = batch;
    }
    let hash = Sum::<MULTIPLY, REDUCTION>::absorb::<N>(powers, hash, previous);
    Sum::<MULTIPLY, REDUCTION>::finish(powers, hash, lengths)
}
