//! An entry point or a routine as blocks over a graph, and what each node of it is used for.

use std::collections::BTreeSet;
use std::ops::Range;

use rustc_hash::FxHashMap;

use crate::ir::graph::{Context, Graph, Id, Op};

/// The blocks are in the order of the code. Block 0 takes the arguments, then the return address.
pub(crate) struct Function {
    pub graph: Graph,
    pub blocks: Vec<Block>,
    /// Each starts at its header, just after its preheader. Outer loops come before inner ones.
    pub loops: Vec<Loop>,
    /// The stores and calls, which happen whether or not anything uses them.
    pub effects: Vec<Id>,
    pub accesses: Vec<Access>,
    pub calls: Vec<Call>,
}

#[derive(Clone, Debug)]
pub(crate) struct Block {
    pub parameters: Vec<Id>,
    pub exit: Exit,
    pub dominator: usize,
    /// The innermost loop around it.
    pub within: Option<usize>,
}

#[derive(Clone, Debug)]
pub(crate) struct Loop {
    pub blocks: Range<usize>,
}

#[derive(Clone, Debug)]
pub(crate) enum Exit {
    Return,
    Goto(Edge),
    /// Takes the edge if its `Branch` node says so, and else goes on to the next block. Only an
    /// edge back to a loop's header has arguments.
    Branch(Id, Edge),
}

#[derive(Clone, Debug)]
pub(crate) struct Edge {
    pub to: usize,
    pub arguments: Vec<Id>,
}

impl Exit {
    pub(crate) fn edge(&self) -> Option<&Edge> {
        match self {
            Self::Return => None,
            Self::Goto(edge) | Self::Branch(_, edge) => Some(edge),
        }
    }

    pub(crate) fn edge_mut(&mut self) -> Option<&mut Edge> {
        match self {
            Self::Return => None,
            Self::Goto(edge) | Self::Branch(_, edge) => Some(edge),
        }
    }
}

/// The bytes that a load or store touches, as far as is known.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Access {
    pub region: usize,
    /// Accesses with the same `anchor` differ only by their offsets.
    pub anchor: u32,
    pub offset: i64,
    pub bytes: u32,
    pub writes: bool,
}

impl Access {
    /// Whether the two must keep their order.
    pub(crate) fn conflicts(&self, other: &Self) -> bool {
        let overlap = self.offset < other.offset + i64::from(other.bytes)
            && other.offset < self.offset + i64::from(self.bytes);
        (self.writes || other.writes)
            && self.region == other.region
            && (self.anchor != other.anchor || overlap)
    }
}

/// A jump between routines that carries values. It ends its block.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Transfer {
    /// To the program's routine of this number, and back to the next block.
    Call(usize),
    /// Its arguments are a routine's results, and then its return address.
    Return,
}

#[derive(Clone, Copy, Debug)]
pub(crate) enum Callee {
    /// An instruction called by name.
    Instruction(usize),
    Transfer(Transfer),
}

#[derive(Clone, Debug)]
pub(crate) struct Call {
    pub callee: Callee,
    /// For an instruction, one for each operand that is not `out`.
    pub arguments: Vec<Id>,
    /// The bits of each argument that the callee reads.
    pub needs: Vec<u128>,
    pub results: Vec<Id>,
    /// Whether it is a vector load or store whose addresses may depend on a secret.
    pub secret_address: bool,
}

/// For each node, how often it is used and which of its bits matter.
pub(crate) struct Usage {
    pub uses: Vec<u32>,
    pub demand: Vec<u128>,
}

/// Takes the old graph, a node of it, the new graph, and what the nodes before it became.
type Replace<'a> = dyn FnMut(&Graph, Id, &mut Graph, &[Id]) -> Option<Id> + 'a;

impl Function {
    /// The nodes that are needed whatever else is.
    pub(crate) fn roots(&self) -> impl Iterator<Item = Id> {
        self.needs().map(|(root, _)| root)
    }

    /// Each root, with the bits that are needed of it.
    pub(crate) fn needs(&self) -> impl Iterator<Item = (Id, u128)> {
        let branches = self.blocks.iter().filter_map(|block| {
            if let Exit::Branch(node, _) = block.exit {
                Some(node)
            } else {
                None
            }
        });
        let arguments = (self.calls.iter()).flat_map(|call| call.arguments.iter().zip(&call.needs));
        let results = self.calls.iter().flat_map(|call| &call.results);
        let whole = self
            .effects
            .iter()
            .chain(results)
            .chain(&self.blocks[0].parameters)
            .copied()
            .chain(branches);
        let whole = whole.map(|id| (id, self.graph.ones()));
        whole.chain(arguments.map(|(&id, &bits)| (id, bits)))
    }

    /// The nodes that are needed by something other than a node.
    pub(crate) fn kept(&self, usage: &Usage) -> Vec<Id> {
        let passed = (self.sources().into_iter())
            .filter(|(parameter, _)| usage.uses[parameter.index()] > 0)
            .flat_map(|(parameter, sources)| sources.into_iter().chain([parameter]));
        self.roots().chain(passed).collect()
    }

    /// What each edge passes for each block parameter.
    pub(crate) fn sources(&self) -> FxHashMap<Id, Vec<Id>> {
        let mut sources = FxHashMap::<Id, Vec<Id>>::default();
        for edge in self.blocks.iter().filter_map(|block| block.exit.edge()) {
            for (&parameter, &argument) in
                self.blocks[edge.to].parameters.iter().zip(&edge.arguments)
            {
                sources.entry(parameter).or_default().push(argument);
            }
        }
        sources
    }

    pub(crate) fn usage(&self) -> Usage {
        let graph = &self.graph;
        let sources = self.sources();
        let mut usage = Usage {
            uses: vec![0; graph.len()],
            demand: vec![0; graph.len()],
        };
        let mut visited = vec![false; graph.len()];
        let mut pending = BTreeSet::new();
        for (root, bits) in self.needs() {
            usage.uses[root.index()] += 1;
            usage.demand[root.index()] |= bits;
            pending.insert(root);
        }
        while let Some(id) = pending.pop_last() {
            let first_visit = !std::mem::replace(&mut visited[id.index()], true);
            let demand = usage.demand[id.index()];
            let operands = graph[id]
                .operands()
                .iter()
                .zip(graph.operand_demands(id, demand));
            let passed = sources
                .get(&id)
                .into_iter()
                .flatten()
                .map(|source| (source, demand));
            for (&used, bits) in operands.chain(passed) {
                usage.uses[used.index()] += u32::from(first_visit);
                if !visited[used.index()] || bits & !usage.demand[used.index()] != 0 {
                    usage.demand[used.index()] |= bits;
                    pending.insert(used);
                }
            }
        }
        usage
    }

    /// Drops the block parameters that `keep` refuses, and what is passed for them.
    pub(crate) fn retain_parameters(&mut self, keep: impl Fn(Id) -> bool) {
        let kept: Vec<Vec<bool>> = self
            .blocks
            .iter()
            .map(|block| block.parameters.iter().map(|&id| keep(id)).collect())
            .collect();
        for (index, block) in self.blocks.iter_mut().enumerate() {
            if index > 0 {
                block.parameters.retain(|&id| keep(id));
            }
            if let Some(edge) = block.exit.edge_mut() {
                let mut kept = kept[edge.to].iter();
                edge.arguments.retain(|_| kept.next() == Some(&true));
            }
        }
    }

    /// Builds the graph afresh from the nodes in use, less the masks that no use needs. `replace` is
    /// offered each node in order.
    pub(crate) fn rebuild(&mut self, usage: &Usage, replace: &mut Replace<'_>) {
        self.retain_parameters(|id| usage.uses[id.index()] > 0);
        let mut empty = Graph::within(self.graph.width, self.graph[Graph::ZERO].mark.origin);
        empty.align_data(self.graph[Graph::BASE].zeros);
        let old = std::mem::replace(&mut self.graph, empty);
        self.graph.fusions.clone_from(&old.fusions);
        let mut became = vec![Graph::ZERO; old.len()];
        for id in old.ids().filter(|id| usage.uses[id.index()] > 0) {
            let (node, new) = (&old[id], &mut self.graph);
            new.context = Context {
                mark: node.mark,
                block: node.block,
                depth: node.depth,
            };
            let demand = usage.demand[id.index()];
            let operands = |became: &[Id]| {
                node.operands()
                    .iter()
                    .map(|operand| became[operand.index()])
                    .collect::<Vec<_>>()
            };
            let built = replace(&old, id, new, &became).unwrap_or_else(|| match node.op {
                // Bits that nothing needs may change, so what was known of them is forgotten.
                Op::Input(number) => new.input(number, node.zeros & demand),
                op if op.is_pinned() && !matches!(op, Op::Branch(_)) => {
                    new.raw(op, &operands(&became))
                }
                op => new.build(op, &operands(&became)),
            });
            became[id.index()] = if node.op.is_pinned() {
                built
            } else {
                new.strip(built, demand)
            };
        }
        let calls = self
            .calls
            .iter_mut()
            .flat_map(|call| call.arguments.iter_mut().chain(&mut call.results));
        self.effects
            .iter_mut()
            .chain(calls)
            .for_each(|id| *id = became[id.index()]);
        for block in &mut self.blocks {
            if let Exit::Branch(node, _) = &mut block.exit {
                *node = became[node.index()];
            }
            let arguments = block
                .exit
                .edge_mut()
                .into_iter()
                .flat_map(|edge| &mut edge.arguments);
            block
                .parameters
                .iter_mut()
                .chain(arguments)
                .for_each(|id| *id = became[id.index()]);
        }
    }
}
