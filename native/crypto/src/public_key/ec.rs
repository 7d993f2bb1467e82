//! Keys on the binary curves, for ECDSA and ECDH.

use alloc::vec::Vec;

use zeroize::Zeroizing;

use super::algorithm::{AnyPrivate, AnyPublic, PrivateHalf, PublicHalf};
use super::curve::{COFACTOR, Domain, Element};
use super::error::require;
use super::integer::{Limbs, is_between, product};
use super::scheme::Signed;
use super::{Curve, Error, KeyKind, PrivateKey, PublicKey, Scheme, dss, random, with_secrets};
use crate::Backend;

#[derive(Clone)]
pub(super) struct Public(pub(super) Element);

#[derive(Clone)]
pub(super) struct Private {
    pub(super) public: Public,
    pub(super) scalar: Limbs,
}

impl PublicKey {
    /// A key from a point in SEC1's form, compressed or not.
    pub fn ec(curve: Curve, point: &[u8]) -> Result<Self, Error> {
        let domain = Domain::new(curve);
        let point = domain.decode(point)?;
        Ok(Self::new(Public(Element { domain, point })))
    }

    /// The curve of an EC key.
    pub fn curve(&self) -> Option<Curve> {
        match &self.inner {
            AnyPublic::Ec(key) => Some(key.0.domain.curve),
            _ => None,
        }
    }
}

impl PrivateKey {
    /// A new key on a binary curve.
    pub fn generate_ec(curve: Curve) -> Result<Self, Error> {
        with_secrets(|| {
            let domain = Domain::new(curve);
            let scalar = random::below(domain.order.value())?;
            from_scalar(domain, &scalar)
        })
    }

    /// A key on a binary curve from its private scalar.
    pub fn ec(curve: Curve, d: &[u8]) -> Result<Self, Error> {
        with_secrets(|| from_scalar(Domain::new(curve), &Limbs::from_bytes(d)))
    }

    /// As [`PrivateKey::agree`] on a curve, with the shared point times the cofactor (SP 800-56A).
    pub fn agree_cofactor(&self, peer: &PublicKey) -> Result<Zeroizing<Vec<u8>>, Error> {
        let AnyPrivate::Ec(key) = &self.inner else {
            return Err(self.public.kind().refuses("cofactor ECDH"));
        };
        with_secrets(|| {
            let shared = key.agree_by(&product(&key.scalar, &[COFACTOR]), &peer.inner);
            shared.map(Zeroizing::new)
        })
    }
}

fn from_scalar(domain: Domain, scalar: &[u64]) -> Result<PrivateKey, Error> {
    let out_of_range = Error::OutOfRange("the private value");
    require(is_between(0, scalar, domain.order.value()), out_of_range)?;
    let scalar = Limbs::resized(scalar, domain.order.len());
    let point = domain.multiply(&domain.generator, &scalar);
    let point = point.ok_or(out_of_range)?;
    let public = Public(Element { domain, point });
    Ok(PrivateKey::new(Private { public, scalar }))
}

impl PartialEq for Public {
    fn eq(&self, other: &Self) -> bool {
        self.0.domain.curve == other.0.domain.curve && self.value() == other.value()
    }
}

impl PublicHalf for Public {
    fn kind(&self) -> KeyKind {
        KeyKind::Ec
    }

    fn bits(&self) -> usize {
        self.0.domain.curve.bits()
    }

    fn value(&self) -> Vec<u8> {
        self.0.domain.encode(&self.0.point)
    }

    fn set_backend(&mut self, backend: Backend) {
        self.0.domain.set_backend(backend);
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

impl Private {
    fn agree_by(&self, scalar: &[u64], peer: &AnyPublic) -> Result<Vec<u8>, Error> {
        match peer {
            AnyPublic::Ec(peer) => self.public.0.domain.agree(scalar, &peer.0),
            _ => Err(Error::DifferentGroups),
        }
    }
}

impl PrivateHalf for Private {
    fn kind(&self) -> KeyKind {
        KeyKind::Ec
    }

    fn public(&self) -> AnyPublic {
        self.public.clone().into()
    }

    fn set_backend(&mut self, backend: Backend) {
        self.public.set_backend(backend);
    }

    fn sign(&self, scheme: Scheme, signed: Signed<'_>) -> Result<Vec<u8>, Error> {
        let digest = scheme.digest(self.kind(), signed)?;
        Ok(dss::sign(&self.public.0, &self.scalar, scheme, &digest))
    }

    fn sign_with_nonce(
        &self,
        scheme: Scheme,
        signed: Signed<'_>,
        nonce: &[u8],
    ) -> Result<Vec<u8>, Error> {
        let digest = scheme.digest(self.kind(), signed)?;
        dss::sign_with_nonce(&self.public.0, &self.scalar, scheme, &digest, nonce)
    }

    fn agree(&self, peer: &AnyPublic) -> Result<Vec<u8>, Error> {
        self.agree_by(&self.scalar, peer)
    }
}
