//! CBC encryption of 32 messages in 512-bit vectors. Moving single blocks in and out of such wide
//! lanes would cost more than the rounds, so each message moves a chunk of four blocks at a time,
//! through a transpose. Masks end a message inside a chunk, and keep an idle lane off memory.

use core::arch::x86_64::*;

use super::cbc_lanes::{Sharing, put};
use super::lanes::Lanes;
use super::parallel::{DEPTH, nth};
use super::rounds::{LAST, RoundKeys, has_round};
use super::vaes512::Zmm;
use crate::BlockCipher;
use crate::aes::BLOCK;
use crate::barrier::{flush, reloaded};
use crate::batch::CbcJob;
use crate::cpu::Vaes512;

const STEPS: usize = 4;
const CHUNK: usize = STEPS * BLOCK;
const LANES: usize = DEPTH * Zmm::BLOCKS;

/// The ways of the first-level cache that the lanes may fill.
const LANES_A_SET: u8 = 8;

/// The most bytes between two looks at the lanes. An idle lane's pointer may run that far.
const SPAN: usize = size_of::<Staged>();

/// For each step of a chunk, its plaintext and then its ciphertext.
type Staged = [[Zmm; DEPTH]; STEPS];

/// Takes jobs as [`BlockKernel::encrypt_cbc_batch`](crate::block::kernel::BlockKernel) does.
#[inline(always)]
pub(super) fn encrypt(
    cpu: Vaes512,
    jobs: &mut [&mut CbcJob<'_>],
    keys_of: impl Fn(&BlockCipher) -> &RoundKeys,
) {
    // Pinned, or the keys would be cleared by a call, which is slower.
    let zero = Zmm::series(cpu, 0, 0).pin();
    let mut staged = [[zero; DEPTH]; STEPS];
    // An access that a mask hides is still slow if nothing is mapped there.
    let mapped: *mut u8 = staged.as_mut_ptr().cast();
    let mut machine = Machine {
        keys: [[zero; DEPTH]; LAST + 1],
        chains: Zmm::EMPTY_BATCH,
        inputs: [mapped; LANES],
        outputs: [mapped; LANES],
        left: [0; LANES],
        rounds: keys_of(jobs[0].key).rounds,
    };
    let (mut owners, mut busy, mut next) = ([0; LANES], 0u32, 0);
    loop {
        let (mut sharing, mut span) = (Sharing::NONE, SPAN);
        while busy != !0
            && let Some(job) = jobs.get_mut(next)
        {
            if sharing.add(job) >= LANES_A_SET {
                // It starts a chunk later, and so stays a set apart.
                span = CHUNK;
                break;
            }
            let lane = busy.trailing_ones() as usize;
            machine.load(lane, keys_of(job.key), job);
            (owners[lane], busy, next) = (next, busy | 1 << lane, next + 1);
        }
        if busy == 0 {
            break;
        }
        let shortest =
            (machine.left.iter()).fold(span - 1, |least, left| least.min(left.wrapping_sub(1)));
        let span = (shortest + 1).next_multiple_of(CHUNK);
        // SAFETY: the jobs' buffers are borrowed for the whole call, and none ends before the last chunk.
        unsafe {
            match DEPTH - busy.leading_zeros() as usize / Zmm::BLOCKS {
                0..=2 => machine.run::<2>(cpu, &mut staged, span),
                3..=4 => machine.run::<4>(cpu, &mut staged, span),
                5..=6 => machine.run::<6>(cpu, &mut staged, span),
                _ => machine.run::<DEPTH>(cpu, &mut staged, span),
            }
        }
        let mut ended = busy & machine.advance(cpu, span);
        busy &= !ended;
        while ended != 0 {
            let lane = ended.trailing_zeros() as usize;
            ended &= ended - 1;
            (machine.inputs[lane], machine.outputs[lane]) = (mapped, mapped);
            let job = &mut *jobs[owners[lane]];
            job.iv = *job.data.get_out().last_chunk().unwrap_or(&job.iv);
        }
    }
    machine.keys = [[zero; DEPTH]; LAST + 1];
    flush(&mut machine.keys);
}

#[repr(C, align(64))]
struct Machine {
    /// In the slots of [`RoundKeys`].
    keys: [[Zmm; DEPTH]; LAST + 1],
    /// Each lane's last ciphertext block.
    chains: [[u8; BLOCK]; LANES],
    /// Each lane's next chunk.
    inputs: [*const u8; LANES],
    outputs: [*mut u8; LANES],
    /// The bytes that each lane has still to do.
    left: [usize; LANES],
    rounds: usize,
}

impl Machine {
    #[inline(always)]
    fn load(&mut self, lane: usize, keys: &RoundKeys, job: &mut CbcJob<'_>) {
        crate::unroll!(slot in [0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14] {
            if slot == 0 || has_round(self.rounds, slot) {
                put(&mut self.keys[slot], lane, keys.bytes(slot));
            }
        });
        self.chains[lane] = job.iv;
        self.left[lane] = job.data.len();
        (self.inputs[lane], self.outputs[lane]) = job.data.reborrow().into_raw();
    }

    /// Runs `span` bytes, which are whole chunks, in the first `N` vectors.
    ///
    /// # Safety
    /// The lanes' data must be readable and writable for the bytes that they have left, which
    /// are none or reach the last chunk.
    #[inline(always)]
    unsafe fn run<const N: usize>(&mut self, cpu: Vaes512, staged: &mut Staged, span: usize) {
        let mut blocks = [staged[0][0]; N];
        for (vector, block) in blocks.iter_mut().enumerate() {
            *block = nth(cpu, self.chains.as_flattened(), vector);
        }
        let (mut whole, mut last) = (self.masks::<N>(cpu, 0), self.masks::<N>(cpu, span - CHUNK));
        flush(&mut whole);
        flush(&mut last);
        for offset in (0..span).step_by(CHUNK) {
            let masks = if offset + CHUNK == span {
                &last
            } else {
                &whole
            };
            for vector in 0..N {
                let mut chunks = [blocks[0]; Zmm::BLOCKS];
                for (lane, chunk) in (Zmm::BLOCKS * vector..).zip(&mut chunks) {
                    let input = self.inputs[lane].wrapping_add(offset).cast();
                    // SAFETY: the mask keeps to the lane's data, for which the caller vouches.
                    *chunk = Zmm(unsafe { _mm512_maskz_loadu_epi64(masks[lane], input) });
                }
                for (staged, input) in staged.iter_mut().zip(transpose(chunks)) {
                    staged[vector] = input;
                }
            }
            for staged in &mut *staged {
                flush(staged);
                reloaded(&*self).step(&mut blocks, staged);
            }
            flush(staged);
            for vector in 0..N {
                let steps = staged.each_ref().map(|step| step[vector]);
                for (lane, chunk) in (Zmm::BLOCKS * vector..).zip(transpose(steps)) {
                    let output = self.outputs[lane].wrapping_add(offset).cast();
                    // SAFETY: as above.
                    unsafe { _mm512_mask_storeu_epi64(output, masks[lane], chunk.0) };
                }
            }
        }
        for (block, chains) in blocks.iter().zip(self.chains.chunks_mut(Zmm::BLOCKS)) {
            block.write(chains.as_flattened_mut());
        }
    }

    /// The 64-bit words that each lane has of the chunk at `offset`.
    #[inline(always)]
    fn masks<const N: usize>(&self, _: Vaes512, offset: usize) -> [u8; LANES] {
        let mut masks = [0; LANES];
        let groups = self.left.as_chunks::<8>().0.iter().take(N / 2);
        for (left, masks) in groups.zip(masks.as_chunks_mut::<8>().0) {
            // SAFETY: the token proves AVX-512, and both groups have eight lanes.
            unsafe {
                let (left, offset) = (
                    _mm512_loadu_epi64(left.as_ptr().cast()),
                    _mm512_set1_epi64(offset as i64),
                );
                let words = _mm512_srli_epi64::<3>(_mm512_sub_epi64(
                    _mm512_max_epu64(left, offset),
                    offset,
                ));
                let ones = _mm512_set1_epi64(-1);
                let kept = _mm512_xor_si512(_mm512_sllv_epi64(ones, words), ones);
                _mm_storeu_si64(masks.as_mut_ptr(), _mm512_cvtepi64_epi8(kept));
            }
        }
        masks
    }

    /// Moves past `span` bytes, and returns the lanes that have none left.
    #[inline(always)]
    fn advance(&mut self, _: Vaes512, span: usize) -> u32 {
        for lane in 0..LANES {
            let stride = self.left[lane].min(span);
            self.inputs[lane] = self.inputs[lane].wrapping_add(stride);
            self.outputs[lane] = self.outputs[lane].wrapping_add(stride);
            self.left[lane] -= stride;
        }
        let mut empty = 0;
        for (group, left) in self.left.as_chunks::<8>().0.iter().enumerate() {
            // SAFETY: the token proves AVX-512, and a group has eight lanes.
            let zeros = unsafe {
                let left = _mm512_loadu_epi64(left.as_ptr().cast());
                _mm512_testn_epi64_mask(left, left)
            };
            empty |= u32::from(zeros) << (8 * group);
        }
        empty
    }

    /// Chains one block of each lane onto `blocks`. `staged` brings plaintext and takes ciphertext.
    #[inline(always)]
    fn step(&self, blocks: &mut [Zmm], staged: &mut [Zmm; DEPTH]) {
        for (vector, block) in blocks.iter_mut().enumerate() {
            *block = (*block ^ staged[vector] ^ self.keys[0][vector]).pin();
        }
        crate::unroll!(slot in [1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13] {
            if has_round(self.rounds, slot) {
                for (vector, block) in blocks.iter_mut().enumerate() {
                    *block = block.encrypt_round(self.keys[slot][vector]).pin();
                }
            }
        });
        for (vector, block) in blocks.iter_mut().enumerate() {
            *block = block.encrypt_last_round(self.keys[LAST][vector]);
            staged[vector] = *block;
        }
    }
}

/// Trades block `i` of vector `j` with block `j` of vector `i`.
#[inline(always)]
fn transpose(mut rows: [Zmm; 4]) -> [Zmm; 4] {
    for _ in 0..2 {
        let [Zmm(a), Zmm(b), Zmm(c), Zmm(d)] = rows;
        // SAFETY: the vectors prove AVX-512.
        rows = unsafe {
            [
                Zmm(_mm512_shuffle_i64x2::<0b10_00_10_00>(a, b)).pin(),
                Zmm(_mm512_shuffle_i64x2::<0b10_00_10_00>(c, d)).pin(),
                Zmm(_mm512_shuffle_i64x2::<0b11_01_11_01>(a, b)).pin(),
                Zmm(_mm512_shuffle_i64x2::<0b11_01_11_01>(c, d)).pin(),
            ]
        };
    }
    rows
}
