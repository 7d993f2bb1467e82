//! Bundles whose cycles follow by hand, and bundles that break a rule.

use cyclesmith_sim::{Fault, Permissions, Simulator};
use cyclesmith_target::Target;
use cyclesmith_target::cryptomaniac::{CODE, IDLE, SBOXES};

use crate::rig::assemble;

fn run(machine: &str, text: &str) -> Result<u64, Fault> {
    let words: Vec<String> = machine.split(' ').map(str::to_owned).collect();
    run_on(&Target::load(&words[0], None, &words[1..]).unwrap(), text)
}

/// Runs bundles that end with `/` and are padded here, and then `done`.
pub(crate) fn run_on(target: &Target, text: &str) -> Result<u64, Fault> {
    let mut code = Vec::new();
    for bundle in text.split('/').chain(["done"]) {
        let end = code.len() + 4 * target.bundle_width();
        code.extend(assemble(target, bundle));
        code.resize(end, 0);
    }
    let mut simulator = Simulator::timed(target).unwrap();
    let memory = simulator.memory_mut();
    memory.map(CODE, &code, Permissions::CODE).unwrap();
    memory
        .map_zeros(0, SBOXES + 8192, Permissions::DATA)
        .unwrap();
    Ok(simulator.call(CODE, IDLE, 10_000, &mut ())?.cycles)
}

#[test]
fn cycles_are_the_bundles_and_their_waits() {
    // Four stages, and the bundle of `done`.
    const FIXED: u64 = 4;
    for (machine, text, bundles, waits) in [
        (
            "cm-4wc",
            "ldw r1, 0(r0) / sbox-xor r2, r1, s0.1, r1 / add r3, r2, r2",
            3,
            0,
        ),
        ("cm-4wc", "mul r1, r2, r3 / inc r4, r1", 2, 2),
        (
            "cm-4wc",
            "mul r1, r2, r3 / mulmod r4, r2, r3; mul r5, r2, r3 / nop / inc r6, r1",
            4,
            0,
        ),
        ("cm-4wc", "mul r1, r2, r3 / inc r1, r2", 2, 2),
        (
            "cm-4wc vliw.bypass=half",
            "inc r1, r1 / nop; inc r2, r1",
            2,
            0,
        ),
        (
            "cm-4wc vliw.bypass=half",
            "inc r1, r1 / nop; nop; inc r2, r1",
            2,
            1,
        ),
        // The first branch misses the target buffer, and the last falls through.
        (
            "cm-4wc",
            "addi r1, r0, 5 / addi r1, r1, -1 / bne r1, r0, -4",
            11,
            4,
        ),
        // Two taken branches keep pushing each other out of one entry.
        (
            "cm-4wc branch.target_buffer=1",
            "addi r1, r0, 3 / addi r1, r1, -1; beq r0, r0, 8 / nop / bne r1, r0, -8",
            7,
            10,
        ),
    ] {
        assert_eq!(run(machine, text), Ok(FIXED + bundles + waits), "{text}");
    }
}

#[test]
fn a_bundle_that_breaks_a_rule_is_a_fault() {
    for (machine, text, rule) in [
        ("cm-4wnc", "add-xor r1, r2, r3, r4", "doesn't combine"),
        (
            "cm-4wc",
            "nop; nop; mul r1, r2, r3",
            "slot 2 has no multiplier",
        ),
        ("cm-4wc", "ldw r1, 0(r0); stw r2, 4(r0)", "can use `memory`"),
        ("cm-4wc", "bne r0, r0, 4; bne r0, r0, 4", "can use `branch`"),
        ("cm-4wc", "inc r1, r2; inc r1, r3", "two slots write r1"),
        (
            "cm-4wc",
            "sbox r1, r2, s1.0",
            "slot 0 can't read the S-box of slot 1",
        ),
        (
            "cm-4wc",
            "ldw r1, 4096(r0)",
            "outside the 4096 bytes of data memory",
        ),
        ("cm-4wc", "beq r0, r0, 5 / nop / nop", "into the middle"),
        (
            "cm-4wc vliw.code_size=64",
            "nop / nop / nop / nop",
            "outside the 64 bytes of code memory",
        ),
    ] {
        let fault = run(machine, text).unwrap_err().to_string();
        assert!(fault.contains(rule), "{fault}");
    }
}
