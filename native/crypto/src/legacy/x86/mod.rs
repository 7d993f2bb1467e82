//! The `avx2` backend: vectors for the parallel directions, and BMI for chains and short messages.

#![allow(unsafe_code)]

mod batch;
mod des;
mod idea;
mod modes;
mod tables;
mod words;
mod ymm;

use alloc::sync::Arc;
use core::arch::asm;

use self::modes::{Vectorised, Wide};
use super::scalar::{Portable, Tier};
use crate::barrier::pin_word;
use crate::block::kernel::BlockKernel;
use crate::cpu::Avx2;

/// The way from a cipher with no key yet to its kernel on this backend.
pub(super) trait Tuned {
    fn kernel(self, cpu: Avx2, key: &[u8]) -> Option<Arc<dyn BlockKernel>>;
}

impl<C: Wide> Tuned for C {
    fn kernel(self, cpu: Avx2, key: &[u8]) -> Option<Arc<dyn BlockKernel>> {
        let mut kernel = Arc::new(Vectorised::new(self, cpu));
        Arc::get_mut(&mut kernel)?.expand(key);
        Some(kernel)
    }
}

pub(super) fn block_kernel(empty: impl Tuned, key: &[u8]) -> Option<Arc<dyn BlockKernel>> {
    empty.kernel(Avx2::get()?, key)
}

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
