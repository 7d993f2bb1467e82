//! How fast a case runs with the provider, as a multiple of its speed without.

use std::time::Duration;

use crate::cases::{Case, Row};
use crate::side::Pair;

/// The first pass has too many cases to be careful. Those that it shows are timed again.
const FIRST_PASS: Effort = Effort {
    rounds: 1,
    each: Duration::from_micros(1500),
    calls: 2,
};
const SECOND_PASS: Effort = Effort {
    rounds: 3,
    each: Duration::from_millis(2),
    calls: 8,
};
const LAST_PASS: Effort = Effort {
    rounds: 9,
    each: Duration::from_millis(4),
    calls: 24,
};

#[derive(Clone, Copy)]
struct Effort {
    rounds: usize,
    /// For each side in each round.
    each: Duration,
    /// The fewest calls in that time, which is lengthened for slow ones.
    calls: u32,
}

/// The median of the rounds. Each has new contexts, since their addresses can move a short call.
fn ratio(pair: &Pair, case: &Case, effort: Effort) -> Result<f64, String> {
    let round = |index: usize| {
        let mut sides = [pair.alone, pair.with_provider];
        sides.rotate_left(index % 2);
        let [first, second] = sides.map(|side| {
            // Without a gap, the heap may repeat one unlucky layout in every round.
            if index > 0 {
                std::hint::black_box(Vec::<u8>::with_capacity(40_000 + 464 * index).leak());
            }
            (case.enter)(side)
        });
        if first.output != second.output {
            return Err(format!(
                "{}: OpenSSL {} and the provider disagree",
                case.name, pair.version
            ));
        }
        let mut work = [first.work, second.work];
        let mut timings = cyclesmith_measure::race(&mut work, effort.each);
        let needed = Duration::from_secs_f64(timings[0].seconds) * effort.calls;
        if needed > effort.each {
            timings = cyclesmith_measure::race(&mut work, needed);
        }
        timings.rotate_left(index % 2);
        Ok(timings[0].seconds / timings[1].seconds)
    };
    let mut ratios = (0..effort.rounds)
        .map(round)
        .collect::<Result<Vec<_>, _>>()?;
    ratios.sort_by(f64::total_cmp);
    Ok(ratios[ratios.len() / 2])
}

/// The ratio of each case of `row`. The headline and the lowest are from the last pass alone, so
/// that no earlier luck, good or bad, is in them.
pub(crate) fn ratios(pair: &Pair, row: &Row) -> Result<Vec<f64>, String> {
    const PASSES: [Effort; 3] = [FIRST_PASS, SECOND_PASS, LAST_PASS];
    let mut ratios = vec![0.0; row.cases.len()];
    let mut passes = vec![0; row.cases.len()];
    passes[0] = PASSES.len() - 1;
    loop {
        let next = lowest(&ratios);
        let Some(&effort) = PASSES.get(passes[next]) else {
            return Ok(ratios);
        };
        ratios[next] = ratio(pair, &row.cases[next], effort)?;
        passes[next] += 1;
    }
}

/// Its index.
pub(crate) fn lowest(ratios: &[f64]) -> usize {
    let indices = 0..ratios.len();
    indices
        .min_by(|&a, &b| ratios[a].total_cmp(&ratios[b]))
        .unwrap_or(0)
}
