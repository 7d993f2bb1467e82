//! ECDSA (FIPS 186-5), with the nonces of RFC 6979.

use alloc::vec::Vec;

use super::keys::secret_bytes;
use super::multiply::{Point, base_multiples, normalise};
use super::public_sums::public_sums;
use super::{Affine, Coordinate, Curve, Private, Public, Scalar, append, is_scalar, words};
use crate::public_key::algorithm::{Results, Secret, Signing, Verifying, with_valid};
use crate::public_key::batch::only;
use crate::public_key::error::require;
use crate::public_key::field::{Modulus, invert_all};
use crate::public_key::nonces::{self, Nonces};
use crate::public_key::pair;
use crate::public_key::scheme::Signed;
use crate::public_key::{Error, Scheme};
use crate::verdict::publish;
use crate::wipe::{CollectWiped, WipedVec};
use crate::{Backend, Hash};

/// Fewer nonces are derived as quickly one by one.
const FEWEST_TOGETHER: usize = 12;

/// As much of the digest as the order has bits.
fn message<C: Curve>(scheme: Scheme, signed: Signed<'_>) -> Result<Scalar<C>, Error> {
    let digest = scheme.digest(C::KIND, signed)?;
    Ok(Scalar::<C>::new(words(
        &digest[..digest.len().min(C::Order::BYTES)],
    )))
}

#[derive(Clone, Copy)]
struct Job<C: Curve> {
    scheme: Scheme,
    key: Scalar<C>,
    message: Scalar<C>,
    nonce: Scalar<C>,
}

pub(super) fn sign<C: Curve>(backend: Backend, jobs: &[Signing<'_>]) -> Results<Vec<u8>> {
    let checked = jobs
        .iter()
        .map(|job| Ok((job, message::<C>(job.scheme, job.signed)?)));
    with_valid(checked, |jobs| {
        let candidates = first_candidates::<C>(jobs);
        let jobs = jobs.iter().enumerate().map(|(index, &(job, message))| {
            let (key, scheme) = (job.key.alike::<Private<C>>().scalar, job.scheme);
            let nonce = match candidates.get(index) {
                Some(&words) if publish(is_scalar::<C>(words)) != 0 => Scalar::<C>::new(words),
                _ => nonce::<C>(job, key, message),
            };
            Job {
                scheme,
                key,
                message,
                nonce,
            }
        });
        sign_with_nonces::<C>(backend, &jobs.wiped())
    })
}

/// Each job's first candidate for its nonce, or none at all where lanes would not help.
fn first_candidates<C: Curve>(jobs: &[(&Signing<'_>, Scalar<C>)]) -> WipedVec<C::Words> {
    let (len, hashes) = (
        C::Order::BYTES,
        jobs.iter().map(|(job, _)| job.scheme.hash()),
    );
    let is_shared =
        |hash: &Hash| hash.output_len() >= len && hashes.clone().all(|other| other == *hash);
    let Some(hash) = jobs
        .first()
        .map(|(job, _)| job.scheme.hash())
        .filter(|hash| jobs.len() >= FEWEST_TOGETHER && is_shared(hash))
    else {
        return WipedVec::default();
    };
    let seed = |&(job, message): &(&Signing<'_>, Scalar<C>)| {
        let hedge = job.hedge.map_or(&[][..], |hedge| hedge);
        let mut seed = Secret::new(Vec::with_capacity(2 * len + hedge.len()));
        append(&mut seed, job.key.alike::<Private<C>>().scalar);
        append(&mut seed, message);
        seed.extend_from_slice(hedge);
        seed
    };
    let outputs = nonces::first_outputs(hash, &Vec::from_iter(jobs.iter().map(seed)));
    outputs.iter().map(|output| words(&output[..len])).wiped()
}

fn nonce<C: Curve>(job: &Signing<'_>, key: Scalar<C>, message: Scalar<C>) -> Scalar<C> {
    let hedge = job.hedge.map_or(&[][..], |hedge| hedge);
    let mut nonces = Nonces::new(
        job.scheme.hash(),
        &secret_bytes(key),
        &secret_bytes(message),
        hedge,
    );
    let candidate = &mut [0; 48][..C::Order::BYTES];
    loop {
        nonces.fill(candidate);
        if publish(is_scalar::<C>(words(candidate))) != 0 {
            return Scalar::<C>::new(words(candidate));
        }
        nonces.discard();
    }
}

pub(super) fn sign_with_nonce<C: Curve>(
    key: &Private<C>,
    scheme: Scheme,
    signed: Signed<'_>,
    nonce: &[u8],
) -> Result<Vec<u8>, Error> {
    let message = message::<C>(scheme, signed)?;
    let out_of_range = Error::OutOfRange("the nonce");
    require(
        nonce.len() <= C::Order::BYTES && publish(is_scalar::<C>(words(nonce))) != 0,
        out_of_range,
    )?;
    let job = Job {
        scheme,
        key: key.scalar,
        message,
        nonce: Scalar::<C>::new(words(nonce)),
    };
    only(sign_with_nonces::<C>(key.public.backend, &[job]).drain()).or(Err(out_of_range))
}

/// It fails where `r` or `s` is zero, which nobody can bring about with a derived nonce.
fn sign_with_nonces<C: Curve>(backend: Backend, jobs: &[Job<C>]) -> Results<Vec<u8>> {
    let mut inverses = jobs.iter().map(|job| job.nonce).wiped();
    let points = normalise::<C>(&base_multiples::<C>(backend, &inverses));
    invert_all(&mut inverses);
    let signatures = jobs.iter().enumerate().map(|(index, job)| {
        let r = publish(Scalar::<C>::new(points[index][0].words()));
        let s = publish(inverses[index] * (job.message + r * job.key));
        require(r.is_zero() | s.is_zero() == 0, Error::Fault)?;
        Ok(pair::encode(job.scheme, &secret_bytes(r), &secret_bytes(s)))
    });
    signatures.wiped()
}

/// The message, `r`, `s` and the key.
type Claim<C> = (Scalar<C>, <C as Curve>::Words, Scalar<C>, Affine<C>);

fn claim<C: Curve>(job: &Verifying<'_>) -> Result<Claim<C>, Error> {
    let message = message::<C>(job.scheme, job.signed)?;
    let in_range = |bytes: &[u8]| {
        let is_in_range = bytes.len() <= C::Order::BYTES && is_scalar::<C>(words(bytes)) != 0;
        require(is_in_range, pair::OUT_OF_RANGE).map(|()| words(bytes))
    };
    let [r, s] = pair::decode(job.scheme, job.signature, C::Order::BYTES)?;
    let key = job.key.alike::<Public<C>>().point;
    Ok((message, in_range(r)?, Scalar::<C>::new(in_range(s)?), key))
}

pub(super) fn verify<C: Curve>(backend: Backend, jobs: &[Verifying<'_>]) -> Results<()> {
    with_valid(jobs.iter().map(claim::<C>), |claims| {
        let mut inverses = Vec::from_iter(claims.iter().map(|claim| claim.2));
        invert_all(&mut inverses);
        let terms = claims
            .iter()
            .zip(inverses)
            .map(|(&(message, r, _, key), inverse)| {
                (message * inverse, Scalar::<C>::new(r) * inverse, key)
            });
        let sums = public_sums::<C>(backend, &Vec::from_iter(terms));
        let verdict =
            |(sum, claim): (_, &Claim<C>)| require(has_x::<C>(sum, claim.1), Error::Verification);
        sums.iter().zip(claims).map(verdict).wiped()
    })
}

/// Whether `x` is `r` modulo the order, without a division.
fn has_x<C: Curve>(point: &Point<C>, r: C::Words) -> bool {
    let ([x, _, z], first) = (point.0, Coordinate::<C>::new(r));
    let candidates = [first, first + Coordinate::<C>::new(C::Order::PRIME)];
    let is_match = |&candidate: &Coordinate<C>| {
        (candidate * z - x).is_zero()
            & (Scalar::<C>::new(candidate.words()) - Scalar::<C>::new(r)).is_zero()
            != 0
    };
    z.is_zero() == 0 && candidates.iter().any(is_match)
}
