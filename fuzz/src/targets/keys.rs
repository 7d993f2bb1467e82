//! A PEM or DER key is refused, or it can be used, written and read again.

use cyclesmith_crypto::Hash;
use cyclesmith_crypto::public_key::{Curve, Group, PrivateKey, PublicKey, Scheme};

use crate::support::accepted;

const SCHEMES: [Scheme; 3] = [
    Scheme::Pkcs1v15(Hash::Sha256),
    Scheme::Pss(Hash::Sha256),
    Scheme::Dsa(Hash::Sha256),
];

pub(super) fn seeds() -> Vec<Vec<u8>> {
    let group = Group::generate(1024).expect("a size that DSA has");
    let keys = [
        PrivateKey::generate_legacy_rsa(1024),
        PrivateKey::generate_dh(&group),
        PrivateKey::generate_dsa(&group),
        PrivateKey::generate_ec(Curve::B163),
    ];
    let forms = |key: Result<PrivateKey, _>| {
        let key = key.expect("random bytes");
        let public = key.public_key();
        let (pem, der) = (key.to_pem().as_bytes().into(), key.to_der().to_vec());
        [pem, der, public.to_pem().into(), public.to_der()]
    };
    keys.into_iter().flat_map(forms).collect()
}

pub(super) fn check(input: &[u8]) -> bool {
    if let Some(key) = accepted(PrivateKey::parse(input)) {
        let again = PrivateKey::parse(key.to_pem().as_bytes()).expect("our own PEM");
        assert_eq!(again.to_der(), key.to_der());
        for scheme in SCHEMES {
            if let Some(signature) = accepted(key.sign(scheme, b"message")) {
                accepted(key.public_key().verify(scheme, b"message", &signature));
            }
        }
        accepted(key.agree(key.public_key()));
    }
    let Some(key) = accepted(PublicKey::parse(input)) else {
        return false;
    };
    let again = PublicKey::parse(key.to_pem().as_bytes()).expect("our own PEM");
    assert_eq!(again.to_der(), key.to_der());
    let signature = &input[..input.len().min(key.bits().div_ceil(8))];
    for scheme in SCHEMES {
        assert!(accepted(key.verify(scheme, b"message", signature)).is_none());
    }
    true
}
