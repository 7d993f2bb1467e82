//! RSA and Diffie-Hellman; with the feature `legacy`, DSA and the binary curves too.
//!
//! A [`PrivateKey`] or a [`PublicKey`] is checked when it is made, so an operation never meets a bad
//! one. Randomness comes from the operating system.
//!
//! ```
//! use cyclesmith_crypto::Hash;
//! use cyclesmith_crypto::public_key::{PrivateKey, PublicKey, Scheme};
//!
//! let key = PrivateKey::generate_rsa(2048)?;
//! let signature = key.sign(Scheme::Pss(Hash::Sha256), b"message")?;
//!
//! let public = PublicKey::parse(key.public_key().to_pem().as_bytes())?;
//! public.verify(Scheme::Pss(Hash::Sha256), b"message", &signature)?;
//! # Ok::<(), cyclesmith_crypto::public_key::Error>(())
//! ```

mod algorithm;
#[cfg(any(feature = "key-formats", feature = "legacy"))]
mod asn1;
mod batch;
#[cfg(feature = "legacy")]
mod curve;
mod dh;
#[cfg(feature = "legacy")]
mod dsa;
#[cfg(feature = "legacy")]
mod dss;
#[cfg(feature = "legacy")]
mod ec;
mod error;
#[cfg(feature = "key-formats")]
mod format;
mod group;
pub(crate) mod hazmat;
pub(crate) mod integer;
mod kind;
mod private;
mod public;
mod random;
mod rsa;
mod scheme;

pub use zeroize::Zeroizing;

pub use self::batch::{SignRequest, sign_batch};
#[cfg(feature = "legacy")]
pub use self::curve::Curve;
pub use self::error::Error;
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
