//! The steps on whole words that an element's arithmetic is made of.

use super::Modulus;
use crate::simd::{self, Vector};

/// Every slice has at most six words, and a length that is known once the call is inlined.
pub(crate) trait Arithmetic: Copy + 'static {
    /// Whether a formula should have its multiplications inlined.
    const IS_TUNED: bool;

    /// Adds `words * factor` to `sum`, which is as long, and returns the word above it.
    fn add_product(self, sum: &mut [u64], words: &[u64], factor: u64) -> u64;
    /// Returns all ones if it carried.
    fn add(self, sum: &mut [u64], other: &[u64]) -> u64;
    /// Returns all ones if it borrowed.
    fn subtract(self, difference: &mut [u64], other: &[u64]) -> u64;

    /// As [`Arithmetic::add_product`], when `sum` is zero.
    #[inline(always)]
    fn set_product(self, sum: &mut [u64], words: &[u64], factor: u64) -> u64 {
        self.add_product(sum, words, factor)
    }

    /// Doubles `sum`, and adds the square of each word in its place.
    #[inline(always)]
    fn double_and_add_squares(self, sum: &mut [u64], words: &[u64]) {
        let (mut shifted, mut carry) = (0, false);
        for (pair, &word) in sum.as_chunks_mut::<2>().0.iter_mut().zip(words) {
            let old = u128::from(pair[0]) | u128::from(pair[1]) << 64;
            let new;
            (new, carry) =
                (old << 1 | shifted).carrying_add(u128::from(word) * u128::from(word), carry);
            (*pair, shifted) = ([new as u64, (new >> 64) as u64], old >> 127);
        }
    }

    /// Takes the prime off a number that is under twice it. `carry` is all ones if it has a bit above its words.
    #[inline(always)]
    fn reduce_once<M: Modulus>(self, words: &mut M::Words, carry: u64) {
        let is_too_much = self.subtract(words.as_mut(), M::PRIME.as_ref()) & !carry;
        self.add_prime_where::<M>(words, is_too_much);
    }

    /// Returns all ones if it carried.
    #[inline(always)]
    fn add_prime_where<M: Modulus>(self, words: &mut M::Words, mask: u64) -> u64 {
        let mut masked = M::PRIME;
        masked.as_mut().iter_mut().for_each(|word| *word &= mask);
        self.add(words.as_mut(), masked.as_ref())
    }

    /// Adds the multiple of the prime that clears the lowest word, and returns the word above `sum`.
    #[inline(always)]
    fn clear_word<M: Modulus>(self, sum: &mut [u64]) -> u64 {
        clear_word::<M>(self, sum)
    }

    /// See [`Field::choose`](super::Field::choose).
    #[inline(always)]
    fn choose<const C: usize>(
        self,
        entries: &[u64],
        magnitude: u64,
        words: usize,
        chosen: &mut [u64],
    ) {
        choose_alone::<simd::Portable>((), entries, magnitude, C * words, chosen);
    }
}

#[inline(always)]
pub(super) fn clear_word<M: Modulus>(cpu: impl Arithmetic, sum: &mut [u64]) -> u64 {
    let multiple = sum[0].wrapping_mul(M::INVERSE.wrapping_neg());
    let prime: &[u64; 8] = const { &M::PADDED };
    cpu.add_product(sum, &prime[..sum.len()], multiple)
}

/// Reads all of `entries` in vectors, and writes the one of `len` words that `magnitude` numbers.
#[inline(always)]
pub(super) fn choose_alone<V: Vector>(
    cpu: V::Cpu,
    entries: &[u64],
    magnitude: u64,
    len: usize,
    chosen: &mut [u64],
) {
    let lanes = size_of::<V>() / 8;
    let vectors = choose::<V, 6>(cpu, entries, V::splat::<64>(cpu, magnitude), len / lanes);
    for (vector, place) in vectors
        .into_iter()
        .zip(chosen[..len].chunks_exact_mut(lanes))
    {
        vector.store(place);
    }
}

/// The first `count` vectors are, in each lane, those of the entry that its magnitude numbers.
#[inline(always)]
pub(super) fn choose<V: Vector, const MOST: usize>(
    cpu: V::Cpu,
    entries: &[u64],
    mut magnitudes: V,
    count: usize,
) -> [V; MOST] {
    let (lanes, one) = (size_of::<V>() / 8, V::splat::<32>(cpu, 1));
    let mut chosen = [V::splat::<32>(cpu, 0); MOST];
    for entry in entries.chunks_exact(count * lanes) {
        magnitudes = magnitudes.sub::<32>(one);
        // The pin keeps the loads from being masked.
        let is_wanted = magnitudes.is_zero().pin();
        for (index, vector) in chosen[..count].iter_mut().enumerate() {
            *vector = vector.or(V::load(cpu, &entry[index * lanes..]).and(is_wanted));
        }
    }
    chosen
}

/// Ordinary integer code.
#[derive(Clone, Copy)]
pub(crate) struct Portable;

/// Hides that a word is all ones or zero, so that the compiler makes no branch of its uses.
#[inline(always)]
pub(super) fn mask(is_set: bool) -> u64 {
    core::hint::black_box(u64::from(is_set).wrapping_neg())
}

impl Arithmetic for Portable {
    const IS_TUNED: bool = false;

    #[inline(always)]
    fn add_product(self, sum: &mut [u64], words: &[u64], factor: u64) -> u64 {
        let mut carry = 0;
        for (sum, &word) in sum.iter_mut().zip(words) {
            (*sum, carry) = word.carrying_mul_add(factor, *sum, carry);
        }
        carry
    }

    #[inline(always)]
    fn add(self, sum: &mut [u64], other: &[u64]) -> u64 {
        let mut carry = false;
        for (sum, &word) in sum.iter_mut().zip(other) {
            (*sum, carry) = sum.carrying_add(word, carry);
        }
        mask(carry)
    }

    #[inline(always)]
    fn subtract(self, difference: &mut [u64], other: &[u64]) -> u64 {
        let mut borrow = false;
        for (difference, &word) in difference.iter_mut().zip(other) {
            (*difference, borrow) = difference.borrowing_sub(word, borrow);
        }
        mask(borrow)
    }
}
