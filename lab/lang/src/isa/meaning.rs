//! What an instruction does, as a graph with no loops, calls or branches.

use std::collections::BTreeMap;
use std::sync::Arc;

use crate::ops::{BinaryOp, Compute, NodeId, UnaryOp, mask};

/// Every node is evaluated, in order, on the state before the instruction; then the effects happen,
/// in order. Nodes come after their operands, and every node feeds some effect.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Meaning {
    pub nodes: Vec<Node>,
    pub effects: Vec<Effect>,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Node {
    pub op: Op,
    /// The width of its value, from 1 to 128.
    pub width: u32,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Op {
    Compute(Compute),
    /// A register operand's contents, or an immediate's field.
    Operand(usize),
    /// The address of this instruction's bundle, which on a scalar machine is its own.
    Pc,
    /// 1, 2, 4, 8 or 16 bytes of memory.
    Load {
        address: NodeId,
    },
    /// A load through the table cache numbered `table`, which need not see a store until
    /// [`Effect::TableSync`] names it.
    TableLoad {
        address: NodeId,
        table: NodeId,
    },
    /// A word of `states[state]`. An index past the end is a fault.
    State {
        state: usize,
        index: NodeId,
    },
    /// An entry of a constant table. An index past the end gives zero.
    Lookup {
        table: Arc<[u128]>,
        index: NodeId,
    },
    /// A value that the simulator supplies by name: floating point, a counter.
    Builtin {
        name: String,
        arguments: Vec<NodeId>,
    },
}

/// A change to the machine. One with a `condition` happens only if that one-bit node is 1.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Effect {
    /// Each `out` and `inout` operand has exactly one, of the register's full width.
    Write { operand: usize, value: NodeId },
    Store {
        condition: Option<NodeId>,
        address: NodeId,
        value: NodeId,
    },
    WriteState {
        condition: Option<NodeId>,
        state: usize,
        index: NodeId,
        value: NodeId,
    },
    Jump {
        condition: Option<NodeId>,
        target: NodeId,
    },
    /// Makes earlier stores visible to loads through the table cache numbered `table`.
    TableSync { table: NodeId },
    /// An action that the simulator supplies by name: a system call, a trap.
    System {
        condition: Option<NodeId>,
        name: String,
        arguments: Vec<NodeId>,
    },
}

impl Op {
    pub fn operands(&self) -> Vec<NodeId> {
        let mut operands = Vec::new();
        self.for_each_operand(|id| operands.push(id));
        operands
    }

    #[inline]
    pub fn for_each_operand(&self, mut visit: impl FnMut(NodeId)) {
        match self {
            Self::Compute(compute) => compute.operands().for_each(visit),
            Self::Operand(_) | Self::Pc => {}
            other => other.clone().operands_mut(|id| visit(*id)),
        }
    }

    fn operands_mut(&mut self, mut visit: impl FnMut(&mut NodeId)) {
        match self {
            Self::Compute(compute) => {
                *compute = compute.map(|mut id| {
                    visit(&mut id);
                    id
                });
            }
            Self::Operand(_) | Self::Pc => {}
            Self::Load { address: id }
            | Self::State { index: id, .. }
            | Self::Lookup { index: id, .. } => visit(id),
            Self::TableLoad { address, table } => [address, table].into_iter().for_each(visit),
            Self::Builtin { arguments, .. } => arguments.iter_mut().for_each(visit),
        }
    }
}

impl Effect {
    pub fn operands(&self) -> Vec<NodeId> {
        let mut operands = Vec::new();
        self.clone().operands_mut(|id| operands.push(*id));
        operands
    }

    fn operands_mut(&mut self, visit: impl FnMut(&mut NodeId)) {
        match self {
            Self::Write { value: id, .. } | Self::TableSync { table: id } => {
                [id].into_iter().for_each(visit)
            }
            Self::Store {
                condition,
                address: place,
                value,
            }
            | Self::WriteState {
                condition,
                index: place,
                value,
                ..
            } => {
                condition.iter_mut().chain([place, value]).for_each(visit);
            }
            Self::Jump { condition, target } => {
                condition.iter_mut().chain([target]).for_each(visit)
            }
            Self::System {
                condition,
                arguments,
                ..
            } => condition.iter_mut().chain(arguments).for_each(visit),
        }
    }
}

impl Meaning {
    /// Its operations on two values, but for masks.
    pub(crate) fn operations(&self) -> impl Iterator<Item = BinaryOp> {
        let is_constant =
            |id: NodeId| matches!(self.nodes[id.index()].op, Op::Compute(Compute::Constant(_)));
        self.nodes.iter().filter_map(move |node| match node.op {
            Op::Compute(Compute::Binary(BinaryOp::And, a, b))
                if is_constant(a) || is_constant(b) =>
            {
                None
            }
            Op::Compute(Compute::Binary(op, ..)) => Some(op),
            _ => None,
        })
    }

    /// Whether it computes on its operands alone, with `x & ~operand` at any width.
    pub(crate) fn has_and_not(&self) -> bool {
        let unconverted = |mut id: NodeId| loop {
            match &self.nodes[id.index()].op {
                Op::Compute(Compute::Unary(UnaryOp::Resize, inner)) => id = *inner,
                op => return op,
            }
        };
        let is_inverse = |id| match unconverted(id) {
            Op::Compute(Compute::Unary(UnaryOp::Not, inner)) => {
                matches!(unconverted(*inner), Op::Operand(_))
            }
            _ => false,
        };
        let is_pure = self
            .nodes
            .iter()
            .all(|node| matches!(node.op, Op::Compute(_) | Op::Operand(_)));
        is_pure && self.nodes.iter().any(|node| {
            matches!(node.op, Op::Compute(Compute::Binary(BinaryOp::And, a, b)) if is_inverse(a) || is_inverse(b))
        })
    }

    /// Without the nodes that feed no effect.
    pub(crate) fn pruned(mut self) -> Self {
        let mut used = vec![false; self.nodes.len()];
        for effect in &mut self.effects {
            effect.operands_mut(|id| used[id.index()] = true);
        }
        for (index, node) in self.nodes.iter_mut().enumerate().rev() {
            if used[index] {
                node.op.operands_mut(|id| used[id.index()] = true);
            }
        }
        let mut renumbered = Vec::with_capacity(used.len());
        let mut nodes = Vec::new();
        for (mut node, used) in self.nodes.into_iter().zip(used) {
            renumbered.push(NodeId(nodes.len() as u32));
            if used {
                node.op.operands_mut(|id| *id = renumbered[id.index()]);
                nodes.push(node);
            }
        }
        for effect in &mut self.effects {
            effect.operands_mut(|id| *id = renumbered[id.index()]);
        }
        Self {
            nodes,
            effects: self.effects,
        }
    }

    /// With other nodes in place of some. `replace` is offered each node in order, what those before
    /// it became, and the new nodes to add to.
    #[must_use]
    pub fn rebuilt(
        &self,
        mut replace: impl FnMut(&Node, &[NodeId], &mut Vec<Node>) -> Option<NodeId>,
    ) -> Self {
        let (mut nodes, mut became) = (Vec::new(), Vec::<NodeId>::new());
        for node in &self.nodes {
            let id = replace(node, &became, &mut nodes).unwrap_or_else(|| {
                let mut node = node.clone();
                node.op.operands_mut(|id| *id = became[id.index()]);
                nodes.push(node);
                NodeId(nodes.len() as u32 - 1)
            });
            became.push(id);
        }
        let mut effects = self.effects.clone();
        for effect in &mut effects {
            effect.operands_mut(|id| *id = became[id.index()]);
        }
        Self { nodes, effects }.pruned()
    }

    pub fn node(&self, id: NodeId) -> &Node {
        &self.nodes[id.index()]
    }

    /// The value of a node that is a constant.
    pub fn constant(&self, id: NodeId) -> Option<u128> {
        match self.node(id).op {
            Op::Compute(Compute::Constant(value)) => Some(value),
            _ => None,
        }
    }

    /// The operands that a node depends on.
    pub fn operands_behind(&self, root: NodeId) -> Vec<usize> {
        let mut needed = vec![false; root.index() + 1];
        needed[root.index()] = true;
        let mut operands = Vec::new();
        for (index, node) in self.nodes[..=root.index()].iter().enumerate().rev() {
            match node.op {
                _ if !needed[index] => {}
                Op::Operand(operand) => operands.push(operand),
                _ => (node.op.operands().iter()).for_each(|input| needed[input.index()] = true),
            }
        }
        operands
    }

    /// A node as a factor for each operand and a constant, if it is such a sum.
    pub fn linear(&self, id: NodeId) -> Option<(BTreeMap<usize, u128>, u128)> {
        let all = mask(self.node(id).width);
        let scaled = |id, factor: u128| {
            let (mut terms, constant) = self.linear(id)?;
            (terms.values_mut()).for_each(|term| *term = term.wrapping_mul(factor) & all);
            Some((terms, constant.wrapping_mul(factor) & all))
        };
        match self.node(id).op {
            Op::Operand(operand) => Some(([(operand, 1)].into(), 0)),
            Op::Compute(Compute::Constant(value)) => Some((BTreeMap::new(), value)),
            Op::Compute(Compute::Binary(BinaryOp::Add, a, b)) => {
                let ((mut terms, first), (more, second)) = (self.linear(a)?, self.linear(b)?);
                for (operand, factor) in more {
                    let term = terms.entry(operand).or_default();
                    *term = term.wrapping_add(factor) & all;
                }
                Some((terms, first.wrapping_add(second) & all))
            }
            Op::Compute(Compute::Binary(BinaryOp::Mul, a, b)) => match self.constant(a) {
                Some(factor) => scaled(b, factor),
                None => scaled(a, self.constant(b)?),
            },
            Op::Compute(Compute::Binary(BinaryOp::Shl, a, b)) => {
                scaled(a, 1u128.checked_shl(self.constant(b)?.try_into().ok()?)?)
            }
            _ => None,
        }
    }

    pub fn loads_from_table(&self) -> bool {
        (self.nodes.iter()).any(|node| matches!(node.op, Op::TableLoad { .. }))
    }

    pub fn loads(&self) -> bool {
        (self.nodes.iter()).any(|node| matches!(node.op, Op::Load { .. } | Op::TableLoad { .. }))
    }

    pub fn reads_state(&self) -> bool {
        (self.nodes.iter()).any(|node| matches!(node.op, Op::State { .. }))
    }

    pub fn stores(&self) -> bool {
        (self.effects.iter()).any(|effect| matches!(effect, Effect::Store { .. }))
    }

    pub fn reaches_memory(&self) -> bool {
        self.loads() || self.stores()
    }

    pub fn writes_register(&self) -> bool {
        (self.effects.iter()).any(|effect| matches!(effect, Effect::Write { .. }))
    }

    /// The value of every node. `read` supplies those that come from the machine (operands, the
    /// program counter, memory, state, built-ins), given the values of the nodes before.
    ///
    /// # Errors
    /// The first that `read` returns.
    pub fn evaluate<E>(
        &self,
        mut read: impl FnMut(&Node, &[u128]) -> Result<u128, E>,
    ) -> Result<Vec<u128>, E> {
        let mut values: Vec<u128> = Vec::with_capacity(self.nodes.len());
        for node in &self.nodes {
            let value = match &node.op {
                Op::Compute(compute) => {
                    compute.evaluate(node.width, |id| (values[id.index()], self.node(id).width))
                }
                Op::Lookup { table, index } => {
                    let index = usize::try_from(values[index.index()]).unwrap_or(usize::MAX);
                    table.get(index).copied().unwrap_or(0)
                }
                _ => read(node, &values)? & mask(node.width),
            };
            values.push(value);
        }
        Ok(values)
    }
}
