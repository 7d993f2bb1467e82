//! The key schedule, and the rounds over several vectors at once.

use super::aesni::Xmm;
use super::lanes::Lanes;
use crate::aes::Key;
use crate::barrier::reloaded;
use crate::cpu::Aesni;
use crate::wipe::wipe;

pub(super) const LAST: usize = 14;

/// Round keys, aligned to the end: a shorter key skips the first two or four slots. So one copy
/// of a kernel serves all three sizes, with two well-predicted branches.
#[repr(C, align(64))]
pub(crate) struct RoundKeys {
    keys: [[u8; 16]; LAST + 1],
    pub(super) rounds: usize,
}

impl RoundKeys {
    pub(super) const EMPTY: Self = Self {
        keys: [[0; 16]; LAST + 1],
        rounds: 0,
    };

    /// Expands in place, so that no copy of the schedule is left behind.
    #[inline(always)]
    pub(super) fn expand(&mut self, cpu: Aesni, key: Key<'_>) {
        match key {
            Key::Aes128(key) => self.expand_words::<4>(cpu, key),
            Key::Aes192(key) => self.expand_words::<6>(cpu, key),
            Key::Aes256(key) => self.expand_words::<8>(cpu, key),
        }
    }

    /// FIPS 197, section 5.2.
    #[inline(always)]
    fn expand_words<const N: usize>(&mut self, cpu: Aesni, key: &[u8]) {
        self.rounds = N + 6;
        let schedule = self.keys[LAST - self.rounds..].as_flattened_mut();
        schedule[..4 * N].copy_from_slice(key);
        let words = schedule.as_chunks_mut::<4>().0;
        let mut word = u32::from_le_bytes(words[N - 1]);
        let mut round_constant = 1u32;
        for i in N..words.len() {
            if i % N == 0 {
                word = substitute(cpu, word).rotate_right(8) ^ round_constant;
                round_constant = (round_constant << 1) ^ ((round_constant >> 7) * 0x11b);
            } else if N == 8 && i % N == 4 {
                word = substitute(cpu, word);
            }
            word ^= u32::from_le_bytes(words[i - N]);
            words[i] = word.to_le_bytes();
        }
        self.keys[0] = self.keys[LAST - self.rounds];
    }

    /// Becomes the schedule of the equivalent inverse cipher.
    #[inline(always)]
    pub(super) fn invert(&mut self, cpu: Aesni, forward: &Self) {
        self.rounds = forward.rounds;
        self.keys[0] = forward.keys[LAST];
        for round in 1..self.rounds {
            let key = forward.key::<Xmm>(cpu, LAST - round).inverse_mix_columns();
            self.keys[LAST - self.rounds + round] = key.to_bytes();
        }
        self.keys[LAST] = forward.keys[0];
    }

    /// The same keys, hidden from the optimiser. It would otherwise hoist their loads out of a
    /// loop and, short of registers, copy them to the stack, where nothing wipes them.
    #[inline(always)]
    pub(super) fn reloaded(&self) -> &Self {
        reloaded(self)
    }

    #[inline(always)]
    pub(super) fn bytes(&self, slot: usize) -> [u8; 16] {
        self.keys[slot]
    }

    #[inline(always)]
    pub(super) fn key<V: Lanes>(&self, cpu: V::Cpu, slot: usize) -> V {
        V::splat(cpu, Xmm::read(V::narrow(cpu), &self.keys[slot]))
    }

    #[inline(always)]
    pub(super) fn first_key<V: Lanes>(&self, cpu: V::Cpu) -> V {
        self.key(cpu, 0)
    }

    #[inline(always)]
    pub(super) fn last_key<V: Lanes>(&self, cpu: V::Cpu) -> V {
        self.key(cpu, LAST)
    }

    #[inline(always)]
    pub(super) fn round<V: Lanes, const ENCRYPT: bool>(
        &self,
        cpu: V::Cpu,
        slot: usize,
        blocks: &mut [V],
    ) {
        let key = self.key(cpu, slot);
        for block in blocks {
            *block = if ENCRYPT {
                block.encrypt_round(key)
            } else {
                block.decrypt_round(key)
            }
            .pin();
        }
    }

    /// The rounds that only longer keys have.
    #[inline(always)]
    pub(super) fn extra_rounds<V: Lanes, const ENCRYPT: bool>(
        &self,
        cpu: V::Cpu,
        blocks: &mut [V],
    ) {
        if self.rounds > 10 {
            if self.rounds > 12 {
                self.round::<V, ENCRYPT>(cpu, 1, blocks);
                self.round::<V, ENCRYPT>(cpu, 2, blocks);
            }
            self.round::<V, ENCRYPT>(cpu, 3, blocks);
            self.round::<V, ENCRYPT>(cpu, 4, blocks);
        }
    }

    /// Everything after the first key's XOR and before the last round. Modes do those two
    /// themselves, to fold their own XORs into the keys.
    #[inline(always)]
    pub(super) fn middle_rounds<V: Lanes, const ENCRYPT: bool>(
        &self,
        cpu: V::Cpu,
        blocks: &mut [V],
    ) {
        self.extra_rounds::<V, ENCRYPT>(cpu, blocks);
        crate::unroll!(slot in [5, 6, 7, 8, 9, 10, 11, 12, 13] {
            self.round::<V, ENCRYPT>(cpu, slot, blocks);
        });
    }

    #[inline(always)]
    pub(super) fn encrypt_block(&self, cpu: Aesni, block: Xmm) -> Xmm {
        let mut state = [block ^ self.first_key(cpu)];
        self.middle_rounds::<Xmm, true>(cpu, &mut state);
        state[0].encrypt_last_round(self.last_key(cpu))
    }
}

impl Drop for RoundKeys {
    fn drop(&mut self) {
        wipe(&mut self.keys);
    }
}

/// Whether a key of so many `rounds` uses `slot`, which is not the first.
#[inline(always)]
pub(super) fn has_round(rounds: usize, slot: usize) -> bool {
    match slot {
        1 | 2 => rounds > 12,
        3 | 4 => rounds > 10,
        _ => true,
    }
}

#[inline(always)]
pub(super) fn last_round<V: Lanes, const ENCRYPT: bool>(block: V, key: V) -> V {
    if ENCRYPT {
        block.encrypt_last_round(key)
    } else {
        block.decrypt_last_round(key)
    }
}

/// The S-box on each byte. With four equal columns ShiftRows changes nothing, so the last round
/// is SubBytes alone.
#[inline(always)]
fn substitute(cpu: Aesni, word: u32) -> u32 {
    let pair = u128::from(word) << 32 | u128::from(word);
    let columns = Xmm::new(cpu, pair << 64 | pair);
    u128::from_le_bytes(columns.encrypt_last_round(Xmm::new(cpu, 0)).to_bytes()) as u32
}
