//! IDEA, with no branch or address that depends on a secret.

use core::array::from_fn;
use core::hint::select_unpredictable;

use super::description::describe;
use super::scalar::{Block, InLanes, Rounds, Sets, Tier, each_way};
use super::word::pin_64;
use crate::wipe::wipe;

const MODULUS: u64 = 65537;
pub(super) const KEYS: usize = 52;

/// Both arrays hold the keys for decryption, then those for encryption.
pub(super) struct Idea {
    /// Each key twice over, to fill a vector with one load.
    pub(super) doubled: [[u32; KEYS]; 2],
    /// The keys, with those that multiply as [`fraction`]s.
    scaled: [[u64; KEYS]; 2],
}

/// The number that a word stands for in a product: 0 is 65536.
fn widen(word: u16) -> u64 {
    u64::from(word.wrapping_sub(1)) + 1
}

/// `key * 65536 / 65537`, with 48 bits after the point.
fn fraction(key: u16) -> u64 {
    // 2^64 = 65537 * (2^64 / 65537) + 1, so this is short by less than one unit.
    widen(key) * (u64::MAX / MODULUS)
}

/// `x * key` modulo 65537, plus `addend` modulo 65536, in one multiplication.
///
/// Modulo 65536, `p % 65537` is `p - floor(p / 65537)`, which is `floor(p * 65536 / 65537) + 1`
/// since 65537 never divides `p`. For `x = 0`, which is 65536, the addend supplies the product; it
/// is chosen while the multiplier works.
#[inline(always)]
fn multiply_add(x: u64, fraction: u64, addend: u64) -> u64 {
    let usual = pin_64((addend + 1) << 48);
    let for_zero = pin_64(usual.wrapping_add(fraction << 16));
    (x.wrapping_mul(fraction)).wrapping_add(select_unpredictable(x == 0, for_zero, usual)) >> 48
}

/// `x` to the power 65535.
fn inverse(x: u16) -> u16 {
    let x = widen(x);
    (0..15).fold(x, |power, _| power * power * x % MODULUS) as u16
}

/// Four big-endian 16-bit words.
#[derive(Clone, Copy)]
pub(super) struct Quarters([u64; 4]);

impl Block for Quarters {
    const LEN: usize = 8;

    #[inline(always)]
    fn read(bytes: &[u8]) -> Self {
        let words = bytes[..8].as_chunks().0;
        Self(from_fn(|i| u16::from_be_bytes(words[i]).into()))
    }

    #[inline(always)]
    fn write(self, bytes: &mut [u8]) {
        let [a, b, c, d] = self.0;
        bytes[..8].copy_from_slice(&(a << 48 | b << 32 | c << 16 | d).to_be_bytes());
    }

    #[inline(always)]
    fn xor(self, other: Self) -> Self {
        Self(from_fn(|i| self.0[i] ^ other.0[i]))
    }
}

describe! {
    Idea: Cipher::Idea => Idea::EMPTY,
    keys: 16 => "16",
    x86: [Avx512 => x86::avx512::kernel, Avx2 => x86::avx2::kernel],
    rustcrypto: [
        (#[doc = "IDEA."] Idea "Idea" = Cipher::Idea, block U8, key U16, fits 16),
    ],
}

impl InLanes for Idea {
    type Shape = Sets<3, 4>;
    const FEWEST_BYTES: usize = 32;
    const FEWEST_JOBS: usize = 5;
}

impl Idea {
    pub(super) const EMPTY: Self = Self {
        doubled: [[0; KEYS]; 2],
        scaled: [[0; KEYS]; 2],
    };
}

impl Rounds for Idea {
    type Block = Quarters;
    const WAYS: usize = 2;

    fn expand(&mut self, key: &[u8]) {
        let key = u128::from_be_bytes(from_fn(|i| key[i]));
        let forward = |i: usize| key.rotate_left((i / 8 * 25 + (i % 8 + 1) * 16) as u32) as u16;
        for index in 0..KEYS {
            let (round, place) = (index / 6, index % 6);
            let mirror = 6 * (8 - round);
            let backward = match place {
                0 | 3 => inverse(forward(mirror + place)),
                1 | 2 if round % 8 == 0 => forward(mirror + place).wrapping_neg(),
                1 | 2 => forward(mirror + 3 - place).wrapping_neg(),
                _ => forward(mirror - 6 + place),
            };
            for (direction, key) in [backward, forward(index)].into_iter().enumerate() {
                self.doubled[direction][index] = u32::from(key) * 0x1_0001;
                self.scaled[direction][index] = match place {
                    1 | 2 => key.into(),
                    _ => fraction(key),
                };
            }
        }
    }

    #[inline(always)]
    fn run<const ENCRYPT: bool, const N: usize>(
        _: impl Tier,
        keys: [&Self; N],
        blocks: &mut [Quarters; N],
    ) {
        #[inline(always)]
        fn add_keys([a, b, c, d]: [u64; 4], keys: &[u64]) -> [u64; 4] {
            let (b, c) = ((b + keys[1]) & 0xffff, (c + keys[2]) & 0xffff);
            [
                multiply_add(a, keys[0], 0),
                b,
                c,
                multiply_add(d, keys[3], 0),
            ]
        }
        for round in 0..8 {
            each_way!(key in keys, Quarters(words) in blocks => {
                let keys = &key.scaled[usize::from(ENCRYPT)][6 * round..];
                let [a, b, c, d] = add_keys(*words, keys);
                let sum = multiply_add(a ^ c, keys[4], b ^ d);
                let inner = multiply_add(sum, keys[5], 0);
                let outer = inner.wrapping_add(pin_64(sum.wrapping_sub(b ^ d))) & 0xffff;
                *words = [a ^ inner, c ^ inner, b ^ outer, d ^ outer];
            });
        }
        each_way!(key in keys, Quarters(words) in blocks => {
            let [a, b, c, d] = *words;
            *words = add_keys([a, c, b, d], &key.scaled[usize::from(ENCRYPT)][48..]);
        });
    }
}

impl Drop for Idea {
    fn drop(&mut self) {
        wipe(self.doubled.as_flattened_mut());
        wipe(self.scaled.as_flattened_mut());
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn fractions_multiply_exactly() {
        for key in [0, 1, 2, 255, 256, 257, 32768, 32769, 43691, 65534, 65535] {
            for x in 0..=u16::MAX {
                let product = widen(x) * widen(key) % MODULUS % 65536;
                assert_eq!(multiply_add(x.into(), fraction(key), 0), product);
                assert_eq!(multiply_add(key.into(), fraction(x), 0), product);
            }
        }
    }
}
