//! DSA keys.

use alloc::vec::Vec;

use super::algorithm::{AnyPublic, PrivateHalf, PublicHalf};
use super::group::Element;
use super::integer::Limbs;
use super::scheme::Signed;
use super::{Error, Group, KeyKind, PrivateKey, PublicKey, Scheme, dss, with_secrets};
use crate::Backend;

#[derive(Clone, PartialEq)]
pub(super) struct Public(pub(super) Element);

#[derive(Clone)]
pub(super) struct Private {
    pub(super) public: Public,
    pub(super) exponent: Limbs,
}

impl PublicKey {
    /// A DSA key from its public value.
    pub fn dsa(group: &Group, y: &[u8]) -> Result<Self, Error> {
        group.check_for_dsa()?;
        Element::checked(group, &Limbs::trimmed(y)).map(|element| Self::new(Public(element)))
    }
}

impl PrivateKey {
    /// A new DSA key, in a group from [`Group::generate`] or from another key.
    pub fn generate_dsa(group: &Group) -> Result<Self, Error> {
        with_secrets(|| from_exponent(group, &group.random_exponent()?))
    }

    /// A DSA key from its private exponent.
    pub fn dsa(group: &Group, x: &[u8]) -> Result<Self, Error> {
        with_secrets(|| from_exponent(group, &Limbs::from_bytes(x)))
    }
}

fn from_exponent(group: &Group, x: &[u64]) -> Result<PrivateKey, Error> {
    group.check_for_dsa()?;
    let exponent = group.check_exponent(x)?;
    let public = Public(group.generator_to(&exponent)?);
    Ok(PrivateKey::new(Private { public, exponent }))
}

impl PublicHalf for Public {
    fn kind(&self) -> KeyKind {
        KeyKind::Dsa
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

    fn verify(&self, scheme: Scheme, signed: Signed<'_>, signature: &[u8]) -> Result<(), Error> {
        dss::verify(
            &self.0,
            scheme,
            &scheme.digest(self.kind(), signed)?,
            signature,
        )
    }
}

impl PrivateHalf for Private {
    fn kind(&self) -> KeyKind {
        KeyKind::Dsa
    }

    fn public(&self) -> AnyPublic {
        self.public.clone().into()
    }

    fn set_backend(&mut self, backend: Backend) {
        self.public.set_backend(backend);
    }

    fn sign(&self, scheme: Scheme, signed: Signed<'_>) -> Result<Vec<u8>, Error> {
        let digest = scheme.digest(self.kind(), signed)?;
        Ok(dss::sign(&self.public.0, &self.exponent, scheme, &digest))
    }

    fn sign_with_nonce(
        &self,
        scheme: Scheme,
        signed: Signed<'_>,
        nonce: &[u8],
    ) -> Result<Vec<u8>, Error> {
        let digest = scheme.digest(self.kind(), signed)?;
        dss::sign_with_nonce(&self.public.0, &self.exponent, scheme, &digest, nonce)
    }
}
