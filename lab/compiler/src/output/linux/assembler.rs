//! Writes start-up code, by mnemonic.

use std::marker::PhantomData;

use cyclesmith_lang::Diagnostic;
use cyclesmith_lang::isa::OperandKind;
use cyclesmith_lang::ops::mask;
use cyclesmith_target::{Abi, Convention, Target};

use crate::ir::registers::convention;

/// An operand: a register's number, or an immediate.
#[derive(Clone, Copy)]
pub(super) enum Operand {
    R(i64),
    I(i64),
}

use Operand::{I, R};

/// Each base adds its own methods, for its own `Base`.
pub(super) struct Assembler<'a, Base> {
    target: &'a Target,
    pub abi: &'a Abi,
    pub convention: &'a Convention,
    start: u64,
    pub code: Vec<u8>,
    base: PhantomData<Base>,
}

pub(super) type Assembled = Result<(), Diagnostic>;

impl<'a, Base> Assembler<'a, Base> {
    pub(super) fn new(target: &'a Target, abi: &'a Abi, start: u64) -> Result<Self, Diagnostic> {
        Ok(Self {
            target,
            abi,
            convention: convention(target)?,
            start,
            code: Vec::new(),
            base: PhantomData,
        })
    }

    pub(super) fn here(&self) -> u64 {
        self.start + self.code.len() as u64
    }

    pub(super) fn put(&mut self, mnemonic: &str, operands: &[Operand]) -> Assembled {
        let found =
            self.target
                .isa()
                .instructions
                .iter()
                .enumerate()
                .find_map(|(index, instruction)| {
                    let fields = instruction.operands.iter().zip(operands).map(
                        |(described, operand)| match (described.kind, *operand) {
                            (OperandKind::Register { .. }, R(number)) => Some(number as u64),
                            (OperandKind::Immediate { width, .. }, I(value)) => {
                                Some(value as u64 & mask(width) as u64)
                            }
                            _ => None,
                        },
                    );
                    (instruction.mnemonic == mnemonic)
                        .then(|| Some((index, fields.collect::<Option<Vec<u64>>>()?)))?
                });
        let (index, fields) = found.ok_or_else(|| {
            Diagnostic::new(format!(
                "a Linux program needs the instruction `{mnemonic}`"
            ))
        })?;
        self.target.encode(index, &fields, &mut self.code)
    }
}
