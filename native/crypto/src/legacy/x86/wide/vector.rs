//! What follows from a vector's instructions.

use core::array::from_fn;
use core::mem::{MaybeUninit, transmute};
use core::ops::{BitAnd, BitOr, BitXor, Not};

use super::{Cpu, Vector};
use crate::barrier::flush;
use crate::legacy::word::{Bits, Key, Word};

type Bytes = [u8; Vector::BYTES];

impl Vector {
    #[inline(always)]
    pub(crate) fn new(_: Cpu, bytes: Bytes) -> Self {
        // SAFETY: any bytes are a vector, and the token proves its instructions.
        unsafe { transmute(bytes) }
    }

    #[inline(always)]
    pub(crate) fn zero(cpu: Cpu) -> Self {
        Self::new(cpu, [0; _])
    }

    #[inline(always)]
    pub(super) fn from_64(_: Cpu, word: impl Fn(usize) -> u64) -> Self {
        // SAFETY: as in `new`.
        unsafe { transmute::<[u64; Self::BYTES / 8], Self>(from_fn(word)) }
    }

    #[inline(always)]
    pub(super) fn bytes_mut(&mut self) -> &mut Bytes {
        // SAFETY: both types are as many bytes, any of whose values is valid.
        unsafe { &mut *core::ptr::from_mut(self).cast() }
    }

    #[inline(always)]
    pub(super) fn bytes(mut self) -> Bytes {
        *self.bytes_mut()
    }
}

macro_rules! operator {
    ($trait:ident, $method:ident, $instruction:ident) => {
        impl $trait for Vector {
            type Output = Self;

            #[inline(always)]
            fn $method(self, other: Self) -> Self {
                self.$instruction(other)
            }
        }
    };
}

operator!(BitAnd, bitand, and);
operator!(BitOr, bitor, or);
operator!(BitXor, bitxor, xor);

impl Not for Vector {
    type Output = Self;

    #[inline(always)]
    fn not(self) -> Self {
        self ^ self.splat(!0)
    }
}

/// Aligns the caller's stack frame. The compiler doesn't do that for spills alone, and a spilled
/// vector that straddles two cache lines is slow to load again.
#[inline(always)]
pub(crate) fn align_spills() {
    flush(&mut MaybeUninit::<Vector>::uninit());
}

impl Bits for Vector {}

impl Key<Vector> for Vector {
    #[inline(always)]
    fn spread(self, _: Vector) -> Vector {
        self
    }
}
