//! The operations before rounding. A product is exact, so it can go on into a sum.

use super::format::Class::{self, Infinite, NotANumber, Zero};
use super::format::{Context, DIVIDE_BY_ZERO, Finite, INVALID, Number, Rounding};

pub(super) fn invalid(context: &mut Context) -> Class {
    *context.flags |= INVALID;
    NotANumber
}

pub(super) fn sum(a: Number, b: Number, context: &mut Context) -> Number {
    let opposed = a.negative != b.negative;
    let cancelled = Number {
        negative: context.rounding == Rounding::Down,
        class: Zero,
    };
    match (a.class, b.class) {
        (Infinite, Infinite) if opposed => Number {
            class: invalid(context),
            ..a
        },
        (Zero, Zero) if opposed => cancelled,
        (_, NotANumber) => b,
        (NotANumber | Infinite, _) | (_, Zero) => a,
        (_, Infinite) | (Zero, _) => b,
        (Class::Finite(x), Class::Finite(y)) => {
            let (x, y) = (x.normalised(), y.normalised());
            let exponent = x.exponent.max(y.exponent);
            let (x, y) = (x.aligned(exponent), y.aligned(exponent));
            match if opposed { x.abs_diff(y) } else { x + y } {
                0 => cancelled,
                significand => Number {
                    negative: if x > y { a.negative } else { b.negative },
                    class: Class::Finite(Finite {
                        significand,
                        exponent,
                    }),
                },
            }
        }
    }
}

pub(super) fn multiply(a: Number, b: Number, context: &mut Context) -> Number {
    let class = match (a.class, b.class) {
        (NotANumber, _) | (_, NotANumber) => NotANumber,
        (Infinite, Zero) | (Zero, Infinite) => invalid(context),
        (Infinite, _) | (_, Infinite) => Infinite,
        (Zero, _) | (_, Zero) => Zero,
        (Class::Finite(x), Class::Finite(y)) => Class::Finite(Finite {
            significand: x.significand * y.significand,
            exponent: x.exponent + y.exponent,
        }),
    };
    Number { class, ..a }.negated_if(b.negative)
}

pub(super) fn divide(a: Number, b: Number, context: &mut Context) -> Number {
    let class = match (a.class, b.class) {
        (NotANumber, _) | (_, NotANumber) => NotANumber,
        (Infinite, Infinite) | (Zero, Zero) => invalid(context),
        (Infinite, _) => Infinite,
        (Zero, _) | (_, Infinite) => Zero,
        (_, Zero) => {
            *context.flags |= DIVIDE_BY_ZERO;
            Infinite
        }
        (Class::Finite(x), Class::Finite(y)) => {
            let x = x.normalised();
            let quotient = x.significand / y.significand;
            Class::Finite(Finite {
                significand: quotient | u128::from(quotient * y.significand != x.significand),
                exponent: x.exponent - y.exponent,
            })
        }
    };
    Number { class, ..a }.negated_if(b.negative)
}

pub(super) fn square_root(a: Number, context: &mut Context) -> Number {
    let class = match a.class {
        Infinite | Class::Finite(_) if a.negative => invalid(context),
        Class::Finite(x) => {
            let x = x.normalised();
            let square = x.significand << (x.exponent & 1);
            let root = square.isqrt();
            Class::Finite(Finite {
                significand: root | u128::from(root * root != square),
                exponent: x.exponent >> 1,
            })
        }
        same => same,
    };
    Number { class, ..a }
}
