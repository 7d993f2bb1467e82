//! The vector kernels at 512 bits.

mod twofish;
#[expect(clippy::duplicate_mod, reason = "the same source, for another vector")]
#[path = "../wide/mod.rs"]
mod wide;

use core::arch::x86_64::*;
use core::mem::transmute;

pub(in crate::legacy) use self::wide::kernel;
use crate::cpu::Avx512 as Cpu;
use crate::legacy::word::Word;

/// Only a CPU token or another vector can make one, which is why its operations are safe.
#[derive(Clone, Copy)]
#[repr(transparent)]
pub(crate) struct Vector(__m512i);

impl Vector {
    const BYTES: usize = 64;

    instructions! {
        fn and(self, other: Self) = _mm512_and_si512(self.0, other.0);
        fn or(self, other: Self) = _mm512_or_si512(self.0, other.0);
        fn xor(self, other: Self) = _mm512_xor_si512(self.0, other.0);

        fn plus_16(self, other: Self) = _mm512_add_epi16(self.0, other.0);
        fn minus_16(self, other: Self) = _mm512_sub_epi16(self.0, other.0);
        fn min_16(self, other: Self) = _mm512_min_epu16(self.0, other.0);
        fn equals_16(self, other: Self) = _mm512_movm_epi16(_mm512_cmpeq_epi16_mask(self.0, other.0));
        fn times_low_16(self, other: Self) = _mm512_mullo_epi16(self.0, other.0);
        fn times_high_16(self, other: Self) = _mm512_mulhi_epu16(self.0, other.0);
        fn plus_64(self, other: Self) = _mm512_add_epi64(self.0, other.0);

        // These work within each 128-bit part.
        fn shuffle(self, order: [u8; 16]) =
            _mm512_shuffle_epi8(self.0, transmute::<[[u8; 16]; 4], __m512i>([order; 4]));
        fn zip_low_8(self, other: Self) = _mm512_unpacklo_epi8(self.0, other.0);
        fn zip_high_8(self, other: Self) = _mm512_unpackhi_epi8(self.0, other.0);
        fn zip_low_32(self, other: Self) = _mm512_unpacklo_epi32(self.0, other.0);
        fn zip_high_32(self, other: Self) = _mm512_unpackhi_epi32(self.0, other.0);
    }
}

impl Word for Vector {
    instructions! {
        fn splat(self, value: u32) = _mm512_set1_epi32(value as i32);
        fn plus(self, other: Self) = _mm512_add_epi32(self.0, other.0);
        fn minus(self, other: Self) = _mm512_sub_epi32(self.0, other.0);
        fn times(self, other: Self) = _mm512_mullo_epi32(self.0, other.0);
        fn shl(self, bits: u32) = _mm512_sllv_epi32(self.0, self.splat(bits).0);
        fn shr(self, bits: u32) = _mm512_srlv_epi32(self.0, self.splat(bits).0);
        fn rotl(self, bits: u32) = _mm512_rolv_epi32(self.0, self.splat(bits).0);
        fn rotl_by(self, bits: Self) = _mm512_rolv_epi32(self.0, bits.0);
        fn rotr_by(self, bits: Self) = _mm512_rorv_epi32(self.0, bits.0);
    }

    #[inline(always)]
    fn look_up<const LEN: usize>(self, table: &[u32; LEN]) -> Self {
        let index = self & self.splat(const { LEN as u32 - 1 });
        // SAFETY: the CPU has AVX-512, and the mask keeps every index inside the table.
        Self(unsafe { _mm512_i32gather_epi32::<4>(index.0, table.as_ptr().cast()) })
    }

    /// Vector kernels have other blocks to work on, so the order of operands doesn't matter.
    #[inline(always)]
    fn pin(self) -> Self {
        self
    }
}
