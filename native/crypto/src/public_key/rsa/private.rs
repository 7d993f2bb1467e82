//! RSA's private operation: blind, exponentiate modulo each prime, recombine, check.
//!
//! The blinding needs no inverse and keeps no state. For a fresh random `r`, let `u = c r^(e-1)`.
//! Then `(u r)^(d-1) = c^(d-1) r^(1-e)`, and that times `u` is `c^d`.

use alloc::vec::Vec;

use super::{Public, signature};
use crate::Backend;
use crate::public_key::algorithm::{AnyPublic, PrivateHalf, PublicHalf, Results, Signing};
use crate::public_key::error::require;
use crate::public_key::integer::{
    Limbs, Modulus, Power, add_if, equal, powers_together, product, reveal,
};
use crate::public_key::scheme::Signed;
use crate::public_key::{Error, KeyKind, Scheme, random};
use crate::wipe::CollectWiped;

#[derive(Clone)]
pub(crate) struct Prime {
    pub(crate) modulus: Modulus,
    /// `d mod (prime - 1)`, less one for the blinding's sake.
    pub(super) exponent: Limbs,
}

#[cfg(feature = "key-formats")]
impl Prime {
    /// `d mod (prime - 1)`.
    pub(crate) fn crt_exponent(&self) -> Limbs {
        let mut exponent = self.exponent.clone();
        add_if(!0, &mut exponent, &[1]);
        exponent
    }
}

#[derive(Clone)]
pub(crate) struct Private {
    pub(crate) public: Public,
    /// Kept only to be written out.
    #[cfg(feature = "key-formats")]
    pub(crate) d: Limbs,
    /// `p` and `q`.
    pub(crate) primes: [Prime; 2],
    /// `1 / q mod p`.
    pub(crate) q_inverse: Limbs,
    pub(super) backend: Backend,
    /// Whether the caller chose the backend.
    pub(super) pinned: bool,
}

impl PrivateHalf for Private {
    fn kind(&self) -> KeyKind {
        KeyKind::Rsa
    }

    fn public(&self) -> AnyPublic {
        self.public.clone().into()
    }

    fn set_backend(&mut self, backend: Backend) {
        self.public.set_backend(backend);
        (self.backend, self.pinned) = (backend, true);
        for prime in &mut self.primes {
            prime.modulus = Modulus::new(prime.modulus.value(), backend);
        }
    }

    fn sign(&self, scheme: Scheme, signed: Signed<'_>) -> Result<Vec<u8>, Error> {
        self.begin_signing(scheme, signed)?.finish_alone()
    }

    fn sign_together(&self, jobs: &[Signing<'_>]) -> Results<Vec<u8>> {
        match jobs {
            [job] => core::iter::once(self.sign(job.scheme, job.signed)).wiped(),
            _ => super::batch::sign(jobs),
        }
    }

    fn sign_with_nonce(
        &self,
        scheme: Scheme,
        signed: Signed<'_>,
        salt: &[u8],
    ) -> Result<Vec<u8>, Error> {
        let digest = scheme.digest(self.kind(), signed)?;
        self.apply(&signature::pad(&self.public, scheme, &digest, Some(salt))?)
    }
}

impl Private {
    /// The backend for this key's work in a batch. Unless the caller chose, vector lanes beat `adx`.
    fn batch_backend(&self) -> Backend {
        match self.backend {
            Backend::Adx if !self.pinned && Backend::Avx2.is_available() => Backend::Avx2,
            backend => backend,
        }
    }

    pub(in crate::public_key) fn begin_signing(
        &self,
        scheme: Scheme,
        signed: Signed<'_>,
    ) -> Result<Blinded<'_>, Error> {
        let digest = scheme.digest(self.kind(), signed)?;
        self.blind(&signature::pad(&self.public, scheme, &digest, None)?)
    }

    /// `residue ^ d`, as bytes.
    pub(crate) fn apply(&self, residue: &[u64]) -> Result<Vec<u8>, Error> {
        self.blind(residue)?.finish_alone()
    }

    fn blind(&self, residue: &[u64]) -> Result<Blinded<'_>, Error> {
        let Public { n, e } = &self.public;
        let r = random::bits(n.bits() - 1)?;
        let unblinder = n.times_power(residue, &r, e - 1);
        Ok(Blinded {
            key: self,
            input: Limbs::resized(residue, n.len()),
            base: n.multiply(&unblinder, &r),
            unblinder,
        })
    }
}

/// A private operation that awaits its two exponentiations.
pub(crate) struct Blinded<'a> {
    key: &'a Private,
    input: Limbs,
    base: Limbs,
    unblinder: Limbs,
}

impl Blinded<'_> {
    pub(crate) fn powers(&self) -> [Power<'_>; 2] {
        self.key.primes.each_ref().map(|prime| Power {
            modulus: &prime.modulus,
            base: &self.base,
            exponent: &prime.exponent,
        })
    }

    /// Equal for operations that can share a vector: the backend, and a measure of their time.
    pub(crate) fn class(&self) -> (Backend, usize) {
        let bits = Power::longest(&self.powers());
        (self.key.batch_backend(), (bits + 32) / 64)
    }

    pub(crate) fn finish_alone(&self) -> Result<Vec<u8>, Error> {
        let halves = powers_together(self.key.backend, &self.powers());
        self.finish(&halves[0], &halves[1])
    }

    /// Takes the results of [`Blinded::powers`]. A result that is right modulo one prime alone would
    /// give that prime away, so it is checked first.
    pub(crate) fn finish(&self, modulo_p: &[u64], modulo_q: &[u64]) -> Result<Vec<u8>, Error> {
        let Private {
            public,
            primes,
            q_inverse,
            ..
        } = self.key;
        let [p, q] = primes.each_ref().map(|prime| &prime.modulus);
        let gap = p.subtract(modulo_p, &p.reduce(modulo_q));
        let mut joined = product(&p.multiply(&gap, q_inverse), q.value());
        add_if(!0, &mut joined, modulo_q);
        let result = public.n.multiply(&joined, &self.unblinder);
        let is_right = equal(&public.raise(&result), &self.input);
        require(reveal(is_right), Error::Fault)?;
        Ok(public.n.encode(&result))
    }
}

#[cfg(test)]
mod tests {
    use crate::Hash;
    use crate::public_key::algorithm::AnyPrivate;
    use crate::public_key::{Error, PrivateKey, Scheme, SignRequest, sign_batch};

    #[test]
    fn a_wrong_half_is_withheld() {
        let sound = PrivateKey::generate_rsa(2048).unwrap();
        let mut faulty = sound.clone();
        let AnyPrivate::Rsa(key) = &mut faulty.inner else {
            unreachable!()
        };
        key.primes[1].exponent[3] ^= 1;
        let scheme = Scheme::Pkcs1v15(Hash::Sha256);
        assert_eq!(faulty.sign(scheme, b""), Err(Error::Fault));
        let requests = [&faulty, &sound].map(|key| SignRequest::new(key, scheme, &[0; 32]));
        let expected = [Err(Error::Fault), sound.sign_digest(scheme, &[0; 32])];
        assert_eq!(sign_batch(&requests), expected);
    }
}
