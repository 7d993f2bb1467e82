//! CBC encryption of many messages, one in each lane of eight vectors (Gueron, Indocrypt 2011,
//! part III). Every lane has its own round keys, so the bound is the rate of memory accesses.
//! That is why the work is in place, with one pointer a lane, and why spare registers hold keys.

use core::arch::x86_64::*;

use super::aesni::Xmm;
use super::lanes::Lanes;
use super::parallel::DEPTH;
use super::rounds::{LAST, RoundKeys};
use crate::BlockCipher;
use crate::aes::BLOCK;
use crate::barrier::{flush, reloaded};
use crate::batch::CbcJob;
use crate::cpu::Aesni;

const MAX_LANES: usize = 16;

/// The longest that a lane idles before it is looked at again.
const IDLE_SPAN: usize = 1024;

/// Round keys and pointers that stay in registers, beside the blocks and the loop's own needs.
const HELD_KEYS: usize = 6;
const HELD_POINTERS: usize = 10;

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
    let lanes = DEPTH * V::BLOCKS;
    // Pinned, or the keys would be cleared by a call, which is slower.
    let zero = V::series(cpu, 0, 0).pin();
    let mut scratch = [0; IDLE_SPAN];
    let scratch = scratch.as_mut_ptr();
    let mut machine = Machine {
        keys: [[zero; DEPTH]; LAST + 1],
        chains: [zero; DEPTH],
        data: [scratch; MAX_LANES],
        rounds: keys_of(jobs[0].key).rounds,
        offset: 0,
    };
    let mut countdown = Countdown::new(V::narrow(cpu));
    let mut due = (1u32 << lanes) - 1;
    // The offset at which each lane's job, or its idling, ends.
    let mut ends = [0; MAX_LANES];
    let mut owners = [0; MAX_LANES];
    let (mut busy, mut next) = (0u32, 0);
    let mut delays = staggering(jobs);

    loop {
        while due != 0 {
            let lane = due.trailing_zeros() as usize % MAX_LANES;
            due &= due - 1;
            if ends[lane] != machine.offset {
                // It is too long for one count.
                countdown.set(lane, ends[lane] - machine.offset);
                continue;
            }
            if busy & 1 << lane != 0 {
                // SAFETY: the lane has just written the last block of its job's output.
                let last = unsafe {
                    machine.data[lane]
                        .wrapping_add(machine.offset - BLOCK)
                        .cast::<[u8; BLOCK]>()
                        .read()
                };
                jobs[owners[lane]].iv = last;
                busy &= !(1 << lane);
            }
            let delay = core::mem::take(&mut delays[lane]);
            let (data, len) = match jobs.get_mut(next).filter(|_| delay == 0) {
                Some(job) => {
                    machine.load(lane, keys_of(job.key), job.iv);
                    (owners[lane], busy, next) = (next, busy | 1 << lane, next + 1);
                    let data = job.data.reborrow().into_out_with_copied_in();
                    (data.as_mut_ptr(), data.len())
                }
                None => (scratch, if delay == 0 { IDLE_SPAN } else { delay }),
            };
            machine.data[lane] = data.wrapping_sub(machine.offset);
            ends[lane] = machine.offset + len;
            countdown.set(lane, len);
        }
        if busy == 0 {
            break;
        }
        let span;
        (span, due) = countdown.next(lanes);
        let end = machine.offset + span;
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

/// The blocks that each lane has before it must be looked at. They stay in two vectors, since a search in memory
/// would wait for the last narrow store.
struct Countdown([__m128i; 2]);

impl Countdown {
    #[inline(always)]
    fn new(_: Aesni) -> Self {
        // SAFETY: the token proves SSE4.1.
        Self([unsafe { _mm_setzero_si128() }; 2])
    }

    #[inline(always)]
    fn set(&mut self, lane: usize, bytes: usize) {
        let blocks = (bytes / BLOCK).min(u16::MAX.into()) as i16;
        // SAFETY: `self` was made from a token.
        unsafe {
            for (half, left) in self.0.iter_mut().enumerate() {
                let chosen = _mm_set1_epi16(lane as i16 - 8 * half as i16);
                let mask = _mm_cmpeq_epi16(chosen, _mm_setr_epi16(0, 1, 2, 3, 4, 5, 6, 7));
                *left = _mm_blendv_epi8(*left, _mm_set1_epi16(blocks), mask);
            }
        }
    }

    /// Moves on by the least count of the first `lanes`. Returns its bytes, and the lanes that it brings to zero.
    #[inline(always)]
    fn next(&mut self, lanes: usize) -> (usize, u32) {
        let [low, high] = if lanes > 8 { self.0 } else { [self.0[0]; 2] };
        // SAFETY: `self` was made from a token.
        unsafe {
            let blocks = _mm_cvtsi128_si32(_mm_minpos_epu16(_mm_min_epu16(low, high))) as u16;
            let least = _mm_set1_epi16(blocks as i16);
            self.0 = [_mm_sub_epi16(low, least), _mm_sub_epi16(high, least)];
            let due = _mm_packs_epi16(_mm_cmpeq_epi16(low, least), _mm_cmpeq_epi16(high, least));
            (
                usize::from(blocks) * BLOCK,
                _mm_movemask_epi8(due) as u32 & ((1 << lanes) - 1),
            )
        }
    }
}

/// How many jobs start in each set of the first-level cache. Buffers that lie a multiple of 4 KiB
/// apart fall in one set, which has only eight or twelve ways.
pub(super) struct Sharing([u8; 4096 / LINE]);

impl Sharing {
    pub(super) const NONE: Self = Self([0; _]);

    /// Returns how many share the job's set already.
    #[inline(always)]
    pub(super) fn add(&mut self, job: &mut CbcJob<'_>) -> u8 {
        let count = &mut self.0[job.data.get_out().as_ptr().addr() / LINE % (4096 / LINE)];
        core::mem::replace(count, *count + 1)
    }
}

/// How many bytes each lane should wait before its first job. Lanes that start a line apart stay a
/// set apart.
#[inline(always)]
fn staggering(jobs: &mut [&mut CbcJob<'_>]) -> [usize; MAX_LANES] {
    const LANES_A_SET: u8 = 4;
    let (mut delays, mut sharing) = ([0; MAX_LANES], Sharing::NONE);
    for (delay, job) in delays.iter_mut().zip(jobs) {
        *delay = usize::from(sharing.add(job) / LANES_A_SET) * LINE;
    }
    delays
}

/// Writes one lane of the vectors.
#[inline(always)]
pub(super) fn put<V: Lanes>(vectors: &mut [V; DEPTH], lane: usize, block: [u8; BLOCK]) {
    let blocks = vectors.as_mut_ptr().cast::<[u8; BLOCK]>();
    // SAFETY: a vector is its blocks end to end, and any bytes are valid in it.
    unsafe { blocks.add(lane % (DEPTH * V::BLOCKS)).write(block) }
}

struct Machine<V> {
    /// In the slots of [`RoundKeys`].
    keys: [[V; DEPTH]; LAST + 1],
    /// Each lane's last ciphertext block.
    chains: [V; DEPTH],
    /// A lane's next block is at its pointer plus `offset`, so only `offset` moves.
    data: [*mut u8; MAX_LANES],
    offset: usize,
    rounds: usize,
}

impl<V: Lanes> Machine<V> {
    #[inline(always)]
    fn load(&mut self, lane: usize, keys: &RoundKeys, iv: [u8; BLOCK]) {
        put(&mut self.chains, lane, iv);
        crate::unroll!(slot in [0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14] {
            if slot == 0 || slot + self.rounds > LAST {
                put(&mut self.keys[slot], lane, keys.bytes(slot));
            }
        });
    }

    #[inline(always)]
    fn round(&self, slot: usize, blocks: &mut [V]) {
        for (block, key) in blocks.iter_mut().zip(&self.keys[slot]) {
            *block = block.encrypt_round(*key).pin();
        }
    }

    /// Runs the first `N` vectors up to the offset `end`.
    ///
    /// # Safety
    /// Their lanes' data must be readable and writable from `offset` to `end`.
    #[inline(always)]
    unsafe fn run<const N: usize>(&mut self, cpu: V::Cpu, end: usize) {
        let mut blocks = [self.chains[0]; N];
        blocks.copy_from_slice(&self.chains[..N]);
        let (held_keys, held_pointers) = (self.keys[LAST], self.data);
        let mut offset = self.offset;
        while offset != end {
            let block_of = |this: &Self, lane: usize| {
                let data = if lane < HELD_POINTERS {
                    held_pointers[lane]
                } else {
                    this.data[lane]
                };
                data.wrapping_add(offset).cast::<[u8; BLOCK]>()
            };
            let this = reloaded(&*self);
            for (vector, block) in blocks.iter_mut().enumerate() {
                let input = V::from_blocks(
                    cpu,
                    #[inline(always)]
                    |lane| {
                        // SAFETY: the caller's promise.
                        let block = unsafe { &*block_of(this, vector * V::BLOCKS + lane) };
                        Xmm::read(V::narrow(cpu), block)
                    },
                );
                *block = (*block ^ (input ^ this.keys[0][vector]).pin()).pin();
            }
            if this.rounds > 10 {
                if this.rounds > 12 {
                    this.round(1, &mut blocks);
                    this.round(2, &mut blocks);
                }
                this.round(3, &mut blocks);
                this.round(4, &mut blocks);
            }
            crate::unroll!(slot in [5, 6, 7, 8, 9, 10, 11, 12, 13] {
                this.round(slot, &mut blocks);
            });
            let this = reloaded(this);
            for (vector, block) in blocks.iter_mut().enumerate() {
                *block = block.encrypt_last_round(if vector < HELD_KEYS {
                    held_keys[vector]
                } else {
                    this.keys[LAST][vector]
                });
                for lane in 0..V::BLOCKS {
                    // SAFETY: the caller's promise.
                    unsafe {
                        block_of(this, vector * V::BLOCKS + lane)
                            .write(block.block(lane).to_bytes())
                    };
                }
            }
            offset += BLOCK;
        }
        self.chains[..N].copy_from_slice(&blocks);
        self.offset = end;
    }
}
