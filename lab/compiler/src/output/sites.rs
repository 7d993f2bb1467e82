//! Where a kernel computes what an extension's instructions do, and where it nearly does.

use std::collections::BTreeMap;

use cyclesmith_lang::Location;
use cyclesmith_lang::isa::Instruction;
use cyclesmith_lang::kernel::Program;
use cyclesmith_lang::ops::{BinaryOp::*, UnaryOp};
use cyclesmith_target::Target;

use super::compiled::Compiled;
use crate::capabilities::search::Difference;
use crate::ir::graph::{Narrow, Op};
use crate::passes::fuse::Miss;

/// They are counted in the code, so a loop has each once unless it is unrolled.
#[derive(Clone, Debug, Default)]
pub struct Sites {
    /// The places where one of the instructions could do the work, whatever it costs.
    pub found: usize,
    /// Those where one does.
    pub matched: usize,
    /// The commonest first.
    pub near_misses: Vec<NearMiss>,
}

/// Expressions on one line that would be sites but for one difference.
#[derive(Clone, Debug)]
pub struct NearMiss {
    /// Its place in the instruction set.
    pub instruction: usize,
    pub location: Location,
    pub difference: String,
    pub count: usize,
}

impl Sites {
    /// `found` has the instruction at each site in the entry point `entry`. Those from number `first` count.
    pub(crate) fn new(
        (program, target, compiled): (&Program, &Target, &Compiled),
        (entry, first): (&str, usize),
        found: &[usize],
        misses: &[Miss],
    ) -> Self {
        let code = Vec::from_iter(
            compiled
                .entry(entry)
                .into_iter()
                .flat_map(|entry| entry.code()),
        );
        let placed = compiled.instructions.iter().filter(|placed| {
            placed.instruction >= first && code.iter().any(|part| part.contains(&placed.address))
        });
        let matched = placed.count();
        let mut near_misses = BTreeMap::new();
        let matters = |miss: &&Miss| !miss.is_common || !found.contains(&miss.instruction);
        for miss in misses.iter().filter(matters) {
            let location = &program.origin(miss.origin).location;
            let difference = describe(
                miss.difference,
                &target.isa().instructions[miss.instruction],
            );
            let key = (
                location.source().name().to_owned(),
                location.line(),
                miss.instruction,
                difference.clone(),
            );
            let (instruction, location) = (miss.instruction, location.clone());
            near_misses
                .entry(key)
                .or_insert(NearMiss {
                    instruction,
                    location,
                    difference,
                    count: 0,
                })
                .count += 1;
        }
        let mut near_misses = Vec::from_iter(near_misses.into_values());
        near_misses.sort_by_cached_key(|miss| std::cmp::Reverse(miss.count));
        // A use by name, or as a table's lookup, is a site that no search finds.
        Self {
            found: found.len().max(matched),
            matched,
            near_misses,
        }
    }
}

fn number(value: u128) -> String {
    if value < 4096 {
        value.to_string()
    } else {
        format!("{value:#x}")
    }
}

fn describe(difference: Difference, instruction: &Instruction) -> String {
    let name = |operand: usize| &instruction.operands[operand].name;
    match difference {
        Difference::Operation { kernel, meaning } => {
            format!(
                "the kernel has {} where the meaning has {}",
                operation(kernel),
                operation(meaning)
            )
        }
        Difference::Constant {
            op:
                Some(Op::Narrow {
                    kind: Narrow::Rotl,
                    width,
                    ..
                }),
            kernel,
            meaning,
        } => {
            let [a, b] = [kernel, meaning].map(|left| u128::from(width) - left);
            format!(
                "the kernel rotates left by {kernel} (right by {a}) where the meaning rotates left by {meaning} (right by {b})"
            )
        }
        Difference::Constant {
            op,
            kernel,
            meaning,
        } => {
            let op = op.map_or_else(|| "the constant".into(), operation);
            format!(
                "the kernel has {op} {} where the meaning has {}",
                number(kernel),
                number(meaning)
            )
        }
        Difference::Extra(op, constant) => {
            format!("the kernel also has {} {}", operation(op), number(constant))
        }
        Difference::Bits(kept) if kept.wrapping_add(1).is_power_of_two() => {
            format!(
                "the kernel uses more than the {} bits that the meaning keeps",
                kept.count_ones()
            )
        }
        Difference::Bits(kept) => {
            format!("the kernel uses bits outside the meaning's mask {kept:#x}")
        }
        Difference::Operand(operand) => format!(
            "the kernel has two different values where the meaning has `{}` twice",
            name(operand)
        ),
        Difference::Immediate(operand, Some(value)) => {
            format!(
                "the kernel needs {}, which the immediate `{}` can't give",
                number(value),
                name(operand)
            )
        }
        Difference::Immediate(operand, None) => format!(
            "the kernel has a variable where the meaning has the immediate `{}`",
            name(operand)
        ),
    }
}

/// As a source writes it.
fn operation(op: Op) -> String {
    let text = match op {
        Op::Binary(Add) => "+",
        Op::Binary(Sub) => "-",
        Op::Binary(Mul)
        | Op::Narrow {
            kind: Narrow::Mul, ..
        } => "*",
        Op::Binary(Div) => "/",
        Op::Binary(Rem) => "%",
        Op::Binary(And) => "&",
        Op::Binary(Or) => "|",
        Op::Binary(Xor) => "^",
        Op::Binary(Shl) => "<<",
        Op::Binary(Shr) => ">>",
        Op::Binary(ShrSigned) => "shr_signed",
        Op::Binary(MulHigh) => "mul_high",
        Op::Binary(CarrylessMul) => "clmul",
        Op::Binary(CarrylessMulHigh) => "clmul_high",
        Op::Binary(Eq) => "==",
        Op::Binary(Ne) => "!=",
        Op::Binary(Lt) => "<",
        Op::Binary(Le) => "<=",
        Op::Binary(LtSigned) => "lt_signed",
        Op::Binary(LeSigned) => "le_signed",
        Op::Count(UnaryOp::LeadingZeros) => "leading_zeros",
        Op::Count(UnaryOp::TrailingZeros) => "trailing_zeros",
        Op::Count(_) => "count_ones",
        Op::Select => "if",
        Op::SignExtend(from) => return format!("a sign extension from {from} bits"),
        Op::Narrow {
            kind: Narrow::Rotl | Narrow::Rotr,
            width,
            ..
        } => return format!("a rotate of {width} bits"),
        Op::Narrow {
            kind: Narrow::SwapBytes,
            width,
            ..
        } => return format!("a byte swap of {width} bits"),
        Op::Load { width, .. } => return format!("a load of {width} bits"),
        _ => return "another operation".into(),
    };
    format!("`{text}`")
}
