//! MD5 on sixteen messages. A step is a chain of about six operations, so two vectors run side by
//! side to fill the units.

use super::vector::{U32x8, Vector};
use crate::barrier::{flush, reloaded};
use crate::cpu::Avx2;
use crate::hash::x86::constants::{MD5, MD5_ORDER, MD5_ROTATIONS};

pub(crate) fn compress(cpu: Avx2, states: &mut [[u32; 8]; 16], data: [&[u8]; 16], blocks: usize) {
    // SAFETY: the token proves the feature.
    unsafe { compress_blocks(cpu, states, &data, blocks) }
}

#[target_feature(enable = "avx2")]
fn compress_blocks(cpu: Avx2, states: &mut [[u32; 8]; 16], data: &[&[u8]; 16], blocks: usize) {
    let mut halves = [
        U32x8::gather(cpu, &states[..8]),
        U32x8::gather(cpu, &states[8..]),
    ];
    for block in 0..blocks {
        let mut words = [
            U32x8::block(cpu, &data[..8], block),
            U32x8::block(cpu, &data[8..], block),
        ];
        flush(&mut words);
        flush(&mut halves);
        let [[a, b, c, d, ..], [e, f, g, h, ..]] = halves;
        let (mut working, constants) = ([[a, b, c, d], [e, f, g, h]], reloaded(&MD5));
        crate::unroll!(round in [0, 1, 2, 3] {
            crate::unroll!(step in [0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15] {
                let constant = U32x8::splat(cpu, constants[16 * round + step]);
                let word = (MD5_ORDER[round].0 + MD5_ORDER[round].1 * step) % 16;
                for (half, words) in working.iter_mut().zip(&words) {
                    advance(cpu, half, round, constant + words[word], MD5_ROTATIONS[round][step % 4]);
                }
            });
        });
        for (half, working) in halves.iter_mut().zip(working) {
            for (word, new) in half.iter_mut().zip(working) {
                *word = *word + new;
            }
        }
    }
    U32x8::scatter(halves[0], &mut states[..8]);
    U32x8::scatter(halves[1], &mut states[8..]);
}

/// One step. Each function is written so that `b`, which is the newest, comes in last.
#[inline(always)]
fn advance(cpu: Avx2, working: &mut [U32x8; 4], round: usize, input: U32x8, rotation: u32) {
    let [a, b, c, d] = *working;
    let early = a + input;
    let sum = match round {
        0 => early.pin() + (((c ^ d).pin() & b) ^ d),
        1 => (early + d.and_not(c)).pin() + (d & b),
        2 => early.pin() + ((c ^ d).pin() ^ b),
        _ => early.pin() + (((d ^ U32x8::splat(cpu, !0)).pin() | b) ^ c),
    };
    *working = [d, sum.rotate_left(rotation) + b, b, c];
}
