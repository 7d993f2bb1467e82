//! RC6 on 32-bit words, with no branch or address that depends on a secret.

use alloc::vec;
use alloc::vec::Vec;

use super::description::describe;
use super::rc5::{pairs, schedule};
use super::scalar::{InLanes, Rounds, Sets, WordRounds, each_way, run_on_words};
use super::word::{Key, Word};
use crate::wipe::wipe;

pub(super) struct Rc6(Vec<u32>);

describe! {
    Rc6: Cipher::Rc6 { rounds: rounds @ 1.. } => Rc6::empty(rounds),
    keys: 1..=255 => "1 to 255",
    x86: [Avx512 => x86::avx512::kernel, Avx2 => x86::avx2::kernel],
    rustcrypto: [
        (#[doc = "RC6 with 20 rounds."] Rc6 "Rc6" = Cipher::RC6, block U16, key U16, fits 1..=255),
    ],
}

impl InLanes for Rc6 {
    type Shape = Sets<3, 4>;
    const FEWEST_BYTES: usize = 64;
    const FEWEST_JOBS: usize = 4;
}

impl Rc6 {
    pub(super) fn empty(rounds: u8) -> Self {
        Self(vec![0; 2 * usize::from(rounds) + 4])
    }
}

/// `x * (2x + 1)`.
#[inline(always)]
fn quadratic<W: Word>(x: W) -> W {
    x.times(x.plus(x).plus(x.splat(1)))
}

impl Rounds for Rc6 {
    type Block = [u32; 4];
    const WAYS: usize = 2;

    fn expand(&mut self, key: &[u8]) {
        schedule(key, &mut self.0);
    }

    run_on_words!();
}

impl WordRounds<4> for Rc6 {
    #[inline(always)]
    fn round_keys(&self) -> &[u32] {
        &self.0
    }

    #[inline(always)]
    fn run_words<const ENCRYPT: bool, W: Word, K: Key<W>, const N: usize>(
        keys: [&[K]; N],
        blocks: &mut [[W; 4]; N],
    ) {
        let ((keys, len), like) = (pairs(keys), blocks[0][0]);
        let last = len - 1;
        if ENCRYPT {
            each_way!(keys in keys, [_, b, _, d] in blocks => {
                *b = b.plus(keys[0][0].spread(like));
                *d = d.plus(keys[0][1].spread(like));
            });
            for round in 1..last {
                each_way!(keys in keys, block in blocks => {
                    let ([a, b, c, d], [first, second]) = (*block, keys[round]);
                    let (t, u) = (quadratic(b), quadratic(d));
                    let a = (a ^ t.rotl(5)).rotl_by(u.top_five());
                    let c = (c ^ u.rotl(5)).rotl_by(t.top_five());
                    *block = [
                        b,
                        c.plus(second.spread(like)),
                        d,
                        a.plus(first.spread(like)),
                    ];
                });
            }
            each_way!(keys in keys, [a, _, c, _] in blocks => {
                *a = a.plus(keys[last][0].spread(like));
                *c = c.plus(keys[last][1].spread(like));
            });
        } else {
            each_way!(keys in keys, [a, _, c, _] in blocks => {
                *a = a.minus(keys[last][0].spread(like));
                *c = c.minus(keys[last][1].spread(like));
            });
            for round in (1..last).rev() {
                each_way!(keys in keys, block in blocks => {
                    let ([b, c, d, a], [first, second]) = (*block, keys[round]);
                    let (t, u) = (quadratic(b), quadratic(d));
                    let a = a.minus(first.spread(like)).rotr_by(u.top_five());
                    let c = c.minus(second.spread(like)).rotr_by(t.top_five());
                    *block = [a ^ t.rotl(5), b, c ^ u.rotl(5), d];
                });
            }
            each_way!(keys in keys, [_, b, _, d] in blocks => {
                *b = b.minus(keys[0][0].spread(like));
                *d = d.minus(keys[0][1].spread(like));
            });
        }
    }
}

impl Drop for Rc6 {
    fn drop(&mut self) {
        wipe(&mut self.0);
    }
}
