//! Every backend against the published vectors in `../shared/data/vectors`.

mod aes;
mod hash;
#[cfg(feature = "legacy")]
mod legacy;
mod public_key;
mod records;
