//! Points as SEC1's bytes, and the checks on a point from outside.

use alloc::vec::Vec;

use super::field::{ONE, add};
use super::kernel::Polynomial;
use super::{Domain, Point, polynomial};
use crate::public_key::Error;
use crate::public_key::error::require;
use crate::public_key::integer::{Limbs, bit_len, to_bytes};

const UNCOMPRESSED: u8 = 4;

impl Domain {
    pub(crate) fn encode(&self, point: &Point) -> Vec<u8> {
        let [x, y] = [point.x, point.y].map(|value| to_bytes(&value, self.field.byte_len()));
        [&[UNCOMPRESSED][..], &x, &y].concat()
    }

    pub(crate) fn decode(&self, bytes: &[u8]) -> Result<Point, Error> {
        let (field, len) = (self.field, self.field.byte_len());
        let coordinate = |bytes| {
            let value = Limbs::from_bytes(bytes);
            let fits = bit_len(&value) <= field.bits;
            require(fits, Error::OutOfRange("a coordinate")).map(|()| polynomial(&value))
        };
        let point = match bytes {
            [0] => return Err(Error::SmallSubgroup),
            [tag @ (2 | 3), x @ ..] if x.len() == len => {
                let x = coordinate(x)?;
                require(x != [0; 5], Error::SmallSubgroup)?;
                self.lift(&x, tag & 1).ok_or(Error::NotOnCurve)?
            }
            [UNCOMPRESSED, both @ ..] if both.len() == 2 * len => {
                let (x, y) = (coordinate(&both[..len])?, coordinate(&both[len..])?);
                let left = field.multiply(&y, &add(&y, &x));
                require(left == self.right_side(&x), Error::NotOnCurve)?;
                Point { x, y }
            }
            _ => {
                return Err(Error::MalformedKey(
                    "the point is not in SEC1's form for this curve",
                ));
            }
        };
        require(self.is_in_subgroup(&point.x), Error::SmallSubgroup)?;
        Ok(point)
    }

    /// `x^3 + x^2 + b`.
    fn right_side(&self, x: &Polynomial) -> Polynomial {
        let square = self.field.multiply(x, x);
        add(&self.field.multiply(&square, &add(x, &ONE)), &self.b)
    }

    /// The point at a non-zero `x` whose `y / x` has the given lowest bit, if the curve has one.
    pub(super) fn lift(&self, x: &Polynomial, low_bit: u8) -> Option<Point> {
        let field = self.field;
        let over_square = field.invert(&field.multiply(x, x));
        let mut ratio =
            field.solve_quadratic(&field.multiply(&self.right_side(x), &over_square))?;
        ratio[0] = ratio[0] & !1 | u64::from(low_bit);
        let y = field.multiply(x, &ratio);
        Some(Point { x: *x, y })
    }

    /// With a cofactor of 2 the subgroup is the doubles, and doubling gives `x = s^2 + s + 1` for the
    /// tangent's slope `s`. So a point of the curve is in it exactly when there is such an `s`.
    pub(super) fn is_in_subgroup(&self, x: &Polynomial) -> bool {
        self.field.solve_quadratic(&add(x, &ONE)).is_some()
    }
}
