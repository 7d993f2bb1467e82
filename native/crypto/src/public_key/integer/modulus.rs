//! An odd modulus, prepared for Montgomery's multiplication.
//!
//! `R` is two to the bits in the modulus's limbs, and the Montgomery form of `x` is `x R`. An
//! almost-Montgomery product (Gueron, 2011) is kept below `R` and not below the modulus, so its last
//! subtraction hangs on one carry and needs no comparison.

use alloc::vec::Vec;

use super::windows::{Montgomery, Residues};
#[cfg(target_arch = "x86_64")]
use super::x86;
use super::{
    Limbs, add_if, bit_len, mask, portable, reduce_once, shift_in, subtract_if, to_bytes, zero_mask,
};
use crate::wipe::wipe;
use crate::{Backend, cpu};

/// The limbs that the ADX kernel holds in registers.
const ADX_BLOCK: usize = 8;

/// Unless a method says otherwise, its operands have [`Modulus::len`] limbs and its result is fully
/// reduced.
#[derive(Clone)]
pub(crate) struct Modulus {
    value: Limbs,
    bits: usize,
    /// `-1 / value mod 2^64`.
    pub(super) inverse: u64,
    /// `R mod value`.
    one: Limbs,
    r_squared: Limbs,
    #[cfg_attr(not(target_arch = "x86_64"), expect(dead_code))]
    pub(super) adx: Option<cpu::Adx>,
    /// The same modulus for the kernel that runs its exponentiations, if that is `ifma`. Boxed, since
    /// the unused room in a `None` would carry whatever was on the stack to the heap, unwiped.
    #[cfg(target_arch = "x86_64")]
    pub(super) ifma: Option<alloc::boxed::Box<x86::ifma::Prepared>>,
}

impl Modulus {
    /// `value` must be odd and over 1. Its bit length is revealed.
    pub(crate) fn new(value: &[u64], backend: Backend) -> Self {
        let bits = bit_len(value);
        let fewest = bits.div_ceil(64);
        // Padding to whole blocks pays until it doubles the number of products.
        let padded = fewest.next_multiple_of(ADX_BLOCK);
        let adx = cpu::Adx::get()
            .filter(|_| backend != Backend::Scalar && padded * padded <= 2 * fewest * fewest);
        let len = if adx.is_some() { padded } else { fewest };
        let value = Limbs::resized(value, len);

        // An odd number is its own inverse to three bits, and each Newton step doubles that.
        let inverse = (0..5).fold(value[0], |inverse, _| {
            inverse.wrapping_mul(2u64.wrapping_sub(inverse.wrapping_mul(value[0])))
        });
        let double = |number: &mut [u64], times| {
            for _ in 0..times {
                let top = shift_in(number, 0);
                reduce_once(top, number, &value);
            }
        };
        let mut one = Limbs::zero(len);
        one[(bits - 1) / 64] = 1 << ((bits - 1) % 64);
        double(&mut one, 64 * len - (bits - 1));
        let mut r_squared = one.clone();
        double(&mut r_squared, len);
        let mut modulus = Self {
            value,
            bits,
            inverse: inverse.wrapping_neg(),
            one,
            r_squared,
            adx,
            #[cfg(target_arch = "x86_64")]
            ifma: None,
        };
        // Six squarings take the Montgomery form of 2^len to that of R.
        for _ in 0..6 {
            modulus.r_squared = modulus.montgomery(&modulus.r_squared, &modulus.r_squared);
        }
        #[cfg(target_arch = "x86_64")]
        if backend == Backend::Ifma {
            modulus.ifma = x86::ifma::Prepared::new(&modulus).map(Into::into);
        }
        modulus
    }

    pub(crate) fn value(&self) -> &[u64] {
        &self.value
    }

    pub(crate) fn len(&self) -> usize {
        self.value.len()
    }

    pub(crate) fn bits(&self) -> usize {
        self.bits
    }

    pub(crate) fn byte_len(&self) -> usize {
        self.bits.div_ceil(8)
    }

    /// A residue as big-endian bytes, as many as the modulus has.
    pub(crate) fn encode(&self, residue: &[u64]) -> Vec<u8> {
        to_bytes(residue, self.byte_len())
    }

    pub(super) fn multiplier(&self) -> Multiplier<'_> {
        Multiplier {
            modulus: self,
            wide: Limbs::zero(2 * self.len()),
        }
    }

    /// `any * reduced / R`. Either may be shorter than the modulus.
    pub(crate) fn montgomery(&self, any: &[u64], reduced: &[u64]) -> Limbs {
        let mut product = Limbs::resized(any, self.len());
        self.multiplier()
            .multiply(&mut product, &Limbs::resized(reduced, self.len()));
        reduce_once(0, &mut product, &self.value);
        product
    }

    /// `value * R`, for a value of any length.
    pub(crate) fn enter(&self, value: &[u64]) -> Limbs {
        let digits = value.chunks(self.len()).rev();
        digits
            .map(|digit| self.montgomery(digit, &self.r_squared))
            .reduce(|high, low| self.add(&self.montgomery(&high, &self.r_squared), &low))
            .unwrap_or_else(|| Limbs::zero(self.len()))
    }

    /// `value / R`.
    fn leave(&self, value: &[u64]) -> Limbs {
        self.montgomery(value, &[1])
    }

    /// The residue of a value of any length.
    pub(crate) fn reduce(&self, value: &[u64]) -> Limbs {
        self.leave(&self.enter(value))
    }

    /// The residue of two to a power.
    #[cfg(target_arch = "x86_64")]
    pub(super) fn power_of_two(&self, exponent: usize) -> Limbs {
        let mut power = Limbs::zero(exponent / 64 + 1);
        power[exponent / 64] = 1 << (exponent % 64);
        self.reduce(&power)
    }

    /// `a * b`, where `b` may have any length.
    pub(crate) fn multiply(&self, a: &[u64], b: &[u64]) -> Limbs {
        self.montgomery(a, &self.enter(b))
    }

    /// `a + b`, of residues.
    pub(crate) fn add(&self, a: &[u64], b: &[u64]) -> Limbs {
        let mut sum = Limbs::resized(a, self.len());
        let carry = add_if(!0, &mut sum, b);
        reduce_once(carry, &mut sum, &self.value);
        sum
    }

    /// `a - b`, of residues.
    pub(crate) fn subtract(&self, a: &[u64], b: &[u64]) -> Limbs {
        let mut difference = Limbs::resized(a, self.len());
        let borrow = subtract_if(!0, &mut difference, b);
        add_if(mask(borrow), &mut difference, &self.value);
        difference
    }
}

impl Drop for Modulus {
    fn drop(&mut self) {
        // It gives away the lowest limb.
        wipe(core::slice::from_mut(&mut self.inverse));
    }
}

/// Makes almost-Montgomery products in place, and owns the room for them.
pub(super) struct Multiplier<'a> {
    modulus: &'a Modulus,
    wide: Limbs,
}

impl Montgomery for Multiplier<'_> {
    type Number = Limbs;

    fn room(len: usize) -> Limbs {
        Limbs::zero(len)
    }

    #[inline]
    fn multiply(&mut self, value: &mut [u64], factor: &[u64]) {
        self.run(value, Some(factor));
    }

    #[inline]
    fn square(&mut self, value: &mut [u64]) {
        self.run(value, None);
    }

    #[inline]
    fn select(&self, out: &mut [u64], table: &[u64], index: impl Fn(usize) -> u64) {
        let index = index(0);
        #[cfg(target_arch = "x86_64")]
        if let (Some(_), Some(token)) = (self.modulus.adx, cpu::Avx2::get()) {
            return x86::select(token, out, table, [index; 4]);
        }
        out.fill(0);
        for (position, entry) in (0..).zip(table.chunks_exact(out.len())) {
            let wanted = zero_mask(position ^ index);
            for (out, limb) in out.iter_mut().zip(entry) {
                *out |= limb & wanted;
            }
        }
    }
}

impl Residues for Multiplier<'_> {
    fn one(&self) -> Limbs {
        self.modulus.one.clone()
    }

    fn enter(&mut self, value: &[u64]) -> Limbs {
        self.modulus.enter(value)
    }

    fn leave_times(&mut self, value: Limbs, factor: &[u64]) -> Limbs {
        self.modulus.montgomery(&value, factor)
    }
}

impl Multiplier<'_> {
    #[inline]
    fn run(&mut self, value: &mut [u64], factor: Option<&[u64]>) {
        let (modulus, inverse) = (self.modulus.value(), self.modulus.inverse);
        #[cfg(target_arch = "x86_64")]
        if let Some(token) = self.modulus.adx {
            return x86::adx::montgomery(token, value, factor, &mut self.wide, modulus, inverse);
        }
        portable::montgomery(value, factor, &mut self.wide, modulus, inverse);
    }
}
