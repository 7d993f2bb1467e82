//! The x86-64 kernels for modular exponentiation.

#![allow(unsafe_code)]

pub(super) mod adx;
mod digits;
pub(super) mod ifma;
pub(super) mod ifma_lanes;
pub(super) mod lanes;

use core::arch::x86_64::*;

use crate::cpu::Avx2;

/// Copies an entry of `table` to `out`, which is whole blocks of eight words, reading them all.
/// Word `i` comes from entry `index[i % 4]`.
#[inline]
pub(super) fn select(_: Avx2, out: &mut [u64], table: &[u64], index: [u64; 4]) {
    // SAFETY: the token proves AVX2.
    unsafe {
        if out.len().is_multiple_of(16) {
            scan::<4>(out, table, index);
        } else if out.len().is_multiple_of(24) {
            scan::<6>(out, table, index);
        } else {
            scan::<2>(out, table, index);
        }
    }
}

/// Passes over the table once for each `VECTORS` vectors of an entry.
#[target_feature(enable = "avx2")]
fn scan<const VECTORS: usize>(out: &mut [u64], table: &[u64], index: [u64; 4]) {
    let out = out.as_chunks_mut::<4>().0.as_chunks_mut::<VECTORS>().0;
    let table = table.as_chunks::<4>().0.as_chunks::<VECTORS>().0;
    let parts = out.len();
    for (part, out) in out.iter_mut().enumerate() {
        let mut kept = [_mm256_setzero_si256(); VECTORS];
        let mut distance = vector(index);
        for entry in table[part..].iter().step_by(parts) {
            let wanted = _mm256_cmpeq_epi64(distance, _mm256_setzero_si256());
            distance = _mm256_sub_epi64(distance, _mm256_set1_epi64x(1));
            for (kept, &limbs) in kept.iter_mut().zip(entry) {
                *kept = _mm256_or_si256(*kept, _mm256_and_si256(vector(limbs), opaque(wanted)));
            }
        }
        *out = kept.map(words);
    }
}

/// Hides a mask from the optimiser, which might otherwise load only what it keeps.
#[inline]
#[target_feature(enable = "avx2")]
fn opaque(mut mask: __m256i) -> __m256i {
    // SAFETY: no instruction is run.
    unsafe {
        core::arch::asm!(
            "/* {} */",
            inout(ymm_reg) mask,
            options(pure, nomem, nostack, preserves_flags),
        );
    }
    mask
}

#[inline(always)]
const fn vector(words: [u64; 4]) -> __m256i {
    // SAFETY: both types are 32 bytes, of any value.
    unsafe { core::mem::transmute(words) }
}

#[inline(always)]
fn words(vector: __m256i) -> [u64; 4] {
    // SAFETY: both types are 32 bytes, of any value.
    unsafe { core::mem::transmute(vector) }
}
