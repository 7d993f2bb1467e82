//! Every instruction of the vector extensions.

mod encodings;
mod reserved;
mod results;

use std::ops::Range;
use std::path::Path;
use std::sync::LazyLock;

use cyclesmith_lang::isa::vector::Grouping;
use cyclesmith_lang::isa::{Instruction, OperandKind};
use cyclesmith_target::{Machine, Target};
use fastrand::Rng;

/// By the names that LLVM and QEMU have for them too. Only `rv64` has floating point.
fn extensions(bits: u32) -> Vec<&'static str> {
    let all = "v zvbb zvbc zvkg zvkned zvknhb zvksed zvksh".split(' ');
    all.chain((bits == 64).then_some("zvfhmin")).collect()
}

/// In order for the shortest registers, and otherwise out of order.
fn target(bits: u32, length: u32) -> Target {
    static LOADED: [LazyLock<Target>; 2] = [LazyLock::new(|| load(32)), LazyLock::new(|| load(64))];
    fn load(bits: u32) -> Target {
        let isa = format!("rv{bits}+{}", extensions(bits).join("+"));
        Target::load("x280", Some(&isa), &[]).unwrap()
    }
    let name = if length == 128 { "u74" } else { "p550" };
    let machine = Machine::load(name, &[format!("vector.length={length}")]).unwrap();
    LOADED[bits as usize / 64].with_machine(machine).unwrap()
}

/// The places of the instructions that the extensions add.
fn added(target: &Target) -> Range<usize> {
    target.isa().base_instructions..target.isa().instructions.len()
}

fn link(folder: &Path, bits: u32, text: &str) {
    let extensions = extensions(bits).join(", +");
    super::link(
        folder,
        bits,
        &format!(".option arch, rv{bits}imafd\n.option arch, +{extensions}\n{text}"),
    );
}

fn under_qemu(program: &Path, bits: u32, length: u32) -> Vec<u64> {
    let length = format!("vlen={length},vext_spec=v1.0,v");
    super::under_qemu(
        program,
        bits,
        &[&[&*length], &extensions(bits)[1..]].concat(),
    )
}

/// The width and LMUL of each valid `vtype`.
fn valid_types(length: u32) -> Vec<u64> {
    let holds_an_element = |grouping: Grouping| grouping.most_elements() > 0;
    Vec::from_iter(
        (0..32).filter(|&vtype| Grouping::of(vtype, length).is_some_and(holds_an_element)),
    )
}

/// `CYCLESMITH_SEEDS=FIRST..END` runs other seeds, or more.
fn seeds() -> Range<u64> {
    let seeds = std::env::var("CYCLESMITH_SEEDS").unwrap_or("0..1".into());
    let (first, end) = seeds.split_once("..").expect("FIRST..END");
    first.parse().unwrap()..end.parse().unwrap()
}

/// Random fields, whose vector registers are often aligned, and often the same or neighbours.
fn crowded_fields(target: &Target, index: usize, random: &mut Rng) -> Vec<u64> {
    let isa = target.isa();
    let mut fields = super::random_fields(target, index, random);
    let (alignment, mut earlier) = ([1, 2, 4, 8, 8][random.usize(..5)], None);
    for (operand, field) in isa.instructions[index].operands.iter().zip(&mut fields) {
        if matches!(operand.kind, OperandKind::Register { file, count: 32, .. } if Some(file) == isa.vector_file())
        {
            let near = earlier.filter(|_| random.u8(..4) == 0);
            *field = near.map_or(*field - *field % alignment, |near: u64| {
                near ^ [0, 0, 0, 1, 2, 4][random.usize(..6)]
            });
            earlier = Some(*field);
        }
    }
    fields
}

/// QEMU refuses SHA-2 on a fraction of a register, though RVV allows that if a group fits.
fn is_beyond_qemu(instruction: &Instruction, vtype: u64) -> bool {
    instruction.mnemonic.starts_with("vsha2") && vtype & 4 != 0
}

fn is_access(instruction: &Instruction) -> bool {
    matches!(
        instruction.unit.as_deref(),
        Some("vector_load" | "vector_store")
    )
}
