//! Four independent exponentiations, one in each 64-bit lane of AVX2.
//!
//! Numbers have digits of 29 bits (28 when long), so a column of products adds up in 64 bits with no
//! carries. `R` is over four times the modulus, so a Montgomery product of numbers under twice the
//! modulus is under twice the modulus too, and needs no subtraction (Walter, 1999).

use alloc::vec;
use alloc::vec::Vec;
use core::arch::x86_64::{
    __m256i as Vector, _mm256_add_epi64 as add, _mm256_and_si256 as and, _mm256_cmpeq_epi64,
    _mm256_or_si256, _mm256_srli_epi64,
};
use core::array::from_fn;

use super::{opaque, vector, words};
use crate::cpu::Avx2;
use crate::public_key::integer::{Limbs, Power, bits_at, reduce_once};
use crate::unroll;

pub(crate) const LANES: usize = 4;

/// The digits that a sweep keeps in registers, beside their running sums.
const ROWS: usize = 6;
type Block = [Vector; ROWS];

/// With five bits the table would outgrow the first-level cache.
const WINDOW: usize = 4;

const ZERO: Vector = vector([0; LANES]);

/// The results of one to four powers, whose moduli have at most 7000 bits.
pub(crate) fn powers(_: Avx2, powers: &[Power<'_>]) -> Vec<Limbs> {
    let sizes = powers.iter().map(|power| power.modulus.bits());
    let bits = sizes.max().unwrap_or(0);
    let lanes = from_fn(|lane| powers[lane.min(powers.len() - 1)]);
    // SAFETY: the token proves AVX2.
    let mut results = unsafe {
        if Kernel::<29>::blocks(bits) * ROWS < Kernel::<29>::CAPACITY {
            exponentiate::<29>(&lanes, bits)
        } else {
            exponentiate::<28>(&lanes, bits)
        }
    };
    results.truncate(powers.len());
    results
}

#[target_feature(enable = "avx2")]
fn exponentiate<const BITS: i32>(lanes: &[Power<'_>; LANES], bits: usize) -> Vec<Limbs> {
    let blocks = Kernel::<BITS>::blocks(bits);
    let r_bits = blocks * ROWS * BITS as usize;
    let mut r = vec![0; r_bits / 64 + 1];
    r[r_bits / 64] = 1 << (r_bits % 64);
    let ones = lanes.map(|lane| lane.modulus.reduce(&r));
    let bases: [_; LANES] = from_fn(|i| lanes[i].modulus.multiply(&ones[i], lanes[i].base));
    let spread = |numbers: [&[u64]; LANES]| Digits::spread(numbers, blocks, BITS as usize);
    let mut kernel = Kernel::<BITS> {
        modulus: spread(lanes.map(|lane| lane.modulus.value())),
        inverse: vector(lanes.map(|lane| lane.modulus.inverse)),
        wide: Digits::zero(2 * blocks),
    };

    let mut table = Vec::with_capacity(1 << WINDOW);
    table.extend([&ones, &bases].map(|numbers| spread(from_fn(|i| &*numbers[i]))));
    for index in 2..1 << WINDOW {
        let mut entry;
        if index % 2 == 0 {
            entry = table[index / 2].clone();
            kernel.square(&mut entry.0);
        } else {
            entry = table[index - 1].clone();
            kernel.multiply(&mut entry.0, &table[1].0);
        }
        table.push(entry);
    }

    let window = |start| vector(lanes.map(|lane| bits_at(lane.exponent, start, WINDOW)));
    let (mut result, mut entry) = (Digits::zero(blocks), Digits::zero(blocks));
    let top = (bits - 1) / WINDOW * WINDOW;
    select(&mut result.0, &table, window(top));
    for start in (0..top).step_by(WINDOW).rev() {
        select(&mut entry.0, &table, window(start));
        for _ in 0..WINDOW {
            kernel.square(&mut result.0);
        }
        kernel.multiply(&mut result.0, &entry.0);
    }
    kernel.multiply(&mut result.0, &spread([&[1]; LANES]).0);

    let finish = |(index, lane): (usize, &Power<'_>)| {
        let mut number = result.gather(index, BITS as usize);
        reduce_once(0, &mut number, lane.modulus.value());
        Limbs::resized(&number, lane.modulus.len())
    };
    lanes.iter().enumerate().map(finish).collect()
}

/// Reads the whole table, and keeps each lane's own entry.
#[target_feature(enable = "avx2")]
fn select(out: &mut [Block], table: &[Digits], indices: Vector) {
    let mut masks = [ZERO; 1 << WINDOW];
    for (position, mask) in (0..).zip(&mut masks) {
        *mask = opaque(_mm256_cmpeq_epi64(indices, vector([position; LANES])));
    }
    for (block, out) in out.iter_mut().enumerate() {
        let mut kept = [ZERO; ROWS];
        for (entry, &mask) in table.iter().zip(&masks) {
            for (kept, &digit) in kept.iter_mut().zip(&entry.0[block]) {
                *kept = _mm256_or_si256(*kept, and(digit, mask));
            }
        }
        *out = kept;
    }
}

/// Four numbers, digit by digit. Wiped on drop.
#[derive(Clone)]
struct Digits(Vec<Block>);

impl Digits {
    fn zero(blocks: usize) -> Self {
        Self(vec![[ZERO; ROWS]; blocks])
    }

    fn spread(numbers: [&[u64]; LANES], blocks: usize, bits: usize) -> Self {
        let mut digits = Self::zero(blocks);
        for (index, digit) in digits.0.as_flattened_mut().iter_mut().enumerate() {
            *digit = vector(numbers.map(|number| bits_at(number, index * bits, bits)));
        }
        digits
    }

    fn gather(&self, lane: usize, bits: usize) -> Limbs {
        let digits = self.0.as_flattened();
        let mut number = Limbs::zero(digits.len() * bits / 64 + 2);
        for (start, &digit) in (0..).step_by(bits).zip(digits) {
            let placed = u128::from(words(digit)[lane]) << (start % 64);
            number[start / 64] |= placed as u64;
            number[start / 64 + 1] |= (placed >> 64) as u64;
        }
        number
    }
}

impl Drop for Digits {
    fn drop(&mut self) {
        self.0.fill([ZERO; ROWS]);
        zeroize::optimization_barrier(self.0.as_slice());
    }
}

/// The product of the low 32 bits of each lane. The intrinsic is a masked 64-bit multiply to the
/// optimiser, which moves the mask out of a loop and then needs three multiplies inside it.
#[inline]
#[target_feature(enable = "avx2")]
fn times(a: Vector, b: Vector) -> Vector {
    let product;
    // SAFETY: the instruction is part of AVX2, and touches only its operands.
    unsafe {
        core::arch::asm!(
            "vpmuludq {}, {}, {}",
            lateout(ymm_reg) product,
            in(ymm_reg) a,
            in(ymm_reg) b,
            options(pure, nomem, nostack, preserves_flags),
        );
    }
    product
}

/// The columns in flight while `rows` are multiplied by a run of digits. They stay in registers, so a
/// digit costs two loads and a store for six products.
type Pending = [Vector; ROWS - 1];

/// Adds `rows * digits` and `pending` to the columns of `sum`, which is a block longer than `digits`.
/// A macro, since a function with target features can't be made to inline.
macro_rules! sweep {
    ($sum:expr, $rows:expr, $digits:expr, $pending:expr) => {{
        let (rows, digits, mut pending): (Block, &[Block], Pending) = ($rows, $digits, $pending);
        let (body, tail) = $sum.split_at_mut(digits.len());
        for (columns, digits) in body.iter_mut().zip(digits) {
            unroll!(I in [0, 1, 2, 3, 4, 5] {
                columns[I] = add(opaque(add(pending[0], times(rows[0], digits[I]))), columns[I]);
                unroll!(ROW in [1, 2, 3, 4] {
                    pending[ROW - 1] = opaque(add(pending[ROW], times(rows[ROW], digits[I])));
                });
                pending[ROWS - 2] = times(rows[ROWS - 1], digits[I]);
            });
        }
        for (column, pending) in tail[0].iter_mut().zip(pending) {
            *column = add(*column, pending);
        }
    }};
}

/// Montgomery multiplication on digits of `BITS` bits.
struct Kernel<const BITS: i32> {
    modulus: Digits,
    /// `-1 / modulus`, to at least a digit.
    inverse: Vector,
    /// The columns of a product; zero between products.
    wide: Digits,
}

impl<const BITS: i32> Kernel<BITS> {
    const MASK: Vector = vector([(1 << BITS) - 1; LANES]);
    /// How many products a column holds, with room left for carries.
    const CAPACITY: usize = (1 << (64 - 2 * BITS)) - 2;

    fn blocks(modulus_bits: usize) -> usize {
        (modulus_bits + 2).div_ceil(BITS as usize * ROWS)
    }

    #[target_feature(enable = "avx2")]
    fn multiply(&mut self, value: &mut [Block], factor: &[Block]) {
        for (block, rows) in value.iter().enumerate() {
            sweep!(self.wide.0[block..], *rows, factor, [ZERO; ROWS - 1]);
        }
        self.reduce(value);
    }

    /// Each block times itself, and then doubled, times the blocks above it.
    #[target_feature(enable = "avx2")]
    fn square(&mut self, value: &mut [Block]) {
        for (block, rows) in value.iter().enumerate() {
            let mut doubled = *rows;
            for digit in &mut doubled {
                *digit = add(*digit, *digit);
            }
            let (low, high) = self.wide.0[2 * block..].split_at_mut(1);
            let mut pending = [ZERO; ROWS - 1];
            unroll!(COLUMN in [0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10] {
                let sum = low[0].iter_mut().chain(&mut pending).nth(COLUMN);
                let sum = sum.expect("a block's square has eleven columns");
                for row in COLUMN.saturating_sub(ROWS - 1)..COLUMN.div_ceil(2) {
                    *sum = add(*sum, times(doubled[row], rows[COLUMN - row]));
                }
                if COLUMN.is_multiple_of(2) {
                    *sum = add(*sum, times(rows[COLUMN / 2], rows[COLUMN / 2]));
                }
            });
            sweep!(high, doubled, &value[block + 1..], pending);
        }
        self.reduce(value);
    }

    /// `out = wide / R`.
    #[target_feature(enable = "avx2")]
    fn reduce(&mut self, out: &mut [Block]) {
        let (wide, modulus) = (&mut self.wide.0[..], &self.modulus.0[..]);
        // The reduction adds as many products again. The middle columns lack the room, so they
        // first pass their high bits up.
        let columns = wide.as_flattened_mut();
        let roomy = Self::CAPACITY / 2;
        for column in (roomy..columns.len().saturating_sub(roomy + 1)).rev() {
            let high = _mm256_srli_epi64::<BITS>(columns[column]);
            columns[column + 1] = add(columns[column + 1], high);
            columns[column] = and(columns[column], Self::MASK);
        }

        let (first, mut carry) = (&modulus[0], ZERO);
        for block in 0..modulus.len() {
            let (low, high) = wide[block..].split_at_mut(1);
            let mut multiples = [ZERO; ROWS];
            unroll!(COLUMN in [0, 1, 2, 3, 4, 5] {
                let mut sum = core::mem::replace(&mut low[0][COLUMN], ZERO);
                for (row, &multiple) in multiples.iter().enumerate().take(COLUMN) {
                    sum = opaque(add(sum, times(multiple, first[COLUMN - row])));
                }
                sum = add(sum, carry);
                multiples[COLUMN] = and(times(sum, self.inverse), Self::MASK);
                carry = _mm256_srli_epi64::<BITS>(add(sum, times(multiples[COLUMN], first[0])));
            });
            let mut pending = [ZERO; ROWS - 1];
            unroll!(COLUMN in [0, 1, 2, 3, 4] {
                for row in COLUMN + 1..ROWS {
                    let product = times(multiples[row], first[ROWS + COLUMN - row]);
                    pending[COLUMN] = add(pending[COLUMN], product);
                }
            });
            sweep!(high, multiples, &modulus[1..], pending);
        }

        for (digits, columns) in out.iter_mut().zip(&mut wide[modulus.len()..]) {
            for (digit, column) in digits.iter_mut().zip(columns) {
                let sum = add(core::mem::replace(column, ZERO), carry);
                (*digit, carry) = (and(sum, Self::MASK), _mm256_srli_epi64::<BITS>(sum));
            }
        }
    }
}
