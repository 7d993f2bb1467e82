//! The arithmetic that [`crate::internals`] lends out.

use super::{Modulus, portable, x86};
use crate::{Backend, cpu};

/// `sum += row * word` over the length of `row`. Returns the word carried out.
#[inline(always)]
pub fn add_row(sum: &mut [u64], row: &[u64], word: u64) -> u64 {
    portable::add_row(sum, row, word)
}

/// `wide = a * b`.
#[inline(always)]
pub fn multiply(wide: &mut [u64], a: &[u64], b: &[u64]) {
    portable::multiply(wide, a, b)
}

/// `wide = a * a`, with each product of two different limbs made once.
#[inline(always)]
pub fn square(wide: &mut [u64], a: &[u64]) {
    portable::square(wide, a)
}

/// The `count` bits from bit `start` up.
#[inline(always)]
pub fn bits_at(value: &[u64], start: usize, count: usize) -> u64 {
    super::bits_at(value, start, count)
}

/// Almost-Montgomery products on MULX and ADX: `(value, factor, wide, modulus, inverse)`, where no
/// factor means a square.
#[expect(clippy::type_complexity)]
pub fn adx_product() -> Option<impl Fn(&mut [u64], Option<&[u64]>, &mut [u64], &[u64], u64)> {
    let token = cpu::Adx::get()?;
    Some(
        move |value: &mut [u64],
              factor: Option<&[u64]>,
              wide: &mut [u64],
              modulus: &[u64],
              inverse| {
            x86::adx::montgomery(token, value, factor, wide, modulus, inverse)
        },
    )
}

/// The masked scan in AVX2: `(out, table, index)`.
pub fn masked_scan() -> Option<impl Fn(&mut [u64], &[u64], u64)> {
    let token = cpu::Avx2::get()?;
    Some(move |out: &mut [u64], table: &[u64], index| x86::select(token, out, table, [index; 4]))
}

/// Exponentiation in place modulo the odd `modulus`: `(base, exponent)`.
pub fn power(modulus: &[u64], backend: Backend) -> impl Fn(&mut [u64], &[u64]) + use<> {
    let modulus = Modulus::new(modulus, backend);
    move |base, exponent| {
        let result = modulus.power(base, exponent, modulus.bits());
        base.copy_from_slice(&result[..base.len()]);
    }
}
