//! OpenSSL's types of key, and the library's kinds in each.

use std::ffi::CStr;

use cyclesmith_crypto::Backend;
use cyclesmith_crypto::public_key::{Error, KeyGenerator, KeyKind};

use crate::ffi::first_name;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Family {
    Rsa,
    Ec,
    X25519,
    Ed25519,
    MlKem512,
    MlKem768,
    MlKem1024,
    Hybrid,
    MlDsa44,
    MlDsa65,
    MlDsa87,
}

/// Each curve with the name that OpenSSL reports, and its NIST name.
pub(super) const CURVES: [(KeyKind, &CStr, &[u8]); 2] = [
    (KeyKind::P256, c"prime256v1", b"P-256"),
    (KeyKind::P384, c"secp384r1", b"P-384"),
];

impl Family {
    pub(crate) const ALL: [Self; 11] = [
        Self::Rsa,
        Self::Ec,
        Self::X25519,
        Self::Ed25519,
        Self::MlKem512,
        Self::MlKem768,
        Self::MlKem1024,
        Self::Hybrid,
        Self::MlDsa44,
        Self::MlDsa65,
        Self::MlDsa87,
    ];

    /// OpenSSL's name, and then the other words for it in `algorithms`.
    pub(crate) fn names(self) -> &'static CStr {
        match self {
            Self::Rsa => c"RSA:rsaEncryption:1.2.840.113549.1.1.1",
            Self::Ec => c"EC:ECDSA:ECDH:P-256:P-384",
            Self::X25519 => c"X25519",
            Self::Ed25519 => c"ED25519",
            Self::MlKem512 => c"ML-KEM-512:MLKEM512:ML-KEM",
            Self::MlKem768 => c"ML-KEM-768:MLKEM768:ML-KEM",
            Self::MlKem1024 => c"ML-KEM-1024:MLKEM1024:ML-KEM",
            Self::Hybrid => c"X25519MLKEM768",
            Self::MlDsa44 => c"ML-DSA-44:MLDSA44:ML-DSA",
            Self::MlDsa65 => c"ML-DSA-65:MLDSA65:ML-DSA",
            Self::MlDsa87 => c"ML-DSA-87:MLDSA87:ML-DSA",
        }
    }

    pub(super) fn name(self) -> &'static str {
        first_name(self.names())
    }

    /// `None` where a key's own numbers decide.
    pub(crate) fn kind(self) -> Option<KeyKind> {
        Some(match self {
            Self::Rsa | Self::Ec => return None,
            Self::X25519 => KeyKind::X25519,
            Self::Ed25519 => KeyKind::Ed25519,
            Self::MlKem512 => KeyKind::MlKem512,
            Self::MlKem768 => KeyKind::MlKem768,
            Self::MlKem1024 => KeyKind::MlKem1024,
            Self::Hybrid => KeyKind::X25519MlKem768,
            Self::MlDsa44 => KeyKind::MlDsa44,
            Self::MlDsa65 => KeyKind::MlDsa65,
            Self::MlDsa87 => KeyKind::MlDsa87,
        })
    }

    pub(super) fn is_ml_dsa(self) -> bool {
        matches!(self, Self::MlDsa44 | Self::MlDsa65 | Self::MlDsa87)
    }

    pub(super) fn signs_messages(self) -> bool {
        self == Self::Ed25519 || self.is_ml_dsa()
    }

    pub(super) fn encapsulates(self) -> bool {
        matches!(
            self,
            Self::MlKem512 | Self::MlKem768 | Self::MlKem1024 | Self::Hybrid
        )
    }
}

pub(super) fn curve_named(name: &[u8]) -> Option<KeyKind> {
    let mut curves = CURVES.into_iter();
    let found = curves
        .find(|(_, usual, nist)| usual.to_bytes().eq_ignore_ascii_case(name) || name == *nist);
    found.map(|(kind, ..)| kind)
}

pub(super) fn curve_name(kind: KeyKind) -> Option<&'static CStr> {
    let found = CURVES.into_iter().find(|curve| curve.0 == kind);
    found.map(|(_, name, _)| name)
}

/// The bytes of a kind's longest signature or of its ciphertext, and those of its shared secret.
pub(super) fn lengths(kind: KeyKind) -> (usize, usize) {
    match kind {
        KeyKind::P256 => (72, 32),
        KeyKind::P384 => (104, 48),
        KeyKind::Ed25519 => (64, 0),
        KeyKind::MlKem512 => (768, 32),
        KeyKind::MlKem768 => (1088, 32),
        KeyKind::MlKem1024 => (1568, 32),
        KeyKind::X25519MlKem768 => (1120, 64),
        KeyKind::MlDsa44 => (2420, 0),
        KeyKind::MlDsa65 => (3309, 0),
        KeyKind::MlDsa87 => (4627, 0),
        _ => (0, 32),
    }
}

pub(super) fn maker(kind: KeyKind) -> Result<KeyGenerator, Error> {
    // P-384 in lanes would overflow the 32 KiB stack of one of OpenSSL's asynchronous jobs.
    let fits = |&backend: &Backend| (kind, backend) != (KeyKind::P384, Backend::Ifma);
    let backend = kind.backends().into_iter().find(fits);
    KeyGenerator::with_backend(kind, backend.unwrap_or(Backend::Scalar))
}
