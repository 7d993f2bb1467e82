//! A modulus of `N` limbs with its top bit set, and what each method computes from it beforehand.

use num_bigint::BigUint;

pub(super) type Limbs<const N: usize> = [u64; N];

/// The low `N` limbs of `number`.
pub(super) fn limbs<const N: usize>(number: &BigUint) -> Limbs<N> {
    let mut digits = number.iter_u64_digits();
    std::array::from_fn(|_| digits.next().unwrap_or(0))
}

pub(super) fn number(limbs: &[u64]) -> BigUint {
    let halves = limbs
        .iter()
        .flat_map(|&limb| [limb as u32, (limb >> 32) as u32]);
    BigUint::new(halves.collect())
}

#[derive(Clone)]
pub(super) struct Modulus<const N: usize> {
    pub(super) value: Limbs<N>,
    /// `-1 / value` modulo 2^(64 N).
    pub(super) inverse: Limbs<N>,
    /// `R` and `R^2`, where each product divides by `R`.
    pub(super) one: Limbs<N>,
    pub(super) r_squared: Limbs<N>,
    /// For folding, where `s` is a quarter of the bits: 2^6s and 2^5s.
    pub(super) folds: [Limbs<N>; 2],
    /// For folding: what its three carries are worth.
    pub(super) corrections: [Limbs<N>; 8],
}

impl<const N: usize> Modulus<N> {
    /// `R` is `r_limbs` limbs' worth of bits.
    pub(super) fn new(modulus: &BigUint, r_limbs: usize) -> Self {
        assert!(modulus.bits() == 64 * N as u64 && modulus.bit(0));
        let power = |limbs: usize| BigUint::from(1u8) << (64 * limbs);
        let residue = |number: BigUint| limbs(&(number % modulus));
        let inverse = modulus.modinv(&power(N)).expect("the modulus is odd");
        Self {
            value: limbs(modulus),
            inverse: limbs(&(power(N) - inverse)),
            one: residue(power(r_limbs)),
            r_squared: residue(power(2 * r_limbs)),
            folds: [6, 5].map(|quarters| residue(power(quarters * N / 4))),
            corrections: std::array::from_fn(|carries| {
                let [first, second, third] = [2, 1, 0].map(|bit| carries >> bit & 1);
                residue(power(5 * N / 4) * first + power(N) * (second + third))
            }),
        }
    }
}
