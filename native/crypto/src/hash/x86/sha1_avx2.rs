//! SHA-1 with scalar rounds, and the schedules of two blocks in one AVX2 vector.

use core::arch::x86_64::*;

use super::vector::{load, swap_32};
use crate::barrier::flush;
use crate::cpu::Avx2;
use crate::hash::constants::SHA1;
use crate::wipe::wipe;

/// Scheduled words plus their round constants: `[quad][block][word]`.
type Table = [[[u32; 4]; 2]; 20];

pub(super) fn compress(_: Avx2, state: &mut [u32; 5], data: &[u8]) {
    // SAFETY: the token proves the features.
    unsafe { compress_blocks(state, data.as_chunks().0) }
}

#[target_feature(enable = "avx2,bmi1,bmi2")]
fn compress_blocks(state: &mut [u32; 5], blocks: &[[u8; 64]]) {
    let mut table: Table = [[[0; 4]; 2]; 20];
    for pair in blocks.chunks(2) {
        let (first, second) = (&pair[0], &pair[pair.len() - 1]);
        let mut quads = [_mm256_setzero_si256(); 20];
        for quad in 0..4 {
            let bytes = _mm256_set_m128i(load(&second[16 * quad..]), load(&first[16 * quad..]));
            quads[quad] = _mm256_shuffle_epi8(bytes, _mm256_broadcastsi128_si256(swap_32()));
            record(&mut table, quad, quads[quad]);
        }

        // The vector units work sixteen rounds ahead of the first block.
        let mut working = *state;
        crate::unroll!(quad in [0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15] {
            quads[quad + 4] = schedule(&quads[..quad + 4]);
            record(&mut table, quad + 4, quads[quad + 4]);
            four_rounds(&mut working, quad, &table[quad][0]);
        });
        crate::unroll!(quad in [16, 17, 18, 19] {
            four_rounds(&mut working, quad, &table[quad][0]);
        });
        accumulate(state, working);

        if pair.len() == 2 {
            let mut working = *state;
            crate::unroll!(quad in [0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15, 16, 17, 18, 19] {
                four_rounds(&mut working, quad, &table[quad][1]);
            });
            accumulate(state, working);
        }
    }
    wipe(&mut table);
}

/// The four words after `earlier`.
#[inline]
#[target_feature(enable = "avx2")]
fn schedule(earlier: &[__m256i]) -> __m256i {
    let back = |words: usize| earlier[earlier.len() - words / 4];
    let xor = |a, b| _mm256_xor_si256(a, b);
    if earlier.len() >= 8 {
        // The recurrence applied to itself reaches back at least six words, so four are independent.
        let back6 = _mm256_alignr_epi8::<8>(back(4), back(8));
        return rotate::<2, 30>(xor(xor(back6, back(16)), xor(back(28), back(32))));
    }
    // The last word needs the first, so it is made with a zero in its place and then corrected.
    let back3 = _mm256_bsrli_epi128::<4>(back(4));
    let back14 = _mm256_alignr_epi8::<8>(back(12), back(16));
    let sum = xor(xor(back3, back(8)), xor(back14, back(16)));
    xor(
        rotate::<1, 31>(sum),
        rotate::<2, 30>(_mm256_bslli_epi128::<12>(sum)),
    )
}

#[inline]
#[target_feature(enable = "avx2")]
fn rotate<const LEFT: i32, const RIGHT: i32>(words: __m256i) -> __m256i {
    _mm256_or_si256(
        _mm256_slli_epi32::<LEFT>(words),
        _mm256_srli_epi32::<RIGHT>(words),
    )
}

#[inline]
#[target_feature(enable = "avx2")]
fn record(table: &mut Table, quad: usize, words: __m256i) {
    let sums = _mm256_add_epi32(words, _mm256_set1_epi32(SHA1[quad / 5] as i32));
    // SAFETY: the entry is 32 bytes, and the store takes any alignment.
    unsafe { _mm256_storeu_si256(table[quad].as_mut_ptr().cast(), sums) };
    flush(table);
}

#[inline(always)]
fn four_rounds(working: &mut [u32; 5], quad: usize, words: &[u32; 4]) {
    for word in words {
        let [a, b, c, d, e] = *working;
        let mixed = match quad / 5 {
            0 => (b & c) ^ (!b & d),
            2 => (c & d).wrapping_add(b & (c ^ d)),
            _ => b ^ c ^ d,
        };
        let sum = e.wrapping_add(*word).wrapping_add(mixed);
        *working = [
            sum.wrapping_add(a.rotate_left(5)),
            a,
            b.rotate_left(30),
            c,
            d,
        ];
    }
}

#[inline(always)]
fn accumulate(state: &mut [u32; 5], working: [u32; 5]) {
    for (word, new) in state.iter_mut().zip(working) {
        *word = word.wrapping_add(new);
    }
}
