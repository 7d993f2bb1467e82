//! The hashes on one message.

use cyclesmith_crypto::Hash;

use crate::race::Race;
use crate::symmetric::{self, Mode, Spec};

pub const HASHES: [(Hash, &str); 4] = [
    (Hash::Md5, "MD5"),
    (Hash::Sha1, "SHA-1"),
    (Hash::Sha256, "SHA-256"),
    (Hash::Sha512, "SHA-512"),
];

pub fn races() -> Vec<Race> {
    let races = HASHES.map(|(hash, algorithm)| {
        let spec = Spec::cipher(algorithm, Mode::Hash, true, 0, 0);
        [1024, 16384].map(|len| {
            spec.clone()
                .race(hash.name(), len, move |_| symmetric::hash(hash))
        })
    });
    races.into_iter().flatten().collect()
}
