//! Covers a long sum or bitwise chain with as many instructions as its terms allow.

use cyclesmith_lang::ops::BinaryOp::{Add, Or, Xor};

use super::find::{Candidate, Finder, Heads, MOST_MATCHES};
use crate::capabilities::compounds::chain_of;
use crate::capabilities::search::tree::{Taken, Tree, identity, link, term_demand};
use crate::capabilities::search::{Piece, Value};
use crate::ir::graph::Id;

type Placed<'a> = (&'a Candidate<'a>, Piece);

pub(super) struct Chain {
    tree: Tree,
    pub heads: Heads,
}

/// The terms that are still to be joined, each with when it is ready and whether it is subtracted.
struct Terms(Vec<(u32, Value, bool)>);

impl Terms {
    fn earliest(&mut self, negative: bool) -> Option<(u32, Value, bool)> {
        let alike = (0..self.0.len()).filter(|&place| self.0[place].2 == negative);
        alike
            .min_by_key(|&place| self.0[place].0)
            .map(|place| self.0.remove(place))
    }

    fn fills(&self, piece: &Piece) -> bool {
        [false, true].into_iter().all(|negative| {
            let slots = piece
                .slots
                .iter()
                .filter(|slot| (slot.1 != piece.negative) == negative);
            slots.count() <= self.0.iter().filter(|term| term.2 == negative).count()
        })
    }
}

impl<'a> Finder<'a> {
    /// Each chain that `root` ends.
    pub(super) fn chains(&self, root: Id, demand: u128) -> Vec<Chain> {
        let mut chains = Vec::new();
        for view in self
            .graph
            .forms(root, demand)
            .filter(|view| chain_of(view.op).is_some())
        {
            let others = [Add, Or, Xor]
                .into_iter()
                .filter(|&op| Some(op) != chain_of(view.op));
            for op in chain_of(view.op).into_iter().chain(others) {
                let demand = term_demand(op, demand);
                if let Some(top) = link(self.graph, op, &view, demand) {
                    let tree = Tree::new(self.graph, self.subject.uses, op, &top, demand);
                    let mut heads = Heads::default();
                    for member in &tree.members {
                        heads.all.add(self.heads_of(member.id));
                        if !member.is_shared {
                            heads.own.add(self.heads_of(member.id));
                        }
                    }
                    chains.push(Chain { tree, heads });
                }
            }
        }
        chains
    }

    pub(super) fn pieces(&mut self, root: Id, Chain { tree, heads }: &Chain) {
        let candidates = Vec::from_iter(self.candidates.iter().filter(|each| heads.suit(each)));
        let untouched = tree.untouched(self.graph);
        for &candidate in candidates
            .iter()
            .filter(|each| each.sought.compound.results.len() > 1)
        {
            for piece in self.search(candidate, root).pieces(
                candidate.result,
                tree,
                &untouched,
                MOST_MATCHES,
            ) {
                self.offer_plan(root, tree, &[(candidate, piece)], &[]);
            }
        }
        for is_thrifty in [false, true] {
            let (mut placed, mut fillers, mut are_all_gains) =
                (Vec::<Placed<'a>>::new(), Vec::new(), true);
            for &candidate in candidates.iter().filter(|each| each.is_worth_it_alone()) {
                loop {
                    let taken = placed
                        .last()
                        .map_or(&untouched, |(_, piece)| &piece.taken)
                        .clone();
                    let mut found = self.search(candidate, root).pieces(
                        candidate.result,
                        tree,
                        &taken,
                        MOST_MATCHES,
                    );
                    let takes_nothing =
                        |piece: &mut Piece| piece.taken.members() == taken.members();
                    let empty = found
                        .extract_if(.., takes_nothing)
                        .filter(|piece| piece.slots.len() > 2);
                    fillers.extend(empty.map(|piece| (candidate, piece)));
                    if found.is_empty() {
                        break;
                    }
                    let before = self.plan_gain(root, tree, &placed).unwrap_or(0);
                    let gains = found.iter().enumerate().filter_map(|(place, piece)| {
                        let more = [&placed[..], &[(candidate, piece.clone())]].concat();
                        Some((
                            self.plan_gain(root, tree, &more)? - before,
                            std::cmp::Reverse(place),
                        ))
                    });
                    match gains.max() {
                        Some((gain, place)) if gain > 0 || !is_thrifty => {
                            are_all_gains &= gain > 0;
                            placed.push((candidate, found.swap_remove(place.0)));
                        }
                        _ => break,
                    }
                }
            }
            self.offer_plan(root, tree, &placed, &fillers);
            if are_all_gains {
                break;
            }
        }
    }

    fn plan_gain(&mut self, root: Id, tree: &Tree, placed: &[Placed<'a>]) -> Option<i64> {
        let plan = self.plan(root, tree, placed, &[])?;
        Some(self.cover.gain(root, Some(&plan)))
    }

    fn offer_plan(&mut self, root: Id, tree: &Tree, placed: &[Placed<'a>], fillers: &[Placed<'a>]) {
        if let Some(plan) = self.plan(root, tree, placed, fillers) {
            self.offer(root, plan);
        }
    }

    /// The chain, with the pieces in it. A piece's open slots take the terms that are ready first,
    /// and `fillers`, which are all slots, join what is left. It is `None` if no instruction is used.
    fn plan(
        &mut self,
        root: Id,
        tree: &Tree,
        placed: &[Placed<'a>],
        fillers: &[Placed<'a>],
    ) -> Option<Value> {
        if placed.is_empty() && fillers.is_empty() {
            return None;
        }
        let untouched = tree.untouched(self.graph);
        let mut terms = self.rest(
            root,
            tree,
            placed.last().map_or(&untouched, |(_, piece)| &piece.taken),
        )?;
        let mut placed = Vec::from_iter(placed);
        placed
            .sort_by_cached_key(|(_, piece)| (!piece.slots.is_empty(), self.operands_ready(piece)));
        let mut count = placed.len();
        for (candidate, piece) in placed {
            self.fill(root, tree, candidate, piece, &mut terms)?;
        }
        while let Some((candidate, piece)) = fillers.iter().find(|(_, piece)| terms.fills(piece)) {
            self.fill(root, tree, candidate, piece, &mut terms)?;
            count += 1;
        }
        let terms = terms
            .0
            .into_iter()
            .map(|(_, value, negative)| (value, negative));
        (count > 0).then(|| Value::chain(tree.op, terms.collect()))
    }

    /// What is not taken. All that the loop leaves unchanged is one term.
    fn rest(&self, root: Id, tree: &Tree, taken: &Taken) -> Option<Terms> {
        let (graph, taken) = (self.graph, tree.with_constants(self.graph, taken));
        let (mut terms, mut unchanging) = (Vec::new(), Vec::new());
        for (id, negative) in tree.rest(&taken, true) {
            self.shape.reaches(id, root).then_some(())?;
            match graph[id].depth < graph[root].depth {
                true => unchanging.push((Value::Node(id), negative)),
                false => terms.push((self.shape.ready[id.index()], Value::Node(id), negative)),
            }
        }
        if (taken.constant ^ identity(graph, tree.op)) & tree.demand != 0 {
            unchanging.push((Value::Constant(taken.constant), false));
        }
        if !unchanging.is_empty() {
            terms.push((0, Value::chain(tree.op, unchanging), false));
        }
        Some(Terms(terms))
    }

    fn operands_ready(&self, piece: &Piece) -> u32 {
        let nodes = piece.found.values.iter().filter_map(|value| match value {
            Some(Value::Node(id)) => Some(self.shape.ready[id.index()]),
            _ => None,
        });
        nodes.max().unwrap_or(0)
    }

    fn fill(
        &mut self,
        root: Id,
        tree: &Tree,
        candidate: &Candidate<'_>,
        piece: &Piece,
        terms: &mut Terms,
    ) -> Option<()> {
        let (mut found, mut ready) = (piece.found.clone(), self.operands_ready(piece));
        for &(operand, negative) in &piece.slots {
            let nothing = (0, Value::Constant(identity(self.graph, tree.op)), false);
            let (at, value, _) = terms
                .earliest(negative != piece.negative)
                .unwrap_or(nothing);
            (found.values[operand], found.needs[operand], ready) =
                (Some(value), tree.demand, ready.max(at));
        }
        let latency = self.target.latency(candidate.sought.compound.instruction);
        terms.0.push((
            ready + latency,
            self.value(root, candidate, &found)?,
            piece.negative,
        ));
        Some(())
    }
}
