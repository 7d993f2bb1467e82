//! Twofish, with its key-dependent S-boxes and the MDS matrix folded into four tables, which are
//! indexed by secrets.

use core::array::from_fn;

use super::description::describe;
use super::scalar::{Rounds, Tier, each_way};
use super::word::Word;
use crate::unroll;
use crate::wipe::wipe;

/// The four nibble tables that define each of the permutations q0 and q1, first entry highest.
const NIBBLES: [[u64; 4]; 2] = [
    [
        0x817d_6f32_0b59_eca4,
        0xecb8_1235_f4a6_709d,
        0xba5e_6d90_c8f3_2471,
        0xd7f4_126e_9b30_85ca,
    ],
    [
        0x28bd_f76e_3194_0ac5,
        0x1e2b_4c37_6da5_f908,
        0x4c75_169a_0ed8_2b3f,
        0xb951_c3de_647f_208a,
    ],
];

/// For each byte of a word, the permutation that follows each key word, and the one that comes
/// before the first for each size of key.
const ORDER: [[usize; 5]; 4] = [
    [1, 0, 0, 1, 1],
    [0, 0, 1, 1, 0],
    [1, 1, 0, 0, 0],
    [0, 1, 1, 0, 1],
];

/// The columns of the two matrices, top entry lowest, and their fields' polynomials.
const MDS: ([u32; 4], u32) = ([0xefef_5b01, 0x015b_efef, 0xef01_ef5b, 0x5bef_015b], 0x69);
const REED_SOLOMON: ([u32; 8], u32) = (
    [
        0xa402_a401,
        0x55a1_56a4,
        0x87fc_8255,
        0x5ac1_f387,
        0x5847_1e5a,
        0xdbae_c658,
        0x9e3d_68db,
        0x0319_e59e,
    ],
    0x4d,
);

static Q: [[u8; 256]; 2] = {
    let mut q = [[0; 256]; 2];
    let mut index = 0;
    while index < 512 {
        let (tables, mut stage) = (NIBBLES[index / 256], 0);
        let (mut a, mut b) = (index as u64 >> 4 & 15, index as u64 & 15);
        while stage < 4 {
            let (high, low) = (a ^ b, (a ^ (b >> 1 | b << 3) ^ a << 3) & 15);
            a = tables[stage] >> (60 - 4 * high) & 15;
            b = tables[stage + 1] >> (60 - 4 * low) & 15;
            stage += 2;
        }
        q[index / 256][index % 256] = (b << 4 | a) as u8;
        index += 1;
    }
    q
};

/// For each byte of a word, its last permutation and then its column of the MDS matrix.
static COLUMNS: [[u32; 256]; 4] = {
    let mut columns = [[0; 256]; 4];
    let mut index = 0;
    while index < 1024 {
        let (byte, x) = (index / 256, index % 256);
        columns[byte][x] = scale(MDS.0[byte], Q[ORDER[byte][0]][x], MDS.1);
        index += 1;
    }
    columns
};

/// Each byte of `column` times `factor`, in the field of `polynomial`.
const fn scale(mut column: u32, factor: u8, polynomial: u32) -> u32 {
    let (mut product, mut bit) = (0, 0);
    while bit < 8 {
        product ^= column * (factor as u32 >> bit & 1);
        column = (column & 0x7f7f_7f7f) << 1 ^ ((column >> 7 & 0x0101_0101) * polynomial);
        bit += 1;
    }
    product
}

/// What one byte of its input adds to the function h.
#[inline(always)]
fn h_term(byte: usize, mut x: u8, key: &[[u8; 4]]) -> u32 {
    for (word, q) in key.iter().zip(&ORDER[byte][1..]).rev() {
        x = Q[*q][usize::from(x)] ^ word[byte];
    }
    COLUMNS[byte][usize::from(x)]
}

pub(super) struct Twofish {
    tables: [[u32; 256]; 4],
    pub(super) round_keys: [u32; 40],
}

describe! {
    Twofish: Cipher::Twofish => Twofish::EMPTY,
    keys: 16 | 24 | 32 => "16, 24 or 32",
    x86: [Avx512 => x86::avx512::kernel, Avx2 => x86::Tabled::<_, 2>::kernel],
    rustcrypto: [
        (#[doc = "Twofish."] Twofish "Twofish" = Cipher::Twofish, block U16, key U32, fits 16..=32),
    ],
}

impl Twofish {
    pub(super) const EMPTY: Self = Self {
        tables: [[0; 256]; 4],
        round_keys: [0; 40],
    };

    fn expand_words<const WORDS: usize>(&mut self, key: &[u8]) {
        let words: &[[u8; 4]] = key.as_chunks().0;
        let mut even: [_; WORDS] = from_fn(|i| words[2 * i]);
        let mut odd: [_; WORDS] = from_fn(|i| words[2 * i + 1]);
        let mut sbox_key: [_; WORDS] = from_fn(|i| {
            let terms = REED_SOLOMON.0.iter().zip(&key[8 * (WORDS - 1 - i)..]);
            let terms = terms.map(|(&column, &byte)| scale(column, byte, REED_SOLOMON.1));
            terms.fold(0, |sum, term| sum ^ term).to_le_bytes()
        });
        let h = |x, key: &[_]| (0..4).fold(0, |sum, byte| sum ^ h_term(byte, x, key));
        for (i, pair) in (0..).zip(self.round_keys.as_chunks_mut().0) {
            let (a, b) = (h(2 * i, &even), h(2 * i + 1, &odd).rotl(8));
            *pair = [a.plus(b), a.plus(b).plus(b).rotl(9)];
        }
        for (byte, table) in self.tables.iter_mut().enumerate() {
            for (x, entry) in table.iter_mut().enumerate() {
                *entry = h_term(byte, x as u8, &sbox_key);
            }
        }
        for secret in [&mut even, &mut odd, &mut sbox_key] {
            wipe(secret);
        }
    }

    /// An entry of a key-dependent S-box, from where the matrix's column has a one.
    pub(super) fn sbox(&self, byte: usize, x: usize) -> u8 {
        self.tables[byte][x].to_le_bytes()[(4 - byte) % 4]
    }

    /// The function g of `x` rotated left by `turn` bytes.
    #[inline(always)]
    fn g(&self, tier: impl Tier, x: u32, turn: usize) -> u32 {
        let entry = |byte: usize| self.tables[(byte + turn) % 4][tier.byte(x, byte)];
        ((entry(0) ^ entry(3)).pin() ^ entry(1)).pin() ^ entry(2)
    }

    /// The two words that a round mixes into the other half.
    #[inline(always)]
    fn f(&self, tier: impl Tier, a: u32, b: u32, round: usize) -> (u32, u32) {
        let (a, b) = (self.g(tier, a, 0), self.g(tier, b, 1));
        let keys = &self.round_keys[8 + 2 * round..];
        (a.plus(keys[0]).plus(b), a.plus(keys[1]).plus(b.shl(1)))
    }
}

impl Rounds for Twofish {
    type Block = [u32; 4];
    const WAYS: usize = 2;

    fn expand(&mut self, key: &[u8]) {
        match key.len() {
            16 => self.expand_words::<2>(key),
            24 => self.expand_words::<3>(key),
            _ => self.expand_words::<4>(key),
        }
    }

    #[inline(always)]
    fn run<const ENCRYPT: bool, const N: usize>(
        tier: impl Tier,
        keys: [&Self; N],
        blocks: &mut [[u32; 4]; N],
    ) {
        let (first, last) = if ENCRYPT { (0, 4) } else { (4, 0) };
        each_way!(key in keys, block in blocks => {
            *block = from_fn(|i| block[i] ^ key.round_keys[first + i]);
        });
        for pair in 0..8 {
            unroll!(HALF in [0, 1] {
                let round = 2 * pair + HALF;
                each_way!(key in keys, block in blocks => {
                    let [a, b, c, d] = *block;
                    *block = if ENCRYPT {
                        let (x, y) = key.f(tier, a, b, round);
                        [(c ^ x).rotr(1), d.rotl(1) ^ y, a, b]
                    } else {
                        let (x, y) = key.f(tier, a, b, 15 - round);
                        [c.rotl(1) ^ x, (d ^ y).rotr(1), a, b]
                    };
                });
            });
        }
        each_way!(key in keys, block in blocks => {
            *block = from_fn(|i| block[i ^ 2] ^ key.round_keys[last + i]);
        });
    }
}

impl Drop for Twofish {
    fn drop(&mut self) {
        wipe(self.tables.as_flattened_mut());
        wipe(&mut self.round_keys);
    }
}
