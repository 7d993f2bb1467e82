//! List scheduling that also chooses the graph: in each cycle it pairs operations, and takes the
//! terms of a chain in whatever order they have become ready.

use super::problem::{Instruction, Node, Problem, Rules, Schedule, Slots};
use super::routine::{Kind, Unit, Value, ZERO};
use crate::ir::class::Class;
use crate::ir::graph::Mark;

const NEVER: u32 = u32::MAX;
/// The ceiling of a node that has too few operands ready for any action.
const ASLEEP: i32 = i32::MIN;
/// Registers left for moves when a block runs short of them.
const RESERVE: usize = 3;

/// The choices about one node that a search varies.
#[derive(Clone, Copy, Debug, Default)]
pub(super) struct Hint {
    pub priority: i32,
    /// It waits to be the first half of a pair, and does not issue alone.
    pub waits: bool,
    /// It may be computed again in each of several pairs.
    pub repeats: bool,
    /// It issues although the variable that it takes over is still to be read, at the risk of a move.
    pub hurries: bool,
    /// For a value from the loop's previous pass, the cycle in which it arrives.
    pub arrives: u32,
}

#[derive(Clone, Copy)]
struct State {
    node: Node,
    hint: Hint,
    /// How many operands of nodes still to issue it is.
    uses: u32,
    issued: u32,
    ready: u32,
    slot: Option<usize>,
}

/// One instruction: `node`'s operation on `operands`, the first of which it may compute itself.
#[derive(Clone, Copy)]
struct Action {
    node: usize,
    operands: [Option<usize>; 3],
    pairs: bool,
    slots: Slots,
    priority: i32,
}

struct Packer<'a> {
    problem: &'a Problem,
    rules: &'a Rules<'a>,
    states: Vec<State>,
    /// The nodes still to issue, the branch aside.
    pending: Vec<usize>,
    /// For each node, a priority that none of its actions exceeds. Most are ruled out by it alone.
    ceilings: Vec<i32>,
    /// The values on their way: when each is ready, and the node that it is the result or a part of.
    arriving: Vec<(u32, usize)>,
    now: u32,
    /// This cycle's instructions, which name nodes in place of variables, and their possible slots.
    bundle: Vec<(Instruction, Slots)>,
    alive: usize,
    /// Set when nothing could issue, to overrule the hints.
    stuck: bool,
}

pub(super) fn pack(problem: &Problem, rules: &Rules, hints: &[Hint]) -> Schedule {
    let states = problem.nodes.iter().zip(hints).map(|(&node, &hint)| {
        let (issued, ready) = if node.kind.is_none() {
            (0, hint.arrives)
        } else {
            (NEVER, NEVER)
        };
        State {
            node,
            hint,
            uses: 0,
            issued,
            ready,
            slot: None,
        }
    });
    let mut states: Vec<State> = states.collect();
    problem
        .nodes
        .iter()
        .flat_map(Node::operands)
        .for_each(|operand| states[operand].uses += 1);
    let operations = (0..states.len()).filter(|&node| states[node].node.kind.is_some());
    let (mut branch, pending): (Vec<usize>, Vec<usize>) =
        operations.partition(|&node| states[node].node.kind.is_some_and(Kind::ends_block));
    let arriving = (states.iter().enumerate())
        .filter(|(_, state)| state.ready != NEVER && state.ready > 0)
        .map(|(node, state)| (state.ready, node));
    let mut packer = Packer {
        problem,
        rules,
        ceilings: vec![ASLEEP; states.len()],
        arriving: arriving.collect(),
        states,
        pending,
        now: 0,
        bundle: Vec::new(),
        alive: 0,
        stuck: false,
    };
    (0..problem.nodes.len()).for_each(|node| packer.wake(node));
    let mut schedule = Schedule::default();
    while !packer.pending.is_empty() || !branch.is_empty() {
        packer.receive();
        while let Some(action) = packer.best(&packer.pending) {
            packer.issue(action);
        }
        packer.save_overwritten();
        if packer.pending.is_empty()
            && let Some(action) = packer.best(&branch)
        {
            packer.issue(action);
            branch.clear();
        }
        let awaited = |state: &State| {
            state.ready != NEVER
                && state.ready + u32::from(rules.machine.vliw.half_crossbar) > packer.now
        };
        packer.stuck = packer.bundle.is_empty() && !packer.states.iter().any(awaited);
        if !packer.bundle.is_empty() {
            schedule.bundles.push(packer.close_bundle());
        }
        packer.now += 1;
    }
    let variable = |node: Value| match packer.states.get(node as usize) {
        Some(state) => state
            .node
            .variable
            .unwrap_or(problem.first_temporary + node),
        None => ZERO,
    };
    for instruction in schedule.bundles.iter_mut().flatten() {
        instruction.operands = instruction.operands.map(variable);
        instruction.result = if instruction.first.has_result() {
            variable(instruction.result)
        } else {
            ZERO
        };
    }
    schedule
}

/// Finds a slot for `wanted[new]`, moving others aside. `holders` has each slot's instruction.
fn seat(
    new: usize,
    wanted: &dyn Fn(usize) -> Slots,
    holders: &mut [Option<usize>; 8],
    tried: &mut Slots,
) -> bool {
    let allowed = (0..8).filter(|slot| wanted(new) >> slot & 1 == 1);
    if let Some(free) = allowed.clone().find(|&slot| holders[slot].is_none()) {
        holders[free] = Some(new);
        return true;
    }
    for slot in allowed {
        let untried = *tried >> slot & 1 == 0;
        *tried |= 1 << slot;
        if untried && holders[slot].is_some_and(|holder| seat(holder, wanted, holders, tried)) {
            holders[slot] = Some(new);
            return true;
        }
    }
    false
}

impl Packer<'_> {
    fn holders(&self) -> [Option<usize>; 8] {
        let mut holders = [None; 8];
        for new in 0..self.bundle.len() {
            seat(new, &|place| self.bundle[place].1, &mut holders, &mut 0);
        }
        holders
    }

    /// The slots that are free, or whose instruction can move to one that is.
    fn open_slots(&self) -> Slots {
        let holders = self.holders();
        let mut open = 0;
        for _ in 0..=self.bundle.len() {
            for (slot, holder) in holders.iter().enumerate().take(self.rules.width) {
                open |= Slots::from(holder.is_none_or(|holder| self.bundle[holder].1 & open != 0))
                    << slot;
            }
        }
        open
    }

    fn close_bundle(&mut self) -> Vec<Instruction> {
        let holders = self.holders();
        let seated = holders.iter().enumerate().filter_map(|(slot, holder)| {
            Some(Instruction {
                slot,
                ..self.bundle[(*holder)?].0
            })
        });
        let bundle: Vec<Instruction> = seated.collect();
        for instruction in &bundle {
            self.states[instruction.result as usize].slot = Some(instruction.slot);
        }
        self.bundle.clear();
        bundle
    }

    fn is_ready(&self, node: usize) -> bool {
        self.states[node].ready <= self.now
    }

    /// Wakes the nodes that can use this cycle's new values, alone or in a pair. No latency is 0,
    /// so nothing else becomes ready during the cycle.
    fn receive(&mut self) {
        let users = &self.problem.users;
        while let Some(place) = self
            .arriving
            .iter()
            .position(|&(ready, _)| ready <= self.now)
        {
            let (_, node) = self.arriving.swap_remove(place);
            for &user in users.get(node).into_iter().flatten() {
                self.wake(user);
                users[user].iter().for_each(|&outer| self.wake(outer));
            }
        }
    }

    /// Gives a node its ceiling, once enough is ready that it may have an action.
    fn wake(&mut self, node: usize) {
        if self.ceilings[node] != ASLEEP {
            return;
        }
        let State {
            node: source, hint, ..
        } = &self.states[node];
        let (mut ready, mut pairs, mut priority) = (0, false, hint.priority);
        for operand in source.operands() {
            let inner = &self.states[operand];
            ready += usize::from(self.is_ready(operand));
            if inner.issued == NEVER {
                pairs = pairs || inner.node.operands().all(|each| self.is_ready(each));
                priority = priority.max(inner.hint.priority);
            }
        }
        if ready + usize::from(pairs) >= source.arity().min(2) {
            self.ceilings[node] = priority + 1;
        }
    }

    /// The slots that a ready value can be read in.
    fn reach(&self, node: usize) -> Slots {
        let State {
            ready,
            slot: Some(from),
            ..
        } = self.states[node]
        else {
            return Slots::MAX;
        };
        if ready < self.now || !self.rules.machine.vliw.half_crossbar {
            return Slots::MAX;
        }
        (0..self.rules.width)
            .filter(|&to| self.rules.machine.bypass_delay(from, to) == 0)
            .map(|to| 1 << to)
            .sum()
    }

    fn best(&self, candidates: &[usize]) -> Option<Action> {
        if self.bundle.len() == self.rules.width {
            return None;
        }
        let open = self.open_slots();
        // Short of registers, it keeps close to the order of the source.
        let thrift = self.rules.thrift;
        let crowded =
            self.alive + (RESERVE << thrift) >= self.problem.spare_registers && !self.stuck;
        let candidates = if crowded {
            &candidates[..candidates
                .len()
                .min(((2 * self.rules.width) >> thrift).max(1))]
        } else {
            candidates
        };
        let mut best: Option<Action> = None;
        for &node in candidates {
            if self.ceilings[node] <= best.map_or(ASLEEP, |best| best.priority) {
                continue;
            }
            self.actions(node, &mut |mut action| {
                if best.is_none_or(|best| action.priority > best.priority)
                    && self.allows(&mut action, open)
                {
                    best = Some(action);
                }
            });
        }
        best
    }

    fn actions(&self, node: usize, offer: &mut impl FnMut(Action)) {
        let State {
            node: ref source,
            hint,
            ..
        } = self.states[node];
        let Some(kind) = source.kind else { return };
        let combining = self.rules.machine.vliw.combining;
        let mut ready = source.operands().filter(|&operand| self.is_ready(operand));
        let operands = [
            ready.next(),
            ready.next(),
            ready.next().filter(|_| combining && kind == Kind::Xor),
        ];
        let (count, needed) = (operands.iter().flatten().count(), source.arity().min(2));
        let slots = self.rules.slots(kind);
        if count >= needed && (!hint.waits || self.stuck || !combining) {
            offer(Action {
                node,
                operands,
                pairs: false,
                slots,
                priority: hint.priority,
            });
        }
        if !combining || count + 1 < needed {
            return;
        }
        for operand in source
            .operands()
            .take(if kind.commutes() { usize::MAX } else { 1 })
        {
            let inner = &self.states[operand];
            if inner.issued == NEVER
                && inner.node.arity() <= 2
                && let Some(first) = inner.node.kind.filter(|first| first.pairs_with(kind))
                && (inner.hint.repeats || inner.uses == 1 && inner.node.variable.is_none())
                && inner.node.operands().all(|operand| self.is_ready(operand))
            {
                let operands = [Some(operand), operands[0].filter(|_| needed == 2), None];
                let priority = hint.priority.max(inner.hint.priority) + 1;
                offer(Action {
                    node,
                    operands,
                    pairs: true,
                    slots: slots & self.rules.slots(first),
                    priority,
                });
            }
        }
    }

    /// The nodes that an action reads from registers, in the order of an instruction's operands.
    fn reads(&self, action: &Action) -> [Option<usize>; 3] {
        match action.operands {
            [Some(inner), last, _] if action.pairs => {
                let mut operands = self.states[inner].node.operands();
                [operands.next(), operands.next(), last]
            }
            operands => operands,
        }
    }

    fn completes(&self, action: &Action) -> bool {
        action.operands.iter().flatten().count() == self.states[action.node].node.arity()
    }

    fn allows(&self, action: &mut Action, open: Slots) -> bool {
        let State { ref node, hint, .. } = self.states[action.node];
        let reads = self.reads(action);
        action.slots = reads
            .iter()
            .flatten()
            .fold(action.slots, |slots, &read| slots & self.reach(read));
        let unit = node.kind.map_or(Unit::Slot, Kind::unit);
        let sharing = self
            .bundle
            .iter()
            .filter(|(other, _)| other.first.unit() == unit && !other.first.ends_block());
        let mut before = self.problem.after.get(action.node).into_iter().flatten();
        let clobbers = node
            .overwrites
            .filter(|_| self.completes(action))
            .is_some_and(|old| {
                self.states[old].uses as usize
                    > reads.iter().filter(|&&read| read == Some(old)).count()
            });
        let is_original = action.node < self.problem.nodes.len();
        action.slots & open != 0
            && sharing.count() < self.rules.count(unit)
            && before.all(|&(earlier, distance)| {
                self.states[earlier].issued.saturating_add(distance) <= self.now
            })
            && (!clobbers || is_original && (hint.hurries || self.stuck))
    }

    fn release(&mut self, node: usize) {
        let state = &mut self.states[node];
        state.uses -= 1;
        if state.uses > 0 || state.node.variable.is_some() {
            return;
        }
        if state.issued != NEVER {
            self.alive = self.alive.saturating_sub(1);
            return;
        }
        // Every use of it has computed it for itself.
        let unneeded = state.node;
        self.pending.retain(|&other| other != node);
        unneeded
            .operands()
            .for_each(|operand| self.release(operand));
    }

    fn issue(&mut self, action: Action) {
        let (source, reads) = (self.states[action.node].node, self.reads(&action));
        let Some(kind) = source.kind else { return };
        let inner = action.operands[0]
            .filter(|_| action.pairs)
            .map(|inner| self.states[inner].node);
        let result = if self.completes(&action) {
            self.pending.retain(|&other| other != action.node);
            action.node
        } else {
            // A partial result takes the place of its terms.
            let partial = self.states.len();
            self.states.push(State {
                node: Node::new(Some(kind), &[], source.mark),
                uses: 1,
                ..self.states[action.node]
            });
            self.ceilings.push(ASLEEP);
            let chain = &mut self.states[action.node].node;
            action
                .operands
                .iter()
                .flatten()
                .for_each(|&operand| chain.remove(operand));
            chain.push(partial);
            partial
        };
        action
            .operands
            .iter()
            .flatten()
            .for_each(|&operand| self.release(operand));
        self.alive +=
            usize::from(kind.has_result() && self.states[result].node.overwrites.is_none());
        self.states[result].issued = self.now;
        self.states[result].ready = self.now + self.rules.latency(kind);
        self.arriving.push((self.states[result].ready, action.node));
        // A pair is put down to its substitution or rotate, rather than to the XOR after it.
        let named = inner
            .filter(|_| matches!(kind, Kind::Xor | Kind::And))
            .unwrap_or(source);
        let instruction = Instruction {
            first: inner.and_then(|inner| inner.kind).unwrap_or(kind),
            second: (action.pairs || reads[2].is_some()).then_some(kind),
            operands: reads.map(|read| read.map_or(Value::MAX, |node| node as Value)),
            result: result as Value,
            slot: 0,
            mark: Mark {
                secret: source.mark.secret,
                ..named.mark
            },
            secret_operand: named.secret_operand,
        };
        self.bundle.push((instruction, action.slots));
    }

    /// Sends a result to a temporary, and from there by a move, if its variable is still needed.
    fn save_overwritten(&mut self) {
        for place in 0..self.bundle.len() {
            let result = self.bundle[place].0.result as usize;
            let state = self.states[result];
            let Some(old) = state
                .node
                .overwrites
                .filter(|&old| self.states[old].uses > 0)
            else {
                continue;
            };
            let mut node = Node::new(
                Some(Kind::MOVE),
                &[result],
                Mark {
                    class: Class::Move,
                    ..state.node.mark
                },
            );
            node.variable = self.states[result].node.variable.take();
            node.overwrites = Some(old);
            self.states[result].node.overwrites = None;
            self.states[result].uses += 1;
            self.pending.push(self.states.len());
            self.ceilings.push(i32::MAX);
            self.states.push(State {
                node,
                hint: Hint::default(),
                uses: 0,
                issued: NEVER,
                ready: NEVER,
                slot: None,
            });
        }
    }
}
