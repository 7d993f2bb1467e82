//! SHA-1 on many messages.

use super::vector::Vector;
use crate::barrier::flush;
use crate::hash::constants::SHA1;
use crate::simd::Vector as Register;

#[inline(always)]
pub(super) fn compress<R: Register>(
    cpu: R::Cpu,
    states: &mut [[u32; 8]],
    data: &[&[u8]],
    blocks: usize,
) {
    let mut state = Vector::<R, u32>::gather(cpu, states);
    for block in 0..blocks {
        let mut window = Vector::block(cpu, data, block);
        for word in &mut window {
            *word = word.swap_bytes(cpu);
        }
        flush(&mut state);
        let mut working = [state[0], state[1], state[2], state[3], state[4]];
        crate::unroll!(stage in [0, 1, 2, 3] {
            let constant = Vector::splat(cpu, SHA1[stage]).pin();
            crate::unroll!(step in [0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15, 16, 17, 18, 19] {
                let word = scheduled(&mut window, 20 * stage + step);
                advance(&mut working, stage, word + constant);
            });
        });
        for (word, new) in state.iter_mut().zip(working) {
            *word = *word + new;
        }
    }
    Vector::scatter(state, states);
}

#[inline(always)]
fn scheduled<R: Register>(window: &mut [Vector<R, u32>; 16], round: usize) -> Vector<R, u32> {
    Vector::spill(window);
    if round >= 16 {
        let back = |distance: usize| window[(round - distance) % 16];
        window[round % 16] = (back(16) ^ back(14) ^ back(8) ^ back(3)).rotate_left(1);
    }
    window[round % 16]
}

#[inline(always)]
fn advance<R: Register>(working: &mut [Vector<R, u32>; 5], stage: usize, input: Vector<R, u32>) {
    let [a, b, c, d, e] = *working;
    let mixed = match stage {
        0 => ((c ^ d) & b) ^ d,
        2 => ((c | d) & b) | (c & d),
        _ => c ^ d ^ b,
    };
    let early = ((e + input).pin() + mixed).pin();
    *working = [early + a.rotate_left(5), a, b.rotate_left(30), c, d];
}
