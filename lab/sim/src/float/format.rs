//! IEEE 754's binary formats: taking a number apart, and rounding one to put it together.

pub(super) const INEXACT: u8 = 1;
const UNDERFLOW: u8 = 2;
const OVERFLOW: u8 = 4;
pub(super) const DIVIDE_BY_ZERO: u8 = 8;
pub(super) const INVALID: u8 = 16;

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) struct Format {
    exponent_bits: u32,
    fraction_bits: u32,
}

pub(super) const HALF: Format = Format {
    exponent_bits: 5,
    fraction_bits: 10,
};
pub(super) const SINGLE: Format = Format {
    exponent_bits: 8,
    fraction_bits: 23,
};
pub(super) const DOUBLE: Format = Format {
    exponent_bits: 11,
    fraction_bits: 52,
};

impl Format {
    /// As an instruction's `fmt` field numbers them.
    pub(super) fn numbered(precision: u64) -> Self {
        match precision {
            0 => SINGLE,
            2 => HALF,
            _ => DOUBLE,
        }
    }

    /// The ones above a number of this format in a register.
    pub(super) fn nan_box(self) -> u64 {
        (self.sign() << 1).wrapping_neg()
    }

    pub(super) fn unboxed(self, register: u64) -> u64 {
        match register & self.nan_box() == self.nan_box() {
            true => register & !self.nan_box(),
            false => self.canonical_nan(),
        }
    }

    fn sign(self) -> u64 {
        1 << (self.exponent_bits + self.fraction_bits)
    }

    fn least_normal(self) -> u64 {
        1 << self.fraction_bits
    }

    fn infinity(self) -> u64 {
        self.sign() - self.least_normal()
    }

    pub(super) fn canonical_nan(self) -> u64 {
        self.infinity() | self.least_normal() >> 1
    }

    /// The power of two that the least subnormal number is.
    fn least_exponent(self) -> i32 {
        2 - (1 << (self.exponent_bits - 1)) - self.fraction_bits as i32
    }

    /// From 0 for negative infinity to 7 for positive, then 8 for a signalling NaN and 9 for a quiet one.
    pub(super) fn class_number(self, bits: u64) -> u32 {
        let starts = [
            1,
            self.least_normal(),
            self.infinity(),
            self.infinity() + 1,
            self.canonical_nan(),
        ];
        match starts.partition_point(|&start| start <= bits & !self.sign()) as u32 {
            step @ ..4 if bits & self.sign() != 0 => 3 - step,
            step => 4 + step,
        }
    }
}

/// `significand` times two to the `exponent`. Where that can't be exact, the significand has bits
/// to spare and its lowest is set, which is all that rounding needs to know.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) struct Finite {
    pub(super) significand: u128,
    pub(super) exponent: i32,
}

impl Finite {
    /// With its top bit at 125, which leaves room for a sum.
    pub(super) fn normalised(self) -> Self {
        let shift = self.significand.leading_zeros() - 2;
        Finite {
            significand: self.significand << shift,
            exponent: self.exponent - shift as i32,
        }
    }

    pub(super) fn or_zero(self) -> Class {
        match self.significand {
            0 => Class::Zero,
            _ => Class::Finite(self),
        }
    }

    /// The significand for a greater exponent, with its lowest bit set if any were lost.
    pub(super) fn aligned(self, exponent: i32) -> u128 {
        let shift = exponent.abs_diff(self.exponent);
        let kept = self.significand.unbounded_shr(shift);
        kept | u128::from(kept.unbounded_shl(shift) != self.significand)
    }
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Class {
    Zero,
    Finite(Finite),
    Infinite,
    NotANumber,
}

#[derive(Clone, Copy)]
pub(super) struct Number {
    pub(super) negative: bool,
    pub(super) class: Class,
}

impl Number {
    pub(super) fn negated_if(self, negate: bool) -> Self {
        Number {
            negative: self.negative != negate,
            ..self
        }
    }
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Rounding {
    NearestEven,
    TowardZero,
    Down,
    Up,
    NearestAway,
    /// Sets the lowest bit of an inexact result. No mode's number selects it.
    Odd,
}

impl Rounding {
    pub(super) fn numbered(mode: u64) -> Option<Self> {
        use Rounding::{Down, NearestAway, NearestEven, TowardZero, Up};
        [NearestEven, TowardZero, Down, Up, NearestAway]
            .get(mode as usize)
            .copied()
    }

    /// `finite` in whole units of two to the `exponent`, and whether that is inexact.
    pub(super) fn round(self, finite: Finite, exponent: i32, negative: bool) -> (u128, bool) {
        let quarters = match finite.exponent - (exponent - 2) {
            shift @ 0.. => finite.significand << shift,
            _ => finite.aligned(exponent - 2),
        };
        let (whole, rest) = (quarters >> 2, quarters & 3);
        let up = match self {
            Self::NearestEven => rest + (whole & 1) > 2,
            Self::NearestAway => rest >= 2,
            Self::Odd => rest != 0 && whole & 1 == 0,
            _ => rest != 0 && !self.truncates(negative),
        };
        (whole + u128::from(up), rest != 0)
    }

    fn truncates(self, negative: bool) -> bool {
        matches!(self, Self::TowardZero | Self::Odd)
            || self == if negative { Self::Up } else { Self::Down }
    }
}

pub(super) struct Context<'a> {
    pub(super) rounding: Rounding,
    pub(super) flags: &'a mut u8,
}

impl Context<'_> {
    /// Takes a number apart. Reading a signalling NaN is invalid.
    pub(super) fn operand(&mut self, format: Format, bits: u64) -> Number {
        let size = bits & !format.sign();
        let class = if size > format.infinity() {
            if size < format.canonical_nan() {
                *self.flags |= INVALID;
            }
            Class::NotANumber
        } else if size == format.infinity() {
            Class::Infinite
        } else {
            let steps = (size >> format.fraction_bits).saturating_sub(1);
            let finite = Finite {
                significand: (size - (steps << format.fraction_bits)).into(),
                exponent: format.least_exponent() + steps as i32,
            };
            finite.or_zero()
        };
        Number {
            negative: size != bits,
            class,
        }
    }

    pub(super) fn pack(&mut self, format: Format, Number { negative, class }: Number) -> u64 {
        let size = match class {
            Class::NotANumber => return format.canonical_nan(),
            Class::Zero => 0,
            Class::Infinite => format.infinity(),
            Class::Finite(finite) => self.pack_finite(format, finite, negative),
        };
        size | if negative { format.sign() } else { 0 }
    }

    fn pack_finite(&mut self, format: Format, finite: Finite, negative: bool) -> u64 {
        let least = format.least_exponent();
        let unbounded =
            finite.exponent + finite.significand.ilog2() as i32 - format.fraction_bits as i32;
        let exponent = unbounded.max(least);
        let (significand, inexact) = self.rounding.round(finite, exponent, negative);
        // The leading bit adds one to the exponent's field, as does a carry out of the rounding.
        let size = (((exponent - least) as u128) << format.fraction_bits) + significand;
        if size >= format.infinity().into() {
            *self.flags |= OVERFLOW | INEXACT;
            return format.infinity() - u64::from(self.rounding.truncates(negative));
        }
        if inexact {
            // A result is tiny if it would be below the normal range with no bound on its exponent.
            let (full, _) = self.rounding.round(finite, unbounded, negative);
            let tiny = unbounded + ((full >> (format.fraction_bits + 1)) as i32) < least;
            *self.flags |= INEXACT | if tiny { UNDERFLOW } else { 0 };
        }
        size as u64
    }
}
