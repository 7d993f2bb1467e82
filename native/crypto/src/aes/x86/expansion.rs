//! The key expansion of FIPS 197, section 5.2, four words at a time and wholly in registers.

use super::aesni::Xmm;
use super::lanes::Lanes;
use crate::cpu::Aesni;
use crate::unroll;

const ROUND_CONSTANTS: [u32; 10] = [1, 2, 4, 8, 0x10, 0x20, 0x40, 0x80, 0x1b, 0x36];

/// Byte shuffles that pick one word of a block, as it is or after RotWord.
const LAST_WORD: u32 = 0x0f0e_0d0c;
const LAST_WORD_ROTATED: u32 = 0x0c0f_0e0d;
const SECOND_WORD_ROTATED: u32 = 0x0407_0605;

#[inline(always)]
fn in_every_word(cpu: Aesni, word: u32) -> Xmm {
    Xmm::new(cpu, u128::from(word) * (u128::MAX / u128::from(u32::MAX)))
}

/// Each word XOR all those before it.
#[inline(always)]
fn running_xor(words: Xmm) -> Xmm {
    let pairs = words ^ words.shift_bytes_up::<4>();
    (pairs ^ pairs.shift_bytes_up::<8>()).pin()
}

/// SubWord of one word of `source`, XOR `constant`, in every word. With four equal columns ShiftRows
/// changes nothing, so the last round does just that.
#[inline(always)]
fn substitute(cpu: Aesni, source: Xmm, pick: u32, constant: u32) -> Xmm {
    let columns = source.shuffle(in_every_word(cpu, pick));
    columns.encrypt_last_round(in_every_word(cpu, constant))
}

/// A run of round keys, each the running XOR of the one before with one word added to all four.
///
/// A step waits only for the last word of the step before, so that word is made apart, by the round
/// instruction alone. Four running XORs change nothing, and a word added in the meantime cancels out of
/// the last, so it is the added word XOR the last word of four steps before.
struct Run {
    words: Xmm,
    /// What each of the next four steps adds to, in every word, by its number modulo four.
    earlier: [Xmm; 4],
}

impl Run {
    #[inline(always)]
    fn new(cpu: Aesni, words: Xmm) -> Self {
        let last = in_every_word(cpu, LAST_WORD);
        let earlier = [
            running_xor(words).shuffle(last),
            (words ^ words.shift_bytes_up::<8>()).shuffle(last),
            (words ^ words.shift_bytes_up::<4>()).shuffle(last),
            words.shuffle(last),
        ];
        Self { words, earlier }
    }

    /// Adds SubWord of `source`, whose words are equal, XOR `constant`. Returns the new last word, in
    /// every word.
    #[inline(always)]
    fn step(&mut self, cpu: Aesni, number: usize, source: Xmm, constant: u32) -> Xmm {
        let (earlier, constant) = (self.earlier[number % 4], in_every_word(cpu, constant));
        let last = match number {
            // `earlier` isn't ready yet.
            0 => source.encrypt_last_round(constant) ^ earlier,
            _ => source.encrypt_last_round(earlier ^ constant),
        };
        self.words = running_xor(self.words) ^ (earlier ^ last).pin();
        self.earlier[number % 4] = last;
        last
    }
}

/// Each gives `put` its round keys, and their numbers.
#[allow(unused_assignments, reason = "the last step of an unrolled loop")]
#[inline(always)]
pub(super) fn expand_128(cpu: Aesni, key: &[u8; 16], mut put: impl FnMut(usize, Xmm)) {
    let mut run = Run::new(cpu, Xmm::read(cpu, key));
    let (mut last, rotation) = (run.words, in_every_word(cpu, LAST_WORD_ROTATED));
    put(0, run.words);
    unroll!(STEP in [0, 1, 2, 3, 4, 5, 6, 7, 8, 9] {
        last = run.step(cpu, STEP, last.shuffle(rotation), ROUND_CONSTANTS[STEP]);
        put(STEP + 1, run.words);
    });
}

/// As [`expand_128`], with a longer chain but fewer instructions. It is the faster where each key also
/// goes through InvMixColumns.
#[inline(always)]
pub(super) fn expand_128_plainly(cpu: Aesni, key: &[u8; 16], mut put: impl FnMut(usize, Xmm)) {
    let mut words = Xmm::read(cpu, key);
    put(0, words);
    unroll!(STEP in [0, 1, 2, 3, 4, 5, 6, 7, 8, 9] {
        words = running_xor(words) ^ substitute(cpu, words, LAST_WORD_ROTATED, ROUND_CONSTANTS[STEP]);
        put(STEP + 1, words);
    });
}

/// Two steps of six words make three round keys. Each is stored whole, since a load can't take its
/// bytes from two stores without waiting for both to land.
#[inline(always)]
pub(super) fn expand_192(cpu: Aesni, key: &[u8; 24], mut put: impl FnMut(usize, Xmm)) {
    let mut four = Xmm::read(cpu, key);
    let mut two = Xmm::read(cpu, &key[8..]).swap_halves();
    put(0, four);
    unroll!(STEP in [0, 1, 2, 3, 4, 5, 6, 7] {
        let before = two;
        let (sums, added) = (running_xor(four), substitute(cpu, two, SECOND_WORD_ROTATED, ROUND_CONSTANTS[STEP]));
        four = sums ^ added;
        two = (two ^ two.shift_bytes_up::<4>() ^ sums.shuffle(in_every_word(cpu, LAST_WORD))).pin() ^ added;
        let first = STEP / 2 * 3;
        if STEP.is_multiple_of(2) {
            put(first + 1, before.low_halves(four));
            put(first + 2, four.swap_halves().low_halves(two));
        } else {
            put(first + 3, four);
        }
    });
}

/// The XOR of all four words, in every word.
#[inline(always)]
fn total(cpu: Aesni, words: Xmm) -> Xmm {
    let pairs = words ^ words.swap_halves();
    pairs ^ pairs.shuffle(Xmm::new(cpu, 0x0b0a_0908_0f0e_0d0c_0302_0100_0706_0504))
}

/// Each step waits only for the last word of the step before, so that word is made apart, by the round
/// instruction alone. It is the substituted word XOR the total of the key two before. That total needs
/// no waiting, since what was added to all four of that key's words cancels.
#[allow(unused_assignments, reason = "the last steps of an unrolled loop")]
#[inline(always)]
pub(super) fn expand_256(cpu: Aesni, key: &[u8; 32], mut put: impl FnMut(usize, Xmm)) {
    let halves = [Xmm::read(cpu, key), Xmm::read(cpu, &key[16..])];
    put(0, halves[0]);
    put(1, halves[1]);
    let mut sums = [running_xor(halves[0]), running_xor(halves[1])];
    let last_word = in_every_word(cpu, LAST_WORD);
    let mut totals = [sums[0].shuffle(last_word), sums[1].shuffle(last_word)];
    let mut last = halves[1];
    unroll!(STEP in [0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12] {
        let (sum, earlier) = (sums[STEP % 2], totals[STEP % 2]);
        last = match STEP % 2 {
            0 => (last.shuffle(in_every_word(cpu, LAST_WORD_ROTATED)))
                .encrypt_last_round(earlier ^ in_every_word(cpu, ROUND_CONSTANTS[STEP / 2])),
            _ => last.encrypt_last_round(earlier),
        };
        let words = sum ^ earlier ^ last;
        put(STEP + 2, words);
        (sums[STEP % 2], totals[STEP % 2]) = (running_xor(words), total(cpu, sum));
    });
}
