//! The orders of squares and products that make a power, over any kernel.

use alloc::vec::Vec;
use core::ops::DerefMut;

use super::{Limbs, bit_len, bits_at};

/// Montgomery multiplication, on one number or on several in lanes.
pub(super) trait Montgomery {
    type Number: DerefMut<Target = [u64]> + Clone;

    /// `len` words of zero, aligned as the kernel needs, and wiped on drop.
    fn room(len: usize) -> Self::Number;

    fn multiply(&mut self, value: &mut [u64], factor: &[u64]);

    fn square(&mut self, value: &mut [u64]);

    /// Reads the whole table, and keeps entry `index(lane)` in each lane. Hiding only the cache
    /// line would leak through its banks.
    fn select(&self, out: &mut [u64], table: &[u64], index: impl Fn(usize) -> u64);
}

/// A kernel for one number, with the ways in and out of its form.
pub(super) trait Residues: Montgomery {
    fn one(&self) -> Self::Number;

    /// Takes a value of any length.
    fn enter(&mut self, value: &[u64]) -> Self::Number;

    /// The plain residue of `value` times the plain residue `factor`, which comes for free.
    fn leave_times(&mut self, value: Self::Number, factor: &[u64]) -> Limbs;
}

/// `base` to the secret `exponent(lane)`, of at most `bits` bits.
///
/// Fixed windows with RSAZ's savings: the table's first entry is given, its even entries are
/// squares, and the top window is a plain read.
pub(super) fn fixed<'a, M: Montgomery>(
    kernel: &mut M,
    [one, base]: [M::Number; 2],
    exponent: impl Fn(usize) -> &'a [u64],
    bits: usize,
    window: usize,
) -> M::Number {
    let len = base.len();
    let mut table = M::room(len << window);
    table[..len].copy_from_slice(&one);
    table[len..2 * len].copy_from_slice(&base);
    for index in 2..1 << window {
        let (made, rest) = table.split_at_mut(index * len);
        let entry = &mut rest[..len];
        if index % 2 == 0 {
            entry.copy_from_slice(&made[index / 2 * len..][..len]);
            kernel.square(entry);
        } else {
            entry.copy_from_slice(&made[(index - 1) * len..]);
            kernel.multiply(entry, &base);
        }
    }

    let (mut result, mut entry) = (one, base);
    let top = bits.saturating_sub(1) / window * window;
    kernel.select(&mut result, &table, |lane| {
        bits_at(exponent(lane), top, window)
    });
    for start in (0..top).step_by(window).rev() {
        kernel.select(&mut entry, &table, |lane| {
            bits_at(exponent(lane), start, window)
        });
        for _ in 0..window {
            kernel.square(&mut result);
        }
        kernel.multiply(&mut result, &entry);
    }
    result
}

/// `base` to a public `exponent` that is not zero, a bit at a time.
pub(super) fn binary<M: Montgomery>(kernel: &mut M, base: &M::Number, exponent: u64) -> M::Number {
    let mut result = base.clone();
    for bit in (0..exponent.ilog2()).rev() {
        kernel.square(&mut result);
        if exponent >> bit & 1 == 1 {
            kernel.multiply(&mut result, base);
        }
    }
    result
}

/// The product of each plain base to its public exponent, by sliding windows over one chain of
/// squares.
pub(super) fn sliding<M: Residues>(kernel: &mut M, terms: &[(&[u64], &[u64])]) -> M::Number {
    const WINDOW: usize = 4;
    let mut result = kernel.one();
    let len = result.len();
    let mut odd_powers = M::room((terms.len() * len) << (WINDOW - 1));
    // Each multiplication: the bit that it is due at, and where its factor lies.
    let mut steps = Vec::new();
    for (term, (base, exponent)) in terms.iter().enumerate() {
        let table = (term * len) << (WINDOW - 1);
        let mut power = kernel.enter(base);
        let mut square = power.clone();
        kernel.square(&mut square);
        for index in 0..1 << (WINDOW - 1) {
            if index > 0 {
                kernel.multiply(&mut power, &square);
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

    while let Some((bit, factor)) = steps.pop() {
        kernel.multiply(&mut result, &odd_powers[factor..][..len]);
        for _ in steps.last().map_or(0, |next| next.0)..bit {
            kernel.square(&mut result);
        }
    }
    result
}
