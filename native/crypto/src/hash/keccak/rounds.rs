//! The rounds of Keccak-f\[1600\] (FIPS 202, section 3), over any kind of lane.

use crate::simd::each;

/// A 64-bit lane of one state, or the same lane of several.
pub(super) trait Lane: Copy {
    /// Whether all 25 fit in registers.
    const FITS: bool;

    fn xor(self, other: Self) -> Self;
    /// `self ^ !a & b`.
    fn chi(self, a: Self, b: Self) -> Self;
    fn rotate(self, bits: u32) -> Self;
    fn xor_word(self, word: u64) -> Self;

    #[inline(always)]
    fn xor_both(self, a: Self, b: Self) -> Self {
        self.xor(a.xor(b))
    }
}

impl Lane for u64 {
    const FITS: bool = cfg!(not(target_arch = "x86_64"));

    #[inline(always)]
    fn xor(self, other: Self) -> Self {
        self ^ other
    }

    #[inline(always)]
    fn chi(self, a: Self, b: Self) -> Self {
        self ^ (!a & b)
    }

    #[inline(always)]
    fn rotate(self, bits: u32) -> Self {
        self.rotate_left(bits)
    }

    #[inline(always)]
    fn xor_word(self, word: u64) -> Self {
        self ^ word
    }
}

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

/// Lane `(x, y)` is at `x + 5 y`.
#[inline(always)]
pub(super) fn permute<L: Lane>(lanes: &mut [L; 25]) {
    let mut other = *lanes;
    for &[first, second] in ROUND_CONSTANTS.as_chunks().0 {
        round(lanes, &mut other, first);
        round(&mut other, lanes, second);
    }
}

/// One row of the result at a time.
#[inline(always)]
fn round<L: Lane>(lanes: &mut [L; 25], next: &mut [L; 25], constant: u64) {
    settle(lanes);
    let parity = each!(5, |x| {
        let three = lanes[x].xor_both(lanes[x + 5], lanes[x + 10]);
        three.xor_both(lanes[x + 15], lanes[x + 20])
    });
    // Logic on three could do without these, but Zen 5 then takes a tenth longer.
    let theta = each!(5, |x| {
        parity[(x + 4) % 5].xor(parity[(x + 1) % 5].rotate(1))
    });
    crate::unroll!(Y in [0, 1, 2, 3, 4] {
        settle(lanes);
        let mut row = theta;
        crate::unroll!(X in [0, 1, 2, 3, 4] {
            // Pi takes lane `(x, y)` from `(x + 3 y, x)`.
            const SOURCE: usize = (X + 3 * Y) % 5 + 5 * X;
            row[X] = lanes[SOURCE].xor(theta[SOURCE % 5]);
            if SOURCE != 0 {
                row[X] = row[X].rotate(ROTATIONS[SOURCE]);
            }
        });
        crate::unroll!(X in [0, 1, 2, 3, 4] {
            next[X + 5 * Y] = row[X].chi(row[(X + 1) % 5], row[(X + 2) % 5]);
        });
        if Y == 0 {
            next[0] = next[0].xor_word(constant);
        }
    });
}

/// Keeps lanes in memory if they don't fit in registers, which costs less than the compiler's spills.
#[inline(always)]
fn settle<L: Lane>(_lanes: &mut [L; 25]) {
    #[cfg(target_arch = "x86_64")]
    if !L::FITS {
        crate::barrier::flush(_lanes);
    }
}
