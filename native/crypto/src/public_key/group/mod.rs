//! Groups of integers modulo a prime, and Diffie-Hellman in them.

#[cfg(feature = "legacy")]
mod dsa;
#[cfg(feature = "legacy")]
mod elgamal;
mod named;

use alloc::vec::Vec;
use core::fmt;

pub use self::named::NamedGroup;
use super::error::{SIZES, check_size, require};
use super::integer::divide::remainder;
use super::integer::prime::looks_prime;
use super::integer::{
    Limbs, Modulus, bit_len, difference, equal, is_between, reveal, shifted_right,
};
use super::{Error, KeyKind, random};
use crate::Backend;

/// The parameters of Diffie-Hellman or DSA: a prime `p`, a generator `g` and perhaps its order `q`.
///
/// ```
/// use cyclesmith_crypto::public_key::{Group, NamedGroup};
///
/// assert_eq!(Group::named(NamedGroup::Ffdhe3072).bits(), 3072);
/// assert!(Group::new(&[23], &[5], None).is_err());
/// ```
#[derive(Clone)]
pub struct Group {
    pub(super) p: Modulus,
    pub(super) g: Limbs,
    pub(super) q: Option<Modulus>,
    name: Option<NamedGroup>,
}

impl Group {
    /// A standard group.
    pub fn named(name: NamedGroup) -> Self {
        Self {
            p: modulus(&name.prime()),
            g: Limbs::resized(&[2], 1),
            q: None,
            name: Some(name),
        }
    }

    /// A group from big-endian numbers. The checks catch damage, not a composite that was built to
    /// pass them, so take parameters only from a source that you trust. Without `q`, `p` must be a
    /// safe prime, or else a key must be used only once: a peer's value can't be tested for its order.
    pub fn new(p: &[u8], g: &[u8], q: Option<&[u8]>) -> Result<Self, Error> {
        let invalid = Error::InvalidGroup;
        let (p, g) = (Limbs::trimmed(p), Limbs::trimmed(g));
        check_size(bit_len(&p), SIZES)?;
        require(p[0] % 2 == 1, invalid("p is not prime"))?;
        let order = difference(&p, &[1]);
        require(is_between(1, &g, &order), invalid("g is out of range"))?;
        let q = q.map(Limbs::trimmed);
        let is_half = |q: &Limbs| reveal(equal(q, &shifted_right(&p, 1)));
        if let Some(name) = NamedGroup::with_prime(&p)
            && *g == [2]
            && q.as_ref().is_none_or(is_half)
        {
            return Ok(Self::named(name));
        }

        let p = modulus(&p);
        require(looks_prime(&p), invalid("p is not prime"))?;
        let check_order = |q: Limbs| {
            require(bit_len(&q) >= 160, invalid("q has under 160 bits"))?;
            require(
                q.len() <= order.len() && bit_len(&remainder(&order, &q)) == 0,
                invalid("q does not divide p - 1"),
            )?;
            let q = (q[0] % 2 == 1).then(|| modulus(&q)).filter(looks_prime);
            let q = q.ok_or(invalid("q is not prime"))?;
            require(has_order(&p, &g, &q), invalid("the order of g is not q"))?;
            Ok(q)
        };
        let q = q.map(check_order).transpose()?;
        Ok(Self {
            p,
            g,
            q,
            name: None,
        })
    }

    /// The size of `p`.
    pub fn bits(&self) -> usize {
        self.p.bits()
    }

    pub(super) fn set_backend(&mut self, backend: Backend) {
        for modulus in [&mut self.p].into_iter().chain(&mut self.q) {
            *modulus = Modulus::new(modulus.value(), backend);
        }
    }

    /// A multiple of the generator's order, which every private exponent is under.
    fn exponent_bound(&self) -> Limbs {
        match &self.q {
            Some(q) => Limbs::resized(q.value(), q.len()),
            None => difference(self.p.value(), &[1]),
        }
    }

    pub(super) fn random_exponent(&self) -> Result<Limbs, Error> {
        match self.name {
            Some(name) => random::bits(name.exponent_bits()),
            None => random::below(&self.exponent_bound()),
        }
    }

    /// A secret exponent at the length that its powers will take the time of: that of `q` where it is
    /// short, or else its own count of limbs.
    pub(super) fn check_exponent(&self, x: &[u64]) -> Result<Limbs, Error> {
        require(
            is_between(0, x, &self.exponent_bound()),
            Error::OutOfRange("the private value"),
        )?;
        let bits = match &self.q {
            Some(q) if q.bits() <= 512 => q.bits(),
            _ => bit_len(x),
        };
        Ok(Limbs::resized(x, bits.div_ceil(64)))
    }

    /// `base ^ secret`, for a secret under the bound on exponents.
    fn power(&self, base: &[u64], secret: &[u64]) -> Limbs {
        let most = self.q.as_ref().unwrap_or(&self.p).bits();
        self.p.power(base, secret, most.min(64 * secret.len()))
    }

    /// Neither 0, 1 nor -1, which are the small subgroups of every group.
    fn is_in_range(&self, value: &[u64]) -> bool {
        is_between(1, value, &difference(self.p.value(), &[1]))
    }

    fn check_value(&self, value: &[u64]) -> Result<(), Error> {
        let out_of_range = Error::OutOfRange("the public value");
        require(self.is_in_range(value), out_of_range)?;
        let is_member = |q| has_order(&self.p, value, q);
        require(self.q.as_ref().is_none_or(is_member), Error::SmallSubgroup)
    }

    pub(super) fn generator_to(&self, secret: &[u64]) -> Result<Element, Error> {
        let value = self.power(&self.g, secret);
        let out_of_range = Error::OutOfRange("the private value");
        require(self.is_in_range(&value), out_of_range)?;
        let group = self.clone();
        Ok(Element { group, value })
    }

    pub(super) fn agree(&self, secret: &[u64], peer: &Element) -> Result<Vec<u8>, Error> {
        let same = |a: &[u64], b: &[u64]| reveal(equal(a, b));
        let theirs = &peer.group;
        require(
            same(self.p.value(), theirs.p.value()) && same(&self.g, &theirs.g),
            Error::DifferentGroups,
        )?;
        // A key that came without `q` has not had its order tested.
        if self.q.is_some() && theirs.q.is_none() {
            self.check_value(&peer.value)?;
        }
        let shared = self.power(&peer.value, secret);
        require(self.is_in_range(&shared), Error::SmallSubgroup)?;
        Ok(self.p.encode(&shared))
    }
}

impl fmt::Debug for Group {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.name {
            Some(name) => write!(f, "Group({})", name.name()),
            None => write!(f, "Group({} bits)", self.bits()),
        }
    }
}

fn modulus(value: &[u64]) -> Modulus {
    Modulus::new(value, KeyKind::Dh.ranking().best())
}

fn has_order(p: &Modulus, value: &[u64], q: &Modulus) -> bool {
    reveal(equal(&p.public_powers(&[(value, q.value())]), &[1]))
}

/// A public value and its group.
#[derive(Clone)]
pub(crate) struct Element {
    pub(super) group: Group,
    pub(super) value: Limbs,
}

impl PartialEq for Element {
    fn eq(&self, other: &Self) -> bool {
        fn numbers(Element { group, value }: &Element) -> [&[u64]; 4] {
            let q = group.q.as_ref().map_or(&[][..], Modulus::value);
            [group.p.value(), &group.g, q, value]
        }
        let mut pairs = numbers(self).into_iter().zip(numbers(other));
        pairs.all(|(ours, theirs)| reveal(equal(ours, theirs)))
    }
}

impl Element {
    pub(super) fn checked(group: &Group, value: &[u64]) -> Result<Self, Error> {
        group.check_value(value)?;
        Ok(Self {
            group: group.clone(),
            value: Limbs::resized(value, group.p.len()),
        })
    }

    pub(super) fn encode(&self) -> Vec<u8> {
        self.group.p.encode(&self.value)
    }
}
