//! MARS, with the key schedule of its final submission. Its S-box is indexed by secrets.

mod sbox;

use self::sbox::SBOX;
use super::description::describe;
use super::scalar::{InLanes, Rounds, Sets, WordRounds, each_way, run_on_words};
use super::word::{Key, Word, pack_key};
use crate::unroll;
use crate::wipe::wipe;

const KEYS: usize = 40;

pub(super) struct Mars([u32; KEYS]);

describe! {
    Mars: Cipher::Mars => Mars::EMPTY,
    keys: 16 | 20 | 24 | 28 | 32 | 36 | 40 | 44 | 48 | 52 | 56 => "a multiple of 4 from 16 to 56",
    x86: [Avx512 => x86::avx512::kernel, Avx2 => x86::avx2::kernel],
    rustcrypto: [
        (#[doc = "MARS."] Mars "Mars" = Cipher::Mars, block U16, key U16, fits 16..=56),
    ],
}

impl InLanes for Mars {
    type Shape = Sets<2, 4>;
    const FEWEST_BYTES: usize = 128;
    const FEWEST_JOBS: usize = 9;
}

impl Mars {
    pub(super) const EMPTY: Self = Self([0; KEYS]);
}

/// One half of the S-box, at one byte of `x`.
#[inline(always)]
fn s<W: Word>(half: usize, x: W, byte: u32) -> W {
    x.shr(8 * byte).look_up::<256>(&SBOX.as_chunks().0[half])
}

#[inline(always)]
fn mix_forward<W: Word>(step: usize, [a, b, c, d]: [W; 4]) -> [W; 4] {
    let b = (b ^ s(0, a, 0)).plus(s(1, a, 1));
    let (c, d) = (c.plus(s(0, a, 2)), d ^ s(1, a, 3));
    let a = match step {
        0 => a.rotr(24).plus(d),
        1 => a.rotr(24).plus(b),
        _ => a.rotr(24),
    };
    [b, c, d, a]
}

#[inline(always)]
fn mix_backward<W: Word>(step: usize, [a, b, c, d]: [W; 4]) -> [W; 4] {
    let a = match step {
        2 => a.minus(d),
        3 => a.minus(b),
        _ => a,
    };
    let d = d.minus(s(1, a, 2)) ^ s(0, a, 1);
    [b ^ s(1, a, 0), c.minus(s(0, a, 3)), d, a.rotl(24)]
}

/// One round of the keyed core. Its second half swaps the roles of `b` and `d`.
#[inline(always)]
fn core_round<const ENCRYPT: bool, W: Word, K: Key<W>>(
    second_half: bool,
    [a, b, c, d]: [W; 4],
    keys: &[K],
) -> [W; 4] {
    let (plain, rotated) = if ENCRYPT {
        (a, a.rotl(13))
    } else {
        (a.rotr(13), a)
    };
    let product = rotated.times(keys[1].spread(a));
    let (sum, right) = (plain.plus(keys[0].spread(a)), product.rotl(10));
    let middle = sum.rotl_by(product.top_five());
    let left = (sum.look_up(&SBOX) ^ product.rotl(5) ^ right).rotl_by(right);
    let (added, xored) = if second_half { (d, b) } else { (b, d) };
    let (added, c, a) = match ENCRYPT {
        true => (added.plus(left), c.plus(middle), rotated),
        false => (added.minus(left), c.minus(middle), plain),
    };
    match second_half {
        true => [xored ^ right, c, added, a],
        false => [added, c, xored ^ right, a],
    }
}

/// The bits of `word`, from 2 to 30, that lie strictly inside a run of ten or more equal bits.
fn inside_long_runs(word: u32) -> u32 {
    let same_as_next = !(word ^ word >> 1) & 0x7fff_ffff;
    let run_starts = (0..9).fold(!0, |starts, offset| starts & same_as_next >> offset);
    (1..9).fold(0, |inside, offset| inside | run_starts << offset) & 0x7fff_fffc
}

impl Rounds for Mars {
    type Block = [u32; 4];
    const WAYS: usize = 2;

    fn expand(&mut self, key: &[u8]) {
        let mut pool = [0; 15];
        pack_key(key, &mut pool);
        pool[key.len() / 4] = key.len() as u32 / 4;
        for (lap, keys) in self.0.chunks_mut(10).enumerate() {
            for i in 0..15 {
                pool[i] ^=
                    (pool[(i + 8) % 15] ^ pool[(i + 13) % 15]).rotl(3) ^ (4 * i + lap) as u32;
            }
            for i in (0..4).flat_map(|_| 0..15) {
                pool[i] = pool[i].plus(pool[(i + 14) % 15].look_up(&SBOX)).rotl(9);
            }
            for (i, key) in keys.iter_mut().enumerate() {
                *key = pool[4 * i % 15];
            }
        }
        wipe(&mut pool);
        for i in (5..36).step_by(2) {
            let pattern = SBOX[265 + self.0[i] as usize % 4].rotl_by(self.0[i - 1]);
            let multiplier = self.0[i] | 3;
            self.0[i] = multiplier ^ pattern & inside_long_runs(multiplier);
        }
    }

    run_on_words!();
}

impl WordRounds<4> for Mars {
    #[inline(always)]
    fn round_keys(&self) -> &[u32] {
        &self.0
    }

    #[inline(always)]
    fn run_words<const ENCRYPT: bool, W: Word, K: Key<W>, const N: usize>(
        keys: [&[K]; N],
        blocks: &mut [[W; 4]; N],
    ) {
        let keys: [_; N] = core::array::from_fn(|way| &keys[way][..KEYS]);
        let (first, last) = if ENCRYPT { (0, 36) } else { (36, 0) };
        each_way!(keys in keys, block in blocks => {
            for (word, key) in block.iter_mut().zip(&keys[first..]) {
                *word = word.plus(key.spread(*word));
            }
            if !ENCRYPT {
                *block = [block[3], block[2], block[1], block[0]];
            }
        });
        for _ in 0..2 {
            unroll!(STEP in [0, 1, 2, 3] {
                each_way!(_ in keys, block in blocks => {
                    *block = mix_forward(STEP, *block);
                });
            });
        }
        unroll!(HALF in [0, 1] {
            for lap in 0..2 {
                unroll!(STEP in [0, 1, 2, 3] {
                    let round = 8 * HALF + 4 * lap + STEP;
                    let index = if ENCRYPT { 4 + 2 * round } else { 34 - 2 * round };
                    each_way!(keys in keys, block in blocks => {
                        *block = core_round::<ENCRYPT, W, K>(HALF == 1, *block, &keys[index..]);
                    });
                });
            }
        });
        for _ in 0..2 {
            unroll!(STEP in [0, 1, 2, 3] {
                each_way!(_ in keys, block in blocks => {
                    *block = mix_backward(STEP, *block);
                });
            });
        }
        each_way!(keys in keys, block in blocks => {
            if !ENCRYPT {
                *block = [block[3], block[2], block[1], block[0]];
            }
            for (word, key) in block.iter_mut().zip(&keys[last..]) {
                *word = word.minus(key.spread(*word));
            }
        });
    }
}

impl Drop for Mars {
    fn drop(&mut self) {
        wipe(&mut self.0);
    }
}
