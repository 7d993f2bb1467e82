//! A 256-bit vector with safe operations.

use core::arch::asm;
use core::arch::x86_64::*;
use core::mem::{MaybeUninit, transmute};
use core::ops::{BitAnd, BitOr, BitXor, Not};

use crate::barrier::flush;
use crate::cpu::Avx2;
use crate::legacy::word::{Bits, Key, Word};

/// Only a CPU token or another vector can make one, which is why its operations are safe.
#[derive(Clone, Copy)]
#[repr(transparent)]
pub(super) struct Ymm(__m256i);

/// Defines methods that are each one expression of intrinsics.
macro_rules! instructions {
    ($($visibility:vis fn $name:ident($($argument:tt)*) = $body:expr;)*) => {$(
        #[inline(always)]
        $visibility fn $name($($argument)*) -> Self {
            // SAFETY: a vector or a token exists only on a CPU that has AVX2.
            Self(unsafe { $body })
        }
    )*};
}

impl Ymm {
    pub(super) const BYTES: usize = 32;

    instructions! {
        pub(super) fn zero(_: Avx2) = _mm256_setzero_si256();
        pub(super) fn new(_: Avx2, bytes: [u8; 32]) = transmute::<[u8; 32], __m256i>(bytes);
        pub(super) fn from_64(_: Avx2, words: [u64; 4]) = transmute::<[u64; 4], __m256i>(words);

        pub(super) fn plus_16(self, other: Self) = _mm256_add_epi16(self.0, other.0);
        pub(super) fn minus_16(self, other: Self) = _mm256_sub_epi16(self.0, other.0);
        pub(super) fn min_16(self, other: Self) = _mm256_min_epu16(self.0, other.0);
        pub(super) fn equals_16(self, other: Self) = _mm256_cmpeq_epi16(self.0, other.0);
        pub(super) fn times_low_16(self, other: Self) = _mm256_mullo_epi16(self.0, other.0);
        pub(super) fn times_high_16(self, other: Self) = _mm256_mulhi_epu16(self.0, other.0);
        pub(super) fn plus_64(self, other: Self) = _mm256_add_epi64(self.0, other.0);

        // These work within each 128-bit half.
        pub(super) fn shuffle(self, order: [u8; 16]) =
            _mm256_shuffle_epi8(self.0, transmute::<[[u8; 16]; 2], __m256i>([order; 2]));
        pub(super) fn zip_low_8(self, other: Self) = _mm256_unpacklo_epi8(self.0, other.0);
        pub(super) fn zip_high_8(self, other: Self) = _mm256_unpackhi_epi8(self.0, other.0);
        pub(super) fn zip_low_32(self, other: Self) = _mm256_unpacklo_epi32(self.0, other.0);
        pub(super) fn zip_high_32(self, other: Self) = _mm256_unpackhi_epi32(self.0, other.0);
    }

    #[inline(always)]
    pub(super) fn bytes_mut(&mut self) -> &mut [u8; 32] {
        // SAFETY: both types are 32 bytes, any of whose values is valid.
        unsafe { &mut *core::ptr::from_mut(self).cast() }
    }

    #[inline(always)]
    pub(super) fn bytes(self) -> [u8; 32] {
        // SAFETY: both types are 32 bytes, any of whose values is valid.
        unsafe { transmute(self) }
    }
}

macro_rules! operator {
    ($trait:ident, $method:ident, $intrinsic:ident) => {
        impl $trait for Ymm {
            type Output = Self;
            instructions!(fn $method(self, other: Self) = $intrinsic(self.0, other.0););
        }
    };
}

operator!(BitAnd, bitand, _mm256_and_si256);
operator!(BitOr, bitor, _mm256_or_si256);
operator!(BitXor, bitxor, _mm256_xor_si256);

impl Not for Ymm {
    type Output = Self;

    #[inline(always)]
    fn not(self) -> Self {
        self ^ self.splat(!0)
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

/// Aligns the caller's stack frame. The compiler doesn't do that for spills alone, and a spilled
/// vector that straddles two cache lines is slow to load again.
#[inline(always)]
pub(super) fn align_spills() {
    flush(&mut MaybeUninit::<Ymm>::uninit());
}

impl Bits for Ymm {}

impl Word for Ymm {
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

impl Key<Ymm> for Ymm {
    #[inline(always)]
    fn spread(self, _: Ymm) -> Ymm {
        self
    }
}
