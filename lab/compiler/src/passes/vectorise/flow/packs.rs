//! Turns the kernel's values into vectors. A *pack* is the values that fill one lane: one, or a group's.

use cyclesmith_lang::Diagnostic;
use cyclesmith_lang::kernel::Op;
use cyclesmith_lang::ops::{BinaryOp, Compute, NodeId, mask};
use rustc_hash::FxHashMap;

use super::{Flow, Leaf};
use crate::capabilities::expand::{Builder, ModularProducts, Word};
use crate::ir::graph::Id;
use crate::passes::vectorise::code::{Argument, Format, Members, Scalar, Variable, present};
use crate::passes::vectorise::nest::Kind;

/// How far below a pack of scalars the search goes for vectors that it can be made of.
const SEARCH_DEPTH: u32 = 6;
/// No vector has more elements than this many bits can count.
const INDEX_BITS: u32 = 13;

struct Pack {
    word: Word,
    /// Its operands are packs.
    compute: Option<Compute>,
    /// The first span that has all its members.
    span: usize,
    /// Whether they are set at once, so that whatever follows one follows all.
    is_simultaneous: bool,
}

/// They are numbered as nodes are, so that the kernel's idioms are found among them.
#[derive(Default)]
pub(super) struct Packs {
    list: Vec<Pack>,
    known: FxHashMap<(Members, bool), NodeId>,
    /// The first pack to have a node at a position.
    placed: FxHashMap<(NodeId, usize, bool), NodeId>,
    /// For the result of a call by name, its pack and position.
    results: FxHashMap<NodeId, (NodeId, usize)>,
    /// Joins that have variables for their inputs, and not yet the inputs.
    open: Vec<(Members, Vec<Variable>)>,
    products: ModularProducts,
}

/// Values of one kin can be made by one instruction.
#[derive(PartialEq)]
enum Kin {
    /// With its operands' widths in their place.
    Compute(Compute),
    Load(usize),
    Join(usize),
    Result(NodeId),
    Alone(NodeId),
}

impl Packs {
    pub(super) fn word(&self, pack: NodeId) -> &Word {
        &self.list[pack.index()].word
    }

    fn add(&mut self, members: &[Option<NodeId>], single: bool, pack: Pack) -> NodeId {
        self.list.push(pack);
        let id = NodeId(self.list.len() as u32 - 1);
        self.known.insert((members.to_vec(), single), id);
        id
    }

    fn place(&mut self, members: &[Option<NodeId>], single: bool, pack: NodeId) {
        for (position, member) in present(members) {
            self.placed
                .entry((member, position, single))
                .or_insert(pack);
        }
    }

    pub(super) fn add_results(
        &mut self,
        results: &[NodeId],
        value: Id,
        format: Format,
        span: usize,
    ) {
        let members = Members::from_iter(results.iter().copied().map(Some));
        let word = Word {
            limbs: vec![value],
            width: format.bits,
        };
        let pack = self.add(
            &members,
            format.single,
            Pack {
                word,
                compute: None,
                span,
                is_simultaneous: true,
            },
        );
        self.place(&members, format.single, pack);
        self.results
            .extend(present(&members).map(|(position, id)| (id, (pack, position))));
    }
}

fn first(members: &[Option<NodeId>]) -> NodeId {
    present(members).next().expect("a pack is never empty").1
}

impl Flow<'_> {
    /// A lone group that has the node as one whole element, and its position there. It is ready when
    /// the node is, or else by the end of `span`.
    pub(super) fn holder_of(&self, id: NodeId, span: Option<usize>) -> Option<(Id, usize)> {
        (0..self.unit.group).find_map(|position| {
            let pack = &self.packs.list[self.packs.placed.get(&(id, position, true))?.index()];
            let is_ready = pack.is_simultaneous
                || span.is_some_and(|span| self.nest.dominates(pack.span, span));
            (is_ready && pack.word.width == self.unit.bits)
                .then_some((pack.word.limbs[0], position))
        })
    }

    fn latest_span(&self, members: &[Option<NodeId>]) -> usize {
        present(members)
            .filter_map(|(_, id)| self.nest.home(id))
            .max()
            .unwrap_or(0)
    }

    /// The low element of a pack.
    pub(super) fn element(
        &mut self,
        members: &[Option<NodeId>],
        single: bool,
    ) -> Result<Id, Diagnostic> {
        let pack = self.pack(members, single)?;
        Ok(self.packs.word(pack).limbs[0])
    }

    pub(super) fn pack(
        &mut self,
        members: &[Option<NodeId>],
        single: bool,
    ) -> Result<NodeId, Diagnostic> {
        let nest = self.nest;
        let members = &Members::from_iter(
            members
                .iter()
                .map(|member| member.map(|id| nest.resolve(id))),
        );
        if let Some(&known) = self.packs.known.get(&(members.clone(), single)) {
            return Ok(known);
        }
        let (leader, span) = (first(members), self.latest_span(members));
        let (mut compute, mut is_simultaneous) = (None, false);
        let covering = self.covering_packs(members, single);
        if self.is_repeated(members) && (covering.is_none() || nest.constant(leader).is_some()) {
            let word = self.repeated(leader);
            let compute = nest.constant(leader).map(Compute::Constant);
            return Ok(self.packs.add(
                members,
                single,
                Pack {
                    word,
                    compute,
                    span,
                    is_simultaneous,
                },
            ));
        }
        let is_scalar = |id| nest.kind(id) == Kind::Scalar;
        let word = if let Some(packs) = covering {
            self.merged(members, single, |position| {
                packs[position] == packs[first_position(members)]
            })?
        } else if present(members).all(|(_, id)| is_scalar(id))
            && !self.is_natural(members, single, SEARCH_DEPTH)
        {
            self.of_scalars(members, single)?
        } else if !self.are_kin(members) {
            let is_like_leader = |id| {
                is_scalar(id) == is_scalar(leader)
                    && (is_scalar(id) || self.kin(id) == self.kin(leader))
            };
            let alike = Vec::from_iter(
                members
                    .iter()
                    .map(|member| member.is_some_and(is_like_leader)),
            );
            self.merged(members, single, |position| alike[position])?
        } else {
            match self.kin(leader) {
                Kin::Compute(_) => {
                    let (operation, word) = self.computed(members, single)?;
                    compute = Some(operation);
                    word
                }
                Kin::Load(_) => self.loaded(members, single)?,
                Kin::Join(span) => {
                    is_simultaneous = true;
                    self.joined(members, span)?
                }
                Kin::Result(pack) => self.permuted(members, pack)?,
                Kin::Alone(_) => unreachable!("what has no kin is a scalar or the counter"),
            }
        };
        let pack = self.packs.add(
            members,
            single,
            Pack {
                word,
                compute,
                span,
                is_simultaneous,
            },
        );
        self.packs.place(members, single, pack);
        Ok(pack)
    }

    pub(super) fn come_from_members(&mut self, members: &[Option<NodeId>]) {
        let is_secret = present(members).any(|(_, id)| self.nest.node(id).secret);
        self.come_from(self.nest.node(first(members)).origin, is_secret);
    }

    fn is_repeated(&self, members: &[Option<NodeId>]) -> bool {
        let leader = first(members);
        self.nest.kind(leader) != Kind::Vector && present(members).all(|(_, id)| id == leader)
    }

    fn kin(&self, id: NodeId) -> Kin {
        let nest = self.nest;
        if let Some(visit) = self.places.load(id) {
            return Kin::Load(visit.family);
        }
        match (
            nest.node(id).op,
            nest.joins.get(&id),
            self.packs.results.get(&id),
        ) {
            (.., Some(&(pack, _))) => Kin::Result(pack),
            (_, Some(join), _) if nest.kind(id) == Kind::Vector => Kin::Join(join.span),
            (Op::Compute(compute), ..) if nest.home(id).is_some() => {
                Kin::Compute(compute.map(|operand| NodeId(nest.node(operand).width)))
            }
            _ => Kin::Alone(id),
        }
    }

    fn are_kin(&self, members: &[Option<NodeId>]) -> bool {
        let kin = self.kin(first(members));
        present(members).all(|(_, id)| self.kin(id) == kin)
    }

    /// For each position, a pack that has its member there, if one or two have them all.
    fn covering_packs(
        &self,
        members: &[Option<NodeId>],
        single: bool,
    ) -> Option<Vec<Option<NodeId>>> {
        let (mut packs, span) = (vec![None; members.len()], self.latest_span(members));
        let is_ready = |pack: &&NodeId| {
            self.nest
                .dominates(self.packs.list[pack.index()].span, span)
        };
        for (position, id) in present(members) {
            packs[position] = Some(
                *self
                    .packs
                    .placed
                    .get(&(id, position, single))
                    .filter(is_ready)?,
            );
        }
        let distinct = std::collections::BTreeSet::from_iter(packs.iter().flatten());
        let is_constant = present(members).all(|(_, id)| self.nest.constant(id).is_some());
        (distinct.len() == 1 || distinct.len() == 2 && !is_constant).then_some(packs)
    }

    /// Whether scalars are better made in a vector than copied into one.
    fn is_natural(&self, members: &[Option<NodeId>], single: bool, depth: u32) -> bool {
        if !self.are_kin(members) || depth == 0 {
            return false;
        }
        match self.kin(first(members)) {
            Kin::Load(_) => self.neighbours(members).is_some(),
            Kin::Compute(_) => self.operand_packs(members).iter().all(|operand| {
                self.is_repeated(operand)
                    || present(operand).all(|(_, id)| self.nest.constant(id).is_some())
                    || self.covering_packs(operand, single).is_some()
                    || self.is_natural(operand, single, depth - 1)
            }),
            _ => false,
        }
    }

    fn operand_packs(&self, members: &[Option<NodeId>]) -> Vec<Members> {
        let operands = |id: NodeId| match self.nest.node(id).op {
            Op::Compute(compute) => Vec::from_iter(compute.operands()),
            _ => Vec::new(),
        };
        let each = |place: usize| {
            members
                .iter()
                .map(|member| member.map(|id| operands(id)[place]))
                .collect()
        };
        (0..operands(first(members)).len()).map(each).collect()
    }

    fn computed(
        &mut self,
        members: &[Option<NodeId>],
        single: bool,
    ) -> Result<(Compute, Word), Diagnostic> {
        let mut operands = Vec::new();
        for operand in self.operand_packs(members) {
            operands.push(self.pack(&operand, single)?);
        }
        let (node, mut operands) = (self.nest.node(first(members)), operands.into_iter());
        let Op::Compute(compute) = node.op else {
            unreachable!("its kin says so")
        };
        let compute = compute.map(|own| operands.next().unwrap_or(own));
        self.come_from_members(members);
        let Packs { list, products, .. } = &mut self.packs;
        let mut builder = Builder {
            graph: &mut self.graph,
            abilities: Some(&self.unit.patterns.abilities),
        };
        let describe = |pack: NodeId| (list[pack.index()].compute, list[pack.index()].word.width);
        Ok((
            compute,
            builder.operation(products, (compute, node.width), &describe, &|pack| {
                &list[pack.index()].word
            }),
        ))
    }

    fn limbs_of(&self, id: NodeId) -> impl Iterator<Item = (Scalar, u32)> + use<> {
        let (constant, width, bits) = (
            self.nest.constant(id),
            self.nest.node(id).width,
            self.unit.bits,
        );
        (0..width).step_by(bits as usize).map(move |low| {
            let scalar = constant.map_or(Scalar::Limb(id, low), |value| {
                Scalar::Constant(value >> low & mask(bits))
            });
            (scalar, (width - low).min(bits))
        })
    }

    /// One value in every position.
    fn repeated(&mut self, id: NodeId) -> Word {
        self.come_from_members(&[Some(id)]);
        let limbs = self.limbs_of(id).map(|(scalar, bits)| match scalar {
            Scalar::Constant(value) => self.graph.constant(value),
            limb => self.leaf(Leaf::Scalar(limb), !mask(bits)),
        });
        let word = Word {
            limbs: limbs.collect(),
            width: self.nest.node(id).width,
        };
        let Kind::Stepping(stride) = self.nest.kind(id) else {
            return word;
        };
        let (width, number) = (word.width, self.lane_number());
        let mut lane = self.builder().constant(0, width);
        lane.limbs[0] = number;
        let stride = self.builder().constant(stride, width);
        let distance = self.binary(BinaryOp::Mul, &lane, &stride);
        self.binary(BinaryOp::Add, &distance, &word)
    }

    pub(super) fn binary(&mut self, op: BinaryOp, a: &Word, b: &Word) -> Word {
        let compute = Compute::Binary(op, NodeId(0), NodeId(1));
        self.builder()
            .compute(compute, a.width, &|operand| [a, b][operand.index()])
    }

    fn index(&mut self) -> Id {
        let mark = self.graph.context.mark;
        self.come_from(mark.origin, false);
        let index = self.leaf(Leaf::Index, !mask(INDEX_BITS));
        self.graph.context.mark = mark;
        index
    }

    pub(super) fn lane_number(&mut self) -> Id {
        let index = self.index();
        self.graph
            .with(BinaryOp::Shr, index, self.unit.group.ilog2())
    }

    /// An element's place in its group.
    pub(super) fn position(&mut self) -> Id {
        let index = self.index();
        self.graph.low_bits(index, self.unit.group.ilog2())
    }

    /// The members at the positions that `is_first` picks, and the rest, as two packs that are then merged.
    fn merged(
        &mut self,
        members: &[Option<NodeId>],
        single: bool,
        is_first: impl Fn(usize) -> bool,
    ) -> Result<Word, Diagnostic> {
        let side = |wanted: bool| {
            Members::from_iter(
                (0..members.len()).map(|at| members[at].filter(|_| is_first(at) == wanted)),
            )
        };
        let (mut few, mut many) = (side(true), side(false));
        if present(&many).next().is_none() {
            let pack = self.packs.placed[&(first(members), first_position(members), single)];
            return Ok(self.packs.word(pack).clone());
        }
        if present(&few).count() > present(&many).count() {
            (few, many) = (many, few);
        }
        let (chosen, other) = (self.pack(&few, single)?, self.pack(&many, single)?);
        self.come_from_members(members);
        let position = self.position();
        let is_chosen = match present(&few).count() {
            1 => self
                .graph
                .with(BinaryOp::Eq, position, first_position(&few) as u128),
            _ => {
                let set = self
                    .graph
                    .constant(present(&few).map(|(position, _)| 1 << position).sum());
                let shifted = self.graph.binary(BinaryOp::Shr, set, position);
                self.graph.low_bits(shifted, 1)
            }
        };
        let (chosen, other) = (
            self.packs.word(chosen).clone(),
            self.packs.word(other).clone(),
        );
        let limbs = (chosen.limbs.iter().zip(other.limbs))
            .map(|(&a, b)| self.builder().select(is_chosen, a, b));
        Ok(Word {
            limbs: limbs.collect(),
            width: chosen.width,
        })
    }

    /// Scalars, by way of memory.
    fn of_scalars(&mut self, members: &[Option<NodeId>], single: bool) -> Result<Word, Diagnostic> {
        self.come_from_members(members);
        let limbs = (0..self.limbs_of(first(members)).count()).map(|limb| {
            let elements = members
                .iter()
                .map(|member| Some(self.limbs_of((*member)?).nth(limb)?.0));
            self.staged(elements.collect(), single)
        });
        Ok(Word {
            limbs: limbs.collect::<Result<_, _>>()?,
            width: self.nest.node(first(members)).width,
        })
    }

    fn joined(&mut self, members: &[Option<NodeId>], span: usize) -> Result<Word, Diagnostic> {
        self.come_from_members(members);
        let (format, width) = (
            self.unit.format(self.is_single()),
            self.nest.node(first(members)).width,
        );
        let (mut limbs, mut passed) = (Vec::new(), Vec::new());
        for _ in 0..width.div_ceil(format.bits) {
            let [from, to] = [(); 2].map(|()| self.storage.vector(format));
            let copy = self.unit.copy(to, from, format, self.source())?;
            self.borders[span].entry.push(copy);
            limbs.push(self.leaf(Leaf::Variable(to), 0));
            passed.push(from);
        }
        self.packs.open.push((members.to_vec(), passed));
        Ok(Word { limbs, width })
    }

    pub(super) fn close_joins(&mut self) -> Result<(), Diagnostic> {
        let (joins, format) = (&self.nest.joins, self.unit.format(self.is_single()));
        while let Some((members, passed)) = self.packs.open.pop() {
            for (side, (_, span)) in joins[&first(&members)].inputs.into_iter().enumerate() {
                let inputs = Members::from_iter(
                    members
                        .iter()
                        .map(|member| member.map(|id| joins[&id].inputs[side].0)),
                );
                let pack = self.pack(&inputs, format.single)?;
                self.come_from_members(&members);
                for (&to, limb) in passed.iter().zip(self.packs.word(pack).limbs.clone()) {
                    let from = self.vector(limb, format.single);
                    let copy = self.unit.copy(to, from, format, self.source())?;
                    self.borders[span].exit.push(copy);
                }
            }
        }
        Ok(())
    }

    /// An instruction's results, in other positions than it leaves them in.
    fn permuted(&mut self, members: &[Option<NodeId>], pack: NodeId) -> Result<Word, Diagnostic> {
        self.come_from_members(members);
        let format = self.unit.format(self.is_single());
        let positions = members
            .iter()
            .map(|member| Some(Scalar::Constant(self.packs.results[&(*member)?].1 as u128)));
        let within = self.staged(positions.collect(), format.single)?;
        let lane = self.lane_number();
        let start = self
            .graph
            .with(BinaryOp::Shl, lane, self.unit.group.ilog2());
        let index = self.graph.binary(BinaryOp::Add, start, within);
        let [from, index] = [self.packs.word(pack).limbs[0], index]
            .map(|id| Argument::read(self.vector(id, format.single)));
        let result = self.storage.vector(format);
        self.add(
            "vrgather.vv",
            vec![Argument::write(result), from, index],
            format,
        )?;
        Ok(Word {
            limbs: vec![self.leaf(Leaf::Variable(result), 0)],
            width: format.bits,
        })
    }
}

fn first_position(members: &[Option<NodeId>]) -> usize {
    members.iter().take_while(|member| member.is_none()).count()
}
