//! What the tools must know of a base beyond its instructions, as its `.isa` file declares it.
//! Nothing else depends on which base it is, so a renamed copy behaves as the original.

mod abi;
mod convention;
mod settings;
#[cfg(test)]
mod tests;

use cyclesmith_lang::Diagnostic;
use cyclesmith_lang::isa::InstructionSet;

pub use abi::{Abi, Architecture};
pub use convention::Convention;

use crate::opcodes::FreeOpcodes;
use settings::Settings;

#[derive(Clone, Debug)]
pub struct Descriptor {
    /// Shared by the bases that take the same extensions. It may be empty.
    pub family: String,
    pub back_end: BackEnd,
    /// `None` if the base has too few registers to compile for.
    pub convention: Option<Convention>,
    /// Its ELF format and system calls, if it runs Linux programs.
    pub abi: Option<&'static Abi>,
    pub free_opcodes: Option<FreeOpcodes>,
}

/// Which half of the compiler turns a kernel's graph into this base's code.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum BackEnd {
    /// Selects instructions by their meaning, for any base.
    General,
    /// Knows the CryptoManiac's instructions, slots and memories.
    CryptoManiac,
}

const BACK_ENDS: [(&str, BackEnd); 2] = [
    ("general", BackEnd::General),
    ("cryptomaniac", BackEnd::CryptoManiac),
];

/// Only kernels act on the tuning, which they read as `base_tuning`.
const TUNINGS: [(&str, ()); 2] = [("compact", ()), ("fewest_instructions", ())];

impl Descriptor {
    /// Checks what the base declares.
    pub fn of(isa: &InstructionSet) -> Result<Self, Diagnostic> {
        let settings = Settings::new(&isa.descriptor)?;
        settings.choice("tuning", &TUNINGS)?;
        let general = &isa.register_files[0];
        let convention = Convention::read(&settings, general)?;
        let back_end = settings.choice("back_end", &BACK_ENDS)?;
        if back_end == Some(BackEnd::CryptoManiac) && isa.word_bits != 32 {
            return Err(settings.error("back_end", "this back end needs words of 32 bits"));
        }
        let abi = settings.choice("abi", &Abi::ALL.each_ref().map(|abi| (abi.name, abi)))?;
        if let Some(abi) = abi {
            abi.check(general, convention.as_ref()).map_err(|needs| {
                (settings.error("abi", &format!("the ABI `{}` needs {needs}", abi.name)))
                    .help("remove `abi` if this base need not run Linux programs")
            })?;
        }
        Ok(Self {
            family: settings.text("family")?.unwrap_or_default().to_owned(),
            back_end: back_end.unwrap_or(BackEnd::General),
            convention,
            abi,
            free_opcodes: read_free_opcodes(&settings)?,
        })
    }

    /// The real architecture whose programs it runs.
    pub fn architecture(&self) -> Option<Architecture> {
        self.abi.map(|abi| abi.architecture)
    }

    /// The registers that steer a return-address stack.
    pub fn link_registers(&self) -> &'static [u16] {
        self.abi.map_or(&[], |abi| abi.link_registers)
    }
}

fn read_free_opcodes(settings: &Settings<'_>) -> Result<Option<FreeOpcodes>, Diagnostic> {
    if !settings.all_or_none(&["free_opcodes", "opcode_mask", "register_fields"])? {
        return Ok(None);
    }
    let opcodes = settings.numbers("free_opcodes")?.unwrap_or_default();
    let mask = settings.number("opcode_mask")?.unwrap_or_default();
    if opcodes.iter().any(|opcode| opcode & !mask != 0) {
        return Err(settings.error("free_opcodes", "an opcode has bits outside `opcode_mask`"));
    }
    let fields = settings.numbers("register_fields")?.unwrap_or_default();
    FreeOpcodes::new(opcodes, mask, fields).map(Some).ok_or_else(|| {
        (settings.error("register_fields", "these fields do not fit beside the opcode"))
            .help("give the lowest bit of the result's field and then of each source's; each has 5 bits of its own, out of 32")
    })
}
