//! Blowfish. Its tables are indexed by secrets.

mod pi;

use super::scalar::{Block, Rounds};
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

impl Blowfish {
    pub(super) const EMPTY: Self = Self {
        sboxes: [[0; 256]; 4],
        round_keys: [0; 18],
    };

    #[inline(always)]
    fn mix(&self, x: u32) -> u32 {
        let [s0, s1, s2, s3] = &self.sboxes;
        let sum = (x >> 24).look_up(s0).plus((x >> 16).look_up(s1));
        (sum ^ (x >> 8).look_up(s2)).plus(x.look_up(s3))
    }
}

impl Rounds for Blowfish {
    type Block = Halves;
    const WAYS: usize = 4;

    fn expand(&mut self, key: &[u8]) {
        let mut bytes = key.iter().cycle();
        for (round_key, digits) in self.round_keys.iter_mut().zip(&pi::PI) {
            let word = (bytes.by_ref().take(4)).fold(0, |word, &byte| word << 8 | u32::from(byte));
            *round_key = digits ^ word;
        }
        (self.sboxes.as_flattened_mut()).copy_from_slice(&pi::PI[18..]);
        let mut block = [Halves([0; 2])];
        for index in (0..pi::PI.len()).step_by(2) {
            Self::run::<true, 1>([self], &mut block);
            let slot = match index.checked_sub(18) {
                None => &mut self.round_keys[index..],
                Some(index) => &mut self.sboxes.as_flattened_mut()[index..],
            };
            slot[..2].copy_from_slice(&block[0].0);
        }
    }

    #[inline(always)]
    fn run<const ENCRYPT: bool, const N: usize>(keys: [&Self; N], blocks: &mut [Halves; N]) {
        let key = |way: usize, i: usize| keys[way].round_keys[if ENCRYPT { i } else { 17 - i }];
        for (way, Halves([left, _])) in blocks.iter_mut().enumerate() {
            *left ^= key(way, 0);
        }
        for pair in 0..8 {
            unroll!(HALF in [0, 1] {
                for (way, Halves(halves)) in blocks.iter_mut().enumerate() {
                    let keyed = (halves[1 - HALF] ^ key(way, 2 * pair + HALF + 1)).pin();
                    halves[1 - HALF] = (keyed ^ keys[way].mix(halves[HALF])).pin();
                }
            });
        }
        for (way, Halves(halves)) in blocks.iter_mut().enumerate() {
            *halves = [halves[1] ^ key(way, 17), halves[0]];
        }
    }
}

impl Drop for Blowfish {
    fn drop(&mut self) {
        wipe(self.sboxes.as_flattened_mut());
        wipe(&mut self.round_keys);
    }
}
