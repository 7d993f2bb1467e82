//! SHA-256 on the SHA extensions. One stream is bound by the latency of `sha256rnds2`.

use core::arch::x86_64::*;

use super::vector::{load, swap_32, words};
use crate::barrier::flush;
use crate::cpu::Shani;
use crate::hash::constants::SHA256;

pub(super) fn compress(_: Shani, state: &mut [u32; 8], data: &[u8]) {
    // SAFETY: the token proves the features.
    unsafe { compress_streams(core::array::from_mut(state), [data], data.len() / 64) }
}

/// The round instruction's latency is twice its interval, so two messages fill it.
pub(super) fn compress_two(_: Shani, states: &mut [[u32; 8]; 2], data: [&[u8]; 2], blocks: usize) {
    // SAFETY: the token proves the features.
    unsafe { compress_streams(states, data, blocks) }
}

/// Compresses `blocks` blocks of each of `N` messages, with their rounds interleaved.
#[target_feature(enable = "sse4.1,sha")]
fn compress_streams<const N: usize>(states: &mut [[u32; 8]; N], data: [&[u8]; N], blocks: usize) {
    let mut streams = [Stream::new(&states[0]); N];
    for i in 1..N {
        streams[i] = Stream::new(&states[i]);
    }
    for block in 0..blocks {
        let mut before = streams;
        // Left to spill this itself, the compiler sends the live state through memory too.
        flush(&mut before);
        let mut schedules = [[_mm_setzero_si128(); 4]; N];
        for (schedule, data) in schedules.iter_mut().zip(data) {
            let block = &data[64 * block..][..64];
            for (quad, vector) in schedule.iter_mut().enumerate() {
                *vector = _mm_shuffle_epi8(load(&block[16 * quad..]), swap_32());
            }
        }
        crate::unroll!(quad in [0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15] {
            for (stream, schedule) in streams.iter_mut().zip(&mut schedules) {
                stream.four_rounds(_mm_add_epi32(schedule[0], load(&SHA256[4 * quad..])));
                advance(schedule);
            }
        });
        for (stream, before) in streams.iter_mut().zip(before) {
            stream.abef = _mm_add_epi32(stream.abef, before.abef);
            stream.cdgh = _mm_add_epi32(stream.cdgh, before.cdgh);
        }
    }
    for (state, stream) in states.iter_mut().zip(streams) {
        stream.store(state);
    }
}

/// The state as the round instruction wants it, named from the highest word down.
#[derive(Clone, Copy)]
struct Stream {
    abef: __m128i,
    cdgh: __m128i,
}

impl Stream {
    #[inline]
    #[target_feature(enable = "sse4.1,sha")]
    fn new(state: &[u32; 8]) -> Self {
        let cdab = _mm_shuffle_epi32::<0b10_11_00_01>(load(state));
        let ghef = _mm_shuffle_epi32::<0b10_11_00_01>(load(&state[4..]));
        Self {
            abef: _mm_unpacklo_epi64(ghef, cdab),
            cdgh: _mm_unpackhi_epi64(ghef, cdab),
        }
    }

    #[inline]
    #[target_feature(enable = "sse4.1,sha")]
    fn store(self, state: &mut [u32; 8]) {
        let cdab = _mm_unpackhi_epi64(self.abef, self.cdgh);
        let ghef = _mm_unpacklo_epi64(self.abef, self.cdgh);
        state[..4].copy_from_slice(&words(_mm_shuffle_epi32::<0b10_11_00_01>(cdab)));
        state[4..].copy_from_slice(&words(_mm_shuffle_epi32::<0b10_11_00_01>(ghef)));
    }

    /// After two rounds the old ABEF is the new CDGH, so the registers just trade roles.
    #[inline]
    #[target_feature(enable = "sse4.1,sha")]
    fn four_rounds(&mut self, words: __m128i) {
        self.cdgh = _mm_sha256rnds2_epu32(self.cdgh, self.abef, words);
        self.abef =
            _mm_sha256rnds2_epu32(self.abef, self.cdgh, _mm_shuffle_epi32::<0b11_10>(words));
    }
}

/// Slides the sixteen-word window on by four. Words past the last round are dead code.
#[inline]
#[target_feature(enable = "sse4.1,sha")]
fn advance(window: &mut [__m128i; 4]) {
    let [back16, back12, back8, back4] = *window;
    let back7 = _mm_alignr_epi8::<4>(back4, back8);
    let partial = _mm_add_epi32(_mm_sha256msg1_epu32(back16, back12), back7);
    *window = [back12, back8, back4, _mm_sha256msg2_epu32(partial, back4)];
}
