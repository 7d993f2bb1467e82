use std::collections::HashMap;

use cyclesmith_crypto::public_key::{
    Error, KeyKind, Oaep, PrivateKey, PublicKey, Scheme, SignRequest, sign_batch,
};
use cyclesmith_crypto::{Hash, hazmat};

use super::{cases, hash, must_pass};
use crate::records::{Record, report, text, vectors};

fn scheme_and_salt(case: &Record, hash: Hash) -> (Scheme, Vec<u8>) {
    if !case.has("SaltVal") {
        return (Scheme::Pkcs1v15(hash), Vec::new());
    }
    let salt = Some(case.bytes("SaltVal")).filter(|salt| *salt != [0]);
    let salt = salt.unwrap_or_default();
    (Scheme::PssWithSaltLen(hash, salt.len()), salt)
}

/// Runs `check` on each case with its key, on each backend.
fn with_keys(name: &str, cases: &[Record], check: impl Fn(&PrivateKey, &Record)) {
    let mut keys = HashMap::new();
    for backend in KeyKind::Rsa.backends() {
        for case in cases {
            let key = keys.entry(case.text("n")).or_insert_with(|| {
                let [n, e, d] = ["n", "e", "d"].map(|name| case.bytes(name));
                let primes = case.has("p").then(|| [case.bytes("p"), case.bytes("q")]);
                let primes = primes.as_ref().map(|[p, q]| [&p[..], q]);
                PrivateKey::rsa(&n, &e, &d, primes).unwrap()
            });
            check(&key.clone().with_backend(backend).unwrap(), case);
        }
        report(name, backend, cases.len());
    }
}

fn check_signing(key: &PrivateKey, case: &Record, hash: Hash) {
    let ((scheme, salt), expected) = (scheme_and_salt(case, hash), case.bytes("S"));
    let digest = hash.digest(&case.bytes("Msg"));
    let made = hazmat::sign_with_nonce(key, scheme, &digest, &salt);
    assert_eq!(made.as_ref(), Ok(&expected), "{case:?}");
    assert_eq!(
        key.public_key().verify_digest(scheme, &digest, &expected),
        Ok(())
    );
    if salt.is_empty() {
        let pair = sign_batch(&[SignRequest::new(key, scheme, &digest); 2]);
        assert_eq!(pair, [made.clone(), made]);
    }
}

#[test]
fn cavp_signing() {
    for name in ["SigGen15_186-3.txt", "SigGenPSS_186-3.txt"] {
        let cases = cases(&format!("cavp/rsa/{name}"), "S");
        with_keys(name, &cases, |key, case| {
            check_signing(key, case, hash(case.text("SHAAlg")));
        });
    }
}

#[test]
fn cavp_verifying() {
    for name in ["SigVer15_186-3.rsp", "SigVerPSS_186-3.rsp"] {
        let cases = cases(&format!("cavp/rsa/{name}"), "S");
        for backend in KeyKind::Rsa.backends() {
            for case in &cases {
                let key = PublicKey::rsa(&case.bytes("n"), &case.bytes("e")).unwrap();
                let key = key.with_backend(backend).unwrap();
                let passes = |scheme| {
                    key.verify(scheme, &case.bytes("Msg"), &case.bytes("S"))
                        .is_ok()
                };
                let (scheme, _) = scheme_and_salt(case, hash(case.text("SHAAlg")));
                assert_eq!(passes(scheme), must_pass(case), "{case:?}");
                let any_salt = passes(Scheme::Pss(scheme.hash()));
                assert_eq!(any_salt, must_pass(case) && case.has("SaltVal"));
            }
            report(name, backend, cases.len());
        }
    }
}

/// Reads RSA Laboratories' labelled hex into records with CAVP's names.
fn labelled(name: &str) -> Vec<Record> {
    let (mut cases, mut case, mut field) = (Vec::new(), Record::default(), None);
    for line in text(&vectors(&format!("pkcs1/{name}")))
        .lines()
        .chain(["#"])
    {
        if let Some(label) = line.strip_prefix('#') {
            if field == Some("S") {
                cases.push(case.clone());
            }
            // The private key's `Exponent` comes after the public key's, and replaces it.
            field = match label.trim().trim_end_matches(':') {
                "Modulus" => Some("n"),
                "Public exponent" => Some("e"),
                "Exponent" => Some("d"),
                "Prime 1" => Some("p"),
                "Prime 2" => Some("q"),
                "Message" | "Message to be signed" => Some("Msg"),
                "Salt" | "Seed" => Some("SaltVal"),
                "Signature" | "Encryption" => Some("S"),
                _ => None,
            };
            case.fields
                .extend(field.map(|name| (name.into(), String::new())));
        } else if let Some(name) = field {
            case.fields
                .get_mut(name)
                .unwrap()
                .extend(line.split_whitespace());
        }
    }
    cases
}

#[test]
fn pkcs1_signing() {
    for (name, count) in [("pkcs1v15sign-vectors.txt", 300), ("pss-vect.txt", 60)] {
        let cases = labelled(name);
        assert_eq!(cases.len(), count);
        with_keys(name, &cases, |key, case| {
            check_signing(key, case, Hash::Sha1)
        });
    }
}

#[test]
fn pkcs1_oaep() {
    for (name, hash) in [
        ("oaep-vect.txt", Hash::Sha1),
        ("oaep-sha256-sha256.txt", Hash::Sha256),
    ] {
        with_keys(name, &labelled(name), |key, case| {
            let (oaep, message, sealed) = (Oaep::new(hash), case.bytes("Msg"), case.bytes("S"));
            assert_eq!(*key.decrypt(oaep, &sealed).unwrap(), message);
            assert_eq!(
                key.decrypt(oaep.with_label(b"x"), &sealed),
                Err(Error::Decryption)
            );
            if case.has("SaltVal") {
                let seed = case.bytes("SaltVal");
                let made = hazmat::encrypt_with_seed(key.public_key(), oaep, &message, &seed);
                assert_eq!(made, Ok(sealed));
            }
        });
    }
}
