//! The vector kernels at 256 bits.

#[path = "wide/mod.rs"]
mod wide;

use core::arch::asm;
use core::arch::x86_64::*;
use core::mem::transmute;

pub(in crate::legacy) use self::wide::kernel;
use crate::cpu::Avx2 as Cpu;
use crate::legacy::word::Word;

/// Only a CPU token or another vector can make one, which is why its operations are safe.
#[derive(Clone, Copy)]
#[repr(transparent)]
pub(crate) struct Vector(__m256i);

impl Vector {
    const BYTES: usize = 32;

    instructions! {
        fn and(self, other: Self) = _mm256_and_si256(self.0, other.0);
        fn or(self, other: Self) = _mm256_or_si256(self.0, other.0);
        fn xor(self, other: Self) = _mm256_xor_si256(self.0, other.0);

        fn plus_16(self, other: Self) = _mm256_add_epi16(self.0, other.0);
        fn minus_16(self, other: Self) = _mm256_sub_epi16(self.0, other.0);
        fn min_16(self, other: Self) = _mm256_min_epu16(self.0, other.0);
        fn equals_16(self, other: Self) = _mm256_cmpeq_epi16(self.0, other.0);
        fn times_low_16(self, other: Self) = _mm256_mullo_epi16(self.0, other.0);
        fn times_high_16(self, other: Self) = _mm256_mulhi_epu16(self.0, other.0);
        fn plus_64(self, other: Self) = _mm256_add_epi64(self.0, other.0);

        // These work within each 128-bit half.
        fn shuffle(self, order: [u8; 16]) =
            _mm256_shuffle_epi8(self.0, transmute::<[[u8; 16]; 2], __m256i>([order; 2]));
        fn zip_low_8(self, other: Self) = _mm256_unpacklo_epi8(self.0, other.0);
        fn zip_high_8(self, other: Self) = _mm256_unpackhi_epi8(self.0, other.0);
        fn zip_low_32(self, other: Self) = _mm256_unpacklo_epi32(self.0, other.0);
        fn zip_high_32(self, other: Self) = _mm256_unpackhi_epi32(self.0, other.0);
    }
}

/// `x << left | x >> right`. A shift by 32 gives zero, which the compiler would spend two more
/// instructions on if it were given the intrinsics.
#[inline]
#[target_feature(enable = "avx2")]
fn shift_both_ways(x: __m256i, left: __m256i, right: __m256i) -> __m256i {
    let (high, low);
    // SAFETY: the instructions touch only their registers.
    unsafe {
        asm!("vpsllvd {}, {}, {}", lateout(ymm_reg) high, in(ymm_reg) x, in(ymm_reg) left,
            options(pure, nomem, nostack, preserves_flags));
        asm!("vpsrlvd {}, {}, {}", lateout(ymm_reg) low, in(ymm_reg) x, in(ymm_reg) right,
            options(pure, nomem, nostack, preserves_flags));
    }
    _mm256_or_si256(high, low)
}

impl Word for Vector {
    instructions! {
        fn splat(self, value: u32) = _mm256_set1_epi32(value as i32);
        fn plus(self, other: Self) = _mm256_add_epi32(self.0, other.0);
        fn minus(self, other: Self) = _mm256_sub_epi32(self.0, other.0);
        fn times(self, other: Self) = _mm256_mullo_epi32(self.0, other.0);
        fn shl(self, bits: u32) = _mm256_sllv_epi32(self.0, self.splat(bits).0);
        fn shr(self, bits: u32) = _mm256_srlv_epi32(self.0, self.splat(bits).0);
        fn rotl_by(self, bits: Self) = {
            let bits = bits & self.splat(31);
            shift_both_ways(self.0, bits.0, self.splat(32).minus(bits).0)
        };
        fn rotr_by(self, bits: Self) = {
            let bits = bits & self.splat(31);
            shift_both_ways(self.0, self.splat(32).minus(bits).0, bits.0)
        };
    }

    #[inline(always)]
    fn rotl(self, bits: u32) -> Self {
        self.shl(bits) | self.shr(32 - bits)
    }

    #[inline(always)]
    fn top_five(self) -> Self {
        self.shr(27)
    }

    #[inline(always)]
    fn look_up<const LEN: usize>(self, table: &[u32; LEN]) -> Self {
        let index = self & self.splat(const { LEN as u32 - 1 });
        // SAFETY: the CPU has AVX2, and the mask keeps every index inside the table.
        Self(unsafe { _mm256_i32gather_epi32::<4>(table.as_ptr().cast(), index.0) })
    }

    /// Vector kernels have other blocks to work on, so the order of operands doesn't matter.
    #[inline(always)]
    fn pin(self) -> Self {
        self
    }
}
