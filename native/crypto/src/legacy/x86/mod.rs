//! The `avx2` backend: vectors for the parallel directions, and BMI for chains and short messages.

#![allow(unsafe_code)]

mod des;
mod idea;
mod modes;
mod words;
mod ymm;

use alloc::sync::Arc;
use core::arch::asm;

use self::modes::{Vectorised, Wide};
use super::blowfish::Blowfish;
use super::expand;
use super::scalar::{Rounds, Scalar, Tier};
use super::twofish::Twofish;
use crate::block::kernel::BlockKernel;
use crate::cpu::Avx2;

/// A cipher's kernel on this backend.
pub(super) trait Tuned: Rounds + Sized {
    fn kernel(self, cpu: Avx2, key: &[u8]) -> Option<Arc<dyn BlockKernel>> {
        expand(Scalar::new(self, Bmi(cpu)), |k| &mut k.cipher, key)
    }
}

// Each round needs a look-up for every byte, and loads do those faster than gathers.
impl Tuned for Blowfish {}
impl Tuned for Twofish {}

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

/// Integer code with BMI's three-operand rotates and AND-NOT.
#[derive(Clone, Copy)]
struct Bmi(Avx2);

macro_rules! tier {
    ($token:ty, $features:literal) => {
        impl Tier for $token {
            #[inline(always)]
            fn enable<R>(self, kernel: impl FnOnce() -> R) -> R {
                #[target_feature(enable = $features)]
                fn enabled<R>(kernel: impl FnOnce() -> R) -> R {
                    kernel()
                }
                // SAFETY: `self` holds the token of these features.
                unsafe { enabled(kernel) }
            }
        }
    };
}

tier!(Bmi, "bmi1,bmi2");
tier!(Avx2, "avx2,bmi1,bmi2");

macro_rules! pin {
    ($name:ident, $word:ty) => {
        /// Hides from the compiler how `value` was made.
        #[inline(always)]
        pub(super) fn $name(mut value: $word) -> $word {
            // SAFETY: the assembly is only a comment.
            unsafe {
                asm!("/* {:r} */", inout(reg) value, options(pure, nomem, nostack, preserves_flags));
            }
            value
        }
    };
}

pin!(pin_32, u32);
pin!(pin_64, u64);
