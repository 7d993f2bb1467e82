//! Eight independent exponentiations, one in each 64-bit lane of AVX-512, in digits of 52 bits.
//!
//! A product's halves go to two neighbouring columns, which have twelve bits to spare for sums.

use alloc::vec::Vec;
use core::arch::x86_64::{
    __m512i as Vector, _mm512_add_epi64 as add, _mm512_and_si512 as and,
    _mm512_madd52hi_epu64 as add_high, _mm512_madd52lo_epu64 as add_low, _mm512_srli_epi64,
};
use core::array::from_fn;

use super::digits::{Digits, Layout, vectors, vectors_mut};
use super::ifma::{BITS, MASK, ZERO, select, vector};
use crate::cpu::Ifma;
use crate::public_key::integer::windows::Montgomery;
use crate::public_key::integer::{Limbs, Power};
use crate::unroll;

pub(crate) const LANES: usize = 8;

/// The digits that stay in registers, beside as many columns. Ten hold 512 bits.
const ROWS: usize = 10;
type Block = [Vector; ROWS];

/// With five bits the table would outgrow the first-level cache.
const WINDOW: usize = 4;

/// The results of one to eight powers.
pub(crate) fn powers(cpu: Ifma, powers: &[Power<'_>]) -> Vec<Limbs> {
    let layout = Layout::new(LANES, BITS, Power::longest(powers), ROWS);
    let mut kernel = Kernel {
        cpu,
        modulus: layout.moduli(powers),
        inverse: vector(from_fn(|lane| powers[lane % powers.len()].modulus.inverse)),
        wide: Digits::zero(2 * layout.len),
    };
    layout.exponentiate(&mut kernel, powers, WINDOW)
}

struct Kernel {
    cpu: Ifma,
    modulus: Digits,
    /// `-1 / modulus`, to at least a digit.
    inverse: Vector,
    /// The columns of a product; zero between products.
    wide: Digits,
}

impl Montgomery for Kernel {
    type Number = Digits;

    fn room(len: usize) -> Digits {
        Digits::zero(len)
    }

    fn multiply(&mut self, value: &mut [u64], factor: &[u64]) {
        // SAFETY: the token proves the features.
        unsafe { self.multiply_blocks(vectors_mut(value), vectors(factor)) }
    }

    fn square(&mut self, value: &mut [u64]) {
        // SAFETY: the token proves the features.
        unsafe { self.square_blocks(vectors_mut(value)) }
    }

    fn select(&self, out: &mut [u64], table: &[u64], index: impl Fn(usize) -> u64) {
        select(self.cpu, out, table, from_fn(index));
    }
}

/// Adds `rows * digit` to the columns in `window`, and moves that up to take in the column
/// `incoming`. Returns the column that leaves.
#[inline]
#[target_feature(enable = "avx512f,avx512ifma")]
fn step(window: &mut Block, rows: &[Vector], digit: Vector, incoming: Vector) -> Vector {
    let mut columns = [incoming; ROWS + 1];
    columns[..ROWS].copy_from_slice(window);
    for (column, &row) in columns.iter_mut().zip(rows) {
        *column = add_low(*column, row, digit);
    }
    for (column, &row) in columns[1..].iter_mut().zip(rows) {
        *column = add_high(*column, row, digit);
    }
    window.copy_from_slice(&columns[1..]);
    columns[0]
}

/// Adds `rows * digits` to `sum`, which is a block longer than `digits`, and whose first block is
/// in `window`. A macro, since a function with target features can't be made to inline.
macro_rules! sweep {
    ($sum:expr, $rows:expr, $digits:expr, $window:expr) => {{
        let (rows, digits, mut window): (Block, &[Block], Block) = ($rows, $digits, $window);
        let sum = &mut $sum[..=digits.len()];
        for (block, digits) in digits.iter().enumerate() {
            unroll!(I in [0, 1, 2, 3, 4, 5, 6, 7, 8, 9] {
                sum[block][I] = step(&mut window, &rows, digits[I], sum[block + 1][I]);
            });
        }
        sum[digits.len()] = window;
    }};
}

impl Kernel {
    #[target_feature(enable = "avx512f,avx512ifma")]
    fn multiply_blocks(&mut self, value: &mut [Block], factor: &[Block]) {
        let wide = vectors_mut(&mut self.wide);
        for (block, rows) in value.iter().enumerate() {
            sweep!(wide[block..], *rows, factor, wide[block]);
        }
        self.reduce(value);
    }

    /// Each digit times those below it; then all doubled, and the digits' squares added.
    #[target_feature(enable = "avx512f,avx512ifma")]
    fn square_blocks(&mut self, value: &mut [Block]) {
        let wide = vectors_mut(&mut self.wide);
        for (block, &rows) in value.iter().enumerate() {
            let (low, high) = wide[2 * block..].split_at_mut(1);
            let mut window = low[0];
            unroll!(I in [0, 1, 2, 3, 4, 5, 6, 7, 8, 9] {
                low[0][I] = step(&mut window, &rows[..I], rows[I], high[0][I]);
            });
            sweep!(high, rows, &value[block + 1..], window);
        }
        let columns = wide.as_flattened_mut().as_chunks_mut().0;
        for ([low, high], &digit) in columns.iter_mut().zip(value.as_flattened()) {
            *low = add_low(add(*low, *low), digit, digit);
            *high = add_high(add(*high, *high), digit, digit);
        }
        self.reduce(value);
    }

    /// `out = wide / R`.
    #[target_feature(enable = "avx512f,avx512ifma")]
    fn reduce(&mut self, out: &mut [Block]) {
        let (wide, modulus) = (vectors_mut(&mut self.wide), vectors(&self.modulus));
        let mut carry = ZERO;
        for block in 0..modulus.len() {
            let (low, high) = wide[block..].split_at_mut(1);
            let mut window = core::mem::replace(&mut low[0], [ZERO; ROWS]);
            let mut multiples = [ZERO; ROWS];
            unroll!(I in [0, 1, 2, 3, 4, 5, 6, 7, 8, 9] {
                let lowest = add(window[0], carry);
                multiples[I] = add_low(ZERO, lowest, self.inverse);
                // The multiple rounds the column up, so its carry needn't wait for the product.
                carry = _mm512_srli_epi64::<52>(add(lowest, MASK));
                step(&mut window, &modulus[0], multiples[I], high[0][I]);
            });
            sweep!(high, multiples, &modulus[1..], window);
        }
        for (digits, columns) in out.iter_mut().zip(&mut wide[modulus.len()..]) {
            for (digit, column) in digits.iter_mut().zip(columns) {
                let sum = add(core::mem::replace(column, ZERO), carry);
                (*digit, carry) = (and(sum, MASK), _mm512_srli_epi64::<52>(sum));
            }
        }
    }
}
