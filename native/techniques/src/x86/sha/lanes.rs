//! A word from each of several blocks, in one vector.

use std::arch::x86_64::*;
use std::mem::transmute;

/// Every method is unsafe because the CPU must have the vector's instructions: AVX for 128 bits,
/// and AVX2 for 256.
pub(super) trait Lanes: Copy {
    unsafe fn plus(self, other: Self) -> Self;

    /// The XOR of two right rotations and a right shift.
    unsafe fn sigma(self, counts: [i32; 3]) -> Self;
}

macro_rules! lanes {
    ([$word:ty; $count:literal], $vector:ty, $add:ident, $xor:ident, $right:ident, $left:ident) => {
        impl Lanes for [$word; $count] {
            #[inline(always)]
            unsafe fn plus(self, other: Self) -> Self {
                // SAFETY: the caller's promise; and both types are plain integers of one size.
                unsafe {
                    let [a, b] = transmute::<[Self; 2], [$vector; 2]>([self, other]);
                    transmute::<$vector, Self>($add(a, b))
                }
            }

            #[inline(always)]
            unsafe fn sigma(self, [first, second, shift]: [i32; 3]) -> Self {
                // SAFETY: as above.
                unsafe {
                    let words = transmute::<Self, $vector>(self);
                    let mut sum = $right(words, _mm_cvtsi32_si128(shift));
                    for count in [first, second] {
                        sum = $xor(sum, $right(words, _mm_cvtsi32_si128(count)));
                        sum = $xor(
                            sum,
                            $left(words, _mm_cvtsi32_si128(<$word>::BITS as i32 - count)),
                        );
                    }
                    transmute::<$vector, Self>(sum)
                }
            }
        }
    };
}

lanes! { [u32; 4], __m128i, _mm_add_epi32, _mm_xor_si128, _mm_srl_epi32, _mm_sll_epi32 }
lanes! { [u32; 8], __m256i, _mm256_add_epi32, _mm256_xor_si256, _mm256_srl_epi32, _mm256_sll_epi32 }
lanes! { [u64; 4], __m256i, _mm256_add_epi64, _mm256_xor_si256, _mm256_srl_epi64, _mm256_sll_epi64 }
