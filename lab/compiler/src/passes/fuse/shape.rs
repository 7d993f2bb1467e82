//! What the search needs to know of each node of a function: where it can be used, and what it is a part of.

use cyclesmith_lang::ops::BinaryOp::{Add, And, Mul, MulHigh};

use crate::capabilities::compounds::{Features, chain_of};
use crate::ir::function::{Function, Usage};
use crate::ir::graph::{Graph, Id, Op};

/// How many stores a load may be moved past.
const FARTHEST_LOAD: usize = 32;

pub(super) struct Shape<'a> {
    function: &'a Function,
    /// The first block that has all that a node is computed from, unless some of that is never made.
    earliest: Vec<Option<usize>>,
    /// Whether it adds a displacement for a load or a store.
    pub is_address: Vec<bool>,
    /// Whether its only use is in a longer chain of its own operation.
    pub is_link: Vec<bool>,
    /// About how many cycles into its loop it is ready.
    pub ready: Vec<u32>,
    /// The last node that reads it.
    pub last_use: Vec<Id>,
    pub features: Features,
}

impl<'a> Shape<'a> {
    pub(super) fn new(function: &'a Function, usage: &Usage) -> Self {
        let graph = &function.graph;
        let mut shape = Self {
            function,
            earliest: Vec::with_capacity(graph.len()),
            is_address: vec![false; graph.len()],
            is_link: vec![false; graph.len()],
            ready: Vec::with_capacity(graph.len()),
            last_use: vec![Graph::ZERO; graph.len()],
            features: Features::default(),
        };
        for id in graph.ids() {
            let (node, is_used) = (&graph[id], usage.uses[id.index()] > 0);
            let mut operands = node
                .operands()
                .iter()
                .map(|each| shape.earliest[each.index()]);
            let earliest = match node.op.is_pinned() {
                true => node.block.filter(|_| is_used).map(|block| block as usize),
                false => operands.try_fold(0, |last, from| Some(from?.max(last))),
            };
            shape.earliest.push(earliest);
            for operand in node.operands().iter().filter(|_| is_used) {
                shape.last_use[operand.index()] = id;
            }
            let changing = node
                .operands()
                .iter()
                .filter(|&&each| graph[each].depth == node.depth);
            let delay = match node.op {
                Op::Load { .. } | Op::Lookup { .. } | Op::Binary(Mul | MulHigh) => 3,
                _ => u32::from(!node.operands().is_empty()),
            };
            (shape.ready).push(
                changing
                    .map(|each| shape.ready[each.index()])
                    .max()
                    .unwrap_or(0)
                    + delay,
            );
            for form in graph.forms(id, 1) {
                shape
                    .features
                    .add(Features::of(graph, form.op, form.operands()));
            }
            if let (Op::Load { .. } | Op::Store { .. }, &[address, ..], true) =
                (node.op, node.operands(), is_used)
            {
                shape.is_address[address.index()] = graph.with_constant(address, Add).is_some();
            }
        }
        for id in graph
            .ids()
            .filter(|id| usage.uses[id.index()] > 0 && !shape.is_address[id.index()])
        {
            let is_mask = |id| graph.with_constant(id, And).is_some();
            for &operand in graph[id].operands() {
                let chain =
                    chain_of(graph[operand].op).filter(|_| !is_mask(id) && !is_mask(operand));
                shape.is_link[operand.index()] = usage.uses[operand.index()] == 1
                    && chain.is_some()
                    && chain == chain_of(graph[id].op);
            }
        }
        let end = graph.ids().next_back().unwrap_or(Graph::ZERO);
        for id in function
            .kept(usage)
            .into_iter()
            .filter(|&id| !graph[id].operands().is_empty())
        {
            shape.last_use[id.index()] = end;
        }
        shape
    }

    /// Whether `id` is made before `root`, on every path to it.
    pub(super) fn reaches(&self, id: Id, root: Id) -> bool {
        let (Some(above), Some(mut block)) =
            (self.earliest[id.index()], self.earliest[root.index()])
        else {
            return false;
        };
        while block > above {
            block = self.function.blocks[block].dominator;
        }
        id < root && block == above
    }

    /// Whether a load would read the same if it were done at `root`.
    pub(super) fn can_move(&self, load: Id, root: Id) -> bool {
        let Function {
            graph,
            effects,
            accesses,
            ..
        } = self.function;
        let Op::Load {
            access: Some(access),
            ..
        } = graph[load].op
        else {
            return true;
        };
        let between = &effects
            [effects.partition_point(|&id| id < load)..effects.partition_point(|&id| id < root)];
        let is_harmless = |&id: &Id| matches!(graph[id].op, Op::Store { access: other, .. } if !accesses[other as usize].conflicts(&accesses[access as usize]));
        load <= root
            && self.earliest[load.index()].is_some()
            && graph[load].block == graph[root].block
            && between.len() <= FARTHEST_LOAD
            && between.iter().all(is_harmless)
    }
}
