//! Ciphers with a block in each lane: one vector for each word of the block.

use alloc::vec;
use alloc::vec::Vec;
use core::marker::PhantomData;

use super::Cpu;
use super::modes::{Group, Vectorised, Wide, ZEROS};
use super::{Vector, align_spills};
use crate::BlockCipher;
use crate::barrier::flush;
use crate::batch::CbcJob;
use crate::legacy::scalar::{Block, InLanes, Sets, Tier, WordRounds, each_way};
use crate::legacy::word::Key;
use crate::legacy::x86::batch::{self, Lanes};

/// Rounds on `WORDS` vectors, and the way there from as many vectors of blocks.
pub(super) trait LaneRounds<const WORDS: usize> {
    fn keys(&self, encrypt: bool) -> &[u32];

    fn into_lanes(blocks: [Vector; WORDS]) -> [Vector; WORDS];

    fn from_lanes(words: [Vector; WORDS]) -> [Vector; WORDS];

    fn run_lanes<const ENCRYPT: bool, K: Key<Vector>, const N: usize>(
        keys: [&[K]; N],
        words: &mut [[Vector; WORDS]; N],
    );
}

/// Interleaves the 32-bit words of the first half of `vectors` with those of the second. Seen as
/// bits, each word's place (its vector, then its place in a 128-bit part) rotates left by one.
#[inline(always)]
pub(crate) fn riffle<const WORDS: usize>(vectors: [Vector; WORDS]) -> [Vector; WORDS] {
    let mut mixed = vectors;
    for i in 0..WORDS / 2 {
        mixed[2 * i] = vectors[i].zip_low_32(vectors[i + WORDS / 2]);
        mixed[2 * i + 1] = vectors[i].zip_high_32(vectors[i + WORDS / 2]);
    }
    mixed
}

impl<C: WordRounds<WORDS>, const WORDS: usize> LaneRounds<WORDS> for C {
    #[inline(always)]
    fn keys(&self, _: bool) -> &[u32] {
        self.round_keys()
    }

    #[inline(always)]
    fn into_lanes(blocks: [Vector; WORDS]) -> [Vector; WORDS] {
        riffle(riffle(blocks))
    }

    #[inline(always)]
    fn from_lanes(words: [Vector; WORDS]) -> [Vector; WORDS] {
        if WORDS == 2 {
            riffle(words)
        } else {
            riffle(riffle(words))
        }
    }

    #[inline(always)]
    fn run_lanes<const ENCRYPT: bool, K: Key<Vector>, const N: usize>(
        keys: [&[K]; N],
        words: &mut [[Vector; WORDS]; N],
    ) {
        C::run_words::<ENCRYPT, Vector, K, N>(keys, words);
    }
}

/// Takes a group through the cipher as `N` interleaved sets of lanes.
#[inline(always)]
pub(super) fn run_group<const ENCRYPT: bool, C, const WORDS: usize, const N: usize>(
    keys: [&[impl Key<Vector>]; N],
    mut group: Group<'_>,
) where
    C: LaneRounds<WORDS>,
{
    let mut sets = [[Vector::zero(group.cpu); WORDS]; N];
    align_spills();
    let starts: [usize; N] = core::array::from_fn(|way| way * WORDS);
    each_way!(start in starts, set in sets => {
        for (index, vector) in set.iter_mut().enumerate() {
            *vector = group.load(start + index);
        }
        *set = C::into_lanes(*set);
    });
    C::run_lanes::<ENCRYPT, _, N>(keys, &mut sets);
    each_way!(start in starts, set in sets => {
        for (index, vector) in C::from_lanes(*set).iter().enumerate() {
            group.store(start + index, *vector);
        }
    });
}

/// A key for every lane of `N` sets.
struct LaneKeys<C, const WORDS: usize, const N: usize> {
    /// One set's round keys after another's.
    keys: Vec<Vector>,
    cpu: Cpu,
    cipher: PhantomData<C>,
}

impl<C, const WORDS: usize, const N: usize> Lanes<'_> for LaneKeys<C, WORDS, N>
where
    C: Wide + LaneRounds<WORDS>,
{
    const BLOCK: usize = C::Block::LEN;
    const COUNT: usize = C::GROUP / Self::BLOCK;

    fn set_key(&mut self, lane: usize, key: &BlockCipher) {
        // Where `into_lanes` puts this block: it keeps its 128-bit part, and its order within it.
        let (per_part, per_set, width) = (16 / Self::BLOCK, Self::COUNT / N, Self::BLOCK / WORDS);
        let parts = Vector::BYTES / 16;
        let (vector, part) = (lane % per_set / per_part / parts, lane / per_part % parts);
        let start = 16 * part + (vector * per_part + lane % per_part) * width;
        let keys = Vectorised::<C>::of(key).keys(true);
        for (slot, key) in self.keys[lane / per_set * keys.len()..]
            .iter_mut()
            .zip(keys)
        {
            slot.bytes_mut()[start..][..width].copy_from_slice(&key.to_le_bytes()[..width]);
        }
    }

    fn encrypt(&mut self, blocks: &mut [u8]) {
        let len = self.keys.len() / N;
        let keys = core::array::from_fn(|way| &self.keys[way * len..][..len]);
        let group = Group::masked(self.cpu, blocks.into(), &ZEROS);
        self.cpu.enable(
            #[inline(always)]
            || run_group::<true, C, WORDS, N>(keys, group.of_len(C::GROUP)),
        );
    }
}

impl<C, const WORDS: usize, const N: usize> Drop for LaneKeys<C, WORDS, N> {
    fn drop(&mut self) {
        self.keys.fill(Vector::zero(self.cpu));
        flush(&mut self.keys);
    }
}

/// Room for one group.
#[derive(Clone, Copy)]
pub(crate) struct Scratch<const WORDS: usize, const N: usize>([[[u8; Vector::BYTES]; WORDS]; N]);

impl<const WORDS: usize, const N: usize> AsMut<[u8]> for Scratch<WORDS, N> {
    #[inline(always)]
    fn as_mut(&mut self) -> &mut [u8] {
        self.0.as_flattened_mut().as_flattened_mut()
    }
}

impl<C, const WORDS: usize, const N: usize> Wide for C
where
    C: InLanes<Shape = Sets<N, WORDS>> + LaneRounds<WORDS>,
{
    const GROUP: usize = N * WORDS * Vector::BYTES;
    const FEWEST: usize = C::FEWEST_BYTES;
    type Scratch = Scratch<WORDS, N>;
    const SCRATCH: Self::Scratch = Scratch([[[0; Vector::BYTES]; WORDS]; N]);
    type Extra = ();

    #[inline(always)]
    fn run_group<const ENCRYPT: bool>(&self, _: &(), group: Group<'_>) {
        run_group::<ENCRYPT, Self, WORDS, N>([self.keys(ENCRYPT); N], group);
    }

    fn encrypt_batch(&self, cpu: Cpu, jobs: &mut [&mut CbcJob<'_>]) {
        batch::encrypt(jobs, C::FEWEST_JOBS, || LaneKeys::<Self, WORDS, N> {
            keys: vec![Vector::zero(cpu); N * self.keys(true).len()],
            cpu,
            cipher: PhantomData,
        });
    }
}
