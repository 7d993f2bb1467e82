//! Ed25519 keys. Verification is RFC 8032's without the cofactor, on canonical encodings alone.

use alloc::vec::Vec;

use super::edwards::{
    Point, base_multiple, base_multiples, compress, decompress, normalise, public_multiple,
};
use super::{Bytes, Coordinate, Order, bytes, clamped, without_top_bit, words};
use crate::hash::lanes;
use crate::public_key::algorithm::{
    AnyPublic, PrivateHalf, PublicHalf, Results, Secret, Signing, with_valid,
};
use crate::public_key::error::require;
use crate::public_key::field::Number;
use crate::public_key::scheme::Signed;
use crate::public_key::{Error, KeyKind, Scheme};
use crate::verdict::publish;
use crate::wipe::{CollectWiped, WipedVec};
use crate::{Backend, Hash};

type Scalar = Number<Order>;

#[derive(Clone)]
pub(crate) struct Public {
    encoded: Bytes,
    point: [Coordinate; 2],
    backend: Backend,
}

#[derive(Clone)]
pub(crate) struct Private {
    seed: Bytes,
    scalar: Scalar,
    nonce_key: Bytes,
    public: Public,
}

/// The halves of each message's digest.
fn hashed<'a>(messages: impl ExactSizeIterator<Item = [&'a [u8]; 4]>) -> WipedVec<[Bytes; 2]> {
    let digests = lanes::digests(Hash::Sha512, messages);
    digests
        .iter()
        .map(|digest| [0, 1].map(|half| digest.as_chunks().0[half]))
        .wiped()
}

fn hashed_scalars<'a>(messages: impl ExactSizeIterator<Item = [&'a [u8]; 4]>) -> WipedVec<Scalar> {
    hashed(messages)
        .iter()
        .map(|[low, high]| Scalar::from_wide(words(low), words(high)))
        .wiped()
}

pub(crate) fn derive(backend: Backend, seeds: &[&Bytes]) -> WipedVec<Private> {
    let halves = hashed(seeds.iter().map(|seed| [&seed[..], &[], &[], &[]]));
    let scalars = halves.iter().map(|[low, _]| clamped(low)).wiped();
    let points = normalise(&base_multiples(backend, &scalars));
    (0..seeds.len())
        .map(|index| {
            let ([low, nonce_key], point) = (halves[index], publish(points[index]));
            let public = Public {
                encoded: compress(point),
                point,
                backend,
            };
            Private {
                seed: *seeds[index],
                scalar: Scalar::new(clamped(&low)),
                nonce_key,
                public,
            }
        })
        .wiped()
}

impl Public {
    /// A point of small order is refused, since one signature would pass for most messages under it.
    pub(crate) fn new(backend: Backend, encoded: &Bytes) -> Result<Self, Error> {
        let point = decompress(encoded)?;
        require(
            !Point::affine(point).has_small_order(),
            Error::SmallSubgroup,
        )?;
        Ok(Self {
            encoded: *encoded,
            point,
            backend,
        })
    }
}

impl PartialEq for Public {
    fn eq(&self, other: &Self) -> bool {
        self.encoded == other.encoded
    }
}

impl PublicHalf for Public {
    fn kind(&self) -> KeyKind {
        KeyKind::Ed25519
    }

    fn bits(&self) -> usize {
        255
    }

    fn value(&self) -> Vec<u8> {
        self.encoded.into()
    }

    fn set_backend(&mut self, backend: Backend) {
        self.backend = backend;
    }

    fn verify(&self, scheme: Scheme, signed: Signed<'_>, signature: &[u8]) -> Result<(), Error> {
        let message = scheme.message(self.kind(), signed)?.0;
        let malformed = Error::MalformedSignature;
        let ([r, s], []) = signature.as_chunks() else {
            return Err(malformed("it is not 64 bytes long"));
        };
        require(
            Coordinate::is_reduced(without_top_bit(r)) != 0,
            malformed("R is not canonical"),
        )?;
        require(
            Scalar::is_reduced(words(s)) != 0,
            malformed("S is not canonical"),
        )?;
        let challenge =
            hashed_scalars([[&r[..], &self.encoded, message, &[]]].into_iter())[0].words();
        let of_key = public_multiple(
            self.backend,
            &Point::affine(self.point).negated(),
            &challenge,
        );
        let sum = base_multiple(self.backend, &words(s)).add(&of_key);
        require(compress(normalise(&[sum])[0]) == *r, Error::Verification)
    }
}

impl PrivateHalf for Private {
    fn kind(&self) -> KeyKind {
        KeyKind::Ed25519
    }

    fn public(&self) -> AnyPublic {
        self.public.clone().into()
    }

    fn set_backend(&mut self, backend: Backend) {
        self.public.backend = backend;
    }

    fn secret(&self) -> Option<Secret> {
        Some(self.seed.to_vec().into())
    }

    fn sign_together(&self, jobs: &[Signing<'_>]) -> Results<Vec<u8>> {
        let checked = jobs.iter().map(|job| {
            Ok((
                job.key.alike::<Self>(),
                job.scheme.message(self.kind(), job.signed)?.0,
            ))
        });
        with_valid(checked, |jobs| {
            let nonces = hashed_scalars(
                jobs.iter()
                    .map(|(key, message)| [&key.nonce_key[..], message, &[], &[]]),
            );
            let points = base_multiples(
                self.public.backend,
                &nonces.iter().map(|nonce| nonce.words()).wiped(),
            );
            let commitments = normalise(&points)
                .iter()
                .map(|&point| publish(compress(point)))
                .wiped();
            let challenges = hashed_scalars(
                (jobs.iter().zip(&*commitments))
                    .map(|((key, message), r)| [&r[..], &key.public.encoded, message, &[]]),
            );
            let signatures = jobs.iter().enumerate().map(|(index, (key, _))| {
                let s = nonces[index] + challenges[index] * key.scalar;
                Ok([commitments[index], publish(bytes(s.words()))].concat())
            });
            signatures.wiped()
        })
    }
}
