//! NIST's ACVP cases for ML-KEM and ML-DSA.

use cyclesmith_crypto::hazmat::{encapsulate_with_seed, ml_dsa_sign, ml_dsa_verify};
use cyclesmith_crypto::public_key::{
    KeyForm, KeyGenerator, KeyKind, PrivateKey, PublicKey, Scheme,
};
use cyclesmith_crypto::{Xof, XofHasher};
use serde_json::Value;

use crate::records::{Record, read, report, text, vectors};

const KEMS: [KeyKind; 3] = [KeyKind::MlKem512, KeyKind::MlKem768, KeyKind::MlKem1024];
const SIGNATURES: [KeyKind; 3] = [KeyKind::MlDsa44, KeyKind::MlDsa65, KeyKind::MlDsa87];

fn on_backends(
    path: &str,
    kind: KeyKind,
    cases: &[Record],
    check: impl Fn(&KeyGenerator, &Record),
) {
    for backend in kind.backends() {
        let keys = KeyGenerator::with_backend(kind, backend).unwrap();
        report(
            &format!("{path} for {kind}"),
            backend,
            cases.iter().map(|case| check(&keys, case)).count(),
        );
    }
}

/// Each case comes with the fields of its group.
fn each_in_json(path: &str, kinds: [KeyKind; 3], check: impl Fn(&KeyGenerator, &Record)) {
    let file: Value = serde_json::from_str(&text(&vectors(path))).unwrap();
    let record = |objects: [&Value; 2]| {
        let fields = objects
            .into_iter()
            .flat_map(|object| object.as_object().unwrap());
        let fields = fields.filter(|(_, value)| !value.is_array());
        let fields = fields.map(|(name, value)| (name.clone(), value.to_string().replace('"', "")));
        Record {
            fields: fields.collect(),
            ..Record::default()
        }
    };
    for kind in kinds {
        let groups = file["testGroups"]
            .as_array()
            .unwrap()
            .iter()
            .filter(|group| group["parameterSet"] == kind.to_string());
        let cases = groups.flat_map(|group| {
            group["tests"]
                .as_array()
                .unwrap()
                .iter()
                .map(move |case| record([group, case]))
        });
        on_backends(path, kind, &Vec::from_iter(cases), &check);
    }
}

fn check_generation(keys: &KeyGenerator, seed: &[u8], public: &[u8], expanded: &[u8]) {
    let key = keys.private_key(seed).unwrap();
    assert!(key.public_key().value() == public, "{key:?}");
    assert!(
        key.to_der_in(KeyForm::Expanded)
            .unwrap()
            .ends_with(expanded),
        "{key:?}"
    );
    assert!(*keys.private_key(expanded).unwrap().to_bytes().unwrap() == expanded);
}

#[test]
fn ml_kem_keys() {
    each_in_json("ml-kem/keyGen.json", KEMS, |keys, case| {
        check_generation(
            keys,
            &[case.bytes("d"), case.bytes("z")].concat(),
            &case.bytes("ek"),
            &case.bytes("dk"),
        );
    });
}

#[test]
fn ml_kem_secrets() {
    each_in_json("ml-kem/encapDecap.json", KEMS, |keys, case| {
        if case.has("m") {
            let public = keys.public_key(&case.bytes("ek")).unwrap();
            let made = encapsulate_with_seed(&public, &case.bytes("m")).unwrap();
            assert!(
                made == (case.bytes("c"), case.bytes("k").into()),
                "{public:?}"
            );
        }
        let key = keys.private_key(&case.bytes("dk")).unwrap();
        assert_eq!(
            *key.decapsulate(&case.bytes("c")).unwrap(),
            case.bytes("k"),
            "{key:?}"
        );
    });
}

#[test]
fn ml_dsa_keys() {
    each_in_json("ml-dsa/keyGen.json", SIGNATURES, |keys, case| {
        check_generation(
            keys,
            &case.bytes("seed"),
            &case.bytes("pk"),
            &case.bytes("sk"),
        );
    });
}

/// The `mu` of FIPS 204's internal calls.
fn representative(key: &PublicKey, message: &[u8]) -> [u8; 64] {
    let (mut digest, mut hasher) = ([0; 64], XofHasher::new(Xof::Shake256));
    Xof::Shake256.digest(&key.value(), &mut digest);
    hasher.update(&digest);
    hasher.update(message);
    hasher.finish().read(&mut digest);
    digest
}

fn signed(key: &PrivateKey, message: &[u8], case: &Record) -> Vec<u8> {
    let random = if case.has("rnd") {
        case.bytes("rnd").try_into().unwrap()
    } else {
        [0; 32]
    };
    ml_dsa_sign(key, &representative(key.public_key(), message), &random).unwrap()
}

fn must_pass(case: &Record) -> bool {
    case.text("testPassed").eq_ignore_ascii_case("true")
}

#[test]
fn ml_dsa_internal_signatures() {
    each_in_json("ml-dsa/sigGen.json", SIGNATURES, |keys, case| {
        let key = keys.private_key(&case.bytes("sk")).unwrap();
        assert!(
            signed(&key, &case.bytes("message"), case) == case.bytes("signature"),
            "{key:?}"
        );
    });
    each_in_json("ml-dsa/sigVer.json", SIGNATURES, |keys, case| {
        let key = keys.public_key(&case.bytes("pk")).unwrap();
        let verdict = ml_dsa_verify(
            &key,
            &representative(&key, &case.bytes("message")),
            &case.bytes("signature"),
        );
        assert_eq!(
            verdict.is_ok(),
            must_pass(case),
            "{key:?}: {}",
            case.text("reason")
        );
    });
}

#[test]
fn ml_dsa_signatures_with_contexts() {
    for (kind, size) in SIGNATURES.into_iter().zip([44, 65, 87]) {
        for operation in ["sign", "verify"] {
            let path = format!("ml-dsa/ml_dsa_{size}_{operation}.acvp.kat");
            on_backends(&path, kind, &read(&vectors(&path)), |keys, case| {
                let [context, message, signature] =
                    ["ctx", "msg", "sig"].map(|name| case.bytes(name));
                let public = keys.public_key(&case.bytes("pkey")).unwrap();
                let verdict =
                    public.verify_with_context(Scheme::MlDsa, &context, &message, &signature);
                assert_eq!(
                    verdict.is_ok(),
                    operation == "sign" || must_pass(case),
                    "{public:?}"
                );
                if operation == "sign" {
                    let whole = [&[0, context.len() as u8], &context[..], &message].concat();
                    assert!(
                        signed(
                            &keys.private_key(&case.bytes("skey")).unwrap(),
                            &whole,
                            case
                        ) == signature
                    );
                }
            });
        }
    }
}
