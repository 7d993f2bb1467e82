//! Measures what the search proposes, and synthesises the designs that may end on the front.

use std::collections::BTreeMap;
use std::time::{Duration, Instant};

use cyclesmith_search::{Design, Measured, Point, Search};

use super::bench::Bench;
use crate::sort::distinct;
use crate::{Error, parallel};

/// The work is counted and not timed, so that every host finds the same.
const ROUNDS: usize = 27;
const DESIGNS: usize = 10;
/// From this round on, the fastest designs that might fit are synthesised too.
const FIRST_SYNTHESIS: usize = 6;
/// That goes on for as long as this many thousand gates take, where a design counts as one thousand more than it is.
const SYNTHESIS_EFFORT: f64 = 48.0;
/// How far over the budget an estimate may be, in turn.
const NEAR: f64 = 1.15;
const FARTHEST: f64 = 1.4;
/// Those after the last round.
const LAST_ATTEMPTS: usize = 2;
/// The rest of the front is sought at these parts of the chosen design's area.
const CHEAPER: [f64; 5] = [0.12, 0.25, 0.4, 0.6, 0.8];

pub(super) struct Tally {
    designs: usize,
    is_cut_short: bool,
}

impl Tally {
    pub(super) fn note(&self, limit: Duration) -> String {
        match self.is_cut_short {
            true => format!(
                "The time limit of {limit:?} ended the search after {} sets of instructions, so another run may give another file.",
                self.designs
            ),
            false => format!(
                "The search compiled, ran and checked {} sets of instructions.",
                self.designs
            ),
        }
    }
}

/// Each program's run with those of a design's instructions that have sites in it, or `None` if they can't be built.
#[derive(Default)]
struct Samples(BTreeMap<(usize, Design), Option<Measured>>);

fn sample(
    search: &Search,
    bench: &Bench,
    program: usize,
    design: &[usize],
) -> Result<Option<Measured>, Error> {
    let work = &bench.works[program];
    if design.is_empty() {
        let (cycles, used) = (work.base().cycles, Design::new());
        return Ok(Some(Measured { cycles, used }));
    }
    let instructions = search.instructions(design);
    // Other extensions may have left too few encodings.
    let Ok(laid) = bench.lay(&instructions) else {
        return Ok(None);
    };
    match work.sample(&laid.targets[1], laid.extension.first()) {
        Err(Error::DoesNotFit(_)) => Ok(None),
        sampled => sampled.map(|(cycles, used)| {
            let places = used
                .into_iter()
                .filter_map(|index| index.checked_sub(laid.extension.first()));
            let used = places.map(|place| instructions[place].0).collect();
            Some(Measured { cycles, used })
        }),
    }
}

impl Samples {
    fn of(
        &mut self,
        search: &Search,
        bench: &Bench,
        designs: &[Design],
    ) -> Result<Vec<Option<Vec<Measured>>>, Error> {
        let keys = |design| {
            (0..bench.works.len()).map(move |program| (program, search.relevant(design, program)))
        };
        let all = designs.iter().flat_map(|design| keys(design));
        let new = distinct(all.filter(|key| !self.0.contains_key(key)).collect());
        let runs = parallel::map(&new, |(program, design)| {
            sample(search, bench, *program, design)
        })?;
        self.0.extend(new.into_iter().zip(runs));
        let has_encodings = |design: &Design| {
            bench.works.len() == 1 || bench.lay(&search.instructions(design)).is_ok()
        };
        parallel::map(designs, |design| {
            let runs: Option<Vec<_>> = keys(design).map(|key| self.0[&key].clone()).collect();
            Ok(runs.filter(|_| has_encodings(design)))
        })
    }
}

/// Speed, less a little for size, so that a trifling gain does not decide.
fn merit(point: &Point, gates: f64) -> f64 {
    point.speed - 0.002 * point.gates / gates - 0.0005 * point.design.len() as f64
}

fn best<'a>(points: impl Iterator<Item = &'a Point>, within: f64, gates: f64) -> Option<&'a Point> {
    let fitting = points.filter(|point| point.gates <= within && point.speed > 0.0);
    fitting.max_by(|a, b| merit(a, gates).total_cmp(&merit(b, gates)))
}

fn settled(search: &Search) -> impl Iterator<Item = &Point> {
    search.points().iter().filter(|point| point.is_settled)
}

/// Two designs that would be the best if they fitted: one that should, and one that may, up to this far over.
fn hopes(search: &Search, gates: f64, far: f64) -> Vec<Design> {
    let least = best(settled(search), gates, gates).map_or(f64::MIN, |point| merit(point, gates));
    let mut found = Vec::new();
    for margin in [1.0, far, far, FARTHEST] {
        let open = search
            .points()
            .iter()
            .filter(|point| !point.is_settled && !found.contains(&point.design));
        let hope = best(open, margin * gates, gates).filter(|point| merit(point, gates) > least);
        found.extend(hope.map(|point| point.design.clone()));
    }
    found.truncate(2);
    found
}

/// Gives the effort that it took.
fn settle(search: &mut Search, bench: &Bench, designs: &[Design]) -> Result<f64, Error> {
    let areas = parallel::map(designs, |design| {
        bench.area(&bench.lay(&search.instructions(design))?)
    })?;
    for (design, kge) in designs.iter().zip(&areas) {
        search.settle(design, kge.map(|kge| 1000.0 * kge));
    }
    Ok(areas.iter().flatten().map(|kge| 1.0 + kge).sum())
}

pub(super) fn explore(
    search: &mut Search,
    bench: &Bench,
    kge: f64,
    deadline: Option<Instant>,
    tell: &(dyn Fn(String) + Sync),
) -> Result<Tally, Error> {
    let (gates, mut samples) = (1000.0 * kge, Samples::default());
    let mut tally = Tally {
        designs: 0,
        is_cut_short: false,
    };
    let mut is_late = || {
        tally.is_cut_short |= deadline.is_some_and(|deadline| Instant::now() > deadline);
        tally.is_cut_short
    };
    let (mut credit, mut margins) = (0.0, [NEAR, FARTHEST].into_iter().cycle());
    for round in 1..=ROUNDS {
        if round > 1 && is_late() {
            break;
        }
        let so_far =
            best(search.points().iter(), gates, gates).map_or(1.0, |point| point.speed.exp());
        tell(format!("round {round} of {ROUNDS}, {so_far:.2}x so far"));
        let designs = search.propose(DESIGNS);
        tally.designs += designs.len();
        let results = samples.of(search, bench, &designs)?;
        search.record(&results);
        if round >= FIRST_SYNTHESIS {
            credit += SYNTHESIS_EFFORT / (1 + ROUNDS - FIRST_SYNTHESIS) as f64;
        }
        if credit > 0.0 {
            credit -= settle(
                search,
                bench,
                &hopes(search, gates, margins.next().unwrap_or(NEAR)),
            )?;
        }
    }
    tell("synthesising".into());
    for attempt in 0.. {
        let has_one = best(settled(search), gates, gates).is_some();
        let designs = match attempt < LAST_ATTEMPTS {
            true if !(has_one && is_late()) => hopes(search, gates, NEAR),
            _ if has_one => break,
            // Those that nearly fitted were all too large.
            _ => {
                let open = search.points().iter().filter(|point| !point.is_settled);
                Vec::from_iter(best(open, gates / NEAR, gates).map(|point| point.design.clone()))
            }
        };
        if designs.is_empty() && attempt >= LAST_ATTEMPTS {
            break;
        }
        settle(search, bench, &designs)?;
    }
    if let Some(most) = best(settled(search), gates, gates)
        .map(|point| point.gates)
        .filter(|_| !is_late())
    {
        let cheaper = CHEAPER
            .iter()
            .filter_map(|part| best(search.points().iter(), part * most, gates));
        let open = cheaper
            .filter(|point| !point.is_settled)
            .map(|point| point.design.clone());
        settle(search, bench, &distinct(open.collect()))?;
    }
    Ok(tally)
}
