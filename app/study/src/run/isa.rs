//! Which instruction set a program runs on.

use std::collections::HashSet;

use cyclesmith_catalog::{self as catalog, Kind};
use cyclesmith_sim::Program;
use cyclesmith_target::machine::Model;
use cyclesmith_target::{Descriptor, Machine, Target, files};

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
    let (own, own_abi) = (
        loaded.isa.clone(),
        loaded.own_descriptor()?.and_then(|own| own.abi),
    );
    let same_abi = own_abi == Some(program.abi);
    let base = program.abi.usual_base;
    let with_isa = |isa: &str| {
        TargetNames {
            isa: Some(isa.as_ref()),
            ..names
        }
        .target()
    };
    let given = names.isa.map(|_| names.target());
    let suits = matches!(&given, Some(Ok(target)) if target.descriptor().abi == Some(program.abi));
    if let Some(narrow) = own_abi.filter(|own| own.word_bits < program.abi.word_bits)
        && !suits
        && with_isa(base).is_err()
    {
        return Err(Error::Usage(format!(
            "{} is a {}-bit program, and `{machine}` is a {}-bit core: build it with \
             `-march=rv32imac -mabi=ilp32`, or choose a wider machine, such as `rocket`",
            invocation.name, program.abi.word_bits, narrow.word_bits
        )));
    }
    refuse_short_vectors(program, invocation.name, &loaded)?;
    if let Some(target) = given {
        return Ok((target?, None));
    }
    refuse_misread(program, invocation.name)?;
    let mut parts = own.split('+').map(str::trim).skip(1);
    let custom = parts.any(|part| !is_standard(part));
    if same_abi && (custom || program.extensions.is_none()) {
        return Ok((names.target()?, None));
    }
    let kept = own.split('+').skip(1).filter(|_| keeps_own && same_abi);
    let mut wanted = Vec::from_iter(kept.map(|part| part.trim().to_owned()));
    let unit = loaded.vector.as_ref().map(|_| "v");
    for declared in program
        .extensions
        .iter()
        .flatten()
        .map(String::as_str)
        .chain(unit)
    {
        let name = if declared.starts_with("zve") {
            "v"
        } else {
            declared
        };
        // With no vector unit, a program runs until it uses one.
        if !wanted.iter().any(|each| each == name)
            && (loaded.vector.is_some() || !needs_vectors(name))
        {
            wanted.push(name.into());
        }
    }
    let with = |extensions: &[&str]| match same_abi {
        true => Ok(Target::with_extensions(loaded.clone(), extensions)?),
        false => with_isa(&[&[base], extensions].concat().join("+")),
    };
    // One that `rv32` can't take, for want of floating point, matters only if the program uses it.
    let target = with(&built_in(&wanted)).or_else(|_| {
        wanted.retain(|name| plain_target(&format!("{base}+{name}")).is_some());
        with(&built_in(&wanted))
    })?;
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

fn is_standard(extension: &str) -> bool {
    (extension.starts_with('z') || ["v", "rva23"].contains(&extension))
        && !files::is_path(extension)
}

pub(super) fn needs_vectors(extension: &str) -> bool {
    extension.starts_with("zv") || ["v", "rvv", "rva23"].contains(&extension)
}

/// On a machine that has every unit that it needs.
pub(super) fn plain_target(isa: &str) -> Option<Target> {
    let machine = if isa.split('+').any(needs_vectors) {
        "x280"
    } else {
        "dataflow"
    };
    Target::load(machine, Some(isa), &[]).ok()
}

/// These extensions reuse the encodings of `rv64`'s floating point, so nothing would fault.
fn refuse_misread(program: &Program, name: &str) -> Result<(), Error> {
    let mut declared = program.extensions.iter().flatten();
    let found = declared.find(|each| ["zcmp", "zcmt", "zfinx"].contains(&each.as_str()));
    match found.filter(|_| program.abi.word_bits == 64) {
        Some(extension) => Err(Error::Failed(format!(
            "{name} is built for `{extension}`, which is not simulated, and whose instructions mean \
             something else on `rv64`: leave it out of `-march`, or pass `--isa` if the program has none of them"
        ))),
        None => Ok(()),
    }
}

/// Code for longer registers would run, and leave out some of its elements.
fn refuse_short_vectors(program: &Program, name: &str, machine: &Machine) -> Result<(), Error> {
    let length = |name: &String| {
        name.strip_prefix("zvl")?
            .strip_suffix('b')?
            .parse::<u32>()
            .ok()
    };
    let needed = program.extensions.iter().flatten().filter_map(length).max();
    match needed.zip(machine.vector.as_ref()) {
        Some((needed, unit)) if needed > unit.length => Err(Error::Usage(format!(
            "{name} is built for vector registers of at least {needed} bits, and those of `{}` have {}: \
             pass `--set vector.length={needed}`, or build it without `zvl{needed}b`",
            machine.name, unit.length
        ))),
        _ => Ok(()),
    }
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
    // What only two extensions have together counts as the later one's, which the core may have.
    let extensions =
        HashSet::<&String>::from_iter(own.instructions.iter().map(|each| &each.extension));
    let missing = given
        .instructions
        .iter()
        .filter(|each| !has.contains(&each.mnemonic) && !extensions.contains(&each.extension));
    let mut names = Vec::from_iter(missing.map(|each| each.extension.clone()));
    names.dedup();
    // These only let other extensions' instructions take more widths.
    let wider = ["zvfhmin", "zvknhb"].map(String::from).into_iter();
    names.extend(
        wider.filter(|name| given.extensions.contains(name) && !own.extensions.contains(name)),
    );
    Ok(names)
}

/// Each of these extensions that is built in, but for those that another of them includes. `v` always shows.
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
        .filter(|name| *name == "v" || !included(*name))
        .collect()
}
