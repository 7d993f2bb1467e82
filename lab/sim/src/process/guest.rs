//! A system call's view of the program's memory.

use std::path::PathBuf;

use super::errno::{Answer, EFAULT, ENAMETOOLONG};
use super::{Process, host};

const PATH_BYTES: u64 = 4096;

impl Process<'_> {
    pub(super) fn bytes(&self, address: u64, length: u64) -> Answer<&[u8]> {
        let memory = self.simulator.memory();
        memory.read(address, length as usize).ok_or(EFAULT)
    }

    pub(super) fn words<const N: usize>(&self, address: u64) -> Answer<[u64; N]> {
        let (words, _) = self.bytes(address, 8 * N as u64)?.as_chunks();
        Ok(std::array::from_fn(|index| {
            u64::from_le_bytes(words[index])
        }))
    }

    pub(super) fn path(&self, address: u64) -> Answer<PathBuf> {
        for length in 0..PATH_BYTES {
            if let [text @ .., 0] = self.bytes(address, length + 1)? {
                return Ok(host::path_from_bytes(text));
            }
        }
        Err(ENAMETOOLONG)
    }

    /// Gives 0, as most calls do that fill something in.
    pub(super) fn put(&mut self, address: u64, bytes: &[u8]) -> Answer {
        let memory = self.simulator.memory_mut();
        let place = memory.writable(address, bytes.len()).ok_or(EFAULT)?;
        place.copy_from_slice(bytes);
        Ok(0)
    }

    pub(super) fn put_words(&mut self, address: u64, words: &[u64]) -> Answer {
        let bytes: Vec<u8> = words.iter().flat_map(|word| word.to_le_bytes()).collect();
        self.put(address, &bytes)
    }

    /// For a result that the program may decline with a null pointer.
    pub(super) fn offer_words(&mut self, address: u64, words: &[u64]) -> Answer {
        match address {
            0 => Ok(0),
            _ => self.put_words(address, words),
        }
    }
}
