//! Every instruction of `rv32`, `rv64` and their standard extensions.

mod encodings;
mod results;

use std::fs;
use std::path::Path;
use std::process::Command;

use cyclesmith_target::Target;
use fastrand::Rng;

use crate::tools::succeed;

const EXTENSIONS: [&str; 8] = ["zba", "zbb", "zbc", "zbs", "zkn", "zks", "zicond", "zcb"];

fn target(bits: u32) -> Target {
    Target::load(
        "p550",
        Some(&format!("rv{bits}+{}", EXTENSIONS.join("+"))),
        &[],
    )
    .unwrap()
}

fn tool(name: &str, folder: &Path) -> Command {
    let mut command = Command::new(format!("riscv64-linux-gnu-{name}"));
    command.current_dir(folder);
    command
}

/// Makes the program `p`. LLVM assembles it, since Debian 12's binutils lack Zicond and Zcb.
fn link(folder: &Path, bits: u32, text: &str) {
    fs::write(
        folder.join("p.s"),
        format!(".globl _start\n_start:\n{text}"),
    )
    .unwrap();
    // Only a line that asks for it may be compressed.
    let features = EXTENSIONS.into_iter().filter(|&name| name != "zcb");
    let features = String::from_iter(features.map(|name| format!(",+{name}")));
    succeed(Command::new("llvm-mc-19").current_dir(folder).args([
        &format!("-triple=riscv{bits}"),
        &format!("-mattr=+m,+a,+d{features}"),
        "-filetype=obj",
        "-riscv-add-build-attributes=false",
        "p.s",
        "-o=p.o",
    ]));
    succeed(tool("ld", folder).args([&format!("-melf{bits}lriscv"), "p.o", "-o", "p"]));
}

/// Any that the encoding can hold.
fn random_fields(target: &Target, index: usize, random: &mut Rng) -> Vec<u64> {
    loop {
        let operands = target.isa().instructions[index].operands.iter();
        let fields: Vec<u64> = operands
            .map(|operand| random.u64(..1 << operand.kind.field_bits()))
            .collect();
        if target.bits(index, &fields).is_some() {
            return fields;
        }
    }
}

fn line(target: &Target, index: usize, fields: &[u64], label: &str) -> String {
    let text = target.format_with_label(index, fields, Some(label));
    // The assembler has no text for a rounding mode on an exact conversion, or a short shift by 0.
    let unspellable = match text.split_once(' ') {
        Some(("fcvt.d.s" | "fcvt.d.w" | "fcvt.d.wu", operands)) => {
            operands.matches(',').count() == 2
        }
        Some(("c.slli" | "c.srli" | "c.srai", operands)) => operands.ends_with(" 0"),
        // Nor does it name the odd registers of memory protection, which only RV32 has.
        Some((_, operands)) => operands.contains("pmpcfg") && target.isa().word_bits == 64,
        None => false,
    };
    match target.length(index) {
        bytes if unspellable => format!(".{bytes}byte {}\n", target.bits(index, fields).unwrap()),
        2 => format!(".option push; .option arch, +c, +zcb; {text}; .option pop\n"),
        _ => text + "\n",
    }
}
