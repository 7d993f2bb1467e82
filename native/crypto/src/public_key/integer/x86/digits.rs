//! Numbers as the vector kernels hold them: short digits in 64-bit words, several numbers
//! interleaved.
//!
//! `R` is two to all the digits' bits, and over four times the modulus. So a Montgomery product of
//! numbers under twice the modulus is under twice the modulus too, and needs no subtraction
//! (Walter, 1999).

use alloc::vec;
use alloc::vec::Vec;
use core::arch::x86_64::{__m256i, __m512i};
use core::ops::{Deref, DerefMut};

use crate::public_key::integer::windows::{self, Montgomery};
use crate::public_key::integer::{Limbs, Modulus, Power, bits_at, reduce_once};
use crate::wipe::wipe;

#[derive(Clone, Copy, Default)]
#[repr(C, align(64))]
struct Line([u64; 8]);

/// Words in whole cache lines. Wiped on drop.
#[derive(Clone)]
pub(crate) struct Digits(Vec<Line>);

impl Digits {
    pub(super) fn zero(len: usize) -> Self {
        Self(vec![Line::default(); len.div_ceil(8)])
    }
}

impl Deref for Digits {
    type Target = [u64];

    #[inline]
    fn deref(&self) -> &[u64] {
        // SAFETY: a line is eight words and nothing else.
        unsafe { core::slice::from_raw_parts(self.0.as_ptr().cast(), 8 * self.0.len()) }
    }
}

impl DerefMut for Digits {
    #[inline]
    fn deref_mut(&mut self) -> &mut [u64] {
        // SAFETY: a line is eight words and nothing else.
        unsafe { core::slice::from_raw_parts_mut(self.0.as_mut_ptr().cast(), 8 * self.0.len()) }
    }
}

impl Drop for Digits {
    fn drop(&mut self) {
        wipe(&mut self.0);
    }
}

/// A vector type, for which any bits are a value.
pub(super) trait Plain {}
impl Plain for __m256i {}
impl Plain for __m512i {}

/// The words of some [`Digits`], as blocks of `N` vectors.
#[inline(always)]
pub(super) fn vectors<V: Plain, const N: usize>(words: &[u64]) -> &[[V; N]] {
    // SAFETY: any bits are a vector.
    let (before, blocks, _) = unsafe { words.align_to() };
    assert!(before.is_empty());
    blocks
}

#[inline(always)]
pub(super) fn vectors_mut<V: Plain, const N: usize>(words: &mut [u64]) -> &mut [[V; N]] {
    // SAFETY: any bits are a vector, and any vector is words.
    let (before, blocks, _) = unsafe { words.align_to_mut() };
    assert!(before.is_empty());
    blocks
}

/// Digit `i` of the number in lane `l` is word `i * lanes + l`.
#[derive(Clone, Copy)]
pub(super) struct Layout {
    lanes: usize,
    bits: usize,
    pub(super) digits: usize,
    /// The words in all. Any past the digits are zero.
    pub(super) len: usize,
}

impl Layout {
    /// The shortest for moduli of `modulus_bits`, in whole blocks of `block` digits of `bits` bits.
    pub(super) fn new(lanes: usize, bits: usize, modulus_bits: usize, block: usize) -> Self {
        let digits = (modulus_bits + 2).div_ceil(bits).next_multiple_of(block);
        Self {
            lanes,
            bits,
            digits,
            len: lanes * digits,
        }
    }

    pub(super) fn r_bits(&self) -> usize {
        self.digits * self.bits
    }

    #[inline]
    pub(super) fn spread<'a>(&self, number: impl Fn(usize) -> &'a [u64]) -> Digits {
        let mut words = Digits::zero(self.len);
        for lane in 0..self.lanes {
            let number = number(lane);
            for digit in 0..self.digits {
                words[digit * self.lanes + lane] = bits_at(number, digit * self.bits, self.bits);
            }
        }
        words
    }

    /// The residue of the number in `lane`, which is under twice `modulus`.
    #[inline]
    pub(super) fn gather(&self, words: &[u64], lane: usize, modulus: &Modulus) -> Limbs {
        let mut number = Limbs::zero(self.r_bits() / 64 + 2);
        for digit in 0..self.digits {
            let start = digit * self.bits;
            let placed = u128::from(words[digit * self.lanes + lane]) << (start % 64);
            number[start / 64] |= placed as u64;
            number[start / 64 + 1] |= (placed >> 64) as u64;
        }
        reduce_once(0, &mut number, modulus.value());
        Limbs::resized(&number, modulus.len())
    }

    /// Spare lanes repeat the first ones.
    pub(super) fn moduli(&self, powers: &[Power<'_>]) -> Digits {
        self.spread(|lane| powers[lane % powers.len()].modulus.value())
    }

    /// The results of `powers`, on a kernel that holds their [`Layout::moduli`].
    pub(super) fn exponentiate(
        &self,
        kernel: &mut impl Montgomery<Number = Digits>,
        powers: &[Power<'_>],
        window: usize,
    ) -> Vec<Limbs> {
        let in_form = |power: &Power<'_>| {
            let one = power.modulus.power_of_two(self.r_bits());
            let base = power.modulus.multiply(&one, power.base);
            [one, base]
        };
        let forms: Vec<_> = powers.iter().map(in_form).collect();
        let start = [0, 1].map(|which| self.spread(|lane| &forms[lane % forms.len()][which]));
        let exponent = |lane: usize| powers[lane % powers.len()].exponent;
        let mut result = windows::fixed(kernel, start, exponent, Power::longest(powers), window);
        kernel.multiply(&mut result, &self.spread(|_| &[1]));
        let lanes = powers.iter().enumerate();
        let results = lanes.map(|(lane, power)| self.gather(&result, lane, power.modulus));
        results.collect()
    }
}
