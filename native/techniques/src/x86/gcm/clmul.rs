//! GHASH by carry-less multiplication: two multiplies, three reductions, and any aggregation.

use std::arch::x86_64::*;

use super::tables::multiply;
use crate::x86::aes::rounds::{Block, pin, reverse_bytes, to_bytes, vector, xor};

/// The widest aggregation.
const POWERS: usize = 8;

pub(super) const SCHOOLBOOK: bool = false;
pub(super) const KARATSUBA: bool = true;

/// Reflects the bits of each block, and reduces by shifts (the tutorial's algorithm 4).
pub(super) const REFLECTING: u8 = 0;
/// Reverses only the bytes, and reduces the reflected product by shifts.
pub(super) const SHIFTS: u8 = 1;
/// The same, but reduces by two multiplies.
pub(super) const MULTIPLIES: u8 = 2;

/// The reflected field polynomial, less its two end terms and shifted down 64 bits.
const POLYNOMIAL: u128 = 0xc2 << 56;

/// The powers of the hash key from the first up, each beside the XOR of its halves.
pub(super) struct Powers([[__m128i; 2]; POWERS]);

impl Powers {
    pub(super) fn new(key: u128, reduction: u8) -> Self {
        let mut next = key;
        Self(std::array::from_fn(|_| {
            let power = next;
            next = multiply(next, key);
            // A product of reflected operands comes out one bit short, so the key makes up for it.
            let held = match reduction {
                REFLECTING => power.reverse_bits(),
                _ => (power << 1) ^ ((power >> 127) * (POLYNOMIAL << 64 | 1)),
            };
            [held, held ^ held.rotate_left(64)].map(|value| vector(value.to_le_bytes()))
        }))
    }
}

/// A sum of 256-bit products that awaits its reduction.
#[derive(Clone, Copy)]
pub(super) struct Sum<const MULTIPLY: bool, const REDUCTION: u8> {
    low: __m128i,
    middle: __m128i,
    high: __m128i,
}

impl<const MULTIPLY: bool, const REDUCTION: u8> Sum<MULTIPLY, REDUCTION> {
    /// Turns a block into an element, or back.
    #[inline]
    #[target_feature(enable = "avx")]
    pub(super) fn convert(block: __m128i) -> __m128i {
        match REDUCTION {
            REFLECTING => reflect_each_byte(block),
            _ => reverse_bytes(block),
        }
    }

    /// Step `step` of hashing `batch`. The block that waits for `hash` goes last.
    #[inline]
    #[target_feature(enable = "avx,pclmulqdq")]
    pub(super) fn term(powers: &Powers, hash: __m128i, batch: &[Block], step: usize) -> Self {
        let index = batch.len() - 1 - step;
        let mut block = Self::convert(vector(batch[index]));
        if index == 0 {
            block = xor(block, hash);
        }
        let [power, folded] = powers.0[step];
        Self {
            low: _mm_clmulepi64_si128::<0x00>(block, power),
            high: _mm_clmulepi64_si128::<0x11>(block, power),
            middle: match MULTIPLY {
                KARATSUBA => _mm_clmulepi64_si128::<0x00>(xor(block, swap_halves(block)), folded),
                SCHOOLBOOK => xor(
                    _mm_clmulepi64_si128::<0x01>(block, power),
                    _mm_clmulepi64_si128::<0x10>(block, power),
                ),
            },
        }
    }

    #[inline(always)]
    pub(super) fn add(&mut self, other: Self) {
        self.low = pin(xor(self.low, other.low));
        self.middle = pin(xor(self.middle, other.middle));
        self.high = pin(xor(self.high, other.high));
    }

    #[inline]
    #[target_feature(enable = "avx,pclmulqdq")]
    pub(super) fn reduce(self) -> __m128i {
        let Self { low, middle, high } = self;
        let middle = match MULTIPLY {
            KARATSUBA => xor(middle, xor(low, high)),
            SCHOOLBOOK => middle,
        };
        if REDUCTION == MULTIPLIES {
            return xor(high, fold(xor(middle, fold(low))));
        }
        let (low, high) = (xor(low, up(middle)), xor(high, down(middle)));
        // The two are mirror images. Each half's spill is what its shifts by 1, 2 and 7 lose.
        if REDUCTION == REFLECTING {
            let spill = right::<63, 62, 57>(high);
            let high = xor(high, down(spill));
            xor(xor(low, up(spill)), xor(high, left::<1, 2, 7>(high)))
        } else {
            let spill = left::<63, 62, 57>(low);
            let low = xor(low, up(spill));
            xor(xor(high, down(spill)), xor(low, right::<1, 2, 7>(low)))
        }
    }

    /// Adds `blocks` to `hash`, with one reduction for each `N`.
    #[inline]
    #[target_feature(enable = "avx,pclmulqdq")]
    pub(super) fn absorb<const N: usize>(
        powers: &Powers,
        mut hash: __m128i,
        blocks: &[Block],
    ) -> __m128i {
        for batch in blocks.as_chunks::<N>().0 {
            let mut sum = Self::term(powers, hash, batch, 0);
            for step in 1..N {
                sum.add(Self::term(powers, hash, batch, step));
            }
            hash = sum.reduce();
        }
        hash
    }

    /// Adds the block of lengths, and gives the hash as a block.
    #[inline]
    #[target_feature(enable = "avx,pclmulqdq")]
    pub(super) fn finish(powers: &Powers, hash: __m128i, lengths: Block) -> Block {
        to_bytes(Self::convert(Self::absorb::<1>(powers, hash, &[lengths])))
    }
}

/// Looks each half of a byte up in a table of sixteen.
#[inline]
#[target_feature(enable = "avx")]
fn reflect_each_byte(block: __m128i) -> __m128i {
    const REFLECTED: u128 =
        u128::from_le_bytes([0, 8, 4, 12, 2, 10, 6, 14, 1, 9, 5, 13, 3, 11, 7, 15]);
    let [high, low] = [REFLECTED << 4, REFLECTED];
    let nibbles = |bytes| _mm_and_si128(bytes, _mm_set1_epi8(15));
    xor(
        _mm_shuffle_epi8(vector(high.to_le_bytes()), nibbles(block)),
        _mm_shuffle_epi8(
            vector(low.to_le_bytes()),
            nibbles(_mm_srli_epi16::<4>(block)),
        ),
    )
}

/// Clears the low 64 bits by adding a multiple of the polynomial, and moves the rest down.
#[inline]
#[target_feature(enable = "avx,pclmulqdq")]
fn fold(value: __m128i) -> __m128i {
    let multiple = _mm_clmulepi64_si128::<0x00>(value, vector(POLYNOMIAL.to_le_bytes()));
    xor(swap_halves(value), multiple)
}

#[inline]
#[target_feature(enable = "avx")]
fn swap_halves(value: __m128i) -> __m128i {
    _mm_shuffle_epi32::<0b01_00_11_10>(value)
}

#[inline]
#[target_feature(enable = "avx")]
fn up(value: __m128i) -> __m128i {
    _mm_bslli_si128::<8>(value)
}

#[inline]
#[target_feature(enable = "avx")]
fn down(value: __m128i) -> __m128i {
    _mm_bsrli_si128::<8>(value)
}

/// The XOR of three shifts of each half.
#[inline]
#[target_feature(enable = "avx")]
fn left<const A: i32, const B: i32, const C: i32>(value: __m128i) -> __m128i {
    let two = xor(_mm_slli_epi64::<A>(value), _mm_slli_epi64::<B>(value));
    xor(two, _mm_slli_epi64::<C>(value))
}

#[inline]
#[target_feature(enable = "avx")]
fn right<const A: i32, const B: i32, const C: i32>(value: __m128i) -> __m128i {
    let two = xor(_mm_srli_epi64::<A>(value), _mm_srli_epi64::<B>(value));
    xor(two, _mm_srli_epi64::<C>(value))
}
