//! A system call's view of the program's memory and state.

use std::borrow::Cow;
use std::io::{Read, Write};
use std::path::PathBuf;

use cyclesmith_target::Abi;

use super::errno::{Answer, EFAULT, ENAMETOOLONG};
use super::{Process, host};

const PATH_BYTES: u64 = 4096;
/// A buffer may be far larger than the host's memory, so it moves in pieces.
const PIECE_BYTES: u64 = 1 << 20;

/// Numbers laid out as C's `long`, which is as wide as a register.
pub(super) fn as_longs(numbers: &[u64], abi: &Abi) -> Vec<u8> {
    let bytes = |number: &u64| {
        number
            .to_le_bytes()
            .into_iter()
            .take(abi.word_bits as usize / 8)
    };
    numbers.iter().flat_map(bytes).collect()
}

impl Process<'_> {
    pub(super) fn bytes(&self, address: u64, length: u64) -> Answer<Cow<'_, [u8]>> {
        let memory = self.simulator.memory();
        memory.read(address, length as usize).ok_or(EFAULT)
    }

    pub(super) fn words<const N: usize>(&self, address: u64) -> Answer<[u64; N]> {
        let bytes = self.bytes(address, 8 * N as u64)?;
        let (words, _) = bytes.as_chunks();
        Ok(std::array::from_fn(|index| {
            u64::from_le_bytes(words[index])
        }))
    }

    pub(super) fn int(&self, address: u64) -> Answer<u32> {
        let value = self.simulator.memory().peek(address, 4);
        value.map(|value| value as u32).ok_or(EFAULT)
    }

    pub(super) fn put_int(&mut self, address: u64, value: u32) -> Answer {
        self.put(address, &value.to_le_bytes())
    }

    /// Zero if the instruction set has no state of this name.
    pub(super) fn read_state(&mut self, name: &str) -> u64 {
        (self.simulator.hart_mut().state(name)).map_or(0, |word| *word as u64)
    }

    pub(super) fn long_bytes(&self) -> u64 {
        u64::from(self.abi.word_bits / 8)
    }

    pub(super) fn longs<const N: usize>(&self, address: u64) -> Answer<[u64; N]> {
        let size = self.long_bytes() as usize;
        let bytes = self.bytes(address, (size * N) as u64)?;
        Ok(std::array::from_fn(|index| {
            let mut long = [0; 8];
            long[..size].copy_from_slice(&bytes[size * index..][..size]);
            u64::from_le_bytes(long)
        }))
    }

    pub(super) fn path(&self, address: u64) -> Answer<PathBuf> {
        for length in 0..PATH_BYTES {
            if let [text @ .., 0] = &*self.bytes(address, length + 1)? {
                return Ok(host::path_from_bytes(text));
            }
        }
        Err(ENAMETOOLONG)
    }

    /// Gives 0, as most calls do that fill something in.
    pub(super) fn put(&mut self, address: u64, bytes: &[u8]) -> Answer {
        let memory = self.simulator.memory_mut();
        memory.write(address, bytes).ok_or(EFAULT).and(Ok(0))
    }

    pub(super) fn check_writable(&self, address: u64, length: u64) -> Answer<()> {
        let memory = self.simulator.memory();
        (memory.may_write(address, length as usize).then_some(())).ok_or(EFAULT)
    }

    /// Fills a buffer from `source`, until either ends, and says with how many bytes.
    pub(super) fn fill(&mut self, address: u64, length: u64, source: &mut dyn Read) -> Answer {
        self.check_writable(address, length)?;
        let (mut filled, mut piece) = (0, Vec::new());
        loop {
            piece.clear();
            let wanted = PIECE_BYTES.min(length - filled);
            let count = source.take(wanted).read_to_end(&mut piece)? as u64;
            self.put(address + filled, &piece)?;
            filled += count;
            if count < PIECE_BYTES {
                return Ok(filled);
            }
        }
    }

    /// Writes all of a buffer to `sink`.
    pub(super) fn drain(&self, address: u64, length: u64, sink: &mut dyn Write) -> Answer {
        if !self.simulator.memory().may_read(address, length as usize) {
            return Err(EFAULT);
        }
        for done in (0..length).step_by(PIECE_BYTES as usize) {
            sink.write_all(&self.bytes(address + done, PIECE_BYTES.min(length - done))?)?;
        }
        sink.flush()?;
        Ok(length)
    }

    pub(super) fn put_words(&mut self, address: u64, words: &[u64]) -> Answer {
        let bytes: Vec<u8> = words.iter().flat_map(|word| word.to_le_bytes()).collect();
        self.put(address, &bytes)
    }

    pub(super) fn put_longs(&mut self, address: u64, longs: &[u64]) -> Answer {
        self.put(address, &as_longs(longs, self.abi))
    }

    pub(super) fn offer_longs(&mut self, address: u64, longs: &[u64]) -> Answer {
        match address {
            0 => Ok(0),
            _ => self.put_longs(address, longs),
        }
    }

    /// For a result that the program may decline with a null pointer.
    pub(super) fn offer_words(&mut self, address: u64, words: &[u64]) -> Answer {
        match address {
            0 => Ok(0),
            _ => self.put_words(address, words),
        }
    }
}
