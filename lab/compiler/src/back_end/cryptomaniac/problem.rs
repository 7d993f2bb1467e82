//! One block as a scheduling problem, and the bundles that solve it.

use cyclesmith_target::{Machine, Target};
use rustc_hash::FxHashMap;

use super::routine::{Kind, Routine, Unit, Value, ZERO};
use super::variables::Variables;
use crate::ir::class::Class;
use crate::ir::graph::Mark;

/// The most operands in one chain of XORs or additions.
pub(super) const LONGEST_CHAIN: usize = 12;
pub(super) const REGISTERS: usize = 31;

/// A bit for each slot of a bundle.
pub(super) type Slots = u8;

/// What a bundle can hold.
#[derive(Clone, Debug)]
pub(super) struct Rules<'a> {
    pub machine: &'a Machine,
    pub width: usize,
    /// For each [`Unit`], how many there are and the latency.
    units: [(usize, u32); 3],
    /// For each of the routine's tables, the slots whose S-box holds it.
    pub tables: Vec<Slots>,
    /// From 0 up: how early and how closely the packer keeps to the source's order, to save registers.
    pub thrift: usize,
}

impl<'a> Rules<'a> {
    pub(super) fn new(target: &'a Target, tables: Vec<Slots>) -> Self {
        let width = target.bundle_width();
        let unit = |name: &str| {
            let mut costs = target.costs().iter().enumerate();
            costs
                .find(|&(instruction, _)| target.unit(instruction) == name)
                .map_or((width, 1), |(_, cost)| {
                    let count = target.pools()[cost.execute.pool].slots.finite();
                    (
                        count.map_or(width, |count| width.min(count as usize)),
                        cost.execute.latency,
                    )
                })
        };
        Rules {
            machine: target.machine(),
            width,
            units: ["alu", "multiplier", "memory"].map(unit),
            tables,
            thrift: 0,
        }
    }

    pub(super) fn with_thrift(&self, thrift: usize) -> Self {
        Rules {
            thrift,
            ..self.clone()
        }
    }

    pub(super) fn count(&self, unit: Unit) -> usize {
        self.units[unit as usize].0
    }

    pub(super) fn latency(&self, kind: Kind) -> u32 {
        self.units[kind.unit() as usize].1
    }

    pub(super) fn slots(&self, kind: Kind) -> Slots {
        match kind {
            Kind::Lookup {
                table,
                paged: false,
                ..
            } => self.tables[usize::from(table)],
            Kind::Mul | Kind::MulMod => Slots::MAX >> (8 - self.count(Unit::Multiplier)),
            _ => Slots::MAX >> (8 - self.width),
        }
    }
}

#[derive(Clone, Copy, Debug)]
pub(super) struct Instruction {
    pub first: Kind,
    /// What takes the first operation's result, and the last operand if it needs two.
    pub second: Option<Kind>,
    /// Variables: two for the first operation and one for the second, with `ZERO` for none.
    pub operands: [Value; 3],
    pub result: Value,
    pub slot: usize,
    pub mark: Mark,
    pub secret_operand: bool,
}

impl Instruction {
    pub(super) fn slots(&self, rules: &Rules) -> Slots {
        rules.slots(self.first) & self.second.map_or(Slots::MAX, |second| rules.slots(second))
    }
}

/// No bundle is empty, since the hardware waits for a result by itself.
#[derive(Clone, Debug, Default)]
pub(super) struct Schedule {
    pub bundles: Vec<Vec<Instruction>>,
}

impl Schedule {
    pub(super) fn instructions(&self) -> impl Iterator<Item = &Instruction> {
        self.bundles.iter().flatten()
    }

    /// The cycles of one pass, waits included. A loop's are those of its steady state.
    pub(super) fn cycles(&self, rules: &Rules, repeats: bool) -> u32 {
        let mut ready: FxHashMap<Value, (u32, usize)> = FxHashMap::default();
        let (mut now, mut start) = (0, 0);
        for _ in 0..if repeats { 3 } else { 1 } {
            start = now;
            for bundle in &self.bundles {
                for instruction in bundle {
                    for &(cycle, slot) in instruction
                        .operands
                        .iter()
                        .filter_map(|operand| ready.get(operand))
                    {
                        now = now.max(cycle + rules.machine.bypass_delay(slot, instruction.slot));
                    }
                }
                for instruction in bundle
                    .iter()
                    .filter(|instruction| instruction.result != ZERO)
                {
                    ready.insert(
                        instruction.result,
                        (now + rules.latency(instruction.first), instruction.slot),
                    );
                }
                now += 1;
            }
        }
        let results = ready.values().map(|&(cycle, _)| cycle).filter(|_| !repeats);
        results.fold(now, u32::max) - start
    }
}

#[derive(Clone, Copy, Debug)]
pub(super) struct Node {
    /// `None` for a value from before the block.
    pub kind: Option<Kind>,
    operands: [u32; LONGEST_CHAIN],
    arity: u8,
    /// The variable that it arrives in, or must be left in.
    pub variable: Option<Value>,
    /// The node whose variable it takes over.
    pub overwrites: Option<usize>,
    pub mark: Mark,
    pub secret_operand: bool,
}

impl Node {
    pub(super) fn new(kind: Option<Kind>, operands: &[usize], mark: Mark) -> Self {
        let mut node = Node {
            kind,
            operands: [0; LONGEST_CHAIN],
            arity: 0,
            variable: None,
            overwrites: None,
            mark,
            secret_operand: false,
        };
        operands.iter().for_each(|&operand| node.push(operand));
        node
    }

    pub(super) fn operands(&self) -> impl Iterator<Item = usize> + Clone {
        self.operands[..self.arity()]
            .iter()
            .map(|&operand| operand as usize)
    }

    pub(super) fn arity(&self) -> usize {
        self.arity.into()
    }

    pub(super) fn push(&mut self, operand: usize) {
        self.operands[self.arity()] = operand as u32;
        self.arity += 1;
    }

    /// Drops one use of an operand.
    pub(super) fn remove(&mut self, operand: usize) {
        let place = self.operands().position(|found| found == operand);
        if let Some(place) = place {
            self.operands.copy_within(place + 1.., place);
            self.arity -= 1;
        }
    }
}

/// A chain of XORs or of additions is one node, whose order the schedule chooses.
#[derive(Clone, Debug)]
pub(super) struct Problem {
    pub nodes: Vec<Node>,
    /// For each node, the accesses that it must follow, and by how many cycles.
    pub after: Vec<Vec<(usize, u32)>>,
    /// For each node, those that have it as an operand.
    pub users: Vec<Vec<usize>>,
    pub repeats: bool,
    /// Temporary variables are numbered from here.
    pub first_temporary: Value,
    pub spare_registers: usize,
}

impl Problem {
    pub(super) fn new(routine: &Routine, variables: &Variables, index: usize) -> Self {
        let (operations, at_exit) = (&routine.blocks[index].operations, &variables.at_exit[index]);
        let mut uses: FxHashMap<Value, u32> = FxHashMap::default();
        for &value in operations
            .iter()
            .flat_map(|operation| &operation.operands)
            .chain(at_exit.values())
        {
            *uses.entry(value).or_default() += 1;
        }
        let mut nodes: Vec<Node> = Vec::new();
        let mut known: FxHashMap<Value, usize> = FxHashMap::default();
        let node_of = |value: Value, nodes: &mut Vec<Node>, known: &mut FxHashMap<Value, usize>| {
            *known.entry(value).or_insert_with(|| {
                nodes.push(Node {
                    variable: Some(variables.of(value)),
                    ..Node::new(None, &[], routine.mark)
                });
                nodes.len() - 1
            })
        };
        for operation in operations {
            let mut node = Node::new(Some(operation.kind), &[], operation.mark);
            node.secret_operand = operation.secret_operand;
            for &value in &operation.operands {
                let operand = node_of(value, &mut nodes, &mut known);
                let inner = nodes[operand];
                let joins =
                    operation.kind.associates() && inner.kind == node.kind && uses[&value] == 1;
                if joins && node.arity() + inner.arity() < LONGEST_CHAIN {
                    inner.operands().for_each(|term| node.push(term));
                    nodes[operand] = Node::new(None, &[], inner.mark);
                } else {
                    node.push(operand);
                }
            }
            known.insert(operation.result, nodes.len());
            nodes.push(node);
        }
        for (&variable, &value) in at_exit {
            let is_local = known
                .get(&value)
                .is_some_and(|&node| nodes[node].kind.is_some());
            if variables.of(value) != variable {
                let source = node_of(value, &mut nodes, &mut known);
                let mark = Mark {
                    class: Class::Move,
                    ..nodes[source].mark
                };
                nodes.push(Node {
                    variable: Some(variable),
                    ..Node::new(Some(Kind::MOVE), &[source], mark)
                });
            } else if is_local {
                nodes[known[&value]].variable = Some(variable);
            }
        }
        let arrivals = nodes
            .iter()
            .enumerate()
            .filter(|(_, node)| node.kind.is_none());
        let arrivals: FxHashMap<Value, usize> = arrivals
            .filter_map(|(place, node)| Some((node.variable?, place)))
            .collect();
        for node in nodes.iter_mut().filter(|node| node.kind.is_some()) {
            node.overwrites = node
                .variable
                .and_then(|variable| arrivals.get(&variable).copied());
        }
        let mut users = vec![Vec::new(); nodes.len()];
        for (place, node) in nodes.iter().enumerate() {
            node.operands()
                .for_each(|operand| users[operand].push(place));
        }
        Problem {
            users,
            after: nodes
                .iter()
                .enumerate()
                .map(|(place, node)| accesses_before(node, &nodes[..place]))
                .collect(),
            nodes,
            repeats: routine.repeats(index),
            first_temporary: routine.values,
            spare_registers: REGISTERS.saturating_sub(variables.alive[index]),
        }
    }

    pub(super) fn operations(&self) -> usize {
        self.nodes.iter().filter(|node| node.kind.is_some()).count()
    }
}

fn accesses_before(node: &Node, earlier: &[Node]) -> Vec<(usize, u32)> {
    let Some(kind @ (Kind::Load(_) | Kind::Store(_))) = node.kind else {
        return Vec::new();
    };
    let follows = |(place, other): (usize, &Node)| {
        Some((
            place,
            kind.follows(
                other.kind?,
                node.operands().next() == other.operands().next(),
            )?,
        ))
    };
    earlier.iter().enumerate().filter_map(follows).collect()
}
