//! Bitsliced DES and triple DES: a block for each bit of a vector, and a vector for each bit of the block.
//!
//! The permutations and the key schedule then only choose which vector to load, and the S-boxes
//! are circuits. No branch or address depends on a secret.

use super::Cpu;
use super::modes::{Group, Vectorised, Wide, ZEROS};
use super::{Vector, align_spills};
use crate::BlockCipher;
use crate::barrier::{flush, reloaded};
use crate::batch::CbcJob;
use crate::legacy::des::Des;
use crate::legacy::des::circuits::*;
use crate::legacy::des::tables::{PERMUTATION, ROTATIONS, ROUND_KEY_CHOICE};
use crate::legacy::scalar::Tier;
use crate::legacy::word::{Key, Word};
use crate::legacy::x86::batch::{self, Lanes};
use crate::unroll;
use crate::wipe::wipe;

/// A half of each block, most significant bit first.
type Half = [Vector; 32];

/// One pass's key bits: C twice over, then D twice over. A round's rotation is then an offset.
type KeyBits<K> = [K; 4 * 28];

/// What a round can reach of [`KeyBits`] from its offset.
const WINDOW: usize = 3 * 28;

/// Where the permutation P sends each output bit of the S-boxes.
const DESTINATIONS: [usize; 32] = {
    let (mut destinations, mut bit) = ([0; 32], 0);
    while bit < 32 {
        destinations[PERMUTATION[bit] as usize - 1] = bit;
        bit += 1;
    }
    destinations
};

#[inline(always)]
fn round<K: Key<Vector>>(target: &mut Half, source: &Half, key: &[K]) {
    align_spills();
    let key = &key[..WINDOW];
    macro_rules! sboxes {
        ($($sbox:literal $circuit:ident),+) => {$(
            // Neighbours share two inputs, which are cheaper to load again than to spill.
            let source = reloaded(source);
            let mut inputs = [source[0]; 6];
            unroll!(BIT in [0, 1, 2, 3, 4, 5] {
                const CHOICE: usize = ROUND_KEY_CHOICE[6 * $sbox + BIT] as usize - 1;
                let expanded = source[(4 * $sbox + BIT + 31) % 32];
                inputs[5 - BIT] = expanded ^ key[CHOICE + CHOICE / 28 * 28].spread(expanded);
            });
            let outputs = $circuit(inputs);
            unroll!(BIT in [0, 1, 2, 3] {
                const PLACE: usize = DESTINATIONS[4 * $sbox + BIT];
                target[PLACE] = target[PLACE] ^ outputs[3 - BIT];
            });
        )+};
    }
    sboxes!(0 s1, 1 s2, 2 s3, 3 s4, 4 s5, 5 s6, 6 s7, 7 s8);
}

/// Sixteen rounds. The halves are left unswapped.
#[inline(never)]
fn run_pass<K: Key<Vector>>(
    cpu: Cpu,
    left: &mut Half,
    right: &mut Half,
    key: &KeyBits<K>,
    forward: bool,
) {
    let (mut target, mut source) = (left, right);
    for index in 0..16 {
        let rotation = ROTATIONS[if forward { index } else { 15 - index }];
        cpu.enable(
            #[inline(always)]
            || round(target, source, &key[rotation.into()..]),
        );
        (target, source) = (source, target);
    }
}

/// Interleaves the bytes of the first four vectors with those of the last. Seen as seven bits, each
/// byte's place (its vector, then its place in a 128-bit part) rotates left by one.
#[inline(always)]
fn riffle(vectors: [Vector; 8]) -> [Vector; 8] {
    let mut mixed = vectors;
    for i in 0..4 {
        mixed[2 * i] = vectors[i].zip_low_8(vectors[i + 4]);
        mixed[2 * i + 1] = vectors[i].zip_high_8(vectors[i + 4]);
    }
    mixed
}

/// In each byte, trades bit `i` of vector `j` with bit `j` of vector `i`.
#[inline(always)]
fn transpose_bits(rows: &mut [Vector; 8]) {
    unroll!(STEP in [0, 1, 2] {
        let (distance, mask) = (1 << STEP, [0x5555_5555, 0x3333_3333, 0x0f0f_0f0f][STEP]);
        for low in 0..8 {
            if low & distance == 0 {
                let (a, b) = (rows[low], rows[low + distance]);
                let difference = (a.shr(distance as u32) ^ b) & a.splat(mask);
                rows[low] = a ^ difference.shl(distance as u32);
                rows[low + distance] = b ^ difference;
            }
        }
    });
}

/// The half and the place in it that the initial permutation gives a bit of a byte.
#[inline(always)]
const fn permuted(byte: usize, bit: usize) -> (usize, usize) {
    (bit % 2, 8 * (3 - bit / 2) + 7 - byte)
}

/// The working memory of a group.
struct Slices {
    /// For each byte of the block, that byte of all blocks.
    bytes: [[Vector; 8]; 8],
    halves: [Half; 2],
}

impl Slices {
    #[inline(always)]
    fn new(zero: Vector) -> Self {
        Self {
            bytes: [[zero; 8]; 8],
            halves: [[zero; 32]; 2],
        }
    }

    #[inline(always)]
    fn load(&mut self, group: &Group<'_>) {
        for part in 0..8 {
            let mut vectors = [Vector::zero(group.cpu); 8];
            for (index, vector) in vectors.iter_mut().enumerate() {
                *vector = group.load(8 * part + index);
            }
            let sorted = riffle(riffle(riffle(riffle(vectors))));
            for (byte, vector) in self.bytes.iter_mut().zip(&sorted) {
                byte[part] = *vector;
            }
        }
        for byte in 0..8 {
            let mut bits = self.bytes[byte];
            transpose_bits(&mut bits);
            for (bit, vector) in bits.iter().enumerate() {
                let (half, place) = permuted(byte, bit);
                self.halves[half][place] = *vector;
            }
        }
    }

    /// Swaps the halves, as the last round's output is.
    #[inline(always)]
    fn store(&mut self, group: &mut Group<'_>) {
        let mut vectors = [Vector::zero(group.cpu); 8];
        for byte in 0..8 {
            for (bit, vector) in vectors.iter_mut().enumerate() {
                let (half, place) = permuted(byte, bit);
                *vector = self.halves[1 - half][place];
            }
            transpose_bits(&mut vectors);
            self.bytes[byte] = vectors;
        }
        for part in 0..8 {
            for (vector, byte) in vectors.iter_mut().zip(&self.bytes) {
                *vector = byte[part];
            }
            for (index, vector) in riffle(riffle(riffle(vectors))).iter().enumerate() {
                group.store(8 * part + index, *vector);
            }
        }
    }

    /// Takes a group through one pass or three.
    #[inline(always)]
    fn run<K: Key<Vector>>(&mut self, keys: &[KeyBits<K>], encrypt: bool, mut group: Group<'_>) {
        self.load(&group);
        let [left, right] = &mut self.halves;
        let (mut left, mut right) = (left, right);
        for pass in 0..keys.len() {
            let key = &keys[if encrypt { pass } else { keys.len() - 1 - pass }];
            run_pass(group.cpu, left, right, key, encrypt != (pass == 1));
            (left, right) = (right, left);
        }
        self.store(&mut group);
    }
}

/// One key for all blocks: each bit as a word of ones or zeros.
pub(crate) struct Masks([KeyBits<u32>; 3]);

impl Default for Masks {
    fn default() -> Self {
        Self([[0; 4 * 28]; 3])
    }
}

impl Drop for Masks {
    fn drop(&mut self) {
        wipe(self.0.as_flattened_mut());
    }
}

impl Wide for Des {
    const GROUP: usize = 64 * Vector::BYTES;
    const FEWEST: usize = 16 * 8;
    type Scratch = [u8; Self::GROUP];
    const SCRATCH: Self::Scratch = [0; Self::GROUP];
    type Extra = Masks;

    fn prepare(&self, Masks(masks): &mut Masks) {
        for (masks, halves) in masks.iter_mut().zip(&self.key_halves).take(self.passes) {
            for (copy, masks) in masks.as_chunks_mut::<28>().0.iter_mut().enumerate() {
                let half = (halves << (copy / 2 * 28) >> 32) as i32;
                *masks = core::array::from_fn(|bit| (half << bit >> 31) as u32);
            }
        }
    }

    #[inline(always)]
    fn run_group<const ENCRYPT: bool>(&self, Masks(masks): &Masks, group: Group<'_>) {
        Slices::new(Vector::zero(group.cpu)).run(&masks[..self.passes], ENCRYPT, group);
    }

    fn encrypt_batch(&self, cpu: Cpu, jobs: &mut [&mut CbcJob<'_>]) {
        batch::encrypt(jobs, 16, || LaneKeys {
            halves: [[0; Self::GROUP]; 3],
            bits: [[Vector::zero(cpu); 4 * 28]; 3],
            stale: true,
            passes: self.passes,
            slices: Slices::new(Vector::zero(cpu)),
            cpu,
        });
    }
}

/// A key for every block.
struct LaneKeys {
    /// For each pass, every lane's C and D, laid out like a group of blocks.
    halves: [[u8; Des::GROUP]; 3],
    bits: [KeyBits<Vector>; 3],
    /// Slicing all the keys again costs less than setting a few lanes' bits one by one.
    stale: bool,
    passes: usize,
    slices: Slices,
    cpu: Cpu,
}

impl LaneKeys {
    #[inline(always)]
    fn slice_keys(&mut self) {
        for (halves, bits) in self.halves.iter_mut().zip(&mut self.bits).take(self.passes) {
            let group = Group::masked(self.cpu, halves.as_mut_slice().into(), &ZEROS);
            self.slices.load(&group);
            for bit in 0..56 {
                let (half, place) = permuted(bit / 8, 7 - bit % 8);
                let (slot, vector) = (bit + bit / 28 * 28, self.slices.halves[half][place]);
                (bits[slot], bits[slot + 28]) = (vector, vector);
            }
        }
    }
}

impl Lanes<'_> for LaneKeys {
    const BLOCK: usize = 8;
    const COUNT: usize = Des::GROUP / 8;

    fn set_key(&mut self, lane: usize, key: &BlockCipher) {
        for (all, halves) in self
            .halves
            .iter_mut()
            .zip(&Vectorised::<Des>::of(key).key_halves)
        {
            all.as_chunks_mut().0[lane] = halves.to_be_bytes();
        }
        self.stale = true;
    }

    fn encrypt(&mut self, blocks: &mut [u8]) {
        let group = Group::masked(self.cpu, blocks.into(), &ZEROS);
        self.cpu.enable(
            #[inline(always)]
            || {
                if core::mem::take(&mut self.stale) {
                    self.slice_keys();
                }
                (self.slices).run(&self.bits[..self.passes], true, group.of_len(Des::GROUP));
            },
        );
    }
}

impl Drop for LaneKeys {
    fn drop(&mut self) {
        self.halves.as_flattened_mut().fill(0);
        self.bits.as_flattened_mut().fill(Vector::zero(self.cpu));
        flush(self);
    }
}
