//! One instruction's logic, as a graph in which no value is computed twice.

use std::collections::HashMap;
use std::sync::Arc;

use cyclesmith_lang::ops::{BinaryOp, UnaryOp, bit_length, mask};

/// What a node does. Unlike a meaning's, it may be wider than 128 bits.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(super) enum Kind {
    Constant(u128),
    /// A register operand, by its port.
    Source(usize),
    /// The instruction's own bits.
    Word,
    /// The input's bits from this one up, with zeros above them.
    Slice(u32),
    /// The first input is the most significant.
    Concat,
    Unary(UnaryOp),
    Binary(BinaryOp),
    Select,
    Lookup(Arc<[u128]>),
    /// Of two inputs that may be narrower than the product.
    Multiply,
    /// The first input shifted and masked by each bit of the second, side by side in rows of this width.
    Rows {
        row: u32,
        carries: bool,
    },
    /// Two rows for every three, with the same sum.
    Compress {
        row: u32,
        first: bool,
    },
    /// The XOR of the input's halves.
    Fold,
    /// A word of a state, by its index.
    State(usize),
    /// Its input, a stage later.
    Register,
    /// A register result, by its port.
    Result(usize),
    /// An instruction's `turn`th write to a state: a condition, an index and a value.
    WriteState {
        state: usize,
        turn: usize,
    },
}

impl Kind {
    pub(super) fn is_effect(&self) -> bool {
        matches!(self, Kind::Result(_) | Kind::WriteState { .. })
    }

    pub(super) fn commutes(&self) -> bool {
        use BinaryOp::{Add, And, Eq, Ne, Or, Xor};
        matches!(self, Kind::Binary(Add | And | Or | Xor | Eq | Ne))
    }
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(super) struct Node {
    pub(super) kind: Kind,
    pub(super) inputs: Vec<usize>,
    pub(super) width: u32,
}

#[derive(Default)]
pub(super) struct Graph {
    /// Each comes after its inputs.
    pub(super) nodes: Vec<Node>,
    /// For each node, how many of its low bits may be ones.
    significant: Vec<u32>,
    known: HashMap<Node, usize>,
}

impl Graph {
    pub(super) fn add(&mut self, kind: Kind, inputs: &[usize], width: u32) -> usize {
        let node = Node {
            kind,
            inputs: inputs.into(),
            width,
        };
        if let Some(&known) = self.known.get(&node) {
            return known;
        }
        self.significant.push(self.bound(&node).clamp(1, width));
        self.known.insert(node.clone(), self.nodes.len());
        self.nodes.push(node);
        self.nodes.len() - 1
    }

    fn bound(&self, node: &Node) -> u32 {
        use BinaryOp::{Add, And, Or, Shl, Shr, Xor};
        let bits = |input: usize| self.significant[node.inputs[input]];
        let amount = || Some(self.value(node.inputs[1])?.min(node.width.into()) as u32);
        match &node.kind {
            Kind::Constant(value) => bit_length(*value),
            Kind::Slice(low) => bits(0).saturating_sub(*low),
            Kind::Binary(And) => bits(0).min(bits(1)),
            Kind::Binary(Or | Xor) => bits(0).max(bits(1)),
            Kind::Binary(Add) => bits(0).max(bits(1)) + 1,
            Kind::Binary(Shl) => amount().map_or(node.width, |amount| bits(0) + amount),
            Kind::Binary(Shr) => bits(0).saturating_sub(amount().unwrap_or(0)),
            Kind::Multiply => bits(0) + bits(1),
            Kind::Select => bits(1).max(bits(2)),
            Kind::Lookup(table) => bit_length(table.iter().fold(0, |all, entry| all | entry)),
            Kind::Register => bits(0),
            _ => node.width,
        }
    }

    pub(super) fn width(&self, id: usize) -> u32 {
        self.nodes[id].width
    }

    pub(super) fn significant(&self, id: usize) -> u32 {
        self.significant[id]
    }

    /// That of a constant.
    pub(super) fn value(&self, id: usize) -> Option<u128> {
        match self.nodes[id].kind {
            Kind::Constant(value) => Some(value),
            _ => None,
        }
    }

    pub(super) fn constant(&mut self, value: u128, width: u32) -> usize {
        self.add(Kind::Constant(value & mask(width)), &[], width)
    }

    pub(super) fn slice(&mut self, id: usize, low: u32, width: u32) -> usize {
        let node = &self.nodes[id];
        match node.kind {
            _ if low == 0 && width == node.width => id,
            _ if low >= self.significant[id] => self.constant(0, width),
            Kind::Constant(value) => self.constant(value >> low, width),
            // The inner slice drops nothing that this one keeps.
            Kind::Slice(inner)
                if low + width <= node.width
                    || self.significant[node.inputs[0]] <= inner + node.width =>
            {
                self.slice(node.inputs[0], inner + low, width)
            }
            _ => self.add(Kind::Slice(low), &[id], width),
        }
    }

    pub(super) fn resize(&mut self, id: usize, width: u32) -> usize {
        self.slice(id, 0, width)
    }

    /// Without the high bits that are always zero.
    pub(super) fn narrowed(&mut self, id: usize) -> usize {
        self.resize(id, self.significant[id])
    }

    pub(super) fn concat(&mut self, parts: &[usize]) -> usize {
        match parts {
            [only] => *only,
            _ => {
                let width = parts.iter().map(|&part| self.width(part)).sum();
                self.add(Kind::Concat, parts, width)
            }
        }
    }

    pub(super) fn binary(&mut self, op: BinaryOp, a: usize, b: usize) -> usize {
        let width = if op.is_comparison() { 1 } else { self.width(a) };
        self.add(Kind::Binary(op), &[a, b], width)
    }

    pub(super) fn select(&mut self, condition: usize, then: usize, otherwise: usize) -> usize {
        let inputs = [condition, then, otherwise];
        self.add(Kind::Select, &inputs, self.width(then))
    }

    /// Without the nodes that feed no effect.
    pub(super) fn pruned(self) -> Graph {
        let mut used = Vec::from_iter(self.nodes.iter().map(|node| node.kind.is_effect()));
        for (id, node) in self.nodes.iter().enumerate().rev() {
            if used[id] {
                node.inputs.iter().for_each(|&input| used[input] = true);
            }
        }
        let (mut kept, mut places) = (Graph::default(), vec![0; used.len()]);
        for (id, node) in self.nodes.into_iter().enumerate() {
            if used[id] {
                let inputs = Vec::from_iter(node.inputs.iter().map(|&input| places[input]));
                places[id] = kept.add(node.kind, &inputs, node.width);
            }
        }
        kept
    }
}
