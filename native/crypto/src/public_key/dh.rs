//! Finite-field Diffie-Hellman keys.

use alloc::vec::Vec;

use super::algorithm::{AnyPublic, PrivateHalf, PublicHalf};
use super::group::Element;
use super::integer::Limbs;
use super::{Error, Group, KeyKind, PrivateKey, PublicKey, with_secrets};
use crate::Backend;

#[derive(Clone, PartialEq)]
pub(super) struct Public(pub(super) Element);

#[derive(Clone)]
pub(super) struct Private {
    pub(super) public: Public,
    pub(super) exponent: Limbs,
}

impl PublicKey {
    /// A Diffie-Hellman key from the value that a peer sent.
    pub fn dh(group: &Group, y: &[u8]) -> Result<Self, Error> {
        Ok(Self::new(Public(Element::checked(
            group,
            &Limbs::trimmed(y),
        )?)))
    }

    /// The group of a DH or DSA key.
    pub fn group(&self) -> Option<&Group> {
        match &self.inner {
            AnyPublic::Dh(key) => Some(&key.0.group),
            #[cfg(feature = "legacy")]
            AnyPublic::Dsa(key) => Some(&key.0.group),
            _ => None,
        }
    }
}

impl PrivateKey {
    /// A new Diffie-Hellman key.
    pub fn generate_dh(group: &Group) -> Result<Self, Error> {
        with_secrets(|| from_exponent(group, &group.random_exponent()?))
    }

    /// A Diffie-Hellman key from its private exponent.
    pub fn dh(group: &Group, x: &[u8]) -> Result<Self, Error> {
        with_secrets(|| from_exponent(group, &Limbs::from_bytes(x)))
    }
}

fn from_exponent(group: &Group, x: &[u64]) -> Result<PrivateKey, Error> {
    let exponent = group.check_exponent(x)?;
    let public = Public(group.generator_to(&exponent)?);
    Ok(PrivateKey::new(Private { public, exponent }))
}

impl PublicHalf for Public {
    fn kind(&self) -> KeyKind {
        KeyKind::Dh
    }

    fn bits(&self) -> usize {
        self.0.group.bits()
    }

    fn value(&self) -> Vec<u8> {
        self.0.encode()
    }

    fn set_backend(&mut self, backend: Backend) {
        self.0.group.set_backend(backend);
    }
}

impl PrivateHalf for Private {
    fn kind(&self) -> KeyKind {
        KeyKind::Dh
    }

    fn public(&self) -> AnyPublic {
        self.public.clone().into()
    }

    fn set_backend(&mut self, backend: Backend) {
        self.public.set_backend(backend);
    }

    fn agree(&self, peer: &AnyPublic) -> Result<Vec<u8>, Error> {
        match peer {
            AnyPublic::Dh(peer) => self.public.0.group.agree(&self.exponent, &peer.0),
            _ => Err(Error::DifferentGroups),
        }
    }
}
