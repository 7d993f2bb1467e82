//! The fields on x86-64.

#![allow(unsafe_code)]

mod adx;
mod lanes;
mod montgomery;
mod p25519;

pub(crate) use self::lanes::{Lanes, Radix};
pub(crate) use self::montgomery::Radix52;
pub(crate) use self::p25519::{Radix25, Radix51};

/// One step of [`divide`](super::invert::divide). With conditional moves it waits three cycles for
/// the step before, where masks wait five.
#[inline(always)]
pub(super) fn division_step(zeta: &mut i64, f: &mut i64, g: &mut i64) {
    let is_negative = *zeta >> 63;
    // SAFETY: it only changes its operands.
    unsafe {
        core::arch::asm!(
            "test {g}, {swap_bit}",
            "cmovnz {f}, {g}",
            "cmovnz {zeta}, {flipped}",
            "test {g:l}, 1",
            "cmovnz {g}, {sum}",
            f = inout(reg) *f,
            g = inout(reg) *g,
            zeta = inout(reg) *zeta,
            swap_bit = in(reg) is_negative & 1,
            flipped = in(reg) !*zeta,
            sum = in(reg) g.wrapping_sub(is_negative).wrapping_add(*f ^ is_negative),
            options(pure, nomem, nostack),
        );
    }
    (*zeta, *g) = (*zeta - 1, *g >> 1);
}
