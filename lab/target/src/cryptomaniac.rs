//! The addresses that a CryptoManiac gives to an element's separate memories, which the
//! compiler and the hardware's drivers must agree on. The data memory starts at 0.

use std::sync::OnceLock;

use cyclesmith_catalog::Kind;
use cyclesmith_lang::isa::{Instruction, InstructionSet};

use crate::files::Recorder;
use crate::parts::Parts;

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

/// Whether a set has exactly the built-in CryptoManiac's instructions, which the RTL decodes.
pub fn has_original_instructions(isa: &InstructionSet) -> bool {
    static ORIGINAL: OnceLock<Option<InstructionSet>> = OnceLock::new();
    let load = || Parts::given("cryptomaniac".as_ref())?.load(&Recorder::new(Kind::Isa));
    let same = |(a, b): (&Instruction, &Instruction)| {
        (&a.encoding, &a.meaning) == (&b.encoding, &b.meaning)
    };
    ORIGINAL
        .get_or_init(|| load().ok())
        .as_ref()
        .is_some_and(|original| {
            isa.instructions.len() == original.instructions.len()
                && isa
                    .instructions
                    .iter()
                    .zip(&original.instructions)
                    .all(same)
        })
}
