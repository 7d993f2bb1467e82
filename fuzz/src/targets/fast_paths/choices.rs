//! Turns an input into decisions.

/// Each decision takes the next byte, so a small change to the input is a small change to the case.
/// Once the bytes run out, the rest are seeded by them.
pub struct Choices<'a> {
    bytes: std::slice::Iter<'a, u8>,
    random: fastrand::Rng,
}

impl<'a> Choices<'a> {
    pub fn new(input: &'a [u8]) -> Self {
        let mix = |seed: u64, &byte| seed.wrapping_mul(0x100_0000_01b3) ^ u64::from(byte);
        Choices {
            bytes: input.iter(),
            random: fastrand::Rng::with_seed(input.iter().take(8).fold(0, mix)),
        }
    }

    pub fn below(&mut self, count: usize) -> usize {
        let mut next = || usize::from(self.bytes.next().copied().unwrap_or(self.random.u8(..)));
        let low = next();
        (if count > 256 { next() << 8 | low } else { low }) % count
    }

    pub fn one_in(&mut self, count: usize) -> bool {
        self.below(count) == 0
    }

    pub fn of<T: Copy>(&mut self, all: &[T]) -> T {
        all[self.below(all.len())]
    }

    /// Mostly one of the values at which arithmetic goes wrong.
    pub fn awkward(&mut self) -> u128 {
        let (any, power) = (self.random.u128(..), 1u128 << self.below(128));
        let edge = 1u128 << self.of(&[7, 15, 31, 32, 63]);
        self.of(&[
            any,
            any,
            any % 70,
            power,
            power - 1,
            !power,
            edge,
            edge - 1,
            !(edge - 1),
            0,
            u128::MAX,
        ])
    }
}
