//! Three instructions that rotate. Each is assembly, so the compiler can't put another in its place.

use std::arch::asm;

pub(super) trait Rotate: 'static {
    const NAME: &str;
    /// What [`needs`](crate::experiment::needs) must find before it is used.
    const FEATURES: &str;

    fn right_32<const BITS: u32>(word: u32) -> u32;
    fn right_64<const BITS: u32>(word: u64) -> u64;
}

/// For an instruction that rotates left, in place.
macro_rules! in_place {
    ($name:ident, $word:ty, $line:literal) => {
        #[inline(always)]
        fn $name<const BITS: u32>(mut word: $word) -> $word {
            // SAFETY: the instruction is part of x86-64, and touches one register.
            unsafe {
                asm!($line, inout(reg) word, const <$word>::BITS - BITS, options(pure, nomem, nostack))
            };
            word
        }
    };
}

pub(super) struct Rol;

impl Rotate for Rol {
    const NAME: &str = "ROL";
    const FEATURES: &str = "";

    in_place!(right_32, u32, "rol {0:e}, {1}");
    in_place!(right_64, u64, "rol {0:r}, {1}");
}

/// A double shift of a register with itself.
pub(super) struct Shld;

impl Rotate for Shld {
    const NAME: &str = "SHLD";
    const FEATURES: &str = "";

    in_place!(right_32, u32, "shld {0:e}, {0:e}, {1}");
    in_place!(right_64, u64, "shld {0:r}, {0:r}, {1}");
}

/// Leaves its source and the flags alone.
pub(super) struct Rorx;

macro_rules! copying {
    ($name:ident, $word:ty, $line:literal) => {
        #[inline(always)]
        fn $name<const BITS: u32>(word: $word) -> $word {
            let rotated;
            // SAFETY: a form runs only on a CPU with its rotation's features. Two registers are touched.
            unsafe {
                asm!($line, lateout(reg) rotated, in(reg) word, const BITS, options(pure, nomem, nostack, preserves_flags))
            };
            rotated
        }
    };
}

impl Rotate for Rorx {
    const NAME: &str = "RORX";
    const FEATURES: &str = "bmi2";

    copying!(right_32, u32, "rorx {0:e}, {1:e}, {2}");
    copying!(right_64, u64, "rorx {0:r}, {1:r}, {2}");
}
