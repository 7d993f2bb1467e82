//! One number in whole words, always under its prime.

use core::ops::{Add, Mul, Neg, Sub};

use super::words::{Arithmetic, Portable, mask};
use super::{Field, Halving, MOST_WORDS, Modulus, Shape, Words};
use crate::simd::each;
use crate::wipe::CollectWiped;

/// The words of a product.
type Wide = [u64; 12];

#[derive(Clone, Copy)]
pub(crate) struct Element<M: Modulus, A>(M::Words, A);

/// An element for the work around a kernel. Its operators use the best that this CPU has.
pub(crate) type Number<M> = Element<M, Portable>;

#[inline(always)]
fn product<M: Modulus>(cpu: impl Arithmetic, a: &M::Words, b: &M::Words) -> M::Words {
    let (len, a, b, mut wide) = (M::Words::LEN, a.as_ref(), b.as_ref(), [0; _]);
    let wide: &mut Wide = &mut wide;
    wide[len] = cpu.set_product(&mut wide[..len], a, b[0]);
    crate::unroll!(ROW in [1, 2, 3, 4, 5] {
        if ROW < len {
            wide[ROW + len] = cpu.add_product(&mut wide[ROW..ROW + len], a, b[ROW]);
        }
    });
    reduce::<M>(cpu, wide)
}

#[inline(always)]
fn square<M: Modulus>(cpu: impl Arithmetic, a: &M::Words) -> M::Words {
    let (len, a, mut wide) = (M::Words::LEN, a.as_ref(), [0; _]);
    let wide: &mut Wide = &mut wide;
    wide[len] = cpu.set_product(&mut wide[1..len], &a[1..], a[0]);
    crate::unroll!(ROW in [1, 2, 3, 4] {
        if ROW + 1 < len {
            wide[ROW + len] = cpu.add_product(&mut wide[2 * ROW + 1..ROW + len], &a[ROW + 1..], a[ROW]);
        }
    });
    cpu.double_and_add_squares(&mut wide[..2 * len], a);
    reduce::<M>(cpu, wide)
}

/// `wide / R`, for a number under the prime times the power of two that fills its words.
#[inline(always)]
fn reduce<M: Modulus>(cpu: impl Arithmetic, wide: &mut Wide) -> M::Words {
    let (len, mut low, mut high) = (M::Words::LEN, M::Words::ZERO, M::Words::ZERO);
    high.as_mut().copy_from_slice(&wide[len..2 * len]);
    if M::SHAPE == Shape::P25519 {
        low.as_mut().copy_from_slice(&wide[..len]);
        let words = low.as_mut();
        let over = cpu.add_product(words, high.as_ref(), 38) << 1 | words[3] >> 63;
        words[3] &= u64::MAX >> 1;
        cpu.add(words, &[19 * over, 0, 0, 0]);
        cpu.reduce_once::<M>(&mut low, 0);
        return low;
    }
    crate::unroll!(ROW in [0, 1, 2, 3, 4, 5] {
        if ROW < len {
            wide[ROW + len] = cpu.clear_word::<M>(&mut wide[ROW..ROW + len]);
        }
    });
    let carry = cpu.add(high.as_mut(), &wide[len..2 * len]);
    cpu.reduce_once::<M>(&mut high, carry);
    high
}

#[inline(never)]
fn product_apart<M: Modulus>(cpu: impl Arithmetic, a: &M::Words, b: &M::Words) -> M::Words {
    product::<M>(cpu, a, b)
}

#[inline(never)]
fn square_apart<M: Modulus>(cpu: impl Arithmetic, a: &M::Words) -> M::Words {
    square::<M>(cpu, a)
}

impl<M: Modulus, A: Arithmetic> Add for Element<M, A> {
    type Output = Self;

    #[inline(always)]
    fn add(mut self, other: Self) -> Self {
        let carry = self.1.add(self.0.as_mut(), other.0.as_ref());
        self.1.reduce_once::<M>(&mut self.0, carry);
        self
    }
}

impl<M: Modulus, A: Arithmetic> Sub for Element<M, A> {
    type Output = Self;

    #[inline(always)]
    fn sub(mut self, other: Self) -> Self {
        let borrow = self.1.subtract(self.0.as_mut(), other.0.as_ref());
        self.1.add_prime_where::<M>(&mut self.0, borrow);
        self
    }
}

impl<M: Modulus, A: Arithmetic> Field for Element<M, A> {
    type Modulus = M;
    type Cpu = A;
    type Loose = Self;
    const LANES: usize = 1;
    const WORDS: usize = M::Words::LEN;

    #[inline(never)]
    fn enable<R>(_: A, kernel: impl FnOnce() -> R) -> R {
        kernel()
    }

    #[inline(always)]
    fn mul(self, other: Self) -> Self {
        let multiply = if A::IS_TUNED {
            product::<M>
        } else {
            product_apart::<M>
        };
        Self(multiply(self.1, &self.0, &other.0), self.1)
    }

    #[inline(always)]
    fn square(self) -> Self {
        let multiply = if A::IS_TUNED {
            square::<M>
        } else {
            square_apart::<M>
        };
        Self(multiply(self.1, &self.0), self.1)
    }

    #[inline(always)]
    fn mul_small(self, factor: u64) -> Self {
        Field::mul(self, Self(Number::<M>::small(factor).0, self.1))
    }

    #[inline(always)]
    fn loose(self) -> Self {
        self
    }

    #[inline(always)]
    fn tight(loose: Self) -> Self {
        loose
    }

    #[inline(always)]
    fn or_where(mut self, masks: &[u64], other: Self) -> Self {
        let mask = core::hint::black_box(masks[0]);
        for (word, other) in self.0.as_mut().iter_mut().zip(other.0.as_ref()) {
            *word ^= (*word ^ other) & mask;
        }
        self
    }

    fn reordered(self, _: &[u64; super::MOST_LANES]) -> Self {
        unreachable!("it has one lane")
    }

    #[inline(always)]
    fn load(cpu: A, words: &[u64]) -> Self {
        let mut element = Self(M::Words::ZERO, cpu);
        element.0.as_mut().copy_from_slice(&words[..Self::WORDS]);
        element
    }

    #[inline(always)]
    fn store(self, words: &mut [u64]) {
        words[..Self::WORDS].copy_from_slice(self.0.as_ref());
    }

    #[inline(always)]
    fn choose<const C: usize>(cpu: A, entries: &[u64], magnitudes: &[u64]) -> [Self; C] {
        let mut chosen = [0; 12];
        cpu.choose::<C>(entries, magnitudes[0], Self::WORDS, &mut chosen);
        each!(C, |index| Self::load(cpu, &chosen[index * Self::WORDS..]))
    }

    #[inline(always)]
    fn encode(number: Number<M>) -> [u64; MOST_WORDS] {
        let mut words = [0; MOST_WORDS];
        number.store(&mut words);
        words
    }

    #[inline(always)]
    fn decode(words: &[u64; MOST_WORDS]) -> Number<M> {
        Number::load(Portable, words)
    }
}

impl<M: Modulus, A: Arithmetic> Halving for Element<M, A> {
    #[inline(always)]
    fn half(Self(mut words, cpu): Self) -> Self {
        let is_odd = core::hint::black_box((words.as_ref()[0] & 1).wrapping_neg());
        let mut above = cpu.add_prime_where::<M>(&mut words, is_odd);
        for word in words.as_mut().iter_mut().rev() {
            (*word, above) = (*word >> 1 | above << 63, *word);
        }
        Self(words, cpu)
    }
}

impl<M: Modulus> Mul for Number<M> {
    type Output = Self;

    #[inline]
    fn mul(self, other: Self) -> Self {
        #[cfg(target_arch = "x86_64")]
        if let Some(cpu) = crate::cpu::Adx::get() {
            return Self(product_apart::<M>(cpu, &self.0, &other.0), Portable);
        }
        Field::mul(self, other)
    }
}

impl<M: Modulus> Neg for Number<M> {
    type Output = Self;

    fn neg(self) -> Self {
        Self::ZERO - self
    }
}

impl<M: Modulus> Number<M> {
    pub(crate) const ZERO: Self = Self(M::Words::ZERO, Portable);
    pub(crate) const ONE: Self = Self(M::R, Portable);

    /// Any words, reduced.
    pub(crate) fn new(words: M::Words) -> Self {
        Self(words, Portable) * Self(M::R_SQUARED, Portable)
    }

    pub(crate) fn small(value: u64) -> Self {
        let mut words = M::Words::ZERO;
        words.as_mut()[0] = value;
        Self::new(words)
    }

    /// `low`, and `high` above it.
    pub(crate) fn from_wide(low: M::Words, high: M::Words) -> Self {
        const { assert!(!matches!(M::SHAPE, Shape::P25519)) };
        Self::new(low) + Self::new(Self::new(high).0)
    }

    /// The element whose own form is these words, reduced. They are under the prime times `2^64`.
    pub(super) fn from_form(words: &[u64]) -> Self {
        let mut wide = [0; _];
        wide[..words.len()].copy_from_slice(words);
        let reduced = reduce::<M>(Portable, &mut wide);
        if M::SHAPE == Shape::P25519 {
            Self(reduced, Portable)
        } else {
            Self::new(reduced)
        }
    }

    /// The number times `R`.
    pub(super) fn form(self) -> M::Words {
        self.0
    }

    /// The number itself.
    pub(crate) fn words(self) -> M::Words {
        let mut one = Self::ZERO;
        one.0.as_mut()[0] = 1;
        if M::SHAPE == Shape::P25519 {
            self.0
        } else {
            (self * one).0
        }
    }

    /// All ones if `words` are under the prime.
    pub(crate) fn is_reduced(mut words: M::Words) -> u64 {
        Portable.subtract(words.as_mut(), M::PRIME.as_ref())
    }

    /// All ones if it is.
    pub(crate) fn is_zero(self) -> u64 {
        mask(self.0.as_ref().iter().fold(0, |all, word| all | word) == 0)
    }

    /// The inverse, or zero for zero.
    pub(crate) fn inverse(self) -> Self {
        Self(super::invert::divide::<M>(&M::R_SQUARED, &self.0), Portable)
    }

    /// Raises it to the power `2^count`.
    pub(crate) fn square_repeatedly(self, count: usize) -> Self {
        #[cfg(target_arch = "x86_64")]
        if let Some(cpu) = crate::cpu::Adx::get() {
            return Self(
                (0..count).fold(self.0, |words, _| square::<M>(cpu, &words)),
                Portable,
            );
        }
        (0..count).fold(self, |number, _| number.square())
    }

    /// `exponent` is public.
    pub(crate) fn power(self, exponent: M::Words) -> Self {
        let bits = (0..64 * M::Words::LEN).rev();
        bits.fold(Self::ONE, |power, bit| {
            match exponent.as_ref()[bit / 64] >> (bit % 64) & 1 {
                0 => power * power,
                _ => power * power * self,
            }
        })
    }
}

/// Inverts each number at the cost of one inversion for all. Zeros stay, and spoil no other.
pub(crate) fn invert_all<M: Modulus>(numbers: &mut [Number<M>]) {
    if let [only] = numbers {
        *only = only.inverse();
        return;
    }
    let nonzero = |number: Number<M>| number.or_where(&[number.is_zero()], Number::ONE);
    let mut product = Number::ONE;
    let earlier = numbers
        .iter()
        .map(|&number| {
            let before = product;
            product = product * nonzero(number);
            before
        })
        .wiped();
    let mut inverse = product.inverse();
    for (number, &before) in numbers.iter_mut().zip(earlier.iter()).rev() {
        let own = (inverse * before).or_where(&[number.is_zero()], Number::ZERO);
        inverse = inverse * nonzero(*number);
        *number = own;
    }
}
