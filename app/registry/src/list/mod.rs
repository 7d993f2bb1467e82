//! The entries.

mod aes;
mod chacha_and_ascon;
mod hashes;
mod legacy;
mod public_key;

use std::sync::LazyLock;

pub(crate) use self::public_key::unlisted;
use crate::{Algorithm, find};

pub fn all() -> &'static [Algorithm] {
    static ALL: LazyLock<Vec<Algorithm>> = LazyLock::new(|| {
        let parts = [
            aes::algorithms(),
            chacha_and_ascon::algorithms(),
            hashes::algorithms(),
            legacy::algorithms(),
            public_key::algorithms(),
        ];
        parts.into_iter().flatten().collect()
    });
    &ALL
}

/// The algorithms that most programs use, which `speed` times by default.
pub fn common() -> Vec<&'static Algorithm> {
    let names = [
        "aes-128-gcm",
        "aes-256-gcm",
        "chacha20-poly1305",
        "aes-128-ctr",
        "aes-128-cbc",
        "aes-128-xts",
        "sha1",
        "sha256",
        "sha512",
        "md5",
    ];
    names.map(|name| find(name).expect("it is listed")).into()
}
