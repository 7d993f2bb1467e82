//! Compiled programs under QEMU, which shares nothing with our simulator.

#[path = "../compiled/generator.rs"]
mod generator;

use std::fs::{self, File};
use std::os::unix::fs::PermissionsExt;
use std::process::{Command, Output};
use std::sync::Arc;

use cyclesmith_catalog::Kind;
use cyclesmith_compiler::{ElfOptions, compile_checked};
use cyclesmith_lang::Source;
use cyclesmith_lang::kernel::{self, Interpreter, Options, Program};
use cyclesmith_target::{Target, files};

fn has_vectors(isa: &str) -> bool {
    isa.contains("+v")
}

fn build(isa: &str, source: &Arc<Source>, options: ElfOptions) -> (Program, Vec<u8>) {
    let target =
        Target::load(if has_vectors(isa) { "x280" } else { "4w" }, Some(isa), &[]).unwrap();
    let resolve = files::Recorder::new(Kind::Kernel);
    let program = kernel::load(
        source,
        &resolve,
        Options {
            isa: Some(target.isa()),
            parameters: &[],
        },
    )
    .unwrap();
    let elf = compile_checked(&program, &target)
        .unwrap()
        .elf(&target, options)
        .unwrap();
    (program, elf)
}

fn built_in(isa: &str, name: &str, options: ElfOptions) -> (Program, Vec<u8>) {
    build(
        isa,
        &files::open(Kind::Kernel, name, None).unwrap(),
        options,
    )
}

fn qemu(isa: &str, elf: &[u8], input: &[u8]) -> Output {
    let folder = tempfile::tempdir().unwrap();
    let (program, data) = (folder.path().join("program"), folder.path().join("input"));
    fs::write(&program, elf).unwrap();
    fs::set_permissions(&program, fs::Permissions::from_mode(0o755)).unwrap();
    fs::write(&data, input).unwrap();
    let qemu10 = std::env::var("CYCLESMITH_QEMU10").map(|folder| folder + "/qemu-riscv64");
    let emulator = match isa {
        "alpha" => &["qemu-alpha"][..],
        // Its registers are a quarter as long as those that the code was made for, and it spoils their tails.
        _ if has_vectors(isa) => &[
            qemu10
                .as_deref()
                .expect("CYCLESMITH_QEMU10, the folder of QEMU 10"),
            "-cpu",
            "max,vlen=128,rvv_ta_all_1s=on,rvv_ma_all_1s=on",
        ],
        _ if isa.starts_with("rv32") => &["qemu-riscv32", "-cpu", "rv32,zkn=true"],
        _ => &["qemu-riscv64", "-cpu", "rv64,zkn=true"],
    };
    Command::new(emulator[0])
        .args(&emulator[1..])
        .arg(program)
        .stdin(File::open(data).unwrap())
        .output()
        .expect("QEMU, from the package qemu-user")
}

fn bytes(count: usize) -> Vec<u8> {
    let mut random = fastrand::Rng::with_seed(count as u64);
    (0..count).map(|_| random.u8(..)).collect()
}

#[test]
fn the_ciphers_give_the_interpreters_bytes() {
    for (name, key_bytes, iv_bytes) in [
        ("des-ede3-cbc", 24, 8),
        ("bf-cbc", 7, 8),
        ("idea-cbc", 16, 8),
        ("mars-cbc", 16, 16),
        ("rc4", 5, 0),
        ("rc6-cbc", 16, 16),
        ("aes-128-cbc", 16, 16),
        ("twofish-cbc", 16, 16),
    ] {
        for decrypt in [false, true] {
            let (program, elf) = built_in(
                "alpha",
                name,
                ElfOptions {
                    decrypt,
                    key_bytes: Some(key_bytes),
                    ad_bytes: None,
                },
            );
            let (key, iv, data) = (bytes(key_bytes), bytes(iv_bytes), bytes(4096));
            let mut interpreter = Interpreter::new(&program);
            let setup = program
                .entry("setup_decrypt")
                .filter(|_| decrypt)
                .map_or("setup", |entry| &entry.name);
            interpreter
                .call(
                    setup,
                    &[&key[..], &iv[..]][..if iv.is_empty() { 1 } else { 2 }],
                )
                .unwrap();
            let expected = interpreter
                .call(if decrypt { "decrypt" } else { "encrypt" }, &[&data])
                .unwrap();
            let output = qemu("alpha", &elf, &[key, iv, data].concat());
            assert!(
                output.status.success() && output.stdout == expected[0],
                "{name}, decrypt: {decrypt}"
            );
        }
    }
}

#[test]
fn random_kernels_give_the_interpreters_bytes() {
    let isas = [
        "alpha",
        "rv64",
        "rv32",
        "rv64+zba+zbb+zbc+zbs+zkn",
        "rv32+zba+zbb+zbc+zbs+zkn",
    ]
    .into_iter();
    for (seed, isa) in (1000..1060).zip(isas.cycle()) {
        let text =
            generator::Generator::kernel(seed, false).replace("entry first", "entry encrypt");
        let (program, elf) = build(
            isa,
            &Source::new("random.kernel", text),
            ElfOptions::default(),
        );
        let input = bytes(generator::INPUT_BYTES);
        assert_eq!(
            qemu(isa, &elf, &input).stdout,
            Interpreter::new(&program)
                .call("encrypt", &[&input])
                .unwrap()[0],
            "seed {seed} on {isa}"
        );
    }
}

#[test]
fn random_vector_kernels_give_the_interpreters_bytes() {
    let isa = "rv64+v+zvbb+zvkned";
    for seed in 1000..1012 {
        for text in [
            generator::Generator::of_words(seed, 64),
            generator::Generator::of_groups(seed),
        ] {
            let (program, elf) = build(
                isa,
                &Source::new("random.kernel", text),
                ElfOptions::default(),
            );
            let input = bytes(777);
            let expected = Interpreter::new(&program)
                .call("encrypt", &[&input])
                .unwrap();
            assert_eq!(qemu(isa, &elf, &input).stdout, expected[0], "seed {seed}");
        }
    }
}

#[test]
fn input_of_the_wrong_length_is_refused_with_no_output() {
    for isa in ["alpha", "rv32", "rv64"] {
        let (_, elf) = built_in(isa, "aes-128-cbc", ElfOptions::default());
        assert!(qemu(isa, &elf, &bytes(32)).status.success());
        for length in [0, 31, 33, 32 + 4095] {
            let output = qemu(isa, &elf, &bytes(length));
            assert_eq!((output.status.code(), output.stdout.len()), (Some(1), 0));
            assert!(
                String::from_utf8_lossy(&output.stderr)
                    .contains("key (16 bytes), iv (16 bytes), input (a multiple of 16 bytes")
            );
        }
    }
}
