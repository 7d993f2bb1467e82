//! Many signatures at once.

use alloc::vec::Vec;

use super::integer::powers_in_lanes;
use super::rsa::{self, Blinded};
use super::{Error, PrivateKey, Scheme, random};

/// One signature for [`sign_batch`] to make.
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
/// With AVX2, RSA signatures of one size are made in pairs, which is faster.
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
    let mut results = alloc::vec![Err(Error::Fault); requests.len()];
    // The requests that still lack a partner, at most one of each size.
    let mut waiting: Vec<(usize, Blinded<'_>)> = Vec::new();
    for (index, request) in requests.iter().enumerate() {
        let key = request.key.as_rsa("").ok();
        let Some(key) = key.filter(|key| key.factors.pairs_up()) else {
            results[index] = request.alone();
            continue;
        };
        let second = match request.blind(key) {
            Ok(blinded) => blinded,
            Err(error) => {
                results[index] = Err(error);
                continue;
            }
        };
        let is_partner = |(_, first): &(_, Blinded<'_>)| first.size_class() == second.size_class();
        let Some(partner) = waiting.iter().position(is_partner) else {
            waiting.push((index, second));
            continue;
        };
        let (earlier, first) = waiting.swap_remove(partner);
        let halves = powers_in_lanes([first.powers(), second.powers()].as_flattened());
        results[earlier] = first.finish(&halves[0], &halves[1]);
        results[index] = second.finish(&halves[2], &halves[3]);
    }
    for (index, blinded) in waiting {
        results[index] = blinded.finish_alone();
    }
    results
}
