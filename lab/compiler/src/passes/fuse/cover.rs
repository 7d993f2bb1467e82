//! Chooses among the ways to compute each node, by the instructions that the whole function then needs.
//!
//! Every node counts its users, so a change is priced exactly: what the new way needs that nothing
//! else does, less what only the old way needed. A value that others still use saves nothing.

use cyclesmith_lang::ops::BinaryOp::{Add, And, CarrylessMul, CarrylessMulHigh, Mul, MulHigh};
use cyclesmith_lang::ops::signed;
use rustc_hash::FxHashMap;

use crate::capabilities::abilities::Abilities;
use crate::capabilities::search::Value;
use crate::ir::function::{Function, Usage};
use crate::ir::graph::{Graph, Id, Narrow, Op};

/// Costs are in hundredths of an instruction.
pub(super) const INSTRUCTION: i64 = 100;
/// A mask is often a part of the instruction before it.
const MASK: i64 = 70;
const CONSTANT: i64 = 50;

pub(super) fn cost_at(latency: u32) -> i64 {
    INSTRUCTION + 10 * (i64::from(latency.max(1)) - 1)
}

/// An instruction on particular operands. Sites that give it the same ones share it.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(super) struct Application {
    pub compound: usize,
    pub fields: Vec<u64>,
    /// For each register that it reads, in order.
    pub values: Vec<Value>,
    pub load: Option<Id>,
}

struct Applied {
    application: Application,
    cost: i64,
    /// What `cost` is while every tie goes to the instruction.
    hopeful_cost: i64,
    depth: u8,
    users: u32,
}

pub(super) struct Cover<'a> {
    function: &'a Function,
    /// The cost of each node's own operation, and the simpler node that can stand for it.
    plain: Vec<(i64, Option<Id>)>,
    users: Vec<u32>,
    applied: Vec<Applied>,
    numbers: FxHashMap<Application, usize>,
    /// The other ways to compute a node, and the one in use.
    options: FxHashMap<Id, (Vec<Value>, Option<usize>)>,
    is_hopeful: bool,
    total: i64,
}

fn weight(depth: u8) -> i64 {
    1 << (3 * depth.min(8))
}

impl<'a> Cover<'a> {
    pub(super) fn new(
        function: &'a Function,
        usage: &Usage,
        is_address: &[bool],
        abilities: &Abilities,
    ) -> Self {
        let graph = &function.graph;
        let plain = graph.ids().map(|id| {
            let stripped = graph.strip(id, usage.demand[id.index()]);
            if stripped != id && usage.uses[id.index()] > 0 && !graph[id].op.is_pinned() {
                return (0, Some(stripped));
            }
            let cost = match graph[id].op {
                Op::Constant(value) if signed(value, graph.width).unsigned_abs() < 256 => 0,
                Op::Constant(_) | Op::Table(_) => CONSTANT,
                Op::Input(_) | Op::Base => 0,
                Op::Binary(Add) if is_address[id.index()] => 0,
                // An address in the data has its constant as an immediate.
                Op::Binary(Add)
                    if matches!(graph.with_constant(id, Add), Some((Graph::BASE, 256..))) =>
                {
                    INSTRUCTION - CONSTANT
                }
                Op::SignExtend(_) => MASK,
                Op::Binary(And) if graph.with_constant(id, And).is_some() => MASK,
                Op::Binary(Mul | MulHigh | CarrylessMul | CarrylessMulHigh)
                | Op::Narrow {
                    kind: Narrow::Mul, ..
                } => cost_at(abilities.multiply_latency),
                Op::Narrow {
                    kind: Narrow::Rotl,
                    width,
                    ..
                } if !abilities.rotates(width) => 3 * INSTRUCTION,
                Op::Load { .. } => cost_at(abilities.load_latency),
                _ => INSTRUCTION,
            };
            (cost, None)
        });
        let mut cover = Self {
            function,
            plain: plain.collect(),
            users: vec![0; graph.len()],
            applied: Vec::new(),
            numbers: FxHashMap::default(),
            options: FxHashMap::default(),
            is_hopeful: false,
            total: 0,
        };
        for id in function.kept(usage) {
            cover.count(Value::Node(id), true);
        }
        cover
    }

    pub(super) fn apply(
        &mut self,
        application: Application,
        cost: i64,
        hopeful_cost: i64,
    ) -> usize {
        if let Some(&number) = self.numbers.get(&application) {
            return number;
        }
        let loaded = application.load.map(|load| self.function.graph[load].depth);
        let depth = application
            .values
            .iter()
            .map(|value| self.depth(value))
            .chain(loaded)
            .max();
        self.numbers.insert(application.clone(), self.applied.len());
        self.applied.push(Applied {
            application,
            cost,
            hopeful_cost,
            depth: depth.unwrap_or(0),
            users: 0,
        });
        self.applied.len() - 1
    }

    pub(super) fn application(&self, number: usize) -> &Application {
        &self.applied[number].application
    }

    pub(super) fn in_use(&self) -> impl Iterator<Item = &Application> {
        (self.applied.iter().filter(|each| each.users > 0)).map(|each| &each.application)
    }

    /// Whether the node's own operation is computed.
    pub(super) fn is_plain(&self, id: Id) -> bool {
        self.users[id.index()] > 0 && self.choice(id).is_none()
    }

    /// The depth of the innermost loop in which it can change.
    pub(super) fn depth(&self, value: &Value) -> u8 {
        match value {
            Value::Node(id) => self.function.graph[*id].depth,
            Value::Constant(_) => 0,
            Value::Chain(_, terms) => terms
                .iter()
                .map(|(term, _)| self.depth(term))
                .max()
                .unwrap_or(0),
            Value::Result(number, _) => self.applied[*number].depth,
        }
    }

    pub(super) fn offer(&mut self, id: Id, value: Value) {
        let (options, _) = self.options.entry(id).or_default();
        if !options.contains(&value) {
            options.push(value);
        }
    }

    pub(super) fn choice(&self, id: Id) -> Option<&Value> {
        let (options, chosen) = self.options.get(&id)?;
        Some(&options[(*chosen)?])
    }

    /// Adds or removes a use of `value`, and so of all that only it needs.
    fn count(&mut self, value: Value, adds: bool) {
        let (mut pending, mut cost) = (vec![value], 0);
        let crosses_zero = |users: &mut u32| {
            *users = if adds { *users + 1 } else { *users - 1 };
            *users == u32::from(adds)
        };
        while let Some(value) = pending.pop() {
            match value {
                Value::Node(id) if crosses_zero(&mut self.users[id.index()]) => {
                    cost += self.parts(id, self.choice(id), &mut pending);
                }
                Value::Result(number, _) if crosses_zero(&mut self.applied[number].users) => {
                    let applied = &self.applied[number];
                    let own = if self.is_hopeful {
                        applied.hopeful_cost
                    } else {
                        applied.cost
                    };
                    cost += own * weight(applied.depth);
                    pending.extend_from_slice(&applied.application.values);
                }
                Value::Constant(1..) => cost += CONSTANT / 10,
                Value::Chain(_, terms) => {
                    let mut depths = Vec::from_iter(terms.iter().map(|(term, _)| self.depth(term)));
                    depths.sort_unstable();
                    let is_negated = terms.iter().all(|&(_, negative)| negative);
                    let joins = depths[usize::from(!is_negated)..].iter();
                    cost += joins.map(|&depth| INSTRUCTION * weight(depth)).sum::<i64>();
                    pending.extend(terms.into_iter().map(|(term, _)| term));
                }
                _ => {}
            }
        }
        self.total += if adds { cost } else { -cost };
    }

    /// The cost of one way to compute `id`. What that needs is added to `needed`.
    fn parts(&self, id: Id, way: Option<&Value>, needed: &mut Vec<Value>) -> i64 {
        let (node, (cost, simpler)) = (&self.function.graph[id], self.plain[id.index()]);
        match (way, simpler) {
            (Some(value), _) => needed.push(value.clone()),
            (None, Some(simpler)) => needed.push(Value::Node(simpler)),
            (None, None) => needed.extend(node.operands().iter().copied().map(Value::Node)),
        }
        if way.is_some() {
            0
        } else {
            cost * weight(node.depth)
        }
    }

    fn exchange(&mut self, id: Id, old: Option<&Value>, new: Option<&Value>) {
        for (way, adds) in [(new, true), (old, false)] {
            let mut needed = Vec::new();
            let cost = self.parts(id, way, &mut needed);
            self.total += if adds { cost } else { -cost };
            needed.into_iter().for_each(|value| self.count(value, adds));
        }
    }

    /// What computing `id` in a way would save, with all else as it is.
    pub(super) fn gain(&mut self, id: Id, way: Option<&Value>) -> i64 {
        let current = self.choice(id).cloned();
        self.count(Value::Node(id), true);
        let before = self.total;
        self.exchange(id, current.as_ref(), way);
        let gain = before - self.total;
        self.exchange(id, way, current.as_ref());
        self.count(Value::Node(id), false);
        gain
    }

    fn choose(&mut self, id: Id, option: Option<usize>) {
        let Some((options, chosen)) = self.options.get_mut(&id) else {
            return;
        };
        let ways =
            [std::mem::replace(chosen, option), option].map(|each| Some(options[each?].clone()));
        if self.users[id.index()] > 0 {
            self.exchange(id, ways[0].as_ref(), ways[1].as_ref());
        }
    }

    /// The option that saves most, and how much. At a tie it is the node's own operation.
    fn best(&mut self, id: Id) -> (Option<usize>, i64) {
        let mut best = (None, self.gain(id, None));
        for (place, option) in self.options[&id].0.clone().iter().enumerate() {
            let gain = self.gain(id, Some(option));
            if gain > best.1 {
                best = (Some(place), gain);
            }
        }
        best
    }

    fn hope(&mut self, is_hopeful: bool) {
        if std::mem::replace(&mut self.is_hopeful, is_hopeful) != is_hopeful {
            let in_use = self.applied.iter().filter(|each| each.users > 0);
            let hope: i64 = in_use
                .map(|each| (each.cost - each.hopeful_cost) * weight(each.depth))
                .sum();
            self.total += if is_hopeful { -hope } else { hope };
        }
    }

    /// Changes one node at a time, which on a tree finds the best cover. In a hopeful round ties go
    /// to the instructions, since two that share a value save it only together.
    fn improve(&mut self, nodes: &[Id], rounds: [bool; 4]) {
        for is_hopeful in rounds {
            self.hope(is_hopeful);
            for &id in nodes {
                if self.users[id.index()] > 0 {
                    let (option, _) = self.best(id);
                    self.choose(id, option);
                }
            }
        }
    }

    /// Chooses an instruction only where it saves by itself.
    pub(super) fn take_gains(&mut self) {
        self.improve(&self.nodes(), [false; 4]);
    }

    fn nodes(&self) -> Vec<Id> {
        let mut nodes = Vec::from_iter(self.options.keys().copied());
        nodes.sort_unstable();
        nodes
    }

    /// Searches from no instruction and from all, and keeps the better. With `stays_hopeful`,
    /// an instruction is chosen wherever it would cost no more than its operations do.
    pub(super) fn optimise(&mut self, stays_hopeful: bool) {
        let (nodes, rounds) = (self.nodes(), [true, true, stays_hopeful, stays_hopeful]);
        self.hope(true);
        let greedy = Vec::from_iter(nodes.iter().map(|&id| self.best(id).0.or(Some(0))));
        self.improve(&nodes, rounds);
        let (first, total) = (
            Vec::from_iter(nodes.iter().map(|id| self.options[id].1)),
            self.total,
        );
        self.choose_all(&nodes, &greedy);
        self.improve(&nodes, rounds);
        if total <= self.total {
            self.choose_all(&nodes, &first);
        }
    }

    /// Gives up each instruction of several results if only one is used, and `is_plain` says that
    /// this is a single operation, given the compound and the result.
    pub(super) fn drop_lone_results(&mut self, is_plain: &dyn Fn(usize, u8) -> bool) {
        loop {
            let mut takers = FxHashMap::<usize, Vec<(u8, Id)>>::default();
            for &id in self.options.keys().filter(|id| self.users[id.index()] > 0) {
                let mut pending = Vec::from_iter(self.choice(id));
                while let Some(value) = pending.pop() {
                    match value {
                        Value::Chain(_, terms) => {
                            pending.extend(terms.iter().map(|(term, _)| term))
                        }
                        Value::Result(number, result) => {
                            takers.entry(*number).or_default().push((*result, id));
                            pending.extend(&self.application(*number).values);
                        }
                        Value::Node(_) | Value::Constant(_) => {}
                    }
                }
            }
            takers.retain(|&number, takers| {
                let first = takers[0].0;
                is_plain(self.application(number).compound, first)
                    && takers.iter().all(|each| each.0 == first)
            });
            if takers.is_empty() {
                return;
            }
            takers
                .into_values()
                .flatten()
                .for_each(|(_, id)| self.choose(id, None));
        }
    }

    fn choose_all(&mut self, nodes: &[Id], options: &[Option<usize>]) {
        for (&id, &option) in nodes.iter().zip(options) {
            self.choose(id, option);
        }
    }
}
