//! An entry point as the machine's own operations, before any are combined.

use std::collections::BTreeSet;
use std::ops::Range;

use rustc_hash::FxHashMap;

use crate::ir::graph::Mark;
use crate::output::memory_map::Table;

/// A value, which is set in one place.
pub(super) type Value = u32;
pub(super) const ZERO: Value = 0;
/// The length of the request.
pub(super) const LENGTH: Value = 1;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(super) enum Kind {
    Xor,
    And,
    Inc,
    SignExtend,
    Add,
    Sub,
    Rol,
    Ror,
    RolBy(u8),
    /// An entry of one of the routine's tables, which is in an S-box unless it is `paged`.
    Lookup {
        table: u8,
        byte: u8,
        paged: bool,
    },
    Mul,
    MulMod,
    AddConstant(i16),
    /// A load of this constant from the data memory.
    Pooled(u32),
    Load(Access),
    /// Takes the address, then the value.
    Store(Access),
    Branch(Condition),
    Done,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(super) enum Condition {
    Equal,
    Unequal,
    Below,
    NotBelow,
}

/// A place in a region, which the first operand is added to.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(super) struct Access {
    pub region: u16,
    pub offset: i32,
    pub bytes: u8,
    pub big_endian: bool,
    /// Whether this entry point writes the region.
    pub changes: bool,
    /// Whether it is harmless to load a loop's next pass early, even after the last.
    pub can_run_ahead: bool,
}

/// What a bundle has only so many of.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Unit {
    Slot,
    Multiplier,
    Memory,
}

impl Kind {
    pub(super) const MOVE: Self = Self::AddConstant(0);

    fn is_tiny(self) -> bool {
        matches!(self, Self::Xor | Self::And | Self::Inc | Self::SignExtend)
    }

    fn is_short(self) -> bool {
        use Kind::*;
        matches!(
            self,
            Add | Sub | Rol | Ror | RolBy(_) | Lookup { paged: false, .. }
        )
    }

    /// Whether one instruction can do this and then `second`.
    pub(super) fn pairs_with(self, second: Self) -> bool {
        self.is_tiny() && (second.is_tiny() || second.is_short())
            || self.is_short() && second.is_tiny()
    }

    pub(super) fn associates(self) -> bool {
        matches!(self, Self::Xor | Self::Add)
    }

    pub(super) fn commutes(self) -> bool {
        self.associates() || self == Self::And
    }

    pub(super) fn unit(self) -> Unit {
        match self {
            Self::Mul | Self::MulMod => Unit::Multiplier,
            Self::Lookup { paged: true, .. } | Self::Pooled(_) | Self::Load(_) | Self::Store(_) => {
                Unit::Memory
            }
            _ => Unit::Slot,
        }
    }

    pub(super) fn ends_block(self) -> bool {
        matches!(self, Self::Branch(_) | Self::Done)
    }

    pub(super) fn has_result(self) -> bool {
        !self.ends_block() && !matches!(self, Self::Store(_))
    }

    /// Whether it must stay after `earlier`, and then by how many cycles. `same_base` says that
    /// their first operands are one value.
    pub(super) fn follows(self, earlier: Self, same_base: bool) -> Option<u32> {
        let (a, b, distance) = match (earlier, self) {
            (Self::Store(a), Self::Load(b) | Self::Store(b)) => (a, b, 1),
            (Self::Load(a), Self::Store(b)) => (a, b, 0),
            _ => return None,
        };
        let overlap =
            a.offset < b.offset + i32::from(b.bytes) && b.offset < a.offset + i32::from(a.bytes);
        (a.region == b.region && (overlap || !same_base)).then_some(distance)
    }
}

#[derive(Clone, Debug)]
pub(super) struct Operation {
    pub kind: Kind,
    pub operands: Vec<Value>,
    /// A store or a branch has one too, which nothing uses.
    pub result: Value,
    pub mark: Mark,
    /// Whether its first operand may depend on a secret.
    pub secret_operand: bool,
}

#[derive(Clone, Debug, Default)]
pub(super) struct Block {
    pub parameters: Vec<Value>,
    /// Each comes after its operands, and a branch comes last.
    pub operations: Vec<Operation>,
    /// Where its branch goes, or where it goes on to if it has none.
    pub to: Option<usize>,
    /// For the parameters of `to`.
    pub arguments: Vec<Value>,
    pub falls_through: bool,
}

#[derive(Clone, Debug)]
pub(super) struct Routine {
    pub blocks: Vec<Block>,
    pub loops: Vec<Range<usize>>,
    pub tables: Vec<Table>,
    pub values: Value,
    /// For operations that the source has no place for.
    pub mark: Mark,
}

impl Routine {
    pub(super) fn fresh(&mut self) -> Value {
        self.values += 1;
        self.values - 1
    }

    pub(super) fn operations(&self) -> impl Iterator<Item = &Operation> {
        self.blocks.iter().flat_map(|block| &block.operations)
    }

    pub(super) fn successors(&self, index: usize) -> impl Iterator<Item = usize> + use<> {
        let block = &self.blocks[index];
        block
            .to
            .into_iter()
            .chain(block.falls_through.then_some(index + 1))
    }

    /// Whether a block is a whole loop.
    pub(super) fn repeats(&self, index: usize) -> bool {
        self.blocks[index].to == Some(index)
    }

    pub(super) fn depth(&self, index: usize) -> usize {
        self.loops
            .iter()
            .filter(|blocks| blocks.contains(&index))
            .count()
    }

    /// The values that each block needs from before it, its own parameters aside.
    pub(super) fn live_in(&self) -> Vec<BTreeSet<Value>> {
        let mut live = vec![BTreeSet::new(); self.blocks.len()];
        let mut changed = true;
        while std::mem::take(&mut changed) {
            for (index, block) in self.blocks.iter().enumerate().rev() {
                let mut needed = self.live_out(index, &live);
                needed.extend(&block.arguments);
                for operation in block.operations.iter().rev() {
                    needed.remove(&operation.result);
                    needed.extend(&operation.operands);
                }
                needed.retain(|value| *value != ZERO && !block.parameters.contains(value));
                changed |= needed != live[index];
                live[index] = needed;
            }
        }
        live
    }

    pub(super) fn live_out(&self, index: usize, live_in: &[BTreeSet<Value>]) -> BTreeSet<Value> {
        self.successors(index)
            .flat_map(|next| &live_in[next])
            .copied()
            .collect()
    }

    /// The same with each constant made again for each use, but for the `kept` most used.
    pub(super) fn with_local_constants(&self, kept: usize) -> Self {
        let is_constant = |operation: &&Operation| {
            matches!(operation.kind, Kind::AddConstant(_) | Kind::Pooled(_))
                && operation.operands.iter().all(|&value| value == ZERO)
        };
        let mut uses = vec![0; self.values as usize];
        for &value in self.operations().flat_map(|operation| &operation.operands) {
            uses[value as usize] += 1;
        }
        let mut constants: Vec<&Operation> = self.operations().filter(is_constant).collect();
        constants.sort_by_cached_key(|constant| usize::MAX - uses[constant.result as usize]);
        let local: FxHashMap<Value, &Operation> = (constants.into_iter().skip(kept))
            .map(|constant| (constant.result, constant))
            .collect();
        let mut routine = self.clone();
        for index in 0..self.blocks.len() {
            for mut operation in std::mem::take(&mut routine.blocks[index].operations) {
                for operand in &mut operation.operands {
                    if let Some(&constant) = local.get(operand) {
                        *operand = routine.fresh();
                        routine.blocks[index].operations.push(Operation {
                            result: *operand,
                            ..constant.clone()
                        });
                    }
                }
                routine.blocks[index].operations.push(operation);
            }
        }
        routine.prune();
        routine
    }

    /// Drops the operations and parameters that no store or branch depends on.
    pub(super) fn prune(&mut self) {
        let mut sources = vec![Vec::new(); self.values as usize];
        let mut pending = Vec::new();
        for block in &self.blocks {
            for operation in &block.operations {
                sources[operation.result as usize].clone_from(&operation.operands);
                pending.extend((!operation.kind.has_result()).then_some(operation.result));
            }
            let parameters = block.to.iter().flat_map(|&to| &self.blocks[to].parameters);
            for (&parameter, &argument) in parameters.zip(&block.arguments) {
                sources[parameter as usize].push(argument);
            }
        }
        let mut used = vec![false; sources.len()];
        while let Some(value) = pending.pop() {
            if !std::mem::replace(&mut used[value as usize], true) {
                pending.extend(&sources[value as usize]);
            }
        }
        let parameters: Vec<Vec<Value>> = self
            .blocks
            .iter()
            .map(|block| block.parameters.clone())
            .collect();
        for block in &mut self.blocks {
            block
                .operations
                .retain(|operation| used[operation.result as usize]);
            block.parameters.retain(|&value| used[value as usize]);
            let mut passed = block.to.iter().flat_map(|&to| &parameters[to]);
            block
                .arguments
                .retain(|_| passed.next().is_some_and(|&value| used[value as usize]));
        }
    }
}
