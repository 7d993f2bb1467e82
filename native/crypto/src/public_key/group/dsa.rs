//! DSA's part of a signature, and new parameters for it.

use super::{Element, Group, modulus};
use crate::public_key::dss::SigningGroup;
use crate::public_key::error::{SIZES, check_size, require};
use crate::public_key::integer::divide::divide;
use crate::public_key::integer::prime::Sieve;
use crate::public_key::integer::{Limbs, Modulus, bit_len, difference, product};
use crate::public_key::{Error, random};

impl Group {
    /// New random parameters, for DSA or Diffie-Hellman. `p` has `bits` bits, and `q` has 160 if that
    /// is under 2048, or else 256. No seed is kept, so FIPS 186's proof of their origin can't be made.
    pub fn generate(bits: usize) -> Result<Self, Error> {
        check_size(bits, SIZES)?;
        let sieve = Sieve::new(bits);
        let q = sieve.generate(if bits < 2048 { 160 } else { 256 })?;
        let twice_q = product(&q, &[2]);
        let p = loop {
            let mut start = random::bits(bits)?;
            start[(bits - 1) / 64] |= 1 << ((bits - 1) % 64);
            let mut p = difference(&start, &divide(&start, &twice_q).1);
            p[0] |= 1;
            if bit_len(&p) == bits && sieve.is_prime(&p)? {
                break modulus(&p);
            }
        };
        let cofactor = divide(p.value(), &q).0;
        let mut powers = (2..).map(|base| p.public_powers(&[(&[base], &cofactor)]));
        let g = powers.find(|g| bit_len(g) > 1).ok_or(Error::Fault)?;
        Ok(Self {
            p,
            g,
            q: Some(modulus(&q)),
            name: None,
        })
    }

    pub(crate) fn check_for_dsa(&self) -> Result<(), Error> {
        require(
            self.q.as_ref().is_some_and(|q| q.bits() <= 512),
            Error::InvalidGroup("DSA needs a q, of at most 512 bits"),
        )
    }
}

impl SigningGroup for Element {
    fn order(&self) -> &Modulus {
        let q = self.group.q.as_ref();
        q.expect("a DSA key's group passed `check_for_dsa`")
    }

    fn commit(&self, nonce: &[u64]) -> Limbs {
        self.group.power(&self.group.g, nonce)
    }

    fn combine(&self, of_generator: &[u64], of_key: &[u64]) -> Option<Limbs> {
        let Group { p, g, .. } = &self.group;
        Some(p.public_powers(&[(g, of_generator), (&self.value, of_key)]))
    }
}
