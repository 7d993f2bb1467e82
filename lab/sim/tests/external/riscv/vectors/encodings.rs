//! Our bits and text against LLVM's assembler and disassembler.

use std::collections::BTreeSet;
use std::fs;
use std::process::Command;

use cyclesmith_lang::isa::OperandKind;
use fastrand::Rng;

use super::{added, extensions, link, target};
use crate::riscv::{random_fields, tool};
use crate::tools::succeed;

#[test]
fn the_assembler_gives_our_bits_for_our_text() {
    for bits in [32, 64] {
        let (target, mut random) = (target(bits, 128), Rng::with_seed(1));
        let (mut lines, mut ours) = (Vec::new(), Vec::new());
        for index in added(&target).flat_map(|index| [index; 8]) {
            let operands = &target.isa().instructions[index].operands;
            let is_register = |place: &usize| {
                matches!(
                    operands[*place].kind,
                    OperandKind::Register { count: 32, .. }
                )
            };
            let fields = loop {
                // The assembler refuses a reserved `vtype`, and registers that overlap or straddle a group.
                let mut fields = random_fields(&target, index, &mut random);
                let text = target.format_with_label(index, &fields, None);
                let group = [8, 4, 2].into_iter().find(|n| {
                    [format!("{n}r.v"), format!("{n}re")]
                        .iter()
                        .any(|whole| text.contains(whole))
                });
                let mut taken = BTreeSet::from([0]);
                let are_apart = (0..operands.len()).filter(is_register).all(|place| {
                    fields[place] -= fields[place] % group.unwrap_or(1);
                    taken.insert(fields[place])
                });
                if are_apart
                    && !["reserved", "e128", "e256", "e512", "e1024"]
                        .iter()
                        .any(|word| text.contains(word))
                {
                    break fields;
                }
            };
            lines.push(target.format_with_label(index, &fields, None));
            target.encode(index, &fields, &mut ours).unwrap();
        }
        let folder = tempfile::tempdir().unwrap();
        link(folder.path(), bits, &lines.join("\n"));
        succeed(tool("objcopy", folder.path()).args(["-Obinary", "-j.text", "p", "p.bin"]));
        let theirs = fs::read(folder.path().join("p.bin")).unwrap();
        assert_eq!(ours.len(), theirs.len());
        for (line, (ours, theirs)) in lines.iter().zip(ours.chunks(4).zip(theirs.chunks(4))) {
            assert_eq!(ours, theirs, "{line}");
        }
    }
}

/// Every value of the bits that can choose an instruction. The other fields are 0 or 8.
fn all_words() -> Vec<u32> {
    let mut words = Vec::new();
    for (top, funct3, selector, other) in
        (0..1 << 16).map(|n| (n >> 9, n >> 6 & 7, n >> 1 & 31, n % 2 * 8))
    {
        let common = top << 25 | funct3 << 12 | 24 << 7;
        words.push(common | other << 20 | selector << 15 | 0x57);
        if other > 0 && funct3 == 2 {
            words.push(common | other << 20 | selector << 15 | 0x77);
        }
        if [0, 5, 6, 7].contains(&funct3) {
            words.push(common | selector << 20 | 10 << 15 | [0x07, 0x27][other as usize / 8]);
        }
    }
    words
}

#[test]
fn the_disassembler_knows_the_same_words_by_the_same_text() {
    let (target, words) = (target(64, 128), all_words());
    let folder = tempfile::tempdir().unwrap();
    let text = String::from_iter(words.iter().map(|word| format!("{word:#x},")));
    link(
        folder.path(),
        64,
        &format!(".word {}", text.trim_end_matches(',')),
    );
    // Without its symbols, the file does not say that these are data.
    succeed(tool("strip", folder.path()).arg("p"));
    let listing = succeed(
        Command::new("llvm-objdump-19")
            .current_dir(folder.path())
            .args([
                "-d",
                "-Mno-aliases",
                "--no-print-imm-hex",
                "--no-show-raw-insn",
                &format!("--mattr=+{}", extensions(64).join(",+")),
                "p",
            ]),
    );
    let listing = String::from_utf8(listing).unwrap();
    let lines = listing.lines().filter(|line| line.starts_with(' '));
    let theirs =
        Vec::from_iter(lines.filter_map(|line| Some(line.split_once('\t')?.1.replace('\t', " "))));
    assert_eq!(theirs.len(), words.len());
    let mut seen = BTreeSet::new();
    for (word, theirs) in words.into_iter().zip(theirs) {
        let bytes = word.to_le_bytes();
        seen.extend(target.decode(&bytes).map(|decoded| decoded.instruction));
        let ours = target.disassemble(&bytes, 0).unwrap_or("<unknown>".into());
        // LLVM gives a reserved `vtype` as a number.
        let ends_in_number = theirs.ends_with(|last: char| last.is_ascii_digit());
        match theirs.contains("vli ") && ends_in_number {
            true => assert!(
                ours.split(',').take(2).eq(theirs.split(',').take(2)),
                "{word:#x}: {ours}, not {theirs}"
            ),
            false => assert_eq!(ours, theirs, "{word:#x}"),
        }
    }
    let is_missed =
        |index: &usize| target.isa().instructions[*index].vector.is_some() && !seen.contains(index);
    assert_eq!(added(&target).find(is_missed), None);
}
