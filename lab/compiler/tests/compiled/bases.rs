//! A copy of a built-in base behaves as the original, whatever it is called.

use std::path::Path;

use cyclesmith_catalog::{self as catalog, Kind};
use cyclesmith_compiler::{ElfOptions, compile_checked};
use cyclesmith_sim::Simulator;
use cyclesmith_target::{Target, files};

use crate::rig::{Runner, load, passes};

/// An instruction with no encoding, which takes a free opcode.
const UNENCODED: &str = "insn addxor(rd: out, a, b, c) { rd = (a + b) ^ c }";

/// RC4's code, its Linux program if there can be one, and its cycles.
fn behaviour(target: &Target) -> (Vec<u8>, Option<Vec<u8>>, u64) {
    let source = files::open(Kind::Kernel, "rc4", None).unwrap();
    let compiled = passes(compile_checked(&passes(load(&source, target)), target));
    let mut runner = Runner::on(&compiled, passes(Simulator::timed(target)));
    passes(runner.call("setup", &[b"Secret key"]));
    passes(runner.call("encrypt", &[&[7; 300]]));
    let elf = compiled.elf(target, ElfOptions::default()).ok();
    (compiled.code.clone(), elf, runner.cycles())
}

/// Saves a base as `name`. Without its descriptor, it is as the first release had it.
fn save(folder: &Path, base: &str, name: &str, with_descriptor: bool) {
    for (from, to) in [(base, "copy.isa"), ("pax_base", "shared.isa")] {
        let mut text = (catalog::find(Kind::Isa, from).unwrap().text)
            .replace(&format!("base {base};"), &format!("base {name};"))
            .replace("include pax_base", "include \"./shared.isa\"");
        if let Some(start) = text.find("descriptor {").filter(|_| !with_descriptor) {
            let end = start + text[start..].find("\n}").unwrap() + 1;
            text.replace_range(start..=end, "");
        }
        std::fs::write(folder.join(to), text).unwrap();
    }
}

#[test]
fn copies_give_the_same_code_and_cycles() {
    let cases = [
        ("alpha", "4w", "+burke+./mine.isa"),
        ("cryptomaniac", "cm-2wc", ""),
        ("pax128", "pax", "+ptlu"),
        ("pax32", "pax", ""),
        ("pax64", "pax-2way", "+ptlu"),
        ("rv32", "ibex", "+zba+zbb+zkn+rotate+./mine.isa"),
        ("rv64", "u74", "+zba+zbb+zkn+rotate+./mine.isa"),
    ];
    let built_in = catalog::files(Kind::Isa).filter(|file| file.text.contains("\nbase "));
    assert!(built_in.map(|file| file.name).eq(cases.map(|case| case.0)));

    let folder = tempfile::tempdir().unwrap();
    let folder = folder.path();
    std::fs::write(folder.join("mine.isa"), UNENCODED).unwrap();
    for (base, machine, extensions) in cases {
        let on = |base: &str| {
            let path = folder.join("machine.toml");
            let text = format!("extends = \"{machine}\"\nisa = \"{base}{extensions}\"");
            std::fs::write(&path, text).unwrap();
            behaviour(&passes(Target::load(path.to_str().unwrap(), None, &[])))
        };
        let original = on(base);
        assert_eq!(
            original.1.is_some(),
            matches!(base, "alpha" | "rv32" | "rv64")
        );
        for (name, with_descriptor) in [("renamed", true), (base, false), ("renamed", false)] {
            save(folder, base, name, with_descriptor);
            assert!(
                on("./copy.isa") == original,
                "{base} as {name}, {with_descriptor}"
            );
        }
    }
}
