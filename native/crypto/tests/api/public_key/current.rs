//! The prime curves and the lattices: their batches, their files, and what they refuse.

use cyclesmith_crypto::public_key::*;
use cyclesmith_crypto::{Backend, Hash, hazmat};

use crate::support::{bytes, unhex};

const AGREEING: [KeyKind; 3] = [KeyKind::X25519, KeyKind::P256, KeyKind::P384];
const KEMS: [KeyKind; 4] = [
    KeyKind::MlKem512,
    KeyKind::MlKem768,
    KeyKind::MlKem1024,
    KeyKind::X25519MlKem768,
];
const SIGNING: [(KeyKind, Scheme); 6] = [
    (KeyKind::Ed25519, Scheme::Ed25519),
    (KeyKind::P256, Scheme::Ecdsa(Hash::Sha256)),
    (KeyKind::P384, Scheme::EcdsaFixed(Hash::Sha512)),
    (KeyKind::MlDsa44, Scheme::MlDsa),
    (KeyKind::MlDsa65, Scheme::MlDsa),
    (KeyKind::MlDsa87, Scheme::MlDsa),
];
/// Past the most that run together, with some left over for half-empty lanes.
const COUNT: usize = 21;

/// Keys of each backend in turn, so that every batch is a mixed one.
fn keys(kind: KeyKind) -> Vec<PrivateKey> {
    let on = |backend| {
        KeyGenerator::with_backend(kind, backend)
            .unwrap()
            .generate(COUNT)
            .unwrap()
    };
    let mut keys = Vec::from_iter(kind.backends().into_iter().flat_map(on));
    fastrand::Rng::with_seed(1).shuffle(&mut keys);
    keys
}

fn portable(key: &PrivateKey) -> PrivateKey {
    let generator = KeyGenerator::with_backend(key.public_key().kind(), Backend::Scalar).unwrap();
    let again = generator.private_key(&key.to_bytes().unwrap()).unwrap();
    assert_eq!(again.public_key(), key.public_key());
    again
}

#[test]
fn a_batch_of_agreements_is_the_portable_codes_and_a_bad_one_fails_alone() {
    let zero = PublicKey::from_bytes(KeyKind::X25519, &[0; 32]).unwrap();
    for kind in AGREEING {
        let keys = keys(kind);
        let mut pairs = Vec::from_iter(
            keys.iter()
                .zip(keys.iter().rev().map(PrivateKey::public_key)),
        );
        pairs.iter_mut().step_by(7).for_each(|pair| pair.1 = &zero);
        for (index, ((key, peer), secret)) in pairs.iter().zip(agree_batch(&pairs)).enumerate() {
            assert_eq!(secret, portable(key).agree(peer));
            let refusal = if kind == KeyKind::X25519 {
                Error::ZeroSharedSecret
            } else {
                Error::DifferentGroups
            };
            assert_eq!(secret.err(), (index % 7 == 0).then_some(refusal));
        }
    }
}

#[test]
fn a_batch_of_signatures_verifies_and_its_verdicts_are_those_alone() {
    for (kind, scheme) in SIGNING {
        let (keys, wrong) = (keys(kind), Scheme::Pss(Hash::Sha256));
        let request = |(index, key)| {
            SignRequest::for_message(key, if index % 7 == 0 { wrong } else { scheme }, b"message")
        };
        let mut signatures = Vec::new();
        for (index, signature) in sign_batch(&Vec::from_iter(keys.iter().enumerate().map(request)))
            .into_iter()
            .enumerate()
        {
            assert_eq!(
                matches!(signature, Err(Error::WrongKeyKind { .. })),
                index % 7 == 0
            );
            let mut signature = signature.unwrap_or_default();
            if index % 7 == 1 {
                let place = index * 37 % signature.len();
                signature[place] ^= 1 << (index % 8);
            }
            signatures.push(signature);
        }
        let requests = keys.iter().zip(&signatures).map(|(key, signature)| {
            VerifyRequest::for_message(key.public_key(), scheme, b"message", signature)
        });
        for (index, verdict) in verify_batch(&Vec::from_iter(requests))
            .into_iter()
            .enumerate()
        {
            assert_eq!(
                verdict,
                portable(&keys[index])
                    .public_key()
                    .verify(scheme, b"message", &signatures[index])
            );
            assert_eq!(verdict.is_ok(), index % 7 > 1, "{:?}", keys[index]);
        }
    }
}

#[test]
fn a_batch_derives_the_nonces_that_single_signatures_do() {
    let on_curve = |kind| {
        Hash::ALL
            .iter()
            .map(move |&hash| (kind, Scheme::Ecdsa(hash)))
    };
    let cases = [KeyKind::P256, KeyKind::P384]
        .into_iter()
        .flat_map(on_curve);
    for (kind, scheme) in cases.chain([SIGNING[0]]) {
        let (keys, message) = (generate_batch(kind, COUNT).unwrap(), bytes(1, 300));
        let requests = Vec::from_iter(keys.iter().enumerate().map(|(index, key)| {
            let request = SignRequest::for_message(key, scheme, &message[..13 * index]);
            match scheme {
                Scheme::Ecdsa(_) if index % 3 == 0 => request.hedged(&[9; 32]),
                _ => request,
            }
        }));
        let alone = Vec::from_iter(requests.chunks(1).flat_map(sign_batch));
        assert!(alone.iter().all(Result::is_ok), "{scheme:?}");
        for count in [3, 4, 12, COUNT] {
            assert_eq!(
                sign_batch(&requests[..count]),
                alone[..count],
                "{kind} {scheme:?}"
            );
        }
    }
}

#[test]
fn a_batch_of_secrets_comes_back_and_a_changed_ciphertext_gives_another() {
    for kind in KEMS {
        let keys = keys(kind);
        let made = encapsulate_batch(&Vec::from_iter(keys.iter().map(PrivateKey::public_key)));
        let (mut ciphertexts, secrets): (Vec<_>, Vec<_>) =
            made.into_iter().map(Result::unwrap).unzip();
        ciphertexts
            .iter_mut()
            .step_by(7)
            .for_each(|ciphertext| ciphertext.truncate(700));
        ciphertexts
            .iter_mut()
            .enumerate()
            .skip(1)
            .step_by(7)
            .for_each(|(index, ciphertext)| ciphertext[11 * index] ^= 1);
        let jobs = Vec::from_iter(keys.iter().zip(ciphertexts.iter().map(Vec::as_slice)));
        for (index, secret) in decapsulate_batch(&jobs).into_iter().enumerate() {
            assert_eq!(
                secret,
                portable(&keys[index]).decapsulate(&ciphertexts[index])
            );
            match index % 7 {
                0 => assert!(matches!(
                    secret,
                    Err(Error::Length {
                        what: "ciphertext",
                        actual: 700,
                        ..
                    })
                )),
                place => assert_eq!(secret.unwrap() == secrets[index], place > 1),
            }
        }
    }
}

#[test]
fn the_hybrid_is_its_two_halves() {
    let (secret, seed) = (bytes(1, 96), bytes(2, 64));
    let key = |kind, secret| PrivateKey::from_bytes(kind, secret).unwrap();
    let both = key(KeyKind::X25519MlKem768, &secret);
    let kem = key(KeyKind::MlKem768, &secret[..64]);
    let curve = key(KeyKind::X25519, &secret[64..]);
    assert_eq!(
        both.public_key().value(),
        [kem.public_key().value(), curve.public_key().value()].concat()
    );
    let ours = key(KeyKind::X25519, &seed[32..]);
    let (ciphertext, shared) =
        hazmat::encapsulate_with_seed(kem.public_key(), &seed[..32]).unwrap();
    let expected = (
        [ciphertext, ours.public_key().value()].concat(),
        [&shared[..], &ours.agree(curve.public_key()).unwrap()]
            .concat()
            .into(),
    );
    assert_eq!(
        hazmat::encapsulate_with_seed(both.public_key(), &seed).unwrap(),
        expected
    );
    assert_eq!(both.decapsulate(&[0; 1120]), Err(Error::ZeroSharedSecret));
}

/// The smallest and the largest scalars, and those at which the sign is turned, have the most empty windows.
#[test]
fn scalars_at_the_ends_of_their_range_work_and_others_are_refused() {
    for (kind, order) in [
        (
            KeyKind::P256,
            "ffffffff00000000ffffffffffffffffbce6faada7179e84f3b9cac2fc632551",
        ),
        (
            KeyKind::P384,
            "ffffffffffffffffffffffffffffffffffffffffffffffffc7634d81f4372ddf581a0db248b0a77aecec196accc52973",
        ),
    ] {
        let len = order.len() / 2;
        let order = num_bigint::BigUint::from_bytes_be(&unhex(order));
        for backend in kind.backends() {
            let generator = KeyGenerator::with_backend(kind, backend).unwrap();
            let key = |scalar: &num_bigint::BigUint| {
                generator.private_key(
                    &[
                        vec![0; len - scalar.to_bytes_be().len()],
                        scalar.to_bytes_be(),
                    ]
                    .concat(),
                )
            };
            let one = key(&1u8.into()).unwrap();
            let half = num_bigint::BigUint::from(1u8) << (8 * len - 1);
            for scalar in (1..40u8).flat_map(|step| {
                [
                    step.into(),
                    &order - step,
                    &half + 20u8 - step,
                    &order / 2u8 + 20u8 - step,
                ]
            }) {
                let key = key(&scalar).unwrap();
                let x = &key.public_key().value()[1..=len];
                assert!(
                    *key.agree(one.public_key()).unwrap() == x
                        && *one.agree(key.public_key()).unwrap() == x,
                    "{scalar:x}"
                );
                assert!(
                    agree_batch(&[(&key, one.public_key()); 2])
                        .iter()
                        .all(|shared| **shared.as_ref().unwrap() == x)
                );
            }
            for scalar in [0u8.into(), order.clone()] {
                assert_eq!(
                    key(&scalar).unwrap_err(),
                    Error::OutOfRange("the private value")
                );
            }
        }
    }
}

/// RFC 6979, A.2.5 and A.2.6.
#[test]
fn ecdsa_has_the_rfcs_nonces() {
    let sign = |kind, hash, secret| {
        PrivateKey::from_bytes(kind, &unhex(secret))
            .unwrap()
            .sign(Scheme::EcdsaFixed(hash), b"sample")
            .unwrap()
    };
    let signature = sign(
        KeyKind::P256,
        Hash::Sha256,
        "c9afa9d845ba75166b5c215767b1d6934e50c3db36e89b127b8a622b120f6721",
    );
    assert_eq!(
        signature[..32],
        unhex("efd48b2aacb6a8fd1140dd9cd45e81d69d2c877b56aaf991c34d0ea84eaf3716")
    );
    let secret = "6b9d3dad2e1b8c1c05b19875b6659f4de23c3b667bf297ba9aa47740787137d896d5724e4c70a825f872c9ea60d2edf5";
    assert_eq!(
        sign(KeyKind::P384, Hash::Sha384, secret)[..16],
        unhex("94edbb92a5ecb8aad4736e56c691916b")
    );
}

#[test]
fn bad_points_are_refused_by_name() {
    for kind in [KeyKind::P256, KeyKind::P384] {
        let key = PrivateKey::generate(kind).unwrap();
        let (mut point, len) = (key.public_key().value(), kind.secret_len().unwrap());
        let compressed = [&[2 | point[2 * len] & 1], &point[1..=len]].concat();
        assert_eq!(
            PublicKey::from_bytes(kind, &compressed).as_ref(),
            Ok(key.public_key())
        );
        point[2 * len] ^= 1;
        assert_eq!(PublicKey::from_bytes(kind, &point), Err(Error::NotOnCurve));
        point[1..].fill(0xff);
        assert_eq!(
            PublicKey::from_bytes(kind, &point),
            Err(Error::OutOfRange("a coordinate"))
        );
        assert!(
            matches!(PublicKey::from_bytes(kind, &[0]), Err(Error::MalformedKey(why)) if why.contains("infinity"))
        );
    }
    let edwards = |low: u8, fill: u8, high: u8| {
        PublicKey::from_bytes(
            KeyKind::Ed25519,
            &[&[low][..], &[fill; 30], &[high]].concat(),
        )
        .unwrap_err()
    };
    assert_eq!(edwards(2, 0, 0), Error::NotOnCurve);
    assert_eq!(
        [
            edwards(1, 0, 0),
            edwards(0, 0, 0),
            edwards(0xec, 0xff, 0x7f)
        ],
        [Error::SmallSubgroup; 3]
    );
    // The prime plus 3 is a `y`, and (0, 1) has no negative `x`.
    assert!(
        [edwards(0xf0, 0xff, 0x7f), edwards(1, 0, 0x80)]
            .iter()
            .all(|error| error.to_string().contains("canonical"))
    );
}

#[test]
fn signatures_that_are_not_canonical_are_refused_by_name() {
    let refusal = |key: &PrivateKey, scheme, change: &dyn Fn(&mut Vec<u8>)| {
        let mut signature = key.sign(scheme, b"message").unwrap();
        change(&mut signature);
        key.public_key()
            .verify(scheme, b"message", &signature)
            .unwrap_err()
            .to_string()
    };
    let key = PrivateKey::generate(KeyKind::Ed25519).unwrap();
    let order = num_bigint::BigUint::from_bytes_be(&unhex(
        "1000000000000000000000000000000014def9dea2f79cd65812631a5cf5d3ed",
    ));
    let plus_order = |signature: &mut Vec<u8>| {
        let sum = num_bigint::BigUint::from_bytes_le(&signature[32..]) + &order;
        signature[32..].copy_from_slice(&sum.to_bytes_le());
    };
    assert!(refusal(&key, Scheme::Ed25519, &plus_order).contains("S is not canonical"));
    assert!(
        refusal(&key, Scheme::Ed25519, &|signature| signature[..32]
            .fill(0xff))
        .contains("R is not canonical")
    );
    let key = PrivateKey::generate(KeyKind::P256).unwrap();
    assert!(
        refusal(&key, Scheme::Ecdsa(Hash::Sha256), &|signature| signature
            .push(0))
        .contains("DER")
    );
    assert!(
        refusal(&key, Scheme::EcdsaFixed(Hash::Sha256), &|signature| {
            signature[32..].fill(0)
        })
        .contains("out of range")
    );
    let key = PrivateKey::generate(KeyKind::MlDsa65).unwrap();
    assert!(
        refusal(&key, Scheme::MlDsa, &|signature| signature[3308] = 56)
            .contains("hints are not canonical")
    );
    assert!(
        refusal(&key, Scheme::MlDsa, &|signature| signature[48..51].fill(0))
            .contains("response is out of range")
    );
}

#[test]
fn only_ml_dsa_takes_a_context_and_whole_messages_take_no_digest() {
    for (kind, scheme) in SIGNING {
        let key = PrivateKey::generate(kind).unwrap();
        assert_eq!(
            key.sign_digest(scheme, &scheme.hash().digest(b"")).is_ok(),
            scheme.signs_digests()
        );
        let signed = key.sign_with_context(scheme, &[1; 255], b"message");
        assert_eq!(signed.is_ok(), scheme == Scheme::MlDsa);
        if let Ok(signature) = signed {
            let verdict = |context| {
                key.public_key()
                    .verify_with_context(scheme, context, b"message", &signature)
            };
            assert_eq!(
                [verdict(&[1; 255]), verdict(b"")],
                [Ok(()), Err(Error::Verification)]
            );
            assert!(matches!(verdict(&[1; 256]), Err(Error::OutOfRange(_))));
        }
    }
}

fn expanded(key: &PrivateKey, len: usize) -> Vec<u8> {
    let file = key.to_der_in(KeyForm::Expanded).unwrap();
    file[file.len() - len..].into()
}

#[test]
fn lattice_keys_that_fail_their_checks_are_refused_by_name() {
    let refusal = |kind, whole: &[u8], place: usize, bytes: &[u8]| {
        let mut changed = whole.to_vec();
        changed[place..][..bytes.len()].copy_from_slice(bytes);
        PrivateKey::from_bytes(kind, &changed)
            .unwrap_err()
            .to_string()
    };
    let kind = KeyKind::MlKem768;
    let key = PrivateKey::from_bytes(kind, &[7; 64]).unwrap();
    for backend in kind.backends() {
        for pair in 0..384 {
            // 3329 in either place is the least that fails, and 3328 in both passes.
            let verdicts = [[0x01, 0x0d, 0], [0, 0x10, 0xd0], [0, 0x0d, 0xd0]].map(|three| {
                let mut public = key.public_key().value();
                public[3 * pair..][..3].copy_from_slice(&three);
                let read = KeyGenerator::with_backend(kind, backend)
                    .unwrap()
                    .public_key(&public);
                read.err()
                    .map(|error| error.to_string().contains("modulus check"))
            });
            assert_eq!(verdicts, [Some(true), Some(true), None]);
        }
    }
    assert!(matches!(
        PublicKey::from_bytes(kind, &[0; 1183]),
        Err(Error::Length { expected: 1184, .. })
    ));
    let whole = expanded(&key, 2400);
    assert!(refusal(kind, &whole, 2340, &[0; 4]).contains("hash check"));
    assert!(refusal(kind, &whole, 0, &[0xff; 3]).contains("not under 3329"));
    assert!(refusal(kind, &whole, 0, &[0; 30]).contains("another key's"));
    let kind = KeyKind::MlDsa44;
    let whole = expanded(
        &PrivateKey::from_bytes(KeyKind::MlDsa44, &[7; 32]).unwrap(),
        2560,
    );
    assert!(refusal(kind, &whole, 128, &[0xff]).contains("out of range"));
    assert!(
        [64, 128, 2550]
            .iter()
            .all(|&place| refusal(kind, &whole, place, &[0; 3]).contains("does not follow"))
    );
}

#[test]
fn every_key_and_form_comes_back_from_its_file() {
    for kind in AGREEING
        .into_iter()
        .chain(KEMS)
        .chain(SIGNING.map(|(kind, _)| kind))
    {
        let key = PrivateKey::generate(kind).unwrap();
        assert_eq!(
            PrivateKey::parse(key.to_pem().as_bytes())
                .unwrap()
                .to_bytes(),
            key.to_bytes()
        );
        assert_eq!(
            PublicKey::parse(key.public_key().to_pem().as_bytes()).as_ref(),
            Ok(key.public_key())
        );
        for form in [KeyForm::Seed, KeyForm::Expanded, KeyForm::Both] {
            let Ok(file) = key.to_der_in(form) else {
                assert!(!kind.to_string().starts_with("ML-"));
                continue;
            };
            let read = PrivateKey::parse(&file).unwrap();
            assert_eq!(read.to_der_in(form).unwrap(), file);
            assert_eq!(
                read.to_der_in(KeyForm::Seed).is_ok(),
                form != KeyForm::Expanded
            );
        }
    }
    let mut file = PrivateKey::generate(KeyKind::MlKem512).unwrap().to_der();
    *file.last_mut().unwrap() ^= 1;
    assert!(
        PrivateKey::parse(&file)
            .unwrap_err()
            .to_string()
            .contains("does not follow from its seed")
    );
}

#[test]
fn a_hedge_decides_the_signature_where_there_is_a_nonce() {
    for (kind, scheme) in SIGNING {
        let key = PrivateKey::generate(kind).unwrap();
        let request = SignRequest::for_message(&key, scheme, b"message");
        let signed = sign_batch(&[&[1; 32], &[1; 32], &[2; 32]].map(|hedge| request.hedged(hedge)));
        assert!(signed[0] == signed[1] && (signed[1] == signed[2]) == (kind == KeyKind::Ed25519));
        let verdict = key
            .public_key()
            .verify(scheme, b"message", signed[2].as_ref().unwrap());
        assert_eq!(verdict, Ok(()));
    }
}
