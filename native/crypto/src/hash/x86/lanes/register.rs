//! The instructions that the many-message kernels need, at each vector width.

use core::arch::x86_64::*;

use crate::barrier::{pin, pin_wide};
use crate::cpu::{Avx2, Avx512};

/// A value can only be made from a CPU token, which is why the operations are safe. Those with a
/// `BITS` work on words of that size, 32 or 64.
pub(crate) trait Register: Copy {
    type Cpu: Copy;
    /// Its 128-bit parts.
    const PARTS: usize = size_of::<Self>() / 16;
    /// Whether there are 32 registers, and any logic on three is one instruction.
    const ROOMY: bool;

    /// Runs `kernel` with the instructions enabled. It and all that it calls must be inlined.
    fn enable(cpu: Self::Cpu, kernel: impl FnOnce());

    fn splat<const BITS: u32>(cpu: Self::Cpu, word: u64) -> Self;
    fn join(cpu: Self::Cpu, part: impl Fn(usize) -> __m128i) -> Self;
    fn part(self, index: usize) -> __m128i;

    fn and(self, other: Self) -> Self;
    fn or(self, other: Self) -> Self;
    fn xor(self, other: Self) -> Self;
    /// `!self & other`.
    fn and_not(self, other: Self) -> Self;
    fn add<const BITS: u32>(self, other: Self) -> Self;
    fn rotate_left<const BITS: u32>(self, bits: u32) -> Self;
    fn shift_right<const BITS: u32>(self, bits: u32) -> Self;

    /// The words of the low halves of each part in turn, and then those of the high halves.
    fn interleave<const BITS: u32>(self, other: Self) -> [Self; 2];
    /// Puts the bytes of each part in `order`.
    fn shuffle(self, order: __m128i) -> Self;
    /// See [`pin`].
    fn pin(self) -> Self;
}

#[derive(Clone, Copy)]
pub(crate) struct Ymm(__m256i);

#[derive(Clone, Copy)]
pub(crate) struct Zmm(__m512i);

/// Defines methods that are each one expression of intrinsics.
macro_rules! instructions {
    (enable $features:literal; $(
        fn $name:ident $(<$bits:ident>)? ($($argument:tt)*) -> $result:ty = $body:expr;
    )*) => {
        #[inline(always)]
        fn enable(_: Self::Cpu, kernel: impl FnOnce()) {
            #[inline(never)]
            #[target_feature(enable = $features)]
            fn enabled(kernel: impl FnOnce()) {
                kernel()
            }
            // SAFETY: the token proves the features.
            unsafe { enabled(kernel) }
        }

        $(
            #[inline(always)]
            fn $name $(<const $bits: u32>)? ($($argument)*) -> $result {
                // SAFETY: a register or a token exists only on a CPU that has these instructions.
                unsafe { $body }
            }
        )*
    };
}

impl Register for Ymm {
    type Cpu = Avx2;
    const ROOMY: bool = false;

    instructions! {
        enable "avx2";
        fn splat<BITS>(_: Avx2, word: u64) -> Self = Self(match BITS {
            32 => _mm256_set1_epi32(word as i32),
            _ => _mm256_set1_epi64x(word as i64),
        });
        fn join(_: Avx2, part: impl Fn(usize) -> __m128i) -> Self = Self(_mm256_set_m128i(part(1), part(0)));
        fn part(self, index: usize) -> __m128i = match index {
            0 => _mm256_castsi256_si128(self.0),
            _ => _mm256_extracti128_si256::<1>(self.0),
        };
        fn and(self, other: Self) -> Self = Self(_mm256_and_si256(self.0, other.0));
        fn or(self, other: Self) -> Self = Self(_mm256_or_si256(self.0, other.0));
        fn xor(self, other: Self) -> Self = Self(_mm256_xor_si256(self.0, other.0));
        fn and_not(self, other: Self) -> Self = Self(_mm256_andnot_si256(self.0, other.0));
        fn add<BITS>(self, other: Self) -> Self = Self(match BITS {
            32 => _mm256_add_epi32(self.0, other.0),
            _ => _mm256_add_epi64(self.0, other.0),
        });
        fn rotate_left<BITS>(self, bits: u32) -> Self = Self(match BITS {
            32 => _mm256_sll_epi32(self.0, _mm_cvtsi32_si128(bits as i32)),
            _ => _mm256_sll_epi64(self.0, _mm_cvtsi32_si128(bits as i32)),
        }).or(self.shift_right::<BITS>(BITS - bits));
        fn shift_right<BITS>(self, bits: u32) -> Self = Self(match BITS {
            32 => _mm256_srl_epi32(self.0, _mm_cvtsi32_si128(bits as i32)),
            _ => _mm256_srl_epi64(self.0, _mm_cvtsi32_si128(bits as i32)),
        });
        fn interleave<BITS>(self, other: Self) -> [Self; 2] = match BITS {
            32 => [Self(_mm256_unpacklo_epi32(self.0, other.0)), Self(_mm256_unpackhi_epi32(self.0, other.0))],
            _ => [Self(_mm256_unpacklo_epi64(self.0, other.0)), Self(_mm256_unpackhi_epi64(self.0, other.0))],
        };
        fn shuffle(self, order: __m128i) -> Self = Self(_mm256_shuffle_epi8(self.0, _mm256_broadcastsi128_si256(order)));
        fn pin(self) -> Self = Self(pin(self.0));
    }
}

impl Register for Zmm {
    type Cpu = Avx512;
    const ROOMY: bool = true;

    instructions! {
        enable "avx512f,avx512vl,avx512bw,avx512dq";
        fn splat<BITS>(_: Avx512, word: u64) -> Self = Self(match BITS {
            32 => _mm512_set1_epi32(word as i32),
            _ => _mm512_set1_epi64(word as i64),
        });
        fn join(_: Avx512, part: impl Fn(usize) -> __m128i) -> Self = {
            let low = _mm512_castsi256_si512(pin(_mm256_set_m128i(part(1), part(0))));
            let three = pin_wide(_mm512_inserti32x4::<2>(low, part(2)));
            Self(_mm512_inserti32x4::<3>(three, part(3)))
        };
        fn part(self, index: usize) -> __m128i = match index {
            0 => _mm512_castsi512_si128(self.0),
            1 => _mm512_extracti32x4_epi32::<1>(self.0),
            2 => _mm512_extracti32x4_epi32::<2>(self.0),
            _ => _mm512_extracti32x4_epi32::<3>(self.0),
        };
        fn and(self, other: Self) -> Self = Self(_mm512_and_si512(self.0, other.0));
        fn or(self, other: Self) -> Self = Self(_mm512_or_si512(self.0, other.0));
        fn xor(self, other: Self) -> Self = Self(_mm512_xor_si512(self.0, other.0));
        fn and_not(self, other: Self) -> Self = Self(_mm512_andnot_si512(self.0, other.0));
        fn add<BITS>(self, other: Self) -> Self = Self(match BITS {
            32 => _mm512_add_epi32(self.0, other.0),
            _ => _mm512_add_epi64(self.0, other.0),
        });
        fn rotate_left<BITS>(self, bits: u32) -> Self = Self(match BITS {
            32 => _mm512_rolv_epi32(self.0, _mm512_set1_epi32(bits as i32)),
            _ => _mm512_rolv_epi64(self.0, _mm512_set1_epi64(bits.into())),
        });
        fn shift_right<BITS>(self, bits: u32) -> Self = Self(match BITS {
            32 => _mm512_srl_epi32(self.0, _mm_cvtsi32_si128(bits as i32)),
            _ => _mm512_srl_epi64(self.0, _mm_cvtsi32_si128(bits as i32)),
        });
        fn interleave<BITS>(self, other: Self) -> [Self; 2] = match BITS {
            32 => [Self(_mm512_unpacklo_epi32(self.0, other.0)), Self(_mm512_unpackhi_epi32(self.0, other.0))],
            _ => [Self(_mm512_unpacklo_epi64(self.0, other.0)), Self(_mm512_unpackhi_epi64(self.0, other.0))],
        };
        fn shuffle(self, order: __m128i) -> Self = Self(_mm512_shuffle_epi8(self.0, _mm512_broadcast_i32x4(order)));
        fn pin(self) -> Self = Self(pin_wide(self.0));
    }
}
