//! Curve25519: X25519 (RFC 7748) on its Montgomery form, and Ed25519 (RFC 8032) on its Edwards form.

pub(super) mod ed25519;
mod edwards;
mod ladder;
#[cfg(target_arch = "x86_64")]
mod quads;
pub(super) mod x25519;

use super::field::{Number, modulus};

modulus!(Prime: [u64; 4], P25519, "7fffffffffffffffffffffffffffffffffffffffffffffffffffffffffffffed");
modulus!(
    /// Of the base point.
    Order: [u64; 4], General, "1000000000000000000000000000000014def9dea2f79cd65812631a5cf5d3ed"
);

type Coordinate = Number<Prime>;
type Bytes = [u8; 32];

#[cfg(target_arch = "x86_64")]
type Ifma = super::field::x86::Lanes<super::field::x86::Radix51, 5>;
#[cfg(target_arch = "x86_64")]
type Avx2 = super::field::x86::Lanes<super::field::x86::Radix25, 10>;

fn words(bytes: &Bytes) -> [u64; 4] {
    core::array::from_fn(|index| u64::from_le_bytes(bytes.as_chunks().0[index]))
}

fn bytes(words: [u64; 4]) -> Bytes {
    core::array::from_fn(|index| words[index / 8].to_le_bytes()[index % 8])
}

fn without_top_bit(bytes: &Bytes) -> [u64; 4] {
    let [a, b, c, d] = words(bytes);
    [a, b, c, d & u64::MAX >> 1]
}

/// A secret as a multiple of the cofactor whose top bit is bit 254.
fn clamped(secret: &Bytes) -> [u64; 4] {
    let [a, b, c, d] = without_top_bit(secret);
    [a & !7, b, c, d | 1 << 62]
}
