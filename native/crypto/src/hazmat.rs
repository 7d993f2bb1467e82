//! Operations that are easy to misuse. Each says how.

pub use crate::aes::gcm::{GcmStream, with_short_tags};
#[cfg(target_arch = "x86_64")]
pub use crate::aes::x86::AesSchedule;
pub use crate::block::padding::{pad, unpadded_len};
pub use crate::chacha::pieces::ChaChaStream;
pub use crate::hash::hasher::{restore_hasher, save_hasher};
pub use crate::poly1305::Poly1305;
pub use crate::public_key::hazmat::*;
