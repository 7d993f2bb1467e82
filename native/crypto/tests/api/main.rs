//! Every backend against published answers and independent crates.

mod aes;
mod batch;
mod gcm;
mod hash;
#[cfg(feature = "legacy")]
mod legacy;
mod public_key;
mod rekeying;
mod support;
mod traits;
mod xts;
