//! From the names of a suite, a group and a kind of key to their algorithms.

use cyclesmith_crypto::Hash;
use cyclesmith_registry::{self as registry, Algorithm, Operation};
use cyclesmith_study::{Error, unknown};

use super::Tls;

const SUITES: [(&str, &str, Hash); 3] = [
    ("TLS_AES_128_GCM_SHA256", "aes-128-gcm", Hash::Sha256),
    ("TLS_AES_256_GCM_SHA384", "aes-256-gcm", Hash::Sha384),
    (
        "TLS_CHACHA20_POLY1305_SHA256",
        "chacha20-poly1305",
        Hash::Sha256,
    ),
];

/// The first is the default.
const HYBRIDS: [(&str, [&str; 2]); 3] = [
    ("X25519MLKEM768", ["ml-kem-768", "x25519"]),
    ("SecP256r1MLKEM768", ["ecdh-p256", "ml-kem-768"]),
    ("SecP384r1MLKEM1024", ["ecdh-p384", "ml-kem-1024"]),
];

fn bare(name: &str) -> String {
    name.trim().replace(['-', '_'], "").to_lowercase()
}

/// The algorithm that has one of `operations`. A curve's name stands for both its ECDH and its ECDSA.
fn find(name: &str, operations: &[Operation]) -> Option<&'static Algorithm> {
    let named = registry::find(name.trim()).ok()?;
    let curve = named.name.split_once('-').map_or("", |(_, curve)| curve);
    let others = ["ecdh", "ecdsa"].map(|scheme| registry::find(&format!("{scheme}-{curve}")).ok());
    let mut all = [named].into_iter().chain(others.into_iter().flatten());
    all.find(|algorithm| {
        algorithm
            .operations()
            .iter()
            .any(|known| operations.contains(known))
    })
}

impl Tls {
    /// `suite` may be just its cipher, and `resumed` is from 0 to 1.
    pub fn find(
        suite: &str,
        group: Option<&str>,
        certificate: Option<&str>,
        resumed: f64,
    ) -> Result<Self, Error> {
        let wanted = bare(suite).replacen("tls13", "tls", 1);
        let names = SUITES.map(|(name, ..)| name);
        let (suite, cipher, hash) = (SUITES.into_iter())
            .find(|(name, cipher, _)| [bare(name), bare(cipher)].contains(&wanted))
            .ok_or_else(|| {
                unknown(
                    "suite",
                    suite,
                    names.to_vec(),
                    &format!("TLS 1.3 has {}", names.join(", ")),
                )
            })?;
        let group = group.unwrap_or(HYBRIDS[0].0);
        let (group, parts) = match HYBRIDS.iter().find(|(name, _)| bare(name) == bare(group)) {
            Some((name, parts)) => (
                name.to_string(),
                Result::from_iter(parts.map(registry::find))?,
            ),
            None => {
                let part =
                    find(group, &[Operation::Agree, Operation::Encapsulate]).ok_or_else(|| {
                        let known = [
                            &HYBRIDS.map(|(name, _)| name)[..],
                            &["X25519", "secp256r1", "secp384r1", "MLKEM768", "ffdhe2048"],
                        ]
                        .concat();
                        unknown(
                            "group",
                            group,
                            known.clone(),
                            &format!("give one such as {}", known.join(", ")),
                        )
                    })?;
                (part.name.clone(), vec![part])
            }
        };
        let certificate = certificate.unwrap_or("ecdsa-p256");
        let known = [
            "ecdsa-p256",
            "ecdsa-p384",
            "rsa2048",
            "rsa4096",
            "ed25519",
            "ml-dsa-65",
        ];
        let certificate = find(certificate, &[Operation::Sign]).ok_or_else(|| {
            unknown(
                "kind of key for a certificate",
                certificate,
                known.to_vec(),
                &format!("give one such as {}", known.join(", ")),
            )
        })?;
        Ok(Self {
            suite,
            cipher: registry::find(cipher)?,
            hash,
            group,
            parts,
            certificate,
            resumed,
        })
    }
}
