//! Measures what the search proposes, and synthesises the designs that may end on the front.

use std::time::Instant;

use cyclesmith_search::{Design, Point, Search};

use super::bench::Bench;
use super::samples::Samples;
use crate::sort::distinct;
use crate::{Error, parallel};

/// The work is counted and not timed, so that every host finds the same.
const ROUNDS: usize = 27;
const DESIGNS: usize = 10;
/// From this round on, the fastest designs that might fit are synthesised too.
const FIRST_SYNTHESIS: usize = 6;
/// That goes on for about as long as this many thousand gates take.
const SYNTHESIS_EFFORT: f64 = 48.0;
/// How far over the budget an estimate may be, in turn.
const NEAR: f64 = 1.15;
const FAR: f64 = 1.3;
/// A design that is no further over the budget may fit with other codes.
const NEARLY: f64 = 1.03;
/// Those after the last round.
const LAST_ATTEMPTS: usize = 2;
/// The rest of the front is the smallest designs with these parts of the chosen one's gain.
const CHEAPER: [f64; 6] = [0.25, 0.45, 0.65, 0.8, 0.9, 0.96];

#[derive(Default)]
pub(super) struct Tally {
    pub designs: usize,
    pub is_cut_short: bool,
}

pub(super) struct Rounds<'a> {
    pub bench: &'a Bench<'a>,
    /// The budget.
    pub gates: f64,
    pub deadline: Option<Instant>,
    pub tell: &'a (dyn Fn(String) + Sync),
}

impl Rounds<'_> {
    /// Less a little for size, so that a trifling gain does not decide.
    fn merit(&self, point: &Point) -> f64 {
        point.merit() - 0.002 * point.gates / self.gates
    }

    /// The best of the points that `is_wanted` takes, within a multiple of the budget.
    fn best<'s>(
        &self,
        search: &'s Search,
        within: f64,
        is_wanted: &dyn Fn(&Point) -> bool,
    ) -> Option<&'s Point> {
        let gains = search.points().iter().filter(|point| point.merit() > 0.0);
        let fitting = gains.filter(|point| point.gates <= within * self.gates && is_wanted(point));
        fitting.max_by(|a, b| self.merit(a).total_cmp(&self.merit(b)))
    }

    fn best_settled<'s>(&self, search: &'s Search) -> Option<&'s Point> {
        self.best(search, 1.0, &|point| point.is_settled)
    }

    /// Two designs that would be the best if they fitted: one that should, and one that may, up to `far` over.
    fn hopes(&self, search: &Search, far: f64) -> Vec<Design> {
        let least = self
            .best_settled(search)
            .map_or(f64::MIN, |point| self.merit(point));
        let mut found = Vec::new();
        for within in [1.0, far, far, FAR] {
            let is_hope = |point: &Point| {
                !point.is_settled && self.merit(point) > least && !found.contains(&point.design)
            };
            let hope = self.best(search, within, &is_hope);
            found.extend(hope.map(|point| point.design.clone()));
        }
        found.truncate(2);
        found
    }

    /// Gives the effort that it took.
    fn settle(&self, search: &mut Search, designs: &[Design]) -> Result<f64, Error> {
        let areas = parallel::map(designs, |design| {
            self.bench.area(&search.instructions(design, 0))
        })?;
        for (design, kge) in designs.iter().zip(&areas) {
            search.settle(design, 0, kge.map(|kge| 1000.0 * kge));
        }
        Ok(areas.iter().flatten().map(|&kge| self.effort(kge)).sum())
    }

    fn is_late(&self, tally: &mut Tally) -> bool {
        let is_late = self
            .deadline
            .is_some_and(|deadline| Instant::now() > deadline);
        tally.is_cut_short |= is_late;
        is_late
    }

    pub(super) fn explore(&self, search: &mut Search, tally: &mut Tally) -> Result<(), Error> {
        let (mut samples, mut credit) = (Samples::default(), 0.0);
        let mut respelt = Vec::new();
        let mut reaches = [NEAR, FAR].into_iter().cycle();
        for round in 1..=ROUNDS {
            if round > 1 && self.is_late(tally) {
                break;
            }
            let so_far = (self.best(search, 1.0, &|_| true)).map_or(1.0, |point| point.speed.exp());
            (self.tell)(format!("round {round} of {ROUNDS}, {so_far:.2}x so far"));
            let designs = search.propose(DESIGNS);
            tally.designs += designs.len();
            search.record(&samples.of(search, self.bench, &designs)?);
            if round >= FIRST_SYNTHESIS {
                credit += SYNTHESIS_EFFORT / (1 + ROUNDS - FIRST_SYNTHESIS) as f64;
            }
            if credit > 0.0 {
                credit -=
                    self.settle(search, &self.hopes(search, reaches.next().unwrap_or(NEAR)))?;
                credit -= self.respell(search, &mut respelt)?;
            }
        }
        (self.tell)("synthesising".into());
        self.finish(search, tally, &mut respelt)
    }

    /// Gives the best design other codes, if it is only just too large and has not had them. It gives the effort.
    fn respell(&self, search: &mut Search, respelt: &mut Vec<Design>) -> Result<f64, Error> {
        let best = self.best(search, NEARLY, &|point| {
            point.is_settled && !respelt.contains(&point.design)
        });
        let Some(Point { design, gates, .. }) =
            best.filter(|point| point.gates > self.gates).cloned()
        else {
            return Ok(0.0);
        };
        respelt.push(design.clone());
        let (mut effort, mut spellings) = (0.0, [1, 2]);
        while effort < SYNTHESIS_EFFORT / respelt.len() as f64 / 2.0 {
            let areas = parallel::map(&spellings, |&each| {
                self.bench.area(&search.instructions(&design, each))
            })?;
            effort += 2.0 * self.effort(gates / 1000.0);
            let mut each = spellings.into_iter().zip(areas.into_iter().flatten());
            if let Some((spelling, kge)) = each.find(|&(_, kge)| 1000.0 * kge <= self.gates) {
                search.settle(&design, spelling, Some(1000.0 * kge));
                break;
            }
            spellings = spellings.map(|each| each + 2);
        }
        Ok(effort)
    }

    /// Of one synthesis. Wide words take longer, whatever the logic.
    fn effort(&self, kge: f64) -> f64 {
        kge + f64::from(self.bench.base().isa().word_bits / 32)
    }

    /// Settles the best design that fits, and then some cheaper ones.
    fn finish(
        &self,
        search: &mut Search,
        tally: &mut Tally,
        respelt: &mut Vec<Design>,
    ) -> Result<(), Error> {
        for _ in 0..LAST_ATTEMPTS {
            if self.best_settled(search).is_none() || !self.is_late(tally) {
                self.settle(search, &self.hopes(search, NEAR))?;
            }
        }
        if self.best_settled(search).is_none() || !self.is_late(tally) {
            self.respell(search, respelt)?;
        }
        // Those that nearly fitted may all have been too large.
        while self.best_settled(search).is_none()
            && let Some(point) = self.best(search, 1.0, &|point| !point.is_settled)
        {
            let design = point.design.clone();
            self.settle(search, &[design])?;
        }
        let fastest = self.best_settled(search).map(Point::merit);
        if let Some(fastest) = fastest.filter(|_| !self.is_late(tally)) {
            let cheaper = CHEAPER.iter().filter_map(|part| {
                let enough = search
                    .points()
                    .iter()
                    .filter(|point| point.merit() >= part * fastest);
                enough.min_by(|a, b| a.gates.total_cmp(&b.gates))
            });
            let open = cheaper
                .filter(|point| !point.is_settled)
                .map(|point| point.design.clone());
            self.settle(search, &distinct(open.collect()))?;
        }
        Ok(())
    }
}
