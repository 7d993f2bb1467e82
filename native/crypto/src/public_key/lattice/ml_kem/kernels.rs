//! ML-KEM's polynomials, in 16-bit lanes. Only [`Kernels::uniform`] takes a time that depends on its input.

use alloc::boxed::Box;

use crate::Backend;
use crate::public_key::lattice::packing::{Packing, keep_below};
use crate::public_key::lattice::transform::{Prime, Ring, Roots, factor, transform};
use crate::public_key::lattice::{In, kernels_of};
use crate::simd::{Aligned, Vector, each, enabled};

pub(super) type Polynomial = Aligned<[i16; 256]>;
pub(super) const ZERO: Polynomial = Aligned([0; 256]);

const Q: u64 = 3329;
const PRIME: Prime = Prime {
    value: Q as i64,
    lane_bits: 16,
};
const ROOT: i64 = 17;
/// The bits that hold a coefficient whole.
pub(super) const WHOLE: usize = 12;

/// For each pair of coefficients, the factors 1 and the square of its `X`.
static TWISTS: Aligned<[[u32; 128]; 2]> = {
    let (mut twists, mut pair, one) = ([[0; 128]; 2], 0, PRIME.factor(1));
    while pair < 128 {
        let twist =
            PRIME.factor(PRIME.power(ROOT, 2 * ((pair as u8).reverse_bits() as usize >> 1) + 1));
        twists[0][pair] = twist[0] << 16 | one[0] >> 16;
        twists[1][pair] = twist[1] << 16 | one[1] >> 16;
        pair += 1;
    }
    Aligned(twists)
};

pub(super) trait Kernels {
    /// Returns whether the stream was long enough.
    fn uniform(&self, stream: &[u8], polynomial: &mut Polynomial) -> bool;
    /// The centred binomial distribution, from `64 eta` bytes.
    fn noise(&self, eta: usize, stream: &[u8], polynomial: &mut Polynomial);
    fn forward(&self, polynomial: &mut Polynomial);
    /// For a result of [`Kernels::apply`].
    fn inverse(&self, polynomial: &mut Polynomial);
    /// A matrix of reduced transforms times a vector of any, over `2^16`. The strides lead to the next row
    /// and the next column.
    fn apply(
        &self,
        matrix: &[Polynomial],
        strides: [usize; 2],
        vector: &[Polynomial],
        product: &mut [Polynomial],
    );
    /// Multiplies by `2^16`.
    fn restore_scale(&self, polynomial: &mut Polynomial);
    fn reduce(&self, polynomial: &mut Polynomial);
    fn add(&self, sum: &mut Polynomial, other: &Polynomial);
    fn subtract(&self, difference: &mut Polynomial, other: &Polynomial);
    /// Reduces it, and compresses it unless `bits` is [`WHOLE`].
    fn encode(&self, bits: usize, polynomial: &Polynomial, bytes: &mut [u8]);
    /// Returns all ones if a whole coefficient is not reduced.
    fn decode(&self, bits: usize, bytes: &[u8], polynomial: &mut Polynomial) -> i16;
}

pub(super) fn of(backend: Backend) -> Box<dyn Kernels> {
    kernels_of!(backend)
}

struct Kem;

impl Ring<128> for Kem {
    type Lane = i16;
    const FORWARD: &Roots<128> = &PRIME.roots(ROOT, false);
    const INVERSE: &Roots<128> = &PRIME.roots(ROOT, true);
    const LAST: [u32; 2] = PRIME.last_factor(128);

    #[inline(always)]
    fn combine<V: Vector>(a: V, b: V) -> [V; 2] {
        [a.add::<16>(b), a.sub::<16>(b)]
    }

    #[inline(always)]
    fn multiply<V: Vector>(cpu: V::Cpu, lanes: V, [factor, scaled]: [V; 2]) -> V {
        let multiple = lanes.multiply::<16>(scaled).multiply_high(constant(cpu, Q));
        lanes.multiply_high(factor).sub::<16>(multiple)
    }

    #[inline(always)]
    fn limit<V: Vector>(cpu: V::Cpu, sums: V, layer: u32) -> V {
        if layer % 3 == 2 {
            reduced(cpu, sums)
        } else {
            sums
        }
    }
}

#[inline(always)]
fn constant<V: Vector>(cpu: V::Cpu, value: u64) -> V {
    V::splat::<16>(cpu, value)
}

/// To a size under 2200. The prime is near `2^15 / 10`.
#[inline(always)]
fn reduced<V: Vector>(cpu: V::Cpu, lanes: V) -> V {
    lanes.sub::<16>(
        lanes
            .multiply_rounded(constant(cpu, 10))
            .multiply::<16>(constant(cpu, Q)),
    )
}

/// `2^bits / q` times each lane, rounded. The first guess is at most two short, and the remainder tells.
#[inline(always)]
fn compressed<V: Vector>(cpu: V::Cpu, lanes: V, bits: usize) -> V {
    const RECIPROCAL: u64 = (1 << 24) / Q;
    let guess = lanes
        .shift_left::<16>(4)
        .multiply_high_unsigned(constant(cpu, RECIPROCAL >> (WHOLE - bits)));
    let remainder = lanes
        .shift_left::<16>(bits as u32)
        .sub::<16>(guess.multiply::<16>(constant(cpu, Q)));
    let [once, twice] = each!(2, |index| {
        constant::<V>(cpu, Q / 2 + Q * index as u64)
            .sub::<16>(remainder)
            .shift_right::<16>(15)
    });
    guess
        .add::<16>(once)
        .add::<16>(twice)
        .and(constant(cpu, (1 << bits) - 1))
}

/// Vector `index` of numbers of `bits`, which are unpacked in pairs.
#[inline(always)]
fn unpacked<V: Vector>(
    cpu: V::Cpu,
    pairs: Packing<V>,
    bits: usize,
    bytes: &[u8],
    index: usize,
) -> V {
    let pairs = pairs.unpack(bytes, index);
    pairs
        .blend::<16>(pairs.shift_left::<32>(16 - bits as u32))
        .and(constant(cpu, (1 << bits) - 1))
}

impl<V: Vector> In<V> {
    const WIDTH: usize = size_of::<V>() / 2;

    /// Replaces each vector of a polynomial, given its number.
    #[inline(always)]
    fn update(&self, Aligned(lanes): &mut Polynomial, mut new: impl FnMut(usize, V) -> V) {
        for (index, lanes) in lanes.chunks_exact_mut(Self::WIDTH).enumerate() {
            new(index, V::load(self.0, lanes)).store(lanes);
        }
    }

    #[inline(always)]
    fn vector(&self, Aligned(lanes): &Polynomial, index: usize) -> V {
        V::load(self.0, &lanes[index * Self::WIDTH..])
    }
}

impl<V: Vector> Kernels for In<V> {
    fn uniform(&self, stream: &[u8], Aligned(lanes): &mut Polynomial) -> bool {
        let cpu = self.0;
        enabled!(V, cpu, {
            // Past the end, a vector is filled with candidates that are too large.
            let (pairs, mut last) = (Packing::<V>::new(cpu, 2 * WHOLE), [0xff; 64]);
            let whole = stream.len() / pairs.len();
            let rest = stream.len() % pairs.len() / 3 * 3;
            last[..rest].copy_from_slice(&stream[whole * pairs.len()..][..rest]);
            keep_below(
                constant::<V>(cpu, Q),
                whole + 1,
                lanes,
                #[inline(always)]
                |index| {
                    let (bytes, index) = if index < whole {
                        (stream, index)
                    } else {
                        (&last[..], 0)
                    };
                    unpacked(cpu, pairs, WHOLE, bytes, index)
                },
            )
        })
    }

    fn noise(&self, eta: usize, stream: &[u8], polynomial: &mut Polynomial) {
        let cpu = self.0;
        enabled!(V, cpu, {
            let pairs = Packing::<V>::new(cpu, 4 * eta);
            let ones = constant::<V>(cpu, 1 << eta | 1);
            let third = if eta == 3 { ones } else { constant(cpu, 0) };
            self.update(
                polynomial,
                #[inline(always)]
                |index, _| {
                    let bits = unpacked(cpu, pairs, 2 * eta, stream, index);
                    let counts = bits
                        .and(ones)
                        .add::<16>(bits.shift_right::<16>(1).and(ones));
                    let counts = counts.add::<16>(bits.shift_right::<16>(2).and(third));
                    counts
                        .and(constant(cpu, 3))
                        .sub::<16>(counts.shift_right::<16>(eta as u32))
                },
            );
        });
    }

    fn forward(&self, Aligned(lanes): &mut Polynomial) {
        enabled!(V, self.0, transform::<Kem, V, 128, true>(self.0, lanes));
    }

    fn inverse(&self, Aligned(lanes): &mut Polynomial) {
        enabled!(V, self.0, transform::<Kem, V, 128, false>(self.0, lanes));
    }

    /// Each coefficient of a product of pairs is one dot product, and a row is summed before it is reduced.
    fn apply(
        &self,
        matrix: &[Polynomial],
        [down, across]: [usize; 2],
        vector: &[Polynomial],
        product: &mut [Polynomial],
    ) {
        let cpu = self.0;
        enabled!(V, cpu, {
            let mut factors = [[constant::<V>(cpu, 0); 2]; 4];
            for index in 0..256 / Self::WIDTH {
                let twists = each!(2, |half| V::load(
                    cpu,
                    &TWISTS.0[half][index * Self::WIDTH / 2..]
                ));
                for (factors, polynomial) in factors.iter_mut().zip(vector) {
                    let pairs = self.vector(polynomial, index);
                    *factors = [
                        Kem::multiply(cpu, pairs, twists),
                        pairs.rotate_left::<32>(16),
                    ];
                }
                for (row, Aligned(lanes)) in product.iter_mut().enumerate() {
                    let [mut even, mut odd] = [constant::<V>(cpu, 0); 2];
                    for (column, &[twisted, swapped]) in
                        factors.iter().enumerate().take(vector.len())
                    {
                        let pairs = self.vector(&matrix[row * down + column * across], index);
                        (even, odd) = (
                            even.add::<32>(pairs.dot(twisted)),
                            odd.add::<32>(pairs.dot(swapped)),
                        );
                    }
                    let low = even.blend::<16>(odd.shift_left::<32>(16));
                    let high = even.shift_right::<32>(16).blend::<16>(odd);
                    let multiple =
                        low.multiply::<16>(constant(cpu, const { PRIME.inverse() as u64 }));
                    let sum = high.sub::<16>(multiple.multiply_high(constant(cpu, Q)));
                    reduced(cpu, sum).store(&mut lanes[index * Self::WIDTH..]);
                }
            }
        });
    }

    fn restore_scale(&self, polynomial: &mut Polynomial) {
        let (cpu, scale) = (self.0, const { PRIME.factor(1 << 16) });
        enabled!(
            V,
            cpu,
            self.update(
                polynomial,
                #[inline(always)]
                |_, lanes| Kem::multiply(cpu, lanes, factor(cpu, scale))
            )
        );
    }

    fn reduce(&self, polynomial: &mut Polynomial) {
        enabled!(
            V,
            self.0,
            self.update(
                polynomial,
                #[inline(always)]
                |_, lanes| reduced(self.0, lanes)
            )
        );
    }

    fn add(&self, sum: &mut Polynomial, other: &Polynomial) {
        enabled!(
            V,
            self.0,
            self.update(
                sum,
                #[inline(always)]
                |index, lanes| lanes.add::<16>(self.vector(other, index))
            )
        );
    }

    fn subtract(&self, difference: &mut Polynomial, other: &Polynomial) {
        enabled!(
            V,
            self.0,
            self.update(
                difference,
                #[inline(always)]
                |index, lanes| lanes.sub::<16>(self.vector(other, index))
            )
        );
    }

    fn encode(&self, bits: usize, polynomial: &Polynomial, bytes: &mut [u8]) {
        let cpu = self.0;
        enabled!(V, cpu, {
            let pairs = Packing::<V>::new(cpu, 2 * bits);
            let weights = V::splat::<32>(cpu, 1 << (16 + bits) | 1);
            for index in 0..256 / Self::WIDTH {
                let lanes = reduced(cpu, self.vector(polynomial, index));
                let lanes = lanes.min::<16>(lanes.add::<16>(constant(cpu, Q)));
                let lanes = if bits == WHOLE {
                    lanes
                } else {
                    compressed(cpu, lanes, bits)
                };
                pairs.pack(lanes.dot(weights), bytes, index);
            }
        });
    }

    fn decode(&self, bits: usize, bytes: &[u8], polynomial: &mut Polynomial) -> i16 {
        let cpu = self.0;
        enabled!(V, cpu, {
            let pairs = Packing::<V>::new(cpu, 2 * bits);
            let mut slack = constant::<V>(cpu, 0);
            self.update(
                polynomial,
                #[inline(always)]
                |index, _| {
                    let lanes = unpacked(cpu, pairs, bits, bytes, index);
                    slack = slack.or(constant::<V>(cpu, Q - 1).sub::<16>(lanes));
                    match bits {
                        WHOLE => lanes,
                        _ => lanes
                            .shift_left::<16>(15 - bits as u32)
                            .multiply_rounded(constant(cpu, Q)),
                    }
                },
            );
            let mut lanes = [0i16; 32];
            slack.store(&mut lanes);
            lanes.iter().fold(0, |all, lane| all | lane) >> 15
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::public_key::lattice::packing::unpack_slowly;

    #[test]
    fn every_lane_is_compressed_as_a_division_would() {
        for backend in crate::public_key::KeyKind::MlKem768.backends() {
            for (bits, high) in [1, 4, 5, 10, 11, WHOLE]
                .into_iter()
                .flat_map(|bits| (-128..128).map(move |high| (bits, high)))
            {
                let polynomial = Aligned(core::array::from_fn(|low| 256 * high + low as i16));
                let mut bytes = [0; 384];
                of(backend).encode(bits, &polynomial, &mut bytes[..32 * bits]);
                for (index, lane) in polynomial.0.into_iter().enumerate() {
                    let whole = i64::from(lane).rem_euclid(Q as i64) as u64;
                    let expected = if bits == WHOLE {
                        whole
                    } else {
                        ((whole << bits) + Q / 2) / Q % (1 << bits)
                    };
                    assert_eq!(
                        u64::from(unpack_slowly(bits, &bytes, index)),
                        expected,
                        "{lane} to {bits} bits on {backend}"
                    );
                }
            }
        }
    }
}
