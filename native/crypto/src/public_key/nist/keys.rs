//! Keys on the NIST curves, and ECDH.

use alloc::vec::Vec;

use super::multiply::{base_multiples, multiples, normalise};
use super::{Affine, Coordinate, Curve, Scalar, append, ecdsa, is_scalar, words};
use crate::Backend;
use crate::public_key::algorithm::{
    Agreement, AnyPublic, PrivateHalf, PublicHalf, Results, Secret, Signing, Verifying,
};
use crate::public_key::error::require;
use crate::public_key::field::Modulus;
use crate::public_key::scheme::Signed;
use crate::public_key::{Error, KeyKind, Scheme};
use crate::verdict::publish;
use crate::wipe::{CollectWiped, WipedVec};

#[derive(Clone)]
pub(crate) struct Public<C: Curve> {
    pub(super) point: Affine<C>,
    pub(super) backend: Backend,
}

#[derive(Clone)]
pub(crate) struct Private<C: Curve> {
    pub(super) scalar: Scalar<C>,
    pub(super) public: Public<C>,
}

/// Each secret is a big-endian number as long as the order.
pub(crate) fn derive<C: Curve>(
    backend: Backend,
    secrets: &[&[u8]],
) -> WipedVec<Result<Private<C>, Error>> {
    let scalars = secrets
        .iter()
        .map(|secret| Scalar::<C>::new(words(secret)))
        .wiped();
    let points = normalise::<C>(&base_multiples::<C>(backend, &scalars));
    (0..secrets.len())
        .map(|index| {
            let is_in_range = publish(is_scalar::<C>(words(secrets[index]))) != 0;
            require(is_in_range, Error::OutOfRange("the private value"))?;
            let public = Public {
                point: publish(points[index]),
                backend,
            };
            Ok(Private {
                scalar: scalars[index],
                public,
            })
        })
        .wiped()
}

impl<C: Curve> Public<C> {
    /// From SEC1's form, compressed or not. Every point on these curves has the generator's order.
    pub(crate) fn new(backend: Backend, encoded: &[u8]) -> Result<Self, Error> {
        let len = C::Prime::BYTES;
        let coordinate = |bytes: &[u8]| {
            let is_reduced = Coordinate::<C>::is_reduced(words(bytes)) != 0;
            require(is_reduced, Error::OutOfRange("a coordinate"))
                .map(|()| Coordinate::<C>::new(words(bytes)))
        };
        let right_side = |x| (x * x - Coordinate::<C>::small(3)) * x + Coordinate::<C>::new(C::B);
        let [x, y] = match encoded {
            [4, both @ ..] if both.len() == 2 * len => {
                [coordinate(&both[..len])?, coordinate(&both[len..])?]
            }
            [form @ (2 | 3), x @ ..] if x.len() == len => {
                let x = coordinate(x)?;
                // The prime is 3 modulo 4, so the inverse of 4 is the exponent of a square root.
                let y = right_side(x).power(Coordinate::<C>::small(4).inverse().words());
                [
                    x,
                    if y.words().as_ref()[0] & 1 == u64::from(form & 1) {
                        y
                    } else {
                        -y
                    },
                ]
            }
            [0] => return Err(Error::MalformedKey("its point is the point at infinity")),
            _ => {
                return Err(Error::MalformedKey(
                    "its point is not in SEC1's form for this curve",
                ));
            }
        };
        require((y * y - right_side(x)).is_zero() != 0, Error::NotOnCurve)?;
        Ok(Self {
            point: [x, y],
            backend,
        })
    }
}

impl<C: Curve> PartialEq for Public<C> {
    fn eq(&self, other: &Self) -> bool {
        self.value() == other.value()
    }
}

impl<C: Curve> PublicHalf for Public<C> {
    fn kind(&self) -> KeyKind {
        C::KIND
    }

    fn bits(&self) -> usize {
        8 * C::Prime::BYTES
    }

    fn value(&self) -> Vec<u8> {
        let mut bytes = Vec::with_capacity(1 + 2 * C::Prime::BYTES);
        bytes.push(4);
        self.point
            .iter()
            .for_each(|&coordinate| append(&mut bytes, coordinate));
        bytes
    }

    fn set_backend(&mut self, backend: Backend) {
        self.backend = backend;
    }

    fn verify_together(&self, jobs: &[Verifying<'_>]) -> Results<()> {
        ecdsa::verify::<C>(self.backend, jobs)
    }
}

pub(super) fn secret_bytes<M: Modulus>(number: crate::public_key::field::Number<M>) -> Secret {
    let mut bytes = Secret::new(Vec::with_capacity(M::BYTES));
    append(&mut bytes, number);
    bytes
}

impl<C: Curve> PrivateHalf for Private<C>
where
    AnyPublic: From<Public<C>>,
{
    fn kind(&self) -> KeyKind {
        C::KIND
    }

    fn public(&self) -> AnyPublic {
        self.public.clone().into()
    }

    fn set_backend(&mut self, backend: Backend) {
        self.public.backend = backend;
    }

    fn secret(&self) -> Option<Secret> {
        Some(secret_bytes(self.scalar))
    }

    fn sign_together(&self, jobs: &[Signing<'_>]) -> Results<Vec<u8>> {
        ecdsa::sign::<C>(self.public.backend, jobs)
    }

    fn sign_with_nonce(
        &self,
        scheme: Scheme,
        signed: Signed<'_>,
        nonce: &[u8],
    ) -> Result<Vec<u8>, Error> {
        ecdsa::sign_with_nonce(self, scheme, signed, nonce)
    }

    fn agree_together(&self, jobs: &[Agreement<'_>]) -> Results<Secret> {
        let job = |job: &Agreement<'_>| {
            (
                job.0.alike::<Self>().scalar,
                job.1.alike::<Public<C>>().point,
            )
        };
        let points = multiples::<C>(self.public.backend, &jobs.iter().map(job).wiped());
        normalise::<C>(&points)
            .iter()
            .map(|&[x, _]| Ok(secret_bytes(x)))
            .wiped()
    }
}
