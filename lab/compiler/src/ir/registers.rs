//! Classes of register, and the registers of each that compiled code may use.

use cyclesmith_lang::Diagnostic;
use cyclesmith_lang::isa::{InstructionSet, OperandKind};
use cyclesmith_target::{Convention, Target};

/// One of the instruction set's register files. A value lives only in registers of its own class.
///
/// Registers are numbered straight through the files, so a number also tells the class.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct RegisterClass(usize);

impl RegisterClass {
    pub(crate) const GENERAL: Self = Self(0);

    /// `None` for an immediate.
    pub(crate) fn of(operand: OperandKind) -> Option<Self> {
        match operand {
            OperandKind::Register { file, .. } => Some(Self(file)),
            OperandKind::Immediate { .. } => None,
        }
    }

    /// The numbers of its registers.
    pub(crate) fn numbers(self, isa: &InstructionSet) -> std::ops::Range<u32> {
        let count = |file: usize| isa.register_files[file].names.len() as u32;
        let first = (0..self.0).map(count).sum();
        first..first + count(self.0)
    }
}

/// The registers of one class that the allocator hands out.
pub(crate) struct Bank<'a> {
    pub class: RegisterClass,
    pub allocatable: &'a [u32],
    /// Kept free for moves between blocks.
    pub scratch: u32,
}

/// A bank for each class that the convention gives registers to.
pub(crate) fn banks(convention: &Convention) -> Vec<Bank<'_>> {
    vec![Bank {
        class: RegisterClass::GENERAL,
        allocatable: &convention.allocatable,
        scratch: convention.scratch,
    }]
}

pub(crate) fn convention(target: &Target) -> Result<&Convention, Diagnostic> {
    let isa = target.isa();
    target.descriptor().convention.as_ref().ok_or_else(|| {
        Diagnostic::new(format!(
            "`{}` has {} registers, and the compiler needs {}",
            isa.base,
            isa.register_files[0].names.len(),
            Convention::FEWEST_REGISTERS
        ))
    })
}
