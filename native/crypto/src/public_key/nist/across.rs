//! One multiplication across the eight lanes of a vector. Each product waits long for the one before, so the
//! formulas are those with the fewest in a row: the complete ones of Renes, Costello and Batina (2016). With
//! `W = b Z` as a fourth coordinate, a doubling is two products deep and an addition three.

use super::multiply::{MULTIPLES, Point, WIDTH, shortened};
use super::points::Projective;
use super::{Affine, Coordinate, Curve, Scalar};
use crate::cpu::Ifma;
use crate::public_key::field::x86::{Lanes, Radix52};
use crate::public_key::field::{Digits, Field, MOST_LANES, Modulus};
use crate::simd::{Aligned, Vector, Zmm, each};

type Eight<M, const L: usize> = Lanes<Radix52<M>, L>;

/// Up to three terms for each lane: a small factor, and the lane that it multiplies.
struct Sums {
    count: usize,
    factors: [[u64; MOST_LANES]; 3],
    lanes: [[u64; MOST_LANES]; 3],
}

const fn sums(terms: [&[(i64, u64)]; MOST_LANES]) -> Sums {
    let (mut count, mut factors, mut lanes) = (0, [[0; _]; _], [[0; _]; _]);
    let mut index = 0;
    while index < 3 * MOST_LANES {
        let (term, lane) = (index / MOST_LANES, index % MOST_LANES);
        if term < terms[lane].len() {
            factors[term][lane] = terms[lane][term].0 as u64;
            (lanes[term][lane], count) = (terms[lane][term].1, term + 1);
        }
        index += 1;
    }
    Sums {
        count,
        factors,
        lanes,
    }
}

// The lanes of a point. The others hold anything.
const X: u64 = 0;
const Y: u64 = 3;
const Z: u64 = 5;
const W: u64 = 7;

pub(super) fn multiple<C: Curve, const L: usize>(
    cpu: Ifma,
    scalar: Scalar<C>,
    [x, y]: Affine<C>,
) -> Point<C> {
    let (zero, one) = (Coordinate::<C>::ZERO, Coordinate::<C>::ONE);
    let b = Coordinate::<C>::new(C::B);
    let (scalar, flip) = shortened::<C>(scalar);
    Eight::<C::Prime, L>::enable(
        cpu,
        #[inline(always)]
        || {
            let identity = Eight::gather(cpu, &[zero, zero, zero, one, zero]);
            let point = Eight::gather(cpu, &[x, zero, zero, y, zero, one, zero, b]);
            let b = Eight::gather(cpu, &[b]);
            let Aligned(table) = &mut Aligned([[[0; MOST_LANES]; L]; MULTIPLES]);
            point.store(table[0].as_flattened_mut());
            for index in 1..MULTIPLES {
                let earlier = if index % 2 == 1 { index / 2 } else { index - 1 };
                let mut next = Eight::<_, L>::load(cpu, table[earlier].as_flattened());
                match index % 2 {
                    1 => double(&mut next, 1),
                    _ => add(&mut next, &point, &b),
                }
                Eight::tight(next).store(table[index].as_flattened_mut());
            }
            let (mut sum, windows) = (identity, (8 * C::Prime::BYTES).div_ceil(WIDTH));
            for window in (0..windows).rev() {
                let digit = Digits::new(1, WIDTH, |_| (scalar.as_ref(), window, flip));
                let entries = table.as_flattened().as_flattened();
                let [term] = Eight::choose(cpu, entries, &[digit.magnitudes[0]; MOST_LANES]);
                let mut negates = [0; MOST_LANES];
                negates[Y as usize] = digit.is_negative[0];
                let term = term
                    .or_where(&negates, Eight::zero(cpu) - term)
                    .or_where(&[digit.is_zero[0]; MOST_LANES], identity);
                if window + 1 == windows {
                    sum = term;
                } else {
                    double(&mut sum, WIDTH);
                    add(&mut sum, &term, &b);
                }
            }
            let lanes = Eight::tight(sum).scatter(Z as usize + 1);
            Projective([X, Y, Z].map(|lane| lanes[lane as usize]))
        },
    )
}

fn double<M: Modulus, const L: usize>(point: &mut Eight<M, L>, times: usize) {
    // Of YY, XY, YZ, YW, Z (2X - W), XX, ZZ and XW.
    const FACTORS: &Sums = &sums([
        &[(2, 1)],
        &[(2, 2)],
        &[(1, 0), (3, 4)],
        &[(1, 0), (-3, 4)],
        &[(6, 7), (-9, 6), (-3, 5)],
        &[(3, 5), (-3, 6)],
        &[(2, 3)],
        &[(2, 0)],
    ]);
    Eight::<M, L>::enable(
        point.1,
        #[inline(always)]
        || {
            for _ in 0..core::hint::black_box(times) {
                let opened = open(*point);
                let products = product(opened, [1, 0, 1, 1, 2, 0, 2, 0], [1, 1, 2, 3, 4, 0, 2, 3]);
                let factors = Eight::tight(combine(products, FACTORS));
                *point = product(factors, [1, 0, 2, 5, 1, 1, 6, 6], [4, 2, 3, 4, 7, 7, 7, 7])
                    .difference_and_sum();
            }
        },
    );
}

fn add<M: Modulus, const L: usize>(sum: &mut Eight<M, L>, term: &Eight<M, L>, b: &Eight<M, L>) {
    // The crossed products XY, YZ and XZ, and then ZZ, XX and YY.
    const CROSSED: &Sums = &sums([
        &[(1, 5), (-1, 0), (-1, 1)],
        &[(1, 6), (-1, 1), (-1, 2)],
        &[(1, 7), (-1, 0), (-1, 2)],
        &[(1, 2)],
        &[(1, 0)],
        &[(1, 1)],
        &[],
        &[],
    ]);
    // The first six factors are those of a doubling. Each has a part from `CROSSED`, and one from `b` times it.
    const PLAIN: &Sums = &sums([
        &[(1, 0)],
        &[(1, 1)],
        &[(1, 5), (3, 2)],
        &[(1, 5), (-3, 2)],
        &[(-9, 3), (-3, 4)],
        &[(3, 4), (-3, 3)],
        &[],
        &[],
    ]);
    const SCALED: &Sums = &sums([
        &[],
        &[],
        &[(-3, 3)],
        &[(3, 3)],
        &[(3, 2)],
        &[],
        &[(1, 1)],
        &[(1, 0)],
    ]);
    Eight::<M, L>::enable(
        sum.1,
        #[inline(always)]
        || {
            let crossed = Eight::tight(combine(open(*sum).mul(open(*term)), CROSSED));
            let factors = Eight::tight(combine(crossed, PLAIN) + combine(crossed.mul(*b), SCALED));
            *sum = product(factors, [1, 0, 2, 5, 1, 0, 6, 7], [4, 2, 3, 4, 3, 5, 3, 5])
                .difference_and_sum();
        },
    );
}

/// The factors of both formulas' first products.
#[inline(always)]
fn open<M: Modulus, const L: usize>(point: Eight<M, L>) -> Eight<M, L> {
    const OPENED: &Sums = &sums([
        &[(1, X)],
        &[(1, Y)],
        &[(1, Z)],
        &[(1, W)],
        &[(2, X), (-1, W)],
        &[(1, X), (1, Y)],
        &[(1, Y), (1, Z)],
        &[(1, X), (1, Z)],
    ]);
    Eight::tight(combine(point, OPENED))
}

#[inline(always)]
fn product<M: Modulus, const L: usize>(
    factors: Eight<M, L>,
    left: [u64; MOST_LANES],
    right: [u64; MOST_LANES],
) -> Eight<M, L> {
    let cpu = factors.1.narrow();
    (factors.reorder(Zmm::load(cpu, &left))).mul(factors.reorder(Zmm::load(cpu, &right)))
}

#[inline(always)]
fn combine<M: Modulus, const L: usize>(value: Eight<M, L>, sums: &Sums) -> Eight<M, L> {
    let (cpu, mut total) = (value.1.narrow(), Eight::zero(value.1));
    for term in 0..sums.count {
        // Hidden, or the compiler would spell out each product.
        let factors = Zmm::load(cpu, &sums.factors[term]).pin();
        let lanes = value.reorder(Zmm::load(cpu, &sums.lanes[term]));
        total = total + lanes.with(each!(L, |limb| lanes.0[limb].multiply::<64>(factors)));
    }
    total
}
