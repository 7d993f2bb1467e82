//! Multiples of the generator and of other points. Every table is read whole.

use alloc::boxed::Box;
use alloc::vec::Vec;

use super::points::{Jacobian, Projective, Sum};
use super::{Affine, Coordinate, Curve, Scalar};
use crate::Backend;
#[cfg(target_arch = "x86_64")]
use crate::cpu::{Adx, Ifma};
#[cfg(target_arch = "x86_64")]
use crate::public_key::field::FEWEST_SIDE_BY_SIDE;
use crate::public_key::field::{
    Digits, Element, Field, Halving, Layout, MOST_LANES, Modulus, Portable, Table, Words, in_field,
    invert_all,
};
use crate::simd::each;
use crate::wipe::{CollectWiped, WipedVec};

pub(super) type Point<C> = Projective<Coordinate<C>>;

pub(super) const WIDTH: usize = 5;
pub(super) const MULTIPLES: usize = 1 << (WIDTH - 1);

#[inline(never)]
pub(super) fn add<C: Curve>(a: &Point<C>, b: &Point<C>) -> Point<C> {
    a.plus(b, Coordinate::<C>::new(C::B))
}

/// The point at infinity gives zeros.
pub(super) fn normalise<C: Curve>(points: &[Point<C>]) -> WipedVec<Affine<C>> {
    let mut inverses = points.iter().map(|point| point.0[2]).wiped();
    invert_all(&mut inverses);
    let pairs = points.iter().zip(inverses.iter());
    pairs
        .map(|(point, &inverse)| [point.0[0] * inverse, point.0[1] * inverse])
        .wiped()
}

/// The scalar or its opposite, whichever has its top bit clear, and all ones if it is the opposite.
pub(super) fn shortened<C: Curve>(scalar: Scalar<C>) -> (C::Words, u64) {
    let flip = (scalar.words().as_ref()[C::Words::LEN - 1] as i64 >> 63) as u64;
    (scalar.or_where(&[flip], -scalar).words(), flip)
}

/// The generator times each scalar.
pub(super) fn base_multiples<C: Curve>(
    backend: Backend,
    scalars: &[Scalar<C>],
) -> WipedVec<Point<C>> {
    let mut points = WipedVec::with_room(scalars.len());
    for scalars in scalars.chunks(MOST_LANES) {
        #[cfg(target_arch = "x86_64")]
        if let (Backend::Ifma, Some(cpu), FEWEST_SIDE_BY_SIDE..) =
            (backend, Ifma::get(), scalars.len())
        {
            combs::<C, C::Lanes>(cpu, scalars, &mut points);
            continue;
        }
        scalars
            .iter()
            .for_each(|&scalar| points.push(base_multiple::<C>(backend, scalar)));
    }
    points
}

fn base_multiple<C: Curve>(backend: Backend, scalar: Scalar<C>) -> Point<C> {
    #[cfg(target_arch = "x86_64")]
    match (backend, Ifma::get(), Adx::get()) {
        (Backend::Ifma, Some(cpu), _) => return comb::<C, C::Lanes>(cpu, scalar),
        (Backend::Adx, _, Some(cpu)) => return comb::<C, Element<_, Adx>>(cpu, scalar),
        _ => {}
    }
    let _ = backend;
    comb::<C, Element<_, Portable>>(Portable, scalar)
}

// Each formula is compiled once for a field, since together they would not fit the instruction cache.
pub(super) fn double<F: Halving>(cpu: F::Cpu, point: &mut Jacobian<F>, times: usize) {
    in_field!(
        cpu,
        for _ in 0..core::hint::black_box(times) {
            point.double();
        }
    );
}

fn accumulate<F: Halving>(cpu: F::Cpu, sum: &mut Sum<F>, digits: &Digits, term: &[F; 2]) {
    in_field!(cpu, sum.add(digits, *term));
}

pub(super) fn accumulate_public<F: Halving>(cpu: F::Cpu, sum: &mut Jacobian<F>, term: &[F; 2]) {
    in_field!(cpu, *sum = sum.plus(*term));
}

fn product<F: Field>(cpu: F::Cpu, a: &F, b: &F) -> F {
    in_field!(cpu, a.times(*b))
}

pub(super) fn projective<F: Halving>(
    cpu: F::Cpu,
    Jacobian([x, y, z]): &Jacobian<F>,
) -> Projective<F> {
    Projective([product(cpu, x, z), *y, product(cpu, &product(cpu, z, z), z)])
}

pub(super) fn generator_table<C: Curve, F: Field<Modulus = C::Prime>>(
    layout: Layout,
) -> &'static Table {
    C::tables()[usize::from(F::LANES > 1) + layout as usize].get_or_init(|| {
        let [x, y] = C::GENERATOR.map(Coordinate::<C>::new);
        let entries = |points: &[Point<C>]| normalise::<C>(points).to_vec();
        let generator = Projective([x, y, Coordinate::<C>::ONE]);
        Box::new(Table::new::<F, _, 2>(layout, generator, add::<C>, entries))
    })
}

/// Each lane sums its own windows, and then the lanes are summed in pairs.
fn comb<C: Curve, F: Halving<Modulus = C::Prime>>(cpu: F::Cpu, scalar: Scalar<C>) -> Point<C> {
    let table = generator_table::<C, F>(Layout::Windows);
    let (scalar, flip) = shortened::<C>(scalar);
    in_field!(cpu, {
        let mut sum = Sum::new(F::zero(cpu), F::gather(cpu, &[Coordinate::<C>::ONE]));
        for row in 0..table.rows {
            let (digits, term) = table.look_up::<F, 2>(cpu, row, scalar.as_ref(), flip);
            match row {
                0 => sum.start(&digits, term),
                _ => accumulate(cpu, &mut sum, &digits, &term),
            }
        }
        let mut sum = projective(cpu, &sum.point);
        if F::LANES > 1 {
            let b = F::gather(cpu, &[Coordinate::<C>::new(C::B)]);
            for level in 0..core::hint::black_box(F::LANES.ilog2()) {
                sum = sum.plus(
                    &Projective(each!(3, |index| sum.0[index].exchange(1 << level))),
                    b,
                );
            }
        }
        Projective(each!(3, |index| sum.0[index].scatter(1)[0]))
    })
}

/// One scalar in each lane.
#[cfg(target_arch = "x86_64")]
fn combs<C: Curve, F: Halving<Modulus = C::Prime>>(
    cpu: F::Cpu,
    scalars: &[Scalar<C>],
    points: &mut WipedVec<Point<C>>,
) {
    let table = generator_table::<C, F>(Layout::Multiples);
    let scalars = scalars.iter().map(|&scalar| shortened::<C>(scalar)).wiped();
    in_field!(cpu, {
        let mut sum = Sum::new(F::zero(cpu), F::gather(cpu, &[Coordinate::<C>::ONE]));
        for row in 0..table.rows {
            let (digits, term) = table.look_up_each::<F, 2>(cpu, row, &scalars);
            match row {
                0 => sum.start(&digits, term),
                _ => accumulate(cpu, &mut sum, &digits, &term),
            }
        }
        let sum = projective(cpu, &sum.point).0;
        let [x, y, z] = each!(3, |index| sum[index].scatter(scalars.len()));
        (0..scalars.len()).for_each(|lane| points.push(Projective([x[lane], y[lane], z[lane]])));
    });
}

/// Each point times its scalar.
pub(super) fn multiples<C: Curve>(
    backend: Backend,
    jobs: &[(Scalar<C>, Affine<C>)],
) -> WipedVec<Point<C>> {
    let mut results = WipedVec::filled(Projective([Coordinate::<C>::ZERO; 3]), jobs.len());
    for (jobs, results) in jobs.chunks(MOST_LANES).zip(results.chunks_mut(MOST_LANES)) {
        #[cfg(target_arch = "x86_64")]
        if let (Backend::Ifma, Some(cpu)) = (backend, Ifma::get()) {
            // All the lanes take as long as three multiplications that each use all of them.
            if jobs.len() >= 3 {
                side_by_side::<C, C::Lanes>(cpu, jobs, results);
                continue;
            }
            for (&(scalar, point), result) in jobs.iter().zip(results) {
                *result = C::ACROSS_LANES(cpu, scalar, point);
            }
            continue;
        }
        for (job, result) in jobs.chunks(1).zip(results.chunks_mut(1)) {
            #[cfg(target_arch = "x86_64")]
            if let (Backend::Adx, Some(cpu)) = (backend, Adx::get()) {
                side_by_side::<C, Element<_, Adx>>(cpu, job, result);
                continue;
            }
            let _ = backend;
            side_by_side::<C, Element<_, Portable>>(Portable, job, result);
        }
    }
    results
}

/// One job in each lane.
fn side_by_side<C: Curve, F: Halving<Modulus = C::Prime>>(
    cpu: F::Cpu,
    jobs: &[(Scalar<C>, Affine<C>)],
    results: &mut [Point<C>],
) {
    let scalars = jobs.iter().map(|job| shortened::<C>(job.0)).wiped();
    let coordinates = [0, 1].map(|index| Vec::from_iter(jobs.iter().map(|job| job.1[index])));
    in_field!(cpu, {
        let (zero, one) = (F::zero(cpu), F::gather(cpu, &[Coordinate::<C>::ONE]));
        let table = small_multiples(
            cpu,
            zero,
            one,
            each!(2, |index| F::gather(cpu, &coordinates[index])),
        );
        let mut sum = Sum::new(zero, one);
        let windows = (8 * C::Prime::BYTES).div_ceil(WIDTH);
        for window in (0..windows).rev() {
            let digits = Digits::new(F::LANES, WIDTH, |lane| {
                let (scalar, flip) = &scalars[lane.min(scalars.len() - 1)];
                (scalar.as_ref(), window, *flip)
            });
            let term = F::choose(cpu, &table, &digits.magnitudes);
            if window + 1 == windows {
                sum.start(&digits, term);
                continue;
            }
            double(cpu, &mut sum.point, WIDTH);
            accumulate(cpu, &mut sum, &digits, &term);
        }
        let sum = projective(cpu, &sum.point).0;
        let [x, y, z] = each!(3, |index| sum[index].scatter(jobs.len()));
        for (lane, result) in results.iter_mut().enumerate() {
            *result = Projective([x[lane], y[lane], z[lane]]);
        }
    });
}

/// The stored `x` and `y` of 1 to 16 times a public point. One inversion costs less than it saves in additions.
#[inline(always)]
fn small_multiples<F: Halving>(cpu: F::Cpu, zero: F, one: F, point: [F; 2]) -> Vec<u64> {
    let mut points = alloc::vec![Jacobian([point[0], point[1], one]); MULTIPLES];
    let once = Digits::new(F::LANES, WIDTH, |_| (&[1], 0, 0));
    for index in 1..MULTIPLES {
        if index % 2 == 1 {
            points[index] = points[index / 2];
            double(cpu, &mut points[index], 1);
        } else {
            let mut sum = Sum::from(zero, one, points[index - 1]);
            accumulate(cpu, &mut sum, &once, &point);
            points[index] = sum.point;
        }
    }
    let mut products = alloc::vec![one; MULTIPLES];
    for index in 1..MULTIPLES {
        products[index] = product(cpu, &products[index - 1], &points[index].0[2]);
    }
    let mut inverses = products[MULTIPLES - 1].scatter(F::LANES);
    invert_all(&mut inverses[..F::LANES]);
    let (mut inverse, len) = (F::gather(cpu, &inverses), F::WORDS * F::LANES);
    let mut table = alloc::vec![0; 2 * MULTIPLES * len];
    for (index, entry) in table.chunks_mut(2 * len).enumerate().rev() {
        let [x, y, z] = &points[index].0;
        let own = product(cpu, &inverse, &products[index.saturating_sub(1)]);
        let squared = product(cpu, &own, &own);
        inverse = product(cpu, &inverse, z);
        product(cpu, x, &squared).store(entry);
        product(cpu, &product(cpu, y, &own), &squared).store(&mut entry[len..]);
    }
    table
}

#[cfg(test)]
mod tests {
    use super::super::{P256, P384, words};
    use super::*;

    /// Small scalars and their opposites have zero digits, and repeated bytes give the largest and the carries.
    fn check<C: Curve>() {
        let repeated = [0x82, 0x20, 0x7d, 0xff]
            .map(|byte| Scalar::<C>::new(words(&[byte; 48][..C::Order::BYTES])));
        let small = [0, 1, 31, 32, 33, 64, 255].map(|byte| Scalar::<C>::new(words(&[byte])));
        let scalars = Vec::from_iter(
            small
                .into_iter()
                .chain(repeated)
                .flat_map(|scalar| [scalar, -scalar]),
        );
        let multiples = |backend| {
            let points = normalise::<C>(&base_multiples::<C>(backend, &scalars));
            Vec::from_iter(
                points
                    .as_flattened()
                    .iter()
                    .flat_map(|number| number.words().as_ref().to_vec()),
            )
        };
        assert_eq!(multiples(C::KIND.backends()[0]), multiples(Backend::Scalar));
    }

    #[test]
    fn lanes_take_the_scalars_at_the_edges() {
        check::<P256>();
        check::<P384>();
    }
}
