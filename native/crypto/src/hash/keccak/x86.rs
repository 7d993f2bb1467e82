//! Keccak with BMI or AVX-512 for one state, and in the lanes of a vector for several.

#![allow(unsafe_code)]

use core::arch::x86_64::*;

use super::rounds::{Lane, permute};
use super::{MOST_STATES, State, absorb_in};
use crate::Backend;
use crate::cpu::{Avx2, Avx512};
use crate::simd::{Vector, Ymm, Zmm, enabled};

pub(super) fn absorb(
    backend: Backend,
    state: &mut State,
    rate: usize,
    blocks: &[u8],
) -> Option<()> {
    match backend {
        Backend::Avx512 => {
            let cpu = Avx512::get()?;
            let alone = |word| Alone::new(cpu, word);
            enabled!(Zmm, cpu, absorb_in(state, rate, blocks, alone, Alone::word));
        }
        Backend::Avx2 => enabled!(Ymm, Avx2::get()?, {
            absorb_in(state, rate, blocks, |word| word, |lane| lane);
        }),
        _ => return None,
    }
    Some(())
}

pub(super) fn permute_together(backend: Backend, states: &mut [State; MOST_STATES]) -> Option<()> {
    match backend {
        Backend::Avx512 => together::<Zmm>(Avx512::get()?, states),
        Backend::Avx2 => together::<Ymm>(Avx2::get()?, states),
        _ => return None,
    }
    Some(())
}

/// Two lanes of each state move at a time, so the last pair overlaps the one before.
fn together<V: Vector>(cpu: V::Cpu, states: &mut [State; MOST_STATES]) {
    enabled!(V, cpu, {
        let mut lanes = [Together(V::splat::<64>(cpu, 0), cpu); 25];
        crate::unroll!(FIRST in [0, 2, 4, 6, 8, 10, 12, 14, 16, 18, 20, 22, 23] {
            let even = V::join(cpu, |part| &states[2 * part][8 * FIRST..]);
            let odd = V::join(cpu, |part| &states[2 * part + 1][8 * FIRST..]);
            [lanes[FIRST].0, lanes[FIRST + 1].0] = even.interleave::<64>(odd);
        });
        permute(&mut lanes);
        crate::unroll!(FIRST in [0, 2, 4, 6, 8, 10, 12, 14, 16, 18, 20, 22, 23] {
            let [even, odd] = lanes[FIRST].0.interleave::<64>(lanes[FIRST + 1].0);
            for part in 0..V::PARTS {
                even.pin().store_part(part, &mut states[2 * part][8 * FIRST..]);
                odd.pin().store_part(part, &mut states[2 * part + 1][8 * FIRST..]);
            }
        });
    });
}

#[derive(Clone, Copy)]
struct Together<V: Vector>(V, V::Cpu);

impl<V: Vector> Lane for Together<V> {
    const FITS: bool = V::ROOMY;

    #[inline(always)]
    fn xor(self, other: Self) -> Self {
        Self(self.0.xor(other.0), self.1)
    }

    #[inline(always)]
    fn xor_both(self, a: Self, b: Self) -> Self {
        Self(self.0.xor_both(a.0, b.0), self.1)
    }

    #[inline(always)]
    fn chi(self, a: Self, b: Self) -> Self {
        Self(self.0.xor_and_not(a.0, b.0), self.1)
    }

    #[inline(always)]
    fn rotate(self, bits: u32) -> Self {
        Self(self.0.rotate_left::<64>(bits), self.1)
    }

    #[inline(always)]
    fn xor_word(self, word: u64) -> Self {
        Self(self.0.xor(V::splat::<64>(self.1, word)), self.1)
    }
}

/// One lane in a register of its own. AVX-512 has enough of them, and does logic on three at once.
#[derive(Clone, Copy)]
struct Alone(__m128i, Avx512);

impl Alone {
    #[inline(always)]
    fn new(cpu: Avx512, word: u64) -> Self {
        // SAFETY: every x86-64 CPU has SSE2.
        Self(unsafe { _mm_set1_epi64x(word as i64) }, cpu)
    }

    #[inline(always)]
    fn word(self) -> u64 {
        // SAFETY: every x86-64 CPU has SSE2.
        unsafe { _mm_cvtsi128_si64(self.0) as u64 }
    }
}

impl Lane for Alone {
    const FITS: bool = true;

    #[inline(always)]
    fn xor(self, other: Self) -> Self {
        // SAFETY: every x86-64 CPU has SSE2.
        Self(unsafe { _mm_xor_si128(self.0, other.0) }, self.1)
    }

    #[inline(always)]
    fn xor_both(self, a: Self, b: Self) -> Self {
        // SAFETY: the token proves AVX-512.
        let sum = unsafe { _mm_ternarylogic_epi64::<0x96>(self.0, a.0, b.0) };
        Self(sum, self.1)
    }

    #[inline(always)]
    fn chi(self, a: Self, b: Self) -> Self {
        // SAFETY: the token proves AVX-512.
        let sum = unsafe { _mm_ternarylogic_epi64::<0xd2>(self.0, a.0, b.0) };
        Self(sum, self.1)
    }

    #[inline(always)]
    fn rotate(self, bits: u32) -> Self {
        // SAFETY: the token proves AVX-512.
        let turned = unsafe { _mm_rolv_epi64(self.0, _mm_set1_epi64x(bits.into())) };
        Self(turned, self.1)
    }

    #[inline(always)]
    fn xor_word(self, word: u64) -> Self {
        self.xor(Self::new(self.1, word))
    }
}
