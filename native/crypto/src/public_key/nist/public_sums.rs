//! The sums that verification needs, of a multiple of the generator and one of a key. Nothing is secret, so
//! without lanes to fill it saves time to skip zeros and to read one entry of a table.

use alloc::vec::Vec;

use super::multiply::{
    Point, accumulate_public, add, base_multiples, double, generator_table, multiples, normalise,
    projective, shortened,
};
use super::points::{Jacobian, Projective};
use super::{Affine, Coordinate, Curve, Scalar};
use crate::Backend;
use crate::public_key::field::{Element, Halving, Layout, Portable, odd_digits};

/// The generator's scalar, the key's scalar and the key.
type Terms<C> = (Scalar<C>, Scalar<C>, Affine<C>);

pub(super) fn public_sums<C: Curve>(backend: Backend, jobs: &[Terms<C>]) -> Vec<Point<C>> {
    if backend == Backend::Ifma {
        let of_keys = multiples::<C>(
            backend,
            &Vec::from_iter(jobs.iter().map(|job| (job.1, job.2))),
        );
        let of_generator =
            base_multiples::<C>(backend, &Vec::from_iter(jobs.iter().map(|job| job.0)));
        return of_generator
            .iter()
            .zip(&*of_keys)
            .map(|(a, b)| add::<C>(a, b))
            .collect();
    }
    let sum = |job| {
        #[cfg(target_arch = "x86_64")]
        if let (Backend::Adx, Some(cpu)) = (backend, crate::cpu::Adx::get()) {
            return alone::<C, Element<_, crate::cpu::Adx>>(cpu, job);
        }
        alone::<C, Element<_, Portable>>(Portable, job)
    };
    jobs.iter().map(sum).collect()
}

/// The two multiples are made apart, since only their sum can meet a special case.
fn alone<C: Curve, F: Halving<Modulus = C::Prime>>(
    cpu: F::Cpu,
    &(of_generator, of_key, [x, y]): &Terms<C>,
) -> Point<C> {
    let one = F::gather(cpu, &[Coordinate::<C>::ONE]);
    let accumulate = |sum: &mut Option<Jacobian<F>>, [x, y]: [F; 2], is_negative: bool| {
        let y = if is_negative {
            F::zero(cpu).minus(y)
        } else {
            y
        };
        match sum {
            Some(sum) => accumulate_public(cpu, sum, &[x, y]),
            None => *sum = Some(Jacobian([x, y, one])),
        }
    };
    let finished = |sum: Option<Jacobian<F>>| {
        let sum = sum.unwrap_or(Jacobian([F::zero(cpu), one, F::zero(cpu)]));
        Projective(projective(cpu, &sum).0.map(|value| value.scatter(1)[0]))
    };

    let mut odd = [Projective([x, y, Coordinate::<C>::ONE]); 8];
    let twice = add::<C>(&odd[0], &odd[0]);
    for index in 1..odd.len() {
        odd[index] = add::<C>(&odd[index - 1], &twice);
    }
    let (odd, (scalar, flip)) = (normalise::<C>(&odd), shortened::<C>(of_key));
    let mut of_key = None;
    for (doublings, digit) in odd_digits(scalar.as_ref()) {
        if let Some(sum) = &mut of_key {
            double(cpu, sum, doublings);
        }
        if digit != 0 {
            let term =
                odd[usize::from(digit.unsigned_abs() / 2)].map(|value| F::gather(cpu, &[value]));
            accumulate(&mut of_key, term, (digit < 0) != (flip != 0));
        }
    }

    let (table, (scalar, flip)) = (
        generator_table::<C, F>(Layout::Windows),
        shortened::<C>(of_generator),
    );
    let mut of_generator = None;
    for (term, is_negative) in table.public_terms::<F, 2>(cpu, scalar.as_ref(), flip) {
        accumulate(&mut of_generator, term, is_negative);
    }
    add::<C>(&finished(of_generator), &finished(of_key))
}
