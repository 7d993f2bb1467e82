//! ML-KEM's keys, and the checks of FIPS 203, section 7.

use alloc::vec::Vec;

use super::kernels::{Polynomial, ZERO};
use super::{Kem, Parameters, Seed};
use crate::hash::sponge_lanes::run;
use crate::public_key::algorithm::{
    AnyPublic, Decapsulation, Encapsulated, PrivateHalf, PublicHalf, Results, Secret, with_valid,
};
use crate::public_key::error::{check_len, require};
use crate::public_key::{Error, KeyKind};
use crate::verdict::{are_equal, publish_all};
use crate::wipe::{CollectWiped, WipedVec};
use crate::{Backend, Hash};

/// Only its bytes are kept, since most are used once.
#[derive(Clone)]
pub(crate) struct Public {
    pub(super) sizes: Parameters,
    pub(crate) backend: Backend,
    pub(crate) encoded: WipedVec<u8>,
}

#[derive(Clone)]
pub(crate) struct Private {
    /// `d`, unless the key came in expanded form alone.
    pub(super) seed: Option<Seed>,
    /// `z`.
    pub(super) rejection: Seed,
    /// Of the public key.
    pub(super) hash: Seed,
    /// The public rows, and then the secret vector.
    pub(super) polynomials: WipedVec<Polynomial>,
    pub(crate) public: Public,
}

impl Public {
    pub(crate) fn new(sizes: Parameters, backend: Backend, encoded: &[u8]) -> Result<Self, Error> {
        check_len("public key", encoded, sizes.public_len())?;
        let is_reduced = Kem::new(sizes, backend).is_reduced(encoded, &mut [ZERO; 4]);
        require(
            is_reduced,
            Error::InconsistentKey(
                "it fails the modulus check, since a coefficient is not under 3329",
            ),
        )?;
        Ok(Self {
            sizes,
            backend,
            encoded: WipedVec::copied(encoded),
        })
    }

    pub(super) fn rho(&self) -> &[u8] {
        &self.encoded[self.sizes.vector_len()..]
    }

    pub(crate) fn kem(&self) -> Kem {
        Kem::new(self.sizes, self.backend)
    }
}

impl Private {
    /// From the decapsulation key of FIPS 203.
    pub(crate) fn from_expanded(
        sizes: Parameters,
        backend: Backend,
        expanded: &[u8],
    ) -> Result<Self, Error> {
        check_len("private key", expanded, sizes.expanded_len())?;
        let (secret, rest) = expanded.split_at(sizes.vector_len());
        let mut open = rest[..sizes.public_len() + 32].to_vec();
        let rejection = rest.last_chunk();
        publish_all(&mut open);
        let (encoded, hash) = open.split_last_chunk().expect("its length was checked");
        let public = Public::new(sizes, backend, encoded)?;
        let inconsistent = Error::InconsistentKey;
        require(
            *Hash::Sha3_256.digest(encoded) == *hash,
            inconsistent("it fails the hash check of its public key"),
        )?;

        let kem = public.kem();
        let mut polynomials = WipedVec::filled(ZERO, sizes.rows_len() + sizes.rank);
        let (mut streams, rho) = (kem.streams(1, sizes.rank), public.rho());
        let sampling = kem.matrix_jobs([rho].into_iter(), kem.all_columns(), &mut streams);
        run(backend, sampling);
        kem.sample_matrix(rho, kem.all_columns(), &streams, 0, &mut polynomials);
        kem.decode_vector(encoded, &mut polynomials[sizes.rank.pow(2)..]);
        let is_reduced = kem.is_reduced(secret, &mut polynomials[sizes.rows_len()..]);
        require(
            is_reduced,
            inconsistent("a coefficient of its secret is not under 3329"),
        )?;

        let rejection = *rejection.expect("its length was checked");
        let key = Self {
            seed: None,
            rejection,
            hash: *hash,
            polynomials,
            public,
        };
        let (ciphertext, shared) = &kem.encapsulate(&[(&key.public, hash)])[0];
        let is_a_pair = are_equal(&kem.decapsulate(&[(&key, ciphertext)])[0], shared);
        require(is_a_pair, inconsistent("its public half is another key's")).map(|()| key)
    }
}

impl PartialEq for Public {
    fn eq(&self, other: &Self) -> bool {
        self.encoded == other.encoded
    }
}

impl PublicHalf for Public {
    fn kind(&self) -> KeyKind {
        self.sizes.kind
    }

    fn bits(&self) -> usize {
        8 * self.encoded.len()
    }

    fn value(&self) -> Vec<u8> {
        self.encoded.to_vec()
    }

    fn set_backend(&mut self, backend: Backend) {
        self.backend = backend;
    }

    fn encapsulate_together(&self, keys: &[&AnyPublic], seeds: &[u8]) -> Results<Encapsulated> {
        let jobs = Vec::from_iter(keys.iter().map(|key| key.alike()).zip(seeds.as_chunks().0));
        let mut results = self.kem().encapsulate(&jobs);
        let result = |(ciphertext, shared): &mut (Vec<u8>, Seed)| {
            Ok((core::mem::take(ciphertext), shared.to_vec().into()))
        };
        results.iter_mut().map(result).wiped()
    }
}

impl PrivateHalf for Private {
    fn kind(&self) -> KeyKind {
        self.public.kind()
    }

    fn public(&self) -> AnyPublic {
        self.public.clone().into()
    }

    fn set_backend(&mut self, backend: Backend) {
        self.public.backend = backend;
    }

    fn secret(&self) -> Option<Secret> {
        self.seed
            .as_ref()
            .map(|seed| [&seed[..], &self.rejection].concat().into())
    }

    fn expanded(&self) -> Option<Secret> {
        let sizes = self.public.sizes;
        let mut secret = WipedVec::filled(0, self.public.sizes.vector_len());
        self.public
            .kem()
            .encode_vector(&self.polynomials[sizes.rows_len()..], &mut secret);
        Some(
            [
                &secret[..],
                &self.public.encoded,
                &self.hash,
                &self.rejection,
            ]
            .concat()
            .into(),
        )
    }

    fn decapsulate_together(&self, jobs: &[Decapsulation<'_>]) -> Results<Secret> {
        let len = self.public.sizes.ciphertext_len();
        let checked = jobs.iter().map(|&(key, ciphertext)| {
            check_len("ciphertext", ciphertext, len).map(|()| (key.alike(), ciphertext))
        });
        with_valid(checked, |jobs| {
            let shared = self.public.kem().decapsulate(jobs);
            shared
                .iter()
                .map(|shared| Ok(shared.to_vec().into()))
                .wiped()
        })
    }
}
