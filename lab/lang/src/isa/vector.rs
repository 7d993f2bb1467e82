//! A vector instruction: what it does to one element, and where its elements lie. The loop over the
//! elements is RVV 1.0's.

use std::ops::Range;
use std::sync::Arc;

use super::{Access, Effect, Instruction, Meaning, Op, OperandKind};
use crate::ops::NodeId;

/// The widths in bits that `vtype` can give an element.
pub const ELEMENT_BITS: [u32; 4] = [8, 16, 32, 64];
/// The states that the loop uses, which come with the vector registers.
pub const STATES: [&str; 4] = ["vl", "vtype", "vstart", "vlenb"];
pub const REGISTERS: u32 = 32;
/// The built-in that stands for all of a vector instruction's work, in its outward meaning.
pub const WORK: &str = "vector";
/// These take an operand's number and an index. Writing takes the value too.
pub const READ_ELEMENT: &str = "vector_element";
pub const WRITE_ELEMENT: &str = "set_vector_element";

pub const TOO_SMALL_OR_LARGE: &str =
    "an operand would have under an eighth of a register, or over eight";
pub const TWO_WIDTHS: &str = "it reads one register as elements of two widths";
pub const NO_SUCH_WIDTH: &str = "it takes no elements of this width";

pub const MOST_PARTS: usize = 8;
pub(super) const MOST_OPERANDS: usize = 8;

/// In a lane's meaning, the number of each operand and written operand is a *port*.
pub const fn port(operand: usize, part: usize) -> usize {
    operand * MOST_PARTS + part
}
/// The number of the element or group, as a `word`.
pub const INDEX_PORT: usize = port(MOST_OPERANDS, 0);
/// The value that passes from each element to the next.
pub const CARRY_PORT: usize = INDEX_PORT + 1;
pub const PORTS: usize = CARRY_PORT + 1;

#[derive(Clone, Debug)]
pub struct Vector {
    /// For each of [`ELEMENT_BITS`] that it takes.
    pub lanes: [Option<Arc<Lane>>; 4],
    /// The operand that is 0 when the first vector register masks the elements.
    pub mask: Option<usize>,
    /// Whether its destination may overlap none of its sources.
    pub apart: bool,
    /// One source that it may not overlap.
    pub apart_from: Option<usize>,
    /// Whether each element has to wait for the result of the one before.
    pub serial: bool,
    /// Whether a fault after the first element only shortens `vl`.
    pub stops_at_fault: bool,
}

/// An instruction at one width of element.
#[derive(Debug)]
pub struct Lane {
    /// For each operand that is a vector register.
    pub shapes: Vec<Option<Shape>>,
    pub meaning: Meaning,
    /// What writes the carry before the first element, and the operand that gets it after the last.
    pub carry: Option<(Meaning, Option<usize>)>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Shape {
    /// Of one element: 1 in a mask.
    pub bits: u32,
    /// The elements that the meaning sees at once: a group, or the fields of a segment.
    pub parts: usize,
    pub placement: Placement,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Placement<Count = u32> {
    /// One element or group for each index.
    Each,
    /// The first one serves every index.
    First,
    /// Each part has a group of registers to itself.
    Fields,
    /// The meaning says which elements it reads or writes.
    Indexed,
    /// All the elements of this many registers, whatever `vl` is.
    Whole(Count),
    /// The bytes that hold `vl` bits of a mask.
    Packed,
}

/// How the addresses of a load or a store follow each other.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Addressing {
    /// They are one register plus a multiple of the index, and leave no gaps.
    Contiguous,
    Scattered,
}

/// What `vtype` says, on a machine of some vector length.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Grouping {
    pub element_bits: u32,
    /// LMUL, times 8.
    pub eighths: u32,
    pub register_bits: u32,
}

impl Grouping {
    /// `None` if `vtype` is invalid.
    pub fn of(vtype: u64, register_bits: u32) -> Option<Self> {
        (vtype < 0x100 && vtype & 7 != 4).then_some(Grouping {
            element_bits: *ELEMENT_BITS.get(vtype as usize >> 3 & 7)?,
            eighths: 1 << ((vtype + 3) & 7),
            register_bits,
        })
    }

    /// VLMAX.
    pub fn most_elements(self) -> u32 {
        self.register_bits * self.eighths / 8 / self.element_bits
    }
}

impl Shape {
    /// EMUL, times 8. It is 0 if that would be less than 1.
    pub fn eighths(self, grouping: Grouping) -> u32 {
        match self.placement {
            Placement::Whole(registers) => 8 * registers,
            Placement::First => {
                8 * (self.bits * self.parts as u32).div_ceil(grouping.register_bits)
            }
            Placement::Packed => 8,
            _ if self.bits == 1 => 8,
            _ => grouping.eighths * self.bits / grouping.element_bits,
        }
    }

    /// The registers in its group, or in that of one field.
    pub fn group_registers(self, grouping: Grouping) -> u32 {
        self.eighths(grouping).div_ceil(8)
    }

    pub fn registers(self, grouping: Grouping) -> u32 {
        let groups = if self.placement == Placement::Fields {
            self.parts
        } else {
            1
        };
        groups as u32 * self.group_registers(grouping)
    }
}

impl Lane {
    pub fn vectors(&self) -> impl Iterator<Item = (usize, Shape)> {
        (self.shapes.iter().enumerate()).filter_map(|(operand, shape)| Some((operand, (*shape)?)))
    }

    /// The elements in a group, which is 1 for most instructions.
    pub fn group(&self) -> usize {
        let each = self
            .vectors()
            .filter(|(_, shape)| shape.placement == Placement::Each);
        each.map(|(_, shape)| shape.parts).max().unwrap_or(1)
    }

    /// Whether an element can depend on the one before, through the carry or a state.
    pub fn passes_on(&self) -> bool {
        let is_read = |wanted| {
            (self.meaning.nodes.iter())
                .any(|node| matches!(node.op, Op::State { state, .. } if state == wanted))
        };
        let mut effects = self.meaning.effects.iter();
        self.carry.is_some()
            || effects
                .any(|effect| matches!(*effect, Effect::WriteState { state, .. } if is_read(state)))
    }

    /// Whether its meaning runs once, on the first elements alone.
    pub fn runs_once(&self) -> bool {
        self.vectors()
            .all(|(_, shape)| shape.placement == Placement::First)
    }

    /// Whether it picks elements by an index that is itself an element, or the carry.
    pub fn gathers(&self) -> bool {
        let reads = self.meaning.nodes.iter().filter_map(|node| match &node.op {
            Op::Builtin { name, arguments } if name == READ_ELEMENT => Some(arguments[1]),
            _ => None,
        });
        let writes = self
            .meaning
            .effects
            .iter()
            .filter_map(|effect| match effect {
                Effect::System {
                    name, arguments, ..
                } if name == WRITE_ELEMENT => Some(arguments[1]),
                _ => None,
            });
        let mut ports = reads
            .chain(writes)
            .flat_map(|index| self.meaning.operands_behind(index));
        ports.any(|port| self.varies(port))
    }

    fn varies(&self, port: usize) -> bool {
        port == CARRY_PORT
            || self
                .shapes
                .get(port / MOST_PARTS)
                .is_some_and(Option::is_some)
    }

    /// `None` unless it loads or stores.
    pub fn addressing(&self) -> Option<Addressing> {
        let accesses = self.accesses();
        let (first, _) = *accesses.first()?;
        let size = u128::from(self.bytes_moved());
        let address = |id: NodeId, index: u128| {
            self.meaning.linear(id).map(|(terms, constant)| {
                let steps = terms.get(&INDEX_PORT).map_or(0, |factor| factor * index);
                let others = Vec::from_iter(terms.into_iter().filter(|term| term.0 != INDEX_PORT));
                (others, constant + steps)
            })
        };
        let follows = |(base, start): (Vec<(usize, u128)>, u128)| {
            let mut next = start;
            base.iter().all(|&(port, _)| !self.varies(port))
                && address(first, 1) == Some((base.clone(), start + size))
                && accesses.iter().all(|&(id, bytes)| {
                    let expected = (base.clone(), next);
                    next += u128::from(bytes);
                    address(id, 0) == Some(expected)
                })
        };
        Some(match address(first, 0).is_some_and(follows) {
            true => Addressing::Contiguous,
            false => Addressing::Scattered,
        })
    }

    /// To and from memory, by all its accesses.
    pub fn bytes_moved(&self) -> u32 {
        self.accesses().iter().map(|&(_, bytes)| bytes).sum()
    }

    /// The address and bytes of each load and then each store.
    pub fn accesses(&self) -> Vec<(NodeId, u32)> {
        let meaning = &self.meaning;
        let loads = meaning.nodes.iter().filter_map(|node| match node.op {
            Op::Load { address } => Some((address, node.width / 8)),
            _ => None,
        });
        let stores = meaning.effects.iter().filter_map(|effect| match *effect {
            Effect::Store { address, value, .. } => Some((address, meaning.node(value).width / 8)),
            _ => None,
        });
        loads.chain(stores).collect()
    }
}

impl Vector {
    pub fn lane(&self, element_bits: u32) -> Option<&Arc<Lane>> {
        let width = ELEMENT_BITS.iter().position(|&bits| bits == element_bits)?;
        self.lanes[width].as_ref()
    }

    /// The lane of the widest elements that it takes, which is the slowest.
    pub fn widest(&self) -> &Lane {
        let widest = self.lanes.iter().flatten().last();
        widest.expect("a vector instruction takes some width")
    }

    /// The width of that lane's elements.
    pub fn widest_bits(&self) -> u32 {
        ELEMENT_BITS[self.lanes.iter().rposition(Option::is_some).unwrap_or(0)]
    }

    /// Whether it loads or stores whole registers, and so works under any `vtype`.
    pub fn ignores_type(&self) -> bool {
        let lane = self.widest();
        !lane.accesses().is_empty()
            && (lane.vectors()).all(|(_, shape)| matches!(shape.placement, Placement::Whole(_)))
    }

    pub fn is_masked(&self, fields: &[u64]) -> bool {
        self.mask.is_some_and(|operand| fields[operand] == 0)
    }
}

/// One vector operand of a decoded instruction.
#[derive(Clone, Debug)]
pub struct Placed {
    pub operand: usize,
    pub shape: Shape,
    pub access: Access,
    pub registers: Range<u32>,
}

impl Instruction {
    /// What its logic computes: for a vector instruction, the meaning of its widest lane.
    pub fn logic(&self) -> &Meaning {
        self.vector
            .as_ref()
            .map_or(&self.meaning, |vector| &vector.widest().meaning)
    }

    /// Takes on the lanes of `other`, if that is the same vector instruction at other widths.
    pub(super) fn take_widths(&mut self, other: &Instruction) -> bool {
        let is_same = self.encoding.is_some()
            && (&self.mnemonic, &self.encoding) == (&other.mnemonic, &other.encoding);
        let (true, Some(own), Some(more)) = (is_same, &mut self.vector, &other.vector) else {
            return false;
        };
        if own
            .lanes
            .iter()
            .zip(&more.lanes)
            .any(|(own, more)| own.is_some() && more.is_some())
        {
            return false;
        }
        for (lane, more) in Arc::make_mut(own).lanes.iter_mut().zip(&more.lanes) {
            *lane = lane.take().or_else(|| more.clone());
        }
        true
    }

    /// The registers of each vector operand, or why RVV reserves this use of the instruction.
    pub fn place(&self, fields: &[u64], grouping: Grouping) -> Result<Vec<Placed>, &'static str> {
        let vector = self.vector.as_ref().ok_or("it has no vector operand")?;
        let lane = (vector.lane(grouping.element_bits)).ok_or(NO_SUCH_WIDTH)?;
        if lane.group() as u32 > grouping.most_elements().max(1) {
            return Err("its registers are too short for a group of elements");
        }
        let mut placed = Vec::new();
        for (operand, shape) in lane.vectors() {
            let OperandKind::Register { access, first, .. } = self.operands[operand].kind else {
                continue;
            };
            let start = first + fields[operand] as u32;
            let registers = start..start + shape.registers(grouping);
            if registers.is_empty() || registers.len() > 8 {
                return Err(TOO_SMALL_OR_LARGE);
            }
            if !start.is_multiple_of(shape.group_registers(grouping)) || registers.end > REGISTERS {
                return Err(
                    "a register's number is no multiple of its group's size, or is too high",
                );
            }
            placed.push(Placed {
                operand,
                shape,
                access,
                registers,
            });
        }
        check_overlaps(vector, &placed, vector.is_masked(fields), grouping)?;
        Ok(placed)
    }

    /// Whether it has one of RVV's two formats for floating point.
    pub fn is_vector_float(&self) -> bool {
        (self.encoding.as_ref()).is_some_and(|encoding| encoding.bits & 0x307f == 0x1057)
    }
}

fn check_overlaps(
    vector: &Vector,
    placed: &[Placed],
    is_masked: bool,
    grouping: Grouping,
) -> Result<(), &'static str> {
    for to in placed.iter().filter(|each| each.access != Access::In) {
        let is_small = to.shape.bits == 1 || to.shape.placement == Placement::First;
        if is_masked && to.registers.start == 0 && (vector.apart || !is_small) {
            return Err("its destination overlaps its mask");
        }
        let is_segment = to.shape.placement == Placement::Fields && to.shape.parts > 1;
        let is_apart =
            |from: &Placed| vector.apart || is_segment || vector.apart_from == Some(from.operand);
        let mut sources = placed.iter().filter(|each| each.operand != to.operand);
        if sources
            .any(|from| overlap(to, from) && (is_apart(from) || !may_overlap(to, from, grouping)))
        {
            return Err("its destination overlaps a source");
        }
    }
    let sources = || {
        (placed.iter())
            .filter(|each| each.access != Access::Out && each.shape.placement != Placement::First)
    };
    let has_two_widths = |a: &Placed| {
        (is_masked && a.registers.start == 0 && a.shape.bits > 1)
            || sources().any(|b| overlap(a, b) && a.shape.bits != b.shape.bits)
    };
    match sources().any(has_two_widths) {
        true => Err(TWO_WIDTHS),
        false => Ok(()),
    }
}

pub fn overlap(a: &Placed, b: &Placed) -> bool {
    a.registers.start < b.registers.end && b.registers.start < a.registers.end
}

/// Where elements differ in width, none may be overwritten before it is read.
fn may_overlap(to: &Placed, from: &Placed, grouping: Grouping) -> bool {
    match to.shape.bits.cmp(&from.shape.bits) {
        _ if [to, from]
            .iter()
            .any(|each| each.shape.placement == Placement::First) =>
        {
            true
        }
        std::cmp::Ordering::Equal => true,
        std::cmp::Ordering::Less => to.registers.start == from.registers.start,
        std::cmp::Ordering::Greater => {
            from.shape.bits > 1
                && from.shape.eighths(grouping) >= 8
                && to.registers.end == from.registers.end
        }
    }
}
