//! Matches the terms of a meaning's sum, product or bitwise chain with a kernel's, in any order
//! and grouping.

use cyclesmith_lang::ops::BinaryOp::{self, *};

use super::tree::{Taken, Term, Tree, identity, link, link_at, term_demand};
use super::{Match, Search, Sought, Then, Value};
use crate::capabilities::compounds::{Features, chain_of, size};
use crate::capabilities::inputs::operand_of;
use crate::capabilities::patterns::Patterns;
use crate::ir::graph::{Graph, Id, Op};

/// Parts that are used twice, one within another, would double the terms each time.
const MOST_TERMS: usize = 16;

type Rest<'t, 'a> = &'t mut dyn FnMut(&mut Search<'a>, &Taken) -> bool;

/// An instruction that joins some of the terms of a longer chain.
#[derive(Clone)]
pub(crate) struct Piece {
    pub found: Match,
    /// With what earlier pieces took.
    pub taken: Taken,
    /// Whether the chain subtracts it.
    pub negative: bool,
    /// The operands that it only joins to the others, so that any term would do, each marked if it is subtracted.
    pub slots: Vec<(usize, bool)>,
}

fn operand_at(meaning: &Graph, pattern: Id) -> Option<usize> {
    match meaning[pattern].op {
        Op::Input(number) => Some(operand_of(number)),
        _ => None,
    }
}

impl Sought<'_> {
    /// How often the meaning uses an operand.
    pub(crate) fn uses_of(&self, patterns: &Patterns, operand: usize) -> u32 {
        let own = self
            .uses
            .iter()
            .find(|&(&id, _)| operand_at(&patterns.graph, id) == Some(operand));
        own.map_or(0, |(_, &uses)| uses)
    }

    /// Its terms with each part that it uses twice left whole, and then with those in pieces too.
    fn groupings(
        &self,
        patterns: &Patterns,
        op: BinaryOp,
        pattern: Id,
        demand: u128,
    ) -> Vec<Vec<Term>> {
        let both = [false, true]
            .into_iter()
            .filter_map(|apart| self.terms(patterns, (op, apart), pattern, demand));
        let mut groupings = Vec::from_iter(both);
        groupings.dedup();
        groupings
    }

    /// The terms of `pattern` as a chain of `op`: those that settle most come first, so that an
    /// immediate or a lone operand can take what is left.
    fn terms(
        &self,
        patterns: &Patterns,
        (op, apart): (BinaryOp, bool),
        pattern: Id,
        demand: u128,
    ) -> Option<Vec<Term>> {
        let meaning = &patterns.graph;
        let (mut terms, mut pending) =
            (Vec::new(), link_at(meaning, op, pattern, demand)?.to_vec());
        while let Some((id, negative)) = pending.pop() {
            let plain = meaning.strip(id, demand);
            let is_alone = [id, plain].iter().all(|id| self.uses.get(id) == Some(&1));
            match link_at(meaning, op, id, demand)
                .filter(|_| is_alone || apart && terms.len() < MOST_TERMS)
            {
                Some(inner) => pending.extend(inner.map(|(id, minus)| (id, negative != minus))),
                None => terms.push((plain, negative)),
            }
        }
        terms.sort_by_cached_key(|&(id, _)| {
            let kind = match (patterns.reads_registers[id.index()], meaning[id].op) {
                (true, Op::Input(_)) if self.uses.get(&id) == Some(&1) => 4,
                (true, Op::Input(_)) => 2,
                (true, _) => 0,
                (false, Op::Constant(_)) => 1,
                (false, _) => 3,
            };
            (kind, std::cmp::Reverse(id))
        });
        Some(terms)
    }

    /// The operations on top of a match of `pattern`, or of its terms if it is a chain. A term of
    /// constant operands leaves none behind, so there is a set for each operand that may be the variable one.
    pub(crate) fn heads(&self, patterns: &Patterns, pattern: Id) -> Vec<Features> {
        let meaning = &patterns.graph;
        let bare = |id| {
            std::iter::successors(Some(id), |&id| meaning.unwrapped(id))
                .last()
                .unwrap_or(id)
        };
        let top = bare(pattern);
        let terms = chain_of(meaning[top].op).and_then(|op| {
            self.terms(
                patterns,
                (op, self.compound.is_one_of_many),
                top,
                meaning.ones(),
            )
        });
        let terms = terms.unwrap_or_else(|| vec![(top, false)]);
        let operands = |id| super::constants::operands(meaning, id);
        let with_variable = |operand: usize| {
            let mut heads = Features::default();
            for &(id, _) in &terms {
                // Without a large term, the rest would be worth no site.
                let is_large = self.compound.size <= size(meaning, &meaning.cone(id)) + 2;
                if is_large
                    || self.compound.is_one_of_many
                    || operands(id).any(|each| each == operand)
                {
                    heads.add(Features::of(
                        meaning,
                        meaning[bare(id)].op,
                        meaning[bare(id)].operands(),
                    ));
                }
            }
            heads
        };
        let registers = meaning
            .cone(top)
            .into_iter()
            .filter(|id| patterns.reads_registers[id.index()]);
        let mut heads = Vec::from_iter(
            registers
                .filter_map(|id| operand_at(meaning, id))
                .map(with_variable),
        );
        heads.dedup();
        heads
    }
}

impl<'a> Search<'a> {
    /// Matches all of a chain.
    pub(super) fn meet_chain(
        &mut self,
        pattern: Id,
        id: Id,
        demand: u128,
        then: Then<'_, 'a>,
    ) -> bool {
        let (graph, uses) = (self.graph, self.subject.uses);
        let Some(own) = chain_of(self.meaning[pattern].op) else {
            return false;
        };
        let mut is_link = false;
        for (_, view) in self.subject.views(id, demand) {
            for op in [Some(own), chain_of(view.op).filter(|&op| op != own)]
                .into_iter()
                .flatten()
            {
                let demand = term_demand(op, demand);
                let Some(top) = link(graph, op, &view, demand) else {
                    continue;
                };
                let groupings = self.sought.groupings(self.patterns, op, pattern, demand);
                if !groupings.is_empty() {
                    is_link = true;
                    let tree = Tree::new(graph, uses, op, &top, demand);
                    if groupings
                        .iter()
                        .any(|terms| self.meet_tree(&tree, terms, then))
                    {
                        return true;
                    }
                    break;
                }
            }
        }
        // An immediate of 0 leaves no chain, as in an address that has no displacement.
        let demand = term_demand(own, demand);
        let is_immediate = |&(id, _): &Term| {
            !self.patterns.reads_registers[id.index()] && self.meaning.value(id).is_none()
        };
        let terms = self
            .sought
            .terms(self.patterns, (own, false), pattern, demand);
        terms
            .filter(|terms| !is_link && id != self.root && terms.iter().any(is_immediate))
            .is_some_and(|terms| {
                self.meet_tree(
                    &Tree::new(graph, uses, own, &[(id, false)], demand),
                    &terms,
                    then,
                )
            })
    }

    /// The last of the `terms` takes all that the others leave.
    fn meet_tree(&mut self, tree: &Tree, terms: &[Term], then: Then<'_, 'a>) -> bool {
        let graph = self.graph;
        let last = terms
            .last()
            .filter(|&&(id, _)| operand_at(self.meaning, id).is_some());
        let others = &terms[..terms.len() - usize::from(last.is_some())];
        self.take_terms(
            tree,
            others,
            false,
            &tree.untouched(graph),
            &mut |search, taken| {
                let negative = last.is_some_and(|&(_, negative)| negative);
                match (tree.remainder(graph, taken, negative), last) {
                    (Some(Value::Constant(value)), Some(&(pattern, _))) => {
                        search.equate(pattern, value, tree.demand, None, then)
                    }
                    (Some(Value::Constant(value)), None) => {
                        (value ^ identity(graph, tree.op)) & tree.demand == 0 && then(search)
                    }
                    (Some(value), Some(&(pattern, _))) => operand_at(search.meaning, pattern)
                        .filter(|_| search.patterns.reads_registers[pattern.index()])
                        .is_some_and(|operand| search.bind(operand, value, tree.demand, then)),
                    _ => false,
                }
            },
        )
    }

    /// With `flip`, the kernel subtracts what the meaning adds.
    fn take_terms(
        &mut self,
        tree: &Tree,
        terms: &[Term],
        flip: bool,
        taken: &Taken,
        rest: Rest<'_, 'a>,
    ) -> bool {
        let Some((&(pattern, negative), others)) = terms.split_first() else {
            return rest(self, taken);
        };
        let (graph, negative) = (self.graph, negative != flip);
        let next: Rest<'_, 'a> =
            &mut |search, taken| search.take_terms(tree, others, flip, taken, rest);
        let operand = operand_at(self.meaning, pattern);
        if let Some(operand) = operand
            && let Some(nodes) = self.nodes_for(operand).filter(|_| !self.is_tolerant)
        {
            return nodes.into_iter().any(|id| {
                tree.take(graph, (id, negative), taken, 0)
                    .is_some_and(|taken| {
                        self.bind(operand, Value::Node(id), tree.demand, &mut |search| {
                            next(search, &taken)
                        })
                    })
            });
        }
        let opens_shared = self.sought.compound.opens_shared();
        for place in tree.free(taken) {
            let member = tree.members[place];
            if member.is_shared && !opens_shared {
                break;
            }
            if member.negative == negative
                && self.meet(pattern, member.id, tree.demand, &mut |search| {
                    next(search, &taken.with(place))
                })
            {
                return true;
            }
        }
        self.take_folded(tree, (pattern, negative), taken, next)
    }

    /// A constant term may have been folded with others, or have been nothing.
    fn take_folded(
        &mut self,
        tree: &Tree,
        (pattern, negative): Term,
        taken: &Taken,
        next: Rest<'_, 'a>,
    ) -> bool {
        let (graph, none) = (self.graph, identity(self.graph, tree.op));
        let mut folded = tree.with_constants(graph, taken);
        let has_constant = folded.constant != none;
        if let Some(value) = self.meaning.value(pattern) {
            let left = tree.take_constant(graph, value, negative, taken);
            return left.is_some_and(|left| has_constant && next(self, &left));
        }
        let value = std::mem::replace(&mut folded.constant, none);
        let value = if negative {
            value.wrapping_neg()
        } else {
            value
        };
        let is_plain = operand_at(self.meaning, pattern).is_some()
            || !self.patterns.reads_registers[pattern.index()];
        has_constant
            && self.equate(pattern, value, tree.demand, None, &mut |search| {
                next(search, &folded)
            })
            || is_plain
                && !self.is_tolerant
                && self.equate(pattern, none, tree.demand, None, &mut |search| {
                    next(search, taken)
                })
    }

    /// Up to `most` ways in which a result of the instruction joins terms of `tree` that are not `taken`.
    pub(crate) fn pieces(
        mut self,
        result: usize,
        tree: &Tree,
        taken: &Taken,
        most: usize,
    ) -> Vec<Piece> {
        let pattern = self.sought.compound.results[result];
        let groupings = self
            .sought
            .groupings(self.patterns, tree.op, pattern, tree.demand)
            .into_iter();
        let mut each = groupings.map(|terms| self.pieces_of(pattern, terms, tree, taken, most));
        each.find(|found| !found.is_empty()).unwrap_or_default()
    }

    fn pieces_of(
        &mut self,
        pattern: Id,
        mut terms: Vec<Term>,
        tree: &Tree,
        taken: &Taken,
        most: usize,
    ) -> Vec<Piece> {
        let (mut found, before) = (Vec::<Piece>::new(), taken);
        let mut slots = Vec::new();
        terms.retain(|&(id, negative)| {
            let is_free =
                self.sought.uses.get(&id) == Some(&1) && self.patterns.reads_registers[id.index()];
            let slot =
                operand_at(self.meaning, id).filter(|_| is_free && self.is_used_once(pattern, id));
            slots.extend(slot.map(|operand| (operand, negative)));
            slot.is_none()
        });
        self.fuel += 8 * tree.members.len() * terms.len();
        let can_flip = tree.op == Add && tree.members.iter().any(|member| member.negative);
        for negative in [false, true].into_iter().take(1 + usize::from(can_flip)) {
            self.take_terms(tree, &terms, negative, taken, &mut |search, taken| {
                // A piece within a shared link is found at that link, and one of constants is no work.
                let is_own = |&place: &usize| {
                    let member = tree.members[place];
                    !member.is_shared && search.graph.value(member.id).is_none()
                };
                if slots.len() < 2 && !taken.members()[before.members().len()..].iter().any(is_own)
                {
                    return false;
                }
                let is_new = |new: &Match| {
                    found
                        .iter()
                        .all(|old| old.found.values != new.values || old.negative != negative)
                };
                if let Some(new) = search.finish().filter(is_new) {
                    search.hurry();
                    found.push(Piece {
                        found: new,
                        taken: taken.clone(),
                        negative,
                        slots: slots.clone(),
                    });
                }
                found.len() >= most
            });
            if found.len() >= most {
                break;
            }
        }
        found
    }

    /// Whether `operand` reaches `result` by one path, and no other result.
    fn is_used_once(&self, result: Id, operand: Id) -> bool {
        let mut above = self.meaning.cone(result).into_iter();
        above.all(|id| self.sought.uses[&id] == 1 || !self.meaning.cone(id).contains(&operand))
    }
}
