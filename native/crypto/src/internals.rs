//! What `techniques` and `leakage` share with the library. No stable interface, and not for users.

pub use crate::cpu::missing_cpu_feature;
#[cfg(target_arch = "x86_64")]
pub use crate::public_key::integer::internals::*;
pub use crate::verdict::conceal;

/// SHA-1's round constants.
#[cfg(target_arch = "x86_64")]
pub const SHA1: [u32; 4] = crate::hash::constants::SHA1;
/// SHA-256's round constants.
#[cfg(target_arch = "x86_64")]
pub const SHA256: [u32; 64] = crate::hash::constants::SHA256;
/// SHA-512's round constants.
#[cfg(target_arch = "x86_64")]
pub const SHA512: [u64; 80] = crate::hash::constants::SHA512;
pub use crate::public_key::lattice::ml_dsa::arithmetic as ml_dsa_arithmetic;
