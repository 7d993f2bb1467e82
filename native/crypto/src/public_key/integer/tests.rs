//! The arithmetic against `num-bigint`, on operands chosen to make carries run far.

use alloc::vec::Vec;

use fastrand::Rng;
use num_bigint::BigUint;

use super::divide::{divide, gcd};
use super::prime::Sieve;
use super::windows::Montgomery;
use super::{Modulus, Power, powers_together, product, to_bytes};
use crate::Backend;

fn big(limbs: &[u64]) -> BigUint {
    BigUint::from_bytes_be(&to_bytes(limbs, 8 * limbs.len()))
}

/// Long runs of ones and of zeros, or all ones, or noise.
fn awkward(rng: &mut Rng, bits: usize) -> Vec<u64> {
    let (style, mut word) = (rng.usize(..4), !0);
    let mut limbs: Vec<u64> = (0..bits.div_ceil(64))
        .map(|_| {
            if style == 0 || style > 1 && rng.usize(..4) == 0 {
                word = [0, !0, !0, 1, 1 << 63, !1, rng.u64(..)][rng.usize(..7)];
            }
            if style == 3 { rng.u64(..) } else { word }
        })
        .collect();
    *limbs.last_mut().unwrap() &= !0 >> (bits.wrapping_neg() % 64);
    limbs
}

fn odd(rng: &mut Rng, bits: usize) -> Vec<u64> {
    let mut limbs = awkward(rng, bits);
    limbs[0] |= 1;
    limbs[(bits - 1) / 64] |= 1 << ((bits - 1) % 64);
    limbs
}

const SIZES: [usize; 28] = [
    17, 64, 163, 256, 283, 384, 511, 512, 513, 768, 1024, 1025, 1038, 1039, 1042, 1043, 1246, 1247,
    1536, 1738, 1739, 2048, 2078, 2079, 3072, 3326, 3327, 4096,
];

#[test]
fn products_agree_on_every_backend() {
    let mut rng = Rng::with_seed(1);
    for bits in SIZES.into_iter().chain([8192]) {
        for backend in [Backend::Adx, Backend::Scalar].repeat(40) {
            let modulus = Modulus::new(&odd(&mut rng, bits), backend);
            let [a, b] = [(); 2].map(|()| awkward(&mut rng, 64 * modulus.len()));
            let (m, r) = (big(modulus.value()), 64 * modulus.len());
            assert_eq!(big(&modulus.multiply(&a, &b)), big(&a) * big(&b) % &m);
            assert_eq!(
                big(&modulus.reduce(&product(&a, &b))),
                big(&a) * big(&b) % &m
            );

            // Unreduced operands, as an exponentiation has them.
            let (mut square, mut both) = (a.clone(), a.clone());
            modulus.multiplier().square(&mut square);
            modulus.multiplier().multiply(&mut both, &b);
            assert_eq!((big(&square) << r) % &m, big(&a) * big(&a) % &m);
            assert_eq!((big(&both) << r) % &m, big(&a) * big(&b) % &m);
        }
    }
}

#[test]
fn powers_agree_on_every_backend_and_in_every_lane() {
    let mut rng = Rng::with_seed(2);
    for (case, bits) in SIZES.into_iter().chain([6654, 6655]).enumerate() {
        let numbers: Vec<_> = (0..3 + case % 7)
            .map(|lane| {
                // The first lane has the fullest columns that there can be.
                let bits = bits - lane % 3;
                let full = ((BigUint::from(1u8) << bits) - 1u8).to_u64_digits();
                let value = if lane == 0 { full } else { odd(&mut rng, bits) };
                let base = match (lane, case % 3) {
                    (0, _) => (big(&value) - 2u8).to_u64_digits(),
                    (1, 0) => value.clone(),
                    _ => awkward(&mut rng, bits + 70),
                };
                let exponent = awkward(&mut rng, if bits > 2048 { 200 } else { bits });
                (Modulus::new(&value, Backend::Ifma), base, exponent)
            })
            .collect();
        let powers = numbers.iter().map(|(modulus, base, exponent)| Power {
            modulus,
            base,
            exponent,
        });
        let powers: Vec<_> = powers.collect();
        let expected: Vec<_> = (numbers.iter())
            .map(|(modulus, base, exponent)| {
                big(base).modpow(&big(exponent), &big(modulus.value()))
            })
            .collect();
        // A backend that this CPU lacks gives way to the next.
        for (backend, count) in [
            (Backend::Avx2, powers.len()),
            (Backend::Ifma, powers.len()),
            (Backend::Ifma, 2),
        ] {
            let results = powers_together(backend, &powers[..count]);
            let results: Vec<_> = results.iter().map(|result| big(result)).collect();
            assert_eq!(
                results,
                expected[..count],
                "{count} of {bits} bits on {backend}"
            );
        }
        for ((modulus, base, exponent), expected) in numbers.iter().zip(expected).take(3) {
            let m = big(modulus.value());
            for backend in [Backend::Ifma, Backend::Adx, Backend::Scalar] {
                let modulus = Modulus::new(modulus.value(), backend);
                let secret = modulus.power(base, exponent, 64 * exponent.len());
                assert_eq!(big(&secret), expected, "{bits} bits on {backend}");
                let public = modulus.public_powers(&[(base, exponent), (exponent, &[5])]);
                assert_eq!(big(&public), &expected * big(exponent).pow(5) % &m);
                let (factor, base) = (modulus.reduce(exponent), modulus.reduce(base));
                let scaled = modulus.times_power(&factor, &base, 6);
                assert_eq!(big(&scaled), big(&factor) * big(&base).pow(6) % &m);
            }
        }
    }
}

#[test]
fn division_and_common_divisors_agree() {
    let mut rng = Rng::with_seed(3);
    for bits in [17, 64, 163, 512, 1025].repeat(8) {
        let (a, b, common) = (
            awkward(&mut rng, 2 * bits),
            odd(&mut rng, bits),
            odd(&mut rng, 70),
        );
        let (quotient, remainder) = divide(&a, &b);
        assert_eq!(big(&quotient), big(&a) / big(&b));
        assert_eq!(big(&remainder), big(&a) % big(&b));

        let (a, b) = (product(&a, &common), product(&b, &common));
        let (mut x, mut y) = (big(&a), big(&b));
        while y != BigUint::ZERO {
            (x, y) = (y.clone(), x % y);
        }
        assert_eq!(big(&gcd(&a, &b)), x);
    }
}

#[test]
fn mersenne_numbers_are_told_apart() {
    // Every composite one with a prime exponent passes a round to base 2.
    for (exponent, prime) in [(127usize, true), (137, false), (521, true), (523, false)] {
        let number = ((BigUint::from(1u8) << exponent) - 1u8).to_u64_digits();
        assert_eq!(Sieve::new(exponent).is_prime(&number), Ok(prime));
    }
}
