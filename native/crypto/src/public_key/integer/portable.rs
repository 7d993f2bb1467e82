//! Almost-Montgomery multiplication for any size and any CPU.

use super::{mask, subtract_if};

/// `sum += row * word` over the length of `row`. Returns the word carried out.
#[inline(always)]
pub(super) fn add_row(sum: &mut [u64], row: &[u64], word: u64) -> u64 {
    let mut carry = 0;
    for (sum, limb) in sum[..row.len()].iter_mut().zip(row) {
        (*sum, carry) = limb.carrying_mul_add(word, *sum, carry);
    }
    carry
}

#[inline(always)]
pub(super) fn multiply(wide: &mut [u64], a: &[u64], b: &[u64]) {
    wide[..a.len()].fill(0);
    for (i, &word) in b.iter().enumerate() {
        wide[i + a.len()] = add_row(&mut wide[i..], a, word);
    }
}

/// Limb `row`, if there is one, times each later limb.
#[inline(always)]
fn add_cross_products(wide: &mut [u64], a: &[u64], row: usize) {
    if let Some(&word) = a.get(row) {
        wide[row + a.len()] = add_row(&mut wide[2 * row + 1..], &a[row + 1..], word);
    }
}

/// Each product of two different limbs is made once, and their sum is doubled.
#[inline(always)]
pub(super) fn square(wide: &mut [u64], a: &[u64]) {
    wide[..a.len()].fill(0);
    // Each row has its own length, so only an unrolled row is a loop that the compiler can unroll.
    crate::unroll!(row in [0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15] {
        add_cross_products(wide, a, row);
    });
    for row in 16..a.len() {
        add_cross_products(wide, a, row);
    }
    let (mut top, mut carry) = (0, false);
    for ([low, high], &word) in wide.as_chunks_mut().0.iter_mut().zip(a) {
        let doubled = (*low << 1 | top, *high << 1 | *low >> 63);
        let diagonal = word.carrying_mul(word, 0);
        top = *high >> 63;
        (*low, carry) = doubled.0.carrying_add(diagonal.0, carry);
        (*high, carry) = doubled.1.carrying_add(diagonal.1, carry);
    }
}

#[inline(always)]
fn reduce(out: &mut [u64], wide: &mut [u64], modulus: &[u64], inverse: u64) {
    let (len, mut top) = (modulus.len(), false);
    for i in 0..len {
        let multiple = wide[i].wrapping_mul(inverse);
        let carry = add_row(&mut wide[i..], modulus, multiple);
        (wide[i + len], top) = wide[i + len].carrying_add(carry, top);
    }
    out.copy_from_slice(&wide[len..]);
    subtract_if(mask(top.into()), out, modulus);
}

/// `value = value * factor / R`, where no factor means `value` itself.
pub(super) fn montgomery(
    value: &mut [u64],
    factor: Option<&[u64]>,
    wide: &mut [u64],
    modulus: &[u64],
    inverse: u64,
) {
    macro_rules! sized {
        ($len:expr) => {{
            let (value, wide) = (&mut value[..$len], &mut wide[..2 * $len]);
            match factor {
                Some(factor) => multiply(wide, value, &factor[..$len]),
                None => square(wide, value),
            }
            reduce(value, wide, &modulus[..$len], inverse)
        }};
    }
    // Loops of a known length, for the groups that signatures are made in and for RSA's primes.
    match modulus.len() {
        3 => sized!(3),
        4 => sized!(4),
        5 => sized!(5),
        8 => sized!(8),
        16 => sized!(16),
        len => sized!(len),
    }
}
