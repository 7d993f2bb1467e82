//! Modular products, all from the library's row of MUL and ADC, so that only the method differs.

use std::hint::black_box;

use cyclesmith_crypto::internals::{add_row, multiply, square};

use super::modulus::{Limbs, Modulus};

/// A product before its reduction.
type Wide<const N: usize> = [Limbs<N>; 2];

#[inline(always)]
fn add(sum: &mut [u64], other: &[u64]) -> bool {
    let mut carry = false;
    for (sum, &other) in sum.iter_mut().zip(other) {
        (*sum, carry) = sum.carrying_add(other, carry);
    }
    carry
}

#[inline(always)]
fn subtract<const N: usize>(value: &mut Limbs<N>, other: &Limbs<N>) -> bool {
    let mut borrow = false;
    for (value, &other) in value.iter_mut().zip(other) {
        (*value, borrow) = value.borrowing_sub(other, borrow);
    }
    borrow
}

/// Opaque, or the optimiser might make it a branch.
#[inline(always)]
fn mask(condition: bool) -> u64 {
    black_box(u64::from(condition).wrapping_neg())
}

/// Montgomery's ending: takes the modulus from `top:value` unless that is less, which needs a
/// comparison.
#[inline(always)]
pub(super) fn reduce_fully<const N: usize>(top: bool, value: &mut Limbs<N>, modulus: &Limbs<N>) {
    let mut less = *value;
    let keep = mask(subtract(&mut less, modulus) & !top);
    for (value, less) in value.iter_mut().zip(less) {
        *value = (*value & keep) | (less & !keep);
    }
}

/// The almost-Montgomery ending: takes the modulus away if `top` is set. Returns the new top.
#[inline(always)]
fn reduce_almost<const N: usize>(top: bool, value: &mut Limbs<N>, modulus: &Limbs<N>) -> bool {
    let mask = mask(top);
    subtract(value, &modulus.map(|limb| limb & mask)) != top
}

/// Adds `rows` rows of `factor`, each a limb higher than the last, and returns the carry.
#[inline(always)]
fn add_rows<const N: usize>(
    sum: &mut [u64],
    factor: &Limbs<N>,
    rows: usize,
    word: impl Fn(usize, &[u64]) -> u64,
) -> bool {
    let mut top = false;
    for row in 0..rows {
        let word = word(row, sum);
        let carry = add_row(&mut sum[row..], factor, word);
        (sum[row + N], top) = sum[row + N].carrying_add(carry, top);
    }
    top
}

pub(super) const FULL: u8 = 0;
pub(super) const ALMOST: u8 = 1;
pub(super) const FOLDING: u8 = 2;

#[inline(never)]
fn reduce<const N: usize, const METHOD: u8>(
    modulus: &Modulus<N>,
    wide: &mut Wide<N>,
    out: &mut Limbs<N>,
) {
    if METHOD == FOLDING {
        return fold(modulus, wide.as_flattened_mut(), out);
    }
    let multiple = |row: usize, sum: &[u64]| sum[row].wrapping_mul(modulus.inverse[0]);
    let top = add_rows(wide.as_flattened_mut(), &modulus.value, N, multiple);
    *out = wide[1];
    match METHOD {
        FULL => reduce_fully(top, out, &modulus.value),
        _ => _ = reduce_almost(top, out, &modulus.value),
    }
}

/// Two-step folding (Gopal and others, 2009). The top quarter and then the next eighth are folded
/// down by residues, and Montgomery's method clears only the lowest eighth, so `R` is that small.
#[inline(always)]
fn fold<const N: usize>(modulus: &Modulus<N>, wide: &mut [u64], out: &mut Limbs<N>) {
    let (s, [first, second]) = (N / 4, &modulus.folds);
    let first = add_rows(wide, first, 2 * s, |row, sum| sum[6 * s + row]);
    let second = add_rows(wide, second, s, |row, sum| sum[5 * s + row]);
    let mut multiple = [0; N];
    for (row, &word) in wide[..s].iter().enumerate() {
        add_row(&mut multiple[row..], &modulus.inverse[..s - row], word);
    }
    let third = add_rows(wide, &modulus.value, s, |row, _| multiple[row]);
    let carries = 4 * usize::from(first) + 2 * usize::from(second) + usize::from(third);
    out.copy_from_slice(&wide[s..5 * s]);
    let top = add(out, &modulus.corrections[carries]);
    reduce_almost(reduce_almost(top, out, &modulus.value), out, &modulus.value);
}

/// The whole product, and then its reduction. No factor means a dedicated square.
pub(super) fn separate<const N: usize, const METHOD: u8>(
    modulus: &Modulus<N>,
    value: &mut Limbs<N>,
    factor: Option<&Limbs<N>>,
) {
    let mut wide = [[0; N]; 2];
    match factor {
        Some(factor) => multiply(wide.as_flattened_mut(), value, factor),
        None => square(wide.as_flattened_mut(), value),
    }
    reduce::<N, METHOD>(modulus, &mut wide, value);
}

/// Montgomery's product with a row of each kind in one loop, as in OpenSSL 1.0.0. It has no way to
/// spare work on a square.
pub(super) fn interleaved<const N: usize, const ANY_SIZE: bool>(
    modulus: &Modulus<N>,
    value: &mut Limbs<N>,
    factor: Option<&Limbs<N>>,
) {
    type Rows = fn(&mut [u64], &[u64], &[u64], &[u64], u64) -> bool;
    let (mut sum, factor) = ([0; N], factor.unwrap_or(value));
    // A hidden function can't be fitted to the length, and so loops as a general library's does.
    let rows = if ANY_SIZE {
        black_box(interleave as Rows)
    } else {
        interleave
    };
    let top = rows(&mut sum, value, factor, &modulus.value, modulus.inverse[0]);
    reduce_fully(top, &mut sum, &modulus.value);
    *value = sum;
}

#[inline(always)]
fn interleave(sum: &mut [u64], a: &[u64], b: &[u64], modulus: &[u64], inverse: u64) -> bool {
    let (len, mut top) = (sum.len(), false);
    let (a, modulus) = (&a[..len], &modulus[..len]);
    for &word in b {
        let (low, mut carry) = a[0].carrying_mul(word, sum[0]);
        let multiple = low.wrapping_mul(inverse);
        let (_, mut spill) = modulus[0].carrying_mul(multiple, low);
        for limb in 1..len {
            let low;
            (low, carry) = a[limb].carrying_mul_add(word, sum[limb], carry);
            (sum[limb - 1], spill) = modulus[limb].carrying_mul_add(multiple, low, spill);
        }
        (sum[len - 1], top) = carry.carrying_add(spill, top);
    }
    top
}
