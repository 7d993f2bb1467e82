//! SHA-256's and SHA-512's compression, with the schedules of one block or of several at a time.

use std::array::from_fn;

use super::flush;
use super::lanes::Lanes;
use super::rotate::{Rol, Rotate};
use super::word::Word;
use crate::x86::unroll;

/// SHA-512's, which is the greater.
const MOST_ROUNDS: usize = 80;

/// For each round, a word from each of `N` blocks, plus the round's constant.
#[repr(C, align(32))]
pub(super) struct Schedules<W, const N: usize>([[W; N]; MOST_ROUNDS]);

/// `scheduled` is the round's word plus its constant.
#[inline(always)]
fn round<W: Word, R: Rotate>(working: &mut [W; 8], scheduled: W) {
    let [a, b, c, d, e, f, g, h] = *working;
    let chosen = h.plus(scheduled).settled().plus(g ^ (e & (f ^ g)));
    let sum = chosen.settled().plus(e.big_sigma1::<R>()).settled();
    let new = sum.plus(b ^ ((a ^ b) & (b ^ c))).settled();
    *working = [new.plus(a.big_sigma0::<R>()), a, b, c, d.plus(sum), e, f, g];
}

/// The word that follows those that `back` counts back through.
#[inline(always)]
fn next_word<W: Word, R: Rotate>(back: impl Fn(usize) -> W) -> W {
    let older = back(16).plus(back(15).sigma0::<R>()).plus(back(7));
    older.plus(back(2).sigma1::<R>())
}

#[inline(always)]
fn accumulate<W: Word>(state: &mut [W; 8], working: [W; 8]) {
    *state = from_fn(|index| state[index].plus(working[index]));
}

/// Each round schedules its own word, as in OpenSSL 1.0.0.
#[inline(never)]
pub(super) fn one_at_a_time<W: Word, R: Rotate>(state: &mut [W; 8], data: &[u8]) {
    let mut words = [W::default(); 16];
    for block in data.chunks_exact(W::BLOCK_LEN) {
        let mut working = *state;
        unroll!(step in 0..16 {
            words[step] = W::read(block, step);
            round::<W, R>(&mut working, words[step].plus(W::CONSTANTS[step]));
            flush(&mut words);
        });
        for constants in W::CONSTANTS[16..].as_chunks::<16>().0 {
            unroll!(step in 0..16 {
                words[step] = next_word::<W, R>(|count| words[(step + 16 - count) % 16]);
                round::<W, R>(&mut working, words[step].plus(constants[step]));
                flush(&mut words);
            });
        }
        accumulate(state, working);
    }
}

impl<W: Word> Schedules<W, 1> {
    pub(super) fn of_block(block: &[u8]) -> Self {
        let mut words = Vec::from_iter((0..16).map(|index| W::read(block, index)));
        while words.len() < MOST_ROUNDS {
            words.push(next_word::<W, Rol>(|count| words[words.len() - count]));
        }
        let constant = |round| W::CONSTANTS.get(round).copied().unwrap_or_default();
        Self(from_fn(|round| [words[round].plus(constant(round))]))
    }
}

impl<W: Word, const N: usize> Schedules<W, N> {
    /// Schedules `N` blocks, one a lane.
    ///
    /// # Safety
    /// As for [`Lanes`].
    #[inline(always)]
    unsafe fn fill(&mut self, blocks: &[u8])
    where
        [W; N]: Lanes,
    {
        let blocks = &blocks[..N * W::BLOCK_LEN];
        let mut window = [[W::default(); N]; 16];
        let constants = W::CONSTANTS.as_chunks::<16>().0;
        let (first, later) = self.0.split_at_mut(16);
        // SAFETY: the caller's promise.
        unsafe {
            for (step, words) in window.iter_mut().enumerate() {
                for (lane, word) in words.iter_mut().enumerate() {
                    *word = W::read(blocks, 16 * lane + step);
                }
                first[step] = words.plus([constants[0][step]; N]);
            }
            for (span, constants) in later
                .as_chunks_mut::<16>()
                .0
                .iter_mut()
                .zip(&constants[1..])
            {
                unroll!(step in 0..16 {
                    let back = |count: usize| window[(step + 16 - count) % 16];
                    let older = back(16).plus(back(15).sigma(W::SIGMAS[0])).plus(back(7));
                    window[step] = older.plus(back(2).sigma(W::SIGMAS[1]));
                    span[step] = window[step].plus([constants[step]; N]);
                });
            }
        }
    }

    /// Compresses the blocks, one after another.
    #[inline(never)]
    pub(super) fn rounds<R: Rotate>(&self, state: &mut [W; 8]) {
        for lane in 0..N {
            let mut working = *state;
            for span in self.0[..W::CONSTANTS.len()].as_chunks::<16>().0 {
                unroll!(step in 0..16 {
                    round::<W, R>(&mut working, span[step][lane]);
                });
            }
            accumulate(state, working);
        }
    }
}

/// Part V's method: the vector units schedule `N` blocks of one message, and then the rounds run.
///
/// # Safety
/// As for [`Lanes`].
#[inline(always)]
unsafe fn several_at_a_time<W: Word, R: Rotate, const N: usize>(state: &mut [W; 8], data: &[u8])
where
    [W; N]: Lanes,
{
    let groups = data.chunks_exact(N * W::BLOCK_LEN);
    let rest = groups.remainder();
    if groups.len() > 0 {
        let mut schedules = Schedules([[W::default(); N]; MOST_ROUNDS]);
        for group in groups {
            // SAFETY: the caller's promise.
            unsafe { schedules.fill(group) };
            schedules.rounds::<R>(state);
        }
    }
    one_at_a_time::<W, R>(state, rest);
}

#[target_feature(enable = "avx")]
pub(super) fn in_128_bits<R: Rotate>(state: &mut [u32; 8], data: &[u8]) {
    // SAFETY: the function has the feature.
    unsafe { several_at_a_time::<u32, R, 4>(state, data) };
}

#[target_feature(enable = "avx2")]
pub(super) fn in_256_bits<W: Word, R: Rotate, const N: usize>(state: &mut [W; 8], data: &[u8])
where
    [W; N]: Lanes,
{
    // SAFETY: the function has the feature.
    unsafe { several_at_a_time::<W, R, N>(state, data) };
}
