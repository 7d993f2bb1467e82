//! What a base needs beyond its file: a calling convention, and a way to become a Linux program.

mod alpha;
mod assembler;
pub(crate) mod header;
mod rv64;

use cyclesmith_lang::Diagnostic;
use cyclesmith_lang::isa::InstructionSet;

use crate::code::Operand;
use crate::elf::Platform;
use crate::graph::{Graph, Id};

/// Enough for three reserved, and for any instruction's operands.
const FEWEST_REGISTERS: u32 = 12;

/// An entry point is a leaf routine with no stack. It keeps only the data register, and those
/// that are not allocatable.
#[derive(Clone, Debug)]
pub(crate) struct Convention {
    /// Points into the program's data. The caller sets it.
    pub data: u32,
    /// Holds the return address.
    pub link: u32,
    /// Kept free for moves between blocks.
    pub scratch: u32,
    /// Kept free for the address of a slot or a constant that no displacement reaches.
    pub far: Option<u32>,
    pub zero: Option<u32>,
    /// Each parameter's address, followed by its length if that is a range.
    pub arguments: Vec<u32>,
    pub allocatable: Vec<u32>,
    /// Which to return with, of several that would do.
    pub return_mnemonic: Option<&'static str>,
}

/// How its programs start, if the base has a Linux.
pub(crate) fn platform(isa: &InstructionSet) -> Option<&'static Platform> {
    (alpha::is_alpha(isa).then_some(&alpha::PLATFORM))
        .or(rv64::is_rv64(isa).then_some(&rv64::PLATFORM))
}

impl Convention {
    pub(crate) fn of(isa: &InstructionSet) -> Result<Self, Diagnostic> {
        let file = &isa.register_files[0];
        let count = file.names.len() as u32;
        if alpha::is_alpha(isa) {
            return Ok(alpha::convention());
        }
        if rv64::is_rv64(isa) {
            return Ok(rv64::convention());
        }
        let mut allocatable: Vec<u32> = (0..count)
            .filter(|&register| Some(register) != file.zero)
            .collect();
        let (Some(data), Some(scratch), Some(&link), FEWEST_REGISTERS..) = (
            allocatable.pop(),
            allocatable.pop(),
            allocatable.last(),
            count,
        ) else {
            return Err(Diagnostic::new(format!(
                "`{}` has {count} registers, and the compiler needs {FEWEST_REGISTERS}",
                isa.base
            )));
        };
        let arguments = allocatable[..allocatable.len() - 1].to_vec();
        Ok(Self {
            data,
            link,
            scratch,
            far: None,
            zero: file.zero,
            arguments,
            allocatable,
            return_mnemonic: None,
        })
    }

    /// The operand that reads `id`.
    pub(crate) fn read(&self, id: Id) -> Operand {
        match (id, self.zero) {
            (Graph::BASE, _) => Operand::Register(self.data),
            (Graph::ZERO, Some(zero)) => Operand::Register(zero),
            _ => Operand::Read(id),
        }
    }
}
