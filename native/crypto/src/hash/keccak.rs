//! The permutation Keccak-f\[1600\] (FIPS 202, section 3). It has no branch or address that depends on
//! the state.

use crate::Backend;
use crate::backend::Ranking;

pub(super) const RANKING: Ranking = Ranking(&[Backend::Scalar]);

pub(super) const STATE_LEN: usize = 200;

/// Lane `(x, y)` is at `x + 5 y`.
type Lanes = [u64; 25];

/// What iota adds in each round: seven bits from a shift register, at the places `2^j - 1`.
const ROUND_CONSTANTS: [u64; 24] = {
    let (mut constants, mut register, mut step) = ([0; 24], 1u8, 0);
    while step < 7 * 24 {
        constants[step / 7] |= (register as u64 & 1) << ((1 << (step % 7)) - 1);
        register = (register << 1) ^ ((register >> 7) * 0x71);
        step += 1;
    }
    constants
};

/// How far rho rotates each lane: the triangular numbers, along the path of pi from `(1, 0)`.
const ROTATIONS: [u32; 25] = {
    let (mut rotations, mut x, mut y, mut step) = ([0; 25], 1, 0, 1);
    while step < 25 {
        rotations[x + 5 * y] = step * (step + 1) / 2 % 64;
        (x, y, step) = (y, (2 * x + 3 * y) % 5, step + 1);
    }
    rotations
};

/// The lanes of `state` are little-endian.
pub(super) fn permute(state: &mut [u8; STATE_LEN]) {
    let mut lanes = [0; 25];
    for (lane, bytes) in lanes.iter_mut().zip(state.as_chunks().0) {
        *lane = u64::from_le_bytes(*bytes);
    }
    for constant in ROUND_CONSTANTS {
        lanes = round(&lanes);
        lanes[0] ^= constant;
    }
    for (bytes, lane) in state.as_chunks_mut().0.iter_mut().zip(lanes) {
        *bytes = lane.to_le_bytes();
    }
}

/// Theta, rho, pi and chi, one row of the result at a time.
#[inline(always)]
fn round(lanes: &Lanes) -> Lanes {
    let (mut parity, mut theta, mut next) = ([0; 5], [0; 5], [0; 25]);
    crate::unroll!(X in [0, 1, 2, 3, 4] {
        parity[X] = lanes[X] ^ lanes[X + 5] ^ lanes[X + 10] ^ lanes[X + 15] ^ lanes[X + 20];
    });
    crate::unroll!(X in [0, 1, 2, 3, 4] {
        theta[X] = parity[(X + 4) % 5] ^ parity[(X + 1) % 5].rotate_left(1);
    });
    crate::unroll!(Y in [0, 1, 2, 3, 4] {
        let mut row = [0; 5];
        crate::unroll!(X in [0, 1, 2, 3, 4] {
            // Pi takes lane `(x, y)` from `(x + 3 y, x)`.
            const SOURCE: usize = (X + 3 * Y) % 5 + 5 * X;
            row[X] = (lanes[SOURCE] ^ theta[SOURCE % 5]).rotate_left(ROTATIONS[SOURCE]);
        });
        crate::unroll!(X in [0, 1, 2, 3, 4] {
            next[X + 5 * Y] = row[X] ^ !row[(X + 1) % 5] & row[(X + 2) % 5];
        });
    });
    next
}
