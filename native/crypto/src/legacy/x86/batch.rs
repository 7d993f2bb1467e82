//! CBC encryption of many messages, one in each lane of a kernel whose lanes have their own keys.

use alloc::vec;
use alloc::vec::Vec;

use crate::BlockCipher;
use crate::batch::CbcJob;
use crate::wipe::wipe;

/// A kernel that encrypts one block in each lane.
pub(super) trait Lanes<'key> {
    const BLOCK: usize;
    const COUNT: usize;

    fn set_key(&mut self, lane: usize, key: &'key BlockCipher);

    /// `blocks` has one for every lane.
    fn encrypt(&mut self, blocks: &mut [u8]);
}

const CACHE_LINE: usize = 64;

/// A job in its lane.
struct Running {
    job: usize,
    lane: usize,
    input: *const u8,
    output: *mut u8,
    /// The bytes still to do, which both pointers reach.
    left: usize,
}

/// Takes jobs as [`BlockKernel::encrypt_cbc_batch`](crate::block::kernel::BlockKernel) does. Idle
/// lanes cost as much as busy ones, so once fewer than `fewest` jobs remain they run alone.
pub(super) fn encrypt<'key, L: Lanes<'key>>(
    jobs: &mut [&mut CbcJob<'key>],
    fewest: usize,
    lanes: impl FnOnce() -> L,
) {
    if jobs.len() < fewest {
        return jobs.iter_mut().for_each(|job| job.run_alone());
    }
    let (mut lanes, mut room) = (lanes(), vec![0; L::COUNT * L::BLOCK + CACHE_LINE]);
    let start = room.as_ptr().addr().wrapping_neg() % CACHE_LINE;
    let chains = &mut room[start..];
    let chain = |lane: usize| lane * L::BLOCK..(lane + 1) * L::BLOCK;
    let mut running = Vec::with_capacity(L::COUNT);
    let mut idle: Vec<_> = (0..L::COUNT).rev().collect();
    let mut waiting = 0..jobs.len();
    loop {
        while let Some(lane) = idle.pop()
            && let Some(index) = waiting.next()
        {
            let job = &mut *jobs[index];
            lanes.set_key(lane, job.key);
            chains[chain(lane)].copy_from_slice(&job.iv[..L::BLOCK]);
            let left = job.data.len();
            let (input, output) = job.data.reborrow().into_raw();
            running.push(Running {
                job: index,
                lane,
                input,
                output,
                left,
            });
        }
        if waiting.is_empty() && running.len() < fewest {
            break;
        }
        advance(&mut lanes, &mut running, chains);
        running.retain(|run| {
            if run.left == 0 {
                jobs[run.job].iv[..L::BLOCK].copy_from_slice(&chains[chain(run.lane)]);
                idle.push(run.lane);
            }
            run.left > 0
        });
    }
    for run in running {
        let CbcJob { key, iv, data } = &mut *jobs[run.job];
        let (iv, done) = (&mut iv[..L::BLOCK], data.len() - run.left);
        iv.copy_from_slice(&chains[chain(run.lane)]);
        key.kernel.encrypt_cbc(iv, data.reborrow().split_at(done).1);
    }
    // An idle lane goes on encrypting under its last key.
    wipe(chains);
}

/// Runs until the first job ends.
fn advance<'key, L: Lanes<'key>>(lanes: &mut L, running: &mut [Running], chains: &mut [u8]) {
    let span = running.iter().map(|run| run.left).min().unwrap_or(0);
    let chains = &mut chains[..L::COUNT * L::BLOCK];
    for offset in (0..span).step_by(L::BLOCK) {
        for run in &*running {
            let chain = &mut chains[run.lane * L::BLOCK..][..L::BLOCK];
            let mut block = [0; 16];
            // SAFETY: `offset` is a whole block short of `left`, and the job is borrowed.
            unsafe {
                run.input
                    .add(offset)
                    .copy_to_nonoverlapping(block.as_mut_ptr(), L::BLOCK)
            };
            crate::block::kernel::xor(chain, &block);
        }
        lanes.encrypt(chains);
        for run in &*running {
            let chain = &chains[run.lane * L::BLOCK..][..L::BLOCK];
            // SAFETY: as above.
            unsafe {
                run.output
                    .add(offset)
                    .copy_from_nonoverlapping(chain.as_ptr(), L::BLOCK)
            };
        }
    }
    for run in running {
        (run.input, run.output) = (run.input.wrapping_add(span), run.output.wrapping_add(span));
        run.left -= span;
    }
}
