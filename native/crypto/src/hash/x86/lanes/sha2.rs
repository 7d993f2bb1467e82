//! SHA-256 and SHA-512 on many messages.

use super::vector::{Vector, Word};
use crate::hash::constants::{SHA256, SHA512};
use crate::simd::Vector as Register;

/// The constants of FIPS 180-4, section 4.1.
pub(super) trait Sha2: Word {
    const CONSTANTS: &'static [Self];
    /// Three rotations each, for `a` and for `e`.
    const ROUND_SIGMAS: [[u32; 3]; 2];
    /// Two rotations and a shift each.
    const SCHEDULE_SIGMAS: [[u32; 3]; 2];
}

impl Sha2 for u32 {
    const CONSTANTS: &'static [u32] = &SHA256;
    const ROUND_SIGMAS: [[u32; 3]; 2] = [[2, 13, 22], [6, 11, 25]];
    const SCHEDULE_SIGMAS: [[u32; 3]; 2] = [[7, 18, 3], [17, 19, 10]];
}

impl Sha2 for u64 {
    const CONSTANTS: &'static [u64] = &SHA512;
    const ROUND_SIGMAS: [[u32; 3]; 2] = [[28, 34, 39], [14, 18, 41]];
    const SCHEDULE_SIGMAS: [[u32; 3]; 2] = [[1, 8, 7], [19, 61, 6]];
}

#[inline(always)]
pub(super) fn compress<R: Register, W: Sha2>(
    cpu: R::Cpu,
    states: &mut [[W; 8]],
    data: &[&[u8]],
    blocks: usize,
) {
    let mut state = Vector::<R, W>::gather(cpu, states);
    let (first, later) = W::CONSTANTS.split_at(16);
    for block in 0..blocks {
        let mut window = Vector::block(cpu, data, block);
        let mut working = state;
        let mut b_xor_c = state[1] ^ state[2];
        crate::unroll!(step in [0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15] {
            Vector::spill(&mut window);
            window[step] = window[step].swap_bytes(cpu);
            advance(&mut working, &mut b_xor_c, window[step] + Vector::splat(cpu, first[step]));
        });
        for constants in later.as_chunks::<16>().0 {
            crate::unroll!(step in [0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15] {
                Vector::spill(&mut window);
                window[step] = scheduled(&window, step);
                advance(&mut working, &mut b_xor_c, window[step] + Vector::splat(cpu, constants[step]));
            });
        }
        for (word, new) in state.iter_mut().zip(working) {
            *word = *word + new;
        }
    }
    Vector::scatter(state, states);
}

#[inline(always)]
fn scheduled<R: Register, W: Sha2>(window: &[Vector<R, W>; 16], step: usize) -> Vector<R, W> {
    let back = |distance: usize| window[(step + 16 - distance) % 16];
    let [[r0, r1, s0], [r2, r3, s1]] = W::SCHEDULE_SIGMAS;
    let sigma0 = back(15).rotate_right(r0) ^ back(15).rotate_right(r1) ^ back(15).shift_right(s0);
    let sigma1 = back(2).rotate_right(r2) ^ back(2).rotate_right(r3) ^ back(2).shift_right(s1);
    back(16) + back(7) + sigma0 + sigma1
}

/// One round. Its `a ^ b` is the next one's `b ^ c`.
#[inline(always)]
fn advance<R: Register, W: Sha2>(
    working: &mut [Vector<R, W>; 8],
    b_xor_c: &mut Vector<R, W>,
    input: Vector<R, W>,
) {
    let [a, b, c, d, e, f, g, h] = *working;
    let majority = if R::ROOMY {
        ((b | c) & a) | (b & c)
    } else {
        let a_xor_b = (a ^ b).pin();
        (a_xor_b & core::mem::replace(b_xor_c, a_xor_b)) ^ b
    };
    let sum =
        (((h + input).pin() + (((f ^ g) & e) ^ g)).pin() + sigma(e, W::ROUND_SIGMAS[1])).pin();
    *working = [
        (sum + majority).pin() + sigma(a, W::ROUND_SIGMAS[0]),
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
fn sigma<R: Register, W: Sha2>(
    word: Vector<R, W>,
    [first, second, third]: [u32; 3],
) -> Vector<R, W> {
    word.rotate_right(first) ^ word.rotate_right(second) ^ word.rotate_right(third)
}
