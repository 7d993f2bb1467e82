//! Opens the copies of built-in files that users saved from earlier releases.
//!
//! A base that was saved before bases had descriptors gets the descriptor of the base that it was
//! copied from. This is the only place where a base's name means anything.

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

/// The FNV-1a hash of each extension's text from before it took both of RISC-V's word sizes.
const EXTENSIONS: [(&str, u64); 11] = [
    ("burke", 0xfabe_772c_70ad_017e),
    ("rotate", 0x39d8_ee54_61ae_d5d6),
    ("zba", 0x4a29_9ef9_833e_50ce),
    ("zbb", 0xee89_7041_d14b_0925),
    ("zbc", 0x2065_462f_2d81_c643),
    ("zbkb", 0x3dd2_6929_0912_5c6d),
    ("zbkx", 0x4905_31f7_3b21_3f5e),
    ("zbs", 0x9793_94ae_eba9_7d7d),
    ("zknd", 0x1bf9_00e2_2956_b795),
    ("zkne", 0x2436_65c0_d325_a6a1),
    ("zknh", 0x05c7_3646_e0ca_ee56),
];

/// Whether one source is the built-in extension `name` and the other an unedited copy of its earlier
/// text, so that laying both lays it once.
pub(super) fn are_one_extension(
    name: &str,
    sources: [&Source; 2],
    resolver: &dyn Resolver,
) -> bool {
    let is_earlier = |source: &&Source| {
        let hash = (source.text().bytes()).fold(0xcbf2_9ce4_8422_2325, |hash: u64, byte| {
            (hash ^ u64::from(byte)).wrapping_mul(0x100_0000_01b3)
        });
        EXTENSIONS.contains(&(name, hash))
    };
    sources.iter().any(is_earlier)
        && (resolver.resolve(name, &Source::new("", "")))
            .is_ok_and(|now| sources.iter().any(|source| source.text() == now.text()))
}
