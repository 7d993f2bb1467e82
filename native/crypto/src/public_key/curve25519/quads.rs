//! One operation across the lanes of a vector: the four products that a formula can make at once.

use super::edwards::{Extended, Point, twice_d};
use super::ladder::{A24, Job, swaps};
use super::{Coordinate, Ifma, Prime};
use crate::public_key::field::x86::{Lanes, Radix, Radix25, Radix51};
use crate::public_key::field::{Field, MOST_LANES};
use crate::simd::{Vector, Wide, Zmm, named};
use crate::{Backend, cpu};

/// An `ORDER` for [`Lanes::permute`].
const fn order([a, b, c, d]: [i32; 4]) -> i32 {
    a | b << 2 | c << 4 | d << 6
}

pub(super) fn public_multiple(
    backend: Backend,
    point: &Point,
    digits: &[(usize, i8)],
) -> Option<Point> {
    match backend {
        Backend::Ifma => Some(multiply::<Radix51, 5>(cpu::Ifma::get()?, point, digits)),
        Backend::Avx2 => Some(multiply::<Radix25, 10>(cpu::Avx2::get()?, point, digits)),
        _ => None,
    }
}

/// A point is `(X, Y, T, Z)`.
fn multiply<R: Radix<L, Modulus = Prime>, const L: usize>(
    cpu: R::Cpu,
    point: &Point,
    digits: &[(usize, i8)],
) -> Point {
    let (twice, one) = (point.add(point), Coordinate::ONE);
    R::enable(
        cpu,
        #[inline(always)]
        || {
            let zero = Lanes::<R, L>::zero(cpu);
            let scale = Lanes::gather(cpu, &[one, one, twice_d(), one + one]);
            let addend = named(
                #[inline(always)]
                |point: Lanes<R, L>| Lanes::tight(opening(point)).times(scale),
            );
            let mut sum = Lanes::gather(cpu, &point.0);
            let twice = addend(Lanes::gather(cpu, &twice.0));
            let mut addends = [zero; 8];
            for place in &mut addends {
                *place = addend(sum);
                sum = closing(Lanes::tight(opening(sum)).mul(twice).difference_and_sum());
            }
            sum = Lanes::gather(cpu, &Point::IDENTITY.0);
            for &(doublings, digit) in digits {
                for _ in 0..doublings {
                    sum = closing(doubling(sum));
                }
                if digit != 0 {
                    let mut addend = addends[usize::from(digit.unsigned_abs() / 2) % 8];
                    if digit < 0 {
                        addend = addend
                            .permute::<{ order([1, 0, 2, 3]) }>()
                            .blend(zero.minus(addend), 0b0100);
                    }
                    sum = closing(Lanes::tight(opening(sum)).mul(addend).difference_and_sum());
                }
            }
            let [x, y, t, z, ..] = Lanes::tight(sum).scatter(4);
            Extended([x, y, t, z])
        },
    )
}

/// `(Y - X, Y + X, T, Z)`.
#[inline(always)]
fn opening<R: Radix<L>, const L: usize>(point: Lanes<R, L>) -> Lanes<R, L> {
    point.difference_and_sum().blend(point, 0b1100)
}

/// The ratios of twice a point.
#[inline(always)]
fn doubling<R: Radix<L>, const L: usize>(point: Lanes<R, L>) -> Lanes<R, L> {
    let both = point.permute::<{ order([0; 4]) }>() + point.permute::<{ order([1; 4]) }>();
    let squares = Lanes::tight(point.blend(both, 0b0100)).square();
    let a = squares.permute::<{ order([0; 4]) }>();
    let b = squares.permute::<{ order([1; 4]) }>();
    let combined = (b + a).blend(b - a, 0b1100);
    let minuends = squares
        .blend(squares + squares, 0b1000)
        .permute::<{ order([2, 2, 3, 3]) }>();
    combined.blend(minuends - combined, 0b0101)
}

/// The point of the ratios `(E, H, F, G)`.
#[inline(always)]
fn closing<R: Radix<L>, const L: usize>(ratios: Lanes<R, L>) -> Lanes<R, L> {
    let ratios = Lanes::tight(ratios);
    ratios
        .permute::<{ order([0, 3, 0, 2]) }>()
        .mul(ratios.permute::<{ order([2, 1, 1, 3]) }>())
}

/// One ladder. Its lanes are the `Z` and `X` of the point that is doubled, and then those of the other.
pub(super) fn ladder(backend: Backend, job: &Job) -> Option<[Coordinate; 2]> {
    let [z, x, ..] = match backend {
        Backend::Ifma => in_two_products(cpu::Ifma::get()?, job),
        Backend::Avx2 => in_three_products(cpu::Avx2::get()?, job),
        _ => return None,
    };
    Some([x, z])
}

fn in_three_products(cpu: cpu::Avx2, Job { scalar, u }: &Job) -> [Coordinate; MOST_LANES] {
    type F = super::Avx2;
    let (zero, one) = (Coordinate::ZERO, Coordinate::ONE);
    F::enable(
        cpu,
        #[inline(always)]
        || {
            let mut points = F::gather(cpu, &[zero, one, one, *u]);
            let factors = F::gather(cpu, &[one, one, *u, one]);
            let a24 = Radix25::splat(cpu, 0).blend_quads(Radix25::splat(cpu, A24), 0b0001);
            let [straight, crossed] =
                [[0, 1, 2, 3], [0, 1, 1, 0u64]].map(|lanes| Vector::load(cpu, &lanes));
            for swap in swaps(scalar) {
                let sums = F::tight(points.difference_and_sum());
                let swap = Radix25::splat(cpu, swap & 2);
                let products = sums
                    .reorder(swap.xor(straight))
                    .mul(sums.reorder(swap.xor(crossed)));
                let middle = F::tight(products.difference_and_sum().blend(products, 0b0010));
                let scaled = middle.with(Radix25::mul_small(cpu, &middle.0, a24));
                let last = F::tight(
                    middle
                        .square()
                        .blend(products.swap_pairs() + scaled, 0b0011),
                );
                points = last.mul(middle.blend(factors, 0b1100));
            }
            F::tight(points).scatter(2)
        },
    )
}

/// The upper four lanes hold the lower four times `u`, which spares a third product by it.
fn in_two_products(cpu: cpu::Ifma, Job { scalar, u }: &Job) -> [Coordinate; MOST_LANES] {
    let (zero, one, u) = (Coordinate::ZERO, Coordinate::ONE, *u);
    Ifma::enable(
        cpu,
        #[inline(always)]
        || {
            let lanes = named(
                #[inline(always)]
                |lanes: [u64; 8]| Zmm::load(cpu.narrow(), &lanes),
            );
            let mut points = Ifma::gather(cpu, &[zero, one, one, u, zero, u, u, u * u]);
            let a24 = lanes([A24, 0, 0, 0, 0, 0, 0, 0]);
            for swap in swaps(scalar) {
                let sums = Ifma::tight(points.difference_and_sum());
                let swap = Radix51::splat(cpu, swap & 2);
                let left = sums.reorder(swap.xor(lanes([0, 1, 2, 3, 4, 5, 6, 7])));
                let products = left.mul(sums.reorder(swap.xor(lanes([0, 1, 1, 0, 0, 1, 1, 0]))));
                let combined = products.difference_and_sum();
                let left = Ifma::tight(combined.blend(products, 0b0010));
                let scaled = left.with(Radix51::mul_small(cpu, &left.0, a24));
                let right = Ifma::tight(combined.blend(products.swap_pairs(), 0b0011) + scaled);
                points = left
                    .reorder(lanes([0, 1, 6, 3, 4, 5, 6, 7]))
                    .mul(right.reorder(lanes([0, 1, 2, 3, 0, 1, 6, 3])));
            }
            Ifma::tight(points).scatter(2)
        },
    )
}
