//! SHA-256 on eight messages, and SHA-512 on four.

use super::vector::{U32x8, U64x4, Vector};
use crate::barrier::flush;
use crate::cpu::Avx2;
use crate::hash::x86::constants::{SHA256, SHA512};

/// The constants of FIPS 180-4, section 4.1.
pub(crate) trait Sha2: Vector<Word: 'static> {
    const CONSTANTS: &'static [Self::Word];
    /// Three rotations each, for `a` and for `e`.
    const ROUND_SIGMAS: [[u32; 3]; 2];
    /// Two rotations and a shift each.
    const SCHEDULE_SIGMAS: [[u32; 3]; 2];
}

impl Sha2 for U32x8 {
    const CONSTANTS: &'static [u32] = &SHA256;
    const ROUND_SIGMAS: [[u32; 3]; 2] = [[2, 13, 22], [6, 11, 25]];
    const SCHEDULE_SIGMAS: [[u32; 3]; 2] = [[7, 18, 3], [17, 19, 10]];
}

impl Sha2 for U64x4 {
    const CONSTANTS: &'static [u64] = &SHA512;
    const ROUND_SIGMAS: [[u32; 3]; 2] = [[28, 34, 39], [14, 18, 41]];
    const SCHEDULE_SIGMAS: [[u32; 3]; 2] = [[1, 8, 7], [19, 61, 6]];
}

pub(crate) fn compress<V: Sha2>(
    cpu: Avx2,
    states: &mut [[V::Word; 8]],
    data: &[&[u8]],
    blocks: usize,
) {
    // SAFETY: the token proves the feature.
    unsafe { compress_blocks::<V>(cpu, &mut states[..V::LANES], &data[..V::LANES], blocks) }
}

#[target_feature(enable = "avx2")]
fn compress_blocks<V: Sha2>(cpu: Avx2, states: &mut [[V::Word; 8]], data: &[&[u8]], blocks: usize) {
    let mut state = V::gather(cpu, states);
    let (first, later) = V::CONSTANTS.split_at(16);
    for block in 0..blocks {
        let mut window = V::block(cpu, data, block);
        let mut working = state;
        let mut b_xor_c = state[1] ^ state[2];
        crate::unroll!(step in [0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15] {
            flush(&mut window);
            window[step] = window[step].swap_bytes();
            advance(&mut working, &mut b_xor_c, window[step] + V::splat(cpu, first[step]));
        });
        for constants in later.as_chunks::<16>().0 {
            crate::unroll!(step in [0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15] {
                flush(&mut window);
                window[step] = scheduled(&window, step);
                advance(&mut working, &mut b_xor_c, window[step] + V::splat(cpu, constants[step]));
            });
        }
        for (word, new) in state.iter_mut().zip(working) {
            *word = *word + new;
        }
    }
    V::scatter(state, states);
}

#[inline(always)]
fn scheduled<V: Sha2>(window: &[V; 16], step: usize) -> V {
    let back = |distance: usize| window[(step + 16 - distance) % 16];
    let [[r0, r1, s0], [r2, r3, s1]] = V::SCHEDULE_SIGMAS;
    let sigma0 = rotate_right(back(15), r0) ^ rotate_right(back(15), r1) ^ back(15).shift_right(s0);
    let sigma1 = rotate_right(back(2), r2) ^ rotate_right(back(2), r3) ^ back(2).shift_right(s1);
    back(16) + back(7) + sigma0 + sigma1
}

/// One round. Its `a ^ b` is the next one's `b ^ c`.
#[inline(always)]
fn advance<V: Sha2>(working: &mut [V; 8], b_xor_c: &mut V, input: V) {
    let [a, b, c, d, e, f, g, h] = *working;
    let a_xor_b = (a ^ b).pin();
    let majority = (a_xor_b & core::mem::replace(b_xor_c, a_xor_b)) ^ b;
    let sum =
        (((h + input).pin() + (((f ^ g) & e) ^ g)).pin() + sigma(e, V::ROUND_SIGMAS[1])).pin();
    *working = [
        (sum + majority).pin() + sigma(a, V::ROUND_SIGMAS[0]),
        a,
        b,
        c,
        d + sum,
        e,
        f,
        g,
    ];
}

#[inline(always)]
fn sigma<V: Sha2>(word: V, [first, second, third]: [u32; 3]) -> V {
    rotate_right(word, first) ^ rotate_right(word, second) ^ rotate_right(word, third)
}

#[inline(always)]
fn rotate_right<V: Sha2>(word: V, bits: u32) -> V {
    word.rotate_left(V::BITS - bits)
}
