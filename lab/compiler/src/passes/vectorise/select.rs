//! Chooses a vector instruction, by its meaning, for each node that a variable has to hold.

use std::rc::Rc;

use cyclesmith_lang::Diagnostic;
use cyclesmith_lang::isa::{Access, OperandKind};
use rustc_hash::{FxHashMap, FxHashSet};

use super::code::{Argument, Holder, Scalar, Source, Step};
use super::flow::{Flow, Leaf, Wanted};
use crate::capabilities::inputs::Bindings;
use crate::capabilities::lanes::reads_low_bits;
use crate::capabilities::patterns::Patterns;
use crate::capabilities::{forms, matcher};
use crate::ir::graph::{Graph, Id, Op};
use crate::ir::selection::Binding;

/// What a scalar operand costs, in vector instructions.
const SCALAR: f64 = 0.05;
/// A vector of one scalar can often be made outside the loop, but it takes registers.
const BROADCAST: f64 = 0.9;

enum Choice {
    Pattern(u32, Box<Bindings>),
    /// A comparison, the value where it holds, and the other.
    Merge(Id, Id, Id),
}

struct Priced {
    choice: Choice,
    /// Instructions, with those of the operands that nothing else uses.
    cost: f64,
}

struct Selector<'f, 'a> {
    flow: &'f mut Flow<'a>,
    uses: Vec<u32>,
    /// By node, and by whether it is wanted as a mask.
    known: FxHashMap<(Id, bool), Option<Rc<Priced>>>,
}

/// # Errors
/// If no vector instructions compute some node.
pub(super) fn select(flow: &mut Flow<'_>) -> Result<(), Diagnostic> {
    let mut uses = vec![0; flow.graph.len()];
    flow.wanted
        .iter()
        .for_each(|wanted| uses[wanted.id.index()] += 1);
    let read = FxHashSet::from_iter(flow.steps.iter().flat_map(Step::reads));
    for (id, leaf) in &flow.leaves {
        uses[id.index()] +=
            u32::from(matches!(leaf, Leaf::Variable(variable) if read.contains(variable)));
    }
    for id in flow.graph.ids().rev() {
        if uses[id.index()] > 0 {
            flow.graph[id]
                .operands()
                .iter()
                .for_each(|operand| uses[operand.index()] += 1);
        }
    }
    let mut selector = Selector {
        flow,
        uses,
        known: FxHashMap::default(),
    };
    // From the bottom up, so that no search goes deep.
    for id in selector.flow.graph.ids() {
        if selector.uses[id.index()] > 0 && !selector.flow.graph[id].operands().is_empty() {
            selector.best(id, false);
        }
    }
    while let Some(wanted) = selector.flow.wanted.pop() {
        let step = selector.step(wanted)?;
        selector.flow.steps.push(step);
    }
    Ok(())
}

impl<'a> Selector<'_, 'a> {
    fn patterns(&self, as_mask: bool) -> &'a Patterns {
        let patterns = self.flow.unit.patterns;
        if as_mask {
            &patterns.comparisons
        } else {
            &patterns.values
        }
    }

    fn scalar(&self, id: Id) -> Option<Scalar> {
        match self.flow.leaves.get(&id) {
            Some(&Leaf::Scalar(scalar)) => Some(scalar),
            _ => self.flow.graph.value(id).map(Scalar::Constant),
        }
    }

    fn is_shared(&self, id: Id) -> bool {
        self.uses.get(id.index()).is_some_and(|&uses| uses > 1)
    }

    fn best(&mut self, id: Id, as_mask: bool) -> Option<Rc<Priced>> {
        if let Some(known) = self.known.get(&(id, as_mask)) {
            return known.clone();
        }
        // Whatever leads back here while this is being worked out is a circle, and fails.
        self.known.insert((id, as_mask), None);
        let best = self.choose(id, as_mask).map(Rc::new);
        self.known.insert((id, as_mask), best.clone());
        best
    }

    fn choose(&mut self, id: Id, as_mask: bool) -> Option<Priced> {
        let (patterns, graph) = (self.patterns(as_mask), &mut self.flow.graph);
        graph.context.mark = graph[id].mark;
        let merge = match (graph[id].op, graph[id].operands()) {
            _ if as_mask => None,
            (Op::Select, &[condition, a, b]) => Some((condition, a, b)),
            (Op::Binary(op), _) if op.is_comparison() => Some((id, graph.constant(1), Graph::ZERO)),
            _ => None,
        };
        let others = if as_mask || merge.is_some() {
            Vec::new()
        } else {
            forms::other_forms(graph, id)
        };
        let demand = matcher::defined(graph, id, graph.ones());
        let forms = [id].into_iter().chain(others);
        let matches = Vec::from_iter(
            forms.flat_map(|form| matcher::matches(patterns, graph, &self.uses, form, demand)),
        );
        let mut priced = Vec::from_iter(matches.into_iter().filter_map(|(pattern, bindings)| {
            let cost = self.price(patterns.list[pattern as usize].instruction, &bindings)?;
            Some(Priced {
                choice: Choice::Pattern(pattern, Box::new(bindings)),
                cost,
            })
        }));
        priced.extend(merge.and_then(|(condition, a, b)| {
            let chosen = if self.scalar(a).is_some() {
                SCALAR
            } else {
                self.price_vector(a)?
            };
            let cost = 1.0 + self.best(condition, true)?.cost + chosen + self.price_vector(b)?;
            Some(Priced {
                choice: Choice::Merge(condition, a, b),
                cost,
            })
        }));
        priced.into_iter().min_by(|a, b| a.cost.total_cmp(&b.cost))
    }

    fn price(&mut self, instruction: usize, bindings: &Bindings) -> Option<f64> {
        let unit = self.flow.unit;
        let (lane, cost) = (
            unit.lane(instruction, unit.format(false)),
            unit.target.costs()[instruction],
        );
        let mut total = f64::from(cost.execute.interval) + 0.01 * f64::from(cost.latency());
        for (operand, described) in unit.target.isa().instructions[instruction]
            .operands
            .iter()
            .enumerate()
        {
            total += match (bindings[operand], lane.shapes[operand], described.kind) {
                (Binding::Value { id, .. }, None, _) => self.scalar(id).map(|_| SCALAR)?,
                (Binding::Value { id, shared, .. }, Some(_), kind) => {
                    let needs_copy = kind.access() == Access::InOut
                        && (shared || self.is_shared(id) || self.scalar(id).is_some());
                    self.price_vector(id)? + f64::from(u8::from(needs_copy))
                }
                (
                    Binding::Unbound,
                    _,
                    OperandKind::Register {
                        access: Access::In | Access::InOut,
                        ..
                    },
                ) => return None,
                _ => 0.0,
            };
        }
        Some(total)
    }

    fn price_vector(&mut self, id: Id) -> Option<f64> {
        let id = self.flow.graph.strip(id, self.flow.graph.ones());
        if self.scalar(id).is_some() {
            return Some(BROADCAST);
        }
        if self.flow.leaves.contains_key(&id) {
            return Some(0.0);
        }
        let cost = self.best(id, false)?.cost;
        Some(if self.is_shared(id) { 0.0 } else { cost })
    }

    fn step(&mut self, Wanted { id, variable, rank }: Wanted) -> Result<Step, Diagnostic> {
        let (unit, mark) = (self.flow.unit, self.flow.graph[id].mark);
        let Holder { format, is_mask } = self.flow.storage.holder(variable);
        let source = Source {
            origin: mark.origin,
            is_secret: mark.secret,
            rank,
        };
        let result = Argument::write(variable);
        if let Some(scalar) = self.scalar(id) {
            return unit.step(
                "vmv.v.x",
                vec![result, Argument::Scalar(scalar, format.bits)],
                format,
                source,
            );
        }
        if self.flow.leaves.get(&id) == Some(&Leaf::Index) {
            return unit.step("vid.v", vec![result], format, source);
        }
        let best = self.best(id, is_mask).ok_or_else(|| {
            let message = format!(
                "`{}` has no vector instruction for this",
                unit.target.isa_name()
            );
            unit.error(mark.origin, message)
                .label(format!("needs `{:?}`", self.flow.graph[id].op))
        })?;
        let hold =
            |flow: &mut Flow<'_>, id, is_mask| flow.hold(id, Holder { format, is_mask }, rank);
        match best.choice {
            Choice::Merge(condition, a, b) => {
                let (mnemonic, chosen) = match self.scalar(a) {
                    Some(scalar) => ("vmerge.vxm", Argument::Scalar(scalar, format.bits)),
                    None => ("vmerge.vvm", Argument::read(hold(self.flow, a, false))),
                };
                let (other, mask) = (hold(self.flow, b, false), hold(self.flow, condition, true));
                unit.step(
                    mnemonic,
                    vec![result, Argument::read(other), chosen, Argument::Mask(mask)],
                    format,
                    source,
                )
            }
            Choice::Pattern(pattern, ref bindings) => {
                let pattern = &self.patterns(is_mask).list[pattern as usize];
                let (described, lane) = (
                    &unit.target.isa().instructions[pattern.instruction],
                    unit.lane(pattern.instruction, format),
                );
                let operands = described.operands_but_mask();
                let arguments =
                    operands.map(
                        |(operand, each)| match (bindings[operand], each.kind.access()) {
                            (_, Access::Out) => result.clone(),
                            (Binding::Value { id, .. }, Access::InOut) => Argument::Update {
                                from: hold(self.flow, id, false),
                                to: variable,
                            },
                            (Binding::Value { id, .. }, _) => {
                                match self.scalar(id).filter(|_| lane.shapes[operand].is_none()) {
                                    Some(scalar)
                                        if reads_low_bits(&lane.meaning, operand, format.bits) =>
                                    {
                                        Argument::Scalar(scalar, format.bits)
                                    }
                                    Some(scalar) => Argument::Extended(scalar),
                                    None => Argument::read(hold(self.flow, id, false)),
                                }
                            }
                            (Binding::Immediate(field), _) => Argument::Immediate(field),
                            (Binding::Unbound, _) => {
                                Argument::Immediate(pattern.fixed[operand].unwrap_or(0))
                            }
                        },
                    );
                Ok(Step::new(
                    pattern.instruction,
                    arguments.collect(),
                    format,
                    source,
                ))
            }
        }
    }
}
