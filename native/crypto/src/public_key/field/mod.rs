//! Arithmetic modulo the fixed primes of the curves: one number at a time, or one in each lane of a
//! vector. Nothing here branches on a number or indexes by one.

mod comb;
mod element;
mod invert;
mod modulus;
#[cfg(test)]
mod tests;
mod words;
#[cfg(target_arch = "x86_64")]
pub(super) mod x86;

use core::ops::{Add, Sub};

pub(super) use self::comb::{Digits, FEWEST_SIDE_BY_SIDE, Layout, Table, odd_digits};
pub(super) use self::element::{Element, Number, invert_all};
pub(super) use self::modulus::{Modulus, Shape, Words, modulus, words_of};
pub(super) use self::words::Portable;
use crate::simd::{Aligned, each};

pub(super) const MOST_LANES: usize = 8;
/// In one lane of an element.
const MOST_WORDS: usize = 8;

/// An element of a field in each of one or more lanes. A formula written over this serves every backend.
pub(super) trait Field: Copy + 'static {
    type Modulus: Modulus;
    type Cpu: Copy;
    /// A sum or a difference of up to eight products, whose carries are still to be made.
    type Loose: Copy + Add<Output = Self::Loose> + Sub<Output = Self::Loose>;
    const LANES: usize;
    /// The words that each lane is stored in.
    const WORDS: usize;

    /// Runs `kernel` with the instructions enabled. It and all that it calls must be inlined.
    fn enable<R>(cpu: Self::Cpu, kernel: impl FnOnce() -> R) -> R;

    fn mul(self, other: Self) -> Self::Loose;
    fn square(self) -> Self::Loose;
    /// `factor` is under `2^20`.
    fn mul_small(self, factor: u64) -> Self::Loose;
    fn loose(self) -> Self::Loose;
    fn tight(loose: Self::Loose) -> Self;
    /// `other` in the lanes whose mask is all ones, and `self` in those where it is zero.
    fn or_where(self, masks: &[u64], other: Self) -> Self;
    /// The lanes that `order` numbers.
    fn reordered(self, order: &[u64; MOST_LANES]) -> Self;

    /// The first word of every lane comes first.
    fn load(cpu: Self::Cpu, words: &[u64]) -> Self;
    fn store(self, words: &mut [u64]);
    /// Reads every one of `entries`, each of `C` stored elements, and keeps for each lane the one that its
    /// magnitude numbers from 1. A magnitude is in both halves of its word, and 0 gives zeros.
    fn choose<const C: usize>(cpu: Self::Cpu, entries: &[u64], magnitudes: &[u64]) -> [Self; C];
    fn encode(number: Number<Self::Modulus>) -> [u64; MOST_WORDS];
    fn decode(words: &[u64; MOST_WORDS]) -> Number<Self::Modulus>;

    /// Lanes past the last of `numbers` repeat it.
    #[inline(always)]
    fn gather(cpu: Self::Cpu, numbers: &[Number<Self::Modulus>]) -> Self {
        let Aligned(words) = &mut Aligned([0; MOST_LANES * MOST_WORDS]);
        interleave::<Self>(numbers, words);
        Self::load(cpu, words)
    }

    /// The numbers in the first `count` lanes, and zeros.
    #[inline(always)]
    fn scatter(self, count: usize) -> [Number<Self::Modulus>; MOST_LANES] {
        let Aligned(words) = &mut Aligned([0; MOST_LANES * MOST_WORDS]);
        self.store(words);
        separate::<Self>(words, count)
    }

    /// Swaps each lane with the one whose number differs by the bit `distance`.
    #[inline(always)]
    fn exchange(self, distance: usize) -> Self {
        self.reordered(&each!(MOST_LANES, |lane| (lane ^ distance) as u64))
    }

    #[inline(always)]
    fn times(self, other: Self) -> Self {
        Self::tight(self.mul(other))
    }

    #[inline(always)]
    fn squared(self) -> Self {
        Self::tight(self.square())
    }

    #[inline(always)]
    fn plus(self, other: Self) -> Self {
        Self::tight(self.loose() + other.loose())
    }

    #[inline(always)]
    fn minus(self, other: Self) -> Self {
        Self::tight(self.loose() - other.loose())
    }

    #[inline(always)]
    fn zero(cpu: Self::Cpu) -> Self {
        Self::load(cpu, &[0; MOST_LANES * MOST_WORDS])
    }
}

/// A field that the NIST curves' doubling can use.
pub(super) trait Halving: Field {
    fn half(loose: Self::Loose) -> Self::Loose;
}

#[inline(never)]
fn interleave<F: Field>(numbers: &[Number<F::Modulus>], words: &mut [u64]) {
    let mut encoded = [0; MOST_WORDS];
    for lane in 0..F::LANES {
        if let Some(&number) = numbers.get(lane) {
            encoded = F::encode(number);
        }
        for (index, &word) in encoded[..F::WORDS].iter().enumerate() {
            words[index * F::LANES + lane] = word;
        }
    }
}

#[inline(never)]
fn separate<F: Field>(
    words: &[u64; MOST_LANES * MOST_WORDS],
    count: usize,
) -> [Number<F::Modulus>; MOST_LANES] {
    let mut numbers = [Number::ZERO; MOST_LANES];
    for (lane, number) in numbers[..count].iter_mut().enumerate() {
        *number = F::decode(&each!(MOST_WORDS, |index| words[index * F::LANES + lane]));
    }
    numbers
}

/// Runs `$body` with the instructions of the field `F` enabled.
macro_rules! in_field {
    ($cpu:expr, $body:expr) => {
        F::enable(
            $cpu,
            #[inline(always)]
            || $body,
        )
    };
}
pub(super) use in_field;
