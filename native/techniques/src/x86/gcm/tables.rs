//! GHASH by lookup tables, whose addresses depend on secrets. An element is a block read as a
//! big-endian number, so that x^0 is its top bit.

use crate::x86::aes::rounds::{Block, pin, to_bytes, vector, xor};
use crate::x86::unroll;

/// The reflected field polynomial, less x^128.
const POLYNOMIAL: u128 = 0xe1 << 120;

fn times_x(element: u128) -> u128 {
    (element >> 1) ^ ((element & 1) * POLYNOMIAL)
}

/// NIST SP 800-38D, algorithm 1. It serves only to prepare keys.
pub(super) fn multiply(a: u128, mut b: u128) -> u128 {
    let mut product = 0;
    for bit in (0..128).rev() {
        product ^= (a >> bit & 1) * b;
        b = times_x(b);
    }
    product
}

/// For each digit of `BITS` bits, the key times each value there, with its bytes in a block's
/// order. A product is then a sum of entries, with nothing left to reduce.
pub(super) struct Tables<const BITS: usize>(Vec<Entry>);

type Entry = std::arch::x86_64::__m128i;

impl<const BITS: usize> Tables<BITS> {
    const ENTRIES: usize = (128 / BITS) << BITS;

    pub(super) fn new(key: u128) -> Self {
        let entry = |index: usize| {
            let (digit, value) = (index >> BITS, index as u128 % (1 << BITS));
            vector(multiply((value << (BITS * digit)).swap_bytes(), key).to_be_bytes())
        };
        Self((0..Self::ENTRIES).map(entry).collect())
    }

    #[inline(always)]
    pub(super) fn absorb(&self, hash: Block, block: Block) -> Block {
        let tables = &self.0[..Self::ENTRIES];
        let bytes = to_bytes(xor(vector(hash), vector(block)));
        // Four sums at once, or the XORs' latency would be the limit.
        let mut sums = [vector([0; 16]); 4];
        unroll!(byte in 0..16 {
            for part in 0..8 / BITS {
                let digit = byte * 8 / BITS + part;
                let value = (usize::from(bytes[byte]) >> (BITS * part)) & ((1 << BITS) - 1);
                sums[digit % 4] = pin(xor(sums[digit % 4], tables[(digit << BITS) + value]));
            }
        });
        to_bytes(xor(xor(sums[0], sums[1]), xor(sums[2], sums[3])))
    }
}
