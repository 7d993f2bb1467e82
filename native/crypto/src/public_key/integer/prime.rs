//! Probable primes.

use alloc::vec::Vec;

use super::divide::remainder;
use super::{
    Limbs, Modulus, add_if, bit_len, bits_at, difference, equal, reveal, shifted_right,
    trailing_zeros,
};
use crate::Backend;
use crate::public_key::{Error, random};

/// One round of Miller and Rabin's test. It reveals how many twos divide `number - 1`, and so
/// nothing of a number that is 3 modulo 4.
fn passes(number: &Modulus, base: &[u64]) -> bool {
    let minus_one = difference(number.value(), &[1]);
    let twos = trailing_zeros(&minus_one);
    let mut power = number.power(base, &shifted_right(&minus_one, twos), number.bits());
    let mut passed = equal(&power, &[1]);
    for _ in 0..twos {
        passed |= equal(&power, &minus_one);
        power = number.multiply(&power, &power);
    }
    reveal(passed)
}

/// Jacobi's symbol, for an odd `n`.
fn jacobi(mut a: u64, mut n: u64) -> i8 {
    let mut sign = 1;
    a %= n;
    while a != 0 {
        let twos = a.trailing_zeros();
        a >>= twos;
        if (twos % 2 == 1 && matches!(n % 8, 3 | 5)) != (a % 4 == 3 && n % 4 == 3) {
            sign = -sign;
        }
        (a, n) = (n % a, a);
    }
    if n == 1 { sign } else { 0 }
}

/// The "almost extra strong" Lucas test, on the sequence V with Q = 1 and the least P that suits.
fn passes_lucas(number: &Modulus) -> bool {
    // A square has no such P, and a prime soon has.
    let suits = |p: &u64| {
        let discriminant = p * p - 4;
        // The symbol depends only on the number modulo four times the discriminant.
        jacobi(
            discriminant,
            remainder(number.value(), &[4 * discriminant])[0],
        ) == -1
    };
    let Some(p) = (3..1000).find(suits) else {
        return false;
    };
    let (p, two) = (
        number.enter(&number.reduce(&[p])),
        number.enter(&number.reduce(&[2])),
    );
    let step = |a: &[u64], b: &[u64], less: &[u64]| number.subtract(&number.montgomery(a, b), less);
    let mut plus_one = Limbs::resized(number.value(), number.len() + 1);
    add_if(!0, &mut plus_one, &[1]);
    let twos = trailing_zeros(&plus_one);
    let (mut value, mut next) = (two.clone(), p.clone());
    for bit in (twos..bit_len(&plus_one)).rev() {
        let between = step(&value, &next, &p);
        (value, next) = match bits_at(&plus_one, bit, 1) {
            0 => (step(&value, &value, &two), between),
            _ => (between, step(&next, &next, &two)),
        };
    }
    let is_zero = |value: &[u64]| bit_len(value) == 0;
    let mut passed = is_zero(&number.subtract(&value, &two)) || is_zero(&number.add(&value, &two));
    for _ in 1..twos {
        passed |= is_zero(&value);
        value = step(&value, &value, &two);
    }
    passed
}

/// The Baillie-PSW test, for a public number that someone else chose. No composite is known to pass it.
pub(crate) fn looks_prime(number: &Modulus) -> bool {
    passes(number, &[2]) && passes_lucas(number)
}

/// Tests random candidates.
pub(crate) struct Sieve {
    /// The odd primes to try dividing by, each with `2^64 / prime`.
    primes: Vec<(u64, u64)>,
}

impl Sieve {
    /// For candidates of about `bits` bits: the longer they are, the more divisions a round is worth.
    pub(crate) fn new(bits: usize) -> Self {
        let is_prime = |n: &u64| (3..=n.isqrt()).all(|factor| !n.is_multiple_of(factor));
        let primes = (3..4 * bits as u64).step_by(2).filter(is_prime);
        Self {
            primes: primes.map(|prime| (prime, u64::MAX / prime)).collect(),
        }
    }

    /// Whether an odd, randomly chosen candidate is prime. The time depends on a candidate that
    /// fails, so the next one must not be derived from it.
    pub(crate) fn is_prime(&self, candidate: &[u64]) -> Result<bool, Error> {
        let divides = |&(prime, reciprocal): &(u64, u64)| {
            let halves = candidate.iter().rev();
            let halves = halves.flat_map(|limb| [limb >> 32, limb & 0xffff_ffff]);
            // Barrett's estimate, since the time of a division can depend on its operands. It is at
            // most one short, so the rest stays under twice the prime.
            let rest = halves.fold(0, |rest, half| {
                let number = rest << 32 | half;
                number - number.carrying_mul(reciprocal, 0).1 * prime
            });
            reveal(equal(&[rest], &[0]) | equal(&[rest], &[prime]))
        };
        if self.primes.iter().any(divides) {
            return Ok(false);
        }
        // At least the rounds of FIPS 186-4, appendix C.3, for RSA primes and for DSA's q.
        let rounds = if bit_len(candidate) < 512 { 64 } else { 8 };
        let number = Modulus::new(candidate, Backend::Ifma);
        for _ in 0..rounds {
            if !passes(&number, &random::below(candidate)?) {
                return Ok(false);
            }
        }
        Ok(true)
    }

    /// A prime of `bits` bits that is 3 modulo 4. Its second bit is set too, so that a product of
    /// two has the sum of their lengths.
    pub(crate) fn generate(&self, bits: usize) -> Result<Limbs, Error> {
        loop {
            let mut candidate = random::bits(bits)?;
            for bit in [0, 1, bits - 2, bits - 1] {
                candidate[bit / 64] |= 1 << (bit % 64);
            }
            if self.is_prime(&candidate)? {
                return Ok(candidate);
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn small_numbers_look_prime_only_if_they_are() {
        // Among them are 2047, 3277, 4033 and others that pass the round with base 2.
        for n in (1001..20_000_u64).step_by(2) {
            let is_prime = (3..=n.isqrt()).all(|factor| !n.is_multiple_of(factor));
            assert_eq!(
                looks_prime(&Modulus::new(&[n], Backend::Scalar)),
                is_prime,
                "{n}"
            );
        }
    }

    #[test]
    fn a_composite_mersenne_number_passes_base_2_but_is_caught() {
        for (exponent, is_prime) in [(1061, false), (1277, false), (1279, true)] {
            let mut ones = alloc::vec![u64::MAX; exponent / 64];
            ones.push((1 << (exponent % 64)) - 1);
            let number = Modulus::new(&ones, Backend::Ifma);
            assert!(passes(&number, &[2]));
            assert_eq!(looks_prime(&number), is_prime);
        }
    }
}
