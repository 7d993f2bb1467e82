//! MD5, SHA-1 and SHA-2, and the MAC and key derivation built on them.

mod chain;
pub(crate) mod hasher;
pub(crate) mod hkdf;
pub(crate) mod hmac;
mod initial;
pub(crate) mod lanes;
pub(crate) mod midstate;
mod output;
#[cfg(target_arch = "x86_64")]
pub(crate) mod x86;

use alloc::vec::Vec;

use self::chain::Chain;
pub use self::hasher::Hasher;
pub use self::output::HashOutput;
use crate::Backend;
use crate::backend::Ranking;

/// The longest block of any hash.
const MAX_BLOCK: usize = 128;

/// A hash function. All take constant time.
///
/// ```
/// use cyclesmith_crypto::Hash;
///
/// assert!(Hash::Sha256.digest(b"abc").to_string().starts_with("ba7816bf"));
/// ```
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Hash {
    /// MD5. Collisions are easy to make.
    Md5,
    /// SHA-1. Collisions can be made.
    Sha1,
    /// SHA-224.
    Sha224,
    /// SHA-256.
    Sha256,
    /// SHA-384.
    Sha384,
    /// SHA-512.
    Sha512,
    /// SHA-512/224.
    Sha512_224,
    /// SHA-512/256.
    Sha512_256,
}

/// Hashes that share a compression function.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Family {
    Md5,
    Sha1,
    Sha256,
    Sha512,
}

impl Hash {
    /// Every hash function.
    pub const ALL: &[Hash] = &[
        Self::Md5,
        Self::Sha1,
        Self::Sha224,
        Self::Sha256,
        Self::Sha384,
        Self::Sha512,
        Self::Sha512_224,
        Self::Sha512_256,
    ];

    /// OpenSSL's name for it, in lower case.
    pub const fn name(self) -> &'static str {
        match self {
            Self::Md5 => "md5",
            Self::Sha1 => "sha1",
            Self::Sha224 => "sha224",
            Self::Sha256 => "sha256",
            Self::Sha384 => "sha384",
            Self::Sha512 => "sha512",
            Self::Sha512_224 => "sha512-224",
            Self::Sha512_256 => "sha512-256",
        }
    }

    /// The bytes in a digest.
    pub const fn output_len(self) -> usize {
        match self {
            Self::Md5 => 16,
            Self::Sha1 => 20,
            Self::Sha224 | Self::Sha512_224 => 28,
            Self::Sha256 | Self::Sha512_256 => 32,
            Self::Sha384 => 48,
            Self::Sha512 => 64,
        }
    }

    /// The bytes that it compresses at once.
    pub const fn block_len(self) -> usize {
        match self.family() {
            Family::Sha512 => 128,
            _ => 64,
        }
    }

    /// The backends that can run it on this CPU, fastest first.
    pub fn backends(self) -> Vec<Backend> {
        self.ranking().available()
    }

    /// The digest of `data`.
    pub fn digest(self, data: &[u8]) -> HashOutput {
        Chain::new(self, self.ranking().best()).finish(0, data)
    }

    const fn family(self) -> Family {
        match self {
            Self::Md5 => Family::Md5,
            Self::Sha1 => Family::Sha1,
            Self::Sha224 | Self::Sha256 => Family::Sha256,
            Self::Sha384 | Self::Sha512 | Self::Sha512_224 | Self::Sha512_256 => Family::Sha512,
        }
    }

    #[inline]
    fn ranking(self) -> Ranking {
        use Backend::{Avx2, Rustcrypto, Scalar, Shani};
        Ranking(match self.family() {
            Family::Md5 if cfg!(target_arch = "x86_64") => &[Scalar, Rustcrypto],
            Family::Md5 => &[Rustcrypto],
            Family::Sha1 | Family::Sha256 => &[Shani, Avx2, Rustcrypto],
            Family::Sha512 => &[Avx2, Rustcrypto],
        })
    }
}
