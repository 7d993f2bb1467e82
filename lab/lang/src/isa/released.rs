//! Opens the copies of built-in bases that users saved before bases had descriptors.
//!
//! Such a copy gets the descriptor of the base that it was copied from. This is the only place
//! where a base's name means anything.

use super::load::read_base;
use super::{InstructionSet, Setting};
use crate::{Diagnostic, Resolver, Source};

/// Each base of that time, with the mnemonics that tell a renamed copy of it.
const BASES: [(&str, [&str; 3]); 6] = [
    ("alpha", ["callsys", "ldah", "cmoveq"]),
    ("rv64", ["ecall", "auipc", "addiw"]),
    ("cryptomaniac", ["done", "ldt", "xor-sbox"]),
    ("pax32", PAX),
    ("pax64", PAX),
    ("pax128", PAX),
];
const PAX: [&str; 3] = ["shrp", "addhi", "mul.lo"];

/// The descriptor of a base that declares none.
pub(super) fn descriptor(
    copy: &InstructionSet,
    resolver: &dyn Resolver,
) -> Result<Vec<Setting>, Diagnostic> {
    let has = |mnemonic: &&str| (copy.instructions.iter()).any(|each| each.mnemonic == *mnemonic);
    let by_name = BASES.iter().find(|(name, _)| copy.base == *name);
    let by_content = || BASES.iter().find(|(_, marks)| marks.iter().all(has));
    let Some((name, _)) = by_name.or_else(by_content) else {
        return Ok(Vec::new());
    };
    let source = (resolver.resolve(name, &Source::new("", ""))).map_err(Diagnostic::new)?;
    let original = read_base(&source, resolver)?.isa.into_owned();
    // A copy with other registers can't keep the calling convention or run the same programs.
    let fits = shape(copy) == shape(&original);
    let names_registers = |key: &str| key == "abi" || key.contains("_register");
    let mut settings = original.descriptor;
    settings.retain(|setting| fits || !names_registers(&setting.key));
    Ok(settings)
}

fn shape(isa: &InstructionSet) -> Option<(u32, usize, Option<u32>)> {
    let general = isa.register_files.first()?;
    Some((general.width, general.names.len(), general.zero))
}
