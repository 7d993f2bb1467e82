//! Instructions to bits and back, from the encodings that the instruction set declares.

use cyclesmith_lang::Diagnostic;
use cyclesmith_lang::isa::{Encoding, Instruction, InstructionSet, OperandKind};
use cyclesmith_lang::ops::mask;

use crate::Target;
use crate::patterns::Patterns;

/// An instruction with its operands' fields, in the order that it declares them.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Decoded {
    pub instruction: usize,
    pub fields: Vec<u64>,
    /// In bytes.
    pub length: usize,
}

/// A list of encodings that can be searched by their bits.
#[derive(Clone, Debug, Default)]
pub(crate) struct Encodings {
    list: Vec<Encoding>,
    patterns: Patterns,
}

impl Encodings {
    pub(crate) fn push(&mut self, encoding: Encoding) {
        self.patterns.push(encoding.mask, encoding.bits);
        self.list.push(encoding);
    }

    /// The place of the first that some word could be read as, as well as `encoding`.
    pub(crate) fn first_clash(&self, encoding: &Encoding) -> Option<usize> {
        (self.patterns.overlapping(encoding.mask, encoding.bits))
            .find(|&place| !excludes(&self[place], encoding) && !excludes(encoding, &self[place]))
    }
}

impl std::ops::Deref for Encodings {
    type Target = [Encoding];

    fn deref(&self) -> &[Encoding] {
        &self.list
    }
}

impl FromIterator<Encoding> for Encodings {
    fn from_iter<I: IntoIterator<Item = Encoding>>(list: I) -> Self {
        let mut encodings = Self::default();
        list.into_iter().for_each(|each| encodings.push(each));
        encodings
    }
}

/// Every instruction's encoding, once it is certain that no bits could be read as two of them.
pub(crate) fn check(isa: &InstructionSet) -> Result<Encodings, Diagnostic> {
    let mut encodings = Encodings::default();
    for instruction in &isa.instructions {
        let Instruction {
            mnemonic, location, ..
        } = instruction;
        let encoding = instruction.encoding.clone().ok_or_else(|| {
            Diagnostic::new(format!("`{mnemonic}` has no encoding"))
                .at(location.clone())
                .help("add an `encoding` clause, with bits that no other instruction has")
        })?;
        if let Some(earlier) = encodings.first_clash(&encoding) {
            let shared = encodings[earlier].bits | encoding.bits;
            let earlier = &isa.instructions[earlier];
            return Err(Diagnostic::new(format!(
                "the encodings of `{mnemonic}` and `{}` clash",
                earlier.mnemonic
            ))
            .at(location.clone())
            .label(format!("{shared:#010x} could be this"))
            .related(earlier.location.clone(), "or this")
            .help("give one of them an opcode or a function code that is free"));
        }
        encodings.push(encoding);
    }
    Ok(encodings)
}

/// Whether the fixed bits of `other` give one of `encoding`'s operands a value that it may not take.
fn excludes(encoding: &Encoding, other: &Encoding) -> bool {
    encoding.excluded.iter().any(|&(operand, value)| {
        extract(encoding, operand, !other.mask) == 0
            && extract(encoding, operand, other.bits) == value
    })
}

fn extract(encoding: &Encoding, operand: usize, word: u128) -> u64 {
    let parts = encoding
        .fields
        .iter()
        .filter(|field| field.operand == operand);
    parts.fold(0, |value, field| {
        value | ((word >> field.position & mask(field.width)) as u64) << field.operand_bit
    })
}

fn assemble(encoding: &Encoding, fields: &[u64]) -> u128 {
    encoding.fields.iter().fold(encoding.bits, |word, field| {
        word | (u128::from(fields[field.operand] >> field.operand_bit) & mask(field.width))
            << field.position
    })
}

fn allowed(instruction: &Instruction, encoding: &Encoding, fields: &[u64]) -> bool {
    let in_range = instruction
        .operands
        .iter()
        .zip(fields)
        .all(|(operand, &field)| match operand.kind {
            OperandKind::Register { count, .. } => field < count.into(),
            OperandKind::Immediate { .. } => true,
        });
    in_range
        && encoding
            .excluded
            .iter()
            .all(|&(operand, value)| fields[operand] != value)
}

impl Target {
    /// The length of an instruction in bytes.
    pub fn length(&self, instruction: usize) -> usize {
        self.encodings[instruction].width as usize / 8
    }

    /// The bits of an instruction, or `None` if its encoding can't hold these fields.
    pub fn bits(&self, instruction: usize, fields: &[u64]) -> Option<u128> {
        let (encoding, instruction) = (
            &self.encodings[instruction],
            &self.isa.instructions[instruction],
        );
        if fields.len() != instruction.operands.len() || !allowed(instruction, encoding, fields) {
            return None;
        }
        let word = assemble(encoding, fields);
        let whole = fields
            .iter()
            .enumerate()
            .all(|(operand, &field)| extract(encoding, operand, word) == field);
        whole.then_some(word)
    }

    /// Appends an instruction's bytes to `out`.
    pub fn encode(
        &self,
        instruction: usize,
        fields: &[u64],
        out: &mut Vec<u8>,
    ) -> Result<(), Diagnostic> {
        let word = self.bits(instruction, fields).ok_or_else(|| {
            let Instruction {
                mnemonic, location, ..
            } = &self.isa.instructions[instruction];
            Diagnostic::new(format!(
                "the encoding of `{mnemonic}` can't hold the operands {fields:?}"
            ))
            .at(location.clone())
        })?;
        out.extend_from_slice(&word.to_le_bytes()[..self.length(instruction)]);
        Ok(())
    }

    /// The instruction that `bytes` begin with, if there is one.
    pub fn decode(&self, bytes: &[u8]) -> Option<Decoded> {
        let mut padded = [0; 16];
        let available = bytes.len().min(padded.len());
        padded[..available].copy_from_slice(&bytes[..available]);
        let word = u128::from_le_bytes(padded);
        (self.encodings.patterns.overlapping(u128::MAX, word)).find_map(|index| {
            let encoding = &self.encodings[index];
            let length = encoding.width as usize / 8;
            if length > available {
                return None;
            }
            let instruction = &self.isa.instructions[index];
            let fields: Vec<u64> = (0..instruction.operands.len())
                .map(|operand| extract(encoding, operand, word))
                .collect();
            // An operand that is stored twice must be the same both times.
            let consistent = assemble(encoding, &fields) & !word == 0;
            (consistent && allowed(instruction, encoding, &fields)).then_some(Decoded {
                instruction: index,
                fields,
                length,
            })
        })
    }
}
