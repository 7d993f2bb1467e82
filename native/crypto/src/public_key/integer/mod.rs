//! Unsigned integers as 64-bit limbs, lowest first, and arithmetic modulo an odd one.
//!
//! Lengths are public. Unless a function says otherwise, no branch or address depends on a limb.

pub(super) mod divide;
#[cfg(all(feature = "internals", target_arch = "x86_64"))]
pub(crate) mod internals;
mod modulus;
mod portable;
mod power;
pub(super) mod prime;
#[cfg(test)]
mod tests;
mod windows;
#[cfg(target_arch = "x86_64")]
mod x86;

use alloc::vec;
use alloc::vec::Vec;
use core::hint::black_box;
use core::ops::{Deref, DerefMut};

pub(super) use self::modulus::Modulus;
pub(super) use self::power::{Power, lanes_of, powers_together};
use crate::verdict::publish;
use crate::wipe::wipe;

/// An integer of a fixed number of limbs. Wiped on drop.
#[derive(Clone)]
pub(crate) struct Limbs(Vec<u64>);

impl Limbs {
    pub(super) fn zero(len: usize) -> Self {
        Self(vec![0; len])
    }

    /// `value`, cut or extended to `len` limbs.
    pub(super) fn resized(value: &[u64], len: usize) -> Self {
        let mut limbs = Vec::with_capacity(len);
        limbs.extend_from_slice(&value[..value.len().min(len)]);
        limbs.resize(len, 0);
        Self(limbs)
    }

    /// Reads big-endian bytes. The length depends on theirs alone.
    pub(super) fn from_bytes(bytes: &[u8]) -> Self {
        let mut limbs = Self::zero(bytes.len().div_ceil(8).max(1));
        let (top, whole) = bytes.as_rchunks::<8>();
        for (limb, chunk) in limbs.iter_mut().zip(whole.iter().rev()) {
            *limb = u64::from_be_bytes(*chunk);
        }
        for &byte in top {
            limbs[whole.len()] = limbs[whole.len()] << 8 | u64::from(byte);
        }
        limbs
    }

    /// Reads big-endian bytes into as few limbs as hold them, and so reveals that count.
    pub(super) fn trimmed(bytes: &[u8]) -> Self {
        let limbs = Self::from_bytes(bytes);
        Self::resized(&limbs, bit_len(&limbs).div_ceil(64).max(1))
    }
}

impl Deref for Limbs {
    type Target = [u64];

    #[inline]
    fn deref(&self) -> &[u64] {
        &self.0
    }
}

impl DerefMut for Limbs {
    #[inline]
    fn deref_mut(&mut self) -> &mut [u64] {
        &mut self.0
    }
}

impl Drop for Limbs {
    fn drop(&mut self) {
        wipe(&mut self.0);
    }
}

/// All ones if `bit` is 1, and zero if it is 0. Opaque, or the optimiser might make it a branch.
#[inline(always)]
pub(super) fn mask(bit: u64) -> u64 {
    black_box(bit.wrapping_neg())
}

#[inline(always)]
pub(super) fn zero_mask(word: u64) -> u64 {
    mask((!word & word.wrapping_sub(1)) >> 63)
}

/// Makes a verdict on secrets public. Every branch on such a verdict comes through here.
#[inline]
pub(super) fn reveal(mask: u64) -> bool {
    publish(mask) != 0
}

/// Limb `index`, or zero past the end.
#[inline(always)]
fn limb(value: &[u64], index: usize) -> u64 {
    value.get(index).copied().unwrap_or(0)
}

/// The `count` bits from bit `start` up, for a count under 64.
#[inline]
pub(super) fn bits_at(value: &[u64], start: usize, count: usize) -> u64 {
    let pair = u128::from(limb(value, start / 64 + 1)) << 64 | u128::from(limb(value, start / 64));
    (pair >> (start % 64)) as u64 & ((1 << count) - 1)
}

/// The position of the top bit, plus one. Reveals it.
pub(super) fn bit_len(value: &[u64]) -> usize {
    let top = value.iter().rposition(|&limb| !reveal(zero_mask(limb)));
    top.map_or(0, |top| {
        64 * top + publish(64 - value[top].leading_zeros()) as usize
    })
}

/// The position of the lowest set bit, or 0 for zero. Reveals it.
pub(super) fn trailing_zeros(value: &[u64]) -> usize {
    let lowest = (0..64 * value.len()).find(|&bit| reveal(bits_at(value, bit, 1)));
    lowest.unwrap_or(0)
}

/// The low `len` bytes, big-endian, leading zeros kept.
pub(super) fn to_bytes(value: &[u64], len: usize) -> Vec<u8> {
    let mut bytes = vec![0; len];
    let (top, whole) = bytes.as_rchunks_mut::<8>();
    top.copy_from_slice(&limb(value, whole.len()).to_be_bytes()[8 - len % 8..]);
    for (chunk, limb) in whole.iter_mut().rev().zip(value) {
        *chunk = limb.to_be_bytes();
    }
    bytes
}

/// The mask of `a == b`.
pub(super) fn equal(a: &[u64], b: &[u64]) -> u64 {
    zero_mask((0..a.len().max(b.len())).fold(0, |any, i| any | (limb(a, i) ^ limb(b, i))))
}

/// The mask of `a < b`.
pub(super) fn less(a: &[u64], b: &[u64]) -> u64 {
    let limbs = 0..a.len().max(b.len());
    let borrow = limbs.fold(false, |borrow, i| {
        limb(a, i).borrowing_sub(limb(b, i), borrow).1
    });
    mask(borrow.into())
}

/// Whether `low < value < high`, which is revealed.
pub(super) fn is_between(low: u64, value: &[u64], high: &[u64]) -> bool {
    reveal(less(&[low], value) & less(value, high))
}

/// Adds `b & mask` to `a`, and returns the carry.
#[inline]
pub(super) fn add_if(mask: u64, a: &mut [u64], b: &[u64]) -> u64 {
    let mut carry = false;
    for (i, word) in a.iter_mut().enumerate() {
        (*word, carry) = word.carrying_add(limb(b, i) & mask, carry);
    }
    carry.into()
}

/// Takes `b & mask` from `a`, and returns the borrow.
#[inline]
pub(super) fn subtract_if(mask: u64, a: &mut [u64], b: &[u64]) -> u64 {
    let mut borrow = false;
    for (i, word) in a.iter_mut().enumerate() {
        (*word, borrow) = word.borrowing_sub(limb(b, i) & mask, borrow);
    }
    borrow.into()
}

/// `a - b`, for `a >= b`.
pub(super) fn difference(a: &[u64], b: &[u64]) -> Limbs {
    let mut difference = Limbs::resized(a, a.len());
    subtract_if(!0, &mut difference, b);
    difference
}

pub(super) fn product(a: &[u64], b: &[u64]) -> Limbs {
    let mut product = Limbs::zero(a.len() + b.len());
    portable::multiply(&mut product, a, b);
    product
}

pub(super) fn shifted_right(value: &[u64], bits: usize) -> Limbs {
    let mut shifted = Limbs::zero(value.len());
    for (i, word) in shifted.iter_mut().enumerate() {
        let start = 64 * i + bits;
        *word = bits_at(value, start, 32) | bits_at(value, start + 32, 32) << 32;
    }
    shifted
}

/// Doubles `value` and adds the bit `low`. Returns the bit that falls off the top.
fn shift_in(value: &mut [u64], mut low: u64) -> u64 {
    for word in value {
        (*word, low) = (*word << 1 | low, *word >> 63);
    }
    low
}

/// Takes `modulus` from `top:value` unless that is less. Returns the mask of having done so.
fn reduce_once(top: u64, value: &mut [u64], modulus: &[u64]) -> u64 {
    let fits = mask(top) | !less(value, modulus);
    subtract_if(fits, value, modulus);
    fits
}

/// A constant of ours, written in hex.
pub(super) fn from_hex(digits: &str) -> Limbs {
    let mut limbs = Limbs::zero(digits.len().div_ceil(16));
    let digits = digits.chars().rev().filter_map(|digit| digit.to_digit(16));
    for (index, digit) in digits.enumerate() {
        limbs[index / 16] |= u64::from(digit) << (index % 16 * 4);
    }
    limbs
}
