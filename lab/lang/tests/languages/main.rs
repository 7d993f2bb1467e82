//! The two languages, from text to results and errors.

mod errors;
mod instructions;
mod kernels;
mod routines;

use std::sync::Arc;

use cyclesmith_lang::isa::{self, InstructionSet};
use cyclesmith_lang::kernel::{self, Options, Program};
use cyclesmith_lang::{Diagnostic, Source};

const MANUAL: &str = include_str!("../../../../docs/ciphers/kernel-language.md");

const TOY: &str = r#"
base toy;
param bits = 32;
word bits;
registers r: [word; 16] zero 0;
state tables: [[word; 256]; 2];
fn format(opcode: u4, a: u4, b: u4, c: u4) -> u16 { concat(opcode, a, b, c) }
for (name, opcode, f) in [("add", 0, |a, b| a + b), ("xor", 1, |a, b| a ^ b)] {
    insn "{name}"(rd: out, ra, rb) encoding format(opcode, rd, ra, rb) { rd = f(ra, rb) }
}
insn put(#table: u1, index, value) { tables[table][index.u8] = value }
insn get(rd: out, #table: u1, index) latency 2 on lookup { rd = tables[table][index.u8] }
insn multiply(low: out, high: out, a, b) { (low, high) = (a * b, a.mul_high(b)) }
insn beq(ra, #offset: s9) where ra != 0 syntax "beq {ra}, .{offset}"
    encoding concat(2u3, offset.bit(8), ra, ignored(1), offset.bits(1, 7)) {
    if ra == 0 { jump(pc + offset) }
}
"#;

/// The toy base, or a file that the manual prints in full.
fn resolve(name: &str, _: &Source) -> Result<Arc<Source>, String> {
    let printed = MANUAL
        .split("```")
        .filter_map(|block| block.strip_prefix("rust\n"));
    let text = printed
        .chain([TOY])
        .find(|text| text.starts_with(&format!("// {name}\n")) || name == "toy" && *text == TOY);
    text.map(|text| Source::new(name, text))
        .ok_or_else(|| format!("there is no `{name}`"))
}

fn load_isa(files: &[&str]) -> Result<InstructionSet, Diagnostic> {
    let files: Vec<_> = files
        .iter()
        .enumerate()
        .map(|(place, text)| Source::new(format!("file{place}.isa"), *text))
        .collect();
    isa::load(&files, &resolve)
}

fn load_for(text: &str, isa: Option<&InstructionSet>) -> Result<Program, Diagnostic> {
    kernel::load(
        &Source::new("test.kernel", text),
        &resolve,
        Options {
            isa,
            parameters: &[],
        },
    )
}

#[track_caller]
fn passes<T>(result: Result<T, Diagnostic>) -> T {
    result.unwrap_or_else(|error| panic!("{error}"))
}
