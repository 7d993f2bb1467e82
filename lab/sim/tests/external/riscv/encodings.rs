//! Our bits and text against LLVM's assembler and binutils' disassembler.

use std::fs;

use cyclesmith_target::Target;
use fastrand::Rng;

use super::{line, link, random_fields, target, tool};
use crate::tools::succeed;

#[test]
fn the_assembler_gives_our_bits_for_our_text() {
    [32, 64].into_iter().for_each(assemble_each_instruction);
}

fn assemble_each_instruction(word_bits: u32) {
    let target = target(word_bits).in_machine_mode().unwrap();
    let mut random = Rng::with_seed(1);
    let mut cases = Vec::new();
    for index in 0..target.isa().instructions.len() {
        for _ in 0..30 {
            let fields = random_fields(&target, index, &mut random);
            let to = target.jump_target(index, &fields, 0).unwrap_or(0) as i32;
            let line = line(&target, index, &fields, &format!(".{to:+}"));
            cases.push((line, index, fields));
        }
    }
    let folder = tempfile::tempdir().unwrap();
    link(
        folder.path(),
        word_bits,
        &cases
            .iter()
            .map(|(line, ..)| line.as_str())
            .collect::<String>(),
    );
    succeed(tool("objcopy", folder.path()).args(["-Obinary", "-j.text", "p", "p.bin"]));
    let theirs = fs::read(folder.path().join("p.bin")).unwrap();
    let mut rest = &theirs[..];
    for (line, index, fields) in cases {
        let decoded = target.decode(rest).expect(&line);
        assert_eq!(
            (decoded.instruction, &decoded.fields),
            (index, &fields),
            "{line}"
        );
        let bits = target.bits(index, &fields).unwrap().to_le_bytes();
        // We write no sets in a fence.
        assert!(
            line == "fence\n" || bits[..decoded.length] == rest[..decoded.length],
            "{line}"
        );
        rest = &rest[decoded.length..];
    }
}

#[test]
fn every_compressed_encoding_that_the_disassembler_knows_is_known() {
    ["rv32", "rv64"]
        .into_iter()
        .for_each(disassemble_each_halfword);
}

fn disassemble_each_halfword(base: &str) {
    let target = Target::load("p550", Some(base), &[]).unwrap();
    let all: Vec<u16> = (0..=u16::MAX).filter(|bits| bits & 3 != 3).collect();
    let folder = tempfile::tempdir().unwrap();
    let bytes: Vec<u8> = all.iter().flat_map(|bits| bits.to_le_bytes()).collect();
    fs::write(folder.path().join("all"), bytes).unwrap();
    let flags = [
        "-Dz",
        "-bbinary",
        &format!("-mriscv:{base}"),
        "-Mno-aliases",
        "all",
    ];
    let listing = String::from_utf8(succeed(tool("objdump", folder.path()).args(flags))).unwrap();
    let theirs: Vec<&str> = listing
        .lines()
        .filter_map(|line| line.split('\t').nth(2))
        .collect();
    assert_eq!(theirs.len(), all.len());
    for (bits, theirs) in all.into_iter().zip(theirs) {
        let ours = target.decode(&bits.to_le_bytes());
        let ours = ours.map(|decoded| {
            target.isa().instructions[decoded.instruction]
                .mnemonic
                .as_str()
        });
        // The disassembler lets through `c.addi16sp sp, 0`, which is reserved.
        let reserved = theirs.starts_with('.') || theirs == "c.unimp" || bits == 0x6101;
        // On RV32 it also knows floating point, and lets through shifts by 32 or more.
        let shifts = ["c.slli", "c.srli", "c.srai"].contains(&theirs);
        let beyond = theirs.starts_with("c.f") || shifts && bits >> 12 & 1 == 1;
        let reserved = reserved || base == "rv32" && beyond;
        assert_eq!(
            ours,
            (!reserved).then_some(theirs.trim_end_matches("64")),
            "{bits:#06x}"
        );
    }
}
