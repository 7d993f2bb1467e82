use std::fs;
use std::path::{Path, PathBuf};
use std::process::{Command, Output};

use cyclesmith_lang::isa::OperandKind;
use cyclesmith_target::Target;

pub(crate) fn alpha(extensions: &str) -> Target {
    Target::load("4w", Some(&format!("alpha{extensions}")), &[]).unwrap()
}

pub(crate) fn output(command: &mut Command) -> Output {
    command
        .output()
        .unwrap_or_else(|error| panic!("can't run {command:?} (see .ci/packages): {error}"))
}

pub(crate) fn succeed(command: &mut Command) -> Vec<u8> {
    let output = output(command);
    assert!(
        output.status.success(),
        "{command:?} ended with {}: {}",
        output.status,
        String::from_utf8_lossy(&output.stderr)
    );
    output.stdout
}

/// Builds `name`, a C or assembly file with this text, into a program with no C library.
pub(crate) fn build(folder: &Path, name: &str, text: &str, flags: &[&str]) -> PathBuf {
    let (source, program) = (folder.join(name), folder.join(name).with_extension("elf"));
    fs::write(&source, text).unwrap();
    let mut gcc = Command::new("alpha-linux-gnu-gcc");
    succeed(
        gcc.args(["-O2", "-mcpu=ev6", "-nostdlib", "-Wl,--no-relax"])
            .args(flags)
            .arg(source)
            .arg("-o")
            .arg(&program),
    );
    program
}

/// Random fields for an instruction, with registers from `registers`.
pub(crate) fn random_fields(
    target: &Target,
    instruction: usize,
    registers: &[u64],
    random: &mut fastrand::Rng,
) -> Vec<u64> {
    let operands = target.isa().instructions[instruction].operands.iter();
    operands
        .map(|operand| match operand.kind {
            OperandKind::Register { .. } => registers[random.usize(..registers.len())],
            OperandKind::Immediate { width, .. } => random.u64(..1 << width),
        })
        .collect()
}
