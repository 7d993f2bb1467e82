//! The runs that steer the search. Designs that differ only in what a program has no use for share its run.

use std::collections::BTreeMap;

use cyclesmith_search::{Design, Measured, Search};

use super::bench::Bench;
use crate::sort::distinct;
use crate::{Error, parallel};

/// Each program's run with those of a design's instructions that have sites in it, or `None` if they can't be built.
#[derive(Default)]
pub(super) struct Samples(BTreeMap<(usize, Design), Option<Measured>>);

fn sample(
    search: &Search,
    bench: &Bench<'_>,
    program: usize,
    design: &[usize],
) -> Result<Option<Measured>, Error> {
    let work = &bench.works[program];
    if design.is_empty() {
        let (cycles, used) = (work.cycles(), Design::new());
        return Ok(Some(Measured { cycles, used }));
    }
    let instructions = search.instructions(design, 0);
    // Other extensions may have left too few encodings.
    let Ok(laid) = bench.lay(&instructions, program) else {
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
    pub(super) fn of(
        &mut self,
        search: &Search,
        bench: &Bench<'_>,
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
            bench.works.len() == 1 || bench.lay(&search.instructions(design, 0), 0).is_ok()
        };
        parallel::map(designs, |design| {
            let runs: Option<Vec<_>> = keys(design).map(|key| self.0[&key].clone()).collect();
            Ok(runs.filter(|_| has_encodings(design)))
        })
    }
}
