//! Many signatures at once.

use alloc::vec::Vec;

use super::algorithm::AnyPrivate;
use super::integer::{lanes_of, powers_together};
use super::rsa::Blinded;
use super::scheme::Signed;
use super::{Error, PrivateKey, Scheme, with_secrets};

/// One signature for [`sign_batch`] to make.
///
/// [`sign_batch`] has an example.
#[derive(Clone, Copy, Debug)]
pub struct SignRequest<'a> {
    key: &'a PrivateKey,
    scheme: Scheme,
    signed: Signed<'a>,
}

impl<'a> SignRequest<'a> {
    /// The arguments of [`PrivateKey::sign_digest`].
    pub fn new(key: &'a PrivateKey, scheme: Scheme, digest: &'a [u8]) -> Self {
        let signed = Signed::Digest(digest);
        Self {
            key,
            scheme,
            signed,
        }
    }

    /// The arguments of [`PrivateKey::sign`].
    pub fn for_message(key: &'a PrivateKey, scheme: Scheme, message: &'a [u8]) -> Self {
        let signed = Signed::Message(message);
        Self {
            key,
            scheme,
            signed,
        }
    }
}

/// The signature that each request would get alone, in order. Keys and schemes may differ.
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
        for (
            index,
            &SignRequest {
                key,
                scheme,
                signed,
            },
        ) in requests.iter().enumerate()
        {
            let AnyPrivate::Rsa(key) = &key.inner else {
                results[index] = key.inner.get().sign(scheme, signed);
                continue;
            };
            match key.begin_signing(scheme, signed) {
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
