//! Ascon (NIST SP 800-232), the standard for small devices. It is plain integer code that takes
//! constant time. Its cipher is [`AsconAead128`](crate::AsconAead128).

pub(crate) mod aead;
mod hash;

pub use self::hash::{Hash256, Xof128, Xof128Reader};

/// Five little-endian words.
#[derive(Clone)]
struct State([u64; 5]);

/// Follows the last byte of a message.
const PADDING: u8 = 1;

impl State {
    fn permute(&mut self, rounds: u64) {
        const ROTATIONS: [[u32; 2]; 5] = [[19, 28], [61, 39], [1, 6], [10, 17], [7, 41]];
        let mut x = self.0;
        for round in 12 - rounds..12 {
            x[2] ^= 0xf0 - 0x0f * round;
            let a = [x[0] ^ x[4], x[1], x[2] ^ x[1], x[3], x[4] ^ x[3]];
            let b: [u64; 5] = core::array::from_fn(|i| a[i] ^ !a[(i + 1) % 5] & a[(i + 2) % 5]);
            x = [b[0] ^ b[4], b[1] ^ b[0], !b[2], b[3] ^ b[2], b[4]];
            for (word, [first, second]) in x.iter_mut().zip(ROTATIONS) {
                *word ^= word.rotate_right(first) ^ word.rotate_right(second);
            }
        }
        self.0 = x;
    }

    /// Words `first` and `first + 1`.
    fn pair(&self, first: usize) -> u128 {
        u128::from(self.0[first]) | u128::from(self.0[first + 1]) << 64
    }

    fn add_pair(&mut self, first: usize, pair: u128) {
        self.0[first] ^= pair as u64;
        self.0[first + 1] ^= (pair >> 64) as u64;
    }
}

impl Drop for State {
    fn drop(&mut self) {
        crate::wipe::wipe(&mut self.0);
    }
}
