//! The `shani` and `avx2` compression kernels. None branches on data or indexes by it.

#![allow(unsafe_code)]

mod constants;
mod sha1_avx2;
mod sha1_shani;
mod sha256_shani;
mod sha2_avx2;
mod sha2_words;
mod vector;

use super::Family;
use super::chain::{Chain, Words, prefix};
use crate::Backend;
use crate::cpu::{Avx2, Shani};

/// Compresses the whole blocks of `data`, or returns `None` if the chain's backend isn't here.
#[inline]
pub(super) fn compress(chain: &mut Chain, data: &[u8]) -> Option<()> {
    match (chain.backend, chain.hash.family(), &mut chain.words) {
        (Backend::Shani, Family::Sha1, Words::Narrow(words)) => {
            sha1_shani::compress(Shani::get()?, prefix(words), data)
        }
        (Backend::Shani, Family::Sha256, Words::Narrow(words)) => {
            sha256_shani::compress(Shani::get()?, words, data)
        }
        (Backend::Avx2, Family::Sha1, Words::Narrow(words)) => {
            sha1_avx2::compress(Avx2::get()?, prefix(words), data)
        }
        (Backend::Avx2, Family::Sha256, Words::Narrow(words)) => {
            sha2_avx2::compress(Avx2::get()?, words, data)
        }
        (Backend::Avx2, Family::Sha512, Words::Wide(words)) => {
            sha2_avx2::compress(Avx2::get()?, words, data)
        }
        _ => return None,
    }
    Some(())
}
