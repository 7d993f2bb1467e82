//! Searches a function for an instruction's meaning, however the code around it was regrouped,
//! folded or simplified.
//!
//! A match proves that if each operand is right on the bits that it is said to need, the result is
//! right on the bits demanded. Each step calls a continuation for every way in which it can succeed,
//! and a `true` from that ends the search.

mod chains;
mod constants;
mod operands;
mod subject;
pub(crate) mod tree;

use cyclesmith_lang::ops::{BinaryOp, mask};
use cyclesmith_target::Target;
use rustc_hash::FxHashMap;

use super::compounds::{Compound, chain_of};
use super::inputs::{MOST_OPERANDS, operand_of};
use super::patterns::{Patterns, shape};
use crate::ir::graph::{Form, Graph, Id, Narrow, Op};
pub(crate) use chains::Piece;
use constants::Equation;
pub(crate) use subject::Subject;

/// Steps allowed for each operation of a meaning.
const FUEL: usize = 400;

/// What a match gives a register operand.
#[derive(Clone, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub(crate) enum Value {
    Node(Id),
    Constant(u128),
    /// Terms that no node joins yet, each marked if it is subtracted.
    Chain(BinaryOp, Vec<(Value, bool)>),
    /// A result of the instruction that the caller has given this number.
    Result(usize, u8),
}

impl Value {
    pub(crate) fn chain(op: BinaryOp, mut terms: Vec<(Self, bool)>) -> Self {
        terms.sort_unstable();
        match &terms[..] {
            [(only, false)] => only.clone(),
            _ => Self::Chain(op, terms),
        }
    }
}

#[derive(Clone, Debug)]
pub(crate) struct Match {
    /// Each register operand that the result depends on.
    pub values: [Option<Value>; MOST_OPERANDS],
    pub needs: [u128; MOST_OPERANDS],
    /// Each immediate that is settled.
    pub fields: Vec<Option<u64>>,
    /// The load that the instruction does for itself.
    pub load: Option<Id>,
    /// Where a tolerant search let the kernel differ, and how.
    pub difference: Option<(Id, Difference)>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Difference {
    Operation {
        kernel: Op,
        meaning: Op,
    },
    /// In the second operand of `op`.
    Constant {
        op: Option<Op>,
        kernel: u128,
        meaning: u128,
    },
    /// The kernel does this, with a constant, between two operations of the meaning.
    Extra(Op, u128),
    /// The kernel uses bits beyond these.
    Bits(u128),
    /// The kernel has two values where the meaning has this operand twice.
    Operand(usize),
    /// This immediate would have to be a value that is not known, or one that it can't hold.
    Immediate(usize, Option<u128>),
}

/// A compound, with what a search needs to know of its graph.
pub(crate) struct Sought<'a> {
    pub compound: &'a Compound,
    pub uses: FxHashMap<Id, u32>,
}

type Then<'t, 'a> = &'t mut dyn FnMut(&mut Search<'a>) -> bool;

pub(crate) struct Search<'a> {
    target: &'a Target,
    patterns: &'a Patterns,
    meaning: &'a Graph,
    sought: &'a Sought<'a>,
    subject: &'a Subject<'a>,
    graph: &'a Graph,
    root: Id,
    /// What each operand must agree with, and on which bits.
    bound: Vec<(usize, Value, u128)>,
    equations: Vec<Equation>,
    /// The parts that the meaning uses twice, with what they have matched and on which bits.
    shared: Vec<(Id, Id, u128)>,
    load: Option<Id>,
    /// Whether the kernel may differ from the meaning in one place.
    is_tolerant: bool,
    difference: Option<(Id, Difference)>,
    fuel: usize,
}

impl<'a> Search<'a> {
    pub(crate) fn new(
        (target, patterns): (&'a Target, &'a Patterns),
        sought: &'a Sought<'a>,
        subject: &'a Subject<'a>,
        root: Id,
    ) -> Self {
        Self {
            target,
            patterns,
            meaning: &patterns.graph,
            sought,
            subject,
            graph: subject.graph,
            root,
            bound: Vec::new(),
            equations: Vec::new(),
            shared: Vec::new(),
            load: None,
            is_tolerant: false,
            difference: None,
            fuel: FUEL * (sought.compound.size + 1),
        }
    }

    pub(crate) fn tolerant(self) -> Self {
        Self {
            is_tolerant: true,
            ..self
        }
    }

    /// Up to `most` ways in which a result of the instruction is the bits `demand` of the root.
    pub(crate) fn whole(mut self, result: usize, demand: u128, most: usize) -> Vec<Match> {
        let (pattern, mut found) = (self.sought.compound.results[result], Vec::<Match>::new());
        self.meet(pattern, self.root, demand, &mut |search| {
            if let Some(new) = search.finish() {
                search.hurry();
                if found.iter().all(|old| old.values != new.values) {
                    found.push(new);
                }
            }
            found.len() == most
        });
        found
    }

    /// Once there is a match, others are worth only a short search.
    fn hurry(&mut self) {
        self.fuel = self.fuel.min(FUEL / 16 * (self.sought.compound.size + 1));
    }

    fn despite(&mut self, at: Id, difference: Difference, then: Then<'_, 'a>) -> bool {
        if !self.is_tolerant || self.difference.is_some() {
            return false;
        }
        self.difference = Some((at, difference));
        let done = then(self);
        self.difference = None;
        done
    }

    fn meet(&mut self, pattern: Id, id: Id, demand: u128, then: Then<'_, 'a>) -> bool {
        let Some(fuel) = self.fuel.checked_sub(1) else {
            return true;
        };
        self.fuel = fuel;
        if demand == 0 {
            return then(self);
        }
        let pattern = self.meaning.strip(pattern, demand);
        if let Some(value) = self.graph.value(self.graph.strip(id, demand)) {
            return self.equate(pattern, value, demand, None, then);
        }
        if !self.patterns.reads_registers[pattern.index()] {
            let immediate = constants::operands(self.meaning, pattern).next();
            return immediate.is_some_and(|operand| {
                self.despite(self.root, Difference::Immediate(operand, None), then)
            });
        }
        if let Op::Input(number) = self.meaning[pattern].op {
            return self.bind(operand_of(number), Value::Node(id), demand, then);
        }
        if self.sought.uses.get(&pattern) == Some(&1) {
            return self.meet_operation(pattern, id, demand, then);
        }
        let plain = self.graph.strip(id, demand);
        let is_known = |&(other, met, bits): &(Id, Id, u128)| {
            other == pattern && demand & !bits == 0 && self.graph.strip(met, demand) == plain
        };
        if self.shared.iter().any(is_known) {
            return then(self);
        }
        self.meet_operation(pattern, id, demand, &mut |search| {
            search.shared.push((pattern, id, demand));
            let done = then(search);
            search.shared.pop();
            done
        })
    }

    /// `of` is the operation whose second operand this is.
    fn equate(
        &mut self,
        pattern: Id,
        value: u128,
        demand: u128,
        of: Option<Op>,
        then: Then<'_, 'a>,
    ) -> bool {
        match self.meaning.value(pattern) {
            Some(own) if (own ^ value) & demand == 0 => then(self),
            Some(own) => {
                let (kernel, meaning) = (value & demand, own & demand);
                self.despite(
                    self.root,
                    Difference::Constant {
                        op: of,
                        kernel,
                        meaning,
                    },
                    then,
                )
            }
            None => {
                self.equations.push(Equation {
                    pattern,
                    value,
                    demand,
                });
                let done = then(self);
                self.equations.pop();
                done
            }
        }
    }

    fn meet_operation(&mut self, pattern: Id, id: Id, demand: u128, then: Then<'_, 'a>) -> bool {
        let (meaning, graph) = (self.meaning, self.graph);
        let node = &meaning[pattern];
        if let Some((inner, kept)) = meaning.with_constant(pattern, BinaryOp::And) {
            let then: Then<'_, 'a> = &mut |search| search.meet(inner, id, demand & kept, then);
            return match graph.possible(id) & demand & !kept {
                0 => then(self),
                _ => self.despite(id, Difference::Bits(kept), then),
            };
        }
        if chain_of(node.op).is_some() && self.meet_chain(pattern, id, demand, then) {
            return true;
        }
        let views = self.subject.views(id, demand);
        for (at, view) in &views {
            if shape(view.op) == shape(node.op)
                && chain_of(node.op).is_none()
                && self.meet_view(pattern, *at, view, demand, then)
            {
                return true;
            }
        }
        if self.meet_otherwise(pattern, id, demand, &views, then) {
            return true;
        }
        self.is_tolerant && self.meet_nearly(pattern, demand, &views, then)
    }

    /// The ways to match that need no operation of the same kind.
    fn meet_otherwise(
        &mut self,
        pattern: Id,
        id: Id,
        demand: u128,
        views: &[(Id, Form)],
        then: Then<'_, 'a>,
    ) -> bool {
        let (graph, node) = (self.graph, &self.meaning[pattern]);
        match (node.op, node.operands()) {
            (Op::SignExtend(from), &[inner]) => {
                let (sign, above) = (1 << (from - 1), demand & !mask(from));
                let then: Then<'_, 'a> =
                    &mut |search| search.meet(inner, id, demand & mask(from) | sign, then);
                if graph.is_extended(id, from) || graph.possible(id) & (above | sign) == 0 {
                    return then(self);
                }
                self.despite(id, Difference::Bits(mask(from)), then)
            }
            // A rotate by a constant is one the other way too.
            (
                Op::Narrow {
                    kind: kind @ (Narrow::Rotl | Narrow::Rotr),
                    width,
                    ..
                },
                &[inner, amount],
            ) => {
                let kind = if kind == Narrow::Rotl {
                    Narrow::Rotr
                } else {
                    Narrow::Rotl
                };
                let opposite = Op::Narrow {
                    kind,
                    width,
                    clean: false,
                };
                views
                    .iter()
                    .filter(|(_, view)| shape(view.op) == opposite && demand <= mask(width))
                    .any(|(_, view)| {
                        graph.value(view.operands()[1]).is_some_and(|by| {
                            self.equate(
                                amount,
                                by.wrapping_neg(),
                                u128::from(width - 1),
                                Some(node.op),
                                &mut |search| {
                                    search.meet(inner, view.operands()[0], mask(width), then)
                                },
                            )
                        })
                    })
            }
            _ => false,
        }
    }

    fn meet_nearly(
        &mut self,
        pattern: Id,
        demand: u128,
        views: &[(Id, Form)],
        then: Then<'_, 'a>,
    ) -> bool {
        let node = &self.meaning[pattern];
        views.iter().any(|&(at, view)| {
            let (kernel, meaning) = (shape(view.op), shape(node.op));
            let is_alike = view.operands().len() == node.operands().len() && !view.op.is_pinned();
            let constant = view.operands().get(1).and_then(|&id| self.graph.value(id));
            let in_place: Then<'_, 'a> =
                &mut |search| search.meet_view(pattern, at, &view, demand, then);
            is_alike
                && kernel != meaning
                && self.despite(at, Difference::Operation { kernel, meaning }, in_place)
                || is_alike && kernel == meaning && chain_of(kernel).is_some() && in_place(self)
                || constant
                    .filter(|_| at != self.root && chain_of(kernel).is_some())
                    .is_some_and(|constant| {
                        self.despite(at, Difference::Extra(kernel, constant), &mut |search| {
                            search.meet(pattern, view.operands()[0], demand, then)
                        })
                    })
        })
    }

    /// Matches the operands of a form of `at` with the pattern's.
    fn meet_view(
        &mut self,
        pattern: Id,
        at: Id,
        view: &Form,
        demand: u128,
        then: Then<'_, 'a>,
    ) -> bool {
        let node = &self.meaning[pattern];
        match node.op {
            Op::Narrow { width, .. } | Op::Load { width, .. }
                if demand > mask(width) && !self.is_tolerant =>
            {
                return false;
            }
            Op::Load { .. } if self.load.is_some_and(|other| other != at) => return false,
            _ => {}
        }
        let earlier = self.load;
        if let Op::Load { .. } = node.op {
            self.load = Some(at);
        }
        let demands = self.graph.demands_of(view.op, view.operands(), demand);
        let goals = |order: [usize; 3]| {
            let goal =
                |(&pattern, from): (&Id, usize)| (pattern, view.operands()[from], demands[from]);
            Vec::from_iter(node.operands().iter().zip(order).map(goal))
        };
        let either_way = matches!(node.op, Op::Binary(op) if op.commutes())
            || matches!(
                node.op,
                Op::Narrow {
                    kind: Narrow::Mul | Narrow::MulMod,
                    ..
                }
            );
        let done = self.meet_all(node.op, &goals([0, 1, 2]), then)
            || either_way && self.meet_all(node.op, &goals([1, 0, 2]), then);
        self.load = earlier;
        done
    }

    /// The last goal goes first, since a constant there fails soonest.
    fn meet_all(&mut self, op: Op, goals: &[(Id, Id, u128)], then: Then<'_, 'a>) -> bool {
        let Some((&(pattern, id, demand), others)) = goals.split_last() else {
            return then(self);
        };
        let then: Then<'_, 'a> = &mut |search| search.meet_all(op, others, then);
        match self.graph.value(id) {
            Some(value) if others.len() == 1 => self.equate(pattern, value, demand, Some(op), then),
            _ => self.meet(pattern, id, demand, then),
        }
    }
}
