//! DES and triple DES by tables, which are indexed by secrets.
//!
//! A half stays expanded from the first round to the last: 64 bits, each byte the input of one
//! S-box. The tables hold their outputs permuted and expanded again, so a round is eight byte
//! look-ups, with no rotation or mask.

pub(super) mod circuits;
mod sboxes;
pub(super) mod tables;

use self::tables::{KEY_CHOICE, PERMUTATION, ROTATIONS, ROUND_KEY_CHOICE};
use super::description::describe;
use super::scalar::{Block, Rounds, Tier, each_way};
use super::word::pin_64;
use crate::unroll;
use crate::wipe::wipe;

/// The S-box that each byte of an expanded half feeds, lowest first.
const SBOX_OF_BYTE: [usize; 8] = [0, 6, 4, 2, 1, 7, 5, 3];

#[inline(always)]
const fn expand(half: u32) -> u64 {
    (half.rotate_left(5) as u64 | (half.rotate_left(9) as u64) << 32) & 0x3f3f_3f3f_3f3f_3f3f
}

#[inline(always)]
fn contract(half: u64) -> u32 {
    (half as u32).rotate_right(5) | ((half >> 32) as u32).rotate_right(9)
}

/// 64 entries for each byte. The padding at the end lets any byte index with no bounds check.
static TABLES: [u64; 7 * 64 + 256] = {
    let mut tables = [0; 7 * 64 + 256];
    let mut index = 0;
    while index < 8 * 64 {
        let sbox = SBOX_OF_BYTE[index / 64];
        let output = (sboxes::substitute(sbox, index % 64) as u64) << (60 - 4 * sbox);
        tables[index] = expand(permute(output, &PERMUTATION) as u32);
        index += 1;
    }
    tables
};

/// The bits of `input` that `table` names, with the last of them lowest.
const fn permute(input: u64, table: &[u8]) -> u64 {
    let (mut output, mut index) = (0, 0);
    while index < table.len() {
        output = output << 1 | input >> (64 - table[index]) & 1;
        index += 1;
    }
    output
}

/// `other ^ f(half)`. The entries share no bits, so OR, addition and XOR all merge them; mixing
/// the three keeps the compiler from turning the tree into a chain.
#[inline(always)]
fn feistel(tier: impl Tier, other: u64, half: u64) -> u64 {
    let (low, high) = (half as u32, (half >> 32) as u32);
    let four = |word: u32, first: usize| {
        let entry = |byte: usize| TABLES[64 * (first + byte) + tier.byte(word, byte)];
        (entry(0) | entry(3)) + (entry(1) | entry(2))
    };
    pin_64(other ^ four(low, 0)) ^ four(high, 4)
}

/// The expanded left and right halves, after the initial permutation.
#[derive(Clone, Copy)]
pub(super) struct Halves([u64; 2]);

/// The initial permutation is a transpose. Each step swaps the bits under a mask in one half with
/// those some places higher in the half named.
const SWAPS: [(usize, u32, u32); 5] = [
    (0, 4, 0x0f0f_0f0f),
    (0, 16, 0x0000_ffff),
    (1, 2, 0x3333_3333),
    (1, 8, 0x00ff_00ff),
    (0, 1, 0x5555_5555),
];

#[inline(always)]
fn swap_bits(halves: &mut [u32; 2], (high, distance, mask): (usize, u32, u32)) {
    let difference = (halves[high] >> distance ^ halves[1 - high]) & mask;
    halves[high] ^= difference << distance;
    halves[1 - high] ^= difference;
}

impl Block for Halves {
    const LEN: usize = 8;

    #[inline(always)]
    fn read(bytes: &[u8]) -> Self {
        let mut halves = <[u32; 2]>::read(bytes).map(u32::swap_bytes);
        unroll!(STEP in [0, 1, 2, 3, 4] { swap_bits(&mut halves, SWAPS[STEP]) });
        Self(halves.map(expand))
    }

    #[inline(always)]
    fn write(self, bytes: &mut [u8]) {
        let mut halves = self.0.map(contract);
        unroll!(STEP in [4, 3, 2, 1, 0] { swap_bits(&mut halves, SWAPS[STEP]) });
        halves.map(u32::swap_bytes).write(bytes);
    }

    #[inline(always)]
    fn xor(self, other: Self) -> Self {
        Self([self.0[0] ^ other.0[0], self.0[1] ^ other.0[1]])
    }
}

pub(super) struct Des {
    /// 1, or 3 for triple DES.
    pub(super) passes: usize,
    /// For each pass, the key halves C and D in the top 56 bits.
    pub(super) key_halves: [u64; 3],
    /// A half carries its next round key with it. So for each pass this holds the first round key,
    /// then the XOR of the keys on either side of each round, then the last.
    key_changes: [[u64; 18]; 3],
}

describe! {
    Des: Cipher::Des => Des::EMPTY,
    keys: 8 => "8",
    x86: [Avx512 => x86::avx512::kernel, Avx2 => x86::avx2::kernel],
    rustcrypto: [
        (#[doc = "DES."] Des "Des" = Cipher::Des, block U8, key U8, fits 8),
    ],
}

pub(super) mod triple {
    use super::{Des, describe};

    describe! {
        Des: Cipher::TripleDes => Des::EMPTY,
        keys: 16 | 24 => "16 or 24",
        x86: [Avx512 => x86::avx512::kernel, Avx2 => x86::avx2::kernel],
        rustcrypto: [
            (#[doc = "Triple DES with two keys."] TdesEde2 "TdesEde2" = Cipher::TripleDes, block U8, key U16, fits 16),
            (#[doc = "Triple DES with three keys."] TdesEde3 "TdesEde3" = Cipher::TripleDes, block U8, key U24, fits 24),
        ],
    }
}

impl Des {
    pub(super) const EMPTY: Self = Self {
        passes: 0,
        key_halves: [0; 3],
        key_changes: [[0; 18]; 3],
    };
}

/// The expanded round key from `halves`, each rotated left by `rotation`.
fn round_key(halves: u64, rotation: u8) -> u64 {
    let rotate = |half: u64| ((half << 28 | half) << rotation) >> 28 & 0xfff_ffff;
    let rotated = rotate(halves >> 36) << 36 | rotate(halves >> 8 & 0xfff_ffff) << 8;
    let bits = permute(rotated, &ROUND_KEY_CHOICE);
    u64::from_le_bytes(SBOX_OF_BYTE.map(|sbox| (bits >> (42 - 6 * sbox)) as u8 & 0x3f))
}

impl Rounds for Des {
    type Block = Halves;
    const WAYS: usize = 3;

    fn expand(&mut self, key: &[u8]) {
        let keys = key.as_chunks().0;
        self.passes = if keys.len() == 1 { 1 } else { 3 };
        for pass in 0..self.passes {
            let halves = permute(u64::from_be_bytes(keys[pass % keys.len()]), &KEY_CHOICE) << 8;
            self.key_halves[pass] = halves;
            let changes = &mut self.key_changes[pass];
            for (round, rotation) in ROTATIONS.into_iter().enumerate() {
                let key = round_key(halves, rotation);
                changes[round] ^= key;
                changes[round + 2] ^= key;
            }
        }
        self.key_changes[1].reverse();
    }

    #[inline(always)]
    fn run<const ENCRYPT: bool, const N: usize>(
        tier: impl Tier,
        keys: [&Self; N],
        blocks: &mut [Halves; N],
    ) {
        let passes = keys[0].passes.min(3);
        for pass in 0..passes {
            let change = |cipher: &Self, index: usize| match ENCRYPT {
                true => cipher.key_changes[pass][index],
                false => cipher.key_changes[passes - 1 - pass][17 - index],
            };
            each_way!(cipher in keys, Halves([_, right]) in blocks => {
                *right ^= change(cipher, 0);
            });
            for pair in 0..8 {
                unroll!(HALF in [0, 1] {
                    each_way!(cipher in keys, Halves(halves) in blocks => {
                        let keyed = pin_64(halves[HALF] ^ change(cipher, 2 * pair + HALF + 1));
                        halves[HALF] = pin_64(feistel(tier, keyed, halves[1 - HALF]));
                    });
                });
            }
            each_way!(cipher in keys, Halves(halves) in blocks => {
                *halves = [halves[1], halves[0] ^ change(cipher, 17)];
            });
        }
    }
}

impl Drop for Des {
    fn drop(&mut self) {
        wipe(&mut self.key_halves);
        wipe(self.key_changes.as_flattened_mut());
    }
}

#[cfg(test)]
mod tests {
    use super::circuits::*;
    use super::sboxes::substitute;

    #[test]
    fn the_circuits_compute_the_sboxes() {
        let circuits = [s1, s2, s3, s4, s5, s6, s7, s8];
        for (sbox, circuit) in circuits.into_iter().enumerate() {
            for input in 0..64 {
                let bits: [u32; 4] = circuit(core::array::from_fn(|bit| input >> bit & 1));
                let output: u32 = (0..4).map(|bit| (bits[bit] & 1) << bit).sum();
                assert_eq!(output, substitute(sbox, input as usize).into());
            }
        }
    }
}
