//! The public-key algorithms, each a scheme at one size.

use cyclesmith_crypto::public_key::{Curve, KeyKind, NamedGroup, Scheme};

use crate::public_key::keys::{GroupKeys, Parameters, RsaKeys};
use crate::public_key::schemes::{
    CofactorDiffieHellman, DiffieHellman, Dss, Elgamal, Pkcs1v15, Pss, RsaOaep, WholeMessage,
};
use crate::{Algorithm, Family, KeyPairs, Operation, Suite, Task};

type Tasks = &'static [(Operation, Task)];

const RSA: Tasks = &[
    (Operation::Sign, Task::Sign(&Pkcs1v15)),
    (Operation::Verify, Task::Verify(&Pkcs1v15)),
    (Operation::SignPss, Task::Sign(&Pss)),
    (Operation::VerifyPss, Task::Verify(&Pss)),
    (Operation::Encrypt, Task::Encrypt(&RsaOaep)),
    (Operation::Decrypt, Task::Decrypt(&RsaOaep)),
];
const DSS: Tasks = &[
    (Operation::Sign, Task::Sign(&Dss)),
    (Operation::Verify, Task::Verify(&Dss)),
];
const DH: Tasks = &[(Operation::Agree, Task::Agree(&DiffieHellman))];
const ECDH: Tasks = &[
    (Operation::Agree, Task::Agree(&DiffieHellman)),
    (
        Operation::AgreeCofactor,
        Task::Agree(&CofactorDiffieHellman),
    ),
];
const ELGAMAL: Tasks = &[
    (Operation::Encrypt, Task::Encrypt(&Elgamal)),
    (Operation::Decrypt, Task::Decrypt(&Elgamal)),
];

const KEYGEN: (Operation, Task) = (Operation::Keygen, Task::Generate);
const EXCHANGE: Tasks = &[DH[0], KEYGEN];
const ECDSA: Tasks = &[DSS[0], DSS[1], KEYGEN];
const ED25519: Tasks = &[
    (Operation::Sign, Task::Sign(&WholeMessage(Scheme::Ed25519))),
    (
        Operation::Verify,
        Task::Verify(&WholeMessage(Scheme::Ed25519)),
    ),
    KEYGEN,
];
const ML_DSA: Tasks = &[
    (Operation::Sign, Task::Sign(&WholeMessage(Scheme::MlDsa))),
    (
        Operation::Verify,
        Task::Verify(&WholeMessage(Scheme::MlDsa)),
    ),
    KEYGEN,
];
const KEM: Tasks = &[
    (Operation::Encapsulate, Task::Encapsulate),
    (Operation::Decapsulate, Task::Decapsulate),
    KEYGEN,
];

/// Each with its name and aliases.
const CURRENT: [(KeyKind, &str, Tasks, &[&str]); 13] = [
    (KeyKind::X25519, "X25519", EXCHANGE, &["x25519"]),
    (KeyKind::Ed25519, "Ed25519", ED25519, &["ed25519"]),
    (KeyKind::P256, "ECDH", EXCHANGE, &["ecdh-p256"]),
    (
        KeyKind::P256,
        "ECDSA",
        ECDSA,
        &["ecdsa-p256", "p256", "prime256v1", "secp256r1"],
    ),
    (KeyKind::P384, "ECDH", EXCHANGE, &["ecdh-p384"]),
    (
        KeyKind::P384,
        "ECDSA",
        ECDSA,
        &["ecdsa-p384", "p384", "secp384r1"],
    ),
    (KeyKind::MlKem512, "ML-KEM", KEM, &["ml-kem-512"]),
    (KeyKind::MlKem768, "ML-KEM", KEM, &["ml-kem-768"]),
    (KeyKind::MlKem1024, "ML-KEM", KEM, &["ml-kem-1024"]),
    (
        KeyKind::X25519MlKem768,
        "X25519MLKEM768",
        KEM,
        &["x25519mlkem768"],
    ),
    (KeyKind::MlDsa44, "ML-DSA", ML_DSA, &["ml-dsa-44"]),
    (KeyKind::MlDsa65, "ML-DSA", ML_DSA, &["ml-dsa-65"]),
    (KeyKind::MlDsa87, "ML-DSA", ML_DSA, &["ml-dsa-87"]),
];

/// Each with its NIST and its SEC name.
const BINARY_CURVES: [(Curve, &str, &str); 4] = [
    (Curve::B163, "b163", "sect163r2"),
    (Curve::K163, "k163", "sect163k1"),
    (Curve::B233, "b233", "sect233r1"),
    (Curve::B283, "b283", "sect283r1"),
];

pub(super) fn algorithms() -> Vec<Algorithm> {
    let mut all = Vec::from(CURRENT.map(|(kind, primitive, tasks, names)| Algorithm {
        aliases: names[1..].iter().map(|&alias| alias.into()).collect(),
        representative: true,
        benchmarked: true,
        ..entry(names[0], primitive, kind, tasks)
    }));
    all.extend([1024, 2048, 3072, 4096, 8192].map(|bits| match bits {
        2048 => rsa(bits).alias("rsa"),
        _ => rsa(bits),
    }));
    let random = || GroupKeys::dh(Parameters::Random(1024));
    all.push(entry("dh1024", "DH", random(), DH));
    all.extend(NamedGroup::ALL.iter().map(|&group| dh(group)));
    all.push(entry("elgamal1024", "ElGamal", random(), ELGAMAL));
    let named = GroupKeys::dh(Parameters::Named(NamedGroup::Ffdhe2048));
    all.push(Algorithm {
        legacy: true,
        representative: true,
        ..entry("elgamal2048", "ElGamal", named, ELGAMAL)
    });
    all.extend([1024, 2048, 3072].map(|bits| Algorithm {
        legacy: true,
        representative: bits == 1024,
        benchmarked: bits <= 2048,
        ..entry(format!("dsa{bits}"), "DSA", GroupKeys::dsa(bits), DSS)
    }));
    all.extend(BINARY_CURVES.into_iter().flat_map(on_binary_curve));
    all
}

/// RSA at a size that isn't listed, such as `rsa2500`. Making its key checks the size.
pub(crate) fn unlisted(name: &str) -> Option<&'static Algorithm> {
    let bits = name.strip_prefix("rsa")?.parse().ok()?;
    Some(Box::leak(Box::new(rsa(bits))))
}

fn entry(
    name: impl Into<String>,
    primitive: &'static str,
    keys: impl KeyPairs + 'static,
    tasks: Tasks,
) -> Algorithm {
    let (legacy, keys) = (keys.is_weak(), Box::new(keys));
    Algorithm {
        legacy,
        ..Algorithm::new(name, primitive, Family::PublicKey(Suite { keys, tasks }))
    }
}

fn rsa(bits: usize) -> Algorithm {
    Algorithm {
        representative: bits == 2048,
        benchmarked: (2048..=4096).contains(&bits),
        ..entry(format!("rsa{bits}"), "RSA", RsaKeys { bits }, RSA)
    }
}

fn dh(group: NamedGroup) -> Algorithm {
    let keys = GroupKeys::dh(Parameters::Named(group));
    let bits = group.name().strip_prefix("ffdhe");
    Algorithm {
        aliases: bits.map_or(Vec::new(), |bits| {
            vec![format!("dh{bits}"), format!("ffdh{bits}")]
        }),
        representative: matches!(group, NamedGroup::Ffdhe2048 | NamedGroup::Ffdhe3072),
        benchmarked: matches!(group, NamedGroup::Ffdhe2048 | NamedGroup::Ffdhe4096),
        ..entry(group.name(), "DH", keys, DH)
    }
}

fn on_binary_curve((curve, name, sec_name): (Curve, &str, &str)) -> [Algorithm; 3] {
    let scheme = |scheme: &str, primitive, tasks| Algorithm {
        aliases: vec![format!("{scheme}-{sec_name}")],
        legacy: true,
        representative: true,
        benchmarked: true,
        ..entry(format!("{scheme}-{name}"), primitive, curve, tasks)
    };
    [
        scheme("ecdh", "ECDH", ECDH),
        scheme("ecdsa", "ECDSA", DSS).alias(name).alias(sec_name),
        Algorithm {
            representative: curve == Curve::B163,
            benchmarked: false,
            ..scheme("ec-elgamal", "ElGamal", ELGAMAL)
        },
    ]
}
