//! Grows a front of speed against area. From each set on it, it adds, drops or replaces one
//! instruction, and proposes the changes that promise most. What is measured corrects the estimates.

use std::collections::{BTreeMap, BTreeSet};

use cyclesmith_compiler::usual_cycles;
use cyclesmith_target::Cost;

use crate::area::{Area, gates};
use crate::candidate::Candidate;
use crate::cover::{Cover, Ground};
use crate::families::{Families, Site};
use crate::regroup::regrouped;
use crate::shortlist::{DOUBT, shortlist};
use crate::text::{self, Instruction};
use crate::{Limits, Profile, generalise, names};

/// More area must buy at least this much speed, as a logarithm.
const WORTHWHILE: f64 = 0.002;
/// Of the instructions that could join a set, this many by gain and as many by gain for their area.
const MOST_ADDITIONS: usize = 16;
/// What is added to the trust in a candidate of a family that was never measured.
const CURIOSITY: f64 = 0.1;

/// Candidates by their numbers, in order.
pub type Design = Vec<usize>;

/// One program's run with a design.
#[derive(Clone, Debug)]
pub struct Measured {
    pub cycles: u64,
    /// The design's instructions that ran.
    pub used: Design,
}

/// A design that was measured.
#[derive(Clone, Debug)]
pub struct Point {
    pub design: Design,
    /// The mean of the speedups' logarithms.
    pub speed: f64,
    /// What synthesis gave, or else an estimate.
    pub gates: f64,
    /// Whether its area is as well known as it will be.
    pub is_settled: bool,
    cycles: Vec<f64>,
    pub estimate: f64,
    is_expanded: bool,
}

/// A change to a point.
struct Move {
    design: Design,
    parent: usize,
    estimate: f64,
    /// Each with the cycles that it is estimated to save in each program.
    added: Option<(usize, Vec<f64>)>,
    dropped: Option<(usize, Vec<f64>)>,
}

/// What a candidate really saved in a program, over what was estimated.
#[derive(Clone, Default)]
struct Trust {
    candidates: BTreeMap<usize, f64>,
    families: BTreeMap<usize, f64>,
}

pub struct Search {
    limits: Limits,
    profiles: Vec<Profile>,
    sites: Vec<Site>,
    candidates: Vec<Candidate>,
    areas: Vec<Area>,
    trust: Vec<Trust>,
    points: Vec<Point>,
    moves: Vec<Move>,
    proposed: Vec<Move>,
    tried: BTreeSet<Design>,
}

impl Search {
    /// `appraise` gives the cost of each instruction in a file, on the machine.
    ///
    /// # Errors
    /// Those of `appraise`.
    pub fn new<E>(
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
        let sites = families.sites;
        let mut candidates = shortlist(&all, &sites, &profiles, &limits);
        let each = candidates.iter().enumerate();
        let file =
            each.map(|(number, each)| text::instruction(&each.meaning, format!("i{number}")).text);
        let costs = appraise(file.collect())?;
        for (candidate, cost) in candidates.iter_mut().zip(costs) {
            (candidate.cycles, candidate.stages) = (usual_cycles(&cost), cost.logic);
        }
        let nothing = Point {
            design: Design::new(),
            speed: 0.0,
            gates: 0.0,
            is_settled: false,
            cycles: profiles.iter().map(|each| each.cycles as f64).collect(),
            estimate: 0.0,
            is_expanded: false,
        };
        Ok(Search {
            areas: candidates.iter().map(Area::of).collect(),
            trust: vec![Trust::default(); profiles.len()],
            limits,
            profiles,
            sites,
            candidates,
            points: vec![nothing],
            moves: Vec::new(),
            proposed: Vec::new(),
            tried: BTreeSet::from([Design::new()]),
        })
    }

    /// The design's instructions with their numbers, in the order that leaves most room for encodings.
    pub fn instructions(&self, design: &[usize]) -> Vec<(usize, Instruction)> {
        let meanings = Vec::from_iter(design.iter().map(|&each| &self.candidates[each].meaning));
        let names = names::names(&meanings, &self.limits.taken_names);
        let mut named = Vec::from_iter(design.iter().copied().zip(meanings).zip(names));
        named.sort_by_key(|((_, meaning), _)| std::cmp::Reverse(meaning.operand_bits()));
        let described = |((number, meaning), name)| (number, text::instruction(meaning, name));
        named.into_iter().map(described).collect()
    }

    /// The instructions of a design that have sites in a program.
    pub fn relevant(&self, design: &[usize], program: usize) -> Design {
        let ground = self.ground(program);
        let own = design
            .iter()
            .filter(|&&each| !ground.sites_of(each).is_empty());
        own.copied().collect()
    }

    /// Every design that was measured, but the empty one.
    pub fn points(&self) -> &[Point] {
        &self.points[1..]
    }

    /// The places of the points that are faster than all smaller ones, from the smallest.
    fn front(&self) -> Vec<usize> {
        let mut places = Vec::from_iter(0..self.points.len());
        places.sort_by(|&a, &b| {
            let (a, b) = (&self.points[a], &self.points[b]);
            a.gates
                .total_cmp(&b.gates)
                .then(b.speed.total_cmp(&a.speed))
        });
        let mut best = f64::MIN;
        places.retain(|&place| {
            let is_faster = self.points[place].speed >= best + WORTHWHILE / 2.0;
            if is_faster {
                best = self.points[place].speed;
            }
            is_faster
        });
        places
    }

    fn ground(&self, program: usize) -> Ground<'_> {
        Ground {
            program,
            flow: &self.profiles[program].flow,
            sites: &self.sites,
            candidates: &self.candidates,
        }
    }

    fn estimate(&self, design: &[usize]) -> f64 {
        gates(design.iter().map(|&each| &self.areas[each]), &self.limits)
    }

    fn has_encodings(&self, design: &[usize]) -> bool {
        let words = design
            .iter()
            .map(|&each| 1_usize << self.candidates[each].meaning.operand_bits());
        words.sum::<usize>() <= self.limits.opcodes << self.limits.operand_bits
    }

    /// Synthesis over the estimate, for the most similar designs that have both.
    fn correction(&self, design: &[usize], estimate: f64) -> f64 {
        let known = self.points.iter().filter(|point| point.is_settled);
        let (mut sum, mut weights) = (0.0, 0.005);
        for point in known {
            let common = Vec::from_iter(
                design
                    .iter()
                    .copied()
                    .filter(|each| point.design.contains(each)),
            );
            let weight = 0.01 + (self.estimate(&common) / point.estimate.max(estimate)).powi(8);
            (sum, weights) = (
                sum + weight * (point.gates / point.estimate).ln(),
                weights + weight,
            );
        }
        (sum / weights).exp()
    }

    /// Takes note of a design's real area, or that its estimate must do.
    pub fn settle(&mut self, design: &[usize], gates: Option<f64>) {
        for point in self
            .points
            .iter_mut()
            .filter(|point| point.design == design)
        {
            (point.gates, point.is_settled) = (gates.unwrap_or(point.estimate), true);
        }
        for place in 1..self.points.len() {
            let point = &self.points[place];
            if !point.is_settled {
                self.points[place].gates =
                    point.estimate * self.correction(&point.design, point.estimate);
            }
        }
    }

    fn trust(&self, program: usize, candidate: usize) -> f64 {
        let Trust {
            candidates,
            families,
        } = &self.trust[program];
        let known =
            (candidates.get(&candidate)).or(families.get(&self.candidates[candidate].family));
        known.copied().unwrap_or_else(|| {
            (1.0 + families.values().sum::<f64>()) / (1 + families.len()) as f64 + CURIOSITY
        })
    }

    fn speed(&self, cycles: impl Iterator<Item = f64>) -> f64 {
        let each = self.profiles.iter().zip(cycles);
        let logarithms = each.map(|(profile, cycles)| (profile.cycles as f64 / cycles).ln());
        logarithms.sum::<f64>() / self.profiles.len() as f64
    }

    fn saved(&self, change: Option<&(usize, Vec<f64>)>, program: usize) -> f64 {
        change.map_or(0.0, |(candidate, saved)| {
            saved[program] * self.trust(program, *candidate)
        })
    }

    fn predicted_speed(&self, change: &Move) -> f64 {
        let before = self.points[change.parent].cycles.iter().enumerate();
        self.speed(before.map(|(program, cycles)| {
            let saved = self.saved(change.added.as_ref(), program)
                - self.saved(change.dropped.as_ref(), program);
            (cycles - saved).max(cycles / 8.0)
        }))
    }

    /// The best changes to a point that drop one of its instructions, or none.
    fn moves_from(&self, parent: usize, dropped: Option<usize>, whole: &[f64]) -> Vec<Move> {
        let point = &self.points[parent];
        let rest = Vec::from_iter(
            point
                .design
                .iter()
                .copied()
                .filter(|&each| Some(each) != dropped),
        );
        let mut covers = Vec::from_iter(
            (0..self.profiles.len()).map(|program| Cover::new(self.ground(program), &rest)),
        );
        // A machine that overlaps instructions takes fewer cycles than their sum.
        let scales = Vec::from_iter(
            point
                .cycles
                .iter()
                .zip(whole)
                .map(|(real, sum)| (real / sum).min(1.0)),
        );
        let lost = covers
            .iter()
            .zip(whole)
            .zip(&scales)
            .map(|((cover, whole), scale)| (cover.cycles() - whole) * scale);
        let dropped = dropped.map(|each| (each, Vec::from_iter(lost)));
        let with = |added: Option<(usize, Vec<f64>)>, design: Design, estimate| Move {
            design,
            parent,
            estimate,
            added,
            dropped: dropped.clone(),
        };
        let plain = with(None, rest.clone(), self.estimate(&rest));
        let (least, ceiling) = (
            self.predicted_speed(&plain),
            DOUBT * self.limits.gates / self.correction(&point.design, point.estimate),
        );
        let mut found = Vec::new();
        for candidate in
            (0..self.candidates.len()).filter(|_| rest.len() < self.limits.instructions)
        {
            let mut design = [&rest[..], &[candidate]].concat();
            design.sort_unstable();
            let estimate = self.estimate(&design);
            if point.design.contains(&candidate)
                || estimate > ceiling
                || !self.has_encodings(&design)
            {
                continue;
            }
            let saved = covers
                .iter_mut()
                .zip(&scales)
                .map(|(cover, scale)| cover.gain(candidate) * scale);
            let change = with(Some((candidate, saved.collect())), design, estimate);
            let gain = self.predicted_speed(&change) - least;
            found.extend((gain > WORTHWHILE).then_some((gain, change)));
        }
        let mut best = Vec::new();
        for power in [0.0, 1.0] {
            let merit = |(gain, change): &(f64, Move)| {
                gain / (change.estimate - plain.estimate).max(1.0).powf(power)
            };
            found.sort_by(|a, b| merit(b).total_cmp(&merit(a)));
            best.extend(
                found
                    .drain(..found.len().min(MOST_ADDITIONS))
                    .map(|(_, change)| change),
            );
        }
        best.push(plain);
        best
    }

    fn expand(&mut self, parent: usize) {
        let design = self.points[parent].design.clone();
        let whole = (0..self.profiles.len())
            .map(|program| Cover::new(self.ground(program), &design).cycles());
        let whole = Vec::from_iter(whole);
        for dropped in design.iter().copied().map(Some).chain([None]) {
            self.moves.extend(self.moves_from(parent, dropped, &whole));
        }
        self.points[parent].is_expanded = true;
    }

    /// The area under the front that a point would add. It reaches past the budget, so that the fastest within it counts most.
    fn improvement(&self, front: &[(f64, f64)], (gates, speed): (f64, f64)) -> f64 {
        let (budget, best) = (
            self.limits.gates,
            front.iter().filter(|each| each.0 <= gates),
        );
        let mut under = best.map(|each| each.1).fold(0.0, f64::max);
        // Over the budget by its estimate, it may yet fit.
        let chance = ((DOUBT - gates / budget) / (DOUBT - 1.0))
            .clamp(0.0, 1.0)
            .powi(2);
        let end = 2.0
            * front
                .iter()
                .map(|each| each.0)
                .fold(gates, f64::max)
                .min(budget);
        let (mut from, mut sum) = (gates, 0.0);
        for &(to, next) in front
            .iter()
            .filter(|each| each.0 > gates)
            .chain([&(end, speed)])
        {
            sum += (speed - under - WORTHWHILE / 4.0).max(0.0) * (to - from).max(0.0);
            (from, under) = (to, under.max(next));
        }
        sum * chance
    }

    /// Up to `count` designs to measure next. With none, the search is over.
    pub fn propose(&mut self, count: usize) -> Vec<Design> {
        let budget = self.limits.gates;
        let places = self.front();
        for &place in &places {
            if !self.points[place].is_expanded && self.points[place].gates <= DOUBT * budget {
                self.expand(place);
            }
        }
        self.moves
            .retain(|change| !self.tried.contains(&change.design));
        let mut front = Vec::from_iter(
            places
                .iter()
                .map(|&place| (self.points[place].gates, self.points[place].speed)),
        );
        front.retain(|&(gates, _)| gates <= budget);
        let corrections = Vec::from_iter(
            self.points
                .iter()
                .map(|point| self.correction(&point.design, point.estimate)),
        );
        let predicted = |change: &Move| {
            (
                change.estimate * corrections[change.parent],
                self.predicted_speed(change),
            )
        };
        let mut hopes = Vec::from_iter(self.moves.iter().map(predicted));
        self.proposed.clear();
        while self.proposed.len() < count {
            let merits = hopes
                .iter()
                .map(|&hope| self.improvement(&front, hope))
                .enumerate();
            let best = merits
                .filter(|&(_, merit)| merit > 0.0)
                .max_by(|a, b| a.1.total_cmp(&b.1).then(b.0.cmp(&a.0)));
            let Some((place, _)) = best else { break };
            let (change, hope) = (self.moves.swap_remove(place), hopes.swap_remove(place));
            if self.tried.insert(change.design.clone()) {
                front.insert(front.partition_point(|each| each.0 <= hope.0), hope);
                self.proposed.push(change);
            }
        }
        self.proposed
            .iter()
            .map(|change| change.design.clone())
            .collect()
    }

    /// Takes each program's run with each of the last proposals. One that could not be built has none.
    pub fn record(&mut self, results: &[Option<Vec<Measured>>]) {
        for (change, runs) in std::mem::take(&mut self.proposed).into_iter().zip(results) {
            let before = self.points[change.parent].cycles.clone();
            let cycles = (runs.as_ref()).map_or(before.clone(), |runs| {
                runs.iter().map(|run| run.cycles as f64).collect()
            });
            for (program, (before, after)) in before.iter().zip(&cycles).enumerate() {
                let Some((candidate, saved)) = change
                    .added
                    .as_ref()
                    .filter(|(_, saved)| saved[program] > 0.0)
                else {
                    continue;
                };
                let real = before + self.saved(change.dropped.as_ref(), program) - after;
                let ratio = (real / saved[program]).clamp(0.0, 4.0);
                let Trust {
                    candidates,
                    families,
                } = &mut self.trust[program];
                for (known, key) in [
                    (candidates, *candidate),
                    (families, self.candidates[*candidate].family),
                ] {
                    known
                        .entry(key)
                        .and_modify(|old| *old = f64::midpoint(*old, ratio))
                        .or_insert(ratio);
                }
            }
            let Some(runs) = runs else { continue };
            let mut design = change.design;
            design.retain(|each| runs.iter().any(|run| run.used.contains(each)));
            self.tried.insert(design.clone());
            if self.points.iter().all(|point| point.design != design) {
                let estimate = self.estimate(&design);
                self.points.push(Point {
                    speed: self.speed(cycles.iter().copied()),
                    gates: estimate * self.correction(&design, estimate),
                    is_settled: false,
                    design,
                    cycles,
                    estimate,
                    is_expanded: false,
                });
            }
        }
    }
}
