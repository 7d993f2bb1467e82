//! The graph that the passes work on: operations on whole registers, each built only once.
//!
//! A kernel's narrow word lives in the low bits of a node, and the bits above it are arbitrary
//! until something masks them. Instructions' meanings become graphs in the same way, which is what
//! lets one be matched against the other.

mod bits;
mod forms;
mod fusion;
mod simplify;

use cyclesmith_lang::kernel::OriginId;
use cyclesmith_lang::ops::{BinaryOp, UnaryOp, mask};
use rustc_hash::FxHashMap;

use crate::ir::class::Class;

pub(crate) use bits::up_to_highest;
pub(crate) use forms::Form;
pub(crate) use fusion::Fusion;

/// The most operands of a node.
pub(crate) const MOST_INPUTS: usize = 4;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub(crate) struct Id(pub u32);

impl Id {
    pub(crate) fn index(self) -> usize {
        self.0 as usize
    }
}

impl std::fmt::Display for Id {
    fn fmt(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(formatter, "v{}", self.0)
    }
}

/// Tells one memory access from another, and indexes the function's list of them.
pub(crate) type AccessId = u32;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Op {
    Constant(u128),
    /// A value that arrives in a register: an argument, a block's parameter, a called
    /// instruction's result, or an operand in a pattern.
    Input(u32),
    /// The address in the data register.
    Base,
    /// The address of a table, this far from `Base`. It stays whole, in a register of its own.
    Table(u32),
    /// Never a rotate. A shift's amount counts modulo the register's width.
    Binary(BinaryOp),
    /// One of the three counts of bits.
    Count(UnaryOp),
    /// From this many bits.
    SignExtend(u32),
    /// Its condition is a comparison.
    Select,
    /// Reads and gives `width` bits. Those above are zeros if `clean`, and arbitrary if not.
    Narrow {
        kind: Narrow,
        width: u32,
        clean: bool,
    },
    /// Without an `access` it reads what cannot change or fault, and so may move anywhere.
    Load {
        width: u32,
        upper: Upper,
        access: Option<AccessId>,
    },
    /// A load through a table cache, which only patterns and what is matched to them hold.
    TableLoad {
        width: u32,
        clean: bool,
    },
    /// The 32-bit entry of a `Table` that the low byte of an index picks. It has zeros above `width`.
    Lookup {
        width: u32,
        access: AccessId,
        cached: bool,
    },
    /// A word's bits, picked by a constant, by the pattern of this number.
    Gather {
        pattern: u32,
        produces: u128,
    },
    /// The first result of the graph's [`Fusion`] of this number, which may make an `access`.
    Fused {
        fusion: u32,
        access: Option<AccessId>,
    },
    /// Another result of its operand, which is `Fused`.
    Result(u8),
    Store {
        width: u32,
        access: AccessId,
    },
    /// Ends the block of this number, on a comparison.
    Branch(u32),
    /// The function's call of this number.
    Call(u32),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Narrow {
    Rotl,
    Rotr,
    SwapBytes,
    /// A product whose upper bits are left open, so that a short multiplier can make it.
    Mul,
    /// The product modulo `2^width + 1`, where 0 stands for `2^width`.
    MulMod,
}

/// What a load leaves above its width.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Upper {
    Any,
    Zeros,
    Signs,
}

impl Op {
    /// A load that may move anywhere.
    pub(crate) fn load(width: u32, upper: Upper) -> Self {
        let access = None;
        Self::Load {
            width,
            upper,
            access,
        }
    }

    /// Whether it must happen exactly once, in its block.
    pub(crate) fn is_pinned(self) -> bool {
        matches!(
            self,
            Self::Input(_)
                | Self::Load {
                    access: Some(_),
                    ..
                }
                | Self::Fused {
                    access: Some(_),
                    ..
                }
                | Self::Lookup { .. }
                | Self::Store { .. }
                | Self::Branch(_)
                | Self::Call(_)
        )
    }
}

/// What an operation keeps of its source through every pass.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Mark {
    pub origin: OriginId,
    pub class: Class,
    pub secret: bool,
}

/// What new nodes are given.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Context {
    /// Its secrecy counts only for pinned nodes and loads: the others have their operands'.
    pub mark: Mark,
    pub block: Option<u32>,
    /// How many loops are around `block`.
    pub depth: u8,
}

#[derive(Clone, Debug)]
pub(crate) struct Node {
    pub op: Op,
    operands: [Id; MOST_INPUTS],
    arity: u8,
    /// The bits that are known to be zero.
    pub zeros: u128,
    /// How many bits below the top one are known to equal it.
    pub signs: u8,
    pub mark: Mark,
    /// Where the source has it.
    pub block: Option<u32>,
    /// The depth of the innermost loop in which it can change.
    pub depth: u8,
}

impl Node {
    pub(crate) fn operands(&self) -> &[Id] {
        &self.operands[..self.arity.into()]
    }
}

/// Nodes come after their operands.
pub(crate) struct Graph {
    /// The width of a register.
    pub width: u32,
    pub context: Context,
    nodes: Vec<Node>,
    built: FxHashMap<(Op, [Id; MOST_INPUTS]), Id>,
    forms: FxHashMap<Id, Vec<Form>>,
    pub fusions: Vec<Fusion>,
}

impl std::ops::Index<Id> for Graph {
    type Output = Node;

    fn index(&self, id: Id) -> &Node {
        &self.nodes[id.index()]
    }
}

impl Graph {
    pub(crate) const ZERO: Id = Id(0);
    pub(crate) const BASE: Id = Id(1);

    pub(crate) fn new(width: u32) -> Self {
        Self::within(width, OriginId(0))
    }

    /// `origin` is that of the nodes that every graph starts with.
    pub(crate) fn within(width: u32, origin: OriginId) -> Self {
        let mark = Mark {
            origin,
            class: Class::Move,
            secret: false,
        };
        let context = Context {
            mark,
            block: None,
            depth: 0,
        };
        let mut graph = Self {
            width,
            context,
            nodes: Vec::new(),
            built: FxHashMap::default(),
            forms: FxHashMap::default(),
            fusions: Vec::new(),
        };
        graph.constant(0);
        graph.raw(Op::Base, &[]);
        graph
    }

    /// Says which bits of the data register are zero, before anything is built on it.
    pub(crate) fn align_data(&mut self, zeros: u128) {
        self.nodes[Self::BASE.index()].zeros = zeros;
    }

    pub(crate) fn len(&self) -> usize {
        self.nodes.len()
    }

    pub(crate) fn ids(&self) -> impl DoubleEndedIterator<Item = Id> + use<> {
        (0..self.nodes.len() as u32).map(Id)
    }

    /// A register of ones.
    pub(crate) fn ones(&self) -> u128 {
        mask(self.width)
    }

    pub(crate) fn set_class(&mut self, id: Id, class: Class) {
        self.nodes[id.index()].mark.class = class;
    }

    /// Builds a node exactly as given.
    pub(crate) fn raw(&mut self, op: Op, given: &[Id]) -> Id {
        let mut operands = [Self::ZERO; MOST_INPUTS];
        operands[..given.len()].copy_from_slice(given);
        if let Some(&id) = self.built.get(&(op, operands)) {
            return id;
        }
        let Context {
            mut mark,
            block,
            depth,
        } = self.context;
        mark.secret &= op.is_pinned() || matches!(op, Op::Load { .. } | Op::Fused { .. });
        mark.secret |= given.iter().any(|&id| self[id].mark.secret);
        let depth = if op.is_pinned() {
            depth
        } else {
            given.iter().map(|&id| self[id].depth).max().unwrap_or(0)
        };
        let zeros = self.known_zeros(op, given) & self.ones();
        let id = Id(self.nodes.len() as u32);
        self.nodes.push(Node {
            op,
            operands,
            arity: given.len() as u8,
            zeros,
            signs: self.known_signs(op, given, zeros),
            mark,
            block,
            depth,
        });
        self.built.insert((op, operands), id);
        id
    }

    /// The node that is exactly this, if it was ever built.
    pub(crate) fn find(&self, op: Op, given: &[Id]) -> Option<Id> {
        let mut operands = [Self::ZERO; MOST_INPUTS];
        operands[..given.len()].copy_from_slice(given);
        self.built.get(&(op, operands)).copied()
    }

    pub(crate) fn constant(&mut self, value: u128) -> Id {
        self.raw(Op::Constant(value & self.ones()), &[])
    }

    /// The input of this number, whose bits `zeros` are zero.
    pub(crate) fn input(&mut self, number: u32, zeros: u128) -> Id {
        let id = self.raw(Op::Input(number), &[]);
        self.nodes[id.index()].zeros = zeros & self.ones();
        self.nodes[id.index()].signs = self.known_signs(Op::Input(number), &[], zeros);
        id
    }

    /// An input unlike any other.
    pub(crate) fn fresh_input(&mut self, zeros: u128) -> Id {
        self.input(self.nodes.len() as u32, zeros)
    }

    pub(crate) fn value(&self, id: Id) -> Option<u128> {
        if let Op::Constant(value) = self[id].op {
            Some(value)
        } else {
            None
        }
    }

    /// The bits that may be one, which is also the most that it can be.
    pub(crate) fn possible(&self, id: Id) -> u128 {
        !self[id].zeros & self.ones()
    }

    pub(crate) fn as_binary(&self, id: Id) -> Option<(BinaryOp, Id, Id)> {
        let node = &self[id];
        if let Op::Binary(op) = node.op {
            Some((op, node.operands[0], node.operands[1]))
        } else {
            None
        }
    }

    /// `x` and `c`, if `id` is `x op c` for a constant `c`.
    pub(crate) fn with_constant(&self, id: Id, op: BinaryOp) -> Option<(Id, u128)> {
        let (_, x, constant) = self.as_binary(id).filter(|&(found, ..)| found == op)?;
        Some((x, self.value(constant)?))
    }

    /// Whether it is an or, exclusive or or sum of operands that share no bit, so all three at once.
    pub(crate) fn is_disjoint(&self, id: Id) -> bool {
        matches!(self.as_binary(id), Some((BinaryOp::Or | BinaryOp::Xor | BinaryOp::Add, a, b)) if self.possible(a) & self.possible(b) == 0)
    }

    /// The value of `op` on constants, if it depends on nothing else.
    pub(crate) fn fold(&self, op: Op, values: &[u128]) -> Option<u128> {
        let width = self.width;
        Some(match (op, values) {
            (Op::Constant(value), _) => value,
            (Op::Binary(op), &[a, b]) => op.apply(
                a,
                if op.is_shift() {
                    b % u128::from(width)
                } else {
                    b
                },
                width,
            ),
            (Op::Count(op), &[a]) => op.apply(a, width, width),
            (Op::SignExtend(from), &[a]) => UnaryOp::SignExtend.apply(a & mask(from), from, width),
            (Op::Select, &[condition, a, b]) => [a, b][usize::from(condition == 0)],
            (Op::Narrow { kind, width, .. }, &[a, ref rest @ ..]) => {
                let (a, b) = (a & mask(width), rest.first().map_or(0, |b| b & mask(width)));
                let lift = |x| if x == 0 { mask(width) + 1 } else { x };
                match kind {
                    Narrow::Rotl => BinaryOp::Rotl.apply(a, b, width),
                    Narrow::Rotr => BinaryOp::Rotr.apply(a, b, width),
                    Narrow::SwapBytes => UnaryOp::SwapBytes.apply(a, width, width),
                    Narrow::Mul => BinaryOp::Mul.apply(a, b, width),
                    Narrow::MulMod => (lift(a) * lift(b) % (mask(width) + 2)) & mask(width),
                }
            }
            _ => return None,
        })
    }

    /// The nodes that `root` is computed from, itself included, in order.
    pub(crate) fn cone(&self, root: Id) -> Vec<Id> {
        let (mut pending, mut cone) = (std::collections::BinaryHeap::from([root]), Vec::new());
        while let Some(id) = pending.pop() {
            if cone.last() != Some(&id) {
                pending.extend(self[id].operands());
                cone.push(id);
            }
        }
        cone.reverse();
        cone
    }
}
