//! Grows a front of speed against area. It guesses at the neighbours of the designs on the front, and
//! proposes those that promise most. What is measured corrects the guesses.

use std::collections::{BTreeMap, BTreeSet};

use cyclesmith_target::Cost;

use crate::guess::Guess;
use crate::model::Model;
use crate::shortlist::DOUBT;
use crate::text::Instruction;
use crate::{Design, Limits, PER_INSTRUCTION, Profile};

/// A difference in merit under this is no reason for another design.
const TRIFLE: f64 = 0.001;
/// The guesses whose own neighbours are sought in a round, and how far they may be from what was measured.
const LEAPS: usize = 5;
const FARTHEST_LEAP: usize = 4;
/// How far an estimate of area may be too high, once some have been checked.
const LATER_DOUBT: f64 = 1.3;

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
    /// The one that has this area.
    pub spelling: usize,
    cycles: Vec<f64>,
    estimate: f64,
}

impl Point {
    /// Its speed, less the price of its instructions.
    pub fn merit(&self) -> f64 {
        self.speed - PER_INSTRUCTION * self.design.len() as f64
    }
}

pub struct Search {
    model: Model,
    /// The first has no instruction.
    points: Vec<Point>,
    guesses: BTreeMap<Design, Guess>,
    proposed: Vec<Guess>,
    tried: BTreeSet<Design>,
    /// Those whose neighbours were sought, and whether they had been measured by then.
    expanded: BTreeSet<(Design, bool)>,
}

/// The area under a front of gates and merit that one more point would add. It reaches as far again as
/// the budget, so that the fastest design within that counts most.
fn improvement(front: &[(f64, f64)], (gates, merit): (f64, f64), budget: f64) -> f64 {
    let smaller = front.iter().filter(|each| each.0 <= gates);
    let mut under = smaller.map(|each| each.1).fold(0.0, f64::max);
    let end = 2.0 * (front.last().map_or(gates, |last| last.0.max(gates))).min(budget);
    let (mut from, mut sum) = (gates, 0.0);
    let larger = front
        .iter()
        .filter(|each| gates < each.0 && each.0 <= budget);
    for &(to, next) in larger.chain([&(end, merit)]) {
        sum += (merit - under - TRIFLE / 2.0).max(0.0) * (to - from).max(0.0);
        (from, under) = (to, under.max(next));
    }
    sum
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
        let nothing = Point {
            design: Design::new(),
            speed: 0.0,
            gates: 0.0,
            is_settled: false,
            spelling: 0,
            cycles: profiles.iter().map(|each| each.cycles as f64).collect(),
            estimate: 0.0,
        };
        Ok(Search {
            model: Model::new(profiles, limits, appraise)?,
            points: vec![nothing],
            guesses: BTreeMap::new(),
            proposed: Vec::new(),
            tried: BTreeSet::from([Design::new()]),
            expanded: BTreeSet::new(),
        })
    }

    /// A design's instructions, each with its number. Each `spelling` gives them and their tables'
    /// rows other codes, which moves the area by a percent or two.
    pub fn instructions(&self, design: &[usize], spelling: usize) -> Vec<(usize, Instruction)> {
        self.model.instructions(design, spelling)
    }

    /// The instructions of a design that have sites in a program.
    pub fn relevant(&self, design: &[usize], program: usize) -> Design {
        let ground = self.model.ground(program);
        let own = design
            .iter()
            .filter(|&&each| !ground.sites_of(each).is_empty());
        own.copied().collect()
    }

    /// Every design that was measured.
    pub fn points(&self) -> &[Point] {
        &self.points[1..]
    }

    /// Synthesis over the estimate, for the most similar designs that have both.
    fn correction(&self, design: &[usize], estimate: f64) -> f64 {
        let (mut sum, mut weights) = (0.0, 0.005);
        for point in self.points.iter().filter(|point| point.is_settled) {
            let common = Design::from_iter(
                design
                    .iter()
                    .copied()
                    .filter(|each| point.design.contains(each)),
            );
            let weight = 0.01 + (self.model.gates(&common) / point.estimate.max(estimate)).powi(8);
            sum += weight * (point.gates / point.estimate).ln();
            weights += weight;
        }
        (sum / weights).exp()
    }

    /// Takes note of a design's real area, or that its estimate must do.
    pub fn settle(&mut self, design: &[usize], spelling: usize, gates: Option<f64>) {
        for point in self
            .points
            .iter_mut()
            .filter(|point| point.design == design)
        {
            (point.gates, point.is_settled) = (gates.unwrap_or(point.estimate), true);
            point.spelling = spelling;
        }
        for place in 1..self.points.len() {
            let point = &self.points[place];
            if !point.is_settled {
                self.points[place].gates =
                    point.estimate * self.correction(&point.design, point.estimate);
            }
        }
    }

    /// The most gates of a design that may yet fit.
    fn ceiling(&self) -> f64 {
        let is_checked = self.points.iter().any(|point| point.is_settled);
        self.model.limits.gates * if is_checked { LATER_DOUBT } else { DOUBT }
    }

    /// The places of the points that may fit and are better than all smaller ones, from the smallest.
    fn front(&self) -> Vec<usize> {
        let (budget, ceiling) = (self.model.limits.gates, self.ceiling());
        let may_fit =
            |point: &Point| point.gates <= if point.is_settled { budget } else { ceiling };
        let mut places =
            Vec::from_iter((0..self.points.len()).filter(|&place| may_fit(&self.points[place])));
        places.sort_by(|&a, &b| {
            let (a, b) = (&self.points[a], &self.points[b]);
            (a.gates.total_cmp(&b.gates)).then(b.merit().total_cmp(&a.merit()))
        });
        places.dedup_by(|&mut later, &mut best| {
            self.points[later].merit() < self.points[best].merit() + TRIFLE
        });
        places
    }

    fn expand(&mut self, from: &Guess, correction: f64) {
        if !self
            .expanded
            .insert((from.design.clone(), from.distance() == 0))
        {
            return;
        }
        for guess in from.neighbours(&self.model, self.ceiling() / correction) {
            let is_nearer = |old: &Guess| guess.distance() <= old.distance();
            if !self.tried.contains(&guess.design)
                && self.guesses.get(&guess.design).is_none_or(is_nearer)
            {
                self.guesses.insert(guess.design.clone(), guess);
            }
        }
    }

    /// Goes on from the best guesses near the budget, since it may take several changes to beat a design that fills it.
    fn leap(&mut self, corrections: &[f64], best: f64) {
        let budget = self.model.limits.gates;
        let value = |guess: &Guess| {
            let filled = guess.gates * corrections[guess.origin] / budget;
            guess.merit(&self.model) - best * (0.3 * filled + 0.5 * (filled - 1.0).max(0.0))
        };
        let is_new = |guess: &&Guess| {
            guess.distance() <= FARTHEST_LEAP
                && !self.expanded.contains(&(guess.design.clone(), false))
        };
        let mut ranked = Vec::from_iter(
            self.guesses
                .values()
                .filter(is_new)
                .map(|guess| (value(guess), guess)),
        );
        ranked.sort_by(|a, b| b.0.total_cmp(&a.0));
        for guess in Vec::from_iter(
            ranked
                .into_iter()
                .take(LEAPS)
                .map(|(_, guess)| guess.clone()),
        ) {
            self.expand(&guess, corrections[guess.origin]);
        }
    }

    /// Up to `count` designs to measure next.
    pub fn propose(&mut self, count: usize) -> Vec<Design> {
        let (places, budget, ceiling) = (self.front(), self.model.limits.gates, self.ceiling());
        let corrections = Vec::from_iter(
            self.points
                .iter()
                .map(|point| self.correction(&point.design, point.estimate)),
        );
        for &place in &places {
            let Point { design, cycles, .. } = self.points[place].clone();
            self.expand(
                &Guess::at(place, design, cycles, &self.model),
                corrections[place],
            );
        }
        let mut front = Vec::from_iter(
            places
                .iter()
                .map(|&place| (self.points[place].gates, self.points[place].merit())),
        );
        if let [_, .., (_, best)] = front[..] {
            self.leap(&corrections, best);
        }
        let hope = |guess: &Guess| {
            (
                guess.gates * corrections[guess.origin],
                guess.merit(&self.model),
            )
        };
        let mut hopes = Vec::from_iter(
            self.guesses
                .values()
                .map(|guess| (hope(guess), guess.design.clone())),
        );
        let mut designs = Vec::new();
        while designs.len() < count {
            let promise = |&(hope, _): &((f64, f64), Design)| {
                let chance = ((ceiling - hope.0) / (ceiling - budget)).clamp(0.0, 1.0);
                improvement(&front, hope, budget) * chance * chance
            };
            hopes.retain(|each| promise(each) > 0.0);
            let best = (hopes.iter().map(promise).enumerate())
                .max_by(|a, b| a.1.total_cmp(&b.1).then(b.0.cmp(&a.0)));
            let Some((place, _)) = best else { break };
            let (hope, design) = hopes.remove(place);
            front.insert(front.partition_point(|each| each.0 <= hope.0), hope);
            designs.push(design);
        }
        self.tried.extend(designs.iter().cloned());
        self.proposed = (designs
            .iter()
            .filter_map(|design| self.guesses.remove(design)))
        .collect();
        designs
    }

    /// Takes each program's run with each of the last proposals. One that could not be built has none.
    pub fn record(&mut self, results: &[Option<Vec<Measured>>]) {
        for (guess, runs) in std::mem::take(&mut self.proposed).into_iter().zip(results) {
            let Some(runs) = runs else {
                guess.learn(&mut self.model, None);
                continue;
            };
            let cycles = Vec::from_iter(runs.iter().map(|run| run.cycles as f64));
            guess.learn(&mut self.model, Some(&cycles));
            let mut design = guess.design;
            design.retain(|each| runs.iter().any(|run| run.used.contains(each)));
            self.guesses.remove(&design);
            self.tried.insert(design.clone());
            if self.points.iter().all(|point| point.design != design) {
                let estimate = self.model.gates(&design);
                self.points.push(Point {
                    speed: self.model.speed(cycles.iter().copied()),
                    gates: estimate * self.correction(&design, estimate),
                    is_settled: false,
                    spelling: 0,
                    design,
                    cycles,
                    estimate,
                });
            }
        }
    }
}
