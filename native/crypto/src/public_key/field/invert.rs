//! Division modulo a prime in a fixed number of steps (Bernstein and Yang, 2019).
//!
//! A step looks only at the lowest bits of `f` and `g`. So sixty are made on single words, and the
//! matrix that they add up to is then applied to the whole numbers.

use super::{Modulus, Words};
use crate::simd::each;

/// In each limb but the last, which is signed.
const BITS: u32 = 60;
const LOW: i64 = (1 << BITS) - 1;

type Limbs = [i64; 7];
/// Takes `(f, g)` to the new pair times two to the number of steps.
type Matrix = [[i64; 2]; 2];

/// `numerator / denominator`, or zero if that is zero. Both are under the prime.
#[inline(never)]
pub(super) fn divide<M: Modulus>(numerator: &M::Words, denominator: &M::Words) -> M::Words {
    // The proven bound for steps that start from a delta of one half.
    let steps = (45907 * 64 * M::Words::LEN + 26313) / 19929;
    let (len, prime) = (M::Words::LEN + 1, split(&M::PRIME));
    let mut f = prime;
    let mut g = split(denominator);
    let mut d = [0; _];
    let mut e = split(numerator);
    let mut zeta = -1;
    for _ in 0..steps.div_ceil(BITS as usize) {
        let matrix = sixty_steps(&mut zeta, f[0], g[0]);
        apply(matrix, &mut f, &mut g, [0; 2], &[0; _], len);
        // These multiples of the prime make the sums divisible, and keep them over minus twice it.
        let (d_sign, e_sign) = (sign(d[len - 1]), sign(e[len - 1]));
        let multiples = matrix.map(|[u, v]| {
            let start = (u & d_sign) + (v & e_sign);
            let low = u.wrapping_mul(d[0]).wrapping_add(v.wrapping_mul(e[0]));
            start - (low.wrapping_mul(M::INVERSE as i64).wrapping_add(start) & LOW)
        });
        apply(matrix, &mut d, &mut e, multiples, &prime, len);
    }
    // Now `f` is 1 or -1, and the quotient is `d f`.
    for flip in [sign(f[len - 1]), 0] {
        let (is_negative, mut carry) = (sign(d[len - 1]), 0);
        for index in 0..len {
            carry += ((d[index] + (prime[index] & is_negative)) ^ flip) - flip;
            d[index] = if index < len - 1 { carry & LOW } else { carry };
            carry >>= BITS;
        }
    }
    let mut quotient = M::Words::ZERO;
    for (index, word) in quotient.as_mut().iter_mut().enumerate() {
        *word =
            (d[index] >> (4 * index)) as u64 | (d[index + 1] as u64) << (BITS as usize - 4 * index);
    }
    quotient
}

#[inline(always)]
fn sign(limb: i64) -> i64 {
    core::hint::black_box(limb >> 63)
}

#[inline(always)]
fn split<W: Words>(words: &W) -> Limbs {
    let word = |index: usize| u128::from(words.as_ref().get(index).copied().unwrap_or(0));
    each!(7, |limb| {
        let bit = limb * BITS as usize;
        ((word(bit / 64) | word(bit / 64 + 1) << 64) >> (bit % 64)) as i64 & LOW
    })
}

/// Replaces `(a, b)` by its product with the matrix, plus multiples of `prime`, over `2^60`.
#[inline(always)]
fn apply(
    matrix: Matrix,
    a: &mut Limbs,
    b: &mut Limbs,
    multiples: [i64; 2],
    prime: &Limbs,
    len: usize,
) {
    let product = |x: i64, y: i64| i128::from(x) * i128::from(y);
    let mut sums = [0; 2];
    for index in 0..len {
        for ((sum, [u, v]), multiple) in sums.iter_mut().zip(matrix).zip(multiples) {
            *sum = (*sum >> BITS)
                + product(u, a[index])
                + product(v, b[index])
                + product(multiple, prime[index]);
        }
        if index > 0 {
            (a[index - 1], b[index - 1]) = (sums[0] as i64 & LOW, sums[1] as i64 & LOW);
        }
    }
    (a[len - 1], b[len - 1]) = ((sums[0] >> BITS) as i64, (sums[1] >> BITS) as i64);
}

/// `zeta` is minus delta, less one half.
#[inline(always)]
fn sixty_steps(zeta: &mut i64, mut f: i64, mut g: i64) -> Matrix {
    let dot = |[u, v]: [i64; 2], x: i64, y: i64| u.wrapping_mul(x).wrapping_add(v.wrapping_mul(y));
    let mut total = [[1, 0], [0, 1]];
    for _ in 0..3 {
        let matrix = twenty_steps(zeta, f, g);
        (f, g) = (dot(matrix[0], f, g) >> 20, dot(matrix[1], f, g) >> 20);
        total = matrix.map(|row| [0, 1].map(|column| dot(row, total[0][column], total[1][column])));
    }
    total
}

/// Each word holds 21 bits of its number, and above them its row of the matrix. The rows are negated,
/// since an entry can be `2^20` but not its opposite.
#[inline(always)]
fn twenty_steps(zeta: &mut i64, f: i64, g: i64) -> Matrix {
    let (mut f, mut g) = ((f & 0xf_ffff) - (1 << 41), (g & 0xf_ffff) - (1 << 62));
    for _ in 0..20 {
        step(zeta, &mut f, &mut g);
    }
    [f, g].map(|word| {
        [
            -((word + (1 << 20)) << 22 >> 43),
            -((word + (1 << 20) + (1 << 41)) >> 42),
        ]
    })
}

#[cfg(target_arch = "x86_64")]
use super::x86::division_step as step;

#[cfg(not(target_arch = "x86_64"))]
#[inline(always)]
fn step(zeta: &mut i64, f: &mut i64, g: &mut i64) {
    let (is_negative, is_odd) = (*zeta >> 63, sign(*g << 63));
    *g += ((*f ^ is_negative) - is_negative) & is_odd;
    let swaps = is_negative & is_odd;
    *zeta = (*zeta ^ swaps) - 1;
    *f += *g & swaps;
    *g >>= 1;
}
