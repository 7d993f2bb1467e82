//! SHA-256 and SHA-512 with scalar rounds, and several blocks' schedules at once in AVX2 (Gueron,
//! Indocrypt 2011, part V). The schedules are made during the first block's rounds.

use core::arch::x86_64::*;

use super::sha2_words::Word;
use crate::barrier::{flush, pin};
use crate::cpu::Avx2;

pub(super) fn compress<W: Word>(cpu: Avx2, state: &mut [W; 8], data: &[u8]) {
    // SAFETY: the token proves the features.
    unsafe {
        compress_blocks(
            cpu,
            state,
            &data[..data.len() / W::BLOCK_LEN * W::BLOCK_LEN],
        )
    }
}

#[target_feature(enable = "avx2,bmi1,bmi2")]
fn compress_blocks<W: Word>(cpu: Avx2, state: &mut [W; 8], data: &[u8]) {
    // A zero that the compiler can't see keeps both fills from becoming calls.
    let zero = pin(_mm256_setzero_si256());
    let mut pairs = [zero; 40];
    compress_groups(cpu, state, &mut pairs, data);
    pairs.fill(zero);
    flush(&mut pairs);
}

/// `pairs` takes the scheduled words plus their round constants, a vector for each two rounds. It is
/// the caller's, because aligning a frame here would cost a register that the rounds need.
#[inline(never)]
#[target_feature(enable = "avx2,bmi1,bmi2")]
fn compress_groups<W: Word>(cpu: Avx2, state: &mut [W; 8], pairs: &mut [__m256i; 40], data: &[u8]) {
    let pairs = &mut pairs[..W::CONSTANTS.len() / 2];
    for group in data.chunks(W::BLOCKS * W::BLOCK_LEN) {
        let mut working = Working::new(state);
        schedule_during_rounds(cpu, &mut working, pairs, group);
        let mut start = pairs.len() - 8;
        for block in 0..group.len() / W::BLOCK_LEN {
            for sixteen in words::<W>(&pairs[start..]).chunks_exact(16 * W::BLOCKS) {
                let own = &sixteen[2 * (block % W::BLOCKS)..];
                crate::unroll!(pair in [0, 1, 2, 3, 4, 5, 6, 7] {
                    working.round(cpu, &own[2 * W::BLOCKS * pair]);
                    working.round(cpu, &own[2 * W::BLOCKS * pair + 1]);
                });
            }
            for (word, new) in state.iter_mut().zip(working.words) {
                *word = word.plus(new);
            }
            (working, start) = (Working::new(state), 0);
        }
    }
}

/// Fills `pairs` for `group`, and runs all but the last sixteen rounds of its first block.
#[inline(always)]
fn schedule_during_rounds<W: Word>(
    cpu: Avx2,
    working: &mut Working<W>,
    pairs: &mut [__m256i],
    group: &[u8],
) {
    let mut window = W::first_pairs(cpu, group);
    for pair in 0..8 {
        pairs[pair] = W::plus_constants(cpu, window[pair], &W::CONSTANTS[2 * pair..]);
    }
    for (index, constants) in W::CONSTANTS[16..].chunks_exact(16).enumerate() {
        let span = &mut pairs[8 * index..].as_chunks_mut::<16>().0[0];
        flush(span);
        crate::unroll!(pair in [0, 1, 2, 3, 4, 5, 6, 7] {
            let (Working { words: state, b_xor_c }, scheduled) = (&mut *working, words(&span[pair..]));
            // SAFETY: the token proves the features.
            let next = unsafe {
                let older_terms = W::round_and_older_terms(state, b_xor_c, &scheduled[0], &window);
                W::round_and_next_pair(state, b_xor_c, &scheduled[1], older_terms, window[7])
            };
            let [_, b, c, d, e, f, g, h] = window;
            window = [b, c, d, e, f, g, h, next];
            span[8 + pair] = W::plus_constants(cpu, next, &constants[2 * pair..]);
            flush(span);
        });
    }
}

struct Working<W> {
    words: [W; 8],
    b_xor_c: W,
}

impl<W: Word> Working<W> {
    #[inline(always)]
    fn new(state: &[W; 8]) -> Self {
        Self {
            words: *state,
            b_xor_c: state[1].xor(state[2]),
        }
    }

    #[inline(always)]
    fn round(&mut self, cpu: Avx2, scheduled: &W) {
        W::round(cpu, &mut self.words, &mut self.b_xor_c, scheduled);
    }
}

#[inline(always)]
fn words<W: Word>(vectors: &[__m256i]) -> &[W] {
    // SAFETY: a word is a plain integer that divides a vector and needs less alignment.
    unsafe {
        core::slice::from_raw_parts(
            vectors.as_ptr().cast(),
            size_of_val(vectors) / size_of::<W>(),
        )
    }
}
