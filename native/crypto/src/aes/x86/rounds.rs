//! The key schedule, and the rounds over several vectors at once.

use super::aesni::Xmm;
use super::expansion::{expand_128, expand_128_plainly, expand_192, expand_256};
use super::lanes::Lanes;
use crate::aes::Key;
use crate::barrier::reloaded;
use crate::cpu::Aesni;
use crate::wipe::wipe;

pub(super) const LAST: usize = 14;

/// Round keys, aligned to the end: a shorter key skips the first two or four slots. So one copy
/// of a kernel serves all three sizes, with two well-predicted branches.
#[derive(Clone)]
#[repr(C, align(16))]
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
        self.expand_for::<true>(cpu, key);
    }

    /// Without `ENCRYPT`, it makes what [`RoundKeys::reverse`] would.
    #[inline(always)]
    pub(super) fn expand_for<const ENCRYPT: bool>(&mut self, cpu: Aesni, key: Key<'_>) {
        match key {
            Key::Aes128(key) if ENCRYPT => expand_128(cpu, key, self.filler::<true, 10>()),
            Key::Aes128(key) => expand_128_plainly(cpu, key, self.filler::<false, 10>()),
            Key::Aes192(key) => expand_192(cpu, key, self.filler::<ENCRYPT, 12>()),
            Key::Aes256(key) => expand_256(cpu, key, self.filler::<ENCRYPT, 14>()),
        }
    }

    /// Puts each round key in its slot. The slots that are skipped lose what a longer key left there.
    #[inline(always)]
    fn filler<const ENCRYPT: bool, const ROUNDS: usize>(&mut self) -> impl FnMut(usize, Xmm) {
        if self.rounds > ROUNDS {
            self.keys[..=LAST - ROUNDS].fill([0; 16]);
        }
        self.rounds = ROUNDS;
        #[inline(always)]
        move |number, key| {
            let round = if ENCRYPT { number } else { ROUNDS - number };
            let slot = if round == 0 { 0 } else { LAST - ROUNDS + round };
            let is_mixed = !ENCRYPT && (1..ROUNDS).contains(&round);
            self.keys[slot] = if is_mixed {
                key.inverse_mix_columns()
            } else {
                key
            }
            .to_bytes();
        }
    }

    #[inline(always)]
    pub(super) fn copy_from(&mut self, source: &Self) {
        self.keys = source.keys;
        self.rounds = source.rounds;
    }

    /// Turns the schedule of the cipher into that of the equivalent inverse cipher.
    #[inline(always)]
    pub(super) fn reverse(&mut self, cpu: Aesni) {
        let middle = LAST - self.rounds / 2;
        crate::unroll!(SLOT in [7, 8, 9, 10, 11, 12, 13] {
            if SLOT >= middle {
                let opposite = 2 * middle - SLOT;
                let (late, early): (Xmm, Xmm) = (self.key(cpu, SLOT), self.key(cpu, opposite));
                self.keys[opposite] = late.inverse_mix_columns().to_bytes();
                self.keys[SLOT] = early.inverse_mix_columns().to_bytes();
            }
        });
        self.keys.swap(0, LAST);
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
    #[inline]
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
