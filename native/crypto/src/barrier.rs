//! Empty assembly that steers the optimiser in the x86-64 kernels. None of it costs an instruction.

#![allow(unsafe_code)]

use core::arch::asm;
use core::arch::x86_64::{__m256i, __m512i};

use crate::buffer::Io;

/// Makes the compiler finish `value` here. Left alone it regroups chains of sums and gathers like
/// instructions, which spills registers and undoes a kernel's interleaving.
#[inline]
#[target_feature(enable = "avx")]
pub(crate) fn pin(mut value: __m256i) -> __m256i {
    // SAFETY: the assembly is only a comment.
    unsafe { asm!("/* {} */", inout(ymm_reg) value, options(nomem, nostack, preserves_flags)) };
    value
}

/// As [`pin`], for a 512-bit vector.
#[inline]
#[target_feature(enable = "avx512f")]
pub(crate) fn pin_wide(mut value: __m512i) -> __m512i {
    // SAFETY: the assembly is only a comment.
    unsafe { asm!("/* {} */", inout(zmm_reg) value, options(nomem, nostack, preserves_flags)) };
    value
}

/// As [`pin`], for a scalar.
#[inline(always)]
pub(crate) fn pin_word(mut value: u32) -> u32 {
    // SAFETY: the assembly is only a comment.
    unsafe { asm!("/* {:e} */", inout(reg) value, options(pure, nomem, nostack, preserves_flags)) };
    value
}

/// `secret`, at an address that the optimiser can't connect with any earlier load.
#[inline(always)]
pub(crate) fn reloaded<T>(secret: &T) -> &T {
    let mut pointer = core::ptr::from_ref(secret);
    // SAFETY: the assembly is only a comment, so the pointer still refers to `secret`.
    unsafe {
        asm!("/* {} */", inout(reg) pointer, options(readonly, nostack, preserves_flags));
        &*pointer
    }
}

/// Makes the compiler forget what `table` holds. Otherwise it passes scheduled words to the rounds
/// with extract instructions, which cost more than the loads that they save.
#[inline(always)]
pub(crate) fn flush<T>(table: &mut T) {
    // SAFETY: the assembly is only a comment.
    unsafe {
        asm!("/* {} */", in(reg) core::ptr::from_mut(table), options(nostack, preserves_flags))
    };
}

/// `data`, moved a word at a time.
#[inline(always)]
pub(crate) fn in_words(data: Io<'_>) -> Io<'_> {
    let (len, (input, mut output)) = (data.len(), data.into_raw());
    // SAFETY: the assembly is only a comment, so these are the parts of `data`.
    unsafe {
        asm!("/* {} */", inout(reg) output, options(pure, readonly, nostack, preserves_flags));
        Io::from_raw(input, output, len)
    }
}
