//! Where a vector instruction's elements lie under one `vtype`, and which slots its lane has for them.

use std::ops::Range;
use std::rc::Rc;
use std::sync::Arc;

use cyclesmith_lang::isa::vector::{
    Addressing, CARRY_PORT, Grouping, INDEX_PORT, Lane, MOST_PARTS, Placed, Placement, REGISTERS,
    overlap, port,
};
use cyclesmith_lang::isa::{Access, Effect, Op, OperandKind};

use super::call::{LaneCode, VectorCall};
use super::registers::Elements;
use crate::execute::emit::low_bits;
use crate::execute::slots::{Slot, port_slots};
use crate::record::{Extent, Pace, VectorUse};

/// `vtype`'s bits that let a tail, and masked elements, take any value.
const ANY_TAIL: u64 = 1 << 6;
const ANY_MASKED: u64 = 1 << 7;

pub(super) struct Plan {
    pub(super) code: Rc<LaneCode>,
    pub(super) usage: Rc<VectorUse>,
    /// The elements in a group.
    pub(super) group: usize,
    /// The slots for the other registers that it reads, and for the one that it writes.
    pub(super) scalars: Vec<Slot>,
    pub(super) result: Slot,
    /// Read once, and written once.
    pub(super) firsts: Vec<(Slot, Elements)>,
    pub(super) lasts: Vec<(Slot, Elements)>,
    /// Read and written for each index.
    pub(super) reads: Vec<(Slot, Elements)>,
    pub(super) writes: Vec<(Slot, Elements)>,
    /// An operand's number, its elements, and its registers if they have to be copied first.
    pub(super) indexed: Vec<(usize, Elements, Option<Range<u32>>)>,
    /// Present if it only moves bytes between consecutive addresses and these elements.
    pub(super) transfer: Option<Elements>,
}

impl Plan {
    pub(super) fn new(
        call: &VectorCall,
        vtype: u64,
        register_bits: u32,
    ) -> Result<Self, &'static str> {
        let vector = &call.vector;
        let grouping = Grouping::of(vtype, register_bits)
            .or(Grouping::of(0, register_bits).filter(|_| vector.ignores_type()))
            .ok_or("`vtype` is invalid, as it is until the first `vsetvli`")?;
        let placed = call.instruction.place(&call.fields, grouping)?;
        let is_its_own = |code: &&Rc<LaneCode>| {
            (vector.lane(grouping.element_bits)).is_some_and(|lane| Arc::ptr_eq(lane, &code.lane))
        };
        let code = call
            .lanes
            .iter()
            .find(is_its_own)
            .ok_or("it has no lane")?
            .clone();
        let lane = &code.lane.clone();
        let carried = lane.carry.as_ref().and_then(|(_, result)| *result);
        let written = |operand, part| {
            port_slots(if carried == Some(operand) {
                CARRY_PORT
            } else {
                port(operand, part)
            })
            .1
        };
        let mut plan = Plan {
            code,
            usage: Rc::new(usage(call, lane, placed.clone(), grouping, vtype)),
            group: lane.group(),
            scalars: Vec::new(),
            result: port_slots(CARRY_PORT).1,
            firsts: Vec::new(),
            lasts: Vec::new(),
            reads: Vec::new(),
            writes: Vec::new(),
            indexed: Vec::new(),
            transfer: None,
        };
        for (operand, described) in call.instruction.operands.iter().enumerate() {
            if let (OperandKind::Register { access, .. }, None) =
                (described.kind, lane.shapes[operand])
            {
                plan.scalars
                    .extend((access != Access::Out).then_some(port_slots(port(operand, 0)).0));
                if access != Access::In {
                    plan.result = written(operand, 0);
                }
            }
        }
        for each in &placed {
            let &Placed {
                operand,
                shape,
                access,
                ..
            } = each;
            if shape.placement == Placement::Indexed {
                let is_overwritten = |to: &Placed| {
                    to.access != Access::In && to.operand != operand && overlap(to, each)
                };
                let copied = placed
                    .iter()
                    .any(is_overwritten)
                    .then(|| each.registers.clone());
                let mut elements = elements(each, 0, grouping);
                elements.first_bit += copied
                    .as_ref()
                    .map_or(0, |_| (REGISTERS * register_bits) as usize);
                plan.indexed.push((operand, elements, copied));
                continue;
            }
            let (reads, writes) = match shape.placement {
                Placement::First => (&mut plan.firsts, &mut plan.lasts),
                _ => (&mut plan.reads, &mut plan.writes),
            };
            for part in 0..shape.parts {
                let elements = elements(each, part, grouping);
                reads.extend(
                    (access != Access::Out)
                        .then_some((port_slots(port(operand, part)).0, elements)),
                );
                writes.extend((access != Access::In).then_some((written(operand, part), elements)));
            }
        }
        if let [only] = &placed[..]
            && plan.usage.pace == (Pace::Contiguous { fields: 1 })
            && !plan.usage.is_masked
            && only_moves(lane, only.operand)
        {
            plan.transfer = Some(elements(only, 0, grouping));
        }
        Ok(plan)
    }
}

fn elements(placed: &Placed, part: usize, grouping: Grouping) -> Elements {
    let (shape, register_bits) = (placed.shape, grouping.register_bits as usize);
    let bits = shape.bits as usize;
    let (apart, stride) = match shape.placement {
        Placement::Fields => (
            shape.group_registers(grouping) as usize * register_bits,
            bits,
        ),
        _ => (bits, bits * shape.parts),
    };
    Elements {
        first_bit: placed.registers.start as usize * register_bits + part * apart,
        stride,
        mask: low_bits(shape.bits),
    }
}

/// Whether it loads or stores an operand as it is, from the address in its one other register.
fn only_moves(lane: &Lane, operand: usize) -> bool {
    let meaning = &lane.meaning;
    let address = match meaning.effects[..] {
        [Effect::Write { value, .. }] => match meaning.node(value).op {
            Op::Load { address } => address,
            _ => return false,
        },
        [
            Effect::Store {
                condition: None,
                address,
                value,
            },
        ] if meaning.node(value).op == Op::Operand(port(operand, 0)) => address,
        _ => return false,
    };
    let is_register = |(&port, &factor): (&usize, &u128)| {
        port == INDEX_PORT || (factor == 1 && port / MOST_PARTS != operand)
    };
    lane.shapes.len() <= 3
        && meaning.linear(address).is_some_and(|(terms, constant)| {
            constant == 0 && terms.len() == 2 && terms.iter().all(is_register)
        })
}

fn usage(
    call: &VectorCall,
    lane: &Lane,
    operands: Vec<Placed>,
    grouping: Grouping,
    vtype: u64,
) -> VectorUse {
    let mut counted = operands.iter().map(|each| each.shape);
    let extent = counted.find_map(|shape| match shape.placement {
        Placement::Whole(registers) => Some(Extent::Fixed(
            registers * grouping.register_bits / shape.bits,
        )),
        Placement::Packed => Some(Extent::MaskBytes),
        _ => None,
    });
    let is_reduction = lane
        .carry
        .as_ref()
        .is_some_and(|(_, result)| result.is_some_and(|result| lane.shapes[result].is_some()));
    // Only whoever gives a carry's latency can know that its steps may overlap.
    let is_serial = call.vector.serial || (lane.passes_on() && call.instruction.latency.is_none());
    let is_masked = call.vector.is_masked(&call.fields);
    VectorUse {
        pace: match lane.addressing() {
            Some(Addressing::Contiguous) => Pace::Contiguous {
                fields: (lane.accesses().len() / lane.group()) as u32,
            },
            Some(Addressing::Scattered) => Pace::Scattered,
            None if is_serial => Pace::Serial,
            None if is_reduction => Pace::Reduction,
            None if lane.gathers() => Pace::Gather,
            None => Pace::Beats,
        },
        extent: extent.unwrap_or(if lane.runs_once() {
            Extent::First
        } else {
            Extent::Length
        }),
        group: lane.group() as u32,
        bytes_moved: lane.bytes_moved() / lane.group() as u32,
        is_masked,
        keeps_masked: is_masked && vtype & ANY_MASKED == 0,
        keeps_tail: vtype & ANY_TAIL == 0,
        operands,
        grouping,
    }
}
