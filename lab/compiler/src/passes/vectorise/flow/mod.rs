//! What a nest computes in vectors: a graph of one element's work, between the steps that are already
//! chosen, which are its loads, stores and calls by name.

mod memory;
mod packs;
mod scalars;

use cyclesmith_lang::Diagnostic;
use cyclesmith_lang::isa::vector::Placement;
use cyclesmith_lang::isa::{self, Instruction, OperandKind};
use cyclesmith_lang::kernel::{OriginId, Statement};
use cyclesmith_lang::ops::NodeId;
use rustc_hash::{FxHashMap, FxHashSet};

use self::packs::Packs;
use super::code::{Argument, Format, Holder, Members, Scalar, Source, Step, Storage, Variable};
use super::nest::{Kind, Nest};
use super::places::{Places, Visit};
use super::unit::Unit;
use crate::capabilities::expand::Builder;
use crate::ir::class::Class;
use crate::ir::graph::{Graph, Id, Mark};

/// What an input of the graph stands for.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(super) enum Leaf {
    /// The number of the element.
    Index,
    Scalar(Scalar),
    Variable(Variable),
}

/// A node of the graph that a variable has to hold.
#[derive(Clone, Copy)]
pub(super) struct Wanted {
    pub id: Id,
    pub variable: Variable,
    pub rank: usize,
}

/// The copies by which a span takes and passes the values of joins.
#[derive(Clone, Default)]
pub(super) struct Border {
    pub entry: Vec<Step>,
    pub exit: Vec<Step>,
}

pub(super) struct Flow<'a> {
    pub unit: Unit<'a>,
    pub nest: &'a Nest<'a>,
    pub places: &'a Places,
    pub graph: Graph,
    pub leaves: FxHashMap<Id, Leaf>,
    inputs: FxHashMap<Leaf, Id>,
    packs: Packs,
    /// The runs of loads, and what each load of those that are done has become.
    pub segments: Vec<Vec<Visit>>,
    pub fields: FxHashMap<NodeId, Id>,
    pub storage: Storage,
    pub steps: Vec<Step>,
    pub borders: Vec<Border>,
    pub wanted: Vec<Wanted>,
    held: FxHashMap<(Id, bool, bool), Variable>,
    /// The places in the nest of the stores that steps have taken over.
    pub vector_stores: FxHashSet<usize>,
    /// The nodes that vary, and that scalar code computes all the same.
    pub kept: FxHashSet<NodeId>,
    extracted: FxHashSet<NodeId>,
}

impl<'a> Flow<'a> {
    /// `called` has the kernel's instructions, and `exported` the nodes that are used after the nest.
    pub(super) fn new(
        unit: Unit<'a>,
        (nest, places): (&'a Nest<'a>, &'a Places),
        called: &[(usize, Instruction)],
        exported: &[NodeId],
    ) -> Result<Self, Diagnostic> {
        let mut flow = Flow {
            unit,
            nest,
            places,
            graph: Graph::new(unit.bits),
            leaves: FxHashMap::default(),
            inputs: FxHashMap::default(),
            packs: Packs::default(),
            segments: Vec::new(),
            fields: FxHashMap::default(),
            storage: Storage {
                variables: Vec::new(),
                regions: Vec::new(),
                first_region: nest.around.regions.len(),
            },
            steps: Vec::new(),
            borders: vec![Border::default(); nest.spans.len()],
            wanted: Vec::new(),
            held: FxHashMap::default(),
            vector_stores: FxHashSet::default(),
            kept: FxHashSet::default(),
            extracted: FxHashSet::default(),
        };
        flow.follow_statements(called)?;
        flow.close_joins()?;
        flow.serve_scalar_code(exported)?;
        Ok(flow)
    }

    /// Whether the nest has one lane.
    pub(super) fn is_single(&self) -> bool {
        self.nest.counter.is_none()
    }

    pub(super) fn builder(&mut self) -> Builder<'_> {
        Builder {
            graph: &mut self.graph,
            abilities: Some(&self.unit.patterns.abilities),
        }
    }

    /// What is built from now on comes from there.
    pub(super) fn come_from(&mut self, origin: OriginId, secret: bool) {
        self.graph.context.mark = Mark {
            origin,
            class: Class::Move,
            secret,
        };
    }

    pub(super) fn source(&self) -> Source {
        let Mark { origin, secret, .. } = self.graph.context.mark;
        Source {
            origin,
            is_secret: secret,
            rank: self.graph.len(),
        }
    }

    pub(super) fn leaf(&mut self, leaf: Leaf, zeros: u128) -> Id {
        let id = *(self.inputs.entry(leaf)).or_insert_with(|| self.graph.fresh_input(zeros));
        self.leaves.insert(id, leaf);
        id
    }

    /// The variable that will hold a node.
    pub(super) fn hold(&mut self, id: Id, holder: Holder, rank: usize) -> Variable {
        let id = if holder.is_mask {
            id
        } else {
            self.graph.strip(id, self.graph.ones())
        };
        if let Some(&Leaf::Variable(variable)) = self.leaves.get(&id) {
            return variable;
        }
        *(self.held.entry((id, holder.format.single, holder.is_mask))).or_insert_with(|| {
            let (variable, rank) = (self.storage.variable(holder), rank.min(id.index()));
            self.wanted.push(Wanted { id, variable, rank });
            variable
        })
    }

    pub(super) fn vector(&mut self, id: Id, single: bool) -> Variable {
        self.hold(
            id,
            Holder {
                format: self.unit.format(single),
                is_mask: false,
            },
            usize::MAX,
        )
    }

    pub(super) fn add(
        &mut self,
        mnemonic: &str,
        arguments: Vec<Argument>,
        format: Format,
    ) -> Result<&mut Step, Diagnostic> {
        let step = self.unit.step(mnemonic, arguments, format, self.source())?;
        let place = self.steps.len();
        self.steps.push(step);
        Ok(&mut self.steps[place])
    }

    /// Taking them in order keeps the graph in the order of the source, and the recursion shallow.
    fn follow_statements(&mut self, called: &[(usize, Instruction)]) -> Result<(), Diagnostic> {
        let (nest, single) = (self.nest, self.is_single());
        let last = |run: &[Visit]| run.iter().map(|visit| visit.reach.sequence).max();
        let stores = self.places.runs(true, |visit| self.most_in_run(visit));
        let stores = FxHashMap::from_iter(stores.into_iter().map(|run| (last(&run), run)));
        let data = nest.data();
        for (sequence, (_, statement)) in nest.statements().enumerate() {
            match *statement {
                Statement::Define(id)
                    if self.unit.group == 1
                        && !single
                        && nest.kind(id) == Kind::Vector
                        && data.contains(&id) =>
                {
                    self.pack(&[Some(id)], single)?;
                }
                Statement::Elementwise {
                    instruction,
                    ref arguments,
                    ref results,
                    origin,
                } => self.call(&called[instruction], arguments, results, origin)?,
                _ => {
                    if let Some(run) = stores.get(&Some(sequence)) {
                        self.store(run)?;
                    }
                }
            }
        }
        Ok(())
    }

    fn call(
        &mut self,
        (index, described): &(usize, Instruction),
        given: &[NodeId],
        results: &[NodeId],
        origin: OriginId,
    ) -> Result<(), Diagnostic> {
        let (unit, nest) = (self.unit, self.nest);
        let (format, mut given) = (unit.format(self.is_single()), given.iter().copied());
        let (result, lane) = (self.storage.vector(format), unit.lane(*index, format));
        let mut arguments = Vec::new();
        for (operand, each) in described.operands_but_mask() {
            let count = lane.shapes[operand].map_or(1, |shape| shape.parts);
            let count = if each.kind.access() == isa::Access::Out {
                0
            } else {
                count
            };
            let members = Members::from_iter(given.by_ref().take(count).map(Some));
            let is_shared =
                lane.shapes[operand].is_none_or(|shape| shape.placement == Placement::First);
            let varies = members
                .iter()
                .flatten()
                .any(|&id| nest.kind(id) != Kind::Scalar);
            if is_shared && varies && (!format.single || lane.shapes[operand].is_none()) {
                let message = format!(
                    "`{}` of `{}` serves every lane, so it must not come from a vector",
                    each.name, described.mnemonic
                );
                return Err(unit.error(origin, message));
            }
            arguments.push(match (each.kind, lane.shapes[operand], &members[..]) {
                (OperandKind::Immediate { .. }, _, &[Some(field)]) => {
                    Argument::Immediate(nest.constant(field).unwrap_or(0) as u64)
                }
                (_, None, &[Some(value)]) => {
                    Argument::Scalar(Scalar::Limb(value, 0), nest.node(value).width)
                }
                (_, _, []) => Argument::write(result),
                _ => {
                    let single = is_shared || format.single;
                    let value = self.element(&members, single)?;
                    match (self.vector(value, single), each.kind.access()) {
                        (from, isa::Access::InOut) => Argument::Update { from, to: result },
                        (from, _) => Argument::read(from),
                    }
                }
            });
        }
        self.come_from(origin, nest.node(results[0]).secret);
        self.steps
            .push(Step::new(*index, arguments, format, self.source()));
        let value = self.leaf(Leaf::Variable(result), 0);
        self.packs
            .add_results(results, value, format, nest.home(results[0]).unwrap_or(0));
        Ok(())
    }
}
