//! The public-key algorithms, each a scheme at one size.

use cyclesmith_crypto::public_key::{Curve, Error, Group, KeyKind, NamedGroup, PrivateKey};

use super::{Algorithm, Kind};

/// A modulus of fewer bits is weak.
const SOUND_BITS: usize = 2048;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Suite {
    Rsa(usize),
    Dh(Parameters),
    Elgamal(Parameters),
    Dsa(usize),
    Ecdh(Curve),
    Ecdsa(Curve),
    EcElgamal(Curve),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Parameters {
    Named(NamedGroup),
    /// A new group of this many bits.
    Random(usize),
}

impl Suite {
    pub(crate) fn key_kind(self) -> KeyKind {
        match self {
            Self::Rsa(_) => KeyKind::Rsa,
            Self::Dh(_) | Self::Elgamal(_) => KeyKind::Dh,
            Self::Dsa(_) => KeyKind::Dsa,
            Self::Ecdh(_) | Self::Ecdsa(_) | Self::EcElgamal(_) => KeyKind::Ec,
        }
    }

    /// Whether its modulus has under 2048 bits.
    pub fn is_short(self) -> bool {
        match self {
            Self::Rsa(bits) | Self::Dsa(bits) => bits < SOUND_BITS,
            Self::Dh(group) | Self::Elgamal(group) => match group {
                Parameters::Named(name) => name.bits() < SOUND_BITS,
                Parameters::Random(bits) => bits < SOUND_BITS,
            },
            _ => false,
        }
    }

    pub fn generate(self) -> Result<PrivateKey, Error> {
        match self {
            Self::Rsa(bits) => PrivateKey::generate_legacy_rsa(bits),
            Self::Dh(group) | Self::Elgamal(group) => PrivateKey::generate_dh(&match group {
                Parameters::Named(name) => Group::named(name),
                Parameters::Random(bits) => Group::generate(bits)?,
            }),
            Self::Dsa(bits) => PrivateKey::generate_dsa(&Group::generate(bits)?),
            Self::Ecdh(curve) | Self::Ecdsa(curve) | Self::EcElgamal(curve) => {
                PrivateKey::generate_ec(curve)
            }
        }
    }

    pub(super) fn operations(self) -> &'static [&'static str] {
        match self {
            Self::Rsa(_) => &[
                "sign",
                "verify",
                "sign-pss",
                "verify-pss",
                "encrypt",
                "decrypt",
            ],
            Self::Dsa(_) | Self::Ecdsa(_) => &["sign", "verify"],
            Self::Dh(_) => &["agree"],
            Self::Ecdh(_) => &["agree", "agree-cofactor"],
            Self::Elgamal(_) | Self::EcElgamal(_) => &["encrypt", "decrypt"],
        }
    }

    fn named(self, name: impl Into<String>) -> Algorithm {
        Algorithm {
            legacy: self.is_short() || !matches!(self, Self::Rsa(_) | Self::Dh(_)),
            ..Algorithm::new(name, Kind::PublicKey(self))
        }
    }
}

pub(super) fn algorithms() -> Vec<Algorithm> {
    let mut all = Vec::from([1024, 2048, 3072, 4096, 8192].map(|bits| match bits {
        SOUND_BITS => rsa(bits).alias("rsa"),
        _ => rsa(bits),
    }));
    all.push(Suite::Dh(Parameters::Random(1024)).named("dh1024"));
    all.extend(NamedGroup::ALL.iter().map(|&group| {
        let algorithm = Suite::Dh(Parameters::Named(group)).named(group.name());
        match group.name().strip_prefix("ffdhe") {
            Some(bits) => algorithm
                .alias(format!("dh{bits}"))
                .alias(format!("ffdh{bits}")),
            None => algorithm,
        }
    }));
    all.push(Suite::Elgamal(Parameters::Random(1024)).named("elgamal1024"));
    all.push(Suite::Elgamal(Parameters::Named(NamedGroup::Ffdhe2048)).named("elgamal2048"));
    all.extend([1024, 2048, 3072].map(|bits| Suite::Dsa(bits).named(format!("dsa{bits}"))));
    for (curve, name, sec_name) in [
        (Curve::B163, "b163", "sect163r2"),
        (Curve::K163, "k163", "sect163k1"),
        (Curve::B233, "b233", "sect233r1"),
        (Curve::B283, "b283", "sect283r1"),
    ] {
        let on_curve = |suite: Suite, scheme| {
            (suite.named(format!("{scheme}-{name}"))).alias(format!("{scheme}-{sec_name}"))
        };
        all.extend([
            on_curve(Suite::Ecdh(curve), "ecdh"),
            on_curve(Suite::Ecdsa(curve), "ecdsa")
                .alias(name)
                .alias(sec_name),
            on_curve(Suite::EcElgamal(curve), "ec-elgamal"),
        ]);
    }
    all
}

/// RSA at a size that isn't listed, such as `rsa2500`. Making its key checks the size.
pub(super) fn unlisted(name: &str) -> Option<&'static Algorithm> {
    let bits = name.strip_prefix("rsa")?.parse().ok()?;
    Some(Box::leak(Box::new(rsa(bits))))
}

fn rsa(bits: usize) -> Algorithm {
    Suite::Rsa(bits).named(format!("rsa{bits}"))
}
