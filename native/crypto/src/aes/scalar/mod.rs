//! The `scalar` backend: AES in bit slices, four blocks at a time. It has no table and no branch on a
//! secret, so it takes constant time on any CPU.

mod ghash;
mod sbox;

use self::sbox::{substitute, unsubstitute};
use super::portable::PortableAes;
use super::{BLOCK, Key};
use crate::block::kernel::{BlockKernel, chunks};
use crate::buffer::Io;
use crate::wipe::wipe;

/// Word `i` holds bit `i` of each of 64 bytes. A byte's place in it is `16 row + 4 column + block`.
type Planes = [u64; 8];

const BLOCKS: usize = 4;
const MAX_ROUNDS: usize = 14;

pub(super) struct Aes {
    /// Each is there once for every block.
    round_keys: [Planes; MAX_ROUNDS + 1],
    rounds: usize,
}

impl PortableAes for Aes {
    type Ghash = ghash::HashKey;

    fn new(key: Key<'_>) -> Self {
        let key: &[u8] = match key {
            Key::Aes128(key) => key,
            Key::Aes192(key) => key,
            Key::Aes256(key) => key,
        };
        let mut aes = Self {
            round_keys: [[0; 8]; MAX_ROUNDS + 1],
            rounds: key.len() / 4 + 6,
        };
        let words = &mut [[0; 4]; 4 * (MAX_ROUNDS + 1)][..4 * (aes.rounds + 1)];
        expand(key, words);
        for (planes, words) in aes.round_keys.iter_mut().zip(words.chunks(4)) {
            *planes = slice(words.as_flattened())
                .map(|first| first | first << 1 | first << 2 | first << 3);
        }
        wipe(words);
        aes
    }
}

/// The key expansion of FIPS 197, section 5.2.
fn expand(key: &[u8], words: &mut [[u8; 4]]) {
    let (key_words, mut constant) = (key.len() / 4, 1u8);
    words.as_flattened_mut()[..key.len()].copy_from_slice(key);
    for index in key_words..words.len() {
        let (mut word, step) = (words[index - 1], index % key_words);
        if step == 0 || key_words == 8 && step == 4 {
            unslice(substitute(slice(&word)), &mut word);
        }
        let mut word = u32::from_le_bytes(word);
        if step == 0 {
            word = word.rotate_right(8) ^ u32::from(constant);
            constant = (constant << 1) ^ ((constant >> 7) * 0x1b);
        }
        words[index] = (word ^ u32::from_le_bytes(words[index - key_words])).to_le_bytes();
    }
}

impl BlockKernel for Aes {
    fn encrypt_ecb(&self, data: Io<'_>) {
        for mut group in chunks(data, BLOCKS * BLOCK) {
            let mut state = add(slice(group.get_in()), self.round_keys[0]);
            for round in 1..=self.rounds {
                state = substitute(state).map(shift_rows::<4, 12>);
                if round < self.rounds {
                    state = mix_columns(state);
                }
                state = add(state, self.round_keys[round]);
            }
            unslice(state, group.get_out());
        }
    }

    fn decrypt_ecb(&self, data: Io<'_>) {
        for mut group in chunks(data, BLOCKS * BLOCK) {
            let mut state = add(slice(group.get_in()), self.round_keys[self.rounds]);
            for round in (0..self.rounds).rev() {
                state = unsubstitute(state.map(shift_rows::<12, 4>));
                state = add(state, self.round_keys[round]);
                if round > 0 {
                    state = unmix_columns(state);
                }
            }
            unslice(state, group.get_out());
        }
    }
}

impl Drop for Aes {
    fn drop(&mut self) {
        wipe(&mut self.round_keys);
    }
}

/// Where byte `index` of four blocks lies in a plane.
#[inline(always)]
fn place(index: usize) -> usize {
    16 * (index % 4) + 4 * (index / 4 % 4) + index / BLOCK % BLOCKS
}

/// Takes up to four blocks.
fn slice(bytes: &[u8]) -> Planes {
    let mut words = [[0; 8]; 8];
    for (index, &byte) in bytes.iter().enumerate() {
        words[place(index) % 8][place(index) / 8] = byte;
    }
    transpose(words.map(u64::from_le_bytes))
}

fn unslice(planes: Planes, bytes: &mut [u8]) {
    let words = transpose(planes).map(u64::to_le_bytes);
    for (index, byte) in bytes.iter_mut().enumerate() {
        *byte = words[place(index) % 8][place(index) / 8];
    }
}

/// In every byte position, bit `i` of word `j` changes places with bit `j` of word `i`.
fn transpose(mut words: [u64; 8]) -> [u64; 8] {
    for (distance, mask) in [(1, 0x55), (2, 0x33), (4, 0x0f)] {
        for low in (0..8).filter(|low| low & distance == 0) {
            let change =
                (words[low] >> distance ^ words[low | distance]) & u64::from_le_bytes([mask; 8]);
            words[low] ^= change << distance;
            words[low | distance] ^= change;
        }
    }
    words
}

#[inline(always)]
fn add(mut a: Planes, b: Planes) -> Planes {
    for (a, b) in a.iter_mut().zip(b) {
        *a ^= b;
    }
    a
}

/// Rotates rows 1 and 3 by so many bits, and row 2 by half its length.
#[inline(always)]
fn shift_rows<const FIRST: u32, const THIRD: u32>(plane: u64) -> u64 {
    let row =
        |row: u32, bits| u64::from(((plane >> (16 * row)) as u16).rotate_right(bits)) << (16 * row);
    row(0, 0) | row(1, FIRST) | row(2, 8) | row(3, THIRD)
}

/// Each byte times `x`.
#[inline(always)]
fn double([b0, b1, b2, b3, b4, b5, b6, b7]: Planes) -> Planes {
    [b7, b0 ^ b7, b1, b2 ^ b7, b3 ^ b7, b4, b5, b6]
}

/// In each byte's place, the byte so many rows below it.
#[inline(always)]
fn below(state: Planes, rows: u32) -> Planes {
    state.map(|plane| plane.rotate_right(16 * rows))
}

/// `2 a + 3 b + c + d`, as `2 (a + b) + b + (c + d)`.
#[inline(always)]
fn mix_columns(state: Planes) -> Planes {
    let next = below(state, 1);
    let pairs = add(state, next);
    add(add(double(pairs), next), below(pairs, 2))
}

/// The inverse polynomial is the forward one times `4 x^2 + 5`.
#[inline(always)]
fn unmix_columns(state: Planes) -> Planes {
    mix_columns(add(state, double(double(add(state, below(state, 2))))))
}
