//! ring's curves.

use cyclesmith_crypto::public_key::{KeyKind, PrivateKey};
use ring::agreement::{self, EphemeralPrivateKey, agree_ephemeral};
use ring::rand::SystemRandom;
use ring::signature::{
    self, EcdsaKeyPair, Ed25519KeyPair, UnparsedPublicKey, VerificationAlgorithm,
};

use super::{Call, MESSAGE, Task, keep, unseen};

pub fn open(key: &PrivateKey, task: &Task) -> Option<Call> {
    let kind = key.public_key().kind();
    let public = key.public_key().value();
    let random = SystemRandom::new();
    let (exchange, ecdsa, verifier): (_, _, &'static dyn VerificationAlgorithm) = match kind {
        KeyKind::X25519 | KeyKind::Ed25519 => (&agreement::X25519, None, &signature::ED25519),
        KeyKind::P256 => (
            &agreement::ECDH_P256,
            Some(&signature::ECDSA_P256_SHA256_ASN1_SIGNING),
            &signature::ECDSA_P256_SHA256_ASN1,
        ),
        KeyKind::P384 => (
            &agreement::ECDH_P384,
            Some(&signature::ECDSA_P384_SHA384_ASN1_SIGNING),
            &signature::ECDSA_P384_SHA384_ASN1,
        ),
        _ => return None,
    };
    let secret = key.to_bytes().unwrap();
    Some(match (task.clone(), ecdsa) {
        (Task::Sign, Some(ecdsa)) => {
            let pair =
                EcdsaKeyPair::from_private_key_and_public_key(ecdsa, &secret, &public, &random)
                    .unwrap();
            Box::new(move |out| keep(out, [pair.sign(&random, MESSAGE).unwrap().as_ref()]))
        }
        (Task::Sign, None) => {
            let pair = Ed25519KeyPair::from_seed_unchecked(&secret).unwrap();
            Box::new(move |out| keep(out, [pair.sign(MESSAGE).as_ref()]))
        }
        (Task::Verify(signature), _) => unseen(move || {
            UnparsedPublicKey::new(verifier, &public)
                .verify(MESSAGE, &signature)
                .unwrap()
        }),
        (Task::Generate, _) if kind == KeyKind::Ed25519 => {
            unseen(move || Ed25519KeyPair::generate_pkcs8(&random))
        }
        (Task::Generate, _) => unseen(move || {
            EphemeralPrivateKey::generate(exchange, &random)
                .unwrap()
                .compute_public_key()
        }),
        // It has only keys that are used once, but making one from given bytes costs next to nothing.
        #[allow(deprecated)]
        (Task::Agree(peer), _) => {
            let peer = agreement::UnparsedPublicKey::new(exchange, peer.value());
            Box::new(move |out| {
                let ours = EphemeralPrivateKey::generate(
                    exchange,
                    &ring::test::rand::FixedSliceRandom { bytes: &secret },
                );
                agree_ephemeral(ours.unwrap(), &peer, |shared| keep(out, [shared])).unwrap()
            })
        }
        _ => return None,
    })
}
