//! Probable primes.

use alloc::vec::Vec;

use super::{Limbs, Modulus, bit_len, difference, equal, reveal, shifted_right, trailing_zeros};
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

/// Catches a damaged number, though not one that was built to pass.
pub(crate) fn looks_prime(number: &Modulus) -> bool {
    passes(number, &[2])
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
