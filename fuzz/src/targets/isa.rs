//! An instruction file is refused, or it can be encoded, decoded and simulated.

use std::sync::Arc;

use cyclesmith_catalog::{self as catalog, Kind};
use cyclesmith_lang::{Source, isa};
use cyclesmith_sim::{Permissions, Simulator};
use cyclesmith_target::{Descriptor, Machine, Target, files};

use crate::support::{accepted, built_in, examples};

/// A base that loads in a small part of the time that a real one takes.
const SMALL: &str = r#"base small;
word 32;
registers r: [word; 16] zero 0;
state tables: [[word; 256]; 2];
fn format(opcode: u4, a: u4, b: u4, c: u4) -> u16 { concat(opcode, a, b, c) }
for (name, opcode, f) in [("add", 0, |a, b| a + b), ("rol", 1, |a, b| a <<< (b & 31))] {
    insn "{name}"(rd: out, ra, rb) encoding format(opcode, rd, ra, rb) { rd = f(ra, rb) }
}
insn put(#table: u1, index, value) encoding format(2, table.u4, index, value) { tables[table][index.u8] = value }
insn get(rd: out, #table: u1, index) latency 2 encoding format(3, rd, table.u4, index) { rd = tables[table][index.u8] }
insn beq(ra, #offset: s9) where ra != 0 syntax "beq {ra}, .{offset}"
    encoding concat(2u3, offset.bit(8), ra, ignored(1), offset.bits(1, 7)) {
    if ra == 0 { jump(pc + offset) }
}
"#;

const START: u64 = 0x1_0000;

pub(super) fn seeds() -> Vec<Vec<u8>> {
    let mut seeds = examples(&["processors/isa-files", "ciphers/start"], "rust");
    seeds.extend(built_in(Kind::Isa));
    seeds.push(SMALL.into());
    seeds
}

pub(super) fn check(input: &[u8]) -> bool {
    load(input).as_ref().map(exercise).is_some()
}

/// No input may name a file on this machine.
fn catalog_only(name: &str, _: &Source) -> Result<Arc<Source>, String> {
    let file = catalog::find(Kind::Isa, name).ok_or("not built in")?;
    Ok(Source::new(file.path, file.text))
}

fn load(input: &[u8]) -> Option<Target> {
    let input = Source::new("input.isa", String::from_utf8_lossy(input));
    let has = |words: &[&str]| words.iter().any(|word| input.text().contains(word));
    // An extension goes over the base whose formats it uses.
    let base = match () {
        () if !has(&["\nextension "]) => None,
        () if has(&["operate(", "literal("]) => Some("alpha"),
        () if has(&["ptlu"]) => Some("pax64"),
        () => Some("rv64"),
    };
    let base = base.map(|name| files::open(Kind::Isa, name, None).expect("built in"));
    let files = Vec::from_iter(base.into_iter().chain([input]));
    let isa = accepted(isa::load(&files, &catalog_only))?;
    let machine = match accepted(Descriptor::of(&isa))?.family.as_str() {
        "riscv" => "u74",
        "cryptomaniac" => "cm-2wc",
        "pax" => "pax",
        _ => "4w",
    };
    accepted(Target::new(
        isa,
        Machine::load(machine, &[]).expect("built in"),
    ))
}

/// Runs the last instructions of the set, which are the input's own, with seeded operands.
fn exercise(target: &Target) {
    let mut random = fastrand::Rng::with_seed(1);
    let Some(mut simulator) = accepted(Simulator::timed(target)) else {
        return;
    };
    let instructions = target.isa().instructions.iter().enumerate();
    for (place, (number, instruction)) in instructions.rev().take(32).enumerate() {
        let fields = Vec::from_iter(instruction.operands.iter().map(|_| random.u64(..8)));
        let Some(bits) = target.bits(number, &fields) else {
            continue;
        };
        let (address, code) = (START + 32 * place as u64, bits.to_le_bytes());
        let decoded = target.decode(&code).expect("what is encoded decodes");
        target.format(decoded.instruction, &decoded.fields, address);
        let memory = simulator.memory_mut();
        accepted(memory.map(address, &code, Permissions::CODE));
        for register in 0..8 {
            simulator.set_register(register, random.u128(..));
        }
        let stop = address + target.length(number) as u64;
        accepted(simulator.call(address, stop, 8, &mut ()));
    }
}
