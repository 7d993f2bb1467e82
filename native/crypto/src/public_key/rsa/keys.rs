//! Makes RSA private keys, new or from their numbers.

use super::Public;
use super::private::{Prime, Private};
use crate::Backend;
use crate::public_key::error::require;
use crate::public_key::integer::divide::{divide, gcd, remainder};
use crate::public_key::integer::prime::Sieve;
use crate::public_key::integer::{
    Limbs, Modulus, add_if, bit_len, difference, equal, is_between, product, reveal, shifted_right,
    trailing_zeros,
};
use crate::public_key::{Error, KeyKind, PrivateKey};

const EXPONENT: u64 = 65537;

const WRONG_EXPONENT: Error =
    Error::InconsistentKey("the private exponent does not undo the public one");

pub(crate) fn generate(bits: usize) -> Result<PrivateKey, Error> {
    let (sieve, e) = (
        Sieve::new(bits / 2),
        Modulus::new(&[EXPONENT], Backend::Scalar),
    );
    let prime = |bits| loop {
        let prime = sieve.generate(bits)?;
        if !reveal(equal(&e.reduce(&prime), &[1])) {
            return Ok::<_, Error>(prime);
        }
    };
    // That the primes are close, or `d` short, has a chance of 2^-100 at most, so only a stuck
    // generator could cause it, and `assemble` refuses equal primes.
    let (p, q) = (prime(bits.div_ceil(2))?, prime(bits / 2)?);

    // Both primes are 3 modulo 4, so half of each less one is odd.
    let half_q = shifted_right(&q, 1);
    let common = gcd(&shifted_right(&p, 1), &half_q);
    let lambda = product(&difference(&p, &[1]), &divide(&half_q, &common).0);
    // `e d = 1 + k lambda`, where `k = -1 / lambda mod e`.
    let mut multiple = product(&lambda, &e.subtract(&[0], &e.invert(&lambda)));
    add_if(!0, &mut multiple, &[1]);
    let d = divide(&multiple, &[EXPONENT]).0;
    assemble(Public::new(&product(&p, &q), &[EXPONENT])?, d, Some([p, q]))
}

/// Checks that the numbers belong together, and derives the rest.
pub(crate) fn assemble(
    public: Public,
    d: Limbs,
    primes: Option<[Limbs; 2]>,
) -> Result<PrivateKey, Error> {
    let n = &public.n;
    require(is_between(1, &d, n.value()), WRONG_EXPONENT)?;
    let d = Limbs::resized(&d, n.len());
    let [p, q] = match primes {
        Some(primes) => primes,
        None => factor(&public, &d).ok_or(WRONG_EXPONENT)?,
    };
    let fits = |prime: &[u64]| is_between(1, prime, n.value());
    require(
        fits(&p) && fits(&q) && reveal(equal(&product(&p, &q), n.value())),
        Error::InconsistentKey("the modulus is not the product of the primes"),
    )?;
    require(
        4 * bit_len(&p).max(bit_len(&q)) <= 3 * n.bits(),
        Error::UnsupportedKey("one prime is over three times as long as the other"),
    )?;

    let backend = KeyKind::Rsa.ranking().best();
    let prepare = |prime: &[u64]| {
        let modulus = Modulus::new(prime, backend);
        let order = difference(modulus.value(), &[1]);
        let exponent = remainder(&d, &order);
        let both = remainder(&product(&exponent, &[public.e]), &order);
        require(reveal(equal(&both, &[1])), WRONG_EXPONENT)?;
        let exponent = difference(&exponent, &[1]);
        Ok(Prime { modulus, exponent })
    };
    let primes = [prepare(&p)?, prepare(&q)?];
    let p = &primes[0].modulus;
    let q_inverse = p.power(&q, &difference(p.value(), &[2]), p.bits());
    require(
        reveal(equal(&p.multiply(&q_inverse, &q), &[1])),
        Error::InconsistentKey("the factors are not two different primes"),
    )?;
    Ok(PrivateKey::new(Private {
        public,
        #[cfg(feature = "key-formats")]
        d,
        primes,
        q_inverse,
        backend,
        pinned: false,
    }))
}

/// `e d - 1` is a multiple of every element's order, so halving it finds square roots of 1. For half
/// of all bases one is not -1, and shares a prime with `n`. The time depends a little on the key.
fn factor(Public { n, e }: &Public, d: &[u64]) -> Option<[Limbs; 2]> {
    let multiple = difference(&product(d, &[*e]), &[1]);
    let twos = trailing_zeros(&multiple);
    let odd = shifted_right(&multiple, twos);
    let minus_one = difference(n.value(), &[1]);
    // Small bases are products of each other, and so would fail together.
    'bases: for base in (1 << 40..).take(64) {
        let mut root = n.power(&[base], &odd, n.bits() + 64);
        for _ in 0..twos {
            if reveal(equal(&root, &[1]) | equal(&root, &minus_one)) {
                continue 'bases;
            }
            let square = n.multiply(&root, &root);
            if reveal(equal(&square, &[1])) {
                let p = gcd(&difference(&root, &[1]), n.value());
                return Some([divide(n.value(), &p).0, p]);
            }
            root = square;
        }
        break;
    }
    None
}
