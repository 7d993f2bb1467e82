//! Programs with vectors, as a compiler makes them, through each command that takes a program.

use crate::support::Folder;

const CLANG: &str = "clang --target=riscv64-linux-gnu -march=rv64gcv -O2 -static";

/// Has the program `loops`.
fn vectorised() -> Folder {
    let folder = Folder::new();
    folder.write("loops.c", include_str!("loops.c"));
    folder
        .shell(&format!(
            "{CLANG} -mllvm -riscv-v-vector-bits-min=128 loops.c -o loops"
        ))
        .succeeds();
    folder
}

#[test]
fn vectorised_c_prints_what_it_does_under_qemu() {
    let folder = vectorised();
    let theirs = folder
        .shell("$CYCLESMITH_QEMU10/qemu-riscv64 -cpu max ./loops")
        .text();
    assert_eq!(theirs.lines().count(), 11);
    for machine in [
        "x280",
        "p550 --set vector.length=1024",
        "cva6 --set vector.length=128",
    ] {
        assert_eq!(
            folder
                .run(&format!("run --machine {machine} --stats s.json loops"))
                .text(),
            theirs,
            "{machine}"
        );
    }
    folder
        .run("run --machine u74 loops")
        .fails(1, "of the extension `v`, and `u74` has no vector unit");
    folder
        .run("run --machine cva6 --set vector.length=128 --rtl loops")
        .fails(2, "the RTL of cva6 has no vector unit");

    // Rewriting the scalar code around the vector code keeps the output, which `try` checks.
    folder.write(
        "fnv.isa",
        "insn fnv(rd: out, a, b) { rd = (a ^ b) * 0x100000001b3 }",
    );
    let rows = folder
        .run("try fnv.isa loops --machine x280 --no-gates --format json")
        .rows();
    assert!(rows[0]["speedup"].as_f64().unwrap() > 1.2, "{}", rows[0]);
}

/// Makes `p`, which repeats some code and exits.
fn assembled(march: &str, code: &str) -> Folder {
    let folder = Folder::new();
    folder.write("p.s", format!(".attribute arch, \"{march}\"\n.globl _start\n_start: .rept 200; {code}; .endr; li a0, 0; li a7, 93; ecall\n"));
    let bits = &march[2..4];
    let assemble = format!("llvm-mc-19 -triple=riscv{bits} -filetype=obj p.s -o p.o");
    folder
        .shell(&format!(
            "{assemble} && riscv64-linux-gnu-ld -melf{bits}lriscv p.o -o p"
        ))
        .succeeds();
    folder
}

#[test]
fn a_program_gets_the_vector_extensions_that_it_declares() {
    let folder = assembled(
        "rv64gcv_zvkned_zvknhb_zvl256b",
        "vsetivli zero, 4, e64, m1, ta, ma; vsha2ms.vv v1, v2, v3",
    );
    let ran = folder.run("run --machine x280 --stats s.json p");
    assert!(
        ran.0.status.success()
            && ran
                .errors()
                .contains("lacks `zvkned`, `zvknha`, `zvknhb`, which"),
        "{}",
        ran.errors()
    );
    folder
        .run("run --machine x280 --isa zvknha p")
        .fails(1, "`zvknhb` also 64");
    folder
        .run("run --machine x280 --set vector.length=128 p")
        .fails(2, "pass `--set vector.length=256`");

    let folder = assembled(
        "rv32imc_zve32x",
        "vsetivli zero, 4, e32, m1, ta, ma; vadd.vv v1, v2, v3",
    );
    folder
        .run("run --machine ibex --set vector.length=128 --stats s.json p")
        .succeeds();
    // One that declares vectors and uses none needs no vector unit.
    assembled("rv64gcv", "nop")
        .run("run --machine u74 --stats s.json p")
        .succeeds();
}

#[test]
fn explain_blames_the_vector_unit() {
    let folder = assembled(
        "rv64gcv",
        "vsetvli t0, zero, e32, m8, ta, ma; vadd.vv v8, v16, v24",
    );
    let text = folder
        .run("explain p --machine x280")
        .text()
        .replace('\n', " ");
    assert!(
        text.contains("the vector unit's width (`vector` most of all)"),
        "{text}"
    );
    assert!(text.contains("busy vector unit"), "{text}");
}

#[test]
fn c_calls_a_vector_instruction_of_ones_own() {
    let folder = Folder::new();
    folder.write("own.isa", include_str!("own.isa"));
    folder.write("own.c", include_str!("own.c"));
    folder
        .run("compile own.isa --emit header -o own.h")
        .succeeds();
    folder
        .shell(&format!("{CLANG} -Wall -Wextra -Werror own.c -o own"))
        .succeeds();
    folder
        .run("run --machine x280 --isa ./own.isa --stats s.json own")
        .succeeds();
}

#[test]
fn synth_counts_one_lane() {
    let folder = Folder::new();
    let text = "insn scalar(rd: out, a, b) { rd = (a ^ b) <<< 7 }
        insn vector(vd: out v, vs2: in v, vs1: in v) { vd = (vs2 ^ vs1) <<< 7 }";
    folder.write("x.isa", format!("include v;\n{text}"));
    let rows = folder.run("synth --isa ./x.isa --format json").rows();
    let designs = Vec::from_iter(rows.iter().map(|row| row["design"].as_str().unwrap()));
    assert_eq!(
        designs,
        ["scalar", "vector (one lane at e64)", "64-bit adder"]
    );
    assert!(rows[0]["area_kge"].as_f64().unwrap() > 0.0);
    assert_eq!(rows[0]["area_kge"], rows[1]["area_kge"]);
}

#[test]
fn try_counts_the_lanes_of_the_whole_datapath() {
    let folder = Folder::new();
    let text =
        "insn vector(vd: out v, vs2: in v, vs1: in v) elements 32 { vd = (vs2 ^ vs1) <<< 7 }";
    folder.write("x.isa", format!("include v;\n{text}"));
    let kge = |call: &str| {
        let rows = folder.run(&format!("{call} --format json")).rows();
        rows[0]["area_kge"].as_f64().unwrap()
    };
    let whole = kge("try x.isa sha256 --bytes 64 --machine x280 --set vector.datapath=128");
    assert!((whole / kge("synth --isa ./x.isa") - 4.0).abs() < 0.01);
}
