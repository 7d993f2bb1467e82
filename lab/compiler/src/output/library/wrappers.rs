//! The functions that take a call in C's convention to an entry point in the compiler's own.

use std::collections::BTreeSet;
use std::fmt::Write;

use cyclesmith_lang::isa::{Access, OperandKind};
use cyclesmith_lang::kernel::Length;

use super::{DATA, FIRST_ARGUMENT, Parts};
use crate::output::call::EntryPoint;

/// C passes this many arguments in registers, and the rest on the stack.
const ARGUMENT_REGISTERS: usize = 8;
const STACK_ALIGNMENT: usize = 16;
const LINK: u32 = 1;

/// A global function, in a section of its own so that the linker can drop it.
pub(super) fn function(name: &str, body: &str) -> String {
    format!(
        "
    .section .text.{name}, \"ax\", @progbits
    .balign 4
    .globl {name}
    .type {name}, @function
{name}:
{body}    .size {name}, . - {name}
"
    )
}

pub(super) fn entry_point(parts: &Parts<'_>, entry: &EntryPoint) -> String {
    let (compiled, word) = (parts.compiled, parts.word_bytes());
    let (load, store) = (parts.word_access('l'), parts.word_access('s'));
    let mut writer = Writer {
        parts,
        text: String::new(),
    };
    let count = writer.check_arguments(entry);
    let arguments = &compiled.convention.arguments[..count];

    let mut saved = changed_registers(parts, entry);
    saved.extend(arguments.iter().chain(&[DATA]));
    saved.retain(|register| matches!(register, 8 | 9 | 18..=27));
    saved.insert(LINK);
    let frame = (saved.len() * word).next_multiple_of(STACK_ALIGNMENT);
    let slots = || {
        saved
            .iter()
            .map(|&register| parts.register(register))
            .zip((0..).step_by(word))
    };
    writer.line(format_args!("addi sp, sp, -{frame}"));
    for (register, offset) in slots() {
        writer.line(format_args!("{store} {register}, {offset}(sp)"));
    }
    let data = parts.register(DATA);
    writer.line(format_args!(
        "li {data}, {}",
        compiled.data_pointer - compiled.data_address
    ));
    writer.line(format_args!("add {data}, {data}, a0"));
    for (place, &register) in arguments.iter().enumerate() {
        writer.fetch(parts.register(register), place + 1, frame);
    }
    writer.line(format_args!("call {}", parts.inner_name(&entry.name)));
    for (register, offset) in slots() {
        writer.line(format_args!("{load} {register}, {offset}(sp)"));
    }
    writer.line(format_args!("addi sp, sp, {frame}"));
    let body = writer.text + "    li a0, 0\n    ret\n9:  li a0, -1\n    ret\n";
    function(&format!("{}_{}", parts.prefix, entry.name), &body)
}

fn changed_registers(parts: &Parts<'_>, entry: &EntryPoint) -> BTreeSet<u32> {
    let all = &parts.compiled.instructions;
    let at = |address| all.partition_point(|placed| placed.address < address);
    let code = entry
        .code()
        .flat_map(|part| &all[at(part.start)..at(part.end)]);
    let operands = code.flat_map(|placed| {
        (parts.target.isa().instructions[placed.instruction]
            .operands
            .iter())
        .zip(&placed.fields)
    });
    let changed = operands.filter_map(|(operand, &field)| match operand.kind {
        OperandKind::Register {
            file: 0,
            access: Access::Out | Access::InOut,
            first,
            ..
        } => Some(first + field as u32),
        _ => None,
    });
    changed.collect()
}

struct Writer<'a> {
    parts: &'a Parts<'a>,
    text: String,
}

impl Writer<'_> {
    fn line(&mut self, instruction: std::fmt::Arguments<'_>) {
        let _ = writeln!(self.text, "    {instruction}");
    }

    /// Copies C's argument of this number, when the stack has grown by `frame`.
    fn fetch(&mut self, to: &str, argument: usize, frame: usize) {
        let parts = self.parts;
        match argument.checked_sub(ARGUMENT_REGISTERS) {
            None => self.line(format_args!(
                "mv {to}, {}",
                parts.register(FIRST_ARGUMENT + argument as u32)
            )),
            Some(place) => {
                let offset = frame + place * parts.word_bytes();
                self.line(format_args!(
                    "{} {to}, {offset}(sp)",
                    parts.word_access('l')
                ));
            }
        }
    }

    /// Refuses what the code can't take. Gives the number of arguments after the context.
    fn check_arguments(&mut self, entry: &EntryPoint) -> usize {
        self.require_alignment(0, self.parts.compiled.data_alignment);
        let mut argument = 0;
        for parameter in &entry.parameters {
            argument += 1;
            self.require_alignment(argument, self.parts.alignment as usize);
            let Length::Range { min, max, step } = parameter.length else {
                continue;
            };
            argument += 1;
            if (min, max, step) != (0, None, 1) {
                self.fetch("t0", argument, 0);
            }
            if let Some(max) = max {
                self.line(format_args!("li t1, {max}\n    bltu t1, t0, 9f"));
            }
            if min > 0 {
                self.line(format_args!(
                    "li t1, {min}\n    bltu t0, t1, 9f\n    sub t0, t0, t1"
                ));
            }
            self.require_multiple(step);
        }
        argument
    }

    fn require_alignment(&mut self, argument: usize, bytes: usize) {
        if bytes > 1 {
            self.fetch("t0", argument, 0);
            self.require_multiple(bytes);
        }
    }

    /// Refuses unless `t0` is a multiple of `step`.
    fn require_multiple(&mut self, step: usize) {
        match step {
            1 => return,
            ..=2048 if step.is_power_of_two() => {
                self.line(format_args!("andi t0, t0, {}", step - 1))
            }
            _ => self.line(format_args!("li t1, {step}\n    remu t0, t0, t1")),
        }
        self.line(format_args!("bnez t0, 9f"));
    }
}
