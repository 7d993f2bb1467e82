//! A prime, and the constants that follow from it.

/// A number's words, the lowest first.
pub(crate) trait Words:
    Copy + Default + AsRef<[u64]> + AsMut<[u64]> + Send + Sync + 'static
{
    const LEN: usize = size_of::<Self>() / 8;
    const ZERO: Self;
}

impl Words for [u64; 4] {
    const ZERO: Self = [0; 4];
}

impl Words for [u64; 6] {
    const ZERO: Self = [0; 6];
}

/// How a product is reduced. All but the last keep a number times `R`, the power of two that fills
/// its words (Montgomery's form).
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Shape {
    General,
    P256,
    P384,
    /// `2^255 - 19`, for which `R` is 1.
    P25519,
}

pub(crate) trait Modulus: Copy + Send + Sync + 'static {
    type Words: Words;
    const SHAPE: Shape;
    const PRIME: Self::Words;
    /// As [`Modulus::PRIME`] with zeros above, for constant expressions.
    const PADDED: [u64; 8];
    const R: Self::Words;
    const R_SQUARED: Self::Words;
    /// The inverse of the prime's lowest word.
    const INVERSE: u64 = {
        let (mut inverse, mut step) = (1u64, 0);
        while step < 6 {
            inverse =
                inverse.wrapping_mul(2u64.wrapping_sub(Self::PADDED[0].wrapping_mul(inverse)));
            step += 1;
        }
        inverse
    };
    /// The words of minus the prime.
    const NEGATED: [u64; 8] = {
        let (mut words, mut index) = (Self::PADDED, 0);
        while index < 8 {
            words[index] = !words[index];
            index += 1;
        }
        words[0] += 1;
        words
    };
    const BYTES: usize = size_of::<Self::Words>();
}

macro_rules! modulus {
    ($(#[$doc:meta])* $name:ident: [u64; $len:literal], $shape:ident, $hex:literal) => {
        $(#[$doc])*
        #[derive(Clone, Copy)]
        pub(crate) struct $name;

        impl $crate::public_key::field::Modulus for $name {
            type Words = [u64; $len];
            const SHAPE: $crate::public_key::field::Shape = $crate::public_key::field::Shape::$shape;
            const PRIME: [u64; $len] = $crate::public_key::field::words_of($hex);
            const PADDED: [u64; 8] = $crate::public_key::field::words_of($hex);
            const R: [u64; $len] = Self::SHAPE.power_of_r(Self::PRIME, 1);
            const R_SQUARED: [u64; $len] = Self::SHAPE.power_of_r(Self::PRIME, 2);
        }
    };
}
pub(crate) use modulus;

pub(crate) const fn words_of<const N: usize>(hex: &str) -> [u64; N] {
    let (mut words, digits, mut place) = ([0; N], hex.as_bytes(), 0);
    while place < digits.len() {
        let digit = (digits[digits.len() - 1 - place] as char).to_digit(16);
        words[place / 16] |= (digit.expect("it is hex") as u64) << (place % 16 * 4);
        place += 1;
    }
    words
}

impl Shape {
    pub(crate) const fn power_of_r<const N: usize>(
        self,
        prime: [u64; N],
        exponent: usize,
    ) -> [u64; N] {
        let mut power = words_of("1");
        let mut doublings = if matches!(self, Self::P25519) {
            0
        } else {
            64 * N * exponent
        };
        while doublings > 0 {
            let (mut less, mut index, mut carry, mut balance) = (power, 0, 0, 0i128);
            while index < N {
                (power[index], carry) = (power[index] << 1 | carry, power[index] >> 63);
                balance += power[index] as i128 - prime[index] as i128;
                (less[index], balance) = (balance as u64, balance >> 64);
                index += 1;
            }
            if balance + carry as i128 >= 0 {
                power = less;
            }
            doublings -= 1;
        }
        power
    }
}
