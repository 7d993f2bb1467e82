//! Modular exponentiation.

use alloc::vec::Vec;

#[cfg(target_arch = "x86_64")]
use super::x86;
use super::{Limbs, Modulus, bit_len, bits_at, zero_mask};

impl Modulus {
    /// `base ^ exponent`, for a base of any length and a secret exponent of at most `bits` bits.
    ///
    /// Fixed windows with RSAZ's savings: the table's first entry is kept with the modulus, its even
    /// entries are squares, and the top window is a plain read.
    pub(crate) fn power(&self, base: &[u64], exponent: &[u64], bits: usize) -> Limbs {
        let window = if bits > 400 { 5 } else { 4 };
        let (len, mut multiplier) = (self.len(), self.multiplier());
        let base = self.enter(base);
        let mut table = Limbs::zero(len << window);
        table[..len].copy_from_slice(&self.one);
        table[len..2 * len].copy_from_slice(&base);
        for index in 2..1 << window {
            let (made, rest) = table.split_at_mut(index * len);
            let entry = &mut rest[..len];
            if index % 2 == 0 {
                entry.copy_from_slice(&made[index / 2 * len..][..len]);
                multiplier.square(entry);
            } else {
                entry.copy_from_slice(&made[(index - 1) * len..]);
                multiplier.multiply(entry, &base);
            }
        }

        let (mut result, mut entry) = (Limbs::zero(len), base);
        let top = bits.saturating_sub(1) / window * window;
        self.select(&mut result, &table, bits_at(exponent, top, window));
        for start in (0..top).step_by(window).rev() {
            self.select(&mut entry, &table, bits_at(exponent, start, window));
            for _ in 0..window {
                multiplier.square(&mut result);
            }
            multiplier.multiply(&mut result, &entry);
        }
        self.leave(&result)
    }

    /// Reads the whole table and keeps one entry. Hiding only the cache line leaks through its banks.
    #[inline]
    fn select(&self, out: &mut [u64], table: &[u64], index: u64) {
        #[cfg(target_arch = "x86_64")]
        if let (Some(_), Some(token)) = (self.adx, crate::cpu::Avx2::get()) {
            return x86::select(token, out, table, index);
        }
        out.fill(0);
        for (position, entry) in (0..).zip(table.chunks_exact(out.len())) {
            let wanted = zero_mask(position ^ index);
            for (out, limb) in out.iter_mut().zip(entry) {
                *out |= limb & wanted;
            }
        }
    }

    /// `base ^ exponent` in Montgomery form, both ways, and below `R`. The exponent is public and
    /// not zero.
    pub(crate) fn small_power(&self, base: &[u64], exponent: u64) -> Limbs {
        let mut multiplier = self.multiplier();
        let mut result = Limbs::resized(base, self.len());
        for bit in (0..exponent.ilog2()).rev() {
            multiplier.square(&mut result);
            if exponent >> bit & 1 == 1 {
                multiplier.multiply(&mut result, base);
            }
        }
        result
    }

    /// The product of each `base ^ exponent`, by sliding windows over one chain of squares. The
    /// exponents are public; the bases may be secret.
    pub(crate) fn public_powers(&self, terms: &[(&[u64], &[u64])]) -> Limbs {
        const WINDOW: usize = 4;
        let (len, mut multiplier) = (self.len(), self.multiplier());
        let mut odd_powers = Limbs::zero((terms.len() * len) << (WINDOW - 1));
        // Each multiplication: the bit that it is due at, and where its factor lies.
        let mut steps = Vec::new();
        for (term, (base, exponent)) in terms.iter().enumerate() {
            let table = (term * len) << (WINDOW - 1);
            let mut power = self.enter(base);
            let square = self.montgomery(&power, &power);
            for index in 0..1 << (WINDOW - 1) {
                if index > 0 {
                    multiplier.multiply(&mut power, &square);
                }
                odd_powers[table + index * len..][..len].copy_from_slice(&power);
            }
            let (mut bit, end) = (0, bit_len(exponent));
            while bit < end {
                let digit = bits_at(exponent, bit, WINDOW) as usize;
                if digit % 2 == 1 {
                    steps.push((bit, table + digit / 2 * len));
                    bit += WINDOW - 1;
                }
                bit += 1;
            }
        }
        steps.sort_unstable();

        let mut result = self.one.clone();
        while let Some((bit, factor)) = steps.pop() {
            multiplier.multiply(&mut result, &odd_powers[factor..][..len]);
            for _ in steps.last().map_or(0, |next| next.0)..bit {
                multiplier.square(&mut result);
            }
        }
        self.leave(&result)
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
    pub(crate) fn alone(&self) -> Limbs {
        (self.modulus).power(self.base, self.exponent, self.modulus.bits())
    }
}

/// The results in order, four at a time where the CPU has the vectors. Neighbours should be of one
/// size, since four take as long as their longest.
pub(crate) fn powers_in_lanes(powers: &[Power<'_>]) -> Vec<Limbs> {
    #[cfg(target_arch = "x86_64")]
    if let Some(token) = crate::cpu::Avx2::get() {
        let groups = powers.chunks(x86::lanes::LANES);
        return groups
            .flat_map(|group| x86::lanes::powers(token, group))
            .collect();
    }
    powers.iter().map(Power::alone).collect()
}
