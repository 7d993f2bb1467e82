//! Turns cuts into meanings, and gathers those that differ only in their constants.

use cyclesmith_compiler::{Dataflow, Extent, Operand, Operation};
use cyclesmith_lang::ops::BinaryOp::{Mul, MulHigh, Rotl, Rotr};
use cyclesmith_lang::ops::{UnaryOp, mask, signed};
use rustc_hash::FxHashMap;

use crate::cuts::{Cut, cuts};
use crate::term::{Kind, Term};
use crate::{Limits, Profile};

/// The width given to a constant amount of a shift.
pub(crate) const AMOUNT_BITS: u32 = 8;
/// A constant under this in size is no candidate for a register, unless it is a factor.
const SMALL: u128 = 2048;
/// Other results that are tried beside one.
const MOST_PARTNERS: usize = 6;

/// A place where one instruction could give the `roots` from the `leaves`.
#[derive(Clone, Debug)]
pub(crate) struct Site {
    pub program: usize,
    pub roots: Vec<usize>,
    pub leaves: Vec<usize>,
    /// The most that it could save, as a part of its program's cycles.
    pub worth: f64,
}

/// The sites of a shape that have the same constants.
pub(crate) struct Member {
    pub constants: Vec<u128>,
    /// By their places in [`Families::sites`].
    pub sites: Vec<usize>,
}

pub(crate) struct Family {
    pub shape: Term,
    pub members: Vec<Member>,
}

#[derive(Default)]
pub(crate) struct Families {
    pub list: Vec<Family>,
    pub sites: Vec<Site>,
    shapes: FxHashMap<Term, usize>,
    /// The family and the member of each term that was seen, canonical or not.
    seen: FxHashMap<Term, (usize, usize)>,
}

/// How a factor that is known to be short is given to its multiplier.
#[derive(Clone, Copy, PartialEq)]
enum Factors {
    Whole,
    Unsigned,
    Signed,
}

struct Builder<'a> {
    flow: &'a Dataflow,
    word: u32,
    leaves: &'a [usize],
    factors: Factors,
}

impl Builder<'_> {
    fn operand(&self, operand: Operand, width: u32) -> Term {
        let step = &self.flow.steps[operand.step];
        let (term, is_signed) = match (
            self.leaves.iter().position(|&leaf| leaf == operand.step),
            step.operation,
        ) {
            (Some(number), _) => (Term::leaf(Kind::Register(number), self.word), false),
            (None, Operation::Constant(value)) => {
                return Term::leaf(Kind::Constant(value & mask(width)), width);
            }
            (None, _) => (self.value(operand.step), step.result.is_signed),
        };
        match operand.cut {
            Some(cut) => (term.converted(cut.bits, is_signed)).converted(width, cut.is_signed),
            None => term.converted(width, is_signed),
        }
    }

    fn factor(&self, mut operand: Operand, width: u32) -> Term {
        let is_signed = self.factors == Factors::Signed;
        let known = self.flow.steps[operand.step].known_bits[usize::from(is_signed)];
        let bits = known.next_power_of_two().max(16);
        let is_shorter = bits < operand.cut.map_or(width, |cut| cut.bits);
        if self.factors != Factors::Whole && is_shorter {
            operand.cut = Some(Extent { bits, is_signed });
        }
        self.operand(operand, width)
    }

    /// A constant, or the low `bits` of a value.
    fn amount(&self, operand: Operand, bits: u32) -> Term {
        match self.flow.steps[operand.step].operation {
            Operation::Constant(_) => self.operand(operand, AMOUNT_BITS),
            _ => self.operand(operand, bits),
        }
    }

    fn value(&self, place: usize) -> Term {
        let step = &self.flow.steps[place];
        let (width, all) = (step.result.bits, step.operands.iter().copied());
        let at = |width| all.clone().map(|each| self.operand(each, width)).collect();
        let (kind, operands) = match (step.operation, &step.operands[..]) {
            (Operation::Unary(UnaryOp::Resize), &[value]) => return self.operand(value, width),
            (Operation::Unary(op), _) => (Kind::Unary(op), at(width)),
            (Operation::Binary(op), &[value, amount]) if op.is_shift() => {
                let modulus = if matches!(op, Rotl | Rotr) {
                    width
                } else {
                    self.word
                };
                let amount = self.amount(amount, modulus.ilog2());
                (Kind::Binary(op), vec![self.operand(value, width), amount])
            }
            (Operation::Binary(op @ Mul), _) => (
                Kind::Binary(op),
                all.map(|each| self.factor(each, width)).collect(),
            ),
            (Operation::Binary(op), _) if op.is_comparison() => (Kind::Binary(op), at(self.word)),
            (Operation::Binary(op), _) => (Kind::Binary(op), at(width)),
            (Operation::RotatePair, &[low, high, amount]) => {
                let parts = [(low, width), (high, width), (amount, AMOUNT_BITS)];
                (
                    Kind::RotatePair,
                    parts.map(|(each, width)| self.operand(each, width)).into(),
                )
            }
            (Operation::Select, &[condition, a, b]) => {
                let parts = [(condition, 1), (a, width), (b, width)];
                (
                    Kind::Select,
                    parts.map(|(each, width)| self.operand(each, width)).into(),
                )
            }
            (Operation::Load, _) => (Kind::Load, at(self.word)),
            _ => unreachable!("a cut ends at each step that is not computed"),
        };
        Term::new(kind, width, operands)
    }

    fn results(&self, roots: &[usize]) -> Term {
        let result = |&root: &usize| {
            let is_signed = self.flow.steps[root].result.is_signed;
            self.value(root).converted(self.word, is_signed)
        };
        Term::new(Kind::Results, self.word, roots.iter().map(result).collect())
    }
}

/// The steps between the roots and the leaves, constants included.
fn cone(flow: &Dataflow, roots: &[usize], leaves: &[usize]) -> Vec<usize> {
    let (mut cone, mut pending) = (Vec::new(), roots.to_vec());
    while let Some(step) = pending.pop() {
        if !cone.contains(&step) && !leaves.contains(&step) {
            cone.push(step);
            pending.extend(flow.steps[step].operands.iter().map(|each| each.step));
        }
    }
    cone
}

/// The constants in a cone that a register might hold, as it does at other sites.
fn wide_constants(flow: &Dataflow, cone: &[usize], word: u32) -> Vec<usize> {
    let mut found = Vec::new();
    for step in cone.iter().map(|&step| &flow.steps[step]) {
        let is_product = matches!(step.operation, Operation::Binary(Mul | MulHigh));
        found.extend(step.operands.iter().map(|each| each.step).filter(|&each| {
            matches!(flow.steps[each].operation, Operation::Constant(value) if is_product || signed(value, word).unsigned_abs() >= SMALL)
        }));
    }
    found.sort_unstable();
    found.dedup();
    found
}

/// For each set of leaves, the steps that have it as a cut and that something outside could want.
struct Partners<'a> {
    flow: &'a Dataflow,
    by_leaves: FxHashMap<&'a [usize], Vec<(usize, &'a Cut)>>,
    readers: Vec<Vec<usize>>,
}

impl<'a> Partners<'a> {
    fn new(flow: &'a Dataflow, cuts: &'a [Vec<Cut>]) -> Self {
        let mut by_leaves = FxHashMap::<_, Vec<_>>::default();
        let mut readers = vec![Vec::new(); flow.steps.len()];
        for (root, own) in cuts.iter().enumerate() {
            for cut in own {
                by_leaves
                    .entry(&cut.leaves[..])
                    .or_default()
                    .push((root, cut));
            }
            for operand in &flow.steps[root].operands {
                readers[operand.step].push(root);
            }
        }
        Partners {
            flow,
            by_leaves,
            readers,
        }
    }

    /// Each set of up to `writes` results that `root` is in, and that need no more leaves than it does.
    fn sets(&self, root: usize, cut: &Cut, writes: usize) -> Vec<Vec<usize>> {
        let (flow, leaves) = (self.flow, &cut.leaves);
        let subsets = (1..1_usize << leaves.len()).rev().map(|chosen| {
            let own = leaves
                .iter()
                .enumerate()
                .filter(|(place, _)| chosen >> place & 1 == 1);
            Vec::from_iter(own.map(|(_, &leaf)| leaf))
        });
        let is_partner = |&&(other, own): &&(usize, &Cut)| {
            // Of two with the same leaves, the later finds the earlier.
            (other < root || own.leaves.len() < leaves.len())
                && leaves.iter().all(|&leaf| leaf < other)
                && flow.steps[other].block == flow.steps[root].block
                && own.load.is_none_or(|load| Some(load) == cut.load)
        };
        let all = subsets.flat_map(|subset| self.by_leaves.get(&subset[..]).into_iter().flatten());
        let mut sets = vec![vec![root]];
        for &(other, _) in all.filter(is_partner) {
            let larger = sets
                .iter()
                .filter(|set| set.len() < writes && !set.contains(&other));
            let larger = larger.map(|set| [&set[..], &[other]].concat());
            sets.extend(Vec::from_iter(
                larger.filter(|set| self.are_wanted(set, leaves)),
            ));
            if sets.len() > MOST_PARTNERS * (writes - 1) {
                break;
            }
        }
        sets
    }

    fn are_wanted(&self, roots: &[usize], leaves: &[usize]) -> bool {
        let inside = cone(self.flow, roots, leaves);
        roots.iter().all(|&root| {
            self.flow.steps[root].is_kept
                || self.readers[root].iter().any(|each| !inside.contains(each))
        })
    }
}

impl Families {
    pub(crate) fn of(profiles: &[Profile], limits: &Limits) -> Self {
        let mut families = Self::default();
        for (program, profile) in profiles.iter().enumerate() {
            let cuts = cuts(profile, limits);
            let partners = (limits.writes > 1).then(|| Partners::new(&profile.flow, &cuts));
            for (root, own) in cuts.iter().enumerate() {
                for cut in own {
                    let sets = (partners.as_ref()).map(|each| each.sets(root, cut, limits.writes));
                    for roots in sets.unwrap_or_else(|| vec![vec![root]]) {
                        families.add_site((program, profile), roots, &cut.leaves, limits);
                    }
                }
            }
        }
        families
    }

    fn add_site(
        &mut self,
        (program, Profile { flow, cycles }): (usize, &Profile),
        roots: Vec<usize>,
        leaves: &[usize],
        limits: &Limits,
    ) {
        let (word, cone) = (limits.word_bits, cone(flow, &roots, leaves));
        let saved = cone
            .iter()
            .map(|&step| flow.steps[step].cycles)
            .sum::<f64>()
            - 1.0;
        if saved < 0.1
            || roots.iter().any(|&root| flow.steps[root].is_invariant)
            || leaves.is_empty()
        {
            return;
        }
        let mut registers = vec![leaves.to_vec()];
        if leaves.len() < limits.reads {
            let held = wide_constants(flow, &cone, word).into_iter();
            registers.extend(held.map(|constant| [leaves, &[constant]].concat()));
        }
        let multiplies =
            (cone.iter()).any(|&step| flow.steps[step].operation == Operation::Binary(Mul));
        let ways = [Factors::Whole, Factors::Unsigned, Factors::Signed];
        let site = self.sites.len();
        for leaves in &registers {
            for &factors in &ways[..if multiplies { 3 } else { 1 }] {
                let builder = Builder {
                    flow,
                    word,
                    leaves,
                    factors,
                };
                let (family, member) = self.place(builder.results(&roots), leaves.len());
                let sites = &mut self.list[family].members[member].sites;
                if sites.last() != Some(&site) {
                    sites.push(site);
                }
            }
        }
        self.sites.push(Site {
            program,
            worth: saved * flow.blocks[flow.steps[roots[0]].block] as f64 / *cycles as f64,
            roots,
            leaves: leaves.to_vec(),
        });
    }

    fn place(&mut self, term: Term, registers: usize) -> (usize, usize) {
        if let Some(&place) = self.seen.get(&term) {
            return place;
        }
        let canonical = term.canonical(registers);
        let (shape, constants) = canonical.shape();
        let place = *self.seen.entry(canonical).or_insert_with(|| {
            let family = *self.shapes.entry(shape).or_insert_with_key(|shape| {
                let (shape, members) = (shape.clone(), Vec::new());
                self.list.push(Family { shape, members });
                self.list.len() - 1
            });
            let (members, sites) = (&mut self.list[family].members, Vec::new());
            members.push(Member { constants, sites });
            (family, members.len() - 1)
        });
        self.seen.insert(term, place);
        place
    }
}
