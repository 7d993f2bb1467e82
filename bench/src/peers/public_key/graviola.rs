//! graviola.

use cyclesmith_crypto::public_key::{KeyKind, PrivateKey};
use graviola::hashing::{Sha256, Sha384};
use graviola::key_agreement::{mlkem768, p256, p384, x25519};
use graviola::signing::{ecdsa, eddsa, rsa};

use super::{Call, MESSAGE, Task, keep, unseen};

macro_rules! nist_curve {
    ($key:ident, $task:ident, $module:ident, $curve:ident, $hash:ident) => {
        match $task {
            Task::Sign => {
                let key =
                    ecdsa::SigningKey::<ecdsa::$curve>::from_pkcs8_der(&$key.to_der()).unwrap();
                Box::new(move |out| key.sign_asn1::<$hash>(&[MESSAGE], out).unwrap().len())
            }
            Task::Verify(signature) => {
                let key = ecdsa::VerifyingKey::<ecdsa::$curve>::from_x962_uncompressed;
                let public = $key.public_key().value();
                unseen(move || {
                    key(&public)
                        .unwrap()
                        .verify_asn1::<$hash>(&[MESSAGE], &signature)
                        .unwrap()
                })
            }
            Task::Agree(peer) => {
                let key = $module::StaticPrivateKey::from_bytes(&$key.to_bytes().unwrap()).unwrap();
                let peer = peer.value();
                Box::new(move |out| {
                    keep(
                        out,
                        [&key
                            .diffie_hellman(
                                &$module::PublicKey::from_x962_uncompressed(&peer).unwrap(),
                            )
                            .unwrap()
                            .0],
                    )
                })
            }
            _ => unseen(|| {
                $module::PrivateKey::new_random()
                    .unwrap()
                    .public_key_uncompressed()
            }),
        }
    };
}

/// A peer's key is read in each call, since reading it does much of the work.
pub fn open(key: &PrivateKey, task: &Task) -> Option<Call> {
    let (task, public) = (task.clone(), key.public_key().value());
    Some(match (key.public_key().kind(), task) {
        (KeyKind::Rsa, task) => {
            let key = rsa::SigningKey::from_pkcs8_der(&key.to_der()).unwrap();
            let public = key.public_key();
            match task {
                Task::Verify(signature) => {
                    unseen(move || public.verify_pkcs1_sha256(&signature, MESSAGE).unwrap())
                }
                _ => Box::new(move |out| key.sign_pkcs1_sha256(out, MESSAGE).unwrap().len()),
            }
        }
        (KeyKind::P256, task) => nist_curve!(key, task, p256, P256, Sha256),
        (KeyKind::P384, task) => nist_curve!(key, task, p384, P384, Sha384),
        (KeyKind::X25519, Task::Agree(peer)) => {
            let key = x25519::StaticPrivateKey::try_from_slice(&key.to_bytes().unwrap()).unwrap();
            let peer = x25519::PublicKey::try_from_slice(&peer.value()).unwrap();
            Box::new(move |out| keep(out, [&key.diffie_hellman(&peer).unwrap().0]))
        }
        (KeyKind::X25519, _) => unseen(|| x25519::PrivateKey::new_random().unwrap().public_key()),
        (KeyKind::Ed25519, Task::Sign) => {
            let key = eddsa::Ed25519SigningKey::from_bytes(&key.to_bytes().unwrap()).unwrap();
            Box::new(move |out| keep(out, [&key.sign(MESSAGE)]))
        }
        (KeyKind::Ed25519, Task::Verify(signature)) => unseen(move || {
            eddsa::Ed25519VerifyingKey::from_bytes(&public)
                .unwrap()
                .verify(&signature, MESSAGE)
                .unwrap()
        }),
        (KeyKind::Ed25519, _) => unseen(|| eddsa::Ed25519SigningKey::generate().unwrap()),
        (KeyKind::MlKem768, Task::Encapsulate) => Box::new(move |out| {
            let key = mlkem768::EncapKey::from_bytes(public.first_chunk().unwrap()).unwrap();
            let (shared, ciphertext) = key.encaps().unwrap();
            keep(out, [ciphertext.as_ref(), shared.as_ref()])
        }),
        (KeyKind::MlKem768, Task::Decapsulate(ciphertext)) => {
            let key = mlkem768::DecapKey::keygen_internal(key.to_bytes().unwrap().first_chunk()?);
            let ciphertext = mlkem768::Ciphertext::from(*ciphertext.first_chunk()?);
            Box::new(move |out| keep(out, [key.decaps_internal(&ciphertext).as_ref()]))
        }
        (KeyKind::MlKem768, _) => unseen(|| {
            mlkem768::DecapKey::generate()
                .unwrap()
                .encapsulation_key()
                .as_bytes()
        }),
        (KeyKind::X25519MlKem768, task) => hybrid(key, task),
        _ => return None,
    })
}

/// It has only the two halves, which its rustls provider joins.
fn hybrid(key: &PrivateKey, task: Task) -> Call {
    let share =
        |bytes: &[u8]| x25519::PublicKey::try_from_slice(&bytes[bytes.len() - 32..]).unwrap();
    let (secret, public) = (key.to_bytes().unwrap(), key.public_key().value());
    match task {
        Task::Encapsulate => Box::new(move |out| {
            let key = mlkem768::EncapKey::from_bytes(public.first_chunk().unwrap()).unwrap();
            let (shared, ciphertext) = key.encaps().unwrap();
            let ours = x25519::PrivateKey::new_random().unwrap();
            let sent = ours.public_key().as_bytes();
            let agreed = ours.diffie_hellman(&share(&public)).unwrap();
            keep(
                out,
                [ciphertext.as_ref(), &sent, shared.as_ref(), &agreed.0],
            )
        }),
        Task::Decapsulate(sent) => {
            let kem = mlkem768::DecapKey::keygen_internal(secret.first_chunk().unwrap());
            let curve = x25519::StaticPrivateKey::try_from_slice(&secret[64..]).unwrap();
            let ciphertext = mlkem768::Ciphertext::from(*sent.first_chunk().unwrap());
            Box::new(move |out| {
                let agreed = curve.diffie_hellman(&share(&sent)).unwrap();
                keep(out, [kem.decaps_internal(&ciphertext).as_ref(), &agreed.0])
            })
        }
        _ => unseen(|| {
            let kem = mlkem768::DecapKey::generate().unwrap();
            let curve = x25519::PrivateKey::new_random().unwrap();
            (kem.encapsulation_key().as_bytes(), curve.public_key())
        }),
    }
}
