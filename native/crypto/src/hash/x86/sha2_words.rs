//! What differs between SHA-256 and SHA-512 in the AVX2 kernel.
//!
//! A vector holds one pair of consecutive words from each of several blocks: four blocks of SHA-256
//! or two of SHA-512. A word depends on the one two before it, so a pair's halves are independent.

use core::arch::asm;
use core::arch::x86_64::*;

use super::vector::{load, swap_32};
use crate::cpu::Avx2;
use crate::hash::constants::{SHA256, SHA512};

pub(super) trait Word: Copy + Default + Into<u64> + 'static {
    const CONSTANTS: &'static [Self];
    /// Blocks whose schedules share a vector.
    const BLOCKS: usize = 16 / size_of::<Self>();
    const BLOCK_LEN: usize = 16 * size_of::<Self>();

    fn plus(self, other: Self) -> Self;

    fn xor(self, other: Self) -> Self;

    /// One round. `b_xor_c` is carried from round to round, since one's `a ^ b` is the next one's.
    fn round(cpu: Avx2, working: &mut [Self; 8], b_xor_c: &mut Self, scheduled: &Self);

    /// The first sixteen words of up to [`Word::BLOCKS`] blocks. The last block fills spare lanes.
    fn first_pairs(cpu: Avx2, blocks: &[u8]) -> [__m256i; 8];

    /// A round that also makes the terms of the next pair from the older words of `window`.
    ///
    /// # Safety
    /// The CPU must have AVX2, BMI1 and BMI2.
    unsafe fn round_and_older_terms(
        working: &mut [Self; 8],
        b_xor_c: &mut Self,
        scheduled: &Self,
        window: &[__m256i; 8],
    ) -> __m256i;

    /// A round that also finishes the next pair, from its older terms and the newest pair.
    ///
    /// # Safety
    /// The CPU must have AVX2, BMI1 and BMI2.
    unsafe fn round_and_next_pair(
        working: &mut [Self; 8],
        b_xor_c: &mut Self,
        scheduled: &Self,
        older_terms: __m256i,
        newest: __m256i,
    ) -> __m256i;

    /// `pair` plus the first two of `constants`.
    fn plus_constants(cpu: Avx2, pair: __m256i, constants: &[Self]) -> __m256i;
}

/// One line of assembly on named registers, at the width that the modifier `$size` picks.
macro_rules! op {
    ($size:literal; $name:ident $first:ident $(, $other:ident)* $(; $immediate:literal)?) => {
        concat!(
            stringify!($name), " {", stringify!($first), ":", $size, "}",
            $(", {", stringify!($other), ":", $size, "}",)* $(", ", $immediate)?
        )
    };
}

/// One round. It is assembly because the compiler regroups the additions into a longer chain; this
/// order won a search on Zen 5. Vector instructions cost least one at a time between the scalar ones,
/// so there are twelve places for them.
macro_rules! round {
    (
        ($size:literal, sigma0 $a0:literal $a1:literal $a2:literal, sigma1 $e0:literal $e1:literal $e2:literal),
        $working:ident, $b_xor_c:ident, $scheduled:ident
        $(, [$v0:literal $v1:literal $v2:literal $v3:literal $v4:literal $v5:literal
            $v6:literal $v7:literal $v8:literal $v9:literal $v10:literal $v11:literal] $($operands:tt)+)?
    ) => {{
        let [a, b, c, mut d, e, f, g, mut h] = *$working;
        h = h.wrapping_add(*$scheduled);
        asm!(
            $($v0,)? op!($size; rorx t, e; $e1),
            $($v1,)? op!($size; mov u, f), op!($size; rorx sum1, e; $e0),
            $($v2,)? op!($size; xor u, g), op!($size; and u, e),
            $($v3,)? op!($size; xor sum1, t), op!($size; xor u, g),
            $($v4,)? op!($size; rorx sum0, e; $e2), op!($size; xor sum1, sum0),
            $($v5,)? op!($size; add h, u), op!($size; add h, sum1),
            $($v6,)? op!($size; mov u, a), op!($size; add d, h),
            $($v7,)? op!($size; xor u, b), op!($size; rorx t, a; $a1),
            $($v8,)? op!($size; rorx sum0, a; $a0), op!($size; and majority, u),
            $($v9,)? op!($size; xor majority, b), op!($size; xor sum0, t),
            $($v10,)? op!($size; add h, majority), op!($size; rorx t, a; $a2),
            $($v11,)? op!($size; xor sum0, t), op!($size; add h, sum0),
            a = in(reg) a, b = in(reg) b, d = inout(reg) d, e = in(reg) e, f = in(reg) f,
            g = in(reg) g, h = inout(reg) h, majority = inout(reg) *$b_xor_c => _,
            u = out(reg) *$b_xor_c, t = out(reg) _, sum0 = out(reg) _, sum1 = out(reg) _,
            $($($operands)+)?
            options(nomem, nostack),
        );
        *$working = [h, a, b, c, d, e, f, g];
    }};
}

/// The rounds of [`Word`], given the round's constants and the two halves of the schedule. Those
/// work on `{pair}`, with `{x}`, `{y}` and `{z}` to spare.
macro_rules! rounds {
    ($constants:tt, older $older:tt, newest $newest:tt) => {
        #[inline(always)]
        fn plus(self, other: Self) -> Self {
            self.wrapping_add(other)
        }

        #[inline(always)]
        fn xor(self, other: Self) -> Self {
            self ^ other
        }

        #[inline(always)]
        fn round(_: Avx2, working: &mut [Self; 8], b_xor_c: &mut Self, scheduled: &Self) {
            // SAFETY: the token proves BMI1 and BMI2, and only registers are touched.
            unsafe { round!($constants, working, b_xor_c, scheduled) }
        }

        #[inline]
        #[target_feature(enable = "avx2,bmi1,bmi2")]
        unsafe fn round_and_older_terms(working: &mut [Self; 8], b_xor_c: &mut Self, scheduled: &Self, window: &[__m256i; 8]) -> __m256i {
            let mut pair = window[0];
            // SAFETY: the caller's promise, and only registers are touched.
            unsafe {
                round!($constants, working, b_xor_c, scheduled, $older
                    pair = inout(ymm_reg) pair, back14 = in(ymm_reg) window[1],
                    back8 = in(ymm_reg) window[4], back6 = in(ymm_reg) window[5],
                    x = out(ymm_reg) _, y = out(ymm_reg) _, z = out(ymm_reg) _,);
            }
            pair
        }

        #[inline]
        #[target_feature(enable = "avx2,bmi1,bmi2")]
        unsafe fn round_and_next_pair(working: &mut [Self; 8], b_xor_c: &mut Self, scheduled: &Self, mut pair: __m256i, newest: __m256i) -> __m256i {
            // SAFETY: the caller's promise, and only registers are touched.
            unsafe {
                round!($constants, working, b_xor_c, scheduled, $newest
                    pair = inout(ymm_reg) pair, back2 = in(ymm_reg) newest,
                    y = out(ymm_reg) _, z = out(ymm_reg) _,);
            }
            pair
        }
    };
}

/// Sixteen bytes at `offset` in block `index`, or in the last block if there are fewer.
#[inline(always)]
fn piece<W: Word>(blocks: &[u8], index: usize, offset: usize) -> __m128i {
    let start = (index * W::BLOCK_LEN).min(blocks.len() - W::BLOCK_LEN);
    load(&blocks[start..][..W::BLOCK_LEN][offset..])
}

impl Word for u32 {
    const CONSTANTS: &'static [Self] = &SHA256;

    rounds! {
        ("e", sigma0 2 13 22, sigma1 6 11 25),
        older [
            "vpblendd {x}, {pair}, {back14}, 0x55; vpshufd {x}, {x}, 0xb1"
            "vpblendd {y}, {back8}, {back6}, 0x55; vpshufd {y}, {y}, 0xb1; vpaddd {pair}, {pair}, {y}"
            "vpsrld {y}, {x}, 3"
            "vpsrld {z}, {x}, 7"
            "vpxor {y}, {y}, {z}"
            "vpsrld {z}, {x}, 18"
            "vpxor {y}, {y}, {z}"
            "vpslld {z}, {x}, 25"
            "vpxor {y}, {y}, {z}"
            "vpslld {z}, {x}, 14"
            "vpxor {y}, {y}, {z}"
            "vpaddd {pair}, {pair}, {y}"
        ],
        newest [
            "vpsrld {y}, {back2}, 10"
            "vpsrld {z}, {back2}, 17"
            "vpxor {y}, {y}, {z}"
            "vpsrld {z}, {back2}, 19"
            "vpxor {y}, {y}, {z}"
            "vpslld {z}, {back2}, 15"
            "vpxor {y}, {y}, {z}"
            "vpslld {z}, {back2}, 13"
            "vpxor {y}, {y}, {z}"
            "vpaddd {pair}, {pair}, {y}"
            ""
            ""
        ]
    }

    #[inline(always)]
    fn first_pairs(_: Avx2, blocks: &[u8]) -> [__m256i; 8] {
        // SAFETY: the token proves AVX2.
        unsafe {
            let swap = _mm256_broadcastsi128_si256(swap_32());
            let mut pairs = [swap; 8];
            for quad in 0..4 {
                let piece = |index| piece::<Self>(blocks, index, 16 * quad);
                let even = _mm256_shuffle_epi8(_mm256_set_m128i(piece(2), piece(0)), swap);
                let odd = _mm256_shuffle_epi8(_mm256_set_m128i(piece(3), piece(1)), swap);
                pairs[2 * quad] = _mm256_unpacklo_epi64(even, odd);
                pairs[2 * quad + 1] = _mm256_unpackhi_epi64(even, odd);
            }
            pairs
        }
    }

    #[inline(always)]
    fn plus_constants(_: Avx2, pair: __m256i, constants: &[Self]) -> __m256i {
        let both = u64::from(constants[1]) << 32 | u64::from(constants[0]);
        // SAFETY: the token proves AVX2.
        unsafe { _mm256_add_epi32(pair, _mm256_set1_epi64x(both as i64)) }
    }
}

impl Word for u64 {
    const CONSTANTS: &'static [Self] = &SHA512;

    rounds! {
        ("r", sigma0 28 34 39, sigma1 14 18 41),
        older [
            "vpalignr {x}, {back14}, {pair}, 8"
            "vpalignr {y}, {back6}, {back8}, 8; vpaddq {pair}, {pair}, {y}"
            "vpsrlq {y}, {x}, 1"
            "vpsrlq {z}, {x}, 7"
            "vpxor {y}, {y}, {z}"
            "vpsrlq {z}, {x}, 8"
            "vpxor {y}, {y}, {z}"
            "vpsllq {z}, {x}, 63"
            "vpxor {y}, {y}, {z}"
            "vpsllq {z}, {x}, 56"
            "vpxor {y}, {y}, {z}"
            "vpaddq {pair}, {pair}, {y}"
        ],
        newest [
            "vpsrlq {y}, {back2}, 6"
            "vpsrlq {z}, {back2}, 19"
            "vpxor {y}, {y}, {z}"
            "vpsrlq {z}, {back2}, 61"
            "vpxor {y}, {y}, {z}"
            "vpsllq {z}, {back2}, 45"
            "vpxor {y}, {y}, {z}"
            "vpsllq {z}, {back2}, 3"
            "vpxor {y}, {y}, {z}"
            "vpaddq {pair}, {pair}, {y}"
            ""
            ""
        ]
    }

    #[inline(always)]
    fn first_pairs(_: Avx2, blocks: &[u8]) -> [__m256i; 8] {
        // SAFETY: the token proves AVX2.
        unsafe {
            let swap = _mm256_broadcastsi128_si256(load(&[
                7u8, 6, 5, 4, 3, 2, 1, 0, 15, 14, 13, 12, 11, 10, 9, 8,
            ]));
            let mut pairs = [swap; 8];
            for (pair, vector) in pairs.iter_mut().enumerate() {
                let piece = |index| piece::<Self>(blocks, index, 16 * pair);
                *vector = _mm256_shuffle_epi8(_mm256_set_m128i(piece(1), piece(0)), swap);
            }
            pairs
        }
    }

    #[inline(always)]
    fn plus_constants(_: Avx2, pair: __m256i, constants: &[Self]) -> __m256i {
        // SAFETY: the token proves AVX2.
        unsafe { _mm256_add_epi64(pair, _mm256_broadcastsi128_si256(load(constants))) }
    }
}
