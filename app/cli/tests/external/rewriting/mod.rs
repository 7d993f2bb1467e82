//! `try` on programs from GCC and Clang, and the rewritten programs under QEMU.

mod random;

use std::ffi::OsStr;

use cyclesmith_study::run::{Board, Invocation, Linux, Program};
use cyclesmith_study::sim::TargetNames;
use cyclesmith_study::try_extension::ProgramTrial;

use crate::support::{Folder, bytes};

const BENCH: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/../../bench/rewriting");
const SOURCES: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/external/rewriting");

/// Instructions that update a register, give two results, read three, and load.
const CUSTOM: &str = "
insn xorrot(rd: inout, a, #n: u5) { rd = ((rd.u32 ^ a.u32) <<< n).sext(word_bits) }
insn both(sum: out, mix: out, a, b) { sum = a + b; mix = a ^ b }
insn xor3(rd: out, a, b, c) { rd = a ^ b ^ c }
insn lwx(rd: out, table, index) on memory { rd = load(u32, table + (index << 2)).sext(word_bits) }
";

/// Builds `p`, with no C library. `flags` may name a later `-march`.
fn build(folder: &Folder, clang: bool, bits: u32, flags: &str, source: &str) {
    let arch = format!(
        "-march=rv{bits}imac -mabi={}",
        if bits == 32 { "ilp32" } else { "lp64" }
    );
    let compiler = match clang {
        true => format!("clang --target=riscv{bits} -mno-relax -mcmodel=medany"),
        false => "riscv64-linux-gnu-gcc".into(),
    };
    let line = format!(
        "{compiler} {arch} -O2 -w -ffreestanding -fwrapv -I '{BENCH}' {flags} -c '{source}' -o p.o &&
        riscv64-linux-gnu-gcc {arch} -nostdlib -static p.o -o p"
    );
    folder.shell(&line).succeeds();
}

fn trial<'a>(file: &'a [u8], machine: &'a str) -> ProgramTrial<'a> {
    let invocation = Invocation {
        name: "p",
        file,
        arguments: vec![b"p".to_vec()],
        target: TargetNames {
            machine: OsStr::new(machine),
            isa: None,
            overrides: &[],
        },
        readable: &[],
        writable: &[],
        function: Some("work"),
        max_instructions: 10_000_000,
        system: None,
        board: Board::default(),
        linux: Linux::default(),
    };
    ProgramTrial::new(Program::new(invocation).unwrap(), &[]).unwrap()
}

/// `CYCLESMITH_SEEDS=FIRST..END` runs other seeds, or more.
#[test]
fn random_programs_do_the_same_when_they_are_rewritten() {
    let seeds = std::env::var("CYCLESMITH_SEEDS").unwrap_or("0..4".into());
    let (first, end) = seeds.split_once("..").expect("FIRST..END");
    let (folder, mut sites) = (Folder::new(), [0, 0]);
    folder.write("custom.isa", CUSTOM);
    for seed in first.parse().unwrap()..end.parse::<u64>().unwrap() {
        println!("seed {seed}");
        let (bits, machine) = [(32, "ibex"), (64, "u74"), (32, "cv32e40x"), (64, "p550")]
            [seed as usize % 2 + seed as usize / 4 % 2 * 2];
        let flags = ["", "-fno-pic", "-O3", "-O1"][seed as usize / 8 % 4];
        folder.write("p.c", random::program(seed));
        build(&folder, seed / 2 % 2 == 1, bits, flags, "p.c");
        let file = folder.read("p");
        let trial = trial(&file, machine);
        let gains = ["zba+zbb+zbs+zknh".into(), folder.path("custom.isa")].map(|parts| {
            let extension = trial.extension(parts.as_os_str()).unwrap();
            let [_, whole] = extension.targets(trial.base().machine()).unwrap();
            trial.with(&whole, extension.first()).unwrap()
        });
        for (gain, sites) in gains.iter().zip(&mut sites) {
            assert!(
                gain.after.cycles <= gain.before.cycles
                    && gain.before.cycles <= trial.original().cycles
            );
            *sites += gain.uses.iter().map(|uses| uses.sites).sum::<usize>();
        }
        folder.write("new", trial.rewritten(&gains[0]));
        let qemu = format!("qemu-riscv{bits} -cpu rv{bits},zknh=true");
        let expected = folder.shell(&format!("{qemu} p")).bytes();
        assert!(folder.shell(&format!("chmod +x new; {qemu} new")).bytes() == expected);
    }
    assert!(sites.iter().all(|&sites| sites > 20), "{sites:?}");
}

#[test]
fn a_rewritten_program_is_about_as_fast_as_a_recompiled_one() {
    let folder = Folder::new();
    for (name, clang, bits, machine) in [
        ("chacha20", true, 32, "ibex"),
        ("sha256", false, 64, "rocket"),
        ("speck", false, 64, "rocket"),
    ] {
        let source = format!("{BENCH}/{name}.c");
        let cycles = || {
            let call = format!("run --machine {machine} --function work --stats s.json p");
            folder.run(&call).succeeds();
            crate::bare_metal::total(&folder)["cycles"]
                .as_f64()
                .unwrap()
        };
        build(
            &folder,
            clang,
            bits,
            &format!("-march=rv{bits}imac_zbb"),
            &source,
        );
        let recompiled = cycles();
        build(&folder, clang, bits, "-fno-pic", &source);
        let call =
            format!("try zbb p --machine {machine} --function work --no-gates --format json");
        let (row, original) = (folder.run(&call).rows().remove(0), cycles());
        let [before, after] = ["base_cycles", "cycles"].map(|column| row[column].as_f64().unwrap());
        assert!(
            before <= original && after < 1.03 * recompiled,
            "{row} {original} {recompiled}"
        );
        // Each of these cores issues one instruction a cycle, and a rotate removes no stall.
        let [many, few] =
            ["base_instructions", "instructions"].map(|column| row[column].as_f64().unwrap());
        assert!(before - after < 1.02 * (many - few), "{row}");
        assert!(
            row["used_at"].as_str().unwrap().contains(" at work+0x"),
            "{row}"
        );
    }
}

#[test]
fn a_program_gets_its_arguments_and_input_and_writes_only_to_copies() {
    let folder = Folder::new();
    folder.write("input", bytes(1, 3000));
    folder.write("log", "kept\n");
    let build = format!(
        "riscv64-linux-gnu-gcc -O2 -g -static '{SOURCES}/files.c' -o linux && riscv64-linux-gnu-strip linux -o stripped &&
        riscv64-unknown-elf-gcc --specs=picolibc.specs --oslib=semihost -O2 -g -march=rv32imac -mabi=ilp32 '{SOURCES}/firmware.c' -o firmware"
    );
    folder.shell(&build).succeeds();
    let names = folder.names();
    let tried = |rest: &str| {
        folder.run(&format!(
            "try zbb --no-gates --format json --input input {rest}"
        ))
    };

    let row = tried("linux --machine rocket --function hash --allow-write log -- log")
        .rows()
        .remove(0);
    assert_eq!(
        (&row["used_at"], &row["uses"]),
        (&"roriw at files.c:11".into(), &3000.into())
    );
    let [part, whole] = ["speedup", "program_speedup"].map(|column| row[column].as_f64().unwrap());
    assert!(part > whole && whole > 1.0, "{row}");
    let row = tried("stripped --machine rocket --allow-write . -- new")
        .rows()
        .remove(0);
    assert!(
        row["used_at"].as_str().unwrap().starts_with("roriw at 0x"),
        "{row}"
    );
    let row = tried("firmware --machine ibex --function hash")
        .rows()
        .remove(0);
    assert_eq!(
        (&row["used_at"], &row["isa"]),
        (&"rori at firmware.c:6".into(), &"rv32+zbb".into())
    );

    tried("linux --machine rocket --allow-write log -- log time").fails(1, "log differs");
    tried("linux --machine rocket --function hsah").fails(2, "`hash`");
    tried("stripped --machine rocket --function hash").fails(1, "has no symbols");
    tried("linux --machine rocket --function unused --allow-write log -- log")
        .fails(1, "`unused` was never called");
    assert_eq!(
        (folder.names(), folder.read("log")),
        (names, b"kept\n".to_vec())
    );
}

/// Newer versions of Clang leave the rest of a shift above a rotated word, and spill all of it.
#[test]
fn a_spilled_rotate_is_found_unless_the_bits_above_it_are_read() {
    let folder = Folder::new();
    for (afterwards, uses) in [
        ("", 50),
        ("srli a0, a0, 32", 0),
        ("addi a1, sp, 8; lw a0, 4(a1)", 0),
    ] {
        let source = format!(
            ".globl _start; _start: call work; li a7, 93; ecall
            work: addi sp, sp, -16; li a0, -5; li a2, 50; sd a0, 8(sp)
            1: ld a0, 8(sp); slli a1, a0, 7; srliw a0, a0, 25; or a0, a0, a1; add a0, a0, a2; sd a0, 8(sp)
            addi a2, a2, -1; bnez a2, 1b
            ld a0, 8(sp); {afterwards}; andi a0, a0, 127; li a1, 0; addi sp, sp, 16; ret\n"
        );
        folder.write("p.s", source);
        build(&folder, false, 64, "", "p.s");
        let rows = folder
            .run("try zbb p --machine rocket --no-gates --format json")
            .rows();
        assert_eq!(rows[0]["uses"], uses, "{afterwards}");
    }
}
