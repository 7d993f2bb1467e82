//! Short instructions are found by their meaning.

use cyclesmith_compiler::Compiled;
use cyclesmith_target::Target;

use crate::rig::{checked, count, custom, passes, per_block};

fn uses(compiled: &Compiled, target: &Target, mnemonic: &str) -> usize {
    count(&Vec::from_iter(&compiled.instructions), target, mnemonic)
}

#[test]
fn the_standard_ones_are_used_with_zcbs_and_for_calls() {
    let target = passes(Target::load("ibex", Some("rv32+zcb"), &[]));
    let items = "routine step(a: u32, b: u32) -> u32 { !(a * b) + (b & 0xff) }";
    let body = "y[0] = step(x[0], x[1]); for _ in 0..x[2] & 3 { y[1] = step(y[1], x[3]) }";
    let compiled = checked(&per_block(items, body), &target);
    for mnemonic in [
        "c.mul", "c.not", "c.add", "c.zext.b", "c.jal", "c.jr", "c.mv", "c.lw", "c.beqz",
    ] {
        assert!(
            uses(&compiled, &target, mnemonic) > 0,
            "{mnemonic}\n{}",
            compiled.assembly(&target)
        );
    }
}

#[test]
fn a_users_own_is_used_only_if_it_does_the_same_in_the_same_time() {
    let base = cyclesmith_catalog::find(cyclesmith_catalog::Kind::Isa, "rv64")
        .unwrap()
        .text;
    for (clauses, meaning, expected) in [
        ("", "rd = 0x123 ^ rd", 1),
        ("", "rd = (0x123 ^ rd).u32.word", 0),
        ("latency 2", "rd = 0x123 ^ rd", 0),
    ] {
        let extension = format!(
            "insn tiny(rd: inout x[8..16]) {clauses} encoding concat(0x27u6, rd, 0x1fu5, 1u2) {{ {meaning} }}"
        );
        let target = custom(base, &extension, "4w");
        let compiled = checked(
            &per_block(
                "routine flip(a: u32) -> u32 { a ^ 0x123 }",
                "y[0] = flip(x[0])",
            ),
            &target,
        );
        assert_eq!(uses(&compiled, &target, "tiny"), expected, "{extension}");
    }
}

#[test]
fn branches_are_as_short_as_their_reach_allows_and_go_to_whole_words() {
    let target = passes(Target::load("ibex", None, &[]));
    for (copies, is_short) in [(3, true), (200, false)] {
        let body = format!(
            "let mut n = x[1] & 3; while n != 0 {{ n >>= 1; unroll for i in 0..{copies} {{ y[0] = y[0] * y[0] + i }} }}"
        );
        let compiled = checked(&per_block("", &body), &target);
        assert_eq!(
            uses(&compiled, &target, "c.bnez") > 0,
            is_short,
            "{}",
            compiled.assembly(&target)
        );
        for placed in &compiled.instructions {
            let goal = target.jump_target(placed.instruction, &placed.fields, placed.address);
            if let Some(goal) = goal.and_then(|goal| compiled.instruction_at(goal)) {
                assert!(goal.address % 4 + target.length(goal.instruction) as u64 <= 4);
            }
        }
    }
}
