//! The compression functions in ordinary integer code, for any CPU. None branches on data or indexes
//! by it.

mod md5;
mod sha1;
mod sha2;

use super::Family;
use super::chain::{Chain, Words, prefix};

/// Compresses the whole blocks of `data`.
#[inline]
pub(super) fn compress(chain: &mut Chain, data: &[u8]) {
    match (chain.hash.family(), &mut chain.words) {
        (Family::Md5, Words::Narrow(words)) => md5::compress(prefix(words), data),
        (Family::Sha1, Words::Narrow(words)) => sha1::compress(prefix(words), data),
        (_, Words::Narrow(words)) => sha2::compress_256(words, data),
        (_, Words::Wide(words)) => sha2::compress_512(words, data),
    }
}
