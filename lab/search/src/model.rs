//! The candidates, and what a set of them is expected to save and to cost.

use std::collections::BTreeMap;

use cyclesmith_compiler::usual_cycles;
use cyclesmith_target::Cost;

use crate::area::{Area, gates};
use crate::candidate::{Candidate, Meaning};
use crate::cover::{Cover, Ground};
use crate::families::{Families, Site};
use crate::regroup::regrouped;
use crate::shortlist::shortlist;
use crate::text::{self, Instruction};
use crate::{Limits, Profile, generalise, names};

/// What is added to the trust in a candidate of a family that was never measured.
const CURIOSITY: f64 = 0.1;
const MOST_TRUST: f64 = 4.0;

/// What candidates really saved in a program, over what was estimated.
#[derive(Clone, Default)]
struct Trust {
    candidates: BTreeMap<usize, f64>,
    families: BTreeMap<usize, f64>,
}

pub(crate) struct Model {
    pub limits: Limits,
    pub profiles: Vec<Profile>,
    pub candidates: Vec<Candidate>,
    sites: Vec<Site>,
    areas: Vec<Area>,
    trust: Vec<Trust>,
}

impl Model {
    pub(crate) fn new<E>(
        profiles: &[Profile],
        limits: Limits,
        appraise: impl Fn(String) -> Result<Vec<Cost>, E>,
    ) -> Result<Self, E> {
        let profiles = Vec::from_iter(profiles.iter().map(|each| Profile {
            flow: regrouped(&each.flow),
            cycles: each.cycles,
        }));
        let families = Families::of(&profiles, &limits);
        let all = generalise::candidates(&families, profiles.len(), &limits);
        let mut candidates = shortlist(&all, &families.sites, &profiles, &limits);
        let text = |(number, each): (usize, &Candidate)| {
            text::instruction(&each.meaning, format!("i{number}")).text
        };
        let costs = appraise(candidates.iter().enumerate().map(text).collect())?;
        for (candidate, cost) in candidates.iter_mut().zip(costs) {
            (candidate.cycles, candidate.stages) = (usual_cycles(&cost), cost.logic);
        }
        let sites = families.sites;
        Ok(Model {
            areas: candidates.iter().map(Area::of).collect(),
            trust: vec![Trust::default(); profiles.len()],
            sites,
            limits,
            profiles,
            candidates,
        })
    }

    /// In the order that leaves most room for encodings.
    pub(crate) fn instructions(
        &self,
        design: &[usize],
        spelling: usize,
    ) -> Vec<(usize, Instruction)> {
        let meanings = Vec::from_iter(design.iter().map(|&each| &self.candidates[each].meaning));
        let names = names::names(&meanings, &self.limits.taken_names);
        let mut named = Vec::from_iter(design.iter().copied().zip(meanings).zip(names));
        named.rotate_left(spelling % design.len().max(1));
        named.sort_by_cached_key(|((_, meaning), _)| std::cmp::Reverse(meaning.operand_bits()));
        let described = |((number, meaning), name): ((_, &Meaning), _)| {
            (number, text::instruction(&meaning.spelt(spelling), name))
        };
        named.into_iter().map(described).collect()
    }

    pub(crate) fn ground(&self, program: usize) -> Ground<'_> {
        Ground {
            program,
            flow: &self.profiles[program].flow,
            sites: &self.sites,
            candidates: &self.candidates,
        }
    }

    /// One for each program.
    pub(crate) fn covers(&self, design: &[usize]) -> Vec<Cover<'_>> {
        let each = (0..self.profiles.len()).map(|program| Cover::new(self.ground(program), design));
        each.collect()
    }

    pub(crate) fn gates(&self, design: &[usize]) -> f64 {
        gates(design.iter().map(|&each| &self.areas[each]), &self.limits)
    }

    pub(crate) fn has_encodings(&self, design: &[usize]) -> bool {
        let words = design
            .iter()
            .map(|&each| 1_usize << self.areas[each].operand_bits);
        words.sum::<usize>() <= self.limits.opcodes << self.limits.operand_bits
    }

    /// The mean of the speedups' logarithms, given each program's cycles.
    pub(crate) fn speed(&self, cycles: impl Iterator<Item = f64>) -> f64 {
        let each = self.profiles.iter().zip(cycles);
        let logarithms = each.map(|(profile, cycles)| (profile.cycles as f64 / cycles).ln());
        logarithms.sum::<f64>() / self.profiles.len() as f64
    }

    pub(crate) fn trust(&self, program: usize, candidate: usize) -> f64 {
        let Trust {
            candidates,
            families,
        } = &self.trust[program];
        let known = (candidates.get(&candidate))
            .or_else(|| families.get(&self.candidates[candidate].family));
        known.copied().unwrap_or_else(|| {
            (1.0 + families.values().sum::<f64>()) / (1 + families.len()) as f64 + CURIOSITY
        })
    }

    /// Takes note that a candidate saved `ratio` times its estimate.
    pub(crate) fn learn(&mut self, program: usize, candidate: usize, ratio: f64) {
        let Trust {
            candidates,
            families,
        } = &mut self.trust[program];
        let ratio = ratio.clamp(0.0, MOST_TRUST);
        for (known, key) in [
            (candidates, candidate),
            (families, self.candidates[candidate].family),
        ] {
            (known
                .entry(key)
                .and_modify(|old| *old = f64::midpoint(*old, ratio)))
            .or_insert(ratio);
        }
    }
}
