//! The number-theoretic transform of both schemes. A *unit* is 32 bits: one coefficient of ML-DSA, or two
//! of ML-KEM that always move together.
//!
//! Eight vectors at a time stay in registers. For the layers within a vector, two vectors are zipped after
//! each, which brings the next partners face to face and in the end restores the order.

use crate::simd::{Plain, Vector, each};

/// Roots of unity in Montgomery's form, in the order of the layers. Each is beside its product with the
/// inverse of the prime, and fills a unit.
pub(super) struct Roots<const N: usize>(pub(super) [[u32; N]; 2]);

/// A prime, and the lanes that hold numbers modulo it.
#[derive(Clone, Copy)]
pub(super) struct Prime {
    pub(super) value: i64,
    pub(super) lane_bits: u32,
}

impl Prime {
    pub(super) const fn power(self, base: i64, mut exponent: usize) -> i64 {
        let (mut power, mut base) = (1, base % self.value);
        while exponent > 0 {
            power = if exponent % 2 == 1 {
                power * base % self.value
            } else {
                power
            };
            (base, exponent) = (base * base % self.value, exponent / 2);
        }
        power
    }

    /// Modulo the size of a lane.
    pub(super) const fn inverse(self) -> i64 {
        let (mut inverse, mut step) = (1i64, 0);
        while step < 5 {
            inverse = inverse.wrapping_mul(2i64.wrapping_sub(self.value.wrapping_mul(inverse)));
            step += 1;
        }
        inverse & ((1 << self.lane_bits) - 1)
    }

    /// The two units that multiply by `number`.
    pub(super) const fn factor(self, number: i64) -> [u32; 2] {
        let form = (((number % self.value) << self.lane_bits) + self.value / 2) % self.value
            - self.value / 2;
        let mask = (1 << self.lane_bits) - 1;
        let fill = if self.lane_bits == 16 { 0x1_0001 } else { 1 };
        [
            ((form & mask) * fill) as u32,
            (((form * self.inverse()) & mask) * fill) as u32,
        ]
    }

    /// What ends an inverse transform of `units`. It also makes up for the reduction of a product.
    pub(super) const fn last_factor(self, units: usize) -> [u32; 2] {
        self.factor(self.power(units as i64, self.value as usize - 2) << self.lane_bits)
    }

    /// The powers of `root`, whose order is `2 N`, with the bits of their exponents reversed.
    pub(super) const fn roots<const N: usize>(self, root: i64, is_inverse: bool) -> Roots<N> {
        let (mut roots, mut index) = ([[0; N]; 2], 0);
        while index < N {
            let exponent = index.reverse_bits() >> (usize::BITS - N.ilog2());
            [roots[0][index], roots[1][index]] = self.factor(self.power(
                root,
                if is_inverse {
                    2 * N - exponent
                } else {
                    exponent
                },
            ));
            index += 1;
        }
        Roots(roots)
    }
}

pub(super) trait Ring<const UNITS: usize> {
    type Lane: Plain;
    const FORWARD: &Roots<UNITS>;
    const INVERSE: &Roots<UNITS>;
    const LAST: [u32; 2];

    /// The sum and the difference.
    fn combine<V: Vector>(a: V, b: V) -> [V; 2];
    /// The result is smaller than the prime.
    fn multiply<V: Vector>(cpu: V::Cpu, lanes: V, factor: [V; 2]) -> V;
    /// Keeps the sums of an inverse layer from overflowing later.
    fn limit<V: Vector>(cpu: V::Cpu, sums: V, layer: u32) -> V;
}

#[inline(always)]
pub(super) fn factor<V: Vector>(cpu: V::Cpu, units: [u32; 2]) -> [V; 2] {
    [V::repeat(cpu, &units[..1]), V::repeat(cpu, &units[1..])]
}

#[inline(always)]
fn roots_at<V: Vector, const N: usize>(
    cpu: V::Cpu,
    Roots(roots): &Roots<N>,
    first: usize,
    count: usize,
) -> [V; 2] {
    [
        V::repeat(cpu, &roots[0][first..][..count]),
        V::repeat(cpu, &roots[1][first..][..count]),
    ]
}

/// The butterfly of the `count` roots from `first` on.
#[inline(always)]
fn butterfly<R: Ring<N>, V: Vector, const N: usize, const IS_FORWARD: bool>(
    cpu: V::Cpu,
    [a, b]: [V; 2],
    first: usize,
    count: usize,
    layer: u32,
) -> [V; 2] {
    if IS_FORWARD {
        return R::combine(
            a,
            R::multiply(cpu, b, roots_at(cpu, R::FORWARD, first, count)),
        );
    }
    let [sum, difference] = R::combine(a, b);
    [
        R::limit(cpu, sum, layer),
        R::multiply(cpu, difference, roots_at(cpu, R::INVERSE, first, count)),
    ]
}

/// A layer of `groups` roots, whose partners are too far apart for the registers.
#[inline(always)]
fn far_layer<R: Ring<N>, V: Vector, const N: usize, const IS_FORWARD: bool>(
    cpu: V::Cpu,
    lanes: &mut [R::Lane; 256],
    groups: usize,
) {
    let width = size_of::<V>() / size_of::<R::Lane>();
    for (group, lanes) in lanes.chunks_exact_mut(256 / groups).enumerate() {
        let (low, high) = lanes.split_at_mut(128 / groups);
        for (low, high) in low
            .chunks_exact_mut(width)
            .zip(high.chunks_exact_mut(width))
        {
            let pair = [V::load(cpu, low), V::load(cpu, high)];
            let [a, b] = butterfly::<R, V, N, IS_FORWARD>(
                cpu,
                pair,
                groups + group,
                1,
                (N / 2 / groups).ilog2(),
            );
            a.store(low);
            b.store(high);
        }
    }
}

/// Layer `level` of eight vectors whose first root is `root`.
#[inline(always)]
fn near_layer<R: Ring<N>, V: Vector, const N: usize, const IS_FORWARD: bool>(
    cpu: V::Cpu,
    vectors: &mut [V; 8],
    root: usize,
    level: usize,
) {
    let last = 4 + V::PARTS.ilog2() as usize;
    if level > last {
        return;
    }
    let (across, within) = (level.min(2), level.saturating_sub(2));
    let distance = 4 >> across;
    crate::unroll!(PAIR in [0, 1, 2, 3] {
        let (group, is_zipped) = (PAIR >> (2 - across), level >= 2);
        let first = PAIR + group * distance;
        let mut pair = [vectors[first], vectors[first + distance]];
        if is_zipped && !IS_FORWARD {
            pair = pair[0].unzip(pair[1]);
        }
        let roots = ((root << across) + group) << within;
        pair = butterfly::<R, V, N, IS_FORWARD>(cpu, pair, roots, 1 << within, (last - level) as u32);
        if is_zipped && IS_FORWARD {
            pair = pair[0].zip(pair[1]);
        }
        [vectors[first], vectors[first + distance]] = pair;
    });
}

/// The three layers of two vectors of one part, whose first root is `root`.
#[inline(always)]
fn last_layers<R: Ring<N>, V: Vector, const N: usize, const IS_FORWARD: bool>(
    cpu: V::Cpu,
    lanes: &mut [R::Lane],
    root: usize,
) {
    let (low, high) = lanes.split_at_mut(lanes.len() / 2);
    let mut pair = [V::load(cpu, low), V::load(cpu, high)];
    for step in 0..3 {
        let level = if IS_FORWARD { step } else { 2 - step };
        if !IS_FORWARD {
            pair = pair[0].unzip(pair[1]);
        }
        pair = butterfly::<R, V, N, IS_FORWARD>(cpu, pair, root << level, 1 << level, 2 - level);
        if IS_FORWARD {
            pair = pair[0].zip(pair[1]);
        }
    }
    pair[0].store(low);
    pair[1].store(high);
}

/// Forward, it adds under one prime to a coefficient's size in each layer. The inverse takes and gives
/// coefficients that are smaller than the prime.
#[inline(always)]
pub(super) fn transform<R: Ring<N>, V: Vector, const N: usize, const IS_FORWARD: bool>(
    cpu: V::Cpu,
    lanes: &mut [R::Lane; 256],
) {
    let width = size_of::<V>() / size_of::<R::Lane>();
    // Portable vectors would make a great deal of code, and stay in no registers.
    let blocks = if V::PARTS == 1 {
        N / 8
    } else {
        N / (32 * V::PARTS)
    };
    for layer in 0..if IS_FORWARD { blocks.ilog2() } else { 0 } {
        far_layer::<R, V, N, IS_FORWARD>(cpu, lanes, 1 << layer);
    }
    for block in 0..core::hint::black_box(blocks).min(blocks) {
        let lanes = &mut lanes[256 / blocks * block..][..256 / blocks];
        if const { V::PARTS == 1 } {
            last_layers::<R, V, N, IS_FORWARD>(cpu, lanes, blocks + block);
            continue;
        }
        let mut vectors = each!(8, |index| V::load(cpu, &lanes[index * width..]));
        crate::unroll!(STEP in [0, 1, 2, 3, 4, 5, 6] {
            let level = if IS_FORWARD { STEP } else { 6 - STEP };
            near_layer::<R, V, N, IS_FORWARD>(cpu, &mut vectors, blocks + block, level);
        });
        for (index, vector) in vectors.into_iter().enumerate() {
            vector.store(&mut lanes[index * width..]);
        }
    }
    if !IS_FORWARD {
        for layer in (0..blocks.ilog2()).rev() {
            far_layer::<R, V, N, IS_FORWARD>(cpu, lanes, 1 << layer);
        }
        for lanes in lanes.chunks_exact_mut(width) {
            R::multiply(cpu, V::load(cpu, lanes), factor(cpu, R::LAST)).store(lanes);
        }
    }
}
