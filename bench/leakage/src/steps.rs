//! Single-steps an operation on several secrets. Each time it must run the same instructions on the
//! same addresses. The CPU itself runs them, so this reaches what Valgrind can't.

#![allow(unsafe_code)]

use std::collections::BTreeSet;
use std::iter::zip;

use cyclesmith_measure::{Step, single_step};
use fastrand::Rng;
use iced_x86::{
    Decoder, DecoderOptions, Instruction, InstructionInfoFactory, Mnemonic, Register, UsedMemory,
};

use crate::heap;
use crate::operations::Operation;
use crate::secrets::Secrets;

const MOST_STEPS: usize = 1 << 23;
const RANDOM_SECRETS: u64 = 2;

pub(crate) fn check(operation: &Operation) -> Result<String, String> {
    heap::rehearse(operation);
    // One list serves every run, since its address shows in the last step.
    let mut steps = Vec::with_capacity(MOST_STEPS);
    record(operation, &mut Secrets::Fixed, &mut steps);
    let fixed = steps.clone();
    let mut unchecked = 0;
    for seed in 1..=RANDOM_SECRETS {
        let random = &mut Rng::with_seed(seed);
        record(operation, &mut Secrets::Random(random), &mut steps);
        unchecked = compare(&fixed, &steps)?;
    }
    let same = format!("the same {} steps", fixed.len());
    Ok(match unchecked {
        0 => same,
        _ => format!("{same}, with {unchecked} gathers or scatters unchecked"),
    })
}

/// A division takes a time that depends on its operands, so they must be the same for every secret. This
/// holds even for work whose steps differ, so each run is reduced to the set of its divisions.
pub(crate) fn check_divisions(operation: &Operation) -> Result<String, String> {
    heap::rehearse(operation);
    let mut steps = Vec::with_capacity(MOST_STEPS);
    let mut divisions = |secrets: &mut Secrets| {
        record(operation, secrets, &mut steps);
        BTreeSet::from_iter(steps.iter().filter_map(division))
    };
    let fixed = divisions(&mut Secrets::Fixed);
    match divisions(&mut Secrets::Random(&mut Rng::with_seed(1))) == fixed {
        true => Ok(format!("the same {} divisions", fixed.len())),
        false => Err("a division's operands differ".into()),
    }
}

/// Its address, its dividend, and its divisor unless that is in memory.
fn division(step: &Step) -> Option<(usize, [Option<u64>; 3])> {
    let instruction = decode(step);
    let value = |register: Register| {
        let whole = register
            .is_gpr()
            .then(|| step.registers[register.full_register().number()])?;
        Some(whole & u64::MAX >> (64 - 8 * register.size()))
    };
    let operands = [Register::RAX, Register::RDX, instruction.op0_register()];
    matches!(instruction.mnemonic(), Mnemonic::Div | Mnemonic::Idiv)
        .then(|| (step.address, operands.map(value)))
}

/// Not inlined, so that the stack is as deep for every secret.
#[inline(never)]
fn record(operation: &Operation, secrets: &mut Secrets, steps: &mut Vec<Step>) {
    heap::run(operation, secrets, |work| single_step(work, steps));
}

/// Returns how many accesses could not be compared. Both lists end in the same instruction, so the
/// shorter can't match the start of the longer.
fn compare(fixed: &[Step], other: &[Step]) -> Result<usize, String> {
    let (mut factory, mut unchecked) = (InstructionInfoFactory::new(), 0);
    for (number, (a, b)) in zip(fixed, other).enumerate() {
        let found = |what| Err(format!("{what}, at step {number} of {}", fixed.len()));
        if a.address != b.address {
            return found("a branch went another way");
        }
        for memory in accesses(a, &mut factory) {
            let first = address(memory, a);
            if first != address(memory, b) {
                return found("an address differs");
            }
            unchecked += usize::from(first.is_none());
        }
    }
    Ok(unchecked)
}

fn accesses<'a>(step: &Step, factory: &'a mut InstructionInfoFactory) -> &'a [UsedMemory] {
    factory.info(&decode(step)).used_memory()
}

fn decode(step: &Step) -> Instruction {
    const LONGEST_INSTRUCTION: usize = 15;
    let start = std::ptr::with_exposed_provenance(step.address);
    // SAFETY: it is loaded code, which Linux lets us read, and constants follow a file's code.
    let code = unsafe { std::slice::from_raw_parts(start, LONGEST_INSTRUCTION) };
    let instruction = Decoder::new(64, code, DecoderOptions::NONE).decode();
    assert!(!instruction.is_invalid(), "can't decode {code:02x?}");
    instruction
}

/// Leaves out the segment's base, which is the same for every secret. `None` if it is in a vector.
fn address(memory: &UsedMemory, step: &Step) -> Option<u64> {
    memory.virtual_address(0, |register: Register, _, _| match register.is_gpr() {
        true => Some(step.registers[register.full_register().number()]),
        false => register.is_segment_register().then_some(0),
    })
}
