//! RC4. Its state is indexed by secrets.

use alloc::boxed::Box;
use alloc::vec::Vec;
use core::fmt;
use core::mem::replace;

use super::word::Word;
use crate::scrub::{Depth, scrubbed};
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
        let mut state: Box<[u32; 256]> = Box::new(core::array::from_fn(|i| i as u32));
        scrubbed(Depth::LEGACY_KEY, || {
            let mut j = 0u8;
            for (i, &byte) in (0..256).zip(key.iter().cycle()) {
                j = j.wrapping_add(byte).wrapping_add(state[i] as u8);
                state.swap(i, j.into());
            }
        });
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
        let (state, mut i, mut j) = (&mut *self.state, self.i, u32::from(self.j));
        // A load that may follow a store to the same entry waits for that store's address, so the
        // next two entries are read ahead, and again in the rare case that a swap changes one.
        let mut ahead = [0, 1].map(|step| state[usize::from(i.wrapping_add(step))]);
        while data.len() >= 8 {
            let (mut bytes, rest) = data.split_at(8);
            let rows = [i & !7, i.wrapping_add(8) & !7].map(usize::from);
            let place = |step: usize| rows[step / 8] + step % 8;
            let minus_next = (!u32::from(i)).pin();
            let mut word = 0;
            unroll!(STEP in [0, 1, 2, 3, 4, 5, 6, 7] {
                if STEP.is_multiple_of(4) {
                    word = u32::from_le_bytes(bytes.get_in().as_chunks().0[STEP / 4]);
                }
                let x = replace(&mut ahead[STEP % 2], state[place(STEP + 2)]);
                j = j.plus(x).pin();
                let y = replace(&mut state[j as usize % 256], x);
                state[place(STEP)] = y;
                if (j.plus(minus_next).minus(STEP as u32).pin() as u8) < 2 {
                    rarely(state);
                    ahead[1 - STEP % 2] = state[place(STEP + 1)];
                    ahead[STEP % 2] = state[place(STEP + 2)];
                }
                word = (word ^ x.plus(y).look_up(state)).rotr(8).pin();
                if STEP % 4 == 3 {
                    bytes.get_out().as_chunks_mut().0[STEP / 4] = word.to_le_bytes();
                }
            });
            (i, data) = (i.wrapping_add(8), rest);
        }
        (self.i, self.j) = (i, j as u8);
        self.run_bytes(Buffer(data));
    }

    fn run_bytes(&mut self, Buffer(data): Buffer<'_>) {
        for mut byte in data {
            let x = self.state[usize::from(self.i)];
            self.j = self.j.wrapping_add(x as u8);
            let y = replace(&mut self.state[usize::from(self.j)], x);
            self.state[usize::from(self.i)] = y;
            *byte.get_out() = *byte.get_in() ^ x.plus(y).look_up(&self.state) as u8;
            self.i = self.i.wrapping_add(1);
        }
    }
}

/// Keeps a branch a branch, and out of line: a conditional move would wait for the loads.
#[cold]
#[inline(always)]
fn rarely(state: &mut [u32; 256]) {
    zeroize::optimization_barrier(state);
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
