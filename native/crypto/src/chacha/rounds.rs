//! The ChaCha20 block function (RFC 8439, section 2.3), over any kind of word.

use crate::simd::each;

pub(super) const BLOCK: usize = 64;
pub(super) const DOUBLE_ROUNDS: usize = 10;
/// The place of the block counter in a state.
pub(super) const COUNTER: usize = 12;

pub(super) type State = [u32; 16];

/// A 32-bit word, or several.
pub(super) trait Word: Copy {
    fn add(self, other: Self) -> Self;
    fn xor_rotate(self, other: Self, bits: u32) -> Self;
}

impl Word for u32 {
    #[inline(always)]
    fn add(self, other: Self) -> Self {
        self.wrapping_add(other)
    }

    #[inline(always)]
    fn xor_rotate(self, other: Self, bits: u32) -> Self {
        (self ^ other).rotate_left(bits)
    }
}

/// `tail` is the counter and then the nonce.
#[inline(always)]
pub(super) fn initial(key: &[u8; 32], tail: &[u8; 16]) -> State {
    let rows = [
        b"expand 32-byte k",
        &key.as_chunks().0[0],
        &key.as_chunks().0[1],
        tail,
    ];
    each!(16, |index| u32::from_le_bytes(
        rows[index / 4].as_chunks().0[index % 4]
    ))
}

/// A quarter round on each list of places, in step with each other.
#[inline(always)]
pub(super) fn quarter_rounds<W: Word>(words: &mut [W], places: &[[usize; 4]]) {
    crate::unroll!(STEP in [0, 1, 2, 3] {
        for &[a, b, c, d] in places {
            let [sum, term, mixed] = if STEP.is_multiple_of(2) { [a, b, d] } else { [c, d, b] };
            words[sum] = words[sum].add(words[term]);
            words[mixed] = words[mixed].xor_rotate(words[sum], [16, 12, 8, 7][STEP]);
        }
    });
}

/// Two quarter rounds at a time leave a register free where there are only sixteen.
#[inline(always)]
pub(super) fn double_round<W: Word>(words: &mut [W; 16]) {
    quarter_rounds(words, &[[0, 4, 8, 12], [1, 5, 9, 13]]);
    quarter_rounds(words, &[[2, 6, 10, 14], [3, 7, 11, 15]]);
    quarter_rounds(words, &[[0, 5, 10, 15], [1, 6, 11, 12]]);
    quarter_rounds(words, &[[2, 7, 8, 13], [3, 4, 9, 14]]);
}

#[inline(never)]
pub(super) fn permuted(state: &State) -> State {
    let mut words = *state;
    for _ in 0..DOUBLE_ROUNDS {
        double_round(&mut words);
    }
    words
}

/// The start of the keystream block of `state`, given its permuted words.
#[inline(always)]
pub(super) fn output<const N: usize>(state: &State, permuted: &State) -> [u8; N] {
    let mut bytes = [0; N];
    for (index, word) in bytes.as_chunks_mut().0.iter_mut().enumerate() {
        *word = state[index].wrapping_add(permuted[index]).to_le_bytes();
    }
    bytes
}

/// HChaCha20: a key made from the key and the 16 bytes of nonce in `state`.
pub(super) fn derived_key(state: &State) -> [u8; 32] {
    let mut words = permuted(state);
    words.copy_within(12.., 4);
    output(&[0; 16], &words)
}
