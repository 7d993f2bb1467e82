//! ML-KEM (FIPS 203) and ML-DSA (FIPS 204). Their time goes mostly to Keccak, so each step gathers all the
//! sponges that it can, from every job of a batch, and runs them side by side.

pub(crate) mod ml_dsa;
pub(super) mod ml_kem;
mod packing;
mod transform;

use crate::hash::sponge_lanes::{self, Job};
use crate::simd::Vector;
use crate::{Backend, Xof};

/// The kernels in vectors of one kind.
#[derive(Clone, Copy)]
struct In<V: Vector>(V::Cpu);

/// Boxes the kernels of a backend, which takes no memory.
macro_rules! kernels_of {
    ($backend:expr) => {
        match (
            $backend,
            $crate::cpu::Avx512::get(),
            $crate::cpu::Avx2::get(),
        ) {
            #[cfg(target_arch = "x86_64")]
            (Backend::Avx512, Some(cpu), _) => Box::new(In::<$crate::simd::Zmm>(cpu)),
            #[cfg(target_arch = "x86_64")]
            (Backend::Avx2, _, Some(cpu)) => Box::new(In::<$crate::simd::Ymm>(cpu)),
            _ => Box::new(In::<$crate::simd::Portable>(())),
        }
    };
}
use kernels_of;

/// The row and the column of each entry of a matrix, row by row.
fn places(rows: usize, columns: usize) -> impl Iterator<Item = (usize, usize)> {
    (0..rows * columns).map(move |index| (index / columns, index % columns))
}

/// More than either standard asks a sampler to try. It falls short less than once in `2^256` times.
const LONGEST_STREAM: usize = 6 * 168;

/// Gives `sample` the start of a stream, and in the rare case that it wants more, a longer start.
#[inline]
fn sample_from<const N: usize>(
    backend: Backend,
    xof: Xof,
    seed: [&[u8]; N],
    start: &[u8],
    mut sample: impl FnMut(&[u8]) -> bool,
) {
    if !sample(start) {
        let mut longer = [0; LONGEST_STREAM];
        sponge_lanes::run(backend, [Job::shake(xof, seed, &mut longer)]);
        assert!(sample(&longer), "SHAKE is broken");
    }
}
