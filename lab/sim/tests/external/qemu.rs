use std::fmt::Write;
use std::fs::{self, File};
use std::path::Path;
use std::process::Command;

use cyclesmith_lang::isa::{Effect, Op};
use cyclesmith_sim::{ElfError, Process, Simulator, Streams};

use crate::tools::{alpha, build, output, random_fields};

/// Runs a program here and under QEMU, and returns the output and status that both gave.
fn run_both(program: &Path, input: &[u8], arguments: &[&str]) -> (Vec<u8>, u8) {
    let input_path = program.with_extension("input");
    fs::write(&input_path, input).unwrap();
    let theirs = output(
        Command::new("qemu-alpha")
            .arg(program)
            .args(arguments)
            .stdin(File::open(input_path).unwrap()),
    );
    let target = alpha("");
    let arguments: Vec<Vec<u8>> = ["program"]
        .iter()
        .chain(arguments)
        .map(|text| text.as_bytes().to_vec())
        .collect();
    let mut process = Process::load(
        Simulator::timed(&target).unwrap(),
        &fs::read(program).unwrap(),
        &arguments,
    )
    .unwrap();
    let mut ours = Vec::new();
    let streams = Streams {
        input: &mut { input },
        output: &mut ours,
        errors: &mut std::io::sink(),
    };
    let status = process
        .run(streams, 100_000_000, &mut ())
        .unwrap_or_else(|fault| panic!("{fault}"));
    assert_eq!(Some(i32::from(status)), theirs.status.code());
    let difference = ours
        .iter()
        .zip(&theirs.stdout)
        .position(|(ours, theirs)| ours != theirs);
    assert_eq!(
        (difference.map(|byte| byte / 8), ours.len()),
        (None, theirs.stdout.len()),
        "first differing word, and length"
    );
    (ours, status)
}

/// Every instruction that can't trap, on awkward operands, with every result written out.
#[test]
fn random_instructions_leave_what_qemu_leaves() {
    const STEPS: usize = 20_000;
    const POOL_BYTES: u64 = 4096;
    let target = alpha("");
    let mut random = fastrand::Rng::with_seed(7);
    let usable: Vec<usize> = (0..target.isa().instructions.len())
        .filter(|&index| {
            let instruction = &target.isa().instructions[index];
            let meaning = &instruction.meaning;
            let special = meaning
                .nodes
                .iter()
                .any(|node| matches!(node.op, Op::Builtin { .. }))
                || meaning.effects.iter().any(|effect| {
                    matches!(effect, Effect::System { .. } | Effect::WriteState { .. })
                });
            let computed_jump =
                ["jmp", "jsr", "ret", "jsr_coroutine"].contains(&instruction.mnemonic.as_str());
            !special && !computed_jump && instruction.mnemonic != "amask"
        })
        .collect();
    let mut text = String::from(
        ".set noat\n.globl _start\n_start: br $29, 1f\n1: ldgp $29, 0($29)\nlda $20, pool\nlda $21, results\n",
    );
    for _ in 0..STEPS {
        let index = usable[random.usize(..usable.len())];
        let mut fields = random_fields(&target, index, &[1, 2, 3, 1, 2, 3, 31], &mut random);
        if target.unit(index) == "memory" {
            (fields[1], fields[2]) = (random.u64(..POOL_BYTES - 8), 20);
        }
        let line = target.format_with_label(index, &fields, Some("2f"));
        let _ = writeln!(
            text,
            "ldq ${}, {}($20)\n{line}",
            random.u32(1..4),
            random.u64(..POOL_BYTES / 8) * 8
        );
        if target.jump_target(index, &fields, 0).is_some() {
            text += "addq $1, 1, $1\n2:\n";
        }
        text += "stq $1, 0($21)\nstq $2, 8($21)\nstq $3, 16($21)\nlda $21, 24($21)\n";
    }
    let bytes = 24 * STEPS;
    let _ = writeln!(
        text,
        "lda $0, 4\nlda $16, 1\nlda $17, results\nsubq $21, $17, $18\ncallsys\nlda $0, 1\nlda $16, 0\ncallsys"
    );
    let _ = writeln!(text, ".comm results, {bytes}, 8\n.data\n.align 3\npool:");
    for _ in 0..POOL_BYTES / 8 {
        let power = 1u64 << random.u32(..64);
        let value = [
            random.u64(..),
            random.u64(..),
            random.u64(..70),
            power,
            power - 1,
            !power,
            0,
        ][random.usize(..7)];
        let _ = writeln!(text, ".quad {value}");
    }
    let folder = tempfile::tempdir().unwrap();
    let (written, _) = run_both(
        &build(folder.path(), "random.s", &text, &["-static"]),
        &[],
        &[],
    );
    assert_eq!(written.len(), bytes);
}

const FILTER: &str = r#"
static long call(long number, long a, long b, long c) {
    register long v0 asm("$0") = number, a0 asm("$16") = a, a1 asm("$17") = b, a2 asm("$18") = c, a3 asm("$19");
    asm volatile("callsys" : "+r"(v0), "+r"(a0), "+r"(a1), "+r"(a2), "=r"(a3) : : "memory",
                 "$1", "$2", "$3", "$4", "$5", "$6", "$7", "$8", "$20", "$21", "$22", "$23", "$24", "$25", "$27", "$28");
    return a3 ? -v0 : v0;
}
static __attribute__((noinline)) long fibonacci(long n) { return n < 2 ? n : fibonacci(n - 1) + fibonacci(n - 2); }
__attribute__((used)) void start(long *stack) {
    char *key = (char *)stack[2], *heap = (char *)call(17, 0, 0, 0);
    call(17, (long)heap + 100000, 0, 0);
    long length = call(3, 0, (long)heap, 100000), results[4] = {stack[0]};
    for (long i = 0; i < length; i++) heap[i] ^= key[i & 1];
    call(4, 1, (long)heap, length);
    results[1] = call(4, 1, 0, 5), results[2] = call(3, 900, (long)heap, 1), results[3] = call(9999, 0, 0, 0);
    call(4, 1, (long)results, sizeof results);
    __atomic_fetch_add(&results[0], 40, __ATOMIC_SEQ_CST);
    call(1, fibonacci(10) + results[0], 0, 0);
}
asm(".text\n.globl _start\n_start: br $29, 1f\n1: ldgp $29, 0($29)\nmov $30, $16\njsr $26, start");
"#;

#[test]
fn a_c_program_sees_the_same_linux() {
    let folder = tempfile::tempdir().unwrap();
    let (written, status) = run_both(
        &build(folder.path(), "filter.c", FILTER, &["-static"]),
        b"hello",
        &["  "],
    );
    assert_eq!((&written[..5], status), (&b"HELLO"[..], 55 + 42));
}

#[test]
fn files_that_cannot_run_are_refused_and_none_panics() {
    let folder = tempfile::tempdir().unwrap();
    let target = alpha("");
    let load = |file: &[u8]| Process::load(Simulator::functional(&target).unwrap(), file, &[]);
    let built = |flags: &[&str]| fs::read(build(folder.path(), "filter.c", FILTER, flags)).unwrap();
    assert_eq!(load(b"#!/bin/sh").err(), Some(ElfError::NotElf));
    assert_eq!(load(&built(&["-c"])).err(), Some(ElfError::NotExecutable));
    assert_eq!(
        load(&built(&["-pie", "-fPIE"])).err(),
        Some(ElfError::Dynamic)
    );
    assert!(matches!(
        load(&fs::read("/bin/sh").unwrap()).err(),
        Some(ElfError::Foreign(_))
    ));
    let good = built(&["-static"]);
    assert_eq!(load(&good[..200]).err(), Some(ElfError::Damaged));
    let mut random = fastrand::Rng::with_seed(5);
    for _ in 0..300 {
        let mut file = good.clone();
        (0..3).for_each(|_| file[random.usize(..700)] = random.u8(..));
        if let Ok(mut process) = load(&file) {
            let streams = Streams {
                input: &mut std::io::empty(),
                output: &mut std::io::sink(),
                errors: &mut std::io::sink(),
            };
            let _ = process.run(streams, 10_000, &mut ());
        }
    }
}
