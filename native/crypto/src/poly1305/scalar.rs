//! Poly1305 in 64-bit words.

use super::BLOCK;
use crate::wipe::wipe;

/// The bits of `r` that are kept.
const CLAMP: [u64; 2] = [0x0fff_fffc_0fff_ffff, 0x0fff_fffc_0fff_fffc];

#[derive(Clone, Copy, Default)]
pub(crate) struct Polynomial {
    /// Its top word is under 8.
    pub(super) sum: [u64; 3],
    pub(super) r: [u64; 2],
    pad: [u64; 2],
}

#[inline(always)]
fn product(a: u64, b: u64) -> u128 {
    u128::from(a) * u128::from(b)
}

#[inline(always)]
fn joined(low: u64, high: u64) -> u128 {
    u128::from(low) | u128::from(high) << 64
}

impl Polynomial {
    #[inline(always)]
    pub(crate) fn new(key: &[u8; 32]) -> Self {
        let word = |index: usize| u64::from_le_bytes(key.as_chunks().0[index]);
        Self {
            sum: [0; 3],
            r: [word(0) & CLAMP[0], word(1) & CLAMP[1]],
            pad: [word(2), word(3)],
        }
    }

    /// Adds a block and its bit 128, and multiplies by `r`. The clamped bits leave room for every sum.
    #[inline(always)]
    pub(crate) fn block(&mut self, block: &[u8; BLOCK], top: u64) {
        let ([low, high, over], [r0, r1]) = (self.sum, self.r);
        let (sum, carry) = joined(low, high).overflowing_add(u128::from_le_bytes(*block));
        let h0 = sum as u64;
        let h1 = (sum >> 64) as u64;
        let h2 = over + top + u64::from(carry);
        // Four divides r1, and 2^130 is 5.
        let wrapped = r1 + (r1 >> 2);
        let d0 = product(h0, r0) + product(h1, wrapped);
        let d1 = product(h0, r1) + product(h1, r0) + joined(h2 * wrapped, h2 * r0) + (d0 >> 64);
        self.set(joined(d0 as u64, d1 as u64), (d1 >> 64) as u64);
    }

    /// Makes the sum `low + 2^128 high`, reduced a little.
    #[inline(always)]
    pub(super) fn set(&mut self, low: u128, high: u64) {
        let (low, carry) = low.overflowing_add(((high & !3) + (high >> 2)).into());
        self.sum = [
            low as u64,
            (low >> 64) as u64,
            (high & 3) + u64::from(carry),
        ];
    }

    /// Takes in `data`, with zeros after it up to a whole block.
    #[inline(always)]
    pub(crate) fn absorb(&mut self, data: &[u8]) {
        let (blocks, rest) = data.as_chunks();
        for block in blocks {
            self.block(block, 1);
        }
        if !rest.is_empty() {
            self.block(&crate::partial::read(rest).to_le_bytes(), 1);
        }
    }

    #[inline(always)]
    pub(crate) fn tag(&self) -> [u8; 16] {
        let sum = joined(self.sum[0], self.sum[1]);
        let (_, carry) = sum.overflowing_add(5);
        let is_past_modulus = (self.sum[2] + u64::from(carry)) >> 2;
        let reduced = sum.wrapping_add((5 * is_past_modulus).into());
        reduced
            .wrapping_add(joined(self.pad[0], self.pad[1]))
            .to_le_bytes()
    }

    #[inline]
    pub(crate) fn wipe(&mut self) {
        wipe(core::slice::from_mut(self));
    }
}
