//! RC4. Its state is indexed by secrets.

use alloc::boxed::Box;
use alloc::vec::Vec;
use core::fmt;

use crate::wipe::wipe;
use crate::{Backend, Buffer, Error, unroll};

/// The stream cipher RC4, which is broken: use it only to read old data. It has no nonce, so a key
/// serves one message. Its timing depends on the key.
///
/// ```
/// let mut data = *b"Plaintext";
/// cyclesmith_crypto::Rc4::new(b"Key")?.apply(&mut data);
/// assert_eq!(data, [0xbb, 0xf3, 0x16, 0xe8, 0xd9, 0x40, 0xaf, 0x0a, 0xd3]);
/// # Ok::<(), cyclesmith_crypto::Error>(())
/// ```
#[derive(Clone)]
pub struct Rc4 {
    /// A byte in each word, so that no store shares a word with a load of another entry.
    state: Box<[u32; 256]>,
    /// The entry that the next step swaps.
    i: u8,
    j: u8,
}

impl Rc4 {
    /// Takes a key of 1 to 256 bytes.
    pub fn new(key: &[u8]) -> Result<Self, Error> {
        if !matches!(key.len(), 1..=256) {
            return Err(Error::KeyLength {
                actual: key.len(),
                expected: "1 to 256",
            });
        }
        let mut state = Box::new(core::array::from_fn(|i| i as u32));
        let mut j = 0u8;
        for (i, &byte) in (0..256).zip(key.iter().cycle()) {
            j = j.wrapping_add(byte).wrapping_add(state[i] as u8);
            state.swap(i, j.into());
        }
        Ok(Self { state, i: 1, j: 0 })
    }

    /// The backends that can run it on this CPU, fastest first.
    pub fn backends() -> Vec<Backend> {
        [Backend::Scalar].into()
    }

    /// Encrypts or decrypts the next piece of the message.
    pub fn apply<'a>(&mut self, data: impl Into<Buffer<'a>>) {
        self.run(data.into());
    }

    fn run(&mut self, Buffer(data): Buffer<'_>) {
        let head_len = data.len().min(usize::from(self.i.wrapping_neg() % 8));
        let (head, mut data) = data.split_at(head_len);
        self.run_bytes(Buffer(head));
        let (state, mut i, mut j) = (&mut *self.state, self.i, self.j);
        while data.len() >= 8 {
            let (mut word, rest) = data.split_at(8);
            let mut keystream = 0;
            unroll!(BYTE in [0, 1, 2, 3, 4, 5, 6, 7] {
                keystream |= u64::from(step(state, usize::from(i & !7) + BYTE, &mut j)) << (8 * BYTE);
            });
            let input = u64::from_le_bytes(word.get_in().as_chunks().0[0]);
            word.get_out()
                .copy_from_slice(&(input ^ keystream).to_le_bytes());
            (i, data) = (i.wrapping_add(8), rest);
        }
        (self.i, self.j) = (i, j);
        self.run_bytes(Buffer(data));
    }

    fn run_bytes(&mut self, Buffer(data): Buffer<'_>) {
        for mut byte in data {
            let keystream = step(&mut self.state, self.i.into(), &mut self.j);
            *byte.get_out() = *byte.get_in() ^ keystream as u8;
            self.i = self.i.wrapping_add(1);
        }
    }
}

#[inline(always)]
fn step(state: &mut [u32; 256], i: usize, j: &mut u8) -> u32 {
    let x = state[i];
    *j = j.wrapping_add(x as u8);
    let y = core::mem::replace(&mut state[usize::from(*j)], x);
    state[i] = y;
    state[usize::from(x.wrapping_add(y) as u8)]
}

impl Drop for Rc4 {
    fn drop(&mut self) {
        wipe(&mut *self.state);
        wipe(core::slice::from_mut(&mut self.j));
    }
}

impl fmt::Debug for Rc4 {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("Rc4")
    }
}
