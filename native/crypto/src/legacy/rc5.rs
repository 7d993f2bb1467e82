//! RC5 on 32-bit words, with no branch or address that depends on a secret.

use alloc::vec;
use alloc::vec::Vec;
use core::array::from_fn;

use super::description::describe;
use super::scalar::{InLanes, Rounds, Sets, WordRounds, each_way, run_on_words};
use super::word::{Key, Word, pack_key};
use crate::wipe::wipe;

pub(super) struct Rc5(Vec<u32>);

describe! {
    Rc5: Cipher::Rc5 { rounds: rounds @ 1.. } => Rc5::empty(rounds),
    keys: 1..=255 => "1 to 255",
    x86: [Avx512 => x86::avx512::kernel, Avx2 => x86::avx2::kernel],
    rustcrypto: [
        (#[doc = "RC5 with 32-bit words and 12 rounds."] Rc5 "Rc5" = Cipher::RC5, block U8, key U16, fits 1..=255),
    ],
}

impl InLanes for Rc5 {
    type Shape = Sets<4, 2>;
    const FEWEST_BYTES: usize = 40;
    const FEWEST_JOBS: usize = 6;
}

impl Rc5 {
    pub(super) fn empty(rounds: u8) -> Self {
        Self(vec![0; 2 * usize::from(rounds) + 2])
    }
}

/// The key schedule, which RC6 shares.
pub(super) fn schedule(key: &[u8], round_keys: &mut [u32]) {
    let mut words = [0; 64];
    let words = &mut words[..key.len().div_ceil(4)];
    pack_key(key, words);
    for (index, round_key) in (0..).zip(round_keys.iter_mut()) {
        // From e and the golden ratio.
        *round_key = 0xb7e1_5163.plus(0x9e37_79b9.times(index));
    }
    let (mut a, mut b) = (0, 0);
    let places = (0..round_keys.len()).cycle().zip((0..words.len()).cycle());
    for (i, j) in places.take(3 * round_keys.len().max(words.len())) {
        a = round_keys[i].plus(a).plus(b).rotl(3);
        b = words[j].plus(a).plus(b).rotl_by(a.plus(b));
        (round_keys[i], words[j]) = (a, b);
    }
    wipe(words);
}

/// Each way's round keys in pairs, and how many pairs that is.
#[inline(always)]
pub(super) fn pairs<K, const N: usize>(keys: [&[K]; N]) -> ([&[[K; 2]]; N], usize) {
    let len = keys[0].len() / 2;
    (from_fn(|way| &keys[way].as_chunks().0[..len]), len)
}

impl Rounds for Rc5 {
    type Block = [u32; 2];
    const WAYS: usize = 3;

    fn expand(&mut self, key: &[u8]) {
        schedule(key, &mut self.0);
    }

    run_on_words!();
}

impl WordRounds<2> for Rc5 {
    #[inline(always)]
    fn round_keys(&self) -> &[u32] {
        &self.0
    }

    #[inline(always)]
    fn run_words<const ENCRYPT: bool, W: Word, K: Key<W>, const N: usize>(
        keys: [&[K]; N],
        blocks: &mut [[W; 2]; N],
    ) {
        let ((keys, len), like) = (pairs(keys), blocks[0][0]);
        if ENCRYPT {
            each_way!(keys in keys, [a, b] in blocks => {
                *a = a.plus(keys[0][0].spread(like));
                *b = b.plus(keys[0][1].spread(like));
            });
            for round in 1..len {
                each_way!(keys in keys, [a, b] in blocks => {
                    *a = (*a ^ *b).rotl_by(*b).plus(keys[round][0].spread(like));
                });
                each_way!(keys in keys, [a, b] in blocks => {
                    *b = (*a ^ *b).rotl_by(*a).plus(keys[round][1].spread(like));
                });
            }
        } else {
            for round in (1..len).rev() {
                each_way!(keys in keys, [a, b] in blocks => {
                    *b = b.minus(keys[round][1].spread(like)).rotr_by(*a) ^ *a;
                });
                each_way!(keys in keys, [a, b] in blocks => {
                    *a = a.minus(keys[round][0].spread(like)).rotr_by(*b) ^ *b;
                });
            }
            each_way!(keys in keys, [a, b] in blocks => {
                *a = a.minus(keys[0][0].spread(like));
                *b = b.minus(keys[0][1].spread(like));
            });
        }
    }
}

impl Drop for Rc5 {
    fn drop(&mut self) {
        wipe(&mut self.0);
    }
}
