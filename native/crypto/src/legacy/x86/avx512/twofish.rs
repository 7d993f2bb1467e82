//! Twofish with its four S-boxes in registers, so that no address depends on a secret.

use core::arch::x86_64::*;
use core::array::from_fn;

use super::wide::align_spills;
use super::wide::modes::{Group, Vectorised, Wide};
use super::wide::words::riffle;
use super::{Cpu, Vector};
use crate::batch::CbcJob;
use crate::legacy::twofish::Twofish;
use crate::legacy::word::Word;
use crate::legacy::x86::{Bmi, tables};
use crate::unroll;
use crate::wipe::wipe;

/// Sets of sixteen blocks in flight.
const SETS: usize = 2;

/// Each S-box, in four quarters.
#[repr(align(64))]
pub(crate) struct Sboxes([[[u8; 64]; 4]; 4]);

impl Default for Sboxes {
    fn default() -> Self {
        Self([[[0; 64]; 4]; 4])
    }
}

impl Drop for Sboxes {
    fn drop(&mut self) {
        wipe(self.0.as_flattened_mut().as_flattened_mut());
    }
}

impl Sboxes {
    /// Each byte of a word through its own S-box. A permute reaches half a box, and under a mask
    /// it leaves the other bytes for the next.
    #[inline(always)]
    fn substitute(&self, cpu: Cpu, Vector(x): Vector) -> Vector {
        let mut halves = [x; 2];
        // SAFETY: the token proves the instructions.
        unsafe {
            for (byte, quarters) in self.0.iter().enumerate() {
                for (half, quarters) in halves.iter_mut().zip(quarters.chunks(2)) {
                    let (low, high) =
                        (Vector::new(cpu, quarters[0]), Vector::new(cpu, quarters[1]));
                    *half = _mm512_mask2_permutex2var_epi8(
                        low.0,
                        *half,
                        0x1111_1111_1111_1111 << byte,
                        high.0,
                    );
                }
            }
            Vector(_mm512_mask_blend_epi8(
                _mm512_movepi8_mask(x),
                halves[0],
                halves[1],
            ))
        }
    }

    /// The MDS matrix has only the entries 1, 5B and EF, and dividing by x twice gives both of those.
    #[inline(always)]
    fn g(&self, cpu: Cpu, x: Vector) -> Vector {
        let one = self.substitute(cpu, x);
        let low_bits = one & one.splat(0x0303_0303);
        let (half, quarter) = (
            one.shr(1) & one.splat(0x7f7f_7f7f),
            one.shr(2) & one.splat(0x3f3f_3f3f),
        );
        let times_5b = one ^ quarter ^ feedback([0, 0x5a, 0xb4, 0xee], low_bits);
        let times_ef = times_5b ^ half ^ feedback([0, 0xb4, 0, 0xb4], low_bits);
        // Each row of the matrix has a one, a 5B, an EF, and one more of the last two.
        let from = |bytes: [u8; 4]| from_fn(|i| bytes[i % 4] + i as u8 / 4 * 4);
        let extra =
            times_ef.shuffle(from([0x80, 2, 3, 2])) ^ times_5b.shuffle(from([3, 0x80, 0x80, 0x80]));
        let ones = one.shuffle(from([0, 3, 2, 1]));
        ones ^ times_5b.shuffle(from([2, 0, 1, 3])) ^ times_ef.shuffle(from([1, 1, 0, 0])) ^ extra
    }
}

/// What the field's polynomial adds for the two bits that fall off each byte.
#[inline(always)]
fn feedback(table: [u8; 4], low_bits: Vector) -> Vector {
    let table = low_bits.splat(u32::from_le_bytes(table));
    // SAFETY: the vectors prove AVX-512.
    Vector(unsafe { _mm512_shuffle_epi8(table.0, low_bits.0) })
}

impl Wide for Twofish {
    const GROUP: usize = SETS * 4 * Vector::BYTES;
    const FEWEST: usize = 96;
    type Scratch = [u8; Self::GROUP];
    const SCRATCH: Self::Scratch = [0; Self::GROUP];
    type Extra = Sboxes;

    fn prepare(&self, Sboxes(sboxes): &mut Sboxes) {
        for (byte, sbox) in sboxes.iter_mut().enumerate() {
            for (x, entry) in sbox.as_flattened_mut().iter_mut().enumerate() {
                *entry = self.sbox(byte, x);
            }
        }
    }

    #[inline(always)]
    fn run_group<const ENCRYPT: bool>(&self, sboxes: &Sboxes, mut group: Group<'_>) {
        let (cpu, zero) = (group.cpu, Vector::zero(group.cpu));
        let (first, last) = if ENCRYPT { (0, 4) } else { (4, 0) };
        let mut sets = [[zero; 4]; SETS];
        align_spills();
        for (index, set) in sets.iter_mut().enumerate() {
            for (word, vector) in set.iter_mut().enumerate() {
                *vector = group.load(4 * index + word);
            }
            *set = riffle(riffle(*set));
            for (vector, &key) in set.iter_mut().zip(&self.round_keys[first..]) {
                *vector = *vector ^ zero.splat(key);
            }
        }
        for round in 0..16 {
            let keys = &self.round_keys[8 + 2 * if ENCRYPT { round } else { 15 - round }..];
            unroll!(SET in [0, 1] {
                let [a, b, c, d] = sets[SET];
                let (left, right) = (sboxes.g(cpu, a), sboxes.g(cpu, b.rotl(8)));
                let sum = left.plus(right);
                let (x, y) = (sum.plus(zero.splat(keys[0])), sum.plus(right.plus(zero.splat(keys[1]))));
                sets[SET] = match ENCRYPT {
                    true => [(c ^ x).rotr(1), d.rotl(1) ^ y, a, b],
                    false => [c.rotl(1) ^ x, (d ^ y).rotr(1), a, b],
                };
            });
        }
        for (index, [a, b, c, d]) in sets.into_iter().enumerate() {
            let mut set = [c, d, a, b];
            for (vector, &key) in set.iter_mut().zip(&self.round_keys[last..]) {
                *vector = *vector ^ zero.splat(key);
            }
            for (word, vector) in riffle(riffle(set)).into_iter().enumerate() {
                group.store(4 * index + word, vector);
            }
        }
    }

    /// Lanes can't have S-boxes of their own.
    fn encrypt_batch(&self, cpu: Cpu, jobs: &mut [&mut CbcJob<'_>]) {
        tables::encrypt_batch::<Self, 2>(Bmi(cpu.narrow()), jobs, Vectorised::of);
    }
}
