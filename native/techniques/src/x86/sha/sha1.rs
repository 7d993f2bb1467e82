//! SHA-1's compression, by any rotation, two ways to add, and two schedules.

use std::arch::asm;
use std::arch::x86_64::*;

use cyclesmith_crypto::internals::SHA1;

use super::rotate::Rotate;
use super::word::Word;
use crate::x86::aes::rounds::{vector, xor};
use crate::x86::unroll;

pub(super) const LEA: bool = true;
pub(super) const ADDS: bool = false;

/// `e + word` plus the constant of `STAGE`.
#[inline(always)]
fn sum<const ADD: bool, const STAGE: usize>(mut e: u32, word: u32) -> u32 {
    // SAFETY: the instructions are part of x86-64, and touch only registers.
    unsafe {
        match ADD {
            LEA => asm!(
                "lea {0:e}, [{0:r} + {1:r} + {2}]",
                inout(reg) e, in(reg) word, const SHA1[STAGE] as i32, options(pure, nomem, nostack),
            ),
            ADDS => asm!(
                "add {0:e}, {2}", "add {0:e}, {1:e}",
                inout(reg) e, in(reg) word, const SHA1[STAGE] as i32, options(pure, nomem, nostack),
            ),
        }
    }
    e
}

/// `sum` is `e` plus the round's word and constant.
#[inline(always)]
fn round<R: Rotate>(working: &mut [u32; 5], stage: usize, sum: u32) {
    let [a, b, c, d, _] = *working;
    let mixed = match stage {
        0 => d ^ (b & (c ^ d)),
        2 => (c & d).wrapping_add(b & (c ^ d)),
        _ => b ^ c ^ d,
    };
    let new = sum
        .wrapping_add(mixed)
        .settled()
        .wrapping_add(R::right_32::<27>(a));
    *working = [new, a, R::right_32::<2>(b), c, d];
}

#[inline(always)]
fn accumulate(state: &mut [u32; 5], working: [u32; 5]) {
    *state = std::array::from_fn(|index| state[index].wrapping_add(working[index]));
}

#[inline(always)]
fn twenty_rounds<R: Rotate, const ADD: bool, const STAGE: usize>(
    working: &mut [u32; 5],
    words: &mut [u32; 16],
) {
    unroll!(step in 0..20 {
        let index = 20 * STAGE + step;
        if index >= 16 {
            let back = |count: usize| words[(index - count) % 16];
            words[index % 16] = R::right_32::<31>(back(3) ^ back(8) ^ back(14) ^ back(16));
        }
        round::<R>(working, STAGE, sum::<ADD, STAGE>(working[4], words[index % 16]));
    });
}

/// Each round schedules its own word, as in OpenSSL 1.0.0.
pub(super) fn scalar<R: Rotate, const ADD: bool>(state: &mut [u32; 5], data: &[u8]) {
    for block in data.as_chunks::<4>().0.as_chunks::<16>().0 {
        let (mut working, mut words) = (*state, block.map(u32::from_be_bytes));
        twenty_rounds::<R, ADD, 0>(&mut working, &mut words);
        twenty_rounds::<R, ADD, 1>(&mut working, &mut words);
        twenty_rounds::<R, ADD, 2>(&mut working, &mut words);
        twenty_rounds::<R, ADD, 3>(&mut working, &mut words);
        accumulate(state, working);
    }
}

/// Words `4 * quad` and on, from those before. From word 32, the recurrence applied to itself
/// reaches back at least six words. Until then the fourth word needs the first, which is added late.
#[inline]
#[target_feature(enable = "ssse3")]
fn next_quad(quads: &[__m128i; 20], quad: usize) -> __m128i {
    let back = |count: usize| quads[quad - count];
    let once = |words| xor(_mm_slli_epi32::<1>(words), _mm_srli_epi32::<31>(words));
    let twice = |words| xor(_mm_slli_epi32::<2>(words), _mm_srli_epi32::<30>(words));
    if quad >= 8 {
        let older = xor(xor(back(8), back(7)), back(4));
        return twice(xor(older, _mm_alignr_epi8::<8>(back(1), back(2))));
    }
    let older = xor(
        xor(back(4), _mm_alignr_epi8::<8>(back(3), back(4))),
        back(2),
    );
    let sum = xor(older, _mm_bsrli_si128::<4>(back(1)));
    xor(once(sum), twice(_mm_bslli_si128::<12>(sum)))
}

/// The vector units schedule four words at a time and add the constants, sixteen rounds ahead
/// (Locktyukhin, 2010).
#[target_feature(enable = "ssse3")]
pub(super) fn vector_schedule<R: Rotate>(state: &mut [u32; 5], data: &[u8]) {
    let order = vector(std::array::from_fn(|byte| byte as u8 ^ 3));
    let mut table = [[0u32; 4]; 20];
    let table = &mut table;
    let record = |table: &mut [[u32; 4]; 20], quad: usize, words| {
        let sums = _mm_add_epi32(words, _mm_set1_epi32(SHA1[quad / 5] as i32));
        // SAFETY: an entry is 16 bytes, and the store takes any alignment.
        unsafe { _mm_storeu_si128(table[quad].as_mut_ptr().cast(), sums) };
        super::flush(table);
    };
    for block in data.as_chunks::<16>().0.as_chunks::<4>().0 {
        let (mut working, mut quads) = (*state, [order; 20]);
        for quad in 0..4 {
            quads[quad] = _mm_shuffle_epi8(vector(block[quad]), order);
            record(table, quad, quads[quad]);
        }
        unroll!(quad in 0..20 {
            if let ahead @ ..20 = quad + 4 {
                quads[ahead % 20] = next_quad(&quads, ahead);
                record(table, ahead, quads[ahead % 20]);
            }
            for word in &table[quad] {
                let sum = working[4].wrapping_add(*word);
                round::<R>(&mut working, quad / 5, sum);
            }
        });
        accumulate(state, working);
    }
}
