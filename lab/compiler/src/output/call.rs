//! An entry point, and what one call of it needs.

use std::ops::Range;

use cyclesmith_lang::kernel::Parameter;

#[derive(Clone, Debug)]
pub struct EntryPoint {
    pub name: String,
    pub address: u64,
    /// The address after its last instruction.
    pub end: u64,
    /// The addresses of each routine that it calls, however indirectly.
    pub routines: Vec<Range<u64>>,
    pub parameters: Vec<Parameter>,
}

impl EntryPoint {
    /// The addresses of all the code that it can run.
    pub fn code(&self) -> impl Iterator<Item = Range<u64>> {
        std::iter::once(self.address..self.end).chain(self.routines.iter().cloned())
    }

    /// The size of that code.
    pub fn code_bytes(&self) -> u64 {
        self.code().map(|part| part.end - part.start).sum()
    }
}

/// One call of an entry point. With the code and data in memory: add the buffers, set the
/// registers, run from `start` until the program counter is `stop`, and read the outputs.
#[derive(Clone, Debug)]
pub struct Call {
    pub start: u64,
    /// An address with no code.
    pub stop: u64,
    pub registers: Vec<(u32, u128)>,
    /// One for each parameter, and on a CryptoManiac its tables and keys. An output's is zeros.
    pub buffers: Vec<Buffer>,
    pub outputs: Vec<Output>,
}

#[derive(Clone, Debug)]
pub struct Buffer {
    pub address: u64,
    pub bytes: Vec<u8>,
}

#[derive(Clone, Copy, Debug)]
pub struct Output {
    pub address: u64,
    pub length: usize,
}
