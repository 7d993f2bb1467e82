//! AVX2 and AVX-512 vectors.

#![allow(unsafe_code)]

mod ymm;
mod zmm;

use core::arch::x86_64::{__m128i, _mm_cvtsi32_si128, _mm_loadu_si128, _mm_storeu_si128};

pub(crate) use self::ymm::Ymm;
pub(crate) use self::zmm::Zmm;
use super::{Plain, Vector};

/// What only the kernels for x86-64 need. A *quad* is four 64-bit lanes.
pub(crate) trait Wide: Vector {
    /// In each 64 bits, the product of the unsigned low halves.
    fn multiply_even_unsigned(self, other: Self) -> Self;
    /// Orders the 32-bit lanes of each part by the pairs of bits in `ORDER`.
    fn permute_parts<const ORDER: i32>(self) -> Self;
    /// Orders the lanes of each quad by the pairs of bits in `ORDER`.
    fn permute_quads<const ORDER: i32>(self) -> Self;
    /// The 64-bit lanes that those of `order` number.
    fn permute(self, order: Self) -> Self;
    /// In each quad, the lanes of `other` whose bits are set in `lanes`, and else those of `self`.
    fn blend_quads(self, other: Self, lanes: u8) -> Self;
    /// Reorders the parts of four vectors: first the part 0 of each, then the part 1 of each, and so on.
    fn gather_parts(vectors: [Self; 4]) -> [Self; 4];
}

/// Defines methods that are each one expression of intrinsics.
macro_rules! instructions {
    ($(fn $name:ident $([$($generics:tt)+])? ($($argument:tt)*) -> $result:ty = $body:expr;)*) => {$(
        #[inline(always)]
        fn $name $(<$($generics)+>)? ($($argument)*) -> $result {
            // SAFETY: a vector or a token exists only on a CPU that has these instructions, and each
            // pointer comes from `start` or `start_mut`, which check the length.
            unsafe { $body }
        }
    )*};
}
use instructions;

/// Defines [`Vector::enable`] for a list of target features.
macro_rules! enable {
    ($features:literal) => {
        #[inline(always)]
        fn enable<R>(_: Self::Cpu, kernel: impl FnOnce() -> R) -> R {
            #[inline(never)]
            #[target_feature(enable = $features)]
            fn enabled<R>(kernel: impl FnOnce() -> R) -> R {
                kernel()
            }
            // SAFETY: the token proves the features.
            unsafe { enabled(kernel) }
        }
    };
}
use enable;

/// Where an `R` can be read from.
#[inline(always)]
fn start<T: Plain, R>(from: &[T]) -> *const R {
    from[..size_of::<R>() / size_of::<T>()].as_ptr().cast()
}

/// Where an `R` can be written.
#[inline(always)]
fn start_mut<T: Plain, R>(to: &mut [T]) -> *mut R {
    to[..size_of::<R>() / size_of::<T>()].as_mut_ptr().cast()
}

instructions! {
    fn load_part[T: Plain](from: &[T]) -> __m128i = _mm_loadu_si128(start(from));
    fn store_part[T: Plain](part: __m128i, to: &mut [T]) -> () = _mm_storeu_si128(start_mut(to), part);
    fn count(bits: u32) -> __m128i = _mm_cvtsi32_si128(bits as i32);
}

#[inline(always)]
fn pair(lanes: &[u32]) -> i64 {
    (u64::from(lanes[0]) | u64::from(lanes[1]) << 32) as i64
}
