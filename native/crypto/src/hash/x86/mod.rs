//! The compression kernels for x86-64. None branches on data or indexes by it.

#![allow(unsafe_code)]

mod lanes;
mod sha1_avx2;
mod sha1_shani;
mod sha256_shani;
mod sha2_avx2;
mod sha2_words;
mod vector;

use super::Family;
use super::chain::{Chain, Words, prefix};
use super::lanes::{Job, fill};
use crate::Backend;
use crate::cpu::{Avx2, Avx512, Shani};
use crate::simd::{Ymm, Zmm};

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

/// Runs `jobs` in lanes, or returns `None` if `backend` has none or the batch is too small.
pub(super) fn run_lanes(start: &Chain, backend: Backend, jobs: &mut [Job<'_, '_>]) -> Option<()> {
    match (backend, start.hash.family()) {
        // SAFETY: the token proves the features.
        (Backend::Shani, Family::Sha256) => unsafe { run_shani_lanes(Shani::get()?, start, jobs) },
        // SAFETY: the token proves the features.
        (Backend::Avx2, _) => unsafe { run_avx2_lanes(Avx2::get()?, start, jobs) },
        // SAFETY: the token proves the features.
        (Backend::Avx512, _) => unsafe { run_avx512_lanes(Avx512::get()?, start, jobs) },
        _ => None,
    }
}

#[target_feature(enable = "sse4.1,sha")]
fn run_shani_lanes(cpu: Shani, start: &Chain, jobs: &mut [Job<'_, '_>]) -> Option<()> {
    fill(start, 2, jobs, |states, data, blocks| {
        sha256_shani::compress_two(cpu, states, data, blocks)
    })
}

#[target_feature(enable = "avx2,bmi1,bmi2")]
fn run_avx2_lanes(cpu: Avx2, start: &Chain, jobs: &mut [Job<'_, '_>]) -> Option<()> {
    lanes::run::<Ymm, 4, 8, 16>(cpu, start, fewest(start), jobs)
}

#[target_feature(enable = "avx512f,avx512vl,avx512bw,avx512dq,bmi1,bmi2")]
fn run_avx512_lanes(cpu: Avx512, start: &Chain, jobs: &mut [Job<'_, '_>]) -> Option<()> {
    lanes::run::<Zmm, 8, 16, 32>(cpu, start, fewest(start), jobs)
}

/// A block in all lanes costs about as much as this many blocks alone.
fn fewest(start: &Chain) -> usize {
    match (start.hash.family(), start.backend) {
        (Family::Md5, _) => 2,
        (Family::Sha1, Backend::Shani) => 4,
        (Family::Sha256, Backend::Shani) => 6,
        _ => 3,
    }
}
