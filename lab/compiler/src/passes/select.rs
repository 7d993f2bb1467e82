//! Instruction selection, by meaning.
//!
//! Going up the graph, each node gets its best match for the bits that its uses demand. Going back
//! down, the matches that are used say which bits of their operands they need, and the operands
//! are chosen for exactly that.

use std::collections::BTreeSet;
use std::rc::Rc;

use cyclesmith_lang::isa::{Access, OperandKind};
use cyclesmith_target::Target;
use rustc_hash::FxHashMap;

use crate::capabilities::abilities::Abilities;
use crate::capabilities::inputs::{Bindings, operand_of};
use crate::capabilities::patterns::Patterns;
use crate::capabilities::{forms, matcher};
use crate::ir::function::{Function, Usage};
use crate::ir::graph::{Context, Graph, Id, Node, Op};
use crate::ir::selection::{Binding, Choice, Selection};

/// What a cycle of latency is worth, in instructions.
const CYCLE: f64 = 0.6;
/// What it costs to hold a value in a register through a loop, or to fetch it again.
const INVARIANT: f64 = 0.45;
/// What a cautious choice pays for each register that it reads beyond two: more than a cycle.
const FURTHER_READ: f64 = 0.7;
/// How far below a node its operands are searched afresh, for other bits than their usual.
const SEARCH_DEPTH: u32 = 3;

#[derive(Debug)]
struct Priced {
    choice: Choice,
    /// Instructions, with those of the operands that nothing else uses.
    cost: f64,
    ready: f64,
}

impl Priced {
    fn score(&self) -> f64 {
        self.cost + CYCLE * self.ready
    }
}

struct Selector<'a> {
    target: &'a Target,
    patterns: &'a Patterns,
    abilities: &'a Abilities,
    /// In a program, what each constant costs in instructions.
    constants: Option<&'a dyn Fn(u128) -> f64>,
    graph: &'a mut Graph,
    usage: Usage,
    /// For each of the function's own nodes, the best choice for its usual demand.
    usual: Vec<Option<Rc<Priced>>>,
    known: FxHashMap<(Id, u128), Option<Rc<Priced>>>,
}

/// # Errors
/// A node that no instructions compute.
pub(crate) fn select(
    function: Function,
    target: &Target,
    patterns: &Patterns,
    abilities: &Abilities,
) -> Result<Selection, Node> {
    run(function, (target, patterns, abilities), None)
}

/// As [`select`], for a block of a program. That has no data to load constants from, so `price`
/// gives the instructions that each takes.
pub(crate) fn select_for_program(
    function: Function,
    means: (&Target, &Patterns, &Abilities),
    price: &dyn Fn(u128) -> f64,
) -> Result<Selection, Node> {
    run(function, means, Some(price))
}

fn run(
    mut function: Function,
    (target, patterns, abilities): (&Target, &Patterns, &Abilities),
    constants: Option<&dyn Fn(u128) -> f64>,
) -> Result<Selection, Node> {
    let (usage, sources) = (function.usage(), function.sources());
    let roots: Vec<Id> = function.roots().collect();
    let graph = &mut function.graph;
    let mut selector = Selector {
        target,
        patterns,
        abilities,
        constants,
        graph,
        usage,
        usual: Vec::new(),
        known: FxHashMap::default(),
    };
    for id in selector.graph.ids() {
        let used = selector.usage.uses[id.index()] > 0;
        let best = used
            .then(|| selector.best(id, selector.usage.demand[id.index()], 0))
            .flatten();
        selector.usual.push(best);
    }

    let mut needs: FxHashMap<Id, u128> = roots
        .iter()
        .map(|&root| (root, selector.usage.demand[root.index()]))
        .collect();
    let mut pending = BTreeSet::from_iter(roots);
    let mut choices = FxHashMap::default();
    while let Some(id) = pending.pop_last() {
        let need = needs[&id];
        let best = selector
            .best(id, need, 0)
            .ok_or_else(|| selector.graph[selector.culprit(id)].clone())?;
        let mut require = |id: Id, bits: u128| {
            let earlier = needs.get(&id).copied();
            let bits =
                bits | earlier.unwrap_or(0) | selector.usage.demand.get(id.index()).unwrap_or(&0);
            if earlier != Some(bits) {
                needs.insert(id, bits);
                pending.insert(id);
            }
        };
        match &best.choice {
            Choice::Given => sources
                .get(&id)
                .into_iter()
                .flatten()
                .for_each(|&source| require(source, need)),
            Choice::Alias(other) => require(*other, need),
            Choice::Pooled(_) => {}
            Choice::Fused => {
                let needs = selector.graph.operand_demands(id, need);
                (selector.graph[id].operands().iter().zip(needs))
                    .for_each(|(&id, need)| require(id, need));
            }
            Choice::Instruction { bindings, .. } => {
                for binding in bindings {
                    if let Binding::Value { id, need, .. } = *binding {
                        require(id, need);
                    }
                }
            }
        }
        choices.insert(id, best.choice.clone());
    }
    Ok(Selection { function, choices })
}

impl Selector<'_> {
    /// The node beneath `id` that is the reason why it has no choice.
    fn culprit(&self, mut id: Id) -> Id {
        let lacking = |id: &&Id| matches!(self.usual.get(id.index()), Some(None));
        while let Some(&operand) = self.graph[id].operands().iter().find(lacking) {
            id = operand;
        }
        id
    }

    fn best(&mut self, id: Id, demand: u128, depth: u32) -> Option<Rc<Priced>> {
        if let Some(known) = self.known.get(&(id, demand)) {
            return known.clone();
        }
        // Whatever leads back here while this is being worked out is a circle, and fails.
        self.known.insert((id, demand), None);
        let best = self.choose(id, demand, depth).map(Rc::new);
        self.known.insert((id, demand), best.clone());
        best
    }

    fn choose(&mut self, id: Id, demand: u128, depth: u32) -> Option<Priced> {
        let node = self.graph[id].clone();
        if matches!(node.op, Op::Input(_) | Op::Base | Op::Call(_)) {
            return Some(Priced {
                choice: Choice::Given,
                cost: 0.0,
                ready: 0.0,
            });
        }
        if matches!(node.op, Op::Fused { .. } | Op::Result(_)) {
            return self.fused(id, depth);
        }
        let stripped = self.graph.strip(id, demand);
        if stripped != id {
            let (cost, ready) = self.price_operand(stripped, demand, false, node.depth, depth)?;
            return Some(Priced {
                choice: Choice::Alias(stripped),
                cost,
                ready,
            });
        }
        let demand = matcher::defined(self.graph, id, demand);
        let (mut candidates, mut aliases) = (Vec::new(), Vec::new());
        if let Op::Gather { pattern, .. } = node.op {
            candidates.extend(self.gather(pattern, node.operands()));
        }
        self.graph.context = Context {
            mark: node.mark,
            block: None,
            depth: node.depth,
        };
        let mut others = forms::other_forms(self.graph, id);
        others.extend(
            self.constants
                .and_then(|_| forms::as_two_shifts(self.graph, id)),
        );
        for form in [id].into_iter().chain(others) {
            // A form may show that only a part of it is needed.
            let part = self.graph.strip(form, demand);
            if part != form && part != id {
                aliases.push(part);
                continue;
            }
            candidates.extend(matcher::matches(
                self.patterns,
                self.graph,
                &self.usage.uses,
                form,
                demand,
            ));
        }
        let latency = f64::from(self.abilities.load_latency);
        let mut best = self.graph.value(id).map(|value| Priced {
            choice: Choice::Pooled(value),
            cost: 1.5,
            ready: latency,
        });
        for part in aliases {
            let Some((cost, ready)) = self.price_operand(part, demand, false, node.depth, depth)
            else {
                continue;
            };
            best = Some(Priced {
                choice: Choice::Alias(part),
                cost,
                ready,
            });
        }
        for (pattern, bindings) in candidates {
            let Some((cost, ready)) = self.price(id, pattern, &bindings, depth) else {
                continue;
            };
            if best
                .as_ref()
                .is_none_or(|best| cost + CYCLE * ready < best.score() - 1e-6)
            {
                let operands = self.patterns.list[pattern as usize].fixed.len();
                best = Some(Priced {
                    choice: Choice::Instruction {
                        index: self.patterns.list[pattern as usize].instruction,
                        pattern,
                        bindings: bindings[..operands].to_vec(),
                    },
                    cost,
                    ready,
                });
            }
        }
        best
    }

    fn fused(&mut self, id: Id, depth: u32) -> Option<Priced> {
        let node = self.graph[id].clone();
        let latency = self.graph.fusion(id).map_or(0, |fusion| fusion.latency);
        let (mut cost, mut ready) = (f64::from(latency.min(1)), 0.0_f64);
        for (&operand, need) in node
            .operands()
            .iter()
            .zip(self.graph.operand_demands(id, self.graph.ones()))
        {
            let (own, arrives) = self.price_operand(operand, need, false, node.depth, depth)?;
            (cost, ready) = (cost + own, ready.max(arrives));
        }
        Some(Priced {
            choice: Choice::Fused,
            cost,
            ready: ready + f64::from(latency),
        })
    }

    fn gather(&self, pattern: u32, operands: &[Id]) -> Option<(u32, Bindings)> {
        let gather = self
            .patterns
            .gathers
            .iter()
            .find(|gather| gather.pattern == pattern)?;
        let mut bindings = Bindings::default();
        for (input, &id) in [gather.data, gather.control].into_iter().zip(operands) {
            let Op::Input(number) = self.patterns.graph[input].op else {
                return None;
            };
            bindings[operand_of(number)] = Binding::Value {
                id,
                need: self.graph.ones(),
                shared: false,
            };
        }
        Some((pattern, bindings))
    }

    /// The cost of computing `id` by a match, and when it is ready.
    fn price(
        &mut self,
        id: Id,
        pattern: u32,
        bindings: &Bindings,
        depth: u32,
    ) -> Option<(f64, f64)> {
        let (target, pattern) = (self.target, &self.patterns.list[pattern as usize]);
        let has_zero = target.isa().register_files[0].zero.is_some();
        let latency = f64::from(pattern.latency);
        let (mut cost, mut ready) = (0.9 + 0.1 * latency, 0.0_f64);
        let mut fields = Vec::with_capacity(pattern.fixed.len());
        for ((operand, binding), fixed) in target.isa().instructions[pattern.instruction]
            .operands
            .iter()
            .zip(bindings)
            .zip(&pattern.fixed)
        {
            fields.push(if let Binding::Immediate(field) = *binding {
                field
            } else {
                fixed.unwrap_or(0)
            });
            let Binding::Value {
                id: value,
                need,
                shared,
            } = *binding
            else {
                continue;
            };
            let updated = matches!(
                operand.kind,
                OperandKind::Register {
                    access: Access::InOut,
                    ..
                }
            );
            if value == Graph::ZERO && has_zero && !updated {
                cost += 0.01;
                continue;
            }
            // The data register is no value that could be copied and then updated.
            if updated && value == Graph::BASE {
                return None;
            }
            // A constant made from other constants would cost more to fetch again than a load.
            if value == id || self.graph.value(id).is_some() {
                return None;
            }
            let (own, mut arrives) =
                self.price_operand(value, need, shared, self.graph[id].depth, depth)?;
            cost += own;
            if updated
                && (self.is_shared(value)
                    || shared
                    || self.graph[value].depth < self.graph[id].depth)
            {
                // It may have to be copied first.
                (cost, arrives) = (cost + 0.7, arrives + 0.7);
            }
            ready = ready.max(arrives);
        }
        if self.patterns.is_cautious {
            let reads = bindings
                .iter()
                .filter(|each| matches!(each, Binding::Value { .. }));
            cost += FURTHER_READ * reads.skip(2).count() as f64;
        }
        let fits = target.holds_immediates(pattern.instruction, &fields);
        fits.then_some((cost, ready + latency))
    }

    fn is_shared(&self, id: Id) -> bool {
        self.usage
            .uses
            .get(id.index())
            .is_some_and(|&uses| uses > 1)
    }

    /// What an operand adds to the cost of a use at loop depth `loops`, and when it is ready.
    fn price_operand(
        &mut self,
        id: Id,
        need: u128,
        shared: bool,
        loops: u8,
        depth: u32,
    ) -> Option<(f64, f64)> {
        let node = &self.graph[id];
        match node.op {
            Op::Base => return Some((0.0, 0.0)),
            Op::Constant(value) => {
                let usual = if loops > 0 { INVARIANT } else { 1.0 };
                return Some((self.constants.map_or(usual, |price| price(value)), 0.0));
            }
            _ => {}
        }
        let invariant = node.depth < loops;
        let paid = shared || self.is_shared(id) || node.op.is_pinned();
        let best = match self.usual.get(id.index()) {
            Some(Some(usual)) if paid || invariant || depth >= SEARCH_DEPTH => Rc::clone(usual),
            Some(None) if self.usage.uses[id.index()] > 0 => return None,
            _ => self.best(id, need, depth + 1)?,
        };
        Some(if invariant {
            (INVARIANT, 0.0)
        } else {
            (if paid { 0.0 } else { best.cost }, best.ready)
        })
    }
}
