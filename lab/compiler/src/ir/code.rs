//! Instructions, from selection until they are encoded.

use std::collections::BTreeMap;
use std::ops::Range;

use cyclesmith_lang::kernel::OriginId;
use cyclesmith_target::Convention;
use rustc_hash::FxHashMap;

use crate::ir::class::Class;
use crate::ir::function::{Access, Edge, Transfer};
use crate::ir::graph::{Graph, Id, Mark};
use crate::ir::registers::RegisterClass;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Operand {
    Read(Id),
    Write(Id),
    /// Reads `from` and leaves `to` in the same register.
    Update {
        from: Id,
        to: Id,
    },
    /// See [`RegisterClass`] for the numbering.
    Register(u32),
    Immediate(u64),
    /// A branch's displacement.
    Label,
}

impl Operand {
    /// The operand that reads `id`.
    pub(crate) fn reading(id: Id, convention: &Convention) -> Self {
        match (id, convention.zero) {
            (Graph::BASE, _) => Self::Register(convention.data),
            (Graph::ZERO, Some(zero)) => Self::Register(zero),
            _ => Self::Read(id),
        }
    }
}

/// What an instruction must stay in order with, its registers aside.
#[derive(Clone, Copy, Debug)]
pub(crate) enum Ordering {
    Free,
    Memory(Access),
    /// It uses the instruction set's own state.
    State {
        writes: bool,
    },
    Barrier,
}

#[derive(Clone, Debug)]
pub(crate) struct Instruction {
    /// Its place in the instruction set.
    pub index: usize,
    pub operands: Vec<Operand>,
    pub mark: Mark,
    pub secret_address: bool,
    pub ordering: Ordering,
    /// What must be added to the data register before its displacement reaches its word.
    pub page: i64,
    /// Until it has registers, the operands of a transfer are the values that it carries.
    pub transfer: Option<Transfer>,
}

impl Instruction {
    pub(crate) fn new(index: usize, operands: Vec<Operand>, mark: Mark) -> Self {
        Self {
            index,
            operands,
            mark,
            secret_address: false,
            ordering: Ordering::Free,
            page: 0,
            transfer: None,
        }
    }

    pub(crate) fn reads(&self) -> impl Iterator<Item = Id> {
        self.operands.iter().filter_map(|operand| match *operand {
            Operand::Read(id) | Operand::Update { from: id, .. } => Some(id),
            _ => None,
        })
    }

    pub(crate) fn writes(&self) -> impl Iterator<Item = Id> {
        self.operands.iter().filter_map(|operand| match *operand {
            Operand::Write(id) | Operand::Update { to: id, .. } => Some(id),
            _ => None,
        })
    }
}

impl Ordering {
    pub(crate) fn conflicts(&self, other: &Self) -> bool {
        match (self, other) {
            (Self::Free, _) | (_, Self::Free) => false,
            (Self::Barrier, _) | (_, Self::Barrier) => true,
            (Self::Memory(a), Self::Memory(b)) => a.conflicts(b),
            (Self::State { writes: a }, Self::State { writes: b }) => *a || *b,
            _ => false,
        }
    }

    pub(crate) fn writes(&self) -> bool {
        matches!(
            self,
            Self::Memory(Access { writes: true, .. })
                | Self::State { writes: true }
                | Self::Barrier
        )
    }
}

/// For each region, the table caches through which some entry point reads it.
pub(crate) type CachedRegions = BTreeMap<usize, Vec<u64>>;

/// An entry point or a routine as instructions on values, which have no registers yet. Its blocks are its
/// function's.
pub(crate) struct Routine {
    pub blocks: Vec<Block>,
    /// The blocks of each loop. Outer loops come before inner ones.
    pub loops: Vec<Range<usize>>,
    /// Values that one instruction makes from nothing. No block holds these: register allocation
    /// puts them where they are needed.
    pub recipes: FxHashMap<Id, Instruction>,
    /// For each value, where it comes from.
    pub marks: Vec<Mark>,
    /// For each value, the kind of register that can hold it.
    pub classes: Vec<RegisterClass>,
}

impl Routine {
    pub(crate) fn class(&self, value: Id) -> RegisterClass {
        self.classes[value.index()]
    }
}

pub(crate) struct Block {
    pub parameters: Vec<Id>,
    pub code: Vec<Instruction>,
    /// The branch, call or return that ends it.
    pub last: Option<Instruction>,
    /// Where it goes if `last` is a branch and is taken, or if there is no `last`.
    pub edge: Option<Edge>,
    pub dominator: usize,
}

/// Straight-line code with registers, under the label of the same number as its block.
pub(crate) struct Chunk {
    pub label: Option<usize>,
    pub code: Vec<Instruction>,
    /// A branch, jump, call or return, and the label that it goes to.
    pub last: Option<(Instruction, Option<usize>)>,
    /// The word of data that must hold the address after it, if it calls with a plain jump.
    pub return_word: Option<i64>,
}

impl Chunk {
    pub(crate) fn instructions(&self) -> impl Iterator<Item = &Instruction> {
        (self.code.iter()).chain(self.last.as_ref().map(|(last, _)| last))
    }
}

/// An instruction in the code, with what it keeps of its source.
#[derive(Clone, Debug)]
pub struct Placed {
    pub address: u64,
    /// Its place in the instruction set.
    pub instruction: usize,
    pub fields: Vec<u64>,
    /// See `Compiled::origin`.
    pub origin: OriginId,
    pub class: Class,
    /// Whether what it computes, moves or tests may depend on a secret.
    pub secret: bool,
    /// Whether it reaches memory at an address that may depend on a secret.
    pub secret_address: bool,
    /// Whether it is a branch that a secret may decide.
    pub secret_branch: bool,
}
