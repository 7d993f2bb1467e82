//! The NIST curves. The files' other curves are not offered.

use cyclesmith_crypto::public_key::{
    Error, KeyGenerator, KeyKind, PrivateKey, PublicKey, Scheme, Zeroizing,
};
use cyclesmith_crypto::{Backend, Hash, hazmat};

use super::{cases, hash, must_pass, trimmed};
use crate::records::{Record, report, text, vectors};

type Make<K> = Box<dyn Fn(&[u8]) -> Result<K, Error>>;
type Agree = fn(&PrivateKey, &PublicKey) -> Result<Zeroizing<Vec<u8>>, Error>;

/// A curve on one backend.
struct Curve {
    name: String,
    backend: Backend,
    len: usize,
    public: Make<PublicKey>,
    private: Make<PrivateKey>,
    /// With the cofactor.
    agree: Agree,
}

impl Curve {
    fn all() -> Vec<Self> {
        let mut all = Vec::new();
        for kind in [KeyKind::P256, KeyKind::P384] {
            for backend in kind.backends() {
                let keys = KeyGenerator::with_backend(kind, backend).unwrap();
                let len = kind.secret_len().unwrap();
                all.push(Self {
                    name: kind.to_string(),
                    backend,
                    len,
                    public: Box::new(move |point| match point.len() > 1 + 2 * len {
                        true => Err(Error::OutOfRange("a coordinate")),
                        false => keys.public_key(point),
                    }),
                    private: Box::new(move |secret| keys.private_key(&padded(secret, len))),
                    agree: PrivateKey::agree,
                });
            }
        }
        #[cfg(feature = "legacy")]
        for &curve in cyclesmith_crypto::public_key::Curve::ALL {
            all.extend(KeyKind::Ec.backends().into_iter().map(|backend| Self {
                name: curve.name().into(),
                backend,
                len: curve.bits().div_ceil(8),
                public: Box::new(move |point| PublicKey::ec(curve, point)?.with_backend(backend)),
                private: Box::new(move |secret| {
                    PrivateKey::ec(curve, secret)?.with_backend(backend)
                }),
                agree: PrivateKey::agree_cofactor,
            }));
        }
        all
    }

    fn point(&self, case: &Record, names: [&str; 2]) -> Result<PublicKey, Error> {
        (self.public)(&[&[4], &pair(case, names, self.len)[..]].concat())
    }
}

/// At `len` bytes, unless it needs more.
fn padded(number: &[u8], len: usize) -> Vec<u8> {
    let number = trimmed(number);
    [&vec![0; len.saturating_sub(number.len())], number].concat()
}

fn pair(case: &Record, names: [&str; 2], len: usize) -> Vec<u8> {
    names.map(|name| padded(&case.bytes(name), len)).concat()
}

pub(super) fn check_verifying(
    key: Result<PublicKey, Error>,
    case: &Record,
    scheme: fn(Hash) -> Scheme,
    order_len: usize,
) {
    let scheme = scheme(hash(&case.section));
    let signature = pair(case, ["R", "S"], order_len);
    let verdict = key.and_then(|key| key.verify(scheme, &case.bytes("Msg"), &signature));
    assert_eq!(verdict.is_ok(), must_pass(case), "{case:?}");
}

pub(super) fn check_signing(
    key: &PrivateKey,
    case: &Record,
    nonce: &str,
    scheme: fn(Hash) -> Scheme,
    order_len: usize,
) {
    let scheme = scheme(hash(&case.section));
    let digest = scheme.hash().digest(&case.bytes("Msg"));
    let made = hazmat::sign_with_nonce(key, scheme, &digest, &case.bytes(nonce));
    assert_eq!(made, Ok(pair(case, ["R", "S"], order_len)), "{case:?}");
}

/// Runs `check` on each case of a curve that we have, on each backend.
fn on_curves(path: &str, cases: &[Record], check: impl Fn(&Curve, &Record)) {
    for curve in Curve::all() {
        let ours = cases
            .iter()
            .filter(|case| case.section.starts_with(&curve.name));
        let count = ours.map(|case| check(&curve, case)).count();
        report(&format!("{path} for {}", curve.name), curve.backend, count);
    }
}

#[test]
fn ecdsa() {
    for path in ["cavp/ecdsa/SigGen.txt", "cavp/ecdsa/SigVer.rsp"] {
        on_curves(path, &cases(path, "S"), |curve, case| {
            let public = curve.point(case, ["Qx", "Qy"]);
            let len = curve.len;
            check_verifying(public, case, Scheme::EcdsaFixed, len);
            if case.has("k") {
                let key = (curve.private)(&case.bytes("d")).unwrap();
                check_signing(&key, case, "k", Scheme::EcdsaFixed, len);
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
    on_curves(path, &cases, |curve, case| {
        let key = (curve.private)(&case.bytes("d")).unwrap();
        assert_eq!(
            Ok(key.public_key()),
            curve.point(case, ["Qx", "Qy"]).as_ref()
        );
    });
}

#[test]
fn point_validation() {
    let path = "cavp/ecdsa/PKV.rsp";
    on_curves(path, &cases(path, "Result"), |curve, case| {
        let verdict = curve.point(case, ["Qx", "Qy"]).map(|_| ());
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
    on_curves(path, &cases(path, "ZIUT"), |curve, case| {
        let key = (curve.private)(&case.bytes("dIUT")).unwrap();
        assert_eq!(
            Ok(key.public_key()),
            curve.point(case, ["QIUTx", "QIUTy"]).as_ref()
        );
        let peer = curve.point(case, ["QCAVSx", "QCAVSy"]).unwrap();
        let secret = (curve.agree)(&key, &peer).unwrap();
        assert_eq!(secret.len(), curve.len);
        assert_eq!(trimmed(&secret), trimmed(&case.bytes("ZIUT")));
    });
}
