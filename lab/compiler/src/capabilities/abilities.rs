//! What a target can do in one instruction, as lowering and reassociation need to know it.

use rustc_hash::FxHashSet;

use crate::ir::graph::{Narrow, Op};

/// A reach that no data outgrows.
pub(super) const ANY_REACH: i64 = 1 << 40;

pub(crate) struct Abilities {
    pub(super) ops: FxHashSet<Op>,
    /// The widths that some instruction's meaning rotates.
    pub(super) rotated: FxHashSet<u32>,
    /// The widths of which one instruction shifts by a register, either way.
    pub(super) shifted: FxHashSet<u32>,
    /// A load's displacement lies in `-reach..reach`.
    pub reach: i64,
    pub load_latency: u32,
    pub lookup_latency: u32,
    pub multiply_latency: u32,
    /// How many loads can start in a cycle, and how many lookups.
    pub load_ports: u32,
    pub lookup_ports: u32,
}

pub(super) fn lookup(cached: bool) -> Op {
    Op::Lookup {
        width: 32,
        access: 0,
        cached,
    }
}

impl Abilities {
    /// For a back end that does its own selection.
    pub(crate) fn of(ops: impl IntoIterator<Item = Op>) -> Self {
        Self {
            ops: ops.into_iter().collect(),
            load_latency: 1,
            lookup_latency: 1,
            multiply_latency: 1,
            load_ports: 1,
            lookup_ports: 1,
            rotated: Default::default(),
            shifted: Default::default(),
            reach: ANY_REACH,
        }
    }

    pub(crate) fn has(&self, op: Op) -> bool {
        self.ops.contains(&op)
    }

    pub(crate) fn shifts_narrow(&self, width: u32) -> bool {
        self.shifted.contains(&width)
    }

    /// The narrowest byte swap that holds `width` bits.
    pub(crate) fn byte_swap(&self, width: u32) -> Option<u32> {
        let has = |&width: &u32| {
            self.has(Op::Narrow {
                kind: Narrow::SwapBytes,
                width,
                clean: false,
            })
        };
        [16, 32, 64, 128]
            .into_iter()
            .filter(|&wider| wider >= width)
            .find(has)
    }

    /// Whether one instruction does nothing but rotate this many bits.
    pub(crate) fn rotates(&self, width: u32) -> bool {
        let clean = false;
        [Narrow::Rotl, Narrow::Rotr]
            .into_iter()
            .any(|kind| self.has(Op::Narrow { kind, width, clean }))
    }

    pub(crate) fn rotates_somewhere(&self, width: u32) -> bool {
        self.rotated.contains(&width)
    }

    /// Whether one instruction looks a byte up in an aligned table, through a table cache or not.
    pub(crate) fn looks_up(&self, cached: bool) -> bool {
        self.has(lookup(cached))
    }
}
