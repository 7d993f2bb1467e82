//! X25519 keys.

use alloc::vec::Vec;

use super::edwards::base_multiples;
use super::ladder::{self, Job};
use super::{Bytes, Coordinate, bytes, clamped, without_top_bit};
use crate::Backend;
use crate::public_key::algorithm::{
    Agreement, AnyPublic, PrivateHalf, PublicHalf, Results, Secret,
};
use crate::public_key::field::invert_all;
use crate::public_key::{Error, KeyKind};
use crate::verdict::publish;
use crate::wipe::{CollectWiped, WipedVec};

/// Any 32 bytes are a key.
#[derive(Clone, PartialEq)]
pub(crate) struct Public(pub(crate) Bytes);

#[derive(Clone)]
pub(crate) struct Private {
    pub(crate) secret: Bytes,
    pub(crate) public: Public,
    backend: Backend,
}

/// The bytes of each `X / Z`.
fn quotients(fractions: &[[Coordinate; 2]]) -> WipedVec<Bytes> {
    let mut inverses = fractions.iter().map(|&[_, z]| z).wiped();
    invert_all(&mut inverses);
    let pairs = fractions.iter().zip(inverses.iter());
    pairs
        .map(|(&[x, _], &inverse)| bytes((x * inverse).words()))
        .wiped()
}

/// The Edwards form has a table for the base point, which is quicker than a ladder.
pub(crate) fn derive(backend: Backend, secrets: &[&Bytes]) -> WipedVec<Private> {
    let points = base_multiples(
        backend,
        &secrets.iter().map(|secret| clamped(secret)).wiped(),
    );
    let fractions = (points.iter().map(|point| point.0))
        .map(|[_, y, _, z]| [z + y, z - y])
        .wiped();
    let publics = quotients(&fractions);
    secrets
        .iter()
        .zip(publics.iter())
        .map(|(&&secret, &public)| Private {
            secret,
            public: Public(publish(public)),
            backend,
        })
        .wiped()
}

/// The secret that each of our keys shares with a peer's.
pub(crate) fn agree(
    backend: Backend,
    pairs: &[(&Private, &Public)],
) -> WipedVec<Result<Bytes, Error>> {
    let jobs = pairs
        .iter()
        .map(|(ours, theirs)| Job {
            scalar: clamped(&ours.secret),
            u: Coordinate::new(without_top_bit(&theirs.0)),
        })
        .wiped();
    let mut fractions = WipedVec::filled([Coordinate::ZERO; 2], jobs.len());
    ladder::run(backend, &jobs, &mut fractions);
    quotients(&fractions)
        .iter()
        .map(|shared| {
            match publish(core::hint::black_box(shared.iter().fold(0, |all, byte| all | byte)) == 0)
            {
                true => Err(Error::ZeroSharedSecret),
                false => Ok(*shared),
            }
        })
        .wiped()
}

impl PublicHalf for Public {
    fn kind(&self) -> KeyKind {
        KeyKind::X25519
    }

    fn bits(&self) -> usize {
        255
    }

    fn value(&self) -> Vec<u8> {
        self.0.into()
    }

    fn set_backend(&mut self, _: Backend) {}
}

impl PrivateHalf for Private {
    fn kind(&self) -> KeyKind {
        KeyKind::X25519
    }

    fn public(&self) -> AnyPublic {
        self.public.clone().into()
    }

    fn set_backend(&mut self, backend: Backend) {
        self.backend = backend;
    }

    fn secret(&self) -> Option<Secret> {
        Some(self.secret.to_vec().into())
    }

    fn agree_together(&self, jobs: &[Agreement<'_>]) -> Results<Secret> {
        let pairs = Vec::from_iter(jobs.iter().map(|job| (job.0.alike(), job.1.alike())));
        let shared = agree(self.backend, &pairs);
        shared
            .iter()
            .map(|shared| shared.map(|bytes| bytes.to_vec().into()))
            .wiped()
    }
}
