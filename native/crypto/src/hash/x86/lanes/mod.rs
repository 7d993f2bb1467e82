//! One message in each lane of an AVX2 or AVX-512 vector.

mod md5;
mod sha1;
mod sha2;
mod vector;

use crate::hash::Family;
use crate::hash::chain::Chain;
use crate::hash::lanes::{Job, fill};
use crate::simd::Vector as Register;

/// Runs `jobs` in registers of `WIDE` 64-bit and `NARROW` 32-bit lanes, or MD5 in two of them,
/// which make `DOUBLE` lanes. `fewest` is as for [`fill`].
#[inline(always)]
pub(super) fn run<R: Register, const WIDE: usize, const NARROW: usize, const DOUBLE: usize>(
    cpu: R::Cpu,
    start: &Chain,
    fewest: usize,
    jobs: &mut [Job<'_, '_>],
) -> Option<()> {
    const { assert!(WIDE == 2 * R::PARTS && NARROW == 2 * WIDE && DOUBLE == 2 * NARROW) };
    macro_rules! fill {
        ($word:ty, $lanes:ident, $kernel:expr) => {
            fill::<$word, $lanes>(start, fewest, jobs, |states, data, blocks| {
                R::enable(
                    cpu,
                    #[inline(always)]
                    || $kernel(cpu, states, &data, blocks),
                )
            })
        };
    }
    match start.hash.family() {
        Family::Md5 => fill!(u32, DOUBLE, md5::compress::<R>),
        Family::Sha1 => fill!(u32, NARROW, sha1::compress::<R>),
        Family::Sha256 => fill!(u32, NARROW, sha2::compress::<R, u32>),
        Family::Sha512 => fill!(u64, WIDE, sha2::compress::<R, u64>),
        Family::Keccak => None,
    }
}
