//! CBC encryption of a few messages, one in each 128-bit register. The round keys are read where
//! they lie, so there is no table of them to fill and wipe, which is most of what a small batch
//! would lose in the lanes.

use core::ops::Range;

use super::aesni::Xmm;
use super::lanes::Lanes;
use super::parallel::DEPTH;
use super::rounds::{RoundKeys, has_round};
use crate::BlockCipher;
use crate::aes::BLOCK;
use crate::barrier::reloaded;
use crate::batch::CbcJob;
use crate::cpu::Aesni;

/// Past four messages the loads are the limit, and the lanes make fewer. They then repay their
/// setup within about this many bytes a message.
const SHORT: usize = 1536;

pub(super) fn suits(jobs: &[&mut CbcJob<'_>]) -> bool {
    jobs.len() <= DEPTH / 2 || jobs.len() <= DEPTH && jobs[0].data.len() <= SHORT
}

/// Takes jobs as [`BlockKernel::encrypt_cbc_batch`](crate::block::kernel::BlockKernel) does. All
/// run to the end of the shortest, and then all but that one go on.
#[inline(always)]
pub(super) fn encrypt(
    cpu: Aesni,
    jobs: &mut [&mut CbcJob<'_>],
    keys_of: impl Fn(&BlockCipher) -> &RoundKeys,
) {
    let mut done = 0;
    crate::unroll!(count in [8, 7, 6, 5, 4, 3, 2, 1] {
        if let Some(jobs) = jobs.first_chunk_mut::<count>() {
            let end = jobs[count - 1].data.len();
            if end > done {
                run(cpu, jobs, &keys_of, core::mem::replace(&mut done, end)..end);
            }
        }
    });
}

#[inline(always)]
fn run<const N: usize>(
    cpu: Aesni,
    jobs: &mut [&mut CbcJob<'_>; N],
    keys_of: impl Fn(&BlockCipher) -> &RoundKeys,
    span: Range<usize>,
) {
    let mut keys = [keys_of(jobs[0].key); N];
    let (mut chains, mut data) = ([Xmm::new(cpu, 0); N], [core::ptr::null_mut(); N]);
    for (lane, job) in jobs.iter_mut().enumerate() {
        (keys[lane], chains[lane]) = (keys_of(job.key), Xmm::read(cpu, &job.iv));
        let rest = job.data.reborrow().split_at(span.start).1;
        let own = rest.split_at(span.len()).0.into_out_with_copied_in();
        data[lane] = own.as_mut_ptr().cast::<[u8; BLOCK]>();
    }
    let rounds = keys[0].rounds;
    for index in 0..span.len() / BLOCK {
        for (lane, chain) in chains.iter_mut().enumerate() {
            keys[lane] = reloaded(keys[lane]);
            // SAFETY: each pointer is to `span.len()` bytes of its job, which is borrowed.
            let input = Xmm::read(cpu, unsafe { &*data[lane].add(index) });
            *chain = *chain ^ (input ^ keys[lane].first_key(cpu)).pin();
        }
        crate::unroll!(slot in [1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13] {
            if has_round(rounds, slot) {
                for (chain, keys) in chains.iter_mut().zip(keys) {
                    *chain = chain.encrypt_round(keys.key(cpu, slot)).pin();
                }
            }
        });
        for (lane, chain) in chains.iter_mut().enumerate() {
            *chain = chain.encrypt_last_round(keys[lane].last_key(cpu));
            // SAFETY: as above.
            unsafe { data[lane].add(index).write(chain.to_bytes()) };
        }
    }
    for (job, chain) in jobs.iter_mut().zip(chains) {
        job.iv = chain.to_bytes();
    }
}
