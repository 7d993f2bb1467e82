//! From what a user typed, or from a key, to an entry.

use cyclesmith_crypto::public_key::KeyKind;
use cyclesmith_crypto::{Backend, Hash};
use cyclesmith_text::did_you_mean;

use crate::{Algorithm, Error, Family, Operation, Signature, Task, all, list};

/// Finds an algorithm by its name or an alias, whatever the letter case and punctuation.
pub fn find(name: &str) -> Result<&'static Algorithm, Error> {
    let wanted = bare(name);
    let is_named = |algorithm: &&Algorithm| algorithm.names().any(|known| bare(known) == wanted);
    let found = (all().iter().find(is_named)).or_else(|| list::unlisted(&wanted));
    found.ok_or_else(|| Error::UnknownAlgorithm {
        name: name.into(),
        advice: did_you_mean(name, all().iter().flat_map(Algorithm::names))
            .unwrap_or_else(|| "`cyclesmith list algorithms` shows them all".into()),
    })
}

pub fn find_backend(name: &str) -> Result<Backend, Error> {
    let found = (Backend::ALL.iter()).find(|backend| backend.name() == bare(name));
    found.copied().ok_or_else(|| Error::UnknownBackend {
        name: name.into(),
        advice: did_you_mean(name, Backend::ALL.iter().map(|backend| backend.name()))
            .unwrap_or_else(|| "`cyclesmith list backends` shows them all".into()),
    })
}

/// A hash that checksum lists and signatures can use.
pub fn find_hash(name: &str) -> Result<Hash, Error> {
    let hash = |algorithm: &Algorithm| match &algorithm.family {
        Family::Digest(digest) => digest.as_hash(),
        _ => None,
    };
    let found = find(name)?;
    hash(found).ok_or_else(|| {
        let algorithm = name.into();
        let hashes = all().iter().filter_map(hash).map(Hash::name).collect();
        match found.operations()[0] {
            Operation::Hash => Error::NoFixedLength { algorithm, hashes },
            _ => Error::NotAHash { algorithm, hashes },
        }
    })
}

/// The signatures that keys of `kind` make in `operation`, if they have it.
pub fn find_signature(kind: KeyKind, operation: Operation) -> Option<&'static dyn Signature> {
    all().iter().find_map(|algorithm| match &algorithm.family {
        Family::PublicKey(suite) if suite.keys.kind() == kind => match suite.task(operation)? {
            Task::Sign(signature) => Some(signature),
            _ => None,
        },
        _ => None,
    })
}

fn bare(name: &str) -> String {
    name.replace(['-', '_', '/'], "").to_lowercase()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_name_finds_its_own_algorithm() {
        for algorithm in all() {
            for name in algorithm.names() {
                assert_eq!(find(&name.to_uppercase()).unwrap().name, algorithm.name);
            }
        }
        assert_eq!(find("SHA-512/256").unwrap().name, "sha512-256");
    }

    #[test]
    fn a_near_miss_gets_a_suggestion() {
        assert_eq!(
            find("aes-128-gmc").unwrap_err().to_string(),
            "unknown algorithm `aes-128-gmc`; did you mean `aes-128-gcm`?"
        );
    }

    #[test]
    fn every_hash_of_the_library_is_listed() {
        for &hash in Hash::ALL {
            assert_eq!(find_hash(hash.name()), Ok(hash));
        }
        let error = find_hash("hmac-sha256").unwrap_err();
        assert!(matches!(error, Error::NotAHash { .. }) && error.is_usage());
        let error = find_hash("shake128").unwrap_err();
        assert!(matches!(error, Error::NoFixedLength { .. }));
    }

    #[test]
    fn only_keys_that_sign_have_a_signature() {
        let signs = |kind, operation| find_signature(kind, operation).is_some();
        assert!(signs(KeyKind::Ec, Operation::Sign) && signs(KeyKind::Rsa, Operation::SignPss));
        assert!(!signs(KeyKind::Dh, Operation::Sign) && !signs(KeyKind::Dsa, Operation::SignPss));
    }
}
