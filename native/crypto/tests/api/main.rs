//! Every backend against published answers and independent crates.

mod aes;
#[path = "../common/backends.rs"]
mod backends;
mod batch;
mod chacha;
mod dependencies;
mod gcm;
mod hash;
#[cfg(feature = "legacy")]
mod legacy;
mod packets;
mod public_key;
mod rekeying;
mod support;
mod traits;
mod xof;
mod xts;
