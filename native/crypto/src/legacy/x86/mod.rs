//! The `avx2` and `avx512` backends: vectors for the parallel directions, and BMI for chains and
//! short messages.

#![allow(unsafe_code)]

/// Defines methods of a vector type that are each one expression of intrinsics.
macro_rules! instructions {
    ($($visibility:vis fn $name:ident($($argument:tt)*) = $body:expr;)*) => {$(
        #[inline(always)]
        $visibility fn $name($($argument)*) -> Self {
            // SAFETY: a vector or a token exists only on a CPU that has these instructions.
            Self(unsafe { $body })
        }
    )*};
}

pub(super) mod avx2;
pub(super) mod avx512;
mod batch;
mod tables;

use core::arch::asm;

pub(super) use self::tables::Tabled;
use super::scalar::{Portable, Tier};
use crate::barrier::pin_word;
use crate::cpu::{Avx2, Avx512};

/// Defines [`Tier::enable`] for a list of target features.
macro_rules! enable {
    ($features:literal) => {
        #[inline(always)]
        fn enable<R>(self, kernel: impl FnOnce() -> R) -> R {
            #[target_feature(enable = $features)]
            fn enabled<R>(kernel: impl FnOnce() -> R) -> R {
                kernel()
            }
            // SAFETY: `self` holds the token of these features.
            unsafe { enabled(kernel) }
        }
    };
}

impl Tier for Avx2 {
    enable!("avx2,bmi1,bmi2");
}

impl Tier for Avx512 {
    enable!("avx512f,avx512vl,avx512bw,avx512dq,avx512vbmi,bmi1,bmi2");
}

/// Integer code with BMI's three-operand rotates, AND-NOT and field extraction.
#[derive(Clone, Copy)]
struct Bmi(Avx2);

impl Tier for Bmi {
    enable!("bmi1,bmi2");

    #[inline(always)]
    fn fence(self) {
        // SAFETY: the assembly is empty.
        unsafe { asm!("", options(nostack, preserves_flags)) };
    }

    /// The compiler would copy, shift and mask, even if given the intrinsic. The pin keeps the
    /// field's bounds in a register.
    #[inline(always)]
    fn byte(self, word: u32, byte: usize) -> usize {
        if byte == 0 || byte == 3 {
            return Portable.byte(word, byte);
        }
        let index: usize;
        // SAFETY: `self` holds the token of BMI1, and the field is eight bits wide.
        unsafe {
            asm!(
                "bextr {:e}, {:e}, {:e}",
                lateout(reg) index,
                in(reg) word,
                in(reg) pin_word(0x800 + 8 * byte as u32),
                options(pure, nomem, nostack)
            );
            core::hint::assert_unchecked(index < 256);
        }
        index
    }
}

/// As [`pin_word`].
#[inline(always)]
pub(super) fn pin_64(mut value: u64) -> u64 {
    // SAFETY: the assembly is only a comment.
    unsafe { asm!("/* {} */", inout(reg) value, options(pure, nomem, nostack, preserves_flags)) };
    value
}
