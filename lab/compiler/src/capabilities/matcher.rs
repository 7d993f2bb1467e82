//! Matches a pattern against a node, on just the bits that are demanded of it.
//!
//! A match proves that if each bound register is right on the bits that it is said to need, the
//! instruction's result is right on the bits demanded.

use cyclesmith_lang::ops::{BinaryOp, mask};

use super::inputs::{Bindings, immediate_width, operand_of};
use super::patterns::{Core, Patterns, op_core, shape};
use crate::ir::graph::{Graph, Id, MOST_INPUTS, Narrow, Op, Upper, up_to_highest};
use crate::ir::selection::Binding;

/// Steps allowed for one pattern, since commuting operands multiply the ways to try.
const FUEL: u32 = 400;

#[derive(Clone, Copy)]
struct Goal {
    pattern: Id,
    subject: Id,
    demand: u128,
    shared: bool,
    /// The subject is a constant, and the pattern must give its negative.
    negated: bool,
}

struct Search<'a, F> {
    patterns: &'a Patterns,
    graph: &'a Graph,
    uses: &'a [u32],
    root: Id,
    goals: Vec<Goal>,
    bindings: Bindings,
    fuel: u32,
    found: F,
}

/// `demand` without the bits that `id` leaves arbitrary.
pub(crate) fn defined(graph: &Graph, id: Id, demand: u128) -> u128 {
    match graph[id].op {
        Op::Narrow {
            width,
            clean: false,
            ..
        }
        | Op::Load {
            width,
            upper: Upper::Any,
            ..
        } => demand & mask(width),
        _ => demand,
    }
}

/// Every way in which one instruction computes the bits `demand` of `root`, by pattern.
pub(crate) fn matches(
    patterns: &Patterns,
    graph: &Graph,
    uses: &[u32],
    root: Id,
    demand: u128,
) -> Vec<(u32, Bindings)> {
    let mut cores = Vec::new();
    for id in std::iter::successors(Some(root), |&id| graph.unwrapped(id)) {
        let alike: &[BinaryOp] = match graph[id].op {
            Op::Constant(_) => &[BinaryOp::Add, BinaryOp::Or],
            Op::SignExtend(_) => &[BinaryOp::Add],
            _ if graph.is_disjoint(id) => &[BinaryOp::Or, BinaryOp::Xor, BinaryOp::Add],
            _ => &[],
        };
        let bare = match graph[id].op {
            Op::Constant(_) => Some(Core::Immediate),
            _ => graph.unwrapped(id).map(|_| Core::Register),
        };
        let own = op_core(graph, id);
        let any_amount = if let Core::Op(op, Some(_)) = own {
            Some(Core::Op(op, None))
        } else {
            None
        };
        for core in [own]
            .into_iter()
            .chain(any_amount)
            .chain(bare)
            .chain(alike.iter().map(|&op| Core::Op(Op::Binary(op), None)))
        {
            if !cores.contains(&core) {
                cores.push(core);
            }
        }
    }
    let mut all = super::bitwise::matches(&patterns.bitwise, graph, root, demand);
    let mut goals = Vec::new();
    for &number in cores.iter().flat_map(|&core| patterns.with_core(core)) {
        let pattern = patterns.list[number as usize].root;
        if patterns.graph[pattern].zeros & graph.possible(root) & defined(graph, root, demand) != 0
        {
            continue;
        }
        let found = |bindings: &Bindings| all.push((number, *bindings));
        let mut search = Search {
            patterns,
            graph,
            uses,
            root,
            goals,
            bindings: Bindings::default(),
            fuel: FUEL,
            found,
        };
        search.attempt(&[Goal {
            pattern,
            subject: root,
            demand,
            shared: false,
            negated: false,
        }]);
        goals = search.goals;
    }
    all
}

impl<F: FnMut(&Bindings)> Search<'_, F> {
    /// Tries every way to meet `more` and the goals already pending, and leaves those as they were.
    fn attempt(&mut self, more: &[Goal]) {
        let pending = self.goals.len();
        self.goals.extend(more);
        match self.goals.pop() {
            None => (self.found)(&self.bindings),
            Some(goal) => {
                if self.fuel > 0 {
                    self.fuel -= 1;
                    self.meet(goal);
                }
                self.goals.push(goal);
            }
        }
        self.goals.truncate(pending);
    }

    fn bind(&mut self, operand: usize, binding: Binding) {
        let earlier = self.bindings[operand];
        self.bindings[operand] = match (earlier, binding) {
            (
                Binding::Value { id, need, .. },
                Binding::Value {
                    id: other,
                    need: more,
                    shared,
                },
            ) if id == other => Binding::Value {
                id,
                need: need | more,
                shared,
            },
            _ if earlier == Binding::Unbound || earlier == binding => binding,
            _ => return,
        };
        self.attempt(&[]);
        self.bindings[operand] = earlier;
    }

    fn is_shared(&self, id: Id) -> bool {
        id != self.root && self.uses.get(id.index()).is_some_and(|&uses| uses > 1)
    }

    fn meet(&mut self, goal: Goal) {
        let (meaning, graph) = (&self.patterns.graph, self.graph);
        let subject = graph.strip(goal.subject, goal.demand);
        // What the subject could do without, the pattern may still have: a table's index that is 0.
        let both_binary = matches!((meaning[goal.pattern].op, graph[goal.subject].op), (Op::Binary(a), Op::Binary(b)) if a != BinaryOp::And && b != BinaryOp::And);
        if subject != goal.subject
            && both_binary
            && self.patterns.reads_registers[goal.pattern.index()]
        {
            self.meet_operation(goal);
        }
        let demand = defined(graph, subject, goal.demand);
        let shared = goal.shared || subject != goal.subject && self.is_shared(goal.subject);
        let goal = Goal {
            subject,
            demand,
            shared,
            ..goal
        };
        let pattern = &meaning[goal.pattern];
        let inner = |demand| Goal {
            pattern: pattern.operands()[0],
            demand,
            ..goal
        };
        if !self.patterns.reads_registers[goal.pattern.index()]
            && !matches!(pattern.op, Op::Store { .. } | Op::Branch(_))
        {
            return self.meet_immediate(goal);
        }
        if let Some((_, kept)) = meaning.with_constant(goal.pattern, BinaryOp::And) {
            if graph.possible(subject) & demand & !kept == 0 {
                self.attempt(&[inner(demand & kept)]);
            }
            return;
        }
        match pattern.op {
            Op::Input(number) if subject != self.root || subject == Graph::ZERO => {
                self.bind(
                    operand_of(number),
                    Binding::Value {
                        id: subject,
                        need: demand,
                        shared,
                    },
                );
            }
            Op::Input(_) => {}
            Op::SignExtend(from) if demand <= mask(from) => self.attempt(&[inner(demand)]),
            Op::SignExtend(from)
                if graph.possible(subject) & (demand & !mask(from) | 1 << (from - 1)) == 0 =>
            {
                self.attempt(&[inner(demand & mask(from) | 1 << (from - 1))]);
            }
            Op::SignExtend(from)
                if graph.is_extended(subject, from) && graph[subject].op != pattern.op =>
            {
                self.attempt(&[inner(demand & mask(from) | 1 << (from - 1))]);
            }
            _ => self.meet_operation(goal),
        }
    }

    fn meet_operation(&mut self, goal: Goal) {
        let Goal {
            subject, demand, ..
        } = goal;
        let (meaning, graph) = (&self.patterns.graph, self.graph);
        let (pattern, node) = (&meaning[goal.pattern], &graph[subject]);
        let same =
            shape(pattern.op) == shape(node.op) && (subject == self.root || !node.op.is_pinned());
        let fits = match pattern.op {
            Op::Narrow { width, .. } | Op::Load { width, .. } | Op::TableLoad { width, .. } => {
                demand <= mask(width)
            }
            _ => true,
        };
        let joins = matches!(
            pattern.op,
            Op::Binary(BinaryOp::Or | BinaryOp::Xor | BinaryOp::Add)
        );
        let joined = if pattern.op == Op::Binary(BinaryOp::Add) {
            up_to_highest(demand)
        } else {
            demand
        };
        let orders: &[[usize; 3]] = if matches!(pattern.op, Op::Binary(op) if op.commutes()) {
            &[[0, 1, 2], [1, 0, 2]]
        } else {
            &[[0, 1, 2]]
        };

        if same && fits || joins && graph.is_disjoint(subject) {
            let demands = if same {
                graph.operand_demands(subject, demand)
            } else {
                [joined; MOST_INPUTS]
            };
            let shared = goal.shared || self.is_shared(subject);
            for order in orders {
                let mut goals = [goal; 3];
                for ((goal, &pattern), &from) in goals.iter_mut().zip(pattern.operands()).zip(order)
                {
                    *goal = Goal {
                        pattern,
                        subject: node.operands()[from],
                        demand: demands[from],
                        shared,
                        negated: false,
                    };
                }
                self.attempt(&goals[..node.operands().len()]);
            }
        }
        if fits {
            self.meet_simplified(goal);
        }
        // Anything is itself plus zero: an address with no displacement, a constant, a move.
        if let (true, &[a, b]) = (joins, pattern.operands()) {
            let immediate = [a, b]
                .iter()
                .any(|id| !self.patterns.reads_registers[id.index()]);
            if immediate || subject != self.root {
                for (whole, zero) in [(a, b), (b, a)] {
                    let zero = Goal {
                        pattern: zero,
                        subject: Graph::ZERO,
                        demand: joined,
                        ..goal
                    };
                    self.attempt(&[
                        Goal {
                            pattern: whole,
                            demand: joined,
                            ..goal
                        },
                        zero,
                    ]);
                }
            }
        }
    }

    /// An operation with a constant is simplified into another shape, which the same operation with
    /// an open immediate never takes.
    fn meet_simplified(&mut self, goal: Goal) {
        let (meaning, graph) = (&self.patterns.graph, self.graph);
        let (pattern, node) = (&meaning[goal.pattern], &graph[goal.subject]);
        let (&[register, immediate], &[a, b]) = (pattern.operands(), node.operands()) else {
            return;
        };
        let is_open =
            !self.patterns.reads_registers[immediate.index()] && meaning.value(immediate).is_none();
        let Some(constant) = graph.value(b).filter(|_| is_open) else {
            return;
        };
        let mut shared = goal.shared || self.is_shared(goal.subject);
        let is_opposite = match (pattern.op, node.op) {
            (
                Op::Narrow { kind, width, .. },
                Op::Narrow {
                    kind: other,
                    width: same,
                    ..
                },
            ) => (kind, other, width) == (Narrow::Rotr, Narrow::Rotl, same),
            ops => ops == (Op::Binary(BinaryOp::Sub), Op::Binary(BinaryOp::Add)),
        };
        let (node, demand) = match (pattern.op, node.op, graph.with_constant(a, BinaryOp::Shr)) {
            _ if is_opposite => (goal.subject, goal.demand),
            // The subject masks after its shift, so the pattern must have cleared those bits before.
            (Op::Binary(BinaryOp::Shr), Op::Binary(BinaryOp::And), Some((_, by)))
                if meaning.possible(register) >> by & goal.demand & !constant == 0 =>
            {
                shared |= self.is_shared(a);
                (a, goal.demand & constant)
            }
            _ => return,
        };
        let demands = graph.operand_demands(node, demand);
        let operand = |place: usize| Goal {
            pattern: pattern.operands()[place],
            subject: graph[node].operands()[place],
            demand: demands[place],
            shared,
            negated: is_opposite && place == 1,
        };
        self.attempt(&[operand(0), operand(1)]);
    }

    /// The pattern is a constant, or a function of one immediate.
    fn meet_immediate(&mut self, goal: Goal) {
        let meaning = &self.patterns.graph;
        let wanted = match self.graph.value(goal.subject) {
            Some(value) if goal.negated => value.wrapping_neg(),
            Some(value) => value,
            None => return,
        };
        let agrees = |value: u128| (value ^ wanted) & goal.demand == 0;
        if let Some(value) = meaning.value(goal.pattern) {
            if agrees(value) {
                self.attempt(&[]);
            }
            return;
        }
        let Some((number, at_zero)) = evaluate(meaning, goal.pattern, 0) else {
            return;
        };
        let Some((_, at_one)) = evaluate(meaning, goal.pattern, 1) else {
            return;
        };
        let field = ((wanted ^ at_zero) & goal.demand)
            .unbounded_shr((at_zero ^ at_one).trailing_zeros())
            & mask(immediate_width(number));
        if evaluate(meaning, goal.pattern, field).is_some_and(|(_, value)| agrees(value)) {
            self.bind(operand_of(number), Binding::Immediate(field as u64));
        }
    }
}

/// The input at the foot of a chain of operations with constants, and the chain's value for `field`.
fn evaluate(meaning: &Graph, id: Id, field: u128) -> Option<(u32, u128)> {
    match (meaning[id].op, meaning[id].operands()) {
        (Op::Input(number), _) => Some((number, field)),
        (op, &[a]) => evaluate(meaning, a, field)
            .and_then(|(number, a)| Some((number, meaning.fold(op, &[a])?))),
        (op, &[a, b]) => {
            let (b, (number, a)) = (meaning.value(b)?, evaluate(meaning, a, field)?);
            Some((number, meaning.fold(op, &[a, b])?))
        }
        _ => None,
    }
}
