//! IDEA in 16-bit lanes, with no branch or address that depends on a secret.

use super::Vector;
use super::words::{LaneRounds, riffle};
use crate::legacy::idea::{Idea, KEYS};
use crate::legacy::scalar::each_way;
use crate::legacy::word::Key;

/// The product modulo 65537, where 0 stands for 65536.
///
/// It is `low - high`, plus one if that borrows. The halves are equal only if a factor is 0, and
/// then it is `1 - x - key`.
#[inline(always)]
fn multiply(x: Vector, key: Vector) -> Vector {
    let (low, high) = (x.times_low_16(key), x.times_high_16(key));
    let at_most = low.min_16(high).equals_16(low);
    let for_zero = low.equals_16(high) & x.plus_16(key);
    (low.minus_16(high).minus_16(at_most)).minus_16(for_zero)
}

#[inline(always)]
fn add_keys([a, b, c, d]: [Vector; 4], keys: &[impl Key<Vector>]) -> [Vector; 4] {
    [
        multiply(a, keys[0].spread(a)),
        b.plus_16(keys[1].spread(b)),
        c.plus_16(keys[2].spread(c)),
        multiply(d, keys[3].spread(d)),
    ]
}

#[inline(always)]
fn shuffle([a, b, c, d]: [Vector; 4], order: [u8; 16]) -> [Vector; 4] {
    [
        a.shuffle(order),
        b.shuffle(order),
        c.shuffle(order),
        d.shuffle(order),
    ]
}

impl LaneRounds<4> for Idea {
    #[inline(always)]
    fn keys(&self, encrypt: bool) -> &[u32] {
        &self.doubled[usize::from(encrypt)]
    }

    /// Swaps each word's bytes and pairs it with the same word of the next block.
    #[inline(always)]
    fn into_lanes(blocks: [Vector; 4]) -> [Vector; 4] {
        let order = [1, 0, 9, 8, 3, 2, 11, 10, 5, 4, 13, 12, 7, 6, 15, 14];
        riffle(riffle(shuffle(blocks, order)))
    }

    #[inline(always)]
    fn from_lanes(words: [Vector; 4]) -> [Vector; 4] {
        let order = [1, 0, 5, 4, 9, 8, 13, 12, 3, 2, 7, 6, 11, 10, 15, 14];
        shuffle(riffle(riffle(words)), order)
    }

    #[inline(always)]
    fn run_lanes<const ENCRYPT: bool, K: Key<Vector>, const N: usize>(
        keys: [&[K]; N],
        sets: &mut [[Vector; 4]; N],
    ) {
        let keys: [_; N] = core::array::from_fn(|way| &keys[way][..KEYS]);
        for round in 0..8 {
            each_way!(keys in keys, words in sets => {
                let keys = &keys[6 * round..];
                let [a, b, c, d] = add_keys(*words, keys);
                let first = multiply(a ^ c, keys[4].spread(a));
                let inner = multiply(first.plus_16(b ^ d), keys[5].spread(a));
                let outer = first.plus_16(inner);
                *words = [a ^ inner, c ^ inner, b ^ outer, d ^ outer];
            });
        }
        each_way!(keys in keys, words in sets => {
            let [a, b, c, d] = *words;
            *words = add_keys([a, c, b, d], &keys[48..]);
        });
    }
}
