//! The S-box as a circuit, on 64 bytes at once.
//!
//! The inverse in GF(256) is taken in a tower: GF(16) is `GF(2)[w]` modulo `w^4 + w + 1`, and GF(256) is
//! `GF(16)[y]` modulo `y^2 + y + w^3`. In AES's own field `w` is the byte 5c and `y` is a2.

use super::Planes;

/// A linear map on bytes, as the image of each bit.
type Matrix = [u8; 8];

/// The tower's basis: `1, w, w^2, w^3`, and `y` times each.
const FROM_TOWER: Matrix = [0x01, 0x5c, 0xe0, 0x50, 0xa2, 0x02, 0xb8, 0xdb];
const TO_TOWER: Matrix = [0x01, 0x20, 0x46, 0x4c, 0x3c, 0xd5, 0x34, 0xe5];
/// [`FROM_TOWER`], and then the linear part of the S-box's affine map.
const FROM_TOWER_MIXED: Matrix = [0x1f, 0xb2, 0xab, 0x36, 0x52, 0x3e, 0x65, 0x60];
const MIXED_TO_TOWER: Matrix = [0x58, 0x9f, 0x98, 0x28, 0x76, 0x79, 0xf9, 0x92];

pub(super) fn substitute(bytes: Planes) -> Planes {
    add_constant(map(FROM_TOWER_MIXED, invert(map(TO_TOWER, bytes))))
}

pub(super) fn unsubstitute(bytes: Planes) -> Planes {
    map(FROM_TOWER, invert(map(MIXED_TO_TOWER, add_constant(bytes))))
}

/// Adds the affine map's 63.
#[inline(always)]
fn add_constant([b0, b1, b2, b3, b4, b5, b6, b7]: Planes) -> Planes {
    [!b0, !b1, b2, b3, b4, !b5, !b6, b7]
}

#[inline(always)]
fn map(matrix: Matrix, input: Planes) -> Planes {
    let mut output = [0; 8];
    for (image, plane) in matrix.into_iter().zip(input) {
        crate::unroll!(BIT in [0, 1, 2, 3, 4, 5, 6, 7] {
            if image >> BIT & 1 == 1 {
                output[BIT] ^= plane;
            }
        });
    }
    output
}

/// Elements of GF(16).
type Nibbles = [u64; 4];

/// `1 / (a y + b) = (a y + a + b) / (w^3 a^2 + b (a + b))`, and zero stays zero.
#[inline(always)]
fn invert([b0, b1, b2, b3, a0, a1, a2, a3]: Planes) -> Planes {
    let (a, b) = ([a0, a1, a2, a3], [b0, b1, b2, b3]);
    let sum = add(a, b);
    let norm = add(multiply(square(a), [0, 0, 0, !0]), multiply(b, sum));
    // In GF(16) the inverse is the 14th power.
    let second = square(norm);
    let inverse = multiply(square(square(multiply(second, norm))), second);
    let ([b0, b1, b2, b3], [a0, a1, a2, a3]) = (multiply(sum, inverse), multiply(a, inverse));
    [b0, b1, b2, b3, a0, a1, a2, a3]
}

#[inline(always)]
fn add(a: Nibbles, b: Nibbles) -> Nibbles {
    [a[0] ^ b[0], a[1] ^ b[1], a[2] ^ b[2], a[3] ^ b[3]]
}

#[inline(always)]
fn square(a: Nibbles) -> Nibbles {
    [a[0] ^ a[2], a[2], a[1] ^ a[3], a[3]]
}

/// The sum of `a w^i` over the bits `i` of `b`.
#[inline(always)]
fn multiply([a0, a1, a2, a3]: Nibbles, [b0, b1, b2, b3]: Nibbles) -> Nibbles {
    let (a03, a23, a12) = (a0 ^ a3, a2 ^ a3, a1 ^ a2);
    [
        a0 & b0 ^ a3 & b1 ^ a2 & b2 ^ a1 & b3,
        a1 & b0 ^ a03 & b1 ^ a23 & b2 ^ a12 & b3,
        a2 & b0 ^ a1 & b1 ^ a03 & b2 ^ a23 & b3,
        a3 & b0 ^ a2 & b1 ^ a1 & b2 ^ a03 & b3,
    ]
}
