//! Hashes, and the MAC and key derivation built on them. MD5, SHA-1 and SHA-2 are Merkle-Damgård
//! chains; SHA-3 and SHAKE are sponges.

mod chain;
pub(crate) mod chain_hasher;
pub(crate) mod constants;
pub(crate) mod hasher;
pub(crate) mod hkdf;
pub(crate) mod hmac;
mod initial;
mod keccak;
pub(crate) mod lanes;
#[cfg(feature = "rustcrypto-traits")]
pub(crate) mod midstate;
mod output;
mod prefix;
#[cfg(feature = "rustcrypto-backend")]
mod rustcrypto;
mod scalar;
mod sponge;
pub(crate) mod sponge_lanes;
#[cfg(target_arch = "x86_64")]
mod x86;
pub(crate) mod xof;

use alloc::vec::Vec;

use self::chain::Chain;
pub use self::hasher::Hasher;
pub use self::output::HashOutput;
use self::sponge::Sha3;
use crate::Backend;
use crate::backend::Ranking;

/// The longest block of a Merkle-Damgård hash.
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
    /// SHA3-224.
    Sha3_224,
    /// SHA3-256.
    Sha3_256,
    /// SHA3-384.
    Sha3_384,
    /// SHA3-512.
    Sha3_512,
}

/// Hashes that share a compression function or a permutation.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Family {
    Md5,
    Sha1,
    Sha256,
    Sha512,
    Keccak,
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
        Self::Sha3_224,
        Self::Sha3_256,
        Self::Sha3_384,
        Self::Sha3_512,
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
            Self::Sha3_224 => "sha3-224",
            Self::Sha3_256 => "sha3-256",
            Self::Sha3_384 => "sha3-384",
            Self::Sha3_512 => "sha3-512",
        }
    }

    /// The bytes in a digest.
    pub const fn output_len(self) -> usize {
        match self {
            Self::Md5 => 16,
            Self::Sha1 => 20,
            Self::Sha224 | Self::Sha512_224 | Self::Sha3_224 => 28,
            Self::Sha256 | Self::Sha512_256 | Self::Sha3_256 => 32,
            Self::Sha384 | Self::Sha3_384 => 48,
            Self::Sha512 | Self::Sha3_512 => 64,
        }
    }

    /// The bytes that it takes in at once, which for SHA-3 is the sponge's rate.
    pub const fn block_len(self) -> usize {
        match self.family() {
            Family::Keccak => sponge::rate(self.output_len()),
            _ => self.chain_block_len(),
        }
    }

    /// [`Hash::block_len`] where it is known not to be a sponge's, and so is a power of two.
    #[inline]
    const fn chain_block_len(self) -> usize {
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
        self.digest_on(self.ranking().best(), data)
    }

    #[inline]
    fn digest_on(self, backend: Backend, data: &[u8]) -> HashOutput {
        match self.is_sponge() {
            true => Sha3::digest(self, backend, data),
            false => Chain::new(self, backend).finish(0, data),
        }
    }

    #[inline]
    const fn is_sponge(self) -> bool {
        matches!(self.family(), Family::Keccak)
    }

    const fn family(self) -> Family {
        match self {
            Self::Md5 => Family::Md5,
            Self::Sha1 => Family::Sha1,
            Self::Sha224 | Self::Sha256 => Family::Sha256,
            Self::Sha384 | Self::Sha512 | Self::Sha512_224 | Self::Sha512_256 => Family::Sha512,
            Self::Sha3_224 | Self::Sha3_256 | Self::Sha3_384 | Self::Sha3_512 => Family::Keccak,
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
            Family::Keccak => keccak::RANKING.0,
        })
    }
}
