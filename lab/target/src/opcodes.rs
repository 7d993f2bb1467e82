//! Gives each instruction that names no encoding a free one, among its base's custom opcodes.

use std::collections::HashMap;

use cyclesmith_lang::Diagnostic;
use cyclesmith_lang::isa::{Access, Encoding, Field, Instruction, InstructionSet, OperandKind};
use cyclesmith_lang::ops::mask;

use crate::Descriptor;
use crate::encoding::Encodings;

/// The 32-bit words that a base leaves to extensions.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct FreeOpcodes {
    /// In the order tried.
    opcodes: Vec<u128>,
    opcode_mask: u128,
    /// Where the base keeps registers' numbers: the result's, and then the sources'.
    registers: Vec<u32>,
}

const WIDTH: u32 = 32;
const REGISTER_BITS: u32 = 5;
/// Spare bits beyond these stay zero.
const FUNCTION_BITS: u32 = 12;

/// Leaves alone a base that has no such space.
pub(crate) fn assign(isa: &mut InstructionSet, descriptor: &Descriptor) -> Result<(), Diagnostic> {
    let Some(space) = &descriptor.free_opcodes else {
        return Ok(());
    };
    let mut taken: Encodings = (isa.instructions.iter())
        .filter_map(|instruction| instruction.encoding.clone())
        .collect();
    let mut tried = HashMap::new();
    for instruction in isa
        .instructions
        .iter_mut()
        .filter(|each| each.encoding.is_none())
    {
        let encoding = space.free_encoding(instruction, &taken, &mut tried)?;
        taken.push(encoding.clone());
        // No other instruction is given the bits that its `where` clauses leave.
        let excluded = instruction.excluded.clone();
        instruction.encoding = Some(Encoding {
            excluded,
            ..encoding
        });
    }
    Ok(())
}

/// The low bits of `value`, spread over the ones of `places`.
fn deposit(value: u128, places: u128) -> u128 {
    let places = (0..WIDTH).filter(|place| places >> place & 1 == 1);
    (places.enumerate()).fold(0, |word, (bit, place)| word | (value >> bit & 1) << place)
}

impl FreeOpcodes {
    /// `None` unless there are fields for registers, each with bits of its own.
    pub(crate) fn new(opcodes: &[u32], opcode_mask: u32, registers: &[u32]) -> Option<Self> {
        let mut used = u128::from(opcode_mask);
        for &position in registers {
            let field =
                (position <= WIDTH - REGISTER_BITS).then(|| mask(REGISTER_BITS) << position);
            used |= field.filter(|field| used & field == 0)?;
        }
        (!registers.is_empty()).then(|| Self {
            opcodes: opcodes.iter().map(|&opcode| opcode.into()).collect(),
            opcode_mask: opcode_mask.into(),
            registers: registers.to_vec(),
        })
    }

    /// The bits for operands beside an opcode.
    pub fn room(&self) -> u32 {
        WIDTH - self.opcode_mask.count_ones()
    }

    pub fn count(&self) -> usize {
        self.opcodes.len()
    }

    /// Whether an instruction with these bits has one of the opcodes.
    pub fn contains(&self, bits: u32) -> bool {
        self.opcodes
            .contains(&(u128::from(bits) & self.opcode_mask))
    }

    /// The first code that clashes with nothing. A code that is taken stays taken, so `tried` counts
    /// them for each mask of fixed bits, and the next search with that mask starts after them.
    fn free_encoding(
        &self,
        instruction: &Instruction,
        taken: &Encodings,
        tried: &mut HashMap<u128, usize>,
    ) -> Result<Encoding, Diagnostic> {
        let refuse = |reason: &str, help: &str| {
            Diagnostic::new(format!(
                "`{}` gets no encoding: {reason}",
                instruction.mnemonic
            ))
            .at(instruction.location.clone())
            .help(help)
        };
        let (fields, spare) = self.fields(instruction).ok_or_else(|| {
            let room = self.room();
            refuse(
                "its operands don't fit beside an opcode",
                &format!("there is room for {room} bits, and a register takes {REGISTER_BITS}: narrow an immediate, make the result `inout`, or add an `encoding`"),
            )
        })?;
        let mut encoding = Encoding {
            width: WIDTH,
            mask: self.opcode_mask | spare,
            bits: 0,
            fields,
            excluded: Vec::new(),
        };
        let functions = 1 << spare.count_ones().min(FUNCTION_BITS);
        let code = tried.entry(encoding.mask).or_default();
        while let Some(opcode) = self.opcodes.get(*code / functions) {
            encoding.bits = opcode | deposit((*code % functions) as u128, spare);
            *code += 1;
            if taken.first_clash(&encoding).is_none() {
                return Ok(encoding);
            }
        }
        Err(refuse(
            "the custom opcodes are full",
            "leave out an instruction or an extension, or narrow some immediates",
        ))
    }

    /// Where the operands go, and the bits left for a function code. Registers take their usual
    /// places, and the rest take the highest bits that are free.
    fn fields(&self, instruction: &Instruction) -> Option<(Vec<Field>, u128)> {
        let (mut fields, mut others) = (Vec::new(), Vec::new());
        let mut spare = mask(WIDTH) & !self.opcode_mask;
        let (mut result, mut sources) = (Some(&self.registers[0]), self.registers[1..].iter());
        for (operand, described) in instruction.operands.iter().enumerate() {
            let width = described.kind.field_bits();
            let position = match described.kind {
                _ if width == 0 => continue,
                OperandKind::Register { access, .. } if width <= REGISTER_BITS => result
                    .take_if(|_| access != Access::In)
                    .or_else(|| sources.next())
                    .or_else(|| result.take()),
                _ => None,
            };
            match position {
                Some(&position) => {
                    spare &= !(mask(width) << position);
                    fields.push(Field {
                        operand,
                        operand_bit: 0,
                        position,
                        width,
                    });
                }
                None => others.push((operand, width)),
            }
        }
        for (operand, mut left) in others {
            while left > 0 {
                let end = spare.checked_ilog2()? + 1;
                let width = (spare << (128 - end)).leading_ones().min(left);
                let position = end - width;
                left -= width;
                spare &= mask(position);
                fields.push(Field {
                    operand,
                    operand_bit: left,
                    position,
                    width,
                });
            }
        }
        Some((fields, spare))
    }
}

#[cfg(test)]
mod tests {
    use std::sync::Arc;

    use cyclesmith_catalog::Kind;
    use cyclesmith_lang::Source;

    use super::*;
    use crate::{Machine, Target, files};

    fn over(base: &str, text: &str) -> InstructionSet {
        let base = files::open(Kind::Isa, base, None).unwrap();
        let sources: [Arc<Source>; 2] = [base, Source::new("many.isa", text)];
        cyclesmith_lang::isa::load(&sources, &files::Recorder::new(Kind::Isa)).unwrap()
    }

    /// Programs are built with these codes, so the rule must never change.
    #[test]
    fn each_gets_the_first_code_that_is_free() {
        let shapes = r#"
            insn wide(rd: out, a, #n: u14) { rd = a + n.word }
            for n in 0..60 {
                insn "a{n}"(rd: out, a, b) { rd = a ^ b }
                insn "b{n}"(rd: out, a, #k: u6) { rd = a + k.word }
                insn "c{n}"(rd: out) { rd = 1 }
                if n % 4 == 0 { insn "d{n}"(rd: out, a, b, c) { rd = a ^ b ^ c } }
            }"#;
        for (base, opcodes) in [
            ("rv64", [0x7b, 0x5b, 0x2b, 0x0b]),
            ("alpha", [7 << 26, 6 << 26, 5 << 26, 4 << 26]),
        ] {
            let mut isa = over(base, shapes);
            let descriptor = Descriptor::of(&isa).unwrap();
            let space = descriptor.free_opcodes.as_ref().unwrap();
            assert_eq!(space.opcodes, opcodes);
            let is_stated = |each: &&Instruction| each.encoding.is_some();
            let stated = isa.instructions.iter().take_while(is_stated).count();
            assign(&mut isa, &descriptor).unwrap();
            let encodings = isa.instructions.into_iter().flat_map(|each| each.encoding);
            let encodings: Vec<Encoding> = encodings.collect();
            assert_eq!(encodings.len(), stated + 196);
            for (place, given) in encodings.iter().enumerate().skip(stated) {
                let spare = given.mask & !space.opcode_mask;
                let mut codes = space.opcodes.iter().flat_map(|opcode| {
                    (0..4096).map(move |function| opcode | deposit(function, spare))
                });
                let first_free = codes.find(|bits| {
                    (encodings[..place].iter())
                        .all(|other| (other.bits ^ bits) & other.mask & given.mask != 0)
                });
                assert_eq!(Some(given.bits), first_free, "{base} {place}");
            }
        }
    }

    #[test]
    fn every_code_is_given_out_and_decodes_before_the_opcodes_are_full() {
        let many = |count| {
            let text = format!(
                r#"for n in 0..{count} {{ insn "a{{n}}"(rd: out, a, b) {{ rd = a ^ b }} }}"#
            );
            Target::new(over("rv64", &text), Machine::load("u74", &[]).unwrap())
        };
        // Four opcodes, with ten bits to spare beside three registers.
        let target = many(4096).unwrap();
        let count = target.isa().instructions.len();
        for instruction in count - 4096..count {
            let mut bytes = Vec::new();
            target
                .encode(instruction, &[31, 0, 21], &mut bytes)
                .unwrap();
            assert_eq!(target.decode(&bytes).unwrap().instruction, instruction);
        }
        let error = many(4097).unwrap_err().to_string();
        assert!(
            error.contains("`a4096` gets no encoding: the custom opcodes are full"),
            "{error}"
        );
    }
}
