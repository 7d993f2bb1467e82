//! What differs between SHA-256 and SHA-512.

use std::arch::asm;
use std::ops::{BitAnd, BitXor};

use cyclesmith_crypto::internals::{SHA256, SHA512};

use super::rotate::Rotate;

pub(super) trait Word:
    Copy + Default + Into<u64> + BitXor<Output = Self> + BitAnd<Output = Self> + 'static
{
    const CONSTANTS: &'static [Self];
    /// The two rotations and the shift of the schedule's sigma0, and of its sigma1.
    const SIGMAS: [[i32; 3]; 2];
    const BLOCK_LEN: usize = 16 * size_of::<Self>();

    /// The low bits of `value`.
    fn cut(value: u64) -> Self;

    /// Word `index` of a block.
    fn read(block: &[u8], index: usize) -> Self;

    fn plus(self, other: Self) -> Self;

    /// Makes the compiler finish a sum here. It would regroup a round's into a longer chain.
    fn settled(self) -> Self;

    fn big_sigma0<R: Rotate>(self) -> Self;
    fn big_sigma1<R: Rotate>(self) -> Self;
    fn sigma0<R: Rotate>(self) -> Self;
    fn sigma1<R: Rotate>(self) -> Self;
}

macro_rules! word {
    ($word:ty, $constants:ident, $right:ident, $comment:literal,
        [$($big:ident $a:literal $b:literal $c:literal),+],
        [$($small:ident $d:literal $e:literal $shift:literal),+]) => {
        impl Word for $word {
            const CONSTANTS: &'static [Self] = &$constants;
            const SIGMAS: [[i32; 3]; 2] = [$([$d, $e, $shift]),+];

            #[inline(always)]
            fn cut(value: u64) -> Self {
                value as Self
            }

            #[inline(always)]
            fn read(block: &[u8], index: usize) -> Self {
                Self::from_be_bytes(block.as_chunks().0[index])
            }

            #[inline(always)]
            fn plus(self, other: Self) -> Self {
                self.wrapping_add(other)
            }

            #[inline(always)]
            fn settled(mut self) -> Self {
                // SAFETY: the assembly is only a comment.
                unsafe { asm!($comment, inout(reg) self, options(pure, nomem, nostack, preserves_flags)) };
                self
            }

            $(#[inline(always)]
            fn $big<R: Rotate>(self) -> Self {
                R::$right::<$a>(self) ^ R::$right::<$b>(self) ^ R::$right::<$c>(self)
            })+

            $(#[inline(always)]
            fn $small<R: Rotate>(self) -> Self {
                R::$right::<$d>(self) ^ R::$right::<$e>(self) ^ (self >> $shift)
            })+
        }
    };
}

word! {
    u32, SHA256, right_32, "/* {:e} */",
    [big_sigma0 2 13 22, big_sigma1 6 11 25],
    [sigma0 7 18 3, sigma1 17 19 10]
}

word! {
    u64, SHA512, right_64, "/* {} */",
    [big_sigma0 28 34 39, big_sigma1 14 18 41],
    [sigma0 1 8 7, sigma1 19 61 6]
}
