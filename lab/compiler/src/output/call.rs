//! An entry point, and what one call of it needs.

use cyclesmith_lang::kernel::Parameter;

#[derive(Clone, Debug)]
pub struct EntryPoint {
    pub name: String,
    pub address: u64,
    /// The address after its last instruction.
    pub end: u64,
    pub parameters: Vec<Parameter>,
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
