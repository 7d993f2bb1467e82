//! One number in each 64-bit lane, with a vector for each limb.

use core::marker::PhantomData;
use core::ops::{Add, Sub};

use crate::public_key::field::words::choose;
use crate::public_key::field::{Field, MOST_LANES, MOST_WORDS, Modulus, Number};
use crate::simd::{Vector, Wide, each};

/// A way to hold numbers in `L` limbs. Loose limbs are signed.
pub(crate) trait Radix<const L: usize>: Copy + 'static {
    type Modulus: Modulus;
    type Cpu: Copy + 'static;
    type Vector: Wide + 'static;
    /// Whether limbs are stored two to a word.
    const IS_PAIRED: bool = false;

    fn narrow(cpu: Self::Cpu) -> <Self::Vector as Vector>::Cpu;
    fn enable<R>(cpu: Self::Cpu, kernel: impl FnOnce() -> R) -> R;
    /// The bit that a limb starts at.
    fn place(limb: usize) -> usize;

    fn mul(cpu: Self::Cpu, a: &[Self::Vector; L], b: &[Self::Vector; L]) -> [Self::Vector; L];
    fn square(cpu: Self::Cpu, a: &[Self::Vector; L]) -> [Self::Vector; L];
    /// Each lane by its own factor under `2^20`.
    fn mul_small(cpu: Self::Cpu, a: &[Self::Vector; L], factors: Self::Vector)
    -> [Self::Vector; L];
    fn carry(cpu: Self::Cpu, limbs: [Self::Vector; L]) -> [Self::Vector; L];

    /// The number whose own form is what the limbs hold for `number`.
    fn scaled(number: Number<Self::Modulus>) -> Number<Self::Modulus> {
        number
    }

    fn unscaled(number: Number<Self::Modulus>) -> Number<Self::Modulus> {
        number
    }

    #[inline(always)]
    fn splat(cpu: Self::Cpu, word: u64) -> Self::Vector {
        Self::Vector::splat::<64>(Self::narrow(cpu), word)
    }
}

/// It is its own loose form.
#[derive(Clone, Copy)]
pub(crate) struct Lanes<R: Radix<L>, const L: usize>(
    pub(crate) [R::Vector; L],
    pub(crate) R::Cpu,
    PhantomData<R>,
);

impl<R: Radix<L>, const L: usize> Lanes<R, L> {
    #[inline(always)]
    pub(crate) fn with(self, limbs: [R::Vector; L]) -> Self {
        Self(limbs, self.1, PhantomData)
    }

    /// Orders each four lanes by the pairs of bits in `ORDER`.
    #[inline(always)]
    pub(crate) fn permute<const ORDER: i32>(self) -> Self {
        self.with(each!(L, |limb| self.0[limb].permute_quads::<ORDER>()))
    }

    /// The lanes that those of `order` number.
    #[inline(always)]
    pub(crate) fn reorder(self, order: R::Vector) -> Self {
        self.with(each!(L, |limb| self.0[limb].permute(order)))
    }

    /// In each four lanes, those of `other` whose bits are set in `lanes`.
    #[inline(always)]
    pub(crate) fn blend(self, other: Self, lanes: u8) -> Self {
        self.with(each!(L, |limb| self.0[limb].blend_quads(other.0[limb], lanes)))
    }

    /// Swaps each two lanes.
    #[inline(always)]
    pub(crate) fn swap_pairs(self) -> Self {
        self.with(each!(L, |limb| self.0[limb].permute_parts::<0b01_00_11_10>()))
    }

    /// Makes each two lanes `(a, b)` into `(b - a, b + a)`.
    #[inline(always)]
    pub(crate) fn difference_and_sum(self) -> Self {
        let swapped = self.swap_pairs();
        (swapped + self).blend(swapped - self, 0b0101)
    }

    #[inline(always)]
    fn from_stored(cpu: R::Cpu, words: &[R::Vector]) -> Self {
        let limbs = each!(L, |limb| match (R::IS_PAIRED, limb % 2) {
            (false, _) => words[limb],
            (true, 0) => words[limb / 2].and(R::splat(cpu, u32::MAX.into())),
            (true, _) => words[limb / 2].shift_right::<64>(32),
        });
        Self(limbs, cpu, PhantomData)
    }
}

impl<R: Radix<L>, const L: usize> Add for Lanes<R, L> {
    type Output = Self;

    #[inline(always)]
    fn add(self, other: Self) -> Self {
        self.with(each!(L, |limb| self.0[limb].add::<64>(other.0[limb])))
    }
}

impl<R: Radix<L>, const L: usize> Sub for Lanes<R, L> {
    type Output = Self;

    #[inline(always)]
    fn sub(self, other: Self) -> Self {
        self.with(each!(L, |limb| self.0[limb].sub::<64>(other.0[limb])))
    }
}

impl<R: Radix<L>, const L: usize> Field for Lanes<R, L> {
    type Modulus = R::Modulus;
    type Cpu = R::Cpu;
    type Loose = Self;
    const LANES: usize = size_of::<R::Vector>() / 8;
    const WORDS: usize = if R::IS_PAIRED { L / 2 } else { L };

    #[inline(always)]
    fn enable<T>(cpu: R::Cpu, kernel: impl FnOnce() -> T) -> T {
        R::enable(cpu, kernel)
    }

    #[inline(always)]
    fn mul(self, other: Self) -> Self {
        self.with(R::mul(self.1, &self.0, &other.0))
    }

    #[inline(always)]
    fn square(self) -> Self {
        self.with(R::square(self.1, &self.0))
    }

    #[inline(always)]
    fn mul_small(self, factor: u64) -> Self {
        self.with(R::mul_small(self.1, &self.0, R::splat(self.1, factor)))
    }

    #[inline(always)]
    fn loose(self) -> Self {
        self
    }

    #[inline(always)]
    fn tight(loose: Self) -> Self {
        loose.with(R::carry(loose.1, loose.0))
    }

    #[inline(always)]
    fn or_where(self, masks: &[u64], other: Self) -> Self {
        let masks = R::Vector::load(R::narrow(self.1), masks).pin();
        self.with(each!(L, |limb| self.0[limb]
            .xor(other.0[limb])
            .and(masks)
            .xor(self.0[limb])))
    }

    #[inline(always)]
    fn reordered(self, order: &[u64; MOST_LANES]) -> Self {
        self.reorder(R::Vector::load(R::narrow(self.1), order))
    }

    #[inline(always)]
    fn load(cpu: R::Cpu, words: &[u64]) -> Self {
        let words = each!(L, |index| R::Vector::load(
            R::narrow(cpu),
            &words[index % Self::WORDS * Self::LANES..]
        ));
        Self::from_stored(cpu, &words)
    }

    #[inline(always)]
    fn store(self, words: &mut [u64]) {
        for index in 0..Self::WORDS {
            let word = match R::IS_PAIRED {
                true => self.0[2 * index].or(self.0[2 * index + 1].shift_left::<64>(32)),
                false => self.0[index],
            };
            word.store(&mut words[index * Self::LANES..]);
        }
    }

    #[inline(always)]
    fn choose<const C: usize>(cpu: R::Cpu, entries: &[u64], magnitudes: &[u64]) -> [Self; C] {
        let magnitudes = R::Vector::load(R::narrow(cpu), magnitudes);
        let chosen = choose::<_, 16>(R::narrow(cpu), entries, magnitudes, C * Self::WORDS);
        each!(C, |index| Self::from_stored(
            cpu,
            &chosen[index * Self::WORDS..]
        ))
    }

    #[inline(always)]
    fn encode(number: Number<R::Modulus>) -> [u64; MOST_WORDS] {
        let (form, mut words) = (R::scaled(number).form(), [0; MOST_WORDS]);
        let word = |index: usize| u128::from(form.as_ref().get(index).copied().unwrap_or(0));
        for limb in 0..L {
            let (bit, (index, shift)) = (R::place(limb), stored_at::<R, L>(limb));
            let bits = ((word(bit / 64) | word(bit / 64 + 1) << 64) >> (bit % 64)) as u64;
            words[index] |= (bits & ((1 << (R::place(limb + 1) - bit)) - 1)) << shift;
        }
        words
    }

    #[inline(always)]
    fn decode(words: &[u64; MOST_WORDS]) -> Number<R::Modulus> {
        let mut sums = [0u128; 7];
        for limb in 0..L {
            let (bit, (index, shift)) = (R::place(limb), stored_at::<R, L>(limb));
            let bits = if R::IS_PAIRED {
                words[index] >> shift & 0xffff_ffff
            } else {
                words[index]
            };
            sums[bit / 64] += u128::from(bits) << (bit % 64);
        }
        let (mut form, mut carry) = ([0; 7], 0);
        for (word, sum) in form.iter_mut().zip(sums) {
            carry = (carry >> 64) + sum;
            *word = carry as u64;
        }
        R::unscaled(Number::from_form(&form))
    }
}

/// A limb's word, and its first bit there.
#[inline(always)]
fn stored_at<R: Radix<L>, const L: usize>(limb: usize) -> (usize, usize) {
    if R::IS_PAIRED {
        (limb / 2, limb % 2 * 32)
    } else {
        (limb, 0)
    }
}
