//! Many operations in one call. Each gets the result that it would get alone, so a bad one fails alone. Keys
//! may differ in kind, and those that are alike share vector lanes and inversions.

use alloc::vec::Vec;

use zeroize::Zeroizing;

use super::algorithm::{
    Agreement, AnyPublic, Encapsulated, Results, Signing, Verifying, all_fail, with_valid,
};
use super::error::require;
use super::scheme::Signed;
use super::{Error, KeyKind, PrivateKey, PublicKey, Scheme, random};
use crate::Backend;
use crate::scrub::scrubbed;
use crate::wipe::WipedVec;

/// More would save little, and leave the cache.
pub(super) const MOST_TOGETHER: usize = 16;

/// One signature for [`sign_batch`] to make.
///
/// [`sign_batch`] has an example.
#[derive(Clone, Copy, Debug)]
pub struct SignRequest<'a> {
    key: &'a PrivateKey,
    scheme: Scheme,
    signed: Signed<'a>,
    hedge: Option<&'a [u8; 32]>,
}

impl<'a> SignRequest<'a> {
    /// The arguments of [`PrivateKey::sign_digest`].
    pub fn new(key: &'a PrivateKey, scheme: Scheme, digest: &'a [u8]) -> Self {
        Self {
            key,
            scheme,
            signed: Signed::Digest(digest),
            hedge: None,
        }
    }

    /// The arguments of [`PrivateKey::sign`].
    pub fn for_message(key: &'a PrivateKey, scheme: Scheme, message: &'a [u8]) -> Self {
        Self::with_context(key, scheme, &[], message)
    }

    /// The arguments of [`PrivateKey::sign_with_context`].
    pub fn with_context(
        key: &'a PrivateKey,
        scheme: Scheme,
        context: &'a [u8],
        message: &'a [u8],
    ) -> Self {
        Self {
            key,
            scheme,
            signed: Signed::Message(message, context),
            hedge: None,
        }
    }

    /// Mixes these random bytes into the nonce of P-256 or P-384 (RFC 6979, section 3.6), so that a fault can't
    /// repeat one. ML-DSA takes them in place of the operating system's. Bad ones do no harm, and other keys
    /// have no use for them.
    pub fn hedged(self, random: &'a [u8; 32]) -> Self {
        let hedge = Some(random);
        Self { hedge, ..self }
    }
}

/// One signature for [`verify_batch`] to check.
///
/// [`verify_batch`] has an example.
#[derive(Clone, Copy, Debug)]
pub struct VerifyRequest<'a> {
    key: &'a PublicKey,
    scheme: Scheme,
    signed: Signed<'a>,
    signature: &'a [u8],
}

impl<'a> VerifyRequest<'a> {
    /// The arguments of [`PublicKey::verify_digest`].
    pub fn new(key: &'a PublicKey, scheme: Scheme, digest: &'a [u8], signature: &'a [u8]) -> Self {
        Self {
            key,
            scheme,
            signed: Signed::Digest(digest),
            signature,
        }
    }

    /// The arguments of [`PublicKey::verify`].
    pub fn for_message(
        key: &'a PublicKey,
        scheme: Scheme,
        message: &'a [u8],
        signature: &'a [u8],
    ) -> Self {
        Self::with_context(key, scheme, &[], message, signature)
    }

    /// The arguments of [`PublicKey::verify_with_context`].
    pub fn with_context(
        key: &'a PublicKey,
        scheme: Scheme,
        context: &'a [u8],
        message: &'a [u8],
        signature: &'a [u8],
    ) -> Self {
        Self {
            key,
            scheme,
            signed: Signed::Message(message, context),
            signature,
        }
    }
}

/// The signature for each request, in order.
///
/// ```
/// use cyclesmith_crypto::public_key::{KeyKind, PrivateKey, Scheme, SignRequest, sign_batch};
///
/// let key = PrivateKey::generate(KeyKind::Ed25519)?;
/// let requests = [b"one", b"two"].map(|message| SignRequest::for_message(&key, Scheme::Ed25519, message));
/// assert_eq!(sign_batch(&requests)[1], key.sign(Scheme::Ed25519, b"two"));
/// # Ok::<(), cyclesmith_crypto::public_key::Error>(())
/// ```
pub fn sign_batch<'a>(requests: &[SignRequest<'a>]) -> Vec<Result<Vec<u8>, Error>> {
    let job = |request: &SignRequest<'a>| {
        let job = Signing {
            key: &request.key.inner,
            scheme: request.scheme,
            signed: request.signed,
            hedge: request.hedge,
        };
        (&request.key.public, job)
    };
    in_groups(requests, job, |jobs| jobs[0].key.get().sign_together(jobs))
}

/// The verdict on each request, in order. Each signature is checked by its own equation.
///
/// ```
/// use cyclesmith_crypto::Hash;
/// use cyclesmith_crypto::public_key::{KeyKind, PrivateKey, Scheme, VerifyRequest, verify_batch};
///
/// let (key, scheme) = (PrivateKey::generate(KeyKind::P256)?, Scheme::Ecdsa(Hash::Sha256));
/// let signature = key.sign(scheme, b"one")?;
/// let request = |message| VerifyRequest::for_message(key.public_key(), scheme, message, &signature);
/// let verdicts = verify_batch(&[request(b"one"), request(b"two")]);
/// assert!(verdicts[0].is_ok() && verdicts[1].is_err());
/// # Ok::<(), cyclesmith_crypto::public_key::Error>(())
/// ```
pub fn verify_batch<'a>(requests: &[VerifyRequest<'a>]) -> Vec<Result<(), Error>> {
    let job = |request: &VerifyRequest<'a>| {
        let job = Verifying {
            key: &request.key.inner,
            scheme: request.scheme,
            signed: request.signed,
            signature: request.signature,
        };
        (request.key, job)
    };
    grouped(requests, job, |_, jobs| {
        jobs[0].key.get().verify_together(jobs)
    })
}

/// [`PrivateKey::agree`] for each of our keys and its peer, in order.
///
/// ```
/// use cyclesmith_crypto::public_key::{KeyKind, agree_batch, generate_batch};
///
/// let keys = generate_batch(KeyKind::X25519, 2)?;
/// let secrets = agree_batch(&[(&keys[0], keys[1].public_key()), (&keys[1], keys[0].public_key())]);
/// assert_eq!(secrets[0], secrets[1]);
/// # Ok::<(), cyclesmith_crypto::public_key::Error>(())
/// ```
pub fn agree_batch(pairs: &[(&PrivateKey, &PublicKey)]) -> Vec<Result<Zeroizing<Vec<u8>>, Error>> {
    let run = |jobs: &[Agreement<'_>]| {
        let (first, kind) = (jobs[0].0.get(), jobs[0].0.get().kind());
        let checked = jobs.iter().map(|&job| {
            let is_alike = !kind.agrees() || job.1.get().kind() == kind;
            require(is_alike, Error::DifferentGroups).map(|()| job)
        });
        with_valid(checked, |jobs| first.agree_together(jobs))
    };
    in_groups(
        pairs,
        |&(key, peer)| (&key.public, (&key.inner, &peer.inner)),
        run,
    )
}

/// [`PublicKey::encapsulate`] for each key, in order.
///
/// ```
/// use cyclesmith_crypto::public_key::{KeyKind, decapsulate_batch, encapsulate_batch, generate_batch};
///
/// let keys = generate_batch(KeyKind::MlKem768, 2)?;
/// let (ciphertext, secret) = encapsulate_batch(&[keys[0].public_key(), keys[1].public_key()]).remove(1)?;
/// assert_eq!(decapsulate_batch(&[(&keys[1], &ciphertext)]), [Ok(secret)]);
/// # Ok::<(), cyclesmith_crypto::public_key::Error>(())
/// ```
pub fn encapsulate_batch(keys: &[&PublicKey]) -> Vec<Result<Encapsulated, Error>> {
    let run = |keys: &[&AnyPublic]| {
        let first = keys[0].get();
        let mut seeds = WipedVec::filled(0, keys.len() * first.kind().encapsulation_seed_len());
        match random::fill(&mut seeds) {
            Ok(()) => first.encapsulate_together(keys, &seeds),
            Err(error) => all_fail(error, keys.len()),
        }
    };
    in_groups(keys, |&key| (key, &key.inner), run)
}

/// [`PrivateKey::decapsulate`] for each key and its ciphertext, in order.
///
/// [`encapsulate_batch`] has an example.
pub fn decapsulate_batch(jobs: &[(&PrivateKey, &[u8])]) -> Vec<Result<Zeroizing<Vec<u8>>, Error>> {
    in_groups(
        jobs,
        |&(key, ciphertext)| (&key.public, (&key.inner, ciphertext)),
        |jobs| jobs[0].0.get().decapsulate_together(jobs),
    )
}

pub(super) fn only<T>(results: impl IntoIterator<Item = T>) -> T {
    let result = results.into_iter().next();
    result.expect("there is a result for each job")
}

/// As [`grouped`], for jobs that have secrets.
fn in_groups<'a, R, J: Copy, T: Default>(
    requests: &'a [R],
    job: impl Fn(&'a R) -> (&'a PublicKey, J),
    run: impl Fn(&[J]) -> Results<T>,
) -> Vec<Result<T, Error>> {
    grouped(requests, job, |(kind, backend), jobs| {
        scrubbed(kind.depth(backend), || run(jobs))
    })
}

/// Calls `run` on groups of jobs whose keys are of one kind and backend, and puts the results back in order.
fn grouped<'a, R, J: Copy, T: Default>(
    requests: &'a [R],
    job: impl Fn(&'a R) -> (&'a PublicKey, J),
    run: impl Fn((KeyKind, Backend), &[J]) -> Results<T>,
) -> Vec<Result<T, Error>> {
    let classed = |request| {
        let (key, job): (&PublicKey, J) = job(request);
        ((key.kind(), key.backend()), job)
    };
    if let [request] = requests {
        let (class, job) = classed(request);
        return run(class, &[job]).iter_mut().map(remade).collect();
    }
    let mut results = Vec::from_iter(requests.iter().map(|_| Err(Error::Fault)));
    let mut jobs = Vec::from_iter(requests.iter().map(classed).enumerate());
    while let Some(&(_, (wanted, _))) = jobs.first() {
        let alike = jobs.extract_if(.., |(_, (class, _))| *class == wanted);
        let (places, alike): (Vec<_>, Vec<_>) = alike.map(|(place, (_, job))| (place, job)).unzip();
        for (places, alike) in places
            .chunks(MOST_TOGETHER)
            .zip(alike.chunks(MOST_TOGETHER))
        {
            for (&place, result) in places.iter().zip(&mut *run(wanted, alike)) {
                results[place] = remade(result);
            }
        }
    }
    results
}

/// A move would bring along the room that a result leaves unused, and in it a few bytes of the stack as it
/// was before it was cleared. All errors but these two are made before any work on a secret.
fn remade<T: Default>(result: &mut Result<T, Error>) -> Result<T, Error> {
    static LATE: [Error; 2] = [Error::ZeroSharedSecret, Error::Fault];
    match result {
        Ok(value) => Ok(core::mem::take(value)),
        Err(error) => {
            let mut late = core::hint::black_box(&LATE).iter();
            Err(*late.find(|&late| late == error).unwrap_or(error))
        }
    }
}
