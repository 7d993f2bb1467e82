//! Finds a shorter instruction that does the same as another in the same time.
//!
//! Both meanings are worked out on the operands at hand, with registers left unknown, and must come
//! to the same terms.

use cyclesmith_lang::isa::{self, Access, Effect, OperandKind};
use cyclesmith_lang::ops::{BinaryOp, Compute, NodeId, UnaryOp, mask, signed};
use cyclesmith_target::Target;
use rustc_hash::FxHashMap;

use super::jumps::displacement;
use crate::ir::code::{Instruction, Operand};

/// Stands for a label's distance. Whether the real one is in reach is found out later.
const DISTANCE: i64 = 64;
/// Each of an instruction's operands is tried in each place of the shorter one.
const MOST_OPERANDS: usize = 4;

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Term {
    Constant(u128),
    Register(u32),
    /// This far from the instruction's own address.
    Pc(u128),
    /// The address of the instruction after it.
    Next,
    Compute(Compute, u32),
    Load(NodeId, u32),
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Change {
    Write(u32, NodeId),
    Store(NodeId, NodeId, u32),
    Jump(Option<NodeId>, NodeId),
}

/// A shorter instruction, and its operands.
type Form = (usize, Vec<Operand>);

pub(crate) struct Compressor<'a> {
    target: &'a Target,
    /// For each instruction that has been asked about, the shorter ones of its kind and cost.
    rivals: FxHashMap<usize, Vec<usize>>,
    known: FxHashMap<Form, Option<Form>>,
    terms: Vec<Term>,
    places: FxHashMap<Term, NodeId>,
}

/// The general registers that short instructions are limited to. It is empty if none is.
pub(crate) fn favoured_registers(target: &Target) -> std::ops::Range<u32> {
    let isa = target.isa();
    let longest = (0..isa.instructions.len())
        .map(|index| target.length(index))
        .max();
    let short = (isa.instructions.iter().enumerate())
        .filter(|&(index, _)| Some(target.length(index)) < longest);
    let ranges = (short.flat_map(|(_, instruction)| &instruction.operands)).filter_map(|operand| {
        match operand.kind {
            OperandKind::Register {
                file: 0,
                first,
                count: count @ 2..,
                ..
            } => Some(first..first + count),
            _ => None,
        }
    });
    ranges
        .min_by_key(ExactSizeIterator::len)
        .unwrap_or_default()
}

impl<'a> Compressor<'a> {
    pub(crate) fn new(target: &'a Target) -> Self {
        Self {
            target,
            rivals: FxHashMap::default(),
            known: FxHashMap::default(),
            terms: Vec::new(),
            places: FxHashMap::default(),
        }
    }

    /// `instruction` has its registers. If it has a label, the shorter one may not reach that.
    pub(crate) fn shorter(&mut self, instruction: &Instruction) -> Option<Instruction> {
        let (target, index) = (self.target, instruction.index);
        if (self
            .rivals
            .entry(index)
            .or_insert_with(|| rivals(target, index)))
        .is_empty()
        {
            return None;
        }
        let long = (index, instruction.operands.clone());
        let found = self.known.get(&long).cloned().unwrap_or_else(|| {
            let found = self.search(&long);
            self.known.insert(long, found.clone());
            found
        });
        found.map(|(index, operands)| Instruction {
            index,
            operands,
            ..instruction.clone()
        })
    }

    fn search(&mut self, long: &Form) -> Option<Form> {
        let mut wanted = None;
        for short in self.rivals[&long.0].clone() {
            for operands in assignments(self.target, long, short) {
                let form = (short, operands);
                if wanted.is_none() {
                    wanted = Some(self.changes(long)?);
                }
                if self.changes(&form) == wanted {
                    return Some(form);
                }
            }
        }
        None
    }

    fn intern(&mut self, term: Term) -> NodeId {
        *self.places.entry(term).or_insert_with(|| {
            self.terms.push(term);
            NodeId(self.terms.len() as u32 - 1)
        })
    }

    /// What an instruction does to the machine, unless it does more than a change can say.
    fn changes(&mut self, (index, operands): &Form) -> Option<Vec<Change>> {
        let target = self.target;
        let (meaning, zero) = (
            &target.isa().instructions[*index].meaning,
            target.isa().register_files[0].zero,
        );
        let mut terms: Vec<NodeId> = Vec::with_capacity(meaning.nodes.len());
        for node in &meaning.nodes {
            let term = match node.op {
                isa::Op::Operand(place) => match operands[place] {
                    Operand::Register(register) if Some(register) == zero => Term::Constant(0),
                    Operand::Register(register) => Term::Register(register),
                    operand => Term::Constant(field(target, *index, place, operand)?.into()),
                },
                isa::Op::Pc => Term::Pc(0),
                isa::Op::Load { address } => Term::Load(terms[address.index()], node.width),
                isa::Op::Compute(compute) => {
                    let term = |id: NodeId| self.terms[terms[id.index()].index()];
                    let constant = |id| {
                        if let Term::Constant(value) = term(id) {
                            Some(value)
                        } else {
                            None
                        }
                    };
                    if compute.operands().all(|id| constant(id).is_some()) {
                        let operand = |id| (constant(id).unwrap_or(0), meaning.node(id).width);
                        Term::Constant(compute.evaluate(node.width, operand))
                    } else {
                        self.simplified(compute.map(|id| terms[id.index()]), node.width)
                    }
                }
                _ => return None,
            };
            terms.push(self.intern(term));
        }
        let term = |id: NodeId| terms[id.index()];
        let mut changes = Vec::new();
        for effect in &meaning.effects {
            changes.push(match *effect {
                Effect::Write { operand, value } => match operands[operand] {
                    Operand::Register(register) if Some(register) == zero => continue,
                    Operand::Register(register) => {
                        let links = self.terms[term(value).index()]
                            == Term::Pc(target.length(*index) as u128);
                        Change::Write(
                            register,
                            if links {
                                self.intern(Term::Next)
                            } else {
                                term(value)
                            },
                        )
                    }
                    _ => return None,
                },
                Effect::Store {
                    condition: None,
                    address,
                    value,
                } => Change::Store(term(address), term(value), meaning.node(value).width),
                Effect::Jump { condition, target } => {
                    Change::Jump(condition.map(term), term(target))
                }
                _ => return None,
            });
        }
        Some(changes)
    }

    fn simplified(&self, compute: Compute, width: u32) -> Term {
        use BinaryOp::{Add, And, Or, Sub, Xor};
        let Compute::Binary(op, mut a, mut b) = compute else {
            return Term::Compute(compute, width);
        };
        let rank = |id: NodeId| (matches!(self.terms[id.index()], Term::Constant(_)), id);
        if op.commutes() && rank(a) > rank(b) {
            (a, b) = (b, a);
        }
        match (op, self.terms[a.index()], self.terms[b.index()]) {
            (Add | Sub | Or | Xor, kept, Term::Constant(0)) => kept,
            (And | Or, kept, _) if a == b => kept,
            (Xor, _, Term::Constant(ones)) if ones == mask(width) => {
                Term::Compute(Compute::Unary(UnaryOp::Not, a), width)
            }
            (Add, Term::Pc(from), Term::Constant(by)) => Term::Pc(Add.apply(from, by, width)),
            _ => Term::Compute(Compute::Binary(op, a, b), width),
        }
    }
}

fn rivals(target: &Target, long: usize) -> Vec<usize> {
    let instructions = &target.isa().instructions;
    let traits = |index: usize| {
        let (meaning, cost) = (&instructions[index].meaning, &target.costs()[index]);
        let jumps = (meaning.effects.iter()).any(|effect| matches!(effect, Effect::Jump { .. }));
        (
            (meaning.loads(), meaning.stores(), jumps),
            (cost.address, cost.execute, cost.store_delay, cost.half),
        )
    };
    let suits = |&short: &usize| {
        target.length(short) < target.length(long)
            && instructions[short].operands.len() <= MOST_OPERANDS
            && traits(short) == traits(long)
    };
    // Every bundle of a VLIW has one size.
    let count = if target.bundle_width() == 1 {
        instructions.len()
    } else {
        0
    };
    let mut rivals: Vec<usize> = (0..count).filter(suits).collect();
    rivals.sort_by_cached_key(|&short| target.length(short));
    rivals
}

/// What the encoding holds for an operand.
fn field(target: &Target, index: usize, place: usize, operand: Operand) -> Option<u64> {
    match (
        operand,
        target.isa().instructions[index].operands[place].kind,
    ) {
        (
            Operand::Register(register),
            OperandKind::Register {
                file: 0,
                first,
                count,
                ..
            },
        ) => (first..first + count)
            .contains(&register)
            .then(|| (register - first).into()),
        (Operand::Immediate(field), OperandKind::Immediate { .. }) => Some(field),
        (Operand::Label, OperandKind::Immediate { .. }) => {
            Some(displacement(target, index)?.field(target, index, DISTANCE))
        }
        _ => None,
    }
}

/// Each way to give `short` operands that are those of `long`, and that it can encode.
fn assignments(target: &Target, (long, given): &Form, short: usize) -> Vec<Vec<Operand>> {
    let instructions = &target.isa().instructions;
    let given = || given.iter().zip(&instructions[*long].operands);
    let mut ways = vec![Vec::new()];
    for (place, operand) in instructions[short].operands.iter().enumerate() {
        let fitting =
            given().filter_map(
                |(&given, described)| match (given, described.kind, operand.kind) {
                    (
                        _,
                        OperandKind::Register { access: was, .. },
                        OperandKind::Register { access, .. },
                    ) => ((was == Access::In) == (access == Access::In)).then_some(given),
                    (
                        Operand::Immediate(value),
                        OperandKind::Immediate { width: wide, .. },
                        OperandKind::Immediate { width, .. },
                    ) => {
                        let kept = value & mask(width) as u64;
                        // The bits that are dropped must be all zeros or all ones.
                        let fits = kept == value || signed(value.into(), wide) >> width == -1;
                        fits.then_some(Operand::Immediate(kept))
                    }
                    (Operand::Label, _, OperandKind::Immediate { .. }) => Some(given),
                    _ => None,
                },
            );
        let fitting: Vec<Operand> = fitting
            .filter(|&each| field(target, short, place, each).is_some())
            .collect();
        let longer = ways.iter().flat_map(|way| {
            fitting
                .iter()
                .map(move |&each| [&way[..], &[each]].concat())
        });
        ways = longer.collect();
    }
    ways.retain(|way| {
        let fields =
            (way.iter().enumerate()).filter_map(|(place, &each)| field(target, short, place, each));
        target.bits(short, &Vec::from_iter(fields)).is_some()
    });
    ways
}
