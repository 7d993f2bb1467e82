//! A 32-bit word, or a vector of them, so that a cipher's rounds are written once for both.

use core::ops::{BitAnd, BitOr, BitXor, Not};

/// What a circuit computes on.
pub(crate) trait Bits:
    Copy + BitAnd<Output = Self> + BitOr<Output = Self> + BitXor<Output = Self> + Not<Output = Self>
{
}

impl Bits for u32 {}

/// Arithmetic wraps, and rotations take their amount modulo 32.
pub(super) trait Word: Bits {
    /// `value` in every lane. `self` only shows that the CPU has such vectors.
    fn splat(self, value: u32) -> Self;
    fn plus(self, other: Self) -> Self;
    fn minus(self, other: Self) -> Self;
    fn times(self, other: Self) -> Self;
    fn shl(self, bits: u32) -> Self;
    fn shr(self, bits: u32) -> Self;
    fn rotl(self, bits: u32) -> Self;
    fn rotl_by(self, bits: Self) -> Self;
    fn rotr_by(self, bits: Self) -> Self;

    /// The entry at `self` modulo `LEN`, which is a power of two.
    fn look_up<const LEN: usize>(self, table: &[u32; LEN]) -> Self;

    /// Makes the compiler finish this value here. Left alone it regroups sums and XORs with no
    /// thought for which operand arrives last.
    fn pin(self) -> Self;

    #[inline(always)]
    fn rotr(self, bits: u32) -> Self {
        self.rotl(32 - bits)
    }

    /// `self.rotl(5)`, as the amount of a rotation: only its low five bits count.
    #[inline(always)]
    fn top_five(self) -> Self {
        self.rotl(5)
    }
}

/// A round key for words of type `W`: one for all lanes, or one for each.
pub(super) trait Key<W>: Copy {
    fn spread(self, like: W) -> W;
}

impl<W: Word> Key<W> for u32 {
    #[inline(always)]
    fn spread(self, like: W) -> W {
        like.splat(self)
    }
}

macro_rules! methods {
    ($(fn $name:ident($($argument:tt)*) = $body:expr;)*) => {$(
        #[inline(always)]
        fn $name($($argument)*) -> Self {
            $body
        }
    )*};
}

impl Word for u32 {
    methods! {
        fn splat(self, value: u32) = value;
        fn plus(self, other: Self) = self.wrapping_add(other);
        fn minus(self, other: Self) = self.wrapping_sub(other);
        fn times(self, other: Self) = self.wrapping_mul(other);
        fn shl(self, bits: u32) = self << bits;
        fn shr(self, bits: u32) = self >> bits;
        fn rotl(self, bits: u32) = self.rotate_left(bits);
        fn rotl_by(self, bits: Self) = self.rotate_left(bits);
        fn rotr_by(self, bits: Self) = self.rotate_right(bits);
        fn pin(self) = pin_32(self);
    }

    #[inline(always)]
    fn look_up<const LEN: usize>(self, table: &[u32; LEN]) -> Self {
        table[self as usize % LEN]
    }
}

#[cfg(not(target_arch = "x86_64"))]
pub(super) use core::convert::{identity as pin_32, identity as pin_64};

#[cfg(target_arch = "x86_64")]
pub(super) use {super::x86::pin_64, crate::barrier::pin_word as pin_32};

/// Reads `key` as little-endian words into `words`, whose other bytes must be zero.
pub(super) fn pack_key(key: &[u8], words: &mut [u32]) {
    for (index, &byte) in key.iter().enumerate() {
        words[index / 4] |= u32::from(byte) << (index % 4 * 8);
    }
}
