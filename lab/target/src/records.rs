//! A program's record of the encodings that it was written with.
//!
//! An instruction with no `encoding` gets other bits when its files change or change places. The same
//! bits may then be another instruction, and the program would give wrong results without a fault.

use cyclesmith_lang::isa::Instruction;

use crate::Target;

/// The ELF section, which holds a text for each instruction and takes no memory.
pub const SECTION: &str = ".cyclesmith.encodings";

const CUSTOM_OPCODES: [u8; 4] = [0x0b, 0x2b, 0x5b, 0x7b];

/// Whether it has one of the major opcodes that RISC-V leaves to extensions.
pub fn is_custom(instruction: &Instruction) -> bool {
    let opcode = instruction
        .encoding
        .as_ref()
        .map(|encoding| encoding.bits as u8 & 0x7f);
    opcode.is_some_and(|opcode| CUSTOM_OPCODES.contains(&opcode))
}

/// Its name, in characters that mean nothing to an assembler, and its fixed bits.
fn record(instruction: &Instruction) -> Option<(String, String)> {
    let name = instruction
        .mnemonic
        .replace(|c: char| !c.is_ascii_alphanumeric() && c != '.', "_");
    Some((name, format!("{:#x}", instruction.encoding.as_ref()?.bits)))
}

/// The assembler's lines that record a custom instruction.
pub fn directives(instruction: &Instruction) -> Option<[String; 3]> {
    let (name, bits) = record(instruction).filter(|_| is_custom(instruction))?;
    Some([
        format!(".pushsection {SECTION}, \"MS\", @progbits, 1"),
        format!(".string \"{name} {bits}\""),
        ".popsection".into(),
    ])
}

/// An instruction that `target` encodes otherwise than a program's `section` says.
pub fn moved(target: &Target, section: &[u8]) -> Option<String> {
    if section.is_empty() {
        return None;
    }
    let own = Vec::from_iter(target.isa().instructions.iter().filter_map(record));
    let text = String::from_utf8_lossy(section);
    let mut records = text.split('\0').filter_map(|record| record.split_once(' '));
    let (name, _) = records.find(|&(name, bits)| {
        let mut namesakes = own.iter().filter(|each| each.0 == name).peekable();
        namesakes.peek().is_some() && namesakes.all(|each| each.1 != bits)
    })?;
    Some(name.into())
}
