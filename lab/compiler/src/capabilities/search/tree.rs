//! A chain of one operation, such as a sum, whose terms a match may take in any order.

use cyclesmith_lang::ops::BinaryOp::{self, *};

use super::Value;
use crate::capabilities::compounds::chain_of;
use crate::ir::graph::{Form, Graph, Id, Op, up_to_highest};

const MOST_MEMBERS: usize = 1024;
/// How many links that have other uses are opened, in all and one within another.
const MOST_SHARED: u32 = 12;
const DEEPEST_SHARED: u32 = 3;

/// A term, and whether it is subtracted.
pub(crate) type Term = (Id, bool);

/// The bits of each term that the bits `demand` of a chain depend on.
pub(crate) fn term_demand(op: BinaryOp, demand: u128) -> u128 {
    if matches!(op, Add | Mul) {
        up_to_highest(demand)
    } else {
        demand
    }
}

pub(crate) fn identity(graph: &Graph, op: BinaryOp) -> u128 {
    match op {
        And => graph.ones(),
        Mul => 1,
        _ => 0,
    }
}

/// The two terms that `form` joins, if on the bits `demand` it is a link of a chain of `op`.
pub(crate) fn link(graph: &Graph, op: BinaryOp, form: &Form, demand: u128) -> Option<[Term; 2]> {
    let (Op::Binary(own), &[a, b]) = (form.op, form.operands()) else {
        return None;
    };
    let joins = |op| matches!(op, Add | Or | Xor);
    let carries = if own == Add {
        up_to_highest(demand)
    } else {
        demand
    };
    let is_disjoint = graph.possible(a) & graph.possible(b) & carries == 0;
    let is_mask = own == And && graph.value(b).is_some();
    (chain_of(form.op) == Some(op) && !is_mask || joins(op) && joins(own) && is_disjoint)
        .then_some([(a, false), (b, own == Sub)])
}

/// As [`link`], for a node.
pub(crate) fn link_at(graph: &Graph, op: BinaryOp, id: Id, demand: u128) -> Option<[Term; 2]> {
    let node = &graph[graph.strip(id, demand)];
    chain_of(node.op)?;
    link(graph, op, &Form::new(node.op, node.operands()), demand)
}

#[derive(Clone, Copy)]
pub(crate) struct Member {
    pub id: Id,
    pub negative: bool,
    /// The members from the next one up to here are its own terms.
    end: usize,
    /// Whether it lies within a link that something else uses.
    pub is_shared: bool,
}

/// Every term and link of a chain, each link before its terms.
pub(crate) struct Tree {
    pub op: BinaryOp,
    /// The bits that are needed of each term.
    pub demand: u128,
    pub members: Vec<Member>,
}

/// What matches have used of a tree.
#[derive(Clone)]
pub(crate) struct Taken {
    members: Vec<usize>,
    /// What must be added to the rest, because more was taken than a constant term held.
    pub constant: u128,
}

impl Taken {
    pub(crate) fn members(&self) -> &[usize] {
        &self.members
    }

    pub(super) fn with(&self, member: usize) -> Self {
        Self {
            members: [&self.members[..], &[member]].concat(),
            ..*self
        }
    }
}

impl Tree {
    pub(crate) fn new(
        graph: &Graph,
        uses: &[u32],
        op: BinaryOp,
        terms: &[Term],
        demand: u128,
    ) -> Self {
        let (mut members, mut opened) = (Vec::<Member>::new(), 0);
        let mut pending = Vec::from_iter(terms.iter().rev().map(|&term| (term, 0, None)));
        let mut parents = Vec::new();
        while let Some(((id, negative), depth, parent)) = pending.pop() {
            let place = members.len();
            members.push(Member {
                id,
                negative,
                end: place + 1,
                is_shared: depth > 0,
            });
            parents.push(parent);
            let Some(terms) = link_at(graph, op, id, demand).filter(|_| place < MOST_MEMBERS)
            else {
                continue;
            };
            let shared = uses[id.index()].max(uses[graph.strip(id, demand).index()]) > 1;
            if shared && (depth == DEEPEST_SHARED || opened == MOST_SHARED) {
                continue;
            }
            opened += u32::from(shared);
            let below = |(id, minus): Term| {
                (
                    (id, negative != minus),
                    depth + u32::from(shared),
                    Some(place),
                )
            };
            pending.extend(terms.into_iter().rev().map(below));
        }
        for (place, parent) in parents.into_iter().enumerate().rev() {
            if let Some(parent) = parent {
                members[parent].end = members[parent].end.max(members[place].end);
            }
        }
        Self {
            op,
            demand,
            members,
        }
    }

    pub(crate) fn untouched(&self, graph: &Graph) -> Taken {
        Taken {
            members: Vec::new(),
            constant: identity(graph, self.op),
        }
    }

    fn holds(&self, outer: usize, inner: usize) -> bool {
        (outer..self.members[outer].end).contains(&inner)
    }

    fn is_free(&self, place: usize, taken: &Taken) -> bool {
        (taken.members.iter()).all(|&other| !self.holds(other, place) && !self.holds(place, other))
    }

    /// The members that could still be taken, those that nothing else needs first.
    pub(crate) fn free<'a>(&'a self, taken: &'a Taken) -> impl Iterator<Item = usize> + 'a {
        let of_kind = move |shared| {
            (0..self.members.len()).filter(move |&place| self.members[place].is_shared == shared)
        };
        of_kind(false)
            .chain(of_kind(true))
            .filter(|&place| self.is_free(place, taken))
    }

    /// Takes a node, whole or term by term.
    pub(super) fn take(
        &self,
        graph: &Graph,
        (id, negative): Term,
        taken: &Taken,
        depth: u32,
    ) -> Option<Taken> {
        let plain = graph.strip(id, self.demand);
        let is_it = |&place: &usize| {
            let member = self.members[place];
            member.negative == negative && graph.strip(member.id, self.demand) == plain
        };
        if let Some(place) = self.free(taken).find(is_it) {
            return Some(taken.with(place));
        }
        if let Some(value) = graph.value(plain) {
            return self.take_constant(graph, value, negative, taken);
        }
        let terms = link_at(graph, self.op, id, self.demand).filter(|_| depth < 6)?;
        terms
            .into_iter()
            .try_fold(taken.clone(), |taken, (id, minus)| {
                self.take(graph, (id, negative != minus), &taken, depth + 1)
            })
    }

    /// Takes `value` out of a constant term of a sum or an exclusive or, and leaves the difference.
    pub(super) fn take_constant(
        &self,
        graph: &Graph,
        value: u128,
        negative: bool,
        taken: &Taken,
    ) -> Option<Taken> {
        if !matches!(self.op, Add | Xor) {
            return None;
        }
        let mut taken = self.with_constants(graph, taken);
        let back = if self.op == Add && !negative {
            Sub
        } else {
            self.op
        };
        taken.constant = back.apply(taken.constant, value, graph.width);
        Some(taken)
    }

    /// `taken`, with the chain's own constant terms moved into its `constant`.
    pub(crate) fn with_constants(&self, graph: &Graph, taken: &Taken) -> Taken {
        let mut more = taken.clone();
        for place in self.free(taken) {
            let member = self.members[place];
            let is_open = !member.is_shared
                || more.constant == identity(graph, self.op) && taken.members.is_empty();
            if let Some(value) = graph.value(member.id).filter(|_| is_open) {
                let op = if member.negative { Sub } else { self.op };
                more.constant = op.apply(more.constant, value, graph.width);
                more.members.push(place);
            }
        }
        more
    }

    /// The terms that are left. With `apart`, a link that nothing else uses gives its own terms.
    pub(crate) fn rest(&self, taken: &Taken, apart: bool) -> Vec<Term> {
        let (mut terms, mut place) = (Vec::new(), 0);
        while let Some(member) = self.members.get(place) {
            let opens = apart && member.end > place + 1 && !self.members[place + 1].is_shared;
            place = if taken.members.contains(&place) {
                member.end
            } else if opens || !self.is_free(place, taken) {
                place + 1
            } else {
                terms.push((member.id, member.negative));
                member.end
            };
        }
        terms
    }

    /// All that is left, as one value, which is subtracted if `negative`.
    pub(super) fn remainder(&self, graph: &Graph, taken: &Taken, negative: bool) -> Option<Value> {
        let mut terms = Vec::new();
        let mut constant = taken.constant;
        for (id, minus) in self.rest(taken, false) {
            match graph.value(id) {
                Some(value) => {
                    constant = if minus { Sub } else { self.op }.apply(constant, value, graph.width)
                }
                None => terms.push((Value::Node(id), minus != negative)),
            }
        }
        if negative {
            constant = constant.wrapping_neg() & graph.ones();
        }
        if terms.is_empty() {
            return Some(Value::Constant(constant));
        }
        // Its negative would cost an instruction, and would let any sum pass for a difference.
        if terms.iter().all(|&(_, minus)| minus) && constant == 0 && negative {
            return None;
        }
        if (constant ^ identity(graph, self.op)) & self.demand != 0 {
            terms.push((Value::Constant(constant), false));
        }
        Some(Value::chain(self.op, terms))
    }
}
