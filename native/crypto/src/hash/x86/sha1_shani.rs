//! SHA-1 on the SHA extensions. One stream is bound by the latency of `sha1rnds4`.

use core::arch::x86_64::*;

use super::vector::{load, words};
use crate::cpu::Shani;

pub(super) fn compress(_: Shani, state: &mut [u32; 5], data: &[u8]) {
    // SAFETY: the token proves the features.
    unsafe { compress_blocks(state, data.as_chunks().0) }
}

/// The instructions keep the first word of a group highest.
#[target_feature(enable = "sse4.1,sha")]
fn compress_blocks(state: &mut [u32; 5], blocks: &[[u8; 64]]) {
    let reversal = load(&[15u8, 14, 13, 12, 11, 10, 9, 8, 7, 6, 5, 4, 3, 2, 1, 0]);
    let mut abcd = _mm_shuffle_epi32::<0b00_01_10_11>(load(state));
    let mut e = _mm_set_epi32(state[4] as i32, 0, 0, 0);
    for block in blocks {
        let before = abcd;
        let mut window = [_mm_setzero_si128(); 4];
        for (quad, vector) in window.iter_mut().enumerate() {
            *vector = _mm_shuffle_epi8(load(&block[16 * quad..]), reversal);
        }
        // E is the A of four rounds ago, rotated.
        let mut earlier = abcd;
        abcd = _mm_sha1rnds4_epu32::<0>(abcd, _mm_add_epi32(e, window[0]));
        crate::unroll!(quad in [1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15, 16, 17, 18, 19] {
            advance(&mut window);
            let words = _mm_sha1nexte_epu32(earlier, window[0]);
            earlier = abcd;
            abcd = _mm_sha1rnds4_epu32::<{ quad as i32 / 5 }>(abcd, words);
        });
        e = _mm_sha1nexte_epu32(earlier, e);
        abcd = _mm_add_epi32(abcd, before);
    }
    state[..4].copy_from_slice(&words(_mm_shuffle_epi32::<0b00_01_10_11>(abcd)));
    state[4] = words(e)[3];
}

/// Slides the sixteen-word window on by four. Words past the last round are dead code.
#[inline]
#[target_feature(enable = "sse4.1,sha")]
fn advance(window: &mut [__m128i; 4]) {
    let [back16, back12, back8, back4] = *window;
    let partial = _mm_xor_si128(_mm_sha1msg1_epu32(back16, back12), back8);
    *window = [back12, back8, back4, _mm_sha1msg2_epu32(partial, back4)];
}
