//! What the compiler cannot do, it says.

use cyclesmith_compiler::{ElfOptions, compile_checked};
use cyclesmith_lang::Source;
use cyclesmith_target::Target;

use crate::rig::{alpha, build, custom, load, passes, per_block, vliw};

fn refusal(text: &str, target: &Target) -> String {
    compile_checked(
        &passes(load(&Source::new("test.kernel", text), target)),
        target,
    )
    .unwrap_err()
    .to_string()
}

#[test]
fn a_missing_instruction_is_named_at_the_source_that_needs_it() {
    let without = |line: &str| {
        let kept: Vec<&str> = include_str!("small.isa")
            .lines()
            .filter(|text| !text.contains(line))
            .collect();
        let base = kept
            .join("\n")
            .replace("param bits;", "base lacking; param bits = 32;")
            .replace("param rich;", "param rich = false;");
        custom(&base, "", "vliw")
    };
    let kernel = per_block("", "y[0] = x[1] * x[2]");
    let error = refusal(&kernel, &without("insn mul("));
    assert!(
        error.contains("x[1] * x[2]") && error.contains("needs the operation `Mul`"),
        "{error}"
    );
    assert!(
        refusal(&kernel, &without("insn leave(")).contains("jumps to the address in a register")
    );
}

#[test]
fn code_that_grows_without_bound_meets_a_limit() {
    let body = "let mut z = concat(x[0], x[1], x[2], x[3]); unroll for _ in 0..999 { z += z / (z >> 70 | 1) } y[0] = z.u32";
    assert!(refusal(&per_block("", body), &vliw()).contains("grows past"));
}

#[test]
fn too_many_parameters_are_refused() {
    let parameters: Vec<String> = (0..8).map(|place| format!("p{place}: &[u8]")).collect();
    assert!(
        refusal(
            &format!("entry run({}) {{}}", parameters.join(", ")),
            &vliw()
        )
        .contains("need 16 registers")
    );
}

#[test]
fn calls_and_programs_are_checked() {
    let (base, narrow) = (alpha("alpha"), vliw());
    let (program, compiled) = build(&per_block("", "()"), &base);
    assert!(
        compiled
            .call("run", &[&[0; 17]])
            .unwrap_err()
            .message()
            .contains("a multiple of 16 bytes, not 17")
    );
    assert!(
        compiled
            .call("rum", &[])
            .unwrap_err()
            .to_string()
            .contains("did you mean `run`?")
    );
    assert!(
        compile_checked(&program, &narrow)
            .unwrap_err()
            .message()
            .contains("another instruction set")
    );
    assert!(
        compiled
            .elf(
                &base,
                ElfOptions {
                    decrypt: true,
                    ..ElfOptions::default()
                }
            )
            .unwrap_err()
            .message()
            .contains("`decrypt`")
    );
    let (_, compiled) = build(&per_block("", "()"), &narrow);
    assert!(
        compiled
            .elf(&narrow, ElfOptions::default())
            .unwrap_err()
            .message()
            .contains("cannot run Linux programs")
    );
}
