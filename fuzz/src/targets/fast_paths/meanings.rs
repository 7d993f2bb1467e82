//! Random instructions of a user's own.

use std::fmt::Write;

use cyclesmith_lang::Source;
use cyclesmith_lang::isa::{self, InstructionSet};

use super::Choices;

const WIDTHS: [u32; 12] = [1, 2, 4, 7, 8, 16, 31, 32, 32, 33, 64, 64];
const INFIX: [&str; 12] = [
    "+", "-", "*", "/", "%", "&", "|", "^", "<<", ">>", "<<<", ">>>",
];
const COMPARISONS: [&str; 4] = ["==", "!=", "<", "<="];
const METHODS: [&str; 3] = ["mul_high", "clmul", "shr_signed"];

/// An expression of this width.
fn expression(choices: &mut Choices, width: u32, depth: u32) -> String {
    if depth == 0 {
        return match choices.below(5) {
            0 => format!("{}u{width}", choices.awkward() & ((1 << width) - 1)),
            leaf => format!("{}.u{width}", ["ra", "rb", "ra", "imm"][leaf - 1]),
        };
    }
    let other = choices.of(&WIDTHS);
    let (form, depths) = (
        choices.below(12),
        [depth - 1, choices.below(depth as usize) as u32],
    );
    let inner = if form < 7 { width } else { other };
    let [a, b] = depths.map(|depth| expression(choices, inner, depth));
    match form {
        0..5 => format!("({a} {} {b})", choices.of(&INFIX)),
        5 => format!("{a}.{}({b})", choices.of(&METHODS)),
        6 => format!("(if ra.u{other} < rb.u{other} {{ ~{a} }} else {{ {b} }})"),
        7 => format!("({a} {} {b}).u{width}", choices.of(&COMPARISONS)),
        8 => format!(
            "{a}.{}({b}).u{width}",
            choices.of(&["lt_signed", "le_signed"])
        ),
        9 => format!("{a}.sext(64).u{width}"),
        10 => format!(
            "{a}.u{}.swap_bytes().u{width}",
            choices.of(&[16, 24, 32, 64])
        ),
        _ => format!("{a}.u{width}"),
    }
}

/// A whole instruction set, with its text. One that divides by a constant zero is drawn again.
pub(super) fn random_isa(choices: &mut Choices) -> (InstructionSet, String) {
    let text = random_text(choices);
    let no_includes = |_: &str, _: &Source| Err(String::new());
    match isa::load(&[Source::new("own.isa", &*text)], &no_includes) {
        Ok(isa) => (isa, text),
        Err(error) if error.message() == "division by zero" => random_isa(choices),
        Err(error) => panic!("{error}"),
    }
}

fn random_text(choices: &mut Choices) -> String {
    let word = choices.of(&[32, 64]);
    let mut text = format!(
        "base own; word {word}; registers r: [word; 16] zero 15; state kept: word;
         const BOX: [u8; 6] = [7, 255, 0, 128, 33, 90];\n"
    );
    let mut bodies = Vec::from_iter((0..10).map(|_| {
        let (width, depth) = (choices.of(&WIDTHS), 1 + choices.below(3) as u32);
        let value = expression(choices, width, depth);
        format!("rc = {value}{}.word", choices.of(&["", ".sext(64)"]))
    }));
    bodies.extend(
        [
            "rc = BOX[ra.u2].word + rb",
            "rc = kept; kept = ra ^ rb",
            "rc = load(u16, ra + imm.word).sext(64).word",
            "rc = load(u32, ra + imm.word).word + rb",
            "rc = load(u128, ra + imm.word).word",
            "rc = load(u32, ra).word; store(ra + imm.word, rb.u32)",
            "if rb.u1 == 1 { store(ra + imm.word, rb.u64) }; rc = rb",
            "if ra < rb { jump(pc + (imm.sext(64).word << 2)) }; rc = ra + 1",
            "jump(pc + (imm.sext(64).word << 2)); rc = ra",
        ]
        .map(String::from),
    );
    for (opcode, body) in (1..).zip(bodies) {
        writeln!(
            text,
            "insn i{opcode}(ra, rb, #imm: u8, rc: out) encoding concat({opcode}u12, ra, rb, imm, rc) {{ {body} }}"
        )
        .expect("a string has room");
    }
    text
}
