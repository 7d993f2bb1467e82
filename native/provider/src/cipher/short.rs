//! Pieces of at most a block. A call of `memcpy` would cost as much as their cipher does.

use std::ops::{Deref, DerefMut};

use super::MAX_BLOCK;

/// Copies `from` to the start of `to`, by two moves that may overlap.
#[inline(always)]
pub(super) fn copy(to: &mut [u8], from: &[u8]) {
    let to = &mut to[..from.len()];
    // Through integers, or the compiler merges the moves back into that call.
    macro_rules! by {
        ($word:ty) => {
            if let (Some(&start), Some(&end)) = (from.first_chunk(), from.last_chunk()) {
                let [start, end] = [start, end].map(<$word>::from_ne_bytes);
                // SAFETY: `to` is as long as `from`, which has at least a word.
                return unsafe {
                    let last = to.len() - size_of::<$word>();
                    to.as_mut_ptr()
                        .add(last)
                        .cast::<$word>()
                        .write_unaligned(end);
                    to.as_mut_ptr().cast::<$word>().write_unaligned(start);
                };
            }
        };
    }
    if from.len() > 2 * MAX_BLOCK {
        return to.copy_from_slice(from);
    }
    by!(u128);
    by!(u64);
    by!(u32);
    by!(u16);
    by!(u8);
}

/// At most a block, as a little-endian number.
#[inline(always)]
pub(super) fn number(bytes: &[u8]) -> u128 {
    macro_rules! by {
        ($word:ty => $both:ty) => {
            if let (Some(&start), Some(&end)) = (bytes.first_chunk(), bytes.last_chunk()) {
                let [start, end] =
                    [start, end].map(|word| <$both>::from(<$word>::from_le_bytes(word)));
                return (start | end << (8 * (bytes.len() - size_of::<$word>()))).into();
            }
        };
    }
    by!(u64 => u128);
    by!(u32 => u64);
    by!(u16 => u32);
    bytes.first().map_or(0, |&byte| byte.into())
}

/// The bytes of a little-endian number, made so that one store writes them. The cipher's load of a block
/// that was stored in pieces would wait for all earlier work to end.
#[inline(always)]
pub(super) fn block(number: u128) -> [u8; MAX_BLOCK] {
    #[cfg(target_arch = "x86_64")]
    // SAFETY: SSE2 is part of x86-64, and the assembly is only a comment.
    unsafe {
        let mut block = std::arch::x86_64::_mm_set_epi64x((number >> 64) as i64, number as i64);
        std::arch::asm!("/* {} */", inout(xmm_reg) block, options(pure, nomem, nostack, preserves_flags));
        std::mem::transmute::<std::arch::x86_64::__m128i, [u8; MAX_BLOCK]>(block)
    }
    #[cfg(not(target_arch = "x86_64"))]
    number.to_le_bytes()
}

/// A block that is wiped on drop, by one store where `Zeroizing` has sixteen.
#[derive(Clone)]
pub(super) struct Secret(pub(super) [u8; MAX_BLOCK]);

impl Secret {
    pub(super) const ZERO: Self = Self([0; MAX_BLOCK]);
}

impl Deref for Secret {
    type Target = [u8; MAX_BLOCK];

    #[inline(always)]
    fn deref(&self) -> &Self::Target {
        &self.0
    }
}

impl DerefMut for Secret {
    #[inline(always)]
    fn deref_mut(&mut self) -> &mut Self::Target {
        &mut self.0
    }
}

impl Drop for Secret {
    #[inline(always)]
    fn drop(&mut self) {
        self.0 = [0; MAX_BLOCK];
        zeroize::optimization_barrier(&self.0);
    }
}

/// Whether two secrets of one length are equal, in constant time.
#[inline(always)]
pub(crate) fn are_equal(left: &[u8], right: &[u8]) -> bool {
    let ((left_words, left_rest), (right_words, right_rest)) =
        (left.as_chunks(), right.as_chunks());
    let words = left_words.iter().zip(right_words);
    let words = words.map(|(&left, &right)| u64::from_ne_bytes(left) ^ u64::from_ne_bytes(right));
    let rest = left_rest
        .iter()
        .zip(right_rest)
        .map(|(left, right)| u64::from(left ^ right));
    // Behind a barrier, so that the compiler can't stop at the first difference.
    std::hint::black_box(words.chain(rest).fold(0, |bits, more| bits | more)) == 0
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_length_is_copied_whole_and_every_byte_is_compared() {
        let from: Vec<u8> = (1..=40).collect();
        for len in 0..=40 {
            let mut to = [0; 41];
            copy(&mut to, &from[..len]);
            assert_eq!((&to[..len], to[len]), (&from[..len], 0));
            if len <= MAX_BLOCK {
                assert_eq!(number(&from[..len]).to_le_bytes(), to[..MAX_BLOCK]);
            }
            assert!(are_equal(&to[..len], &from[..len]));
            for at in 0..len {
                let mut changed = to;
                changed[at] ^= 0x80;
                assert!(!are_equal(&changed[..len], &from[..len]));
            }
        }
    }
}
