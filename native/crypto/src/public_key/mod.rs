//! Signatures, key agreement and key encapsulation: Ed25519, X25519, P-256, P-384, ML-KEM, ML-DSA, RSA and
//! Diffie-Hellman. The feature `legacy` adds DSA and the binary curves.
//!
//! A [`PrivateKey`] or a [`PublicKey`] is checked when it is made, so an operation never meets a bad
//! one. Randomness comes from the operating system.
//!
//! ```
//! use cyclesmith_crypto::public_key::{KeyKind, PrivateKey, PublicKey, Scheme};
//!
//! let key = PrivateKey::generate(KeyKind::Ed25519)?;
//! let signature = key.sign(Scheme::Ed25519, b"message")?;
//!
//! let public = PublicKey::parse(key.public_key().to_pem().as_bytes())?;
//! public.verify(Scheme::Ed25519, b"message", &signature)?;
//! # Ok::<(), cyclesmith_crypto::public_key::Error>(())
//! ```

mod algorithm;
mod asn1;
mod batch;
#[cfg(feature = "legacy")]
mod curve;
mod curve25519;
mod dh;
#[cfg(feature = "legacy")]
mod dsa;
#[cfg(feature = "legacy")]
mod dss;
#[cfg(feature = "legacy")]
mod ec;
mod error;
mod field;
#[cfg(feature = "key-formats")]
mod format;
mod generator;
mod group;
pub(crate) mod hazmat;
mod hybrid;
pub(crate) mod integer;
mod kind;
pub(crate) mod lattice;
mod nist;
mod nonces;
mod pair;
mod private;
mod public;
mod random;
mod rsa;
mod scheme;

pub use zeroize::Zeroizing;

pub use self::batch::{
    SignRequest, VerifyRequest, agree_batch, decapsulate_batch, encapsulate_batch, sign_batch,
    verify_batch,
};
#[cfg(feature = "legacy")]
pub use self::curve::Curve;
pub use self::error::Error;
#[cfg(feature = "key-formats")]
pub use self::format::KeyForm;
pub use self::generator::{KeyGenerator, generate_batch};
pub use self::group::{Group, NamedGroup};
pub use self::kind::KeyKind;
pub use self::private::PrivateKey;
pub use self::public::PublicKey;
pub use self::rsa::Oaep;
pub use self::scheme::Scheme;
use crate::scrub::{Depth, scrubbed};

/// Runs the whole of a public call that handles a private key or a secret message.
#[inline(always)]
fn with_secrets<R>(work: impl FnOnce() -> R) -> R {
    scrubbed(Depth::PRIVATE_KEY, work)
}
