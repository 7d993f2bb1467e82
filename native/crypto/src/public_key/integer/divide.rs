//! Division and common divisors, a bit at a time: slow and constant-time, for making and loading keys.

use super::{Limbs, bits_at, less, mask, reduce_once, shift_in, shifted_right, subtract_if};

/// The quotient and the remainder. The divisor must not be zero.
pub(crate) fn divide(dividend: &[u64], divisor: &[u64]) -> (Limbs, Limbs) {
    let mut quotient = Limbs::zero(dividend.len());
    let mut remainder = Limbs::zero(divisor.len());
    for bit in (0..64 * dividend.len()).rev() {
        let top = shift_in(&mut remainder, bits_at(dividend, bit, 1));
        quotient[bit / 64] |= (reduce_once(top, &mut remainder, divisor) & 1) << (bit % 64);
    }
    (quotient, remainder)
}

pub(crate) fn remainder(dividend: &[u64], divisor: &[u64]) -> Limbs {
    divide(dividend, divisor).1
}

/// Stein's algorithm. Every step takes a bit off one operand, so the count of steps is fixed.
pub(crate) fn gcd(any: &[u64], odd: &[u64]) -> Limbs {
    let len = any.len().max(odd.len());
    let (mut a, mut b) = (Limbs::resized(any, len), Limbs::resized(odd, len));
    for _ in 0..128 * len {
        let is_odd = mask(a[0] & 1);
        let swap = is_odd & less(&a, &b);
        for (a, b) in a.iter_mut().zip(b.iter_mut()) {
            let change = (*a ^ *b) & swap;
            *a ^= change;
            *b ^= change;
        }
        subtract_if(is_odd, &mut a, &b);
        a = shifted_right(&a, 1);
    }
    b
}
