//! Gives each instruction that names no encoding a free one, among its base's custom opcodes.

use cyclesmith_lang::Diagnostic;
use cyclesmith_lang::isa::{Access, Encoding, Field, Instruction, InstructionSet, OperandKind};
use cyclesmith_lang::ops::mask;

use crate::encoding::clash;

/// The 32-bit words that a base leaves to extensions.
struct Space {
    base: &'static str,
    /// In the order tried. Those that built-in extensions use come last, so that laying one moves nothing.
    opcodes: &'static [u128],
    opcode_mask: u128,
    /// Where the base keeps registers' numbers: the result's, and then the sources'.
    registers: [u32; 4],
}

const SPACES: [Space; 2] = [
    Space {
        base: "rv64",
        opcodes: &[0x7b, 0x5b, 0x2b, 0x0b],
        opcode_mask: 0x7f,
        registers: [7, 15, 20, 27],
    },
    Space {
        base: "alpha",
        opcodes: &[7 << 26, 6 << 26, 5 << 26, 4 << 26],
        opcode_mask: 0x3f << 26,
        registers: [0, 21, 16, 11],
    },
];

const WIDTH: u32 = 32;
const REGISTER_BITS: u32 = 5;

/// Leaves alone a base that has no such space.
pub(crate) fn assign(isa: &mut InstructionSet) -> Result<(), Diagnostic> {
    let Some(space) = SPACES.iter().find(|space| space.base == isa.base) else {
        return Ok(());
    };
    let mut taken: Vec<Encoding> = (isa.instructions.iter())
        .filter_map(|instruction| instruction.encoding.clone())
        .collect();
    for instruction in isa
        .instructions
        .iter_mut()
        .filter(|each| each.encoding.is_none())
    {
        let encoding = space.free_encoding(instruction, &taken)?;
        taken.push(encoding.clone());
        instruction.encoding = Some(encoding);
    }
    Ok(())
}

/// The low bits of `value`, spread over the ones of `places`.
fn deposit(value: u128, places: u128) -> u128 {
    let places = (0..WIDTH).filter(|place| places >> place & 1 == 1);
    (places.enumerate()).fold(0, |word, (bit, place)| word | (value >> bit & 1) << place)
}

impl Space {
    fn free_encoding(
        &self,
        instruction: &Instruction,
        taken: &[Encoding],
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
            let room = WIDTH - self.opcode_mask.count_ones();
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
        for &opcode in self.opcodes {
            let rivals = taken
                .iter()
                .filter(|other| (other.bits ^ opcode) & other.mask & self.opcode_mask == 0);
            let rivals: Vec<&Encoding> = rivals.collect();
            for function in 0..1 << spare.count_ones().min(12) {
                encoding.bits = opcode | deposit(function, spare);
                if !rivals.iter().any(|other| clash(other, &encoding)) {
                    return Ok(encoding);
                }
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
