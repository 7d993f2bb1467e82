//! Conversions to and from integers. Bit 0 of an integer's `kind` says unsigned, and the next two
//! say 32, 64, 16 or 8 bits.

use super::format::{Class, Context, Finite, INEXACT, INVALID, Number};

fn width(kind: u64) -> u32 {
    [32, 64, 16, 8][(kind >> 1 & 3) as usize]
}

fn sign_extended(value: u64, bits: u32) -> i64 {
    (value << (64 - bits)) as i64 >> (64 - bits)
}

/// Saturates, and sign-extends a narrow result even if it is unsigned.
pub(super) fn to_integer(number: Number, kind: u64, context: &mut Context) -> u64 {
    let bits = width(kind);
    let least: i128 = if kind & 1 == 0 { -1 << (bits - 1) } else { 0 };
    let most = least + (1 << bits) - 1;
    let (size, inexact) = match number.class {
        Class::Zero => (0, false),
        Class::Finite(finite) if finite.exponent <= 64 => {
            context.rounding.round(finite, 0, number.negative)
        }
        _ => (1 << 65, false),
    };
    let negative = number.negative && number.class != Class::NotANumber;
    let value = size as i128 * if negative { -1 } else { 1 };
    let held = value.clamp(least, most);
    if held != value {
        *context.flags |= INVALID;
    } else if inexact {
        *context.flags |= INEXACT;
    }
    sign_extended(held as u64, bits) as u64
}

/// Raises the flags that `to_integer` does, but keeps the low bits of a result that doesn't fit.
pub(super) fn to_integer_modulo(number: Number, kind: u64, context: &mut Context) -> u64 {
    to_integer(number, kind, context);
    let size = match number.class {
        Class::Finite(finite) if finite.exponent < 64 => {
            context.rounding.round(finite, 0, number.negative).0 as u64
        }
        _ => 0,
    };
    let value = if number.negative {
        size.wrapping_neg()
    } else {
        size
    };
    sign_extended(value, width(kind)) as u64
}

pub(super) fn from_integer(register: u64, kind: u64) -> Number {
    let bits = width(kind);
    let value: i128 = match kind & 1 {
        0 => sign_extended(register, bits).into(),
        _ => (register & u64::MAX >> (64 - bits)).into(),
    };
    let finite = Finite {
        significand: value.unsigned_abs(),
        exponent: 0,
    };
    Number {
        negative: value < 0,
        class: finite.or_zero(),
    }
}

/// Rounds to a whole number, and raises `flags` if that changes it.
pub(super) fn whole(number: Number, flags: u8, context: &mut Context) -> Number {
    match number.class {
        Class::Finite(finite) if finite.exponent < 0 => {
            let (significand, inexact) = context.rounding.round(finite, 0, number.negative);
            *context.flags |= if inexact { flags } else { 0 };
            let class = Finite {
                significand,
                exponent: 0,
            }
            .or_zero();
            Number { class, ..number }
        }
        _ => number,
    }
}
