//! Words of several messages side by side.

use core::arch::x86_64::*;
use core::ops::{Add, BitAnd, BitOr, BitXor};

use crate::barrier::pin;
use crate::cpu::Avx2;
use crate::hash::x86::vector::load;

/// A value can only be made from a CPU token, which is why the operations are safe.
pub(crate) trait Vector:
    Copy + Add<Output = Self> + BitAnd<Output = Self> + BitOr<Output = Self> + BitXor<Output = Self>
{
    type Word: Copy;
    const LANES: usize;
    const BITS: u32;

    fn splat(cpu: Avx2, word: Self::Word) -> Self;

    /// Word `index` of each of `states`.
    fn gather(cpu: Avx2, states: &[[Self::Word; 8]], index: usize) -> Self;

    fn scatter(self, states: &mut [[Self::Word; 8]], index: usize);

    /// The sixteen little-endian words of block `index` of each of `data`.
    fn block(cpu: Avx2, data: &[&[u8]], index: usize) -> [Self; 16];

    fn swap_bytes(self) -> Self;

    /// `!self & other`.
    fn and_not(self, other: Self) -> Self;

    fn shift_left(self, bits: u32) -> Self;

    fn shift_right(self, bits: u32) -> Self;

    /// See [`pin`].
    fn pin(self) -> Self;

    #[inline(always)]
    fn rotate_left(self, bits: u32) -> Self {
        self.shift_left(bits) | self.shift_right(Self::BITS - bits)
    }
}

macro_rules! vector {
    ($name:ident of $lanes:literal $word:ty, $add:ident $left:ident $right:ident $splat:ident $transpose:ident) => {
        #[derive(Clone, Copy)]
        pub(crate) struct $name(__m256i);

        vector!(@operator $name Add add $add);
        vector!(@operator $name BitAnd bitand _mm256_and_si256);
        vector!(@operator $name BitOr bitor _mm256_or_si256);
        vector!(@operator $name BitXor bitxor _mm256_xor_si256);

        impl Vector for $name {
            type Word = $word;
            const LANES: usize = $lanes;
            const BITS: u32 = <$word>::BITS;

            #[inline(always)]
            fn splat(_: Avx2, word: $word) -> Self {
                // SAFETY: the token proves AVX2.
                Self(unsafe { $splat(word as _) })
            }

            #[inline(always)]
            fn gather(_: Avx2, states: &[[$word; 8]], index: usize) -> Self {
                let mut words = [0; $lanes];
                for (word, state) in words.iter_mut().zip(&states[..$lanes]) {
                    *word = state[index];
                }
                // SAFETY: both types are 32 bytes, any of whose values is valid.
                Self(unsafe { core::mem::transmute::<[$word; $lanes], __m256i>(words) })
            }

            #[inline(always)]
            fn scatter(self, states: &mut [[$word; 8]], index: usize) {
                // SAFETY: as in `gather`.
                let words = unsafe { core::mem::transmute::<__m256i, [$word; $lanes]>(self.0) };
                for (word, state) in words.into_iter().zip(&mut states[..$lanes]) {
                    state[index] = word;
                }
            }

            #[inline(always)]
            fn block(cpu: Avx2, data: &[&[u8]], index: usize) -> [Self; 16] {
                const LEN: usize = 16 * size_of::<$word>();
                const HALF: usize = $lanes / 2;
                let mut blocks = [&[0; LEN]; $lanes];
                for (block, data) in blocks.iter_mut().zip(&data[..$lanes]) {
                    *block = &data.as_chunks().0[index];
                }
                // Loading two messages into the halves of a vector leaves a transpose within halves.
                let mut words = [Self::splat(cpu, 0); 16];
                for (piece, words) in words.as_chunks_mut::<HALF>().0.iter_mut().enumerate() {
                    let mut rows = [words[0].0; HALF];
                    for (lane, row) in rows.iter_mut().enumerate() {
                        let (low, high) = (&blocks[lane][16 * piece..], &blocks[lane + HALF][16 * piece..]);
                        // SAFETY: the token proves AVX2.
                        *row = unsafe { _mm256_set_m128i(load(high), load(low)) };
                    }
                    // SAFETY: the token proves AVX2.
                    for (word, column) in words.iter_mut().zip(unsafe { $transpose(rows) }) {
                        *word = Self(column);
                    }
                }
                words
            }

            #[inline(always)]
            fn swap_bytes(self) -> Self {
                const ORDER: [u8; 16] = {
                    let mut order = [0; 16];
                    let mut byte = 0;
                    while byte < 16 {
                        order[byte] = (byte ^ (size_of::<$word>() - 1)) as u8;
                        byte += 1;
                    }
                    order
                };
                // SAFETY: `self` proves AVX2.
                Self(unsafe { _mm256_shuffle_epi8(self.0, _mm256_broadcastsi128_si256(load(&ORDER))) })
            }

            #[inline(always)]
            fn and_not(self, other: Self) -> Self {
                // SAFETY: `self` proves AVX2.
                Self(unsafe { _mm256_andnot_si256(self.0, other.0) })
            }

            #[inline(always)]
            fn shift_left(self, bits: u32) -> Self {
                // SAFETY: `self` proves AVX2.
                Self(unsafe { $left(self.0, _mm_cvtsi32_si128(bits as i32)) })
            }

            #[inline(always)]
            fn shift_right(self, bits: u32) -> Self {
                // SAFETY: `self` proves AVX2.
                Self(unsafe { $right(self.0, _mm_cvtsi32_si128(bits as i32)) })
            }

            #[inline(always)]
            fn pin(self) -> Self {
                // SAFETY: `self` proves AVX2.
                Self(unsafe { pin(self.0) })
            }
        }
    };
    (@operator $name:ident $trait:ident $method:ident $intrinsic:ident) => {
        impl $trait for $name {
            type Output = Self;

            #[inline(always)]
            fn $method(self, other: Self) -> Self {
                // SAFETY: `self` proves AVX2.
                Self(unsafe { $intrinsic(self.0, other.0) })
            }
        }
    };
}

vector!(U32x8 of 8 u32, _mm256_add_epi32 _mm256_sll_epi32 _mm256_srl_epi32 _mm256_set1_epi32 transpose_32);
vector!(U64x4 of 4 u64, _mm256_add_epi64 _mm256_sll_epi64 _mm256_srl_epi64 _mm256_set1_epi64x transpose_64);

#[inline]
#[target_feature(enable = "avx2")]
fn transpose_32([a, b, c, d]: [__m256i; 4]) -> [__m256i; 4] {
    let [first, second] = transpose_64([_mm256_unpacklo_epi32(a, b), _mm256_unpacklo_epi32(c, d)]);
    let [third, fourth] = transpose_64([_mm256_unpackhi_epi32(a, b), _mm256_unpackhi_epi32(c, d)]);
    [first, second, third, fourth]
}

#[inline]
#[target_feature(enable = "avx2")]
fn transpose_64([a, b]: [__m256i; 2]) -> [__m256i; 2] {
    [_mm256_unpacklo_epi64(a, b), _mm256_unpackhi_epi64(a, b)]
}
