//! The binary-field kernels on PCLMULQDQ.

#![allow(unsafe_code)]

use core::arch::x86_64::*;

use super::kernel::{Kernel, Multiplier, Task};
use crate::cpu::Pclmul;

pub(super) fn run<const BITS: usize, const N: usize>(token: Pclmul, task: Task<'_>) {
    #[target_feature(enable = "sse4.1,pclmulqdq")]
    fn enabled<const BITS: usize, const N: usize>(token: Pclmul, task: Task<'_>) {
        Kernel::<_, BITS, N>(token).run(task);
    }
    // SAFETY: the token proves both features.
    unsafe { enabled::<BITS, N>(token, task) }
}

impl Multiplier for Pclmul {
    type Register = __m128i;

    #[inline(always)]
    fn load(self, limb: u64) -> __m128i {
        // SAFETY: every x86-64 CPU has SSE2.
        unsafe { _mm_cvtsi64_si128(limb as i64) }
    }

    #[inline(always)]
    fn store(self, register: __m128i) -> u64 {
        // SAFETY: every x86-64 CPU has SSE2.
        unsafe { _mm_cvtsi128_si64(register) as u64 }
    }

    #[inline(always)]
    fn times(self, a: __m128i, b: __m128i) -> __m128i {
        // SAFETY: `self` proves PCLMULQDQ.
        unsafe { _mm_clmulepi64_si128::<0>(a, b) }
    }

    #[inline(always)]
    fn xor(self, a: __m128i, b: __m128i) -> __m128i {
        // SAFETY: every x86-64 CPU has SSE2.
        unsafe { _mm_xor_si128(a, b) }
    }

    #[inline(always)]
    fn and(self, a: __m128i, b: __m128i) -> __m128i {
        // SAFETY: every x86-64 CPU has SSE2.
        unsafe { _mm_and_si128(a, b) }
    }

    #[inline(always)]
    fn high(self, register: __m128i) -> __m128i {
        // SAFETY: every x86-64 CPU has SSE2.
        unsafe { _mm_srli_si128::<8>(register) }
    }
}
