//! The floating-point built-ins, which follow RISC-V: singles are NaN-boxed, every NaN that comes
//! out is the canonical one, and flags accrue in `fcsr`.
//!
//! The host's arithmetic has neither flags nor rounding modes in Rust, and the soft-float crates
//! either need a C compiler or lack the square root and RISC-V's rule for underflow.

mod arithmetic;
mod format;

use std::cmp::Ordering;

use arithmetic::{divide, multiply, square_root, sum};
use format::{Class, Context, DOUBLE, Finite, Format, INVALID, Number, Rounding, SINGLE};

const BOX: u64 = 0xffff_ffff << 32;
const DYNAMIC_MODE: u64 = 7;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Operation {
    Add,
    Subtract,
    Multiply,
    Divide,
    SquareRoot,
    Fused {
        negate_product: bool,
        negate_addend: bool,
    },
    /// The operand that compares so with the other.
    Pick(Ordering),
    Equal,
    Less,
    LessOrEqual,
    Classify,
    /// From the other precision.
    Convert,
    /// In these, the second operand's bit 0 says unsigned, and its bit 1 says 64 bits.
    ToInteger,
    FromInteger,
}

impl Operation {
    pub(crate) fn named(name: &str) -> Option<Self> {
        let fused = |negate_product, negate_addend| Self::Fused {
            negate_product,
            negate_addend,
        };
        Some(match name.strip_prefix("float_")? {
            "add" => Self::Add,
            "sub" => Self::Subtract,
            "mul" => Self::Multiply,
            "div" => Self::Divide,
            "sqrt" => Self::SquareRoot,
            "madd" => fused(false, false),
            "msub" => fused(false, true),
            "nmsub" => fused(true, false),
            "nmadd" => fused(true, true),
            "min" => Self::Pick(Ordering::Less),
            "max" => Self::Pick(Ordering::Greater),
            "eq" => Self::Equal,
            "lt" => Self::Less,
            "le" => Self::LessOrEqual,
            "class" => Self::Classify,
            "convert" => Self::Convert,
            "to_integer" => Self::ToInteger,
            "from_integer" => Self::FromInteger,
            _ => return None,
        })
    }

    /// The register that results, or `None` if the rounding mode is a reserved one.
    pub(crate) fn apply(self, [precision, mode, x, y, z]: [u64; 5], fcsr: &mut u8) -> Option<u64> {
        let (format, other) = match precision {
            0 => (SINGLE, DOUBLE),
            _ => (DOUBLE, SINGLE),
        };
        let context = &mut Context {
            rounding: Rounding::numbered(match mode {
                DYNAMIC_MODE => u64::from(*fcsr >> 5),
                _ => mode,
            })?,
            flags: fcsr,
        };
        let mut read = |register| context.operand(format, unboxed(format, register));
        let result = match self {
            Self::Add => sum(read(x), read(y), context),
            Self::Subtract => sum(read(x), read(y).negated_if(true), context),
            Self::Multiply => multiply(read(x), read(y), context),
            Self::Divide => divide(read(x), read(y), context),
            Self::SquareRoot => square_root(read(x), context),
            Self::Fused {
                negate_product,
                negate_addend,
            } => {
                let addend = read(z).negated_if(negate_addend);
                let product = multiply(read(x).negated_if(negate_product), read(y), context);
                sum(product, addend, context)
            }
            Self::Pick(wanted) => pick(read(x), read(y), wanted),
            Self::Equal => {
                return Some((compare(read(x), read(y)) == Some(Ordering::Equal)).into());
            }
            Self::Less | Self::LessOrEqual => {
                let order = compare(read(x), read(y)).unwrap_or_else(|| {
                    *context.flags |= INVALID;
                    Ordering::Greater
                });
                return Some((order.is_lt() || order.is_eq() && self != Self::Less).into());
            }
            Self::Classify => return Some(1 << format.class_number(unboxed(format, x))),
            Self::Convert => context.operand(other, unboxed(other, x)),
            Self::ToInteger => return Some(to_integer(read(x), y, context)),
            Self::FromInteger => from_integer(x, y),
        };
        let bits = context.pack(format, result);
        Some(if format == SINGLE { bits | BOX } else { bits })
    }
}

fn unboxed(format: Format, register: u64) -> u64 {
    match format {
        SINGLE if register & BOX == BOX => register & !BOX,
        SINGLE => SINGLE.canonical_nan(),
        _ => register,
    }
}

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

fn compare(a: Number, b: Number) -> Option<Ordering> {
    match (a.class, b.class) {
        (Class::Zero, Class::Zero) => Some(Ordering::Equal),
        _ => total_order(a, b),
    }
}

fn pick(a: Number, b: Number, wanted: Ordering) -> Number {
    match total_order(a, b) {
        Some(order) if order == wanted => a,
        None if b.class == Class::NotANumber => a,
        _ => b,
    }
}

/// Saturates, and sign-extends a 32-bit result even if it is unsigned.
fn to_integer(number: Number, kind: u64, context: &mut Context) -> u64 {
    let bits = if kind & 2 == 0 { 32 } else { 64 };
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
        *context.flags |= format::INEXACT;
    }
    if bits == 32 {
        held as i32 as u64
    } else {
        held as u64
    }
}

fn from_integer(register: u64, kind: u64) -> Number {
    let value: i128 = match kind {
        0 => (register as i32).into(),
        1 => (register as u32).into(),
        2 => (register as i64).into(),
        _ => register.into(),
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

#[cfg(test)]
mod tests {
    use super::*;

    /// The other modes and the flags are compared with QEMU's in the second tier.
    #[test]
    fn rounding_to_nearest_agrees_with_the_host() {
        let mut random = fastrand::Rng::with_seed(1);
        for _ in 0..50_000 {
            let exponent = [0, 1, 512, 1023, 2046, random.u64(..2048)][random.usize(..6)];
            let operands = [(); 3].map(|()| {
                let near = (exponent + random.u64(..3) * random.u64(..30)).min(2047);
                let fraction = random.u64(..1 << 52) >> random.u32(..53) << random.u32(..53);
                random.u64(..2) << 63 | near << 52 | fraction & ((1 << 52) - 1)
            });
            let [a, b, c] = operands.map(f64::from_bits);
            for (name, expected) in [
                ("float_add", a + b),
                ("float_sub", a - b),
                ("float_mul", a * b),
                ("float_div", a / b),
                ("float_sqrt", a.sqrt()),
                ("float_madd", a.mul_add(b, c)),
            ] {
                let [x, y, z] = operands;
                let ours = Operation::named(name)
                    .unwrap()
                    .apply([1, 0, x, y, z], &mut 0);
                let expected = match expected.is_nan() {
                    true => DOUBLE.canonical_nan(),
                    false => expected.to_bits(),
                };
                assert_eq!(ours, Some(expected), "{name} {operands:x?}");
            }
        }
    }
}
