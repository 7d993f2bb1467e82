//! Four blocks a register: VAES and VPCLMULQDQ with AVX-512.

use core::arch::x86_64::*;
use core::ops::BitXor;

use super::aesni::{Xmm, reversal};
use super::cbc_chunks;
use super::lanes::{Lanes, Tier, enable, instructions};
use super::parallel::{DEPTH, nth};
use super::rounds::RoundKeys;
use super::vaes::Ymm;
use crate::BlockCipher;
use crate::barrier::pin_wide;
use crate::batch::CbcJob;
use crate::cpu::{Aesni, Vaes, Vaes512};

#[derive(Clone, Copy)]
pub(crate) struct Zmm(pub(super) __m512i);

impl Tier for Vaes512 {
    type Vector = Zmm;

    #[inline(always)]
    fn cpu(self) -> Vaes512 {
        self
    }

    #[inline(always)]
    fn encrypt_cbc_batch(
        self,
        jobs: &mut [&mut CbcJob<'_>],
        keys_of: impl Fn(&BlockCipher) -> &RoundKeys,
    ) {
        cbc_chunks::encrypt(self, jobs, keys_of);
    }

    enable!("avx512f,avx512vl,avx512bw,avx512dq,aes,pclmulqdq,vaes,vpclmulqdq");
}

impl BitXor for Zmm {
    type Output = Self;

    instructions! {
        fn bitxor(self, other: Self) = _mm512_xor_si512(self.0, other.0);
    }
}

impl Lanes for Zmm {
    type Cpu = Vaes512;
    type Half = Ymm;
    type Batch = [[u8; 16]; 4 * DEPTH];
    const EMPTY_BATCH: Self::Batch = [[0; 16]; _];
    const BLOCKS: usize = 4;
    const ROOMY: bool = true;

    #[inline(always)]
    fn narrow(cpu: Vaes512) -> Aesni {
        cpu.narrow()
    }

    #[inline(always)]
    fn halve(cpu: Vaes512) -> Vaes {
        cpu.narrow()
    }

    #[inline(always)]
    fn read(_: Vaes512, bytes: &[u8]) -> Self {
        let bytes = &bytes[..64];
        // SAFETY: the token proves AVX-512, the slice has 64 bytes, and any alignment will do.
        Self(unsafe { _mm512_loadu_si512(bytes.as_ptr().cast()) })
    }

    #[inline(always)]
    fn write(self, bytes: &mut [u8]) {
        let bytes = &mut bytes[..64];
        // SAFETY: `self` proves AVX-512, the slice has 64 bytes, and any alignment will do.
        unsafe { _mm512_storeu_si512(bytes.as_mut_ptr().cast(), self.0) }
    }

    #[inline(always)]
    fn read_part(_: Vaes512, bytes: &[u8]) -> Self {
        // SAFETY: the token proves AVX-512, and the mask keeps to the slice.
        Self(unsafe { _mm512_maskz_loadu_epi8(byte_mask(bytes.len()), bytes.as_ptr().cast()) })
    }

    #[inline(always)]
    fn write_part(self, bytes: &mut [u8]) {
        // SAFETY: `self` proves AVX-512, and the mask keeps to the slice.
        unsafe {
            _mm512_mask_storeu_epi8(bytes.as_mut_ptr().cast(), byte_mask(bytes.len()), self.0)
        }
    }

    #[inline(always)]
    fn series(cpu: Vaes512, first: u128, step: u128) -> Self {
        Self::from_blocks(
            cpu,
            #[inline(always)]
            |lane| {
                Xmm::new(
                    cpu.narrow(),
                    first.wrapping_add(step.wrapping_mul(lane as u128)),
                )
            },
        )
    }

    #[inline(always)]
    fn first(self) -> Xmm {
        // SAFETY: `self` proves AVX-512.
        Xmm(unsafe { _mm512_castsi512_si128(self.0) })
    }

    #[inline(always)]
    fn block(self, lane: usize) -> Xmm {
        // SAFETY: `self` proves AVX-512.
        Xmm(unsafe {
            match lane {
                0 => self.first().0,
                1 => _mm512_extracti32x4_epi32::<1>(self.0),
                2 => _mm512_extracti32x4_epi32::<2>(self.0),
                _ => _mm512_extracti32x4_epi32::<3>(self.0),
            }
        })
    }

    #[inline(always)]
    fn fold(self) -> Xmm {
        // SAFETY: `self` proves AVX-512.
        Ymm(unsafe {
            _mm256_xor_si256(
                _mm512_castsi512_si256(self.0),
                _mm512_extracti64x4_epi64::<1>(self.0),
            )
        })
        .fold()
    }

    instructions! {
        fn splat(_: Vaes512, block: Xmm) = _mm512_broadcast_i32x4(block.0);
        fn after(first: Xmm, rest: Self) = _mm512_alignr_epi64::<6>(rest.0, _mm512_broadcast_i32x4(first.0));
        // A load at this offset would straddle two cache lines.
        fn read_preceding(cpu: Vaes512, bytes: &[u8], index: usize) = _mm512_alignr_epi64::<6>(
            nth::<Self>(cpu, bytes, index).0,
            nth::<Self>(cpu, bytes, index - 1).0,
        );
        fn from_blocks(_: Vaes512, block: impl Fn(usize) -> Xmm) = {
            let low = _mm256_set_m128i(block(1).0, block(0).0);
            let three = _mm512_inserti32x4::<2>(_mm512_castsi256_si512(low), block(2).0);
            _mm512_inserti32x4::<3>(three, block(3).0)
        };
        fn encrypt_round(self, key: Self) = _mm512_aesenc_epi128(self.0, key.0);
        fn encrypt_last_round(self, key: Self) = _mm512_aesenclast_epi128(self.0, key.0);
        fn decrypt_round(self, key: Self) = _mm512_aesdec_epi128(self.0, key.0);
        fn decrypt_last_round(self, key: Self) = _mm512_aesdeclast_epi128(self.0, key.0);
        fn clmul<const HALVES>(self, other: Self) = _mm512_clmulepi64_epi128::<HALVES>(self.0, other.0);
        fn add_32(self, other: Self) = _mm512_add_epi32(self.0, other.0);
        fn reverse_bytes(self) = _mm512_shuffle_epi8(self.0, _mm512_broadcast_i32x4(reversal()));
        fn swap_halves(self) = _mm512_shuffle_epi32::<0b01_00_11_10>(self.0);
        fn shift_bytes_up<const BYTES>(self) = _mm512_bslli_epi128::<BYTES>(self.0);
        fn shift_bytes_down<const BYTES>(self) = _mm512_bsrli_epi128::<BYTES>(self.0);
        fn shift_halves_up(self, bits: usize) = _mm512_sllv_epi64(self.0, counts(bits, 1));
        fn spill_halves(self, bits: usize) = _mm512_srlv_epi64(self.0, counts(64 - bits, -1));
        fn pin(self) = pin_wide(self.0);
    }
}

/// A shift count for both halves of each lane: `first`, and `step` more in each later one.
#[inline]
#[target_feature(enable = "avx512f")]
fn counts(first: usize, step: i64) -> __m512i {
    let [a, b, c, d] = [0, 1, 2, 3].map(|lane| first as i64 + lane * step);
    _mm512_setr_epi64(a, a, b, b, c, c, d, d)
}

/// The first `len` bytes of a vector.
#[inline(always)]
fn byte_mask(len: usize) -> u64 {
    !u64::MAX.unbounded_shl(len.min(64) as u32)
}
