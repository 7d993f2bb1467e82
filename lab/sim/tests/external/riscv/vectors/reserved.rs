//! Which uses of a vector instruction are illegal, on the simulator and under QEMU.

use std::collections::BTreeMap;
use std::fmt::Write;

use cyclesmith_lang::isa::OperandKind;
use cyclesmith_lang::isa::vector::{TOO_SMALL_OR_LARGE, TWO_WIDTHS};
use cyclesmith_sim::{Permissions, Reason, Simulator};
use cyclesmith_target::Target;
use fastrand::Rng;

use super::{added, crowded_fields, is_access, is_beyond_qemu, link, seeds, target, under_qemu};
use crate::riscv::{FINISH, tool};
use crate::tools::succeed;

const CASES_EACH: usize = 24;
const CASE_BYTES: usize = 32;
const A0: u64 = 10;

/// The handler of SIGILL marks the case, and steps over the instruction.
const PROLOGUE: &str = "li a0, 4; lla a1, action; li a2, 0; li a3, 8; li a7, 134; ecall
    lla gp, results; lla tp, scratch; j cases
    handler: sd a0, 0(gp); ld t0, 176(a2); addi t0, t0, 4; sd t0, 176(a2); ret
    .data; action: .quad handler, 4, 0; .comm scratch, 1024, 8; .text
    .balign 4096; cases:\n";

/// Eight instructions, and how to name the one under test.
fn case(target: &Target, index: usize, random: &mut Rng) -> (String, String) {
    let instruction = &target.isa().instructions[index];
    let mut fields = crowded_fields(target, index, random);
    for (operand, field) in instruction.operands.iter().zip(&mut fields) {
        if let OperandKind::Register { file: 0, .. } = operand.kind {
            *field = A0;
        }
    }
    // With no elements, no address can be bad.
    let length = if is_access(instruction) {
        0
    } else {
        [0, 1, 4, 8, 8, 8][random.usize(..6)]
    };
    let (vtype, start) = (random.u8(..33), [0, 0, 0, 0, 0, 0, 2, 4][random.usize(..8)]);
    // QEMU crashes if a load that stops at a fault starts past its end.
    let start = if is_access(instruction) { 0 } else { start };
    let vtype = if is_beyond_qemu(instruction, vtype.into()) {
        vtype & !4
    } else {
        vtype
    };
    let rounding = if random.u8(..16) == 0 { 5 } else { 0 };
    let setup = format!(
        "li t0, {length}; li t1, {vtype:#x}; vsetvl zero, t0, t1; csrwi vstart, {start}; fsrmi {rounding}"
    );
    let bits = target.bits(index, &fields).unwrap();
    (
        format!("{setup}; mv a0, tp; .word {bits}; addi gp, gp, 8\n"),
        format!(
            "{setup}; {}",
            target.format_with_label(index, &fields, None)
        ),
    )
}

fn compare_with_qemu(length: u32, seed: u64) {
    let (target, mut random) = (target(64, length), Rng::with_seed(seed));
    let vectors = added(&target).filter(|&index| target.isa().instructions[index].vector.is_some());
    let indices = Vec::from_iter(vectors.flat_map(|index| [index; CASES_EACH]));
    let (code, names): (String, Vec<String>) = indices
        .iter()
        .map(|&index| case(&target, index, &mut random))
        .unzip();
    let folder = tempfile::tempdir().unwrap();
    let mut text = format!("{PROLOGUE}{code}");
    writeln!(text, "{FINISH}.comm results, {}, 8", 8 * names.len()).unwrap();
    link(folder.path(), 64, &text);
    let theirs = under_qemu(&folder.path().join("p"), 64, length);
    assert_eq!(theirs.len(), names.len());

    link(folder.path(), 64, &code);
    succeed(tool("objcopy", folder.path()).args(["-Obinary", "-j.text", "p", "p.bin"]));
    let code = std::fs::read(folder.path().join("p.bin")).unwrap();
    let mut simulator = Simulator::functional(&target).unwrap();
    let (scratch, first) = (0x1_0000, 0x2_0000);
    simulator
        .memory_mut()
        .map_zeros(scratch, 4096, Permissions::DATA)
        .unwrap();
    simulator
        .memory_mut()
        .map(first, &code, Permissions::CODE)
        .unwrap();
    simulator.set_register(4, scratch.into());
    let (mut wrong, mut traps) = (BTreeMap::new(), 0);
    for (number, (name, theirs)) in names.iter().zip(theirs).enumerate() {
        let start = first + (number * CASE_BYTES) as u64;
        let ours = simulator
            .call(start, start + CASE_BYTES as u64, 100, &mut ())
            .err()
            .map(|fault| fault.reason);
        assert!(
            matches!(
                ours,
                None | Some(Reason::IllegalVectorUse(_) | Reason::ReservedRoundingMode)
            ),
            "{name}: {ours:?}"
        );
        traps += usize::from(ours.is_some());
        // QEMU lets some of these through, though RVV reserves them all.
        let is_stricter = matches!(ours, Some(Reason::IllegalVectorUse(TWO_WIDTHS)))
            || (name.contains("ext.vf")
                && matches!(ours, Some(Reason::IllegalVectorUse(TOO_SMALL_OR_LARGE))));
        if ours.is_some() != (theirs != 0) && !is_stricter {
            wrong
                .entry((indices[number], format!("{ours:?}")))
                .or_insert(format!("{name}: {ours:?}\n"));
        }
    }
    assert!(
        wrong.is_empty(),
        "VLEN {length}, seed {seed}:\n{}",
        String::from_iter(wrong.into_values())
    );
    assert!((names.len() / 4..names.len() * 3 / 4).contains(&traps));
}

#[test]
fn what_qemu_refuses_is_illegal() {
    seeds().for_each(|seed| compare_with_qemu([128, 256, 1024][seed as usize % 3], seed));
}
