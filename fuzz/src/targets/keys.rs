//! A PEM or DER key is refused, or it can be used, written and read again.

use std::collections::HashSet;
use std::sync::LazyLock;

use cyclesmith_crypto::Hash;
use cyclesmith_crypto::public_key::{KeyKind, PrivateKey, PublicKey, Scheme};
use cyclesmith_registry::{self as registry, Family, Suite, Task};

use crate::support::accepted;

fn suites() -> impl Iterator<Item = &'static Suite> {
    (registry::all().iter()).filter_map(|algorithm| match &algorithm.family {
        Family::PublicKey(suite) => Some(suite),
        _ => None,
    })
}

/// Every way to sign, whether or not it suits the key.
static SCHEMES: LazyLock<Vec<Scheme>> = LazyLock::new(|| {
    let mut schemes = Vec::new();
    for (_, task) in suites().flat_map(|suite| suite.tasks) {
        if let Task::Sign(signature) = task
            && !schemes.contains(&signature.scheme(Hash::Sha256))
        {
            schemes.push(signature.scheme(Hash::Sha256));
        }
    }
    schemes
});

/// The first key of each kind, which is its smallest.
pub(super) fn seeds() -> Vec<Vec<u8>> {
    let mut kinds = HashSet::<KeyKind>::new();
    let firsts = suites().filter(|suite| kinds.insert(suite.keys.kind()));
    let keys = firsts.map(|suite| suite.keys.generate());
    let forms = |key: Result<PrivateKey, _>| {
        let key = key.expect("random bytes");
        let public = key.public_key();
        let (pem, der) = (key.to_pem().as_bytes().into(), key.to_der().to_vec());
        [pem, der, public.to_pem().into(), public.to_der()]
    };
    keys.flat_map(forms).collect()
}

pub(super) fn check(input: &[u8]) -> bool {
    if let Some(key) = accepted(PrivateKey::parse(input)) {
        let again = PrivateKey::parse(key.to_pem().as_bytes()).expect("our own PEM");
        assert_eq!(again.to_der(), key.to_der());
        for &scheme in &*SCHEMES {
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
    for &scheme in &*SCHEMES {
        assert!(accepted(key.verify(scheme, b"message", signature)).is_none());
    }
    true
}
