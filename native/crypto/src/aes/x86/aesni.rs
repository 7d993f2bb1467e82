//! One block a register: AES-NI and PCLMULQDQ.

use core::arch::asm;
use core::arch::x86_64::*;
use core::ops::BitXor;

use super::lanes::{Lanes, Tier, enable, instructions};
use super::parallel::DEPTH;
use crate::cpu::{Aesni, AesniAvx};

#[derive(Clone, Copy)]
pub(crate) struct Xmm(pub(super) __m128i);

impl Tier for Aesni {
    type Vector = Xmm;

    #[inline(always)]
    fn cpu(self) -> Aesni {
        self
    }

    enable!("sse4.1,aes,pclmulqdq");
}

/// The same instructions in their three-operand encoding, which saves GCM many copies.
impl Tier for AesniAvx {
    type Vector = Xmm;

    #[inline(always)]
    fn cpu(self) -> Aesni {
        self.narrow()
    }

    enable!("avx,aes,pclmulqdq");
}

impl Xmm {
    /// The block whose bytes are `value`, little-endian.
    #[inline(always)]
    pub(super) fn new(_: Aesni, value: u128) -> Self {
        // SAFETY: SSE2 is part of x86-64.
        Self(unsafe { _mm_set_epi64x((value >> 64) as i64, value as i64) })
    }

    #[inline(always)]
    pub(crate) fn to_bytes(self) -> [u8; 16] {
        let mut bytes = [0; 16];
        self.write(&mut bytes);
        bytes
    }

    #[inline(always)]
    pub(super) fn inverse_mix_columns(self) -> Self {
        // SAFETY: an `Xmm` exists only on a CPU with AES-NI.
        Self(unsafe { _mm_aesimc_si128(self.0) })
    }

    /// Each byte of `order` says which of ours takes its place.
    #[inline(always)]
    pub(super) fn shuffle(self, order: Self) -> Self {
        // SAFETY: an `Xmm` exists only on a CPU with SSSE3.
        Self(unsafe { _mm_shuffle_epi8(self.0, order.0) })
    }

    /// Times x in XTS's field, which is quicker so than by a carry-less multiplication.
    #[inline(always)]
    pub(super) fn doubled(self) -> Self {
        // SAFETY: SSE2 is part of x86-64.
        unsafe {
            let top_bits = _mm_srai_epi32::<31>(_mm_shuffle_epi32::<0b00_01_00_11>(self.0));
            let carries = _mm_and_si128(top_bits, _mm_set_epi64x(1, 0x87));
            Self(_mm_xor_si128(_mm_add_epi64(self.0, self.0), carries))
        }
    }

    /// Our low half, and then the other's.
    #[inline(always)]
    pub(super) fn low_halves(self, other: Self) -> Self {
        // SAFETY: SSE2 is part of x86-64.
        Self(unsafe { _mm_unpacklo_epi64(self.0, other.0) })
    }
}

impl BitXor for Xmm {
    type Output = Self;

    instructions! {
        fn bitxor(self, other: Self) = _mm_xor_si128(self.0, other.0);
    }
}

impl Lanes for Xmm {
    type Cpu = Aesni;
    type Half = Self;
    type Batch = [[u8; 16]; DEPTH];
    const EMPTY_BATCH: Self::Batch = [[0; 16]; _];
    const BLOCKS: usize = 1;

    #[inline(always)]
    fn halve(cpu: Aesni) -> Aesni {
        cpu
    }

    #[inline(always)]
    fn narrow(cpu: Aesni) -> Aesni {
        cpu
    }

    #[inline(always)]
    fn splat(_: Aesni, block: Xmm) -> Self {
        block
    }

    #[inline(always)]
    fn after(first: Xmm, _: Self) -> Self {
        first
    }

    #[inline(always)]
    fn series(cpu: Aesni, first: u128, _: u128) -> Self {
        Self::new(cpu, first)
    }

    #[inline(always)]
    fn read(_: Aesni, bytes: &[u8]) -> Self {
        let bytes = &bytes[..16];
        // SAFETY: the slice has 16 bytes, and the load takes any alignment.
        Self(unsafe { _mm_loadu_si128(bytes.as_ptr().cast()) })
    }

    #[inline(always)]
    fn write(self, bytes: &mut [u8]) {
        let bytes = &mut bytes[..16];
        // SAFETY: the slice has 16 bytes, and the store takes any alignment.
        unsafe { _mm_storeu_si128(bytes.as_mut_ptr().cast(), self.0) }
    }

    #[inline(always)]
    fn first(self) -> Xmm {
        self
    }

    #[inline(always)]
    fn from_blocks(_: Aesni, block: impl Fn(usize) -> Xmm) -> Self {
        block(0)
    }

    #[inline(always)]
    fn block(self, _: usize) -> Xmm {
        self
    }

    #[inline(always)]
    fn fold(self) -> Xmm {
        self
    }

    instructions! {
        fn encrypt_round(self, key: Self) = _mm_aesenc_si128(self.0, key.0);
        fn encrypt_last_round(self, key: Self) = _mm_aesenclast_si128(self.0, key.0);
        fn decrypt_round(self, key: Self) = _mm_aesdec_si128(self.0, key.0);
        fn decrypt_last_round(self, key: Self) = _mm_aesdeclast_si128(self.0, key.0);
        fn clmul<const HALVES>(self, other: Self) = _mm_clmulepi64_si128::<HALVES>(self.0, other.0);
        fn add_32(self, other: Self) = _mm_add_epi32(self.0, other.0);
        fn reverse_bytes(self) = _mm_shuffle_epi8(self.0, reversal());
        fn swap_halves(self) = _mm_shuffle_epi32::<0b01_00_11_10>(self.0);
        fn shift_bytes_up<const BYTES>(self) = _mm_bslli_si128::<BYTES>(self.0);
        fn shift_bytes_down<const BYTES>(self) = _mm_bsrli_si128::<BYTES>(self.0);
        fn shift_halves_up(self, bits: usize) = _mm_sll_epi64(self.0, _mm_cvtsi32_si128(bits as i32));
        fn spill_halves(self, bits: usize) = _mm_srl_epi64(self.0, _mm_cvtsi32_si128(64 - bits as i32));
    }

    #[inline(always)]
    fn pin(mut self) -> Self {
        // SAFETY: the assembly is only a comment.
        unsafe {
            asm!("/* {} */", inout(xmm_reg) self.0, options(nomem, nostack, preserves_flags))
        };
        self
    }
}

/// The byte shuffle that reverses a block.
#[inline(always)]
pub(super) fn reversal() -> __m128i {
    // SAFETY: SSE2 is part of x86-64.
    unsafe { _mm_set_epi64x(0x0001_0203_0405_0607, 0x0809_0a0b_0c0d_0e0f) }
}
