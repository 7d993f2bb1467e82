//! Comparing numbers, and picking one of two.

use std::cmp::Ordering;

use super::format::{Class, Number};

/// Orders all but the NaNs, with -0 below +0.
fn total_order(a: Number, b: Number) -> Option<Ordering> {
    let size = |number: Number| match number.class {
        Class::Zero => Some((i32::MIN, 0)),
        Class::Finite(finite) => {
            let finite = finite.normalised();
            Some((finite.exponent, finite.significand))
        }
        Class::Infinite => Some((i32::MAX, 0)),
        Class::NotANumber => None,
    };
    let sizes = size(a)?.cmp(&size(b)?);
    let same_sign = if a.negative { sizes.reverse() } else { sizes };
    Some(b.negative.cmp(&a.negative).then(same_sign))
}

pub(super) fn compare(a: Number, b: Number) -> Option<Ordering> {
    match (a.class, b.class) {
        (Class::Zero, Class::Zero) => Some(Ordering::Equal),
        _ => total_order(a, b),
    }
}

pub(super) fn pick(a: Number, b: Number, wanted: Ordering) -> Number {
    match total_order(a, b) {
        Some(order) if order == wanted => a,
        None if b.class == Class::NotANumber => a,
        _ => b,
    }
}

/// As `pick`, but a NaN wins.
pub(super) fn pick_or_nan(a: Number, b: Number, wanted: Ordering) -> Number {
    let nan = [a, b].into_iter().find(|x| x.class == Class::NotANumber);
    nan.unwrap_or_else(|| pick(a, b, wanted))
}
