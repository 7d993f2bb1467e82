//! How compiled code uses the general registers.

use cyclesmith_lang::Diagnostic;
use cyclesmith_lang::isa::RegisterFile;

use super::settings::Settings;

/// An entry point is a leaf routine with no stack. It keeps only the data register, and those
/// that are not allocatable.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Convention {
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
    pub return_mnemonic: Option<String>,
}

const REQUIRED: [&str; 5] = [
    "data_register",
    "link_register",
    "scratch_register",
    "argument_registers",
    "allocatable_registers",
];

impl Convention {
    /// Enough for three reserved, and for any instruction's operands.
    pub const FEWEST_REGISTERS: u32 = 12;
    const FEWEST_ALLOCATABLE: usize = Self::FEWEST_REGISTERS as usize - 3;

    /// The one that the descriptor gives, or else the default.
    pub(super) fn read(
        settings: &Settings<'_>,
        general: &RegisterFile,
    ) -> Result<Option<Self>, Diagnostic> {
        let far = settings.number("far_register")?;
        let return_mnemonic = settings.text("return_instruction")?.map(str::to_owned);
        if !settings.all_or_none(&REQUIRED)? {
            settings.all_or_none(&["far_register", REQUIRED[0]])?;
            return Ok(Self::by_default(general, return_mnemonic));
        }
        let number = |key| settings.number(key).map(Option::unwrap_or_default);
        let numbers = |key| settings.numbers(key).map(Option::unwrap_or_default);
        let convention = Self {
            data: number("data_register")?,
            link: number("link_register")?,
            scratch: number("scratch_register")?,
            far,
            zero: general.zero,
            arguments: numbers("argument_registers")?.to_vec(),
            allocatable: numbers("allocatable_registers")?.to_vec(),
            return_mnemonic,
        };
        convention.check(settings, general.names.len())?;
        Ok(Some(convention))
    }

    /// The highest registers are the data pointer, the scratch register and the return address.
    fn by_default(general: &RegisterFile, return_mnemonic: Option<String>) -> Option<Self> {
        let count = general.names.len() as u32;
        let mut allocatable = Vec::from_iter((0..count).filter(|&each| Some(each) != general.zero));
        let (data, scratch) = (allocatable.pop()?, allocatable.pop()?);
        let (&link, arguments) = allocatable.split_last()?;
        (count >= Self::FEWEST_REGISTERS).then_some(Self {
            data,
            link,
            scratch,
            far: None,
            zero: general.zero,
            arguments: arguments.to_vec(),
            allocatable,
            return_mnemonic,
        })
    }

    fn check(&self, settings: &Settings<'_>, count: usize) -> Result<(), Diagnostic> {
        let refuse = |key, register, problem| {
            Err(settings.error(key, &format!("register {register} {problem}")))
        };
        let mut taken = Vec::from_iter(self.zero);
        for (key, registers) in [
            ("data_register", &[self.data][..]),
            ("scratch_register", &[self.scratch]),
            ("far_register", self.far.as_slice()),
            ("allocatable_registers", &self.allocatable),
        ] {
            for &register in registers {
                if register as usize >= count {
                    return refuse(key, register, "does not exist");
                } else if taken.contains(&register) {
                    return refuse(key, register, "already has another use");
                }
                taken.push(register);
            }
        }
        let mut passed = Vec::new();
        for (key, registers) in [
            ("link_register", &[self.link][..]),
            ("argument_registers", &self.arguments),
        ] {
            for &register in registers {
                if !self.allocatable.contains(&register) {
                    return refuse(key, register, "must be among `allocatable_registers`");
                } else if passed.contains(&register) {
                    return refuse(key, register, "already has another use");
                }
                passed.push(register);
            }
        }
        if self.allocatable.len() < Self::FEWEST_ALLOCATABLE {
            let message = format!("the compiler needs {} of these", Self::FEWEST_ALLOCATABLE);
            return Err(settings.error("allocatable_registers", &message));
        }
        Ok(())
    }

    /// Whether compiled code may change a register.
    pub(super) fn may_change(&self, register: u32) -> bool {
        self.allocatable.contains(&register)
            || self.scratch == register
            || self.far == Some(register)
    }
}
