//! Modular exponentiation, and the choice of its kernel.

use alloc::vec::Vec;

use super::windows::{self, Residues};
#[cfg(target_arch = "x86_64")]
use super::x86;
use super::{Limbs, Modulus};
use crate::Backend;
#[cfg(target_arch = "x86_64")]
use crate::cpu;

/// Evaluates `$work` with `$kernel` as the kernel of `$modulus`.
macro_rules! with_kernel {
    ($modulus:ident, |$kernel:ident| $work:expr) => {{
        #[cfg(target_arch = "x86_64")]
        if let Some(prepared) = &$modulus.ifma {
            let $kernel = &mut prepared.kernel($modulus);
            return $work;
        }
        let $kernel = &mut $modulus.multiplier();
        $work
    }};
}

impl Modulus {
    /// `base ^ exponent`, for a base of any length and a secret exponent of at most `bits` bits.
    pub(crate) fn power(&self, base: &[u64], exponent: &[u64], bits: usize) -> Limbs {
        let window = if bits > 400 { 5 } else { 4 };
        with_kernel!(self, |kernel| {
            let start = [kernel.one(), kernel.enter(base)];
            let power = windows::fixed(kernel, start, |_| exponent, bits, window);
            kernel.leave_times(power, &[1])
        })
    }

    /// `factor * base ^ exponent`. The factor is a residue, and the exponent is public and not zero.
    pub(crate) fn times_power(&self, factor: &[u64], base: &[u64], exponent: u64) -> Limbs {
        with_kernel!(self, |kernel| {
            let base = kernel.enter(base);
            let power = windows::binary(kernel, &base, exponent);
            kernel.leave_times(power, factor)
        })
    }

    /// The product of each `base ^ exponent`. The exponents are public; the bases may be secret.
    pub(crate) fn public_powers(&self, terms: &[(&[u64], &[u64])]) -> Limbs {
        with_kernel!(self, |kernel| {
            let product = windows::sliding(kernel, terms);
            kernel.leave_times(product, &[1])
        })
    }

    /// `1 / value` by Fermat's theorem, for a public prime modulus.
    pub(crate) fn invert(&self, value: &[u64]) -> Limbs {
        self.public_powers(&[(value, &super::difference(self.value(), &[2]))])
    }
}

/// One exponentiation, with a secret exponent that is no longer than the modulus.
#[derive(Clone, Copy)]
pub(crate) struct Power<'a> {
    pub(crate) modulus: &'a Modulus,
    pub(crate) base: &'a [u64],
    pub(crate) exponent: &'a [u64],
}

impl Power<'_> {
    /// The bits in the longest modulus.
    pub(crate) fn longest(powers: &[Self]) -> usize {
        let sizes = powers.iter().map(|power| power.modulus.bits());
        sizes.max().unwrap_or(0)
    }

    fn alone(&self) -> Limbs {
        (self.modulus).power(self.base, self.exponent, self.modulus.bits())
    }
}

/// How many exponentiations fill the vectors of `backend`.
pub(crate) fn lanes_of(backend: Backend) -> usize {
    match backend {
        #[cfg(target_arch = "x86_64")]
        Backend::Ifma => x86::ifma_lanes::LANES,
        #[cfg(target_arch = "x86_64")]
        Backend::Avx2 => x86::lanes::LANES,
        _ => 1,
    }
}

/// The results in order, side by side where `backend` has the vectors. Neighbours should be of one
/// size, since they take as long as their longest.
pub(crate) fn powers_together(backend: Backend, powers: &[Power<'_>]) -> Vec<Limbs> {
    let groups = powers.chunks(lanes_of(backend));
    let results = groups.flat_map(|group| {
        side_by_side(backend, group).unwrap_or_else(|| group.iter().map(Power::alone).collect())
    });
    results.collect()
}

fn side_by_side(backend: Backend, group: &[Power<'_>]) -> Option<Vec<Limbs>> {
    match (backend, group.len()) {
        #[cfg(target_arch = "x86_64")]
        (Backend::Ifma, 2) => x86::ifma::pair(cpu::Ifma::get()?, group),
        #[cfg(target_arch = "x86_64")]
        (Backend::Ifma, 3..) => Some(x86::ifma_lanes::powers(cpu::Ifma::get()?, group)),
        #[cfg(target_arch = "x86_64")]
        (Backend::Avx2, _) => Some(x86::lanes::powers(cpu::Avx2::get()?, group)),
        _ => None,
    }
}
