use std::fs;
use std::process::Command;

use crate::tools::{alpha, random_fields, succeed};

#[test]
fn the_assembler_gives_our_bits_for_our_text() {
    let target = alpha("");
    let mut random = fastrand::Rng::with_seed(1);
    let registers: Vec<u64> = (0..32).collect();
    let (mut lines, mut ours) = (Vec::new(), Vec::new());
    for instruction in 0..target.isa().instructions.len() {
        for _ in 0..20 {
            let fields = random_fields(&target, instruction, &registers, &mut random);
            let label = target
                .jump_target(instruction, &fields, 0)
                .map(|to| format!(".{:+}", to as i64));
            lines.push(target.format_with_label(instruction, &fields, label.as_deref()));
            target.encode(instruction, &fields, &mut ours).unwrap();
        }
    }
    let folder = tempfile::tempdir().unwrap();
    fs::write(
        folder.path().join("all.s"),
        format!(".set noat\n.set nomacro\n{}\n", lines.join("\n")),
    )
    .unwrap();
    succeed(
        Command::new("alpha-linux-gnu-as")
            .current_dir(&folder)
            .args(["-mev6", "all.s", "-o", "all.o"]),
    );
    succeed(
        Command::new("alpha-linux-gnu-objcopy")
            .current_dir(&folder)
            .args(["-Obinary", "-j.text", "all.o", "all.bin"]),
    );
    let theirs = fs::read(folder.path().join("all.bin")).unwrap();
    assert!(theirs.len() >= ours.len());
    for ((line, ours), theirs) in lines.iter().zip(ours.chunks(4)).zip(theirs.chunks(4)) {
        assert_eq!(ours, theirs, "{line}");
        let decoded = target.decode(theirs).unwrap();
        assert_eq!(
            target
                .bits(decoded.instruction, &decoded.fields)
                .unwrap()
                .to_le_bytes()[..4],
            *theirs,
            "{line}"
        );
    }
}

#[test]
fn the_extensions_use_only_opcodes_that_alpha_leaves_free() {
    let target = alpha("+burke");
    let mut random = fastrand::Rng::with_seed(2);
    let mut code = Vec::new();
    for (index, instruction) in target.isa().instructions.iter().enumerate() {
        if instruction.extension != "alpha" {
            target
                .encode(
                    index,
                    &random_fields(&target, index, &[1, 2, 31], &mut random),
                    &mut code,
                )
                .unwrap();
        }
    }
    let file = tempfile::NamedTempFile::new().unwrap();
    fs::write(&file, &code).unwrap();
    let listing = succeed(
        Command::new("alpha-linux-gnu-objdump")
            .args(["-D", "-bbinary", "-malpha:ev6"])
            .arg(file.path()),
    );
    assert!(!code.is_empty());
    assert_eq!(
        String::from_utf8(listing).unwrap().matches(".long").count(),
        code.len() / 4
    );
}
