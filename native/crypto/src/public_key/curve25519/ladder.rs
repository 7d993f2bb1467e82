//! Montgomery's ladder, with one multiplication in each lane.

use super::{Coordinate, Prime};
use crate::Backend;
use crate::public_key::field::{Field, MOST_LANES, Portable, in_field};
use crate::simd::each;

/// `(A - 2) / 4`, for the curve's `A`.
pub(super) const A24: u64 = 121_665;

#[derive(Clone, Copy)]
pub(super) struct Job {
    /// It is clamped.
    pub(super) scalar: [u64; 4],
    pub(super) u: Coordinate,
}

/// For each step, all ones if the two points change places. They end in their own, since the scalar is even.
#[inline(always)]
pub(super) fn swaps(scalar: &[u64; 4]) -> impl Iterator<Item = u64> {
    (0..255).rev().map(|bit| swap_at(scalar, bit))
}

#[inline(always)]
fn swap_at(scalar: &[u64; 4], bit: usize) -> u64 {
    let at = |bit: usize| scalar[bit / 64 % 4] >> (bit % 64);
    ((at(bit) ^ at(bit + 1)) & 1).wrapping_neg()
}

/// Gives `results` the `X` and `Z` of each job's multiple.
pub(super) fn run(backend: Backend, jobs: &[Job], results: &mut [[Coordinate; 2]]) {
    #[cfg(target_arch = "x86_64")]
    match (backend, crate::cpu::Ifma::get(), crate::cpu::Avx2::get()) {
        (Backend::Ifma, Some(cpu), _) => {
            return in_groups::<super::Ifma>(backend, cpu, jobs, results);
        }
        (Backend::Avx2, _, Some(cpu)) => {
            return in_groups::<super::Avx2>(backend, cpu, jobs, results);
        }
        _ => {}
    }
    in_groups::<Coordinate>(backend, Portable, jobs, results);
}

fn in_groups<F: Field<Modulus = Prime>>(
    _backend: Backend,
    cpu: F::Cpu,
    jobs: &[Job],
    results: &mut [[Coordinate; 2]],
) {
    for (jobs, results) in jobs.chunks(F::LANES).zip(results.chunks_mut(F::LANES)) {
        // All the lanes take as long as two or three ladders that each use all of them.
        #[cfg(target_arch = "x86_64")]
        if F::LANES > 1 && jobs.len() < 3 {
            for (job, result) in jobs.iter().zip(results) {
                *result = super::quads::ladder(_backend, job).expect("the backend has lanes");
            }
            continue;
        }
        side_by_side::<F>(cpu, jobs, results);
    }
}

fn side_by_side<F: Field<Modulus = Prime>>(
    cpu: F::Cpu,
    jobs: &[Job],
    results: &mut [[Coordinate; 2]],
) {
    let jobs: [_; MOST_LANES] = core::array::from_fn(|lane| jobs[lane.min(jobs.len() - 1)]);
    let [x, z] = in_field!(cpu, {
        let u = F::gather(cpu, &jobs.map(|job| job.u));
        let one = F::gather(cpu, &[Coordinate::ONE]);
        let [mut x2, mut z2, mut x3, mut z3] =
            [one.loose(), F::zero(cpu).loose(), u.loose(), one.loose()];
        let swaps_at = |bit| {
            each!(MOST_LANES, |lane| if lane < F::LANES {
                swap_at(&jobs[lane].scalar, bit)
            } else {
                0
            })
        };
        for bit in (0..255).rev() {
            let swaps = swaps_at(bit);
            let [a, b, c, d] = [
                F::tight(x2 + z2),
                F::tight(x2 - z2),
                F::tight(x3 + z3),
                F::tight(x3 - z3),
            ];
            // The sum is the same either way round, so only the point that is doubled is chosen.
            let (da, cb) = (d.mul(a), c.mul(b));
            let aa = a.or_where(&swaps, c).squared();
            let bb = b.or_where(&swaps, d).squared();
            let e = aa.minus(bb);
            (x3, z3) = (
                F::tight(da + cb).square(),
                F::tight(da - cb).squared().mul(u),
            );
            (x2, z2) = (aa.mul(bb), e.mul(F::tight(aa.loose() + e.mul_small(A24))));
        }
        [
            F::tight(x2).scatter(results.len()),
            F::tight(z2).scatter(results.len()),
        ]
    });
    for (lane, result) in results.iter_mut().enumerate() {
        *result = [x[lane], z[lane]];
    }
}
