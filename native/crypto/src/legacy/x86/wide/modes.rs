//! ECB, CBC decryption and CTR over one vector kernel for each direction.
//!
//! A kernel computes `output = cipher(source) ^ mask` on a group of blocks. In CBC the mask is the
//! ciphertext one block earlier; in CTR the source is counters and the mask is the data.

use alloc::sync::Arc;
use core::marker::PhantomData;
use core::panic::RefUnwindSafe;

use super::Cpu;
use super::Vector;
use crate::BlockCipher;
use crate::batch::CbcJob;
use crate::block::kernel::{BlockKernel, MAX_BLOCK, chunks};
use crate::buffer::Io;
use crate::legacy::scalar::{Block, Rounds, Scalar, Tier};
use crate::legacy::x86::Bmi;
use crate::scrub::{Depth, scrubbed};
use crate::wipe::wipe;

/// The bytes in the largest group.
const MAX_GROUP: usize = 64 * Vector::BYTES;

pub(crate) static ZEROS: [u8; MAX_GROUP] = [0; MAX_GROUP];

/// A cipher with a vector kernel.
pub(crate) trait Wide: Rounds {
    /// The bytes that the kernel takes at once: whole vectors.
    const GROUP: usize;
    /// For fewer bytes than this, the integer code beats a padded group.
    const FEWEST: usize;

    /// Room for one group.
    type Scratch: AsMut<[u8]> + Copy;
    const SCRATCH: Self::Scratch;

    /// What the kernel needs beside the integer code's key. It wipes itself.
    type Extra: Default + Send + Sync + RefUnwindSafe;

    fn prepare(&self, _: &mut Self::Extra) {}

    fn run_group<const ENCRYPT: bool>(&self, extra: &Self::Extra, group: Group<'_>);

    /// As [`BlockKernel::encrypt_cbc_batch`].
    fn encrypt_batch(&self, cpu: Cpu, jobs: &mut [&mut CbcJob<'_>]);
}

/// The operands of a kernel, all of one length. The output may be the source or the mask.
pub(crate) struct Group<'a> {
    pub(crate) cpu: Cpu,
    source: *const [u8; Vector::BYTES],
    mask: *const [u8; Vector::BYTES],
    output: *mut [u8; Vector::BYTES],
    vectors: usize,
    borrow: PhantomData<&'a mut [u8]>,
}

impl<'a> Group<'a> {
    /// `cipher(data) ^ mask`.
    #[inline(always)]
    pub(crate) fn masked(cpu: Cpu, data: Io<'a>, mask: &'a [u8]) -> Self {
        let (mask, vectors) = (&mask[..data.len()], data.len() / Vector::BYTES);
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
    fn counted(cpu: Cpu, data: Io<'a>, counters: &'a [u8]) -> Self {
        let mut group = Self::masked(cpu, data, counters);
        (group.source, group.mask) = (group.mask, group.source);
        group
    }

    /// Checks the length once, so that no access has to.
    #[inline(always)]
    pub(crate) fn of_len(mut self, len: usize) -> Self {
        assert!(self.vectors == len / Vector::BYTES);
        self.vectors = len / Vector::BYTES;
        self
    }

    #[inline(always)]
    pub(crate) fn load(&self, index: usize) -> Vector {
        assert!(index < self.vectors);
        // SAFETY: the source is borrowed, and has that many vectors.
        Vector::new(self.cpu, unsafe { self.source.add(index).read() })
    }

    #[inline(always)]
    pub(crate) fn store(&mut self, index: usize, value: Vector) {
        assert!(index < self.vectors);
        // SAFETY: the mask and the output are borrowed, and have that many vectors.
        unsafe {
            let mask = Vector::new(self.cpu, self.mask.add(index).read());
            self.output.add(index).write((value ^ mask).bytes());
        }
    }
}

pub(crate) struct Vectorised<C: Wide> {
    scalar: Scalar<C, Bmi, false>,
    extra: C::Extra,
    cpu: Cpu,
}

impl<C: Wide> Vectorised<C> {
    /// Expands the key where it will stay.
    pub(crate) fn kernel(empty: C, cpu: Cpu, key: &[u8]) -> Option<Arc<dyn BlockKernel>> {
        let mut kernel = Arc::new(Self {
            scalar: Scalar::new(empty, Bmi(cpu.narrow())),
            extra: Default::default(),
            cpu,
        });
        let Self { scalar, extra, .. } = Arc::get_mut(&mut kernel)?;
        scrubbed(Depth::LEGACY_KEY, || {
            scalar.cipher.expand(key);
            scalar.cipher.prepare(extra);
        });
        Some(kernel)
    }

    /// The cipher inside a job's key.
    pub(crate) fn of(key: &BlockCipher) -> &C {
        &key.kernel_as::<Self>().scalar.cipher
    }

    #[inline(never)]
    fn run<const ENCRYPT: bool>(&self, group: Group<'_>) {
        self.cpu.enable(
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
            self.run::<ENCRYPT>(Group::masked(self.cpu, group, &ZEROS));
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
        self.scalar.cipher.encrypt_batch(self.cpu, jobs);
    }

    fn decrypt_cbc(&self, iv: &mut [u8], data: Io<'_>) {
        let cpu = self.cpu;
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
        let (cpu, block) = (self.cpu, C::Block::LEN);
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
fn count(cpu: Cpu, block: usize, first: u128, counters: &mut [u8]) {
    let (high, low) = ((first >> 64) as u64, first as u64);
    let mut values = if block == 8 {
        Vector::from_64(cpu, |word| low.wrapping_add(word as u64))
    } else if low.checked_add(MAX_GROUP as u64).is_some() {
        Vector::from_64(cpu, |word| [high, low + word as u64 / 2][word % 2])
    } else {
        return count_through_carry(first, counters);
    };
    let step = Vector::from_64(cpu, |word| match (block, word % 2) {
        (16, 0) => 0,
        _ => (Vector::BYTES / block) as u64,
    });
    for vector in counters.as_chunks_mut().0 {
        let big_endian = values.shuffle([7, 6, 5, 4, 3, 2, 1, 0, 15, 14, 13, 12, 11, 10, 9, 8]);
        *vector = big_endian.bytes();
        values = values.plus_64(step);
    }
}

#[cold]
#[inline(never)]
fn count_through_carry(first: u128, counters: &mut [u8]) {
    for (offset, counter) in (0..).zip(counters.as_chunks_mut().0) {
        *counter = first.wrapping_add(offset).to_be_bytes();
    }
}
