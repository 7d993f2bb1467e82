//! DSA and the binary curves. The files' other curves are not offered.

use cyclesmith_crypto::hazmat;
use cyclesmith_crypto::public_key::{Curve, Error, Group, KeyKind, PrivateKey, PublicKey, Scheme};

use super::{cases, hash, must_pass, trimmed};
use crate::records::{Record, report, text, vectors};

/// The two named numbers, each at `len` bytes unless it needs more.
fn pair(case: &Record, names: [&str; 2], len: usize) -> Vec<u8> {
    let fixed = names.map(|name| {
        let number = trimmed(&case.bytes(name)).to_vec();
        [vec![0; len.saturating_sub(number.len())], number].concat()
    });
    fixed.concat()
}

fn check_verifying(key: Result<PublicKey, Error>, case: &Record, order_len: usize) {
    let scheme = Scheme::DsaFixed(hash(&case.section));
    let signature = pair(case, ["R", "S"], order_len);
    let verdict = key.and_then(|key| key.verify(scheme, &case.bytes("Msg"), &signature));
    assert_eq!(verdict.is_ok(), must_pass(case), "{case:?}");
}

fn check_signing(key: &PrivateKey, case: &Record, nonce: &str, order_len: usize) {
    let scheme = Scheme::DsaFixed(hash(&case.section));
    let digest = scheme.hash().digest(&case.bytes("Msg"));
    let made = hazmat::sign_with_nonce(key, scheme, &digest, &case.bytes(nonce));
    assert_eq!(made, Ok(pair(case, ["R", "S"], order_len)), "{case:?}");
}

#[test]
fn dsa() {
    for path in ["cavp/dsa/SigGen.txt", "cavp/dsa/SigVer.rsp"] {
        let cases = cases(path, "S");
        for backend in KeyKind::Dsa.backends() {
            for section in cases.chunk_by(|a, b| a.section == b.section) {
                let [p, g, q] = ["P", "G", "Q"].map(|name| section[0].bytes(name));
                let group = Group::new(&p, &g, Some(&q)).unwrap();
                for case in section {
                    let public = PublicKey::dsa(&group, &case.bytes("Y"));
                    let public = public.and_then(|key| key.with_backend(backend));
                    check_verifying(public.clone(), case, q.len());
                    if case.has("K") {
                        let key = PrivateKey::dsa(&group, &case.bytes("X")).unwrap();
                        assert_eq!(Ok(key.public_key()), public.as_ref());
                        check_signing(&key.with_backend(backend).unwrap(), case, "K", q.len());
                    }
                }
            }
            report(path, backend, cases.len());
        }
    }
}

fn point(curve: Curve, case: &Record, names: [&str; 2]) -> Result<PublicKey, Error> {
    let coordinates = pair(case, names, curve.bits().div_ceil(8));
    PublicKey::ec(curve, &[&[4], &coordinates[..]].concat())
}

/// Runs `check` on each case of a curve that we have, on each backend.
fn on_curves(
    path: &str,
    cases: &[Record],
    check: impl Fn(Curve, &Record, cyclesmith_crypto::Backend),
) {
    for backend in KeyKind::Ec.backends() {
        for &curve in Curve::ALL {
            let ours = cases
                .iter()
                .filter(|case| case.section.starts_with(curve.name()));
            let count = ours.map(|case| check(curve, case, backend)).count();
            report(&format!("{path} for {}", curve.name()), backend, count);
        }
    }
}

#[test]
fn ecdsa() {
    for path in ["cavp/ecdsa/SigGen.txt", "cavp/ecdsa/SigVer.rsp"] {
        on_curves(path, &cases(path, "S"), |curve, case, backend| {
            let public = point(curve, case, ["Qx", "Qy"]).and_then(|key| key.with_backend(backend));
            let len = curve.bits().div_ceil(8);
            check_verifying(public, case, len);
            if case.has("k") {
                let key = PrivateKey::ec(curve, &case.bytes("d")).unwrap();
                check_signing(&key.with_backend(backend).unwrap(), case, "k", len);
            }
        });
    }
}

#[test]
fn key_pairs() {
    // Each curve's heading is followed by another, which would hide it.
    let path = "cavp/ecdsa/KeyPair.rsp";
    let file = text(&vectors(path));
    let curves = file
        .lines()
        .filter_map(|line| line.trim().strip_prefix('['));
    let curves = curves.filter(|heading| !heading.starts_with("B.4"));
    let mut cases = cases(path, "d");
    for (curve, ten) in curves.zip(cases.chunks_mut(10)) {
        ten.iter_mut().for_each(|case| case.section = curve.into());
    }
    on_curves(path, &cases, |curve, case, _| {
        let key = PrivateKey::ec(curve, &case.bytes("d")).unwrap();
        assert_eq!(
            Ok(key.public_key()),
            point(curve, case, ["Qx", "Qy"]).as_ref()
        );
    });
}

#[test]
fn point_validation() {
    let path = "cavp/ecdsa/PKV.rsp";
    on_curves(path, &cases(path, "Result"), |curve, case, _| {
        let verdict = point(curve, case, ["Qx", "Qy"]).map(|_| ());
        match &case.text("Result")[..4] {
            "P (0" => assert_eq!(verdict, Ok(())),
            "F (1" => assert_eq!(verdict, Err(Error::OutOfRange("a coordinate"))),
            _ => assert_eq!(verdict, Err(Error::NotOnCurve)),
        }
    });
}

#[test]
fn cofactor_ecdh() {
    let path = "cavp/ecdh/KAS_ECC_CDH_PrimitiveTest.txt";
    on_curves(path, &cases(path, "ZIUT"), |curve, case, backend| {
        let key = PrivateKey::ec(curve, &case.bytes("dIUT")).unwrap();
        assert_eq!(
            Ok(key.public_key()),
            point(curve, case, ["QIUTx", "QIUTy"]).as_ref()
        );
        let peer = point(curve, case, ["QCAVSx", "QCAVSy"]).unwrap();
        let secret = key
            .with_backend(backend)
            .unwrap()
            .agree_cofactor(&peer)
            .unwrap();
        assert_eq!(secret.len(), curve.bits().div_ceil(8));
        assert_eq!(trimmed(&secret), trimmed(&case.bytes("ZIUT")));
    });
}
