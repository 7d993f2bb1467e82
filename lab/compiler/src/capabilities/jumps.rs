//! Which instructions jump, and how a field gives the distance.

use cyclesmith_lang::isa::{self, Access, Effect, OperandKind};
use cyclesmith_lang::ops::mask;
use cyclesmith_target::{Convention, Target};

use crate::ir::code::Operand;
use crate::ir::graph::Graph;

/// How a direct jump's immediate gives its target: `address + origin + scale * field`.
#[derive(Clone, Copy)]
pub(crate) struct Displacement {
    pub operand: usize,
    origin: i64,
    scale: i64,
}

pub(crate) fn displacement(target: &Target, index: usize) -> Option<Displacement> {
    const FROM: u64 = 1 << 30;
    let operands = &target.isa().instructions[index].operands;
    let mut immediates = (0..operands.len())
        .filter(|&place| matches!(operands[place].kind, OperandKind::Immediate { .. }));
    let operand = immediates.next_back()?;
    let distance = |field: u64, from: u64| {
        let mut fields = vec![0; operands.len()];
        fields[operand] = field;
        Some(target.jump_target(index, &fields, from)?.wrapping_sub(from) as i64)
    };
    let origin = distance(0, FROM).filter(|&origin| distance(0, FROM / 2) == Some(origin))?;
    let scale = distance(1, FROM)?.wrapping_sub(origin);
    (scale > 0 && immediates.next().is_none()).then_some(Displacement {
        operand,
        origin,
        scale,
    })
}

impl Displacement {
    /// The field that should reach `distance` bytes on, if it is wide enough.
    pub(crate) fn field(self, target: &Target, index: usize, distance: i64) -> u64 {
        let width = target.isa().instructions[index].operands[self.operand]
            .kind
            .field_bits();
        ((distance - self.origin) / self.scale) as u64 & mask(width) as u64
    }
}

/// An address on which a jump's meaning is tried.
const ADDRESS: u128 = 0x1234_5670;

/// The jump that goes to a label if `direct`, and else to the address in a register.
pub(super) fn jump(
    target: &Target,
    convention: &Convention,
    direct: bool,
) -> Option<(usize, Vec<Operand>)> {
    let registers = target.isa().register_files[0].names.len() as u32;
    let candidates =
        target
            .isa()
            .instructions
            .iter()
            .enumerate()
            .filter_map(|(index, instruction)| {
                let meaning = &instruction.meaning;
                let mut others = meaning
                    .effects
                    .iter()
                    .filter(|effect| !matches!(effect, Effect::Write { .. }));
                let (
                    Some(&Effect::Jump {
                        condition: None,
                        target: goal,
                    }),
                    None,
                ) = (others.next(), others.next())
                else {
                    return None;
                };
                let operands = instruction
                    .operands
                    .iter()
                    .map(|operand| match operand.kind {
                        OperandKind::Register {
                            file: 0,
                            access: Access::Out,
                            count,
                            ..
                        } if count == registers => Some(Operand::Register(
                            convention.zero.unwrap_or(convention.scratch),
                        )),
                        OperandKind::Register {
                            file: 0,
                            access: Access::In,
                            count,
                            ..
                        } if count == registers && !direct => Some(Operand::Read(Graph::ZERO)),
                        OperandKind::Register { .. } => None,
                        OperandKind::Immediate { .. } => Some(if direct {
                            Operand::Label
                        } else {
                            Operand::Immediate(0)
                        }),
                    });
                let operands: Vec<Operand> = operands.collect::<Option<_>>()?;
                let values = meaning.evaluate(|node, _| match node.op {
                    isa::Op::Operand(operand) if matches!(operands[operand], Operand::Read(_)) => {
                        Ok(ADDRESS)
                    }
                    isa::Op::Operand(_) | isa::Op::Pc => Ok(0),
                    _ => Err(()),
                });
                let works = if direct {
                    displacement(target, index).is_some()
                } else {
                    values.ok()?[goal.index()] == ADDRESS
                };
                let reach: u32 = instruction
                    .operands
                    .iter()
                    .map(|operand| operand.kind.field_bits())
                    .sum();
                let preferred =
                    Some(instruction.mnemonic.as_str()) == convention.return_mnemonic.as_deref();
                works.then_some((std::cmp::Reverse((preferred, reach)), (index, operands)))
            });
    candidates
        .min_by_key(|&(rank, _)| rank)
        .map(|(_, found)| found)
}

/// The jump to a label that leaves the address after it in the link register, if there is one.
pub(super) fn call(target: &Target, convention: &Convention) -> Option<(usize, Vec<Operand>)> {
    let candidates =
        target
            .isa()
            .instructions
            .iter()
            .enumerate()
            .filter_map(|(index, instruction)| {
                let meaning = &instruction.meaning;
                let ([
                    Effect::Jump {
                        condition: None, ..
                    },
                    Effect::Write { value, .. },
                ]
                | [
                    Effect::Write { value, .. },
                    Effect::Jump {
                        condition: None, ..
                    },
                ]) = meaning.effects[..]
                else {
                    return None;
                };
                let label = displacement(target, index)?.operand;
                let operands = instruction
                    .operands
                    .iter()
                    .enumerate()
                    .map(|(place, operand)| match operand.kind {
                        OperandKind::Immediate { .. } => Some(Operand::Label),
                        OperandKind::Register {
                            file: 0,
                            access: Access::Out,
                            first,
                            count,
                        } if (first..first + count).contains(&convention.link)
                            && instruction.allows(place, (convention.link - first).into()) =>
                        {
                            Some(Operand::Register(convention.link))
                        }
                        OperandKind::Register { .. } => None,
                    });
                let operands: Vec<Operand> = operands.collect::<Option<_>>()?;
                let values = meaning.evaluate(|node, _| match node.op {
                    isa::Op::Pc => Ok(ADDRESS),
                    isa::Op::Operand(_) => Ok(0),
                    _ => Err(()),
                });
                // In a bundle, the address after an instruction is not that of the next to run.
                let links = values.ok()?[value.index()] == ADDRESS + target.length(index) as u128
                    && target.bundle_width() == 1;
                let reach = instruction.operands[label].kind.field_bits();
                links.then_some((reach, (index, operands)))
            });
    // Of two that mean the same, the first is the plain jump and the second the one for calls.
    candidates
        .max_by_key(|&(reach, _)| reach)
        .map(|(_, found)| found)
}
