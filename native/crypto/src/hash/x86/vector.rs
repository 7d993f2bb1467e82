//! Loads and stores that the hash kernels share.

use core::arch::x86_64::*;

/// The first 16 bytes of `words`.
#[inline(always)]
pub(super) fn load<T: Copy + Into<u64>>(words: &[T]) -> __m128i {
    assert!(size_of_val(words) >= 16);
    // SAFETY: the slice holds 16 bytes of plain integers, and the load takes any alignment.
    unsafe { _mm_loadu_si128(words.as_ptr().cast()) }
}

#[inline(always)]
pub(super) fn words(vector: __m128i) -> [u32; 4] {
    // SAFETY: both types are 16 bytes, any of whose values is valid.
    unsafe { core::mem::transmute(vector) }
}

/// The byte shuffle that reverses each 32-bit word.
#[inline(always)]
pub(super) fn swap_32() -> __m128i {
    load(&[3u8, 2, 1, 0, 7, 6, 5, 4, 11, 10, 9, 8, 15, 14, 13, 12])
}
