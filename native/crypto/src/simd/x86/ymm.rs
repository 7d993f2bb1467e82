//! 256 bits, with AVX2.

use core::arch::asm;
use core::arch::x86_64::*;

use super::{Wide, count, enable, instructions, load_part, pair, start, start_mut, store_part};
use crate::barrier::pin;
use crate::cpu::Avx2;
use crate::simd::{Aligned, Plain, Vector};
use crate::verdict::publish;

#[derive(Clone, Copy)]
pub(crate) struct Ymm(__m256i);

/// For each choice of eight lanes, the numbers of the chosen ones.
static CHOSEN: Aligned<[[u8; 8]; 256]> = {
    let (mut table, mut choice) = ([[0; 8]; 256], 0);
    while choice < 256 {
        let (mut left, mut kept) = (choice, 0);
        while left != 0 {
            table[choice][kept] = left.trailing_zeros() as u8;
            (left, kept) = (left & (left - 1), kept + 1);
        }
        choice += 1;
    }
    Aligned(table)
};

impl Ymm {
    instructions! {
        fn part(self, index: usize) -> __m128i = match index {
            0 => _mm256_castsi256_si128(self.0),
            _ => _mm256_extracti128_si256::<1>(self.0),
        };
        fn chosen(self, choice: u8) -> __m128i =
            _mm_cvtsi64_si128(i64::from_le_bytes(CHOSEN.0[usize::from(choice)]));
        // The low parts of the two, and then their high parts.
        fn swap_parts(self, other: Self) -> [Self; 2] = [
            Self(_mm256_permute2x128_si256::<0x20>(self.0, other.0)),
            Self(_mm256_permute2x128_si256::<0x31>(self.0, other.0)),
        ];
        fn keep_16_below[T: Plain](self, bound: Self, to: &mut [T]) -> usize = {
            let is_below = _mm256_cmpgt_epi16(bound.0, self.0);
            let choices = publish(_mm256_movemask_epi8(_mm256_packs_epi16(is_below, is_below)));
            let mut kept = 0;
            for index in 0..2 {
                let choice = (choices >> (16 * index)) as u8;
                let lanes = _mm_cvtepu8_epi16(self.chosen(choice));
                let order = _mm_add_epi16(_mm_mullo_epi16(lanes, _mm_set1_epi16(0x202)), _mm_set1_epi16(0x100));
                store_part(_mm_shuffle_epi8(self.part(index), order), &mut to[kept..]);
                kept += choice.count_ones() as usize;
            }
            kept
        };
        fn keep_32_below[T: Plain](self, bound: Self, to: &mut [T]) -> usize = {
            let is_below = _mm256_castsi256_ps(_mm256_cmpgt_epi32(bound.0, self.0));
            let choice = publish(_mm256_movemask_ps(is_below)) as u8;
            Self(_mm256_permutevar8x32_epi32(self.0, _mm256_cvtepu8_epi32(self.chosen(choice)))).store(to);
            choice.count_ones() as usize
        };
    }
}

/// The compiler takes the intrinsic for a 64-bit multiplication, and may forget that it is less.
#[inline]
#[target_feature(enable = "avx2")]
fn multiply_even(a: __m256i, b: __m256i) -> __m256i {
    let product;
    // SAFETY: it only writes its result.
    unsafe {
        asm!(
            "vpmuldq {}, {}, {}", lateout(ymm_reg) product, in(ymm_reg) a, in(ymm_reg) b,
            options(pure, nomem, nostack, preserves_flags),
        );
    }
    product
}

impl Vector for Ymm {
    type Cpu = Avx2;

    enable!("avx2,bmi1,bmi2,popcnt");

    instructions! {
        fn splat[const BITS: u32](_: Avx2, lane: u64) -> Self = Self(match BITS {
            16 => _mm256_set1_epi16(lane as i16),
            32 => _mm256_set1_epi32(lane as i32),
            _ => _mm256_set1_epi64x(lane as i64),
        });
        fn load[T: Plain](_: Avx2, from: &[T]) -> Self = Self(_mm256_loadu_si256(start(from)));
        fn store[T: Plain](self, to: &mut [T]) -> () = _mm256_storeu_si256(start_mut(to), self.0);
        fn repeat(_: Avx2, lanes: &[u32]) -> Self = Self(match lanes.len() {
            1 => _mm256_set1_epi32(lanes[0] as i32),
            2 => _mm256_set1_epi64x(pair(lanes)),
            4 => _mm256_broadcastsi128_si256(load_part(lanes)),
            _ => _mm256_loadu_si256(start(lanes)),
        });
        fn join['a, T: Plain](_: Avx2, part: impl Fn(usize) -> &'a [T]) -> Self =
            Self(_mm256_set_m128i(load_part(part(1)), load_part(part(0))));

        fn and(self, other: Self) -> Self = Self(_mm256_and_si256(self.0, other.0));
        fn or(self, other: Self) -> Self = Self(_mm256_or_si256(self.0, other.0));
        fn xor(self, other: Self) -> Self = Self(_mm256_xor_si256(self.0, other.0));
        fn and_not(self, other: Self) -> Self = Self(_mm256_andnot_si256(self.0, other.0));
        fn is_zero(self) -> Self = Self(_mm256_cmpeq_epi32(self.0, _mm256_setzero_si256()));

        fn add[const BITS: u32](self, other: Self) -> Self = Self(match BITS {
            16 => _mm256_add_epi16(self.0, other.0),
            32 => _mm256_add_epi32(self.0, other.0),
            _ => _mm256_add_epi64(self.0, other.0),
        });
        fn sub[const BITS: u32](self, other: Self) -> Self = Self(match BITS {
            16 => _mm256_sub_epi16(self.0, other.0),
            32 => _mm256_sub_epi32(self.0, other.0),
            _ => _mm256_sub_epi64(self.0, other.0),
        });
        fn min[const BITS: u32](self, other: Self) -> Self = Self(match BITS {
            16 => _mm256_min_epu16(self.0, other.0),
            _ => _mm256_min_epu32(self.0, other.0),
        });
        fn shift_left[const BITS: u32](self, bits: u32) -> Self = Self(match BITS {
            16 => _mm256_sll_epi16(self.0, count(bits)),
            32 => _mm256_sll_epi32(self.0, count(bits)),
            _ => _mm256_sll_epi64(self.0, count(bits)),
        });
        fn shift_right[const BITS: u32](self, bits: u32) -> Self = Self(match BITS {
            16 => _mm256_srl_epi16(self.0, count(bits)),
            32 => _mm256_srl_epi32(self.0, count(bits)),
            _ => _mm256_srl_epi64(self.0, count(bits)),
        });
        fn shift_right_signed[const BITS: u32](self, bits: u32) -> Self = Self(match BITS {
            16 => _mm256_sra_epi16(self.0, count(bits)),
            _ => _mm256_sra_epi32(self.0, count(bits)),
        });
        fn shift_each_right(self, bits: Self) -> Self = Self(_mm256_srlv_epi32(self.0, bits.0));

        fn multiply[const BITS: u32](self, other: Self) -> Self = Self(match BITS {
            16 => _mm256_mullo_epi16(self.0, other.0),
            _ => _mm256_mullo_epi32(self.0, other.0),
        });
        fn multiply_high(self, other: Self) -> Self = Self(_mm256_mulhi_epi16(self.0, other.0));
        fn multiply_high_unsigned(self, other: Self) -> Self = Self(_mm256_mulhi_epu16(self.0, other.0));
        fn multiply_rounded(self, other: Self) -> Self = Self(_mm256_mulhrs_epi16(self.0, other.0));
        fn dot(self, other: Self) -> Self = Self(_mm256_madd_epi16(self.0, other.0));
        fn multiply_even(self, other: Self) -> Self = Self(multiply_even(self.0, other.0));

        fn blend[const BITS: u32](self, other: Self) -> Self = Self(match BITS {
            16 => _mm256_blend_epi16::<0xaa>(self.0, other.0),
            _ => _mm256_blend_epi32::<0xaa>(self.0, other.0),
        });
        fn interleave[const BITS: u32](self, other: Self) -> [Self; 2] = match BITS {
            32 => [Self(_mm256_unpacklo_epi32(self.0, other.0)), Self(_mm256_unpackhi_epi32(self.0, other.0))],
            _ => [Self(_mm256_unpacklo_epi64(self.0, other.0)), Self(_mm256_unpackhi_epi64(self.0, other.0))],
        };
        fn unzip(self, other: Self) -> [Self; 2] = {
            let [low, high] = self.swap_parts(other);
            let (low, high) = (_mm256_castsi256_ps(low.0), _mm256_castsi256_ps(high.0));
            [
                Self(_mm256_castps_si256(_mm256_shuffle_ps::<0b10_00_10_00>(low, high))),
                Self(_mm256_castps_si256(_mm256_shuffle_ps::<0b11_01_11_01>(low, high))),
            ]
        };
        fn shuffle(self, order: Self) -> Self = Self(_mm256_shuffle_epi8(self.0, order.0));
        fn pin(self) -> Self = Self(pin(self.0));
    }

    #[inline(always)]
    fn store_part<T: Plain>(self, index: usize, to: &mut [T]) {
        store_part(self.part(index), to);
    }

    #[inline(always)]
    fn zip(self, other: Self) -> [Self; 2] {
        let [low, high] = self.interleave::<32>(other);
        low.swap_parts(high)
    }

    #[inline(always)]
    fn keep_below<T: Plain>(self, bound: Self, to: &mut [T]) -> usize {
        match size_of::<T>() {
            2 => self.keep_16_below(bound, to),
            _ => self.keep_32_below(bound, to),
        }
    }
}

impl Wide for Ymm {
    instructions! {
        fn multiply_even_unsigned(self, other: Self) -> Self = Self(_mm256_mul_epu32(self.0, other.0));
        fn permute_parts[const ORDER: i32](self) -> Self = Self(_mm256_shuffle_epi32::<ORDER>(self.0));
        fn permute_quads[const ORDER: i32](self) -> Self = Self(_mm256_permute4x64_epi64::<ORDER>(self.0));
        fn permute(self, order: Self) -> Self = {
            let low = _mm256_add_epi64(order.0, order.0);
            let both = _mm256_add_epi64(_mm256_shuffle_epi32::<0b10_10_00_00>(low), _mm256_set1_epi64x(1 << 32));
            Self(_mm256_permutevar8x32_epi32(self.0, both))
        };
        // With constant lanes, the compiler makes an immediate of the mask.
        fn blend_quads(self, other: Self, lanes: u8) -> Self = {
            let [a, b, c, d] = [0, 1, 2, 3].map(|lane| -i64::from(lanes >> lane & 1));
            Self(_mm256_blendv_epi8(self.0, other.0, _mm256_setr_epi64x(a, b, c, d)))
        };
    }

    #[inline(always)]
    fn gather_parts([a, b, c, d]: [Self; 4]) -> [Self; 4] {
        let ([ab_0, ab_1], [cd_0, cd_1]) = (a.swap_parts(b), c.swap_parts(d));
        [ab_0, cd_0, ab_1, cd_1]
    }
}
