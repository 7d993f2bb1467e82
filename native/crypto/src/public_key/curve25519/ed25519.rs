//! Ed25519 keys. Verification is RFC 8032's without the cofactor, on canonical encodings alone.

use alloc::vec::Vec;

use super::edwards::{Point, base_multiple, compress, decompress, normalise, public_multiple};
use super::{Bytes, Coordinate, Order, bytes, clamped, without_top_bit, words};
use crate::public_key::algorithm::{
    AnyPublic, PrivateHalf, PublicHalf, Results, Secret, Signing, with_valid,
};
use crate::public_key::error::require;
use crate::public_key::field::Number;
use crate::public_key::scheme::Signed;
use crate::public_key::{Error, KeyKind, Scheme};
use crate::verdict::publish;
use crate::wipe::{CollectWiped, WipedVec};
use crate::{Backend, Hash, Hasher};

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

fn hashed(parts: &[&[u8]]) -> [Bytes; 2] {
    let mut hasher = Hasher::new(Hash::Sha512);
    parts.iter().for_each(|part| hasher.update(part));
    let digest = hasher.finish();
    [0, 1].map(|half| digest.as_chunks().0[half])
}

fn hashed_scalar(parts: &[&[u8]]) -> Scalar {
    let [low, high] = hashed(parts);
    Scalar::from_wide(words(&low), words(&high))
}

pub(crate) fn derive(backend: Backend, seeds: &[&Bytes]) -> WipedVec<Private> {
    let halves = seeds.iter().map(|&seed| hashed(&[seed])).wiped();
    let points = halves
        .iter()
        .map(|[low, _]| base_multiple(backend, &clamped(low)))
        .wiped();
    let points = normalise(&points);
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
        let challenge = hashed_scalar(&[r, &self.encoded, message]).words();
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
            let nonces = jobs
                .iter()
                .map(|(key, message)| hashed_scalar(&[&key.nonce_key, message]))
                .wiped();
            let multiple = |nonce: &Scalar| base_multiple(self.public.backend, &nonce.words());
            let points = normalise(&nonces.iter().map(multiple).wiped());
            let signatures = jobs.iter().enumerate().map(|(index, (key, message))| {
                let r = publish(compress(points[index]));
                let challenge = hashed_scalar(&[&r, &key.public.encoded, message]);
                Ok([
                    r,
                    publish(bytes((nonces[index] + challenge * key.scalar).words())),
                ]
                .concat())
            });
            signatures.wiped()
        })
    }
}
