//! The hashes, HMAC over each, and the extendable-output functions.

use cyclesmith_crypto::{Hash, Xof};

use crate::digest::{HmacOver, shake};
use crate::{Algorithm, Family};

/// Each hash, its specification's name, and whether it is representative and benchmarked.
const HASHES: &[(Hash, &str, bool)] = &[
    (Hash::Md5, "MD5", true),
    (Hash::Sha1, "SHA-1", true),
    (Hash::Sha224, "SHA-224", false),
    (Hash::Sha256, "SHA-256", true),
    (Hash::Sha384, "SHA-384", false),
    (Hash::Sha512, "SHA-512", true),
    (Hash::Sha512_224, "SHA-512/224", false),
    (Hash::Sha512_256, "SHA-512/256", false),
    (Hash::Sha3_224, "SHA3-224", false),
    (Hash::Sha3_256, "SHA3-256", true),
    (Hash::Sha3_384, "SHA3-384", false),
    (Hash::Sha3_512, "SHA3-512", false),
];

/// Each is cut to the shortest output that has its full resistance to collisions.
const XOFS: &[(Xof, &str, usize)] = &[
    (Xof::Shake128, "SHAKE128", 32),
    (Xof::Shake256, "SHAKE256", 64),
];

pub(super) fn algorithms() -> Vec<Algorithm> {
    let plain = HASHES.iter().map(|&(hash, primitive, leads)| {
        let algorithm = Algorithm {
            representative: leads,
            benchmarked: leads,
            ..Algorithm::new(hash.name(), primitive, Family::Digest(Box::new(hash)))
        };
        match primitive.strip_prefix("SHA-") {
            None | Some("1") => algorithm,
            Some(_) => algorithm.alias(hash.name().replace("sha", "sha2-")),
        }
    });
    let keyed = HASHES.iter().map(|&(hash, primitive, leads)| {
        let family = Family::Digest(Box::new(HmacOver(hash)));
        Algorithm {
            benchmarked: leads && hash != Hash::Sha3_256,
            ..Algorithm::new(format!("hmac-{}", hash.name()), primitive, family)
        }
    });
    let extendable = XOFS.iter().map(|&(xof, primitive, output_len)| {
        let family = Family::Digest(Box::new(shake(xof, output_len)));
        Algorithm {
            benchmarked: xof == Xof::Shake128,
            ..Algorithm::new(xof.name(), primitive, family)
        }
    });
    plain.chain(extendable).chain(keyed).collect()
}
