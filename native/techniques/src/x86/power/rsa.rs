//! An RSA key of two `N`-limb primes, and its private operation by the Chinese remainder theorem.

use cyclesmith_crypto::public_key::PrivateKey;
use fastrand::Rng;
use num_bigint::BigUint;

use super::exponent::{Power, Recipe};
use super::modulus::{Limbs, limbs, number};
use crate::experiment::Lack;

const EXPONENT: u32 = 65537;

pub(super) struct Key<const N: usize> {
    primes: [BigUint; 2],
    pub(super) n: BigUint,
    pub(super) d: BigUint,
}

/// Fermat's test is enough for random candidates, and the library checks the key.
fn prime<const N: usize>(random: &mut Rng) -> BigUint {
    loop {
        let mut limbs: Limbs<N> = std::array::from_fn(|_| random.u64(..));
        limbs[0] |= 1;
        limbs[N - 1] |= 3 << 62;
        let candidate = number(&limbs);
        let divides = |divisor: u32| &candidate % divisor == BigUint::ZERO;
        if !(3..1000).step_by(2).any(divides)
            && &candidate % EXPONENT != 1u8.into()
            && BigUint::from(2u8).modpow(&candidate, &candidate) == 2u8.into()
        {
            return candidate;
        }
    }
}

impl<const N: usize> Key<N> {
    pub(super) fn new(random: &mut Rng) -> Self {
        let [p, q] = [(); 2].map(|()| prime::<N>(random));
        let d = BigUint::from(EXPONENT).modinv(&((&p - 1u8) * (&q - 1u8)));
        Self {
            n: &p * &q,
            d: d.expect("the exponent divides neither prime less one"),
            primes: [p, q],
        }
    }

    pub(super) fn for_library(&self) -> PrivateKey {
        let [n, d, p, q] =
            [&self.n, &self.d, &self.primes[0], &self.primes[1]].map(BigUint::to_bytes_be);
        PrivateKey::rsa(&n, &EXPONENT.to_be_bytes(), &d, Some([&p, &q])).expect("the key is sound")
    }

    /// Signs in place, with no blinding and no check of the result. What lies around the two
    /// exponentiations is `num-bigint`'s work.
    pub(super) fn signer(&self, recipe: Recipe) -> Result<impl FnMut(&mut [u8]) + use<N>, Lack> {
        let [p, q] = self.primes.clone();
        let q_inverse = q.modinv(&p).expect("the primes differ");
        let half = |prime: &BigUint| {
            let (mut power, exponent) = (
                Power::<N>::new(recipe, prime)?,
                limbs(&(&self.d % (prime - 1u8))),
            );
            Ok(move |residue: BigUint| {
                let mut value = limbs(&residue);
                power.raise(&mut value, &exponent);
                number(&value)
            })
        };
        let (mut modulo_p, mut modulo_q) = (half(&p)?, half(&q)?);
        Ok(move |data: &mut [u8]| {
            let input = BigUint::from_bytes_be(data);
            let (first, second) = (modulo_p(&input % &p), modulo_q(&input % &q));
            // Both primes have their top bits set, so `2 p` is over `second`.
            let gap = (first + (&p << 1u8) - &second) * &q_inverse % &p;
            write(&(gap * &q + second), data);
        })
    }
}

/// Big-endian, with leading zeros.
pub(super) fn write(number: &BigUint, data: &mut [u8]) {
    let mut limbs = number.iter_u64_digits();
    for bytes in data.as_chunks_mut().0.iter_mut().rev() {
        *bytes = limbs.next().unwrap_or(0).to_be_bytes();
    }
}
