//! SHA-1 on eight messages.

use super::vector::{U32x8, Vector};
use crate::barrier::flush;
use crate::cpu::Avx2;
use crate::hash::x86::constants::SHA1;

pub(crate) fn compress(cpu: Avx2, states: &mut [[u32; 8]; 8], data: [&[u8]; 8], blocks: usize) {
    // SAFETY: the token proves the feature.
    unsafe { compress_blocks(cpu, states, &data, blocks) }
}

#[target_feature(enable = "avx2")]
fn compress_blocks(cpu: Avx2, states: &mut [[u32; 8]; 8], data: &[&[u8]; 8], blocks: usize) {
    let mut state = U32x8::gather(cpu, states);
    for block in 0..blocks {
        let mut window = U32x8::block(cpu, data, block);
        for word in &mut window {
            *word = word.swap_bytes();
        }
        flush(&mut state);
        let mut working = [state[0], state[1], state[2], state[3], state[4]];
        crate::unroll!(stage in [0, 1, 2, 3] {
            let constant = U32x8::splat(cpu, SHA1[stage]).pin();
            crate::unroll!(step in [0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15, 16, 17, 18, 19] {
                let word = scheduled(&mut window, 20 * stage + step);
                advance(&mut working, stage, word + constant);
            });
        });
        for (word, new) in state.iter_mut().zip(working) {
            *word = *word + new;
        }
    }
    U32x8::scatter(state, states);
}

#[inline(always)]
fn scheduled(window: &mut [U32x8; 16], round: usize) -> U32x8 {
    flush(window);
    if round >= 16 {
        let back = |distance: usize| window[(round - distance) % 16];
        window[round % 16] = (back(16) ^ back(14) ^ back(8) ^ back(3)).rotate_left(1);
    }
    window[round % 16]
}

#[inline(always)]
fn advance(working: &mut [U32x8; 5], stage: usize, input: U32x8) {
    let [a, b, c, d, e] = *working;
    let mixed = match stage {
        0 => ((c ^ d) & b) ^ d,
        2 => ((c | d) & b) | (c & d),
        _ => c ^ d ^ b,
    };
    let early = ((e + input).pin() + mixed).pin();
    *working = [early + a.rotate_left(5), a, b.rotate_left(30), c, d];
}
