//! The formulas for points, in any field.

use crate::public_key::field::{Digits, Field, Halving, MOST_LANES};
use crate::simd::{each, named};

/// `x = X / Z^2` and `y = Y / Z^3`. Its formulas are the quickest, but addition has special cases.
#[derive(Clone, Copy)]
pub(super) struct Jacobian<F>(pub(super) [F; 3]);

/// `x = X / Z` and `y = Y / Z`.
#[derive(Clone, Copy)]
pub(crate) struct Projective<F>(pub(super) [F; 3]);

impl<F: Halving> Jacobian<F> {
    /// The result is scaled by a half, which spares most of the multiplications by small constants.
    #[inline(always)]
    pub(super) fn double(&mut self) {
        let [x, y, z] = self.0;
        let (zz, yy) = (z.square(), y.squared());
        let new_z = y.times(z);
        let difference = F::tight(x.loose() - zz).mul(F::tight(x.loose() + zz));
        let (xyy, yyyy) = (x.mul(yy), yy.square());
        let slope = F::tight(difference + F::half(difference));
        let new_x = slope.square() - (xyy + xyy);
        self.0 = [
            F::tight(new_x),
            F::tight(slope.mul(F::tight(xyy - new_x)) - yyyy),
            new_z,
        ];
    }

    /// Neither is infinite, and their `x` differ.
    #[inline(always)]
    pub(super) fn plus(&self, [other_x, other_y]: [F; 2]) -> Self {
        let [x, y, z] = self.0;
        let (zz, yz) = (z.squared(), other_y.times(z));
        let run = F::tight(other_x.mul(zz) - x.loose());
        let rise = F::tight(yz.mul(zz) - y.loose());
        let (squared, new_z, risen) = (run.squared(), z.times(run), rise.square());
        let (cubed, moved) = (squared.times(run), x.mul(squared));
        let (new_x, fallen) = (risen - cubed.loose() - (moved + moved), y.mul(cubed));
        Self([
            F::tight(new_x),
            F::tight(rise.mul(F::tight(moved - new_x)) - fallen),
            new_z,
        ])
    }
}

/// A sum of a scalar's windows. If the scalar is under half the order, the sum so far is never the next
/// term or its opposite, and the only special cases are a zero digit and an empty sum.
pub(super) struct Sum<F> {
    pub(super) point: Jacobian<F>,
    is_empty: [u64; MOST_LANES],
    zero: F,
    one: F,
}

impl<F: Halving> Sum<F> {
    #[inline(always)]
    pub(super) fn new(zero: F, one: F) -> Self {
        Self {
            point: Jacobian([zero, one, zero]),
            is_empty: [u64::MAX; _],
            zero,
            one,
        }
    }

    #[inline(always)]
    pub(super) fn from(zero: F, one: F, point: Jacobian<F>) -> Self {
        Self {
            point,
            is_empty: [0; _],
            zero,
            one,
        }
    }

    #[inline(always)]
    fn signed(&self, digits: &Digits, [x, y]: [F; 2]) -> [F; 3] {
        [
            x,
            y.or_where(&digits.is_negative, self.zero.minus(y)),
            self.one,
        ]
    }

    /// As [`Sum::add`], for the first term.
    #[inline(always)]
    pub(super) fn start(&mut self, digits: &Digits, term: [F; 2]) {
        let term = self.signed(digits, term);
        self.point.0 = each!(3, |index| term[index]
            .or_where(&digits.is_zero, self.point.0[index]));
        self.is_empty = digits.is_zero;
    }

    #[inline(always)]
    pub(super) fn add(&mut self, digits: &Digits, term: [F; 2]) {
        let term = self.signed(digits, term);
        let (old, new) = (self.point.0, self.point.plus([term[0], term[1]]).0);
        self.point.0 = each!(3, |index| {
            new[index]
                .or_where(&self.is_empty, term[index])
                .or_where(&digits.is_zero, old[index])
        });
        for lane in 0..F::LANES {
            self.is_empty[lane] &= digits.is_zero[lane];
        }
    }
}

impl<F: Field> Projective<F> {
    /// The sum of any two points (Renes, Costello and Batina, 2016).
    #[inline(always)]
    pub(super) fn plus(&self, other: &Self, b: F) -> Self {
        let (p, q) = (&self.0, &other.0);
        let [xx, yy, zz] = each!(3, |index| p[index].mul(q[index]));
        let cross = named(
            #[inline(always)]
            |i: usize, j: usize| p[i].plus(p[j]).mul(q[i].plus(q[j])),
        );
        let thrice = named(
            #[inline(always)]
            |value: F::Loose| value + value + value,
        );
        let xy = F::tight(cross(0, 1) - xx - yy);
        let yz = F::tight(cross(1, 2) - yy - zz);
        let xz = F::tight(cross(0, 2) - xx - zz);
        let shift = thrice(xz.loose() - b.mul(F::tight(zz)));
        let (above, below) = (F::tight(yy + shift), F::tight(yy - shift));
        let mixed = F::tight(thrice(b.mul(xz) - thrice(zz) - xx));
        let tangent = F::tight(thrice(xx - zz));
        Self([
            F::tight(xy.mul(above) - yz.mul(mixed)),
            F::tight(above.mul(below) + tangent.mul(mixed)),
            F::tight(yz.mul(below) + xy.mul(tangent)),
        ])
    }
}
