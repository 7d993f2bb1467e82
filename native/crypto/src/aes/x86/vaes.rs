//! Two blocks a register: VAES and VPCLMULQDQ with AVX2.

use core::arch::x86_64::*;
use core::ops::BitXor;

use super::aesni::{Xmm, reversal};
use super::lanes::{Lanes, Tier, enable, instructions};
use super::parallel::DEPTH;
use crate::barrier::pin;
use crate::cpu::{Aesni, Vaes};

#[derive(Clone, Copy)]
pub(crate) struct Ymm(pub(super) __m256i);

impl Tier for Vaes {
    type Vector = Ymm;

    #[inline(always)]
    fn cpu(self) -> Vaes {
        self
    }

    enable!("avx2,aes,pclmulqdq,vaes,vpclmulqdq");
}

impl BitXor for Ymm {
    type Output = Self;

    instructions! {
        fn bitxor(self, other: Self) = _mm256_xor_si256(self.0, other.0);
    }
}

impl Lanes for Ymm {
    type Cpu = Vaes;
    type Half = Xmm;
    type Batch = [[u8; 16]; 2 * DEPTH];
    const EMPTY_BATCH: Self::Batch = [[0; 16]; _];
    const BLOCKS: usize = 2;

    #[inline(always)]
    fn halve(cpu: Vaes) -> Aesni {
        cpu.narrow()
    }

    #[inline(always)]
    fn narrow(cpu: Vaes) -> Aesni {
        cpu.narrow()
    }

    #[inline(always)]
    fn read(_: Vaes, bytes: &[u8]) -> Self {
        let bytes = &bytes[..32];
        // SAFETY: the token proves AVX, the slice has 32 bytes, and the load takes any alignment.
        Self(unsafe { _mm256_loadu_si256(bytes.as_ptr().cast()) })
    }

    #[inline(always)]
    fn write(self, bytes: &mut [u8]) {
        let bytes = &mut bytes[..32];
        // SAFETY: `self` proves AVX, the slice has 32 bytes, and the store takes any alignment.
        unsafe { _mm256_storeu_si256(bytes.as_mut_ptr().cast(), self.0) }
    }

    #[inline(always)]
    fn first(self) -> Xmm {
        // SAFETY: `self` proves AVX.
        Xmm(unsafe { _mm256_castsi256_si128(self.0) })
    }

    #[inline(always)]
    fn block(self, lane: usize) -> Xmm {
        match lane {
            0 => self.first(),
            // SAFETY: `self` proves AVX2.
            _ => Xmm(unsafe { _mm256_extracti128_si256::<1>(self.0) }),
        }
    }

    #[inline(always)]
    fn fold(self) -> Xmm {
        self.block(0) ^ self.block(1)
    }

    instructions! {
        fn splat(_: Vaes, block: Xmm) = _mm256_broadcastsi128_si256(block.0);
        fn after(first: Xmm, rest: Self) = _mm256_set_m128i(rest.first().0, first.0);
        fn series(cpu: Vaes, first: u128, step: u128) = _mm256_set_m128i(
            Xmm::new(cpu.narrow(), first.wrapping_add(step)).0,
            Xmm::new(cpu.narrow(), first).0,
        );
        fn from_blocks(_: Vaes, block: impl Fn(usize) -> Xmm) = _mm256_set_m128i(block(1).0, block(0).0);
        fn encrypt_round(self, key: Self) = _mm256_aesenc_epi128(self.0, key.0);
        fn encrypt_last_round(self, key: Self) = _mm256_aesenclast_epi128(self.0, key.0);
        fn decrypt_round(self, key: Self) = _mm256_aesdec_epi128(self.0, key.0);
        fn decrypt_last_round(self, key: Self) = _mm256_aesdeclast_epi128(self.0, key.0);
        fn clmul<const HALVES>(self, other: Self) = _mm256_clmulepi64_epi128::<HALVES>(self.0, other.0);
        fn add_32(self, other: Self) = _mm256_add_epi32(self.0, other.0);
        fn reverse_bytes(self) = _mm256_shuffle_epi8(self.0, _mm256_broadcastsi128_si256(reversal()));
        fn swap_halves(self) = _mm256_shuffle_epi32::<0b01_00_11_10>(self.0);
        fn shift_bytes_up<const BYTES>(self) = _mm256_bslli_epi128::<BYTES>(self.0);
        fn shift_bytes_down<const BYTES>(self) = _mm256_bsrli_epi128::<BYTES>(self.0);
        fn shift_halves_up(self, bits: usize) = _mm256_sllv_epi64(self.0, counts(bits, bits + 1));
        fn spill_halves(self, bits: usize) = _mm256_srlv_epi64(self.0, counts(64 - bits, 63 - bits));
        fn pin(self) = pin(self.0);
    }
}

/// A shift count for both halves of each lane.
#[inline]
#[target_feature(enable = "avx")]
fn counts(first: usize, second: usize) -> __m256i {
    _mm256_setr_epi64x(first as i64, first as i64, second as i64, second as i64)
}
