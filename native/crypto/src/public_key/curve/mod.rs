//! Points on the binary curves, ECDH, and ECDSA's part of a signature.

mod elgamal;
mod encoding;
mod field;
mod kernel;
mod parameters;
#[cfg(target_arch = "x86_64")]
mod pclmul;

use alloc::vec::Vec;
use core::array::from_fn;

use self::field::{Field, ONE, add};
use self::kernel::{Polynomial, Task};
pub use self::parameters::Curve;
use super::dss::SigningGroup;
use super::error::require;
use super::integer::{Limbs, Modulus, equal, from_hex, reveal, to_bytes};
use super::{Error, KeyKind};
use crate::Backend;
use crate::wipe::wipe;

/// Of every curve offered.
pub(super) const COFACTOR: u64 = 2;

/// A point of the prime-order subgroup. `None` stands for the point at infinity. Wiped on drop.
#[derive(Clone)]
pub(crate) struct Point {
    x: Polynomial,
    y: Polynomial,
}

impl Drop for Point {
    fn drop(&mut self) {
        wipe(&mut self.x);
        wipe(&mut self.y);
    }
}

/// A curve, ready for arithmetic.
#[derive(Clone)]
pub(crate) struct Domain {
    pub(super) curve: Curve,
    field: Field,
    b: Polynomial,
    pub(super) generator: Point,
    pub(super) order: Modulus,
}

/// A public point and its curve.
#[derive(Clone)]
pub(crate) struct Element {
    pub(super) domain: Domain,
    pub(super) point: Point,
}

fn polynomial(limbs: &[u64]) -> Polynomial {
    from_fn(|i| limbs.get(i).copied().unwrap_or(0))
}

impl Domain {
    pub(super) fn new(curve: Curve) -> Self {
        let parameters = curve.parameters();
        let [x, y] = parameters.generator.map(|hex| polynomial(&from_hex(hex)));
        Self {
            curve,
            field: Field::new(curve.bits(), KeyKind::Ec.ranking().best()),
            b: polynomial(&from_hex(parameters.b)),
            generator: Point { x, y },
            order: Modulus::new(&from_hex(parameters.order), Backend::Scalar),
        }
    }

    pub(super) fn set_backend(&mut self, backend: Backend) {
        self.field = Field::new(self.field.bits, backend);
    }

    /// Calls `finish` with the projective `[X, Z]` of `scalar point` and of the next multiple. The
    /// scalar is under the cofactor times the order.
    fn ladder<T>(
        &self,
        point: &Point,
        scalar: &[u64],
        finish: impl FnOnce(&[[Polynomial; 2]; 2]) -> T,
    ) -> T {
        let mut out = [[[0; 5]; 2]; 2];
        self.field.run(Task::Ladder {
            out: &mut out,
            x: &point.x,
            b: &self.b,
            scalar,
            bits: self.order.bits() + 1,
        });
        let result = finish(&out);
        wipe(&mut out);
        result
    }

    /// The `x` of `scalar point`, which must not be the point at infinity.
    fn x_of_multiple(&self, point: &Point, scalar: &[u64]) -> Limbs {
        self.ladder(point, scalar, |[[x, z], _]| {
            Limbs::resized(&self.field.multiply(x, &self.field.invert(z)), x.len())
        })
    }

    /// `scalar point`, with its `y` recovered from the next multiple (López and Dahab, 1999).
    pub(super) fn multiply(&self, point: &Point, scalar: &[u64]) -> Option<Point> {
        let times = |a: &Polynomial, b: &Polynomial| self.field.multiply(a, b);
        let Point { x, y } = point;
        self.ladder(point, scalar, |[[x1, z1], [x2, z2]]| {
            let is_zero = |z| equal(&times(z, &ONE), &[]);
            if reveal(is_zero(z1)) {
                return None;
            }
            let (both, x_z2) = (times(z1, z2), times(x, z2));
            let inverse = self.field.invert(&times(x, &both));
            let new_x = times(&times(x1, &x_z2), &inverse);
            let slope = add(
                &times(&add(x1, &times(x, z1)), &add(x2, &x_z2)),
                &times(&add(&times(x, x), y), &both),
            );
            let new_y = add(&times(&times(&add(x, &new_x), &slope), &inverse), y);
            // If the next multiple is infinity, this one is `-point`, and the above gave `(0, y)`.
            let is_last = is_zero(z2);
            let fix = x.map(|limb| limb & is_last);
            Some(Point {
                x: add(&new_x, &fix),
                y: add(&new_y, &fix),
            })
        })
    }

    /// Reveals whether the two points have the same `x`.
    fn add(&self, p: &Point, q: &Point) -> Option<Point> {
        let times = |a: &Polynomial, b: &Polynomial| self.field.multiply(a, b);
        let run = add(&p.x, &q.x);
        let slope = if !reveal(equal(&run, &[])) {
            times(&add(&p.y, &q.y), &self.field.invert(&run))
        } else if reveal(equal(&p.y, &q.y)) {
            add(&p.x, &times(&p.y, &self.field.invert(&p.x)))
        } else {
            return None;
        };
        let x = add(&times(&slope, &add(&slope, &ONE)), &add(&run, &ONE));
        let y = add(&times(&slope, &add(&p.x, &x)), &add(&x, &p.y));
        Some(Point { x, y })
    }

    pub(super) fn agree(&self, scalar: &[u64], peer: &Element) -> Result<Vec<u8>, Error> {
        require(self.curve == peer.domain.curve, Error::DifferentGroups)?;
        let x = self.x_of_multiple(&peer.point, scalar);
        Ok(to_bytes(&x, self.field.byte_len()))
    }
}

impl SigningGroup for Element {
    fn order(&self) -> &Modulus {
        &self.domain.order
    }

    fn commit(&self, nonce: &[u64]) -> Limbs {
        self.domain.x_of_multiple(&self.domain.generator, nonce)
    }

    fn combine(&self, of_generator: &[u64], of_key: &[u64]) -> Option<Limbs> {
        let domain = &self.domain;
        let first = domain.multiply(&domain.generator, of_generator);
        let sum = match (first, domain.multiply(&self.point, of_key)) {
            (Some(first), Some(second)) => domain.add(&first, &second),
            (first, second) => first.or(second),
        };
        sum.map(|point| Limbs::resized(&point.x, point.x.len()))
    }
}

#[cfg(test)]
mod tests {
    use super::super::integer::difference;
    use super::*;

    #[test]
    fn the_ladder_and_addition_agree_at_the_edges() {
        for &curve in Curve::ALL {
            let domain = Domain::new(curve);
            let (g, order) = (&domain.generator, domain.order.value());
            let multiple = |scalar: &[u64]| domain.multiply(g, scalar);
            let bytes = |point: Option<Point>| domain.encode(&point.unwrap());
            assert!(multiple(&[0]).is_none() && multiple(order).is_none());
            assert_eq!(bytes(multiple(&[1])), domain.encode(g));
            assert_eq!(bytes(multiple(&[2])), bytes(domain.add(g, g)));
            let last = multiple(&difference(order, &[1])).unwrap();
            assert!(domain.add(&last, g).is_none());
            let before = multiple(&difference(order, &[2])).unwrap();
            assert_eq!(bytes(domain.add(&before, g)), domain.encode(&last));
        }
    }
}
