//! Gathers the sites whose meanings differ only in their constants.

use cyclesmith_compiler::{Dataflow, Operation};
use cyclesmith_lang::ops::BinaryOp::{Mul, MulHigh};
use cyclesmith_lang::ops::signed;
use rustc_hash::FxHashMap;

use crate::builder::{Builder, Factors};
use crate::cuts::{cone, cuts};
use crate::partners::Partners;
use crate::term::Term;
use crate::{Limits, Profile};

/// A constant under this in size is no candidate for a register, unless it is a factor.
const SMALL: u128 = 2048;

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

/// Most have one site and come to nothing, so a family keeps only the way to build its shape.
pub(crate) struct Family {
    pub members: Vec<Member>,
    site: usize,
    leaves: Vec<usize>,
    factors: Factors,
}

pub(crate) struct Families<'a> {
    pub list: Vec<Family>,
    pub sites: Vec<Site>,
    profiles: &'a [Profile],
    limits: &'a Limits,
    /// Both are by a term's digest.
    shapes: FxHashMap<u64, usize>,
    /// The family and the member of each term that was seen, canonical or not.
    seen: FxHashMap<u64, (usize, usize)>,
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

impl<'a> Families<'a> {
    pub(crate) fn of(profiles: &'a [Profile], limits: &'a Limits) -> Self {
        let mut families = Families {
            list: Vec::new(),
            sites: Vec::new(),
            profiles,
            limits,
            shapes: FxHashMap::default(),
            seen: FxHashMap::default(),
        };
        for (program, profile) in profiles.iter().enumerate() {
            let cuts = cuts(profile, limits);
            let partners = (limits.writes > 1).then(|| Partners::new(&profile.flow, &cuts));
            for (root, own) in cuts
                .iter()
                .enumerate()
                .filter(|each| !profile.flow.steps[each.0].is_invariant)
            {
                for cut in own.iter().filter(|cut| !cut.leaves.is_empty()) {
                    let sets = (partners.as_ref()).map(|each| each.sets(root, cut, limits.writes));
                    for roots in sets.unwrap_or_else(|| vec![vec![root]]) {
                        families.add_site(program, roots, &cut.leaves);
                    }
                }
            }
        }
        families
    }

    /// A family's meaning, with every constant zero.
    pub(crate) fn shape(&self, family: &Family) -> Term {
        let term = self.term(family.site, &family.leaves, family.factors);
        term.canonical(family.leaves.len()).shape().0
    }

    fn term(&self, site: usize, leaves: &[usize], factors: Factors) -> Term {
        let Site { program, roots, .. } = &self.sites[site];
        let builder = Builder {
            flow: &self.profiles[*program].flow,
            word: self.limits.word_bits,
            leaves,
            factors,
        };
        builder.results(roots)
    }

    fn add_site(&mut self, program: usize, roots: Vec<usize>, leaves: &[usize]) {
        let Profile { flow, cycles } = &self.profiles[program];
        let cone = cone(flow, &roots, leaves);
        let steps = cone.iter().map(|&step| &flow.steps[step]);
        let saved = steps.clone().map(|step| step.cycles).sum::<f64>() - 1.0;
        if saved < 0.1 {
            return;
        }
        let site = self.sites.len();
        self.sites.push(Site {
            program,
            worth: saved * flow.blocks[flow.steps[roots[0]].block] as f64 / *cycles as f64,
            roots,
            leaves: leaves.to_vec(),
        });
        let mut registers = vec![leaves.to_vec()];
        if leaves.len() < self.limits.reads {
            let held = wide_constants(flow, &cone, self.limits.word_bits).into_iter();
            registers.extend(held.map(|constant| [leaves, &[constant]].concat()));
        }
        let multiplies = steps
            .into_iter()
            .any(|step| step.operation == Operation::Binary(Mul));
        let ways = [Factors::Whole, Factors::Unsigned, Factors::Signed];
        for leaves in &registers {
            for &factors in &ways[..if multiplies { ways.len() } else { 1 }] {
                let (family, member) = self.place(site, leaves, factors);
                let sites = &mut self.list[family].members[member].sites;
                if sites.last() != Some(&site) {
                    sites.push(site);
                }
            }
        }
    }

    fn place(&mut self, site: usize, leaves: &[usize], factors: Factors) -> (usize, usize) {
        let term = self.term(site, leaves, factors);
        if let Some(&place) = self.seen.get(&term.digest()) {
            return place;
        }
        let canonical = term.canonical(leaves.len());
        let place = *self.seen.entry(canonical.digest()).or_insert_with(|| {
            let (shape, constants) = canonical.shape();
            let family = *self.shapes.entry(shape.digest()).or_insert(self.list.len());
            if family == self.list.len() {
                self.list.push(Family {
                    members: Vec::with_capacity(1),
                    site,
                    leaves: leaves.to_vec(),
                    factors,
                });
            }
            let (members, sites) = (&mut self.list[family].members, Vec::new());
            members.push(Member { constants, sites });
            (family, members.len() - 1)
        });
        self.seen.insert(term.digest(), place);
        place
    }
}
