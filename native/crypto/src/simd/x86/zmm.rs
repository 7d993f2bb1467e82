//! 512 bits, with AVX-512.

use core::arch::asm;
use core::arch::x86_64::*;

use super::{Wide, count, enable, instructions, load_part, pair, start, start_mut, store_part};
use crate::barrier::{pin, pin_wide};
use crate::cpu::{Avx512, Ifma};
use crate::simd::{Plain, Vector};

#[derive(Clone, Copy)]
pub(crate) struct Zmm(__m512i);

impl Zmm {
    /// As [`Vector::enable`], with the 52-bit multiplier too.
    #[inline(always)]
    pub(crate) fn enable_ifma<R>(_: Ifma, kernel: impl FnOnce() -> R) -> R {
        #[inline(never)]
        #[target_feature(enable = "avx512f,avx512vl,avx512bw,avx512dq,avx512ifma,bmi1,bmi2")]
        fn enabled<R>(kernel: impl FnOnce() -> R) -> R {
            kernel()
        }
        // SAFETY: the token proves the features.
        unsafe { enabled(kernel) }
    }

    /// Adds the low 52 bits of the product of the low 52 bits of each 64-bit lane.
    #[inline(always)]
    pub(crate) fn add_low_product(self, _: Ifma, a: Self, b: Self) -> Self {
        // SAFETY: the token proves the instruction.
        Self(unsafe { _mm512_madd52lo_epu64(self.0, a.0, b.0) })
    }

    /// Adds the rest of that product.
    #[inline(always)]
    pub(crate) fn add_high_product(self, _: Ifma, a: Self, b: Self) -> Self {
        // SAFETY: the token proves the instruction.
        Self(unsafe { _mm512_madd52hi_epu64(self.0, a.0, b.0) })
    }

    /// Of 64-bit lanes.
    #[inline(always)]
    pub(crate) fn shift_wide_right_signed(self, bits: u32) -> Self {
        // SAFETY: `self` proves AVX-512.
        Self(unsafe { _mm512_sra_epi64(self.0, count(bits)) })
    }

    instructions! {
        // The 32-bit lanes of the two, laid end to end, that `lane` numbers.
        fn pick(self, other: Self, lane: impl Fn(usize) -> usize) -> Self = {
            let order: [u32; 16] = core::array::from_fn(|index| lane(index) as u32);
            Self(_mm512_permutex2var_epi32(self.0, _mm512_loadu_si512(start(&order)), other.0))
        };
        // The even parts of the two, and then their odd parts.
        fn unzip_parts(self, other: Self) -> [Self; 2] = [
            Self(_mm512_shuffle_i64x2::<0b10_00_10_00>(self.0, other.0)),
            Self(_mm512_shuffle_i64x2::<0b11_01_11_01>(self.0, other.0)),
        ];
    }
}

/// The compiler takes the intrinsic for a 64-bit multiplication, and may forget that it is less.
#[inline]
#[target_feature(enable = "avx512f")]
fn multiply_even(a: __m512i, b: __m512i) -> __m512i {
    let product;
    // SAFETY: it only writes its result.
    unsafe {
        asm!(
            "vpmuldq {}, {}, {}", lateout(zmm_reg) product, in(zmm_reg) a, in(zmm_reg) b,
            options(pure, nomem, nostack, preserves_flags),
        );
    }
    product
}

impl Vector for Zmm {
    type Cpu = Avx512;
    const ROOMY: bool = true;

    enable!("avx512f,avx512vl,avx512bw,avx512dq,avx512vbmi2,bmi1,bmi2,popcnt");

    instructions! {
        fn splat[const BITS: u32](_: Avx512, lane: u64) -> Self = Self(match BITS {
            16 => _mm512_set1_epi16(lane as i16),
            32 => _mm512_set1_epi32(lane as i32),
            _ => _mm512_set1_epi64(lane as i64),
        });
        fn load[T: Plain](_: Avx512, from: &[T]) -> Self = Self(_mm512_loadu_si512(start(from)));
        fn store[T: Plain](self, to: &mut [T]) -> () = _mm512_storeu_si512(start_mut(to), self.0);
        fn repeat(_: Avx512, lanes: &[u32]) -> Self = Self(match lanes.len() {
            1 => _mm512_set1_epi32(lanes[0] as i32),
            2 => _mm512_set1_epi64(pair(lanes)),
            4 => _mm512_broadcast_i32x4(load_part(lanes)),
            8 => _mm512_broadcast_i64x4(_mm256_loadu_si256(start(lanes))),
            _ => _mm512_loadu_si512(start(lanes)),
        });
        fn join['a, T: Plain](_: Avx512, part: impl Fn(usize) -> &'a [T]) -> Self = {
            let low = pin(_mm256_set_m128i(load_part(part(1)), load_part(part(0))));
            let three = pin_wide(_mm512_inserti32x4::<2>(_mm512_castsi256_si512(low), load_part(part(2))));
            Self(_mm512_inserti32x4::<3>(three, load_part(part(3))))
        };
        fn store_part[T: Plain](self, index: usize, to: &mut [T]) -> () = store_part(match index {
            0 => _mm512_castsi512_si128(self.0),
            1 => _mm512_extracti32x4_epi32::<1>(self.0),
            2 => _mm512_extracti32x4_epi32::<2>(self.0),
            _ => _mm512_extracti32x4_epi32::<3>(self.0),
        }, to);

        fn and(self, other: Self) -> Self = Self(_mm512_and_si512(self.0, other.0));
        fn or(self, other: Self) -> Self = Self(_mm512_or_si512(self.0, other.0));
        fn xor(self, other: Self) -> Self = Self(_mm512_xor_si512(self.0, other.0));
        fn and_not(self, other: Self) -> Self = Self(_mm512_andnot_si512(self.0, other.0));
        fn xor_both(self, a: Self, b: Self) -> Self = Self(_mm512_ternarylogic_epi64::<0x96>(self.0, a.0, b.0));
        fn xor_and_not(self, a: Self, b: Self) -> Self = Self(_mm512_ternarylogic_epi64::<0xd2>(self.0, a.0, b.0));
        fn is_zero(self) -> Self = Self(_mm512_movm_epi32(_mm512_testn_epi32_mask(self.0, self.0)));

        fn add[const BITS: u32](self, other: Self) -> Self = Self(match BITS {
            16 => _mm512_add_epi16(self.0, other.0),
            32 => _mm512_add_epi32(self.0, other.0),
            _ => _mm512_add_epi64(self.0, other.0),
        });
        fn sub[const BITS: u32](self, other: Self) -> Self = Self(match BITS {
            16 => _mm512_sub_epi16(self.0, other.0),
            32 => _mm512_sub_epi32(self.0, other.0),
            _ => _mm512_sub_epi64(self.0, other.0),
        });
        fn min[const BITS: u32](self, other: Self) -> Self = Self(match BITS {
            16 => _mm512_min_epu16(self.0, other.0),
            _ => _mm512_min_epu32(self.0, other.0),
        });
        fn shift_left[const BITS: u32](self, bits: u32) -> Self = Self(match BITS {
            16 => _mm512_sll_epi16(self.0, count(bits)),
            32 => _mm512_sll_epi32(self.0, count(bits)),
            _ => _mm512_sll_epi64(self.0, count(bits)),
        });
        fn shift_right[const BITS: u32](self, bits: u32) -> Self = Self(match BITS {
            16 => _mm512_srl_epi16(self.0, count(bits)),
            32 => _mm512_srl_epi32(self.0, count(bits)),
            _ => _mm512_srl_epi64(self.0, count(bits)),
        });
        fn shift_right_signed[const BITS: u32](self, bits: u32) -> Self = Self(match BITS {
            16 => _mm512_sra_epi16(self.0, count(bits)),
            _ => _mm512_sra_epi32(self.0, count(bits)),
        });
        fn shift_each_right(self, bits: Self) -> Self = Self(_mm512_srlv_epi32(self.0, bits.0));
        fn rotate_left[const BITS: u32](self, bits: u32) -> Self = Self(match BITS {
            32 => _mm512_rolv_epi32(self.0, _mm512_set1_epi32(bits as i32)),
            _ => _mm512_rolv_epi64(self.0, _mm512_set1_epi64(bits.into())),
        });

        fn multiply[const BITS: u32](self, other: Self) -> Self = Self(match BITS {
            16 => _mm512_mullo_epi16(self.0, other.0),
            32 => _mm512_mullo_epi32(self.0, other.0),
            _ => _mm512_mullo_epi64(self.0, other.0),
        });
        fn multiply_high(self, other: Self) -> Self = Self(_mm512_mulhi_epi16(self.0, other.0));
        fn multiply_high_unsigned(self, other: Self) -> Self = Self(_mm512_mulhi_epu16(self.0, other.0));
        fn multiply_rounded(self, other: Self) -> Self = Self(_mm512_mulhrs_epi16(self.0, other.0));
        fn dot(self, other: Self) -> Self = Self(_mm512_madd_epi16(self.0, other.0));
        fn multiply_even(self, other: Self) -> Self = Self(multiply_even(self.0, other.0));

        fn blend[const BITS: u32](self, other: Self) -> Self = Self(match BITS {
            16 => _mm512_mask_blend_epi16(0xaaaa_aaaa, self.0, other.0),
            _ => _mm512_mask_blend_epi32(0xaaaa, self.0, other.0),
        });
        fn interleave[const BITS: u32](self, other: Self) -> [Self; 2] = match BITS {
            32 => [Self(_mm512_unpacklo_epi32(self.0, other.0)), Self(_mm512_unpackhi_epi32(self.0, other.0))],
            _ => [Self(_mm512_unpacklo_epi64(self.0, other.0)), Self(_mm512_unpackhi_epi64(self.0, other.0))],
        };
        fn shuffle(self, order: Self) -> Self = Self(_mm512_shuffle_epi8(self.0, order.0));
        // Compressing straight to memory is very slow on Zen 4.
        fn keep_below[T: Plain](self, bound: Self, to: &mut [T]) -> usize = match size_of::<T>() {
            2 => {
                let choice = _mm512_cmplt_epu16_mask(self.0, bound.0);
                Self(pin_wide(_mm512_mask_compress_epi16(self.0, choice, self.0))).store(to);
                choice.count_ones() as usize
            }
            _ => {
                let choice = _mm512_cmplt_epu32_mask(self.0, bound.0);
                Self(pin_wide(_mm512_mask_compress_epi32(self.0, choice, self.0))).store(to);
                choice.count_ones() as usize
            }
        };
        fn pin(self) -> Self = Self(pin_wide(self.0));
    }

    #[inline(always)]
    fn zip(self, other: Self) -> [Self; 2] {
        [
            self.pick(other, |lane| lane % 2 * 16 + lane / 2),
            self.pick(other, |lane| lane % 2 * 16 + lane / 2 + 8),
        ]
    }

    #[inline(always)]
    fn unzip(self, other: Self) -> [Self; 2] {
        [
            self.pick(other, |lane| 2 * lane),
            self.pick(other, |lane| 2 * lane + 1),
        ]
    }
}

impl Wide for Zmm {
    instructions! {
        fn multiply_even_unsigned(self, other: Self) -> Self = Self(_mm512_mul_epu32(self.0, other.0));
        fn permute_parts[const ORDER: i32](self) -> Self = Self(_mm512_shuffle_epi32::<ORDER>(self.0));
        fn permute_quads[const ORDER: i32](self) -> Self = Self(_mm512_permutex_epi64::<ORDER>(self.0));
        fn permute(self, order: Self) -> Self = Self(_mm512_permutexvar_epi64(order.0, self.0));
        fn blend_quads(self, other: Self, lanes: u8) -> Self =
            Self(_mm512_mask_blend_epi64(lanes * 0x11, self.0, other.0));
    }

    #[inline(always)]
    fn gather_parts([a, b, c, d]: [Self; 4]) -> [Self; 4] {
        let [ab_even, ab_odd] = a.unzip_parts(b);
        let [cd_even, cd_odd] = c.unzip_parts(d);
        let [first, third] = ab_even.unzip_parts(cd_even);
        let [second, fourth] = ab_odd.unzip_parts(cd_odd);
        [first, second, third, fourth]
    }
}
