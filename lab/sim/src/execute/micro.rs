//! The micro-operations.

use std::rc::Rc;
use std::sync::Arc;

use cyclesmith_lang::ops::Compute;

use super::slots::Slot;
use super::vector::VectorCall;
use crate::float;
use crate::record::AccessKind;

/// The common operations on at most 64 bits. `a`, `b` and `c` are the inputs.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Kind {
    Move,
    /// `(a << extra) + b`.
    Add,
    Sub,
    Mul,
    /// The product shifted right by `extra`.
    MulHigh,
    Rem,
    And,
    Or,
    Xor,
    Shl,
    Shr,
    /// In these, `extra` is the number of bits by which the width falls short of 64.
    ShrSigned,
    LtSigned,
    LeSigned,
    /// `extra` is the width, a power of two.
    Rotl,
    Rotr,
    Eq,
    Ne,
    Lt,
    Le,
    /// `a` rotated left by `extra` in 64 bits, which with the mask is any shift by a constant.
    Turn,
    /// These four leave out the mask and the sign, and the first the shift too.
    BareAdd,
    BareAnd,
    BareOr,
    BareXor,
    /// `b` if `a` is not zero, else `c`.
    Select,
    /// Accesses are at `a + b`, and a store stores `c`.
    Load1,
    Load2,
    Load4,
    Load8,
    /// Four bytes of table `extra`.
    TableLoad,
    Store1,
    Store2,
    Store4,
    Store8,
    /// The block's [`General`] operation number `mask`.
    General,
}

/// Most instructions end by truncating or sign-extending, so every operation does both for free:
/// its result `x` is stored as `((x & mask) ^ sign) - sign`.
#[derive(Clone, Copy, Debug)]
pub(super) struct Micro {
    pub(super) kind: Kind,
    pub(super) extra: u8,
    /// The place in its block of the instruction that it belongs to.
    pub(super) place: u16,
    pub(super) to: Slot,
    pub(super) from: [Slot; 3],
    pub(super) sign: u32,
    pub(super) mask: u64,
}

/// Everything else. It works on 128-bit values and writes the slot pair `to`, `to + 1`.
#[derive(Clone)]
pub(super) struct General {
    pub(super) action: Action,
    /// The slots of each input's low and high half.
    pub(super) inputs: Vec<[Slot; 2]>,
    pub(super) width: u32,
}

/// An effect's first input is its condition.
#[derive(Clone)]
pub(super) enum Action {
    /// Its operands are numbered by their place in `inputs`, and have these widths.
    Compute(Compute, [u32; 3]),
    Lookup(Arc<[u128]>),
    Load,
    TableLoad,
    ReadState(usize),
    Builtin(String),
    Float(float::Operation),
    Store,
    WriteState(usize),
    TableSync,
    System(String),
    /// Its inputs are the instruction's other registers.
    Vector(Rc<VectorCall>),
    /// An element of the vector operand with this number.
    ReadElement(usize),
    WriteElement(usize),
}

impl Kind {
    /// How it uses memory, and how many bytes, if it does.
    pub(super) fn access(self, extra: u8) -> Option<(AccessKind, u8)> {
        Some(match self {
            Kind::Load1 => (AccessKind::Load, 1),
            Kind::Load2 => (AccessKind::Load, 2),
            Kind::Load4 => (AccessKind::Load, 4),
            Kind::Load8 => (AccessKind::Load, 8),
            Kind::TableLoad => (AccessKind::TableLoad(extra), 4),
            Kind::Store1 => (AccessKind::Store, 1),
            Kind::Store2 => (AccessKind::Store, 2),
            Kind::Store4 => (AccessKind::Store, 4),
            Kind::Store8 => (AccessKind::Store, 8),
            _ => return None,
        })
    }
}

impl Action {
    pub(super) fn accesses_memory(&self) -> bool {
        matches!(
            self,
            Action::Load | Action::TableLoad | Action::Store | Action::TableSync
        )
    }
}
