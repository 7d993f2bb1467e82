//! Blowfish. Its tables are indexed by secrets.

mod pi;

use super::description::describe;
use super::scalar::{Block, Portable, Rounds, Tier, each_way};
use super::word::Word;
use crate::unroll;
use crate::wipe::wipe;

pub(super) struct Blowfish {
    sboxes: [[u32; 256]; 4],
    round_keys: [u32; 18],
}

/// Two big-endian words.
#[derive(Clone, Copy)]
pub(super) struct Halves([u32; 2]);

impl Block for Halves {
    const LEN: usize = 8;

    #[inline(always)]
    fn read(bytes: &[u8]) -> Self {
        Self(<[u32; 2]>::read(bytes).map(u32::swap_bytes))
    }

    #[inline(always)]
    fn write(self, bytes: &mut [u8]) {
        self.0.map(u32::swap_bytes).write(bytes);
    }

    #[inline(always)]
    fn xor(self, other: Self) -> Self {
        Self(self.0.xor(other.0))
    }
}

describe! {
    Blowfish: Cipher::Blowfish => Blowfish::EMPTY,
    keys: 1..=72 => "1 to 72",
    x86: [Avx2 => x86::Tabled::<_, 4>::kernel],
    rustcrypto: [
        (#[doc = "Blowfish."] Blowfish "Blowfish<BE>" = Cipher::Blowfish, block U8, key U56, fits 4..=56),
    ],
}

impl Blowfish {
    pub(super) const EMPTY: Self = Self {
        sboxes: [[0; 256]; 4],
        round_keys: [0; 18],
    };

    #[inline(always)]
    fn mix(&self, tier: impl Tier, x: u32) -> u32 {
        let entry = |sbox: usize| self.sboxes[sbox][tier.byte(x, 3 - sbox)];
        (entry(0).plus(entry(1)) ^ entry(2)).plus(entry(3))
    }
}

impl Rounds for Blowfish {
    type Block = Halves;
    const WAYS: usize = 5;

    fn expand(&mut self, key: &[u8]) {
        let mut bytes = key.iter().cycle();
        for (round_key, digits) in self.round_keys.iter_mut().zip(&pi::PI) {
            let word = (bytes.by_ref().take(4)).fold(0, |word, &byte| word << 8 | u32::from(byte));
            *round_key = digits ^ word;
        }
        (self.sboxes.as_flattened_mut()).copy_from_slice(&pi::PI[18..]);
        let mut block = [Halves([0; 2])];
        for index in (0..pi::PI.len()).step_by(2) {
            Self::run::<true, 1>(Portable, [self], &mut block);
            let slot = match index.checked_sub(18) {
                None => &mut self.round_keys[index..],
                Some(index) => &mut self.sboxes.as_flattened_mut()[index..],
            };
            slot[..2].copy_from_slice(&block[0].0);
        }
    }

    #[inline(always)]
    fn run<const ENCRYPT: bool, const N: usize>(
        tier: impl Tier,
        keys: [&Self; N],
        blocks: &mut [Halves; N],
    ) {
        let key = |cipher: &Self, i: usize| cipher.round_keys[if ENCRYPT { i } else { 17 - i }];
        each_way!(cipher in keys, Halves([left, _]) in blocks => {
            *left ^= key(cipher, 0);
        });
        unroll!(ROUND in [1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15, 16] {
            each_way!(cipher in keys, Halves([left, right]) in blocks => {
                let keyed = (*right ^ key(cipher, ROUND)).pin();
                (*left, *right) = ((keyed ^ cipher.mix(tier, *left)).pin(), *left);
                tier.fence();
            });
        });
        each_way!(cipher in keys, Halves(halves) in blocks => {
            *halves = [halves[1] ^ key(cipher, 17), halves[0]];
        });
    }
}

impl Drop for Blowfish {
    fn drop(&mut self) {
        wipe(self.sboxes.as_flattened_mut());
        wipe(&mut self.round_keys);
    }
}
