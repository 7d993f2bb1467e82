//! Every backend against the published vectors in `../shared/data/vectors`.

mod aes;
mod ascon;
#[path = "../common/backends.rs"]
mod backends;
mod chacha;
mod hash;
#[cfg(feature = "legacy")]
mod legacy;
mod public_key;
mod records;
mod sha3;
