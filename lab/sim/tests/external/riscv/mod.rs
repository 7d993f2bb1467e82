//! Every instruction of `rv32`, `rv64` and their standard extensions.

mod builtins;
mod encodings;
mod results;
mod vectors;

use std::path::Path;
use std::process::Command;
use std::{env, fs};

use cyclesmith_sim::{Process, Simulator, Streams};
use cyclesmith_target::Target;
use fastrand::Rng;

use crate::tools::succeed;

/// By the names that LLVM and QEMU have for them too.
fn extensions(bits: u32) -> Vec<&'static str> {
    let all = "zba zbb zbc zbs zkn zks zicond zcb zicbom zicboz zihpm zimop zcmop zawrs";
    let floats = ["zfa", "zfhmin"].into_iter().filter(|_| bits == 64);
    all.split(' ').chain(floats).collect()
}

fn target(bits: u32) -> Target {
    let isa = format!("rv{bits}+{}", extensions(bits).join("+"));
    Target::load("p550", Some(&isa), &[]).unwrap()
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
    let features = (extensions(bits).into_iter()).filter(|name| !name.starts_with("zc"));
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

/// Writes all from `results` up to `gp`, and exits.
const FINISH: &str =
    "li a0, 1; lla a1, results; sub a2, gp, a1; li a7, 64; ecall; li a0, 0; li a7, 93; ecall\n";

fn words(bytes: &[u8]) -> Vec<u64> {
    let words = bytes.as_chunks().0.iter();
    words.map(|&word| u64::from_le_bytes(word)).collect()
}

/// What the program writes.
fn under_qemu(program: &Path, bits: u32, extensions: &[&str]) -> Vec<u64> {
    let cpu = format!("rv{bits},{}=true", extensions.join("=true,"));
    let qemu = env::var_os("CYCLESMITH_QEMU10")
        .expect("set it to the folder `qemu10` that `.ci/riscv-tools` makes");
    words(&succeed(
        Command::new(Path::new(&qemu).join(format!("qemu-riscv{bits}")))
            .args(["-cpu", &cpu])
            .arg(program),
    ))
}

/// What the program writes.
fn simulated(program: &Path, target: &Target) -> Vec<u64> {
    let simulator = Simulator::timed(target).unwrap();
    let mut process = Process::load(simulator, &fs::read(program).unwrap(), &[]).unwrap();
    let mut output = Vec::new();
    let streams = Streams {
        input: &mut std::io::empty(),
        output: &mut output,
        errors: &mut std::io::sink(),
    };
    process
        .run(streams, 10_000_000, &mut ())
        .unwrap_or_else(|fault| panic!("{fault}"));
    words(&output)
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
        2 => format!(".option push; .option arch, +c, +zcb, +zcmop; {text}; .option pop\n"),
        _ => text + "\n",
    }
}
