//! Ciphers with a block in each lane: one vector for each word of the block.

use super::modes::{Group, Wide};
use super::ymm::Ymm;
use crate::legacy::mars::Mars;
use crate::legacy::rc5::Rc5;
use crate::legacy::rc6::Rc6;
use crate::legacy::scalar::WordRounds;
use crate::legacy::serpent::Serpent;
use crate::legacy::word::Key;

/// Rounds on `WORDS` vectors, and the way there from as many vectors of blocks.
pub(super) trait LaneRounds<const WORDS: usize> {
    fn keys(&self, encrypt: bool) -> &[u32];

    fn into_lanes(blocks: [Ymm; WORDS]) -> [Ymm; WORDS];

    fn from_lanes(words: [Ymm; WORDS]) -> [Ymm; WORDS];

    fn run_lanes<const ENCRYPT: bool, K: Key<Ymm>, const N: usize>(
        keys: [&[K]; N],
        words: &mut [[Ymm; WORDS]; N],
    );
}

/// Interleaves the 32-bit words of the first half of `vectors` with those of the second. Seen as
/// bits, each word's place (its vector, then its place in a 128-bit half) rotates left by one.
#[inline(always)]
pub(super) fn riffle<const WORDS: usize>(vectors: [Ymm; WORDS]) -> [Ymm; WORDS] {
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
    fn into_lanes(blocks: [Ymm; WORDS]) -> [Ymm; WORDS] {
        riffle(riffle(blocks))
    }

    #[inline(always)]
    fn from_lanes(words: [Ymm; WORDS]) -> [Ymm; WORDS] {
        if WORDS == 2 {
            riffle(words)
        } else {
            riffle(riffle(words))
        }
    }

    #[inline(always)]
    fn run_lanes<const ENCRYPT: bool, K: Key<Ymm>, const N: usize>(
        keys: [&[K]; N],
        words: &mut [[Ymm; WORDS]; N],
    ) {
        C::run_words::<ENCRYPT, Ymm, K, N>(keys, words);
    }
}

/// Takes a group through the cipher as `N` interleaved sets of lanes.
#[inline(always)]
pub(super) fn run_group<const ENCRYPT: bool, C, const WORDS: usize, const N: usize>(
    keys: [&[impl Key<Ymm>]; N],
    mut group: Group<'_>,
) where
    C: LaneRounds<WORDS>,
{
    let mut sets = [[Ymm::zero(group.cpu); WORDS]; N];
    for (way, set) in sets.iter_mut().enumerate() {
        for (index, vector) in set.iter_mut().enumerate() {
            *vector = group.load(way * WORDS + index);
        }
        *set = C::into_lanes(*set);
    }
    C::run_lanes::<ENCRYPT, _, N>(keys, &mut sets);
    for (way, set) in sets.iter().enumerate() {
        for (index, vector) in C::from_lanes(*set).iter().enumerate() {
            group.store(way * WORDS + index, *vector);
        }
    }
}

macro_rules! wide {
    ($cipher:ty: $ways:literal sets of $words:literal, from $fewest:literal bytes) => {
        impl Wide for $cipher {
            const GROUP: usize = $ways * $words * Ymm::BYTES;
            const FEWEST: usize = $fewest;
            type Scratch = [u8; Self::GROUP];
            const SCRATCH: Self::Scratch = [0; Self::GROUP];
            type Extra = ();

            #[inline(always)]
            fn run_group<const ENCRYPT: bool>(&self, _: &(), group: Group<'_>) {
                run_group::<ENCRYPT, Self, $words, $ways>([self.keys(ENCRYPT); $ways], group);
            }
        }
    };
}

wide!(crate::legacy::idea::Idea: 3 sets of 4, from 24 bytes);
wide!(Mars: 2 sets of 4, from 208 bytes);
wide!(Rc5: 4 sets of 2, from 32 bytes);
wide!(Rc6: 3 sets of 4, from 48 bytes);
wide!(Serpent: 2 sets of 4, from 48 bytes);
