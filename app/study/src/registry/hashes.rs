//! The hashes, and HMAC over each.

use cyclesmith_crypto::Hash;

use super::{Algorithm, Kind};

pub(super) fn algorithms() -> Vec<Algorithm> {
    let plain = Hash::ALL.iter().map(|&hash| {
        let algorithm = Algorithm::new(hash.name(), Kind::Hash(hash));
        match hash {
            Hash::Md5 | Hash::Sha1 => algorithm,
            _ => algorithm.alias(hash.name().replace("sha", "sha2-")),
        }
    });
    let keyed = Hash::ALL
        .iter()
        .map(|&hash| Algorithm::new(format!("hmac-{}", hash.name()), Kind::Hmac(hash)));
    plain.chain(keyed).collect()
}
