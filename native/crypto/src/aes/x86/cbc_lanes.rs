//! CBC encryption of many messages, one in each lane of eight vectors (Gueron, Indocrypt 2011,
//! part III). Every lane has its own round keys, so the bound is the rate of loads.

use core::mem::MaybeUninit;

use super::aesni::Xmm;
use super::lanes::Lanes;
use super::parallel::DEPTH;
use super::rounds::{LAST, RoundKeys};
use crate::BlockCipher;
use crate::aes::BLOCK;
use crate::barrier::{flush, reloaded};
use crate::batch::CbcJob;

const MAX_LANES: usize = 16;

/// The longest that a lane idles before it is looked at again.
const IDLE_SPAN: usize = 1024;

static ZEROS: [u8; IDLE_SPAN] = [0; IDLE_SPAN];

const LINE: usize = 64;

/// Whether enough work lies beside the longest job to pay for setting up the lanes.
pub(super) fn pays(jobs: &[&mut CbcJob<'_>]) -> bool {
    jobs.iter()
        .skip(1)
        .take(MAX_LANES)
        .map(|job| job.data.len())
        .sum::<usize>()
        >= 256
}

/// Takes jobs as [`BlockKernel::encrypt_cbc_batch`](crate::block::kernel::BlockKernel) does.
#[inline(always)]
pub(super) fn encrypt<V: Lanes>(
    cpu: V::Cpu,
    jobs: &mut [&mut CbcJob<'_>],
    keys_of: impl Fn(&BlockCipher) -> &RoundKeys,
) {
    let (aesni, lanes) = (V::narrow(cpu), DEPTH * V::BLOCKS);
    let zero = V::series(cpu, 0, 0);
    let mut discard = MaybeUninit::<[u8; IDLE_SPAN]>::uninit();
    let mut machine = Machine {
        keys: [[zero; DEPTH]; LAST + 1],
        chains: [zero; DEPTH],
        inputs: [core::ptr::null(); MAX_LANES],
        outputs: [core::ptr::null_mut(); MAX_LANES],
        rounds: keys_of(jobs[0].key).rounds,
        offset: 0,
    };
    // The offset at which each lane's job, or its idling, ends.
    let mut ends = [0; MAX_LANES];
    let mut owners = [0; MAX_LANES];
    let (mut busy, mut next) = (0u32, 0);
    let mut delays = staggering(&jobs[..jobs.len().min(lanes)]);

    loop {
        let mut due = 0u32;
        for (lane, &end) in ends[..lanes].iter().enumerate() {
            due |= u32::from(end == machine.offset) << lane;
        }
        while due != 0 {
            let lane = due.trailing_zeros() as usize % MAX_LANES;
            due &= due - 1;
            if busy & 1 << lane != 0 {
                // SAFETY: the lane has just written the last block of its job's output.
                let last = unsafe {
                    machine.outputs[lane]
                        .wrapping_add(machine.offset - BLOCK)
                        .cast::<[u8; BLOCK]>()
                        .read()
                };
                jobs[owners[lane]].iv = last;
                busy &= !(1 << lane);
            }
            let delay = core::mem::take(&mut delays[lane]);
            let (input, output, len) = match jobs.get_mut(next).filter(|_| delay == 0) {
                Some(job) => {
                    machine.load(cpu, lane, keys_of(job.key), Xmm::read(aesni, &job.iv));
                    (owners[lane], busy, next) = (next, busy | 1 << lane, next + 1);
                    let len = job.data.len();
                    let (input, output) = job.data.reborrow().into_raw();
                    (input, output, len)
                }
                None => (
                    ZEROS.as_ptr(),
                    discard.as_mut_ptr().cast(),
                    if delay == 0 { IDLE_SPAN } else { delay },
                ),
            };
            machine.inputs[lane] = input.wrapping_sub(machine.offset);
            machine.outputs[lane] = output.wrapping_sub(machine.offset);
            ends[lane] = machine.offset + len;
        }
        if busy == 0 {
            break;
        }
        let end = ends[..lanes].iter().copied().fold(usize::MAX, usize::min);
        // SAFETY: no lane ends before `end`, and the jobs' buffers are borrowed for the whole call.
        unsafe {
            if busy >> (lanes / 2) == 0 {
                machine.run::<{ DEPTH / 2 }>(cpu, end);
            } else {
                machine.run::<DEPTH>(cpu, end);
            }
        }
    }
    machine.keys = [[zero; DEPTH]; LAST + 1];
    flush(&mut machine.keys);
}

/// How many bytes each lane should wait before its first job. Buffers that lie a multiple of 4 KiB
/// apart fall in one set of the first-level cache, which has only eight ways; lanes that start a
/// line apart stay a set apart.
#[inline(always)]
fn staggering(jobs: &[&mut CbcJob<'_>]) -> [usize; MAX_LANES] {
    const LANES_A_SET: u8 = 4;
    let (mut delays, mut sharing) = ([0; MAX_LANES], [0u8; 4096 / LINE]);
    for (delay, job) in delays.iter_mut().zip(jobs) {
        let count = &mut sharing[job.data.get_in().as_ptr().addr() / LINE % (4096 / LINE)];
        *delay = usize::from(*count / LANES_A_SET) * LINE;
        *count += 1;
    }
    delays
}

struct Machine<V> {
    /// In the slots of [`RoundKeys`].
    keys: [[V; DEPTH]; LAST + 1],
    /// Each lane's last ciphertext block.
    chains: [V; DEPTH],
    /// A lane's next block is at its pointer plus `offset`, so only `offset` moves.
    inputs: [*const u8; MAX_LANES],
    outputs: [*mut u8; MAX_LANES],
    offset: usize,
    rounds: usize,
}

impl<V: Lanes> Machine<V> {
    /// Whole vectors are rewritten, because a load can't be forwarded from a store of half of it.
    #[inline(always)]
    fn load(&mut self, cpu: V::Cpu, lane: usize, keys: &RoundKeys, iv: Xmm) {
        let (vector, lane) = (lane / V::BLOCKS % DEPTH, lane % V::BLOCKS);
        self.chains[vector] = self.chains[vector].replace(cpu, lane, iv);
        crate::unroll!(slot in [0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14] {
            if slot == 0 || slot + self.rounds > LAST {
                self.keys[slot][vector] = self.keys[slot][vector].replace(cpu, lane, keys.key(V::narrow(cpu), slot));
            }
        });
    }

    /// Runs the first `N` vectors up to the offset `end`.
    ///
    /// # Safety
    /// Their lanes' inputs must be readable, and their outputs writable, from `offset` to `end`.
    #[inline(always)]
    unsafe fn run<const N: usize>(&mut self, cpu: V::Cpu, end: usize) {
        let mut blocks = [self.chains[0]; N];
        blocks.copy_from_slice(&self.chains[..N]);
        for offset in (self.offset..end).step_by(BLOCK) {
            let this = reloaded(&*self);
            for (vector, block) in blocks.iter_mut().enumerate() {
                let input = V::from_blocks(
                    cpu,
                    #[inline(always)]
                    |lane| {
                        let input = this.inputs[vector * V::BLOCKS + lane].wrapping_add(offset);
                        // SAFETY: the caller's promise.
                        Xmm::read(V::narrow(cpu), unsafe { &*input.cast::<[u8; BLOCK]>() })
                    },
                );
                *block = *block ^ (input ^ this.keys[0][vector]).pin();
            }
            crate::unroll!(slot in [1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13] {
                if slot > 4 || slot + this.rounds > LAST {
                    for (block, key) in blocks.iter_mut().zip(&this.keys[slot]) {
                        *block = block.encrypt_round(*key).pin();
                    }
                }
            });
            for (vector, block) in blocks.iter_mut().enumerate() {
                *block = block.encrypt_last_round(this.keys[LAST][vector]);
                for lane in 0..V::BLOCKS {
                    let output = this.outputs[vector * V::BLOCKS + lane].wrapping_add(offset);
                    // SAFETY: the caller's promise.
                    unsafe {
                        output
                            .cast::<[u8; BLOCK]>()
                            .write(block.block(lane).to_bytes())
                    };
                }
            }
        }
        self.chains[..N].copy_from_slice(&blocks);
        self.offset = end;
    }
}
