//! The compression functions of the RustCrypto crates, for CPUs that we have no kernel for.

use super::Family;
use super::chain::{Chain, Words, prefix};

/// Compresses the whole blocks of `data`.
#[inline]
pub(super) fn compress(chain: &mut Chain, data: &[u8]) {
    match (chain.hash.family(), &mut chain.words) {
        (Family::Md5, Words::Narrow(words)) => {
            md5::block_api::compress(prefix(words), data.as_chunks().0)
        }
        (Family::Sha1, Words::Narrow(words)) => {
            sha1::block_api::compress(prefix(words), data.as_chunks().0)
        }
        (_, Words::Narrow(words)) => sha2::block_api::compress256(words, data.as_chunks().0),
        (_, Words::Wide(words)) => sha2::block_api::compress512(words, data.as_chunks().0),
    }
}
