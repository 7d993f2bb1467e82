//! The floating-point built-ins, which follow RISC-V: singles and halves are NaN-boxed, every NaN
//! that comes out is the canonical one, and flags accrue in `fcsr`.
//!
//! The host's arithmetic has neither flags nor rounding modes in Rust, and the soft-float crates
//! either need a C compiler or lack the square root and RISC-V's rule for underflow.

mod arithmetic;
mod estimates;
mod format;
mod integers;
mod order;

use std::cmp::Ordering;

use arithmetic::{divide, multiply, square_root, sum};
use format::{Context, DOUBLE, Format, HALF, INEXACT, INVALID, Rounding, SINGLE};
use integers::{from_integer, to_integer, to_integer_modulo, whole};
use order::{compare, pick, pick_or_nan};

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
    PickOrNan(Ordering),
    Equal,
    /// Unless it is quiet, any NaN is invalid.
    Less {
        or_equal: bool,
        quiet: bool,
    },
    Classify,
    /// From single to double, or else from double.
    Convert,
    /// From the precision that the second operand numbers.
    ConvertFrom,
    /// From the next wider precision, rounding to odd.
    ConvertOdd,
    /// In these three, the second operand is the kind of integer.
    ToInteger,
    ToIntegerModulo,
    FromInteger,
    /// To a whole number, raising these flags if that changes it.
    Round(u8),
    ReciprocalEstimate,
    RootEstimate,
}

impl Operation {
    pub(crate) fn named(name: &str) -> Option<Self> {
        let fused = |negate_product, negate_addend| Self::Fused {
            negate_product,
            negate_addend,
        };
        let less = |or_equal, quiet| Self::Less { or_equal, quiet };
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
            "min_or_nan" => Self::PickOrNan(Ordering::Less),
            "max_or_nan" => Self::PickOrNan(Ordering::Greater),
            "eq" => Self::Equal,
            "lt" => less(false, false),
            "le" => less(true, false),
            "lt_quiet" => less(false, true),
            "le_quiet" => less(true, true),
            "class" => Self::Classify,
            "convert" => Self::Convert,
            "convert_from" => Self::ConvertFrom,
            "convert_odd" => Self::ConvertOdd,
            "to_integer" => Self::ToInteger,
            "to_integer_modulo" => Self::ToIntegerModulo,
            "from_integer" => Self::FromInteger,
            "round" => Self::Round(0),
            "round_inexact" => Self::Round(INEXACT),
            "reciprocal_estimate" => Self::ReciprocalEstimate,
            "root_estimate" => Self::RootEstimate,
            _ => return None,
        })
    }

    /// The register that results, or `None` if the rounding mode is a reserved one.
    pub(crate) fn apply(self, [precision, mode, x, y, z]: [u64; 5], fcsr: &mut u8) -> Option<u64> {
        let format = Format::numbered(precision);
        let context = &mut Context {
            rounding: Rounding::numbered(match mode {
                DYNAMIC_MODE => u64::from(*fcsr >> 5),
                _ => mode,
            })?,
            flags: fcsr,
        };
        let mut read_as =
            |format: Format, register| context.operand(format, format.unboxed(register));
        let mut read = |register| read_as(format, register);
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
            Self::PickOrNan(wanted) => pick_or_nan(read(x), read(y), wanted),
            Self::Equal => {
                return Some((compare(read(x), read(y)) == Some(Ordering::Equal)).into());
            }
            Self::Less { or_equal, quiet } => {
                let order = compare(read(x), read(y)).unwrap_or_else(|| {
                    *context.flags |= if quiet { 0 } else { INVALID };
                    Ordering::Greater
                });
                return Some((order.is_lt() || order.is_eq() && or_equal).into());
            }
            Self::Classify => return Some(1 << format.class_number(format.unboxed(x))),
            Self::Convert => read_as(if format == DOUBLE { SINGLE } else { DOUBLE }, x),
            Self::ConvertFrom => read_as(Format::numbered(y), x),
            Self::ConvertOdd => {
                let number = read_as(if format == HALF { SINGLE } else { DOUBLE }, x);
                context.rounding = Rounding::Odd;
                number
            }
            Self::ToInteger => return Some(to_integer(read(x), y, context)),
            Self::ToIntegerModulo => return Some(to_integer_modulo(read(x), y, context)),
            Self::FromInteger => from_integer(x, y),
            Self::Round(flags) => whole(read(x), flags, context),
            Self::ReciprocalEstimate => estimates::reciprocal(read(x), context),
            Self::RootEstimate => estimates::reciprocal_root(read(x), context),
        };
        Some(context.pack(format, result) | format.nan_box())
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
