//! Offers the cover every site of every compound, going down the graph so that each node is
//! searched for all the bits that any site above it needs.

use std::cell::OnceCell;

use cyclesmith_lang::isa::{Access, OperandKind};
use cyclesmith_target::Target;
use rustc_hash::FxHashMap;

use super::cover::{Application, Cover, INSTRUCTION, cost_at};
use super::shape::Shape;
use crate::capabilities::bitwise;
use crate::capabilities::compounds::{Compound, Features};
use crate::capabilities::inputs::MOST_OPERANDS;
use crate::capabilities::patterns::Patterns;
use crate::capabilities::search::tree::term_demand;
use crate::capabilities::search::{Match, Search, Sought, Subject, Value};
use crate::ir::graph::{Graph, Id, MOST_INPUTS, Op};
use crate::ir::selection::Binding;

/// Matches kept of one result at one node.
pub(super) const MOST_MATCHES: usize = 3;
/// What it costs to copy a register that an instruction would overwrite.
const COPY: i64 = INSTRUCTION + 5;
/// The same, where its other readers can probably go first.
const UNLIKELY_COPY: i64 = 30;

/// One result of a compound.
pub(super) struct Candidate<'a> {
    /// The compound's place in its list.
    pub number: usize,
    pub result: usize,
    pub sought: Sought<'a>,
    /// A site has one of these sets.
    pub heads: Vec<Features>,
}

impl Candidate<'_> {
    pub(super) fn is_worth_it_alone(&self) -> bool {
        let compound = self.sought.compound;
        compound.results.len() == 1 || !compound.is_plain[self.result]
    }
}

pub(super) fn candidates<'a>(
    patterns: &Patterns,
    compounds: impl Iterator<Item = (usize, &'a Compound)>,
    features: Option<&Features>,
) -> Vec<Candidate<'a>> {
    let mut candidates = Vec::new();
    for (number, compound) in compounds {
        for (result, &pattern) in compound.results.iter().enumerate() {
            if features.is_none_or(|features| features.covers(&compound.features[result])) {
                let sought = Sought {
                    compound,
                    uses: compound.uses(&patterns.graph),
                };
                let heads = sought.heads(patterns, pattern);
                candidates.push(Candidate {
                    number,
                    result,
                    sought,
                    heads,
                });
            }
        }
    }
    candidates.sort_by_cached_key(|each| std::cmp::Reverse(each.sought.compound.size));
    candidates
}

/// The operations on top of a chain's terms.
#[derive(Default)]
pub(super) struct Heads {
    pub all: Features,
    /// Those of the terms that are not within a link that something else uses.
    pub own: Features,
}

impl Heads {
    pub(super) fn suit(&self, candidate: &Candidate<'_>) -> bool {
        let opens_shared = candidate.sought.compound.opens_shared();
        let present = if opens_shared { self.all } else { self.own };
        candidate.heads.iter().any(|heads| present.covers(heads))
    }
}

/// A match of one of several results.
struct Partial<'a> {
    root: Id,
    candidate: &'a Candidate<'a>,
    found: Match,
}

pub(super) struct Finder<'a> {
    pub target: &'a Target,
    pub patterns: &'a Patterns,
    pub graph: &'a Graph,
    pub subject: &'a Subject<'a>,
    pub shape: &'a Shape<'a>,
    pub heads: &'a [OnceCell<Features>],
    pub candidates: &'a [Candidate<'a>],
    pub cover: Cover<'a>,
    /// The bits of each node that some way of computing the function needs.
    pub demand: Vec<u128>,
    /// For each application, the bits that are needed of each register that it reads.
    pub needs: Vec<[u128; MOST_INPUTS]>,
    /// Whether a site has it as an operand.
    pub is_operand: Vec<bool>,
}

impl<'a> Finder<'a> {
    pub(super) fn run(&mut self) {
        let (graph, mut partials) = (self.graph, Vec::new());
        for root in graph.ids().rev() {
            let (node, demand) = (&graph[root], self.demand[root.index()]);
            if demand == 0 {
                continue;
            }
            for (operand, bits) in node
                .operands()
                .iter()
                .zip(graph.operand_demands(root, demand))
            {
                self.demand[operand.index()] |= bits;
            }
            let is_computed = !node.operands().is_empty()
                && (!node.op.is_pinned() || matches!(node.op, Op::Load { .. }));
            if !is_computed
                || self.shape.is_address[root.index()]
                || graph.strip(root, demand) != root
            {
                continue;
            }
            self.truth_tables(root, demand);
            if self.shape.is_link[root.index()] && !self.is_operand[root.index()] {
                continue;
            }
            let chains = self.chains(root, demand);
            for chain in &chains {
                self.pieces(root, chain);
            }
            let under = graph.strip(root, 1);
            let beneath = if under == root {
                Vec::new()
            } else {
                self.chains(under, 1)
            };
            let mut heads = Heads {
                all: self.heads_of(root),
                own: self.heads_of(root),
            };
            for chain in chains.iter().chain(&beneath) {
                heads.all.add(chain.heads.all);
                heads.own.add(chain.heads.own);
            }
            for candidate in self.candidates.iter().filter(|each| heads.suit(each)) {
                for found in
                    self.search(candidate, root)
                        .whole(candidate.result, demand, MOST_MATCHES)
                {
                    if let Some(value) = self.value(root, candidate, &found) {
                        self.offer(root, value);
                        if candidate.sought.compound.results.len() > 1 {
                            partials.push(Partial {
                                root,
                                candidate,
                                found,
                            });
                        }
                    }
                }
            }
        }
        self.join(&partials);
    }

    /// With `takes_ties`, an instruction is chosen wherever it costs no more than its operations do.
    pub(super) fn choose(&mut self, takes_ties: bool) {
        if self.patterns.is_cautious {
            self.cover.take_gains();
        } else {
            self.cover.optimise(takes_ties);
        }
        self.cover.drop_lone_results(&|compound, result| {
            let is_plain = &self.patterns.compounds.list[compound].is_plain;
            is_plain.len() > 1 && is_plain[usize::from(result)]
        });
    }

    pub(super) fn heads_of(&self, id: Id) -> Features {
        *self.heads[id.index()].get_or_init(|| self.subject.heads(id, 2))
    }

    pub(super) fn search(&self, candidate: &'a Candidate<'a>, root: Id) -> Search<'a> {
        Search::new(
            (self.target, self.patterns),
            &candidate.sought,
            self.subject,
            root,
        )
    }

    fn truth_tables(&mut self, root: Id, demand: u128) {
        for (pattern, bindings) in
            bitwise::matches(&self.patterns.bitwise, self.graph, root, demand)
        {
            let pattern = &self.patterns.list[pattern as usize];
            let is_it = |each: &&Candidate<'_>| {
                each.sought.compound.instruction == pattern.instruction
                    && each.sought.compound.fixed == pattern.fixed
            };
            let Some(candidate) = self.candidates.iter().find(is_it) else {
                continue;
            };
            let values = bindings.map(|binding| match binding {
                Binding::Value { id, .. } => Some(Value::Node(id)),
                _ => None,
            });
            let (needs, fields) = ([demand; MOST_OPERANDS], pattern.fixed.clone());
            let found = Match {
                values,
                needs,
                fields,
                load: None,
                difference: None,
            };
            if let Some(value) = self.value(root, candidate, &found) {
                self.offer(root, value);
            }
        }
    }

    /// Lets a result that uses only some operands come from an instruction that gives another too.
    fn join(&mut self, partials: &[Partial<'a>]) {
        let mut by_operand = FxHashMap::<_, Vec<&Partial<'_>>>::default();
        let keys = |partial: &Partial<'_>| {
            let instruction = partial.candidate.sought.compound.instruction;
            let values = partial.found.values.clone().into_iter().enumerate();
            values.filter_map(move |(operand, value)| Some((instruction, operand, value?)))
        };
        for partial in partials {
            keys(partial).for_each(|key| by_operand.entry(key).or_default().push(partial));
        }
        for own in partials {
            let result = own.candidate.result;
            let others = keys(own)
                .map(|key| &by_operand[&key])
                .min_by_key(|others| others.len());
            for other in others.into_iter().flatten().take(64) {
                let [mine, theirs] =
                    [own, other].map(|each| each.candidate.sought.compound.results[result]);
                let Some(found) = joined(
                    &own.found,
                    &other.found,
                    &other.candidate.sought.compound.fixed,
                ) else {
                    continue;
                };
                if other.candidate.result != result && mine == theirs {
                    for (partial, result) in [(own, result), (other, other.candidate.result)] {
                        if let Some(Value::Result(number, _)) =
                            self.value(partial.root, other.candidate, &found)
                        {
                            self.offer(partial.root, Value::Result(number, result as u8));
                        }
                    }
                }
            }
        }
    }

    /// A match as a value, if it can take `root`'s place.
    pub(super) fn value(
        &mut self,
        root: Id,
        candidate: &Candidate<'_>,
        found: &Match,
    ) -> Option<Value> {
        let compound = candidate.sought.compound;
        let described = &self.target.isa().instructions[compound.instruction];
        let (mut values, mut needs, mut extra) = (Vec::new(), Vec::new(), 0);
        for (operand, described) in described.operands.iter().enumerate() {
            let OperandKind::Register {
                access: access @ (Access::In | Access::InOut),
                ..
            } = described.kind
            else {
                continue;
            };
            let value = found.values[operand].clone().unwrap_or(Value::Constant(0));
            extra += match (&value, access) {
                (Value::Node(Graph::BASE), Access::InOut) => return None,
                (Value::Constant(_), Access::InOut) => INSTRUCTION,
                (Value::Node(id), Access::InOut) => self.copy(*id, root, candidate, operand),
                (Value::Constant(0), _) => 2,
                _ => 0,
            };
            values.push(value);
            needs.push(found.needs[operand]);
        }
        let has_load = candidate
            .sought
            .uses
            .keys()
            .any(|&id| matches!(self.patterns.graph[id].op, Op::Load { .. }));
        let is_sound = values
            .iter()
            .all(|value| self.subject.is_within_reach(value, root))
            && found
                .load
                .map_or(!has_load, |load| self.shape.can_move(load, root));
        let fields = Vec::from_iter(found.fields.iter().map(|field| field.unwrap_or(0)));
        if !is_sound || !self.target.holds_immediates(compound.instruction, &fields) {
            return None;
        }
        let application = Application {
            compound: candidate.number,
            fields,
            values,
            load: found.load,
        };
        let cost = cost_at(self.target.latency(compound.instruction)) + extra;
        let number = self.cover.apply(application, cost, INSTRUCTION - 1 + extra);
        self.needs
            .resize(self.needs.len().max(number + 1), [0; MOST_INPUTS]);
        (self.needs[number].iter_mut().zip(needs)).for_each(|(need, more)| *need |= more);
        Some(Value::Result(number, candidate.result as u8))
    }

    /// The cost of keeping `id` for what else needs it, when the instruction overwrites it.
    fn copy(&self, id: Id, root: Id, candidate: &Candidate<'_>, operand: usize) -> i64 {
        if self.shape.last_use[id.index()] > root || self.graph[id].depth < self.graph[root].depth {
            COPY
        } else if self.subject.uses[id.index()] > candidate.sought.uses_of(self.patterns, operand) {
            UNLIKELY_COPY
        } else {
            0
        }
    }

    pub(super) fn offer(&mut self, root: Id, value: Value) {
        self.require(&value, self.demand[root.index()]);
        self.cover.offer(root, value);
    }

    fn require(&mut self, value: &Value, bits: u128) {
        match value {
            Value::Node(id) => {
                self.demand[id.index()] |= bits;
                self.is_operand[id.index()] = true;
            }
            Value::Constant(_) => {}
            Value::Chain(op, terms) => {
                let bits = term_demand(*op, bits);
                terms.iter().for_each(|(term, _)| self.require(term, bits));
            }
            Value::Result(number, _) => {
                let values = self.cover.application(*number).values.clone();
                (values.iter().zip(self.needs[*number]))
                    .for_each(|(value, bits)| self.require(value, bits));
            }
        }
    }
}

/// Both matches as one, if they agree. The first's compound gives way to one with these immediates `fixed`.
fn joined(own: &Match, other: &Match, fixed: &[Option<u64>]) -> Option<Match> {
    fn either<T: PartialEq + Clone>(a: &Option<T>, b: &Option<T>) -> Option<Option<T>> {
        (a.is_none() || b.is_none() || a == b).then(|| a.as_ref().or(b.as_ref()).cloned())
    }
    let mut both = other.clone();
    for (operand, fixed) in fixed.iter().enumerate() {
        both.values[operand] = either(&own.values[operand], &other.values[operand])?;
        both.needs[operand] |= own.needs[operand];
        if fixed.is_none() {
            both.fields[operand] = either(&own.fields[operand], &other.fields[operand])?;
        }
    }
    both.load = either(&own.load, &other.load)?;
    Some(both)
}
