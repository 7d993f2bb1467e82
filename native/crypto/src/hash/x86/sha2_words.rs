//! What differs between SHA-256 and SHA-512 in the AVX2 kernel.
//!
//! A vector holds one pair of consecutive words from each of several blocks: four blocks of SHA-256
//! or two of SHA-512. A word depends on the one two before it, so a pair's halves are independent.

use core::arch::asm;
use core::arch::x86_64::*;

use super::constants::{SHA256, SHA512};
use super::vector::{load, swap_32};
use crate::cpu::Avx2;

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

    /// The part of the next pair that comes from the older words of a window of sixteen.
    fn older_terms(cpu: Avx2, window: &[__m256i; 8]) -> __m256i;

    /// The next pair, from its older terms and the window's newest pair.
    fn next_pair(cpu: Avx2, older_terms: __m256i, newest: __m256i) -> __m256i;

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

/// The scalar half of [`Word`]. The round is assembly because the compiler regroups its additions
/// into a longer chain; this order was the fastest of a search on Zen 3.
macro_rules! scalar_operations {
    ($size:literal, sigma0 $a0:literal $a1:literal $a2:literal, sigma1 $e0:literal $e1:literal $e2:literal) => {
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
            let [a, b, c, mut d, e, f, g, mut h] = *working;
            let a_xor_b;
            h = h.wrapping_add(*scheduled);
            // SAFETY: the token proves BMI1 and BMI2, and only registers are touched.
            unsafe {
                asm!(
                    op!($size; rorx sum0, a; $a0),
                    op!($size; rorx t, e; $e1),
                    op!($size; andn u, e, g),
                    op!($size; rorx sum1, e; $e0),
                    op!($size; add h, u),
                    op!($size; mov u, f),
                    op!($size; xor sum1, t),
                    op!($size; and u, e),
                    op!($size; rorx t, e; $e2),
                    op!($size; xor sum1, t),
                    op!($size; add h, u),
                    op!($size; mov u, a),
                    op!($size; rorx t, a; $a1),
                    op!($size; xor u, b),
                    op!($size; xor sum0, t),
                    op!($size; add h, sum1),
                    op!($size; rorx t, a; $a2),
                    op!($size; and majority, u),
                    op!($size; xor sum0, t),
                    op!($size; xor majority, b),
                    op!($size; add d, h),
                    op!($size; add h, majority),
                    op!($size; add h, sum0),
                    a = in(reg) a, b = in(reg) b, d = inout(reg) d,
                    e = in(reg) e, f = in(reg) f, g = in(reg) g, h = inout(reg) h,
                    majority = inout(reg) *b_xor_c => _,
                    u = out(reg) a_xor_b, t = out(reg) _, sum0 = out(reg) _, sum1 = out(reg) _,
                    options(nomem, nostack),
                );
            }
            *b_xor_c = a_xor_b;
            *working = [h, a, b, c, d, e, f, g];
        }
    };
}

/// The XOR of `$words` shifted right, and left, by each amount: a rotation is one of each.
macro_rules! shifts {
    ($words:expr, $right:ident $($r:literal)+, $left:ident $($l:literal)+) => {{
        let (words, mut sum) = ($words, _mm256_setzero_si256());
        $(sum = _mm256_xor_si256(sum, $right::<$r>(words));)+
        $(sum = _mm256_xor_si256(sum, $left::<$l>(words));)+
        sum
    }};
}

/// Sixteen bytes at `offset` in block `index`, or in the last block if there are fewer.
#[inline(always)]
fn piece<W: Word>(blocks: &[u8], index: usize, offset: usize) -> __m128i {
    let start = (index * W::BLOCK_LEN).min(blocks.len() - W::BLOCK_LEN);
    load(&blocks[start..][..W::BLOCK_LEN][offset..])
}

impl Word for u32 {
    const CONSTANTS: &'static [Self] = &SHA256;

    scalar_operations!("e", sigma0 2 13 22, sigma1 6 11 25);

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
    fn older_terms(_: Avx2, window: &[__m256i; 8]) -> __m256i {
        // SAFETY: the token proves AVX2.
        unsafe {
            const SWAP: i32 = 0b10_11_00_01;
            let back15 =
                _mm256_shuffle_epi32::<SWAP>(_mm256_blend_epi32::<0x55>(window[0], window[1]));
            let back7 =
                _mm256_shuffle_epi32::<SWAP>(_mm256_blend_epi32::<0x55>(window[4], window[5]));
            let sigma0 = shifts!(back15, _mm256_srli_epi32 3 7 18, _mm256_slli_epi32 25 14);
            _mm256_add_epi32(_mm256_add_epi32(window[0], back7), sigma0)
        }
    }

    #[inline(always)]
    fn next_pair(_: Avx2, older_terms: __m256i, newest: __m256i) -> __m256i {
        // SAFETY: the token proves AVX2.
        unsafe {
            let sigma1 = shifts!(newest, _mm256_srli_epi32 10 17 19, _mm256_slli_epi32 15 13);
            _mm256_add_epi32(older_terms, sigma1)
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

    scalar_operations!("r", sigma0 28 34 39, sigma1 14 18 41);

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
    fn older_terms(_: Avx2, window: &[__m256i; 8]) -> __m256i {
        // SAFETY: the token proves AVX2.
        unsafe {
            let back15 = _mm256_alignr_epi8::<8>(window[1], window[0]);
            let back7 = _mm256_alignr_epi8::<8>(window[5], window[4]);
            let by_8 = _mm256_broadcastsi128_si256(load(&[
                1u8, 2, 3, 4, 5, 6, 7, 0, 9, 10, 11, 12, 13, 14, 15, 8,
            ]));
            let sigma0 = _mm256_xor_si256(
                _mm256_shuffle_epi8(back15, by_8),
                shifts!(back15, _mm256_srli_epi64 1 7, _mm256_slli_epi64 63),
            );
            _mm256_add_epi64(_mm256_add_epi64(window[0], back7), sigma0)
        }
    }

    #[inline(always)]
    fn next_pair(_: Avx2, older_terms: __m256i, newest: __m256i) -> __m256i {
        // SAFETY: the token proves AVX2.
        unsafe {
            let sigma1 = shifts!(newest, _mm256_srli_epi64 6 19 61, _mm256_slli_epi64 45 3);
            _mm256_add_epi64(older_terms, sigma1)
        }
    }

    #[inline(always)]
    fn plus_constants(_: Avx2, pair: __m256i, constants: &[Self]) -> __m256i {
        // SAFETY: the token proves AVX2.
        unsafe { _mm256_add_epi64(pair, _mm256_broadcastsi128_si256(load(constants))) }
    }
}
