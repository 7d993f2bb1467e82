//! ECB, CBC decryption and CTR over one vector kernel for each direction.
//!
//! A kernel computes `output = cipher(source) ^ mask` on a group of blocks. In CBC the mask is the
//! ciphertext one block earlier; in CTR the source is counters and the mask is the data.

use core::marker::PhantomData;

use super::Bmi;
use super::ymm::Ymm;
use crate::BlockCipher;
use crate::batch::CbcJob;
use crate::block::kernel::{BlockKernel, MAX_BLOCK, chunks};
use crate::buffer::Io;
use crate::cpu::Avx2;
use crate::legacy::scalar::{Block, Rounds, Scalar, Tier};
use crate::wipe::wipe;

/// The bytes in the largest group.
const MAX_GROUP: usize = 2048;

pub(super) static ZEROS: [u8; MAX_GROUP] = [0; MAX_GROUP];

/// A cipher with a vector kernel.
pub(super) trait Wide: Rounds {
    /// The bytes that the kernel takes at once: whole vectors.
    const GROUP: usize;
    /// For fewer bytes than this, the integer code beats a padded group.
    const FEWEST: usize;

    /// Room for one group.
    type Scratch: AsMut<[u8]> + Copy;
    const SCRATCH: Self::Scratch;

    /// What the kernel needs beside the integer code's key. It wipes itself.
    type Extra: Default + Send + Sync;

    fn prepare(&self, _: &mut Self::Extra) {}

    fn run_group<const ENCRYPT: bool>(&self, extra: &Self::Extra, group: Group<'_>);

    /// As [`BlockKernel::encrypt_cbc_batch`].
    fn encrypt_batch(&self, cpu: Avx2, jobs: &mut [&mut CbcJob<'_>]);
}

/// The operands of a kernel, all of one length. The output may be the source or the mask.
pub(super) struct Group<'a> {
    pub(super) cpu: Avx2,
    source: *const [u8; 32],
    mask: *const [u8; 32],
    output: *mut [u8; 32],
    vectors: usize,
    borrow: PhantomData<&'a mut [u8]>,
}

impl<'a> Group<'a> {
    /// `cipher(data) ^ mask`.
    #[inline(always)]
    pub(super) fn masked(cpu: Avx2, data: Io<'a>, mask: &'a [u8]) -> Self {
        let (mask, vectors) = (&mask[..data.len()], data.len() / Ymm::BYTES);
        let (source, output) = data.into_raw();
        Self {
            cpu,
            source: source.cast(),
            mask: mask.as_ptr().cast(),
            output: output.cast(),
            vectors,
            borrow: PhantomData,
        }
    }

    /// `cipher(counters) ^ data`.
    #[inline(always)]
    fn counted(cpu: Avx2, data: Io<'a>, counters: &'a [u8]) -> Self {
        let mut group = Self::masked(cpu, data, counters);
        (group.source, group.mask) = (group.mask, group.source);
        group
    }

    /// Checks the length once, so that no access has to.
    #[inline(always)]
    pub(super) fn of_len(mut self, len: usize) -> Self {
        assert!(self.vectors == len / Ymm::BYTES);
        self.vectors = len / Ymm::BYTES;
        self
    }

    #[inline(always)]
    pub(super) fn load(&self, index: usize) -> Ymm {
        assert!(index < self.vectors);
        // SAFETY: the source is borrowed, and has that many vectors.
        Ymm::new(self.cpu, unsafe { self.source.add(index).read() })
    }

    #[inline(always)]
    pub(super) fn store(&mut self, index: usize, value: Ymm) {
        assert!(index < self.vectors);
        // SAFETY: the mask and the output are borrowed, and have that many vectors.
        unsafe {
            let mask = Ymm::new(self.cpu, self.mask.add(index).read());
            self.output.add(index).write((value ^ mask).bytes());
        }
    }
}

pub(super) struct Vectorised<C: Wide> {
    pub(super) scalar: Scalar<C, Bmi, false>,
    extra: C::Extra,
}

impl<C: Wide> Vectorised<C> {
    pub(super) fn new(empty: C, cpu: Avx2) -> Self {
        Self {
            scalar: Scalar::new(empty, Bmi(cpu)),
            extra: Default::default(),
        }
    }

    /// The cipher inside a job's key.
    pub(super) fn of(key: &BlockCipher) -> &C {
        &key.kernel_as::<Self>().scalar.cipher
    }

    pub(super) fn expand(&mut self, key: &[u8]) {
        self.scalar.cipher.expand(key);
        self.scalar.cipher.prepare(&mut self.extra);
    }

    #[inline(always)]
    fn cpu(&self) -> Avx2 {
        self.scalar.tier.0
    }

    #[inline(never)]
    fn run<const ENCRYPT: bool>(&self, group: Group<'_>) {
        self.cpu().enable(
            #[inline(always)]
            move || (self.scalar.cipher).run_group::<ENCRYPT>(&self.extra, group.of_len(C::GROUP)),
        );
    }

    /// Gives `step` the whole groups of `data`, and then the rest, padded. If that is too short to
    /// pay, it is returned instead. `step` also learns how many bytes are real.
    #[inline(always)]
    fn walk<'a>(&self, data: Io<'a>, mut step: impl FnMut(Io<'_>, usize)) -> Io<'a> {
        let rest_len = Some(data.len() % C::GROUP).filter(|&len| len < C::FEWEST);
        let vector_len = data.len() - rest_len.unwrap_or(0);
        let (data, rest) = data.split_at(vector_len);
        for mut chunk in chunks(data, C::GROUP) {
            let len = chunk.len();
            if len == C::GROUP {
                step(chunk, C::GROUP);
            } else {
                let mut padded = C::SCRATCH;
                let padded = padded.as_mut();
                padded[..len].copy_from_slice(chunk.get_in());
                step(padded.into(), len);
                chunk.get_out().copy_from_slice(&padded[..len]);
                wipe(padded);
            }
        }
        rest
    }

    fn ecb<const ENCRYPT: bool>(&self, data: Io<'_>) {
        let rest = self.walk(data, |group, _| {
            self.run::<ENCRYPT>(Group::masked(self.cpu(), group, &ZEROS));
        });
        if !rest.is_empty() {
            self.scalar.ecb::<ENCRYPT>(rest);
        }
    }
}

impl<C: Wide> BlockKernel for Vectorised<C> {
    fn encrypt_ecb(&self, data: Io<'_>) {
        self.ecb::<true>(data);
    }

    fn decrypt_ecb(&self, data: Io<'_>) {
        self.ecb::<false>(data);
    }

    fn encrypt_cbc(&self, iv: &mut [u8], data: Io<'_>) {
        self.scalar.encrypt_cbc(iv, data);
    }

    fn encrypt_cbc_batch(&self, jobs: &mut [&mut CbcJob<'_>]) {
        self.scalar.cipher.encrypt_batch(self.cpu(), jobs);
    }

    fn decrypt_cbc(&self, iv: &mut [u8], data: Io<'_>) {
        let cpu = self.cpu();
        let rest = cpu.enable(
            #[inline(always)]
            || {
                let (mut previous, block) = (C::SCRATCH, C::Block::LEN);
                let previous = previous.as_mut();
                self.walk(
                    data,
                    #[inline(always)]
                    |group, len| {
                        previous[..block].copy_from_slice(iv);
                        previous[block..].copy_from_slice(&group.get_in()[..C::GROUP - block]);
                        iv.copy_from_slice(&group.get_in()[len - block..len]);
                        self.run::<false>(Group::masked(cpu, group, previous));
                    },
                )
            },
        );
        if !rest.is_empty() {
            self.scalar.decrypt_cbc(iv, rest);
        }
    }

    fn apply_ctr(&self, counter: &mut [u8], data: Io<'_>) {
        let (cpu, block) = (self.cpu(), C::Block::LEN);
        let mut wide = [0; MAX_BLOCK];
        wide[MAX_BLOCK - block..].copy_from_slice(counter);
        let mut next = u128::from_be_bytes(wide);
        let rest = cpu.enable(
            #[inline(always)]
            || {
                let mut counters = C::SCRATCH;
                let counters = counters.as_mut();
                self.walk(
                    data,
                    #[inline(always)]
                    |group, len| {
                        count(cpu, C::Block::LEN, next, counters);
                        next = next.wrapping_add((len / C::Block::LEN) as u128);
                        self.run::<true>(Group::counted(cpu, group, counters));
                    },
                )
            },
        );
        counter.copy_from_slice(&next.to_be_bytes()[MAX_BLOCK - block..]);
        if !rest.is_empty() {
            self.scalar.apply_ctr(counter, rest);
        }
    }
}

/// Fills `counters` with big-endian numbers of `block` bytes, from `first` on.
#[inline(always)]
fn count(cpu: Avx2, block: usize, first: u128, counters: &mut [u8]) {
    let (high, low) = ((first >> 64) as u64, first as u64);
    let (values, offsets, step) = if block == 8 {
        ([low; 4], [0, 1, 2, 3], [4; 4])
    } else if low.checked_add(MAX_GROUP as u64).is_some() {
        ([high, low, high, low], [0, 0, 0, 1], [0, 2, 0, 2])
    } else {
        return count_through_carry(first, counters);
    };
    let mut values = Ymm::from_64(cpu, values).plus_64(Ymm::from_64(cpu, offsets));
    for vector in counters.as_chunks_mut().0 {
        let big_endian = values.shuffle([7, 6, 5, 4, 3, 2, 1, 0, 15, 14, 13, 12, 11, 10, 9, 8]);
        *vector = big_endian.bytes();
        values = values.plus_64(Ymm::from_64(cpu, step));
    }
}

#[cold]
#[inline(never)]
fn count_through_carry(first: u128, counters: &mut [u8]) {
    for (offset, counter) in (0..).zip(counters.as_chunks_mut().0) {
        *counter = first.wrapping_add(offset).to_be_bytes();
    }
}
