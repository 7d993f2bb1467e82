//! Vectors as arrays, for any CPU. The compiler makes what it can of them.

use super::{Plain, Vector};
use crate::verdict::publish;

#[derive(Clone, Copy)]
pub(crate) struct Portable([u8; 16]);

impl Portable {
    #[inline(always)]
    fn lane<T: Plain>(&self, index: usize) -> T {
        T::from_le(&self.0[index * size_of::<T>()..])
    }

    #[inline(always)]
    fn from_lanes<T: Plain>(lane: impl Fn(usize) -> T) -> Self {
        let mut bytes = [0; 16];
        for (index, place) in bytes.chunks_exact_mut(size_of::<T>()).enumerate() {
            lane(index).to_le(place);
        }
        Self(bytes)
    }

    #[inline(always)]
    fn with<T: Plain>(self, other: Self, operation: impl Fn(T, T) -> T) -> Self {
        Self::from_lanes(|index| operation(self.lane(index), other.lane(index)))
    }

    /// A lane of the two vectors laid end to end.
    #[inline(always)]
    fn of_pair<T: Plain>(self, other: Self, index: usize) -> T {
        let lanes = 16 / size_of::<T>();
        [self, other][index / lanes].lane(index % lanes)
    }
}

/// Applies an expression to the unsigned lanes of `BITS`.
macro_rules! lanewise {
    ($x:expr, $y:expr, |$a:ident, $b:tt| $body:expr) => {
        match BITS {
            16 => $x.with($y, |$a: u16, $b| $body),
            32 => $x.with($y, |$a: u32, $b| $body),
            _ => $x.with($y, |$a: u64, $b| $body),
        }
    };
}

macro_rules! inlined {
    ($($method:item)*) => {$(#[inline(always)] $method)*};
}

impl Vector for Portable {
    type Cpu = ();

    #[inline(never)]
    fn enable<R>((): (), kernel: impl FnOnce() -> R) -> R {
        kernel()
    }

    inlined! {
        fn splat<const BITS: u32>((): (), lane: u64) -> Self {
            lanewise!(Self([0; 16]), Self([0; 16]), |_zero, _| lane as _)
        }

        fn load<T: Plain>((): (), from: &[T]) -> Self {
            let from = &from[..16 / size_of::<T>()];
            Self::from_lanes(|index| from[index])
        }

        fn store<T: Plain>(self, to: &mut [T]) {
            for (index, place) in to[..16 / size_of::<T>()].iter_mut().enumerate() {
                *place = self.lane(index);
            }
        }

        fn repeat((): (), lanes: &[u32]) -> Self {
            Self::from_lanes(|index| lanes[index & (lanes.len() - 1)])
        }

        fn join<'a, T: Plain>((): (), part: impl Fn(usize) -> &'a [T]) -> Self {
            Self::load((), part(0))
        }

        fn store_part<T: Plain>(self, _: usize, to: &mut [T]) {
            self.store(to);
        }

        fn and(self, other: Self) -> Self {
            self.with(other, |a: u64, b| a & b)
        }

        fn or(self, other: Self) -> Self {
            self.with(other, |a: u64, b| a | b)
        }

        fn xor(self, other: Self) -> Self {
            self.with(other, |a: u64, b| a ^ b)
        }

        fn and_not(self, other: Self) -> Self {
            self.with(other, |a: u64, b| !a & b)
        }

        fn is_zero(self) -> Self {
            self.with(self, |a: u32, _| (u64::from(a).wrapping_sub(1) >> 32) as u32)
        }

        fn add<const BITS: u32>(self, other: Self) -> Self {
            lanewise!(self, other, |a, b| a.wrapping_add(b))
        }

        fn sub<const BITS: u32>(self, other: Self) -> Self {
            lanewise!(self, other, |a, b| a.wrapping_sub(b))
        }

        fn pin(self) -> Self {
            core::hint::black_box(self)
        }

        // The pin keeps the compiler from making a branch of the borrow.
        fn min<const BITS: u32>(self, other: Self) -> Self {
            let difference = self.sub::<BITS>(other);
            let borrow = self.and_not(other).or(self.xor(other).and_not(difference));
            let is_less = borrow.shift_right_signed::<BITS>(BITS - 1).pin();
            other.add::<BITS>(difference.and(is_less))
        }

        fn shift_left<const BITS: u32>(self, bits: u32) -> Self {
            lanewise!(self, self, |a, _| a << bits)
        }

        fn shift_right<const BITS: u32>(self, bits: u32) -> Self {
            lanewise!(self, self, |a, _| a >> bits)
        }

        fn shift_right_signed<const BITS: u32>(self, bits: u32) -> Self {
            lanewise!(self, self, |a, _| (a.cast_signed() >> bits).cast_unsigned())
        }

        fn shift_each_right(self, bits: Self) -> Self {
            self.with(bits, |a: u32, bits| a >> bits)
        }

        fn multiply<const BITS: u32>(self, other: Self) -> Self {
            lanewise!(self, other, |a, b| a.wrapping_mul(b))
        }

        fn multiply_high(self, other: Self) -> Self {
            self.with(other, |a: i16, b| ((i32::from(a) * i32::from(b)) >> 16) as i16)
        }

        fn multiply_high_unsigned(self, other: Self) -> Self {
            self.with(other, |a: u16, b| ((u32::from(a) * u32::from(b)) >> 16) as u16)
        }

        fn multiply_rounded(self, other: Self) -> Self {
            self.with(other, |a: i16, b| ((i32::from(a) * i32::from(b) + (1 << 14)) >> 15) as i16)
        }

        fn dot(self, other: Self) -> Self {
            let product = |at| i32::from(self.lane::<i16>(at)) * i32::from(other.lane::<i16>(at));
            Self::from_lanes(|index| product(2 * index).wrapping_add(product(2 * index + 1)))
        }

        fn multiply_even(self, other: Self) -> Self {
            self.with(other, |a: u64, b| (i64::from(a as i32) * i64::from(b as i32)) as u64)
        }

        fn blend<const BITS: u32>(self, other: Self) -> Self {
            let even = if BITS == 16 { 0x0000_ffff_0000_ffff } else { 0xffff_ffff };
            self.with(other, |a: u64, b| a & even | b & !even)
        }

        fn interleave<const BITS: u32>(self, other: Self) -> [Self; 2] {
            match BITS {
                32 => self.zip(other),
                _ => [0, 1].map(|half| Self::from_lanes::<u64>(|at| self.of_pair(other, 2 * at + half))),
            }
        }

        fn zip(self, other: Self) -> [Self; 2] {
            [0, 2].map(|first| {
                Self::from_lanes::<u32>(|at| self.of_pair(other, at % 2 * 4 + first + at / 2))
            })
        }

        fn unzip(self, other: Self) -> [Self; 2] {
            [0, 1].map(|first| Self::from_lanes::<u32>(|at| self.of_pair(other, first + 2 * at)))
        }

        fn shuffle(self, order: Self) -> Self {
            Self::from_lanes(|index| self.0[usize::from(order.0[index] & 15)])
        }

        fn keep_below<T: Plain>(self, bound: Self, to: &mut [T]) -> usize {
            let mut count = 0;
            for index in 0..16 / size_of::<T>() {
                to[count] = self.lane(index);
                count += usize::from(publish(match size_of::<T>() {
                    2 => self.lane::<u16>(index) < bound.lane(index),
                    _ => self.lane::<u32>(index) < bound.lane(index),
                }));
            }
            count
        }
    }
}
