//! The library's assembly: the kernel's code exactly as it was simulated, and its data as it starts.

use std::collections::BTreeSet;
use std::fmt::Write;

use cyclesmith_target::records;
use rustc_hash::{FxHashMap, FxHashSet};

use super::wrappers::{self, function};
use super::{Parts, comment_text};
use crate::ir::code::Placed;

/// The extension whose instructions every assembler knows, besides the base's.
const COMPRESSED: &str = "rvc";
/// A shorter stretch of zeros in the data takes less room than skipping it.
const SHORTEST_GAP: usize = 16;

pub(super) fn write(parts: &Parts<'_>) -> String {
    let Parts {
        compiled,
        target,
        prefix,
        ..
    } = *parts;
    let bits = target.isa().word_bits;
    let mut text = format!(
        "/* {title} */
#if __riscv_xlen != {bits} || defined(__riscv_32e)
#error \"this code is for RV{bits}I\"
#endif

/* The assembler and the linker must not move anything, since it is placed for the core's fetches. */
    .option norelax
    .option norvc
    .macro short instruction:vararg
    .option rvc
    \\instruction
    .option norvc
    .endm
",
        title = parts.title(),
    );
    for entry in &compiled.entries {
        text += &wrappers::entry_point(parts, entry);
    }
    text += &context_functions(parts);
    let _ = write!(
        text,
        "\n    .section .text.{prefix}.code, \"ax\", @progbits\n    .balign 4\n"
    );
    code(parts, &mut text);
    data(parts, &mut text);
    let used = BTreeSet::from_iter(
        compiled
            .instructions
            .iter()
            .map(|placed| placed.instruction),
    );
    let recorded = used
        .iter()
        .filter_map(|&index| records::directives(&target.isa().instructions[index]));
    for line in recorded.flatten() {
        let _ = writeln!(text, "    {line}");
    }
    text + "\n    .section .note.GNU-stack, \"\", @progbits\n"
}

fn code(parts: &Parts<'_>, text: &mut String) {
    let Parts {
        compiled, target, ..
    } = *parts;
    let goal =
        |placed: &Placed| target.jump_target(placed.instruction, &placed.fields, placed.address);
    let goals: FxHashSet<u64> = compiled.instructions.iter().filter_map(goal).collect();
    let mut places = FxHashMap::default();
    for symbol in &compiled.symbols {
        let name = parts.inner_name(&symbol.name);
        let _ = writeln!(text, "\n    .type {name}, @function\n{name}:");
        let at = |address| {
            compiled
                .instructions
                .partition_point(|placed| placed.address < address)
        };
        for placed in &compiled.instructions[at(symbol.addresses.start)..at(symbol.addresses.end)] {
            let label = |address: u64| format!(".L{:x}", address - compiled.code_address);
            if goals.contains(&placed.address) {
                let _ = writeln!(text, "{}:", label(placed.address));
            }
            let written = target.format_with_label(
                placed.instruction,
                &placed.fields,
                goal(placed).map(label).as_deref(),
            );
            let place = places.entry(placed.origin).or_insert_with(|| {
                let location = &compiled.origin(placed.origin).location;
                comment_text(&format!("{}:{}", location.source().name(), location.line()))
            });
            let _ = match by_number(parts, placed) {
                Some(directive) => writeln!(
                    text,
                    "    {directive:<40} /* {place}: {} */",
                    comment_text(&written)
                ),
                None if target.length(placed.instruction) == 2 => {
                    writeln!(text, "    short {written:<34} /* {place} */")
                }
                None => writeln!(text, "    {written:<40} /* {place} */"),
            };
        }
        let _ = writeln!(text, "    .size {name}, . - {name}");
    }
}

/// The directive for an instruction that an assembler may not know by name.
fn by_number(parts: &Parts<'_>, placed: &Placed) -> Option<String> {
    let Parts {
        compiled, target, ..
    } = *parts;
    let isa = target.isa();
    let bytes = &compiled.code[(placed.address - compiled.code_address) as usize..]
        [..target.length(placed.instruction)];
    let is_standard =
        [&isa.base, COMPRESSED].contains(&&*isa.instructions[placed.instruction].extension);
    if is_standard && !records::is_custom(&isa.instructions[placed.instruction]) {
        return None;
    }
    Some(match bytes.try_into().map(u32::from_le_bytes) {
        // Every field of this format is free, so it can spell any instruction of 32 bits.
        Ok(word) if word & 3 == 3 && word & 0x1c != 0x1c => format!(
            ".insn r {:#x}, {}, {:#x}, x{}, x{}, x{}",
            word & 0x7f,
            word >> 12 & 7,
            word >> 25,
            word >> 7 & 31,
            word >> 15 & 31,
            word >> 20 & 31
        ),
        _ => byte_directive(bytes),
    })
}

fn byte_directive(bytes: &[u8]) -> String {
    let bytes = Vec::from_iter(bytes.iter().map(|byte| format!("{byte:#04x}")));
    format!(".byte {}", bytes.join(", "))
}

fn context_functions(parts: &Parts<'_>) -> String {
    let (prefix, word) = (parts.prefix, parts.word_bytes());
    let wipe = format!(
        "    li t0, {bytes}
    add t0, t0, a0
1:  addi t0, t0, -{word}
    {store} zero, 0(t0)
    bne t0, a0, 1b
",
        bytes = parts.context_bytes(),
        store = parts.word_access('s'),
    );
    let fill = "    lla a1, .Lcontents
2:  lw t0, 0(a1)
    lw t1, 4(a1)
    beqz t1, 4f
    add t0, t0, a0
    add t1, t1, a0
3:  lw t2, 8(a1)
    sw t2, 0(t0)
    addi a1, a1, 4
    addi t0, t0, 4
    bne t0, t1, 3b
    addi a1, a1, 8
    j 2b
4:  ret
";
    function(&format!("{prefix}_context_init"), &(wipe.clone() + fill))
        + &function(&format!("{prefix}_context_wipe"), &(wipe + "    ret\n"))
}

/// Each stretch of the data that is not zeros, after where it starts and ends.
fn data(parts: &Parts<'_>, text: &mut String) {
    let data = &parts.compiled.data;
    let mut stretches: Vec<std::ops::Range<usize>> = Vec::new();
    for (start, _) in (0..)
        .step_by(4)
        .zip(data.chunks(4))
        .filter(|(_, word)| *word != [0; 4])
    {
        match stretches.last_mut() {
            Some(last) if start - last.end < SHORTEST_GAP => last.end = start + 4,
            _ => stretches.push(start..start + 4),
        }
    }
    let _ = write!(
        text,
        "\n    .section .rodata.{}, \"a\", @progbits\n    .balign 4\n.Lcontents:\n",
        parts.prefix
    );
    for stretch in stretches {
        let _ = writeln!(text, "    .word {}, {}", stretch.start, stretch.end);
        for line in data[stretch].chunks(16) {
            let _ = writeln!(text, "    {}", byte_directive(line));
        }
    }
    text.push_str("    .word 0, 0\n");
}
