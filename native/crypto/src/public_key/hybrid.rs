//! X25519MLKEM768, as TLS has it. Each key, ciphertext and secret is ML-KEM-768's and then X25519's.

use alloc::vec::Vec;

use super::algorithm::{
    AnyPublic, Decapsulation, Encapsulated, PrivateHalf, PublicHalf, Results, Secret, with_valid,
};
use super::curve25519::x25519;
use super::error::check_len;
use super::lattice::ml_kem::{self, Kem, Parameters};
use super::{Error, KeyKind};
use crate::Backend;
use crate::wipe::{CollectWiped, WipedVec};

const SIZES: Parameters = Parameters::of(KeyKind::MlKem768);
const SHARE: usize = 32;

#[derive(Clone, PartialEq)]
pub(super) struct Public(pub(super) ml_kem::Public, pub(super) x25519::Public);

#[derive(Clone)]
pub(super) struct Private(pub(super) ml_kem::Private, pub(super) x25519::Private);

/// The lattice's backend that goes with the curve's.
fn for_lattice(backend: Backend) -> Backend {
    if backend == Backend::Ifma {
        Backend::Avx512
    } else {
        backend
    }
}

fn for_curve(backend: Backend) -> Backend {
    match backend {
        Backend::Avx512 if Backend::Ifma.is_available() => Backend::Ifma,
        Backend::Avx512 => Backend::Avx2,
        _ => backend,
    }
}

/// All but the last 32 bytes, and those.
fn halves(bytes: &[u8]) -> (&[u8], &[u8; SHARE]) {
    bytes.split_last_chunk().expect("its length was checked")
}

pub(super) fn derive(backend: Backend, seeds: &[&[u8; 96]]) -> WipedVec<Private> {
    let for_kem = Vec::from_iter(seeds.iter().flat_map(|seed| seed.first_chunk()));
    let mut kems = Kem::new(SIZES, for_lattice(backend)).derive(&for_kem);
    let curves = x25519::derive(
        backend,
        &Vec::from_iter(seeds.iter().map(|&seed| halves(seed).1)),
    );
    kems.drain()
        .zip(curves.iter())
        .map(|(kem, curve)| Private(kem, curve.clone()))
        .wiped()
}

impl Public {
    pub(super) fn new(backend: Backend, encoded: &[u8]) -> Result<Self, Error> {
        check_len("public key", encoded, SIZES.public_len() + SHARE)?;
        let (kem, share) = halves(encoded);
        Ok(Self(
            ml_kem::Public::new(SIZES, for_lattice(backend), kem)?,
            x25519::Public(*share),
        ))
    }
}

impl PublicHalf for Public {
    fn kind(&self) -> KeyKind {
        KeyKind::X25519MlKem768
    }

    fn bits(&self) -> usize {
        self.0.bits() + 8 * SHARE
    }

    fn value(&self) -> Vec<u8> {
        [&self.0.encoded[..], &self.1.0].concat()
    }

    fn set_backend(&mut self, backend: Backend) {
        self.0.set_backend(for_lattice(backend));
    }

    fn encapsulate_together(&self, keys: &[&AnyPublic], seeds: &[u8]) -> Results<Encapsulated> {
        let backend = for_curve(self.0.backend);
        let seeds = seeds.as_chunks::<SHARE>().0.as_chunks().0;
        let keys = || keys.iter().map(|key| key.alike::<Self>());
        let jobs = Vec::from_iter(
            keys()
                .zip(seeds)
                .map(|(key, [message, _])| (&key.0, message)),
        );
        let mut sealed = self.0.kem().encapsulate(&jobs);
        let ours = x25519::derive(
            backend,
            &Vec::from_iter(seeds.iter().map(|[_, secret]| secret)),
        );
        let agreed = x25519::agree(
            backend,
            &Vec::from_iter(ours.iter().zip(keys().map(|key| &key.1))),
        );
        let results = sealed.drain().zip(&*ours).zip(&*agreed).map(
            |(((ciphertext, shared), ours), agreed)| {
                let ciphertext = Secret::new(ciphertext);
                let shared = zeroize::Zeroizing::new(shared);
                let secret = [&shared[..], agreed.as_ref().map_err(|&error| error)?].concat();
                Ok(([&ciphertext[..], &ours.public.0].concat(), secret.into()))
            },
        );
        results.wiped()
    }
}

impl PrivateHalf for Private {
    fn kind(&self) -> KeyKind {
        KeyKind::X25519MlKem768
    }

    fn public(&self) -> AnyPublic {
        Public(self.0.public.clone(), self.1.public.clone()).into()
    }

    fn set_backend(&mut self, backend: Backend) {
        self.0.set_backend(for_lattice(backend));
    }

    fn secret(&self) -> Option<Secret> {
        Some([&self.0.secret()?[..], &self.1.secret].concat().into())
    }

    fn expanded(&self) -> Option<Secret> {
        Some([&self.0.expanded()?[..], &self.1.secret].concat().into())
    }

    fn decapsulate_together(&self, jobs: &[Decapsulation<'_>]) -> Results<Secret> {
        let checked = jobs.iter().map(|&(key, ciphertext)| {
            check_len("ciphertext", ciphertext, SIZES.ciphertext_len() + SHARE)?;
            let (ciphertext, share) = halves(ciphertext);
            Ok((key.alike::<Self>(), ciphertext, x25519::Public(*share)))
        });
        with_valid(checked, |jobs| {
            let shared = self
                .0
                .public
                .kem()
                .decapsulate(&Vec::from_iter(jobs.iter().map(|job| (&job.0.0, job.1))));
            let pairs = Vec::from_iter(jobs.iter().map(|job| (&job.0.1, &job.2)));
            let agreed = x25519::agree(for_curve(self.0.public.backend), &pairs);
            let secrets = shared.iter().zip(&*agreed).map(|(shared, agreed)| {
                Ok([&shared[..], agreed.as_ref().map_err(|&error| error)?]
                    .concat()
                    .into())
            });
            secrets.wiped()
        })
    }
}
