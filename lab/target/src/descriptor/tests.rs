use cyclesmith_catalog::{self as catalog, Kind};
use cyclesmith_lang::{Source, isa};

use super::*;
use crate::{cryptomaniac, files};

fn load(texts: &[&str]) -> Result<InstructionSet, Diagnostic> {
    let sources = Vec::from_iter(texts.iter().map(|text| Source::new("mine.isa", *text)));
    isa::load(&sources, &files::Recorder::new(Kind::Isa))
}

const REGISTERS: &str = "word 64; registers r: [word; 32] zero 0;";
const CONVENTION: &str = "data_register = 3; link_register = 1; scratch_register = 2;
    argument_registers = [4..=7]; allocatable_registers = [4..16, 1];";

fn declared(settings: &str) -> Result<Descriptor, Diagnostic> {
    Descriptor::of(&load(&[&format!(
        "base mine; {REGISTERS} descriptor {{ {settings} }}"
    )])?)
}

#[test]
fn a_base_declares_its_own_convention_and_opcodes() {
    let opcodes = "free_opcodes = [48 << 26]; opcode_mask = 63 << 26; register_fields = [21, 16];";
    let descriptor = declared(&format!("{CONVENTION} {opcodes}")).unwrap();
    assert_eq!(descriptor.convention.unwrap().arguments, [4, 5, 6, 7]);
    let free = descriptor.free_opcodes.unwrap();
    assert!(free.contains(0xc000_1234) && !free.contains(0xc400_0000));
}

#[test]
fn a_declared_descriptor_owes_nothing_to_the_name() {
    let isa = load(&[&format!("base rv64; {REGISTERS} descriptor {{}}")]).unwrap();
    let descriptor = Descriptor::of(&isa).unwrap();
    assert!(descriptor.abi.is_none() && descriptor.family.is_empty());
    assert_eq!(descriptor.convention.unwrap().data, 31);
}

#[test]
fn an_old_copy_with_other_registers_keeps_its_extensions_and_opcodes() {
    let base =
        "base rv64; word 64; registers x: [word; 16] zero 0; assert(base_family == \"riscv\");";
    let descriptor = Descriptor::of(&load(&[base]).unwrap()).unwrap();
    assert!(descriptor.abi.is_none() && descriptor.free_opcodes.is_some());
    assert_eq!(descriptor.convention.unwrap().data, 15);
}

#[test]
fn mistakes_are_refused_where_they_stand() {
    let changed = |from, to| CONVENTION.replace(from, to);
    let fields =
        |fields| format!("free_opcodes = [3]; opcode_mask = 7; register_fields = {fields};");
    for (settings, message) in [
        ("famly = \"a\";".into(), "did you mean `family`?"),
        ("family = 3;".into(), "takes quoted text"),
        ("family = \"a\"; family = \"b\";".into(), "given twice"),
        ("} descriptor {".into(), "already settled"),
        ("tuning = \"small\";".into(), "choose \"compact\" or"),
        ("back_end = \"cryptomaniac\";".into(), "words of 32 bits"),
        ("abi = \"alpha-linux\";".into(), "zero in register 31"),
        (
            format!("abi = \"riscv64-linux\"; {CONVENTION}"),
            "register 2 left alone",
        ),
        ("far_register = 4;".into(), "needs `data_register` too"),
        (changed("= 3", "= 32"), "register 32 does not exist"),
        (changed("= 3", "= 0"), "register 0 already has another use"),
        (changed("= 2", "= 9"), "register 9 already has another use"),
        (changed("4..=7", "1"), "register 1 already has another use"),
        (changed("4..=7", "20"), "must be among"),
        (changed("4..16", "4..8"), "needs 9 of these"),
        (fields("[2]"), "do not fit"),
        (fields("[28]"), "do not fit"),
        (fields("[]"), "do not fit"),
        (fields("[7]").replace("[3]", "[8]"), "outside `opcode_mask`"),
    ] {
        let error = declared(&settings).unwrap_err();
        assert!(
            error.location().is_some() && error.to_string().contains(message),
            "{error}"
        );
    }
    let error = load(&[&format!("base own; {REGISTERS}"), "descriptor {}"]).unwrap_err();
    assert_eq!(error.message(), "only a base has a descriptor");
}

#[test]
fn the_rtl_suits_a_renamed_cryptomaniac_and_not_an_edited_one() {
    let text = catalog::find(Kind::Isa, "cryptomaniac").unwrap().text;
    let suits = |from, to| {
        cryptomaniac::has_original_instructions(&load(&[&text.replace(from, to)]).unwrap())
    };
    assert!(suits("base cryptomaniac;", "base mine;"));
    assert!(!suits("jump(IDLE)", "jump(IDLE + 4)"));
}
