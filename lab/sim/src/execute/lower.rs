//! Specialises an instruction's meaning to its operands, and hands it to the emitter.

use std::rc::Rc;

use cyclesmith_lang::isa::vector::{MOST_PARTS, READ_ELEMENT};
use cyclesmith_lang::isa::{Effect, Instruction, InstructionSet, Meaning, Op, OperandKind};
use cyclesmith_lang::ops::{Compute, NodeId, UnaryOp};

use super::emit::{Emitter, Half, Value, ZERO, low_bits};
use super::micro::{Action, Kind};
use super::slots::{NEXT_PC, Numbering, port_slots, register_slot};
use super::state::SystemAction;
use super::vector::VectorCall;
use crate::float;
use crate::record::Control;
use crate::timing::Footprint;

const ONE: Value = [Half::Constant(1), ZERO];

fn constant(value: u128) -> Value {
    [
        Half::Constant(value as u64),
        Half::Constant((value >> 64) as u64),
    ]
}

fn known(value: Value) -> Option<u128> {
    match value {
        [Half::Constant(low), Half::Constant(high)] => {
            Some(u128::from(high) << 64 | u128::from(low))
        }
        _ => None,
    }
}

/// Which meaning of an instruction is lowered.
pub(super) enum Role {
    Scalar,
    /// The outward one of a vector instruction, which runs this.
    Vector(Rc<VectorCall>),
    /// That of a lane, whose operands are ports.
    Lane,
}

/// One instruction of a bundle. All are read before any has its effects.
pub(super) struct Lowering<'a> {
    isa: &'a InstructionSet,
    numbering: &'a Numbering,
    instruction: &'a Instruction,
    fields: &'a [u64],
    meaning: &'a Meaning,
    role: Role,
    values: Vec<Value>,
    /// How many nodes and effects read each node.
    readers: Vec<u32>,
    footprint: Footprint,
}

impl<'a> Lowering<'a> {
    /// Emits everything that the instruction reads and computes.
    pub(super) fn read(
        isa: &'a InstructionSet,
        numbering: &'a Numbering,
        (instruction, fields): (&'a Instruction, &'a [u64]),
        (meaning, role): (&'a Meaning, Role),
        pc: u64,
        emitter: &mut Emitter,
    ) -> Self {
        let mut readers = vec![0; meaning.nodes.len()];
        let mut note = |input: NodeId| readers[input.index()] += 1;
        (meaning.nodes.iter()).for_each(|node| node.op.for_each_operand(&mut note));
        (meaning.effects.iter().flat_map(Effect::operands)).for_each(note);
        let footprint = Footprint::default();
        let mut lowering = Lowering {
            isa,
            numbering,
            instruction,
            fields,
            meaning,
            role,
            values: Vec::with_capacity(meaning.nodes.len()),
            readers,
            footprint,
        };
        let mut inputs = Vec::new();
        for node in &meaning.nodes {
            inputs.clear();
            (node.op).for_each_operand(|input| inputs.push(lowering.value(input)));
            let value = lowering.node(&node.op, &inputs, node.width, pc, emitter);
            lowering.values.push(value);
        }
        lowering
    }

    fn value(&self, id: NodeId) -> Value {
        self.values[id.index()]
    }

    fn width(&self, id: NodeId) -> u32 {
        self.meaning.node(id).width
    }

    fn address(&self, id: NodeId, emitter: &Emitter) -> [Half; 2] {
        emitter.address(self.value(id)[0], low_bits(self.isa.word_bits))
    }

    /// The number and width of a register operand, unless it is the zero register.
    fn register(&self, operand: usize) -> Option<(u16, u32)> {
        let OperandKind::Register { file, first, .. } = self.instruction.operands[operand].kind
        else {
            return None;
        };
        let index = first + self.fields[operand] as u32;
        let registers = &self.isa.register_files[file];
        (registers.zero != Some(index))
            .then(|| (self.numbering.register(file, index), registers.width))
    }

    fn reads(&mut self, register: u16) {
        if !self.footprint.sources.contains(&register) {
            self.footprint.sources.push(register);
        }
    }

    fn node(
        &mut self,
        op: &Op,
        inputs: &[Value],
        width: u32,
        pc: u64,
        emitter: &mut Emitter,
    ) -> Value {
        let action = match op {
            Op::Compute(compute) => return self.compute(*compute, inputs, width, emitter),
            Op::Operand(operand) => return self.operand(*operand),
            Op::Pc => return constant(pc.into()),
            Op::Load { address } if width <= 64 => {
                let kind = [Kind::Load1, Kind::Load2, Kind::Load4, Kind::Load8]
                    [(width / 8).ilog2() as usize];
                return [
                    emitter.operation(kind, 0, &self.address(*address, emitter), u64::MAX),
                    ZERO,
                ];
            }
            Op::Load { .. } => Action::Load,
            Op::TableLoad { address, table } => match known(self.value(*table)) {
                Some(table) if width == 32 => {
                    let address = self.address(*address, emitter);
                    return [
                        emitter.operation(Kind::TableLoad, table as u8, &address, u64::MAX),
                        ZERO,
                    ];
                }
                _ => Action::TableLoad,
            },
            Op::State { state, .. } => {
                self.reads(self.numbering.state(*state));
                Action::ReadState(*state)
            }
            Op::Lookup { table, .. } => Action::Lookup(table.clone()),
            Op::Builtin { name, arguments } => match &self.role {
                Role::Vector(call) => Action::Vector(call.clone()),
                Role::Lane if name == READ_ELEMENT => {
                    let operand = known(inputs[0]).unwrap_or(0) as usize;
                    return emitter.general(Action::ReadElement(operand), &inputs[1..], width);
                }
                _ => {
                    // One that takes nothing is a counter, which must see everything before it.
                    self.footprint.barrier |= arguments.is_empty();
                    float::Operation::named(name)
                        .map_or_else(|| Action::Builtin(name.clone()), Action::Float)
                }
            },
        };
        emitter.general(action, inputs, width)
    }

    fn operand(&mut self, mut operand: usize) -> Value {
        if let Role::Lane = self.role {
            match self
                .instruction
                .operands
                .get(operand / MOST_PARTS)
                .map(|each| each.kind)
            {
                Some(OperandKind::Immediate { .. }) => operand /= MOST_PARTS,
                _ => return [Half::Slot(port_slots(operand).0), ZERO],
            }
        }
        if let OperandKind::Immediate { .. } = self.instruction.operands[operand].kind {
            return constant(self.fields[operand].into());
        }
        let Some((register, width)) = self.register(operand) else {
            return constant(0);
        };
        self.reads(register);
        let slot = register_slot(register);
        [
            Half::Slot(slot),
            if width > 64 {
                Half::Slot(slot + 1)
            } else {
                ZERO
            },
        ]
    }

    fn compute(
        &mut self,
        compute: Compute,
        inputs: &[Value],
        width: u32,
        emitter: &mut Emitter,
    ) -> Value {
        if inputs.iter().all(|&input| known(input).is_some()) {
            return constant(compute.evaluate(width, |id| {
                (known(self.value(id)).unwrap_or(0), self.width(id))
            }));
        }
        if let Some(value) = self.fast(compute, inputs, width, emitter) {
            return value;
        }
        let mut widths = [0; 3];
        let mut next = 0;
        let renumbered = compute.map(|id| {
            widths[next] = self.width(id);
            next += 1;
            NodeId(next as u32 - 1)
        });
        emitter.general(Action::Compute(renumbered, widths), inputs, width)
    }

    /// Whether `id` is a load with one reader, which can then be folded into it.
    fn is_lone_load(&self, id: NodeId) -> bool {
        let is_load = matches!(
            self.meaning.node(id).op,
            Op::Load { .. } | Op::TableLoad { .. }
        );
        is_load && self.readers[id.index()] == 1
    }

    fn fast(
        &self,
        compute: Compute,
        inputs: &[Value],
        width: u32,
        emitter: &mut Emitter,
    ) -> Option<Value> {
        let mask = low_bits(width);
        let low = match (compute, inputs) {
            (Compute::Unary(UnaryOp::Resize, a), &[value]) if width >= self.width(a) => {
                return Some(value);
            }
            (Compute::Select(..), &[[Half::Constant(condition), _], yes, no]) => {
                return Some(if condition == 1 { yes } else { no });
            }
            (Compute::Select(..), &[[condition, _], yes, no]) => {
                return Some([0, 1].map(|half| match yes[half] == no[half] {
                    true => yes[half],
                    false => emitter.operation(
                        Kind::Select,
                        0,
                        &[condition, yes[half], no[half]],
                        u64::MAX,
                    ),
                }));
            }
            _ if width > 64 => return None,
            (Compute::Unary(UnaryOp::Resize, a), &[[low, _]]) => {
                emitter.masked(low, mask, self.is_lone_load(a))
            }
            (Compute::Unary(UnaryOp::SignExtend, a), &[[low, _]]) if self.width(a) <= 32 => {
                let extended = emitter.sign_extended(low, self.width(a), self.is_lone_load(a));
                emitter.masked(extended, mask, false)
            }
            (Compute::Unary(UnaryOp::Not, _), &[[low, _]]) => emitter.operation(
                Kind::Xor,
                0,
                &[emitter.low_part(low, mask), Half::Constant(mask)],
                mask,
            ),
            (Compute::Binary(op, a, _), &[[low_a, _], [low_b, ZERO]]) if self.width(a) <= 64 => {
                emitter.binary(op, low_a, low_b, self.width(a))?
            }
            _ => return None,
        };
        Some([low, ZERO])
    }

    /// Emits the instruction's effects, and returns what timing needs to know of it. `links` are
    /// the registers that hold return addresses.
    pub(super) fn write(mut self, links: &[u16], emitter: &mut Emitter) -> Footprint {
        for effect in &self.meaning.effects {
            self.effect(effect, emitter);
        }
        if let Some(control) = &mut self.footprint.control {
            // A jump that links is a call, and a computed one through a link register is a return.
            control.calls = self
                .footprint
                .results
                .iter()
                .any(|result| links.contains(result));
            control.returns = control.computed
                && !control.calls
                && self
                    .footprint
                    .sources
                    .iter()
                    .any(|source| links.contains(source));
        }
        match &self.role {
            Role::Scalar => self.footprint.store_data = self.store_data(),
            Role::Vector(call) => call.complete(&mut self.footprint),
            Role::Lane => {}
        }
        self.footprint
    }

    fn effect(&mut self, effect: &Effect, emitter: &mut Emitter) {
        let condition = match effect {
            Effect::Store { condition, .. }
            | Effect::WriteState { condition, .. }
            | Effect::Jump { condition, .. }
            | Effect::System { condition, .. } => condition.map_or(ONE, |id| self.value(id)),
            Effect::Write { .. } | Effect::TableSync { .. } => ONE,
        };
        match *effect {
            Effect::Write { operand, value } if matches!(self.role, Role::Lane) => {
                emitter.write(port_slots(operand).1, self.value(value)[0]);
            }
            Effect::System { ref arguments, .. } if !matches!(self.role, Role::Scalar) => {
                let mut inputs = Vec::from_iter(arguments.iter().map(|&id| self.value(id)));
                let action = match &self.role {
                    // The value that it writes has done the work already.
                    Role::Vector(_) if self.meaning.writes_register() => return,
                    Role::Vector(call) => Action::Vector(call.clone()),
                    _ => Action::WriteElement(
                        known(std::mem::replace(&mut inputs[0], condition)).unwrap_or(0) as usize,
                    ),
                };
                emitter.general(action, &inputs, 1);
            }
            Effect::Write { operand, value } => {
                if let Some((register, width)) = self.register(operand) {
                    self.footprint.results.push(register);
                    for (slot, half) in (register_slot(register)..)
                        .zip(self.value(value))
                        .take(width.div_ceil(64) as usize)
                    {
                        emitter.write(slot, half);
                    }
                }
            }
            Effect::Store { address, value, .. } if condition == ONE && self.width(value) <= 64 => {
                let width = self.width(value);
                let kind = [Kind::Store1, Kind::Store2, Kind::Store4, Kind::Store8]
                    [(width / 8).ilog2() as usize];
                let [base, offset] = self.address(address, emitter);
                let value = emitter.low_part(self.value(value)[0], low_bits(width));
                emitter.effect(kind, &[base, offset, value], None);
            }
            Effect::Store { address, value, .. } => {
                emitter.general(
                    Action::Store,
                    &[condition, self.value(address), self.value(value)],
                    self.width(value),
                );
            }
            Effect::WriteState {
                state,
                index,
                value,
                ..
            } => {
                self.footprint.results.push(self.numbering.state(state));
                emitter.general(
                    Action::WriteState(state),
                    &[condition, self.value(index), self.value(value)],
                    1,
                );
            }
            Effect::Jump { target, .. } => {
                let target = self.value(target)[0];
                emitter.effect(
                    Kind::Select,
                    &[condition[0], target, Half::Slot(NEXT_PC)],
                    Some(NEXT_PC),
                );
                let computed = !matches!(target, Half::Constant(_));
                self.footprint.control = Some(Control {
                    conditional: condition != ONE,
                    computed,
                    ..Control::default()
                });
            }
            Effect::TableSync { table } => {
                emitter.general(Action::TableSync, &[condition, self.value(table)], 1);
            }
            Effect::System {
                ref name,
                ref arguments,
                ..
            } => {
                self.footprint.barrier |= SystemAction::named(name).is_some();
                let argument = arguments.first().map_or(constant(0), |&id| self.value(id));
                emitter.general(Action::System(name.clone()), &[condition, argument], 1);
            }
        }
    }

    /// A register that the instruction stores and needs for nothing else.
    fn store_data(&self) -> Option<u16> {
        let meaning = self.meaning;
        let [
            Effect::Store {
                condition: None,
                address,
                value,
            },
        ] = meaning.effects[..]
        else {
            return None;
        };
        let registers = |root| {
            let operands = meaning.operands_behind(root);
            operands
                .into_iter()
                .filter_map(|operand| Some(self.register(operand)?.0))
                .collect::<Vec<_>>()
        };
        let loads = meaning
            .nodes
            .iter()
            .any(|node| matches!(node.op, Op::Load { .. } | Op::TableLoad { .. }));
        let for_address = registers(address);
        registers(value)
            .into_iter()
            .find(|register| !loads && !for_address.contains(register))
    }
}
