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

    /// The chaining values of one message for each lane.
    fn gather(cpu: Avx2, states: &[[Self::Word; 8]]) -> [Self; 8];

    fn scatter(words: [Self; 8], states: &mut [[Self::Word; 8]]);

    /// The sixteen little-endian words of block `index` of each lane's `data`.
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

        impl $name {
            /// The first `N` words of each lane's row. Loading two rows into the halves of a vector
            /// leaves only a transpose within halves.
            ///
            /// # Safety
            /// Each row must have `N` readable words.
            #[inline(always)]
            unsafe fn columns<const N: usize>(cpu: Avx2, row: impl Fn(usize) -> *const __m128i) -> [Self; N] {
                const HALF: usize = $lanes / 2;
                let mut words = [Self::splat(cpu, 0); N];
                for (piece, words) in words.as_chunks_mut::<HALF>().0.iter_mut().enumerate() {
                    let mut rows = [words[0].0; HALF];
                    // SAFETY: the token proves AVX2, and the caller vouches for the rows.
                    unsafe {
                        for (lane, pair) in rows.iter_mut().enumerate() {
                            *pair = _mm256_loadu2_m128i(row(lane + HALF).add(piece), row(lane).add(piece));
                        }
                        for (word, column) in words.iter_mut().zip($transpose(rows)) {
                            *word = Self(column).pin();
                        }
                    }
                }
                words
            }
        }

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
            fn gather(cpu: Avx2, states: &[[$word; 8]]) -> [Self; 8] {
                let states = &states[..$lanes];
                // SAFETY: each state has eight words.
                unsafe { Self::columns(cpu, |lane| states[lane].as_ptr().cast()) }
            }

            #[inline(always)]
            fn scatter(words: [Self; 8], states: &mut [[$word; 8]]) {
                const HALF: usize = $lanes / 2;
                for (piece, words) in words.as_chunks::<HALF>().0.iter().enumerate() {
                    let mut columns = [words[0].0; HALF];
                    for (column, word) in columns.iter_mut().zip(words) {
                        *column = word.0;
                    }
                    // SAFETY: the vectors prove AVX2, and each store is of a slice of 16 bytes.
                    unsafe {
                        for (lane, row) in $transpose(columns).into_iter().enumerate() {
                            let low = states[lane][HALF * piece..][..HALF].as_mut_ptr();
                            _mm_storeu_si128(low.cast(), _mm256_castsi256_si128(row));
                            let high = states[lane + HALF][HALF * piece..][..HALF].as_mut_ptr();
                            _mm_storeu_si128(high.cast(), _mm256_extracti128_si256::<1>(row));
                        }
                    }
                }
            }

            #[inline(always)]
            fn block(cpu: Avx2, data: &[&[u8]], index: usize) -> [Self; 16] {
                const LEN: usize = 16 * size_of::<$word>();
                // SAFETY: each row is a whole block.
                unsafe { Self::columns(cpu, |lane| data[lane].as_chunks::<LEN>().0[index].as_ptr().cast()) }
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
