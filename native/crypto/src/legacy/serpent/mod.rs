//! Serpent, with no branch or address that depends on a secret. The S-boxes are circuits.

mod circuits;
#[cfg(test)]
mod sboxes;

use self::circuits::*;
use super::description::describe;
use super::scalar::{InLanes, Rounds, Sets, WordRounds, each_way, run_on_words};
use super::word::{Key, Word, pack_key};
use crate::unroll;
use crate::wipe::wipe;

const KEYS: usize = 4 * 33;

pub(super) struct Serpent([u32; KEYS]);

describe! {
    Serpent: Cipher::Serpent => Serpent::EMPTY,
    keys: 16..=32 => "16 to 32",
    x86: [Avx512 => x86::avx512::kernel, Avx2 => x86::avx2::kernel],
    rustcrypto: [
        (#[doc = "Serpent."] Serpent "Serpent" = Cipher::Serpent, block U16, key U16, fits 16..=32),
    ],
}

impl InLanes for Serpent {
    type Shape = Sets<2, 4>;
    const FEWEST_BYTES: usize = 48;
    const FEWEST_JOBS: usize = 3;
}

impl Serpent {
    pub(super) const EMPTY: Self = Self([0; KEYS]);
}

/// Defines a function that applies the circuit numbered by its constant.
macro_rules! by_number {
    ($name:ident: $($number:pat => $circuit:ident),+) => {
        #[inline(always)]
        fn $name<const SBOX: usize, W: Word>(block: [W; 4]) -> [W; 4] {
            // `const` keeps the other seven from being inlined only to be thrown away.
            $(if const { matches!(SBOX, $number) } {
                return $circuit(block);
            })+
            unreachable!()
        }
    };
}

by_number!(substitute: 0 => s0, 1 => s1, 2 => s2, 3 => s3, 4 => s4, 5 => s5, 6 => s6, 7 => s7);
by_number!(unsubstitute: 0 => inverse_s0, 1 => inverse_s1, 2 => inverse_s2, 3 => inverse_s3,
    4 => inverse_s4, 5 => inverse_s5, 6 => inverse_s6, 7 => inverse_s7);

#[inline(always)]
fn add_key<W: Word, K: Key<W>>([a, b, c, d]: [W; 4], key: &[K]) -> [W; 4] {
    let (a, b) = (a ^ key[0].spread(a), b ^ key[1].spread(b));
    [a, b, c ^ key[2].spread(c), d ^ key[3].spread(d)]
}

#[inline(always)]
fn diffuse<W: Word>([a, b, c, d]: [W; 4]) -> [W; 4] {
    let (a, c) = (a.rotl(13), c.rotl(3));
    let (b, d) = ((b ^ a ^ c).rotl(1), (d ^ c ^ a.shl(3)).rotl(7));
    [(a ^ b ^ d).rotl(5), b, (c ^ d ^ b.shl(7)).rotl(22), d]
}

#[inline(always)]
fn undiffuse<W: Word>([a, b, c, d]: [W; 4]) -> [W; 4] {
    let (a, c) = (a.rotr(5) ^ b ^ d, c.rotr(22) ^ d ^ b.shl(7));
    let (b, d) = (b.rotr(1) ^ a ^ c, d.rotr(7) ^ c ^ a.shl(3));
    [a.rotr(13), b, c.rotr(3), d]
}

impl Rounds for Serpent {
    type Block = [u32; 4];
    const WAYS: usize = 1;

    fn expand(&mut self, key: &[u8]) {
        const GOLDEN_RATIO: u32 = 0x9e37_79b9;
        let mut words = [0; 8 + KEYS];
        pack_key(key, &mut words);
        // A short key is padded with a single set bit; that of a full one is overwritten.
        words[key.len() / 4] |= 1 << (key.len() % 4 * 8);
        for i in 0..KEYS {
            let taps = words[i] ^ words[i + 3] ^ words[i + 5] ^ words[i + 7];
            words[i + 8] = (taps ^ GOLDEN_RATIO ^ i as u32).rotl(11);
        }
        let circuits = [s3, s2, s1, s0, s7, s6, s5, s4];
        for (round, key) in self.0.as_chunks_mut().0.iter_mut().enumerate() {
            *key = circuits[round % 8](words[8..].as_chunks().0[round]);
        }
        wipe(&mut words);
    }

    run_on_words!();
}

impl WordRounds<4> for Serpent {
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
        if !ENCRYPT {
            each_way!(keys in keys, block in blocks => {
                *block = add_key(*block, &keys[4 * 32..]);
            });
        }
        for lap in 0..4 {
            unroll!(STEP in [0, 1, 2, 3, 4, 5, 6, 7] {
                let round = 8 * lap + STEP;
                if ENCRYPT {
                    each_way!(keys in keys, block in blocks => {
                        *block = substitute::<STEP, W>(add_key(*block, &keys[4 * round..]));
                    });
                    if round == 31 {
                        break;
                    }
                    each_way!(_ in keys, block in blocks => {
                        *block = diffuse(*block);
                    });
                } else {
                    each_way!(keys in keys, block in blocks => {
                        let key = &keys[4 * (31 - round)..];
                        *block = add_key(unsubstitute::<{ 7 - STEP }, W>(*block), key);
                    });
                    if round == 31 {
                        break;
                    }
                    each_way!(_ in keys, block in blocks => {
                        *block = undiffuse(*block);
                    });
                }
            });
        }
        if ENCRYPT {
            each_way!(keys in keys, block in blocks => {
                *block = add_key(*block, &keys[4 * 32..]);
            });
        }
    }
}

impl Drop for Serpent {
    fn drop(&mut self) {
        wipe(&mut self.0);
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_circuits_compute_the_sboxes() {
        let bits = |x: u8| [0, 1, 2, 3].map(|bit| u32::from(x >> bit & 1).wrapping_neg());
        unroll!(SBOX in [0, 1, 2, 3, 4, 5, 6, 7] {
            for (input, output) in (0..).zip(sboxes::SBOXES[SBOX]) {
                assert_eq!(substitute::<SBOX, _>(bits(input)), bits(output));
                assert_eq!(unsubstitute::<SBOX, _>(bits(output)), bits(input));
            }
        });
    }
}
