//! MD5 on many messages. A step is a chain of four to six operations, so two vectors run side by
//! side to fill the units.

use super::vector::Vector;
use crate::barrier::{flush, reloaded};
use crate::hash::constants::{MD5, MD5_ORDER, MD5_ROTATIONS};
use crate::simd::Vector as Register;

#[inline(always)]
pub(super) fn compress<R: Register>(
    cpu: R::Cpu,
    states: &mut [[u32; 8]],
    data: &[&[u8]],
    blocks: usize,
) {
    let lanes = Vector::<R, u32>::LANES;
    let mut halves = [
        Vector::<R, u32>::gather(cpu, &states[..lanes]),
        Vector::gather(cpu, &states[lanes..]),
    ];
    for block in 0..blocks {
        let mut words = [
            Vector::block(cpu, &data[..lanes], block),
            Vector::block(cpu, &data[lanes..], block),
        ];
        flush(&mut words);
        flush(&mut halves);
        let [[a, b, c, d, ..], [e, f, g, h, ..]] = halves;
        let (mut working, constants) = ([[a, b, c, d], [e, f, g, h]], reloaded(&MD5));
        crate::unroll!(round in [0, 1, 2, 3] {
            crate::unroll!(step in [0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15] {
                let constant = Vector::splat(cpu, constants[16 * round + step]);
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
    Vector::scatter(halves[0], &mut states[..lanes]);
    Vector::scatter(halves[1], &mut states[lanes..]);
}

/// One step. Each function is written so that `b`, which is the newest, comes in last.
#[inline(always)]
fn advance<R: Register>(
    cpu: R::Cpu,
    working: &mut [Vector<R, u32>; 4],
    round: usize,
    input: Vector<R, u32>,
    rotation: u32,
) {
    let [a, b, c, d] = *working;
    let early = a + input;
    let sum = match round {
        0 => early.pin() + (((c ^ d).pin_step() & b) ^ d),
        1 if R::ROOMY => early.pin() + (((b ^ c) & d) ^ c),
        1 => (early + d.and_not(c)).pin() + (d & b),
        2 => early.pin() + ((c ^ d).pin_step() ^ b),
        _ => early.pin() + (((d ^ Vector::splat(cpu, !0)).pin_step() | b) ^ c),
    };
    *working = [d, sum.rotate_left(rotation) + b, b, c];
}
