//! The prime curves and the lattices. A lattice's sampling shows its public key, and ML-DSA's signing shows
//! its failed attempts, so neither can be compared between secrets step by step or in time.

use std::hint::black_box;

use cyclesmith_crypto::public_key::{
    self, KeyGenerator, KeyKind, PrivateKey, Scheme, SignRequest, Zeroizing,
};
use cyclesmith_crypto::{Backend, hazmat, internals};

use super::{Compared, List};
use crate::residue::watched;
use crate::secrets::Secrets;

/// One job has a kernel of its own, and three are enough to use the lanes.
const BATCHES: [usize; 2] = [1, 3];

fn is_lattice(kind: KeyKind) -> bool {
    !matches!(
        kind,
        KeyKind::X25519 | KeyKind::Ed25519 | KeyKind::P256 | KeyKind::P384
    )
}

/// The portable code takes many millions of steps, and Valgrind runs it.
fn stepped_if_fast(backend: Backend) -> Compared {
    match backend {
        Backend::Scalar => Compared::Time,
        _ => Compared::StepsAndTime,
    }
}

fn key_from(backend: Backend, kind: KeyKind, secret: &[u8]) -> PrivateKey {
    let generator = KeyGenerator::with_backend(kind, backend).unwrap();
    watched(|| generator.private_key(secret)).unwrap()
}

fn secret_for(kind: KeyKind, secrets: &mut Secrets) -> Zeroizing<Vec<u8>> {
    secrets.bytes(kind.secret_len().expect("it is made from a secret"))
}

/// The same key in every run.
fn known_key(backend: Backend, kind: KeyKind) -> PrivateKey {
    key_from(backend, kind, &[7; 96][..kind.secret_len().unwrap_or(0)])
}

fn add<W: FnMut() + 'static>(
    list: &mut List,
    name: &str,
    kind: KeyKind,
    prepare: impl Fn(Backend, &mut Secrets) -> W + Copy + 'static,
) {
    list.add(name, kind.backends(), true, stepped_if_fast, prepare);
}

pub(super) fn generation(list: &mut List, name: &str, kind: KeyKind) {
    let prepare = move |backend, secrets: &mut Secrets| {
        let secret = secret_for(kind, secrets);
        move || drop(black_box(key_from(backend, kind, &secret)))
    };
    let compared = if is_lattice(kind) {
        |_| Compared::Neither
    } else {
        stepped_if_fast
    };
    list.add(name, kind.backends(), true, compared, prepare);
    list.stack_alone(
        &format!("{name} batch"),
        kind.backends(),
        move |backend, _| {
            let generator = KeyGenerator::with_backend(kind, backend).unwrap();
            watched(|| generator.generate(12)).unwrap();
        },
    );
}

fn signatures(
    backend: Backend,
    kind: KeyKind,
    scheme: Scheme,
    secrets: &mut Secrets,
) -> impl FnMut() + use<> {
    let key = key_from(backend, kind, &secret_for(kind, secrets));
    move || {
        // With twelve, each has a lane to itself and their nonces are hashed together.
        let has_lanes = !is_lattice(kind) && matches!(backend, Backend::Ifma | Backend::Scalar);
        for count in if has_lanes { [1, 12] } else { BATCHES } {
            let requests = [SignRequest::for_message(&key, scheme, b"message"); 12];
            for signature in watched(|| public_key::sign_batch(&requests[..count])) {
                black_box(Zeroizing::new(signature.unwrap()));
            }
        }
    }
}

/// A nonce is discarded once in `2^32` signatures at most.
pub(super) fn signing(list: &mut List, name: &str, kind: KeyKind, scheme: Scheme) {
    add(list, name, kind, move |backend, secrets| {
        signatures(backend, kind, scheme, secrets)
    });
}

/// What an attempt does with its secrets is compared apart from the signing.
pub(super) fn ml_dsa(list: &mut List, name: &str, kind: KeyKind) {
    let whole =
        move |backend, secrets: &mut Secrets| signatures(backend, kind, Scheme::MlDsa, secrets);
    list.add(name, kind.backends(), true, |_| Compared::Neither, whole);
    add(
        list,
        &format!("{name} attempt"),
        kind,
        move |backend, secrets| {
            let secret = secrets.bytes(640);
            move || internals::ml_dsa_arithmetic(kind, backend, &secret)
        },
    );
}

pub(super) fn agreement(list: &mut List, name: &str, kind: KeyKind) {
    add(list, name, kind, move |backend, secrets| {
        let key = key_from(backend, kind, &secret_for(kind, secrets));
        let peer = known_key(backend, kind);
        move || {
            for count in BATCHES {
                let pairs = [(&key, peer.public_key()); 3];
                watched(|| public_key::agree_batch(&pairs[..count]))
                    .into_iter()
                    .for_each(|secret| drop(black_box(secret.unwrap())));
            }
        }
    });
}

pub(super) fn encapsulation(list: &mut List, name: &str, kind: KeyKind) {
    add(list, name, kind, move |backend, secrets| {
        let key = known_key(backend, kind);
        let is_hybrid = kind == KeyKind::X25519MlKem768;
        let seed = secrets.bytes(if is_hybrid { 64 } else { 32 });
        move || {
            let (ciphertext, secret) =
                watched(|| hazmat::encapsulate_with_seed(key.public_key(), &seed)).unwrap();
            black_box((Zeroizing::new(ciphertext), secret));
        }
    });
}

/// The fixed secret gets a true ciphertext, and the others a changed one.
pub(super) fn decapsulation(list: &mut List, name: &str, kind: KeyKind) {
    add(list, name, kind, move |backend, secrets| {
        let key = key_from(backend, kind, &secret_for(kind, secrets));
        let mut ciphertext = Zeroizing::new(key.public_key().encapsulate().unwrap().0);
        ciphertext[0] ^= u8::from(!matches!(secrets, Secrets::Fixed));
        move || {
            for count in BATCHES {
                let jobs = [(&key, &ciphertext[..]); 3];
                watched(|| public_key::decapsulate_batch(&jobs[..count]))
                    .into_iter()
                    .for_each(|secret| drop(black_box(secret.unwrap())));
            }
        }
    });
}
