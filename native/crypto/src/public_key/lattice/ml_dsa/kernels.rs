//! ML-DSA's polynomials, in 32-bit lanes. The samplers reveal which candidates they discard, and nothing
//! else here takes a time that depends on its input. The compiler makes vectors of the plain loops.

use alloc::boxed::Box;

use crate::Backend;
use crate::public_key::lattice::packing::{Packing, keep_below, pack_slowly, unpack_slowly};
use crate::public_key::lattice::transform::{Prime, Ring, Roots, transform};
use crate::public_key::lattice::{In, kernels_of};
use crate::simd::{Aligned, Vector, enabled};

pub(super) type Polynomial = Aligned<[i32; 256]>;
pub(super) const ZERO: Polynomial = Aligned([0; 256]);

pub(super) const Q: i32 = 8_380_417;
const PRIME: Prime = Prime {
    value: Q as i64,
    lane_bits: 32,
};
const ROOT: i64 = 1753;

/// How a coefficient is stored.
#[derive(Clone, Copy)]
pub(super) struct Format {
    pub(super) bits: usize,
    /// If it isn't zero, the coefficient is taken from this.
    pub(super) offset: i32,
}

impl Format {
    pub(super) const fn len(self) -> usize {
        32 * self.bits
    }

    /// The number for a coefficient, or the coefficient for a number.
    #[inline(always)]
    fn turn<V: Vector>(self, cpu: V::Cpu, lanes: V) -> V {
        if self.offset == 0 {
            lanes
        } else {
            constant::<V>(cpu, self.offset).sub::<32>(lanes)
        }
    }
}

/// Splits numbers into a multiple of `2 gamma` and a remainder, without a division.
#[derive(Clone, Copy, PartialEq)]
pub(super) struct Rounding {
    pub(super) gamma: i32,
    pub(super) parts: i32,
    shift: u32,
    reciprocal: u32,
}

impl Rounding {
    pub(super) const fn new(parts: i32) -> Self {
        let step = ((Q - 1) / parts) as u32;
        let shift = step.trailing_zeros();
        Self {
            gamma: step as i32 / 2,
            parts,
            shift,
            reciprocal: (1u32 << 26).div_ceil(step >> shift),
        }
    }

    /// The high and the low part of a number that is smaller than the prime.
    #[inline(always)]
    pub(super) fn split(self, number: i32) -> [i32; 2] {
        let number = number.wrapping_add(number >> 31 & Q);
        let high = ((number.wrapping_add(self.gamma - 1) as u32 >> self.shift)
            .wrapping_mul(self.reciprocal)
            >> 26) as i32;
        let is_inside = high.wrapping_sub(self.parts) >> 31;
        let low = number
            .wrapping_sub(high.wrapping_mul(2 * self.gamma))
            .wrapping_sub(1 & !is_inside);
        [high & is_inside, low]
    }
}

pub(super) trait Kernels {
    /// Each sampler returns whether the stream was long enough.
    fn uniform(&self, stream: &[u8], polynomial: &mut Polynomial) -> bool;
    fn bounded(&self, eta: i32, stream: &[u8], polynomial: &mut Polynomial) -> bool;
    fn forward(&self, polynomial: &mut Polynomial);
    /// The inverse transform of the sum of the products of up to eight pairs of transforms.
    fn inner_product(&self, row: &[Polynomial], vector: &[Polynomial], sum: &mut Polynomial);
    /// Adds `sign` times `other`.
    fn add(&self, sum: &mut Polynomial, sign: i32, other: &Polynomial);
    /// Negative if a coefficient's size is `bound` or more.
    fn slack(&self, polynomial: &Polynomial, bound: i32) -> i32;
    /// Leaves the low parts in place.
    fn split(&self, rounding: Rounding, polynomial: &mut Polynomial, high: &mut Polynomial);
    /// Replaces each low part by 1 if it has left its range and 0 if not, and counts the ones.
    fn hints(&self, rounding: Rounding, low: &mut Polynomial, high: &Polynomial) -> i32;
    fn pack(&self, format: Format, polynomial: &Polynomial, bytes: &mut [u8]);
    fn unpack(&self, format: Format, bytes: &[u8], polynomial: &mut Polynomial);
}

pub(super) fn of(backend: Backend) -> Box<dyn Kernels> {
    kernels_of!(backend)
}

#[inline(always)]
fn constant<V: Vector>(cpu: V::Cpu, value: i32) -> V {
    V::splat::<32>(cpu, value as u64)
}

#[inline(always)]
fn odd<V: Vector>(lanes: V) -> V {
    lanes.shift_right::<64>(32)
}

/// The products of the even and of the odd lanes, less their `multiples` of the prime, over `2^32`.
#[inline(always)]
fn reduced<V: Vector>(cpu: V::Cpu, products: [V; 2], multiples: [V; 2]) -> V {
    let even = products[0].sub::<32>(multiples[0].multiply_even(constant(cpu, Q)));
    odd(even).blend::<32>(products[1].sub::<32>(multiples[1].multiply_even(constant(cpu, Q))))
}

struct Dsa;

impl Ring<256> for Dsa {
    type Lane = i32;
    const FORWARD: &Roots<256> = &PRIME.roots(ROOT, false);
    const INVERSE: &Roots<256> = &PRIME.roots(ROOT, true);
    const LAST: [u32; 2] = PRIME.last_factor(256);

    #[inline(always)]
    fn combine<V: Vector>(a: V, b: V) -> [V; 2] {
        [a.add::<32>(b), a.sub::<32>(b)]
    }

    #[inline(always)]
    fn multiply<V: Vector>(cpu: V::Cpu, lanes: V, [factor, scaled]: [V; 2]) -> V {
        let products = [
            lanes.multiply_even(factor),
            odd(lanes).multiply_even(odd(factor)),
        ];
        reduced(
            cpu,
            products,
            [
                lanes.multiply_even(scaled),
                odd(lanes).multiply_even(odd(scaled)),
            ],
        )
    }

    /// 256 times the prime still fits.
    #[inline(always)]
    fn limit<V: Vector>(_: V::Cpu, sums: V, _: u32) -> V {
        sums
    }
}

impl<V: Vector> Kernels for In<V> {
    fn uniform(&self, stream: &[u8], Aligned(lanes): &mut Polynomial) -> bool {
        let cpu = self.0;
        enabled!(V, cpu, {
            let triples = Packing::<V>::new(cpu, 24);
            keep_below(
                constant::<V>(cpu, Q),
                stream.len() / triples.len(),
                lanes,
                #[inline(always)]
                |index| {
                    triples
                        .unpack(stream, index)
                        .and(constant(cpu, (1 << 23) - 1))
                },
            )
        })
    }

    fn bounded(&self, eta: i32, stream: &[u8], Aligned(lanes): &mut Polynomial) -> bool {
        let cpu = self.0;
        enabled!(V, cpu, {
            let nibbles = Packing::<V>::new(cpu, 4);
            let bound = constant::<V>(cpu, if eta == 2 { 15 } else { 9 });
            let is_full = keep_below(
                bound,
                stream.len() / nibbles.len(),
                lanes,
                #[inline(always)]
                |index| nibbles.unpack(stream, index),
            );
            // 13 / 64 is near enough to a fifth.
            let fifth = if eta == 2 { 13 } else { 0 };
            for lane in lanes {
                *lane = eta
                    .wrapping_sub(*lane)
                    .wrapping_add((lane.wrapping_mul(fifth) >> 6).wrapping_mul(5));
            }
            is_full
        })
    }

    fn forward(&self, Aligned(lanes): &mut Polynomial) {
        enabled!(V, self.0, transform::<Dsa, V, 256, true>(self.0, lanes));
    }

    fn inner_product(
        &self,
        row: &[Polynomial],
        vector: &[Polynomial],
        Aligned(lanes): &mut Polynomial,
    ) {
        let cpu = self.0;
        enabled!(V, cpu, {
            let inverse = constant::<V>(cpu, const { PRIME.inverse() as i32 });
            for at in (0..256).step_by(size_of::<V>() / 4) {
                let [mut evens, mut odds] = [constant::<V>(cpu, 0); 2];
                for (a, b) in row.iter().zip(vector) {
                    let (a, b) = (V::load(cpu, &a.0[at..]), V::load(cpu, &b.0[at..]));
                    (evens, odds) = (
                        evens.add::<64>(a.multiply_even(b)),
                        odds.add::<64>(odd(a).multiply_even(odd(b))),
                    );
                }
                let multiples = [evens.multiply_even(inverse), odds.multiply_even(inverse)];
                reduced(cpu, [evens, odds], multiples).store(&mut lanes[at..]);
            }
            transform::<Dsa, V, 256, false>(cpu, lanes);
        });
    }

    fn add(&self, sum: &mut Polynomial, sign: i32, other: &Polynomial) {
        let (cpu, flip) = (self.0, sign >> 31);
        enabled!(
            V,
            cpu,
            for at in (0..256).step_by(size_of::<V>() / 4) {
                let term = V::load(cpu, &other.0[at..])
                    .xor(constant(cpu, flip))
                    .sub::<32>(constant(cpu, flip));
                V::load(cpu, &sum.0[at..])
                    .add::<32>(term)
                    .store(&mut sum.0[at..]);
            }
        );
    }

    fn slack(&self, Aligned(lanes): &Polynomial, bound: i32) -> i32 {
        let slack = |all, &lane: &i32| {
            all | (bound - 1).wrapping_sub(lane) | (bound - 1).wrapping_add(lane)
        };
        enabled!(V, self.0, lanes.iter().fold(0, slack))
    }

    fn split(
        &self,
        rounding: Rounding,
        Aligned(lanes): &mut Polynomial,
        Aligned(high): &mut Polynomial,
    ) {
        enabled!(V, self.0, {
            let (rounding, mut highs) = (rounding, ZERO);
            for (lane, high) in lanes.iter_mut().zip(&mut highs.0) {
                [*high, *lane] = rounding.split(*lane);
            }
            *high = highs.0;
        });
    }

    fn hints(
        &self,
        Rounding { gamma, .. }: Rounding,
        Aligned(low): &mut Polynomial,
        Aligned(high): &Polynomial,
    ) -> i32 {
        enabled!(V, self.0, {
            let (gamma, mut count) = (gamma, 0i32);
            for (low, high) in low.iter_mut().zip(*high) {
                // The range of the high part 0 reaches one lower.
                let lowest = (-gamma).wrapping_sub(high.wrapping_neg() >> 31);
                *low = ((gamma.wrapping_sub(*low) | low.wrapping_sub(lowest)) >> 31) & 1;
                count = count.wrapping_add(*low);
            }
            count
        })
    }

    fn pack(&self, format: Format, Aligned(lanes): &Polynomial, bytes: &mut [u8]) {
        if format.bits % 2 == 1 {
            return pack_slowly(
                format.bits,
                lanes
                    .iter()
                    .map(|&lane| format.offset.wrapping_sub(lane) as u32),
                bytes,
            );
        }
        let cpu = self.0;
        enabled!(V, cpu, {
            let packing = Packing::<V>::new(cpu, format.bits);
            for (index, lanes) in lanes.chunks_exact(size_of::<V>() / 4).enumerate() {
                packing.pack(format.turn(cpu, V::load(cpu, lanes)), bytes, index);
            }
        });
    }

    fn unpack(&self, format: Format, bytes: &[u8], Aligned(lanes): &mut Polynomial) {
        if format.bits % 2 == 1 {
            *lanes = core::array::from_fn(|index| {
                format
                    .offset
                    .wrapping_sub(unpack_slowly(format.bits, bytes, index) as i32)
            });
            return;
        }
        let cpu = self.0;
        enabled!(V, cpu, {
            let packing = Packing::<V>::new(cpu, format.bits);
            for (index, lanes) in lanes.chunks_exact_mut(size_of::<V>() / 4).enumerate() {
                format.turn(cpu, packing.unpack(bytes, index)).store(lanes);
            }
        });
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_number_is_split_as_a_division_would() {
        for rounding in [Rounding::new(16), Rounding::new(44)] {
            for number in 0..Q {
                let low = (number + rounding.gamma - 1) % (2 * rounding.gamma) - rounding.gamma + 1;
                let expected = if number - low == Q - 1 {
                    [0, low - 1]
                } else {
                    [(number - low) / (2 * rounding.gamma), low]
                };
                assert!(
                    rounding.split(number) == expected && rounding.split(number - Q) == expected,
                    "{number}"
                );
            }
        }
    }
}
