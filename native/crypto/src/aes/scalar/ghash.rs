//! GHASH on the integer multiplier.

use crate::aes::BLOCK;
use crate::aes::portable::Ghash;
use crate::carryless;
use crate::wipe::wipe;

pub(crate) struct HashKey([u8; BLOCK]);

impl Ghash for HashKey {
    fn new(key: &[u8; BLOCK]) -> Self {
        Self(*key)
    }

    fn absorb(&self, hash: &mut [u8; BLOCK], data: &[u8]) {
        let (key, mut sum) = (u128::from_be_bytes(self.0), u128::from_be_bytes(*hash));
        for chunk in data.chunks(BLOCK) {
            let mut block = [0; BLOCK];
            block[..chunk.len()].copy_from_slice(chunk);
            sum = multiply(sum ^ u128::from_be_bytes(block), key);
        }
        *hash = sum.to_be_bytes();
    }
}

impl Drop for HashKey {
    fn drop(&mut self) {
        wipe(&mut self.0);
    }
}

/// The product modulo `x^128 + x^7 + x^2 + x + 1`. The top bit of a number is the coefficient of
/// `x^0`, so a shift to the right multiplies by `x`.
fn multiply(a: u128, b: u128) -> u128 {
    let halves = |value: u128| ((value >> 64) as u64, value as u64);
    let ((a_top, a_bottom), (b_top, b_bottom)) = (halves(a), halves(b));
    let top = carryless::multiply(a_top, b_top);
    let bottom = carryless::multiply(a_bottom, b_bottom);
    let middle = carryless::multiply(a_top ^ a_bottom, b_top ^ b_bottom) ^ top ^ bottom;
    let (top, bottom) = (top ^ middle >> 64, bottom ^ middle << 64);
    // The product has 255 bits, so `x^0` lies one place short of the top.
    let (kept, excess) = (top << 1 | bottom >> 127, bottom << 1);
    // The bits that the fold pushes out again are added first, so that one fold is enough.
    let excess = excess ^ excess << 127 ^ excess << 126 ^ excess << 121;
    kept ^ excess ^ excess >> 1 ^ excess >> 2 ^ excess >> 7
}
