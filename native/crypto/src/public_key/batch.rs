//! Many signatures at once.

use alloc::vec::Vec;

use super::integer::{lanes_of, powers_together};
use super::rsa::{self, Blinded};
use super::{Error, PrivateKey, Scheme, random, with_secrets};

/// One signature for [`sign_batch`] to make.
///
/// [`sign_batch`] has an example.
#[derive(Clone, Copy, Debug)]
pub struct SignRequest<'a> {
    key: &'a PrivateKey,
    scheme: Scheme,
    digest: &'a [u8],
}

impl<'a> SignRequest<'a> {
    /// The arguments of [`PrivateKey::sign_digest`].
    pub fn new(key: &'a PrivateKey, scheme: Scheme, digest: &'a [u8]) -> Self {
        Self {
            key,
            scheme,
            digest,
        }
    }

    fn alone(&self) -> Result<Vec<u8>, Error> {
        self.key.sign_digest(self.scheme, self.digest)
    }

    fn blind(&self, key: rsa::Private<'a>) -> Result<Blinded<'a>, Error> {
        self.scheme.check(self.key.public.kind(), self.digest)?;
        let padded = rsa::signature::pad(key.public, self.scheme, self.digest, random::fill)?;
        key.blind(&padded)
    }
}

/// What [`PrivateKey::sign_digest`] gives for each request, in order. Keys and schemes may differ.
/// RSA signatures of one size are made two at a time with AVX2 and four with AVX-512, which is faster.
///
/// ```
/// use cyclesmith_crypto::Hash;
/// use cyclesmith_crypto::public_key::{PrivateKey, Scheme, SignRequest, sign_batch};
///
/// let (key, scheme) = (PrivateKey::generate_rsa(2048)?, Scheme::Pkcs1v15(Hash::Sha256));
/// let digests = [b"one", b"two"].map(|message| Hash::Sha256.digest(message));
/// let requests = digests.each_ref().map(|digest| SignRequest::new(&key, scheme, digest));
/// assert_eq!(sign_batch(&requests)[1], key.sign(scheme, b"two"));
/// # Ok::<(), cyclesmith_crypto::public_key::Error>(())
/// ```
pub fn sign_batch(requests: &[SignRequest<'_>]) -> Vec<Result<Vec<u8>, Error>> {
    with_secrets(|| {
        let mut results = alloc::vec![Err(Error::Fault); requests.len()];
        let mut waiting: Vec<(usize, Blinded<'_>)> = Vec::new();
        for (index, request) in requests.iter().enumerate() {
            let Ok(key) = request.key.as_rsa("") else {
                results[index] = request.alone();
                continue;
            };
            match request.blind(key) {
                Ok(blinded) => {
                    let class = blinded.class();
                    waiting.push((index, blinded));
                    let alike = |(_, other): &(usize, Blinded<'_>)| other.class() == class;
                    if 2 * waiting.iter().filter(|entry| alike(entry)).count() >= lanes_of(class.0)
                    {
                        let group = waiting.extract_if(.., |entry| alike(entry));
                        finish_together(&group.collect::<Vec<_>>(), &mut results);
                    }
                }
                Err(error) => results[index] = Err(error),
            }
        }
        while let Some(class) = waiting.first().map(|(_, blinded)| blinded.class()) {
            let group = waiting.extract_if(.., |(_, other)| other.class() == class);
            finish_together(&group.collect::<Vec<_>>(), &mut results);
        }
        results
    })
}

/// Finishes operations of one class, each with its place in `results`.
fn finish_together(group: &[(usize, Blinded<'_>)], results: &mut [Result<Vec<u8>, Error>]) {
    let (backend, _) = group[0].1.class();
    // Half-empty lanes are slower than the kernel for one.
    if 4 * group.len() <= lanes_of(backend) {
        for (index, blinded) in group {
            results[*index] = blinded.finish_alone();
        }
        return;
    }
    let powers = group.iter().flat_map(|(_, blinded)| blinded.powers());
    let halves = powers_together(backend, &powers.collect::<Vec<_>>());
    for ((index, blinded), halves) in group.iter().zip(halves.chunks(2)) {
        results[*index] = blinded.finish(&halves[0], &halves[1]);
    }
}
