//! One instruction of a program: its registers, where it leads, and whether it can be lifted.

use cyclesmith_lang::isa::{self, Access, Effect, Meaning, OperandKind};
use cyclesmith_lang::ops::{BinaryOp, Compute};
use cyclesmith_target::{Abi, Target};

use crate::ir::code::Operand;

/// A longer meaning is kept whole, since selection might not find it again.
const MOST_NODES: usize = 16;

/// A bit for each general register.
pub(super) type Registers = u32;

pub(super) fn members(set: Registers) -> impl Iterator<Item = u32> + Clone {
    (0..Registers::BITS).filter(move |register| set >> register & 1 == 1)
}

/// RISC-V's calling convention: `zero`, `sp`, `gp` and `tp`.
pub(super) const RESERVED: Registers = 0b1_1101;
pub(super) const STACK_POINTER: u32 = 2;
/// `s0` to `s11`.
pub(super) const SAVED: Registers = 0b11 << 8 | 0x3ff << 18;
pub(super) const PRESERVED: Registers = RESERVED | SAVED;
/// `a0` to `a7`.
pub(super) const ARGUMENTS: Registers = 0xff << 10;
pub(super) const RESULTS: Registers = 0b11 << 10;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Flow {
    Next,
    /// On to the next, by way of a kernel or a trap handler.
    System,
    Branch(u64),
    Jump(u64),
    Call(Option<u64>),
    Return,
    Computed,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Kind {
    /// Its meaning becomes nodes.
    Lifted,
    /// It only computes on registers, and stays one instruction.
    Opaque,
    /// It makes an address from its own.
    Relative,
    /// Nothing moves across it.
    Fixed,
}

#[derive(Clone, Debug)]
pub(super) struct Step {
    pub address: u64,
    pub end: u64,
    /// Its place in the instruction set.
    pub index: usize,
    pub fields: Vec<u64>,
    pub reads: Registers,
    pub writes: Registers,
    pub flow: Flow,
    pub kind: Kind,
}

impl Step {
    pub(super) fn decode(target: &Target, abi: &Abi, address: u64, bytes: &[u8]) -> Option<Self> {
        let decoded = target.decode(bytes)?;
        let mut step = Self {
            address,
            end: address + decoded.length as u64,
            index: decoded.instruction,
            fields: decoded.fields,
            reads: 0,
            writes: 0,
            flow: Flow::Next,
            kind: Kind::Fixed,
        };
        let described = &target.isa().instructions[step.index];
        let mut is_general = true;
        for (place, operand) in described.operands.iter().enumerate() {
            if let OperandKind::Register { access, .. } = operand.kind {
                let register = step.register(target, place);
                is_general &= register.is_some();
                let bit = register.map_or(0, |register| 1 << register);
                step.reads |= if access == Access::Out { 0 } else { bit };
                step.writes |= if access == Access::In { 0 } else { bit };
            }
        }
        step.flow = step.flow(target, abi);
        // A write to `zero` is a hint or a marker, and the stack must grow before it is used.
        if is_general && step.writes & RESERVED == 0 {
            step.kind = kind(&described.meaning, step.reads == 0, abi.word_bits);
        }
        Some(step)
    }

    /// The general register that an operand names.
    pub(super) fn register(&self, target: &Target, place: usize) -> Option<u32> {
        match target.isa().instructions[self.index].operands[place].kind {
            OperandKind::Register { file: 0, first, .. } => Some(first + self.fields[place] as u32),
            _ => None,
        }
    }

    /// It has only general registers.
    pub(super) fn operands(&self, target: &Target) -> Vec<Operand> {
        let operand = |(place, &field): (usize, &u64)| {
            (self.register(target, place)).map_or(Operand::Immediate(field), Operand::Register)
        };
        self.fields.iter().enumerate().map(operand).collect()
    }

    /// Where it jumps, or else what it writes, if `read` knows all the registers that it reads.
    pub(super) fn evaluate(
        &self,
        target: &Target,
        read: &mut dyn FnMut(u32) -> Option<u128>,
    ) -> Option<u128> {
        let meaning = &target.isa().instructions[self.index].meaning;
        let result = match meaning.effects[..] {
            [Effect::Write { value, .. }] => value,
            [.., Effect::Jump { target, .. }] => target,
            _ => return None,
        };
        let is_closed = |node: &isa::Node| {
            matches!(
                node.op,
                isa::Op::Compute(_) | isa::Op::Operand(_) | isa::Op::Pc
            )
        };
        if self.kind == Kind::Fixed && self.flow == Flow::Next
            || !meaning.nodes.iter().all(is_closed)
        {
            return None;
        }
        let values = meaning.evaluate(|node, _| match node.op {
            isa::Op::Operand(place) => match self.register(target, place) {
                Some(0) => Ok(0),
                Some(register) => read(register).ok_or(()),
                None => Ok(self.fields[place].into()),
            },
            _ => Ok(self.address.into()),
        });
        Some(values.ok()?[result.index()])
    }

    pub(super) fn goal(&self) -> Option<u64> {
        match self.flow {
            Flow::Branch(goal) | Flow::Jump(goal) | Flow::Call(Some(goal)) => Some(goal),
            _ => None,
        }
    }

    /// Whether the instruction after it may be the next of its function to run.
    pub(super) fn goes_on(&self) -> bool {
        !matches!(self.flow, Flow::Jump(_) | Flow::Return | Flow::Computed)
    }

    fn flow(&self, target: &Target, abi: &Abi) -> Flow {
        let effects = &target.isa().instructions[self.index].meaning.effects;
        let flow = effects.iter().find_map(|effect| match effect {
            Effect::System {
                condition: None, ..
            } => Some(Flow::System),
            Effect::Jump { condition, .. } => {
                let goal = target.jump_target(self.index, &self.fields, self.address);
                Some(match goal {
                    Some(goal) if condition.is_some() => Flow::Branch(goal),
                    _ if self.writes > 1 => Flow::Call(goal),
                    Some(goal) => Flow::Jump(goal),
                    None if self.reads == 1 << abi.link_registers[0] => Flow::Return,
                    None => Flow::Computed,
                })
            }
            _ => None,
        });
        flow.unwrap_or(Flow::Next)
    }
}

fn kind(meaning: &Meaning, reads_nothing: bool, word_bits: u32) -> Kind {
    let has = |is: &dyn Fn(&isa::Node) -> bool| meaning.nodes.iter().any(is);
    let only_writes = (meaning.effects.iter()).all(|effect| matches!(effect, Effect::Write { .. }));
    let only_stores = matches!(
        meaning.effects[..],
        [Effect::Store {
            condition: None,
            ..
        }]
    );
    let loads = (meaning.nodes.iter()).filter(|node| matches!(node.op, isa::Op::Load { .. }));
    let is_strange = has(&|node| {
        matches!(
            node.op,
            isa::Op::State { .. } | isa::Op::Builtin { .. } | isa::Op::TableLoad { .. }
        )
    });
    let is_hard = meaning.nodes.len() > MOST_NODES
        || has(&|node| {
            node.width > word_bits
                || matches!(
                    node.op,
                    isa::Op::Lookup { .. }
                        | isa::Op::Compute(Compute::Binary(BinaryOp::Div | BinaryOp::Rem, ..))
                )
        });
    // A wide constant stays apart from the sums that use it, which would each need a new one.
    let is_upper = reads_nothing
        && has(&|node| {
            matches!(
                node.op,
                isa::Op::Compute(Compute::Binary(BinaryOp::Shl, ..))
            )
        });
    let accesses = loads.count() + usize::from(only_stores);
    match accesses {
        _ if is_strange || !(only_writes || only_stores) || meaning.effects.is_empty() => {
            Kind::Fixed
        }
        0 if has(&|node| node.op == isa::Op::Pc) => Kind::Relative,
        0 if is_hard || is_upper => Kind::Opaque,
        0 | 1 if !is_hard && !has(&|node| node.op == isa::Op::Pc) => Kind::Lifted,
        _ => Kind::Fixed,
    }
}
