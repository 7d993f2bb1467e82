//! Which instruction set a program runs on, and which extension an illegal instruction wants.

use std::collections::HashSet;

use cyclesmith_catalog::{self as catalog, Kind};
use cyclesmith_sim::Program;
use cyclesmith_target::machine::Model;
use cyclesmith_target::{Architecture, Descriptor, Target, files};

use super::Invocation;
use crate::Error;
use crate::sim::TargetNames;

/// `--isa`, or else what the file declares. The machine's own set serves if the file declares none,
/// or if it has an extension of a kind that no file can declare.
/// With `keeps_own`, the machine's standard extensions stay too.
/// It comes with a warning if the file's declaration gave the machine more than it has.
pub(super) fn target(
    program: &Program,
    invocation: &Invocation,
    keeps_own: bool,
) -> Result<(Target, Option<String>), Error> {
    let names = invocation.target;
    let (machine, loaded) = (names.machine.display(), names.machine()?);
    if loaded.model == Model::Vliw {
        return Err(Error::Usage(format!(
            "`{machine}` is a VLIW, and an ELF program has no bundles: choose an in-order or out-of-order machine"
        )));
    }
    if names.isa.is_some() {
        return Ok((names.target()?, None));
    }
    let own = loaded.isa.clone();
    let same_abi = loaded.own_descriptor()?.and_then(|own| own.abi) == Some(program.abi);
    let mut parts = own.split('+').map(str::trim).skip(1);
    let custom = parts.any(|part| !part.starts_with('z') || files::is_path(part));
    if same_abi && (custom || program.extensions.is_none()) {
        return Ok((names.target()?, None));
    }
    let kept = own.split('+').skip(1).filter(|_| keeps_own && same_abi);
    let mut wanted = Vec::from_iter(kept.map(|part| part.trim().to_owned()));
    let declared = program.extensions.iter().flatten();
    wanted.extend(Vec::from_iter(
        declared.filter(|name| !wanted.contains(name)).cloned(),
    ));
    let extensions = built_in(&wanted);
    let target = if same_abi {
        Target::with_extensions(loaded, &extensions)?
    } else {
        let isa = [&[program.abi.usual_base], &extensions[..]]
            .concat()
            .join("+");
        let isa = Some(isa.as_ref());
        TargetNames { isa, ..names }.target()?
    };
    let lacking = match target.isa_name() == own {
        true => Vec::new(),
        false => lacking(&target)?,
    };
    let warning = (!lacking.is_empty()).then(|| {
        format!(
            "`{machine}` lacks `{}`, which the program is built for, so these figures are for that core with `{}` in place of its `{own}`; pass `--isa` to choose",
            lacking.join("`, `"),
            target.isa_name()
        )
    });
    Ok((target, warning))
}

/// The target's base, or each of its extensions, that the machine's own set does not cover.
fn lacking(target: &Target) -> Result<Vec<String>, Error> {
    let (given, Some(own)) = (target.isa(), target.machine().own_isa()?) else {
        return Ok(Vec::new());
    };
    if Descriptor::of(&own)?.abi != target.descriptor().abi {
        return Ok(vec![given.base.clone()]);
    }
    let has = HashSet::<&String>::from_iter(own.instructions.iter().map(|each| &each.mnemonic));
    let missing = given
        .instructions
        .iter()
        .filter(|each| !has.contains(&each.mnemonic));
    let mut names = Vec::from_iter(missing.map(|each| each.extension.clone()));
    names.dedup();
    Ok(names)
}

/// Each of these extensions that is built in, but for those that another of them includes.
fn built_in(names: &[String]) -> Vec<&'static str> {
    let files: Vec<_> = names
        .iter()
        .filter_map(|name| catalog::find(Kind::Isa, name))
        .collect();
    let included = |name| {
        files
            .iter()
            .any(|file| file.text.contains(&format!("\ninclude {name};")))
    };
    files
        .iter()
        .map(|file| file.name)
        .filter(|name| !included(*name))
        .collect()
}

/// What is known of bits that the target has no instruction for.
pub(super) fn identify(target: &Target, bits: u32, address: u64) -> Option<String> {
    let descriptor = target.descriptor();
    let base = descriptor.abi?.usual_base;
    let owners = catalog::files(Kind::Isa).filter_map(|file| {
        // One that was written for another base fails to load.
        let wider = Target::load("dataflow", Some(&format!("{base}+{}", file.name)), &[]).ok()?;
        let text = wider.disassemble(&bits.to_le_bytes(), address)?;
        let is_extension = file.text.contains("\nextension ");
        is_extension.then(|| (wider.isa().instructions.len(), file.name, text))
    });
    let isa = target.isa_name();
    let is_riscv = descriptor.architecture() == Some(Architecture::RiscV);
    let found = owners.min().map(|(_, extension, text)| match extension {
        "machine_mode" => {
            format!("it is `{text}` of the privileged architecture: pass `--system bare-metal`")
        }
        _ => {
            format!("it is `{text}` of the extension `{extension}`: pass `--isa {isa}+{extension}`")
        }
    });
    if (descriptor.free_opcodes.as_ref()).is_some_and(|free| free.contains(bits)) {
        let own = format!(
            "its opcode is a custom one: name the file that defines it, as in `--isa {isa}+./mine.isa`"
        );
        return Some(found.map_or(own.clone(), |found| format!("{own}; or else {found}")));
    }
    let floats = FLOATS.iter().filter(|_| target.isa().word_bits == 32);
    let absent = (floats.chain(ABSENT)).find(|(mask, value, _)| is_riscv && bits & mask == *value);
    found.or(absent.map(|(.., what)| format!("it belongs to {what}, which is not simulated")))
}

const FLOAT: &str = "floating point on RV32";

/// Loads and stores in both lengths, arithmetic, and the flags.
const FLOATS: &[(u32, u32, &str)] = &[
    (0x0000_605f, 0x0000_2007, FLOAT),
    (0xffff_2001, 0x0000_2000, FLOAT),
    (0x0400_0073, 0x0000_0043, FLOAT),
    (0x0400_007f, 0x0000_0053, FLOAT),
    (0xffc0_007f, 0x0000_0073, FLOAT),
];

/// Mask, value and name of RISC-V's other encodings. The first that fits counts.
const ABSENT: &[(u32, u32, &str)] = &[
    (0x0000_007f, 0x0000_0057, "the vector extension V"),
    (0x0000_705f, 0x0000_1007, "the half-precision extension Zfh"),
    (0x0600_007f, 0x0400_0053, "the half-precision extension Zfh"),
    (0x0600_0073, 0x0400_0043, "the half-precision extension Zfh"),
    (0x0000_705f, 0x0000_4007, "the quad-precision extension Q"),
    (0x0600_007f, 0x0600_0053, "the quad-precision extension Q"),
    (0x0600_0073, 0x0600_0043, "the quad-precision extension Q"),
    (0x0000_005f, 0x0000_0007, "the vector extension V"),
    (
        0x0000_7fff,
        0x0000_200f,
        "the cache-block extensions Zicbom and Zicboz",
    ),
    (0xfff0_007f, 0x0150_0073, "the entropy extension Zkr"),
    (
        0x3000_007f,
        0x1000_0073,
        "the rest of the privileged architecture",
    ),
    (
        0x2000_007f,
        0x2000_0073,
        "the rest of the privileged architecture",
    ),
];
