//! The calls that exist only with the feature `legacy`.

use alloc::vec::Vec;

use zeroize::Zeroizing;

use super::curve::{self, Domain};
use super::error::{SIZES, check_size, require};
use super::integer::{Limbs, is_between, product};
use super::public::Public;
use super::{Curve, Error, Group, PrivateKey, PublicKey, group, random, rsa, with_secrets};

impl PublicKey {
    /// A DSA key from its public value.
    pub fn dsa(group: &Group, y: &[u8]) -> Result<Self, Error> {
        group.check_for_dsa()?;
        let element = group::Element::checked(group, &Limbs::trimmed(y))?;
        Ok(Self::new(Public::Dsa(element)))
    }

    /// A key from a point in SEC1's form, compressed or not.
    pub fn ec(curve: Curve, point: &[u8]) -> Result<Self, Error> {
        let domain = Domain::new(curve);
        let point = domain.decode(point)?;
        Ok(Self::new(Public::Ec(curve::Element { domain, point })))
    }

    /// The curve of an EC key.
    pub fn curve(&self) -> Option<Curve> {
        self.as_ec("").ok().map(|key| key.domain.curve)
    }

    pub(super) fn as_ec(&self, operation: &'static str) -> Result<&curve::Element, Error> {
        match &self.inner {
            Public::Ec(key) => Ok(key),
            _ => Err(self.kind().refuses(operation)),
        }
    }
}

impl PrivateKey {
    /// As [`PrivateKey::generate_rsa`], down to 1024 bits. Keys under 2048 bits are weak.
    pub fn generate_legacy_rsa(bits: usize) -> Result<Self, Error> {
        with_secrets(|| {
            check_size(bits, SIZES)?;
            rsa::generate(bits)
        })
    }

    /// A new DSA key, in a group from [`Group::generate`] or from another key.
    pub fn generate_dsa(group: &Group) -> Result<Self, Error> {
        with_secrets(|| {
            group.check_for_dsa()?;
            Self::in_group(group, &group.random_exponent()?, Public::Dsa)
        })
    }

    /// A DSA key from its private exponent.
    pub fn dsa(group: &Group, x: &[u8]) -> Result<Self, Error> {
        with_secrets(|| {
            group.check_for_dsa()?;
            Self::in_group(group, &Limbs::from_bytes(x), Public::Dsa)
        })
    }

    /// A new key on a binary curve.
    pub fn generate_ec(curve: Curve) -> Result<Self, Error> {
        with_secrets(|| {
            let domain = Domain::new(curve);
            let scalar = random::below(domain.order.value())?;
            Self::on_curve(domain, &scalar)
        })
    }

    /// A key on a binary curve from its private scalar.
    pub fn ec(curve: Curve, d: &[u8]) -> Result<Self, Error> {
        with_secrets(|| Self::on_curve(Domain::new(curve), &Limbs::from_bytes(d)))
    }

    fn on_curve(domain: Domain, scalar: &[u64]) -> Result<Self, Error> {
        let out_of_range = Error::OutOfRange("the private value");
        require(is_between(0, scalar, domain.order.value()), out_of_range)?;
        let scalar = Limbs::resized(scalar, domain.order.len());
        let point = domain.multiply(&domain.generator, &scalar);
        let point = point.ok_or(out_of_range)?;
        let public = Public::Ec(curve::Element { domain, point });
        Ok(Self::new(public, scalar))
    }

    /// As [`PrivateKey::agree`] on a curve, with the shared point times the cofactor (SP 800-56A).
    pub fn agree_cofactor(&self, peer: &PublicKey) -> Result<Zeroizing<Vec<u8>>, Error> {
        with_secrets(|| {
            let domain = &self.public.as_ec("cofactor ECDH")?.domain;
            let peer = peer.as_ec("").map_err(|_| Error::DifferentGroups)?;
            let scalar = product(&self.exponent, &[curve::COFACTOR]);
            domain.agree(&scalar, peer).map(Zeroizing::new)
        })
    }
}
