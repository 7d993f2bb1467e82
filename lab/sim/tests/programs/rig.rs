//! Assembles a few lines and runs them.

use std::collections::HashMap;
use std::sync::LazyLock;

use cyclesmith_lang::isa::{Instruction, OperandKind, SyntaxPiece};
use cyclesmith_lang::ops::mask;
use cyclesmith_sim::{Counters, Fault, Observer, Permissions, Simulator};
use cyclesmith_target::{Machine, Target};

pub(crate) const CODE: u64 = 0x1_0000;
/// In `$16`: 4 KiB of zeros that start in the caches, but for a first word that points to itself.
pub(crate) const WARM: u64 = 0x2_0000;
/// In `$17`: 64 KiB of zeros that start in main memory.
pub(crate) const COLD: u64 = 0x4_2000;

/// `machine` is a name, and then any number of `KEY=VALUE`.
pub(crate) fn machine(machine: &str) -> Machine {
    let words = Vec::from_iter(machine.split(' ').map(String::from));
    Machine::load(&words[0], &words[1..]).unwrap_or_else(|error| panic!("{error}"))
}

/// Loading an instruction set takes far longer than these programs, so the usual one is kept.
pub(crate) static ALPHA: LazyLock<Target> =
    LazyLock::new(|| Target::load("4w", Some("alpha+burke"), &[]).unwrap());

/// A PAX or RISC-V machine has its own instruction set, and any other has `alpha+burke`.
pub(crate) fn target(name: &str) -> Target {
    let machine = machine(name);
    let target = match name.starts_with("pax") || machine.isa.starts_with("rv") {
        true => Target::new(machine.own_isa().unwrap().unwrap(), machine),
        false => ALPHA.with_machine(machine),
    };
    target.unwrap_or_else(|error| panic!("{error}"))
}

fn fields(target: &Target, instruction: &Instruction, mut line: &str) -> Option<Vec<u64>> {
    let mut fields = Vec::new();
    for piece in &instruction.syntax {
        match piece {
            SyntaxPiece::Text(text) => line = line.strip_prefix(text.as_str())?,
            SyntaxPiece::Named(operand, names) => {
                let fitting = (0..)
                    .zip(names.iter())
                    .filter(|(_, name)| line.starts_with(name.as_str()));
                let (field, name) = fitting.max_by_key(|(_, name)| name.len())?;
                fields.resize(instruction.operands.len(), 0);
                (fields[*operand], line) = (field, &line[name.len()..]);
            }
            SyntaxPiece::Operand(operand) => {
                let end = line.find([' ', ',', '(', ')', '.']).unwrap_or(line.len());
                let word;
                (word, line) = line.split_at(end);
                fields.resize(instruction.operands.len(), 0);
                fields[*operand] = match instruction.operands[*operand].kind {
                    OperandKind::Register { file, first, .. } => {
                        let names = &target.isa().register_files[file].names[first as usize..];
                        names.iter().position(|name| name == word)? as u64
                    }
                    kind => word.parse::<i64>().ok()? as u64 & mask(kind.field_bits()) as u64,
                };
            }
        }
    }
    line.is_empty().then_some(fields)
}

/// Instructions end with `;`, and a branch gives its displacement as a number.
pub(crate) fn assemble(target: &Target, text: &str) -> Vec<u8> {
    let (mut code, mut known) = (Vec::new(), HashMap::new());
    for line in text
        .split(';')
        .map(str::trim)
        .filter(|line| !line.is_empty())
    {
        let (index, fields) = known.entry(line).or_insert_with(|| {
            let mut instructions = target.isa().instructions.iter().enumerate();
            instructions
                .find_map(|(index, instruction)| Some((index, fields(target, instruction, line)?)))
                .unwrap_or_else(|| panic!("can't assemble `{line}`"))
        });
        target.encode(*index, fields, &mut code).unwrap();
    }
    code
}

pub(crate) fn run_on(
    simulator: &mut Simulator,
    text: &str,
    observer: &mut dyn Observer,
) -> Result<Counters, Fault> {
    run_code(simulator, &assemble(simulator.target(), text), observer)
}

pub(crate) fn run_code(
    simulator: &mut Simulator,
    code: &[u8],
    observer: &mut dyn Observer,
) -> Result<Counters, Fault> {
    let end = CODE + code.len() as u64;
    let memory = simulator.memory_mut();
    memory.map(CODE, code, Permissions::CODE).unwrap();
    memory.map_zeros(WARM, 4096, Permissions::DATA).unwrap();
    memory
        .map(WARM, &WARM.to_le_bytes(), Permissions::DATA)
        .unwrap();
    memory.map_zeros(COLD, 65536, Permissions::DATA).unwrap();
    simulator.preload(CODE..end, true);
    simulator.preload(WARM..WARM + 4096, false);
    simulator.set_register(16, WARM.into());
    simulator.set_register(17, COLD.into());
    simulator.call(CODE, end, 1_000_000, observer)
}

pub(crate) fn run(machine: &str, text: &str) -> Result<Counters, Fault> {
    run_on(
        &mut Simulator::timed(&target(machine)).unwrap(),
        text,
        &mut (),
    )
}
