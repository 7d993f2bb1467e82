//! The addresses that the base `cryptomaniac` gives to an element's separate memories, which the
//! compiler and the hardware's drivers must agree on. The data memory starts at 0.

pub const BASE: &str = "cryptomaniac";
/// Each slot's S-box follows the one before.
pub const SBOXES: u64 = 0x1_0000;
pub const SBOX_BYTES: usize = 1024;
/// Where `done` jumps.
pub const IDLE: u64 = 0x1_8000;
/// Each entry point's code starts at a multiple of `CODE_STRIDE` from here, which the hardware
/// sees as the start of its code memory.
pub const CODE: u64 = 0x2_0000;
pub const CODE_STRIDE: u64 = 0x1_0000;
/// The payloads of the request and of its result.
pub const REQUEST: u64 = 0x0100_0000;
pub const RESULT: u64 = 0x1100_0000;
/// Holds the request's length in bytes when its code starts.
pub const LENGTH_REGISTER: u32 = 1;
pub const MOST_SLOTS: usize = 8;
/// What the instructions can address, and so the size of an "unlimited" memory.
pub const MOST_CODE_BYTES: usize = 1 << 16;
pub const MOST_DATA_BYTES: usize = 1 << 15;
