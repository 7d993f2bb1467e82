//! The permutation Keccak-f\[1600\], on one state or on several. It has no branch or address that
//! depends on a state.

mod rounds;
#[cfg(target_arch = "x86_64")]
mod x86;

use self::rounds::Lane;
use crate::Backend;
use crate::backend::Ranking;
use crate::simd::each;

pub(super) const RANKING: Ranking = Ranking(&[Backend::Avx512, Backend::Avx2, Backend::Scalar]);

pub(super) const STATE_LEN: usize = 200;
pub(super) const MOST_STATES: usize = 8;
/// In lanes: 0 for a bare permutation, and then those of SHA-3 and SHAKE.
const RATES: [usize; 6] = [0, 9, 13, 17, 18, 21];

/// Its lanes are little-endian.
pub(crate) type State = [u8; STATE_LEN];

pub(super) fn permute(backend: Backend, state: &mut State) {
    absorb(backend, state, 0, &[]);
}

/// Adds each block of `rate` bytes to the state, and permutes it. It permutes at least once.
pub(super) fn absorb(backend: Backend, state: &mut State, rate: usize, blocks: &[u8]) {
    #[cfg(target_arch = "x86_64")]
    if x86::absorb(backend, state, rate, blocks).is_some() {
        return;
    }
    let _ = backend;
    absorb_portably(state, rate, blocks);
}

#[inline(never)]
fn absorb_portably(state: &mut State, rate: usize, blocks: &[u8]) {
    absorb_in(state, rate, blocks, |word| word, |lane| lane);
}

#[inline(always)]
fn absorb_in<L: Lane>(
    state: &mut State,
    rate: usize,
    mut blocks: &[u8],
    to_lane: impl Fn(u64) -> L,
    to_word: impl Fn(L) -> u64,
) {
    let words = state.as_chunks_mut().0;
    let mut lanes = each!(25, |index| to_lane(u64::from_le_bytes(words[index])));
    loop {
        let block;
        (block, blocks) = blocks.split_at(rate);
        // A test for each lane would become masked loads and stores, which are slow on AMD's CPUs.
        crate::unroll!(STEP in [1, 2, 3, 4, 5] {
            if let Some(words) = block.as_chunks().0.get(..RATES[STEP]) {
                for index in RATES[STEP - 1]..RATES[STEP] {
                    lanes[index] = lanes[index].xor(to_lane(u64::from_le_bytes(words[index])));
                }
            }
        });
        rounds::permute(&mut lanes);
        if blocks.is_empty() {
            break;
        }
    }
    for (word, &lane) in words.iter_mut().zip(&lanes) {
        *word = to_word(lane).to_le_bytes();
    }
}

/// How many states [`permute_together`] takes.
pub(super) fn states_of(backend: Backend) -> usize {
    match backend {
        Backend::Avx512 => 8,
        Backend::Avx2 => 4,
        _ => 1,
    }
}

pub(super) fn permute_together(backend: Backend, states: &mut [State; MOST_STATES]) {
    #[cfg(target_arch = "x86_64")]
    if x86::permute_together(backend, states).is_some() {
        return;
    }
    permute(backend, &mut states[0]);
}
