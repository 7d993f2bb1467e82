//! The vector extension's seven-bit estimates of 1/x and of its square root. Each entry of their
//! tables is the true value at the middle of the entry's interval, rounded to nearest.

use super::arithmetic::invalid;
use super::format::Class::{self, Infinite, NotANumber, Zero};
use super::format::{Context, DIVIDE_BY_ZERO, Finite, Number};

/// The power of two at or below `x`, and the middle of the interval that the next `bits` bits
/// select, in units of two to the `-bits - 1` of that power.
fn interval(x: Finite, bits: u32) -> (i32, u128) {
    let x = x.normalised();
    let top = x.significand.ilog2();
    (
        x.exponent + top as i32,
        x.significand >> (top - bits - 1) | 1,
    )
}

fn estimate(a: Number, context: &mut Context, of: impl Fn(Finite) -> Finite) -> Number {
    let class = match a.class {
        NotANumber => NotANumber,
        Infinite => Zero,
        Zero => {
            *context.flags |= DIVIDE_BY_ZERO;
            Infinite
        }
        Class::Finite(x) => Class::Finite(of(x)),
    };
    Number { class, ..a }
}

pub(super) fn reciprocal(a: Number, context: &mut Context) -> Number {
    estimate(a, context, |x| {
        let (power, middle) = interval(x, 7);
        let halves = (1 << 17) / middle;
        Finite {
            significand: halves.div_ceil(2),
            exponent: -power - 8,
        }
    })
}

pub(super) fn reciprocal_root(a: Number, context: &mut Context) -> Number {
    if a.negative && matches!(a.class, Infinite | Class::Finite(_)) {
        let class = invalid(context);
        return Number { class, ..a };
    }
    estimate(a, context, |x| {
        let (power, middle) = interval(x, 6);
        let halves = ((1 << 25) / (middle << (power & 1))).isqrt();
        Finite {
            significand: halves.div_ceil(2),
            exponent: -(power >> 1) - 8,
        }
    })
}
