//! A stretch of a kernel that uses the vector unit: its straight spans, and how each value varies.

use cyclesmith_lang::kernel::{
    Access, LoopVariable, Merge, Node, Op, OriginId, Region, RegionKind, Statement,
};
use cyclesmith_lang::ops::{BinaryOp, Compute, NodeId, UnaryOp, mask};
use rustc_hash::{FxHashMap, FxHashSet};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Kind {
    /// The same in every lane.
    Scalar,
    /// This much more in each lane than in the one before. Scalar code computes the first lane's.
    Stepping(u128),
    Vector,
}

/// A list of these starts and ends with a span, and has one between any two others.
pub(super) enum Part {
    Span(usize),
    If {
        condition: NodeId,
        sides: [Vec<Part>; 2],
        merges: Vec<Merge>,
        origin: OriginId,
    },
    Loop {
        variables: Vec<LoopVariable>,
        body: Vec<Part>,
        repeat: NodeId,
        in_lanes: bool,
        origin: OriginId,
    },
}

/// Statements with no branch among them. Spans are numbered in the order of the code.
#[derive(Default)]
pub(super) struct Span {
    pub statements: Vec<Statement>,
    pub dominator: usize,
    pub successors: Vec<usize>,
    /// How many loops are around it.
    pub depth: u32,
}

/// A loop's variable or a branch's merge.
#[derive(Clone, Copy)]
pub(super) struct Join {
    /// The span at whose start it is set.
    pub span: usize,
    /// Each value that it may take, and the span that ends by passing it.
    pub inputs: [(NodeId, usize); 2],
}

/// The entry point or routine that a nest is part of.
#[derive(Clone, Copy)]
pub(super) struct Surroundings<'a> {
    pub nodes: &'a [Node],
    pub regions: &'a [Region],
    /// For each region, the one that stands for all that it may overlap.
    pub aliases: &'a [usize],
}

pub(super) struct Nest<'a> {
    pub around: Surroundings<'a>,
    pub parts: Vec<Part>,
    pub spans: Vec<Span>,
    pub joins: FxHashMap<NodeId, Join>,
    /// The counter of its `lanes for`, if it is one.
    pub counter: Option<LoopVariable>,
    /// The counter of the lane that the scalar units take, if they take one.
    pub scalar_lane: Option<NodeId>,
    /// The regions that it stores to, by their aliases.
    pub stored: FxHashSet<usize>,
    kinds: FxHashMap<NodeId, Kind>,
    homes: FxHashMap<NodeId, usize>,
}

/// The values that a statement uses itself, without those of the statements within it.
pub(super) fn operands(nodes: &[Node], statement: &Statement) -> Vec<NodeId> {
    match statement {
        Statement::Define(id) => match nodes[id.index()].op {
            Op::Compute(compute) => compute.operands().collect(),
            Op::Load(access) | Op::Address { access, .. } => Vec::from_iter(access.index),
            Op::Length(_) | Op::Variable => Vec::new(),
        },
        Statement::Store { access, value, .. } => {
            access.index.into_iter().chain([*value]).collect()
        }
        Statement::If {
            condition, merges, ..
        } => {
            let passed = merges
                .iter()
                .flat_map(|merge| [merge.then, merge.otherwise]);
            passed.chain([*condition]).collect()
        }
        Statement::Loop {
            variables, repeat, ..
        } => {
            let passed = variables.iter().flat_map(|each| [each.initial, each.next]);
            passed.chain([*repeat]).collect()
        }
        Statement::Instruction { arguments, .. } | Statement::Elementwise { arguments, .. } => {
            arguments.clone()
        }
        Statement::Call(call) => {
            let indices = call.references.iter().filter_map(|access| access.index);
            indices.chain(call.arguments.iter().copied()).collect()
        }
        Statement::Check { .. } | Statement::Unset(_) => Vec::new(),
    }
}

/// The values that a statement of a span sets.
pub(super) fn results(statement: &Statement) -> &[NodeId] {
    match statement {
        Statement::Define(id) => std::slice::from_ref(id),
        Statement::Instruction { results, .. } | Statement::Elementwise { results, .. } => results,
        _ => &[],
    }
}

impl<'a> Nest<'a> {
    pub(super) fn new(
        around: Surroundings<'a>,
        statements: &[Statement],
        scalar_lane: Option<NodeId>,
    ) -> Self {
        let mut nest = Nest {
            around,
            parts: Vec::new(),
            spans: Vec::new(),
            joins: FxHashMap::default(),
            counter: None,
            scalar_lane,
            stored: FxHashSet::default(),
            kinds: FxHashMap::default(),
            homes: FxHashMap::default(),
        };
        nest.parts = nest.split(statements, 0, 0);
        while nest.classify() {}
        nest.hoist();
        nest
    }

    pub(super) fn node(&self, id: NodeId) -> &'a Node {
        &self.around.nodes[id.index()]
    }

    pub(super) fn constant(&self, id: NodeId) -> Option<u128> {
        match self.node(id).op {
            Op::Compute(Compute::Constant(value)) => Some(value),
            _ => None,
        }
    }

    pub(super) fn kind(&self, id: NodeId) -> Kind {
        self.kinds.get(&id).copied().unwrap_or(Kind::Scalar)
    }

    /// The span that sets it, unless it is set before the nest.
    pub(super) fn home(&self, id: NodeId) -> Option<usize> {
        self.homes.get(&id).copied()
    }

    /// Each statement, with its span, in the order of the code.
    pub(super) fn statements(&self) -> impl DoubleEndedIterator<Item = (usize, &Statement)> {
        let spans = self.spans.iter().enumerate();
        spans.flat_map(|(span, each)| {
            each.statements
                .iter()
                .map(move |statement| (span, statement))
        })
    }

    /// What a statement loads or stores: the place, the value, and whether it writes.
    pub(super) fn access(&self, statement: &Statement) -> Option<(Access, NodeId, bool)> {
        match *statement {
            Statement::Store { access, value, .. } => Some((access, value, true)),
            Statement::Define(id) => match self.node(id).op {
                Op::Load(access) => Some((access, id, false)),
                _ => None,
            },
            _ => None,
        }
    }

    /// A loop's variable that never changes is its initial value.
    pub(super) fn resolve(&self, id: NodeId) -> NodeId {
        match self.joins.get(&id).map(|join| join.inputs) {
            Some([(initial, _), (next, _)]) if next == id => self.resolve(initial),
            _ => id,
        }
    }

    pub(super) fn common_dominator(&self, mut a: usize, mut b: usize) -> usize {
        while a != b {
            (a, b) = (a.min(b), self.spans[a.max(b)].dominator);
        }
        a
    }

    pub(super) fn dominates(&self, span: usize, other: usize) -> bool {
        self.common_dominator(span, other) == span
    }

    fn last_span(&self) -> usize {
        self.spans.len() - 1
    }

    fn open_span(&mut self, dominator: usize, depth: u32) -> Part {
        self.spans.push(Span {
            dominator,
            depth,
            ..Span::default()
        });
        Part::Span(self.last_span())
    }

    fn add_join(&mut self, node: NodeId, span: usize, inputs: [(NodeId, usize); 2]) {
        self.joins.insert(node, Join { span, inputs });
        self.homes.insert(node, span);
    }

    fn split(&mut self, statements: &[Statement], dominator: usize, depth: u32) -> Vec<Part> {
        let mut parts = vec![self.open_span(dominator, depth)];
        for statement in statements {
            let before = self.last_span();
            match *statement {
                Statement::If {
                    condition,
                    ref then,
                    ref otherwise,
                    ref merges,
                    origin,
                } => {
                    let (then, middle) = (self.split(then, before, depth), self.last_span());
                    let (otherwise, end) = (self.split(otherwise, before, depth), self.last_span());
                    self.spans[before].successors = vec![before + 1, middle + 1];
                    for side in [middle, end] {
                        self.spans[side].successors = vec![end + 1];
                    }
                    for merge in merges {
                        self.add_join(
                            merge.node,
                            end + 1,
                            [(merge.then, middle), (merge.otherwise, end)],
                        );
                    }
                    let (sides, merges) = ([then, otherwise], merges.clone());
                    parts.extend([
                        Part::If {
                            condition,
                            sides,
                            merges,
                            origin,
                        },
                        self.open_span(before, depth),
                    ]);
                }
                Statement::Loop {
                    ref variables,
                    ref body,
                    repeat,
                    in_lanes,
                    origin,
                } => {
                    let (body, end) = (self.split(body, before, depth + 1), self.last_span());
                    self.spans[before].successors = vec![before + 1];
                    self.spans[end].successors = vec![before + 1, end + 1];
                    for &each in variables {
                        if in_lanes {
                            self.counter = Some(each);
                            self.homes.insert(each.node, before + 1);
                        } else {
                            self.add_join(
                                each.node,
                                before + 1,
                                [(each.initial, before), (each.next, end)],
                            );
                        }
                    }
                    let variables = variables.clone();
                    parts.extend([
                        Part::Loop {
                            variables,
                            body,
                            repeat,
                            in_lanes,
                            origin,
                        },
                        self.open_span(end, depth),
                    ]);
                }
                Statement::Check { .. } => {}
                _ => {
                    if let Statement::Store { access, .. } = statement {
                        self.stored.insert(self.around.aliases[access.region]);
                    }
                    self.homes
                        .extend(results(statement).iter().map(|&id| (id, before)));
                    self.spans[before].statements.push(statement.clone());
                }
            }
        }
        parts
    }

    /// What the counter of a `lanes for` gains in each pass.
    pub(super) fn counter_step(&self, counter: LoopVariable) -> u128 {
        let step = match self.node(counter.next).op {
            Op::Compute(next) => next.operands().find_map(|id| self.constant(id)),
            _ => None,
        };
        step.expect("a counter gains a constant")
    }

    /// The limit of its counter, if it is a `lanes for`.
    pub(super) fn limit(&self) -> Option<NodeId> {
        match self.parts.get(1)? {
            Part::Loop {
                repeat,
                in_lanes: true,
                ..
            } => match self.node(*repeat).op {
                Op::Compute(Compute::Binary(BinaryOp::Lt, _, limit)) => Some(limit),
                _ => unreachable!("lanes count while they are under a limit"),
            },
            _ => None,
        }
    }

    /// The lanes that it has in all, unless that depends on the input.
    pub(super) fn known_passes(&self) -> Option<u32> {
        let Some(counter) = self.counter else {
            return Some(1);
        };
        let distance = self.constant(self.limit()?)? - self.constant(counter.initial)?;
        u32::try_from(distance.div_ceil(self.counter_step(counter))).ok()
    }

    pub(super) fn region_bytes(&self, region: usize) -> Option<u128> {
        let region = &self.around.regions[region];
        let length = match &region.kind {
            RegionKind::Constant(words) | RegionKind::State(words) => words.len(),
            RegionKind::Buffer(length) => *length,
            RegionKind::Parameter => return None,
        };
        Some(length as u128 * u128::from(region.width / 8))
    }

    /// Says whether any kind changed.
    fn classify(&mut self) -> bool {
        let mut defined = Vec::from_iter(self.homes.keys().copied());
        defined.sort_unstable();
        let mut changed = false;
        let lane_results = self
            .statements()
            .filter(|(_, each)| matches!(each, Statement::Elementwise { .. }));
        let lane_results =
            FxHashSet::from_iter(lane_results.flat_map(|(_, each)| results(each)).copied());
        for id in defined {
            let varies = |id: NodeId| self.kind(id) != Kind::Scalar;
            let kind = match (self.node(id).op, self.joins.get(&id), self.counter) {
                _ if self.scalar_lane == Some(id) => Kind::Scalar,
                (.., Some(counter)) if counter.node == id => {
                    Kind::Stepping(self.counter_step(counter))
                }
                (_, Some(_), _) if self.resolve(id) != id => self.kind(self.resolve(id)),
                (_, Some(join), _) if join.inputs.iter().any(|&(input, _)| varies(input)) => {
                    Kind::Vector
                }
                (Op::Load(access), ..) if access.index.is_some_and(varies) => Kind::Vector,
                (Op::Compute(compute), ..) if compute.operands().any(varies) => {
                    match self.stride(compute, self.node(id).width) {
                        Some(0) => Kind::Scalar,
                        Some(stride) => Kind::Stepping(stride),
                        None => Kind::Vector,
                    }
                }
                _ if lane_results.contains(&id) => Kind::Vector,
                _ => Kind::Scalar,
            };
            changed |= self.kinds.insert(id, kind) != Some(kind);
        }
        changed
    }

    fn stride(&self, compute: Compute, width: u32) -> Option<u128> {
        let of = |id| match self.kind(id) {
            Kind::Scalar => Some(0),
            Kind::Stepping(stride) => Some(stride),
            Kind::Vector => None,
        };
        match compute {
            Compute::Binary(op @ (BinaryOp::Add | BinaryOp::Sub), a, b) => {
                Some(op.apply(of(a)?, of(b)?, width))
            }
            Compute::Binary(BinaryOp::Mul, a, b) if self.constant(a).is_some() => {
                Some(BinaryOp::Mul.apply(self.constant(a)?, of(b)?, width))
            }
            Compute::Binary(op @ (BinaryOp::Mul | BinaryOp::Shl), a, b) => {
                Some(op.apply(of(a)?, self.constant(b)?, width))
            }
            // Only the counter is sure not to wrap.
            Compute::Binary(op @ (BinaryOp::Div | BinaryOp::Shr), a, b)
                if self.counter?.node == a =>
            {
                let divisor = if op == BinaryOp::Div {
                    self.constant(b)?
                } else {
                    1_u128.checked_shl(self.constant(b)?.try_into().ok()?)?
                };
                of(a)
                    .filter(|step| divisor > 0 && step % divisor == 0)
                    .map(|step| step / divisor)
            }
            Compute::Unary(UnaryOp::Resize, a) if width <= self.node(a).width => {
                Some(of(a)? & mask(width))
            }
            _ => None,
        }
    }

    /// Moves the scalars that no loop changes to the first span, so that vectors of them can leave the loops too.
    fn hoist(&mut self) {
        for span in 1..self.spans.len() {
            for statement in std::mem::take(&mut self.spans[span].statements) {
                let home = match statement {
                    Statement::Define(id)
                        if self.spans[span].depth > 0 && self.is_invariant(id) =>
                    {
                        0
                    }
                    _ => span,
                };
                self.homes
                    .extend(results(&statement).iter().map(|&id| (id, home)));
                self.spans[home].statements.push(statement);
            }
        }
    }

    fn is_invariant(&self, id: NodeId) -> bool {
        let is_fixed = |id| self.home(id).unwrap_or(0) == 0 && self.kind(id) == Kind::Scalar;
        match self.node(id).op {
            Op::Compute(compute) => compute.operands().all(is_fixed),
            // Any other might not be there to read if its branch is not taken.
            Op::Load(Access {
                region,
                index: None,
                ..
            }) => {
                !matches!(self.around.regions[region].kind, RegionKind::Parameter)
                    && !self.stored.contains(&self.around.aliases[region])
            }
            _ => false,
        }
    }
}
