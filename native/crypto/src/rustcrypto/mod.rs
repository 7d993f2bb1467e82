//! Types with RustCrypto's names and traits, so that moving to them changes one `use` line.
//!
//! ```
//! use aead::{Aead, KeyInit};
//! use cyclesmith_crypto::rustcrypto::Aes256Gcm; // in place of aes_gcm::Aes256Gcm
//!
//! let cipher = Aes256Gcm::new(&[7; 32].into());
//! let sealed = cipher.encrypt(b"unique nonce".into(), b"plaintext".as_slice())?;
//! assert_eq!(cipher.decrypt(b"unique nonce".into(), sealed.as_slice())?, b"plaintext");
//! # Ok::<(), aead::Error>(())
//! ```

pub(crate) mod block;
mod chacha;
mod encapsulation;
mod hash;
#[cfg(feature = "legacy")]
mod legacy;
mod sealing;
mod signing;
mod sponges;

pub use self::block::*;
pub use self::chacha::ChaCha20;
pub use self::encapsulation::*;
pub use self::hash::*;
#[cfg(feature = "legacy")]
pub use self::legacy::*;
pub use self::sealing::*;
pub use self::signing::{Signature, SigningKey, VerifyingKey};
pub use self::sponges::*;
pub use {aead, cipher, digest, kem, signature};

/// The traits that every type here has. `$title` is what the type that it replaces calls itself.
macro_rules! named {
    ($name:ty, $title:expr) => {
        impl ::cipher::AlgorithmName for $name {
            fn write_alg_name(f: &mut core::fmt::Formatter<'_>) -> core::fmt::Result {
                f.write_str($title)
            }
        }

        impl ::zeroize::ZeroizeOnDrop for $name {}
    };
}
pub(crate) use named;

/// For the traits' constructors, which can't fail because their types fix every length.
pub(crate) const LENGTH_IS_FIXED: &str = "the type fixes a valid length";
