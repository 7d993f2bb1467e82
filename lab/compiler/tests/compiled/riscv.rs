//! What RISC-V's short displacements and narrow instructions ask of the compiler.

use cyclesmith_target::Target;

use crate::rig::{checked, count, custom, in_loop, passes, per_block};

fn rv64(extensions: &str) -> Target {
    passes(Target::load(
        "p550",
        Some(&format!("rv64{extensions}")),
        &[],
    ))
}

#[test]
fn constants_and_spills_may_lie_beyond_a_displacement_and_a_loop_beyond_a_branch() {
    let body = "
        let mut t = [0u32; 400];
        unroll for j in 0..400 { t[j] = (y[0] + (0x9e3779b9 * (j + 1)).u32) <<< 3; y[0] ^= t[j] * x[1] }
        unroll for j in (0..400).rev() { y[1] = (y[1] ^ y[0]) * t[j] + 1 }";
    let target = rv64("");
    let compiled = checked(&per_block("", body), &target);
    assert!(compiled.data.len() > 4096 && compiled.code.len() > 8192);
    assert!(compiled.assembly(&target).contains("(tp)"));
}

#[test]
fn far_tables_share_the_register_that_holds_their_page() {
    let tables = "const T = [[(i * i * 77 + t) as u32 for i in 0..256] for t in 0..6];";
    let body = "unroll for t in 0..6 { y[1] += T[t][x[t / 4].byte(t % 4)] }";
    let target = rv64("+zba");
    let compiled = checked(&per_block(tables, body), &target);
    let code = in_loop(&compiled, &target);
    // Six lookups of at most four, six sums, eight moves of data and four for the loop.
    assert!(code.len() <= 42, "{}", compiled.assembly(&target));
}

#[test]
fn narrow_rotates_and_byte_swaps_take_the_short_way() {
    for (extensions, body, mnemonic) in [
        ("", "y[0] = x[0] <<< x[1]", "srlw"),
        ("+zbb", "y[0] = x[0].swap_bytes()", "rev8"),
        (
            "+zkn",
            "y[0] = ((x[0] >>> 22) ^ (x[0] >>> 2) ^ (x[0] >>> 13)).swap_bytes()",
            "sha256sum0",
        ),
    ] {
        let target = rv64(extensions);
        let compiled = checked(&per_block("", body), &target);
        assert_eq!(
            count(&in_loop(&compiled, &target), &target, mnemonic),
            1,
            "{body}"
        );
    }
}

#[test]
fn an_instruction_with_no_encoding_is_selected_on_either_base() {
    let extension = "insn xorrot(rd: out, a, b, #n: u5) { rd = ((a.u32 ^ b.u32) <<< n).word }
        insn add3(rd: out, a, b, c) { rd = a + (b + c) }";
    for base in ["rv64", "alpha"] {
        let text = cyclesmith_catalog::find(cyclesmith_catalog::Kind::Isa, base)
            .unwrap()
            .text;
        let target = custom(text, extension, "4w");
        let body = "y[0] = (x[0] ^ x[1]) >>> 7; y[1] = x[1] + x[2] + x[3]";
        let compiled = checked(&per_block("", body), &target);
        let code = in_loop(&compiled, &target);
        assert_eq!(
            ["xorrot", "add3"].map(|name| count(&code, &target, name)),
            [1, 1],
            "{base}"
        );
    }
}
