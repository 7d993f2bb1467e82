//! Four independent exponentiations, one in each 64-bit lane of AVX2.
//!
//! Numbers have digits of 29 bits (28 when long), so a column of products adds up in 64 bits with no
//! carries.

use alloc::vec::Vec;
use core::arch::x86_64::{
    __m256i as Vector, _mm256_add_epi64 as add, _mm256_and_si256 as and, _mm256_srli_epi64,
};
use core::array::from_fn;

use super::digits::{Digits, Layout, vectors, vectors_mut};
use super::{opaque, select, vector};
use crate::cpu::Avx2;
use crate::public_key::integer::windows::Montgomery;
use crate::public_key::integer::{Limbs, Power};
use crate::unroll;

pub(crate) const LANES: usize = 4;

/// The digits that a sweep keeps in registers, beside their running sums.
const ROWS: usize = 6;
type Block = [Vector; ROWS];

/// With five bits the table would outgrow the first-level cache.
const WINDOW: usize = 4;

const ZERO: Vector = vector([0; LANES]);

/// The results of one to four powers, whose moduli have at most 7000 bits.
pub(crate) fn powers(cpu: Avx2, powers: &[Power<'_>]) -> Vec<Limbs> {
    if Kernel::<29>::layout(powers).digits < Kernel::<29>::CAPACITY {
        Kernel::<29>::run(cpu, powers)
    } else {
        Kernel::<28>::run(cpu, powers)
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
    cpu: Avx2,
    modulus: Digits,
    /// `-1 / modulus`, to at least a digit.
    inverse: Vector,
    /// The columns of a product; zero between products.
    wide: Digits,
}

impl<const BITS: i32> Montgomery for Kernel<BITS> {
    type Number = Digits;

    fn room(len: usize) -> Digits {
        Digits::zero(len)
    }

    fn multiply(&mut self, value: &mut [u64], factor: &[u64]) {
        // SAFETY: the token proves AVX2.
        unsafe { self.multiply_blocks(vectors_mut(value), vectors(factor)) }
    }

    fn square(&mut self, value: &mut [u64]) {
        // SAFETY: the token proves AVX2.
        unsafe { self.square_blocks(vectors_mut(value)) }
    }

    fn select(&self, out: &mut [u64], table: &[u64], index: impl Fn(usize) -> u64) {
        select(self.cpu, out, table, from_fn(index));
    }
}

impl<const BITS: i32> Kernel<BITS> {
    const MASK: Vector = vector([(1 << BITS) - 1; LANES]);
    /// How many products a column holds, with room left for carries.
    const CAPACITY: usize = (1 << (64 - 2 * BITS)) - 2;

    fn layout(powers: &[Power<'_>]) -> Layout {
        Layout::new(LANES, BITS as usize, Power::longest(powers), ROWS)
    }

    fn run(cpu: Avx2, powers: &[Power<'_>]) -> Vec<Limbs> {
        let layout = Self::layout(powers);
        let mut kernel = Self {
            cpu,
            modulus: layout.moduli(powers),
            inverse: vector(from_fn(|lane| powers[lane % powers.len()].modulus.inverse)),
            wide: Digits::zero(2 * layout.len),
        };
        layout.exponentiate(&mut kernel, powers, WINDOW)
    }

    #[target_feature(enable = "avx2")]
    fn multiply_blocks(&mut self, value: &mut [Block], factor: &[Block]) {
        let wide = vectors_mut::<Vector, ROWS>(&mut self.wide);
        for (block, rows) in value.iter().enumerate() {
            sweep!(wide[block..], *rows, factor, [ZERO; ROWS - 1]);
        }
        self.reduce(value);
    }

    /// Each block times itself, and then doubled, times the blocks above it.
    #[target_feature(enable = "avx2")]
    fn square_blocks(&mut self, value: &mut [Block]) {
        let wide = vectors_mut::<Vector, ROWS>(&mut self.wide);
        for (block, rows) in value.iter().enumerate() {
            let mut doubled = *rows;
            for digit in &mut doubled {
                *digit = add(*digit, *digit);
            }
            let (low, high) = wide[2 * block..].split_at_mut(1);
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
        let (wide, modulus) = (
            vectors_mut::<Vector, ROWS>(&mut self.wide),
            vectors::<Vector, ROWS>(&self.modulus),
        );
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
