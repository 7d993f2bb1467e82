//! AES-128's rounds over `N` blocks in flight.

use std::arch::asm;
use std::arch::x86_64::*;

use super::tables::expand;
use crate::experiment::{Lack, needs};
use crate::x86::unroll;

pub(crate) type Block = [u8; 16];

#[inline(always)]
pub(crate) fn vector(block: Block) -> __m128i {
    // SAFETY: both types are 16 bytes, of any value.
    unsafe { std::mem::transmute(block) }
}

#[inline(always)]
pub(crate) fn to_bytes(vector: __m128i) -> Block {
    // SAFETY: both types are 16 bytes, of any value.
    unsafe { std::mem::transmute(vector) }
}

#[inline(always)]
pub(crate) fn xor(a: __m128i, b: __m128i) -> __m128i {
    // SAFETY: SSE2 is part of x86-64.
    unsafe { _mm_xor_si128(a, b) }
}

/// Makes the compiler finish `value` here, so that instructions keep the order that is being timed.
#[inline(always)]
pub(crate) fn pin(mut value: __m128i) -> __m128i {
    // SAFETY: the assembly is only a comment.
    unsafe { asm!("/* {} */", inout(xmm_reg) value, options(nomem, nostack, preserves_flags)) };
    value
}

#[inline]
#[target_feature(enable = "ssse3")]
pub(crate) fn reverse_bytes(block: __m128i) -> __m128i {
    let order = 0x0001_0203_0405_0607_0809_0a0b_0c0d_0e0f_u128.to_le_bytes();
    _mm_shuffle_epi8(block, vector(order))
}

/// The next `N` counter blocks. `number` is the first with its bytes reversed; 32 bits count.
#[inline]
#[target_feature(enable = "ssse3")]
pub(crate) fn counters<const N: usize>(number: &mut __m128i) -> [__m128i; N] {
    let mut blocks = [*number; N];
    for (offset, block) in (0..).zip(&mut blocks) {
        *block = reverse_bytes(_mm_add_epi32(*block, _mm_cvtsi32_si128(offset)));
    }
    *number = _mm_add_epi32(*number, _mm_cvtsi32_si128(N as i32));
    blocks
}

/// They exist only on a CPU with SSE4.1 and the AES instructions, and so are proof of those.
#[derive(Clone, Copy)]
pub(crate) struct RoundKeys<const ENCRYPT: bool>([__m128i; 11]);

impl RoundKeys<true> {
    pub(crate) fn new(key: Block) -> Result<Self, Lack> {
        needs("sse4.1,aes").map(|()| Self(expand(key).map(vector)))
    }

    /// The schedule of the equivalent inverse cipher.
    pub(crate) fn inverse(&self) -> RoundKeys<false> {
        let mut keys = self.0.map(to_bytes);
        keys.reverse();
        for key in &mut keys[1..10] {
            aes::hazmat::inv_mix_columns(key.into());
        }
        RoundKeys(keys.map(vector))
    }
}

impl<const ENCRYPT: bool> RoundKeys<ENCRYPT> {
    /// Round 0 is the first key's XOR.
    #[inline(always)]
    pub(crate) fn round(&self, round: usize, blocks: &mut [__m128i]) {
        let key = self.0[round];
        for block in blocks {
            // SAFETY: `self` proves the feature.
            *block = pin(unsafe {
                match (round, ENCRYPT) {
                    (0, _) => xor(*block, key),
                    (10, true) => _mm_aesenclast_si128(*block, key),
                    (10, false) => _mm_aesdeclast_si128(*block, key),
                    (_, true) => _mm_aesenc_si128(*block, key),
                    (_, false) => _mm_aesdec_si128(*block, key),
                }
            });
        }
    }

    /// Every block goes through a round before any starts the next.
    #[inline(always)]
    pub(crate) fn apply<const N: usize>(&self, mut blocks: [__m128i; N]) -> [__m128i; N] {
        unroll!(round in [0 1 2 3 4 5 6 7 8 9 10] {
            self.round(round, &mut blocks);
        });
        blocks
    }
}
