//! MD5 on one message. It is one chain of dependent operations, so all that matters is to keep work
//! off that chain: 4 or 5 operations a step remain.

#[cfg(target_arch = "x86_64")]
use crate::barrier::pin_word;
use crate::hash::constants::{MD5, MD5_ORDER, MD5_ROTATIONS};
#[cfg(not(target_arch = "x86_64"))]
use core::convert::identity as pin_word;

pub(super) fn compress(state: &mut [u32; 4], data: &[u8]) {
    let mut chain = *state;
    for block in data.as_chunks::<64>().0 {
        let (words, mut working) = (block.as_chunks().0, chain);
        crate::unroll!(round in [0, 1, 2, 3] {
            crate::unroll!(step in [0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15] {
                let word = u32::from_le_bytes(words[(MD5_ORDER[round].0 + MD5_ORDER[round].1 * step) % 16]);
                advance(&mut working, round, word.wrapping_add(MD5[16 * round + step]), MD5_ROTATIONS[round][step % 4]);
            });
        });
        for (word, new) in chain.iter_mut().zip(working) {
            *word = pin_word(word.wrapping_add(new));
        }
    }
    *state = chain;
}

/// One step. Each function is written so that `b`, which is the newest, comes in last.
#[inline(always)]
fn advance(working: &mut [u32; 4], round: usize, input: u32, rotation: u32) {
    let [a, b, c, d] = *working;
    let early = a.wrapping_add(input);
    let (early, late) = match round {
        0 => (early, (pin_word(c ^ d) & b) ^ d),
        // The two halves of this selection share no bit, so they can be added apart.
        1 => (early.wrapping_add(!d & c), d & b),
        2 => (early, pin_word(c ^ d) ^ b),
        _ => (early, (!d | b) ^ c),
    };
    *working = [
        d,
        pin_word(early)
            .wrapping_add(late)
            .rotate_left(rotation)
            .wrapping_add(b),
        b,
        c,
    ];
}
