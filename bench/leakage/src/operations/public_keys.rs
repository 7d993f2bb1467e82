//! The registry's private-key operations.

use std::hint::black_box;

use cyclesmith_crypto::public_key::{PrivateKey, Scheme, SignRequest, Zeroizing, sign_batch};
use cyclesmith_crypto::{Backend, Hash, hazmat};
use cyclesmith_registry::{Agreement, Encryption, KeyPairs, Signature, Suite, Task};

use super::{Compared, List, current};
use crate::residue::watched;
use crate::secrets::Secrets;

const DIGEST: &[u8] = &[7; 32];

type Pairs = &'static dyn KeyPairs;

pub(super) fn add(list: &mut List, algorithm: &str, suite: &'static Suite) {
    let pairs = &*suite.keys;
    let is_current = pairs.kind().secret_len().is_some();
    for &(operation, task) in suite.tasks {
        let name = format!("{algorithm} {operation}");
        match task {
            Task::Sign(signature) if is_current && signature.raw_scheme() == Scheme::MlDsa => {
                current::ml_dsa(list, &name, pairs.kind())
            }
            Task::Sign(signature) if is_current => {
                current::signing(list, &name, pairs.kind(), signature.raw_scheme());
                if signature.has_nonce() {
                    given_nonce(list, &format!("{algorithm} nonce"), pairs, signature);
                }
            }
            Task::Agree(_) if is_current => current::agreement(list, &name, pairs.kind()),
            Task::Generate => current::generation(list, &name, pairs.kind()),
            Task::Encapsulate => current::encapsulation(list, &name, pairs.kind()),
            Task::Decapsulate => current::decapsulation(list, &name, pairs.kind()),
            Task::Sign(signature) if signature.has_nonce() => {
                signing(list, &name, pairs, signature, |_| Compared::Neither);
                given_nonce(list, &format!("{algorithm} nonce"), pairs, signature);
            }
            Task::Sign(signature) if signature.is_deterministic() => {
                signing(list, &name, pairs, signature, |_| Compared::Time);
                batch(list, &format!("{algorithm} batch"), pairs, signature);
            }
            Task::Sign(signature) => salted(list, &name, pairs, signature),
            Task::Verify(_) => {}
            Task::Encrypt(scheme) => encryption(list, &name, pairs, scheme),
            Task::Decrypt(scheme) if scheme.is_hardened() => decryption(list, &name, pairs, scheme),
            // `encryption` decrypts too.
            Task::Decrypt(_) => {}
            Task::Agree(scheme) => agreement(list, &name, pairs, scheme),
        }
    }
    files(list, &format!("{algorithm} keys"), pairs);
}

fn key_on(backend: Backend, pairs: Pairs, secrets: &mut Secrets) -> PrivateKey {
    let key = match pairs.secret_len() {
        Some(len) => {
            let secret = secrets.bytes(len);
            watched(|| pairs.with_secret(&secret)).unwrap()
        }
        None => secrets.rsa(),
    };
    let key = key.with_backend(backend).unwrap();
    assert_eq!(key.public_key().backend(), backend);
    key
}

/// The slower backends take many millions of steps, and Valgrind runs them.
fn stepped_if_fast(backend: Backend) -> Compared {
    match backend {
        Backend::Ifma | Backend::Pclmul => Compared::StepsAndTime,
        _ => Compared::Time,
    }
}

fn signing(
    list: &mut List,
    name: &str,
    pairs: Pairs,
    signature: &dyn Signature,
    compared: fn(Backend) -> Compared,
) {
    let scheme = signature.raw_scheme();
    let prepare = move |backend, secrets: &mut Secrets| {
        let key = key_on(backend, pairs, secrets);
        move || {
            let signed = watched(|| key.sign_digest(scheme, DIGEST));
            black_box(Zeroizing::new(signed.unwrap()));
        }
    };
    list.add(name, pairs.kind().backends(), true, compared, prepare);
}

fn batch(list: &mut List, name: &str, pairs: Pairs, signature: &dyn Signature) {
    let scheme = signature.raw_scheme();
    let prepare = move |backend, secrets: &mut Secrets| {
        let key = key_on(backend, pairs, secrets);
        move || {
            let requests = [SignRequest::new(&key, scheme, DIGEST); 4];
            for signed in watched(|| sign_batch(&requests)) {
                black_box(Zeroizing::new(signed.unwrap()));
            }
        }
    };
    let blinded = |_| Compared::Time;
    list.add(name, pairs.kind().backends(), true, blinded, prepare);
}

/// Signs from a secret nonce, so that none is discarded.
fn given_nonce(list: &mut List, name: &str, pairs: Pairs, signature: &dyn Signature) {
    let scheme = signature.raw_scheme();
    let len = pairs.secret_len().expect("a nonce is like a secret") - 1;
    let prepare = move |backend, secrets: &mut Secrets| {
        let (key, mut nonce) = (key_on(backend, pairs, secrets), secrets.bytes(len));
        // The fixed nonce becomes 1, since a short one that showed would give the key away.
        nonce.reverse();
        move || {
            let signed = watched(|| hazmat::sign_with_nonce(&key, scheme, DIGEST, &nonce));
            black_box(Zeroizing::new(signed.unwrap()));
        }
    };
    let backends = pairs.kind().backends();
    list.add(name, backends, true, stepped_if_fast, prepare);
}

fn salted(list: &mut List, name: &str, pairs: Pairs, signature: &dyn Signature) {
    let scheme = signature.scheme(Hash::Sha512);
    list.stack_alone(name, pairs.kind().backends(), move |backend, secrets| {
        let key = key_on(backend, pairs, secrets);
        watched(|| key.sign(scheme, b"message")).unwrap();
    });
}

/// Room for what is passed to a watched call, which then has one address for every key.
struct Fixed(Zeroizing<[u8; 8192]>);

impl Fixed {
    fn new(fill: u8, bytes: &[u8]) -> Self {
        let mut room = Zeroizing::new([fill; 8192]);
        room[..bytes.len()].copy_from_slice(bytes);
        Self(room)
    }
}

fn encryption(list: &mut List, name: &str, pairs: Pairs, scheme: &'static dyn Encryption) {
    list.stack_alone(name, pairs.kind().backends(), move |backend, secrets| {
        let (key, message) = (
            key_on(backend, pairs, secrets),
            Fixed::new(0, &secrets.bytes(16)),
        );
        let sealed = watched(|| scheme.encrypt(key.public_key(), &message.0[..16])).unwrap();
        let fixed = Fixed::new(0, &sealed);
        watched(|| scheme.decrypt_raw(&key, &fixed.0[..sealed.len()])).unwrap();
    });
}

fn decryption(list: &mut List, name: &str, pairs: Pairs, scheme: &'static dyn Encryption) {
    let prepare = move |backend, secrets: &mut Secrets| {
        let key = key_on(backend, pairs, secrets);
        let mut sealed = Zeroizing::new(scheme.encrypt(key.public_key(), DIGEST).unwrap());
        move || {
            black_box(watched(|| scheme.decrypt(&key, &sealed)).unwrap());
            *sealed.last_mut().unwrap() ^= 1;
            assert!(watched(|| scheme.decrypt(&key, &sealed)).is_err());
        }
    };
    let blinded = |_| Compared::Time;
    list.add(name, pairs.kind().backends(), true, blinded, prepare);
}

fn agreement(list: &mut List, name: &str, pairs: Pairs, scheme: &'static dyn Agreement) {
    let prepare = move |backend, secrets: &mut Secrets| {
        let key = key_on(backend, pairs, secrets);
        let peer = pairs.with_secret(&[7; 8]).unwrap();
        move || {
            black_box(watched(|| scheme.agree(&key, peer.public_key())).unwrap());
        }
    };
    let backends = pairs.kind().backends();
    list.add(name, backends, true, stepped_if_fast, prepare);
}

/// Making, copying, writing and reading a key.
fn files(list: &mut List, name: &str, pairs: Pairs) {
    let fastest = pairs.kind().backends()[..1].into();
    list.stack_alone(name, fastest, move |backend, secrets| {
        let key = key_on(backend, pairs, secrets);
        let key = watched(|| key.clone());
        let file = Fixed::new(b'\n', watched(|| key.to_pem()).as_bytes());
        watched(|| PrivateKey::parse(&*file.0)).unwrap();
        watched(|| key.to_der());
        // Last, since it moves every later block of the heap by a random distance.
        watched(|| pairs.generate()).unwrap();
    });
}
